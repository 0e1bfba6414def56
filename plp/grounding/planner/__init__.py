"""Rewriting clauses so that they ground fast, however they were written.

The machine asks for a plan when a predicate is first called in some *mode*, which says what is
known of each argument. `planner.py` is the way in, and has the order of the rewrites. A rewrite may
define auxiliary predicates, which are planned in their turn when they are called.

    rules        clauses as plain lists of goals, and unification
    catalogue    the program's predicates in that form, and the auxiliary ones
    modes        what a goal binds, and whether it may be moved
    simplify     equations and tests that the mode decides; views
    joins        estimates, and the order of a body's goals
    projection   dead variables, independent parts and long sums
    ranges       inequalities
    bags         lists that are gathered, and counts that stop at a threshold
    fusion       a list's producer with its consumers
    closures     transitive and symmetric rules, and lists of visited nodes
    turning      right recursion
"""
