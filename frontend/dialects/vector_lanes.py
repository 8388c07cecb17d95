"""The vector ops that make lanes or move them, and compute nothing."""

from __future__ import annotations

import math
from collections.abc import Mapping

from eqopt.frontend.dialects.shared import CAST, require_mixed
from eqopt.frontend.dialects.vector_shared import (
    Axis,
    Types,
    as_vector,
    axes_of,
    inferred,
    require_mask,
    require_one_element,
    require_sizes,
    require_type,
    sizes_of,
    vector_with,
)
from eqopt.frontend.errors import require
from eqopt.frontend.ir.attributes import DYNAMIC, Attribute, integers_in
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import I64, INDEX, Type, VectorType, bit_width
from eqopt.frontend.limits import MOST_RESULTS
from eqopt.frontend.syntax.opinfo import Context, OpInfo, Price
from eqopt.frontend.syntax.properties import I64_ARRAY, array_of, integer, integers

POISON_INDEX = -1  # as a position or in a shuffle's mask

_NUMBER = integer(I64, "a number")
_NUMBERS = array_of(_NUMBER)
_FREE, _SHUFFLE, _COMPARE = Price(0, "integer", 0), Price(3, "integer", 2), Price(4, "integer", 2)


def _verify_broadcast(op: Op, context: Context) -> None:
    require_one_element(*op.operands, *op.results)
    source, result = axes_of(op.operands[0].type), axes_of(op.results[0].type)
    require(len(source) <= len(result), "has a source of higher rank than its result")
    pairs = zip(reversed(source), reversed(result), strict=False)
    require(all(old in (new, Axis(1)) for old, new in pairs), "can stretch only an axis of size 1")


def _verify_shape_cast(op: Op, context: Context) -> None:
    require_one_element(*op.operands, *op.results)
    source, result = as_vector(op.operands[0].type), as_vector(op.results[0].type)
    require(math.prod(source.shape) == math.prod(result.shape), "changes the number of elements")
    require(len(source.scalable) == len(result.scalable), "changes the number of scalable axes")


def _verify_bitcast(op: Op, context: Context) -> None:
    source, result = as_vector(op.operands[0].type), as_vector(op.results[0].type)
    is_kept = len(source.shape) == len(result.shape) and source.shape[:-1] == result.shape[:-1]
    require(is_kept, "may change only the last axis")
    before, after = fixed_row_bits(source), fixed_row_bits(result)
    require(before == after or None in (before, after), "changes the number of bits along the last axis")


def fixed_row_bits(type_: Type) -> int | None:
    """The bits along the last axis; None if that is for a data layout to say."""
    width = None if INDEX in (type_, getattr(type_, "element", None)) else bit_width(type_)
    return width and width * math.prod(sizes_of(type_)[-1:])


def _verify_transpose(op: Op, context: Context) -> None:
    require_one_element(*op.operands, *op.results)
    sizes, permutation = sizes_of(op.operands[0].type), integers(op, "permutation")
    require(sorted(permutation) == list(range(len(sizes))), "expects a permutation of its operand's axes")
    require_sizes(op.results[0], (sizes[axis] for axis in permutation))


def _part(op: Op, vector: Value, dynamic: list[Value]) -> Type:
    """The type of what stands at the op's position."""
    require_mixed(op, dynamic, "static_position")
    axes, position = axes_of(vector.type), integers(op, "static_position")
    require(len(position) <= len(axes), "has more indices than its vector has axes")
    for index, axis in zip(position, axes, strict=False):
        require(index == DYNAMIC or POISON_INDEX <= index < axis.size, f"has the index {index} on an axis of {axis[0]}")
    rest, element = axes[len(position) :], as_vector(vector.type).element
    return vector_with(rest, element) if rest else element


def _verify_extract(op: Op, context: Context) -> None:
    part, element = _part(op, op.operands[0], op.operands[1:]), as_vector(op.operands[0].type).element
    if {part, op.results[0].type} != {element, VectorType((1,), element)}:  # MLIR takes either for the other
        require_type(op.results[0], part)


def _verify_insert(op: Op, context: Context) -> None:
    value, part = op.operands[0], _part(op, op.operands[1], op.operands[2:])
    require_one_element(value, op.results[0])
    if isinstance(part, VectorType):
        require_sizes(value, part.shape, "what it inserts")
    else:
        require_type(value, part, "what it inserts")


def _require_slice(axes: list[Axis], offsets: tuple[int, ...], sizes: tuple[int, ...], op: Op) -> None:
    require(set(integers_in(op.properties["strides"])) <= {1}, "expects strides of 1")
    for axis, offset, size in zip(axes, offsets, sizes, strict=False):
        require(offset >= 0 and 0 < size <= axis.size - offset, "has a slice that does not lie within its vector")


def _verify_extract_slice(op: Op, context: Context) -> None:
    source = as_vector(op.operands[0].type, 1)
    axes, (offsets, sizes, strides) = axes_of(source), (integers_in(op.properties[key]) for key in _SLICE)
    require(len(offsets) == len(sizes) == len(strides), "expects as many offsets as sizes and strides")
    require(len(sizes) <= len(axes), "has more offsets than its vector has axes")
    _require_slice(axes, offsets, sizes, op)
    sliced = [Axis(size, axis.scalable) for size, axis in zip(sizes, axes, strict=False)] + axes[len(sizes) :]
    require(all(new == old for new, old in zip(sliced, axes, strict=True) if old.scalable), "cuts a scalable axis")
    require_type(op.results[0], vector_with(sliced, source.element))


def _verify_insert_slice(op: Op, context: Context) -> None:
    require_one_element(*op.operands)
    part, whole = (axes_of(as_vector(value.type, 1)) for value in op.operands)
    offsets, strides = integers_in(op.properties["offsets"]), integers_in(op.properties["strides"])
    require(len(part) <= len(whole), "inserts a vector of higher rank than its destination")
    require(len(offsets) == len(whole), "expects one offset for each axis of its destination")
    require(len(strides) == len(part), "expects one stride for each axis of what it inserts")
    _require_slice(whole, offsets, (1,) * (len(whole) - len(part)) + sizes_of(op.operands[0].type), op)
    pairs = zip(reversed(part), reversed(whole), strict=False)
    require(all(new == old for new, old in pairs if new.scalable or old.scalable), "cuts a scalable axis")


def _shuffled(types: Types, properties: Mapping[str, Attribute]) -> list[Type]:
    first, mask = as_vector(types["v1"][0]), integers_in(properties.get("mask"))
    require(mask, "has an empty mask")
    return [VectorType((len(mask), *first.shape[1:]), first.element)]


def _verify_shuffle(op: Op, context: Context) -> None:
    require_one_element(*op.operands)
    first, second = (as_vector(value.type) for value in op.operands)
    require(not first.scalable and not second.scalable, "cannot shuffle scalable vectors")
    is_alike = len(first.shape) == len(second.shape) and first.shape[1:] == second.shape[1:]
    require(is_alike, "expects operands that differ only in their first axis")
    rows = math.prod(first.shape[:1]) + math.prod(second.shape[:1])
    require(all(POISON_INDEX <= index < rows for index in integers(op, "mask")), f"expects indices below {rows}")
    require_type(op.results[0], _shuffled({"v1": [first]}, op.properties)[0])


def _doubled(type_: Type) -> VectorType:
    *leading, last = axes_of(type_) or [Axis(1)]
    return vector_with([*leading, Axis(2 * last.size, last.scalable)], as_vector(type_).element)


def _verify_interleave(op: Op, context: Context) -> None:
    require_type(op.results[0], _doubled(op.operands[0].type))


def _verify_deinterleave(op: Op, context: Context) -> None:
    require_type(op.operands[0], _doubled(as_vector(op.results[0].type, 1)), "its operand")


def _require_elements(vector: Value, elements: list[Value]) -> None:
    type_ = as_vector(vector.type)
    require(len(elements) == math.prod(type_.shape), "expects one scalar for each element of its vector")
    for element in elements:
        require_type(element, type_.element, "each scalar")


def _verify_from_elements(op: Op, context: Context) -> None:
    require(not as_vector(op.results[0].type).scalable, "cannot make a scalable vector")
    _require_elements(op.results[0], op.operands)


def _elements(types: Types, properties: Mapping[str, Attribute]) -> list[Type]:
    source = as_vector(types["source"][0])
    require(math.prod(source.shape) <= MOST_RESULTS, f"has more results than the limit of {MOST_RESULTS}")
    return [source.element] * math.prod(source.shape)


def _verify_step(op: Op, context: Context) -> None:
    result = as_vector(op.results[0].type)
    require(len(result.shape) == 1 and result.element == INDEX, "gives a vector of index with one axis")


def _verify_constant_mask(op: Op, context: Context) -> None:
    axes, sizes = axes_of(require_mask(op.results[0], 0)) or [Axis(1)], integers(op, "mask_dim_sizes")
    require(len(sizes) == len(axes), "expects one size for each axis")
    for size, axis in zip(sizes, axes, strict=True):
        require(0 <= size <= axis.size, f"has the size {size} on an axis of {axis.size}")
        require(not axis.scalable or size in (0, axis.size), "sets all of a scalable axis or none")
    require(all(sizes) or not any(sizes), "expects all sizes to be 0 if one is")


def _verify_create_mask(op: Op, context: Context) -> None:
    require(len(op.operands) == max(len(require_mask(op.results[0], 0).shape), 1), "expects one size for each axis")


def _require_scalable_part(op: Op, part: Value, whole: Value) -> None:
    require_one_element(part, whole)
    require(len(sizes_of(part.type)) == 1, "expects a part with one axis")
    require([axis.scalable for axis in axes_of(whole.type)] == [True], "expects a scalable vector with one axis")
    (position,) = integers_in(op.properties["pos"])
    require(position % (1 << 64) % sizes_of(part.type)[0] == 0, "expects a multiple of the part's length as position")


_SLICE = ("offsets", "sizes", "strides")
_POSITION = "~mixed($dynamic_position,$static_position) attr-dict"
_INSERTED = ": type($valueToStore) into type($dest)"
_EXTRACTED = ": type($result) from type($source)"
_MADE = "attr-dict : type($result)"

RECORDS = [
    OpInfo("vector.broadcast", "source", "result:Vector", CAST, verify=_verify_broadcast, price=_SHUFFLE),
    OpInfo("vector.shape_cast", "source:Vector", "result:Vector", CAST, verify=_verify_shape_cast, price=_FREE),
    OpInfo("vector.bitcast", "source:Vector", "result:Vector", CAST, verify=_verify_bitcast, price=_FREE),
    OpInfo(
        "vector.transpose",
        "vector:Vector",
        "result:Vector",
        "$vector , $permutation attr-dict : type($vector) to type($result)",
        {"permutation": I64_ARRAY},
        verify=_verify_transpose,
        price=Price(8, "integer", 16),
    ),
    OpInfo(
        "vector.extract",
        "source:Vector dynamic_position*:index",
        "result",
        f"$source {_POSITION} {_EXTRACTED}",
        {"static_position": I64_ARRAY},
        verify=_verify_extract,
        price=_SHUFFLE,
    ),
    OpInfo(
        "vector.insert",
        "valueToStore dest:Vector dynamic_position*:index",
        "result:dest",
        f"$valueToStore , $dest {_POSITION} {_INSERTED}",
        {"static_position": I64_ARRAY},
        verify=_verify_insert,
        price=_SHUFFLE,
    ),
    OpInfo(
        "vector.extract_strided_slice",
        "source:Vector",
        "result:Vector",
        CAST,
        dict.fromkeys(_SLICE, _NUMBERS),
        verify=_verify_extract_slice,
        price=_SHUFFLE,
    ),
    OpInfo(
        "vector.insert_strided_slice",
        "valueToStore:Vector dest:Vector",
        "result:dest",
        f"$valueToStore , $dest attr-dict {_INSERTED}",
        {"offsets": _NUMBERS, "strides": _NUMBERS},
        verify=_verify_insert_slice,
        price=_SHUFFLE,
    ),
    OpInfo(
        "vector.shuffle",
        "v1:Vector v2:Vector",
        "result:Vector",
        f"$v1 , $v2 $mask attr-dict : type($v1) , type($v2) {inferred(_shuffled)}",
        {"mask": I64_ARRAY},
        verify=_verify_shuffle,
        price=_SHUFFLE,
    ),
    OpInfo(
        "vector.interleave",
        "lhs:Vector rhs:lhs",
        "result:Vector",
        "$lhs , $rhs attr-dict : type($lhs) -> type($result)",
        verify=_verify_interleave,
        price=_SHUFFLE,
    ),
    OpInfo(
        "vector.deinterleave",
        "source:Vector",
        "res1:Vector res2:res1",
        "$source attr-dict : type($source) -> type($res1)",
        verify=_verify_deinterleave,
        price=_SHUFFLE,
    ),
    OpInfo(
        "vector.from_elements",
        "elements*",
        "result:Vector",
        f"$elements {_MADE}",
        verify=_verify_from_elements,
        price=Price(6, "integer", 8),
    ),
    OpInfo(
        "vector.to_elements",
        "source:Vector",
        "elements*",
        f"$source attr-dict : type($source) {inferred(_elements)}",
        verify=lambda op, context: _require_elements(op.operands[0], op.results),
        price=_SHUFFLE,
    ),
    OpInfo("vector.step", "", "result:Vector", _MADE, verify=_verify_step, price=_FREE),
    OpInfo(
        "vector.constant_mask",
        "",
        "result:Vector",
        f"$mask_dim_sizes {_MADE}",
        {"mask_dim_sizes": I64_ARRAY},
        verify=_verify_constant_mask,
        price=_FREE,
    ),
    OpInfo(
        "vector.create_mask",
        "operands*:index",
        "result:Vector",
        f"$operands {_MADE}",
        verify=_verify_create_mask,
        price=_COMPARE,
    ),
    OpInfo("vector.vscale", "", "result:index", price=Price(1, "integer")),
    OpInfo(
        "vector.scalable.extract",
        "source:Vector",
        "result:Vector",
        f"$source ~[ $pos ] attr-dict {_EXTRACTED}",
        {"pos": _NUMBER},
        verify=lambda op, context: _require_scalable_part(op, op.results[0], op.operands[0]),
        price=_SHUFFLE,
    ),
    OpInfo(
        "vector.scalable.insert",
        "valueToStore:Vector dest:Vector",
        "result:dest",
        f"$valueToStore , $dest ~[ $pos ] attr-dict {_INSERTED}",
        {"pos": _NUMBER},
        verify=lambda op, context: _require_scalable_part(op, *op.operands),
        price=_SHUFFLE,
    ),
]
