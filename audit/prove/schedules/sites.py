"""Places in a program with unknown parts, and the instances that run there."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from eqopt.audit.prove.logic.solve import Point, at
from eqopt.audit.prove.logic.symbols import (
    FALSE,
    TRUE,
    Expr,
    Many,
    Mentions,
    Name,
    Range,
    Value,
    both,
    either,
    equal,
    implies,
    needed,
)
from eqopt.audit.prove.logic.theory import Theory
from eqopt.audit.prove.models.code import Loop, Unknown
from eqopt.rules.language.syntax import Kind


class Binding(NamedTuple):
    term: Expr
    usable: Expr = TRUE  # all that it needs is in scope, and it is neither poison nor undefined
    key: Expr = None  # of the induction variable of an irregular loop, whose value may repeat: the iteration's number
    carried: tuple[Any, ...] = ()  # of a list of carried values or results: see carried.py


class Level(NamedTuple):
    """A loop around a place. `number` counts its iterations from 0, and `last` is that of the last."""

    loop: Loop
    number: Expr
    last: Expr
    range: tuple[Expr, Expr, Expr]  # of its key


@dataclass(frozen=True)
class Place:
    levels: tuple[Level, ...] = ()
    domain: Expr = TRUE  # the numbers for which the place is reached
    bindings: Mapping[Name, Binding] = field(default_factory=dict)
    copies: Point = ()
    substitutions: int = 0  # how many it stands under
    depth: int = 0  # of loops and branches

    @property
    def point(self) -> Point:
        return (*((name.variable, binding.term) for name, binding in self.bindings.items()), *self.copies)

    def has(self, mentions: Mentions) -> Expr:
        """Each name that is mentioned is in scope."""
        missing = Binding(None, FALSE)
        return both(
            *(
                implies(at(self.point, occurs), self.bindings.get(name, missing).usable)
                for name, occurs in needed(mentions).items()
            )
        )

    def bind(self, bindings: Mapping[Name, Binding]) -> Place:
        return replace(self, bindings={**self.bindings, **bindings})


class Event(Enum):
    RUN = auto()  # of unknown statements
    COMPUTE = auto()  # of the inits of a loop, or of what it yields
    ENTER = auto()  # a loop: its bounds are computed
    TEST = auto()  # the condition of an `if`


@dataclass(eq=False)
class Site:
    """Where something happens. `order` is its position in the text."""

    event: Event
    subject: Unknown | Many | Range | Value
    place: Place
    order: int
    reads: dict[Many, Expr] = field(default_factory=dict)  # chains of carried values, each known by its inits
    writes: Many | None = None
    may_regroup: bool = False  # it only adds to an accumulator, so its order among its like does not matter

    def __str__(self) -> str:
        return f"`{self.subject.label}`" if isinstance(self.subject, Unknown) else "a list of carried values"


@dataclass(frozen=True)
class Instance:
    """One run of a site. `phase` orders the steps within it, each run of statements between loops being one step."""

    site: Site
    numbers: Point
    phase: Expr

    def __call__(self, term: Expr) -> Expr:
        return at(self.numbers, term)

    @property
    def point(self) -> Point:
        return tuple((variable, self(term)) for variable, term in self.site.place.point)

    @property
    def exists(self) -> Expr:
        subject = self.site.subject
        has_phases = subject.loops > 0 if isinstance(subject, Unknown) else FALSE
        return both(self(self.site.place.domain), either(has_phases, equal(self.phase, 0)))

    def value(self, name: Name) -> Expr:
        return self(self.site.place.bindings[name].term) if name in self.site.place.bindings else name.variable

    def key(self, name: Name) -> Expr:
        """What tells this iteration of a loop from the others."""
        binding = self.site.place.bindings.get(name)
        return self.value(name) if binding is None or binding.key is None else self(binding.key)

    def precedes(self, other: Instance) -> Expr:
        """In the schedule that has both sites."""
        ours, theirs = self.site, other.site
        earlier = (
            both(ours is theirs, self.phase < other.phase)
            if ours is theirs
            else TRUE
            if ours.order < theirs.order
            else FALSE
        )
        shared = [(a, b) for a, b in zip(ours.place.levels, theirs.place.levels, strict=False) if a is b]
        for level, _ in reversed(shared):
            mine, yours = self(level.number), other(level.number)
            if level.loop.kind is Kind.LOCKSTEP:  # step by step, and within a step copy by copy
                earlier = either(earlier, both(ours is theirs, self.phase == other.phase, mine < yours))
            elif level.loop.is_unordered:  # some part of it may come first
                earlier = either(mine != yours, earlier)
            else:
                earlier = either(mine < yours, both(mine == yours, earlier))
        return earlier


def instance(theory: Theory, site: Site, numbers: Iterable[Expr] | None = None, role: object = None) -> Instance:
    """Any instance, unless the numbers are given. Those of one `role` share their unknowns, and so many terms."""

    def unknown(label: str, key: object) -> Expr:
        return theory.fresh(label) if role is None else theory.once((label, role, key), lambda: theory.fresh(label))

    variables = [level.number for level in site.place.levels]
    numbers = [unknown("iteration", each) for each in variables] if numbers is None else numbers
    return Instance(site, tuple(zip(variables, numbers, strict=True)), unknown("phase", None))


@dataclass(eq=False)
class Gap(Exception):
    """An obligation that does not hold. `model` gives bounds for which it fails, at these instances.

    Unless `is_definite`, the rule may be right in a way that the prover cannot see.
    """

    obligation: str
    model: Expr = None
    instances: tuple[Instance, ...] = ()
    is_definite: bool = True

    def __str__(self) -> str:
        return self.obligation
