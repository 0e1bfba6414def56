"""A decision diagram that follows the rules from causes to effects, for close bounds on a maximum.

Read `schedule.py`, `steps.py` and `diagram.py`, in that order.
"""
