"""Let one choice serve both directions of a link, where each has its own of the same weights.

With `a :- b, x` and `b :- a, y`, a derivation needs x only if b comes first, and y only if a does.
It never needs both, so x may stand for y, and the joint distribution of the atoms and of the other
choices stays as it is (McDiarmid, 1981). The cycle is then undirected, and elimination's states are
partitions, which are far fewer than preorders. Only probabilities are kept: no world is.
"""

from mypy_extensions import i64

from plp.arrays import Ints
from plp.limits import Budget
from plp.lineage.edits import RuleEdits
from plp.lineage.formula import LogicFormula
from plp.lineage.graph import Choices
from plp.lineage.literals import index_of, is_outcome, outcome_literal
from plp.lineage.uses import ChoiceUses


def with_undirected_links(formula: LogicFormula, twins: Ints, budget: Budget) -> LogicFormula:
    """Add to `twins` each pair of the lineage's choices of which one now stands for the other."""
    if not formula.cyclic_atom_count():
        return formula
    rules, uses, edits = formula.rules, ChoiceUses(formula), RuleEdits(formula)
    unpaired: dict[tuple[int, int, object], list[list[int]]] = {}
    for rule in range(rules.count()):
        head = rules.head[rule]
        if not formula.on_cycle(head):
            continue
        budget.spend(32)
        body = rules.body(rule)
        causes = [literal for literal in body if formula.is_recursive(literal, head)]
        own = [literal for literal in body if _is_read_once(formula, uses, literal)]
        if len(causes) != 1 or not own:
            continue
        shared = sorted(set(body).difference(causes, own))
        guard = (tuple(shared), tuple([_chance(formula, literal) for literal in own]))
        opposites = unpaired.get((index_of(causes[0]), head, guard))
        if not opposites:
            unpaired.setdefault((head, index_of(causes[0]), guard), []).append(own)
            continue
        theirs = opposites.pop()
        edits.bodies[rule] = causes + shared + theirs
        for position in range(len(own)):
            twins.push(formula.choice_origin(_choice(formula, own[position])))
            twins.push(formula.choice_origin(_choice(formula, theirs[position])))
    return edits.applied(budget)


def are_still_twins(choices: Choices, twins: Ints) -> bool:
    """Whether the two choices of each pair have the same weights."""
    pairs = range(0, int(twins.size), 2)
    return all(_weights(choices, twins[at]) == _weights(choices, twins[at + 1]) for at in pairs)


def _choice(formula: LogicFormula, literal: i64) -> i64:
    return formula.choice_of[index_of(literal)]


def _is_read_once(formula: LogicFormula, uses: ChoiceUses, literal: i64) -> bool:
    if not is_outcome(literal):
        return False
    return uses.count[_choice(formula, literal)] == 1 and not uses.is_root(
        _choice(formula, literal)
    )


def _chance(formula: LogicFormula, literal: i64) -> tuple[int, tuple[float, ...]]:
    """Which of its choice's literals this is, and the weights of that choice."""
    choice = _choice(formula, literal)
    place = literal - outcome_literal(formula.first_outcome(choice))
    return int(place), _weights(formula.lineage.choices, formula.choice_origin(choice))


def _weights(choices: Choices, choice: i64) -> tuple[float, ...]:
    outcomes = range(int(choices.start(choice)), int(choices.end(choice)))
    squarings = [float(choices.squarings.get(each, 0)) for each in outcomes if choices.squarings]
    return tuple([choices.weight[outcome] for outcome in outcomes] + squarings)
