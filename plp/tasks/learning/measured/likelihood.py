"""The E step on examples with readings: densities go into the circuits, and shares come out."""

import math
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from plp.circuit.batch.tape import Flags, Floats
from plp.errors import EvidenceError, Note
from plp.grounding.program import Program
from plp.inference.context import Context
from plp.inference.varying import LEAST_LOG_LIKELIHOOD, too_far
from plp.lineage.weights import WeightFunction
from plp.results.observations import Examples
from plp.syntax.writer import shown
from plp.tasks.learning import complaints
from plp.tasks.learning.em import Iterate
from plp.tasks.learning.measured.batches import ReadingBatch, compiled_batches
from plp.tasks.learning.measured.conflicts import conflict_in
from plp.tasks.learning.measured.domains import Domains
from plp.tasks.learning.measured.emissions import Feature, features_of
from plp.tasks.learning.measured.estimators import Estimator
from plp.tasks.learning.measured.groups import Grounder
from plp.tasks.learning.measured.starts import Starts
from plp.tasks.learning.objective import Objective
from plp.tasks.learning.parameters import NamedLabel, Parameters, rounded
from plp.terms import Value

# A density is infinitely less likely than a point mass. This stands for the logarithm of that.
_OUTWEIGHED = 1e5
_RANDOM_SHARE = 0.2  # Of a weight's start. The clusters of the readings break most symmetries.
_NUMBERS_OF_A_STEP = 8


class MeasuredObjective(Objective):
    def __init__(
        self,
        program: Program,
        examples: Examples,
        weights: WeightFunction,
        normalize: bool,
        context: Context,
    ) -> None:
        self._examples, self._budget = examples, context.budget
        grounder = Grounder(program, examples, weights, self._budget)
        groups = [*grounder.groups()]
        if not (len(examples.observations) or groups[0].grounding.evidence.size):
            hint = "name some examples, or state evidence or observations in the program"
            raise EvidenceError("there is nothing to learn from", hint=hint)
        first, *others = [each.grounding.lineage for each in groups]
        self.parameters = Parameters(program, first, self._budget, normalize, others)
        self._coefficients = grounder.coefficients
        self._coefficients.add_unreached()
        self.coordinate_count = len(self._coefficients.all)
        self._batches: list[ReadingBatch] = []
        for group, of_outcome in zip(groups, self.parameters.of_outcomes, strict=True):
            for batch, compiled in compiled_batches(group, examples, context):
                batch.schedule(compiled, of_outcome, self.parameters.count, self._budget)
                self._batches.append(batch)
        self._features = features_of(self._batches)
        self._cases = [(it, case) for it in self._features for case in range(len(it.emissions))]
        for feature, case in self._cases:
            if not feature.emissions[case].coefficients:
                self._put(feature, case, np.empty(0), is_checked=True)
        self._tuned = [(it, case) for it, case in self._cases if it.emissions[case].coefficients]
        self._emissions = [feature.emissions[case] for feature, case in self._tuned]
        self._domains = Domains(self.coordinate_count, self._emissions)
        self._estimator = Estimator(self._emissions, self._domains, self._budget)
        self._starts = Starts(self._coefficients, self._features, self._domains, self._budget)
        self._copies = np.array(examples.weights) if examples.weights else np.ones(len(examples))
        self._last: tuple[bytes, list[tuple[Floats, Floats, Floats]]] | None = None
        self._count(self._copies)

        def conflict(example: int) -> str:
            batch = next(each for each in self._batches if example in each.examples)
            return conflict_in(batch, example, examples, context)

        self.impossible = complaints.ImpossibleExamples(examples, conflict)

    def are_possible(self, point: Floats) -> Flags:
        return self._log_likelihoods(point) > -np.inf

    def keep(self, is_kept: Flags) -> None:
        self._count(self._copies * is_kept)

    def expect(self, point: Floats) -> tuple[float, Floats, Floats]:
        numbers, count = self._numbers(point), self.parameters.count
        last, self._last = self._last, None
        if last and last[0] == point.tobytes():
            outputs = last[1]
        elif all(self._put(feature, case, numbers) for feature, case in self._tuned):
            outputs = self._run(point)
        else:
            return -math.inf, np.zeros(len(point)), point[count:]
        logs, counts, lines = zip(*outputs, strict=True)
        totals = [
            (np.where(batch.copies > 0, each, 0.0) * batch.copies).sum()
            for batch, each in zip(self._batches, logs, strict=True)
        ]
        for feature, case in self._cases:
            if feature.are_outweighed[case]:
                totals.append(_OUTWEIGHED * feature.shares(case, lines).sum())
        shares, uses = [it.shares(case, lines) for it, case in self._tuned], np.zeros(len(numbers))
        for emission, each in zip(self._emissions, shares, strict=True):
            uses[[*emission.coefficients]] += each.any()
        following = self._domains.coordinates(self._estimator.improved(numbers, shares))
        return math.fsum(totals), np.append(np.sum(counts, axis=0), uses), following

    def start(self, random: Random) -> Floats:
        weights = super().start(random)
        if self._emissions:
            weights += (1 - _RANDOM_SHARE) * (self.parameters.start() - weights)
        self._first = self._starts.first(np.random.default_rng(random.getrandbits(64)))
        return np.append(weights, self._domains.coordinates(self._first))

    def restart(self, weights: Floats, random: Random) -> Floats:
        numbers = self._starts.another(self._first, np.random.default_rng(random.getrandbits(64)))
        return np.append(weights[: self.parameters.count], self._domains.coordinates(numbers))

    def has_written_starts(self) -> bool:
        return super().has_written_starts() or not np.isnan(self._starts.written).all()

    def is_degenerate(self, point: Floats) -> bool:
        return bool(self._domains.are_collapsed(self._numbers(point)).any())

    def notes(self, best: Iterate) -> Iterator[Note]:
        if best.log_likelihood < LEAST_LOG_LIKELIHOOD:
            logs = self._log_likelihoods(best.weights)
            for at in np.flatnonzero((-np.inf < logs) & (logs < LEAST_LOG_LIKELIHOOD))[:1]:
                raise too_far(f"in {self._examples.name(at)}", self._examples.span(at))
        coefficients, numbers = self._coefficients, self._numbers(best.weights)
        placed = [(it.label(), coefficients.span(it.clause)) for it in coefficients.all]
        idle = np.flatnonzero(best.counts[self.parameters.count :] == 0)
        yield from complaints.said_nothing([(placed[at][0].head, placed[at][1]) for at in idle])
        for at in np.flatnonzero(self._domains.are_collapsed(numbers)):
            message = f"{shown(placed[at][0].rule())} has collapsed onto one value"
            hint = "try restarts or fewer cases, share it among cases, or write a number for it"
            yield Note(f"{message}, and is held at {numbers[at]:.3g}", placed[at][1], hint)

    def numbers(self, point: Floats) -> Sequence[tuple[NamedLabel, float]]:
        numbers, coefficients = self._shown(point), self._coefficients
        return [(coefficients.all[at].label(), numbers[at]) for at in coefficients.in_order()]

    def with_numbers(self, clauses: Iterator[Value], point: Floats) -> Iterator[Value]:
        return self._coefficients.learned_clauses(clauses, self._shown(point))

    def _log_likelihoods(self, point: Floats) -> Floats:
        numbers = self._numbers(point)
        for feature, case in self._tuned:
            self._put(feature, case, numbers, is_checked=True)
        self._last = point.tobytes(), self._run(point)
        found = np.empty(len(self._examples))
        for batch, (logs, _, _) in zip(self._batches, self._last[1], strict=True):
            found[batch.examples] = logs
        return found

    def _numbers(self, point: Floats) -> Floats:
        return self._domains.numbers(point[self.parameters.count :])

    def _shown(self, point: Floats) -> list[float]:
        """An end keeps all its digits, or it might leave out the value that it is."""
        pairs = zip(self._numbers(point).tolist(), self._domains.is_end, strict=True)
        return [number if is_end else rounded(number) for number, is_end in pairs]

    def _count(self, copies: Floats) -> None:
        for batch in self._batches:
            batch.copies[:] = copies[batch.examples]

    def _put(self, feature: Feature, case: int, numbers: Floats, is_checked: bool = False) -> bool:
        """Give the batches the log-weights of a case, if they are all defined."""
        logs = feature.emissions[case].logs(numbers)
        self._budget.spend(feature.size // _NUMBERS_OF_A_STEP)
        if logs.max() < np.inf:
            feature.put(
                case, logs - _OUTWEIGHED if feature.are_outweighed[case] else logs, self._batches
            )
            return True
        if is_checked:
            example = feature.example(int((logs < np.inf).argmin()))
            what = feature.emissions[case].family or "a probability"
            message = f"in {self._examples.name(example)}, {what} has no finite likelihood"
            hint = "check its parameters, and that no value lies where its density is infinite"
            raise EvidenceError(message, self._examples.span(example), hint)
        return False

    def _run(self, point: Floats) -> list[tuple[Floats, Floats, Floats]]:
        self._budget.watch.stage.count("passes", 1)
        return [each.run(point[: self.parameters.count], self._budget) for each in self._batches]
