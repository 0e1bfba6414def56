"""A source in cplint's dialect, as plain clauses and directives.

The *block* is what lies between `:- begin_lpad.` and `:- end_lpad.` The whole source is read before
any of it is loaded, since the depth bound names the predicates that the block defines.
"""

from typing import Any

from plp.errors import Note, ProgramError, Source, Span
from plp.grounding.clauses.database import Database
from plp.grounding.clauses.library import AUTOLOADED, BUILT_IN, CPLINT, CPLINT_ENGINES, VIOLATED
from plp.grounding.clauses.modules import renamed_clause
from plp.grounding.cplint.bodies import (
    from_library,
    mapped_goals,
    plain_goal,
    plain_grammar,
    plain_number,
    with_late_constraints,
)
from plp.grounding.cplint.heads import Site, plain_clauses, rule, variables_of, with_names
from plp.grounding.cplint.reader import SwiReader, unreadable
from plp.grounding.cplint.tools import advice_on
from plp.grounding.runtime.arithmetic import is_arithmetic
from plp.limits import Budget
from plp.syntax.shapes import Indicator, as_goal, operands, shaped, subgoals
from plp.syntax.statements import Statement, defined_by, listed
from plp.syntax.writer import shown
from plp.terms import Term, Value, compound, indicator, is_ground

_STEPS_PER_STATEMENT = 20
_DEFAULTS: dict[str, Any] = {
    "depth_bound": False,
    "depth": 5,
    "single_var": False,
    "epsilon_parsing": 1e-5,
    "prism_memoization": False,
}
_IDLE_SETTINGS = {
    **dict.fromkeys(("k", "min_error", "max_samples"), "give `plp sample` a count with -n"),
    **dict.fromkeys(("tabling", "bagof", "compiling"), "plp tables whatever needs it"),
}
_STARTS = ("pita", "mc", "viterbi", "kbest")
_BLOCK = {"begin_lpad": True, "begin_plp": True, "end_lpad": False, "end_plp": False}
# Libraries whose predicates are here already, or are named when they are called.
_PRESENT = [*CPLINT_ENGINES, *AUTOLOADED, *BUILT_IN]
_PRESENT += ["aggregate", "yall", "cplint_util", "clpr", "random"]
_IMPORTS = ("use_module", "ensure_loaded", "consult", "include")
# What is a directive even in the block, where PITA takes any other for a constraint.
_DECLARATIONS = ("dynamic", "discontiguous", "multifile", "op", "style_check", "set_prolog_flag")
_EVIDENCE = {("evidence", 1): "lpad_evidence", ("evidence", 2): "lpad_evidence"}
_SETTERS = ("set_pita", "set_mc", "set_sw")
_INTERNALS = ("sample_head", "get_var_n")


def translated(
    source: Source, engine: str, origin: int, database: Database, budget: Budget
) -> tuple[list[Term], list[Note]]:
    """The statements and the warnings. `engine` is the library that the source imports, if any."""
    translation = _Translation(source, engine, origin)
    for statement in SwiReader(source, database.operators, translation.defined).statements():
        budget.spend(_STEPS_PER_STATEMENT)
        try:
            translation.add(statement)
        except ProgramError as error:
            error.span = error.span or Span(source, statement.offset)
            raise
    return translation.finish(), translation.warnings


def _directive(name: str, *args: Value) -> Term:
    return Term(":-", Term(name, *args))


def _is_probability(head: Value) -> bool:
    """Whether a rule with this head is a constraint."""
    is_ratio = shaped(head, "/", 2) and is_ground(head) and is_arithmetic(head)
    return isinstance(head, (int, float)) or bool(is_ratio)


def _renamed(statement: Term, names: dict[Indicator, str]) -> Term:
    if not shaped(statement, ":-", 1):
        return renamed_clause(statement, names)
    if (marked := shaped(statement.args[0], "map_query", 1)) and isinstance(marked.args[0], Term):
        marked.args = (renamed_clause(marked.args[0], names),)
    return statement


class _Translation:
    def __init__(self, source: Source, engine: str, origin: int) -> None:
        self._source, self._engine, self._origin = source, engine, origin
        self._is_pita = engine not in ("", "mcintyre")
        self._settings = dict(_DEFAULTS)
        self._is_in_block = False
        self._offset = 0
        self._statements = [_directive("use_module", Term("library", CPLINT))]
        self.warnings: list[Note] = []
        self.defined: set[Indicator] = set()
        self._in_block: set[Indicator] = set()
        self._outside: dict[Indicator, int] = {}
        # Under the depth bound: the predicates that have rules, and those whose facts became rules.
        self._bounded: dict[Indicator, None] = {}
        self._recast: dict[Indicator, int] = {}
        self._utilities: dict[str, Term] = {}
        self._constraints: list[int] = []
        self._has_abducibles = False
        self._switches: set[str] = set()
        self._last_setting: int | None = None

    def add(self, statement: Term) -> None:
        self._offset = statement.offset
        if self._is_more_data(statement):
            self._statements.append(compound("::", statement.args[::-1], self._offset))
            return
        if indicator(statement) in ((":-", 1), ("?-", 1)):
            statements = self._directive(statement.args[0])
        elif indicator(statement) in (("map_query", 1), ("abducible", 1)):
            statements = self._maximised(statement.args[0], statement.name == "abducible")
        else:
            statements = self._clause(statement)
        for at, each in enumerate(statements):  # A clause is known by its position.
            each.offset = self._offset + at
            if shaped(each, ":-", 1) and (marked := shaped(each.args[0], "map_query", 1)):
                assert isinstance(marked.args[0], Term)
                marked.args[0].offset = each.offset
        self._statements += statements

    def _is_more_data(self, statement: Term) -> bool:
        """Whether it is one more `Fact:Probability` of the block, which needs nothing noted."""
        if statement.name != ":" or len(statement.args) != 2 or not self._is_in_block:
            return False
        fact, label = statement.args
        is_plain = type(label) is float and 0 <= label < 1 - self._settings["epsilon_parsing"]
        return is_plain and indicator(fact) in self._in_block and is_ground(fact)

    def finish(self) -> list[Term]:
        for name, arity in self._in_block & self._outside.keys() if self._is_pita else ():
            raise ProgramError(
                f"{name}/{arity} has clauses both inside and outside the LPAD",
                Span(self._source, self._outside[name, arity]),
                "PITA takes them for two predicates; rename one, or move this clause inside",
            )
        for offset in [] if self._has_abducibles else self._constraints:
            self._offset = offset
            self._warn("this constraint has no effect, since nothing is abducible in its source")
            self._statements = [each for each in self._statements if each.offset != offset]
        if self._last_setting is not None and not (self._engine or self.defined):
            self._offset = self._last_setting
            self._warn("this setting has no effect", "state it in the file that has the clauses")
        if names := {each: _EVIDENCE[each] for each in self._in_block & _EVIDENCE.keys()}:
            self._statements = [_renamed(each, names) for each in self._statements]
            self._bounded |= {(names[it], it[1]): None for it in names if it in self._bounded}
            self._bounded = {it: None for it in self._bounded if it not in names}
        return [*self._depth_bound(), *self._without_tools()]

    def _warn(self, message: str, hint: str = "") -> None:
        self.warnings.append(Note(message, Span(self._source, self._offset), hint))

    # Directives

    def _directive(self, directive: Value) -> list[Term]:
        goal = Term("consult", directive) if isinstance(directive, list) else as_goal(directive)
        name, args = (goal.name, goal.args) if goal else ("", ())
        if name in _BLOCK and not args:
            self._is_in_block = _BLOCK[name]
        elif name in _STARTS and not args:
            return []
        elif name in ("set_pita", "set_mc") and len(args) == 2:
            self._set(str(args[0]), args[1])
        elif name in ("action", "mcaction") and args:
            return [_directive("dynamic", each) for each in args]
        elif name == "table" and args:  # Older programs name the lattice of PITA's own argument.
            own = [each for each in listed(args[0]) if "lattice(or" not in str(each)]
            return [_directive("table", own)]
        elif name == "set_sw" and len(args) == 2:
            if (switch := shown(args[0])) in self._switches:
                raise ProgramError(f"the switch {switch} is set twice", hint="keep one set_sw")
            self._switches.add(switch)
            return [Term("$switch", *args)]
        elif name in _IMPORTS and args:
            return [it for each in listed(args[0]) for it in self._import(each, args[1:])]
        elif name == "," and all(
            indicator(it)[0] in (*_IMPORTS, *_SETTERS, *_STARTS) for it in operands(directive, ",")
        ):
            return [it for each in operands(directive, ",") for it in self._directive(each)]
        elif (
            self._is_in_block
            and self._is_pita
            and (
                indicator(directive) in self.defined
                or not (name in _DECLARATIONS or advice_on(name))
            )
        ):
            return self._constraint(VIOLATED, directive)
        else:
            return [Term(":-", self._body(directive, directive))]
        return []

    def _set(self, name: str, written: Value) -> None:
        if name in _IDLE_SETTINGS:
            self._warn(f"the setting {name} has no effect here", _IDLE_SETTINGS[name])
            return
        if name not in _DEFAULTS:
            hint = "there are " + ", ".join([*_DEFAULTS, *_IDLE_SETTINGS])
            raise ProgramError(f"there is no setting {name}", hint=hint)
        kind = type(_DEFAULTS[name])
        if kind is bool:
            if written not in ("true", "false"):
                raise ProgramError(f"{name} is true or false, not {shown(written)}")
        elif (
            not isinstance(written, (int, float))
            or not 0 <= written < 1e9
            or kind(written) != written
        ):
            number = "whole number" if kind is int else "number"
            raise ProgramError(f"{name} is a {number} from 0 to 1e9, not {shown(written)}")
        if name.startswith("depth") and not self._is_pita:
            raise ProgramError(f"{name} is a setting of the file that imports library(pita)")
        if name == "depth_bound" and self._in_block:
            raise ProgramError("depth_bound is set after clauses", hint="move it before them")
        self._last_setting = self._offset
        self._settings[name] = written == "true" if kind is bool else kind(written)

    def _import(self, what: Value, imports: tuple[Value, ...]) -> list[Term]:
        library = shaped(what, "library", 1)
        if library is None:
            if self._is_in_block and self._settings != _DEFAULTS:
                message = f"this file's settings would not hold for {shown(what)}"
                raise ProgramError(message, hint="put its clauses in this file")
            return [_directive("use_module", what, *imports)]
        if library.args[0] in _PRESENT:
            return []
        if not self._engine:
            return [_directive("use_module", what, *imports)]
        self._warn(f"there is no {shown(what)} here, so to call its predicates is an error")
        return []

    def _constraint(self, head: Value, body: Value) -> list[Term]:
        self._constraints.append(self._offset)
        return self._clause(Term(":-", head, body))

    # Clauses

    def _maximised(self, clause: Value, is_abducible: bool) -> list[Term]:
        self._has_abducibles |= is_abducible
        if is_abducible and indicator(clause) not in ((":", 2), ("::", 2)):
            if shaped(clause, ":-", 2):
                raise ProgramError("an abducible has no body", hint="call it from a rule")
            clause = Term("::", "abducible", clause)
        choice, *rules = self._clause(rule(clause))
        if shaped(choice, ":-", 1):
            return [choice, *rules]
        labels = Statement(choice).labels
        if not (labels and all(map(is_arithmetic, labels))):
            hint = "write a probability for each head, or list the values"
            raise ProgramError("map_query needs a clause whose heads are written out", hint=hint)
        return [_directive("map_query", choice), *rules]

    def _clause(self, statement: Term) -> list[Term]:
        if shaped(statement, "-->", 2):
            return [Term("-->", statement.args[0], plain_grammar(statement.args[1]))]
        is_rule = indicator(statement) in ((":-", 2), (":=", 2))
        if is_rule and any(shaped(goal, "msw", 2) for goal in subgoals(statement.args[1])):
            statement = rule(with_names(statement))
        head, body = statement.args if is_rule else (statement, "true")
        if is_rule and _is_probability(head):
            return self._constraint(Term("::", head, VIOLATED), body)
        if (decision := shaped(head, "decision", 1)) and self._is_in_block and self._is_pita:
            head = Term("::", "?", decision.args[0]) if is_ground(head) else head
        if isinstance(head, Term) and indicator(head) in (("=>", 2), ("utility", 2)):
            head = Term("utility", *head.args)
            is_plain = is_ground(head) and is_arithmetic(head.args[1])
            if is_plain and self._is_in_block and self._is_pita:
                return self._utility(
                    Term("utility", head.args[0], plain_number(head.args[1])), body
                )
        settings = self._settings["single_var"], self._settings["epsilon_parsing"]
        site = Site(self._origin + self._offset, self._is_in_block, *settings, self._warn)
        clauses = plain_clauses(head, self._body(body, statement) if is_rule else body, site)
        for clause in clauses:
            self._note(clause, is_rule)
        if "abducible" in Statement(clauses[0]).labels:
            self._has_abducibles, clauses[0] = True, _directive("map_query", clauses[0])
        return clauses

    def _utility(self, head: Term, body: Value) -> list[Term]:
        """PITA adds up all the utilities of a literal, equal ones too."""
        if body != "true":
            message = "PITA counts this utility whether or not its body holds"
            hint = "remove the body, or give the utility to an atom that has that body"
            return [rule(head, unreadable(message, hint, self._offset))]
        first = self._utilities.setdefault(str(head.args[0]), head)
        if first is not head:
            first.args = first.args[0], Term("+", first.args[1], head.args[1])
        return [head] if first is head else []

    def _note(self, clause: Term, is_rule: bool) -> None:
        for each in defined_by(clause):
            self.defined.add(each)
            if each in _EVIDENCE and self._engine and each not in self._in_block:
                self._note_evidence(each)
            if not self._is_in_block:
                self._outside.setdefault(each, self._offset)
                continue
            self._in_block.add(each)
            if shaped(clause, ":-", 2) and each != indicator(VIOLATED):
                if is_rule:
                    self._bounded[each] = None
                else:
                    self._recast[each] = self._offset

    def _note_evidence(self, named: Indicator) -> None:
        if self._is_in_block:
            message = f"evidence/{named[1]} observes nothing in an LPAD: it is {_EVIDENCE[named]}"
            self._warn(message, "to condition on it, move it after :- end_lpad.")
        elif named not in self._outside:
            self._warn(f"evidence/{named[1]} conditions every answer here, and none in cplint")

    def _body(self, body: Value, statement: Value) -> Value:
        def changed(goal: Term) -> Value:
            return self._switch(goal, statement) if shaped(goal, "msw", 2) else plain_goal(goal)

        return mapped_goals(with_late_constraints(body), changed)

    def _switch(self, call: Term, statement: Value) -> Value:
        """PITA tables its predicates, so that a call is new only if its clause's instance is."""
        if self._settings["prism_memoization"]:
            return from_library("switch_", [], *call.args)
        hint = "set prism_memoization to true, and give each use of a switch a name of its own"
        if not self._is_pita:
            message = "msw/2 draws anew at each call, which has no meaning in a possible world"
            return unreadable(message, hint, call.offset)
        message = "this msw/2 draws once for each instance of its clause, not anew at each call"
        self._warn(message, hint)
        instance = [self._origin + call.offset, *variables_of(statement)]
        return from_library("switch_", instance, *call.args)

    # The whole source

    def _depth_bound(self) -> list[Term]:
        if not self._settings["depth_bound"]:
            return []
        for name, arity in self._recast.keys() & self._bounded.keys():
            raise ProgramError(
                f"this fact of {name}/{arity} would count towards the depth, as its rules do",
                Span(self._source, self._recast[name, arity]),
                "give the fact a predicate of its own",
            )
        counted: list[Value] = [Term("/", *each) for each in self._bounded]
        bound = _directive("depth_bound", self._settings["depth"], counted)
        return [self._statements.pop(0), bound]

    def _without_tools(self) -> list[Term]:
        """The statements, less the directives that need cplint's own tools."""
        rules = [each for each in self._statements if shaped(each, ":-", 2)]
        for each in rules:
            each.args = each.args[0], mapped_goals(each.args[1], self._unless_transformed)
        needs: dict[Indicator, str] = {}

        def need(body: Value) -> str:
            for goal in subgoals(body):
                if goal.name == "$unreadable":
                    return str(goal.args[0])
                if indicator(goal) not in self.defined and advice_on(goal.name):
                    return f"{goal.name}/{len(goal.args)} has no meaning here"
                if indicator(goal) in needs:
                    return needs[indicator(goal)]
            return ""

        kept, known = list[Term](), -1
        while known < (known := len(needs)):
            for each in rules:
                if cause := need(each.args[1]):
                    needs.setdefault(indicator(each.args[0]), cause)
        for each in self._statements:
            if not shaped(each, ":-", 1):
                kept.append(each)
                continue
            goal = each.args[0]
            later = shaped(goal, "initialization", 1) or shaped(goal, "initialization", 2)
            if cause := need(later.args[0] if later else goal):
                self._offset = each.offset
                self._warn(f"this directive is left out: {cause}", advice_on(indicator(goal)[0]))
            else:
                kept.append(each)
        return kept

    def _unless_transformed(self, goal: Term) -> Value:
        """`clause/2` would find nothing under the arguments that cplint adds to a predicate."""
        head = as_goal(goal.args[0]) if shaped(goal, "clause", 2) else None
        if head is None:
            return goal
        name, arity = indicator(head)
        is_internal = any(each.name in _INTERNALS for each in subgoals(goal.args[1]))
        is_longer = (name, arity) not in self.defined and name in dict(self._in_block)
        if not (is_internal or is_longer):
            return goal
        message = f"this clause/2 reads cplint's own translation of {name}, which is not made here"
        return unreadable(message, "clause/3 gives a head, its body and its label", goal.offset)
