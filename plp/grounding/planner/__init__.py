"""Rewriting clauses so that they ground fast, however they were written.

The machine asks for a plan when a predicate is first called in some *mode*, which says what is
known of each argument. `planner.py` is the way in. A rewrite may define auxiliary predicates, which
are planned in their turn when they are called.

What the rewrites work with:

    rules         a clause as a head and a list of goals
    normal        from a clause as it is written to that form
    stored        what the columns of data hold
    catalogue     the program's predicates, and the auxiliary ones
    modes         what a goal binds, and whether it may be moved
    costs         estimates of rows and work

The rewrites, in the order of `drafts.py`:

    closures      transitive and symmetric rules
    visited       lists of visited nodes
    simplify      equations and tests that the mode decides, and views
    bags          lists that are gathered
    fusion        a list's producer with its consumers
    joins         the order of a body's goals
    thresholds    counts that stop early
    ranges        inequalities
    offsets       a sum that is added up after a recursive call
    turning       right recursion
    projection    dead variables, independent parts and long sums
    subsumption   many calls as lookups in one table

`record` has the plan that is shown, and the advice at a limit.
"""
