"""The format of the UAI competitions: the variables' sizes, the factors' scopes, their tables.

Variables and states have no names, and go by their numbers from 0. Evidence has a file of its
own.
"""

import re

from plp.errors import ParseError, Source, Span
from plp.grounding.data.networks.network import Network, Potential, read_numbers
from plp.limits import Budget

_COMMENT = re.compile(r"#[^\n]*")
_WORD = re.compile(r"\s*(\S*)")
# pyAgrum puts the child's name after each scope, but so may anybody. Its layout tells them apart:
# a space after the sizes, two empty lines after the scopes, and rows indented by two spaces.
_NAMED_SCOPE = re.compile(r"^[0-9 ]+   # \S", re.MULTILINE)
_PYAGRUM_LAYOUT = (
    r"\ABAYES\n[0-9]+\n([0-9]+ )+\n",
    r"   # .*\n\n\n[0-9]+\n",
    r"   # .*\n+[0-9]+\n  [0-9]",
)
# In a Markov network it runs the variable of the lowest number fastest, whatever the scope says.
_PYAGRUM_MARKOV = re.compile(r"# nbr (Nodes|Factors)")
_STEPS_PER_WORD = 50
_MOST_UNLISTED_STATES = 1000  # A variable of a Markov network may be in no table.


class _Words:
    """A cursor over the words of a file."""

    def __init__(self, source: Source, budget: Budget) -> None:
        self._source = source
        self.text = _COMMENT.sub(lambda comment: " " * len(comment[0]), source.text)
        self._budget = budget
        self._end = 0
        self.span = Span(source, 0)

    def word(self) -> str:
        """The next word, which is empty at the end of the file."""
        self._budget.spend(_STEPS_PER_WORD)
        match = _WORD.match(self.text, self._end)
        assert match is not None
        self.span = Span(self._source, match.start(1) if match[1] else self._end)
        self._end = match.end()
        return match[1]

    def integer(self, what: str, hint: str = "") -> int:
        word = self.word()
        if not re.fullmatch("[0-9]{1,9}", word):
            found = repr(word[:40]) if word else "the end of the file"
            raise ParseError(f"syntax error: expected {what}, but found {found}", self.span, hint)
        return int(word)

    def count(self, what: str, unlisted: int = 0) -> int:
        """An integer, which counts things that the file must list if they are over `unlisted`."""
        count = self.integer(what)
        if count > max(len(self.text), unlisted):
            raise ParseError(f"{what} is {count}, which is too many for this file", self.span)
        return count

    def run(self, count: int) -> str:
        """The text of the next `count` words, or of all that are left if they are fewer."""
        match = re.compile(rf"(?:\s*+\S++){{0,{count}}}+").match(self.text, self._end)
        assert match is not None
        self._end = match.end()
        return match[0]


def read_uai(source: Source, budget: Budget) -> Network:
    words = _Words(source, budget)
    kind = words.word().upper()
    if kind not in ("BAYES", "MARKOV"):
        raise ParseError("syntax error: a UAI network starts with BAYES or MARKOV", words.span)
    network = Network(Span(source, 0), is_markov=kind == "MARKOV")
    for index in range(words.count("the number of variables")):
        size = words.count(f"the number of states of the variable {index}", _MOST_UNLISTED_STATES)
        network.add_variable(str(index), map(str, range(size)), words.span)
    scopes = [_scope(network, words) for _ in range(words.count("the number of tables"))]
    if network.is_markov and _PYAGRUM_MARKOV.search(source.text):
        scopes = [sorted(scope, reverse=True) for scope in scopes]
    elif not network.is_markov and _is_from_pyagrum(source.text, len(scopes)):
        scopes = [[*scope[-2::-1], scope[-1]] for scope in scopes]
    for number, scope in enumerate(scopes):
        what = f"the factor {number}" if network.is_markov else f"the table of {scope[-1]}"
        count, size = words.count(f"the size of {what}"), network.size(scope)
        if count != size:
            raise ParseError(f"{what} needs {size} numbers, but declares {count}", words.span)
        table = read_numbers(words.run(count), count, what, words.span)
        network.factors.append(Potential(scope, table, words.span))
    if words.word():
        raise ParseError("syntax error: the file goes on after its last table", words.span)
    return network


def _scope(network: Network, words: _Words) -> list[int]:
    size, span = words.count("the size of a scope"), words.span
    if size == 0 and network.is_markov:
        return []  # The factor is a constant.
    return network.scope([str(words.integer("a variable's number")) for _ in range(size)], span)


def read_uai_evidence(source: Source, network: Network, budget: Budget) -> list[tuple[int, int]]:
    """Read a count, and so many pairs of a variable and its state.

    In the format of 2010 the number of such cases comes first. Only one case is evidence.
    """
    words = _Words(source, budget)
    rows = [row for line in words.text.splitlines() if (row := line.split())]
    if not rows:
        raise ParseError("this file is empty", words.span, "write 0 for no evidence")
    hint = "UAI's format has only numbers and spaces; for evidence/1 facts, use --combine"
    count, first = words.integer("the number of observations", hint), words.span
    has_cases = len(rows) == count + 1 and all(len(row) % 2 for row in rows) and len(rows[0]) == 1
    if has_cases and count > 1:
        raise ParseError(f"this file has {count} cases", first, "give each a file of its own")
    if count == 1 and sum(map(len, rows)) % 2 == 0:
        count = words.integer("the number of observations")
    declared = sum(not variable.auxiliary for variable in network.variables)
    pairs = [_observation(network, declared, words) for _ in range(count)]
    if words.word():
        message = f"syntax error: the file goes on after the {count} observations that it declares"
        raise ParseError(message, words.span)
    return pairs


def _observation(network: Network, declared: int, words: _Words) -> tuple[int, int]:
    """The variables that the file has `declared` come before any that its reader added."""
    variable = words.integer("a variable's number")
    if variable >= declared:
        hint = f"its variables are numbered from 0 to {declared - 1}"
        raise ParseError(f"the network has no variable {variable}", words.span, hint)
    state, size = words.integer(f"a state of the variable {variable}"), network.size([variable])
    if state >= size:
        hint = f"its states are numbered from 0 to {size - 1}"
        raise ParseError(f"the variable {variable} has no state {state}", words.span, hint)
    return variable, state


def _is_from_pyagrum(text: str, scopes: int) -> bool:
    """Whether pyAgrum wrote the file. It runs the first parent fastest, and UAI the last."""
    if len(_NAMED_SCOPE.findall(text)) != scopes:
        return False
    # An editor may have tidied one of the signs away.
    return sum(bool(re.search(sign, text)) for sign in _PYAGRUM_LAYOUT) >= 2
