"""`Model.dt`, for programs with `?::decision` and `utility(Literal, Value)`."""

import math
from collections import Counter

from plp.errors import LimitError, ProgramError
from plp.grounding.program import Program
from plp.grounding.question import Grounding
from plp.grounding.utilities import PAYOFFS, is_decision, with_payoffs
from plp.inference.choices import outcomes_of, relevant_choices
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence, grounded
from plp.inference.marginals import marginals
from plp.lineage.graph import Choices, Lineage
from plp.results.keys import TermMap, term_map
from plp.results.names import OutcomeNames
from plp.syntax.goals import Given
from plp.syntax.operators import Operators
from plp.syntax.writer import shown, write
from plp.tasks.decisions.optimum import Decider
from plp.tasks.decisions.result import Strategy, StrategySoFar
from plp.terms import Term, Value, flatten, indicator
from plp.watch import Watch

_MOST_UTILITY = 1e300


def best_strategy(program: Program, given: Given, context: Context) -> Strategy:
    operators = program.operators
    observed = program.conditions(given)
    program = with_payoffs(program)
    grounding = grounded(program, [PAYOFFS], observed, False, context.budget, _stand_ins)
    lineage, answers, evidence = grounding.lineage, grounding.answers, grounding.evidence
    stated = [_utility(grounding, answer) for answer in range(answers.size)]
    literals, worths = [each[0] for each in stated], [each[1] for each in stated]
    relevant = relevant_choices(lineage, [*answers, *evidence])
    decisions = sorted(each for each in relevant if is_decision(lineage.symbols.labels(each)[0]))
    with blaming_evidence(grounding, observed):
        utilities = list(zip(answers, worths, strict=True))
        decider = Decider(lineage, decisions, utilities, evidence, context)
        try:
            decider.prove()
            _follow(lineage.choices, decisions, decider.picked())
            found = marginals(lineage, answers, evidence, context)
        except LimitError as stop:
            if (reach := decider.score_and_bound()) is not None:
                _follow(lineage.choices, decisions, decider.picked())
                with Watch().enforced():  # The limit would stop the naming too.
                    listed = _listed(lineage, decisions, operators)
                (score, bound), no_shares = reach, _summed([], [], operators)
                stop.best = StrategySoFar(score, listed, no_shares, program.warnings, bound)
            raise
    shares = [worth * float(found.probability(at)) or 0.0 for at, worth in enumerate(worths)]
    listed, summed = _listed(lineage, decisions, operators), _summed(literals, shares, operators)
    return Strategy(math.fsum(shares), listed, summed, program.warnings)


def _stand_ins(labels: list[Value]) -> list[float] | None:
    """Even weights for a decision. A lone head may be declined; of several, one is chosen."""
    if not any(map(is_decision, labels)):
        return None
    if not all(map(is_decision, labels)):
        hint = "make the decision a fact of its own, and put it in the body"
        raise ProgramError("a disjunction cannot mix ? with probabilities", hint=hint)
    outcomes = max(2, len(labels))
    return [1.0 / outcomes] * outcomes


def _utility(grounding: Grounding, answer: int) -> tuple[Value, float]:
    found = grounding.answer_value(answer)
    assert isinstance(found, Term) and isinstance(found.args[0], Term)
    literal, worth = found.args[0].args[:2]
    assert isinstance(worth, (int, float))
    if not abs(worth) <= _MOST_UTILITY:
        raise ProgramError(f"the utility of {shown(literal)} is beyond {_MOST_UTILITY:g}")
    return literal, float(worth)


def _follow(choices: Choices, decisions: list[int], chosen: set[int]) -> None:
    """Make the strategy certain. Without a chosen head, a decision takes its last outcome."""
    for decision in decisions:
        outcomes = outcomes_of(choices, decision)
        picked = next((each for each in outcomes if each in chosen), outcomes[-1])
        for outcome in outcomes:
            choices.weight[outcome] = float(outcome == picked)


def _listed(lineage: Lineage, decisions: list[int], operators: Operators) -> TermMap[bool]:
    """Whether each head is chosen. A head that several decisions have gets its long name."""
    names, choices, symbols = OutcomeNames(lineage), lineage.choices, lineage.symbols
    texts = {head: symbols.text(choices.term[head]) for at in decisions for head in names.heads(at)}
    uses = Counter(texts.values())
    heads = sorted(texts, key=lambda head: _natural_order(symbols.value(choices.term[head])))
    terms = [
        names.long_name(head) if uses[texts[head]] > 1 else symbols.value(choices.term[head])
        for head in heads
    ]
    return term_map(terms, [choices.weight[head] == 1.0 for head in heads], operators)


def _natural_order(term: Value) -> list[tuple[str, int]]:
    parts = [indicator(term)[0], *flatten(term)[1:]]
    return [("", part) if isinstance(part, int) else (str(part), 0) for part in parts]


def _summed(literals: list[Value], shares: list[float], operators: Operators) -> TermMap[float]:
    """Add up the shares of the score by literal."""
    by_text: dict[str, tuple[Value, float]] = {}
    for literal, share in zip(literals, shares, strict=True):
        text = write(literal, operators)
        by_text[text] = literal, by_text.get(text, (literal, 0.0))[1] + share
    entries = by_text.values()
    return term_map([each[0] for each in entries], [each[1] for each in entries], operators)
