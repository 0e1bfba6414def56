"""The directives that only change how a program is read or run: `op`, `dynamic`, flags and the
like.
"""

from typing import Final

from plp.errors import ProgramError
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.library import CPLINT
from plp.grounding.clauses.statements import ClauseWriter
from plp.syntax.operators import Operators
from plp.syntax.shapes import Indicator, as_goal, shaped
from plp.syntax.statements import QUESTIONS, indicator_of, listed
from plp.syntax.writer import shown
from plp.terms import String, Term, Value

# Declarations that other systems need, and that change nothing here.
_IGNORED: Final = ("discontiguous", "meta_predicate", "module", "multifile", "style_check")
# The flags of other systems that would change what a program means, and what they are here.
_FIXED_FLAGS: Final = {"double_quotes": "string", "prefer_rationals": "false", "iso": "false"}


def declare(term: Term, writer: ClauseWriter, names: dict[Indicator, str]) -> bool:
    """Act on the directive, and say whether it is a declaration. `names` are a module's renames."""
    database, args, indicator = writer.database, term.args, (term.name, len(term.args))
    if indicator == ("op", 3):
        define_operators(database.operators, args[0], args[1], args[2])
    elif indicator == ("dynamic", 1):
        for name, arity in [indicator_of(each) for each in listed(args[0])]:
            writer.predicate(names.get((name, arity), name), arity)
    elif indicator == ("nocache", 2):
        name, arity = indicator_of(Term("/", args[0], args[1]))
        writer.predicate(names.get((name, arity), name), arity).uncached = True
    elif indicator == ("bayesian_network", 1) or indicator == ("table", 1):
        # Every predicate is as good as tabled, but a mode such as p(_, min) must not pass.
        for each in listed(args[0]):
            indicator_of(each)
    elif indicator == ("markov_network", 2):
        _check_markov_network(database, args[0], args[1])
    elif indicator == ("depth_bound", 2) and CPLINT in database.libraries:
        _check_depth_bound(database, term)
        database.declarations += (term,)
    elif indicator == ("unknown", 1):
        set_flag(database, "unknown", args[0])
    elif indicator in QUESTIONS:
        raise ProgramError(
            f"{shown(term)} has no effect as a directive", hint="write it as a fact, without :-"
        )
    else:
        return term.name in _IGNORED and len(args) > 0
    if term.name in ("op", "nocache", "bayesian_network", "markov_network"):
        database.declarations += (term,)
    return True


def set_flag(database: Database, flag: str, value: Value) -> bool:
    """Set a Prolog flag, and say whether it is one that has a meaning here."""
    if flag == "unknown":
        database.unknown_fails = value == "fail"
        database.declarations += (Term("unknown", value),)
    elif flag == "double_quotes" and value != "string":
        raise ProgramError(
            "text in double quotes is always a string",
            hint="convert it with atom_codes/2 or atom_chars/2",
        )
    elif flag in _FIXED_FLAGS and value != _FIXED_FLAGS[flag]:
        raise ProgramError(f"the flag {flag} is always {_FIXED_FLAGS[flag]}", hint="remove it")
    return flag == "unknown" or flag in _FIXED_FLAGS


def declared_markov_network(database: Database) -> Term | None:
    """The directive `markov_network(Factors, LogScale)`, if there is one."""
    return _declared(database, "markov_network")


def declared_depth_bound(database: Database) -> Term | None:
    """The directive `depth_bound(Depth, Predicates)`, if there is one."""
    return _declared(database, "depth_bound")


def _declared(database: Database, name: str) -> Term | None:
    for declaration in database.declarations:
        if shaped(declaration, name, 2):
            return as_goal(declaration)
    return None


def _check_depth_bound(database: Database, bound: Term) -> None:
    depth = bound.args[0]
    if not isinstance(depth, int) or not 0 <= depth < 1 << 28:
        raise ProgramError(f"the depth is a whole number from 0 to 2^28, not {shown(depth)}")
    for each in listed(bound.args[1]):
        indicator_of(each)
    if declared_depth_bound(database) is not None:
        raise ProgramError("a program can have only one depth bound")


def _check_markov_network(database: Database, factors: Value, scale: Value) -> None:
    name_in(factors)
    if not isinstance(scale, (int, float)) or not abs(scale) < 1e15:
        raise ProgramError(f"the scale of a Markov network is a logarithm, not {shown(scale)}")
    if declared_markov_network(database) is not None:
        raise ProgramError("a program can have only one Markov network")


def define_operators(operators: Operators, priority: Value, kind: Value, names: Value) -> None:
    if not isinstance(priority, int):
        raise ProgramError(f"the priority of an operator is an integer, not {shown(priority)}")
    for name in names if isinstance(names, list) else [names]:
        operators.define(priority, name_in(kind), name_in(name))


def name_in(value: Value) -> str:
    if isinstance(value, String):
        return value.text
    term = as_goal(value)
    if term is None or term.args:
        raise ProgramError(f"expected a name, but found {shown(value)}")
    return term.name
