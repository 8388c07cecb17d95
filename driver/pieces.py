"""Cuts a function between unrelated loop nests, so that each is optimized as a function of its own, and joins them.

A piece takes only arguments of the function, and leaves no value to a later one. So the function does what calls of
its pieces would do, one after another, and whatever may replace a piece may stand in its place.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from eqopt.egraph.encode.call_graph import makes_descriptor
from eqopt.egraph.encode.encoder import captures
from eqopt.egraph.encode.storage import symbol
from eqopt.frontend.interfaces import COUNTED_LOOP, FUNCTION, GET_GLOBAL, NEVER_TRAPS, VALUE
from eqopt.frontend.ir.attributes import ArrayAttr, TypeAttr
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import FunctionType, MemRefType, TensorType

MOST_REPEATED = 16  # pure ops that each piece may compute again for one value


class Piece(NamedTuple):
    function: Op
    positions: list[int]  # of the arguments that it takes


def has_nests(function: Op) -> bool:
    """Whether it has the plain shape that can be cut, and several loops, of which one has another inside."""
    depths = [loop_depth(op) for op in _block(function).ops if op.name in COUNTED_LOOP]
    if function.name not in FUNCTION or len(depths) < 2 or max(depths) < 2:
        return False
    return all(len(region.blocks) <= 1 for op in function.walk() for region in op.regions)


def cut(function: Op) -> list[Piece]:
    """No pieces, if it is all one. The function stays as it is."""
    block, repeated = _block(function), _repeatable(function)
    runs: list[list[Op]] = [[]]
    depth = 0  # of the last run
    for part in _unrelated([op for op in block.ops if op not in repeated], repeated):
        deepest = max(map(loop_depth, part))
        # Single loops stay together, since fusing them can pay though they share nothing.
        if depth and deepest and max(depth, deepest) > 1:
            runs.append([])
            depth = 0
        runs[-1] += part
        depth = max(depth, deepest)
    order = {op: number for number, op in enumerate(block.ops)}
    return [_outlined(function, run, repeated, order) for run in runs] if len(runs) > 1 else []


def joined(function: Op, pieces: Sequence[Piece]) -> Region:
    """A new body for the function, which uses up the ops of its pieces."""
    block = _head(function, range(len(_block(function).arguments)))
    for piece in pieces:
        ops, own = _block(piece.function).ops, _block(piece.function).arguments
        given = {value: block.arguments[k] for value, k in zip(own, piece.positions, strict=True)}
        for op in piece.function.walk():
            op.operands = [given.get(value, value) for value in op.operands]
        block.ops += ops if piece is pieces[-1] else ops[:-1]
    return Region([block])


def loop_depth(op: Op) -> int:
    inner = (loop_depth(each) for region in op.regions for block in region.blocks for each in block.ops if each.regions)
    return max(inner, default=0) + (op.name in COUNTED_LOOP)


def _block(function: Op) -> Block:
    return function.regions[0].blocks[0]


def _uses(op: Op) -> list[Value]:
    return op.operands + captures(op) if op.regions else op.operands


def _repeatable(function: Op) -> dict[Op, set[Op]]:
    """The pure ops on arguments and constants alone, each with all such ops that it takes to compute."""
    found: dict[Op, set[Op]] = {}
    for op in _block(function).ops:
        is_pure = op.name in VALUE and op.name in NEVER_TRAPS and not VALUE[op.name].assumes
        if not is_pure or op.regions or makes_descriptor(op) or any(isinstance(x.type, TensorType) for x in op.results):
            continue
        makers = [value.owner for value in op.operands if isinstance(value.owner, Op)]
        if all(maker in found for maker in makers):
            needed = {op}.union(*[found[maker] for maker in makers])
            if len(needed) <= MOST_REPEATED:
                found[op] = needed
    return found


def _unrelated(ops: Sequence[Op], repeated: dict[Op, set[Op]]) -> Iterator[list[Op]]:
    """The shortest runs of which no two name one buffer or one computed value."""

    def ties(value: Value) -> Iterator[Hashable]:
        if isinstance(value.owner, Op) and value.owner in repeated:
            for op in repeated[value.owner]:
                yield from [symbol(op, GET_GLOBAL[op.name].symbol)] if op.name in GET_GLOBAL else ()
                yield from (tie for each in op.operands if isinstance(each.owner, Block) for tie in ties(each))
        elif isinstance(value.owner, Op) or isinstance(value.type, MemRefType | TensorType):
            yield value

    tied = [{tie for value in (*_uses(op), *op.results) for tie in ties(value)} for op in ops]
    last = {tie: number for number, each in enumerate(tied) for tie in each}
    start = 0
    for number, reach in enumerate(accumulate([max(map(last.__getitem__, each), default=0) for each in tied], max)):
        if reach <= number:
            yield list(ops[start : number + 1])
            start = number + 1


def _head(function: Op, positions: Sequence[int]) -> Block:
    """An empty block with some of the function's arguments."""
    originals = [_block(function).arguments[k] for k in positions]
    block = Block([each.type for each in originals], _block(function).name)
    for argument, original in zip(block.arguments, originals, strict=True):
        argument.name, argument.location = original.name, original.location
    return block


def _outlined(function: Op, run: list[Op], repeated: dict[Op, set[Op]], order: dict[Op, int]) -> Piece:
    makers = {value.owner for op in run for value in _uses(op) if isinstance(value.owner, Op)}
    ops = sorted({*run, *[op for maker in makers for op in repeated.get(maker, ())]}, key=order.__getitem__)
    used, arguments = {value for op in ops for value in _uses(op)}, _block(function).arguments
    positions = [k for k, argument in enumerate(arguments) if argument in used]
    block = _head(function, positions)
    copies = {arguments[k]: argument for k, argument in zip(positions, block.arguments, strict=True)}
    block.ops = [op.clone(copies) for op in ops]
    if ops[-1] is not _block(function).ops[-1]:
        block.ops.append(Op("func.return"))
    type_ = FunctionType(tuple([x.type for x in block.arguments]), tuple([x.type for x in block.ops[-1].operands]))
    properties = {"sym_name": function.properties["sym_name"], "function_type": TypeAttr(type_)}
    if isinstance(marks := function.properties.get("arg_attrs"), ArrayAttr):
        properties["arg_attrs"] = ArrayAttr(tuple([marks.items[k] for k in positions]))
    return Piece(Op(function.name, (), (), properties, [Region([block])], (), dict(function.attributes)), positions)
