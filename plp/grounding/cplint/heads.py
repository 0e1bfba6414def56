"""A clause with annotations, as plain clauses that make the same choices.

As here, each instance of a clause has a random variable of its own. An annotation that names a
distribution draws one argument of the head, so the instance is that of the other variables.
"""

from collections.abc import Callable
from itertools import count
from math import fsum
from typing import NamedTuple

from plp.errors import ProgramError
from plp.grounding.cplint.bodies import from_library, plain_number, with_value
from plp.grounding.runtime.arithmetic import FUNCTIONS, is_arithmetic
from plp.syntax.shapes import (
    argument_roles,
    as_goal,
    conjunction,
    name_anonymous,
    operands,
    shaped,
    substituted,
    variable_names,
)
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, indicator, is_ground, joined

_ROUNDING = 1e-12
_LISTED = (("uniform", 1), ("discrete", 1), ("finite", 1))
# The label that each density becomes, from its parameters.
_DENSITIES: dict[tuple[str, int], Callable[..., Term]] = {
    ("gaussian", 2): lambda mean, variance: Term("normal", mean, Term("sqrt", variance)),
    ("uniform", 2): lambda low, high: Term("uniform", low, high),
    ("uniform_dens", 2): lambda low, high: Term("uniform", low, high),
    ("gamma", 2): lambda shape, scale: Term("gamma", shape, scale),
    ("beta", 2): lambda one, other: Term("beta", one, other),
    ("exponential", 1): lambda rate: Term("exponential", rate),
}
# The same for counts, each with its least value.
_COUNTS: dict[tuple[str, int], Callable[..., tuple[Term, int]]] = {
    ("poisson", 1): lambda mean: (Term("poisson", mean), 0),
    ("geometric", 1): lambda p: (Term("$pascal", 1, Term("-", 1, p)), 1),
    ("pascal", 2): lambda failures, p: (Term("$pascal", failures, p), 0),
}
_SEEDED = (("dirichlet", 1), ("multinomial", 2), ("user", 1))
_DISTRIBUTIONS = [*_LISTED, ("binomial", 2), *_DENSITIES, *_COUNTS, *_SEEDED]
_NAMES = {name for name, _ in _DISTRIBUTIONS}


class Site(NamedTuple):
    """Where a clause stands. No other has its `number`. The settings are cplint's."""

    number: int
    is_in_block: bool
    single_var: bool
    epsilon_parsing: float
    warn: Callable[[str, str], None]


def rule(head: Value, *goals: Value) -> Term:
    kept = [goal for goal in goals if goal != "true"]
    fact = None if kept else as_goal(head)
    return fact or Term(":-", head, conjunction(kept or ["true"]))


def with_names(clause: Value) -> Value:
    """The clause with a name for each `_`, so that its parts can be written twice."""
    taken = set(variable_names(clause))
    names = (name for number in count(1) if (name := f"_{number}") not in taken)
    return name_anonymous(clause, lambda: Var(next(names)))


def variables_of(value: Value) -> list[Value]:
    return [Var(name) for name in dict.fromkeys(variable_names(value))]


def plain_clauses(head: Value, body: Value, site: Site) -> list[Term]:
    """The first of them makes the choice, if there is one."""
    if stated := shaped(head, "~", 2):
        return _distributional(stated.args[0], stated.args[1], body, site)
    alternatives = [_label_first(each, site) for each in operands(head, ";")]
    pairs = [pair.args for each in alternatives if (pair := shaped(each, "::", 2))]
    if len(pairs) < len(alternatives):
        return [rule(joined(";", alternatives), body)]
    labels, heads = [plain_number(pair[0]) for pair in pairs], [pair[1] for pair in pairs]
    if (drawn := as_goal(labels[0])) and shaped(head, ":", 2) and drawn.name in _NAMES:
        distribution = Term(drawn.name, *drawn.args[1:])
        if drawn.args and indicator(distribution) in _DISTRIBUTIONS:
            return _Draw(heads[0], drawn.args[0], distribution, body, site).clauses()
    heads = _sharing_blanks(heads, body, site)
    return _choice(_filled(labels, site, is_whole=False), heads, body, site)


def _sharing_blanks(heads: list[Value], body: Value, site: Site) -> list[Value]:
    """`p(a, _):0.5; p(b, _):0.5` is meant to be one choice for each value of the last argument."""
    terms = [head for head in heads if isinstance(head, Term)]
    if len(terms) < 2 or len({*map(indicator, heads)}) > 1 or site.single_var:
        return heads
    columns = [*zip(*[term.args for term in terms], strict=True)]
    shared = [at for at, column in enumerate(columns) if all(it == Var("_") for it in column)]
    if not shared:
        return heads
    site.warn(
        "the _ that these heads have in one place is taken for one variable",
        "cplint may reuse a choice that it made for another value; name the variable in each head",
    )
    for at in shared:
        columns[at] = (_fresh(f"Any{at + 1}", [heads, body]),) * len(terms)
    return [Term(terms[0].name, *args) for args in zip(*columns, strict=True)]


def _label_first(alternative: Value, site: Site) -> Value:
    pair = shaped(alternative, ":", 2)
    if pair is None:
        return alternative
    atom, label = pair.args
    name, arity = indicator(label)
    is_drawn = (name, arity - 1) in _DISTRIBUTIONS
    if is_drawn or is_arithmetic(label) or label == "abducible":
        return Term("::", label, atom)
    if site.is_in_block or name in _NAMES:
        raise _unknown(label, 1)
    return alternative


def _unknown(label: Value, more: int) -> ProgramError:
    known = ", ".join(f"{name}/{arity + more}" for name, arity in sorted(_DISTRIBUTIONS))
    message = f"{shown(label)} is not a probability, or a distribution of cplint's"
    return ProgramError(message, hint=f"there are {known}")


def _distributional(variable: Value, law: Value, body: Value, site: Site) -> list[Term]:
    """`Variable ~ Law := Body`. Its lists have each probability before its value."""
    if fixed := shaped(law, "val", 1):
        return [rule(with_value(variable, fixed.args[0]), body)]
    if not isinstance(law, Term) or indicator(law) not in _DISTRIBUTIONS:
        raise _unknown(law, 0)
    value = _fresh("Value", [variable, law, body])
    draw = _Draw(with_value(variable, value), value, law, body, site)
    return draw.clauses(has_weights_first=True)


def _fresh(name: str, clause: Value) -> Var:
    taken = variable_names(clause)
    while name in taken:
        name += "0"
    return Var(name)


def _choice(labels: list[Value], heads: list[Value], body: Value, site: Site) -> list[Term]:
    def disjunction(atoms: list[Value]) -> Value:
        return joined(";", [Term("::", *pair) for pair in zip(labels, atoms, strict=True)])

    if not site.single_var or "?" in labels or is_ground([labels, heads, body]):
        return [rule(disjunction(heads), body)]
    _refuse_if_open(labels)
    picked: list[Value] = [Term(_own_name(heads[0], site), at + 1) for at in range(len(heads))]
    rules = [rule(head, body, atom) for head, atom in zip(heads, picked, strict=True)]
    return [rule(disjunction(picked)), *rules]


def _refuse_if_open(parameters: Value) -> None:
    if not is_ground(parameters):
        raise ProgramError(
            f"under single_var the clause has one choice, but {shown(parameters)} may vary",
            hint="write numbers, or set single_var to false",
        )


def _own_name(head: Value, site: Site) -> str:
    return f"{indicator(head)[0]}#{site.number}"


def _filled(labels: list[Value], site: Site, is_whole: bool) -> list[Value]:
    """cplint gives the last head the rest, if the heads are a whole distribution, or nearly so."""
    try:
        numbers = [*map(_number, labels)]
    except (LookupError, ArithmeticError, ValueError, TypeError, RecursionError):
        return labels
    rest, last = 1 - fsum(numbers), 1 - fsum(numbers[:-1])
    is_near = abs(rest) <= site.epsilon_parsing
    if abs(rest) < _ROUNDING or last < 0 or not (is_near or (is_whole and rest > 0)):
        return labels
    if not is_near or (len(labels) == 1 and rest > 0):
        message = f"the probabilities add up to {1 - rest:.9g}, so the last counts as {last:.9g}"
        hint = "that is cplint's rule; to keep the rest, lower epsilon_parsing with set_pita"
        site.warn(message, hint if is_near else "that is cplint's rule; make them add up to 1")
    return [*labels[:-1], last]


def _number(label: Value) -> float:
    if isinstance(label, (int, float)):
        return label
    args = label.args if isinstance(label, Term) else ()
    return float(FUNCTIONS[indicator(label)](*map(_number, args)))


class _Draw:
    """A clause that draws `value`, a part of its head, from a distribution."""

    def __init__(self, head: Value, value: Value, law: Term, body: Value, site: Site) -> None:
        drawn = set(variable_names(value))
        if not drawn or "_" in drawn or not drawn <= set(variable_names(head)):
            message = f"{law.name} draws {shown(value)}, which must be a variable of {shown(head)}"
            raise ProgramError(message, hint=f"write p(X):{law.name}(X, ...)")
        if site.single_var:
            _refuse_if_open([*law.args])
        if law.name != "user":
            law = Term(law.name, *map(plain_number, law.args))
        named = with_names(Term("", head, law, body))
        assert isinstance(named, Term) and isinstance(named.args[1], Term)
        self._head, self._law, self._body = named.args[0], named.args[1], named.args[2]
        self._value, self._site, self._whole = value, site, named

    def clauses(self, has_weights_first: bool = False) -> list[Term]:
        law, value, kind = self._law, self._value, indicator(self._law)
        if kind in _LISTED and (listed := self._listed(has_weights_first)):
            return listed
        key, goals = self._instance()
        if kind in _LISTED or kind == ("binomial", 2):
            name = "weights_first" if has_weights_first and law.name != "uniform" else law.name
            law = Term(name, *law.args) if kind in _LISTED else law
            return [rule(self._head, *goals, from_library("chosen_", law, key, value))]
        return self._measured(key, goals)

    def _measured(self, key: Term, goals: list[Value]) -> list[Term]:
        """A number is the value of an atom with a distribution. Anything else comes from a seed."""
        law, value, kind = self._law, self._value, indicator(self._law)
        seed = Term(f"{key.name} seed", *key.args)
        seeding = Term("::", Term("uniform", 0, 1), seed)
        seeded = from_library("seeded_", law, seed, value)
        if kind in _SEEDED or (law.name == "gaussian" and list in map(type, [value, *law.args])):
            return [seeding, rule(self._head, *goals, seeded)]
        if kind in _COUNTS:
            label, least = _COUNTS[kind](*law.args)
            number = Term("is", value, Term("+", key, least) if least else key)
            return [Term("::", label, key), rule(self._head, *goals, number)]
        stated = Term("::", _DENSITIES[kind](*law.args), key)
        scalar = conjunction([from_library("matched_", key, value), Term("is", value, key)])
        if law.name != "gaussian" or not all(isinstance(each, Var) for each in law.args):
            return [stated, rule(self._head, *goals, scalar)]
        vector = Term("->", Term("is_list", law.args[0]), seeded)
        return [stated, seeding, rule(self._head, *goals, Term(";", vector, scalar))]

    def _listed(self, has_weights_first: bool) -> list[Term]:
        """An annotated disjunction, if the list is written out and the body leaves the value be."""
        items, value, site = self._law.args[0], self._value, self._site
        if not (isinstance(items, list) and items and isinstance(value, Var)):
            return []
        if value.name in variable_names([self._body, items]):
            return []
        labels: list[Value] = [Term("/", 1, len(items))] * len(items)
        if self._law.name != "uniform":
            pairs = [pair.args for item in items if (pair := shaped(item, ":", 2))]
            if len(pairs) < len(items):
                return []
            pairs = [pair[::-1] for pair in pairs] if has_weights_first else pairs
            items, labels = [pair[0] for pair in pairs], [plain_number(pair[1]) for pair in pairs]
            if not is_ground(labels):
                return []
        heads = [substituted(self._head, {value.name: item}) for item in items]
        return _choice(_filled(labels, site, is_whole=True), heads, self._body, site)

    def _instance(self) -> tuple[Term, list[Value]]:
        """The term that names the random variable, and the goals that bind it."""
        name, goals = _own_name(self._head, self._site), operands(self._body, ",")
        if self._site.single_var:
            return Term(name), goals
        calls = [goal for goal in goals if 0 not in argument_roles(*indicator(goal))]
        drawn = variables_of(self._value)
        bound = [it for it in variables_of([self._head, self._law, calls]) if it not in drawn]
        if others := [it for it in variables_of(goals) if it not in bound + drawn]:
            # Those under a negation, in a branch or in a `findall` may be left unbound.
            bound.append(_fresh("Others", self._whole))
            goals.append(Term("numbervars", others, bound[-1]))
        return Term(name, *bound), goals
