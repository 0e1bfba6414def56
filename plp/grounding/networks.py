"""A network in a program: its tables, the atoms that stand for its variables, and its clauses.

Writing a clause for each row takes longer than most questions do. So a program that holds nothing
else starts as an *outline*, in which each state is a plain fact. Grounding that names the answers
and the evidence, and the tables give the numbers.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from plp.errors import ProgramError
from plp.grounding.clauses.bodies import CONSTRUCTS
from plp.grounding.clauses.code import INHIBITORS, USER, key_of
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.declarations import declared_markov_network
from plp.grounding.garbage import CollectorPaused
from plp.grounding.program import Program, add_clauses
from plp.grounding.question import Grounding
from plp.grounding.runtime.runtime import Solver
from plp.grounding.storage.store import Store
from plp.limits import Budget
from plp.syntax.reserved import RESERVED
from plp.syntax.shapes import Indicator, shaped
from plp.syntax.statements import QUESTIONS, indicator_of, listed
from plp.terms import Value

if TYPE_CHECKING:
    from plp.grounding.data.networks.clauses import NamedNetwork

# Names that a predicate of one argument cannot have, or that would give it another meaning.
_RESERVED = {name for name, arity in [*RESERVED, *CONSTRUCTS, *QUESTIONS] if arity == 1}


class Deferred:
    """The whole program that an outline stands for, which is made when it is first called for."""

    def __init__(self, make: Callable[[Budget], Program]) -> None:
        self._make = make
        self._program: Program | None = None

    def __call__(self, budget: Budget) -> Program:
        if self._program is None:
            budget.watch.begin("reading")
            self._program = self._make(budget)
        return self._program

    def with_clauses(self, clauses: list[Value], solver: Solver) -> Deferred:
        return Deferred(lambda budget: add_clauses(self(budget), clauses, budget, solver))


class LoadedNetwork:
    """A network, which knows whether a program still defines its variables as its tables do."""

    def __init__(self, named: NamedNetwork, intact_in: Program | None = None) -> None:
        self.named = named
        self._definitions = intact_in and _definitions(named, intact_in.database)

    def add_to(self, program: Program, budget: Budget, solver: Solver) -> Program:
        with CollectorPaused():
            extended = self._with(program, self.named.clauses(budget), budget, solver)
        if not any(_definitions(self.named, program.database)):
            self._definitions = _definitions(self.named, extended.database)
        return extended

    def outline(self, program: Program, budget: Budget, solver: Solver) -> Program:
        with CollectorPaused():
            return self._with(program, self.named.outline(), budget, solver)

    def is_intact_in(self, program: Program) -> bool:
        return _definitions(self.named, program.database) == self._definitions

    def _with(
        self, program: Program, clauses: list[Value], budget: Budget, solver: Solver
    ) -> Program:
        extended = add_clauses(program, clauses, budget, solver)
        return Program(extended.database, extended.warnings + self.named.warnings)


def is_changed_by(grounding: Grounding, named: NamedNetwork, program: Program) -> bool:
    """Whether a rule for `query` or `evidence` asserted or retracted a clause of the network."""
    return _definitions(named, grounding.database) != _definitions(named, program.database)


def _definitions(named: NamedNetwork, database: Database) -> list[object]:
    """A layer of the database copies a predicate in order to change it."""
    store = Store(database.store)
    functors = [store.functor_named(*indicator) for indicator in named.indicators()]
    spaces = USER, INHIBITORS
    return [database.predicate(key_of(each, space)) for each in functors for space in spaces]


def load_network(
    program: Program, path: str, budget: Budget, solver: Solver
) -> tuple[Program, LoadedNetwork, Deferred | None]:
    """The program with a network. It is an outline if there is a `Deferred`."""
    from plp.grounding.data.networks.clauses import NamedNetwork
    from plp.grounding.data.networks.files import read_network

    with CollectorPaused():
        network = LoadedNetwork(NamedNetwork(read_network(path, budget), _RESERVED))
    if program.database.predicates() or program.database.declarations:
        return network.add_to(program, budget, solver), network, None
    whole = Deferred(lambda budget: network.add_to(program, budget, solver))
    return network.outline(program, budget, solver), network, whole


def declared_networks(program: Program) -> list[set[Indicator]]:
    """For each `bayesian_network` directive, the predicates that are its variables."""
    declarations = (shaped(each, "bayesian_network", 1) for each in program.database.declarations)
    return [set(map(indicator_of, listed(each.args[0]))) for each in declarations if each]


class MarkovDirective:
    """The goal that every world is conditioned on.

    Its probability times `e ** log_scale` is the partition function.
    """

    def __init__(self, factors: Value, log_scale: float) -> None:
        self.factors = factors
        self.log_scale = log_scale


def markov_directive(program: Program) -> MarkovDirective | None:
    if (directive := declared_markov_network(program.database)) is None:
        return None
    factors, log_scale = directive.args
    assert isinstance(log_scale, (int, float))
    return MarkovDirective(factors, log_scale)


def refuse_markov_network(program: Program, task: str) -> None:
    """For a task whose numbers would be those of the choices, before the factors weigh them."""
    if declared_markov_network(program.database) is not None:
        hint = "query, mpe, map, dt, bounds and samples of the queries all work on one"
        raise ProgramError(f"{task} is not defined for a Markov network", hint=hint)
