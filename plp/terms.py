"""Terms as Python values: what the reader gives, the writer takes, and library users see.

An atom is a `str`, a number an `int` or a `float`, and a proper list a `list`. The rest are
`Var`, `String` and `Term`. A list with an open tail is a chain of `Term(CONS, head, tail)`.
Terms may be nested to any depth, so nothing here recurses.
"""

from collections.abc import Callable
from typing import Any, Final, TypeAlias, final
from unicodedata import normalize

from mypy_extensions import mypyc_attr

from plp.errors import ProgramError

CONS: Final = "."
_NO_BREAK_SPACES: Final = "\xa0\u2007\u202f"

Value: TypeAlias = "str | int | float | list[Value] | String | Var | Term"


@final
class Var:
    """A variable. Within a clause, equal names are one variable, except for `_`."""

    def __init__(self, name: str = "_") -> None:
        self.name = name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Var) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Var({self.name!r})"

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return Var, (self.name,)


@final
class String:
    """Text in double quotes, which is neither an atom nor a list."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, String) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"String({self.text!r})"

    def __str__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return String, (self.text,)


@mypyc_attr(native_class=False)
class LongFloat(float):
    """A float that remembers digits which it cannot hold, so that `1 - p` stays exact."""

    text: str


@final
class Term:
    """A compound term, with a `name` and a tuple of `args`: `Term("f", "a", 1)` is `f(a, 1)`.

    Without arguments it equals the atom of its name. `offset` is the term's position in the text
    that it was read from, or -1, and takes no part in equality.
    """

    def __init__(self, name: str, *args: Value) -> None:
        self.name = name
        self.args = args
        self.offset = -1

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return not self.args and self.name == other
        return isinstance(other, Term) and flatten(self) == flatten(other)

    def __hash__(self) -> int:
        return hash(flatten(self)) if self.args else hash(self.name)

    def __str__(self) -> str:
        return _write(as_value(self))

    def __repr__(self) -> str:
        return f"<Term {self}>"

    def __reduce__(self) -> tuple[object, tuple[object]]:
        return (unflatten, (flatten(self),)) if self.args else (Term, (self.name,))


# Writing a term takes the operator table, which is a layer above this module. So the writer, which
# `import plp` always loads, installs itself here.
_write: Callable[[Any], str] = object.__repr__


def install_writer(write: Callable[[Any], str]) -> None:
    global _write
    _write = write


def composed(text: str) -> str:
    """The text in Unicode's composed form, so that an accented letter has one spelling."""
    return text if text.isascii() else normalize("NFC", text)


def normalized(text: str) -> str:
    """Text that a person wrote: composed, and with plain spaces for no-break ones."""
    if text.isascii():
        return text
    for space in _NO_BREAK_SPACES:
        text = text.replace(space, " ")
    return composed(text)


def compound(name: str, args: tuple[Value, ...], offset: int = -1) -> Term:
    """`Term(name, *args)` with an offset. In compiled code it is several times as fast."""
    term = Term(name)
    term.args = args
    term.offset = offset
    return term


def prepend(items: list[Value], tail: Value, offset: int = -1) -> Value:
    """The list `[items | tail]`."""
    if isinstance(tail, list):
        return items + tail
    for item in reversed(items):
        tail = compound(CONS, (item, tail), offset)
    return tail


def joined(operator: str, parts: list[Value]) -> Value:
    """The parts as a conjunction or a disjunction, nested to the right."""
    whole = parts[-1]
    for index in range(len(parts) - 2, -1, -1):
        whole = compound(operator, (parts[index], whole))
    return whole


def subterms(value: Value) -> list[Value]:
    """The value and all the values inside it, in prefix order from left to right."""
    # A caller's `Term` may hold any object, which compiled code would refuse as a `Value`.
    found: list[Any] = []
    pending: list[object] = [value]
    while pending:
        part = pending.pop()
        found.append(part)
        if isinstance(part, Term):
            args: tuple[object, ...] = part.args
            for index in range(len(args) - 1, -1, -1):
                pending.append(args[index])
        elif isinstance(part, list):
            pending.extend(reversed(part))
    return found


def flatten(value: Value) -> tuple[object, ...]:
    """A value in prefix order, as a flat tuple that can be compared, hashed and pickled.

    A compound term appears as (name, arity) and a list as (None, length). A float is wrapped in a
    tuple, because 1 and 1.0 are different terms.
    """
    parts: list[Any] = subterms(value)
    for index, part in enumerate(parts):
        if isinstance(part, Term):
            parts[index] = (part.name, len(part.args)) if part.args else part.name
        elif isinstance(part, list):
            parts[index] = (None, len(part))
        else:
            parts[index] = _wrap_float(part)
    return tuple(parts)


def _wrap_float(leaf: object) -> object:
    wrapped = (leaf,)  # Before the test, after which compiled code would unbox a `LongFloat`.
    return wrapped if isinstance(leaf, float) else leaf


def unflatten(parts: tuple[Any, ...]) -> Value:
    """The inverse of `flatten`."""
    built: list[Value] = []
    for part in parts[::-1]:
        if not isinstance(part, tuple):
            built.append(part)
        elif len(part) == 1:
            built.append(part[0])
        else:
            children = [built.pop() for _ in range(part[1])]
            built.append(children if part[0] is None else compound(part[0], tuple(children)))
    return built[0]


def as_value(given: object) -> Value:
    """Convert a caller's object to a value, or raise an error if any part of it is not a term.

    Tuples become lists, booleans `true` and `false`, dates ISO atoms, and other numbers Python's.
    """
    if not isinstance(given, (Term, list, tuple)):
        return _as_leaf(given)
    parts: list[object] = []
    pending: list[tuple[object, int]] = [(given, 0)]
    ancestors: dict[int, None] = {}
    while pending:
        item, depth = pending.pop()
        while len(ancestors) > depth:
            ancestors.popitem()
        if isinstance(item, Term):
            children: list[object] = list(item.args)
            name = normalized(item.name)
            parts.append((name, len(children)) if children else name)
        elif isinstance(item, (list, tuple)):
            children = list(item)
            parts.append((None, len(children)))
        else:
            parts.append(_as_leaf(item))
            continue
        if id(item) in ancestors:
            raise ProgramError("a list that holds itself is not a term")
        ancestors[id(item)] = None
        pending.extend([(child, depth + 1) for child in reversed(children)])
    return unflatten(tuple(parts))


def _as_leaf(given: Any) -> Value:
    kind = type(given)
    if kind is int or kind is float or kind is LongFloat:
        leaf: Value = given
        return leaf
    if kind is str:
        return normalized(given)
    if isinstance(given, Var):
        if not is_variable_name(str(given.name)):
            raise ProgramError(
                f"{given.name!r} is not the name of a variable",
                hint="start it with a capital letter or _, and use only letters, digits and _",
            )
        return given
    if isinstance(given, bool):
        return "true" if given else "false"
    if isinstance(given, str):
        return normalized(str.__str__(given))
    if isinstance(given, String):
        return String(normalized(given.text))
    # First, as older NumPy's booleans have an index. The item of a long double is itself.
    if getattr(given, "shape", None) == () and type(given.item()) is not kind:
        return _as_leaf(given.item())
    if hasattr(given, "__index__") and not hasattr(given, "__len__"):
        return int(given)
    if hasattr(given, "as_integer_ratio"):
        return float(given)
    if hasattr(given, "isoformat") and given == given:  # pandas has a NaT, as floats have a NaN.
        return str(given.isoformat())
    raise ProgramError(
        f"{given!r} is a Python {kind.__name__}, which is not a term",
        hint="use a str, an int, a float, a list, plp.Term, plp.Var or plp.String",
    )


def as_probability(given: Any) -> float:
    is_number = hasattr(given, "as_integer_ratio") or getattr(given, "shape", None) == ()
    number: Any = _as_leaf(given) if is_number else ""
    if not isinstance(number, str) and 0 <= number <= 1:
        return float(given)
    raise ProgramError(f"the probability {given!r} is not a number from 0 to 1")


def is_variable_name(word: str) -> bool:
    return word.isidentifier() and (word[0] == "_" or word[0].isupper())


def is_ground(value: Value) -> bool:
    return not any(isinstance(part, Var) for part in subterms(value))


def is_instance(value: Value, pattern: Value) -> bool:
    """Whether some binding of the pattern's variables turns it into the value."""
    bound: dict[str, tuple[object, ...]] = {}
    pending = [(value, pattern)]
    while pending:
        part, wanted = pending.pop()
        if isinstance(wanted, Var):
            flat = flatten(part)
            if wanted.name != "_" and bound.setdefault(wanted.name, flat) != flat:
                return False
        elif isinstance(wanted, list):
            if not isinstance(part, list) or len(part) != len(wanted):
                return False
            pending.extend(zip(part, wanted, strict=True))
        elif isinstance(wanted, Term) and wanted.args:
            if isinstance(part, list) and part:
                part = compound(CONS, (part[0], part[1:]))
            if not isinstance(part, Term) or indicator(part) != indicator(wanted):
                return False
            pending.extend(zip(part.args, wanted.args, strict=True))
        elif flatten(part) != flatten(wanted):
            return False
    return True


def indicator(value: Value) -> tuple[str, int]:
    """The name and arity of a goal. The name is empty if the value cannot be called."""
    if isinstance(value, Term):
        return value.name, len(value.args)
    return (value if isinstance(value, str) else ""), 0
