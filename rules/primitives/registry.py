"""What a function of the rule language is, and what it may ask."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from eqopt.egraph.analysis.effects import Effects
from eqopt.egraph.encode.program import Program
from eqopt.egraph.runtime.snapshot import Graph
from eqopt.egraph.terms import Term, Terms
from eqopt.egraph.terms.describe import describe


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


class Unmet(NoAnswer):
    """A precondition of a definition does not hold."""

    def __init__(self, guard: str, why: No) -> None:
        self.guard, self.why = guard, why

    def __str__(self) -> str:
        return self.why.evidence()


Truth = bool | No
_Found = TypeVar("_Found")
Values = tuple[Term, ...]
Result = Any  # a Term, an int, a Truth, a text, a type or other record, or a tuple of these


@dataclass
class Context:
    program: Program
    effects: Effects
    graph: Graph = field(default_factory=Graph)
    facts: Values = ()  # that hold where the match stands
    forced: bool = False
    factor: int | None = None
    skipped: frozenset[str] = frozenset()  # guards that the user has switched off
    calls: dict[tuple[object, ...], Result] = field(default_factory=dict)  # of pure definitions, on this `graph`
    memo: dict[str, dict[Any, Any]] = field(default_factory=dict)  # by function, for one round
    visited: int = 0  # items of lists that expressions have gone through

    @property
    def terms(self) -> Terms:
        return self.program.terms

    def once(self, compute: Callable[..., _Found], *given: Result) -> _Found:
        """For what is asked of one long list again and again. Lists are told apart by identity, which is quick."""
        known, key = self.memo.setdefault("once", {}), (compute, *map(id, given))
        if key not in known:
            known[key] = compute(*given), given  # which keeps their identities from being used again
        found: _Found = known[key][0]
        return found


# docs/language.md says what each of these is.
KINDS = (
    "value", "integer", "float", "constant", "same", "count", "truth", "condition", "range", "list", "code", "text",
    "any",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Function:
    """`parameters` and `result` are KINDS. A last parameter that ends in `*` repeats, and in `?` is optional."""

    name: str
    names: tuple[str, ...]  # of the parameters
    parameters: tuple[str, ...]
    result: str
    comment: str
    topic: str  # the file that has it

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        return tuple(kind.rstrip("*?") for kind in self.parameters)

    def kind(self, position: int) -> str:
        return self.kinds[min(position, len(self.kinds) - 1)]

    def takes(self, count: int) -> bool:
        last = self.parameters[-1][-1] if self.parameters else ""
        least = len(self.parameters) - (last in ("*", "?"))
        return least <= count and (last == "*" or count <= len(self.parameters))

    @property
    def is_public(self) -> bool:
        return not self.name.startswith("_")


@dataclass(frozen=True, eq=False)
class Primitive(Function):
    run: Callable[..., Result]


PRIMITIVES: dict[str, Primitive] = {}
_Body = TypeVar("_Body", bound=Callable[..., Result])


def primitive(signature: str, name: str = "") -> Callable[[_Body], _Body]:
    """Registers a function, by default under its name less a trailing underscore. Its docstring is its meaning."""

    def register(body: _Body) -> _Body:
        kinds, result = signature.split("->")
        parameters, called = tuple(kinds.split()), name or body.__name__.rstrip("_")
        names = tuple(each.rstrip("_") for each in body.__code__.co_varnames[1 : 1 + len(parameters)])
        topic = body.__module__.rpartition(".")[2]
        assert called not in PRIMITIVES, f"two primitives are called {called}"
        PRIMITIVES[called] = Primitive(called, names, parameters, result.strip(), body.__doc__ or "", topic, body)
        return body

    return register


def flat(items: Iterable[Result]) -> list[Term]:
    """The terms among the items, and in their lists at any depth."""
    found = []
    for item in items:
        found += flat(item) if isinstance(item, tuple) else [item] if isinstance(item, Term) else []
    return found


def shown(result: Result) -> str:
    if isinstance(result, tuple):
        return f"[{', '.join(map(shown, result))}]"
    return describe(result) if isinstance(result, Term) else str(result)
