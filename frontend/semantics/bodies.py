"""Ops whose region computes one element from others: structured ops, `tensor.generate` and `tensor.pad`."""

from __future__ import annotations

from collections.abc import Container, Sequence

from eqopt.frontend.dialects.linalg_bodies import scalar_type
from eqopt.frontend.interfaces import LINALG, VALUE
from eqopt.frontend.ir.ops import Block, Op
from eqopt.frontend.ir.types import INDEX, MemRefType, TensorType, Type

LOOP_INDEX = "linalg.index"


def has_plain_body(op: Op, declared: Container[str] = ()) -> bool:
    """Whether its one block only computes values, none of them a tensor or memref. `declared` are pure too."""
    if len(op.regions) != 1 or len(op.regions[0].blocks) != 1:
        return False
    *ops, last = op.regions[0].blocks[0].ops
    return bool(last.operands and not last.attributes) and all(
        (each.name in VALUE or each.name in declared or (each.name == LOOP_INDEX and not each.attributes))
        and not (each.regions or each.successors)
        and not any(isinstance(result.type, TensorType | MemRefType) for result in each.results)
        for each in ops
    )


def empty_body(name: str, operands: Sequence[Type], results: Sequence[Type]) -> Block:
    """With the arguments that the op gives it, and a terminator that has no operands yet."""
    types = map(scalar_type, operands) if name in LINALG else [INDEX for _ in getattr(results[0], "shape", ())]
    block = Block(types)
    block.ops.append(Op(f"{name.partition('.')[0]}.yield"))
    return block
