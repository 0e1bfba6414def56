"""The keywords that every call of the library takes, and the context that they make."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypedDict, TypeVar, get_args

from plp.arrays import Ints
from plp.circuit.circuit import FlatCircuit
from plp.compiler.compiler import Compiler
from plp.errors import PlpError
from plp.limits import Budget
from plp.lineage.graph import Lineage
from plp.watch import Watch

if TYPE_CHECKING:
    from plp.inference.memo import Memo
    from plp.inference.parallel.workers import Cluster, Workers

T = TypeVar("T")
C = TypeVar("C", bound=tuple[FlatCircuit, object])

Engine = Literal["auto", "search", "elimination", "contraction"]
ENGINES: tuple[Engine, ...] = get_args(Engine)


class Options(TypedDict, total=False):
    """The keywords of every call. `timeout` is in seconds and `memory` in megabytes.

    A `watch` brings limits of its own, which then span all the calls that it is passed to, and
    keeps their statistics. A `memo` keeps the circuits of queries for later ones.
    """

    engine: Engine
    timeout: float | None
    memory: float | None
    watch: Watch
    memo: Memo


class Context:
    """How one question is to be answered: its budget, engine, memo and workers.

    Each call of the library makes one from its keywords, and hands it down to its task.
    """

    def __init__(self, options: Options, jobs: int = 1, cluster: Cluster = None) -> None:
        for keyword in options.keys() - Options.__optional_keys__:
            hint = "try engine, timeout, memory or watch"
            raise PlpError(f"unknown keyword {keyword}", hint=hint)
        self.engine: Engine = options.get("engine", "auto")
        if self.engine not in ENGINES:
            raise PlpError(f"unknown engine {self.engine!r}", hint=f"try {', '.join(ENGINES)}")
        self.budget = Budget(_watch_of(options))
        self.memo = options.get("memo")
        self.is_parallel = jobs != 1 or cluster is not None
        self.is_watched = "watch" in options
        self._options, self._jobs, self._cluster = options, jobs, cluster

    @staticmethod
    def of(budget: Budget, engine: Engine = "auto") -> Context:
        """A context with neither memo nor workers, for a side question or for a worker's share."""
        context = Context({"engine": engine})
        context.budget = budget
        return context

    @cached_property
    def workers(self) -> Workers:
        """Use them in a `with` block, whose end stops them. A plain query never imports them."""
        from plp.inference.parallel.workers import Workers

        return Workers(self.budget, self._jobs, self._cluster)

    def compiler(self, lineage: Lineage, query_count: int = 0, dense: bool = False) -> Compiler:
        """A compiler of unsmoothed circuits."""
        return Compiler(lineage, self.budget, self.engine, False, query_count, dense)

    def compiled(
        self, task: str, lineage: Lineage, queries: Ints, evidence: Ints, compile: Callable[[], C]
    ) -> C:
        """The circuit that the memo has for a question of this shape, or else a new one."""
        if self.memo is None:
            return compile()
        key = self.memo.key(f"{self.engine} {task}", lineage, queries, evidence, self.budget)
        return self.memo.compiled(key, compile, self.budget)

    def later(self, work: Callable[[Context], T]) -> Callable[[], T]:
        """Work that may be asked for after the call has returned. A `timeout` then starts anew."""
        options = self._options
        return lambda: work(Context(options))

    def within(
        self,
        steps: float,
        work: Callable[[Context], T],
        gives_up: Callable[[int], bool] = lambda spent: True,
    ) -> T | None:
        """Run the work on a copy of this context with a step budget, as `step_budgets.within`."""
        from plp.inference.step_budgets import within

        def attempt(budget: Budget) -> T:
            copy = Context.of(budget, self.engine)
            copy.memo, copy._options = self.memo, self._options
            return work(copy)

        return within(steps, self.budget, attempt, gives_up)


def _watch_of(options: Options) -> Watch:
    limits, watch = (options.get("timeout"), options.get("memory")), options.get("watch")
    if watch is not None and not isinstance(watch, Watch):
        raise PlpError(f"the watch is {watch!r:.40}, not a plp.Watch")
    for limit in (watch.timeout, watch.memory) if watch else limits:
        if limit is not None and not (isinstance(limit, (int, float)) and limit > 0):
            raise PlpError(f"a timeout or a memory limit is a positive number, not {limit!r}")
    if watch and any(limits):
        raise PlpError("a watch brings its own limits", hint="pass timeout and memory to Watch")
    return watch or Watch(*limits)
