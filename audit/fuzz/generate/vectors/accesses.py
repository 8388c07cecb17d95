"""Reads and writes of vectors: transfers, plain and masked accesses, gathers and scatters."""

from __future__ import annotations

from typing import NamedTuple

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.terms import Value, dense, indexing_map, listed, names, shaped_type
from eqopt.audit.fuzz.generate.vectors.pool import Pool, Vector


class Place(NamedTuple):
    """Of a transfer. Each axis of the vector runs along one of the store's, and may pass its end."""

    offsets: list[Value]
    axes: list[int]
    shape: list[int]
    in_bounds: list[bool]
    mask: Value | None


class Store:
    """A memref or a tensor. Most accesses come back to the last place, so that rules can pair them."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self.b = pool, pool.b
        self.kind = self.b.pick("memref", "tensor")
        self.sizes = [self.b.pick(4, 6, 2, 3) for _ in range(self.b.pick(1, 2, 2))]
        self.value = self.b.argument(shaped_type(self.kind, self.sizes, self.b.element), "m")
        self._other = self.b.argument(self.value.type, "m")  # a memref may be the same buffer
        if self.b.chance(20):
            hidden = shaped_type(self.kind, [None] * len(self.sizes), self.b.element)
            self.value = self.b.define(f"{self.kind}.cast {self.value} : {self.value.type} to {hidden}", hidden)
        self._place = self._new_place()

    def access(self) -> None:
        b = self.b
        if b.chance(30) or (self._place.mask and not b.sees(self._place.mask)):
            self._place = self._new_place()
        target = self._other if self.kind == "memref" and b.perturb() else self.value
        if self.kind == "memref" and b.chance(35):
            self._contiguous(target)
        elif b.chance(10):  # a copy
            self._write(target, self._place, self._read(b.pick(self._other, target), self._place))
        else:
            (self._write if b.chance(50) else self._read)(target, self._place)

    def _offset(self, most: int) -> Value:
        return (
            self.b.clamped(0, most) if self.b.chance(20) else self.b.constant(self.b.pick(0, self.b.between(0, most)))
        )

    def _new_place(self) -> Place:
        b, every = self.b, range(len(self.sizes))
        axes = (b.shuffled(every) if b.chance(25) else list(every))[b.between(0, len(every) - 1) :]
        lengths = {axis: b.pick(min(self.sizes[axis], 4), self.pool.size()) for axis in axes}
        rooms = [size - lengths.get(axis, 1) for axis, size in enumerate(self.sizes)]
        inside = [room >= 0 and not (axis in axes and b.chance(25)) for axis, room in enumerate(rooms)]
        offsets = [self._offset(rooms[axis] if inside[axis] else self.sizes[axis] - 1) for axis in every]
        mask = self.pool.mask([lengths[axis] for axis in sorted(axes)]) if b.chance(25) else None
        in_bounds = [inside[axis] and not b.chance(25) for axis in axes]
        return Place(offsets, axes, [lengths[axis] for axis in axes], in_bounds, mask)

    def _traits(self, place: Place, repeats: bool = False) -> str:
        in_bounds = listed(str(each).lower() for each in [True] * repeats + place.in_bounds)
        map_ = indexing_map(len(self.sizes), [*["0"] * repeats, *place.axes])
        return f"{f', {place.mask}' if place.mask else ''} {{in_bounds = [{in_bounds}], permutation_map = {map_}}}"

    def _read(self, source: Value, place: Place) -> Vector:
        pool, repeats = self.pool, self.b.chance(10)
        shape = [2] * repeats + place.shape
        operands = f"{source}[{names(place.offsets)}], {parts.operand(self.b)}{self._traits(place, repeats)}"
        return pool.define(f"vector.transfer_read {operands} : {source.type}, {pool.type_of(shape)}", shape)

    def _write(self, target: Value, place: Place, given: Vector | None = None) -> None:
        vector = self.pool.use(given) if given and list(given.shape) == place.shape else self.pool.some(place.shape)
        operands = f"{vector}, {target}[{names(place.offsets)}]{self._traits(place)}"
        text = f"vector.transfer_write {operands} : {vector.type}, {target.type}"
        if self.kind == "tensor":
            self.value = self.b.define(text, target.type)
        else:
            self.b.line(text)

    def _contiguous(self, buffer: Value) -> None:
        """Along the last axis, and within it."""
        b, pool = self.b, self.pool
        length = min(b.pick(self._place.shape[-1], 2), self.sizes[-1])
        offsets = [*[self._offset(size - 1) for size in self.sizes[:-1]], self._offset(self.sizes[-1] - length)]
        at, type_ = f"{buffer}[{names(offsets)}]", pool.type_of([length])
        reads, writes = b.pick(
            ("load", "store"), ("maskedload", "maskedstore"), ("expandload", "compressstore"), ("gather", "scatter")
        )
        operands, types = [at], [buffer.type]
        if reads == "gather":
            lanes = b.shuffled(range(length)) if b.chance(50) else range(length)
            indices = b.define(f"arith.constant {dense(lanes, [length], 'i32')} : vector<{length}xi32>", "indices")
            operands, types = [f"{at} [{indices}]"], [buffer.type, f"vector<{length}xi32>"]
        if reads != "load":
            mask = pool.mask([length])
            operands, types = [*operands, mask.name, pool.some([length]).name], [*types, mask.type]
        if b.chance(50):
            result = f" into {type_}" * (reads != "load")
            pool.define(f"vector.{reads} {listed(operands)} : {listed([*types, type_])}{result}", [length])
        else:
            stored = [pool.some([length]).name] if reads == "load" else []
            b.line(f"vector.{writes} {listed([*stored, *operands])} : {listed([*types, type_])}")
