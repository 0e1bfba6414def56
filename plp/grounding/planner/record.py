"""What the planner tells the user: the plans that run, and the slow shapes that it must leave."""

from plp.errors import Note
from plp.grounding.clauses.plans import Mode
from plp.grounding.planner.catalogue import Catalogue
from plp.grounding.planner.rules import Rule, clause_of, key, leaves
from plp.grounding.storage.kinds import FREE, UNKNOWN
from plp.syntax.shapes import Indicator
from plp.syntax.writer import shown, write_atom, write_clause
from plp.terms import Term, compound

_MOST_ADVICE = 3
_MARKS = {FREE: "-", UNKNOWN: "?"}


class Record:
    """Writes to the watch, whose advice goes with the error at a limit."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._watch = catalogue.budget.watch
        self._shown: set[Indicator] = set()

    def plan(self, name: str, mode: Mode, rules: list[Rule], gains: list[str]) -> None:
        """List the rules that run for a mode, and then the auxiliary predicates that are new."""
        lines, catalogue = self._watch.plan, self._catalogue
        if lines is None:
            return
        lines.append(f"% {_call(name, mode)}: {', '.join(gains)}")
        rules = [rule._replace(head=compound(name, rule.head.args)) for rule in rules]
        for rule in rules:
            clause = clause_of(rule)
            lines.append(
                write_clause(clause if rule.body else clause.args[0], catalogue.database.operators)
            )
            inside = [
                each
                for goal in leaves(rule.body)
                for each in [goal, *(catalogue.gathered(goal) or [])]
            ]
            for called in map(key, inside):
                if called in catalogue.definitions and called not in self._shown:
                    self._shown.add(called)
                    definition = catalogue.definitions[called]
                    rules += definition.code or definition.rules
                    if definition.stored:
                        lines.append(
                            f"% {write_atom(called[0])} has the other clauses, as they are."
                        )

    def turned_back(self, name: str, mode: Mode) -> None:
        if self._watch.plan is not None:
            self._watch.plan.append(f"% {_call(name, mode)}: turned back, as its calls overlap")

    def seen_order(self, indicator: Indicator, gains: list[str], position: int) -> None:
        name, arity = indicator
        self._advise(
            f"this call sees the order or the number of the proofs of {name}/{arity},"
            f" which therefore runs without {' and '.join(gains)}",
            position,
            "if only its answers matter, gather them with setof/3 or aggregate_all/3",
        )

    def abandoned(self, cause: str, position: int) -> None:
        if self._watch.plan is not None:
            self._watch.plan[:] = [
                f"% Every clause runs as it is written, since the program {cause}."
            ]
        self._advise(
            f"every clause runs as it is written, since this goal {cause} and would show a plan",
            position,
            "remove it, or move it to a directive",
        )

    def effect(self, position: int) -> None:
        self._advise(
            "this goal has an effect, so its predicate and all that call it run as written",
            position,
            "remove it, or move it to a directive",
        )

    def fixed_order(self, goal: Term, position: int) -> None:
        written = clause_of(Rule(goal, [goal])).args[1]
        self._advise(
            f"this clause keeps its slow order, since {shown(written)}"
            " may throw an error, not end, or depend on what is bound",
            goal.offset + 1 or position,
            "move that goal after those that join its variables",
        )

    def whole_list(self, goal: Term, position: int) -> None:
        self._advise(
            "this goal gives a list for each world, since the later goals need the whole of it",
            goal.offset + 1 or position,
            "read the list once from its front, and keep only a count, a sum or other small values",
        )

    def growing_list(self, rule: Rule) -> None:
        self._advise(
            "each way through this recursion gathers a list of its own, so no calls are shared",
            rule.position,
            "drop a list of visited nodes, since cycles end by themselves; "
            "build any other list in the head, or keep a count in its place",
        )

    def unturned(self, rule: Rule) -> None:
        self._advise(
            "each call of this recursion has its own copy of all the answers below it",
            rule.position,
            "put the recursive call first, or put it last and pass its outputs on unchanged",
        )

    def _advise(self, message: str, position: int, hint: str) -> None:
        note, advice = (
            Note(message, self._catalogue.database.span(position), hint),
            self._watch.advice,
        )
        if note.span and note not in advice and len(advice) < _MOST_ADVICE:
            advice.append(note)


def _call(name: str, mode: Mode) -> str:
    marks = ",".join(_MARKS.get(kind, "+") for kind in mode)
    return write_atom(name) + (marks and f"({marks})")
