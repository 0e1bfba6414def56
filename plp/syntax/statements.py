"""The parts of a statement: its labels, heads and body, and the predicates that it names."""

from typing import final

from plp.errors import ProgramError
from plp.syntax.shapes import Indicator, as_goal, operands, shaped, substituted, variable_names
from plp.syntax.writer import shown
from plp.terms import Term, Value, Var, is_ground

QUESTIONS = (("query", 1), ("evidence", 1), ("evidence", 2))


@final
class Statement:
    """A clause taken apart: `Label::Head; ... :- Body`. A certain one has a head and no label."""

    def __init__(self, term: Value) -> None:
        rule = shaped(term, ":-", 2)
        self.body: Value = rule.args[1] if rule else "true"
        self.heads: list[Value] = []
        self.labels: list[Value] = []
        alternatives = operands(rule.args[0] if rule else term, ";")
        for alternative in alternatives:
            labelled = shaped(alternative, "::", 2)
            if labelled is not None:
                self.labels.append(labelled.args[0])
                self.heads.append(labelled.args[1])
            elif len(alternatives) == 1:
                self.heads.append(alternative)
            else:
                raise ProgramError(
                    f"the head {shown(alternative)} has no probability",
                    hint="each head of a disjunction needs one, as in 0.3::a; 0.7::b",
                )
        for label in self.labels:
            if isinstance(label, Term) and label.name == "nn":
                self.labels, self.heads = neural_heads(label, self.heads, self.body)


def negated_head(head: Value) -> "Value | None":
    negation = shaped(head, "\\+", 1) or shaped(head, "not", 1)
    return negation.args[0] if negation else None


def defined_by(clause: Term) -> list[Indicator]:
    heads = [as_goal(negated_head(head) or head) for head in Statement(clause).heads]
    return [(head.name, len(head.args)) for head in heads if head is not None]


def indicator_of(value: Value) -> Indicator:
    """Read `name/2`, or `name//2` for a grammar rule, as a name and an arity."""
    term = shaped(value, "/", 2) or shaped(value, "//", 2)
    if term is not None:
        name, arity = as_goal(term.args[0]), term.args[1]
        if name is not None and not name.args and isinstance(arity, int) and arity >= 0:
            return name.name, arity + (2 if term.name == "//" else 0)
    raise ProgramError(f"{shown(value)} does not name a predicate", hint="write name/arity")


def listed(value: Value) -> list[Value]:
    """The items of `[a, b]` or `a, b`."""
    return value if isinstance(value, list) else operands(value, ",")


def neural_heads(label: Term, heads: list[Value], body: Value) -> tuple[list[Value], list[Value]]:
    """The labels and heads that `nn(Network, Inputs, Y, Values) :: Head` stands for.

    There is a head for each value of Y, and its label has that value's number in the place of both.
    The label of a neural fact, `nn(Network, Inputs)`, stays as it is. The head of an embedding,
    `nn(Network, Inputs, Y)`, is certain, and has `tensor(nn(Network, Inputs))` for Y.
    """
    forms = "write nn(net, [X]) :: p(X), or nn(net, [X], Y, [a, b]) :: p(X, Y)"
    if not 2 <= len(label.args) <= 4 or not isinstance(label.args[1], (list, Var)):
        raise ProgramError(f"{shown(label)} is not a neural label", hint=forms)
    if len(heads) > 1:
        raise ProgramError("a neural head cannot be part of a disjunction", hint=forms)
    if len(label.args) == 2:
        return [label], heads
    head, (network, inputs, output) = heads[0], label.args[:3]
    name = output.name if isinstance(output, Var) else "_"
    if name == "_" or name not in variable_names(head) or name in variable_names([inputs, body]):
        message = f"the network's output {shown(output)} must be a variable of the head alone"
        raise ProgramError(message, hint=forms)
    if len(label.args) == 3:
        return [], [substituted(head, {name: Term("tensor", Term("nn", network, inputs))})]
    values = label.args[3]
    if not isinstance(values, list) or len(values) < 2 or not is_ground(values):
        message = f"a network chooses from a list of two or more values, not {shown(values)}"
        raise ProgramError(message, hint=forms)
    return (
        [Term("nn", network, inputs, number) for number in range(len(values))],
        [substituted(head, {name: value}) for value in values],
    )
