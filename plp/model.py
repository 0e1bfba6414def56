"""The library's entry point: a loaded program, with a method for each question.

A method makes a `Context` from its keywords, and hands it to its task in `plp.tasks`.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, Unpack

from plp.errors import Note, PlpError, Source
from plp.grounding.data.suffixes import is_evidence_file, is_network_file, is_table_file
from plp.grounding.foreign import PythonPredicate
from plp.grounding.networks import (
    Deferred,
    LoadedNetwork,
    load_network,
    markov_directive,
    refuse_markov_network,
)
from plp.grounding.program import Program, add_clauses, add_facts, consult, empty_program
from plp.inference.brackets import Ranking
from plp.inference.context import Context, Options
from plp.inference.goals import declared_queries
from plp.inference.marginals import solve
from plp.limits import Budget
from plp.syntax.goals import Asked, Given, Goal
from plp.syntax.operators import Operators
from plp.syntax.reader import read_source
from plp.syntax.writer import write_clause
from plp.tasks.inquiry import Inquiry, inquiry_of
from plp.tasks.query.result import Answers
from plp.tasks.query.task import Progress, query
from plp.terms import Term, Value, Var, as_value

# The other tasks are imported by the methods that need them, to keep a plain query's start short.
if TYPE_CHECKING:
    from plp.grounding.checking import Findings
    from plp.grounding.data.networks.clauses import NamedNetwork
    from plp.inference.networks import NetworkProgram
    from plp.inference.parallel.workers import Cluster
    from plp.inference.semirings import Semiring
    from plp.results.circuit.circuit import Circuit
    from plp.results.circuit.evaluation import Evaluation
    from plp.results.distribution import Distribution
    from plp.results.explanation import Explanation, State
    from plp.results.pictures.picture import Picture
    from plp.tasks.approximate.result import Bounds, Estimates, Sample
    from plp.tasks.decisions.result import Strategy
    from plp.tasks.explain.dnf import Dnf
    from plp.tasks.explain.importance import Importances
    from plp.tasks.explain.result import Why
    from plp.tasks.filtering.task import Filter
    from plp.tasks.learning.result import Fit

Path: TypeAlias = "str | os.PathLike[str]"


class Settings(NamedTuple):
    """What a program sees of its host."""

    arguments: Sequence[str] = ()
    normalize: bool = False
    output: Callable[[str], object] | None = None
    predicates: Sequence[PythonPredicate] = ()
    python_files: Sequence[str] = ()
    any_labels: bool = False
    plan: bool = True


class Model:
    """A loaded program, with a method for each question. Make one with `load` or `parse`.

    A model never changes. `extend`, `without` and the methods that start with `with_` return a new
    one.

    A goal is source text or a `Term`. `given` adds to the program's own evidence. It is a goal that
    must have an answer, a list of such goals, or a mapping. The mapping gives `True` or `False` for
    a goal, and the observed value for an atom that has a distribution.
    """

    def __init__(
        self,
        settings: Settings,
        folder: str | None = None,
        program: Program | None = None,
        network: LoadedNetwork | None = None,
        deferred: Deferred | None = None,
    ) -> None:
        self._settings = settings
        self._folder = folder
        self._program = empty_program(*settings) if program is None else program
        self._network = network  # The one that was loaded last.
        self._deferred = deferred  # With one, the program is only the network's outline.

    @property
    def warnings(self) -> list[Note]:
        """The warnings that loading the program gave, each as a `Note`."""
        return list(self._program.warnings)

    @property
    def operators(self) -> Operators:
        return self._program.operators.copy()

    @property
    def program(self) -> Program:
        """The loaded clauses, for tasks that are not methods, as those of `plp.torch`."""
        refuse_markov_network(self._program, "training")
        return self._whole(Budget())

    def predicates(self) -> list[str]:
        """Return the names of the program's predicates, in sorted order."""
        return sorted({name for name, _ in self._program.indicators()})

    def measured(self) -> list[Term]:
        """Return an atom with unbound arguments for each predicate that has a distribution."""
        program = self._program
        names = program.indicators() if program.has_distributions() else []
        atoms = [Term(name, *[Var() for _ in range(arity)]) for name, arity in names]
        return [atom for atom in atoms if program.is_measured(atom)]

    def constants(self) -> list[str]:
        """Return the names that occur as arguments in the clauses."""
        return [word for word in self._program.lexicon().words() if isinstance(word, str)]

    def query(
        self,
        *goals: Goal,
        given: Given = None,
        any: bool = False,
        do: Given = None,
        given_after: Given = None,
        sort: bool = False,
        top: int | None = None,
        above: float | None = None,
        fill: Literal["bounds", "estimates"] | None = None,
        seed: int | None = None,
        jobs: int = 1,
        cluster: Cluster = None,
        **options: Unpack[Options],
    ) -> Answers:
        """Return the exact probability of each answer to the goals, as `Answers`.

        Without goals, it answers the program's own queries. With `any`, each goal has a single
        result: the probability that it has some answer.

        `do` makes atoms true or false whatever their rules say, and has the forms of `given`. What
        is `given` is then about the world before that intervention, and what is `given_after` is
        about the world after it.

        `sort` puts the likeliest answers first, `top` keeps that many of the likeliest, and `above`
        keeps those that are likelier than that probability.

        At a limit on time or memory, the `LimitError` has the finished answers as its `best`. If
        `fill` is "bounds" or "estimates" there is no error, and the other answers get those. `seed`
        makes such estimates repeatable.
        """
        context, ranking = Context(options, jobs, cluster), Ranking(sort, top, above).checked()

        def inquiry() -> Inquiry:
            return inquiry_of(self._whole(context.budget), goals, any, given, do, given_after)

        def exactly(record: list[Progress]) -> Answers:
            acts = self._program.conditions(do) or given_after
            if not acts and (network := self._as_network(context)):
                from plp.tasks.query.networks import query_network

                return query_network(network, goals, given, any, context).ranked(ranking)
            return query(inquiry(), ranking, context, record)

        if fill is None:
            return exactly([])
        from plp.tasks.query.fill import filled

        return filled(exactly, inquiry, fill, seed, ranking, context)

    def probability(
        self,
        goal: Goal,
        given: Given = None,
        *,
        do: Given = None,
        given_after: Given = None,
        jobs: int = 1,
        cluster: Cluster = None,
        **options: Unpack[Options],
    ) -> float:
        """Return the probability that the goal has some answer. The keywords are `query`'s."""
        ask = partial(self.query, given=given, do=do, given_after=given_after, any=True)
        return ask(goal, jobs=jobs, cluster=cluster, **options).value_at(0)

    def distribution(
        self, atom: Goal, given: Given = None, *, do: Given = None, **options: Unpack[Options]
    ) -> Distribution:
        """Return the `Distribution` of a ground atom's value, in the worlds where it has one."""
        answers = self.query(atom, given=given, do=do, any=True, **options)
        if (found := answers.distribution_at(0)) is None:
            hint = "name one atom that has a distribution, as x has in x ~ normal(0,1)"
            raise PlpError(f"{answers.text_at(0)} has no number for a value", hint=hint)
        return found

    def queries(self, **options: Unpack[Options]) -> list[Asked]:
        """Return the program's own queries. The `term` of each is its goal."""
        return declared_queries(self._program, Context(options).budget)

    def mpe(
        self, goal: Goal | None = None, given: Given = None, **options: Unpack[Options]
    ) -> Explanation:
        """Return the likeliest world where the goal and the evidence hold, as an `Explanation`.

        The name stands for "most probable explanation".
        """
        from plp.tasks.mpe import likeliest_world

        context = Context(options)
        if network := self._as_network(context):
            from plp.tasks.network_states import network_mpe

            return network_mpe(network, goal, given, context)
        return likeliest_world(self._program, goal, given, context)

    def map(self, *goals: Goal, given: Given = None, **options: Unpack[Options]) -> State:
        """Return the likeliest joint truth values of the goals' answers, as a `State`.

        Everything else is summed out. Without goals, it takes the program's own queries.
        """
        from plp.tasks.map import likeliest_state

        context = Context(options)
        if self._program.database.map_queries:
            from plp.tasks.map_queries import likeliest_choices

            return likeliest_choices(self._program, goals, given, context)
        if network := self._as_network(context):
            from plp.tasks.network_states import network_map

            return network_map(network, goals, given, context)
        return likeliest_state(self._program, goals, given, context)

    def dt(self, given: Given = None, **options: Unpack[Options]) -> Strategy:
        """Return the decisions that have the highest expected utility, as a `Strategy`."""
        from plp.tasks.decisions.task import best_strategy

        context = Context(options)
        return best_strategy(self._whole(context.budget), given, context)

    def evaluate(
        self,
        semiring: str | Semiring[Any] | type[Semiring[Any]],
        *goals: Goal,
        given: Given = None,
        any: bool = False,
        **options: Unpack[Options],
    ) -> Evaluation:
        """Return the value of each answer in a semiring, as an `Evaluation`.

        The semiring is the name of a built-in one, such as "cost", or a `Semiring`. The program's
        labels are read as its values. The other arguments are `query`'s.
        """
        from plp.tasks.evaluate.task import evaluate

        refuse_markov_network(self._program, "a semiring")
        context = Context(options)
        return evaluate(self._whole(context.budget), semiring, goals, given, any, context)

    def compile(
        self,
        goal: Goal | None = None,
        given: Given = None,
        observable: Goal | Iterable[Goal] = (),
        **options: Unpack[Options],
    ) -> Circuit:
        """Return a `Circuit` of the worlds where the goal has some answer and the evidence holds.

        The circuit can later be asked about the answers of the `observable` goals, or be given them
        as evidence. If there is neither a goal nor an observable one, the program's queries are
        observable.
        """
        from plp.tasks.compile import compile_circuit

        refuse_markov_network(self._program, "a circuit")
        context = Context(options)
        return compile_circuit(self._whole(context.budget), goal, given, observable, context)

    @property
    def files(self) -> list[str]:
        """The program files that were read, with the programs and tables that they load."""
        return self._program.files()

    def clauses(self, pattern: Goal, **options: Unpack[Options]) -> list[Value]:
        """Return the clauses that match a pattern, as terms.

        A pattern is a head such as `"cites(p3, _)"`, a whole clause, or `name/arity`. It matches
        the clauses that are instances of it.
        """
        from plp.grounding.editing import matching_clauses

        context = Context(options)
        return matching_clauses(self._whole(context.budget), pattern, context.budget)

    def without(self, pattern: Goal, **options: Unpack[Options]) -> Model:
        """Return a new model that lacks the clauses which match a pattern, as in `clauses`.

        It is an error if no clause matches. An annotated disjunction is removed as a whole.
        """
        from plp.grounding.editing import without

        budget = _reading_budget(options)
        return self._with(without(self._whole(budget), pattern, budget))

    def with_weights(self, weights: Mapping[Any, float], **options: Unpack[Options]) -> Model:
        """Return a new model in which some heads have other probabilities.

        `weights` maps each pattern to the probability of the heads that match it, as in
        `{"cites(p3, _)": 0.5}`.
        """
        from plp.grounding.editing import with_weights

        budget = _reading_budget(options)
        return self._with(with_weights(self._whole(budget), weights, budget))

    def check(self, **options: Unpack[Options]) -> Findings:
        """Return the errors and warnings that show without asking a question, as `Findings`."""
        from plp.grounding.checking import check

        context = Context(options)
        return check(self._whole(context.budget), context.budget, solve)

    def fit(
        self,
        examples: Any = None,
        *,
        columns: Sequence[Goal] | None = None,
        atom: str | None = None,
        label: str | None = None,
        weight: str | Iterable[float] | None = None,
        prior: float = 0.0,
        restarts: int = 0,
        seed: int = 0,
        max_iterations: int = 10_000,
        tolerance: float = 1e-10,
        leak: float | None = None,
        normalize: bool = True,
        jobs: int = 1,
        cluster: Cluster = None,
        **options: Unpack[Options],
    ) -> Fit[Model]:
        """Learn the numbers for each `t(...)` that make the examples likeliest, and return a `Fit`.

        The examples are a file, a data frame, or a list in which each is a mapping or a list of
        `(atom, value)` pairs. An array needs the names of its `columns`. Without examples, the
        program's own evidence and observations are the only one.

        With an `atom` such as `"same(left, right)"`, each row of a table has that atom's arguments
        in those columns, and its truth in the column `label`. `weight` says how many times each
        example counts: it names a column, or has a number for each example.

        `prior` is added to the count of each learned outcome. `restarts` is the number of further
        runs from random weights, which `seed` repeats. A run ends after `max_iterations` steps, or
        once three steps together gain less than `tolerance`. `leak` gives each atom that some
        example has true that probability of holding without a cause. With `normalize=False`, the
        learned heads of a disjunction may add up to less than 1.
        """
        from plp.results.observations import ExampleLayout
        from plp.tasks.learning.task import Learning, fit

        refuse_markov_network(self._program, "learning")
        steps = (restarts, seed, max_iterations, tolerance)
        learning = Learning(
            ExampleLayout(columns, atom, label, weight), prior, *steps, leak, normalize
        )
        empty, context = empty_program(*self._settings), Context(options, jobs, cluster)
        return fit(self._whole(context.budget), examples, learning, empty, self._with, context)

    def bounds(
        self,
        *goals: Goal,
        given: Given = None,
        any: bool = False,
        do: Given = None,
        given_after: Given = None,
        sort: bool = False,
        top: int | None = None,
        above: float | None = None,
        depth: int | None = None,
        **options: Unpack[Options],
    ) -> Bounds:
        """Return guaranteed `Bounds` on the probability of each answer.

        They tighten until they meet, or until a limit or Ctrl-C stops them, so pass a `timeout`.
        With a `depth`, they come from the proofs that nest at most that many recursive rules. The
        other arguments are `query`'s.
        """
        from plp.tasks.approximate.bounds.task import bounds

        context = Context(options)
        inquiry = inquiry_of(self._whole(context.budget), goals, any, given, do, given_after)
        return bounds(inquiry, Ranking(sort, top, above).checked(), depth, context)

    def estimate(
        self,
        *goals: Goal,
        given: Given = None,
        any: bool = False,
        do: Given = None,
        given_after: Given = None,
        sort: bool = False,
        top: int | None = None,
        above: float | None = None,
        depth: int | None = None,
        count: int | None = None,
        seed: int | None = None,
        confidence: float = 0.95,
        jobs: int = 1,
        cluster: Cluster = None,
        **options: Unpack[Options],
    ) -> Estimates:
        """Return each answer's frequency in `count` random worlds, as `Estimates`.

        The count is 100,000 by default, and a limit or Ctrl-C ends the drawing early. Each interval
        holds its answer's probability with the chance `confidence`. `seed` and `depth` are as in
        `sample`, and the other arguments are `query`'s.
        """
        from plp.tasks.approximate.sampling.request import request_for
        from plp.tasks.approximate.sampling.task import ESTIMATE_COUNT, estimate

        context, ranking = Context(options, jobs, cluster), Ranking(sort, top, above).checked()
        request = request_for(ESTIMATE_COUNT if count is None else count, seed, False, depth)
        inquiry = inquiry_of(self._whole(context.budget), goals, any, given, do, given_after)
        return estimate(inquiry, request, confidence, ranking, context)

    def filter(
        self,
        *goals: Goal,
        time: str = "T",
        start: int | None = None,
        particles: int | None = None,
        seed: int | None = None,
        resume: Path | None = None,
        **options: Unpack[Options],
    ) -> Filter:
        """Return a `Filter`, which takes observations a step at a time and answers the goals.

        In the goals, the variable that `time` names stands for the current step. The first step is
        at `start`, or else at 1. If a step depends on numbers that are not observed, pass a number
        of `particles` to estimate them, and a `seed` to repeat that. `resume` is a file that a
        filter has saved.
        """
        from plp.tasks.filtering.task import Filter, FilterSettings

        context, settings = Context(options), FilterSettings(time, start, particles, seed, resume)
        return Filter(self._whole(context.budget), goals, settings, context)

    def explain(
        self,
        goal: Goal,
        given: Given = None,
        proofs: int = 3,
        facts: int = 5,
        *,
        depth: int | None = None,
        **options: Unpack[Options],
    ) -> Why:
        """Return `Why` the goal holds, or why it has no proof.

        The result has the likeliest `proofs` and the `facts` that matter most, up to those numbers.
        With a `depth`, a proof nests at most that many recursive rules.
        """
        from plp.tasks.explain.task import explain

        refuse_markov_network(self._program, "an explanation by proofs")
        context = Context(options)
        return explain(self._whole(context.budget), goal, given, proofs, facts, depth, context)

    def importance(
        self,
        goal: Goal,
        given: Given = None,
        by: str = "fussell_vesely",
        top: int | None = None,
        **options: Unpack[Options],
    ) -> Importances:
        """Return four measures of how much each fact matters to the goal, as `Importances`.

        The facts are sorted `by` one field of `Importance`, and `top` keeps only that many.
        """
        from plp.tasks.explain.importance import importance

        refuse_markov_network(self._program, "the importance of facts")
        context, top = Context(options), Ranking(top=top).checked().top
        return importance(self._whole(context.budget), goal, given, by, top, context)

    def sample(
        self,
        *goals: Goal,
        given: Given = None,
        any: bool = False,
        do: Given = None,
        given_after: Given = None,
        depth: int | None = None,
        count: int = 1,
        seed: int | None = None,
        facts: bool = False,
        jobs: int = 1,
        cluster: Cluster = None,
        **options: Unpack[Options],
    ) -> Iterator[Sample]:
        """Return an iterator over `count` random worlds that fit the evidence, each a `Sample`.

        A `seed` repeats them. With `facts`, each also keeps the outcomes of its choices. With a
        `depth`, a proof fails if it nests more recursive rules than that. The other arguments are
        `query`'s.
        """
        from plp.tasks.approximate.sampling.request import request_for
        from plp.tasks.approximate.sampling.task import sample

        if facts:
            refuse_markov_network(self._program, "a sample of the facts")
        context, request = Context(options, jobs, cluster), request_for(count, seed, facts, depth)
        inquiry = inquiry_of(self._whole(context.budget), goals, any, given, do, given_after)
        return sample(inquiry, request, context)

    def draw(
        self, *goals: Goal, given: Given = None, limit: int = 60, **options: Unpack[Options]
    ) -> Picture:
        """Return a `Picture` of the proofs of the goals, or of the program's own queries.

        A large graph is cut to about `limit` nodes.
        """
        from plp.tasks.explain.draw import draw

        refuse_markov_network(self._program, "a proof graph")
        context = Context(options)
        return draw(self._whole(context.budget), goals, given, limit, context)

    def ground(self, *goals: Goal, given: Given = None, **options: Unpack[Options]) -> str:
        """Return the ground program that the goals depend on, as source with the same answers."""
        from plp.tasks.ground import listing

        context = Context(options)
        return listing(self._whole(context.budget), goals, given, context)

    def plan(self, *goals: Goal, given: Given = None, **options: Unpack[Options]) -> str:
        """Return, as text, the clauses that the planner runs in place of those that are written."""
        from plp.tasks.ground import plan_listing

        context = Context(options)
        return plan_listing(self._whole(context.budget), goals, given, context)

    def dnf(
        self,
        *goals: Goal,
        any: bool = False,
        limit: int | None = None,
        size: int | None = None,
        above: float | None = None,
        depth: int | None = None,
        **options: Unpack[Options],
    ) -> Iterator[Dnf]:
        """Return a generator that yields a `Dnf` for each answer, with its minimal proofs.

        Loop over it, or pass it to `list`: an answer's proofs are sought only when it is reached.
        They are the 20 likeliest, or, with `size` or `above`, all that have at most `size` choices
        and are likelier than `above`. `limit` sets how many are kept. `any` is as in `query`, and
        `depth` as in `explain`. The evidence plays no part.
        """
        from plp.tasks.explain.dnf import ProofLimits, dnfs

        refuse_markov_network(self._program, "a DNF")
        context = Context(options)
        limits = ProofLimits(limit, size, above)
        return dnfs(self._whole(context.budget), goals, any, limits, depth, context)

    def extend(self, *clauses: str | Term | Source, **options: Unpack[Options]) -> Model:
        """Return a new model that also has these clauses, which are source text or terms."""
        budget = _reading_budget(options)
        program = self._whole(budget)
        terms: list[Value] = []
        for clause in clauses:
            if not isinstance(clause, (str, Source)):
                terms.append(as_value(clause))
                continue
            if terms:
                program, terms = add_clauses(program, terms, budget, solve), []
            source = Source("<text>", clause) if isinstance(clause, str) else clause
            program = consult(program, source, self._folder, budget, solve)
        return self._with(add_clauses(program, terms, budget, solve) if terms else program)

    def with_only(self, clauses: Iterable[Value]) -> Model:
        """Return a new model with the same settings, and these terms as its only clauses."""
        return _restore(self._settings, self._folder, list(clauses))

    def with_file(self, path: Path, **options: Unpack[Options]) -> Model:
        """Return a new model that also has a program file, a network, or a network's `.evid`."""
        name, budget = _path_text(path), _reading_budget(options)
        if is_table_file(name):
            hint = "add its rows with --facts, or with_facts in Python"
            raise PlpError(f"{name} is a table, not a program", hint=hint)
        if is_network_file(name):
            loaded = load_network(self._whole(budget), name, budget, solve)
            return Model(self._settings, self._folder, *loaded)
        if is_evidence_file(name):
            return self.with_evidence(name, watch=budget.watch)
        source = read_source(name)
        return self._with(consult(self._whole(budget), source, _folder_of(name), budget, solve))

    def with_evidence(self, path: Path, **options: Unpack[Options]) -> Model:
        """Return a new model that also has the evidence of a file in UAI's format.

        The evidence is about the network that was loaded last.
        """
        from plp.grounding.data.networks.files import read_evidence

        name, budget = _path_text(path), _reading_budget(options)
        if self._network is None:
            hint = "load the network's own file first; to observe a goal, use --given or evidence/1"
            raise PlpError(f"{name} is evidence on a network, and there is none", hint=hint)
        named = self._network.named
        observed = read_evidence(name, named.network, budget)
        clauses: list[Value] = [Term("evidence", named.atoms[at][state]) for at, state in observed]
        program = add_clauses(self._program, clauses, budget, solve)
        deferred = self._deferred and self._deferred.with_clauses(clauses, solve)
        return Model(self._settings, self._folder, program, self._network, deferred)

    def with_facts(
        self,
        name: str,
        rows: Iterable[Any] | Path,
        probability: str | int | Iterable[float] | None = None,
        *,
        columns: Sequence[str | int] | None = None,
        blanks: Literal["skip", "keep"] | None = None,
        **options: Unpack[Options],
    ) -> Model:
        """Return a new model that also has a fact `name(...)` for each row.

        The rows are tuples, a NumPy array, a data frame or a Series, or the path of a CSV, TSV or
        SQLite file. `probability` is a column, by name or position, or has a number for each row.
        `columns` picks the columns of the arguments, in their order. A row that has a blank among
        them is left out if `blanks` is "skip", and has the atom `''` there if it is "keep".
        """
        from plp.grounding.data.facts import TableFacts, table_of

        if not isinstance(name, str):
            raise PlpError(f"with_facts starts with the name of a predicate, not {name!r:.40}")
        if blanks not in (None, "skip", "keep"):
            raise PlpError(f'blanks is "skip" or "keep", not {blanks!r:.40}')
        budget, table = _reading_budget(options), table_of(name, rows, blanks is not None)
        facts = TableFacts(table, probability, columns, blanks == "skip", self._settings.any_labels)
        return self._with(add_facts(self._whole(budget), facts, budget))

    @property
    def tables(self) -> list[str]:
        """A line for each table that was loaded, with its predicate, its size and its origin."""
        return [table.summary for table in self._program.database.tables]

    def __str__(self) -> str:
        operators, clauses = self._program.operators, self._whole(Budget()).clauses()
        return "".join(write_clause(clause, operators) + "\n" for clause in clauses)

    def __repr__(self) -> str:
        return f"<Model of {len(self.predicates())} predicates>"

    def __reduce__(self) -> tuple[object, ...]:
        program, network = self._whole(Budget()), self._network
        tables = (network.named, network.is_intact_in(program)) if network else ()
        return _restore, (self._settings, self._folder, list(program.clauses()), *tables)

    def _with(self, program: Program) -> Model:
        return Model(self._settings, self._folder, program, self._network)

    def _whole(self, budget: Budget) -> Program:
        return self._deferred(budget) if self._deferred else self._program

    def _as_network(self, context: Context) -> NetworkProgram | None:
        network, program, tables = self._network, self._program, None
        if network is None and markov_directive(program) is None:
            return None
        from plp.inference.networks import NetworkProgram

        if network and context.engine in ("auto", "contraction"):
            tables = network.named if self._deferred or network.is_intact_in(program) else None
        return NetworkProgram(program, self._whole, tables)


def load(
    *paths: Path,
    arguments: Sequence[str] = (),
    normalize: bool = False,
    output: Callable[[str], object] | None = None,
    predicates: Sequence[PythonPredicate] = (),
    any_labels: bool = False,
    plan: bool = True,
    **options: Unpack[Options],
) -> Model:
    """Return the `Model` that these files of programs or networks make together.

    `arguments` is the list that the program gets from `cmd_args/1`, and `output` is a function that
    gets the text which the program writes. `predicates` are functions that were decorated with
    `predicate`.

    `normalize` rescales disjunctions that add up to within 0.01 of 1. `any_labels` allows labels
    that are not probabilities, for use in a semiring. `plan=False` runs every clause as it is
    written.
    """
    folder = os.path.abspath(_folder_of(_path_text(paths[0]))) if paths else None
    model = Model(_settings(arguments, normalize, output, predicates, any_labels, plan), folder)
    watch = Context(options).budget.watch
    for path in paths:
        model = model.with_file(path, watch=watch)
    return model


def parse(
    *clauses: str | Term,
    folder: Path | None = None,
    arguments: Sequence[str] = (),
    normalize: bool = False,
    output: Callable[[str], object] | None = None,
    predicates: Sequence[PythonPredicate] = (),
    any_labels: bool = False,
    plan: bool = True,
    **options: Unpack[Options],
) -> Model:
    """Return the `Model` of these clauses, which are source text or terms.

    The program may read files only if you name the `folder` that its paths start from. The other
    keywords are those of `load`.
    """
    settings = _settings(arguments, normalize, output, predicates, any_labels, plan)
    empty = Model(settings, None if folder is None else _path_text(folder))
    return empty.extend(*clauses, **options)


def _settings(
    arguments: Iterable[str],
    normalize: bool,
    output: Callable[[str], object] | None,
    predicates: Iterable[PythonPredicate],
    any_labels: bool,
    plan: bool,
) -> Settings:
    for keyword, items in [("arguments", arguments), ("predicates", predicates)]:
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise PlpError(f"{keyword} is a list, not {items!r:.40}")
    if output is not None and not callable(output):
        raise PlpError("output is a function that takes text", hint="for a file, pass file.write")
    settings = Settings(tuple(map(str, arguments)), bool(normalize), output, tuple(predicates))
    for each in settings.predicates:
        if not isinstance(each, PythonPredicate):
            raise PlpError(f"{each!r} is not a predicate", hint="decorate it with @plp.predicate")
    return settings._replace(any_labels=bool(any_labels), plan=bool(plan))


def _restore(
    settings: Settings,
    folder: str | None,
    clauses: list[Value],
    named: NamedNetwork | None = None,
    is_intact: bool = False,
) -> Model:
    program = add_clauses(empty_program(*settings), clauses, Budget(), solve)
    network = LoadedNetwork(named, program if is_intact else None) if named else None
    return Model(settings, folder, program, network)


def _reading_budget(options: Options) -> Budget:
    budget = Context(options).budget
    budget.watch.begin("reading")
    return budget


def _path_text(path: object) -> str:
    if not isinstance(path, (str, os.PathLike)):
        raise PlpError(f"{path!r:.40} is not a path")
    return os.fspath(path)


def _folder_of(path: str) -> str:
    return os.path.dirname(path) or os.curdir
