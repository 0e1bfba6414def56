"""`Model.filter`: look each step's circuit up, or compile it, and run it on the state."""

import math
import os
import secrets
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from plp.errors import EvidenceError, InexactError, PlpError, ProgramError
from plp.grounding.program import Program
from plp.inference.conflict import minimal_conflict
from plp.inference.context import Context
from plp.inference.varying import LEAST_LOG_LIKELIHOOD, too_far
from plp.measures.quantities import Undefined
from plp.syntax.goals import Given, Goal, asked
from plp.syntax.writer import shown
from plp.tasks.filtering.questions import StepQuestion
from plp.tasks.filtering.reports import READ, Report, ReportReader, merged
from plp.tasks.filtering.result import Belief, BeliefNames, log_total
from plp.tasks.filtering.saving import SavedFilter, read_filter
from plp.tasks.filtering.slices import Slices
from plp.tasks.filtering.state import FilterState, before
from plp.tasks.filtering.transition import LOG_INFINITESIMAL, Transition
from plp.terms import is_variable_name

_MOST_CIRCUITS = 1024


class FilterSettings(NamedTuple):
    time: str
    start: int | None
    particles: int | None
    seed: int | None
    resume: "str | os.PathLike[str] | None"

    def checked(self) -> "FilterSettings":
        if not (isinstance(self.time, str) and is_variable_name(self.time) and self.time != "_"):
            raise PlpError(f"time is the name of a variable, such as T, not {self.time!r:.40}")
        for name, least in ("start", -math.inf), ("particles", 1), ("seed", 0):
            value = getattr(self, name)
            if value is not None and not (type(value) is int and value >= least):
                bound = f" from {least} up" if least >= 0 else ""
                raise PlpError(f"{name} is a whole number{bound}, not {value!r:.40}")
        return self


class _Contradiction(Exception):
    """Its argument says whether it is only the particles that are all ruled out."""


class Filter:
    """Takes a stream one step at a time, in constant memory. Make one with `Model.filter`.

    A step that raises an error leaves the filter as it was. `seed` is the seed that repeats its
    particles.
    """

    def __init__(
        self, program: Program, goals: Sequence[Goal], settings: FilterSettings, context: Context
    ) -> None:
        variable, start, particles, seed, path = settings.checked()
        saved = None if path is None else read_filter(path)
        if saved and start not in (None, saved.start):
            raise PlpError(f"{path} was saved from a stream that starts at {saved.start}")
        start = saved.start if saved else 1 if start is None else start
        wanted = [asked(goal, program.operators) for goal in goals]
        self._slices = Slices(program, wanted, variable, start, context.budget)
        if saved:
            saved.check(self._slices, path)
        self.particles = particles or (saved.particles if saved else None)
        self.seed = seed if seed is not None else saved.seed if saved else secrets.randbits(32)
        self._state = saved.state if saved else before(start)
        self._reader = ReportReader(self._slices)
        self._circuits: dict[object, tuple[Transition, BeliefNames] | None] = {}
        # A `timeout` is for each compilation, so that a filter can outlive it.
        self._fresh_context = context.later(lambda fresh: fresh)
        self._budget = context.budget if context.is_watched else Context({}).budget

    @property
    def time(self) -> int:
        """The time of the last step."""
        return self._state.time

    @property
    def log_likelihood(self) -> float:
        """The natural logarithm of the likelihood of all the observations so far."""
        return self._state.log_likelihood

    def step(self, given: Given = None, facts: Given = None) -> Belief:
        """Move to the next time, and return the `Belief` at that time.

        `given` has what was observed then. It maps each atom to True or False, to a pair of
        likelihoods, to its value, or to None if the reading is missing. `facts` hold at this step
        alone.
        """
        self._state, belief = self._stepped(self._state, self._reader.read(given, facts))
        return belief

    def skip(self, given: Given = None, facts: Given = None) -> Belief:
        """Move on as `step` does, but use only the facts and ignore the observations.

        Call it to get past a step whose observations were impossible.
        """
        report = merged(self._reader.read(given, facts).split()[0])
        self._state, belief = self._stepped(self._state, report)
        return belief

    def forecast(self, steps: int | Iterable[Given] = 1) -> list[Belief]:
        """Return a `Belief` for each coming step, and leave the filter as it is.

        `steps` is a number of steps, or a list with what is given at each.
        """
        if isinstance(steps, (str, dict)) or not (
            isinstance(steps, Iterable) or (type(steps) is int and steps >= 0)
        ):
            raise PlpError(
                f"a forecast takes a number of steps or a list of them, not {steps!r:.40}"
            )
        state, beliefs = self._state, []
        for given in [None] * steps if isinstance(steps, int) else steps:
            state, belief = self._stepped(state, self._reader.read(given, None))
            beliefs.append(belief)
        return beliefs

    def save(self, path: "str | os.PathLike[str]") -> None:
        """Write the state, whole or not at all, for `model.filter(..., resume=path)`."""
        slices = self._slices
        settings = slices.start, self.particles, self.seed
        SavedFilter(self._state, *settings, slices.fingerprint(), slices.interface).write(path)

    def __repr__(self) -> str:
        return f"<Filter of {', '.join(map(shown, self._slices.goals))} at {self.time}>"

    def _stepped(self, state: FilterState, report: Report) -> tuple[FilterState, Belief]:
        try:
            return self._advanced(state, report)
        except _Contradiction as found:
            raise self._blame(state, report, found.args[0]) from None
        except Undefined as fault:
            what = fault.args[0].subject or fault.args[0].operation
            what = "a probability" if what == "ln" else what
            message = f"at time {state.time + 1}, {what} gets a number that it is not defined for"
            raise ProgramError(message, hint="keep it in range with max, min or abs") from None

    def _advanced(self, state: FilterState, report: Report) -> tuple[FilterState, Belief]:
        time, random, weights = state.time + 1, None, None
        state = state.pruned() if state.space.is_large else state
        if (compiled := self._compiled(state, report)) is None:
            return self._advanced(state, self._reader.as_written(report))
        transition, names = compiled
        if transition.is_random or state.log_weights is not None:
            if self.particles is None:
                raise self._inexact(transition)
            # A generator for each time: neither a forecast nor a restart changes the draws.
            random = np.random.default_rng([self.seed, time - self._slices.start])
            state = state.as_particles(self.particles, random)
        likelihoods, answers, states, amounts = transition.run(state, report, random, self._budget)
        if state.log_weights is None:
            log = likelihoods.item()
        else:
            log = float(log_total(weights := state.log_weights + likelihoods))
        if log == -math.inf:
            raise _Contradiction(weights is not None)
        if log < LEAST_LOG_LIKELIHOOD:
            raise too_far(f"at time {time}")
        weights = None if weights is None else weights - log
        if outweighs := state.has_infinitesimals or transition.has_infinitesimals:
            log -= round(log / LOG_INFINITESIMAL) * LOG_INFINITESIMAL
            answers = np.where(answers < LOG_INFINITESIMAL / 2, -np.inf, answers)
        successor = transition.successor
        logs, values = successor.of(states, amounts, random)
        total = state.log_likelihood + log
        state = FilterState(time, successor.space, logs, values, weights, total, outweighs)
        return state, Belief(time, names, (answers, amounts), weights, log)

    def _compiled(
        self, state: FilterState, report: Report
    ) -> tuple[Transition, BeliefNames] | None:
        """None if the program does more with a reading than arithmetic."""
        slices, time, circuits = self._slices, state.time + 1, self._circuits
        is_single = time == slices.start or slices.calendar.irregular is not None
        key = time if is_single else slices.calendar.regime(time), state.space.key, report.shape
        if key not in circuits:
            if len(circuits) >= _MOST_CIRCUITS or is_single:
                circuits.pop(next(iter(circuits), None), None)
            try:
                question = StepQuestion(slices, time, state.space, report.shape)
                transition = Transition(question, self._fresh_context())
                circuits[key] = transition, BeliefNames(question.answers, slices)
            except InexactError as error:
                if not any(each.kind == READ for each in report.shape):
                    message = f"a filter cannot carry on, since {error.message}"
                    raise ProgramError(message, error.span) from None
                circuits[key] = None
        return circuits[key]

    def _inexact(self, transition: Transition) -> InexactError:
        cause, span = "a value differs from world to world", None
        for origin in transition.hidden[:1]:
            cause, span = (
                f"{shown(origin.atom)} is a hidden number",
                self._slices.later.span(origin.position),
            )
        error = InexactError(f"there is no exact filter: {cause}", span)
        error.hint = "ask for an estimate, with --particles 10000 or particles=10_000"
        return error

    def _blame(self, state: FilterState, report: Report, is_estimate: bool) -> EvidenceError:
        (facts, observed), time = report.split(), state.time + 1

        def conflict(positions: list[int]) -> bool:
            try:
                self._advanced(state, merged(facts + [observed[at] for at in positions]))
            except (_Contradiction, ProgramError, Undefined) as fault:
                return isinstance(fault, _Contradiction)
            return False

        if not observed or conflict([]):
            return EvidenceError(f"at time {time}, the program's own evidence holds in no world")
        culprits = minimal_conflict(len(observed), conflict).culprits
        texts = [observed[at].text() for at in culprits]
        verdict = "is impossible" if len(texts) == 1 else "cannot hold together"
        hint = "allow for faulty sensors in the program, or leave the observation out"
        if any(isinstance(observed[at].shape[0].value, str) for at in culprits):
            hint = "that reading is not a number; leave it blank if it is missing"
        elif is_estimate:
            verdict, hint = f"{verdict} in any particle", f"use more particles, or {hint}"
        return EvidenceError(f"at time {time}, {' and '.join(texts)} {verdict}", hint=hint)
