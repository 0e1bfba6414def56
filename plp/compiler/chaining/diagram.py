"""The causal diagram: forward chaining that decides as little as it can, to bound a maximum.

It never guesses an effect before its causes. So to take the best branch at each choice that is
maximised over gives the value of one who decides on seeing the state, as in a Markov decision
process. That bound on the maximum is far closer than those of other orders.
"""

import math
from typing import Final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.circuit.builder import Builder
from plp.compiler.chaining.engine import Chaining
from plp.compiler.chaining.narrow import Mentions, NarrowOrder
from plp.compiler.chaining.schedule import scheduled_steps
from plp.compiler.contender import UNFINISHED
from plp.compiler.elimination.bodies import with_short_bodies
from plp.limits import Budget
from plp.lineage.formula import LogicFormula
from plp.lineage.graph import Rules
from plp.lineage.literals import index_of, is_outcome, negated_atom

_MOST_ORDERS: Final = 12
_PLANNING_SHARE: Final = 0.05  # Of the estimate, or of the step budget: what orders may cost.
_MOST_GUARDS: Final = 16


def causal_diagram(
    formula: LogicFormula, optional: set[int], builder: Builder, budget: Budget, steps: i64
) -> i64:
    """Compile an acyclic formula, and return the root node; or UNFINISHED, after so many steps.

    The roots on the `optional` choices get no indicators, so a model may lack those choices.
    """
    deadline = budget.spent + steps
    best = _narrowest_order(formula, budget, steps)
    if best is None:
        return UNFINISHED
    origins = {int(formula.choice_origin(choice)) for choice in optional}
    shaped = best.mentions.formula
    vertices = enumerate(shaped.choice_origins(), shaped.atom_count())
    unreported = {vertex for vertex, origin in vertices if origin in origins}
    guarded = _guarded(shaped, scheduled_steps(shaped, best.order, budget), unreported, budget)
    return Chaining(shaped, guarded, builder, budget).advance(deadline - budget.spent)


def _narrowest_order(formula: LogicFormula, budget: Budget, steps: i64) -> NarrowOrder | None:
    started = budget.spent
    shapes = [Mentions(formula)]
    shortened = with_short_bodies(formula, budget)
    if shortened is not formula:
        shapes.append(Mentions(shortened))
    best: NarrowOrder | None = None
    fewest = math.inf
    for seed in range(_MOST_ORDERS):
        for mentions in shapes:
            found = NarrowOrder(mentions, seed, fewest, started + steps, budget)
            if found.states < fewest:
                best, fewest = found, found.states
        if float(budget.spent - started) >= _PLANNING_SHARE * min(fewest, float(steps)):
            break
    return best


def _guarded(formula: LogicFormula, steps: Rules, optional: set[int], budget: Budget) -> Rules:
    """Make each rule fail where its head holds already or makes no difference, and leave out the
    roots on the optional vertices.
    """
    is_root, placed, guarded = Ints(formula.vertex_count()), Ints(formula.atom_count()), Rules()
    for root in range(formula.roots.count()):
        is_root[formula.vertex(formula.roots.literal[root])] = 1

    def is_finished(literal: int) -> bool:
        return placed[index_of(literal)] == formula.by_head.count(index_of(literal))

    def urgency(literal: int) -> int:
        """Atoms are tested first, and what is maximised over is settled before chance is."""
        if not is_outcome(literal):
            return 0
        return 1 if is_root[formula.vertex(literal)] else 2

    guards = _guards(formula, is_root, budget)
    for step in range(steps.count()):
        budget.spend(64)
        head, body = steps.head[step], steps.body(step)
        if head >= 0:
            known = [each for each in guards[head] if is_finished(each) and each not in body]
            guarded.add(head, sorted([int(negated_atom(head)), *body, *known], key=urgency))
            placed[head] += 1
        elif formula.vertex(body[0]) not in optional:
            guarded.add(head, body)
    return guarded


def _guards(formula: LogicFormula, is_root: Ints, budget: Budget) -> list[set[int]]:
    """For each atom, a few literals of atoms without which it makes no difference to any root."""
    rules = formula.rules
    guards: list[set[int]] = [set()] * formula.atom_count()
    is_read = Ints(formula.atom_count())
    for rule in range(rules.count() - 1, -1, -1):
        atoms = [literal for literal in rules.body(rule) if not is_outcome(literal)]
        beside = set([*atoms, *guards[rules.head[rule]]][:_MOST_GUARDS])
        budget.spend(_MOST_GUARDS * len(atoms))
        for literal in atoms:
            atom = index_of(literal)
            if not is_root[atom]:
                guards[atom] = guards[atom] & beside if is_read[atom] else beside
            is_read[atom] = 1
    return guards
