"""The keywords that every call of the library takes."""

from typing import TYPE_CHECKING, Literal, TypedDict, get_args

from plp.errors import PlpError
from plp.limits import Budget
from plp.watch import Watch

if TYPE_CHECKING:
    from plp.inference.memo import Memo

Engine = Literal["auto", "search", "elimination", "contraction"]
ENGINES: tuple[Engine, ...] = get_args(Engine)


class Options(TypedDict, total=False):
    """`timeout` is in seconds and `memory` in megabytes.

    A `watch` brings limits of its own, which then span all the calls that it is passed to, and
    keeps their statistics. A `memo` keeps the circuits of queries for later ones.
    """

    engine: Engine
    timeout: float | None
    memory: float | None
    watch: Watch
    memo: "Memo"


def budget_of(options: Options) -> Budget:
    for keyword in options.keys() - Options.__optional_keys__:
        raise PlpError(f"unknown keyword {keyword}", hint="try engine, timeout, memory or watch")
    if engine_of(options) not in ENGINES:
        raise PlpError(f"unknown engine {engine_of(options)!r}", hint=f"try {', '.join(ENGINES)}")
    limits, watch = (options.get("timeout"), options.get("memory")), options.get("watch")
    if watch is not None and not isinstance(watch, Watch):
        raise PlpError(f"the watch is {watch!r:.40}, not a plp.Watch")
    for limit in (watch.timeout, watch.memory) if watch else limits:
        if limit is not None and not (isinstance(limit, (int, float)) and limit > 0):
            raise PlpError(f"a timeout or a memory limit is a positive number, not {limit!r}")
    if watch and any(limits):
        raise PlpError("a watch brings its own limits", hint="pass timeout and memory to Watch")
    return Budget(watch or Watch(*limits))


def engine_of(options: Options) -> Engine:
    return options.get("engine", "auto")
