"""The syntax tree of a rule file. Patterns, guards and results share one kind of node."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cached_property

from eqopt.egraph.terms.schema import BasicBlock, Do, Field, For, If, Let, Stmt
from eqopt.frontend.errors import Position
from eqopt.rules.primitives import PRIMITIVES
from eqopt.rules.primitives.registry import Function


class Kind(IntEnum):
    """What a node is. The comment gives its `text`, and its `parts` unless `PARTS` names them."""

    VARIABLE = auto()  # name
    LITERAL = auto()  # 1, -0.0, true, inf
    TEXT = auto()  # the text with its quotes
    FIELD = auto()  # a dot and the field's name
    CONDITIONAL = auto()
    COMPREHENSION = auto()  # name
    OP = auto()  # op name; operands
    CALL = auto()  # function name or operator; arguments
    LIST = auto()  # items
    SPREAD = auto()  # `xs...` in a list or a block
    KEYWORD = auto()  # `name = ...` among an op's operands; name
    NAMED = auto()  # name
    TYPED = auto()  # type word
    BLOCK = auto()  # statements
    DO = auto()  # op name
    LET = auto()
    FOR = auto()
    IF = auto()
    BASIC_BLOCK = auto()
    REPEAT = auto()  # its range is a count
    LOCKSTEP = auto()  # likewise


LOOPS = (Kind.FOR, Kind.REPEAT, Kind.LOCKSTEP)
# A statement has the fields of its term, less those that a rule cannot write.
STATEMENTS: dict[Kind, type[Stmt]] = {
    Kind.DO: Do, Kind.LET: Let, Kind.IF: If, Kind.BASIC_BLOCK: BasicBlock, **dict.fromkeys(LOOPS, For),
}  # fmt: skip
PARTS: dict[Kind, tuple[str, ...]] = {
    **{
        kind: tuple(name for name in term.fields if name not in ("tag", "regions")) for kind, term in STATEMENTS.items()
    },
    **dict.fromkeys([Kind.FIELD, Kind.SPREAD, Kind.KEYWORD, Kind.NAMED, Kind.TYPED], ("inner",)),
    Kind.CONDITIONAL: ("condition", "then", "otherwise"),
    Kind.COMPREHENSION: ("source", "condition", "item"),
}


class _Part:
    """Reads a part by its name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.positions = {kind: names.index(name) for kind, names in PARTS.items() if name in names}

    def __get__(self, node: Node, owner: type) -> Node:
        return node.parts[self.positions[node.kind]]


@dataclass(eq=False)
class Node:
    kind: Kind
    text: str
    parts: tuple[Node, ...]
    position: Position
    modifiers: tuple[str, ...] = ()  # an op's predicate and flags
    definition: Definition | None = field(default=None, repr=False)  # of the function that it calls, once linked

    inner, source, item, operands, values, results, label, parameters = (_Part() for _ in range(8))
    induction, range, carried, inits, body, yields = (_Part() for _ in range(6))
    condition, then, then_yields, otherwise, else_yields = _Part(), _Part(), _Part(), _Part(), _Part()

    @property
    def fields(self) -> list[tuple[str, Node, Field]]:
        """Of a statement: each part with its name and what the term schema says of it."""
        schema = STATEMENTS[self.kind].fields
        return [(name, part, schema[name]) for name, part in zip(PARTS[self.kind], self.parts, strict=True)]

    @cached_property
    def positional(self) -> list[Node]:
        """Of an op: its operands."""
        return [part for part in self.parts if part.kind is not Kind.KEYWORD]

    @cached_property
    def keywords(self) -> list[Node]:
        return [part for part in self.parts if part.kind is Kind.KEYWORD]

    @property
    def function(self) -> Function | None:
        return self.definition or PRIMITIVES.get(self.text) if self.kind is Kind.CALL else None

    def calls(self, name: str) -> bool:
        """Whether this is a call of the built-in function, and not of a user's that has its name."""
        return self.kind is Kind.CALL and self.text == name and (self.definition is None or self.definition.is_built_in)

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += node.parts[::-1]

    @property
    def binders(self) -> list[Node]:
        """The parts that name what a statement defines."""
        return [part for _, part, field in self.fields if field.binds] if self.kind in STATEMENTS else []

    @property
    def is_constant_name(self) -> bool:
        return self.kind is Kind.VARIABLE and self.text[0].isupper()

    @property
    def bare(self) -> Node:
        """The node under any `name @` and `: type`."""
        return self.inner.bare if self.kind in (Kind.NAMED, Kind.TYPED) else self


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
class Definition(Function):
    """A function written in a rule file. Its guards are preconditions, which each rule that calls it inherits."""

    clauses: tuple[Clause, ...]
    value: Node
    position: Position
    text: str
    is_built_in: bool

    def expressions(self) -> list[Node]:
        return [*(clause.value for clause in self.clauses), self.value]

    @cached_property
    def is_scalar(self) -> bool:
        """Whether its operators wrap on an index, as those of a value rule do. Else they are affine."""
        return any(kind.rstrip("*?") in ("integer", "float", "constant") for kind in self.parameters)

    @cached_property
    def is_pure(self) -> bool:
        """Whether equal arguments give the same result at every match."""
        return not any(
            node.kind in (Kind.DO, Kind.LET, Kind.IF, *LOOPS)
            or node.text in ("always", "forced", "factors")
            or (node.text == "new_name" and len(node.parts) == 1)
            for node in reached(self.expressions())
        )


def walk(nodes: Iterable[Node]) -> list[Node]:
    return [inner for node in nodes for inner in node.walk()]


def reached(expressions: Iterable[Node]) -> list[Node]:
    """The nodes of the expressions, and of the definitions that they call."""
    nodes, seen = walk(expressions), set()
    for node in nodes:  # grows
        if node.definition is not None and node.definition not in seen:
            seen.add(node.definition)
            nodes += walk(node.definition.expressions())
    return nodes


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
        """Its own, then those that it inherits. A name stands for all the guards that have it."""
        own = {clause.name: clause for clause in self.clauses if clause.is_guard}
        return list(({guard.name: own.get(guard.name, guard) for guard in (*own.values(), *self.inherited)}).values())

    @cached_property
    def inherited(self) -> dict[Clause, Definition]:
        """The preconditions of the functions that it calls."""
        called = dict.fromkeys(node.definition for node in reached(self.expressions()) if node.definition)
        return {clause: each for each in called for clause in each.clauses if clause.is_guard}

    @cached_property
    def calls(self) -> frozenset[str]:
        """The built-in functions that it calls, directly or through a definition."""
        return frozenset(node.text for node in reached(self.expressions()) if node.calls(node.text))

    @cached_property
    def ops(self) -> frozenset[str]:
        """Those that it matches or makes."""
        return frozenset(node.text for node in reached([*self.patterns, *self.expressions()]) if node.kind is Kind.OP)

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

    @property
    def asks_context(self) -> bool:
        """Whether a value rule leans on the loops and branches around its match."""
        return not self.on_statements and "always" in self.calls

    @cached_property
    def builds_loops(self) -> bool:
        return any(node.kind is Kind.FOR for node in reached(new for _, new in self.changes))

    @property
    def is_tiling(self) -> bool:
        return "register-tiling" in self.groups

    @property
    def makes_lanes(self) -> bool:
        return "in_lanes" in self.calls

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
    parameters: tuple[tuple[str, str], ...]  # name and type word, or the kind of an attribute; one may end in `*`
    result: str
    cost: float
    price: Node | None  # if its cost is computed from its parameters
    meaning: Node | None
    commutative: bool
    position: Position


@dataclass(frozen=True)
class RuleFile:
    rules: tuple[Rule, ...]
    declarations: tuple[Declaration, ...]
    definitions: tuple[Definition, ...]
