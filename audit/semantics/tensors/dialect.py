"""The ops of the tensor dialect, and scalar ops on whole tensors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product as cartesian

from eqopt.audit.semantics import checks
from eqopt.audit.semantics.engine import Datum, Definition, Engine, Number, Point, Tensor
from eqopt.audit.semantics.layout import poison_of
from eqopt.audit.semantics.memrefs import groups_of, kept_axes
from eqopt.frontend.ir.attributes import integers_in, mixed
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import I1, INDEX, TensorType, Type, element_of, with_element
from eqopt.frontend.semantics.meaning import NoMeaning


def _result(op: Op) -> TensorType:
    type_ = op.results[0].type
    assert isinstance(type_, TensorType)
    return type_


def _numbers(engine: Engine, data: Sequence[Datum]) -> Iterator[Number]:
    return iter([engine.number(datum) for datum in data])


def _sizes(engine: Engine, op: Op, dynamic: Sequence[Datum]) -> list[Number]:
    numbers = _numbers(engine, dynamic)
    sizes = [next(numbers) if size is None else size for size in _result(op).shape or ()]
    checks.not_negative(engine, sizes)
    return sizes


def unwritten(engine: Engine, element: Type, sizes: Point) -> Tensor:
    return engine.tensors.listed(element, sizes, [poison_of(element)])


def empty(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    return [unwritten(engine, _result(op).element, _sizes(engine, op, data))]


def _splat(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    return [engine.tensors.listed(_result(op).element, _sizes(engine, op, data[1:]), data[:1])]


def _from_elements(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    return [engine.tensors.listed(_result(op).element, _sizes(engine, op, ()), data)]


def _generate(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    *dynamic, body = data
    sizes, ops = _sizes(engine, op, dynamic), op.regions[0].blocks[0].ops
    return [engine.tensors.computed(_result(op).element, sizes, lambda at: body([*map(engine.index, at)])[0], ops)]


def elementwise(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    sizes = data[0].sizes
    for other in data[1:]:
        checks.same_sizes(engine, f"{op.name} of tensors with different shapes", sizes, other.sizes)
    sizes = checks.fitted(engine, f"{op.name} to a type that does not fit", sizes, op.results[0].type)
    if any(len(tensor.sizes) != len(sizes) for tensor in data):
        return [unwritten(engine, element_of(result.type), sizes) for result in op.results]
    return engine.tensors.mapped(op, sizes, data)


def _converted(engine: Engine, name: str, source: Type, target: Type, tensor: Tensor) -> Tensor:
    if source == target:
        return tensor
    return elementwise(engine, Op(name, [Value(source)], [target]), [tensor])[0]


def _bitcast(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    return [_converted(engine, "arith.bitcast", op.operands[0].type, _result(op), data[0])]


def _as_indices(engine: Engine, type_: Type, tensor: Tensor) -> Tensor:
    return _converted(engine, "arith.index_cast", type_, with_element(type_, INDEX), tensor)


def _dim(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    sizes, axis = data[0].sizes, engine.number(data[1])
    if not isinstance(axis, int):
        raise NoMeaning("tensor.dim of an axis that is not constant")
    engine.require("tensor.dim of an axis that does not exist", 0 <= axis < len(sizes))
    return [engine.index(sizes[axis] if 0 <= axis < len(sizes) else 0)]


def _extract(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    return [data[0].at(checks.subscripts(engine, "tensor.extract out of bounds", data[1:], data[0]))]


def _insert(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    point = checks.subscripts(engine, "tensor.insert out of bounds", data[2:], data[1])
    return [engine.tensors.written(data[1], [(True, point, data[0])])]


# Shapes


def _cast(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    sizes = checks.fitted(engine, "tensor.cast to a type that does not fit", data[0].sizes, _result(op))
    if len(sizes) != len(data[0].sizes):
        return [unwritten(engine, _result(op).element, sizes)]
    return [engine.tensors.reshaped(data[0], sizes, [([k], [k]) for k in range(len(sizes))])]


def _expand(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    source, groups, why = data[0], groups_of(op), "tensor.expand_shape changes the number of elements"
    sizes = checks.fitted(
        engine, why, mixed(op.properties["static_output_shape"], _numbers(engine, data[1:])), _result(op)
    )
    checks.not_negative(engine, sizes)
    for group, size in zip(groups or [tuple(range(len(sizes)))], source.sizes or [1], strict=True):
        checks.equal(engine, why, checks.product(engine, *(sizes[k] for k in group)), size)
    return [engine.tensors.reshaped(source, sizes, [([k], group) for k, group in enumerate(groups)])]


def _collapse(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    source, groups, why = data[0], groups_of(op), "tensor.collapse_shape changes the number of elements"
    sizes = [checks.product(engine, *(source.sizes[k] for k in group)) for group in groups]
    for size in () if groups else source.sizes:
        checks.equal(engine, why, size, 1)
    sizes = checks.fitted(engine, why, sizes, _result(op))
    return [engine.tensors.reshaped(source, sizes, [(group, [k]) for k, group in enumerate(groups)])]


def _reshape(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    source, shape, why = data[0], _as_indices(engine, op.operands[1].type, data[1]), "tensor.reshape does not fit"
    if not isinstance(shape.sizes[0], int):
        raise NoMeaning("tensor.reshape to a rank that is not constant")
    sizes = checks.fitted(engine, why, [engine.number(shape.at([k])) for k in range(shape.sizes[0])], _result(op))
    checks.not_negative(engine, sizes)
    checks.equal(engine, why, checks.product(engine, *sizes), checks.product(engine, *source.sizes))
    return [engine.tensors.reshaped(source, sizes, [(range(len(source.sizes)), range(len(sizes)))])]


# Slices


def _slice(engine: Engine, op: Op, whole: Tensor, data: Sequence[Datum]) -> list[list[Number]]:
    """Its offsets, sizes and steps. An axis of size 0 is never out of bounds."""
    dynamic, why = _numbers(engine, data), f"{op.name} out of bounds"
    parts = [mixed(op.properties[f"static_{key}"], dynamic) for key in ("offsets", "sizes", "strides")]
    checks.not_negative(engine, parts[1])
    for offset, size, step, bound in zip(*parts, whole.sizes, strict=True):
        if isinstance(step, int) and step == 1:
            checks.at_most(engine, why, 0, offset, [size == 0])
            checks.at_most(engine, why, size, bound - offset, [size == 0])
        else:
            checks.inside(engine, why, offset, bound, [size == 0])
            last = checks.total(engine, offset, checks.product(engine, size - 1, step))
            checks.inside(engine, why, last, bound, [size == 0])
    return parts


def _kept(op: Op, part: Value) -> list[int]:
    assert isinstance(part.type, TensorType)
    kept = kept_axes(op, part.type.shape or ())
    if len(kept) != len(part.type.shape or ()):
        raise NoMeaning(f"{op.name} has other sizes than {part.type}")
    return kept


def _extract_slice(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    (offsets, sizes, steps), kept = _slice(engine, op, data[0], data[1:]), _kept(op, op.results[0])
    part = engine.tensors.sliced(data[0], offsets, sizes, steps)
    sizes = checks.fitted(engine, f"{op.name} to a type that does not fit", [sizes[k] for k in kept], _result(op))
    return [engine.tensors.reshaped(part, sizes, [([k], [j]) for j, k in enumerate(kept)])]


def insert_slice(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    part, whole, *dynamic = data
    (offsets, sizes, steps), kept = _slice(engine, op, whole, dynamic), _kept(op, op.operands[0])
    checks.same_sizes(engine, f"{op.name} of a tensor with another shape", part.sizes, [sizes[k] for k in kept])
    for size, step in zip(sizes, steps, strict=True):
        engine.require(f"{op.name} writes one place twice", step != 0, size <= 1)
    part = engine.tensors.reshaped(part, sizes, [([j], [k]) for j, k in enumerate(kept)])
    return [engine.tensors.overlaid(whole, part, offsets, steps)]


def _concat(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    (axis,), why = integers_in(op.properties["dim"]), "tensor.concat of shapes that do not fit"
    sizes = list(data[0].sizes)
    for part in data[1:]:
        checks.same_sizes(engine, why, *([n for k, n in enumerate(each) if k != axis] for each in (sizes, part.sizes)))
    sizes[axis] = checks.total(engine, *(part.sizes[axis] for part in data))
    whole = unwritten(engine, _result(op).element, checks.fitted(engine, why, sizes, _result(op)))
    offsets: list[Number] = [0] * len(sizes)
    for part in data:
        whole = engine.tensors.overlaid(whole, part, tuple(offsets), [1] * len(sizes))
        offsets[axis] = offsets[axis] + part.sizes[axis]
    return [whole]


def _pad(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    source, *dynamic, body = data
    numbers, element, ops = _numbers(engine, dynamic), _result(op).element, op.regions[0].blocks[0].ops
    lows, highs = (mixed(op.properties[f"static_{side}"], numbers) for side in ("low", "high"))
    checks.not_negative(engine, lows + highs)
    sizes = [checks.total(engine, *parts) for parts in zip(lows, source.sizes, highs, strict=True)]
    sizes = checks.fitted(engine, "tensor.pad to a type that does not fit", sizes, _result(op))
    if len(ops) == 1 and ops[0].operands[0] not in op.regions[0].blocks[0].arguments:
        padding = engine.tensors.listed(element, sizes, body([0] * len(sizes)))
        return [engine.tensors.overlaid(padding, source, lows, [1] * len(sizes))]

    def element_at(point: Point) -> Datum:
        inner = [k - low for k, low in zip(point, lows, strict=True)]
        tests = [test for k, size in zip(inner, source.sizes, strict=True) for test in (k >= 0, k < size)]
        return engine.tensors.choose(
            tests, partial(source.at, inner), lambda: body([*map(engine.index, point)])[0], element
        )

    return [engine.tensors.computed(element, sizes, element_at, ops)]


# Gathers and scatters


class _Coordinates:
    """For each point of a batch, the place of one slice of a tensor."""

    def __init__(self, engine: Engine, op: Op, key: str, whole: Tensor, indices: Tensor, part: Type) -> None:
        assert isinstance(part, TensorType)
        self.engine, self.axes, self.rank = engine, integers_in(op.properties[key]), len(whole.sizes)
        self.indices, self.batch = _as_indices(engine, op.operands[-1].type, indices), indices.sizes[:-1]
        if not all(isinstance(size, int) for size in self.batch):
            raise NoMeaning(f"{op.name} at a number of places that is not constant")
        is_reduced = len(part.shape or ()) < len(self.batch) + self.rank
        self.kept = [k for k in range(self.rank) if not (is_reduced and k in self.axes)]
        self.sizes = [*self.batch, *(1 if k in self.axes else whole.sizes[k] for k in self.kept)]
        checks.equal(engine, f"{op.name} with too many or too few coordinates", indices.sizes[-1], len(self.axes))
        taken = engine.tensors.listed(I1, [whole.sizes[k] for k in self.axes], [0])
        for point in self.points():
            place = checks.subscripts(engine, f"{op.name} out of bounds", self._of(point), taken)
            if "unique" in op.properties:
                engine.require(f"{op.name} names one place twice", engine.number(taken.at(place)) == 0)
                taken = engine.tensors.written(taken, [(True, place, 1)])

    def points(self) -> Iterator[Point]:
        return cartesian(*map(range, self.batch)) if all(self.batch) else iter(())

    def _of(self, point: Point) -> list[Datum]:
        return [self.indices.at([*point, j]) for j in range(len(self.axes))]

    def place(self, point: Point) -> list[Number]:
        """In the whole tensor, of a point of the gathered one."""
        subscripts = dict(zip(self.kept, point[len(self.batch) :], strict=True))
        subscripts.update(zip(self.axes, map(self.engine.number, self._of(point[: len(self.batch)])), strict=True))
        return [subscripts[k] for k in range(self.rank)]


def _gather(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    source, places = data[0], _Coordinates(engine, op, "gather_dims", data[0], data[1], _result(op))
    return [engine.tensors.computed(_result(op).element, places.sizes, lambda point: source.at(places.place(point)))]


def _scatter(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    source, whole, indices = data
    places = _Coordinates(engine, op, "scatter_dims", whole, indices, op.operands[0].type)
    checks.same_sizes(engine, "tensor.scatter of a tensor with another shape", source.sizes, places.sizes)
    if not all(isinstance(size, int) for size in places.sizes):
        raise NoMeaning("tensor.scatter of a shape that is not constant")
    points = cartesian(*map(range, places.sizes)) if all(places.sizes) else ()
    return [engine.tensors.written(whole, ((True, places.place(point), source.at(point)) for point in points))]


DEFINITIONS: dict[str, Definition] = {
    "tensor.bitcast": _bitcast,
    "tensor.cast": _cast,
    "tensor.collapse_shape": _collapse,
    "tensor.concat": _concat,
    "tensor.dim": _dim,
    "tensor.empty": empty,
    "tensor.expand_shape": _expand,
    "tensor.extract": _extract,
    "tensor.extract_slice": _extract_slice,
    "tensor.from_elements": _from_elements,
    "tensor.gather": _gather,
    "tensor.generate": _generate,
    "tensor.insert": _insert,
    "tensor.insert_slice": insert_slice,
    "tensor.pad": _pad,
    "tensor.rank": lambda engine, op, data: [engine.index(len(data[0].sizes))],
    "tensor.reshape": _reshape,
    "tensor.scatter": _scatter,
    "tensor.splat": _splat,
}
