"""The strategy with the highest expected utility, given the evidence.

Each independent part is compiled with an indicator for each literal that has a utility. The
optimiser searches it under the closest bounds that fit: those for diminishing returns, for
decisions that add up, or of marginal MAP.
"""

import math
from collections.abc import Iterator
from typing import Any

from plp.arrays import Ints, ints_of
from plp.circuit.builder import Builder
from plp.circuit.circuit import ZERO
from plp.circuit.scaled import Scaled
from plp.compiler.joint import JointCircuit, JointPart, constant_tags, open_parts
from plp.inference.choices import outcomes_of, roots_of
from plp.inference.conflict import impossible
from plp.inference.context import Context
from plp.inference.marginals import marginals
from plp.inference.optimiser.search import Bounding, Optimum
from plp.lineage.cone import cone_of
from plp.lineage.formula import REQUIRED, LogicFormula, Roots
from plp.lineage.graph import NO_TERM, Lineage
from plp.lineage.literals import TRUE, negate, outcome_literal
from plp.lineage.rewrite import Rewriter
from plp.lineage.symmetric import with_undirected_links
from plp.tasks.decisions.influence import NO_DECISION, SEVERAL, Influences, coins_of
from plp.tasks.decisions.ratio import RatioBounding
from plp.tasks.decisions.scores import ScoreInputs, Scores
from plp.tasks.decisions.separable import LinearBounding, pivots_of
from plp.tasks.decisions.submodular import PlaneBounding

_FEW_OPTIONS = 3  # So few are not worth a look at which of them interact.
_PASSES_AN_OPTION = 4  # About what that look costs, in steps for each product.


class Decider:
    """Finds the best outcomes of the `decisions`, which are choices with even weights.

    Their heads are the *options*. The query literals are those, and then the rewarded literals.
    It finds some strategy as it is made, and the best in `prove`.
    """

    def __init__(
        self,
        lineage: Lineage,
        decisions: list[int],
        utilities: list[tuple[int, float]],
        evidence: Ints,
        context: Context,
    ) -> None:
        self._lineage, self._evidence = lineage, evidence
        self._context, self._budget = context, context.budget
        self._choices = choices = lineage.choices
        self._decisions = set(decisions)
        outcomes = (each for choice in decisions for each in outcomes_of(choices, choice))
        self._options = [each for each in outcomes if choices.term[each] != NO_TERM]
        self._queries = list(map(outcome_literal, self._options))
        self._queries += [each if worth > 0 else negate(each) for each, worth in utilities if worth]
        rewards = [abs(worth) for _, worth in utilities if worth]
        self._inputs = ScoreInputs(choices, [0.0] * len(self._options) + rewards)
        # A part may be compiled without indicators for its options, with them, and as a diagram.
        self._plain, self._indicated, self._causal = (self._builder() for _ in range(3))
        self._optima: list[Optimum] = []
        # The score is the sum of the optima, of these shifts, and of the unsearched rewards.
        self._shifts = [worth for _, worth in utilities if worth < 0]
        self._unsearched = set(range(len(self._options), len(self._queries)))
        formula = context.compiler(lineage).simplify(roots_of(evidence, self._queries))
        formula = with_undirected_links(formula, Ints(), self._budget)
        certain = filter(self._is_option, constant_tags(formula, TRUE))
        self._certain = {self._options[tag] for tag in certain}
        self._rewriter = Rewriter(formula, self._budget)
        for part in open_parts(formula):
            if len({self._is_option(tag) for tag in part.tag}) == 2:
                self._start(part)

    def prove(self) -> None:
        if not all(optimum.is_proved() for optimum in self._optima):
            self._add_unsearched()  # There is no time for that once a limit has been reached.
        for optimum in self._optima:
            optimum.prove()

    def picked(self) -> set[int]:
        """The best outcomes so far. A decision that makes no difference may have none."""
        return self._certain.union(*(optimum.setting for optimum in self._optima))

    def score_and_bound(self) -> tuple[float, float] | None:
        """The score of those outcomes, if it is known, and a bound on that of any others."""
        if self._unsearched:
            return None
        score = math.fsum([*self._shifts, *(float(optimum.value) for optimum in self._optima)])
        bound = math.fsum([*self._shifts, *(float(optimum.bound()) for optimum in self._optima)])
        return score, bound

    def _builder(self) -> Builder:
        builder = Builder(self._choices, len(self._queries), smooth=False)
        builder.maximised = len(self._options)
        return builder

    def _is_option(self, tag: int) -> bool:
        return REQUIRED < tag < len(self._options)

    def _decision(self, option: int) -> int:
        return self._choices.choice_of[self._options[option]]

    def _rewarded(self, roots: Roots) -> list[int]:
        return [tag for tag in roots.tag if tag >= len(self._options)]

    def _start(self, roots: Roots) -> None:
        inputs, rewarded = self._inputs, self._rewarded(roots)
        base = inputs.weights[inputs.base_of(rewarded)]
        ceiling = Scaled(math.fsum([base, *(inputs.rewards[tag] for tag in rewarded)]))
        self._optima.append(Optimum(self._attempts(roots, ceiling), ceiling, self._budget))
        if not self._optima[-1].find_any():
            raise impossible(self._lineage, self._evidence, self._context)
        self._shifts.append(-base)
        self._unsearched.difference_update(rewarded)

    def _add_unsearched(self) -> None:
        """Add to the shifts the expected rewards that no decision bears on, and check the
        evidence that none bears on.
        """
        if (tags := sorted(self._unsearched)) or self._evidence.size:
            literals = ints_of([self._queries[tag] for tag in tags])
            found = marginals(self._lineage, literals, self._evidence, self._context)
            for at, tag in enumerate(tags):
                self._shifts.append(self._inputs.rewards[tag] * float(found.probability(at)))
            self._unsearched.clear()

    def _attempts(self, roots: Roots, ceiling: Scaled) -> Iterator[tuple[Bounding[Any], float]]:
        """The ways to bound a part, each with the steps after which to try the next."""
        options = list(filter(self._is_option, roots.tag))
        others = [at for at, tag in enumerate(roots.tag) if not self._is_option(tag)]
        part = self._rewriter.rewrite(roots.select(others))
        influences = Influences(part, self._decisions, self._budget)
        tagged = list(zip(part.roots.tag, part.roots.literal, strict=True))
        several = {tag: at for tag, at in tagged if influences.of(at).decision == SEVERAL}
        required = [at for tag, at in tagged if tag == REQUIRED]
        affected = [at for at in required if influences.of(at).decision != NO_DECISION]
        decisions = sorted(set(map(self._decision, options)))
        if not affected and len(decisions) == len(options):
            if all(influences.of(literal).is_covered for literal in several.values()):
                scores, heads = self._plain_scores(part), [self._options[tag] for tag in options]
                if scores.evidence == ZERO:
                    raise impossible(self._lineage, self._evidence, self._context)
                coins = coins_of(part, ints_of(list(several.values())), heads)
                linear = [tag for tag in self._rewarded(roots) if tag not in several]
                yield PlaneBounding(scores, linear, heads, coins), math.inf

        affecting = self._below(part, [at for at in affected if influences.of(at).by_chance])
        heads = [self._options[tag] for tag in options if self._decision(tag) in affecting]

        def by_ratio(joint: JointCircuit, scores: Scores) -> RatioBounding:
            inputs = {self._options[tag]: pair for tag, pair in joint.inputs.items()}
            return RatioBounding(scores, inputs, heads, ceiling)

        whole = self._planned(self._rewriter.rewrite(roots), self._indicated)
        if diagram := whole.diagram(self._causal):
            scores = self._scores(diagram, roots)
            bounding = by_ratio(diagram, scores)
            yield bounding, _PASSES_AN_OPTION * len(options) * float(scores.circuit.product_count())
        if len(options) > _FEW_OPTIONS:
            scores = scores if diagram else self._plain_scores(part)
            pivots = pivots_of(scores, decisions, self._below(part, affected))
            if pivots is not None:
                yield LinearBounding(scores, decisions, pivots, ceiling), math.inf
        if diagram:
            yield bounding, diagram.patience
        joint = whole.compiled()
        yield by_ratio(joint, self._scores(joint, roots)), math.inf

    def _planned(self, part: LogicFormula, builder: Builder) -> JointPart:
        return JointPart(part, builder, self._budget, self._context.engine)

    def _scores(self, joint: JointCircuit, roots: Roots) -> Scores:
        return Scores(joint, self._rewarded(roots), self._inputs, self._budget)

    def _plain_scores(self, part: LogicFormula) -> Scores:
        return self._scores(self._planned(part, self._plain).compiled(), part.roots)

    def _below(self, part: LogicFormula, literals: list[int]) -> set[int]:
        choices = cone_of(part, ints_of(literals)).choices()
        return self._decisions.intersection(map(part.choice_origin, choices))
