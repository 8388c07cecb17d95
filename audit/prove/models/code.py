"""Programs with unknown parts: what a rule matches, and what it builds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from eqopt.audit.prove.logic.symbols import Expr, Many, Mentions, Name, Opaque, Range, Symbol, Unmodelled, Value, united
from eqopt.rules.language.syntax import Kind

Items = tuple[Value | Many, ...]


@dataclass(eq=False)
class Statement:
    pass


@dataclass(frozen=True)
class Code:
    statements: tuple[Statement, ...] = ()
    is_built: bool = False  # by a template, and not matched


@dataclass(eq=False)
class Unknown(Statement):
    """Any statements, as in `body...`."""

    label: str
    mentions: Mentions
    defines: Name  # all that later statements may use
    hides: Name  # all else that it defines
    known: Expr  # as `known_effects` means it
    loops: Expr  # how many of its statements are loops
    bounds_mention: Mentions  # the ranges of those loops and of theirs, apart from their induction variables
    is_last: bool = False  # it is the rest of its block, terminator included
    parts: tuple[Unknown, ...] = ()  # statements that do the same if `known` holds, and for which it then stands


@dataclass(eq=False)
class NoAccess(Unknown):
    """One statement that is neither a load nor a store."""


@dataclass(eq=False)
class Part(Opaque):
    """Some statement of unknown code. `kinds` has "load", "store", and "" for any other."""

    code: Unknown | None = None
    kinds: tuple[str, ...] = ()
    stands_by = True  # no proof rests on which of these a filter keeps, so a guess at that is no doubt


@dataclass(eq=False)
class Cut(Exception):
    """A clause goes on with each such statement, so the match must show it. The number tells the clause.

    Or a definition, told by its name, makes code of any number of them. The match then shows any one, or there is none.
    """

    part: Part
    clause: int | str


@dataclass(eq=False)
class Loop(Statement):
    """A `for`; or the copies of a `repeat` or `lockstep`, whose induction variable is an index and range a count."""

    kind: Kind
    induction: Symbol
    range: Symbol
    carried: Items
    inits: Items
    body: Code
    yields: Items
    results: Items
    is_unordered: bool = False  # its iterations run at once


@dataclass(eq=False)
class Branch(Statement):
    condition: Value
    then: Code
    then_yields: Items
    otherwise: Code
    else_yields: Items
    results: Items


@dataclass(eq=False)
class Effect(Statement):
    """A load, a store, or another op by name."""

    op: str
    operands: tuple[Symbol, ...]
    results: Items


@dataclass(eq=False)
class Block(Statement):
    label: Value
    parameters: Items
    body: Code


@dataclass(eq=False)
class Define(Statement):
    """Gives the results of the match their values."""

    results: Items
    values: Items


@dataclass(eq=False)
class Substitute(Statement):
    """The rest of a block, and what that yields, with values in place of names. It defines nothing for later code."""

    values: dict[Name, Value | Items] = field(default_factory=dict)
    body: Code = field(default_factory=Code)


def only(code: Code) -> Symbol:
    if len(code.statements) != 1:
        raise Unmodelled("the prover expects one statement here")
    return code.statements[0]


def bodies(statement: Statement) -> list[Code]:
    return [part for part in vars(statement).values() if isinstance(part, Code)]


def nested(code: Code) -> Iterator[Statement]:
    for statement in code.statements:
        yield statement
        for body in bodies(statement):
            yield from nested(body)


def binders(items: tuple[Symbol, ...]) -> list[Name]:
    return [each.name for each in items if each.name is not None]


def exported(code: Code) -> list[Name]:
    """The names that later code may use."""
    found = []
    for each in code.statements:
        found += [each.defines] if isinstance(each, Unknown) else binders(getattr(each, "results", ()))
    return found


def defined(code: Code) -> list[Name]:
    """The names that are bound anywhere inside, as far as they can be told."""
    found = []
    for each in _unsubstituted(code):
        found += exported(Code((each,))) + binders(getattr(each, "carried", ()) + getattr(each, "parameters", ()))
        found += [each.hides] if isinstance(each, Unknown) else []
        found += [each.induction.name] if isinstance(each, Loop) and each.kind is Kind.FOR else []
    return found


def mentions(symbol: Symbol) -> Mentions:
    """Of a value, a range, a list or code."""
    if isinstance(symbol, Value | Many | Unknown):
        return symbol.mentions
    if isinstance(symbol, Range):
        return mentions(symbol.bounds)
    if isinstance(symbol, Code):
        return united(mentions(part) for each in _unsubstituted(symbol) for part in _operands(each))
    return united(map(mentions, symbol)) if isinstance(symbol, tuple) else {}


def _operands(statement: Statement) -> list[Symbol]:
    if isinstance(statement, Unknown):
        return [statement]
    skipped = ("induction", "carried", "results", "parameters", "label")
    return [part for key, part in vars(statement).items() if key not in skipped and not isinstance(part, Code)]


def _unsubstituted(code: Code) -> list[Statement]:
    found = list(nested(code))
    if any(isinstance(each, Substitute) or getattr(each, "kind", Kind.FOR) is not Kind.FOR for each in found):
        raise Unmodelled("a guard asks about code that holds a substitution or copies")
    return found
