"""Forward chaining: run the rules from causes to effects, and decide each choice when it is met.

Read `schedule.py`, `timeline.py`, `nodes.py` and `engine.py`, in that order. The race hopes for
sparse states, whatever the width, and so starts from the formula's own order of rules. The causal
diagram of `diagram.py` must hold dense states too, and so pays for the search of `narrow.py`.
"""
