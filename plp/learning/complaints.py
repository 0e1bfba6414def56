"""What a user should hear about the examples, and about clauses that they say nothing of."""

from collections.abc import Iterator, Sequence

from plp.circuit.circuit import ZERO
from plp.errors import Note, PlpError
from plp.examples import Examples
from plp.goals import contradiction
from plp.grounding.question import Grounding
from plp.grounding.storage.faults import shown
from plp.inference.conflict import impossible
from plp.learning.circuits import Case, Problem
from plp.learning.parameters import Distribution, Parameters
from plp.limits import Budget
from plp.terms import Term, indicator

_MOST_EXPLAINED = 10


def impossible_examples(
    positions: Sequence[int],
    examples: Examples,
    problem: Problem,
    grounding: Grounding,
    budget: Budget,
) -> Iterator[Note]:
    """Name each. For the first few, find the observations to blame."""
    lineage, stated = grounding.lineage, grounding.evidence.size
    for position in positions[:_MOST_EXPLAINED]:
        observations = examples.observed(position)
        literals = problem.literals(Case(observations, 1))
        cause = "it needs a weight that starts at 0, and so stays there"
        hint = "start that weight higher, or give a prior"
        if problem.compiler(budget).conjunction(literals) == ZERO:
            conflict = impossible(lineage, literals, budget, problem.engine)
            if max(conflict.culprits) < stated:
                raise contradiction(conflict, grounding, [])
            texts = [
                grounding.evidence_text(at)
                if at < stated
                else _text(examples, observations[at - stated])
                for at in conflict.culprits
            ]
            verdict = "holds in no world" if len(texts) == 1 else "cannot hold together"
            cause, hint = f"{', '.join(texts)} {verdict}", "correct it, or allow for it with a leak"
        message = f"{examples.name(position)} is impossible, and is left out: {cause}"
        yield Note(message, examples.span(position), hint)
    if len(positions) > _MOST_EXPLAINED:
        names = ", ".join(map(examples.name, positions[_MOST_EXPLAINED:]))
        yield Note(f"these are impossible too, and are left out: {names}")


def idle_clauses(idle: Sequence[Distribution], parameters: Parameters) -> Iterator[Note]:
    for each in idle[:_MOST_EXPLAINED]:
        head = shown(each.labelled(next(iter(each.labels.starts))))
        yield Note(f"the examples say nothing about {head}", parameters.span(each))
    if len(idle) > _MOST_EXPLAINED:
        yield Note(f"the examples say nothing about {len(idle) - _MOST_EXPLAINED} more clauses")


def place_in_examples(error: PlpError, examples: Examples) -> None:
    """Point an error that names a predicate at the first example that observes it."""
    words = error.message.split()
    for number, atom in enumerate(examples.atoms):
        if error.span is None and "{}/{}".format(*indicator(atom)) in words:
            first = examples.first_to_observe(number)
            error.span = None if first is None else examples.span(first)
            return


def _text(examples: Examples, observation: int) -> str:
    atom = examples.atoms[observation >> 1]
    return shown(atom if observation & 1 else Term("\\+", atom))
