"""Loading sources: their clauses, their directives, and the files that they name.

Directives that shape the program (`op`, `dynamic`, `consult`, `use_module`) act where they
stand. Any other runs as a goal once everything is read.
"""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from plp.errors import Note, PlpError, ProgramError, Source
from plp.grounding.clauses.code import NOWHERE
from plp.grounding.clauses.database import Database, LoadedTable
from plp.grounding.clauses.declarations import declare, name_in, set_flag
from plp.grounding.clauses.grammar import grammar_clause
from plp.grounding.clauses.library import (
    AUTOLOADED,
    BUILT_IN,
    CPLINT,
    ON_REQUEST,
    library_source,
    names_cplint,
)
from plp.grounding.clauses.modules import bridge, imported_names, renamed_clause
from plp.grounding.clauses.spelling import misspelt_variables, nearest_name
from plp.grounding.clauses.statements import ClauseWriter
from plp.grounding.machine.machine import Machine, run_with_restarts
from plp.grounding.machine.policy import TablingPolicy
from plp.grounding.runtime.lpad import as_lpad, may_be_scoped
from plp.grounding.runtime.runtime import Solver
from plp.limits import Budget
from plp.syntax.reader import read_clauses, read_source
from plp.syntax.reserved import RESERVED
from plp.syntax.shapes import Indicator, as_goal, conjunction, operands, rename_goals, shaped
from plp.syntax.statements import QUESTIONS, defined_by, indicator_of, listed
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, compound

if TYPE_CHECKING:
    from plp.grounding.data.facts import TableFacts

MAX_NESTED_FILES: Final = 50
_STEPS_PER_CLAUSE: Final = 20


@final
class _File:
    """Where clauses come from. `names` is how a module's predicates are renamed."""

    def __init__(self, origin: i64, folder: str | None, depth: int) -> None:
        self.origin = origin
        self.folder: Final = folder
        self.depth = depth
        self.names: dict[Indicator, str] = {}
        self.is_cplint = False


@final
class Loader:
    """Adds sources, clauses or tables to a new layer of a database."""

    def __init__(self, parent: Database, budget: Budget) -> None:
        self.database = parent.layer(parent.store.extension())
        self.database.operators = parent.operators.copy()
        self.database.map_queries = parent.map_queries.copy()
        self.warnings: list[Note] = []
        self._budget: Final = budget
        self._writer = ClauseWriter(self.database)
        self._goals: deque[tuple[Value, int, _File]] = deque()

    def read(self, source: Source, folder: str | None) -> None:
        if folder is not None:
            self.database.files = {**self.database.files, os.path.realpath(source.name): {}}
        file = _File(self.database.add_source(source), folder, 0)
        is_typed = source.name.startswith("<")  # Such text goes on in the program's dialect.
        file.is_cplint = is_typed and CPLINT in self.database.libraries
        self._add_each(self._clauses(source, file), file)

    def add_all(self, clauses: list[Value]) -> None:
        self._add_each(clauses, _File(NOWHERE, None, 0))

    def add_table(self, facts: "TableFacts") -> None:
        """Add a fact for each row.

        An `optional` table that cannot be loaded is an error only once its predicate is called.
        """
        name, arity, optional = facts.name, facts.arity, facts.optional
        if optional and (name, arity) in QUESTIONS:
            message = f"the table {name} is left out: its rows would be read as {name}/{arity}"
            self.warnings.append(Note(message, None, f"if that is meant, use --facts {name}=FILE"))
            return
        try:
            first = self.database.next_position
            for probability, args in facts.rows:
                self._budget.spend(_STEPS_PER_CLAUSE)
                self._writer.add_row(name, probability, args)
            positions = range(first, self.database.next_position)
            self.database.tables += (LoadedTable(positions, facts.place_of_row, facts.summary()),)
            if facts.arity is not None:  # The rows have told it, even if all were skipped.
                self._writer.predicate(name, facts.arity)
        except ProgramError as error:
            if not optional:
                raise
            if arity is None or (name, arity) in RESERVED:
                self.warnings.append(Note(f"the table {name} is left out: {error.message}"))
            else:
                writer = ClauseWriter(self.database)
                writer.at_front = True
                head = compound(name, tuple([Var() for _ in range(arity)]))
                writer.add(Term(":-", head, Term("$unreadable", error.message, error.hint)))

    def finish(self, solver: Solver) -> Database:
        """Run the directives that are goals, and return the finished database."""
        while self._goals:
            goal, position, file = self._goals.popleft()
            for request in self._run(goal, position, solver):
                self._add_each([compound(":-", (request,), position - file.origin)], file)
        return self.database

    def _run(self, goal: Value, position: i64, solver: Solver) -> list[Value]:
        """Run a directive for all its solutions. Keep what it asserts; return what it declares."""
        parent = self.database
        parent.seal()
        frozen = parent.encode(conjunction([goal, "$next_solution"]))

        def new_machine(policy: TablingPolicy) -> Machine:
            self.database = parent.layer(parent.store)
            self.database.requests = []
            return Machine(self.database, self._budget, solver, policy)

        run_with_restarts(
            new_machine, lambda machine: machine.run(frozen, position), TablingPolicy()
        )
        self._writer = ClauseWriter(self.database)
        return self.database.requests or []

    # Clauses

    def _clauses(self, source: Source, file: _File) -> Iterator[Term]:
        if file.is_cplint or names_cplint(source.text):
            from plp.grounding.cplint.reader import imported_engine
            from plp.grounding.cplint.translation import translated

            engine = imported_engine(source)
            if file.is_cplint or engine:
                file.is_cplint = True
                found = translated(source, engine, file.origin, self.database, self._budget)
                self.warnings += found[1]
                return iter(found[0])
        return read_clauses(source, self.database.operators)

    def _add_each(self, clauses: Iterable[Value], file: _File) -> None:
        for clause in clauses:
            self._budget.spend(_STEPS_PER_CLAUSE)
            try:
                self._add(clause, file)
            except PlpError as error:
                error.span = error.span or self.database.span(_position(clause, file))
                raise

    def _add(self, clause: Value, file: _File) -> None:
        if not isinstance(clause, Term):
            self._write(clause, file)
        elif len(clause.args) == 1 and (clause.name == ":-" or clause.name == "?-"):
            self._obey(clause.args[0], _position(clause, file), file)
        elif len(clause.args) == 2 and clause.name in (":-", "-->", ";", ":"):
            self._add_rule(grammar_clause(clause) if clause.name == "-->" else clause, file)
        else:
            self._write(clause, file)

    def _add_rule(self, rule: Term, file: _File) -> None:
        for name, other in misspelt_variables(rule):
            self._warn(f"{name} occurs only once", rule, file, f"did you mean {other}?")
        lpad = as_lpad(rule)
        if lpad is not None:
            self._write(lpad, file, rule if may_be_scoped(rule) else None)
            return
        scoped = shaped(rule.args[0] if rule.name == ":-" else rule, ":", 2)
        if scoped is not None and isinstance(scoped.args[1], (int, float)):
            message = f"{shown(scoped.args[1])} is not a probability, so {shown(scoped)} is a scope"
            self._warn(message, rule, file)
        self._write(rule, file)

    def _write(self, clause: Value, file: _File, scoped: Term | None = None) -> None:
        if file.names and isinstance(clause, Term):
            is_question = any(each in QUESTIONS for each in defined_by(clause))
            self._writer.set_importing(not is_question)
            clause = renamed_clause(clause, file.names)
            scoped = None if scoped is None else renamed_clause(scoped, file.names)
        self._writer.origin = file.origin
        self._writer.add(clause, scoped)
        self._writer.set_importing(False)

    # Directives

    def _obey(self, directive: Value, position: i64, file: _File) -> None:
        goals = operands(directive, ",")
        for index, goal in enumerate(goals):
            if not self._declare(goal, file):
                rest = rename_goals(conjunction(goals[index:]), file.names)
                self._goals.append((rest, position, file))
                return

    def _declare(self, directive: Value, file: _File) -> bool:
        """Act on the directive, if it is one that shapes the program."""
        term = Term("consult", directive) if isinstance(directive, list) else as_goal(directive)
        if term is None:
            return False
        args = term.args
        if term.name in ("consult", "ensure_loaded", "use_module") and len(args) in (1, 2):
            for name in args[0] if isinstance(args[0], list) else [args[0]]:
                self._use(name, args[1] if len(args) == 2 else None, file)
        elif shaped(term, "csv_load", 2) or shaped(term, "sqlite_load", 1):
            self._load_tables(args, file)
        elif shaped(term, "map_query", 1) and CPLINT in self.database.libraries:
            position = _position(args[0], file)
            self.database.map_queries.append(
                self.database.next_position if position == NOWHERE else position
            )
            self._write(args[0], file)
        elif not shaped(term, "set_prolog_flag", 2):
            return declare(term, self._writer, file.names)
        elif not set_flag(self.database, name_in(args[0]), args[1]):
            self._warn(f"the flag {name_in(args[0])} has no effect here", term, file)
        return True

    def _warn(self, message: str, term: Term, file: _File, hint: str = "") -> None:
        self.warnings.append(Note(message, self.database.span(_position(term, file)), hint))

    def _load_tables(self, args: tuple[Value, ...], file: _File) -> None:
        from plp.grounding.data.databases import database_tables
        from plp.grounding.data.facts import TableFacts
        from plp.grounding.data.sheets import read_sheet

        path = _path(args[0], file, "")
        self.database.files = {**self.database.files, os.path.realpath(path): {}}
        self._writer.origin = NOWHERE
        tables = [read_sheet(path, name_in(args[1]))] if len(args) == 2 else database_tables(path)
        for table in tables:
            self.add_table(TableFacts(table))

    # Files

    def _use(self, name: Value, imports: "Value | None", user: _File) -> None:
        library = shaped(name, "library", 1)
        if library is not None:
            self._use_library(name_in(library.args[0]), imports)
            return
        if name_in(name).endswith(".py"):
            self._check_python_file(name, user)
            return
        path = _path(name, user, ".pl")
        known = self.database.files.get(os.path.realpath(path))
        if known is None:
            self._read_file(path, imports, user)
            return
        for indicator, wanted in imported_names(list(known), imports if known else None).items():
            if wanted != known[indicator]:
                self._writer.add(bridge(wanted, known[indicator], indicator[1], in_library=False))

    def _use_library(self, library: str, imports: "Value | None") -> None:
        database = self.database
        offered = [*AUTOLOADED, *ON_REQUEST, *BUILT_IN, "scope", CPLINT]
        if library not in offered:
            from plp.grounding.cplint.tools import advice_on_library

            nearest = nearest_name(library, offered)
            hint = f"did you mean {nearest}?" if nearest else "there are " + ", ".join(offered)
            raise ProgramError(
                f"there is no library({library})", hint=advice_on_library(library) or hint
            )
        if library == "scope" and library not in database.files:
            database.files = {**database.files, library: {}}
            self.add_all(list(read_clauses(library_source(library), database.operators)))
        elif (library in ON_REQUEST or library == CPLINT) and library not in database.libraries:
            database.libraries += (library,)
            database.declarations += (Term("use_module", Term("library", library)),)
        for entry in imports if isinstance(imports, list) else []:
            alias = shaped(entry, "as", 2)
            if alias is not None:
                name, arity = indicator_of(alias.args[0])
                self._writer.add(bridge(name_in(alias.args[1]), name, arity, in_library=True))

    def _check_python_file(self, name: Value, user: _File) -> None:
        path = os.path.realpath(os.path.join(user.folder or ".", name_in(name)))
        if path not in self.database.settings.python_files:
            raise ProgramError(
                f"a program cannot run the Python file {name_in(name)} by itself",
                hint=f"if you trust the file, add --python {name_in(name)}",
            )

    def _read_file(self, path: str, imports: "Value | None", user: _File) -> None:
        if user.depth == MAX_NESTED_FILES:
            raise ProgramError(f"files consult each other more than {MAX_NESTED_FILES} deep")
        database, source = self.database, read_source(path)
        exported: dict[Indicator, str] = {}
        database.files = {**database.files, os.path.realpath(path): exported}
        file = _File(database.add_source(source), os.path.dirname(path), user.depth + 1)
        file.is_cplint = user.is_cplint
        clauses = self._clauses(source, file)
        first = next(clauses, None)
        header = shaped(first.args[0], "module", 2) if first and shaped(first, ":-", 1) else None
        if header is None:
            self._add_each([first] if first else [], file)
            self._add_each(clauses, file)
            return
        database.modules += (name_in(header.args[0]),)
        entries = [each for each in listed(header.args[1]) if not self._declare(each, file)]
        exports = [indicator_of(entry) for entry in entries]
        body = self._module_body(clauses, file)
        for indicator in exports + [each for clause in body for each in _defined(clause)]:
            if indicator not in QUESTIONS:
                file.names[indicator] = f"{name_in(header.args[0])}:{indicator[0]}"
        for indicator, name in imported_names(exports, imports).items():
            if not database.defines(database.store.functor_named(name, indicator[1])):
                file.names[indicator] = name
        exported.update({indicator: file.names[indicator] for indicator in exports})
        self._add_each(body, file)

    def _module_body(self, clauses: Iterator[Term], file: _File) -> list[Term]:
        """All the clauses, which must be known before any can be renamed."""
        body: list[Term] = []
        for clause in clauses:
            if shaped(clause, ":-", 1) and shaped(clause.args[0], "op", 3):
                self._add_each([clause], file)
            else:
                body.append(grammar_clause(clause) if shaped(clause, "-->", 2) else clause)
        return body


def _defined(clause: Term) -> list[Indicator]:
    if not shaped(clause, ":-", 1):
        return defined_by(as_lpad(clause) or clause)
    declared = shaped(clause.args[0], "dynamic", 1)
    return [indicator_of(each) for each in listed(declared.args[0])] if declared else []


def _position(clause: Value, file: _File) -> i64:
    if file.origin != NOWHERE and isinstance(clause, Term) and clause.offset >= 0:
        return file.origin + clause.offset
    return NOWHERE


def _path(name: Value, user: _File, extension: str) -> str:
    if user.folder is None:
        raise ProgramError(
            f"this program may not read files, such as {name_in(name)}",
            hint="load it from a file, or give plp.parse a folder",
        )
    if "\0" in name_in(name):
        raise ProgramError(f"{shown(name)} is not the name of a file")
    path = os.path.join(user.folder, name_in(name))
    needs_extension = not os.path.isfile(path) and os.path.isfile(path + extension)
    return path + extension if needs_extension else path
