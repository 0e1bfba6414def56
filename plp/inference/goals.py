"""Grounding a caller's goals, with errors that point back into their text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from plp.errors import EvidenceError, Note, PlpError, ProgramError, Span
from plp.grounding.near_names import misspellings
from plp.grounding.planning import Fidelity, OutcomeTest
from plp.grounding.program import Program
from plp.grounding.question import Grounding, ground, queries_in
from plp.inference.conflict import Impossible
from plp.inference.marginals import solve
from plp.limits import Budget
from plp.lineage.weights import WeightFunction
from plp.syntax.goals import Asked, Given, Goal, asked
from plp.syntax.shapes import as_goal, shaped
from plp.terms import Term, Value, subterms


def grounded(
    program: Program,
    goals: Sequence[Goal],
    given: Given,
    merge: bool,
    budget: Budget,
    weight_function: WeightFunction | None = None,
    fidelity: Fidelity = Fidelity.CHOICES,
    is_ruled_out: OutcomeTest | None = None,
    may_defer: bool = False,
    depth: int | None = None,
    is_batched: bool = False,
) -> Grounding:
    """Ground the goals, or else the program's queries, with its evidence and what is given."""
    wanted = [asked(goal, program.operators) for goal in goals]
    observed = program.conditions(given)
    terms, given_terms = [goal.term for goal in wanted], [goal.term for goal in observed]
    if depth is not None and program.has_depth_bound():
        budget.watch.warn(Note("the program has its own depth bound, so no other depth is used"))
    try:
        with budget.watch.enforced():
            question = program, terms or None, given_terms, merge, budget, solve
            manner = weight_function, fidelity, is_ruled_out, may_defer, depth, is_batched
            grounding = ground(*(question + manner))
    except ProgramError as error:
        error.span = error.span or span_in_goals(error, wanted + observed)
        raise
    if is_ruled_out is None:
        for note in misspellings(program, grounding, wanted, observed):
            budget.watch.warn(note)
    return grounding


def declared_queries(program: Program, budget: Budget) -> list[Asked]:
    """The goals that `query/1` has, without grounding them."""
    return list(map(Asked, queries_in(program, budget, solve)))


def span_in_goals(error: PlpError, goals: list[Asked]) -> Span | None:
    """Where a goal has the `name/arity` that an error names, or else the only goal's start."""
    words = error.message.split()
    for goal in goals:
        for part in _parts(goal.term):
            if goal.source and f"{part.name}/{len(part.args)}" in words:
                return goal.span(part.offset)
    return _start(goals[0]) if len(goals) == 1 else None


@contextmanager
def blaming_evidence(
    grounding: Grounding, given: list[Asked], later: Grounding | None = None
) -> Iterator[None]:
    """Within the block, `Impossible` becomes an error that names and locates the observations.

    Its culprits count the program's evidence, then what is `given`, and then any goal to be
    explained, or else the evidence of the `later` grounding.
    """
    try:
        yield
    except Impossible as conflict:
        raise _contradiction(conflict, grounding, given, later) from None


def _contradiction(
    conflict: Impossible, grounding: Grounding, given: list[Asked], later: Grounding | None
) -> EvidenceError:
    size, culprits = grounding.evidence.size, conflict.culprits
    if size > len(given) and _starts_with_factors(grounding):  # The user did not observe those.
        if culprits == [0]:
            return EvidenceError("the Markov network gives every joint state a weight of 0")
        culprits = [index for index in culprits if index > 0]
    observed = [index for index in culprits if index < size]
    texts = [grounding.evidence_text(index) for index in observed]
    spans = [
        grounding.evidence_span(index) if index < size - len(given) else _start(given[index - size])
        for index in observed
    ]
    if later is not None:
        after = [later.evidence_text(index - size) for index in culprits if index >= size]
        texts += [f"{text} after the intervention" for text in after]
        spans += [None] * len(after)
    elif len(observed) < len(culprits):
        together = f" with the evidence {', '.join(texts)}" if texts else ""
        message = f"there is nothing to explain: {grounding.answer_text(0)} holds in no world"
        return EvidenceError(message + together, spans[0] if spans else None)
    if len(texts) == 1:
        hint = "check its spelling and the rules for it, or remove it"
        if observed and shaped(grounding.evidence_value(observed[0]), "=", 2):
            hint += "; to observe a value, write observation(Atom, Value)"
        return EvidenceError(f"the evidence {texts[0]} holds in no world", spans[0], hint)
    others = zip(texts[1:], spans[1:], strict=True)
    notes = [Note(f"{text} is observed here", span) for text, span in others if span]
    message = f"the evidence is impossible: {', '.join(texts)} cannot hold together"
    return EvidenceError(message, spans[0] if spans else None, "remove one of them", tuple(notes))


def _starts_with_factors(grounding: Grounding) -> bool:
    from plp.grounding.data.networks.clauses import ALL_FACTORS

    return grounding.evidence_text(0) == ALL_FACTORS and grounding.evidence_span(0) is None


def _start(goal: Asked) -> Span | None:
    offsets = [part.offset for part in _parts(goal.term) if part.offset >= 0]
    return goal.span(min(offsets, default=0))


def _parts(value: Value) -> Iterator[Term]:
    """The atoms and compound terms within a value, from left to right."""
    return filter(None, map(as_goal, subterms(value)))
