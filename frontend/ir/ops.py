"""The IR: ops in blocks in regions, laid out as in MLIR's generic form."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from eqopt.frontend.errors import Position
from eqopt.frontend.ir.attributes import Attribute
from eqopt.frontend.ir.types import Type


class Value:
    """A result or a block argument. `name` is a wish, without its `%`: the printer keeps names apart."""

    __slots__ = ("location", "name", "owner", "type")

    def __init__(self, type_: Type, name: str | None = None, owner: Op | Block | None = None) -> None:
        self.type = type_
        self.name = name
        self.owner = owner
        self.location: str | None = None


class Op:
    """`properties` holds a known op's inherent attributes, whichever way they were written."""

    __slots__ = (
        "attributes",
        "location",
        "name",
        "operands",
        "position",
        "properties",
        "regions",
        "results",
        "successors",
    )

    def __init__(
        self,
        name: str,
        operands: Iterable[Value] = (),
        result_types: Iterable[Type] = (),
        properties: dict[str, Attribute] | None = None,
        regions: Iterable[Region] = (),
        successors: Iterable[Block] = (),
        attributes: dict[str, Attribute] | None = None,
    ) -> None:
        self.name = name
        self.operands = list(operands)
        self.results = [Value(type_, None, self) for type_ in result_types]
        self.properties = properties or {}
        self.attributes = attributes or {}
        self.regions = list(regions)
        self.successors = list(successors)
        self.location: str | None = None  # the text of its `loc(...)`
        self.position: Position | None = None

    def walk(self) -> Iterator[Op]:
        """This op and all inside it, in the order of the text."""
        stack = [self]
        while stack:
            op = stack.pop()
            yield op
            if op.regions:
                for region in reversed(op.regions):
                    for block in reversed(region.blocks):
                        stack += block.ops[::-1]

    def clone(self, values: dict[Value, Value] | None = None) -> Op:
        """A deep copy. `values` replaces operands, and learns the copy of each value defined here."""
        values = {} if values is None else values
        blocks: dict[Block, Block] = {}
        copy = self._copy(values, blocks)
        for op in copy.walk():  # afterwards, since a use may stand ahead of its definition
            op.operands = [values.get(value, value) for value in op.operands]
            op.successors = [blocks.get(block, block) for block in op.successors]
        return copy

    def _copy(self, values: dict[Value, Value], blocks: dict[Block, Block]) -> Op:
        types = [result.type for result in self.results]
        copy = Op(self.name, self.operands, types, dict(self.properties), (), self.successors, dict(self.attributes))
        copy.location, copy.position = self.location, self.position
        _pair(self.results, copy.results, values)
        for region in self.regions:
            copy.regions.append(Region())
            for block in region.blocks:
                blocks[block] = twin = Block([argument.type for argument in block.arguments], block.name)
                _pair(block.arguments, twin.arguments, values)
                twin.ops = [op._copy(values, blocks) for op in block.ops]
                copy.regions[-1].blocks.append(twin)
        return copy


class Block:
    """Its terminator is always in `ops`, even where the custom syntax leaves it out."""

    __slots__ = ("arguments", "name", "ops")

    def __init__(self, argument_types: Iterable[Type] = (), name: str | None = None) -> None:
        self.arguments = [Value(type_, None, self) for type_ in argument_types]
        self.name = name
        self.ops: list[Op] = []


class Region:
    __slots__ = ("blocks",)

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.blocks = list(blocks)


def _pair(originals: Sequence[Value], copies: Sequence[Value], values: dict[Value, Value]) -> None:
    for original, copy in zip(originals, copies, strict=True):
        copy.name, copy.location = original.name, original.location
        values[original] = copy
