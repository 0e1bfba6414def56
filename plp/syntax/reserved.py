"""The predicates that ProbLog builds in, which a program may not define, and the distributions."""

from typing import Final

from plp.syntax.shapes import Indicator

_NAMES_BY_ARITY: Final = {
    0: "true fail false nl !",
    1: r"""\+ not once var nonvar atom atomic number integer float compound callable ground is_list
        simple primitive rational dbreference possible consult use_module unknown cmd_args seq""",
    2: r""", ; -> forall = \= == \== @< @> @=< @>= subsumes_term subsumes_chk is < > =< >= =:= =\=
        succ atom_number =.. length sort numbervars varnumbers subquery clause use_module module
        nocache""",
    3: """compare between plus functor arg numbervars findall all all_or_none subquery clause
        sample_uniform1""",
    5: "subquery",
}
CALLERS: Final = ("call", "call_nc", "try_call")
WRITERS: Final = ("write", "writeln", "writenl", "debugprint", "error")
MOST_ARGUMENTS: Final = 9

RESERVED: Final[set[Indicator]] = {
    *[(name, arity) for arity, names in _NAMES_BY_ARITY.items() for name in names.split()],
    *[(name, arity) for name in CALLERS + WRITERS for arity in range(1, MOST_ARGUMENTS + 1)],
}

# The labels that give their head a value, and not a probability.
DISTRIBUTIONS: Final[set[Indicator]] = {
    *[(name, 1) for name in ("poisson", "exponential", "fixed")],
    *[(name, 2) for name in ("normal", "gaussian", "uniform", "in_range", "triangular")],
    *[(name, 2) for name in ("beta", "gamma", "vonmises", "weibull")],
    ("triangular", 3),
    ("$pascal", 2),  # For cplint's dialect.
}
