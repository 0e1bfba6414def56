"""Labels: the values that an example gives a goal's variables, and the answers that have them."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any, TypeAlias

import torch
from torch import Tensor

from plp.arrays import ints_of
from plp.errors import PlpError
from plp.terms import Term, Value, Var, as_value, flatten, is_ground
from plp.torch.question import GroundQuestion

# Which parts of a label are known: all, none, or those within a list or a compound term.
Pattern: TypeAlias = "bool | tuple[Any, ...]"

_ROUNDING = 1e-12  # Answers as close as this are one number, which was computed in two ways.
_NOISE = 1e-14  # What is left where numbers near 1 cancel.
_TOLERANCE = 2e-7  # A label may have been kept in single precision.


def labels_of(target: Any) -> list[Any]:
    """The label of each example, from a tensor, a list, or a mapping from variables to those."""
    if isinstance(target, Mapping):
        columns = {name: labels_of(each) for name, each in target.items()}
        if len({*map(len, columns.values())}) != 1:
            raise PlpError("each variable of the target needs a value for each example")
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if isinstance(target, Tensor) and target.is_floating_point():
        if (target.abs() > 2 / torch.finfo(target.dtype).eps).any():
            message = f"the target has numbers that are too large to be exact in {target.dtype}"
            raise PlpError(message, hint="pass integers, or a list with None for what is unknown")
    labels = target.tolist() if hasattr(target, "tolist") else target
    if not isinstance(labels, (list, tuple)):
        raise PlpError(f"the target is {target!r:.40}, not a label for each example")
    return [*labels]


def values_of(label: Any, names: Sequence[str]) -> list[Value]:
    """A value for each variable, with `_` for each part that is unknown."""
    label = label.tolist() if hasattr(label, "tolist") else label
    if isinstance(label, Mapping):
        for name in label.keys() - {*names}:
            raise PlpError(f"the target has {name}, which is not a variable of the goal")
        label = [label.get(name) for name in names]
    elif len(names) == 1 or label is None:
        label = [label] * len(names)
    elif not isinstance(label, (list, tuple)) or len(label) != len(names):
        message = f"the label {label!r:.40} is not a value for each of {', '.join(names)}"
        raise PlpError(message, hint="write _ for a variable of the goal that has no label")
    return [*map(_value, label)]


def truth_of(label: Any) -> bool | None:
    """The label of a goal without variables."""
    if label is None or label != label:
        return None
    if (hasattr(label, "__len__") and getattr(label, "shape", None) != ()) or label not in (0, 1):
        hint = "if a network is to read a tensor called target, give it another name"
        raise PlpError(
            f"the goal has no variables, so {label!r:.40} must be True or False", hint=hint
        )
    return bool(label)


def _value(label: Any) -> Value:
    label = label.tolist() if hasattr(label, "tolist") else label
    if isinstance(label, (list, tuple)):
        return [*map(_value, label)]
    if label is None or label != label:
        return Var("_")
    return int(label) if isinstance(label, float) and label.is_integer() else as_value(label)


def pattern_of(label: Value) -> Pattern:
    if isinstance(label, Var) or is_ground(label):
        return not isinstance(label, Var)
    return _top(label), *map(pattern_of, _parts(label))


def _top(value: Value) -> object:
    return (value.name, len(value.args)) if isinstance(value, Term) else (None, len(_parts(value)))


def _parts(value: Value) -> Sequence[Value]:
    return value.args if isinstance(value, Term) else value if isinstance(value, list) else ()


def _known(value: Value, pattern: Pattern) -> tuple[Any, ...] | None:
    """The parts of a value that a pattern knows, flattened. None if it has another form."""
    if isinstance(pattern, bool):
        return flatten(value) if pattern else ()
    if _top(value) != pattern[0]:
        return None
    parts = [*map(_known, _parts(value), pattern[1:])]
    return None if None in parts else tuple(each for part in parts for each in part or ())


class AnswerClasses:
    """The answers of a goal, in classes that the labels of one pattern cannot tell apart.

    `values` has those of the variables in the first answer of each class.
    """

    def __init__(self, question: GroundQuestion, names: Sequence[str], pattern: Pattern) -> None:
        grounding, self._pattern = question.grounding, pattern
        bindings = map(grounding.answer_bindings, range(grounding.answers.size))
        answers: list[Value] = [[each.get(name, Var(name)) for name in names] for each in bindings]
        keys = [_known(each, pattern) for each in answers]
        self._numbers = sorted(
            {n for key in keys for n in map(_number, key or ()) if n is not None}
        )
        self._first: dict[float, float] = {}
        for before, number in zip([None, *self._numbers], self._numbers, strict=False):
            is_same = before is not None and _are_close(before, number, _ROUNDING)
            self._first[number] = self._first[before] if is_same else number  # type: ignore[index]
        self._classes: dict[tuple[Any, ...], int] = {}
        self.values: list[Value] = []
        members: list[list[list[int]]] = []
        for answer, key, literal in zip(answers, keys, grounding.answers, strict=True):
            if key is not None:
                if (at := self._classes.setdefault(self._snapped(key), len(members))) == len(
                    members
                ):
                    members.append([])
                    self.values.append(answer)
                members[at].append([literal])
        self.literals = ints_of([*map(question.atom, members)])

    def position(self, label: Value) -> int:
        """That of the label's class, or -1."""
        return self._classes.get(self._snapped(_known(label, self._pattern) or ()), -1)

    def _snapped(self, key: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple([part if (n := _number(part)) is None else self._nearest(n) for part in key])

    def _nearest(self, number: float) -> float:
        if number not in self._first:
            at = bisect_left(self._numbers, number)
            near = min(
                self._numbers[max(at - 1, 0) : at + 1],
                key=lambda n: abs(n - number),
                default=number,
            )
            number = (
                near
                if _are_close(near, number, _TOLERANCE if number % 1 else _ROUNDING)
                else number
            )
        return self._first.get(number, number)


def _number(part: Any) -> float | None:
    """The number that a part of a flattened value is, if it is finite."""
    if isinstance(part, tuple) and len(part) == 1:
        return float(part[0]) if isfinite(part[0]) else None
    return part if isinstance(part, int) else None


def _are_close(one: float, other: float, tolerance: float) -> bool:
    """Whole numbers are close only to those with a fraction."""
    has_fraction = bool(one % 1 or other % 1)
    return has_fraction and abs(one - other) <= tolerance * abs(one) + _NOISE
