"""A region as flat data, which can be hashed, and sent to another process however long its chains of uses are."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from eqopt.frontend.ir.ops import Block, Op, Region, Value

_Key = TypeVar("_Key", bound=Hashable)


class Flat(NamedTuple):
    """Names, locations and positions stand in it by number, so regions that differ only in those are equal."""

    top: tuple[int, ...]  # the region's own blocks
    values: tuple[Any, ...]
    blocks: tuple[Any, ...]
    ops: tuple[Any, ...]  # in the order of `ops_in`


class Numbering(dict[_Key, int]):
    """Numbers its keys as they are first asked for."""

    def __missing__(self, key: _Key) -> int:
        self[key] = number = len(self)
        return number


def ops_in(region: Region) -> Iterator[Op]:
    return (op for block in region.blocks for top in block.ops for op in top.walk())


def flatten(region: Region, labels: Numbering[Any]) -> Flat:
    """The region uses no value from outside. `labels` learns its names, locations and positions."""
    values, blocks = Numbering[Value](), Numbering[Block]()
    top = tuple([blocks[block] for block in region.blocks])
    ops = [
        (
            op.name,
            tuple([values[value] for value in op.operands]),
            tuple([values[value] for value in op.results]),
            tuple(op.properties.items()),
            tuple(op.attributes.items()),
            tuple([tuple([blocks[block] for block in inner.blocks]) for inner in op.regions]),
            tuple([blocks[block] for block in op.successors]),
            labels[op.location],
            labels[op.position],
        )
        for op in ops_in(region)
    ]
    heads = [(labels[block.name], tuple([values[x] for x in block.arguments]), len(block.ops)) for block in blocks]
    described = [(value.type, labels[value.name], labels[value.location]) for value in values]
    return Flat(top, tuple(described), tuple(heads), tuple(ops))


def unflatten(flat: Flat, labels: Sequence[Any]) -> Region:
    values = [Value(type_, labels[name]) for type_, name, _ in flat.values]
    for value, (_, _, location) in zip(values, flat.values, strict=True):
        value.location = labels[location]
    blocks, records = [Block((), labels[name]) for name, _, _ in flat.blocks], iter(flat.ops)

    def owned(numbers: Sequence[int], owner: Op | Block) -> list[Value]:
        for number in numbers:
            values[number].owner = owner
        return [values[number] for number in numbers]

    def region(numbers: Sequence[int]) -> Region:
        for number in numbers:
            block, (_, arguments, length) = blocks[number], flat.blocks[number]
            block.arguments, block.ops = owned(arguments, block), [op() for _ in range(length)]
        return Region([blocks[number] for number in numbers])

    def op() -> Op:
        name, operands, results, properties, attributes, regions, successors, location, position = next(records)
        made = Op(name, [values[k] for k in operands], (), dict(properties), map(region, regions))
        made.results, made.successors = owned(results, made), [blocks[k] for k in successors]
        made.attributes, made.location, made.position = dict(attributes), labels[location], labels[position]
        return made

    return region(flat.top)
