"""Programs. A program never changes: adding to it gives a new one that shares the old."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Final, NamedTuple, final

from plp.errors import Note, Source, Span
from plp.grounding.builtins.catalogue import builtin_indicators
from plp.grounding.clauses.code import USER, key_of
from plp.grounding.clauses.database import Database, HostSettings
from plp.grounding.clauses.listing import listing
from plp.grounding.foreign import PythonPredicate
from plp.grounding.garbage import CollectorPaused
from plp.grounding.loader import Loader
from plp.grounding.machine.diagnosis import known_indicators
from plp.grounding.runtime.runtime import Solver
from plp.grounding.storage.store import ROOT, Store
from plp.limits import Budget
from plp.syntax.shapes import Indicator
from plp.terms import Value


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

    def indicators(self) -> list[Indicator]:
        """The name and arity of each predicate that the program or its host defines."""
        return known_indicators(self.database)

    def files(self) -> list[str]:
        return [path for path in self.database.files if os.path.isfile(path)]

    def span(self, position: int) -> Span | None:
        return self.database.span(position)

    def labelled_clauses(self, only: Indicator | None = None) -> list[LabelledClause]:
        """The labelled clauses of one predicate or of all, once for each head's predicate."""
        database = self.database
        if only is None:
            predicates = database.predicates()
        else:
            key = key_of(Store(database.store).functor_named(only[0], only[1]), USER)
            predicates = [each for each in [database.predicate(key)] if each is not None]
        return [
            LabelledClause(rule.position, rule.statement, rule.annotation.labels)
            for predicate in predicates
            for rule in predicate.rules
            if rule.annotation is not None
        ]

    def clauses(self) -> Iterator[Value]:
        """Directives and clauses that load as this program."""
        return listing(self.database)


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


def add_facts(
    program: Program,
    name: str,
    rows: Iterable[tuple[Any, tuple[Value, ...]]],
    budget: Budget,
    arity: int | None = None,
    optional: bool = False,
) -> Program:
    """Add a table's rows, as `Loader.add_table` does."""
    loader = Loader(program.database, budget)
    loader.add_table(name, rows, arity, optional)
    return Program(loader.database, program.warnings + loader.warnings)
