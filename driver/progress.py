"""A status line for long runs on a terminal, and a prompt answer to Ctrl-C."""

from __future__ import annotations

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from eqopt.status import Status

QUIET_SECONDS = 1.0  # a shorter run shows nothing, and never imports tqdm
REFRESH_SECONDS = 0.2
PATIENCE_SECONDS = 0.5  # for Python to answer Ctrl-C by itself


class Progress:
    """A thread draws the line, so that its clock runs while one step takes long."""

    def __init__(self) -> None:
        self._last = ""
        self._rounds = 0
        self._iterations = 0

    def iteration(self) -> None:
        self._iterations += 1

    def round(self, stage: str, ops: int) -> None:
        self._rounds += 1
        self._iterations = 0
        self._last = f" (last round: {stage} on {ops:,} ops)"

    def __str__(self) -> str:
        return f"round {self._rounds + 1}, iteration {self._iterations + 1}{self._last}"

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Nothing else may write to standard error meanwhile."""
        if not sys.stderr.isatty():
            yield
            return
        done = threading.Event()
        thread = threading.Thread(target=self._draw, args=(done, time.monotonic()), daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _draw(self, done: threading.Event, start: float) -> None:
        if done.wait(QUIET_SECONDS):
            return
        from tqdm import tqdm

        with tqdm(bar_format="{desc}", leave=False, dynamic_ncols=True) as line:
            while not done.is_set():
                line.set_description_str(f"optimizing, {time.monotonic() - start:.0f} s: {self}")
                done.wait(REFRESH_SECONDS)


@contextmanager
def prompt_interrupts() -> Iterator[None]:
    """Python raises KeyboardInterrupt only once egglog returns, which can take minutes. This ends the process sooner.

    For commands only, and only around work that writes no file of the user's.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    done = threading.Event()
    heard, told = socket.socketpair()

    def watch() -> None:
        with heard:
            while signals := heard.recv(64):
                if signal.SIGINT in signals and not done.wait(PATIENCE_SECONDS):
                    os.write(2, b"\ninterrupted\n" if os.isatty(2) else b"interrupted\n")
                    os._exit(Status.INTERRUPTED)

    told.setblocking(False)
    previous = signal.set_wakeup_fd(told.fileno())
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        signal.set_wakeup_fd(previous)
        told.close()
