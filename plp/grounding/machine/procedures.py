"""What each name calls: the program's clauses, a builtin, or a predicate of a library."""

from typing import Final, final

from mypy_extensions import i64

from plp.arrays import Ints
from plp.grounding.builtins.catalogue import find_builtin
from plp.grounding.builtins.registry import UNCERTAIN, Builtin
from plp.grounding.clauses import code
from plp.grounding.clauses.bodies import CONSTRUCTS
from plp.grounding.clauses.code import LIBRARY, USER, functor_in, key_of, space_of
from plp.grounding.clauses.database import Database, Predicate
from plp.grounding.clauses.distributions import (
    CASES,
    case_clause,
    distribution_clauses,
    refuse_circles,
)
from plp.grounding.clauses.library import (
    AUTOLOADED,
    BUILT_IN,
    CPLINT,
    MEASURES,
    ON_REQUEST,
    definitions,
)
from plp.grounding.clauses.plans import Auxiliary, Planning
from plp.grounding.clauses.statements import ClauseWriter
from plp.grounding.storage.cells import ABSENT, CellMap, arity_of, cells_of, functor_of, name_of
from plp.grounding.storage.rows import Rows
from plp.grounding.storage.store import COLON
from plp.syntax.reserved import CALLERS

# Kinds of procedure
CLAUSES: Final = 0
BUILTIN: Final = 1
CALLER: Final = 2
CONSTRUCT: Final = 3
MISSING: Final = 4

# Traits, beside those of builtins. A procedure has the traits of all that it reaches.
OPEN: Final = 1 << 8  # It calls goals that are only known when it runs.
RANDOM: Final = 1 << 9  # It is UNCERTAIN, and not only through labels of 0.

# Depth-first calls within one family belong to one activation. A recursive component is a family.
NO_FAMILY: Final = 0
GENERAL_FAMILY: Final = 1

_INTERNAL: Final = (*ON_REQUEST, MEASURES)
_MODULES: Final = ("user", *AUTOLOADED, *ON_REQUEST, *BUILT_IN)


@final
class Procedure:
    """A predicate as one machine calls it, with what the analysis has found out about it."""

    def __init__(self, number: i64, kind: i64, predicate: Predicate) -> None:
        self.number: Final = number
        self.kind: Final = kind
        self.functor: Final = functor_in(predicate.key)
        self.predicate = predicate
        self.builtin: Builtin | None = None
        self.callees: list[Procedure] = []
        self.traits: i64 = OPEN if kind == CALLER else 0
        self.component: i64 = ABSENT
        self.family: i64 = GENERAL_FAMILY
        self.recursive = False
        self.tabled = False
        # Tabled only because it was seen to repeat itself.
        self.switched = False
        # Not tabled where its first solutions may be all that is needed.
        self.lazy = False
        # Tabled only to merge the certain proofs of a plan, and so not there either.
        self.only_projects = False
        # Tabled where a tabled clause calls it, which spares repeated work and repeated answers.
        self.memoized = False
        # Whether the rules of a ground answer are the same however the predicate is called.
        self.steadfast = False
        # The tabled calls, each with the number of its table.
        self.calls: Final = Rows(predicate.arity)
        # A mode is the set of a call's ground arguments, if the others are distinct variables.
        # ABSENT stands for all other calls. Only a steadfast procedure keeps its modes.
        self.modes: Final = Ints()
        # The calls that were answered from the table of a more general one.
        self.subsumed_calls: i64 = 0
        # Whether it is `Module:Goal`, perhaps with more arguments.
        self.qualifies = False
        # Whether the planner may have a plan for it.
        self.plannable = False
        # Whether it is the planner's own. If so it may need tables, and may have to stay unseen.
        self.auxiliary = self.needs_tables = self.hidden = False
        # For a version under a limit on depth: its own, and whether that is past the limit.
        self.depth: i64 = ABSENT
        self.is_cut_off = False

    def has_disjoint_tables(self) -> bool:
        """Whether no ground atom can be an answer in two of its tables."""
        return self.modes.size == 1 and self.modes[0] != ABSENT and self.has_own_atoms()

    def has_any(self, traits: i64) -> bool:
        return self.traits & traits != 0

    def may_be_tabled(self) -> bool:
        return self.predicate.has_bodies and not self.predicate.uncached

    def has_own_atoms(self) -> bool:
        """Whether its answers are atoms that the user knows."""
        space = space_of(self.predicate.key)
        return space != code.CAUSES and space != code.INHIBITORS and not self.hidden


@final
class Linker:
    """Finds the procedure that a key names."""

    def __init__(self, database: Database, planner: Planning | None = None) -> None:
        self._database: Final = database
        self._planner: Final = planner
        self.all: Final[list[Procedure]] = []
        self._numbers = CellMap()
        # Frames of tables and questions carry this number, which stands for no predicate.
        self._latest = self._add(MISSING, Predicate(0))
        self._latest.family = NO_FAMILY
        self._latest_key: i64 = ABSENT

    def get(self, key: i64) -> Procedure:
        """The key's procedure. The latest is kept at hand, since a recursion asks for it again."""
        if key != self._latest_key:
            self._latest = self._look_up(key)
            self._latest_key = key
        return self._latest

    def _look_up(self, key: i64) -> Procedure:
        number = self._numbers.get(key)
        if number != ABSENT:
            return self.all[number]
        procedure = self._find(key)
        self._numbers.put(key, procedure.number)
        if name_of(procedure.functor) == COLON and procedure.predicate.arity >= 2:
            procedure.qualifies = True
            procedure.traits |= OPEN
        return procedure

    def qualified(self, module: i64, functor: i64) -> Procedure | None:
        """What `Module:Goal` calls, or None if the atom `module` is a scope and not a module."""
        database, store = self._database, self._database.store
        name, is_own = store.text(module), store.text(module) in database.modules
        if not (is_own or name in _MODULES) or self._is_scope(module):
            return None
        key = key_of(functor, LIBRARY)
        if is_own or name == "user":
            private = store.functor_named(f"{name}:{store.name(functor)}", arity_of(functor))
            key = key_of(private, USER)
        found = self.get(key)
        return self.get(key_of(functor, USER)) if found.kind == MISSING else found

    def _is_scope(self, name: i64) -> bool:
        scoped = self._database.predicate(key_of(functor_of(COLON, 2), USER))
        key, blocks = cells_of([name]), scoped.blocks if scoped else []
        return any(block.rows.index(1).first(block.rows, key) != ABSENT for block in blocks)

    def version_of(self, tabled: Procedure, depth: i64, is_cut_off: bool) -> Procedure:
        """A procedure with the same clauses, which shares neither tables nor atoms with it."""
        version = self._add(CLAUSES, tabled.predicate)
        version.depth, version.is_cut_off, version.tabled = depth, is_cut_off, True
        version.callees, version.traits = tabled.callees, tabled.traits
        version.component, version.family = tabled.component, tabled.family
        version.lazy, version.only_projects = tabled.lazy, tabled.only_projects
        version.auxiliary, version.hidden = tabled.auxiliary, tabled.hidden
        version.plannable = tabled.plannable and not is_cut_off
        return version

    def changed(self, key: i64, only_facts: bool) -> None:
        number, predicate = self._numbers.get(key), self._database.predicate(key)
        if number == ABSENT or predicate is None:
            return
        procedure = self.all[number]
        if only_facts and procedure.kind == CLAUSES and procedure.predicate.key == key:
            procedure.predicate = predicate
        else:
            self.forget()

    def forget(self) -> None:
        self._numbers = CellMap()
        self._latest_key = ABSENT

    def _add(self, kind: i64, predicate: Predicate) -> Procedure:
        self.all.append(Procedure(len(self.all), kind, predicate))
        return self.all[-1]

    def _find(self, key: i64) -> Procedure:
        database, functor, space = self._database, functor_in(key), space_of(key)
        if space == code.CAUSES:
            causes = (database.predicate(key_of(functor, USER)) or Predicate(key)).copy(key)
            return self._add(CLAUSES, causes)
        inhibited = database.predicate(key_of(functor, code.INHIBITED)) if space == USER else None
        predicate = inhibited or database.predicate(key)
        if predicate is not None:
            procedure = self._add(CLAUSES, predicate)
            is_own = predicate.key == key_of(functor, USER)
            procedure.plannable = self._planner is not None and is_own and predicate.has_bodies
            return procedure
        name, arity = database.store.name(functor), arity_of(functor)
        auxiliary = None if self._planner is None else self._planner.auxiliary((name, arity))
        if auxiliary is not None:
            return self._from_planner(functor, auxiliary)
        builtin = find_builtin(database.settings if space == USER else None, name, arity)
        if builtin is not None:
            procedure = self._add(BUILTIN, Predicate(key))
            procedure.builtin = builtin
            procedure.traits = builtin.traits | (RANDOM if builtin.traits & UNCERTAIN else 0)
            return procedure
        if name in CALLERS and arity > 0:
            return self._add(CALLER, Predicate(key))
        if (name, arity) in CONSTRUCTS:
            return self._add(CONSTRUCT, Predicate(key))
        return self._from_library(key, name, arity)

    def _from_planner(self, functor: i64, auxiliary: Auxiliary) -> Procedure:
        database, key = self._database, key_of(functor, code.PLANNED)
        if auxiliary.stated is None and database.predicate(key) is None:
            writer = ClauseWriter(database, code.PLANNED)
            writer.origin = code.NOWHERE + 1
            for clause in auxiliary.clauses:
                writer.add(clause)
        procedure = self._add(CLAUSES, auxiliary.stated or database.writable(key))
        procedure.auxiliary, procedure.needs_tables = True, auxiliary.tabled
        procedure.plannable, procedure.hidden = not auxiliary.final, auxiliary.hidden
        return procedure

    def _from_library(self, key: i64, name: str, arity: int) -> Procedure:
        database, is_internal = self._database, space_of(key) == LIBRARY
        if name == CASES:
            return self._cases(functor_in(key))
        libraries = database.libraries + AUTOLOADED + (_INTERNAL if is_internal else ())
        for library in libraries if is_internal or not name.endswith("_") else ():
            clauses = definitions(library, name).get(arity)
            if clauses is not None:
                library_key = key_of(functor_in(key), LIBRARY)
                if database.predicate(library_key) is None:
                    writer = ClauseWriter(database, LIBRARY)
                    for clause in clauses:
                        writer.add(clause)
                procedure = self._find(key) if is_internal else self.get(library_key)
                procedure.hidden = library == MEASURES or library == CPLINT
                return procedure
        return self._add(MISSING, Predicate(key))

    def _cases(self, functor: i64) -> Procedure:
        """It is derived anew only if the clauses that have distributions have changed."""
        database, key = self._database, key_of(functor, code.PLANNED)
        clauses, cases = distribution_clauses(database), database.predicate(key)
        if cases is None or [it.position for it in cases.rules] != [it.position for it in clauses]:
            refuse_circles(database, clauses)
            cases, writer = database.replace(key), ClauseWriter(database, code.PLANNED)
            for clause in clauses:
                writer.add_at(case_clause(database, clause), clause.position)
        procedure = self._add(CLAUSES, cases)
        procedure.hidden = True
        return procedure
