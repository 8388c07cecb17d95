"""The process pool. Its workers end promptly and with their parent, and a task that hangs or dies costs only itself."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Protocol, TypeVar

from pebble import ProcessExpired, ProcessPool

from eqopt.frontend.errors import InternalError
from eqopt.frontend.limits import COLLECT_AFTER

T = TypeVar("T")
WorkerDied = ProcessExpired
GRACE_SECONDS = 2  # for a worker to end its tool


class Pool(Protocol):
    size: int  # the tasks that run at once

    def submit(self, task: Callable[[], T], timeout: float | None = None) -> Future[T]:
        """The task must pickle. Its future may also end in TimeoutError or WorkerDied."""


class _Processes:
    def __init__(self, processes: ProcessPool, size: int) -> None:
        self._processes, self.size = processes, size

    def submit(self, task: Callable[[], T], timeout: float | None = None) -> Future[T]:
        return self._processes.schedule(task, timeout=timeout)


@contextmanager
def workers(jobs: int, warm_up: Callable[[], None] | None = None) -> Iterator[Pool]:
    """Leaving the block ends what still runs. `warm_up` runs in each worker, outside any task's time."""
    with tempfile.TemporaryDirectory(prefix="eqopt-", ignore_cleanup_errors=True) as scratch:
        # A forked worker would lack any threads that egglog or Z3 have started here.
        context = multiprocessing.get_context("spawn")
        processes = ProcessPool(jobs, initializer=_prepare, initargs=(scratch, warm_up), context=context)
        try:
            _start(processes)
            yield _Processes(processes, jobs)
        finally:
            processes.stop()  # type: ignore[no-untyped-call]
            processes.join()


def _start(processes: ProcessPool) -> None:
    """Only the main process answers Ctrl-C. Workers inherit that it is ignored, or it could hit them as they load."""
    in_main = threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN) if in_main else None
    try:
        if not processes.active:  # asking starts it
            raise InternalError("the worker processes could not start")
    finally:
        if in_main:
            signal.signal(signal.SIGINT, handler)


def _prepare(scratch: str, warm_up: Callable[[], None] | None) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a handler in Python would wait for egglog or Z3 to return
    tempfile.tempdir = scratch  # a killed worker cannot tidy up after itself
    gc.set_threshold(COLLECT_AFTER)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if warm_up:
        warm_up()


def _end_with_parent() -> None:
    """A busy worker would otherwise go on once the main process is killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)
