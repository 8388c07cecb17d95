"""How large an input may be. docs/input.md states the same figures."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

MOST_CHARACTERS = 64 << 20
MOST_NESTING = 200  # of regions, and of the operators in an affine expression
MOST_BRACKETS = 500  # open at once; a region in generic form takes two
MOST_WIDTH = 8192  # bits of an integer type
MOST_DIGITS = 2500  # enough for that width
MOST_RANK = 200
MOST_ALIAS_GROWTH = 100  # times the length of the file, which is counted as 10,000 at least
MOST_ALIAS_CHARACTERS = 256 << 20

_FRAMES_PER_BRACKET = 8


@contextmanager
def room_to_nest(frames: int = _FRAMES_PER_BRACKET * MOST_BRACKETS) -> Iterator[None]:
    """Makes stack for the deepest input allowed, and rests the collector, which a growing IR only slows."""
    limit, collecting = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(limit + frames)
    gc.disable()
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        if collecting:
            gc.enable()
