"""Goals that stand for other goals: `forall`, `findall` and the aggregates.

Everything that gathers solutions is spelt with `'$collect'(Kind, Template, Goal)`, which fills a
bag, and the builtins that reshape that bag and turn it into lists (`builtins/gathering.py`).
"""

from collections import Counter
from typing import Final, final

from plp.syntax.shapes import (
    GATHERERS,
    Indicator,
    conjunction,
    leaf_goals,
    name_anonymous,
    shaped,
    variable_names,
)
from plp.terms import Term, Value, Var, indicator, prepend, subterms

# Expansions whose names ProbLog leaves free, so that a program's own definition wins.
REPLACEABLE: Final[set[Indicator]] = {
    ("bagof", 3),
    ("setof", 3),
    ("aggregate_all", 3),
    ("ignore", 1),
    ("catch", 3),
    ("^", 2),
}
# The name of a reader that only compares its list with [].
EMPTINESS: Final = "$emptiness"
_COMPARISONS: Final = ("=", "\\=", "==", "\\==")
_ANY_ITEMS: Final = prepend([Var("_")], Var("_"))
_BLIND_TO_DUPLICATES: Final = [{"sort"}, {EMPTINESS}, {"sort", EMPTINESS}]
_LIST_SECOND: Final = ("max_member", "min_member")
_CONNECTIVES: Final = {(",", 2), (";", 2), ("->", 2), ("*->", 2), ("\\+", 1), ("not", 1)}
# For each aggregate: the kind of its bag, and the predicate that folds its list.
_AGGREGATES: Final = {
    ("bag", 1): ("ordered_atoms", ""),
    ("set", 1): ("answers", ""),
    ("count", 1): ("atoms", "length"),
    ("sum", 1): ("atoms", "sum_list"),
    ("max", 1): ("answers", "max_list"),
    ("min", 1): ("answers", "min_list"),
    ("max", 2): ("ordered_answers", "max_by_"),
    ("min", 2): ("ordered_answers", "min_by_"),
}


def _library(name: str, *args: Value) -> Value:
    return Term("$library", Term(name, *args))


@final
class Expander:
    """Expands the goals of one clause, and names the variables that this takes."""

    def __init__(self) -> None:
        self._count = 0

    def _temporary(self) -> Var:
        self._count += 1
        return Var(f"${self._count}")

    def _anonymous(self) -> Var:
        self._count += 1
        return Var(f"_${self._count}")

    def expand(self, goal: Term, readers: list[Value]) -> Value:
        """The goal that a control construct or a gathering goal stands for.

        `readers` names the predicates that read the goal's list, if nothing else sees it.
        """
        name, args = goal.name, goal.args
        if name == "ignore":
            return Term(";", Term("->", args[0], "true"), "true")
        if name == "forall":
            return Term("\\+", Term(",", args[0], Term("\\+", args[1])))
        if name == "*->":
            return Term(",", Term("call", args[0]), args[1])
        if name == ";":
            soft_cut = args[0]
            assert isinstance(soft_cut, Term)
            otherwise = Term(",", Term("\\+", soft_cut.args[0]), args[1])
            return Term(";", Term(",", soft_cut, "true"), otherwise)
        if name == "^":
            return Term("call", args[1]) if isinstance(args[1], Var) else args[1]
        if name in GATHERERS:
            return conjunction(self._gather(name, args[0], args[1], args[2], readers))
        if name == "aggregate_all" or name == "$aggregate_by":
            return self._aggregate_all(args[0], args[1], args[2], name == "$aggregate_by")
        assert name == "$aggregate"
        return conjunction(self._aggregate(args[0], args[1], args[2], args[3], args[4]))

    def _gather(
        self, name: str, template: Value, goal: Value, result: Value, readers: list[Value]
    ) -> list[Value]:
        if name == "findall":
            is_set = {each for each in readers if isinstance(each, str)} in _BLIND_TO_DUPLICATES
            kind = "proofs_to_sort" if is_set else "proofs_to_measure" if readers else "proofs"
            return [Term("$collect", kind, template, goal), Term("$lists", result, readers)]
        if name == "$grouped" and isinstance(template, Term):
            return self._grouped(template.args[0], template.args[1], goal, result, readers)
        goal, key = name_anonymous(goal, self._anonymous), self._temporary()
        lists = Term("$lists" if name == "all_or_none" else "$filled_lists", result, readers)
        if name == "all" or name == "all_or_none":
            collect = Term("$collect", "ordered_answers", Term("-", key, template), goal)
            return [_library("term_variables", goal, key), collect, "$distinct", "$values", lists]
        kind = "proofs" if name == "bagof" else "answers"
        return [
            Term("$free_variables", template, goal, key),
            Term("$collect", kind, Term("-", key, template), goal),
            "true" if name == "bagof" else "$sorted",
            Term("$group", key),
            lists,
        ]

    def _aggregate(
        self, function: Value, value: Value, group: Value, goal: Value, result: Value
    ) -> list[Value]:
        items = self._temporary()
        apply = (
            Term(function, items, result)
            if isinstance(function, str)
            else Term("call", function, items, result)
        )
        return [*self._grouped(group, value, goal, items, [function]), apply]

    def _grouped(
        self, group: Value, value: Value, goal: Value, items: Value, readers: list[Value]
    ) -> list[Value]:
        """For each group, the values as `all/3` has them."""
        goal, group = name_anonymous(goal, self._anonymous), name_anonymous(group, self._anonymous)
        binding = self._temporary()
        return [
            _library("term_variables", goal, binding),
            Term("$collect", "ordered_answers", Term("-", group, Term("-", binding, value)), goal),
            "$distinct",
            Term("$group", group),
            "$values",
            Term("$filled_lists", items, readers),
        ]

    def _aggregate_all(self, spec: Value, goal: Value, result: Value, by_group: bool) -> Value:
        """`by_group`, there is a result for each value of the free variables, as in `bagof`."""
        if isinstance(spec, Var):
            return Term("$aggregate_all", spec, goal, result)
        spec = Term("count", "true") if spec == "count" else spec
        if not isinstance(spec, Term) or indicator(spec) not in _AGGREGATES:
            return Term("$bad_aggregate", spec)
        kind, fold = _AGGREGATES[indicator(spec)]
        key, number, items = self._temporary(), self._temporary(), self._temporary()
        goal = name_anonymous(goal, self._anonymous) if by_group else goal
        item, proof = "true" if spec.name == "count" else spec.args[0], goal
        if spec.name in ("sum", "max", "min"):
            proof = Term(",", goal, Term("is", number, item))
            item = Term(spec.name, number, spec.args[1]) if len(spec.args) == 2 else number
        steps: list[Value] = [Term("$collect", kind, item, proof)]
        if by_group:
            collect = Term("$collect", kind, Term("-", key, item), proof)
            steps = [Term("$free_variables", spec, goal, key), collect, Term("$group", key)]
        steps += ["$sorted"] if spec.name == "set" else []
        lists = "$filled_lists" if by_group else "$lists"
        if not fold:
            return conjunction([*steps, Term(lists, result, [])])
        folding = [Term(lists, items, [_library(fold)]), _library(fold, items, result)]
        return conjunction(steps + folding)


def occurrences(clause: Value) -> dict[str, int]:
    """How often each variable occurs. A plan's choice has them all, but reads none."""
    counts = Counter(variable_names(clause))
    counts.subtract(
        variable_names([each for each in subterms(clause) if shaped(each, "$choose", 3)])
    )
    return dict(counts)


def list_readers(goals: list[Value], index: int, counts: dict[str, int]) -> list[Value]:
    """The names of the later goals that read the list that `goals[index]` ends with.

    There are none unless each other occurrence of the list is the list argument of such a goal.
    Where that goal is `sort`, the readers of the sorted list follow, in a list.
    """
    producer = goals[index]
    assert isinstance(producer, Term)
    items = producer.args[-1]
    if not isinstance(items, Var):
        return []
    leaves = leaf_goals(goals[index + 1 :], _CONNECTIVES)
    later = [goal for goal in leaves if isinstance(goal, Term)]
    readers = [goal for goal in later if items.name != "_" and _reads(goal, items)]
    if len(readers) + 1 != counts.get(items.name):
        return []
    names: list[Value] = []
    for reader in readers:
        is_test = reader.name in _COMPARISONS and reader.args[1] in ([], _ANY_ITEMS)
        names.append(EMPTINESS if is_test else reader.name)
    if names == ["sort"] and producer.name != "sort":
        for place in range(index + 1, len(goals)):
            if goals[place] is readers[0]:
                names.append(list_readers(goals, place, counts))
    return names


def _reads(goal: Term, items: Var) -> bool:
    return len(goal.args) == 2 and goal.args[1 if goal.name in _LIST_SECOND else 0] == items
