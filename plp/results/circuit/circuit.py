"""A compiled circuit, addressed by the names of its facts."""

from __future__ import annotations

import math
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from plp.arrays import vec
from plp.circuit.checks import Verdict, check
from plp.circuit.evaluate import best_model
from plp.circuit.models import entropy_of
from plp.circuit.nnf import Gates
from plp.circuit.numpy_views import array_of
from plp.circuit.rings import integer_total
from plp.circuit.scaled import Scaled
from plp.circuit.smooth import SmoothCircuit, restricted
from plp.errors import PlpError
from plp.files import write_whole
from plp.formats.booleans import Labelled
from plp.inference.context import Context, Options
from plp.limits import Budget
from plp.results.circuit import ratios, saving, worlds
from plp.results.circuit.inputs import EVERY_MODEL, NO_GOAL, Floats, Inputs, Names, Weights
from plp.results.explanation import Explanation
from plp.results.keys import TermMap
from plp.syntax.goals import Given, Goal, asked
from plp.syntax.operators import STANDARD_OPERATORS
from plp.syntax.reader import decode_source, read_bytes
from plp.terms import indicator

if TYPE_CHECKING:
    from plp.inference.semirings import Semiring
    from plp.results.circuit.batches import Batch, Batcher
    from plp.results.pictures.picture import Picture


class Size(NamedTuple):
    """The numbers of nodes and of edges of a circuit or a diagram."""

    nodes: int
    edges: int


class Circuit:
    """A compiled question, which can be asked again under other probabilities and evidence.

    Make one with `Model.compile`. Its *models* are the worlds where the goal and the evidence hold.
    In each method, `weights` maps some facts to new probabilities, and `given` observes facts or
    observable atoms, as in a query.
    """

    def __init__(self, smooth: SmoothCircuit, inputs: Inputs) -> None:
        self._smooth = smooth
        self._inputs = inputs

    @classmethod
    def of(cls, labelled: Labelled) -> Circuit:
        """Wrap the labelled circuit of a formula, a diagram or another tool's file."""
        bounds, texts = array_of(labelled.smooth.bounds).astype(np.int64), labelled.names
        holding = {start + 1 for start in bounds[:-1].tolist() if not texts[start]}
        heads = [input for input, text in enumerate(texts) if text and input not in holding]
        facts, atoms = (
            Names.of_texts(inputs, [texts[each] for each in inputs], STANDARD_OPERATORS)
            for inputs in (heads, sorted(holding))
        )
        weights = np.array(labelled.weights, np.float64)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise PlpError("the weights of a circuit are finite, and not negative")
        goal = NO_GOAL if holding else EVERY_MODEL
        return cls(labelled.smooth, Inputs(bounds, weights, facts, atoms, goal))

    @cached_property
    def weights(self) -> TermMap[float]:
        """A mapping from each fact that the circuit depends on to its own probability."""
        return self._inputs.facts.holding(self._inputs.weights[self._inputs.facts.inputs])

    @property
    def observable(self) -> list[str]:
        """The atoms that may be named in `given` and `of`, besides the facts."""
        return self._inputs.atoms.texts()

    @cached_property
    def size(self) -> Size:
        """The numbers of `nodes` and of `edges`, as a named tuple."""
        gates = Gates(self._smooth.circuit, self._smooth.root)
        return Size(len(gates.kind), len(gates.inputs))

    def check(self, **options: Unpack[Options]) -> list[Verdict]:
        """Verify that the circuit is decomposable, deterministic and smooth.

        Each verdict in the list names a `property`, whether it `holds`, and the `method` of the
        check.
        """
        return check(self._smooth.circuit, self._smooth.root, _budget(options))

    def probability(
        self,
        weights: Weights = None,
        given: Given = None,
        of: Goal | None = None,
        **options: Unpack[Options],
    ) -> float:
        """Return the probability of the goal given the evidence, or that of the atom or fact `of`.

        If the circuit has no goal, it is the probability of the evidence and of what is given.
        """
        return float(self.exact_probability(weights, given, of, **options))

    def log_probability(
        self,
        weights: Weights = None,
        given: Given = None,
        of: Goal | None = None,
        **options: Unpack[Options],
    ) -> float:
        """Return the natural logarithm of `probability`, which is right however small that is."""
        return self.exact_probability(weights, given, of, **options).log()

    def exact_probability(
        self,
        weights: Weights = None,
        given: Given = None,
        of: Goal | None = None,
        **options: Unpack[Options],
    ) -> Scaled:
        ratio, changed = ratios.ratio_of(self._inputs, given, of), self._inputs.reweighted(weights)
        return ratios.probability_of(self._smooth, ratio, changed, _budget(options))

    def gradient(
        self,
        weights: Weights = None,
        given: Given = None,
        of: Goal | None = None,
        **options: Unpack[Options],
    ) -> TermMap[float]:
        """Return a mapping from each fact to the derivative of `probability` by its weight.

        As a weight rises, the probability that its choice picks no head falls by as much. The
        derivatives are right at weights of 0 and 1 too.
        """
        inputs = self._inputs
        ratio, changed = ratios.ratio_of(inputs, given, of), inputs.reweighted(weights)
        gradients = ratios.gradients_of(self._smooth, ratio, changed, _budget(options))
        return inputs.facts.holding(inputs.by_heads(inputs.facts.inputs, gradients.__getitem__))

    def marginals(
        self, weights: Weights = None, given: Given = None, **options: Unpack[Options]
    ) -> TermMap[float]:
        """Return the probability, among the models, of each observable atom and of each fact."""
        shares = ratios.marginals_of(self._smooth, self._weighed(weights, given), _budget(options))
        return self._inputs.names.holding(shares[self._inputs.names.inputs])

    def expectation(
        self,
        values: Mapping[Any, float],
        weights: Weights = None,
        given: Given = None,
        **options: Unpack[Options],
    ) -> float:
        """Return the mean over the models of a total, to which each true literal adds its value.

        `values` maps atoms, facts or their negations to numbers.
        """
        if not hasattr(values, "items"):
            raise PlpError(f"the values map atoms and facts to numbers, but are {values!r:.40}")
        inputs = self._inputs
        parts: list[float] = []
        shares = ratios.marginals_of(self._smooth, self._weighed(weights, given), _budget(options))
        for name, value in values.items():
            if not isinstance(value, Real) or not abs(value) < 1e308:
                raise PlpError(f"the value of {name} is {value!r:.40}, not a finite number")
            input, holds = inputs.literal(asked(name, inputs.operators).term)
            run = inputs.run_of(input)
            others = shares[run.start : input].sum() + shares[input + 1 : run.stop].sum()
            parts.append(float(value) * (shares[input] if holds else others))
        return math.fsum(parts)

    def entropy(
        self, weights: Weights = None, given: Given = None, **options: Unpack[Options]
    ) -> float:
        """Return the entropy of the distribution over the models, in nats."""
        changed = vec[float](self._weighed(weights, given))
        entropy = entropy_of(self._smooth, changed, _budget(options))
        if entropy is None:
            raise ratios.no_world()
        return entropy

    def mpe(
        self, weights: Weights = None, given: Given = None, **options: Unpack[Options]
    ) -> Explanation:
        """Return the likeliest model, as an `Explanation`."""
        smooth, changed = self._smooth, vec[float](self._weighed(weights, given))
        model = best_model(smooth.circuit, smooth.root, changed, _budget(options))
        if not model.size and (smooth.variable_count() or not self.satisfiable()):
            raise ratios.no_world()
        return worlds.explained(model, self._inputs, changed)

    def best(
        self, k: int, weights: Weights = None, given: Given = None, **options: Unpack[Options]
    ) -> list[Explanation]:
        """Return the `k` likeliest models in order, or fewer if no more are possible.

        Each is an `Explanation`.
        """
        changed, budget = self._weighed(weights, given), _budget(options)
        return [*islice(worlds.ranked(self._smooth, self._inputs, changed, budget), _whole("k", k))]

    def satisfiable(self, given: Given = None, **options: Unpack[Options]) -> bool:
        """Return whether there is a model, whatever the weights."""
        allowed = ratios.models_given(self._inputs, given).astype(np.float64)
        return not ratios.Sum(self._smooth, allowed, _budget(options)).total.is_zero()

    def count(self, given: Given = None, **options: Unpack[Options]) -> int:
        """Return the exact number of models, whatever the weights."""
        allowed = ratios.models_given(self._inputs, given).astype(np.int64)
        return integer_total(self._smooth, allowed.tolist(), _budget(options))

    def models(self, given: Given = None, **options: Unpack[Options]) -> Iterator[TermMap[bool]]:
        """Return an iterator over all the models, each a mapping to True and False."""
        allowed = ratios.models_given(self._inputs, given)
        return worlds.enumerated(self._smooth, self._inputs, allowed, _budget(options))

    def sample(
        self,
        n: int = 1,
        weights: Weights = None,
        given: Given = None,
        seed: int | None = None,
        **options: Unpack[Options],
    ) -> worlds.Samples:
        """Return `n` models that are drawn exactly by their probabilities, as `Samples`.

        With the same `seed`, a larger sample starts with the models of a smaller one.
        """
        seed = secrets.randbits(62) if seed is None else _whole("a seed", seed)
        changed, budget = self._weighed(weights, given), _budget(options)
        return worlds.drawn(self._smooth, self._inputs, changed, _whole("n", n), seed, budget)

    def log_likelihood(
        self,
        rows: Any,
        weights: Weights = None,
        given: Given = None,
        columns: Sequence[Any] | None = None,
        **options: Unpack[Options],
    ) -> Floats:
        """Return an array with the log-probability, among the models, of what each row observes.

        The rows are as `Model.fit` takes them, and may have missing values.
        """
        from plp.results.circuit.batches import log_likelihoods
        from plp.results.observations import ExampleLayout, Vocabulary, read_examples

        if isinstance(rows, worlds.Samples):
            rows, columns = rows.array, rows.columns
        changed, budget = self._weighed(weights, given), _budget(options)
        vocabulary = Vocabulary(self._inputs.operators, self._predicates)
        examples = read_examples(rows, vocabulary, budget, ExampleLayout(columns))
        return log_likelihoods(self._smooth, self._inputs, changed, examples, budget)

    def batch(
        self,
        weights: Any,
        facts: Sequence[Any] | None = None,
        given: Given = None,
        of: Goal | None = None,
        gradients: bool = True,
        marginals: bool = False,
        **options: Unpack[Options],
    ) -> Batch:
        """Compute `probability`, `gradient` and `marginals` for many rows of weights, as a `Batch`.

        `weights` is a matrix with a column for each of `facts`, which by default are all of them. A
        data frame or a mapping names its own columns. The work runs on all cores.
        """
        models = ratios.models_given(self._inputs, given) if marginals else None
        wanted = ratios.ratio_of(self._inputs, given, of), bool(gradients), models
        return self._batcher.run(weights, facts, wanted, _budget(options))

    def evaluate(
        self,
        semiring: str | Semiring[Any] | type[Semiring[Any]],
        labels: Mapping[Any, Any] | None = None,
        given: Given = None,
        **options: Unpack[Options],
    ) -> Any:
        """Return the sum over the models in a semiring. `labels` maps facts to new labels."""
        from plp.inference.semirings import semiring_of
        from plp.results.circuit.evaluation import circuit_value

        ring = semiring_of(semiring)
        return circuit_value(self._smooth, self._inputs, ring, labels, given, _budget(options))

    def draw(self, limit: int | None = 60) -> Picture:
        """Return a `Picture` of about `limit` gates nearest to the root, or with None of all."""
        from plp.results.pictures.circuits import circuit_picture

        return circuit_picture(self.labelled(), Budget(), limit)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file for `plp.load_circuit`, whole or not at all."""
        write_whole(path, saving.packed(self._smooth, self._inputs))

    def labelled(self, **options: Unpack[Options]) -> Labelled:
        """Export the models. An observable atom becomes a variable that weighs 1 either way."""
        inputs, smooth = self._inputs, self._smooth
        smooth = smooth if inputs.goal < 0 else restricted(smooth, inputs.goal)
        names = [""] * smooth.input_count()
        for input, text in zip(inputs.facts.values(), inputs.facts.texts(), strict=True):
            names[input] = text
        taken = set(names)
        for input, text in zip(inputs.atoms.values(), inputs.atoms.texts(), strict=True):
            names[input] = f"holds({text})" if text in taken else text
        return Labelled(smooth, names, inputs.weights[: len(names)].tolist())

    def __repr__(self) -> str:
        return f"<Circuit of {self.size.nodes} nodes and {self.size.edges} edges>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return self.draw().bundle()

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (b"".join(saving.packed(self._smooth, self._inputs)),)

    def _weighed(self, weights: Weights, given: Given) -> Floats:
        """Apply new weights, and give 0 to the inputs that the goal or what is given rules out."""
        return self._inputs.reweighted(weights) * ratios.models_given(self._inputs, given)

    @cached_property
    def _predicates(self) -> set[tuple[str, int]]:
        return set(map(indicator, self._inputs.names))

    @cached_property
    def _batcher(self) -> Batcher:
        from plp.results.circuit.batches import Batcher

        return Batcher(self._smooth, self._inputs)


def load_circuit(
    path: str | os.PathLike[str], variables: int | None = None, **options: Unpack[Options]
) -> Circuit:
    """Return the `Circuit` in a file that `Circuit.save` wrote, or in an .nnf file of c2d or d4.

    `variables` is the number of variables of an .nnf file, which a file of d4's does not state.
    """
    from plp.formats.nnf_reader import read_nnf

    if not isinstance(path, (str, os.PathLike)):
        raise PlpError(f"{path!r:.40} is not a path")
    name, budget = os.fspath(path), Context(options).budget
    budget.watch.begin("reading")
    content = read_bytes(name)
    if not saving.looks_saved(content):
        return Circuit.of(read_nnf(decode_source(name, content, "replace"), budget, variables))
    if variables is not None:
        raise PlpError(f"{name} names its own variables", hint="leave out `variables`")
    return Circuit(*saving.unpacked(name, content, budget))


def _restore(content: bytes) -> Circuit:
    return Circuit(*saving.unpacked("the pickle", content, Budget()))


def _budget(options: Options) -> Budget:
    budget = Context(options).budget
    budget.watch.begin("evaluating")
    return budget


def _whole(what: str, number: object) -> int:
    if not isinstance(number, Integral) or not 0 <= int(number) < 1 << 62:
        raise PlpError(f"{what} is a whole number from 0 to 2^62, not {number!r:.40}")
    return int(number)
