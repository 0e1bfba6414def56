"""The decision diagram of all the states that the steps can reach.

It never guesses an effect before its causes. So to take the best branch at each choice that is
maximised over gives the value of one who decides on seeing the state, as in a Markov decision
process. That bound on the maximum is far closer than those of other orders.
"""

import math
from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.circuit.builder import Builder, Sums
from plp.circuit.circuit import DECISIVE, NO_REASON, ONE, ZERO
from plp.compiler.causal.schedule import Mentions, RuleSchedule
from plp.compiler.causal.steps import DRAW, PROVE, REPORT, RuleStep, StepWriter
from plp.compiler.contender import UNFINISHED
from plp.compiler.elimination.bodies import with_short_bodies
from plp.limits import Budget
from plp.lineage.formula import REQUIRED, LogicFormula
from plp.lineage.literals import index_of, is_outcome

_STEPS_A_STATE: Final = 6
_TESTS_A_STEP: Final = 8
_MOST_SCHEDULES: Final = 12
_PLANNING_SHARE: Final = 0.05  # Of the estimate, or of the step budget: what schedules may cost.


def causal_diagram(
    formula: LogicFormula, optional: set[int], builder: Builder, budget: Budget, steps: i64
) -> i64:
    """Compile an acyclic formula, and return the root node; or UNFINISHED, after so many steps.

    The roots on the `optional` choices get no indicators, so a model may lack those choices.
    """
    started = budget.spent
    shapes = [Mentions(formula)]
    shortened = with_short_bodies(formula, budget)
    if shortened is not formula:
        shapes.append(Mentions(shortened))
    best: RuleSchedule | None = None
    fewest = math.inf
    for seed in range(_MOST_SCHEDULES):
        for mentions in shapes:
            schedule = RuleSchedule(mentions, seed, fewest, started + steps, budget)
            if schedule.states < fewest:
                best, fewest = schedule, schedule.states
        if float(budget.spent - started) >= _PLANNING_SHARE * min(fewest, float(steps)):
            break
    if best is None:
        return UNFINISHED
    origins = {int(formula.choice_origin(choice)) for choice in optional}
    shaped = best.mentions.formula
    optional = {at for at, origin in enumerate(shaped.choice_origins()) if origin in origins}
    written = StepWriter(best.mentions, best.order, optional, budget).steps
    return CausalDiagram(shaped, written, builder, budget).root_node(started + steps)


@final
class CausalDiagram:
    """Finds the states step by step, and then makes their nodes from the last step back.

    A state has a number, and waits at the next step that gives it a node. Two numbers are those of
    the constant nodes.
    """

    def __init__(
        self, formula: LogicFormula, steps: list[RuleStep], builder: Builder, budget: Budget
    ) -> None:
        self._formula: Final = formula
        self._steps: Final = steps
        self._builder: Final = builder
        self._budget: Final = budget
        self._waiting: Final[list[dict[int, int]]] = [{} for _ in steps]
        # For each step done, its states: a number, and then pairs of a leaf and a state's number.
        self._arcs: Final[list[Ints]] = []
        self._named_sum: Final = Sums(builder, DECISIVE)
        self._other_sum: Final = Sums(builder, NO_REASON)
        self._is_named: Final = Ints(formula.choice_of.size)
        for root, literal in enumerate(formula.roots.literal.to_list()):
            if is_outcome(literal) and REQUIRED < formula.roots.tag[root] < builder.maximised:
                self._is_named[index_of(literal)] = 1
        self._count: i64 = ONE + 1
        self._first = self._follow(0, 0)

    def root_node(self, deadline: i64) -> i64:
        """UNFINISHED if the budget's count reaches the deadline first."""
        while len(self._arcs) < len(self._steps):
            if self._budget.spent >= deadline:
                return UNFINISHED
            self._arcs.append(self._expand(len(self._arcs)))
        nodes = Ints(self._count, ZERO)
        nodes[ONE] = ONE
        while self._arcs:
            arcs = self._arcs.pop()
            step = self._steps[len(self._arcs)]
            if step.kind == DRAW:
                self._add_sums(step, arcs, nodes)
            else:
                self._add_verdicts(arcs, nodes)
        return nodes[self._first]

    def _expand(self, position: i64) -> Ints:
        step, arcs, waiting = self._steps[position], Ints(), self._waiting[position]
        leaves = self._leaves(step) if waiting else []
        for state, number in waiting.items():
            arcs.push(number)
            if step.kind == DRAW:
                for at, effect in enumerate(step.effects):
                    leaf, after = leaves[at], (state | effect) & step.keep
                    arcs.push(leaf)
                    arcs.push(i64(ZERO) if leaf == ZERO else self._follow(position + 1, after))
            else:
                arcs.push(leaves[1 if state & step.mask == step.value else 0])
                arcs.push(self._follow(position + 1, state & step.keep))
        waiting.clear()
        return arcs

    def _leaves(self, step: RuleStep) -> list[int]:
        """The leaf of each outcome of a draw, or of each verdict of a report."""
        formula, builder = self._formula, self._builder
        if step.kind != DRAW:
            tag = formula.roots.tag[step.subject]
            return [int(builder.verdict(tag, False)), int(builder.verdict(tag, True))]
        first, end = formula.first_outcome(step.subject), formula.end_outcome(step.subject)
        return [int(builder.outcome(formula.outcome_origin[each])) for each in range(first, end)]

    def _follow(self, start: i64, state: int) -> i64:
        """Take the steps that need no node, and return the number of the state that they leave."""
        steps = self._steps
        for position in range(start, len(steps)):
            step = steps[position]
            if state & step.mask == step.value:
                if step.kind != PROVE:
                    self._budget.spend(_STEPS_A_STATE + (position - start) // _TESTS_A_STEP)
                    return self._number(position, state)
                state |= step.effects[0]
            elif step.kind == REPORT:
                leaf = self._builder.verdict(self._formula.roots.tag[step.subject], False)
                if leaf != ONE:
                    return self._number(position, state) if leaf != ZERO else i64(ZERO)
            state &= step.keep
        self._budget.spend(1 + (len(steps) - start) // _TESTS_A_STEP)
        return ONE

    def _number(self, position: i64, state: int) -> i64:
        number: i64 = self._waiting[position].setdefault(state, self._count)
        if number == self._count:
            self._count += 1
        return number

    def _add_verdicts(self, arcs: Ints, nodes: Ints) -> None:
        made: dict[int, int] = {}
        for at in range(0, arcs.size, 3):
            leaf, rest = arcs[at + 1], nodes[arcs[at + 2]]
            key = int(leaf << 30 | rest)
            if key not in made:
                made[key] = self._builder.product(leaf, rest)
            nodes[arcs[at]] = made[key]
        self._budget.spend(arcs.size)

    def _add_sums(self, step: RuleStep, arcs: Ints, nodes: Ints) -> None:
        """Give each state a node for the draw, unless all outcomes lead to the same."""
        made: dict[int, int] = {}
        stride: i64 = 1 + 2 * len(step.effects)
        for start in range(0, arcs.size, stride):
            key, same, differ = 0, i64(-1), False
            for at in range(start + 1, start + stride, 2):
                if arcs[at] != ZERO:
                    node = nodes[arcs[at + 1]]
                    key = key << 30 | int(node)
                    differ = differ or (same >= 0 and node != same)
                    same = node
            if differ and key not in made:
                made[key] = self._sum(step.subject, arcs, start + 1, nodes)
            nodes[arcs[start]] = made[key] if differ else same
        self._budget.spend(arcs.size)

    def _sum(self, choice: i64, arcs: Ints, at: i64, nodes: Ints) -> i64:
        """The outcomes that no maximised query names are added first, as one more alternative."""
        formula, named, others = self._formula, self._named_sum, self._other_sum
        others.reason = formula.choice_origin(choice)
        named.start(ZERO, ZERO)
        others.start(ZERO, ZERO)
        for outcome in range(formula.first_outcome(choice), formula.end_outcome(choice)):
            (named if self._is_named[outcome] else others).add(0, arcs[at], nodes[arcs[at + 1]])
            at += 2
        named.add(0, others.node(0), ONE)
        node = named.node(0)
        named.clear()
        others.clear()
        return node
