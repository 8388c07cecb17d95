"""What ops ask of sizes and subscripts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import Any

from eqopt.audit.semantics.engine import Datum, Engine, Number, Point, Tensor
from eqopt.frontend.ir.types import TensorType, Type
from eqopt.frontend.semantics.meaning import Undefined


class Mismatch(Undefined):
    """Sizes do not fit. They might if one of the two `numbers` were the other, which guides the choice of inputs."""

    def __init__(self, why: str, *numbers: int) -> None:
        super().__init__(why)
        self.numbers = numbers


def _require(engine: Engine, why: str, a: Number, b: Number, *alternatives: Any) -> None:
    try:
        engine.require(why, *alternatives)
    except Undefined:
        raise Mismatch(why, a, b) from None


def equal(engine: Engine, why: str, a: Number, b: Number) -> None:
    if a is not b:
        _require(engine, why, a, b, a == b)


def at_most(engine: Engine, why: str, a: Number, b: Number, unless: Sequence[Any] = ()) -> None:
    _require(engine, why, a, b, a <= b, *unless)


def inside(engine: Engine, why: str, index: Number, size: Number, unless: Sequence[Any] = ()) -> None:
    at_most(engine, why, 0, index, unless)
    _require(engine, why, index + 1, size, index < size, *unless)


def not_negative(engine: Engine, sizes: Iterable[Number]) -> None:
    for size in sizes:
        at_most(engine, "a negative size", 0, size)


def same_sizes(engine: Engine, why: str, sizes: Point, others: Point) -> None:
    engine.require(why, len(sizes) == len(others))
    for a, b in zip(sizes, others, strict=False):
        equal(engine, why, a, b)


def subscripts(engine: Engine, why: str, indices: Iterable[Datum], tensor: Tensor) -> list[Number]:
    point = [engine.number(index) for index in indices]
    for index, size in zip(point, tensor.sizes, strict=True):
        inside(engine, why, index, size)
    return point


def total(engine: Engine, *terms: Number) -> Number:
    return reduce(partial(engine.tensors.exact, "+"), terms)


def product(engine: Engine, *factors: Number) -> Number:
    return reduce(partial(engine.tensors.exact, "*"), factors) if factors else 1


def fitted(engine: Engine, why: str, sizes: Point, type_: Type) -> list[Number]:
    """The sizes must be those that the type fixes, which are given in their place."""
    assert isinstance(type_, TensorType)
    if type_.shape is None:
        return list(sizes)
    engine.require(why, len(sizes) == len(type_.shape))
    sizes = [*sizes, *[0] * len(type_.shape)]  # the solver goes on after undefined behaviour
    wanted = [size if fixed is None else fixed for fixed, size in zip(type_.shape, sizes, strict=False)]
    same_sizes(engine, why, sizes[: len(wanted)], wanted)
    return wanted
