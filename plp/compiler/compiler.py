"""From a lineage to a circuit: the stages in their order, and the short cuts past them."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import CsrRows, Ints, ints_of
from plp.circuit.builder import Builder
from plp.circuit.circuit import ONE, ZERO, FlatCircuit
from plp.compiler.groups import TINY, Group, queries_of
from plp.compiler.parts import PartCompiler
from plp.compiler.readonce import ReadOnce
from plp.compiler.search.engine import searched
from plp.errors import ProgramError
from plp.limits import Budget
from plp.lineage.cone import Cone, cone_of
from plp.lineage.formula import REQUIRED, LogicFormula, Roots, formula_of, requiring
from plp.lineage.graph import Lineage
from plp.lineage.literals import TRUE, atom_literal
from plp.lineage.rewrite import Rewriter, rewritten
from plp.lineage.simplify import simplified, weight_assumptions
from plp.lineage.symmetric import with_undirected_links
from plp.lineage.unroll import Unrolled

_SHARED: Final = -1
_MOST_NAMED: Final = 6
# Large cones may overlap, so all their walks together may cover the formula only so many times.
_MOST_WALKS: Final = 4


@final
class QueryNodes:
    """Where a circuit has its answers.

    Query i has probability `node[i]` if `root_node[i]` is ONE. Otherwise `node[i]` is its
    indicator, and its probability is the derivative of the root node by that, over the root node.
    """

    def __init__(self, count: i64) -> None:
        self.node: Final = Ints(count, ZERO)
        self.root_node: Final = Ints(count, ONE)
        self.query_roots: Final = Ints()
        self.evidence_roots: Final = Ints()
        self.twins: Final = Ints()  # Pairs of choices that must keep the same weights.


@final
class Compiler:
    """Compiles literals of one lineage into one circuit. See `Builder` for `smooth` and `dense`."""

    def __init__(
        self,
        lineage: Lineage,
        budget: Budget,
        engine: str,
        smooth: bool,
        query_count: i64 = 0,
        dense: bool = False,
    ) -> None:
        budget.watch.begin("simplifying")
        self.formula: Final = formula_of(lineage)
        self.builder: Final = Builder(lineage.choices, query_count, smooth, dense)
        self._budget: Final = budget
        self._engine = engine
        self._cone: Final = Cone(self.formula)
        self._read_once: Final = ReadOnce(self.formula, self.builder)
        self._rewriter: Rewriter | None = None
        self._twins: Ints | None = None

    def conjunction(self, literals: Ints) -> i64:
        """The node for the worlds where all the literals hold."""
        if literals.size == 0:
            return ONE
        if literals.size == 1 and self._engine == "auto":
            self._cone.clear()
            if self._cone.add(literals[0], limit=0):
                self._budget.watch.stage.count_parts("read once", 1)
                return self._read_once.compile(literals[0], self._cone, self._budget)
        return self.compile_roots(requiring(literals))

    def compile_roots(self, roots: Roots) -> i64:
        """The node for the worlds that meet the requirements. A smooth builder may be given query
        literals too, and each model then has the indicators of their values.
        """
        builder = self.builder
        node: i64 = ONE
        covered: set[int] = set()
        for group in self._groups(self._rewrite(roots), builder):
            node = builder.product(node, group.root_node)
            covered.update(group.choices)
        if builder.smooth:
            relevant = self.relevant_choices(roots.literal)
            dropped = [each for each in relevant if each not in covered]
            node = builder.product(node, builder.anything_of(ints_of(dropped)))
        return node

    def relevant_choices(self, literals: Ints) -> list[int]:
        """The choices that the literals depend on, before any simplification."""
        return sorted(self._cone.reset_to(literals).choices().to_list())

    def refuse_undefined(self, literals: Ints) -> None:
        """Raise if the literals depend on an atom that is undefined in some world."""
        self._stratified(self._rewrite(requiring(literals)))

    def queries(self, queries: Ints, evidence: Ints, fixed_weights: bool = False) -> QueryNodes:
        """Compile the marginals of the queries given the evidence. With `fixed_weights` the circuit
        may use one choice for two of the same weights, which keeps nothing but probabilities.
        """
        answers = QueryNodes(queries.size)
        self._twins = answers.twins if fixed_weights else None
        roots = requiring(evidence)
        self._answer_simple_queries(queries, cone_of(self.formula, evidence), answers, roots)
        if not roots.count():
            return answers
        for group in self._groups(self._rewrite(roots), self.builder):
            tags = group.roots.tag
            for index in queries_of(group.roots):
                if group.direct is not None:
                    answers.node[tags[index]] = group.direct[index]
                elif group.root_node > ONE:
                    # Under a constant root node no model has an indicator, so ZERO stays.
                    answers.node[tags[index]] = self.builder.verdict(tags[index], True)
                    answers.root_node[tags[index]] = group.root_node
            if group.direct is None and group.root_node > ONE and queries_of(group.roots):
                answers.query_roots.push(group.root_node)
            if group.primary and REQUIRED in tags.to_list():
                answers.evidence_roots.push(group.root_node)
        return answers

    def simplify(self, roots: Roots) -> LogicFormula:
        """The formula that the engines would be given for these roots."""
        return simplified(self._stratified(self._rewrite(roots)), self._budget)

    def finish(self) -> FlatCircuit:
        """The circuit. Time from here on counts as evaluating."""
        circuit = self.builder.circuit
        stage = self._budget.watch.begin("evaluating")
        stage.count("circuit nodes", circuit.node_count())
        stage.count("products", circuit.product_count())
        return circuit

    def _answer_simple_queries(
        self, queries: Ints, observed: Cone, answers: QueryNodes, others: Roots
    ) -> None:
        """Compile each read-once or tiny query that is independent of the evidence by itself,
        and add the rest to `others`.
        """
        self._budget.watch.begin("compiling")
        cone = self._cone
        steps_left = _MOST_WALKS * self.formula.size()
        read_once: i64 = 0
        # In the order of the lineage, a million cones are read from memory in one sweep.
        in_order = CsrRows(2 * self.formula.subject_count(), queries).members
        for position in range(in_order.size):
            query = in_order[position]
            literal = queries[query]
            cone.clear()
            is_simple = self._engine == "auto" and cone.add(literal, TINY + steps_left, TINY)
            self._budget.spend(4 + cone.size)
            if cone.size > TINY:
                steps_left = max(0, steps_left - cone.size)
            node: i64 = _SHARED
            if is_simple and not cone.meets(observed):
                if cone.is_tree:
                    read_once += 1
                    node = self._read_once.compile(literal, cone, self._budget)
                else:
                    formula = self._rewrite(requiring(Ints(1, literal)))
                    if not formula.has_negative_cycle:
                        node = searched(formula, self.builder, self._budget)
            answers.node[query] = node
        for query in range(queries.size):
            if answers.node[query] == _SHARED:
                answers.node[query] = ZERO
                others.add(queries[query], query)
        self._budget.watch.stage.count_parts("read once", read_once)

    def _rewrite(self, roots: Roots) -> LogicFormula:
        """Copy out the formula that these roots depend on, with its constants propagated."""
        if self._rewriter is None:
            assumed = None if self.builder.smooth else weight_assumptions(self.formula)
            self._rewriter = Rewriter(self.formula, self._budget, assumed)
        return self._rewriter.rewrite(roots)

    def _groups(self, formula: LogicFormula, builder: Builder) -> list[Group]:
        """Compile a formula: as disjoint sums if it is one, or else simplified and part by part."""
        formula = self._stratified(formula)
        whole = Group(formula.roots, primary=True)
        if self._engine == "auto" and whole.try_disjoint_sums(formula, builder, self._budget):
            return [whole]
        stage = self._budget.watch.begin("simplifying")
        formula = simplified(formula, self._budget)
        if self._twins is not None:
            formula = with_undirected_links(formula, self._twins, self._budget)
        stage.count("atoms", formula.atom_count() - 1)
        stage.count("rules", formula.rules.count())
        stage.count("choices", formula.choice_count())
        self._budget.watch.begin("compiling")
        return PartCompiler(formula, builder, self._budget, self._engine).finished

    def _stratified(self, formula: LogicFormula) -> LogicFormula:
        """Unroll any cycles through negation, and raise if an atom is undefined in some world."""
        if not formula.has_negative_cycle:
            return formula
        unrolled = Unrolled(rewritten(formula, self._budget), self._budget)
        result = unrolled.formula
        any_undefined = {int(result.add_atom()): atoms for atoms in unrolled.undefined}
        for head, atoms in any_undefined.items():
            for atom in atoms:
                result.rules.add(head, [atom_literal(atom)])
        result.index_rules()
        rewriter = Rewriter(result, self._budget)
        for head, atoms in any_undefined.items():
            if self._can_hold(rewriter, head):
                raise self._undefined_error(result, rewriter, atoms)
        return rewriter.rewrite(result.roots)

    def _can_hold(self, rewriter: Rewriter, atom: i64) -> bool:
        scratch = Builder(self.builder.choices, 0, self.builder.smooth)
        groups = self._groups(rewriter.rewrite(requiring(Ints(1, atom_literal(atom)))), scratch)
        return all(group.root_node != ZERO for group in groups)

    def _undefined_error(
        self, formula: LogicFormula, rewriter: Rewriter, atoms: list[int]
    ) -> ProgramError:
        named: dict[str, int] = {}
        for atom in atoms:
            if len(named) < _MOST_NAMED and formula.name(atom) and self._can_hold(rewriter, atom):
                named[formula.name(atom)] = formula.origin[atom]
        rule = self.formula.by_head[self.formula.by_head.start(next(iter(named.values()), TRUE))]
        return ProgramError(
            "a loop through negation leaves these atoms undecided in some world: "
            + ", ".join(sorted(named))
            + (", ..." if len(named) == _MOST_NAMED else ""),
            formula.lineage.clause_span(formula.lineage.rule_clause[rule]),
            hint="add a condition that breaks the loop in every world",
        )
