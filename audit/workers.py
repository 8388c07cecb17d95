"""Worker processes that end promptly, and with their parent."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
GRACE_SECONDS = 2  # for a worker to end its tool


def in_order(tasks: Sequence[Callable[[], T]], jobs: int, receive: Callable[[T], None]) -> None:
    """Runs tasks that pickle, and hands on their results in order."""
    if min(jobs, len(tasks)) <= 1:
        for task in tasks:
            receive(task())
        return
    # A forked worker would lack any threads that egglog or Z3 have started here.
    with workers(min(jobs, len(tasks)), "spawn") as pool:
        for future in [pool.submit(task) for task in tasks]:
            receive(future.result())


@contextmanager
def workers(jobs: int, start_method: str | None = None) -> Iterator[ProcessPoolExecutor]:
    """A pool that does not wait for its work when it is left early."""
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context(start_method), initializer=_prepare_worker)
    try:
        yield pool
    except BaseException:
        children = set(multiprocessing.active_children()) - others
        for worker in children:
            worker.terminate()
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in children:
            worker.join(GRACE_SECONDS)
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    """Only the main process answers Ctrl-C. A worker that is told to end unwinds, which ends its tool too."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever once the main process is killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)
