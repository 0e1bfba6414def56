"""Heads of the form `H:P`, which are an LPAD's where `P` is a label, and a scope's otherwise.

The clause alone decides. Where `P` is a variable that could be bound to either, the clause is both.
"""

from plp.grounding.runtime.arithmetic import is_arithmetic
from plp.lineage.weights import is_probability
from plp.syntax.reserved import DISTRIBUTIONS, RESERVED
from plp.syntax.shapes import DATA, argument_roles, operands, shaped, subgoals, variable_names
from plp.terms import Term, Value, Var, compound, indicator, joined


def as_lpad(rule: Term) -> Term | None:
    """The rule with its labels in front, or None if it is not an LPAD's."""
    if len(rule.args) != 2:
        return None
    heads = operands(rule.args[0] if rule.name == ":-" else rule, ";")
    body = rule.args[1] if rule.name == ":-" else "true"
    pairs = [shaped(head, ":", 2) for head in heads]
    if not any(pair and _has_label(pair, body, len(heads) > 1) for pair in pairs):
        return None
    for index, pair in enumerate(pairs):
        if pair is not None:
            heads[index] = Term("::", pair.args[1], pair.args[0])
    return compound(":-", (joined(";", heads), body), rule.offset)


def may_be_scoped(rule: Term) -> bool:
    """Whether an LPAD's rule reads as a scope's too, as `s:X :- member(X, Goals)` does."""
    pair = shaped(rule.args[0], ":", 2) if rule.name == ":-" else None
    if pair is None or not isinstance(pair.args[1], Var):
        return False
    results = [goal.args[0] for goal in subgoals(rule.args[1]) if shaped(goal, "is", 2)]
    return pair.args[1].name not in variable_names([pair.args[0], *results])


def _has_label(pair: Term, body: Value, is_disjunct: bool) -> bool:
    head, label = pair.args
    if is_disjunct:
        return True
    if not indicator(head)[0] or indicator(head) in RESERVED:
        return False
    if isinstance(label, Var):
        return label.name in variable_names([head, body]) and not _is_called(label, body)
    if isinstance(label, (int, float)):
        return is_probability(float(max(-1, min(2, label))))
    if isinstance(label, Term) and (indicator(label) in DISTRIBUTIONS or label.name == "t"):
        is_learned = label.args[:1] == (Var("_"),)
        names = variable_names(label) if label.name == "t" and not is_learned else []
        return bool(label.args) and not names and all(map(is_arithmetic, label.args))
    return isinstance(label, Term) and bool(label.args) and is_arithmetic(label)


def _is_called(variable: Var, body: Value) -> bool:
    for goal in subgoals(Term("call", body)):
        roles = [DATA, 0] if shaped(goal, ":", 2) else argument_roles(goal.name, len(goal.args))
        if (variable, 0) in zip(goal.args, roles, strict=True):
            return True
    return False
