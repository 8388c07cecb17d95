"""The ops of the memref dialect that give another view of the same storage."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from eqopt.frontend.dialects.shared import CAST, constant, require_mixed, spell_types
from eqopt.frontend.errors import require
from eqopt.frontend.ir.affine import Dim
from eqopt.frontend.ir.attributes import DYNAMIC, AffineMapAttr, ArrayAttr, IntegerAttr, StridedAttr, mixed
from eqopt.frontend.ir.constraints import memref_of, require_types, shape_of, types_of
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import I8, I32, I64, MemRefType, Type
from eqopt.frontend.syntax.formats import Draft, Element, View
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo, Role
from eqopt.frontend.syntax.properties import (
    I64_ARRAY,
    MAP,
    SEGMENTS,
    Kind,
    array_of,
    get,
    integer,
    integers,
    narrow,
    power_of_two,
)
from eqopt.frontend.syntax.reader import Reader

WINDOW = "offsets*:index sizes*:index strides*:index"
WINDOW_PROPERTIES = dict.fromkeys(("static_offsets", "static_sizes", "static_strides"), I64_ARRAY)
REASSOCIATION = {"reassociation": array_of(array_of(integer(I64, "an integer")))}
_SETTING_STRIDES = frozenset(
    f"memref.{name}" for name in ("reinterpret_cast", "subview", "transpose", "cast", "collapse_shape", "expand_shape")
)
_TYPES = "attr-dict : type($source) to type($result)"


class _Permutation(Element, word="permutation"):
    """`(i, j) -> (j, i)`"""

    def read(self, reader: Reader, draft: Draft) -> None:
        draft.properties[self.name] = reader.bare_map()

    def write(self, view: View) -> str:
        return str(get(view.op, self.name, AffineMapAttr).map)


class _SharedTypes(Element, word="shared-types"):
    """Types that are those of the operands and of the results."""

    def read(self, reader: Reader, draft: Draft) -> None:
        draft.types["operands"] = draft.types["results"] = reader.separated(reader.type)

    def write(self, view: View) -> str:
        return spell_types(types_of(view.op.operands))


def agree(first: Iterable[int | None], second: Iterable[int | None]) -> bool:
    ours, theirs = list(first), list(second)
    return len(ours) == len(theirs) and all(a is None or b is None or a == b for a, b in zip(ours, theirs, strict=True))


def require_compatible(first: Value, second: Value) -> None:
    a, b = memref_of(first), memref_of(second)
    require(a.element == b.element, "expects memrefs of one element type")
    require(a.shape is None or b.shape is None or agree(a.shape, b.shape), "expects memrefs of compatible shapes")


def static_product(factors: Iterable[int | None]) -> int | None:
    product = 1
    for factor in factors:
        if factor is None:
            return None
        product *= factor
    return product


def _require_same_elements(op: Op) -> None:
    source, result = memref_of(op.operands[0]), memref_of(op.results[0])
    require(source.element == result.element, "cannot change the element type")
    require(source.space == result.space, "cannot change the memory space")


def offset_and_strides(type_: MemRefType) -> list[int | None] | None:
    """None if an affine map hides them, or there is no rank."""
    if isinstance(type_.layout, StridedAttr):
        return [type_.layout.offset, *type_.layout.strides]
    if type_.layout is not None or type_.shape is None:
        return None
    strides: list[int | None] = []
    stride: int | None = 1
    for size in reversed(type_.shape):
        strides.append(stride)
        stride = stride * size if stride and size else None
    return [0, *reversed(strides)]


def has_implied_strides(type_: Type) -> bool:
    """Whether the layout is the identity, with strides that follow from dynamic sizes and are read at run time."""
    return isinstance(type_, MemRefType) and type_.layout is None and None in (type_.shape or ())[1:]


def may_override_strides(op: Op) -> bool:
    """Whether the op makes a view whose strides need not be those that its type implies.

    MLIR accepts any stride where the type has a dynamic one, and the lowered code uses it.
    """
    if op.name not in _SETTING_STRIDES or not has_implied_strides(op.results[0].type):
        return False
    if op.name != "memref.reinterpret_cast":
        return op.name in ("memref.subview", "memref.transpose") or memref_of(op.operands[0]).layout is not None
    dynamic = iter(op.operands[1:])
    _, sizes, strides = (mixed(op.properties[name], dynamic) for name in WINDOW_PROPERTIES)
    return not all(map(_is_product, strides, strides[1:], sizes[1:]))


def _is_product(whole: int | Value, left: int | Value, right: int | Value) -> bool:
    whole, left, right = (each if isinstance(each, int) else constant(each) or each for each in (whole, left, right))
    if isinstance(left, int) and isinstance(right, int):
        return whole == left * right
    if isinstance(whole, Value) and isinstance(op := whole.owner, Op) and op.name in ("arith.muli", "index.mul"):
        factors = [constant(each) or each for each in op.operands]
        if factors in ([left, right], [right, left]):
            return True
    return (left, right) in ((1, whole), (whole, 1))


def _verify_cast(op: Op, context: Context) -> None:
    _require_same_elements(op)
    require_compatible(op.operands[0], op.results[0])
    source, result = memref_of(op.operands[0]), memref_of(op.results[0])
    require(source.shape is not None or result.shape is not None, "cannot cast between unranked memrefs")
    before, after = offset_and_strides(source), offset_and_strides(result)
    require(not before or not after or agree(before, after), "expects memrefs of compatible layouts")


def static_entries(op: Op, name: str) -> list[int | None]:
    return [None if entry == DYNAMIC else entry for entry in integers(op, name)]


def _require_window(op: Op, lengths: tuple[int, int, int]) -> None:
    _require_same_elements(op)
    start = 1
    for name, count, length in zip(WINDOW_PROPERTIES, integers(op, SEGMENTS)[1:], lengths, strict=True):
        require_mixed(op, op.operands[start : start + count], name, length)
        start += count


def _verify_subview(op: Op, context: Context) -> None:
    rank = len(shape_of(op.operands[0]))
    _require_window(op, (rank, rank, rank))
    sizes, shape = static_entries(op, "static_sizes"), shape_of(op.results[0])
    kept = [size for size in sizes if size != 1] == [size for size in shape if size != 1]
    require(kept and len(shape) <= rank, "expects a result with the shape of its sizes, less any of size 1")
    offsets, steps = static_entries(op, "static_offsets"), static_entries(op, "static_strides")
    for extent, offset, size, step in zip(shape_of(op.operands[0]), offsets, sizes, steps, strict=True):
        require((offset or 0) >= 0 and (size or 0) >= 0, "expects offsets and sizes that are not negative")
        if extent is not None and offset is not None:
            last = offset + (size - 1) * step if size is not None and step is not None else offset
            require(max(offset, last) < extent, "reaches outside its source")
    source, result = offset_and_strides(memref_of(op.operands[0])), offset_and_strides(memref_of(op.results[0]))
    if source and result:
        parts = [source[0], *map(static_product, zip(offsets, source[1:], strict=True))]
        expected = [None if None in parts else sum(filter(None, parts))]
        expected += [static_product(pair) for size, *pair in zip(sizes, steps, source[1:], strict=True) if size != 1]
        found = [entry for size, entry in zip((0, *shape), result, strict=True) if size != 1]
        require(agree(expected, found), "expects a result whose layout has the offset and strides of the slice")


def _verify_reinterpret(op: Op, context: Context) -> None:
    shape = shape_of(op.results[0])
    _require_window(op, (1, len(shape), len(shape)))
    require(agree(static_entries(op, "static_sizes"), shape), "expects a result with the shape of its sizes")
    layout = offset_and_strides(memref_of(op.results[0]))
    given = static_entries(op, "static_offsets") + static_entries(op, "static_strides")
    require(not layout or agree(layout, given), "expects a result whose layout has its offset and strides")


def _verify_regrouping(op: Op, context: Context) -> None:
    _require_same_elements(op)
    few, many = shape_of(op.results[0]), shape_of(op.operands[0])
    if op.name == "memref.expand_shape":
        few, many = many, few
        require_mixed(op, op.operands[1:], "static_output_shape", len(many))
        require(agree(static_entries(op, "static_output_shape"), many), "expects a result of its output_shape")
    groups = [narrow(group, ArrayAttr).items for group in get(op, "reassociation", ArrayAttr).items]
    axes = [narrow(axis, IntegerAttr).value for group in groups for axis in group]
    require(len(groups) == len(few) and all(groups), "expects one group for each collapsed dimension")
    require(
        axes == list(range(len(many))) if groups else set(many) <= {1},
        "expects groups that list each dimension in order",
    )
    sizes = iter(many)
    products = [static_product([next(sizes) for _ in group]) for group in groups]
    require(agree(products, few), "expects each collapsed size to be the product of its group")


def _verify_transpose(op: Op, context: Context) -> None:
    _require_same_elements(op)
    shape, map_ = shape_of(op.operands[0]), get(op, "permutation", AffineMapAttr).map
    axes = [result.position if isinstance(result, Dim) else -1 for result in map_.results]
    require(map_.dims == len(shape) and sorted(axes) == list(range(len(shape))), "expects a permutation of its axes")
    require(shape_of(op.results[0]) == tuple(shape[axis] for axis in axes), "expects a result of the permuted shape")


def _verify_view(op: Op, context: Context) -> None:
    source = op.operands[0]
    require(memref_of(source).element == I8 and len(shape_of(source)) == 1, "expects a source of bytes, of rank 1")
    require(len(op.operands) - 2 == shape_of(op.results[0]).count(None), "expects one size for each dynamic dimension")


def _verify_reshape(op: Op, context: Context) -> None:
    require(memref_of(op.operands[0]).element == memref_of(op.results[0]).element, "cannot change the element type")
    sizes, shape = shape_of(op.operands[1]), memref_of(op.results[0]).shape
    require(len(sizes) == 1 and (shape is None or sizes[0] == len(shape)), "expects one size for each dimension")


def _verify_metadata(op: Op, context: Context) -> None:
    source = memref_of(op.operands[0])
    require(len(op.results) == 2 + 2 * len(shape_of(op.operands[0])), "expects a size and a stride for each dimension")
    require_types(op.results[:1], [MemRefType((), source.element, None, source.space)], "a base")


def _view(
    name: str,
    operands: str,
    syntax: str,
    verify: Callable[[Op, Context], None],
    properties: Mapping[str, Kind] | None = None,
    results: str = "result:MemRef",
    role: Role = Role.OTHER,
) -> OpInfo:
    return OpInfo(f"memref.{name}", operands, results, syntax, properties or {}, verify=verify, view_of=0, role=role)


RECORDS = [
    _view("cast", "source:AnyMemRef", CAST, _verify_cast, results="result:AnyMemRef", role=Role.MEMREF_CAST),
    _view(
        "memory_space_cast",
        "source:AnyMemRef",
        CAST,
        lambda op, _: require_compatible(op.operands[0], op.results[0]),
        results="result:AnyMemRef",
        role=Role.MEMREF_CAST,
    ),
    _view(
        "subview",
        f"source:MemRef {WINDOW}",
        "$source ~mixed($offsets,$static_offsets) mixed($sizes,$static_sizes) "
        f"mixed($strides,$static_strides) {_TYPES}",
        _verify_subview,
        WINDOW_PROPERTIES,
    ),
    _view(
        "reinterpret_cast",
        f"source:AnyMemRef {WINDOW}",
        "$source to offset ~: mixed($offsets,$static_offsets) , sizes ~: mixed($sizes,$static_sizes) , "
        f"strides ~: mixed($strides,$static_strides) {_TYPES}",
        _verify_reinterpret,
        WINDOW_PROPERTIES,
    ),
    _view(
        "collapse_shape",
        "source:MemRef",
        "$source $reassociation attr-dict : type($source) into type($result)",
        _verify_regrouping,
        REASSOCIATION,
    ),
    _view(
        "expand_shape",
        "source:MemRef sizes*:index",
        "$source $reassociation output_shape mixed($sizes,$static_output_shape) "
        "attr-dict : type($source) into type($result)",
        _verify_regrouping,
        {**REASSOCIATION, "static_output_shape": I64_ARRAY},
    ),
    _view(
        "transpose",
        "source:MemRef",
        f"$source permutation($permutation) {_TYPES}",
        _verify_transpose,
        {"permutation": MAP},
    ),
    _view("view", "source:MemRef shift:index sizes*:index", f"$source ~[ $shift ] ~[ $sizes ] {_TYPES}", _verify_view),
    OpInfo(
        "memref.assume_alignment",
        "source:MemRef",
        "result:source",
        "$source , $alignment attr-dict : type($source)",
        {"alignment": power_of_two(I32)},
        view_of=0,
        assumes=True,
        role=Role.MEMREF_CAST,
    ),
    _view(
        "extract_strided_metadata",
        "source:MemRef",
        "$source : type($source) -> type($base) , type($offset) [[ , type($rest) ]] attr-dict",
        _verify_metadata,
        results="base:MemRef offset:index rest*:index",
    ),
    OpInfo(
        "memref.reshape",
        "source:AnyMemRef shape:MemRef",
        "result:AnyMemRef",
        "$source ~( $shape ) attr-dict : functional($source,$shape,$result)",
        verify=_verify_reshape,
        reads=(1,),
        view_of=0,
    ),
    OpInfo(
        "memref.extract_aligned_pointer_as_index",
        "source:AnyMemRef",
        "result:index",
        "$source : type($source) -> type($result) attr-dict",
    ),
    OpInfo(
        "memref.distinct_objects",  # each result is a view of the operand at its position
        "operands*:MemRef",
        "results*",
        "$operands attr-dict : shared-types()",
        verify=lambda op, _: require(
            op.operands and types_of(op.operands) == types_of(op.results), "returns its operands"
        ),
        effect=Effect.MAY_TRAP,
    ),
]
