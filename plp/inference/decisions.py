"""The strategy with the highest expected utility, given the evidence.

Each independent part is compiled once, with an indicator for each literal that has a utility. A
cost counts as a reward for avoiding it, which shifts all scores alike and keeps them positive. So
the best strategy is a marginal MAP. Where returns diminish, far better bounds are at hand.
"""

from functools import lru_cache
from itertools import product

from librt.vecs import extend, vec

from plp.arrays import Ints, ints_of
from plp.circuit.circuit import ZERO, Circuit, trimmed
from plp.circuit.evaluate import backward, weigh
from plp.circuit.expectation import add_expectation
from plp.circuit.maximum import TIE, Maximiser
from plp.circuit.values import ScaledValues
from plp.compiler.compiler import Compiler
from plp.compiler.joint import compile_part, constant_tags, open_parts
from plp.inference.conflict import impossible
from plp.inference.diminishing import Appraisal, best_subset
from plp.inference.influence import NO_DECISION, SEVERAL, Influences
from plp.limits import Budget
from plp.lineage.cone import cone_of
from plp.lineage.formula import REQUIRED, Demands, Formula, requiring
from plp.lineage.graph import NO_TERM, Lineage
from plp.lineage.literals import TRUE, negate, outcome_literal
from plp.lineage.rewrite import Rewriter

_REMEMBERED = 256  # Appraisals: a branch shares one of its two ends with its parent.


class Decider:
    """`decisions` are choices whose outcomes weigh the same. Tags number first their heads, the
    `options`, and then the rewarded literals.
    """

    def __init__(
        self,
        lineage: Lineage,
        decisions: list[int],
        utilities: list[tuple[int, float]],
        budget: Budget,
        engine: str,
    ) -> None:
        self._lineage, self._budget, self._engine = lineage, budget, engine
        self._choices = choices = lineage.choices
        self._decisions = set(decisions)
        self._options = [
            outcome
            for choice in decisions
            for outcome in range(choices.start(choice), choices.end(choice))
            if choices.term[outcome] != NO_TERM
        ]
        self._rewarded = [each if worth > 0 else negate(each) for each, worth in utilities if worth]
        rewards = [abs(worth) for _, worth in utilities if worth]
        tags = len(self._options) + len(rewards)
        self._compiler = Compiler(lineage, budget, engine, smooth=False, query_count=tags)
        self._compiler.builder.maximised = len(self._options)
        # The inputs: outcomes, indicators, a reward for each tag, and one that every world gets.
        self._first_reward = choices.outcome_count() + 2 * tags
        added = [1.0] * (2 * tags) + [0.0] * len(self._options) + rewards + [1.0]
        self._weights = extend(choices.weight[:], vec[float](added))

    def best_strategy(self, evidence: Ints) -> set[int]:
        """The heads to choose. A decision that makes no difference has none among them."""
        demands = requiring(evidence)
        for tag, literal in enumerate([*map(outcome_literal, self._options), *self._rewarded]):
            demands.add(literal, tag)
        formula = self._compiler.simplify(demands)
        chosen = list(filter(self._is_option, constant_tags(formula, TRUE)))
        rewriter = Rewriter(formula, self._budget)
        for part in open_parts(formula):
            tags = part.tag.to_list()
            options = [tag for tag in tags if self._is_option(tag)]
            if 0 < len(options) < len(tags):
                best = self._best_options(rewriter.rewrite(part), options)
                if best is None:
                    raise impossible(self._lineage, evidence, self._budget, self._engine)
                chosen += best
        return {self._options[tag] for tag in chosen}

    def _is_option(self, tag: int) -> bool:
        return REQUIRED < tag < len(self._options)

    def _best_options(self, part: Formula, options: list[int]) -> list[int] | None:
        influences = Influences(part, self._decisions, self._budget)
        others = Demands()
        for index in range(part.demands.count()):
            if not self._is_option(part.demands.tag[index]):
                others.add_from(part.demands, index)
        if self._has_diminishing_returns(options, others, influences):
            return self._by_gains(Rewriter(part, self._budget).rewrite(others), options)
        swayed = [
            literal
            for literal, tag in zip(others.literal.to_list(), others.tag.to_list(), strict=True)
            if tag == REQUIRED and influences.of(literal).by_chance
            if influences.of(literal).decision != NO_DECISION
        ]
        below = set(map(part.choice_origin, cone_of(part, ints_of(swayed)).choices().to_list()))
        return self._by_bounds(part, [tag for tag in options if self._choice(tag) in below])

    def _choice(self, option: int) -> int:
        return self._choices.choice_of[self._options[option]]

    def _has_diminishing_returns(
        self, options: list[int], demands: Demands, influences: Influences
    ) -> bool:
        for literal, tag in zip(demands.literal.to_list(), demands.tag.to_list(), strict=True):
            influence = influences.of(literal)
            if tag == REQUIRED and influence.decision != NO_DECISION:
                return False
            if influence.decision == SEVERAL and not influence.is_covered:
                return False
        return len(set(map(self._choice, options))) == len(options)

    def _compile(self, part: Formula) -> tuple[Circuit, int, int]:
        """A circuit, and its nodes for the evidence's probability and for the shifted score."""
        builder, first = self._compiler.builder, self._choices.outcome_count()
        root = compile_part(part, builder, self._budget, self._engine)
        circuit, root = trimmed(builder.circuit, root)
        rewarded = [tag for tag in part.demands.tag.to_list() if tag >= len(self._options)]
        worth = {first + 2 * tag + 1: self._first_reward + tag for tag in rewarded}
        base = len(self._weights) - 1
        self._weights[base] = max([self._weights[each] for each in worth.values()], default=1.0)
        return circuit, root, add_expectation(circuit, root, worth, base, self._budget)

    def _by_bounds(self, part: Formula, swaying: list[int]) -> list[int] | None:
        """The score is a ratio. Its divisor is constant once the options that sway the chance of
        the evidence are set, so each setting of those is solved on its own.
        """
        circuit, evidence, score = self._compile(part)
        first, count = self._choices.outcome_count(), len(self._options)
        maximiser = Maximiser(circuit, self._weights, first, count, self._budget)
        alternatives: dict[int, list[int]] = {}
        for tag in swaying:
            alternatives.setdefault(self._choice(tag), []).append(tag)
        best, best_score = None, 0.0
        for picked in product(*[[-1, *tags] for tags in alternatives.values()]):
            fixed = {tag: tag in picked for tag in swaying}
            found = maximiser.best(score, fixed)
            if not found.value.is_zero():
                true = set(found.true)
                whole = {tag: tag in true for tag in part.demands.tag.to_list()}
                ratio = float(found.value.over(maximiser.best(evidence, whole).value))
                if best is None or ratio > best_score * (1.0 + TIE):
                    best, best_score = found.true, ratio
        return best

    def _by_gains(self, part: Formula, options: list[int]) -> list[int] | None:
        circuit, evidence, score = self._compile(part)
        weights, budget, nodes = self._weights, self._budget, circuit.node_count()
        leaves = dict(zip(circuit.leaf_outcome.to_list(), circuit.leaf_node.to_list(), strict=True))
        stage = budget.watch.begin("maximising")

        @lru_cache(_REMEMBERED)
        def appraise(taken: frozenset[int]) -> Appraisal:
            for tag in options:
                weights[self._options[tag]] = float(tag in taken)
                weights[self._options[tag] + 1] = float(tag not in taken)
            stage.count("branches", 1)
            budget.reserve(32 * nodes)
            values = ScaledValues(2 * nodes)
            weigh(circuit, values, weights, budget)
            backward(circuit, values, Ints(1, score), budget)
            likelihood = values.get(evidence)

            def slope(outcome: int) -> float:
                node = leaves.get(outcome)
                return 0.0 if node is None else float(values.get(nodes + node).over(likelihood))

            heads = {tag: self._options[tag] for tag in options}
            gains = {tag: slope(head) - slope(head + 1) for tag, head in heads.items()}
            return Appraisal(float(values.get(score).over(likelihood)), gains)

        if evidence == ZERO:
            return None
        return list(best_subset(frozenset(options), appraise, TIE * appraise(frozenset()).score))
