"""The goals of a cplint program that would mean something else here, or nothing."""

from collections.abc import Callable

from plp.errors import ProgramError
from plp.grounding.clauses.bodies import COMPARISONS
from plp.grounding.runtime.arithmetic import is_arithmetic
from plp.syntax.shapes import (
    argument_roles,
    as_goal,
    conjunction,
    name_anonymous,
    operands,
    shaped,
    variable_names,
)
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, compound, indicator, subterms

# SWI-Prolog's functions, where they are not Python's.
_FUNCTIONS = {("//", 2): "$quotient", ("rem", 2): "$rem"}
_FUNCTIONS |= {("round", 1): "$round", ("integer", 1): "$round"}


def from_library(name: str, *args: Value) -> Term:
    return Term("$library", Term(name, *args))


def with_value(variable: Value, value: Value) -> Term:
    """The atom which says that a random variable of a distributional clause has a value."""
    term = as_goal(variable)
    if term is None:
        hint = "name it with an atom or a compound term"
        raise ProgramError(f"{shown(variable)} is not a random variable", hint=hint)
    return compound(term.name, (*term.args, value), term.offset)


def mapped_goals(body: Value, change: Callable[[Term], Value]) -> Value:
    """The body with each goal changed, from the outside in."""
    whole = Term("call", body)
    pending = [whole]
    while pending:
        caller = pending.pop()
        args = list(caller.args)
        for at, role in enumerate(argument_roles(caller.name, len(args))):
            if role == 0 and (goal := as_goal(args[at])):
                args[at] = change(goal)
                if changed := as_goal(args[at]):
                    args[at] = compound(changed.name, changed.args, goal.offset)
                    pending.append(args[at])  # type: ignore[arg-type]
            elif role > 0 and (closure := shaped(args[at], ">>", 2)):
                parts = closure.args[0], mapped_goals(closure.args[1], change)
                args[at] = compound(">>", parts, closure.offset)
        caller.args = tuple(args)
    return whole.args[0]


def with_late_constraints(body: Value) -> Value:
    """A CLP(R) constraint is tried after each goal that may bind it, and solved by the end."""
    goals: list[Value] = []
    late: list[Term] = []
    for goal in operands(body, ","):
        names = set(variable_names(goal)) if late else set()
        if constraint := shaped(goal, "{}", 1):
            goals.append(from_library("solved_", constraint.args[0], "if_possible"))
        else:
            goals.append(goal)
        waiting = late
        while woken := [each for each in waiting if names.intersection(variable_names(each))]:
            goals += [from_library("solved_", each.args[0], "if_possible") for each in woken]
            names.update(variable_names([*woken]))
            waiting = [each for each in waiting if each not in woken]
        if constraint:
            late.append(constraint)
    return conjunction([*goals, *late]) if late else body


def plain_grammar(body: Value) -> Value:
    """The body of a grammar rule, with its goals in braces made plain."""
    if braces := shaped(body, "{}", 1):
        return compound("{}", (mapped_goals(braces.args[0], plain_goal),), braces.offset)
    if isinstance(body, Term) and body.name in (",", ";", "|", "->", "\\+"):
        parts = [plain_grammar(each) for each in body.args]
        return compound(body.name, tuple(parts), body.offset)
    return body


def plain_number(written: Value) -> Value:
    """A probability or a parameter, with SWI-Prolog's arithmetic."""
    is_expression = isinstance(written, Term) and is_arithmetic(written)
    return _expression(written, shows_type=False) if is_expression else written


def plain_goal(goal: Term) -> Value:
    """The goal without `~=` and braces, and with SWI-Prolog's arithmetic."""
    if shaped(goal, "{}", 1):
        return from_library("solved_", goal.args[0], "now")
    if shaped(goal, "~=", 2) and not isinstance(goal.args[0], Var):
        return with_value(*goal.args)
    if shaped(goal, "is", 2) and isinstance(goal.args[1], Var):  # The program built the expression.
        return from_library("evaluated_", *goal.args)
    if shaped(goal, "is", 2):
        return Term("is", goal.args[0], _expression(goal.args[1], shows_type=True))
    if goal.name in COMPARISONS:
        return Term(goal.name, *[_expression(side, shows_type=False) for side in goal.args])
    return goal


def _expression(written: Value, shows_type: bool) -> Value:
    """If it `shows_type`, it matters that SWI-Prolog's 4/2 is an integer."""
    copy = name_anonymous(written, Var)
    for part in subterms(copy):
        if not isinstance(part, Term):
            continue
        part.name = _FUNCTIONS.get(indicator(part), part.name)
        if shaped(part, "/", 2) and shows_type and float not in map(type, part.args):
            part.name = "$divide"
        elif power := _power_of_negative_number(part):
            part.name, part.args = power.name, power.args
    return copy


def _power_of_negative_number(part: Term) -> Term | None:
    """In SWI-Prolog a minus sign belongs to the digits that it touches: -2**2 is 4."""
    power = as_goal(part.args[0]) if shaped(part, "-", 1) else None
    if power is None or indicator(power) not in (("**", 2), ("^", 2)):
        return None
    base, exponent = power.args
    is_touching = power.offset == part.offset + 1 and isinstance(base, (int, float))
    return Term(power.name, Term("-", base), exponent) if is_touching else None
