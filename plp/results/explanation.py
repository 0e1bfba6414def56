"""A most probable world, and a most probable state of the queries."""

from collections.abc import Callable, Iterable
from functools import cached_property

from plp.circuit.scaled import Scaled
from plp.results.keys import TermMap, term_map
from plp.results.names import OutcomeNames
from plp.syntax.operators import Operators


class State:
    """The likeliest joint truth values of the query atoms, which `atoms` maps to True or False.

    `probability` is that of these values together with the evidence. `log_probability` is its
    natural logarithm, which is right where a float would underflow.
    """

    def __init__(self, exact: Scaled, atoms: TermMap[bool]) -> None:
        self.exact = exact
        self.probability = float(exact)
        self.log_probability = exact.log()
        self.atoms = atoms

    def divide_by(self, total: Scaled) -> None:
        """Make the probability conditional on something that the evidence implies."""
        self.exact = self.exact.over(total).at_most_one()
        self.probability, self.log_probability = float(self.exact), self.exact.log()

    def _repr_html_(self) -> str:
        return self.atoms.to_html(f"The likeliest state, of probability {self.exact.text()}")

    def __repr__(self) -> str:
        return f"<State {self.exact.text()}: {self.atoms!r}>"


class Explanation(State):
    """The likeliest world where the goal and the evidence hold.

    `probability` and `log_probability` are those of the whole world, not divided by the evidence's.
    `atoms` says which of the program's query atoms are true there, and is empty if a goal was
    given.
    """

    def __init__(
        self, exact: Scaled, atoms: TermMap[bool], decode: Callable[[], TermMap[bool]]
    ) -> None:
        super().__init__(exact, atoms)
        self._decode = decode

    @cached_property
    def choices(self) -> TermMap[bool]:
        """A mapping that says whether each head of each relevant choice was chosen."""
        return self._decode()

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "choices": self.choices, "_decode": None}

    def _repr_html_(self) -> str:
        listed = self.atoms or self.choices
        return listed.to_html(f"The likeliest world, of probability {self.exact.text()}")

    def __repr__(self) -> str:
        return f"<Explanation {self.exact.text()}: {self.atoms or self.choices!r}>"


def chosen_heads(picked: Iterable[int], names: OutcomeNames, operators: Operators) -> TermMap[bool]:
    """The heads of the choices that picked these outcomes, in the order of the program."""
    choices = names.choices
    heads = sorted(
        (choices.clause[choices.choice_of[outcome]], head, head == outcome)
        for outcome in picked
        for head in names.heads(choices.choice_of[outcome])
    )
    terms = [names.name(head) for _, head, _ in heads]
    return term_map(terms, [chosen for _, _, chosen in heads], operators)
