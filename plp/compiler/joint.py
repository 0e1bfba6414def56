"""Compiling the independent parts of a formula one by one, each with all its queries together.

Some of the queries are to be maximised over. Where elimination can make every sum before any
maximum, one pass over its circuit finds their best values. Otherwise a circuit gives only bounds,
and those of a causal diagram are by far the closest.
"""

import math
from typing import Final, final

from mypy_extensions import i64

from plp.circuit.builder import Builder
from plp.circuit.circuit import DECISIVE, ONE, FlatCircuit
from plp.compiler.chaining.diagram import causal_diagram
from plp.compiler.contender import UNFINISHED
from plp.compiler.groups import is_tiny, queries_of
from plp.compiler.parts import PartCompiler
from plp.compiler.race import Race
from plp.compiler.search.engine import searched
from plp.limits import Budget
from plp.lineage.cone import Cone
from plp.lineage.formula import NO_SCC, REQUIRED, LogicFormula, Roots
from plp.lineage.literals import FALSE, atom_literal, index_of, is_negated, is_outcome
from plp.lineage.simplify import independent_parts

# The steps that a diagram may take: for each product of an exact plan or of another, and in all.
_STEPS_PER_EXACT_PRODUCT: Final = 3.0
_STEPS_PER_LOOSE_PRODUCT: Final = 500.0
_FEWEST_STEPS: Final = 1e5
_MOST_STEPS: Final = 2e8
# The search runs many passes, so between these estimates a better plan pays for its own steps.
_WORTH_ANNEALING: Final = (1e5, 1e7)
_ANNEALING_STEPS: Final = 10.0


def open_parts(formula: LogicFormula) -> list[Roots]:
    """The roots that are not constant, in groups that share no atom and no choice."""
    return independent_parts(formula, formula.roots.varying(), Cone(formula))


def constant_tags(formula: LogicFormula, constant: i64) -> set[int]:
    """The tags of the roots that have become this constant."""
    roots = formula.roots
    return {roots.tag[at] for at in range(roots.count()) if roots.literal[at] == constant}


@final
class JointCircuit:
    """A part's circuit. By the tag of each maximised query, `inputs` has those for false and true.

    After `patience` steps of search on it, another circuit is likely to be the quicker way.
    """

    def __init__(
        self, circuit: FlatCircuit, root: i64, inputs: dict[int, tuple[int, int]], patience: float
    ) -> None:
        self.circuit: Final = circuit
        self.root: Final = root
        self.inputs: Final = inputs
        self.patience: Final = patience


@final
class JointPart:
    """Plans a part as it is made. Each of its two circuits needs a builder of its own."""

    def __init__(self, part: LogicFormula, builder: Builder, budget: Budget, engine: str) -> None:
        budget.watch.begin("compiling")
        self._part: Final = part
        self._builder: Final = builder
        self._budget: Final = budget
        self._engine: Final = engine
        roots = part.roots
        self._maximised: Final = [
            at for at in queries_of(roots) if roots.tag[at] < builder.maximised
        ]
        self._race: Race | None = None
        if queries_of(roots) and engine != "search" and not (engine == "auto" and is_tiny(part)):
            _copy_maximised_off_cycles(part, builder.maximised)
            self._race = Race(part, builder, budget)

    def compiled(self) -> JointCircuit:
        """The circuit of the engine that fits the part. Its models have indicators."""
        part, builder, budget, race = self._part, self._builder, self._budget, self._race
        stage = budget.watch.begin("compiling")
        builder.restart()
        node: i64 = ONE
        if race is not None:
            if (
                race.plans.planner.best.maxima is None
                and _WORTH_ANNEALING[0] < race.estimate() < _WORTH_ANNEALING[1]
            ):
                race.plans.planner.anneal(i64(_ANNEALING_STEPS * race.estimate()))
            node = race.run(self._engine)
            stage.count_parts(race.engine())
        elif queries_of(part.roots):
            node = searched(part, builder, budget)
        else:
            for group in PartCompiler(part, builder, budget, self._engine).finished:
                node = builder.product(node, group.root_node)
        self._race = None
        return self._finished(builder, node, set(), math.inf)

    def diagram(self, builder: Builder) -> JointCircuit | None:
        """The causal diagram, unless it does not fit the part, or is the dearer way."""
        part, race = self._part, self._race
        if self._engine != "auto" or not self._suits_diagram():
            return None
        steps, patience = _MOST_STEPS, math.inf
        if race is not None and race.plans.planner.maximises_exactly():
            if race.is_cheap():
                return None
            steps = patience = _STEPS_PER_EXACT_PRODUCT * race.estimate()
        elif race is not None:
            steps = min(max(_STEPS_PER_LOOSE_PRODUCT * race.estimate(), _FEWEST_STEPS), steps)
        stage = self._budget.watch.begin("compiling")
        builder.restart()
        optional = self._optional_choices()
        node = causal_diagram(part, optional, builder, self._budget, i64(steps))
        if node == UNFINISHED:
            return None
        stage.count_parts("causal diagram")
        return self._finished(builder, node, optional, patience)

    def _suits_diagram(self) -> bool:
        """Whether there is no cycle and no constant, and only outcomes are maximised over."""
        part, literals = self._part, self._part.roots.literal
        if part.cyclic_atom_count() or min(literals.to_list()) <= FALSE:
            return False
        return bool(self._maximised) and all(is_outcome(literals[at]) for at in self._maximised)

    def _optional_choices(self) -> set[int]:
        """The choices of two outcomes whose one root is maximised, which need no indicators."""
        part = self._part
        tags: dict[int, list[int]] = {}
        for root, literal in enumerate(part.roots.literal.to_list()):
            if is_outcome(literal):
                tags.setdefault(part.choice_of[index_of(literal)], []).append(part.roots.tag[root])
        return {
            choice
            for choice, own in tags.items()
            if len(own) == 1 and part.outcome_count(choice) == 2
            if REQUIRED < own[0] < self._builder.maximised
        }

    def _finished(
        self, builder: Builder, node: i64, optional: set[int], patience: float
    ) -> JointCircuit:
        part, first = self._part, builder.choices.outcome_count()
        inputs: dict[int, tuple[int, int]] = {}
        named: dict[int, set[int]] = {}
        for root in self._maximised:
            literal, tag = part.roots.literal[root], part.roots.tag[root]
            inputs[tag] = first + 2 * tag, first + 2 * tag + 1
            if is_outcome(literal):
                outcome, choice = index_of(literal), part.choice_of[index_of(literal)]
                named.setdefault(choice, set()).add(outcome)
                if choice in optional:
                    other = 2 * part.first_outcome(choice) + 1 - outcome
                    false, true = (outcome, other) if is_negated(literal) else (other, outcome)
                    inputs[tag] = part.outcome_origin[false], part.outcome_origin[true]
        settled = [at for at, own in named.items() if len(own) + 1 >= part.outcome_count(at)]
        _make_decisive(builder.circuit, {int(part.choice_origin(at)) for at in settled})
        self._budget.watch.stage.count("products", builder.circuit.product_count())
        return JointCircuit(builder.circuit, node, inputs, patience)


def _make_decisive(circuit: FlatCircuit, settled: set[int]) -> None:
    """Mark the sums that decide a choice whose outcome the maximised queries settle."""
    reason = circuit.reason
    for node in range(reason.size):
        if reason[node] >= 0 and reason[node] in settled:
            reason[node] = DECISIVE


def _copy_maximised_off_cycles(formula: LogicFormula, maximised: i64) -> None:
    """Ask for a copy of each maximised atom on a cycle, so that its supports can be summed out
    before its value is maximised over. A family of its own keeps a copy from being merged again.
    """
    roots = formula.roots
    family: i64 = max(formula.family.to_list())
    for root in range(roots.count()):
        literal = roots.literal[root]
        if REQUIRED < roots.tag[root] < maximised and not is_outcome(literal):
            if formula.on_cycle(index_of(literal)):
                family += 1
                copy = formula.add_atom(formula.origin[index_of(literal)], NO_SCC, family)
                formula.rules.add(copy, [literal])
                roots.literal[root] = atom_literal(copy)
    formula.index_rules()
