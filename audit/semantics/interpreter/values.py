"""Seeded values of any type."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from random import Random

from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.layout import lanes, scalar_of
from eqopt.frontend.ir.floats import from_float
from eqopt.frontend.ir.types import FloatType, FunctionType, IndexType, IntegerType, MemRefType, Type
from eqopt.frontend.semantics.meaning import NoMeaning

TOKENS = range(1000)  # stand for values that can only be passed around


def from_number(number: float, type_: Type) -> int:
    if isinstance(type_, FloatType):
        return from_float(float(number), type_)
    return int(number) % (1 << type_.width) if isinstance(type_, IntegerType | IndexType) else abs(int(number))


@cache
def pool(type_: Type, kind: str) -> Sequence[int]:
    """Scalars to draw from. On `tiny` and `small` ones a few float operations do not round; on `wide` ones they do."""
    if isinstance(type_, MemRefType | FunctionType):
        raise NoMeaning(f"values of type {type_} cannot be made up")
    if not isinstance(type_, FloatType | IntegerType | IndexType):
        return TOKENS
    if kind in ("tiny", "small"):
        return [from_number(n, type_) for n in (range(4) if kind == "tiny" else range(-9, 20))]
    random, top = Random(0), 1 << max(type_.width - 1, 0)
    if isinstance(type_, FloatType):
        if kind == "wide":
            return [from_number(random.uniform(-1, 1) * 2 ** random.randint(-6, 10), type_) for _ in range(500)]
        infinity = from_number(math.inf, type_)
        numbers = (0.0, -0.0, 1, -1, 0.5, 2, 0.1, math.inf, -math.inf, math.nan)
        return [*(from_number(x, type_) for x in numbers), 1, infinity - 1, (infinity - 1) | top]
    if kind == "wide":
        return [random.getrandbits(type_.width) for _ in range(500)]
    powers = [(1 << k) - less for k in (7, 8, 15, 16, 31, 32) for less in (0, 1)]
    edges = (0, 1, -1, top, top - 1) * 3 + (2, -2, top + 1, top >> 1, type_.width, type_.width - 1, *powers)
    return [from_number(n, type_) for n in edges]


def draw(random: Random, type_: Type, kind: str, count: int) -> list[Datum]:
    width = lanes(type_)
    scalars = random.choices(pool(scalar_of(type_), kind), k=count * (width or 1))
    return scalars if width is None else [tuple(scalars[k : k + width]) for k in range(0, len(scalars), width)]
