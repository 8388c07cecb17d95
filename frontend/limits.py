"""How large an input may be. docs/input.md states the same figures."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

MOST_CHARACTERS = 64 << 20
MOST_NESTING = 200  # of regions, and of the operators in an affine expression
MOST_BRACKETS = 500  # open at once; a region in generic form takes two
MOST_WIDTH = 8192  # bits of an integer type
MOST_DIGITS = 2500  # enough for that width
MOST_RANK = 200
MOST_RESULTS = 1 << 16  # of an op whose custom syntax does not list their types
MOST_ALIAS_GROWTH = 100  # times the length of the file, which is counted as 10,000 at least
MOST_ALIAS_CHARACTERS = 256 << 20

# New objects between collections, in eqopt's own processes. Python's 700 would have it walk a growing IR over and over.
COLLECT_AFTER = 200_000

_FRAMES_PER_BRACKET = 8
_MOST_FRAMES = (1 << 31) - 1  # that Python takes as a limit

_lock = threading.Lock()
_wanted: list[int] = []  # frames, by each block that is open in any thread
_callers_limit = 0


@contextmanager
def room_to_nest(frames: int = _FRAMES_PER_BRACKET * MOST_BRACKETS) -> Iterator[None]:
    """Makes stack for the deepest input allowed. Threads share the recursion limit, so the last to leave resets it."""
    global _callers_limit
    with _lock:
        if not _wanted:
            _callers_limit = sys.getrecursionlimit()
        _wanted.append(frames)
        _set_limit()
    try:
        yield
    finally:
        with _lock:
            _wanted.remove(frames)
            _set_limit()


def _set_limit() -> None:
    sys.setrecursionlimit(min(_callers_limit + sum(_wanted), _MOST_FRAMES))
