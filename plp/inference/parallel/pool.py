"""Worker processes on this machine, which never outlive their work or their parent.

loky's pool, unlike the standard library's, neither forks a process that has threads nor runs the
user's script again in each worker, and it can kill workers that are busy.
"""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing import resource_tracker
from typing import Any, cast

import psutil

_SECONDS_BETWEEN_LOOKS = 0.02


class Pool(Executor):
    """A pool of `jobs` processes that can be killed, and whose memory can be measured."""

    def __init__(self, jobs: int) -> None:
        from loky import ProcessPoolExecutor  # type: ignore[import-untyped]

        self._loky = ProcessPoolExecutor(jobs, initializer=_prepare_worker, initargs=(os.getpid(),))
        self._next_look, self._resident = 0.0, 0
        self._process = cache(psutil.Process)

    def submit(self, work: Callable[..., Any], /, *args: Any, **keywords: Any) -> Future[Any]:
        with _ctrl_c_blocked():  # Workers start here.
            return cast(Future[Any], self._loky.submit(work, *args, **keywords))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Kill the workers, whatever they are doing."""
        queue = self._loky._call_queue
        self._loky.shutdown(kill_workers=True)
        # loky leaves the thread that feeds them blocked on its pipe, with the queue's semaphores.
        queue._reader.close()
        if sys.platform == "win32":  # As multiprocessing does: a write may still wait there.
            queue._writer.close()
        if queue._thread is not None:
            queue._thread.join()

    def resident(self) -> int:
        """The bytes of memory that the workers hold."""
        if time.monotonic() > self._next_look:
            self._next_look, self._resident = time.monotonic() + _SECONDS_BETWEEN_LOOKS, 0
            for worker in list(self._loky._processes):
                with suppress(psutil.NoSuchProcess):
                    self._resident += self._process(worker).memory_info().rss
        return self._resident


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """New processes inherit the mask, so Ctrl-C at a terminal reaches us alone.

    Windows has no masks. There a worker ignores Ctrl-C only once it is prepared.
    """
    if sys.platform != "win32" and hasattr(signal, "pthread_sigmask"):
        resource_tracker.ensure_running()  # Starting it later would unblock Ctrl-C.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    else:
        yield


def _prepare_worker(parent: int) -> None:
    """Prepare a worker. It ends when its parent does, even one that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(1_000_000)  # The work makes millions of objects and next to no cycles.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The other cores have workers too.

    def wait() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            # An orphan gets a new parent at once, except on Windows, where it keeps the number.
            while os.getppid() == parent and process.is_running():
                time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
