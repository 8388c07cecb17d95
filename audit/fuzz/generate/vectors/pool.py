"""The vectors that a program has so far, and the ops that make one, or a mask, from nothing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Value, dense, is_float, names, shaped_type

MOST_LANES, MOST_RANK = 32, 3


class Vector(NamedTuple):
    """Without an axis it is a scalar."""

    name: str
    shape: tuple[int, ...]
    type: str

    def __str__(self) -> str:
        return self.name

    @property
    def value(self) -> Value:
        return Value(self.name, self.type)


def fits(shape: Sequence[int]) -> bool:
    return len(shape) <= MOST_RANK and math.prod(shape) <= MOST_LANES


def mask_type(shape: Sequence[int]) -> str:
    return shaped_type("vector", shape, "i1")


class Pool:
    """Its vectors all have the builder's element type."""

    def __init__(self, b: Builder) -> None:
        self.b = b
        if b.element == "index":  # it has no width to cast by
            b.element = "f32"
        self._all: list[Vector] = []
        self._used: set[Vector] = set()
        self._masks: list[Value] = []

    def size(self) -> int:
        return self.b.pick(2, 4, 2, 3, 1)

    def type_of(self, shape: Sequence[int]) -> str:
        return shaped_type("vector", shape, self.b.element) if shape else self.b.element

    def add(self, value: Value, shape: Sequence[int]) -> Vector:
        self._all.append(Vector(value.name, tuple(shape), value.type))
        return self._all[-1]

    def define(self, text: str, shape: Sequence[int]) -> Vector:
        return self.add(self.b.define(text, self.type_of(shape)), shape)

    def use(self, vector: Vector) -> Vector:
        self._used.add(vector)
        return vector

    def _in_scope(self) -> list[Vector]:
        return [vector for vector in reversed(self._all) if self.b.sees(vector.value)]

    def recent(self) -> Vector:
        """One that is no scalar."""
        near = [vector for vector in self._in_scope() if vector.shape]
        if near:
            return self.use(self.b.pick(*near[: self.b.pick(1, 1, 1, 3)]))
        shape = [self.size() for _ in range(self.b.pick(1, 2, 2, 3))]
        return self.fresh(shape if fits(shape) else shape[1:])

    def some(self, shape: Sequence[int]) -> Vector:
        near = [vector for vector in self._in_scope() if vector.shape == tuple(shape)]
        return self.use(self.b.pick(*near)) if near and not self.b.chance(40) else self.fresh(shape)

    def fresh(self, shape: Sequence[int]) -> Vector:
        b, type_, count = self.b, self.type_of(shape), math.prod(shape)
        how = b.pick("constant", "constant", "broadcast", "elements", "step") if b.chance(45) else "argument"
        if not shape:
            value = parts.operand(b)
        elif how == "constant":
            numbers = [b.between(-1, 4) for _ in range(b.pick(count, 1))]
            value = b.define(f"arith.constant {dense(numbers, shape, b.element)} : {type_}", type_)
        elif how == "broadcast":
            value = b.define(f"vector.broadcast {self.some([])} : {b.element} to {type_}", type_)
        elif how == "elements" and count <= 6:
            value = b.define(f"vector.from_elements {names([parts.operand(b) for _ in range(count)])} : {type_}", type_)
        elif how == "step" and len(shape) == 1 and not is_float(b.element):
            steps = b.define(f"vector.step : vector<{count}xindex>", f"vector<{count}xindex>")
            value = b.define(f"arith.index_cast {steps} : {steps.type} to {type_}", type_)
        else:
            value = b.argument(type_, "w")
        return self.use(self.add(value, shape))

    def mask(self, shape: Sequence[int]) -> Value:
        b, type_ = self.b, mask_type(shape)
        known = [mask for mask in self._masks if mask.type == type_ and b.sees(mask)]
        how = b.pick("created", "created", "constant", "dense", "argument", "compared", "both")
        if known and b.chance(50):
            return b.pick(*known)
        if how == "created":
            ends = [
                b.parameter("index") if b.chance(40) else b.constant(b.pick(n, b.between(-1, n + 1))) for n in shape
            ]
            text = f"vector.create_mask {names(ends)} : {type_}"
        elif how == "constant":
            sizes = [0] * len(shape) if b.chance(15) else [b.pick(n, b.between(1, n)) for n in shape]
            text = f"vector.constant_mask {sizes} : {type_}"
        elif how == "dense":
            bits = [b.between(0, 1) for _ in range(b.pick(1, math.prod(shape)))]
            text = f"arith.constant {dense(bits, shape, 'i1')} : {type_}"
        elif how == "compared":
            op = "cmpf olt" if is_float(b.element) else "cmpi slt"
            text = f"arith.{op}, {self.some(shape)}, {self.some(shape)} : {self.type_of(shape)}"
        elif how == "both" and known:
            text = f"arith.andi {known[0]}, {known[-1]} : {type_}"
        else:
            return b.argument(type_, "k")
        self._masks.append(b.define(text, type_, "k"))
        return self._masks[-1]

    def finish(self) -> None:
        """Returns what nothing uses, and now and then a vector that has a use."""
        returned = [vector for vector in self._in_scope() if vector not in self._used]
        if not returned or self.b.chance(15):
            returned.append(self.recent())
        self.b.returned += [vector.value for vector in returned]
