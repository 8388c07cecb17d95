"""What a vector is read from or written to, element by element."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any

from eqopt.audit.semantics import checks
from eqopt.audit.semantics.engine import Datum, Engine, Point
from eqopt.audit.semantics.layout import is_tensor
from eqopt.frontend.ir.types import I1, MemRefType, TensorType, Type
from eqopt.frontend.semantics.meaning import NoMeaning


class Base(ABC):
    """An access happens only if all its conditions hold, and must then be in bounds."""

    def __init__(self, engine: Engine, datum: Datum, element: Type, is_dense: bool) -> None:
        self.engine, self.datum, self.element, self.is_dense = engine, datum, element, is_dense
        self.sizes: Point = datum.sizes

    @abstractmethod
    def flatten(self) -> None:
        """From here on, a dense base takes one subscript: the position in row-major order."""

    @abstractmethod
    def assume_aligned(self, indices: Point, alignment: int) -> None: ...

    @abstractmethod
    def load(self, indices: Point) -> Datum: ...

    def read(self, conditions: Sequence[Any], indices: Point, otherwise: Datum) -> Datum:
        return self.engine.when(conditions, partial(self.load, indices), otherwise, self.element)

    @abstractmethod
    def write(self, conditions: Sequence[Any], indices: Point, datum: Datum) -> None: ...

    @abstractmethod
    def results(self) -> list[Datum]:
        """Of an op that has written."""


class _Memory(Base):
    def flatten(self) -> None:
        self.datum = self.datum._replace(sizes=(math.prod(self.sizes),), strides=(1,))

    def assume_aligned(self, indices: Point, alignment: int) -> None:
        if alignment > 1:
            self.engine.assume_aligned(self.datum, indices, alignment)

    def load(self, indices: Point) -> Datum:
        return self.engine.load(self.datum, indices)

    def write(self, conditions: Sequence[Any], indices: Point, datum: Datum) -> None:
        self.engine.when(conditions, partial(self.engine.store, self.datum, indices, datum))

    def results(self) -> list[Datum]:
        return []


class _Tensor(Base):
    def __init__(self, engine: Engine, datum: Datum, element: Type) -> None:
        super().__init__(engine, datum, element, is_dense=True)
        self._writes: list[tuple[Any, Point, Datum]] = []

    def flatten(self) -> None:
        count, axes = checks.product(self.engine, *self.sizes), range(len(self.sizes))
        self.datum = self.engine.tensors.reshaped(self.datum, [count], [(axes, [0])])

    def assume_aligned(self, indices: Point, alignment: int) -> None:
        if alignment > 1:
            raise NoMeaning("the alignment of a tensor is not modelled")

    def _check(self, indices: Point) -> Datum:
        for index, size in zip(indices, self.datum.sizes, strict=True):
            checks.inside(self.engine, "a vector access outside a tensor", index, size)
        return 1

    def load(self, indices: Point) -> Datum:
        self._check(indices)
        return self.datum.at(indices)

    def write(self, conditions: Sequence[Any], indices: Point, datum: Datum) -> None:
        happens = self.engine.when(conditions, partial(self._check, indices), 0, I1)
        self._writes.append((self.engine.number(happens) == 1, indices, datum))

    def results(self) -> list[Datum]:
        written = self.engine.tensors.written(self.datum, self._writes)
        if len(written.sizes) == len(self.sizes):
            return [written]
        return [self.engine.tensors.reshaped(written, self.sizes, [([0], range(len(self.sizes)))])]


def base_of(engine: Engine, datum: Datum, type_: Type) -> Base:
    if isinstance(type_, MemRefType):
        return _Memory(engine, datum, type_.element, is_dense=type_.layout is None)
    if not isinstance(type_, TensorType) or not is_tensor(type_):
        raise NoMeaning(f"a vector access to {type_} is not modelled")
    return _Tensor(engine, datum, type_.element)
