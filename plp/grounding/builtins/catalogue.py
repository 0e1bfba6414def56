"""All the builtins, and the host's Python predicates."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from itertools import tee
from typing import Final

from mypy_extensions import i64

from plp.grounding.builtins.registry import BUILTINS, GROUNDS, UNCERTAIN, Builtin
from plp.grounding.clauses.code import NOWHERE
from plp.grounding.clauses.database import HostSettings
from plp.grounding.foreign import PythonPredicate
from plp.grounding.runtime.runtime import Runtime
from plp.grounding.storage.cells import is_frozen_ground
from plp.lineage.weights import remainder_of
from plp.syntax.shapes import Indicator
from plp.syntax.writer import write
from plp.terms import Term, Value

_MOST_REMEMBERED_CALLS: Final = 100_000

_SUBJECTS: Final = """terms numbers text gathering sequences clauses effects probabilistic measured
    planned"""

for _subject in _SUBJECTS.split():
    import_module(f"plp.grounding.builtins.{_subject}")


def builtin_indicators() -> list[Indicator]:
    return list(BUILTINS)


def find_builtin(settings: HostSettings | None, name: str, arity: int) -> Builtin | None:
    predicate = settings.predicates.get((name, arity)) if settings else None
    if predicate is None:
        return BUILTINS.get((name, arity))
    traits = UNCERTAIN | GROUNDS if predicate.probabilistic else 0
    return Builtin(partial(_call_python, predicate), traits)


def _call_python(predicate: PythonPredicate, runtime: Runtime, *args: int) -> Iterator[bool]:
    inputs: list[Value] = []
    for index in range(len(predicate.parameters)):
        if not is_frozen_ground(runtime.heap.freeze(args[index])):
            raise runtime.unbound(f"a ground term for {predicate.parameters[index]}")
        inputs.append(runtime.value(args[index]))
        kind = predicate.mismatch(index, inputs[-1])
        if kind is not None:
            raise runtime.wrong(kind, args[index])
    outputs = list(args[len(inputs) :])
    call, known = (id(predicate), write(inputs)), runtime.python_answers
    answers = known[call] if call in known else predicate.solutions(inputs)
    if call in known or len(known) < _MOST_REMEMBERED_CALLS:
        known[call], answers = tee(answers)
    for probability, values in answers:
        matches = all(runtime.give(outputs[index], value) for index, value in enumerate(values))
        if matches and predicate.probabilistic:
            matches = _admits(runtime, Term(predicate.name, *inputs, *values), probability)
        yield matches


def _admits(runtime: Runtime, fact: Term, probability: float) -> bool:
    """Each ground answer of a probabilistic predicate is one choice."""
    term: i64 = runtime.database.encode(fact)
    if not is_frozen_ground(term):
        raise runtime.unbound("ground results")
    weights = [probability, remainder_of(probability)]
    first = runtime.chooser.among(term, weights, [term], NOWHERE)
    return runtime.proof.admits(runtime.chooser.literal(first))
