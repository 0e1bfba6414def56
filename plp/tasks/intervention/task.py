"""Interventions and counterfactuals.

The evidence is grounded in the program as it is, and the goals in the program with the atoms set.
The two lineages then share their choices, which is all that the evidence can tell about.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from plp.arrays import Ints, ints_of
from plp.errors import InexactError, ProgramError
from plp.grounding.intervention import Setting, explaining_partial_settings, twin_programs
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.grounding.truncation import Truncation
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.lineage.literals import FALSE
from plp.syntax.goals import Asked, as_likelihood
from plp.syntax.shapes import as_goal, operands
from plp.syntax.statements import negated_head
from plp.syntax.writer import shown
from plp.tasks.intervention.other_values import completed
from plp.tasks.intervention.twin import Twin
from plp.terms import is_ground


@contextmanager
def both_programs(
    program: Program, actions: list[Asked], budget: Budget
) -> Iterator[tuple[Program, Program]]:
    """The program of the actual world, and that of the one which the actions make."""
    with explaining_partial_settings():
        yield twin_programs(program, completed(program, _settings(program, actions), budget))


def joined(
    actual: Grounding, imagined: Grounding, budget: Budget
) -> tuple[Lineage, Ints, Ints, Truncation | None]:
    """One lineage with the literals of the imagined answers, and of the evidence on both worlds."""
    if not actual.evidence.size and actual.truncation is None:
        return imagined.lineage, imagined.answers, imagined.evidence, imagined.truncation
    _refuse_unshared_draws(actual, imagined)
    twin = Twin(imagined.lineage.symbols, budget)
    _, before, _, _, ends_before, _ = _added(twin, actual)
    answers, after, sure, possible, ends_after, more = _added(twin, imagined)
    evidence = ints_of(before + after)
    if actual.truncation is None and imagined.truncation is None:
        return twin.lineage, ints_of(answers), evidence, None
    ends = ends_before + ends_after
    if ends:  # Then evidence that was not cut off is both its own ends.
        whole = ([] if ends_before else before) + ([] if ends_after else after)
        ends += [end for literal in whole for end in (literal, literal)]
    truncation = Truncation(ints_of(sure), ints_of(possible), ints_of(ends), more[0])
    return twin.lineage, ints_of(answers), evidence, truncation


def _refuse_unshared_draws(actual: Grounding, imagined: Grounding) -> None:
    """A choice among intervals can be shared only if both worlds cut the line alike."""
    if actual.valuation is not None and imagined.valuation is not None:
        before, after = actual.valuation.treatments(), imagined.valuation.treatments()
        if any(before[draw] != after[draw] for draw in before.keys() & after.keys()):
            raise InexactError(
                "there is no exact answer: a measured value is used in one way before the "
                "intervention, and in another after it"
            )


def _added(twin: Twin, grounding: Grounding) -> list[list[int]]:
    """What the answers, the evidence and each part of the truncation become in the twin."""
    answers = grounding.answers
    *cut, more = grounding.truncation or Truncation(answers, answers, Ints(), FALSE)
    parts = [answers, grounding.evidence, *cut, Ints(1, more)]
    images = iter(twin.add(grounding.lineage, ints_of([each for part in parts for each in part])))
    return [list(islice(images, part.size)) for part in parts]


def _settings(program: Program, actions: list[Asked]) -> list[Setting]:
    settings: dict[str, Setting] = {}
    for action in actions:
        span = action.span()
        for literal in operands(action.term, ","):
            reading, value = as_likelihood(literal, program.is_measured), None
            if reading and reading.name == "observation" and is_ground(reading):
                literal, value = reading.args
            elif program.is_measured(literal):
                hint = f"give that too, as in {shown(literal)} = 1.5"
                raise ProgramError(f"{shown(literal)} cannot be set without a value", span, hint)
            denied = negated_head(literal)
            atom, holds = as_goal(literal if denied is None else denied), denied is None
            if atom is None:
                raise ProgramError(f"{shown(literal)} is not an atom that could be set", span)
            if holds and not is_ground(atom):
                hint = "name each instance; only a negated atom may have variables"
                raise ProgramError(f"{shown(atom)} cannot be set: it is not ground", span, hint)
            earlier = settings.setdefault(str(atom), Setting(atom, holds, span, value))
            if earlier.holds != holds:
                raise ProgramError(f"{shown(atom)} is set both true and false", span)
            if earlier.value != value:
                raise ProgramError(f"{shown(atom)} is set to two values", span)
    return list(settings.values())
