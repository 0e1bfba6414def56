"""The shape of an example: its goals, evidence and facts, and what can be asked of it."""

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import torch

from plp.arrays import ints_of
from plp.errors import PlpError, ProgramError
from plp.grounding.program import Program, add_clauses
from plp.grounding.renaming import with_placeholders
from plp.grounding.sums import LABEL_DIGIT, LinearSum, linear_sum
from plp.inference.marginals import solve
from plp.inference.step_budgets import within
from plp.limits import Budget
from plp.lineage.literals import TRUE, negate
from plp.syntax.goals import Asked
from plp.syntax.shapes import name_anonymous, substituted, variable_names
from plp.terms import Term, Value, Var, flatten
from plp.torch.inputs import ExampleRows
from plp.torch.learner import Learner
from plp.torch.networks import PROBABILITIES
from plp.torch.question import GroundQuestion, Planning, ShapeGroup
from plp.torch.targets import AnswerClasses, Pattern, pattern_of, truth_of, values_of

# Each label is grounded by itself once all answers together have cost this much, and as much as so
# many labels.
_STEPS_FOR_ALL_ANSWERS = 20_000_000
_LABELS_FOR_ALL_ANSWERS = 200
_MOST_LABELS_KEPT = 4096


class Shape:
    """Grounds on demand, and keeps what it has grounded. `names` are the goal's variables."""

    def __init__(
        self,
        learner: Learner,
        program: Program,
        goals: list[Asked],
        given: list[Asked],
        planning: Planning,
    ) -> None:
        self.program, self.goals, self.given, self._learner = program, goals, given, learner
        names = variable_names([goal.term for goal in goals])
        self.names = [name for name in dict.fromkeys(names) if not name.startswith("_")]
        self.needs_names = False  # Whether it has failed with placeholders for constants.
        self._questions: dict[Hashable, GroundQuestion] = {}
        self._is_by_label, self._planning = False, planning

    @cached_property
    def sum(self) -> LinearSum | None:
        return linear_sum(self.program, self.goals[0].term) if len(self.goals) == 1 else None

    def answers(self, merged: bool, rows: ExampleRows, budget: Budget) -> ShapeGroup:
        """A column for each answer or, if they are `merged`, for each goal."""
        if (total := self.sum) is None:
            question = self._question(merged, self.program, self.goals, merged, budget)
        elif not self.names:
            question = self._rewritten("checked", total.checked, budget)
        else:
            question = self._rewritten(merged, _certain if merged else total.open, budget)
        return ShapeGroup(question, rows, "answers", question.grounding.answers)

    def answer_terms(self, question: GroundQuestion) -> list[Value]:
        grounding = question.grounding
        answers = range(grounding.answers.size)
        if self.sum is None:
            return [*map(grounding.answer_value, answers)]
        return [substituted(self.goals[0].term, grounding.answer_bindings(at)) for at in answers]

    def labelled(
        self, labels: list[Any], rows: ExampleRows, budget: Budget
    ) -> Iterator[ShapeGroup]:
        """One column, for the answer that each example's label picks."""
        if len(self.goals) != 1:
            raise PlpError("a target needs a single goal")
        if not self.names:
            picks = [2 if (truth := truth_of(label)) is None else int(truth) for label in labels]
            false, true = (group := self.candidates(rows, budget)[0]).literals
            yield group._replace(key="labels", literals=ints_of([false, true, TRUE]), picks=picks)
            return
        if self.sum and {*map(type, labels)} == {int}:
            yield self._of_sum(self.sum, labels, rows, budget)
            return
        patterns: dict[Pattern, dict[int, Any]] = {}
        for row, (label, constants) in enumerate(zip(labels, rows.constants, strict=True)):
            own = with_placeholders(values_of(label, self.names), constants)
            patterns.setdefault(pattern_of(own), {})[row] = own
        for pattern, members in patterns.items():
            yield from self._of_pattern(pattern, [*members.values()], rows.some([*members]), budget)

    def candidates(self, rows: ExampleRows, budget: Budget) -> tuple[ShapeGroup, list[Any]]:
        """A column for each label that an example may have, and those labels."""
        if not self.names:
            question = self.answers(True, rows, budget).question
            holds = question.grounding.answers[0]
            group = ShapeGroup(question, rows, "truth", ints_of([negate(holds), holds]))
            return group, [False, True]
        group, classes = self._classes(True, rows, budget)
        return group, classes.values

    def unlabelled_sum(self, rows: ExampleRows, budget: Budget) -> ShapeGroup:
        """For a sum without labels: its question, with stand-ins for their digits."""
        assert self.sum is not None
        return self.digit_by_digit(
            self.sum.digits([self.sum.least] * len(rows.examples)), rows, budget
        )

    def digit_by_digit(self, digits: np.ndarray, rows: ExampleRows, budget: Budget) -> ShapeGroup:
        """For a sum: one column, for the label that has these digits in each row."""
        total = self.sum
        assert total is not None
        label = Term(
            "nn", PROBABILITIES, [Term(LABEL_DIGIT, Var("I"))], Var("D"), [*range(total.width)]
        )
        reader = Term("::", label, Term(LABEL_DIGIT, Var("I"), Var("D")))
        question = self._rewritten("checked", total.checked, budget, reader)
        rows.own[LABEL_DIGIT] = torch.from_numpy(digits).to(rows.inputs.device)
        return ShapeGroup(question, rows, "answers", question.grounding.answers)

    def _of_pattern(
        self, pattern: Pattern, labels: list[list[Value]], rows: ExampleRows, budget: Budget
    ) -> Iterator[ShapeGroup]:
        if self.sum and isinstance(labels[0][0], Var):
            yield self.answers(True, rows, budget)
        elif self.sum:
            yield self._of_sum(self.sum, [value for [value] in labels], rows, budget)
        elif self._grounds_all_answers(labels[0], budget):
            group, classes = self._classes(pattern, rows, budget)
            yield group._replace(picks=[*map(classes.position, labels)])
        else:
            alike: dict[Hashable, list[int]] = {}
            for row, label in enumerate(labels):
                alike.setdefault(flatten(label), []).append(row)
            for members in alike.values():
                question = self._of_label(labels[members[0]], budget)
                yield ShapeGroup(
                    question, rows.some(members), "answers", question.grounding.answers
                )

    def _of_sum(
        self, total: LinearSum, labels: list[Any], rows: ExampleRows, budget: Budget
    ) -> ShapeGroup:
        group = self.digit_by_digit(digits := total.digits(labels), rows, budget)
        picks = np.where(digits[:, 0] == total.width - 1, -1, 0)
        return group._replace(picks=picks.tolist()) if picks.any() else group

    def _classes(
        self, pattern: Pattern, rows: ExampleRows, budget: Budget
    ) -> tuple[ShapeGroup, AnswerClasses]:
        question, key = self.answers(False, rows, budget).question, (AnswerClasses, pattern)
        classes = question.prepared(key, lambda: AnswerClasses(question, self.names, pattern))
        return ShapeGroup(question, rows, key, classes.literals), classes

    def _grounds_all_answers(self, label: list[Value], budget: Budget) -> bool:
        """Ground them, unless they are too many or the goal needs its variables bound."""
        if False in self._questions or self._is_by_label:
            return not self._is_by_label
        next_try = 0

        def is_slower_than_labels(spent: int) -> bool:
            nonlocal next_try
            if spent < next_try:
                return False
            next_try, steps = 2 * spent, spent / _LABELS_FOR_ALL_ANSWERS
            return within(steps, budget, lambda own: self._of_label(label, own)) is not None

        def ground(own: Budget) -> GroundQuestion:
            return self._question(False, self.program, self.goals, False, own)

        try:
            found = within(_STEPS_FOR_ALL_ANSWERS, budget, ground, is_slower_than_labels)
        except ProgramError:
            found = None
        self._is_by_label = found is None
        return found is not None

    def _of_label(self, label: list[Value], budget: Budget) -> GroundQuestion:
        numbers = count()
        named: Any = name_anonymous(label, lambda: Var(f"_${next(numbers)}"))
        goal = substituted(self.goals[0].term, dict(zip(self.names, named, strict=True)))
        if len(self._questions) > _MOST_LABELS_KEPT:
            del self._questions[next(iter(self._questions))]
        return self._question(flatten(label), self.program, [Asked(goal)], True, budget)

    def _rewritten(
        self,
        key: Hashable,
        rewrite: Callable[[], tuple[list[Value], Value]],
        budget: Budget,
        *more: Value,
    ) -> GroundQuestion:
        if key in self._questions:
            return self._questions[key]
        clauses, goal = rewrite()
        program = add_clauses(self.program, [*clauses, *more], budget, solve)
        return self._question(key, program, [Asked(goal)], False, budget)

    def _question(
        self, key: Hashable, program: Program, goals: list[Asked], merged: bool, budget: Budget
    ) -> GroundQuestion:
        if key not in self._questions:
            question = GroundQuestion(
                self._learner, program, goals, self.given, merged, budget, self._planning
            )
            self._questions[key] = question
        return self._questions[key]


def _certain() -> tuple[list[Value], Value]:
    """A sum always has some value."""
    return [], "true"
