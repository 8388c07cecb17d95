"""Buffers, and checked access to them through views."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from eqopt.audit.semantics.engine import Datum, View
from eqopt.frontend.ir.types import Type
from eqopt.frontend.semantics.meaning import POISON, Undefined
from eqopt.frontend.semantics.meaning.scalars import signed


@dataclass(eq=False, slots=True)
class Buffer:
    element: Type
    contents: list[Datum]
    kind: str  # "heap", "stack", "argument", "global" or "constant"
    name: str | None = None  # of memory that the caller knows
    live: bool = True
    alignment: int = 1  # in bytes, as the op that made it promises
    written: bool = False  # by the program itself


def address(view: Datum, indices: Sequence[Datum]) -> int:
    """Indices may be signed or bit patterns: a negative one is out of bounds either way."""
    if view is POISON:
        raise Undefined("an access to a poison memref")
    buffer, base, extent, place, sizes, strides = view
    for index, size, stride in zip(indices, sizes, strides):  # noqa: B905 (the keyword costs a tenth of a load)
        if index is POISON:
            raise Undefined("a poison subscript")
        if not 0 <= index < size:
            raise Undefined(f"subscript {signed(index % (1 << 64), 64)} is outside an axis of size {size}")
        place += index * stride
    if not 0 <= place < extent:
        raise Undefined("an access outside the buffer")
    if not buffer.live:
        raise Undefined("an access to freed memory")
    return int(base + place)


def writable(view: View) -> list[Datum]:
    if view.buffer.kind == "constant":
        raise Undefined("a write to a constant global")
    view.buffer.written = True
    contents: list[Datum] = view.buffer.contents
    return contents


def strided(start: int, sizes: Sequence[int], strides: Sequence[int]) -> list[int]:
    places = [start] if all(sizes) else []
    for size, stride in zip(sizes, strides, strict=True):
        places = [place + k * stride for place in places for k in range(size)]
    return places


def addresses(view: View) -> list[int]:
    """Of every element, in row-major order."""
    places = strided(view.base + view.offset, view.sizes, view.strides)
    if places and not view.base <= min(places) <= max(places) < view.base + view.extent:
        raise Undefined("a view that reaches outside its buffer is used")
    return places
