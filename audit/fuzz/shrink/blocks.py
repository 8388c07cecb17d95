"""Edits of control-flow graphs."""

from __future__ import annotations

from functools import partial

from eqopt.audit.fuzz.shrink.draft import Changes, Draft
from eqopt.extract.elaborate.dead_code import pass_values
from eqopt.frontend.interfaces import BRANCH
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.semantics.cfg import immediate_dominators, successor_operands


def take_one_edge(draft: Draft, op: Op) -> Changes:
    """Makes a branch unconditional, and removes the blocks that are then out of reach."""

    def take(successor: Block, operands: list[Value]) -> None:
        draft.splice(op, [Op("cf.br", operands, successors=[successor])])
        region = draft.region[op]
        reached = immediate_dominators(region)
        region.blocks = [block for block in region.blocks if block in reached]

    if op.name in BRANCH:
        yield from (partial(take, *edge) for edge in zip(op.successors, successor_operands(op) or (), strict=True))


def _incoming(region: Region, block: Block) -> list[Op]:
    return [other.ops[-1] for other in region.blocks if block in other.ops[-1].successors]


def absorb_successor(draft: Draft, op: Op) -> Changes:
    """Joins a block to its only predecessor."""

    def absorb(successor: Block) -> None:
        draft.splice(op, successor.ops)
        draft.region[op].blocks.remove(successor)
        draft.replace(dict(zip(successor.arguments, op.operands, strict=True)))

    if op.name == "cf.br":
        successor = op.successors[0]
        if successor is not draft.block[op] and _incoming(draft.region[op], successor) == [op]:
            yield partial(absorb, successor)


def drop_block_argument(draft: Draft, op: Op) -> Changes:
    """Removes an argument of a successor, which takes the value that this branch gave it."""

    def drop(block: Block, position: int, value: Value) -> None:
        for branch in _incoming(draft.region[op], block):
            edges = successor_operands(branch) or []
            for successor, edge in zip(branch.successors, edges, strict=True):
                if successor is block:
                    del edge[position]
            pass_values(branch, edges)
        draft.replace({block.arguments.pop(position): value})

    if op.name not in BRANCH:
        return
    for block, edge in zip(op.successors, successor_operands(op) or (), strict=True):
        if all(branch.name in BRANCH for branch in _incoming(draft.region[op], block)):
            for position, value in enumerate(edge):
                if value is not block.arguments[position]:
                    yield partial(drop, block, position, value)
