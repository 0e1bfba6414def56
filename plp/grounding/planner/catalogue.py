"""The predicates that the planner knows: the program's, the libraries' and its own.

A predicate is *opened* into rules if that can be done faithfully. Cuts become if-then-elses, a
label becomes a last goal that makes the choice, and a call that passes a closure becomes one of a
copy that has it built in. Data stays as it is stored, and any other predicate is opaque.
"""

from typing import NamedTuple

from plp.grounding.builtins.registry import CHANGES, PRINTS, UNCERTAIN
from plp.grounding.clauses import code
from plp.grounding.clauses.code import LIBRARY, NOWHERE, USER, Clause, key_of, space_of
from plp.grounding.clauses.database import Database, Predicate
from plp.grounding.clauses.listing import statement_at
from plp.grounding.clauses.plans import AUXILIARY_MARK
from plp.grounding.machine import procedures
from plp.grounding.machine.analysis import Analyser
from plp.grounding.machine.policy import TablingPolicy
from plp.grounding.machine.procedures import OPEN, Linker, Procedure
from plp.grounding.planner import normal
from plp.grounding.planner.normal import Opaque
from plp.grounding.planner.rules import (
    CONTROL,
    EITHER,
    Goals,
    Rule,
    control,
    fresh,
    key,
    leaves,
    parts,
    renamed_apart,
    rewritten,
    variables,
    variant_key,
)
from plp.grounding.planner.stored import SafeLabels, Stored
from plp.limits import Budget
from plp.syntax.shapes import Indicator, as_goal, rename_goals, subgoals
from plp.syntax.statements import Statement
from plp.terms import Term, Value, Var, compound

# Bounds on the planner's own work. What lies beyond them runs as it is written.
_MOST_OPENED = 400
_MOST_RULES = 48
_MOST_GOALS = 256
_MOST_COPIES = 64
_FEW_RULES = 3


class Definition:
    """An auxiliary predicate. Where it has `code`, that runs, and its `rules` only describe it.

    One that is `final` is neither planned nor unfolded. One that is `pinned` has only one mode.
    """

    def __init__(self, tabled: bool = False, final: bool = False, pinned: bool = False) -> None:
        self.rules: list[Rule] = []
        self.code: list[Rule] = []
        self.stored: Stored | None = None
        self.tabled, self.final, self.pinned = tabled, final, pinned


class ChoiceShape(NamedTuple):
    """Of a labelled clause's variables: those that must be ground, and any that is its label."""

    required: list[int]
    label: int | None
    has_sound_labels: bool


class Catalogue:
    """Looks predicates up by name, as a clause of the program would."""

    def __init__(self, database: Database, budget: Budget, has_weight_function: bool) -> None:
        self.database = database = database.layer()
        self.budget = budget
        self.definitions: dict[Indicator, Definition] = {}
        self.choices: dict[int, ChoiceShape] = {}
        # The auxiliary predicates that have an uncertain closure built in.
        self.specialised: set[Indicator] = set()
        self._labels = SafeLabels(database.settings.normalize, has_weight_function)
        self._linker = Linker(database)
        self._analyser = Analyser(self._linker, database.store, budget, TablingPolicy())
        self._opened: dict[Indicator, list[Rule] | Stored | None] = {}
        self._names: dict[object, str] = {}
        self._copies = 0
        self._reach: dict[Indicator, set[Indicator]] = {}

    def procedure(self, indicator: Indicator, space: int = USER) -> Procedure:
        found = self._linker.get(key_of(self.database.store.functor_named(*indicator), space))
        if found.component < 0:
            self._analyser.analyse(found)
        return found

    def is_given(self, indicator: Indicator) -> bool:
        """Whether the name means the builtin or the library's predicate, and not the host's."""
        own = self.database.defines(self.database.store.functor_named(*indicator))
        return not own and indicator not in self.database.settings.predicates

    def rules(self, indicator: Indicator) -> list[Rule] | None:
        found = self._look_up(indicator)
        return found if isinstance(found, list) else None

    def stored(self, indicator: Indicator) -> Stored | None:
        found = self._look_up(indicator)
        return found if isinstance(found, Stored) else None

    def is_table(self, indicator: Indicator) -> bool:
        """Whether it has only ground facts, so that an answer has as many proofs in any mode."""
        stored = self.stored(indicator)
        return stored is not None and not stored.predicate.rules

    def question(self, goal: Value) -> Goals:
        goals = self._direct(goal)
        if Term("!") in goals or any(
            self.procedure(each).has_any(CHANGES | PRINTS) for each in self.callees(goals)
        ):
            raise Opaque
        return self._specialised(goals)

    def effect_position(self, indicator: Indicator) -> int:
        """Where its own clauses write or change the program, if anywhere."""
        for rule in self.procedure(indicator).predicate.rules:
            for goal in rule.goals:
                callee = self._linker.get(goal.key) if goal.op == code.CALL else None
                if callee and callee.builtin and callee.has_any(CHANGES | PRINTS):
                    return goal.position
        return NOWHERE

    def is_final(self, indicator: Indicator) -> bool:
        return indicator in self.definitions and self.definitions[indicator].final

    def is_pinned(self, indicator: Indicator) -> bool:
        return indicator in self.definitions and self.definitions[indicator].pinned

    def gathered(self, goal: Term) -> Goals | None:
        """The goals whose solutions this one gathers, if it is `findall` or one of its kin."""
        if key(goal) not in normal.GATHERING or not self.is_given(key(goal)):
            return None
        try:
            return self._direct(normal.without_quantifiers(goal.args[1])[1])
        except Opaque:
            return [Term("call", goal.args[1])]

    def shape(self, rule: Rule) -> tuple[object, ...]:
        """What is the same for rules that differ only in their atoms, as the rows of a table do.

        Such rules bind alike, cost the same, and gain from the same rewrites.
        """
        outline: list[Value] = []
        for goal in [rule.head, *rule.body]:
            if key(goal) in CONTROL or key(goal) in normal.GATHERING:
                outline.append(goal)
            elif key(goal) == ("$choose", 3) and isinstance(number := goal.args[0], int):
                outline.append([repr(self.choices[number]), goal.args[2]])
            else:
                outline.append([goal.name, *["" if isinstance(a, str) else a for a in goal.args]])
        return variant_key(outline)

    def by_shape(self, rules: list[Rule]) -> list[list[Rule]]:
        if len(rules) <= _FEW_RULES:
            return [[rule] for rule in rules]
        groups: dict[object, list[Rule]] = {}
        for rule in rules:
            groups.setdefault(self.shape(rule), []).append(rule)
        return [*groups.values()]

    # The call graph

    def callees(self, goals: Goals) -> set[Indicator]:
        found = set()
        for goal in leaves(goals):
            found |= {key(goal)} | self.callees(self.gathered(goal) or [])
        return found

    def reach(self, indicator: Indicator) -> set[Indicator]:
        """What a predicate calls, in one step or more."""
        if indicator not in self._reach:
            reached, pending = set[Indicator](), [indicator]
            while pending:
                bodies = [goal for rule in self.rules(pending.pop()) or [] for goal in rule.body]
                pending += (new := self.callees(bodies) - reached)
                reached |= new
            self._reach[indicator] = reached
        return self._reach[indicator]

    def reach_of(self, goals: Goals) -> set[Indicator]:
        direct = self.callees(goals)
        return direct.union(*map(self.reach, direct))

    def is_recursive(self, indicator: Indicator) -> bool:
        return indicator in self.reach(indicator)

    def is_uncertain(self, goals: Goals) -> bool:
        for indicator in self.reach_of(goals):
            if stored := self.stored(indicator):
                if self.procedure(self.database.indicator(stored.predicate.key)).has_any(UNCERTAIN):
                    return True
            elif self.rules(indicator) is None and self.procedure(indicator).has_any(UNCERTAIN):
                return True
        return False

    # Auxiliary predicates

    def declare(self, stem: str, arity: int, definition: Definition) -> str:
        name = f"{stem.partition(AUXILIARY_MARK)[0]}{AUXILIARY_MARK}{len(self.definitions) + 1}"
        while not self.is_given((name, arity)):
            name += "0"
        self.definitions[name, arity] = definition
        return name

    def name_for(self, purpose: object, stem: str, arity: int) -> str:
        """The name of the one predicate for a purpose, which is declared at first without rules."""
        if purpose not in self._names:
            self._names[purpose] = self.declare(stem, arity, Definition())
        return self._names[purpose]

    def named(self, stem: str, rules: list[Rule], tabled: bool = False, final: bool = False) -> str:
        """A predicate with these rules, whatever their heads are called."""
        definition = Definition(tabled, final)
        name = self.declare(stem, len(rules[0].head.args), definition)
        definition.rules = [rule._replace(head=compound(name, rule.head.args)) for rule in rules]
        return name

    def define(
        self, stem: str, args: list[Value], goals: Goals, code: list[Goals] | None = None
    ) -> Term:
        """A call of a tabled predicate with this body. Those that are variants are one."""
        known = variant_key([args, [*goals], [[*body] for body in code or []]])
        if known not in self._names:
            head, bodies = compound(stem, tuple(args)), [goals]
            while len(bodies[-1]) == 1 and key(bodies[-1][0]) == EITHER:
                bodies += parts(bodies.pop()[0])
            rules = [Rule(head, body) for body in bodies]
            name = self._names[known] = self.named(stem, rules, tabled=True, final=code is not None)
            head = compound(name, head.args)
            self.definitions[key(head)].code = [Rule(head, body) for body in code or []]
        return compound(self._names[known], tuple(args))

    def from_library(self, goal: Term) -> Term:
        """A goal that calls the library's predicate, whatever the program defines."""
        procedure = self.procedure(key(goal), LIBRARY)
        if procedure is self.procedure(key(goal)) or (
            procedure.kind != procedures.CLAUSES and self.is_given(key(goal))
        ):
            return goal
        if procedure.kind != procedures.CLAUSES:
            raise Opaque
        if key(goal) not in self._names:
            definition = Definition()
            self._names[key(goal)] = name = self.declare(*key(goal), definition)
            try:
                rules = self._all_rules(procedure.predicate)
            except Opaque:
                wrapped = compound(goal.name, tuple(fresh() for _ in goal.args))
                rules = [Rule(wrapped, [Term("$library", wrapped)])]
            definition.rules = [
                each._replace(head=compound(name, each.head.args)) for each in rules
            ]
        return compound(self._names[key(goal)], goal.args, goal.offset)

    # Opening a predicate

    def _look_up(self, indicator: Indicator) -> list[Rule] | Stored | None:
        if definition := self.definitions.get(indicator):
            return definition.stored or definition.rules
        if indicator not in self._opened:
            self._opened[indicator] = None
            try:
                self._opened[indicator] = self._open(indicator)
            except Opaque:
                return None
        return self._opened[indicator]

    def _open(self, indicator: Indicator) -> list[Rule] | Stored:
        procedure = self.procedure(indicator)
        predicate = procedure.predicate
        if procedure.kind != procedures.CLAUSES or space_of(predicate.key) not in (USER, LIBRARY):
            raise Opaque
        if procedure.has_any(CHANGES | PRINTS) or procedure.qualifies or predicate.uncached:
            raise Opaque
        if any(rule.has_values for rule in predicate.rules):
            raise Opaque
        general = [rule for rule in predicate.rules if rule.has_body and rule.has_variables()]
        if self._is_small(predicate):
            return self._all_rules(predicate)
        if not general:
            return Stored(predicate, self.database, self._labels)
        if len(general) > _MOST_RULES or any(rule.cut_slot >= 0 for rule in predicate.rules):
            raise Opaque
        rules = [rule for clause in general for rule in self._rules_of(clause, predicate)]
        stated_key = key_of(procedure.functor, code.STATED)
        rest = predicate.without(stated_key, [clause.position for clause in general])
        if rest.size:
            definition = Definition(final=True)
            definition.stored = Stored(rest, self.database, self._labels)
            name = self.declare(*indicator, definition)
            args = tuple(fresh() for _ in range(predicate.arity))
            rules.insert(0, Rule(compound(indicator[0], args), [compound(name, args)]))
        return rules

    def _is_small(self, predicate: Predicate) -> bool:
        """Whether it is code, all of whose clauses can be written out."""
        if not predicate.rules or predicate.size > _MOST_RULES:
            return False
        clauses = [clause for block in predicate.blocks for clause in block.clauses]
        return not any(
            clause is code.WEIGHTED_FACT or (clause.annotation and not clause.has_body)
            for clause in clauses
        )

    def _all_rules(self, predicate: Predicate) -> list[Rule]:
        rules: list[Rule] = []
        for block in predicate.blocks:
            for row, clause in enumerate(block.clauses):
                if clause is code.FACT:
                    fact = as_goal(statement_at(self.database.store, predicate, block, row))
                    assert fact is not None
                    rules.append(Rule(fact, [], block.position(row)))
                else:
                    rules += self._rules_of(clause, predicate, block.head_number(row))
        return normal.without_cuts(rules, self._is_certain)

    def _is_certain(self, goals: Goals) -> bool:
        called = [self.procedure(key(each)) for goal in goals for each in subgoals(goal)]
        return not any(procedure.has_any(UNCERTAIN | OPEN) for procedure in called)

    def _rules_of(self, clause: Clause, predicate: Predicate, only: int = -1) -> list[Rule]:
        """The clause's rule for each head that is the predicate's, or for one."""
        self.budget.spend(1000 + 200 * len(clause.goals))
        if len(self._opened) > _MOST_OPENED or len(clause.goals) > _MOST_GOALS:
            raise Opaque
        is_library = space_of(predicate.key) == LIBRARY
        position = NOWHERE if is_library else clause.position
        statement, indicator = normal.statement_of(clause, position), self._indicator(predicate)
        if not is_library and self._loops_through_control(clause, indicator):
            raise Opaque
        body = self._in_library(statement.body) if is_library else statement.body
        goals = normal.with_private_variables(self._direct(body), statement, self.is_given)
        goals = self._specialised(goals)
        rules: list[Rule] = []
        for number, head in enumerate(map(as_goal, statement.heads)):
            if head is not None and key(head) == indicator and only in (-1, number):
                choice = [self._choice(clause, statement, number)] if statement.labels else []
                rules.append(Rule(head, goals + choice, position))
        if not rules:
            raise Opaque
        return rules

    def _indicator(self, predicate: Predicate) -> Indicator:
        return self.database.indicator(predicate.key)

    def _direct(self, body: Value) -> Goals:
        return normal.normal_goals(body, self.is_given)

    def _loops_through_control(self, clause: Clause, indicator: Indicator) -> bool:
        """A plan would change the atoms that the error about such a loop names."""
        component = self.procedure(indicator).component
        return any(
            (goal.enclosed or goal.prunable) and self._linker.get(goal.key).component == component
            for goal in clause.goals
            if goal.op == code.CALL
        )

    def _in_library(self, body: Value) -> Value:
        renamed = {key(goal): self.from_library(goal).name for goal in subgoals(body)}
        return rename_goals(body, renamed)

    def _choice(self, clause: Clause, statement: Statement, head: int) -> Term:
        """The goal that picks a head. The choice is known by the clause's variables, in order."""
        annotation = clause.annotation
        assert annotation is not None
        named = variables([statement.heads, statement.labels, statement.body])
        slots = annotation.instance_slots.to_list()
        written = [str(each).partition("$")[0] for each in named]
        if written != [clause.names[slot] for slot in slots] or not clause.goals:
            raise Opaque
        required = [at for at, slot in enumerate(slots) if slot in annotation.required_slots]
        is_passed = len(statement.labels) == 1 and isinstance(statement.labels[0], Var)
        label = named.index(statement.labels[0]) if is_passed else None
        number = clause.goals[0].number
        self.choices[number] = ChoiceShape(required, label, self._labels.are_sound(annotation))
        return compound("$choose", (number, head, Term("values", *named)), clause.position - 1)

    # Closures

    def _specialised(self, goals: Goals) -> Goals:
        result = []
        for goal in goals:
            if inside := parts(goal):
                result.append(control(key(goal), *map(self._specialised, inside)))
            else:
                result.append(self._with_closure(goal))
        return result

    def _with_closure(self, goal: Term) -> Term:
        """A call of a copy of the goal's predicate, if it calls an argument that is known."""
        if key(goal) not in self.definitions and not self.procedure(key(goal)).has_any(OPEN):
            return goal
        closures = [at for at, arg in enumerate(goal.args) if as_goal(arg)]
        rules = (self.rules(key(goal)) or []) if closures else []
        place = next((at for at in closures if self._calls(key(goal), at, set())), None)
        if place is None or not all(isinstance(rule.head.args[place], Var) for rule in rules):
            return goal
        closure = as_goal(goal.args[place])
        assert closure is not None
        known = (key(goal), place, key(closure))
        if known not in self._names:
            self._copies += 1
            if self._copies > _MOST_COPIES:
                return goal
            definition, arity = Definition(), len(goal.args) - 1 + len(closure.args)
            self._names[known] = name = self.declare(goal.name, arity, definition)
            definition.rules = [self._built_in(rule, place, closure, name) for rule in rules]
            self.specialised.add((name, arity))
        args = (*closure.args, *goal.args[:place], *goal.args[place + 1 :])
        return compound(self._names[known], args, goal.offset)

    def _calls(self, indicator: Indicator, place: int, seen: set[tuple[Indicator, int]]) -> bool:
        """Whether the predicate calls this argument, itself or by passing it on."""
        if (indicator, place) in seen:
            return False
        seen.add((indicator, place))
        for rule in self.rules(indicator) or []:
            for goal in leaves(rule.body) if isinstance(rule.head.args[place], Var) else []:
                for at, arg in enumerate(goal.args):
                    if isinstance(arg, Var) and arg == rule.head.args[place]:
                        if (goal.name, at) == ("call", 0) or self._calls(key(goal), at, seen):
                            return True
        return False

    def _built_in(self, rule: Rule, place: int, closure: Term, name: str) -> Rule:
        rule, own = renamed_apart(rule), tuple(fresh() for _ in closure.args)
        binding: dict[str, Value] = {str(rule.head.args[place]): compound(closure.name, own)}
        args = rewritten(rule.head, binding).args
        body = normal.with_known_calls([rewritten(goal, binding) for goal in rule.body])
        head = compound(name, (*own, *args[:place], *args[place + 1 :]))
        return Rule(head, self._specialised(body), rule.position)
