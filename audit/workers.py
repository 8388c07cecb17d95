"""Worker processes that end promptly, and with their parent."""

from __future__ import annotations

import multiprocessing
import os
import signal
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


@contextmanager
def signals_held() -> Iterator[list[int]]:
    """Puts off Ctrl-C and SIGTERM until the block is left. The block should hurry once the list that it gets has any.

    A handler that raises can do so between the start of a process and the `try` that would end it.
    """
    held: list[int] = []
    in_main = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda number, _: held.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        if in_main and signal.getsignal(number) is not signal.SIG_IGN
    }
    try:
        yield held
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


def _prepare_worker() -> None:
    """Only the main process answers Ctrl-C. It ends its workers with SIGTERM."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever once the main process is killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)
