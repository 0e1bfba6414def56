"""The one optimiser behind `map` and `dt`: maximise over some choices, and sum over the rest.

`search.py` is the branch and bound. `max_sum.py` gives it bounds that fit any problem, and
`plp.tasks.decisions` has closer ones for two common shapes of a utility.
"""
