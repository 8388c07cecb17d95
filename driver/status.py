"""How a command ends."""

from enum import IntEnum


class Status(IntEnum):
    """Exit statuses."""

    DONE = 0
    REFUTED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    FAULT = 4
    INTERRUPTED = 130
