"""The syntax tree of a rule file. Patterns, guards and results share one kind of node."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from eqopt.frontend.errors import Position


class Kind(Enum):
    """What a node is; the comment gives its `text` and its `parts`."""

    VARIABLE = auto()  # name
    LITERAL = auto()  # 1, -0.0, true, inf
    OP = auto()  # op name; operands
    CALL = auto()  # function name or operator; arguments
    LIST = auto()  # items
    SPREAD = auto()  # `xs...` in a list or a block; the list or the statements
    NAMED = auto()  # name; the pattern that it names
    TYPED = auto()  # type word; the value
    BLOCK = auto()  # statements
    DO = auto()  # op name; operands, results
    LET = auto()  # names, values
    FOR = auto()  # counter, range, carried, inits, body, yields, results
    IF = auto()  # condition, then, its yields, else, its yields, results
    BASIC_BLOCK = auto()  # label, parameters, body
    REPEAT = auto()  # as FOR, with a count for the range
    LOCKSTEP = auto()  # as REPEAT


@dataclass(frozen=True, eq=False)
class Node:
    kind: Kind
    text: str
    parts: tuple[Node, ...]
    position: Position
    modifiers: tuple[str, ...] = ()  # an op's predicate and flags

    def walk(self) -> Iterator[Node]:
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def is_constant_name(self) -> bool:
        return self.kind is Kind.VARIABLE and self.text[0].isupper()

    @property
    def bare(self) -> Node:
        """The node under any `name @` and `: type`."""
        return self.parts[0].bare if self.kind in (Kind.NAMED, Kind.TYPED) else self


@dataclass(frozen=True, eq=False)
class Clause:
    """`where` and `limit` are guards; a limit bounds only cost or size. `let`, `each` and `first` bind a name."""

    keyword: str
    name: str
    value: Node
    text: str

    @property
    def is_guard(self) -> bool:
        return self.keyword in ("where", "limit")


@dataclass(frozen=True, eq=False)
class Example:
    fires: bool
    text: str
    position: Position


@dataclass(frozen=True, eq=False)
class Rule:
    """One rule. `with` cases make several that share a name."""

    name: str
    groups: tuple[str, ...]
    undoes: str | None
    patterns: tuple[Node, ...]  # the first is what the rule replaces
    clauses: tuple[Clause, ...]
    verb: str  # "rewrite" or "refine"
    changes: tuple[tuple[Node | None, Node], ...]  # (target, new); no target is the whole match
    examples: tuple[Example, ...]
    position: Position
    comment: str
    text: str
    case: str = ""

    @property
    def guards(self) -> list[Clause]:
        return [clause for clause in self.clauses if clause.is_guard]

    @property
    def result(self) -> Node:
        return self.changes[0][1]

    @property
    def in_place(self) -> bool:
        """Whether it replaces parts of the match (`x -> y`), which is right only where they stand."""
        return self.changes[0][0] is not None

    @property
    def on_statements(self) -> bool:
        return self.patterns[0].bare.kind is Kind.BLOCK

    @cached_property
    def builds_loops(self) -> bool:
        return any(node.kind is Kind.FOR for _, new in self.changes for node in new.walk())

    def answers_to(self, name: str) -> bool:
        return name == self.name or name in self.groups

    def expressions(self) -> Iterator[Node]:
        """All that is evaluated: clauses, targets and results."""
        for clause in self.clauses:
            yield clause.value
        for change in self.changes:
            yield from (node for node in change if node is not None)


@dataclass(frozen=True, eq=False)
class Declaration:
    """A pure op of the user's own dialect."""

    name: str
    parameters: tuple[tuple[str, str], ...]  # name and type word
    result: str
    cost: float
    meaning: Node | None
    commutative: bool
    position: Position


@dataclass(frozen=True)
class RuleFile:
    rules: tuple[Rule, ...]
    declarations: tuple[Declaration, ...]
