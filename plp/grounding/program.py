"""Programs. A program never changes: adding to it gives a new one that shares the old."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Final, NamedTuple, final

from plp.errors import Note, Place, Source, Span
from plp.grounding.builtins.catalogue import builtin_indicators
from plp.grounding.clauses.code import USER, key_of
from plp.grounding.clauses.database import Database, HostSettings, Predicate
from plp.grounding.clauses.declarations import declared_depth_bound
from plp.grounding.clauses.distributions import is_measured
from plp.grounding.clauses.library import CPLINT, MEASURES, VIOLATED
from plp.grounding.clauses.listing import listing
from plp.grounding.foreign import PythonPredicate
from plp.grounding.garbage import CollectorPaused
from plp.grounding.loader import Loader
from plp.grounding.machine.diagnosis import known_indicators
from plp.grounding.runtime.runtime import Solver
from plp.grounding.storage.cells import functor_of
from plp.grounding.storage.lexicon import Lexicon
from plp.grounding.storage.store import ROOT
from plp.limits import Budget
from plp.syntax.goals import Asked, Given, conditions
from plp.syntax.shapes import Indicator
from plp.syntax.statements import QUESTIONS
from plp.terms import Term, Value

if TYPE_CHECKING:
    from plp.grounding.data.facts import TableFacts


class LabelledClause(NamedTuple):
    """A clause that has labels, other than a ground fact with a plain probability."""

    position: int
    statement: Value
    labels: list[Value]


@final
class Program:
    """A sealed database, and the warnings that loading it gave."""

    def __init__(self, database: Database, warnings: list[Note]) -> None:
        database.seal()
        self.database = database
        self.operators: Final = database.operators
        self.settings: Final = database.settings
        self.warnings: Final = warnings
        self._lexicon: Lexicon | None = None

    def indicators(self) -> list[Indicator]:
        """The name and arity of each predicate that the program or its host defines."""
        return known_indicators(self.database)

    def files(self) -> list[str]:
        return [path for path in self.database.files if os.path.isfile(path)]

    def span(self, position: int) -> Span | None:
        return self.database.span(position)

    def place(self, position: int) -> Place | None:
        return self.database.place(position)

    def defines(self, indicator: Indicator) -> bool:
        return self._predicate(indicator) is not None

    def is_measured(self, atom: Value) -> bool:
        """Whether some clause of the atom's predicate has a distribution."""
        return is_measured(self.database, atom)

    def has_distributions(self) -> bool:
        return MEASURES in self.database.libraries

    def has_depth_bound(self) -> bool:
        return declared_depth_bound(self.database) is not None

    def is_cplint(self) -> bool:
        return CPLINT in self.database.libraries

    def constraints(self) -> list[Asked]:
        """The goals that an abductive explanation must satisfy."""
        return [Asked(Term("\\+", VIOLATED))] if self.defines((VIOLATED, 0)) else []

    def conditions(self, given: Given) -> list[Asked]:
        return conditions(given, self.operators, self.is_measured)

    def rules_of(self, indicator: Indicator) -> list[tuple[int, Value]]:
        """The position and the statement of each of its clauses that is not a plain fact."""
        predicate = self._predicate(indicator)
        return [(rule.position, rule.statement) for rule in predicate.rules] if predicate else []

    def _predicate(self, indicator: Indicator) -> Predicate | None:
        name = self.database.store.known_constant(indicator[0])
        if name is None:
            return None
        return self.database.predicate(key_of(functor_of(name, indicator[1]), USER))

    def lexicon(self) -> Lexicon:
        """The constants that the clauses have, besides what queries and evidence ask about."""
        if self._lexicon is None:
            database, lexicon = self.database, Lexicon(self.database.store)
            for predicate in database.predicates():
                if database.indicator(predicate.key) not in QUESTIONS:
                    for block in predicate.blocks:
                        lexicon.add_rows(block.rows)
                for goal in [goal for rule in predicate.rules for goal in rule.goals]:
                    lexicon.add(goal.term)
                    lexicon.add(goal.second)
            self._lexicon = lexicon
        return self._lexicon

    def labelled_clauses(self, only: Indicator | None = None) -> list[LabelledClause]:
        """The labelled clauses of one predicate or of all, once for each head's predicate."""
        database = self.database
        if only is None:
            predicates = database.predicates()
        else:
            predicates = [each for each in [self._predicate(only)] if each is not None]
        return [
            LabelledClause(rule.position, rule.statement, rule.annotation.labels)
            for predicate in predicates
            for rule in predicate.rules
            if rule.annotation is not None
        ]

    def clauses(self, with_data: bool = True) -> Iterator[Value]:
        """Directives and clauses that load as this program, or as all of it but its data."""
        return listing(self.database, [] if with_data else self.database.data_positions())


def empty_program(
    arguments: Sequence[str] = (),
    normalize: bool = False,
    output: Callable[[str], object] | None = None,
    predicates: Sequence[PythonPredicate] = (),
    python_files: Sequence[str] = (),
    any_labels: bool = False,
    plan: bool = True,
) -> Program:
    """Make a program without clauses, which holds the host's settings.

    `arguments` are for `cmd_args`, and `output` takes what the program writes. `python_files` are
    the files that `use_module` may name; their predicates are in `predicates`. With `any_labels`, a
    number that is no probability loads, for a semiring to read. Without `plan`, every clause runs
    as it is written.
    """
    files = [os.path.realpath(path) for path in python_files]
    own = {(each.name, each.arity): each for each in predicates}
    host = HostSettings(
        list(arguments), normalize, output, own, files, any_labels, plan, "on repeats"
    )
    return Program(Database(host, ROOT), [])


def builtin_names() -> set[str]:
    return {name for name, _ in builtin_indicators()}


def layer_over(program: Program) -> Database:
    """A database to change, which leaves the program as it is."""
    return program.database.layer(program.database.store.extension())


def consult(
    program: Program, source: Source, folder: str | None, budget: Budget, solver: Solver
) -> Program:
    """Add a source. It finds other files from `folder`, and may read none without one."""
    loader = Loader(program.database, budget)
    with CollectorPaused():
        loader.read(source, folder)
        return Program(loader.finish(solver), program.warnings + loader.warnings)


def add_clauses(program: Program, clauses: list[Value], budget: Budget, solver: Solver) -> Program:
    loader = Loader(program.database, budget)
    with CollectorPaused():
        loader.add_all(clauses)
        return Program(loader.finish(solver), program.warnings + loader.warnings)


def add_facts(program: Program, facts: "TableFacts", budget: Budget) -> Program:
    loader = Loader(program.database, budget)
    loader.add_table(facts)
    return Program(loader.database, program.warnings + loader.warnings)
