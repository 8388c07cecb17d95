"""Types for numeric options."""

from __future__ import annotations

from argparse import ArgumentTypeError


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"'{text}' is not a whole number above zero")
    return int(text)


def seconds(text: str) -> float:
    if not float(text) > 0:
        raise ArgumentTypeError(f"'{text}' is not a number of seconds above zero")
    return float(text)
