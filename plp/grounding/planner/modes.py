"""What a goal leaves bound, and what stands in the way of moving it: by abstract interpretation.

A goal without *hazards* is a finite relation. Its answers in one mode are those in any other mode
without hazards, as far as they agree with the call.
"""

from collections import Counter
from typing import NamedTuple

from plp.grounding.builtins.registry import GROUNDS
from plp.grounding.clauses.plans import Mode
from plp.grounding.planner.catalogue import Catalogue
from plp.grounding.planner.normal import without_quantifiers
from plp.grounding.planner.rules import (
    COMPARISONS,
    EITHER,
    NOT,
    TERM_TESTS,
    Goals,
    Rule,
    key,
    leaves,
    list_parts,
    names,
    parts,
    top_of,
)
from plp.grounding.planner.stored import Stored
from plp.grounding.storage.kinds import (
    ANY_GROUND,
    FREE,
    INTEGER,
    LIST,
    NUMBER,
    PROBABILITY,
    SYMBOLIC,
    UNKNOWN,
    kind_of_number,
)
from plp.syntax.shapes import Indicator, as_goal, variable_names
from plp.terms import Term, Value, Var, indicator

# Hazards
IMPURE = 1  # It can tell a bound variable from an unbound one.
THROWS = 2
ENDLESS = 4
HAZARDS = IMPURE | THROWS | ENDLESS
INVENTS = 8  # No hazard by itself: it makes terms that the program does not have.

_DEEPEST = 30
_EXACT = {("+", 2), ("-", 2), ("*", 2), ("min", 2), ("max", 2), ("-", 1), ("+", 1), ("abs", 1)}
_DIVISIONS = {("//", 2), ("div", 2), ("mod", 2), ("rem", 2)}
_ANY = ANY_GROUND | FREE | UNKNOWN
# For each argument of a builtin: the kinds that it is sure to accept, and those that it leaves.
_SIGNATURES = {
    ("between", 3): [(INTEGER, INTEGER), (INTEGER, ANY_GROUND), (INTEGER | FREE, INTEGER)],
    ("succ", 2): [(0, INTEGER)] * 2,
    ("plus", 3): [(0, INTEGER)] * 3,
    ("$pick", 4): [(0, ANY_GROUND)] * 3 + [(0, INTEGER)],
    ("$exhausted", 1): [(ANY_GROUND, INTEGER)],
    ("$present", 3): [(ANY_GROUND, INTEGER), (_ANY, ANY_GROUND), (_ANY, INTEGER)],
    ("$absent", 2): [(ANY_GROUND, INTEGER), (_ANY, INTEGER)],
    ("$some", 2): [(ANY_GROUND, INTEGER), (ANY_GROUND, LIST)],
    ("$since", 5): [(ANY_GROUND, ANY_GROUND)] * 5,
}
# The same, for those that are relations only if their first argument is ground.
_FUNCTIONS = {
    ("length", 2): [(LIST, LIST), (INTEGER | FREE, INTEGER)],
    **{(name, 2): [(LIST, LIST), (_ANY, LIST)] for name in ("sort", "msort")},
    **{(name, 2): [(0, ANY_GROUND), (_ANY, LIST)] for name in ("=..", "keysort")},
}
_TEXTS = ("atom", "string_", "sub_", "number_", "char_code", "upcase_", "downcase_", "split_")


def is_ground(kind: int) -> bool:
    return kind & (FREE | UNKNOWN) == 0


class Bindings:
    """The kinds of a clause's variables at some point. One that is not listed is free.

    A variable that is bound to a term with free variables *awaits* them. The `shared` variables are
    those that are seen outside the goal that has them.
    """

    def __init__(self) -> None:
        self.kinds: dict[str, int] = {}
        self.awaited: dict[str, list[Value]] = {}
        self.shared: set[str] = set()

    def copy(self) -> "Bindings":
        twin = Bindings()
        twin.kinds, twin.awaited, twin.shared = self.kinds.copy(), self.awaited.copy(), self.shared
        return twin

    def entering(self, goals: Goals, live: set[str]) -> "Bindings":
        """A copy for these goals, after which the `live` variables are seen."""
        twin, counts = self.copy(), Counter(name for goal in goals for name in names(goal))
        twin.shared = live | {name for name, count in counts.items() if count > 1}
        return twin

    def kind(self, value: Value) -> int:
        if isinstance(value, Var):
            kind = self.kinds.get(value.name, FREE)
            for term in self.awaited.get(value.name, []):
                kind |= self.kind(term) if is_ground(self.kind(term)) else UNKNOWN
            return kind
        if isinstance(value, (int, float)):
            return kind_of_number(value)
        if not self.are_ground(names(value)):
            return UNKNOWN
        items, end = list_parts(value)
        if items and isinstance(end, Var):
            return SYMBOLIC | LIST if self.kind(end) & ~LIST else LIST
        return LIST if end == [] else SYMBOLIC

    def are_ground(self, variables: set[str]) -> bool:
        return all(is_ground(self.kind(Var(name))) for name in variables)

    def is_free(self, value: Value) -> bool:
        """Whether it is an unbound variable that no other term has."""
        if not isinstance(value, Var) or value.name in self.kinds:
            return False
        return not self.awaited or value.name not in names([*self.awaited.values()])

    def are_plain(self, variables: set[str]) -> bool:
        """Whether each variable is ground or free, so that only its name can tie it to another."""
        return all(self.are_ground({name}) or self.is_free(Var(name)) for name in variables)

    def are_settled(self, variables: set[str]) -> bool:
        """Whether each variable is ground, or else free and of no other goal."""
        return all(
            is_ground(self.kind(Var(name))) or (self.is_free(Var(name)) and name not in self.shared)
            for name in variables
        )

    def mode(self, goal: Term) -> Mode:
        kinds, counts = [*map(self.kind, goal.args)], Counter(variable_names(goal))
        is_plain = not any(kind & UNKNOWN for kind in kinds)
        for at, arg in enumerate(goal.args):
            if kinds[at] == FREE and (counts[str(arg)] > 1 or not (is_plain or self.is_free(arg))):
                kinds[at] = UNKNOWN
        return tuple(kind if is_ground(kind) or kind == FREE else UNKNOWN for kind in kinds)

    def bind(self, value: Value, kind: int) -> None:
        """Note that the value has been unified with a term of this kind."""
        whole = kind if isinstance(value, Var) or not is_ground(kind) else ANY_GROUND
        end = list_parts(value)[1] if kind == LIST else None
        for name in names(value):
            old, part = self.kind(Var(name)), LIST if end == Var(name) else whole
            if not is_ground(old):
                for term in self.awaited.pop(name, []):
                    self.bind(term, UNKNOWN)
                self.kinds[name] = part if is_ground(part) else UNKNOWN
            elif is_ground(part):
                self.awaited.pop(name, None)
                self.kinds[name] = old & part

    def unify(self, left: Value, right: Value) -> None:
        for one, other in [(left, right), (right, left)]:
            if is_ground(kind := self.kind(one)):
                self.bind(other, kind)
                return
        for one, other in [(left, right), (right, left)]:
            if isinstance(one, Var) and self.kind(one) == FREE and one.name not in names(other):
                if not any(self.kind(Var(name)) & UNKNOWN for name in names(other)):
                    self.kinds[one.name], self.awaited[one.name] = 0, [other]
                    return
        self.bind([left, right], UNKNOWN)

    def merge(self, one: "Bindings", other: "Bindings") -> None:
        """Become what holds after either of two branches."""
        self.kinds, self.awaited = {}, {}
        for name in one.kinds.keys() & other.kinds.keys():
            self.kinds[name] = one.kinds[name] | other.kinds[name]
            if terms := one.awaited.get(name, []) + other.awaited.get(name, []):
                self.awaited[name] = terms
        for name in one.kinds.keys() ^ other.kinds.keys():
            terms = one.awaited.get(name, []) + other.awaited.get(name, [])
            loose = {each for each in names(terms) if not self.are_ground({each})}
            self.kinds.update(dict.fromkeys([name, *loose], UNKNOWN))


def at_head(head: Term, mode: Mode) -> Bindings:
    bindings = Bindings()
    for arg, kind in zip(head.args, mode, strict=True):
        if kind != FREE:
            bindings.bind(arg, kind)
    return bindings


class Summary(NamedTuple):
    """The kinds of a call's arguments once it has succeeded, and its hazards."""

    kinds: Mode
    hazards: int


class Modes:
    """Runs goals on kinds in place of terms."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._known: dict[tuple[Indicator, Mode], Summary] = {}
        # The guesses of the fixpoint in progress, and those that its latest round has revised.
        self._guesses: dict[tuple[Indicator, Mode], Summary] = {}
        self._revised: set[tuple[Indicator, Mode]] = set()
        self._depth = 0

    def run_all(self, goals: Goals, bindings: Bindings, live: set[str]) -> int:
        outer, bindings.shared = bindings.shared, bindings.entering(goals, live).shared
        hazards = 0
        for goal in goals:
            hazards |= self.run(goal, bindings)
        bindings.shared = outer
        return hazards

    def run(self, goal: Term, bindings: Bindings) -> int:
        """Change the bindings as the goal's success would, and return its hazards."""
        self.catalogue.budget.spend(200)
        is_settled = bindings.are_settled(names(goal))
        hazards = self._run(goal, bindings)
        # With all that it shares ground, it runs alike wherever it stands.
        return hazards & ~IMPURE if is_settled else hazards

    def _run(self, goal: Term, bindings: Bindings) -> int:
        indicator, args = key(goal), goal.args
        if parts(goal):
            return self._control(goal, bindings)
        if indicator == ("=", 2):
            bindings.unify(*args)
            return _invention(goal)
        if indicator == ("is", 2):
            kind, hazards = number_kind(args[1], bindings)
            bindings.bind(args[0], kind)
            return hazards | INVENTS
        if indicator in COMPARISONS:
            return number_kind(args[0], bindings)[1] | number_kind(args[1], bindings)[1]
        if indicator in TERM_TESTS:
            if goal.name in ("number", "integer") and is_ground(bindings.kind(args[0])):
                bindings.bind(args[0], NUMBER if goal.name == "number" else INTEGER)
            return IMPURE
        if indicator == ("dif", 2) and self.catalogue.is_given(indicator):
            return IMPURE | (0 if all(is_ground(bindings.kind(arg)) for arg in args) else THROWS)
        if indicator in (("fail", 0), ("false", 0)):
            return 0
        if indicator == ("$choose", 3):
            return self._choice(goal, bindings)
        if (inside := self.catalogue.gathered(goal)) is not None:
            return self._gathering(goal, inside, bindings)
        kinds, hazards = self.summary(indicator, bindings.mode(goal))
        for arg, kind in zip(args, kinds, strict=True):
            bindings.bind(arg, kind)
        return hazards | _invention(goal)

    def _control(self, goal: Term, bindings: Bindings) -> int:
        inside, live = parts(goal), bindings.shared
        first, second = bindings.copy(), bindings.copy()
        if key(goal) == NOT:
            return self.run_all(inside[0], first, set()) | IMPURE
        if key(goal) == EITHER:
            hazards = self.run_all(inside[0], first, live)
        else:
            hazards = self.run_all(inside[0], first, live | names(inside[1])) & ~IMPURE
            hazards |= 0 if bindings.are_settled(names(inside[0])) else IMPURE
            hazards |= self.run_all(inside[1], first, live | names(inside[0]))
        hazards |= self.run_all(inside[-1], second, live)
        fails = [any(key(each) == ("fail", 0) for each in part) for part in inside[-2:]]
        bindings.merge(second if fails[0] else first, first if fails[1] else second)
        return hazards

    def _choice(self, goal: Term, bindings: Bindings) -> int:
        number, values = goal.args[0], top_of(goal.args[2])[1]
        assert isinstance(number, int)
        required, label, has_sound_labels = self.catalogue.choices[number]
        is_sound = has_sound_labels or (
            label is not None and bindings.kind(values[label]) & ~PROBABILITY == 0
        )
        is_bound = all(is_ground(bindings.kind(values[at])) for at in required)
        return IMPURE | (0 if is_sound and is_bound else THROWS)

    def _gathering(self, goal: Term, inside: Goals, bindings: Bindings) -> int:
        template, result, inner = goal.args[0], goal.args[2], bindings.copy()
        hazards = self.run_all(inside, inner, names(template)) & ~IMPURE | INVENTS
        hazards |= 0 if bindings.are_settled(names(template, inside) - names(result)) else IMPURE
        hazards |= IMPURE if names(template, inside) & names(result) else 0
        kind = LIST if is_ground(inner.kind(template)) else UNKNOWN
        if goal.name == "aggregate_all" and indicator(template) not in (("bag", 1), ("set", 1)):
            kind, throws = _aggregate_kind(template, inner)
            hazards |= throws
        elif bindings.kind(result) not in (FREE, LIST):
            hazards |= THROWS
        if goal.name in ("bagof", "setof"):
            for name in names(inside) - names(template) - without_quantifiers(goal.args[1])[0]:
                bindings.bind(Var(name), inner.kind(Var(name)))
        for name in names(top_of(template)[1][0]) if goal.name == "$grouped" else ():
            bindings.bind(Var(name), inner.kind(Var(name)))
        bindings.bind(result, kind)
        return hazards

    # Predicates

    def is_relational(self, indicator: Indicator) -> bool:
        """Whether it is worth planning. Certain code that computes is best run as it is written."""
        catalogue, own = self.catalogue, self.catalogue.definitions.get(indicator)
        rules = catalogue.rules(indicator)
        if not rules or (own and own.final):
            return False
        if (own and own.tabled) or catalogue.is_uncertain([rules[0].head]):
            return True
        return not self.summary(indicator, (FREE,) * indicator[1]).hazards & ENDLESS

    def summary(self, indicator: Indicator, mode: Mode) -> Summary:
        call, rules = (indicator, mode), self.catalogue.rules(indicator)
        if call in self._known:
            return self._known[call]
        if stored := self.catalogue.stored(indicator):
            return self._known.setdefault(call, _of_stored(stored, mode))
        if rules is None or self._depth > _DEEPEST:
            return self._of_opaque(indicator, mode)
        if self._depth:
            return self._revise(call, rules)
        try:
            while True:
                before = self._guesses.copy()
                self._revised.clear()
                self._revise(call, rules)
                if before == self._guesses or not self._has_recursion():
                    self._known.update({each: self._guesses[each] for each in self._revised})
                    return self._known[call]
        finally:
            self._guesses.clear()

    def _has_recursion(self) -> bool:
        return any(self.catalogue.is_recursive(indicator) for indicator, _ in self._revised)

    def _revise(self, call: tuple[Indicator, Mode], rules: list[Rule]) -> Summary:
        mode = call[1]
        least = Summary((0,) * len(mode), HAZARDS if self.catalogue.is_pinned(call[0]) else 0)
        kinds, hazards = self._guesses.setdefault(call, least)
        if call in self._revised:
            return self._guesses[call]
        self._revised.add(call)
        self._depth += 1
        try:
            for rule, *_ in self.catalogue.by_shape(rules):
                bindings = at_head(rule.head, mode)
                met = self.run_all(rule.body, bindings, names(rule.head)) | _invention(rule.head)
                hazards |= met | (ENDLESS if met & INVENTS and self._may_grow(rule, mode) else 0)
                after = [*map(bindings.kind, rule.head.args)]
                after = [kind if is_ground(kind) else UNKNOWN for kind in after]
                kinds = tuple(old | new for old, new in zip(kinds, after, strict=True))
        finally:
            self._depth -= 1
        self._guesses[call] = Summary(kinds, hazards)
        return self._guesses[call]

    def _may_grow(self, rule: Rule, mode: Mode) -> bool:
        """Whether the rule recurs on anything but a part of a ground argument."""
        own = key(rule.head)
        return any(
            own in self.catalogue.reach_of([goal])
            and not (key(goal) == own and any(map(_shrinks, rule.head.args, goal.args, mode)))
            for goal in leaves(rule.body)
        )

    def _of_opaque(self, indicator: Indicator, mode: Mode) -> Summary:
        signature = None
        if self.catalogue.is_given(indicator):
            has_input = bool(mode) and is_ground(mode[0])
            signature = _SIGNATURES.get(indicator) or (has_input and _FUNCTIONS.get(indicator))
        if signature:
            is_safe = all(
                kind & ~safe == 0 for kind, (safe, _) in zip(mode, signature, strict=True)
            )
            is_endless = indicator == ("between", 3) and mode[1] & SYMBOLIC  # Up to `inf`.
            hazards = INVENTS | (0 if is_safe else THROWS) | (ENDLESS if is_endless else 0)
            return Summary(tuple(kind for _, kind in signature), hazards)
        procedure = self.catalogue.procedure(indicator)
        is_text = procedure.builtin is not None and self.catalogue.is_given(indicator)
        is_text = is_text and indicator[0].startswith(_TEXTS)
        grounds = procedure.steadfast or procedure.has_any(GROUNDS) or is_text
        kinds = (ANY_GROUND if grounds else UNKNOWN,) * len(mode)
        return Summary(kinds, INVENTS | (HAZARDS & ~IMPURE if procedure.steadfast else HAZARDS))


def _of_stored(stored: Stored, mode: Mode) -> Summary:
    predicate = stored.predicate
    kinds = tuple(
        column if is_ground(column) else given if is_ground(given) else UNKNOWN
        for column, given in zip(stored.kinds, mode, strict=True)
    )
    hazards = THROWS | ENDLESS if predicate.has_bodies else 0
    hazards |= 0 if all(map(is_ground, stored.kinds)) else INVENTS
    if predicate.is_annotated and not (all(map(is_ground, kinds)) and stored.has_sound_labels):
        hazards |= THROWS
    return Summary(kinds, hazards | (THROWS if stored.has_loose_variables else 0))


def _shrinks(given: Value, passed: Value, kind: int) -> bool:
    is_part = isinstance(passed, Var) and not isinstance(given, Var) and passed.name in names(given)
    return is_part and is_ground(kind)


def _invention(goal: Term) -> int:
    return INVENTS if any(not isinstance(arg, Var) and names(arg) for arg in goal.args) else 0


def number_kind(expression: Value, bindings: Bindings) -> tuple[int, int]:
    """The kind of an expression's value, and the hazards of evaluating it."""
    kind, hazards, pending = INTEGER, 0, [expression]
    while pending:
        part = pending.pop()
        operation = as_goal(part)
        if operation is None:
            own = bindings.kind(part)
            kind |= INTEGER if own & ~INTEGER == 0 else NUMBER
            hazards |= THROWS if own & ~NUMBER else 0
            continue
        pending += operation.args
        if key(operation) not in _EXACT:
            divides = key(operation) in _DIVISIONS or key(operation) == ("/", 2)
            divisor = operation.args[1] if divides else 0
            hazards |= 0 if isinstance(divisor, (int, float)) and divisor != 0 else THROWS
            kind |= INTEGER if key(operation) in _DIVISIONS else NUMBER
    return kind, hazards


def _aggregate_kind(spec: Value, inner: Bindings) -> tuple[int, int]:
    if indicator(spec) in (("count", 0), ("count", 1)):
        return INTEGER, 0
    if isinstance(spec, Term) and key(spec) in (("sum", 1), ("max", 1), ("min", 1)):
        return number_kind(spec.args[0], inner)
    return SYMBOLIC if is_ground(inner.kind(spec)) else UNKNOWN, THROWS
