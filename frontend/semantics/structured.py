"""One view of every structured op of linalg: its loops, a map from them to each operand, and a scalar body."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from eqopt.frontend.dialects.linalg_bodies import same_body
from eqopt.frontend.dialects.linalg_maps import indexing_maps, inputs_and_outputs, iterator_types
from eqopt.frontend.dialects.linalg_named import NAMED, standard_body
from eqopt.frontend.errors import Invalid
from eqopt.frontend.ir.affine import AffineMap
from eqopt.frontend.ir.attributes import Attribute
from eqopt.frontend.ir.constraints import types_of
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import Type


class Structured(NamedTuple):
    """Each loop is the whole subscript of some axis, and the first such axis gives its size.

    Like MLIR's, the verifier compares the other axes with the loops only if all of those have static sizes, and then
    only at the first and the last iteration.
    """

    maps: tuple[AffineMap, ...]  # for the inputs, then the outputs; without symbols, and without results for a scalar
    iterators: tuple[str, ...]  # "parallel" or "reduction"
    inputs: list[Value]
    outputs: list[Value]
    body: Block  # takes one scalar for each operand, and yields one for each output


def structured(op: Op) -> Structured:
    """Of a verified op in `interfaces.LINALG`."""
    return Structured(indexing_maps(op), iterator_types(op), *inputs_and_outputs(op), op.regions[0].blocks[0])


def default_region(name: str, operand_types: Sequence[Type], properties: Mapping[str, Attribute]) -> Region | None:
    """A new region as MLIR builds it for a named op. None for generic, map and reduce, or types that the op refuses."""
    if name not in NAMED and name != "linalg.elementwise":
        return None
    try:
        return Region([standard_body(name, operand_types, properties)])
    except Invalid:
        return None


def has_default_region(op: Op) -> bool:
    """In generic form a named op may have any body, and it is the body that MLIR runs."""
    region = default_region(op.name, types_of(op.operands), op.properties)
    return region is not None and same_body(op.regions[0].blocks[0], region.blocks[0])
