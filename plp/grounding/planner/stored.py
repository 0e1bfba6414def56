"""Predicates that are data: what their columns hold, and whether their labels can be refused."""

from functools import cached_property

from plp.errors import PlpError
from plp.grounding.clauses.code import Annotation
from plp.grounding.clauses.database import Database, Predicate
from plp.grounding.runtime.arithmetic import FUNCTIONS
from plp.grounding.storage.heap import slots_in
from plp.grounding.storage.kinds import column_kinds, column_variety
from plp.lineage.weights import weights_of
from plp.terms import Term, Value, indicator

_TASK_LABELS = ("t", "nn", "?")


class Stored:
    """Facts, labelled clauses without bodies, and any number of rules without variables."""

    def __init__(self, predicate: Predicate, database: Database, labels: "SafeLabels") -> None:
        self.predicate = predicate
        self._store = database.store
        self._labels = labels

    @property
    def size(self) -> float:
        return float(self.predicate.size)

    @cached_property
    def kinds(self) -> list[int]:
        kinds = [0] * self.predicate.arity
        for block in self.predicate.blocks:
            for column in range(len(kinds)):
                kinds[column] |= column_kinds(self._store, block.rows, column)
        return kinds

    @cached_property
    def varieties(self) -> list[float]:
        """About how many different values each column has, judging by the largest block."""
        blocks = [block.rows for block in self.predicate.blocks if block.rows.count]
        if not blocks:
            return [1.0] * self.predicate.arity
        rows = max(blocks, key=lambda each: each.count)
        return [column_variety(rows, column) for column in range(rows.width)]

    @cached_property
    def has_loose_variables(self) -> bool:
        """Whether some disjunction has a variable that one of its heads would leave unbound."""
        for rule in self.predicate.rules:
            if rule.annotation is not None and rule.head_slots:
                heads = rule.annotation.outcome_terms
                if any(slots_in(self._store, head) != rule.head_slots for head in heads):
                    return True
        return False

    @cached_property
    def has_sound_labels(self) -> bool:
        annotations = [rule.annotation for rule in self.predicate.rules if rule.annotation]
        return all(map(self._labels.are_sound, annotations))


class SafeLabels:
    """Tells the labels that are sure to be accepted when their choice is made."""

    def __init__(self, normalize: bool, has_weight_function: bool) -> None:
        self._normalize = normalize
        self._has_weight_function = has_weight_function

    def are_sound(self, annotation: Annotation) -> bool:
        labels = annotation.labels
        if annotation.weights is not None:
            return True
        if all(indicator(label)[0] in _TASK_LABELS for label in labels):
            return self._has_weight_function
        try:
            weights_of(labels, [*map(_number, labels)], self._normalize)
        except (PlpError, LookupError, ArithmeticError, RecursionError):
            return False
        return True


def _number(label: Value) -> float:
    """The value of a label such as 1/6. Any that is less plain raises a `LookupError`."""
    if isinstance(label, (int, float)):
        return float(label)
    if not isinstance(label, Term) or label.name not in ("+", "-", "*", "/"):
        raise LookupError
    return float(FUNCTIONS[label.name, len(label.args)](*map(_number, label.args)))
