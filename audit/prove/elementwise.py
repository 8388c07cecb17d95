"""A scalar computation, applied to each element of tensors."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.audit.fuzz.constants import constant_op
from eqopt.audit.semantics.layout import is_tensor
from eqopt.frontend.dialects.linalg_maps import maps_attribute, selection
from eqopt.frontend.dialects.linalg_named import ITERATOR
from eqopt.frontend.ir.attributes import ArrayAttr, Attribute, DenseArrayAttr
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import I32, INDEX, Type


def on_each_element(operands: Sequence[Value], type_: Type, body: Block, result: Value) -> list[Op] | None:
    """Ops whose last gives a tensor of this type. The body takes an element of each operand; a scalar is its own.

    None unless the tensors are all of one rank, and none is known to have another size than the rest.
    """
    tensors = [value for value in operands if is_tensor(value.type)]
    shapes = [getattr(each, "shape", None) for each in (type_, *(value.type for value in tensors))]
    if not (is_tensor(type_) and tensors and type_.shape is not None):
        return None
    rank = len(type_.shape)
    if any(shape is None or len(shape) != rank for shape in shapes):
        return None
    if any(len(set(sizes) - {None}) > 1 for sizes in zip(*shapes, strict=True)):
        return None
    ops: list[Op] = []
    for axis in (axis for axis, size in enumerate(type_.shape) if size is None):
        ops.append(constant_op(axis, INDEX))
        ops.append(Op("tensor.dim", [tensors[0], ops[-1].results[0]], [INDEX]))
    ops.append(Op("tensor.empty", [op.results[0] for op in ops[1::2]], [type_]))
    body.arguments.append(Value(type_.element, None, body))
    body.ops.append(Op("linalg.yield", [result]))
    inputs = [*operands, ops[-1].results[0]]
    properties: dict[str, Attribute] = {
        "indexing_maps": maps_attribute(selection(rank, range(rank * is_tensor(value.type))) for value in inputs),
        "iterator_types": ArrayAttr((ITERATOR.words["parallel"],) * rank),
        "operandSegmentSizes": DenseArrayAttr((len(operands), 1), I32),
    }
    return [*ops, Op("linalg.generic", inputs, [type_], properties, [Region([body])])]
