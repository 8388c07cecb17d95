"""The tensor dialect."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from eqopt.frontend.dialects.memref_views import (
    REASSOCIATION,
    WINDOW,
    WINDOW_PROPERTIES,
    agree,
    static_entries,
    static_product,
)
from eqopt.frontend.dialects.shared import CAST, body, require_mixed
from eqopt.frontend.errors import Invalid, require, shorten
from eqopt.frontend.ir.attributes import ArrayAttr, IntegerAttr, integers_in
from eqopt.frontend.ir.constraints import CLASSES, require_types
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import I64, INDEX, FloatType, IntegerType, MemRefType, Shape, TensorType, bit_width
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo, Role
from eqopt.frontend.syntax.properties import I64_ARRAY, SEGMENTS, UNIT, get, integer, integers

_SLICE = "~mixed($offsets,$static_offsets) mixed($sizes,$static_sizes) mixed($strides,$static_strides) attr-dict"
_INSERTION = f"$source into $dest {_SLICE} : type($source) into type($dest)"
_REGROUPED = "attr-dict : type($source) into type($result)"
_RESULT = "result:RankedTensor"


def shaped(value: Value) -> TensorType | MemRefType:
    if not isinstance(value.type, TensorType | MemRefType):
        raise Invalid(f"expects a tensor or memref, but has {shorten(value.type)}")
    return value.type


def sizes_of(value: Value) -> Shape:
    shape = shaped(value).shape
    if shape is None:
        raise Invalid(f"expects a ranked type, but has {shorten(value.type)}")
    return shape


def require_one_element_type(*values: Value) -> None:
    require(len({shaped(value).element for value in values}) == 1, "cannot change the element type")


def require_compatible_shapes(first: Value, second: Value) -> None:
    ours, theirs = shaped(first).shape, shaped(second).shape
    require(ours is None or theirs is None or agree(ours, theirs), "expects compatible shapes")


def require_dynamic_sizes(sizes: Sequence[Value], result: Value) -> None:
    require(len(sizes) == sizes_of(result).count(None), "expects one size for each dynamic dimension")


def dropped_axes(sizes: Sequence[int | None], shape: Shape) -> list[int]:
    """The axes of a slice that its tensor of this shape leaves out. Of several of size 1 in a row, the last go."""
    dropped: list[int] = []
    for axis, size in enumerate(sizes):
        kept = axis - len(dropped)
        if shape[kept : kept + 1] != (size,):
            dropped.append(axis)
    fits = len(sizes) - len(dropped) == len(shape) and all(sizes[axis] == 1 for axis in dropped)
    require(fits, "expects a slice with the shape of its sizes, less any of size 1")
    return dropped


def _verify_cast(op: Op, context: Context) -> None:
    require_one_element_type(*op.operands, *op.results)
    require_compatible_shapes(*op.operands, *op.results)


def _verify_bitcast(op: Op, context: Context) -> None:
    before, after = (shaped(value).element for value in op.operands + op.results)
    numbers = isinstance(before, IntegerType | FloatType) and isinstance(after, IntegerType | FloatType)
    require(numbers and bit_width(before) == bit_width(after), "expects integers or floats of one width")
    require_compatible_shapes(*op.operands, *op.results)


def _verify_concat(op: Op, context: Context) -> None:
    require(op.operands, "expects at least one operand")
    require_one_element_type(*op.operands, *op.results)
    shapes, joined = [sizes_of(value) for value in op.results + op.operands], get(op, "dim", IntegerAttr).value
    require(len(set(map(len, shapes))) == 1, "expects tensors of one rank")
    require(0 <= joined < len(shapes[0]), "expects a dimension of its operands")
    for axis, (size, *parts) in enumerate(zip(*shapes, strict=True)):
        if axis != joined:
            require(len({size, *parts} - {None}) <= 1, f"expects tensors of one size on axis {axis}")
        elif None not in parts:
            require(size in (None, sum(parts)), f"expects a result of size {sum(parts)} on axis {axis}")


def _verify_subscripts(op: Op, context: Context) -> None:
    tensor, *indices = op.operands[op.name == "tensor.insert" :]
    rank = len(sizes_of(tensor))
    require(len(indices) == rank, f"has {len(indices)} subscripts for a tensor of rank {rank}")


def _verify_slice(op: Op, context: Context) -> None:
    fixed = 1 if op.name == "tensor.extract_slice" else 2
    part, whole = op.results + op.operands[:1] if fixed == 1 else op.operands[:2]
    require_one_element_type(part, whole)
    start, shape = fixed, sizes_of(whole)
    for name, count in zip(WINDOW_PROPERTIES, integers(op, SEGMENTS)[fixed:], strict=True):
        require_mixed(op, op.operands[start : start + count], name, len(shape))
        start += count
    offsets, sizes, strides = (static_entries(op, name) for name in WINDOW_PROPERTIES)
    for extent, offset, size, stride in zip(shape, offsets, sizes, strides, strict=True):
        require((offset or 0) >= 0 and (size or 0) >= 0, "expects offsets and sizes that are not negative")
        if extent is not None and offset is not None:
            last = offset + (size - 1) * stride if size is not None and stride is not None else offset
            require(max(offset, last) < extent, "reaches outside its tensor")
    dropped_axes(sizes, sizes_of(part))


def _verify_from_elements(op: Op, context: Context) -> None:
    count = static_product(sizes_of(op.results[0]))
    require(len(op.operands) == count, "expects a result of static shape, and one operand for each element")


def _verify_gathering(op: Op, context: Context) -> None:
    gathers = op.name == "tensor.gather"
    parts, whole, indices = op.results + op.operands if gathers else op.operands
    axes, shape = integers(op, "gather_dims" if gathers else "scatter_dims"), sizes_of(whole)
    require_one_element_type(parts, whole)
    require(CLASSES["Int"][1](shaped(indices).element), "expects indices of a signless integer type or index")
    require(axes and list(axes) == [axis for axis in range(len(shape)) if axis in axes], "expects axes in rising order")
    require(sizes_of(indices)[-1:] == (len(axes),), "expects indices whose last size is the number of its axes")
    ones = tuple(1 if axis in axes else size for axis, size in enumerate(shape))
    rest = tuple(size for axis, size in enumerate(shape) if axis not in axes)
    fits = sizes_of(parts) in (sizes_of(indices)[:-1] + ones, sizes_of(indices)[:-1] + rest)
    require(fits, "expects one slice for each tuple of indices")
    require(gathers or "unique" in op.properties, "needs the word unique")


def _verify_body(op: Op) -> None:
    body(op.regions[0], [INDEX] * len(sizes_of(op.results[0])), "tensor.yield")


def _verify_generate(op: Op, context: Context) -> None:
    require_dynamic_sizes(op.operands, op.results[0])
    _verify_body(op)


def _verify_pad(op: Op, context: Context) -> None:
    require_one_element_type(op.operands[0], op.results[0])
    source, result, split = sizes_of(op.operands[0]), sizes_of(op.results[0]), 1 + integers(op, SEGMENTS)[1]
    require_mixed(op, op.operands[1:split], "static_low", len(source))
    require_mixed(op, op.operands[split:], "static_high", len(source))
    require(len(source) == len(result), "cannot change the rank")
    columns = zip(result, source, static_entries(op, "static_low"), static_entries(op, "static_high"), strict=True)
    for axis, (size, *parts) in enumerate(columns):
        total = sum(filter(None, parts))
        require(None in parts or size == total, f"expects a result of size {total} on axis {axis}")
    _verify_body(op)


def _verify_reshape(op: Op, context: Context) -> None:
    source, sizes = op.operands
    require_one_element_type(source, op.results[0])
    is_list = len(sizes_of(sizes)) == 1 and CLASSES["Int"][1](shaped(sizes).element)
    require(is_list, "expects a shape of rank 1 that holds signless integers or indices")
    before, after = shaped(source).shape, shaped(op.results[0]).shape
    require(after is None or sizes_of(sizes) == (len(after),), "expects one size for each dimension")
    counts = [None if shape is None else static_product(shape) for shape in (before, after)]
    require(agree(counts[:1], counts[1:]), "cannot change the number of elements")


def _verify_regrouping(op: Op, context: Context) -> None:
    require_one_element_type(op.operands[0], op.results[0])
    few, many = sizes_of(op.results[0]), sizes_of(op.operands[0])
    if op.name == "tensor.expand_shape":
        few, many = many, few
        require_mixed(op, op.operands[1:], "static_output_shape", len(many))
        require(agree(static_entries(op, "static_output_shape"), many), "expects a result of its output_shape")
    groups = [integers_in(group) for group in get(op, "reassociation", ArrayAttr).items]
    require(len(groups) == len(few) and all(groups), "expects one group for each collapsed dimension")
    axes = [axis for group in groups for axis in group]
    in_order = axes == list(range(len(many))) if groups else set(many) <= {1}
    require(in_order, "expects groups that list each dimension in order")
    products = tuple(static_product(many[axis] for axis in group) for group in groups)
    require(products == few, "expects each collapsed size to be the product of its group, or dynamic if any of that is")


# Sizes and subscripts that are known only at run time may be wrong.
_partial = partial(OpInfo, effect=Effect.MAY_TRAP)
_with_body = partial(OpInfo, regions="body", effect=Effect.UNKNOWN, pure_on_tensors=True, single_block=True)

RECORDS = [
    _partial("tensor.cast", "source:Tensor", "result:Tensor", CAST, verify=_verify_cast),
    _partial("tensor.bitcast", "source:Tensor", "result:Tensor", CAST, verify=_verify_bitcast),
    OpInfo("tensor.rank", "tensor:Tensor", "result:index", "$tensor attr-dict : type($tensor)"),
    _partial(
        "tensor.dim",
        "source:Tensor index:index",
        "result:index",
        "attr-dict $source , $index : type($source)",
        verify=lambda op, _: require(shaped(op.operands[0]).shape != (), "expects a tensor that has dimensions"),
    ),
    _partial(
        "tensor.empty",
        "sizes*:index",
        _RESULT,
        "~( $sizes ) attr-dict : type($result)",
        verify=lambda op, _: require_dynamic_sizes(op.operands, op.results[0]),
    ),
    _partial(
        "tensor.splat",
        "input:element(result) sizes*:index",
        _RESULT,
        "$input [[ ~[ $sizes ] ]] attr-dict : type($result)",
        verify=lambda op, _: require_dynamic_sizes(op.operands[1:], op.results[0]),
    ),
    OpInfo(
        "tensor.from_elements",
        "elements*:element(result)",
        _RESULT,
        "$elements attr-dict : type($result)",
        verify=_verify_from_elements,
    ),
    _partial(
        "tensor.extract",
        "tensor:RankedTensor indices*:index",
        "result:element(tensor)",
        "$tensor ~[ $indices ] attr-dict : type($tensor)",
        verify=_verify_subscripts,
    ),
    _partial(
        "tensor.insert",
        "scalar:element(dest) dest:RankedTensor indices*:index",
        "result:dest",
        "$scalar into $dest ~[ $indices ] attr-dict : type($dest)",
        verify=_verify_subscripts,
    ),
    _partial(
        "tensor.extract_slice",
        f"source:RankedTensor {WINDOW}",
        _RESULT,
        f"$source {_SLICE} : type($source) to type($result)",
        WINDOW_PROPERTIES,
        verify=_verify_slice,
    ),
    _partial(
        "tensor.insert_slice",
        f"source:RankedTensor dest:RankedTensor {WINDOW}",
        "result:dest",
        _INSERTION,
        WINDOW_PROPERTIES,
        verify=_verify_slice,
    ),
    OpInfo(
        "tensor.parallel_insert_slice",
        f"source:RankedTensor dest:RankedTensor {WINDOW}",
        "",
        _INSERTION,
        WINDOW_PROPERTIES,
        verify=_verify_slice,
        effect=Effect.UNKNOWN,
        parents=("scf.forall.in_parallel",),
    ),
    _partial(
        "tensor.concat",
        "inputs*:RankedTensor",
        _RESULT,
        "dim ~( $dim ) $inputs attr-dict : functional($inputs,$result)",
        {"dim": integer(I64, "an integer")},
        verify=_verify_concat,
    ),
    _partial(
        "tensor.reshape",
        "source:Tensor shape:RankedTensor",
        "result:Tensor",
        "$source ~( $shape ) attr-dict : functional($source,$shape,$result)",
        verify=_verify_reshape,
    ),
    OpInfo(
        "tensor.collapse_shape",
        "source:RankedTensor",
        _RESULT,
        f"$source $reassociation {_REGROUPED}",
        REASSOCIATION,
        verify=_verify_regrouping,
    ),
    _partial(
        "tensor.expand_shape",
        "source:RankedTensor sizes*:index",
        _RESULT,
        f"$source $reassociation output_shape mixed($sizes,$static_output_shape) {_REGROUPED}",
        {**REASSOCIATION, "static_output_shape": I64_ARRAY},
        verify=_verify_regrouping,
    ),
    _partial(
        "tensor.gather",
        "source:RankedTensor indices:RankedTensor",
        _RESULT,
        "$source ~[ $indices ] gather_dims ~( $gather_dims ) [[ unique $unique ]] "
        "attr-dict : functional($source,$indices,$result)",
        {"gather_dims": I64_ARRAY, "unique": UNIT},
        verify=_verify_gathering,
    ),
    _partial(
        "tensor.scatter",
        "source:RankedTensor dest:RankedTensor indices:RankedTensor",
        "result:dest",
        "$source into $dest ~[ $indices ] scatter_dims ~( $scatter_dims ) [[ unique $unique ]] "
        "attr-dict : functional($source,$dest,$indices,$result)",
        {"scatter_dims": I64_ARRAY, "unique": UNIT},
        verify=_verify_gathering,
    ),
    _with_body(
        "tensor.generate", "sizes*:index", _RESULT, "$sizes $body attr-dict : type($result)", verify=_verify_generate
    ),
    _with_body(
        "tensor.pad",
        "source:RankedTensor low*:index high*:index",
        _RESULT,
        "$source [[ nofold $nofold ]] low ~mixed($low,$static_low) high ~mixed($high,$static_high) "
        "$body attr-dict : type($source) to type($result)",
        {"static_low": I64_ARRAY, "static_high": I64_ARRAY, "nofold": UNIT},
        verify=_verify_pad,
    ),
    OpInfo(
        "tensor.yield",
        "value",
        format="$value attr-dict : type($value)",
        verify=lambda op, context: require_types(op.operands, [shaped(context.parent.results[0]).element], "a value"),
        terminator=True,
        parents=("tensor.generate", "tensor.pad"),
        role=Role.YIELD,
    ),
]
