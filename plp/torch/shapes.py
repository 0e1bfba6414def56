"""Sorting the examples of a batch by shape, and keeping the shapes that were used last."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from plp.errors import EvidenceError, Note, PlpError, ProgramError
from plp.grounding.program import Program, add_clauses
from plp.grounding.renaming import Flat, Renamer
from plp.inference.marginals import solve
from plp.syntax.goals import Asked, Goal, asked, conditions
from plp.tasks.learning.parameters import tunable_clauses
from plp.terms import Value, flatten, indicator, subterms, unflatten
from plp.torch.calls import Call, Method
from plp.torch.facts import clauses_of, described, table_names
from plp.torch.inputs import ExampleRows
from plp.torch.learner import Learner
from plp.torch.question import Planning
from plp.torch.shape import Shape

T = TypeVar("T")

_MOST_KEPT = 4096
_NO_FACTS: list[Value] = [0]  # For a call without `facts`, where unknown predicates are errors.


class ShapeCache:
    def __init__(self, program: Program, learner: Learner) -> None:
        self._program, self._learner = program, learner
        self._shapes: dict[Flat, Shape] = {}
        self._asked = lru_cache(_MOST_KEPT)(lambda text: asked(text, program.operators))
        self._renamed = lru_cache(_MOST_KEPT)(lambda key, kept: self._renamer.renamed(key, kept))

    def for_each(
        self, call: Call, work: Callable[[Shape, ExampleRows], T], only: int | None = None
    ) -> Iterator[T]:
        """Work on the examples of each shape, or on `only` one as it is written."""
        examples = range(call.count) if only is None else [only]
        goals = [*map(self._read, call.goals)]
        given = conditions(call.given, self._program.operators)
        if call.own_goals is None and call.facts is None:
            rows = ExampleRows(call.inputs, examples, [[]] * len(examples))
            yield work(self._shape(_key(goals, given, [*_NO_FACTS]), call, goals, given), rows)
            return
        wordings = self._wordings(call, goals)
        keys = [_key(own, given, facts) for own, facts in wordings]

        def each_shape(examples: Iterable[int], renames: bool) -> Iterator[T]:
            for key, rows in self._sorted(call, keys, examples, renames).items():
                first, shape, is_renamed = rows.examples[0], None, bool(rows.constants[0])
                try:
                    written = () if is_renamed else (wordings[first][0], given)
                    shape = self._shape(key, call, *written)
                    if not (is_renamed and shape.needs_names):
                        yield work(shape, rows)
                        continue
                except PlpError as error:
                    if not (is_renamed and isinstance(error, (ProgramError, EvidenceError))):
                        error.message = f"in example {first}, {error.message}"
                        raise
                    if shape:
                        shape.needs_names = True
                yield from each_shape(rows.examples, False)

        yield from each_shape(examples, only is None)

    def _sorted(
        self, call: Call, keys: list[Flat], examples: Iterable[int], renames: bool
    ) -> dict[Flat, ExampleRows]:
        members: dict[Flat, dict[int, list[Value]]] = {}
        kept = frozenset(name for name in call.inputs.named if not name.startswith("$"))
        for example in examples:
            key, constants = keys[example], list[Value]()
            if renames:
                key, constants = self._renamed(key, kept)
            members.setdefault(key, {})[example] = constants
        return {
            key: ExampleRows(call.inputs, [*each], [*each.values()])
            for key, each in members.items()
        }

    def _wordings(self, call: Call, goals: list[Asked]) -> list[tuple[list[Asked], list[Value]]]:
        """The goals and the facts of each example. The facts' numbers join the call's inputs."""
        wordings = []
        for example in range(call.count):
            try:
                own = goals if call.own_goals is None else [self._read(call.own_goals[example])]
                facts, tensors = described(call.facts[example] if call.facts else [], self._read)
            except PlpError as error:
                error.message = f"in example {example}, {error.message}"
                raise
            for name, tensor in tensors.items():
                call.inputs.named.setdefault(name, [None] * call.count)[example] = tensor
            wordings.append((own, [*_NO_FACTS] if call.facts is None else facts))
        return wordings

    def _shape(
        self,
        key: Flat,
        call: Call,
        goals: list[Asked] | None = None,
        given: list[Asked] | None = None,
    ) -> Shape:
        """Goals that are given as they were written let errors point into their text."""
        if (shape := self._shapes.pop(key, None)) is None:
            parts: Any = unflatten(key)
            program = self._program
            for name in table_names(parts[2]):
                in_goals = any(indicator(each)[0] == name for each in subterms([*parts[:2]]))
                if not (in_goals or self._renamer.mentions(name)):
                    call.context.budget.watch.warn(Note(f"nothing reads the facts {name}"))
            if has_facts := parts[2] != _NO_FACTS:
                program = add_clauses(program, clauses_of(parts[2]), call.context.budget, solve)
                if tunable_clauses(program).keys() != tunable_clauses(self._program).keys():
                    raise PlpError("a t(...) weight belongs in the model, and not among facts")
            goals, given = goals or [*map(Asked, parts[0])], given or [*map(Asked, parts[1])]
            planning: Planning = "if hard" if call.method == Method() else "if slow"
            shape = Shape(
                self._learner, program, goals, given, planning if has_facts else "if large"
            )
        self._shapes[key] = shape
        if len(self._shapes) > _MOST_KEPT:
            del self._shapes[next(iter(self._shapes))]
        return shape

    def _read(self, goal: Goal) -> Asked:
        return self._asked(goal) if isinstance(goal, str) else asked(goal, self._program.operators)

    @cached_property
    def _renamer(self) -> Renamer:
        return Renamer(self._program, self._learner.sources)


def _key(goals: list[Asked], given: list[Asked], facts: list[Value]) -> Flat:
    return flatten([[each.term for each in goals], [each.term for each in given], facts])
