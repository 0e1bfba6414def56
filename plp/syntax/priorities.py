"""A flat run of operands and operators to one term, by Dijkstra's shunting yard."""

from plp.syntax.constants import negative
from plp.syntax.lexer import Lexer, Token
from plp.syntax.operators import Operator
from plp.syntax.reserved import DISTRIBUTIONS
from plp.terms import Term, Value, compound, indicator


def resolve(tokens: list[Token], lexer: Lexer) -> Token:
    """The term that the tokens spell. The grammar has seen to it that they alternate properly."""
    operands: list[Token] = []
    waiting: list[Token] = []
    for token in tokens:
        operator = token.operator
        if operator is None:
            operands.append(token)
            continue
        while operator.left >= 0 and waiting:
            before = _operator_of(waiting[-1])
            if operator.priority <= before.right:
                break
            if before.priority > operator.left:
                first, second = waiting[-1].value, token.value
                hint = "write < - with a space" if second == "<-" else "add brackets"
                message = f"the priorities of {first} and {second} clash"
                raise lexer.error(message, token.start, hint)
            _apply(waiting.pop(), operands)
        if operator.right >= 0:
            waiting.append(token)
        else:
            _apply(token, operands)
    while waiting:
        _apply(waiting.pop(), operands)
    return operands[0]


def placed(token: Token) -> Value:
    """The token's value, with an atom made a `Term` so that it keeps its offset."""
    value = token.value
    return compound(value, (), token.start) if isinstance(value, str) else value


def _operator_of(token: Token) -> Operator:
    operator = token.operator
    assert operator is not None
    return operator


def _is_atom(value: Value) -> bool:
    """Whether it could be a head, and is not arithmetic such as `1/3`."""
    return any(each.isalnum() for each in indicator(value)[0])


def _may_be_label(value: Value) -> bool:
    if not isinstance(value, Term):
        return True
    return not value.name.isidentifier() or (value.name in ("t", "nn") and bool(value.args))


def _apply(token: Token, operands: list[Token]) -> None:
    operator = _operator_of(token)
    first = last = operands.pop()
    arguments: tuple[Value, ...] = (placed(last),)
    if operator.left < 0:
        first = token
    elif operator.right < 0:
        last = token
    else:
        first = operands.pop()
        arguments = (placed(first), arguments[0])
    name = operator.name
    if token.value == "~" and len(arguments) == 2 and name == "::":
        # `x ~ normal(0, 1)` has its label last, and ProbLog's `0.3 ~ a` has it first.
        if indicator(arguments[1]) in DISTRIBUTIONS and _is_atom(arguments[0]):
            arguments = arguments[::-1]
        elif not _may_be_label(arguments[0]):
            name = "~"
    value: Value = compound(name, arguments, first.start)
    if operator.left < 0 and operator.name == "-" and last.kind == "NUMBER":
        value = negative(last.value)
    operands.append(Token("TERM", value, first.start, last.end))
