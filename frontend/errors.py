"""Errors that users see."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, eq=False)
class Source:
    """A text and the name under which messages refer to it."""

    name: str
    text: str

    def line(self, number: int) -> str:
        lines = self.text.split("\n")
        return lines[number - 1] if 0 < number <= len(lines) else ""


class Position(NamedTuple):
    """A place in a source; lines and columns count from 1."""

    source: Source
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


class InputError(Exception):
    """Bad input or usage: a program, a rule file, a cost file or an option."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.position = position

    def __str__(self) -> str:
        if self.position is None:
            return f"error: {self.message}"
        return f"{self.position}: error: {self.message}\n{excerpt(self.position)}"


class InternalError(Exception):
    """A fault in eqopt itself."""


class BrokenRule(InputError, InternalError):
    """The optimizer failed on what a user's rule made. To an audit that is a finding, and to others bad input."""


EXCERPT_WIDTH = 160


def excerpt(position: Position) -> str:
    """The source line over a caret. Generated code has very long lines, so those are cut."""
    start = max(0, position.column - EXCERPT_WIDTH + 20)
    line = position.source.line(position.line)[start : start + EXCERPT_WIDTH].rstrip()
    indent = "".join(c if c == "\t" else " " for c in line[: position.column - 1 - start])
    return f"{line}\n{indent}^"


def shorten(thing: object, most: int = 60) -> str:
    """Text from the input, cut to fit on the line of a message."""
    text = " ".join(str(thing)[: 4 * most].split())
    return text if len(text) <= most else f"{text[:most]}..."


class Invalid(Exception):
    """Something is wrong with an op, a type or an attribute. Whoever knows the place makes it an InputError."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise Invalid(message)
