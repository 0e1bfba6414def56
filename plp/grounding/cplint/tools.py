"""cplint's predicates and libraries that have no meaning here, and what to use in their place."""

import re
from functools import cache

from plp.grounding.clauses.database import Database
from plp.grounding.clauses.library import CPLINT

# A pattern for the names, and the advice. The first that matches holds.
_TOOLS = {
    r"mc_\w*expectation|mc_\w*_arg\w*": (
        "draw values with `plp sample -g GOAL`; for their mean, add `fixed(X)::x :- GOAL.` and "
        "ask `plp sample --estimate -g x`"
    ),
    r"mc_\w+": "ask with `plp sample --estimate -g GOAL --given EVIDENCE`, or model.estimate",
    r"(prob_|arg)?bar1?(_r)?|(histogram|density|densities|density2d)(_r)?|use_rendering|<-": (
        "chart answers with `plp draw --answers -g GOAL -o FILE`"
    ),
    r"map|abd_prob|(map|abd)_bdd_dot_string": "ask with `plp map -g GOAL`, or model.map",
    r"bdd_dot_(string|file)": "draw the proofs with `plp draw -g GOAL -o FILE`, or model.draw",
    r"mpe": "ask with `plp mpe -g GOAL`, or model.mpe",
    r"viterbi|vit_prob|kbest": "list the likeliest proofs with `plp explain -g GOAL`",
    r"dt_solve\w*": "ask with `plp dt`, or model.dt",
    r"do": "give it to `plp query` or `plp sample` with --given, or to prob/3",
    r"msw": "call it from a clause, and ask for that clause's head",
    r"set(ting)?_(pita|mc)|set_sw": "state a setting in the program's file, as a directive",
    r"set_?rand(om)?": "give `plp sample` a --seed",
    r"\{\}": "state the constraint in a clause's body",
}
_LEARNERS = ("slipcover", "lemur", "liftcover", "phil", "pascal")


@cache
def advice_on(name: str) -> str:
    """What to do in place of calling a predicate of this name, if it is one of cplint's tools."""
    return next((advice for names, advice in _TOOLS.items() if re.fullmatch(names, name)), "")


def missing_tool(database: Database, name: str, arity: int) -> str:
    """The advice, if the program is cplint's and has no such predicate of its own."""
    is_own = database.named(name, arity) or (name, arity) in database.settings.predicates
    return advice_on(name) if CPLINT in database.libraries and not is_own else ""


def advice_on_library(name: str) -> str:
    if name in _LEARNERS:
        return "cplint's learners are not here; `plp lfi` learns the labels t(_) of a program"
    return "import it in a file or in text, not as a term" if name in ("pita", "mcintyre") else ""
