"""Questions that differ only in the names of things, and so can share one grounding.

A program cannot tell apart the constants that it does not mention, unless it calls something that
looks into them or orders them. They are then replaced by `$0`, `$1`... in order of appearance.
"""

from collections.abc import Collection
from typing import Any

from plp.grounding.builtins.catalogue import builtin_indicators
from plp.grounding.clauses.library import AUTOLOADED, ON_REQUEST, exported_names
from plp.grounding.program import Program
from plp.syntax.reserved import RESERVED
from plp.terms import String, Value, flatten, unflatten

Flat = tuple[Any, ...]  # A value as `flatten` gives it.

_TENSOR = ("tensor", 1)
# What is built in, and treats all constants alike. In arithmetic, a renamed one is an error.
_BLIND = {
    *(",", ";", "->", "\\+", "not", "!", "forall", "use_module", "var", "nonvar", "ground"),
    *(
        "=",
        "\\=",
        "==",
        "\\==",
        "dif",
        "is",
        "<",
        ">",
        "=<",
        ">=",
        "=:=",
        "=\\=",
        "between",
        "succ",
    ),
    *(
        "plus",
        "length",
        "member",
        "memberchk",
        "append",
        "select",
        "nth0",
        "nth1",
        "last",
        "reverse",
    ),
}


class Renamer:
    """Renames atoms, strings, and rows such as `tensor(train(3))` of the data sets `sources`."""

    def __init__(self, program: Program, sources: Collection[str]) -> None:
        self._lexicon = program.lexicon()
        self._mentioned = {part for clause in program.clauses(False) for part in flatten(clause)}
        self._functors: set[Any] = {part for part in self._mentioned if _is_functor(part)}
        self._built_in = {*RESERVED, *builtin_indicators(), *program.settings.predicates}
        self._libraries = {
            name for each in AUTOLOADED + ON_REQUEST for name in exported_names(each)
        }
        self._own = set(program.indicators()) - program.settings.predicates.keys()
        self._is_blind = not any(map(self._can_look, self._functors))
        names = {name for name, _ in self._functors}
        self._sources = set() if _TENSOR in self._functors else set(sources) - names

    def mentions(self, name: str) -> bool:
        return name in self._mentioned or any(name == each for each, _ in self._functors)

    def renamed(self, flat: Flat, kept: Collection[str]) -> tuple[Flat, list[Value]]:
        """The value with placeholders for all but the `kept` atoms, and what each stands for."""
        if not self._is_blind:
            return flat, []
        numbers: dict[Flat, int] = {}
        parts, at = [], 0
        while at < len(flat):
            part, length = flat[at], 0
            if isinstance(part, (str, String)):
                length = int(
                    not (part in kept or part in self._mentioned or self._lexicon.has(part))
                )
            elif part == _TENSOR:
                length = self._row_length(flat, at)
            elif _is_functor(part) and part not in self._functors and self._can_look(part):
                return flat, []
            if length:
                part = f"${numbers.setdefault(flat[at : at + length], len(numbers))}"
            parts.append(part)
            at += length or 1
        return tuple(parts), [*map(unflatten, numbers)]

    def _row_length(self, flat: Flat, at: int) -> int:
        if not _is_functor(flat[at + 1]) or flat[at + 1][0] not in self._sources:
            return 0
        length = 2 + int(flat[at + 1][1])
        return (
            length
            if all(isinstance(each, (int, str)) for each in flat[at + 2 : at + length])
            else 0
        )

    def _can_look(self, functor: Any) -> bool:
        is_foreign = functor in self._built_in or functor[0] in self._libraries
        return is_foreign and functor[0] not in _BLIND and functor not in self._own


def _is_functor(part: object) -> bool:
    return isinstance(part, tuple) and len(part) == 2 and part[0] is not None


def restored(value: Value, constants: list[Value]) -> Value:
    """The value with the constants in the place of their placeholders."""
    if not constants:
        return value
    own = {f"${number}": flatten(each) for number, each in enumerate(constants)}
    return unflatten(tuple(each for part in flatten(value) for each in own.get(part, (part,))))  # type: ignore[call-overload]


def with_placeholders(value: Value, constants: list[Value]) -> Value:
    """The inverse of `restored`."""
    if isinstance(value, list) and all(type(each) in (str, int, float) for each in value):
        return [f"${constants.index(each)}" if each in constants else each for each in value]
    flat, own = flatten(value), {flatten(each): f"${at}" for at, each in enumerate(constants)}
    lengths, parts, at = sorted({*map(len, own)}, reverse=True), list[object](), 0
    while at < len(flat):
        length = next((each for each in lengths if flat[at : at + each] in own), 0)
        parts.append(own[flat[at : at + length]] if length else flat[at])
        at += length or 1
    return unflatten(tuple(parts))


def is_placeholder(value: object) -> bool:
    return isinstance(value, str) and value[:1] == "$" and value[1:].isdigit()


def has_placeholders(value: Value) -> bool:
    return any(map(is_placeholder, flatten(value)))
