"""Tasks side by side in forked processes, which can also be stopped in the middle of a step of egglog.

A fork costs milliseconds and inherits the module. The audit's pool starts afresh, which takes half a second.
"""

from __future__ import annotations

import gc
import math
import os
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from eqopt.frontend.errors import InputError, InternalError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Job = Callable[[Callable[[Any], None]], None]  # it gets a function that sends a message to the parent
MOST_WAIT = 3600.0  # seconds at a time; the system takes no timeout of years


class Done(NamedTuple):
    """The last message of a job."""

    error: Exception | None = None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_fork() -> bool:
    """A child would wait for ever on egglog's thread, if that has started here."""
    return hasattr(os, "fork") and "egglog.bindings" not in sys.modules


def side_by_side(jobs: Sequence[Job], processes: int, deadline: float = math.inf) -> Iterator[tuple[int, Any]]:
    """Each job's number with each of its messages. Jobs start in order. At the deadline all are killed."""
    import multiprocessing.connection

    context, numbers = multiprocessing.get_context("fork"), iter(range(len(jobs)))
    workers: dict[Any, Any] = {}  # by the parent's end of the pipe
    busy: dict[Any, int] = {}

    def hand_out(pipe: Connection) -> None:
        if (number := next(numbers, None)) is not None:
            pipe.send(number)
            busy[pipe] = number

    scratch = tempfile.TemporaryDirectory(prefix="eqopt-")  # a killed worker cannot tidy up after itself
    try:
        for _ in range(min(processes, len(jobs)) if time.monotonic() < deadline else 0):
            ours, theirs = context.Pipe()
            worker = context.Process(target=_serve, args=(jobs, theirs, scratch.name), daemon=True)
            worker.start()
            workers[ours] = worker
            theirs.close()
            hand_out(ours)
        while busy and (left := deadline - time.monotonic()) > 0:
            ready: list[Any] = multiprocessing.connection.wait(list(busy), min(left, MOST_WAIT))
            for pipe in ready:
                number = busy[pipe]
                try:
                    message = pipe.recv()
                except (EOFError, OSError):
                    workers[pipe].join()
                    raise InternalError(f"a worker process died with status {workers[pipe].exitcode}") from None
                if isinstance(message, Done):
                    if message.error:
                        raise message.error
                    del busy[pipe]
                    hand_out(pipe)
                yield number, message
    finally:
        for pipe, worker in workers.items():
            worker.kill()
            worker.join()
            pipe.close()
        scratch.cleanup()


def _serve(jobs: Sequence[Job], pipe: Connection, scratch: str) -> None:
    tempfile.tempdir = scratch
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers it
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()
    while True:
        try:
            jobs[pipe.recv()](pipe.send)
            pipe.send(Done())
        except InputError as error:
            pipe.send(Done(error))
        except (EOFError, BrokenPipeError):
            return
        except Exception as error:  # not every kind pickles
            fault = InternalError(
                str(error) if isinstance(error, InternalError) else f"{type(error).__name__}: {error}"
            )
            fault.add_note(traceback.format_exc())
            pipe.send(Done(fault))
        gc.collect()
        gc.freeze()


def _end_with_parent() -> None:
    import multiprocessing

    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
