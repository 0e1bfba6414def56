"""The values of distributions, while a question is grounded.

An observed atom has its number. A hidden one has a *quantity*, which the program passes around as
`'$unknown'(N)`, and whose comparisons become literals. Those of one draw with constants are exact.
Any other use makes weights vary with numbers that are drawn later, which only a batch allows.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple, cast

import numpy as np

from plp.errors import EvidenceError, InexactError, PlpError, ProgramError
from plp.grounding.clauses.distributions import (
    SUPPLIED,
    TUNED,
    UNKNOWN,
    is_measured,
    is_open,
    with_parts,
)
from plp.grounding.clauses.flow import inspecting_clause
from plp.grounding.runtime.arithmetic import is_arithmetic
from plp.grounding.runtime.bags import Bag
from plp.grounding.runtime.likelihoods import LikelihoodCase, MeasuredChoices
from plp.grounding.runtime.runtime import Runtime
from plp.grounding.runtime.thresholds import DrawOrigin, Thresholds
from plp.grounding.storage.cells import REF, is_frozen_ground, tag_of
from plp.grounding.storage.values import decode
from plp.lineage.literals import FALSE, TRUE, negate
from plp.lineage.weights import weights_of
from plp.measures.families import FAMILIES, only_value
from plp.measures.quantities import (
    ARITHMETIC,
    COMPARISONS,
    DRAW,
    INPUT,
    LOG,
    LOG_LIKELIHOOD,
    TEST,
    Amount,
    Quantities,
    Quantity,
    reached_from,
)
from plp.measures.vectors import draw_vector
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, flatten, indicator, is_ground, subterms

_MOST_LISTED = 256  # An `in_range` of up to so many values is a choice among them.
_ROUNDING_EXCESS = 1e-6
_STEPS_A_VALUE = 200
_LARGEST = 1e308
_MIRRORED = {"<": ">", ">": "<", "=<": ">=", ">=": "=<"}
# The input that stands for an atom's own value, in the cases that are kept for learning.
OWN_VALUE = "$own"
_OWN = Term(SUPPLIED, OWN_VALUE)


def valuation_of(runtime: Runtime) -> "Valuation":
    if runtime.valuation is None:
        runtime.valuation = Valuation(runtime)
    valuation: Valuation = runtime.valuation
    return valuation


class Valuation:
    """In a world that is run forward, the sampler draws each number as soon as it is needed."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._sampler: Any = runtime.chooser.sampler
        self.quantities = Quantities()
        self.choices = MeasuredChoices(runtime)
        self.origins: dict[Quantity, DrawOrigin] = {}
        # Whether some weight depends on a draw.
        self.varies = False
        self._thresholds = Thresholds(runtime, self.quantities, self.choices)
        self._pinned: dict[int, Value] = {}
        # Learning weighs the observations itself. It gets each one's atom, value and cases.
        self._is_learning = runtime.is_batched and runtime.chooser.weight_function is not None
        self.unweighed: list[tuple[int, Value, list[LikelihoodCase]]] = []
        self._by_label: dict[object, tuple[Amount, bool]] = {}
        # The atoms whose values were looked for in vain, and those whose readings have weighed.
        self._hidden: set[int] = set()
        self._weighed: set[int] = set()
        self._treatments: dict[tuple[object, ...], object] = {}
        self._inspector = cache(partial(inspecting_clause, runtime.database, runtime.questions))
        self._random: np.random.Generator | None = None

    # The evidence

    def pin(self, observation: int, position: int) -> None:
        store = self._runtime.store
        atom, value = store.arg(observation, 0), decode(store, store.arg(observation, 1))
        if isinstance(value, Term) and is_ground(value) and is_arithmetic(value):
            value = self._as_value(self.amount(value))
        problem = ""
        if not is_frozen_ground(observation):
            problem = "is not ground"
        elif isinstance(value, float) and not math.isfinite(value):
            problem = "is not of a finite number"
        elif atom in self._hidden:
            problem = "depends on the value that it observes"
        elif (other := self._pinned.setdefault(atom, value)) != value:
            problem = f"contradicts one of {shown(other)}"
        if problem:
            message = f"{shown(decode(store, observation))} {problem}"
            raise EvidenceError(message, self._runtime.database.span(position))

    def observe(self, observation: int, position: int, solve: Callable[[int, int], Bag]) -> int:
        """The literal that weighs each world by the likelihood of an observation."""
        store = self._runtime.store
        atom = store.arg(observation, 0)
        if atom in self._weighed:  # The same reading, stated again.
            return TRUE
        self._weighed.add(atom)
        goal = store.pair(
            store.functor_named("$case", 2), atom, self._runtime.database.encode(Var())
        )
        found = solve(store.wrap(store.functor_named("$library", 1), goal), position).distinct()
        value = given = self._pinned[atom]
        if self._is_learning and (is_open(value) or isinstance(value, (int, float))):
            given = _OWN
        cases = []
        for index in range(found.count()):
            case = store.arg(store.arg(found.items[index], 0), 1)
            key = store.arg(case, 2) if given is _OWN else None
            likelihood = self._by_label.get(key)
            if key is None or likelihood is None:
                origin = self._origin(decode(store, case))
                with self._placed(origin.position):
                    likelihood = self._by_label[key] = self._likelihood(origin, given)
            cases.append(LikelihoodCase(found.literal(index), *likelihood))
        if self._is_learning:
            self.unweighed.append((atom, value, cases))
            return TRUE
        return self.choices.weigh(cases, position)

    def soften(self, evidence: int, literal: int, position: int) -> int:
        """The same for `evidence(Goal, likelihood(IfTrue, IfFalse))`, whose goal has a literal."""
        store, logs = self._runtime.store, []
        for written in map(partial(decode, store), store.args(store.arg(evidence, 1))):
            with self._placed(position):
                weight = self.amount(written)
            if not isinstance(weight, Quantity) and not 0 <= weight < math.inf:
                message = f"a likelihood is a number from 0 up, not {shown(written)}"
                raise EvidenceError(message, self._runtime.database.span(position))
            self.varies |= _has_draws([weight])
            logs.append(self._log(weight))
        return self.choices.weigh(
            [*map(LikelihoodCase, [literal, negate(literal)], logs)], position
        )

    def finish(self, answers: Iterable[int]) -> None:
        """Make the choices among intervals, now that all their ends are known."""
        if not self.quantities.all:
            return
        terms = [decode(self._runtime.store, answer) for answer in answers]
        asked = [each for each in terms if any(map(is_open, subterms(each)))]
        for answer in asked:
            if indicator(answer)[0] != "$library":
                hidden = with_parts(answer, is_open, lambda _: Var("_"))
                message = f"the answer {shown(hidden)} has a hidden value; for its distribution"
                raise InexactError(f"{message}, ask for the atom that has the value")
        needed = [*self.choices.varying.values(), *self.choices.factors]
        needed += [self.amount(part) for part in subterms(asked) if is_open(part)]
        needed += [part for draw in self._thresholds.cuts for part in draw.parts]
        self._thresholds.finish(self.origins, set(reached_from(needed)))

    def readings(self) -> dict[tuple[object, ...], Value]:
        return {flatten(decode(self._runtime.store, it)): self._pinned[it] for it in self._pinned}

    def treatments(self) -> dict[tuple[object, ...], object]:
        """What was done with each draw. Two lineages can share it only if they agree on that."""
        cuts = self._thresholds.cuts
        return self._treatments | {self.origins[draw].key: sorted(cuts[draw]) for draw in cuts}

    # The builtins of library(measures)

    def observed(self, atom: int, value: int) -> bool:
        runtime, frozen = self._runtime, self._runtime.heap.freeze(atom)
        if frozen in self._pinned:
            return runtime.give(value, self._pinned[frozen])
        term = runtime.value(atom)
        if (settled := runtime.database.settled_values) and flatten(term) in settled:
            return runtime.give(value, settled[flatten(term)])
        if not is_measured(runtime.database, term):
            hint = "only the head of a distribution has one, as in x ~ normal(0,1)"
            raise ProgramError(f"{shown(term)} has no value", hint=hint)
        if not is_frozen_ground(frozen):
            hint = "bind its variables first"
            raise ProgramError(f"{shown(term)} is not ground, and so has no one value", hint=hint)
        if any(map(is_open, subterms(term))):
            message = f"a hidden value is an argument of {indicator(term)[0]}"
            raise InexactError(message)
        self._hidden.add(frozen)
        return False

    def measured_atoms(self, term: int, atoms: int, values: int, resolved: int) -> bool:
        """Put a variable in the place of each atom that has a value."""
        runtime, found = self._runtime, list[Value]()

        def variable(atom: Value) -> Value:
            found.append(atom)
            return Var(f"Value${len(found)}")

        written = runtime.value(term)
        template = with_parts(written, partial(is_measured, runtime.database), variable)
        variables: list[Value] = [Var(f"Value${number + 1}") for number in range(len(found))]
        parts = runtime.term(Term("-", written, found, variables, template))
        wanted = enumerate([term, atoms, values, resolved])
        return all(runtime.unify(each, runtime.heap.arg(parts, at)) for at, each in wanted)

    def draw(self, case: int, value: int) -> bool | Iterator[bool]:
        runtime, origin = self._runtime, self._origin(self._runtime.value(case))
        with self._placed(origin.position):
            parameters = self._parameters(origin)
            if not isinstance(parameters, list):
                return runtime.give(value, parameters.value)
            if self._sampler is not None:
                return runtime.give(value, self._sampler.draw(origin, parameters))
        name = origin.label.name
        draw = self.quantities.of(DRAW, *parameters, subject=name, key=origin.key)
        self.origins[draw] = origin
        if name == "in_range" and draw.depth == 0 and parameters[1] - parameters[0] < _MOST_LISTED:
            return self._each_value(
                origin, range(int(parameters[0]), int(parameters[1]) + 1), value
            )
        return runtime.give(value, self._as_value(draw))

    def calculate(self, expression: int, result: int) -> bool:
        runtime, written = self._runtime, self._runtime.value(expression)
        if not any(map(is_open, subterms(written))):
            return runtime.unify(result, runtime.calculator.term(expression, 0))
        return runtime.give(result, self._as_value(self.amount(written)))

    def compare(self, comparison: int, left: int, right: int) -> bool:
        runtime = self._runtime
        sides = self.amount(runtime.value(left)), self.amount(runtime.value(right))
        return runtime.proof.admits(self._compared(runtime.atom(comparison), *sides))

    def hand_over(self, atoms: int, clause: int, found: int, result: int) -> bool:
        """Bind the program's own variable. One that is bound already is compared with the value."""
        runtime = self._runtime
        sides = runtime.value(found), runtime.value(result)
        if not any(map(is_open, sides)):
            return runtime.unify(found, result)
        if tag_of(runtime.heap.deref(result)) != REF:
            are_numbers = all(is_open(each) or isinstance(each, (int, float)) for each in sides)
            return are_numbers and runtime.proof.admits(
                self._compared("=:=", *map(self.amount, sides))
            )
        for atom in map(runtime.value, runtime.items(atoms)):
            inspecting = self._inspector(indicator(atom), runtime.integer(clause))
            if inspecting is not None:
                message = f"the hidden value of {shown(atom)} is used other than in arithmetic"
                raise InexactError(message, runtime.database.span(inspecting))
        return runtime.unify(found, result)

    def choose_by(self, labels: int, instance: int, heads: int, head: int) -> bool:
        """Pick a head of a clause whose labels have values in them."""
        runtime = self._runtime
        key = runtime.value(instance)
        written, terms = ([*map(runtime.value, runtime.items(it))] for it in (labels, heads))
        if not is_ground(terms):
            hint = "bind its variables before the call, or by a goal in the clause's body"
            raise ProgramError(f"the choice of {shown(terms[0])} is not ground", hint=hint)
        weights = [*map(self.amount, written)]
        known = [float(max(-1, min(2, it))) for it in weights if not isinstance(it, Quantity)]
        if len(known) == len(weights):
            weights = [*weights_of(written, known, runtime.database.settings.normalize)]
        else:
            self._vary("the probability of {} depends on {}", terms[0], weights)
            weights.append(self._remainder(weights))
        assert isinstance(key, Term)
        position = cast(int, key.args[0])
        logs = [*map(self._log, weights)]
        first = self.choices.add(Term("$labelled", key, written), logs, terms, position)
        return runtime.proof.admits(runtime.chooser.literal(first + runtime.integer(head)))

    def piece(self, value: int, piece: int) -> Iterator[bool]:
        """Split a value into parts within each of which the evidence leaves it as it was."""
        runtime, written = self._runtime, self._runtime.value(value)
        amount = self.amount(written) if is_open(written) else None
        line = amount.line if isinstance(amount, Quantity) else None
        if line is None or line.draw.depth > 0 or self.varies:
            if amount is not None:
                self._vary("the {} that is asked for combines {}", "value", [amount])
            yield runtime.unify(value, piece)
            return
        label = Term(line.draw.subject, *map(self._as_value, line.draw.parts))
        for ends in list(self._thresholds.intervals(line.draw)):
            is_possible = runtime.proof.admits(self._thresholds.within(line.draw, *ends))
            portion = Term("$piece", line.draw.number, label, *ends, *line[1:])
            yield is_possible and runtime.give(piece, portion)

    # The builtins of library(cplint)

    def propose(self, case: int, value: int) -> bool:
        """Let the sampler give a draw the number that it is about to be matched with."""
        origin, number = self._origin(self._runtime.value(case)), self._runtime.value(value)
        if self._sampler is None:
            message = f"there is no exact answer: {shown(origin.label)} is matched with {number}"
            raise InexactError(message)
        with self._placed(origin.position):
            parameters = self._parameters(origin)
        if isinstance(parameters, list):
            with np.errstate(all="ignore"):
                operands = np.array([number, *parameters], float)
                log = float(FAMILIES[origin.label.name].log_likelihood(*operands))
            if math.isfinite(log):
                self._sampler.propose(origin, parameters, number, log)
        return True

    def vector(self, law: int, seed: int, value: int) -> bool:
        written = cast(Term, self._runtime.value(law))
        self.seed(seed)
        random, self._random = self._random, None
        assert random is not None

        def numbers(part: Value) -> Any:
            return [*map(numbers, part)] if isinstance(part, list) else self.amount(part)

        drawn = draw_vector(random, written.name, [*map(numbers, written.args)])
        if isinstance(drawn, str):
            raise ProgramError(f"the distribution {shown(written)} needs {drawn}")
        return self._runtime.give(value, drawn)

    def seed(self, seed: int) -> bool:
        """Start the numbers of `random/1` from a value between 0 and 1. An atom ends them."""
        start = self._runtime.value(seed)
        if is_open(start):
            raise InexactError("there is no exact answer: this distribution can only be sampled")
        is_number = isinstance(start, float)
        self._random = np.random.default_rng(int(cast(float, start) * 2**53)) if is_number else None
        return True

    def random(self, number: int) -> bool:
        if self._random is None:
            message = "random/1 has a meaning only in the predicate that a user/2 annotation names"
            raise ProgramError(message, hint="call a clause such as u(Key, X):uniform(X, 0, 1)")
        return self._runtime.give(number, float(self._random.random()))

    # Amounts

    def amount(self, expression: Value) -> Amount:
        """The number or the quantity of an expression whose atoms have been replaced by values."""
        runtime = self._runtime
        if isinstance(expression, (int, float)):
            return expression
        runtime.budget.spend(_STEPS_A_VALUE)
        if not any(map(is_open, subterms(expression))):
            number: Amount = runtime.calculator.number(runtime.term(expression), 0)
            return number
        done: list[Amount] = []
        pending: list[tuple[Value, bool]] = [(expression, False)]
        while pending:
            part, has_operands = pending.pop()
            if not isinstance(part, Term):
                done.append(self.amount(part))
            elif is_open(part):
                done.append(self._opened(part))
            elif not has_operands:
                pending += [(part, True), *((each, False) for each in part.args)]
            else:
                done.append(self._applied(part.name, [done.pop() for _ in part.args]))
        return done[0]

    def quantity_of(self, value: Value) -> Quantity | None:
        return self._opened(value) if isinstance(value, Term) and is_open(value) else None

    def _opened(self, term: Term) -> Quantity:
        if term.name == SUPPLIED:
            if indicator(term.args[0])[0] == TUNED and not self._is_learning:
                hint = "learn it first, with `plp lfi` or model.fit"
                raise ProgramError("the parameter t(...) is not a number", hint=hint)
            return self.quantities.of(INPUT, subject=flatten(term.args[0]))
        return self.quantities.all[cast(int, term.args[0])]

    def _applied(self, name: str, operands: list[Amount]) -> Amount:
        numbers = [each for each in operands if not isinstance(each, Quantity)]
        if len(numbers) == len(operands):
            return self.amount(Term(name, *numbers))
        name = "/" if name == "$divide" else name
        if (name, len(operands)) not in ARITHMETIC:
            message = f"{name}/{len(operands)} needs the value of {self._names(operands)}"
            raise InexactError(message)
        return self.quantities.of(name, *operands)

    def _as_value(self, amount: Amount) -> Value:
        return Term(UNKNOWN, amount.number) if isinstance(amount, Quantity) else amount

    def _log(self, weight: Amount) -> Amount:
        if isinstance(weight, Quantity):
            return self.quantities.of(LOG, weight)
        return math.log(weight) if weight else -math.inf

    def _remainder(self, weights: list[Amount]) -> Amount:
        """What the heads leave, which is negative only if they exceed 1 by more than rounding."""
        of = self.quantities.of
        rest: Amount = 1.0
        for weight in weights:
            rest = of("-", rest, weight)
        return of("max", rest, of("min", 0.0, of("+", rest, _ROUNDING_EXCESS)))

    def _compared(self, comparison: str, left: Amount, right: Amount) -> int:
        of = self.quantities.of
        if not isinstance(left, Quantity):
            if not isinstance(right, Quantity):
                return TRUE if COMPARISONS[comparison](left, right) else FALSE
            comparison, left, right = _MIRRORED.get(comparison, comparison), right, left
        if left is right:
            return self._compared(comparison, 0, 0)
        if isinstance(right, Quantity) and of("-", left, right).line:
            left, right = of("-", left, right), 0
        if left.line is not None and not isinstance(right, Quantity):
            if (draw := left.line.draw).depth > 0:
                self._vary("{} depends on {}", self.origins[draw].atom, draw.parts)
            return self._thresholds.compared(comparison, left, right)
        self._vary("the test {} of {} is not linear in one value", comparison, [left, right])
        test = of(TEST, left, right, subject=comparison)
        name, logs = Term("$test", test.number), [of(LOG, test), of(LOG, of("-", 1.0, test))]
        return self._runtime.chooser.literal(self.choices.add(name, logs, [name], 0))

    def _vary(self, cause: str, subject: Value, amounts: Iterable[Amount]) -> None:
        if not self._runtime.is_batched:
            cause = cause.format(shown(subject), self._names(amounts))
            raise InexactError(f"there is no exact answer: {cause}")
        self.varies = self.varies or _has_draws(amounts)

    # Distributions

    def _origin(self, case: Value) -> DrawOrigin:
        assert isinstance(case, Term)
        return DrawOrigin(*case.args)  # type: ignore[arg-type]

    def _parameters(self, origin: DrawOrigin) -> "list[Any] | _Fixed":
        """The parameters of a distribution, or its only value."""
        label = origin.label
        if label.name == "fixed":
            is_number = any(map(is_open, subterms(label))) or (
                isinstance(label.args[0], Term)
                and is_ground(label)
                and is_arithmetic(label.args[0])
            )
            return _Fixed(
                self._as_value(self.amount(label.args[0])) if is_number else label.args[0]
            )
        parameters: list[Any] = [*map(self.amount, label.args)]
        if indicator(label) == ("triangular", 2):
            parameters.append(self._applied("/", [self._applied("+", parameters), 2]))
        if any(isinstance(each, Quantity) for each in parameters):
            return parameters
        if not all(abs(each) < _LARGEST for each in parameters):
            raise ProgramError(f"the distribution {shown(label)} needs finite numbers")
        if not FAMILIES[label.name].accepts(*map(float, parameters)):
            raise ProgramError(
                f"the distribution {shown(label)} needs {FAMILIES[label.name].needs}"
            )
        only = only_value(label.name, parameters)
        return parameters if only is None else _Fixed(float(only))

    def _likelihood(self, origin: DrawOrigin, value: Value) -> tuple[Amount, bool]:
        """The logarithm of the mass or density of an observed value, and which of them it is."""
        parameters, name = self._parameters(origin), origin.label.name
        self._treatments[origin.key] = object()
        if isinstance(parameters, _Fixed):
            return self._mass_at(parameters.value, value, origin), False
        family = FAMILIES[name]
        if not is_open(value) and not (isinstance(value, (int, float)) and abs(value) < _LARGEST):
            return -math.inf, False
        operands = [self.amount(value), *parameters]
        if any(isinstance(each, Quantity) for each in operands):
            self._vary("the observed {} depends on {}", origin.atom, operands)
            return self.quantities.of(LOG_LIKELIHOOD, *operands, subject=name), not family.is_whole
        if self._sampler is not None:
            self._sampler.pin(origin, value)
        with np.errstate(all="ignore"):
            log = float(family.log_likelihood(*np.array(operands, float)))
        if not log < math.inf:
            raise EvidenceError(f"{shown(origin.label)} has no finite density at {shown(value)}")
        return log, not family.is_whole

    def _mass_at(self, fixed: Value, value: Value, origin: DrawOrigin) -> Amount:
        if not (is_open(fixed) or is_open(value)):
            return 0.0 if fixed == value else -math.inf
        if not all(is_open(each) or isinstance(each, (int, float)) for each in (fixed, value)):
            return -math.inf
        sides = self.amount(fixed), self.amount(value)
        if any(it.operation == DRAW and not it.family.is_whole for it in reached_from(sides)):
            raise ProgramError(
                f"{shown(origin.atom)} is observed, but is a function of {self._names(sides)}",
                hint="observe that itself, or give the reading some noise, as in normal(2*x, 0.1)",
            )
        self._vary("the observed {} depends on {}", origin.atom, sides)
        return self._log(self.quantities.of(TEST, *sides, subject="=:="))

    def _each_value(self, origin: DrawOrigin, values: range, value: int) -> Iterator[bool]:
        runtime, heads = self._runtime, [Term("value", origin.atom, each) for each in values]
        self._treatments[origin.key] = "listed"
        logs = [-math.log(len(values))] * len(values)
        first = self.choices.add(Term("$listed", *origin), logs, heads, origin.position)
        for outcome, each in enumerate(values, first):
            yield runtime.proof.admits(runtime.chooser.literal(outcome)) and runtime.give(
                value, each
            )

    def _names(self, amounts: Iterable[Amount]) -> str:
        """The first few hidden atoms that the amounts are made from."""
        draws = [each for each in reached_from(amounts) if each.operation == DRAW][-3:]
        return "the hidden " + " and ".join(shown(self.origins[each].atom) for each in draws)

    @contextmanager
    def _placed(self, position: int) -> Iterator[None]:
        try:
            yield
        except PlpError as error:
            error.span = error.span or self._runtime.database.span(position)
            raise


def _has_draws(amounts: Iterable[Amount]) -> bool:
    return any(each.operation == DRAW for each in reached_from(amounts))


class _Fixed(NamedTuple):
    value: Value
