"""From a program and a question to the lineage: the ground rules that the answers rest on.

The top-level modules and `data` are the front door: other packages import nothing else. Read
`program.py` first, which loads a program, then `question.py`, which grounds one. Behind the door,
each package imports only those above it:

    storage    terms as tagged integers, the heap, unification, indexed rows
    clauses    statements compiled to graphs of goals, in a layered database
    runtime    the proof in progress, choices, bags of solutions, arithmetic
    cplint     cplint's dialect, as plain clauses
    builtins   the predicates that are written in Python
    machine    the loop that runs goals, depth-first and by tables
    planner    rewrites clauses so that they ground fast, for the machine to run in their place
"""
