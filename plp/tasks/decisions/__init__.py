"""The decisions with the highest expected utility.

Read `task.py`, `result.py`, and then `optimum.py`, which looks at a part's `influence.py` to choose
the optimiser's bounds: `submodular.py`, `separable.py` or `ratio.py`. All three evaluate
`scores.py`, a circuit that `expectation.py` extends with utilities.
"""
