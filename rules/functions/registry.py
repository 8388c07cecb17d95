"""What a function of the rule language is, and what it may ask."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from eqopt.egraph.effects import Effects
from eqopt.egraph.program import Program
from eqopt.egraph.snapshot import Graph
from eqopt.egraph.terms import Term, Terms


@dataclass(frozen=True)
class No:
    """A guard's refusal. The evidence is worded only if someone asks."""

    evidence: Callable[[], str]

    def __bool__(self) -> bool:
        return False


class NoAnswer(Exception):
    """A term cannot be computed for this match, so the rule does not apply."""


class PastLimit(NoAnswer):
    """The answer would pass a limit of docs/language.md, of which the user is warned."""


Truth = bool | No
Values = tuple[Term, ...]
Result = Any  # a Term, a tuple of them or of counts, an int, or a Truth


@dataclass
class Context:
    program: Program
    effects: Effects
    graph: Graph = field(default_factory=Graph)
    facts: Values = ()  # that hold where the match stands
    forced: bool = False
    factor: int | None = None
    memo: dict[str, dict[Any, Any]] = field(default_factory=dict)  # by function, for one round

    @property
    def terms(self) -> Terms:
        return self.program.terms


@dataclass(frozen=True)
class Function:
    """Parameter kinds; a last one ending in `*` repeats, and in `?` is optional.

    value: any value; integer, float: one of that kind; constant: an integer constant; count: a whole number;
    range, list; code: a statement or several; condition: a formula over values, left unevaluated; any.
    The result is one of these, "truth", or "same" for the type of the integer, float or constant operands.
    """

    name: str
    parameters: tuple[str, ...]
    result: str
    run: Callable[..., Result]

    def kind(self, position: int) -> str:
        return self.parameters[min(position, len(self.parameters) - 1)].rstrip("*?")

    def takes(self, count: int) -> bool:
        last = self.parameters[-1][-1] if self.parameters else ""
        least = len(self.parameters) - (last in ("*", "?"))
        return least <= count and (last == "*" or count <= len(self.parameters))


FUNCTIONS: dict[str, Function] = {}
_Body = TypeVar("_Body", bound=Callable[..., Result])


def function(signature: str) -> Callable[[_Body], _Body]:
    """Registers a function under its Python name, less a trailing underscore. Its docstring is its manual."""

    def register(body: _Body) -> _Body:
        parameters, result = signature.split("->")
        name = body.__name__.rstrip("_")
        assert name not in FUNCTIONS, f"two functions are called {name}"
        FUNCTIONS[name] = Function(name, tuple(parameters.split()), result.strip(), body)
        return body

    return register
