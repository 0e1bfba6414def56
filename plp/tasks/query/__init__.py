"""The probability of each answer.

Read `task.py`, then `result.py`. With workers, `parallel.py` answers the pieces from `cutting.py`.
`networks.py` answers from a network's tables.
"""
