"""The tree of a proof that was found through a plan, whose rules are not the user's clauses.

The goal is grounded again by rules that are, with all the choices false that neither the proof nor
any negation has. That leaves little more than the proof itself.
"""

import math

from plp.errors import LimitError
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.inference.context import Context
from plp.inference.goals import grounded
from plp.lineage.graph import Choices, Lineage, SymbolTable
from plp.lineage.literals import is_negated
from plp.results.names import OutcomeNames
from plp.syntax.goals import Goal
from plp.tasks.explain.clauses import ClauseRunner
from plp.tasks.explain.dnf import literals_of
from plp.tasks.explain.proofs import Proof, ProofChances, ProofSearch
from plp.tasks.explain.reasons import Reasons
from plp.tasks.explain.result import Step
from plp.tasks.explain.trees import Trees

_STEPS_FOR_A_TREE = 20_000_000


def tree_as_written(
    program: Program,
    goal: Goal,
    planned: Grounding,
    reasons: Reasons,
    proof: Proof,
    clauses: ClauseRunner,
    context: Context,
) -> list[Step]:
    lineage = planned.lineage
    wanted = _by_keys(lineage, proof)
    denied = {reasons.choice_of(leaf) for leaf in reasons.leaves if is_negated(leaf)}
    kept = set(map(lineage.symbols.key, denied))

    def is_ruled_out(symbols: SymbolTable, choices: Choices, outcome: int) -> bool:
        choice = choices.choice_of[outcome]
        key = symbols.key(choice)
        return key not in kept and outcome - choices.start(choice) not in wanted.get(key, ())

    def ground(inner: Context) -> Grounding:
        inner.budget.watch.plan = None
        question = program, [goal], None, True, inner.budget
        return grounded(*question, None, Fidelity.RULES, is_ruled_out, depth=clauses.depth)

    try:
        grounding = context.within(_STEPS_FOR_A_TREE, ground)
    except LimitError:  # Such as that on the number of lists, which only the plan stays within.
        context.budget.watch.look()
        grounding = None
    if grounding is not None:
        own, literal = grounding.lineage, grounding.answers[0]

        def log_probability(part: Proof) -> float:
            pairs = _by_keys(own, part).items()
            follows = all(key in wanted and wanted[key] <= allowed for key, allowed in pairs)
            return 0.0 if follows else -math.inf

        search = ProofSearch(own, context.budget, ProofChances(log_probability, set()))
        found, own_reasons, *_ = search.best(literal, 1)
        if found:
            return Trees(own, own_reasons, clauses).of(grounding.goals[0], literal, found[0])
    texts = [clauses.text(each) for each in literals_of(proof, OutcomeNames(lineage))]
    first = Step(0, "rule", planned.answer_text(0), note="by too many steps to show, from")
    return [first, *(Step(1, "choice", text) for text in texts)]


def _by_keys(lineage: Lineage, proof: Proof) -> dict[str, set[int]]:
    """The proof in terms that every lineage of the program has."""
    return {
        lineage.symbols.key(choice): {each - lineage.choices.start(choice) for each in outcomes}
        for choice, outcomes in proof.items()
    }
