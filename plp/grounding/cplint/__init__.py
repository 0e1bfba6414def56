"""cplint's dialect (Riguzzi, 2018), translated into plain clauses as a source is loaded.

    tools        cplint's predicates that are commands here, and what to use in their place
    reader       SWI-Prolog's syntax and conditional blocks
    bodies       goals that mean something else in cplint
    heads        annotations, as labels and distributions
    translation  directives and settings; the way in

What the clauses need as they run is in `library/cplint.pl`.
"""
