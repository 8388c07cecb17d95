"""The ops of linalg that have no indexing maps: packing, softmax and the Winograd transforms."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from eqopt.frontend.dialects.linalg_checks import require_tied_results
from eqopt.frontend.dialects.memref_views import agree, static_entries
from eqopt.frontend.dialects.shared import require_mixed
from eqopt.frontend.dialects.tensor import require_one_element_type, sizes_of
from eqopt.frontend.errors import require
from eqopt.frontend.ir.attributes import IntegerAttr, integers_in
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I32, I64, Shape
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo
from eqopt.frontend.syntax.properties import I64_ARRAY, enumeration, get, integer, integers, optional

_TILES = {"outer_dims_perm": optional(I64_ARRAY), "inner_dims_pos": I64_ARRAY, "static_inner_tiles": I64_ARRAY}
_TILING = (
    "[[ outer_dims_perm = $outer_dims_perm ]] inner_dims_pos = $inner_dims_pos "
    "inner_tiles = mixed($inner_tiles,$static_inner_tiles) into $dest attr-dict : type($source) -> type($dest)"
)
_OPERANDS = "ins ~( $input : type($input) ) outs ~( $output : type($output) )"
_WINOGRAD = {"F_2_3": (2, 3), "F_4_3": (4, 3), "F_2_5": (2, 5)}  # the sizes of an output tile and of the filter

_record = partial(OpInfo, effect=Effect.UNKNOWN, pure_on_tensors=True)


def _verify_packing(op: Op, context: Context) -> None:
    packs = op.name == "linalg.pack"
    groups = (_PACK if packs else _UNPACK).groups(op)
    require_one_element_type(*op.operands[:2])
    plain, packed = (sizes_of(value) for value in op.operands[:2][:: 1 if packs else -1])
    axes, tiles, every = integers(op, "inner_dims_pos"), static_entries(op, "static_inner_tiles"), range(len(plain))
    order = integers_in(op.properties.get("outer_dims_perm")) or every
    require_mixed(op, groups["inner_tiles"], "static_inner_tiles", len(axes))
    require(len(set(axes) & set(every)) == len(axes), "expects inner_dims_pos to list distinct axes")
    require(sorted(order) == list(every), "expects outer_dims_perm to be a permutation of the axes")
    require(all(tile is None or tile > 0 for tile in tiles), "expects positive tiles")
    require(len(packed) == len(plain) + len(axes), "expects a packed tensor with one more axis for each tile")
    require(list(packed[len(plain) :]) == tiles, "expects a packed tensor whose last sizes are its tiles")
    outer = list(plain)
    for axis, tile in zip(axes, tiles, strict=True):
        size = plain[axis]
        outer[axis] = None if size is None or tile is None else -(-size // tile)
        if packs and size is not None and not groups["padding_value"]:
            require(size % (tile or packed[order.index(axis)] or 1) == 0, "needs a padding_value for its partial tiles")
    fits = agree([outer[axis] for axis in order], packed[: len(plain)])
    require(fits, "expects a packed tensor whose first sizes count the tiles")


def _verify_softmax(op: Op, context: Context) -> None:
    require_one_element_type(*op.operands)
    require_tied_results(op, op.operands[1:])
    shape = sizes_of(op.operands[0])
    require(agree(shape, sizes_of(op.operands[1])), "expects operands of compatible shapes")
    require(0 <= get(op, "dimension", IntegerAttr).value < len(shape), "expects a dimension of its input")


def _filter_shape(source: Shape, _output: Shape, m: int, r: int) -> Shape:
    filters, *window, channels = source
    require(set(window) <= {1, r} and r in window, f"expects a filter of {r}x{r}, {r}x1 or 1x{r}")
    return *(m + r - 1 if size == r else 1 for size in window), channels, filters


def _input_shape(source: Shape, output: Shape, m: int, r: int) -> Shape:
    batch, *image, channels = source
    sides = [(size, size is None or output[axis] != 1) for axis, size in enumerate(image)]
    tiles = [max(size - r + 1, 0) // m if size is not None and is_tiled else size for size, is_tiled in sides]
    return *(m + r - 1 if is_tiled else 1 for _, is_tiled in sides), *tiles, batch, channels


def _output_shape(source: Shape, _output: Shape, m: int, r: int) -> Shape:
    sides = list(zip(source[:2], source[2:4], strict=True))
    require(
        all(tiles is None or size in (None, 1, m + r - 1) for size, tiles in sides), f"expects tiles of {m + r - 1}"
    )
    image = [None if size is None or tiles is None else tiles * (1 if size == 1 else m) for size, tiles in sides]
    return source[4], *image, source[5]


def _winograd(stage: str, ranks: tuple[int, int], shape: Callable[[Shape, Shape, int, int], Shape]) -> OpInfo:
    def verify(op: Op, context: Context) -> None:
        require_one_element_type(*op.operands)
        source, output = map(sizes_of, op.operands)
        require((len(source), len(output)) == ranks, f"expects operands of ranks {ranks[0]} and {ranks[1]}")
        m, r = list(_WINOGRAD.values())[get(op, "fmr", IntegerAttr).value]
        require(agree(shape(source, output, m, r), output), "expects an output of the transformed shape")

    return _record(
        f"linalg.winograd_{stage}_transform",
        "input:RankedTensor output:RankedTensor",
        "result:output",
        f"attr-dict fmr ~( $fmr ) {_OPERANDS} -> type($result)",
        {"fmr": enumeration(_WINOGRAD, I32)},
        verify=verify,
    )


_PACK = _record(
    "linalg.pack",
    "source:RankedTensor dest:RankedTensor padding_value?:element(source) inner_tiles*:index",
    "result:dest",
    f"$source [[ padding_value ~( $padding_value : type($padding_value) ) ]] {_TILING}",
    _TILES,
    verify=_verify_packing,
)
_UNPACK = _record(
    "linalg.unpack",
    "source:RankedTensor dest:RankedTensor inner_tiles*:index",
    "result:dest",
    f"$source {_TILING}",
    _TILES,
    verify=_verify_packing,
)

RECORDS = [
    _PACK,
    _UNPACK,
    _record(
        "linalg.softmax",
        "input:Shaped output:Shaped",
        "results*",
        f"attr-dict dimension ~( $dimension ) {_OPERANDS} [[ -> type($results) ]]",
        {"dimension": integer(I64, "an integer")},
        verify=_verify_softmax,
    ),
    _winograd("filter", (4, 4), _filter_shape),
    _winograd("input", (4, 6), _input_shape),
    _winograd("output", (6, 4), _output_shape),
]
