"""`Model.map`, or marginal MAP: the likeliest joint values of the queries, all else summed out."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

from plp.arrays import Ints, extend, vec
from plp.circuit.builder import Builder
from plp.circuit.maximum import MaxSum
from plp.circuit.scaled import Scaled
from plp.compiler.groups import queries_of
from plp.compiler.joint import JointCircuit, JointPart, constant_tags, open_parts
from plp.errors import LimitError
from plp.grounding.planning import Fidelity
from plp.grounding.program import Program
from plp.inference.choices import joint_probability, roots_of
from plp.inference.conflict import impossible
from plp.inference.context import Context
from plp.inference.goals import blaming_evidence, grounded
from plp.inference.marginals import Marginals, marginals
from plp.inference.optimiser.max_sum import MaxSumBounding
from plp.inference.optimiser.search import Optimum
from plp.inference.scales import ObservationScale
from plp.lineage.formula import REQUIRED, Roots
from plp.lineage.graph import Lineage
from plp.lineage.literals import FALSE, TRUE
from plp.lineage.rewrite import Rewriter
from plp.lineage.symmetric import with_undirected_links
from plp.results.explanation import State
from plp.results.keys import TermMap
from plp.syntax.goals import Given, Goal


class StateSoFar(State):
    """The likeliest state that a stopped search had found. None is likelier than `bound`."""

    def __init__(self, exact: Scaled, atoms: TermMap[bool], exact_bound: Scaled) -> None:
        super().__init__(exact, atoms)
        self.exact_bound = exact_bound

    @property
    def bound(self) -> float:
        return float(self.exact_bound)

    @property
    def log_bound(self) -> float:
        return self.exact_bound.log()

    def divide_by(self, total: Scaled) -> None:
        super().divide_by(total)
        self.exact_bound = self.exact_bound.over(total).at_most_one()

    def _repr_html_(self) -> str:
        return self.atoms.to_html(f"The likeliest state so far, of probability {self.exact.text()}")

    def __repr__(self) -> str:
        reach = f"{self.exact.text()}, of at most {self.exact_bound.text()}"
        return f"<State so far {reach}: {self.atoms!r}>"


def likeliest_state(
    program: Program, goals: Sequence[Goal], given: Given, context: Context
) -> State:
    observed = program.conditions(given)
    grounding = grounded(
        program, goals, observed, False, context.budget, None, Fidelity.PROBABILITIES
    )
    lineage, answers, evidence = grounding.lineage, grounding.answers, grounding.evidence

    def atoms() -> TermMap[bool]:
        holds = search.true_queries().__contains__
        return TermMap(answers.size, grounding.answer_value, holds, program.operators)

    with blaming_evidence(grounding, observed):
        search = _StateSearch(lineage, answers, evidence, context)
    try:
        search.prove()
    except LimitError as stop:
        stop.best = StateSoFar(search.probability(), atoms(), search.bound())
        raise
    return State(search.probability(), atoms())


def marginal_map(
    lineage: Lineage, queries: Ints, evidence: Ints, context: Context
) -> tuple[set[int], Scaled]:
    """The positions of the true queries, and the probability of that state with the evidence."""
    search = _StateSearch(lineage, queries, evidence, context)
    search.prove()
    return search.true_queries(), search.probability()


class _StateSearch:
    """Finds some state of each independent part as it is made, and the likeliest in `prove`."""

    def __init__(self, lineage: Lineage, queries: Ints, evidence: Ints, context: Context) -> None:
        count, choices = queries.size, lineage.choices
        compiler = context.compiler(lineage, count, dense=True)
        formula = compiler.simplify(roots_of(evidence, queries))
        if REQUIRED in constant_tags(formula, FALSE):
            raise impossible(lineage, evidence, context)
        self._optima: list[Optimum] = []
        self._scale = ObservationScale(choices)
        formula = with_undirected_links(formula, Ints(), context.budget)
        parts = open_parts(formula)
        if all(len(queries_of(part)) < 2 for part in parts):
            found = marginals(lineage, queries, evidence, context)
            self._true, self._factor = _each_on_its_own(found, count)
            return
        self._true, self._factor = constant_tags(formula, TRUE) - {REQUIRED}, Scaled(1.0)
        self._context, self._rewriter = context, Rewriter(formula, context.budget)
        self._weights = extend(choices.weight[:], vec[float]([1.0] * (2 * count)))
        self._builder, self._causal = compiler.builder, Builder(choices, count, smooth=False)
        self._builder.maximised = self._causal.maximised = count
        for part in parts:
            self._optima.append(Optimum(self._attempts(part), Scaled(1.0), context.budget))
            if not self._optima[-1].find_any():
                raise impossible(lineage, evidence, context)

    def prove(self) -> None:
        for optimum in self._optima:
            optimum.prove()

    def true_queries(self) -> set[int]:
        return self._true.union(*(optimum.setting for optimum in self._optima))

    def probability(self) -> Scaled:
        return self._product(optimum.value for optimum in self._optima)

    def bound(self) -> Scaled:
        return self._product(optimum.bound() for optimum in self._optima)

    def _product(self, values: Iterable[Scaled]) -> Scaled:
        return self._scale.joint(reduce(Scaled.times, values, self._factor).at_most_one())

    def _attempts(self, roots: Roots) -> Iterator[tuple[MaxSumBounding, float]]:
        budget, engine = self._context.budget, self._context.engine

        def attempt(joint: JointCircuit) -> tuple[MaxSumBounding, float]:
            passes = MaxSum(joint.circuit, self._weights, joint.inputs, budget)
            return MaxSumBounding(passes, joint.root), joint.patience

        part = JointPart(self._rewriter.rewrite(roots), self._builder, budget, engine)
        if diagram := part.diagram(self._causal):
            yield attempt(diagram)
        yield attempt(part.compiled())


def _each_on_its_own(found: Marginals, count: int) -> tuple[set[int], Scaled]:
    """Independent queries need no joint circuit, so this reaches whatever `query` does."""
    chances = [float(found.probability(query)) for query in range(count)]
    probability = joint_probability(max(chance, 1.0 - chance) for chance in chances)
    return {at for at in range(count) if chances[at] > 0.5}, found.evidence.times(probability)
