"""The ops of the linalg dialect. All but pack, unpack and softmax have the one meaning of a structured op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from eqopt.audit.semantics import checks
from eqopt.audit.semantics.engine import Datum, Definition, Engine, Nest, Point, Tensor, View
from eqopt.audit.semantics.tensors import nests
from eqopt.audit.semantics.tensors.dialect import unwritten
from eqopt.frontend.dialects.linalg_maps import selection
from eqopt.frontend.ir.attributes import integers_in, mixed
from eqopt.frontend.ir.floats import from_float
from eqopt.frontend.ir.ops import Block, Op
from eqopt.frontend.ir.types import FloatType, MemRefType, TensorType, element_of
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.frontend.semantics.structured import structured

INDEX_OP = "linalg.index"


def index_ops(body: Block) -> list[Op]:
    """Their results are passed to the body after its arguments."""
    return [op for op in body.ops if op.name == INDEX_OP]


def structured_definition(op: Op) -> Definition:
    form = structured(op)
    axes = [integers_in(each.properties["dim"])[0] for each in index_ops(form.body)]

    def define(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
        *operands, body = data

        def run(point: Point, scalars: Sequence[Datum]) -> Datum:
            return body([*scalars, *[engine.index(point[k]) for k in axes]] if axes else scalars)

        sizes = nests.iteration_space(engine, form.maps, operands)
        return engine.tensors.iterate(Nest(form.maps, operands, len(form.inputs), sizes, run, form.body))

    return define


def _softmax(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    """In the steps that MLIR takes it apart into."""
    (source, target), type_ = data, op.operands[0].type
    assert isinstance(type_, TensorType | MemRefType)
    if not isinstance(element := type_.element, FloatType) or getattr(op.operands[1].type, "element", None) != element:
        raise NoMeaning(f"linalg.softmax of {type_} is not modelled")
    checks.same_sizes(engine, "linalg.softmax between different shapes", source.sizes, target.sizes)
    sizes, (axis,) = source.sizes, integers_in(op.properties["dimension"])
    others = [k for k in range(len(sizes)) if k != axis]
    whole, row = selection(len(sizes), range(len(sizes))), selection(len(sizes), others)

    def scalar(name: str, *operands: Datum) -> Datum:
        return engine.scalar(name, element, *operands)

    def reduced(name: str, start: float, tensor: Datum) -> Tensor:
        first = engine.tensors.listed(element, [sizes[k] for k in others], [from_float(start, element)])
        return engine.tensors.iterate(Nest([whole, row], [tensor, first], 1, sizes, lambda _, x: [scalar(name, *x)]))[0]

    def combined(compute: Callable[[Datum, Datum], Datum], *operands: Tensor | View) -> list[Tensor]:
        return engine.tensors.iterate(Nest([whole, row, whole], operands, 2, sizes, lambda _, x: [compute(*x[:2])]))

    peaks, blank = reduced("arith.maxnumf", float("nan"), source), unwritten(engine, element, sizes)
    (powers,) = combined(lambda x, peak: scalar("math.exp", scalar("arith.subf", x, peak)), source, peaks, blank)
    return combined(partial(scalar, "arith.divf"), powers, reduced("arith.addf", 0.0, powers), target)


class _Tiling:
    """A packed tensor is a plain one whose tiled axes are split in two, with its axes in another order."""

    def __init__(
        self, engine: Engine, op: Op, plain: Point, packed: Point, dynamic: Sequence[Datum], is_padded: bool
    ) -> None:
        why, tiled = f"{op.name} between shapes that do not fit", integers_in(op.properties["inner_dims_pos"])
        tiles = mixed(op.properties["static_inner_tiles"], map(engine.number, dynamic))
        checks.same_sizes(engine, why, packed[len(plain) :], tiles)
        for tile in tiles:
            checks.at_most(engine, f"{op.name} with a tile size that is not positive", 1, tile)
        outer = list(integers_in(op.properties.get("outer_dims_perm")) or range(len(plain)))
        self.order: list[int] = []  # the packed axis for each axis of the split tensor
        self.groups: list[range] = []  # the split axes of each plain one
        for k in range(len(plain)):
            start = len(self.order)
            self.order += [outer.index(k), *([len(plain) + tiled.index(k)] if k in tiled else [])]
            self.groups.append(range(start, len(self.order)))
        self.split = [packed[k] for k in self.order]
        self.padded = [checks.product(engine, *(self.split[j] for j in group)) for group in self.groups]
        for k, (size, room) in enumerate(zip(plain, self.padded, strict=True)):
            checks.at_most(engine, why, size, room)
            spare = (
                tiles[tiled.index(k)] - 1 if k in tiled and is_padded else 0
            )  # only the last tile may be partly filled
            checks.at_most(engine, why, room - spare, size)


def _transposed(engine: Engine, op: Op, source: Tensor, sizes: Point, axes: Sequence[int]) -> Tensor:
    element = element_of(op.results[0].type)
    return engine.tensors.computed(element, sizes, lambda point: source.at([point[k] for k in axes]))


def _pack(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    source, target, *rest = data
    padding = rest[: integers_in(op.properties["operandSegmentSizes"])[2]]
    tiling, rank = (
        _Tiling(engine, op, source.sizes, target.sizes, rest[len(padding) :], bool(padding)),
        len(source.sizes),
    )
    if padding:
        ground = engine.tensors.listed(element_of(op.results[0].type), tiling.padded, padding)
        source = engine.tensors.overlaid(ground, source, [0] * rank, [1] * rank)
    split = engine.tensors.reshaped(source, tiling.split, [([k], group) for k, group in enumerate(tiling.groups)])
    return [_transposed(engine, op, split, target.sizes, tiling.order)]


def _unpack(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    source, target, *dynamic = data
    tiling, rank = _Tiling(engine, op, target.sizes, source.sizes, dynamic, True), len(target.sizes)
    split = _transposed(engine, op, source, tiling.split, [tiling.order.index(k) for k in range(len(tiling.order))])
    padded = engine.tensors.reshaped(split, tiling.padded, [(group, [k]) for k, group in enumerate(tiling.groups)])
    return [engine.tensors.sliced(padded, [0] * rank, target.sizes, [1] * rank)]


DEFINITIONS: dict[str, Definition] = {"linalg.pack": _pack, "linalg.softmax": _softmax, "linalg.unpack": _unpack}
