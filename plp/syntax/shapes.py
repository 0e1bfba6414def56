"""Taking apart and rebuilding clauses while they are still Python values."""

from collections.abc import Callable, Iterator
from typing import Final, TypeAlias

from plp.terms import Term, Value, Var, compound, joined, subterms

Indicator: TypeAlias = tuple[str, int]

# In an argument's role, DATA is no goal, and any other number is how many arguments a call adds.
DATA: Final = -1

GATHERERS: Final = ("findall", "all", "all_or_none", "bagof", "setof", "$grouped")
_CLOSURE_FIRST: Final = {"include": 1, "exclude": 1, "convlist": 2, "predsort": 3, "phrase": 2}
_APPLIED_TO_THE_REST: Final = ("call", "call_nc", "try_call", "maplist", "foldl", "scanl")
_ALL_GOALS: Final = (",", ";", "->", "*->", "\\+", "not", "forall", "once", "ignore", "on_fail")
_GOAL_FIRST: Final = ("subquery", "possible", "query", "evidence", "=>")
_GOAL_SECOND: Final = ("findall", "all", "all_or_none", "bagof", "setof", "aggregate_all", "^")
_CLAUSE_FIRST: Final = ("assert", "asserta", "assertz", "retract", "retractall", "clause")
_GOAL_LAST: Final = (("limit", 2), ("distinct", 1), ("distinct", 2), ("order_by", 2), (">>", 2))


def as_goal(value: Value) -> Term | None:
    """An atom or a compound term as a Term; None for anything else."""
    if isinstance(value, Term):
        return value
    return Term(value) if isinstance(value, str) else None


def shaped(value: Value, name: str, arity: int) -> Term | None:
    """The value, if it is a term of this name and arity."""
    if isinstance(value, Term) and len(value.args) == arity and value.name == name:
        return value
    return None


def operands(value: Value, name: str) -> list[Value]:
    """The parts that a binary operator joins, however they are bracketed."""
    parts: list[Value] = []
    pending = [value]
    while pending:
        part = pending.pop()
        pair = shaped(part, name, 2)
        if pair is None:
            parts.append(part)
        else:
            pending.append(pair.args[1])
            pending.append(pair.args[0])
    return parts


def conjunction(goals: list[Value]) -> Value:
    return joined(",", goals)


def variable_names(value: Value) -> list[str]:
    """The name at each occurrence of a variable."""
    return [part.name for part in subterms(value) if isinstance(part, Var)]


def argument_roles(name: str, arity: int) -> list[int]:
    """For each argument of a goal: `DATA`, or how many arguments the goal adds when it calls it."""
    roles = [0 if name in _ALL_GOALS else DATA] * arity
    if arity == 0:
        return roles
    if name in _APPLIED_TO_THE_REST:
        roles[0] = arity - 1
    elif name in _CLOSURE_FIRST or name == "partition":
        roles[0] = _CLOSURE_FIRST.get(name, arity - 3)
    elif name in _GOAL_FIRST or name in _CLAUSE_FIRST:
        roles[0] = 0
    elif name in _GOAL_SECOND and arity > 1:
        roles[1] = 0
    elif name == "catch" and arity == 3:
        roles[0] = roles[2] = 0
    return roles


def leaf_goals(goals: list[Value], connectives: set[Indicator]) -> list[Value]:
    """The goals that these connectives join, however deeply they nest."""
    leaves: list[Value] = []
    pending = goals[::-1]
    while pending:
        goal = pending.pop()
        if isinstance(goal, Term) and (goal.name, len(goal.args)) in connectives:
            pending.extend(goal.args)
        else:
            leaves.append(goal)
    return leaves


def library_roles(name: str, arity: int) -> list[int]:
    """As `argument_roles`, and also for those names that a program may well use for its data."""
    if (name, arity) in _GOAL_LAST:
        return [DATA] * (arity - 1) + [0]
    return [DATA, 0, DATA] if (name, arity) == ("aggregate", 3) else argument_roles(name, arity)


def subgoals(goal: Value) -> Iterator[Term]:
    """A goal, and all the goals inside it."""
    pending = [goal]
    while pending:
        term = as_goal(pending.pop())
        if term is not None:
            yield term
            roles = argument_roles(term.name, len(term.args))
            pending.extend([arg for index, arg in enumerate(term.args) if roles[index] == 0])


def rename_goals(goal: Value, names: dict[Indicator, str]) -> Value:
    """The goal, with other names for some predicates wherever it calls them."""
    whole = compound("call", (goal,))
    pending = [whole]
    while pending:
        caller = pending.pop()
        args = list(caller.args)
        roles = argument_roles if (caller.name, len(args)) in names else library_roles
        for index, role in enumerate(roles(caller.name, len(args))):
            term = as_goal(args[index]) if role >= 0 else None
            if term is not None:
                name = names.get((term.name, len(term.args) + role), term.name)
                pending.append(compound(name, term.args, term.offset))
                args[index] = pending[-1]
        caller.args = tuple(args)
    return whole.args[0]


def name_anonymous(value: Value, fresh: Callable[[], Var]) -> Value:
    """The value with a named variable for each `_`, so that it can be written twice."""
    return _map_variables(value, lambda variable: fresh() if variable.name == "_" else variable)


def substituted(value: Value, binding: dict[str, Value]) -> Value:
    if not binding:
        return value
    return _map_variables(value, lambda variable: binding.get(variable.name, variable))


def _map_variables(value: Value, replace: Callable[[Var], Value]) -> Value:
    """Copy a value, with what `replace` gives in the place of each variable."""
    whole: list[Value] = [value]
    pending: list[Term | list[Value]] = [whole]
    while pending:
        holder = pending.pop()
        parts: list[Value] = list(holder.args) if isinstance(holder, Term) else holder
        for index, part in enumerate(parts):
            if isinstance(part, Var):
                parts[index] = replace(part)
            elif isinstance(part, Term):
                parts[index] = term = compound(part.name, part.args, part.offset)
                pending.append(term)
            elif isinstance(part, list):
                parts[index] = items = part.copy()
                pending.append(items)
        if isinstance(holder, Term):
            holder.args = tuple(parts)
    return whole[0]
