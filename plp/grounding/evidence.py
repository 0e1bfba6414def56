"""What a question is conditioned on: the program's evidence and observations, and what is given."""

from mypy_extensions import i64

from plp.errors import EvidenceError
from plp.grounding.clauses.code import NOWHERE, USER, space_of
from plp.grounding.clauses.declarations import declared_markov_network
from plp.grounding.machine.machine import BY_CLAUSE, SOME_INSTANCE, Machine
from plp.grounding.runtime.bags import Bag
from plp.grounding.runtime.observations import Observations, is_soft, refuse_unread_evidence
from plp.grounding.storage.cells import Cells
from plp.grounding.storage.values import decode
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, compound


def declared(machine: Machine, name: str, arity: int) -> Bag:
    """The instances of `query` or `evidence` that have a proof."""
    return _instances(machine, Term(name, *[Var() for _ in range(arity)]))


def observe(machine: Machine, given: list[Value]) -> Observations:
    """A Markov network's factors come first, and what is given comes last."""
    database, observed = machine.database, Observations(machine, machine.solve)
    refuse_unread_evidence(database)
    goals = [int(database.encode(goal)) for goal in given]
    cut_offs = _count_cut_offs(machine)
    readings = _readings(machine) if database.is_actual else {}
    observed.may_lack_some = _count_cut_offs(machine) != cut_offs
    for reading, position in [*readings.items(), *[(goal, NOWHERE) for goal in goals]]:
        observed.pin(reading, position)
    if markov := declared_markov_network(database):
        _observe_some(machine, observed, database.encode(markov.args[0]))
    for reading, position in readings.items():
        observed.add_likelihood(reading, position)
    for arity in [1, 2] if database.is_actual else []:
        _observe_stated(machine, observed, arity)
    for goal in goals:
        if not observed.add_likelihood(goal, NOWHERE):
            _observe_some(machine, observed, goal)
    return observed


def _instances(machine: Machine, goal: Term) -> Bag:
    if not machine.database.defines(machine.store.functor_named(goal.name, len(goal.args))):
        return Bag(machine.proof)
    return machine.run(machine.database.encode(goal), NOWHERE, BY_CLAUSE)


def _readings(machine: Machine) -> dict[int, int]:
    """The position of each instance of `observation/2` whose atom has a distribution."""
    database, readings = machine.database, dict[int, int]()
    for predicate in database.predicates() if database.named("observation", 2) else []:
        if predicate.has_distribution and space_of(predicate.key) == USER:
            name, arity = database.indicator(predicate.key)
            atom = compound(name, tuple([Var() for _ in range(arity)]))
            stated = _instances(machine, Term("observation", atom, Var())).distinct()
            for index in range(stated.count()):
                _refuse_if_uncertain(machine, stated, index)
                readings[stated.items[index]] = stated.positions[index]
    return readings


def _observe_stated(machine: Machine, observed: Observations, arity: int) -> None:
    store, cut_offs = machine.store, _count_cut_offs(machine)
    stated, soft = declared(machine, "evidence", arity).distinct(), dict[int, int]()
    observed.may_lack_some |= _count_cut_offs(machine) != cut_offs
    for index in range(stated.count()):
        statement, position = stated.items[index], stated.positions[index]
        truth = decode(store, store.arg(statement, 1)) if arity == 2 else "true"
        if is_soft(store, statement):
            _refuse_if_uncertain(machine, stated, index)
            soft[statement] = position
        elif truth == "true" or truth == "false":
            observed.add(store.arg(statement, 0), truth == "true", position)
        else:
            raise EvidenceError(
                f"evidence is true or false, but this is {shown(truth)}",
                machine.database.span(position),
                "observe the value of a distribution as in observation(level, 3), and any other "
                "as an argument, as in evidence(level(3))",
            )
    for report in _reports(machine) if soft else []:
        observed.add_likelihood(report, soft[report])


def _reports(machine: Machine) -> list[int]:
    """Soft evidence, once for each proof: two witnesses who agree say more than one."""
    report = Term("evidence", Var("Goal"), Term("likelihood", Var("IfTrue"), Var("IfFalse")))
    goal = machine.database.encode(Term("findall", report, report, Var()))
    reports, heap = Cells(), machine.heap
    heap.walk_list(machine.store.arg(machine.solve(goal).items[0], 2), reports)
    return [int(heap.freeze(heap.thaw(each))) for each in reports]


def _refuse_if_uncertain(machine: Machine, stated: Bag, index: i64) -> None:
    if stated.uncertain_literals(index):
        raise EvidenceError(
            f"{shown(decode(machine.store, stated.items[index]))} is stated in some worlds only",
            machine.database.span(stated.positions[index]),
            "what was observed is certain; put the uncertainty in the clauses that explain it",
        )


def _observe_some(machine: Machine, observed: Observations, goal: i64) -> None:
    observed.add_some(goal, machine.solve(goal, NOWHERE, SOME_INSTANCE), NOWHERE)


def _count_cut_offs(machine: Machine) -> i64:
    return 0 if machine.depth_limit is None else machine.depth_limit.count
