"""Runs trials in other processes. One that hangs or dies costs its own trial and no other."""

from __future__ import annotations

import multiprocessing
import os
import signal
import tempfile
import threading
import time
from collections.abc import Generator, Sequence
from multiprocessing.connection import Connection, wait

from eqopt.experiment.trial import Ending, Result, Trial, run_trial, warm_up
from eqopt.frontend.errors import InternalError

TICK_SECONDS = 0.25


def run_trials(trials: Sequence[Trial], jobs: int, timeout: float) -> Generator[tuple[Trial, Result]]:
    """Results come as they are ready. Closing the generator ends every worker."""
    waiting = list(reversed(trials))
    workers: list[_Worker] = []
    with tempfile.TemporaryDirectory(prefix="eqopt-", ignore_cleanup_errors=True) as scratch:
        try:
            while waiting or any(worker.trial for worker in workers):
                while len(workers) < min(jobs, len(waiting)):
                    workers.append(_Worker(scratch))
                wait([worker.pipe for worker in workers], TICK_SECONDS)
                for worker in list(workers):
                    if finished := worker.collect(timeout):
                        yield finished
                    if worker.pipe.closed:
                        workers.remove(worker)
                    elif worker.ready and worker.trial is None and waiting:
                        worker.begin(waiting.pop())
        finally:
            for worker in workers:
                worker.end()


class _Worker:
    def __init__(self, scratch: str) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, scratch), daemon=True)
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # inherited, so only this process answers Ctrl-C
        try:
            self.process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
        theirs.close()
        self.ready = False
        self.trial: Trial | None = None
        self.since = 0.0

    def begin(self, trial: Trial) -> None:
        self.pipe.send(trial)
        self.trial, self.since = trial, time.monotonic()

    def collect(self, timeout: float) -> tuple[Trial, Result] | None:
        if self.pipe.poll():
            try:
                result = self.pipe.recv()
            except (EOFError, ConnectionError):
                self.end()
                if not self.ready:
                    raise InternalError("a worker process could not start") from None
                result = Result(Ending.FAULT, message=f"the process died with status {self.process.exitcode}")
        elif self.trial and time.monotonic() - self.since > timeout:
            self.end()
            result = Result(Ending.TIMEOUT, message=f"not done after {timeout:g} s")
        else:
            return None
        trial, self.trial, self.ready = self.trial, None, True
        return (trial, result) if trial else None

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def _serve(pipe: Connection, scratch: str) -> None:
    tempfile.tempdir = scratch  # a killed worker cannot tidy up after itself
    threading.Thread(target=_end_with_parent, daemon=True).start()
    warm_up()
    try:
        pipe.send(None)
        while True:
            pipe.send(run_trial(pipe.recv()))
    except (EOFError, ConnectionError):
        return


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
