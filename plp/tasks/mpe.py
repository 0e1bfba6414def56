"""`Model.mpe`, the most probable explanation: the likeliest outcomes of all the relevant choices.

Weights are divided by the greatest of their choice. A choice that makes no difference is then worth
one, as it is in a sum, so an unsmoothed circuit serves. It takes its likeliest outcome.
"""

from typing import NamedTuple

from plp.arrays import Ints, ints_of, vec
from plp.circuit.circuit import ZERO, FlatCircuit
from plp.circuit.evaluate import best_model
from plp.circuit.scaled import Scaled
from plp.grounding.networks import declared_networks
from plp.grounding.program import Program
from plp.inference.choices import outcomes_of, relevant_choices, roots_of
from plp.inference.conflict import impossible
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence, grounded
from plp.inference.scales import ObservationScale, probability_of_outcomes
from plp.limits import Budget
from plp.lineage.cone import cone_of
from plp.lineage.formula import LogicFormula, formula_of
from plp.lineage.graph import Lineage
from plp.lineage.literals import TRUE, negate, outcome_literal
from plp.lineage.rewrite import Assumptions, Rewriter
from plp.results.explanation import Explanation, chosen_heads
from plp.results.keys import TermMap, term_map
from plp.results.names import OutcomeNames
from plp.syntax.goals import Asked, Given, Goal, asked
from plp.syntax.shapes import Indicator
from plp.tasks.map import marginal_map
from plp.terms import indicator


class World(NamedTuple):
    """An outcome for each relevant choice, their probability, and the true query literals."""

    outcomes: Ints
    probability: Scaled
    true: set[int]


def likeliest_world(
    program: Program, goal: Goal | None, given: Given, context: Context
) -> Explanation:
    operators = program.operators
    goals, observed = [] if goal is None else [asked(goal, operators)], program.conditions(given)
    networks = declared_networks(program)
    if networks and not goals:
        return _with_networks(program, set().union(*networks), goals, observed, context)
    grounding = grounded(program, goals, observed, bool(goals), context.budget)
    lineage, answers = grounding.lineage, grounding.answers
    if networks:
        used = {_predicate(lineage, choice) for choice in range(lineage.choices.count())}
        if variables := {each for network in networks if network & used for each in network}:
            return _with_networks(program, variables, goals, observed, context)
    required = ints_of([*grounding.evidence, *(answers if goals else [])])
    with blaming_evidence(grounding, observed):
        world = most_probable_world(lineage, answers, required, context)
    count = 0 if goals else answers.size
    return Explanation(
        world.probability,
        TermMap(count, grounding.answer_value, lambda at: answers[at] in world.true, operators),
        lambda: chosen_heads(world.outcomes.to_list(), OutcomeNames(lineage), operators),
    )


def most_probable_world(lineage: Lineage, queries: Ints, required: Ints, context: Context) -> World:
    """The likeliest world where all that is required holds, over its choices and the queries'."""

    def compiled() -> tuple[FlatCircuit, int]:
        compiler = context.compiler(lineage, dense=True)
        root = compiler.conjunction(required)
        if root == ZERO:
            raise impossible(lineage, required, context)
        compiler.refuse_undefined(queries)
        return compiler.finish(), root

    circuit, root = context.compiled("mpe", lineage, queries, required, compiled)
    choices, formula, budget = lineage.choices, formula_of(lineage), context.budget
    own = list(choices.weight)
    picked = [max(outcomes_of(choices, at), key=own.__getitem__) for at in range(choices.count())]
    weights = [own[outcome] / own[picked[at]] for outcome, at in enumerate(choices.choice_of)]
    for outcome, squarings in choices.squarings.items():  # The circuit squares the divisor too.
        weights[outcome] = own[outcome] / own[picked[choices.choice_of[outcome]]] ** 0.5**squarings
    decided = best_model(circuit, root, vec[float](weights), budget)
    if circuit.contractions and not decided:
        # Either every world will do, or none.
        if _holding(formula, required, picked, budget) != set(required):
            raise impossible(lineage, required, context)
    for outcome in decided:
        picked[choices.choice_of[outcome]] = outcome
    relevant = cone_of(formula, ints_of([*required, *queries])).choices()
    outcomes = [picked[choice] for choice in sorted(relevant)]
    probability = ObservationScale(choices).joint(probability_of_outcomes(choices, outcomes))
    return World(ints_of(outcomes), probability, _holding(formula, queries, picked, budget))


def _holding(formula: LogicFormula, literals: Ints, picked: list[int], budget: Budget) -> set[int]:
    """The literals that are true in a world. Rewriting under its outcomes leaves constants."""
    assumed = Assumptions(formula)
    for outcome, choice in enumerate(formula.choice_of):
        literal = outcome_literal(outcome)
        assumed.assume(literal if picked[choice] == outcome else negate(literal))
    values = Rewriter(formula, budget, assumed).rewrite(roots_of(Ints(), literals)).roots.literal
    return {literal for literal, value in zip(literals, values, strict=True) if value == TRUE}


def _with_networks(
    program: Program,
    variables: set[Indicator],
    goals: list[Asked],
    observed: list[Asked],
    context: Context,
) -> Explanation:
    """The MPE where each variable of a Bayesian network counts as one choice.

    Each row of a table is a choice of the lineage, and to maximise over those would pay for rows
    that do not apply. So the rows are summed out, in a MAP over the variables' states and the
    outcomes of all other relevant choices.
    """
    operators, observed = program.operators, observed + goals
    grounding = grounded(program, [], observed, False, context.budget)
    lineage, evidence, choices = grounding.lineage, grounding.evidence, grounding.lineage.choices
    terms = [grounding.answer_value(at) for at in range(grounding.answers.size)]
    shown = [at for at, term in enumerate(terms) if not goals or indicator(term) in variables]
    terms, literals = [terms[at] for at in shown], [grounding.answers[at] for at in shown]
    relevant = relevant_choices(lineage, [*literals, *evidence])
    others = [choice for choice in relevant if _predicate(lineage, choice) not in variables]
    outcomes = [outcome for choice in others for outcome in outcomes_of(choices, choice)]
    maximised = ints_of(literals + [outcome_literal(outcome) for outcome in outcomes])
    with blaming_evidence(grounding, observed):
        true, probability = marginal_map(lineage, maximised, evidence, context)

    def states_and_heads() -> TermMap[bool]:
        picked = [outcome for at, outcome in enumerate(outcomes, len(terms)) if at in true]
        heads = chosen_heads(picked, OutcomeNames(lineage), operators)
        states = [at for at, term in enumerate(terms) if indicator(term) in variables]
        truths = [*(at in true for at in states), *heads.values()]
        return term_map([*(terms[at] for at in states), *heads], truths, operators)

    atoms = TermMap(0 if goals else len(terms), terms.__getitem__, true.__contains__, operators)
    return Explanation(probability, atoms, states_and_heads)


def _predicate(lineage: Lineage, choice: int) -> Indicator:
    """The predicate of a choice's first head."""
    return indicator(lineage.symbols.value(lineage.choices.term[lineage.choices.start(choice)]))
