"""The vector ops that read and write memrefs, or tensors in their place."""

from __future__ import annotations

from collections.abc import Mapping

from eqopt.frontend.dialects.shared import ACCESS_HINTS, load_and_store, require_rank
from eqopt.frontend.dialects.vector_lanes import fixed_row_bits
from eqopt.frontend.dialects.vector_shared import (
    Axis,
    Types,
    as_vector,
    axes_of,
    inferred,
    lane_of,
    require_mask,
    require_sizes,
    require_type,
    sizes_of,
    vector_with,
)
from eqopt.frontend.errors import Invalid, require, shorten
from eqopt.frontend.ir.affine import AffineMap, Dim
from eqopt.frontend.ir.attributes import FALSE, AffineMapAttr, ArrayAttr, Attribute, spell_dictionary
from eqopt.frontend.ir.constraints import memref_of, require_types, shape_of
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import I1, IndexType, IntegerType, MemRefType, TensorType, Type, VectorType, element_of
from eqopt.frontend.syntax.formats import Draft, Element, View
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo, Price
from eqopt.frontend.syntax.properties import ALIGNMENT, BOOL, MAP, SEGMENTS, array_of, get
from eqopt.frontend.syntax.reader import Reader


def _verify_access(op: Op, context: Context) -> None:
    vector, memref, *indices = op.results + op.operands
    require_rank(memref, len(indices))
    held = memref_of(memref).element
    require(held in (vector.type, element_of(vector.type)), "expects a vector of the memref's elements")


def _base(type_: Type) -> tuple[int, Type]:
    """Its rank and its element."""
    if not isinstance(type_, MemRefType | TensorType) or type_.shape is None:
        raise Invalid(f"expects a ranked memref or tensor, but has {shorten(type_)}")
    return len(type_.shape), type_.element


def _updated(types: Types, properties: Mapping[str, Attribute]) -> list[Type]:
    """A write to a tensor gives a new one."""
    return [type_ for type_ in types["base"] if isinstance(type_, TensorType)]


def _require_lanes(base: Value, indices: list[Value], mask: Value, vector: Value) -> None:
    rank, element = _base(base.type)
    require(len(indices) == rank, f"has {len(indices)} subscripts for a base of rank {rank}")
    require(as_vector(vector.type, 1).element == element, "expects a vector of its base's elements")
    require_mask(mask)
    require_sizes(mask, sizes_of(vector.type), "its mask")


def _verify_masked(op: Op, context: Context) -> None:
    base, *indices, mask, vector = op.operands
    _require_lanes(base, indices, mask, vector)


def _verify_packed(op: Op, context: Context) -> None:
    _verify_masked(op, context)
    require(not as_vector(op.operands[-2].type).scalable, "cannot have a scalable mask")


def _verify_gather(op: Op, context: Context) -> None:
    base, *indices, offsets, mask, vector = op.operands
    _require_lanes(base, indices, mask, vector)
    require(isinstance(lane_of(offsets.type), IntegerType | IndexType), "expects a vector of integers or indices")
    require_sizes(offsets, sizes_of(vector.type), "its vector of indices")


def _verify_scatter(op: Op, context: Context) -> None:
    _verify_gather(op, context)
    require_types(op.results, _updated({"base": [op.operands[0].type]}, {}), "results")


def _verify_type_cast(op: Op, context: Context) -> None:
    source, result = op.operands[0], op.results[0]
    require(None not in shape_of(source), "expects a memref of static shape")
    old, new = memref_of(source), memref_of(result)
    require(old.space == new.space, "changes the memory space")
    require(lane_of(old.element) == lane_of(new.element), "changes the type of the scalars")
    is_kept = shape_of(source) + sizes_of(old.element) == shape_of(result) + sizes_of(new.element)
    require(is_kept, "may only move axes between the memref and its vectors")


# Transfers


def base_axes(transfer: Op) -> list[int | None]:
    """For each axis of the vector that the map speaks of, the axis of the base along which it runs, if any."""
    results = get(transfer, "permutation_map", AffineMapAttr).map.results
    return [result.position if isinstance(result, Dim) else None for result in results]


def mask_axes(transfer: Op) -> list[int]:
    """For each axis of the mask, that of the vector. A mask is laid out as the base is, and is not broadcast."""
    return [
        axis for _, axis in sorted((base, axis) for axis, base in enumerate(base_axes(transfer)) if base is not None)
    ]


def vector_of(transfer: Op) -> VectorType:
    return as_vector((transfer.results if transfer.name == "vector.transfer_read" else transfer.operands)[0].type)


def transfer_mask_type(transfer: Op) -> VectorType:
    axes = axes_of(vector_of(transfer))
    return vector_with([axes[axis] for axis in mask_axes(transfer)] or [Axis(1)], I1)


def _minor_identity(base: Type, vector: Type) -> AffineMapAttr | None:
    """The map that goes without saying: the vector runs along the last axes."""
    rank, element = _base(base)
    count = len(as_vector(vector).shape) - len(sizes_of(element))
    return AffineMapAttr(AffineMap(rank, 0, tuple(map(Dim, range(rank - count, rank))))) if count <= rank else None


def _verify_transfer(op: Op, groups: dict[str, list[Value]]) -> None:
    (rank, element), vector = _base(groups["base"][0].type), vector_of(op)
    map_, moving = get(op, "permutation_map", AffineMapAttr).map, [each for each in base_axes(op) if each is not None]
    require(len(groups["indices"]) == rank, f"has {len(groups['indices'])} subscripts for a base of rank {rank}")
    require((map_.dims, map_.symbols) == (rank, 0), "expects a map from the axes of its base, with no symbols")
    count = len(vector.shape) - len(sizes_of(element))
    require(len(map_.results) == count, "expects its map to have a result for each axis that it transfers")
    require(len(set(moving)) + map_.results.count(0) == count, "expects its map to give distinct dimensions, or 0")
    require(len(get(op, "in_bounds", ArrayAttr).items) == count, "expects in_bounds for each result of its map")
    moved, held = fixed_row_bits(vector), fixed_row_bits(element)
    require(not (moved and held and moved % held), "expects the vector's last axis to hold whole elements of its base")
    for mask in groups["mask"]:
        require(not isinstance(element, VectorType), "cannot have a mask on a base that holds vectors")
        require_type(mask, transfer_mask_type(op), "its mask")


def _verify_read(op: Op, context: Context) -> None:
    groups = _READ.groups(op)
    _verify_transfer(op, groups)
    require_type(groups["padding"][0], _base(op.operands[0].type)[1], "its padding")


def _verify_write(op: Op, context: Context) -> None:
    _verify_transfer(op, _WRITE.groups(op))
    require(None not in base_axes(op), "cannot broadcast")
    require_types(op.results, _updated({"base": [op.operands[1].type]}, {}), "results")


class _Transfer(Element, word="transfer"):
    """`transfer($first,$second)`: the dictionary, less what goes without saying, then the types of two slots."""

    def read(self, reader: Reader, draft: Draft) -> None:
        entries = draft.attributes = reader.dictionary()
        for mark, slot in zip(":,", self.arguments, strict=True):
            reader.expect(mark)
            draft.types[slot] = [reader.type()]
        map_ = entries.get("permutation_map") or _minor_identity(draft.types["base"][0], draft.types["vector"][0])
        if map_ is None:
            raise Invalid("needs a permutation_map, since its vector has more axes than its base")
        entries["permutation_map"] = map_
        count = len(map_.map.results) if isinstance(map_, AffineMapAttr) else 0
        entries.setdefault("in_bounds", ArrayAttr((FALSE,) * count))

    def write(self, view: View) -> str:
        op, types = view.op, {slot: view.groups[slot][0].type for slot in self.arguments}
        unsaid = {
            "permutation_map": _minor_identity(types["base"], types["vector"]),
            "in_bounds": ArrayAttr((FALSE,) * len(base_axes(op))),
        }
        entries = [(key, value) for key, value in op.properties.items() if key != SEGMENTS and value != unsaid.get(key)]
        entries += op.attributes.items()
        text = f": {', '.join(map(str, types.values()))}"
        return f"{spell_dictionary(sorted(entries))} {text}" if entries else text


_TRANSFER = {"permutation_map": MAP, "in_bounds": array_of(BOOL)}
_ALIGNED = {"alignment": ALIGNMENT}
_LOAD, _STORE = Price(8, "load", 2), Price(8, "store", 4)

_READ = OpInfo(
    "vector.transfer_read",
    "base indices*:index padding mask?",
    "vector:Vector",
    "$base ~[ $indices ] , $padding [[ , $mask ]] transfer($base,$vector)",
    _TRANSFER,
    verify=_verify_read,
    reads=(0,),
    pure_on_tensors=True,
    price=_LOAD,
)
_WRITE = OpInfo(
    "vector.transfer_write",
    "vector:Vector base indices*:index mask?",
    "result?",
    f"$vector , $base ~[ $indices ] [[ , $mask ]] transfer($vector,$base) {inferred(_updated)}",
    _TRANSFER,
    verify=_verify_write,
    effect=Effect.UNKNOWN,
    pure_on_tensors=True,
    price=_STORE,
)

_ROW = "base:MemRef indices*:index mask:Vector"
_ROW_LOAD = (
    f"{_ROW} pass_thru:result",
    "result:Vector",
    "$base ~[ $indices ] , $mask , $pass_thru attr-dict"
    " : type($base) , type($mask) , type($pass_thru) into type($result)",
)
_ROW_STORE = (
    f"{_ROW} valueToStore:Vector",
    "",
    "$base ~[ $indices ] , $mask , $valueToStore attr-dict : type($base) , type($mask) , type($valueToStore)",
)
_SCATTERED = "base offsets*:index indices:Vector mask:Vector"
_SCATTERED_FORMAT = (
    "$base ~[ $offsets ] ~[ $indices ] , $mask , ${0} attr-dict"
    " : type($base) , type($indices) , type($mask) , type(${0})"
)

# None of the masked ops has a role, so the optimizer takes each to touch any element of its memref.
RECORDS = [
    *load_and_store("vector.", "$base ~[ $indices ]", ACCESS_HINTS, _verify_access),
    OpInfo("vector.maskedload", *_ROW_LOAD, _ALIGNED, verify=_verify_masked, reads=(0,), price=_LOAD),
    OpInfo("vector.expandload", *_ROW_LOAD, _ALIGNED, verify=_verify_packed, reads=(0,), price=Price(12, "load", 8)),
    OpInfo("vector.maskedstore", *_ROW_STORE, _ALIGNED, verify=_verify_masked, writes=(0,), price=_STORE),
    OpInfo(
        "vector.compressstore", *_ROW_STORE, _ALIGNED, verify=_verify_packed, writes=(0,), price=Price(12, "store", 8)
    ),
    OpInfo(
        "vector.gather",
        f"{_SCATTERED} pass_thru:result",
        "result:Vector",
        _SCATTERED_FORMAT.format("pass_thru") + " into type($result)",
        _ALIGNED,
        verify=_verify_gather,
        reads=(0,),
        pure_on_tensors=True,
        price=Price(20, "load", 10),
    ),
    OpInfo(
        "vector.scatter",
        f"{_SCATTERED} valueToStore:Vector",
        "result?",
        _SCATTERED_FORMAT.format("valueToStore") + " [[ -> type($result) ]]",
        _ALIGNED,
        verify=_verify_scatter,
        effect=Effect.UNKNOWN,
        pure_on_tensors=True,
        price=Price(20, "store", 10),
    ),
    _READ,
    _WRITE,
    # It is no `view_of` its operand, as its cells are of another size. So the buffer escapes, and may alias the result.
    OpInfo(
        "vector.type_cast",
        "memref:MemRef",
        "result:MemRef",
        "$memref attr-dict : type($memref) to type($result)",
        verify=_verify_type_cast,
        price=Price(0, "integer", 0),
    ),
]
