"""What an intervention implies for the other values of a multi-valued variable.

The heads of a ground annotated disjunction are values of one variable, so to set one true sets the
others false. A row of a table may leave values out, so the disjunctions that have one of those
others are followed in turn. They may as well be about something else, and just share a head. So a
head that is reached in this way counts only if it never holds together with the atom that is set.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from plp.errors import ProgramError
from plp.grounding.inspection import Inspector
from plp.grounding.intervention import Setting, twin_programs
from plp.grounding.networks import declared_networks
from plp.grounding.program import Program
from plp.inference.context import Context
from plp.inference.goals import grounded
from plp.inference.marginals import marginals, solve
from plp.limits import Budget
from plp.syntax.shapes import Indicator, as_goal
from plp.syntax.statements import Statement, negated_head
from plp.terms import Term, Value, indicator, is_ground, is_instance

_STEPS_PER_HEAD = 50


def completed(program: Program, settings: list[Setting], budget: Budget) -> list[Setting]:
    """The settings, and those that they imply."""
    disjunctions = _Disjunctions(program, twin_programs(program, settings)[1], budget)
    settings = settings + list(_remaining_states(program, settings, disjunctions))
    true = {setting.atom for setting in settings if setting.holds}
    implied: dict[Term, Setting] = {}
    for atom, _, span, _ in (setting for setting in settings if setting.holds):
        for other in _other_values(program, atom, true, disjunctions, budget):
            if other in true:
                message = f"{atom} and {other} are values of one variable, and cannot both be set"
                raise ProgramError(message, span, "set one of them")
            implied[other] = Setting(other, False, span)
    return settings + list(implied.values())


class _Disjunctions:
    """Finds the ground disjunctions that have an atom as a head."""

    def __init__(self, program: Program, changed: Program, budget: Budget) -> None:
        self._program = program
        self._inspector = Inspector(changed, lambda: budget, solve)
        self._budget = budget
        # For each predicate that was looked at: the heads with variables, and their statements.
        self._general: dict[Indicator, list[tuple[Term, Statement]]] = {}
        self._ground: dict[Term, list[frozenset[Term]]] = defaultdict(list)
        self._indexed: set[frozenset[Term]] = set()

    def fellow_heads(self, atoms: Iterable[Term]) -> set[Term]:
        """All heads of those disjunctions. Where they have variables, the body binds them."""
        found: set[frozenset[Term]] = set()
        for atom in atoms:
            if indicator(atom) not in self._general:
                self._index(indicator(atom))
            found.update(self._ground[atom])
            for head, statement in self._general[indicator(atom)]:
                self._budget.spend(_STEPS_PER_HEAD)
                if is_instance(atom, head):
                    goal = Term(",", Term("=", head, atom), statement.body)
                    solutions = self._inspector.solutions(statement.heads, goal)
                    found.update(_atoms(solutions.instance(at)) for at in range(len(solutions)))
        return set().union(*found)

    def has_clause_for(self, atom: Term) -> bool:
        return next(self._inspector.candidates(atom), None) is not None

    def _index(self, named: Indicator) -> None:
        self._general[named] = []
        for clause in self._program.labelled_clauses(named):
            if len(clause.labels) < 2:
                continue
            statement = Statement(clause.statement)
            heads = _atoms(statement.heads)
            self._budget.spend(_STEPS_PER_HEAD * len(heads))
            if not is_ground(statement.heads):
                own = [head for head in heads if indicator(head) == named]
                self._general[named] += [(head, statement) for head in own]
            elif heads not in self._indexed:  # The rows of a table have the same heads.
                self._indexed.add(heads)
                for head in heads:
                    self._ground[head].append(heads)


def _atoms(heads: Value) -> frozenset[Term]:
    """Those in a list of heads that are no inhibitors."""
    assert isinstance(heads, list)
    goals = (as_goal(head) for head in heads if negated_head(head) is None)
    return frozenset(goal for goal in goals if goal is not None)


def _other_values(
    program: Program, atom: Term, true: set[Term], disjunctions: _Disjunctions, budget: Budget
) -> list[Term]:
    """The other values of the atom's variable. One that is set true counts only if exclusive."""
    seen = disjunctions.fellow_heads([atom]) | {atom}
    latest = [*(seen - true), *_never_with(program, atom, (seen & true) - {atom}, budget)]
    values: list[Term] = []
    while latest:
        values += latest
        reached = disjunctions.fellow_heads(filter(is_ground, latest)) - seen
        seen |= reached
        latest = _never_with(program, atom, set(filter(is_ground, reached)), budget)
    return sorted(values, key=str)


def _never_with(program: Program, atom: Term, others: set[Term], budget: Budget) -> list[Term]:
    """Those that hold with the atom in no world, without settings or evidence."""
    if not others:
        return []
    goals = [Term(",", atom, other) for other in sorted(others, key=str)]
    grounding = grounded(twin_programs(program, [])[1], goals, None, True, budget, _any_decision)
    found = marginals(grounding.lineage, grounding.answers, grounding.evidence, Context.of(budget))
    zeros = (at for at in range(grounding.answers.size) if found.probability(at).is_zero())
    never = set(map(grounding.answer_value, zeros))
    return [other for other in others if Term(",", atom, other) in never]


def _any_decision(labels: list[Value]) -> list[float] | None:
    """Weights under which a decision may go either way."""
    count = max(len(labels), 2)
    return [1 / count] * count if "?" in labels else None


def _remaining_states(
    program: Program, settings: list[Setting], disjunctions: _Disjunctions
) -> Iterator[Setting]:
    """A network's variable always has a state. If some are set false, it takes the one left."""
    variables = set().union(*declared_networks(program))
    for atom, _, span, _ in settings:
        if indicator(atom) in variables and not disjunctions.has_clause_for(atom):
            raise ProgramError(f"{atom} cannot be set: {atom.name} has no such state", span)
    variables -= {indicator(setting.atom) for setting in settings if setting.holds}
    for atom, _, span, _ in settings:
        if indicator(atom) in variables and is_ground(atom):
            variables.remove(indicator(atom))
            left = [
                state
                for state in sorted(disjunctions.fellow_heads([atom]), key=str)
                if not any(is_instance(state, setting.atom) for setting in settings)
            ]
            if len(left) > 1:
                message = f"setting {atom} false leaves open which state {atom.name} has"
                raise ProgramError(message, span, f"set one of {', '.join(map(str, left))}")
            yield from (Setting(state, True, span) for state in left)
