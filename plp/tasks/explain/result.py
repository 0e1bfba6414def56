"""Why a goal holds, or why not."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from plp.circuit.scaled import Scaled
from plp.errors import Place
from plp.results.figures import aligned
from plp.results.pictures import html
from plp.terms import Value

Kind = Literal["rule", "choice", "certain", "repeat", "failure"]

_DEEPEST_SHOWN = 40
_HEADINGS = ("Facts that matter most", "if true", "if false", "")


class Step(NamedTuple):
    """A line of a proof's tree. The steps beneath it follow it, with a `depth` of one more.

    `text` is its goal, and `place` has the `file` and `line` of its clause. If the step makes a
    choice, `probability` is the one that the program states for it.
    """

    depth: int
    kind: Kind
    text: str
    place: Place | None = None
    probability: float | None = None
    note: str = ""

    def weight_text(self) -> str:
        return "" if self.probability is None else f"{self.probability:.8g}"

    def remark(self) -> str:
        return ": ".join(filter(None, [str(self.place or ""), self.note]))


class Proof(NamedTuple):
    """One proof. Its `literals` are the facts and negated facts that make the goal true.

    `steps` is its tree, as a list with a `Step` for each line.
    """

    literals: list[Value]
    exact: Scaled
    steps: list[Step]

    @property
    def probability(self) -> float:
        """The probability that all the literals hold, given the evidence."""
        return float(self.exact)


class Fact(NamedTuple):
    """A fact that matters to a goal, with its `text` and the `place` where it is stated."""

    text: str
    place: Place | None
    probability: float
    exact_if_true: Scaled
    exact_if_false: Scaled

    @property
    def if_true(self) -> float:
        """The probability of the goal if the fact were known to be true."""
        return float(self.exact_if_true)

    @property
    def if_false(self) -> float:
        """The probability of the goal if the fact were known to be false."""
        return float(self.exact_if_false)


@dataclass(frozen=True, repr=False)
class Why:
    """The explanation of a goal. Printing it gives the text of `plp explain`.

    `proofs` lists the likeliest, each a `Proof`. `complete` says that there is no other proof, and
    `ranked` that no other is likelier. `facts` lists those that matter most, each a `Fact`. If the
    goal has no proof, `failures` has a `Step` for each line that says why.

    If the goal's probability takes too long to compute, the proofs may be only those up to some
    `depth`, and their probabilities may ignore the evidence.
    """

    goal: str
    exact: Scaled | None = None
    proofs: list[Proof] = field(default_factory=list)
    covered: Scaled = field(default_factory=Scaled)
    complete: bool = True
    ranked: bool = True
    facts: list[Fact] = field(default_factory=list)
    failures: list[Step] = field(default_factory=list)
    depth: int | None = None
    weighs_evidence: bool = True

    @property
    def probability(self) -> float | None:
        """The probability of the goal given the evidence, or None if it took too long."""
        return None if self.exact is None else float(self.exact)

    @property
    def exact_share(self) -> Scaled | None:
        if self.exact is None or self.exact.is_zero():
            return self.exact
        return self.covered.over(self.exact).at_most_one()

    @property
    def share(self) -> float | None:
        """The probability that one of the `proofs` holds, given that the goal does, or None."""
        return None if self.exact_share is None else float(self.exact_share)

    def coverage(self) -> str:
        count = len(self.proofs)
        if self.complete and self.exact is not None:
            return "It has no other proof."
        caveat = "" if self.ranked else " The search gave up, so there may be likelier ones."
        if not count and not self.ranked:
            return "The search for its proofs gave up before it found one."
        if self.depth is not None:
            caveat += f" Only proofs to a depth of {self.depth} were looked for."
        if self.exact_share is not None:
            percent = self.exact_share.times(Scaled(100.0)).text(4)
            subject = "This proof covers" if count == 1 else f"These {count} proofs cover"
            return f"{subject} {percent}% of the answer.{caveat}"
        aside = "" if self.weighs_evidence else ", evidence aside"
        found = f"What is shown has probability {self.covered.text()}{aside}."
        return f"{found if count else 'No proof was found.'}{caveat}"

    def _answer(self) -> str:
        return "out of reach" if self.exact is None else self.exact.text()

    def lines(self) -> Iterator[str]:
        yield f"{self.goal}:\t{self._answer()}\n"
        for title, steps in self._trees():
            yield f"\n{title}\n"
            drawn = [(f"  {margin}{text}", *rest) for margin, text, *rest in _rows(steps)]
            yield from aligned(drawn)
        if not self.failures:
            yield f"\n{self.coverage()}\n"
        if self.facts:
            rows = [_HEADINGS]
            for text, place, _, if_true, if_false in self.facts:
                rows.append((f"  {text}", if_true.text(), if_false.text(), str(place or "")))
            yield "\n"
            yield from aligned(rows)

    def __str__(self) -> str:
        return "".join(self.lines()).rstrip("\n")

    def __repr__(self) -> str:
        return f"<Why {self.goal}: {self._answer()}, with {len(self.proofs)} of its proofs>"

    def _repr_html_(self) -> str:
        answer = [html.code(self.goal), f"<b>{self._answer()}</b>"]
        parts = [html.grid([[*answer, html.bar(0, float(self.exact or self.covered))]])]
        parts += [html.tree(title, _rows(steps)) for title, steps in self._trees()]
        parts += [] if self.failures else [html.remark(self.coverage())]
        if self.facts:
            rows = [[f"<b>{heading}</b>" for heading in _HEADINGS]]
            for text, _, _, if_true, if_false in self.facts:
                bar = html.bar(float(if_false), float(if_true))
                rows.append([html.code(text), if_true.text(), if_false.text(), bar])
            parts.append(html.grid(rows))
        return html.block(*parts)

    def _trees(self) -> Iterator[tuple[str, list[Step]]]:
        for number, proof in enumerate(self.proofs, 1):
            yield f"Proof {number}, with probability {proof.exact.text()}", proof.steps
        if self.failures:
            yield "Why not", self.failures


def _rows(steps: list[Step]) -> list[tuple[str, str, str, str]]:
    """Each step's branches, text, weight and remark. What lies very deep is only counted."""
    drawn = []
    has_later = [False] * (_DEEPEST_SHOWN + 1)
    hidden = 0
    for step in reversed(steps):
        depth = step.depth
        if depth > _DEEPEST_SHOWN:
            hidden += 1
            continue
        if hidden:
            step, hidden = step._replace(note=f"by {hidden:,} more steps"), 0
        trunk = "".join("│  " if later else "   " for later in has_later[1:depth])
        margin = trunk + ("├─ " if has_later[depth] else "└─ ") if depth else ""
        drawn.append((margin, step.text, step.weight_text(), step.remark()))
        has_later[depth:] = [True] + [False] * (_DEEPEST_SHOWN - depth)
    return drawn[::-1]
