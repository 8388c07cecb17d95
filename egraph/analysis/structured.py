"""A structured op as its iteration space, indexing maps and body, whether it is generic or named."""

from __future__ import annotations

import math
from typing import NamedTuple

from eqopt.egraph.encode.encoder import Encoder, Needs
from eqopt.egraph.encode.program import Program
from eqopt.egraph.terms import Shaped, Term, Values, shaped
from eqopt.frontend.ir.ops import Op, Region, Value
from eqopt.frontend.ir.types import Type
from eqopt.frontend.semantics.bodies import empty_body
from eqopt.frontend.semantics.structured import default_region, structured


class Space(NamedTuple):
    maps: tuple[Values, ...]  # the subscripts of each operand
    iterators: tuple[str, ...]
    yields: Values
    outputs: int  # the last operands


def is_structured(term: Term) -> bool:
    return isinstance(term, Shaped) and term.attributes.head == shaped.STRUCTURED


def space(program: Program, op: Shaped) -> Space:
    """Of an op that `is_structured`."""
    # Sizes do not bear on it, and leaving them out lets a chain of products share one.
    key = (op.attributes, *[(len(shaped.dimensions(x)), getattr(x.type, "element", x.type)) for x in op.operands])
    if key not in program.spaces:
        program.spaces[key] = _space(program, op, [operand.type for operand in op.operands])
    found: Space = program.spaces[key]
    return found


def _space(program: Program, op: Shaped, types: list[Type]) -> Space:
    terms, yields = program.terms, op.attributes.yields
    properties = dict(terms.records[op.attributes.flags].properties)
    region = None if yields else default_region(op.head, types, properties)
    region = region or Region([empty_body(op.head, types, [op.type])])
    found = structured(Op(op.head, map(Value, types), [op.type], properties, [region]))
    yields = yields or Encoder(program, Needs(), set()).yielded(op.head, region.blocks[0])
    maps = tuple(shaped.subscripts(terms, each) for each in found.maps)
    return Space(maps, found.iterators, yields, len(found.outputs))


def extents(program: Program, op: Shaped) -> list[tuple[Term, int]]:
    """For each loop, an operand and the axis of it that the loop runs over. One of a known size if there is one."""
    found = space(program, op)
    axes: dict[int, tuple[Term, int]] = {}
    for operand, subscripts in zip(op.operands, found.maps, strict=True):
        for axis, (subscript, size) in enumerate(zip(subscripts, shaped.dimensions(operand), strict=False)):
            if subscript.head == "body.index" and (size is not None or subscript.flags not in axes):
                axes[subscript.flags] = operand, axis
    return [axes[loop] for loop in range(len(found.iterators))]


def likely_sizes(value: Term, guess: float) -> list[float]:
    """A size that the type leaves open may show in what the value is made from."""
    sizes = list(shaped.dimensions(value))
    while None in sizes and isinstance(value, Shaped) and (value.head == "tensor.cast" or is_structured(value)):
        value = value.operands[-1].plain
        if len(shaped.dimensions(value)) != len(sizes):
            break
        sizes = [theirs if ours is None else ours for ours, theirs in zip(sizes, shaped.dimensions(value), strict=True)]
    return [guess if size is None else size for size in sizes]


def likely_iterations(program: Program, op: Shaped, guess: float) -> float:
    return math.prod([likely_sizes(operand, guess)[axis] for operand, axis in extents(program, op)])
