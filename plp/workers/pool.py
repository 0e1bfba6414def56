"""Worker processes on this machine, which never outlive their work or their parent.

loky's pool, unlike the standard library's, neither forks a process that has threads nor runs the
user's script again in each worker, and it can kill workers that are busy.
"""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from typing import Any

import psutil


class _Pool(Executor):
    def __init__(self, jobs: int) -> None:
        from loky import ProcessPoolExecutor  # type: ignore[import-untyped]

        resource_tracker.ensure_running()  # Starting it later would unblock Ctrl-C.
        self.processes = ProcessPoolExecutor(jobs, initializer=_follow, initargs=(os.getpid(),))

    def submit(self, work: Callable[..., Any], /, *args: Any, **keywords: Any) -> Future[Any]:
        """Workers start here and inherit the mask, so Ctrl-C at a terminal reaches us alone."""
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            future: Future[Any] = self.processes.submit(work, *args, **keywords)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return future


@contextmanager
def process_pool(jobs: int) -> Iterator[Executor]:
    pool = _Pool(jobs)
    try:
        yield pool
    finally:
        pool.processes.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """End this worker when its parent ends, even one that was killed."""

    def wait() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
