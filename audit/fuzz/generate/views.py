"""Chains of views over one buffer, with types that hide more or less of each."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import names
from eqopt.audit.semantics.memrefs import row_major
from eqopt.frontend.dialects.memref_views import static_product

ELEMENTS = 12
Known = Sequence[int | None]  # what a type tells of some numbers


class _View(NamedTuple):
    """A layout is an offset and then strides. `told` is that of the type, and None for the plain one."""

    name: str
    sizes: Sequence[int]
    layout: Sequence[int]
    shape: Known
    told: Known | None

    @property
    def known(self) -> Known:
        return self.told or [0, *(static_product(self.shape[axis + 1 :]) for axis in range(len(self.shape)))]

    def type(self, b: Builder) -> str:
        offset, *strides = map(_word, self.known)
        layout = f", strided<[{', '.join(strides)}], offset: {offset}>" if self.told else ""
        return f"memref<{''.join(_word(size) + 'x' for size in self.shape)}{b.element}{layout}>"


def chains(b: Builder) -> None:
    """Casts, subviews, transposes and reshapes of each other, which are then measured, accessed and copied."""
    view = _plain(b.pick([ELEMENTS], [3, 4], [2, 3, 2], [2, 1, 6]))
    view = view._replace(name=b.argument(view.type(b), "m").name)
    for _ in range(b.between(2, 4)):
        step = b.pick(_cast, _cast, _cast, _subview, _transpose, _collapse, _expand, _reinterpret)
        for _ in range(b.pick(1, 1, 2)):
            view = step(b, view)
        if b.chance(30):
            _use(b, view)
    _use(b, view)


def _word(number: int | None) -> str:
    return "?" if number is None else str(number)


def _plain(sizes: Sequence[int], shape: Known | None = None) -> _View:
    return _View("", sizes, [0, *row_major(sizes)], shape or sizes, None)


def _hidden(b: Builder, numbers: Sequence[int]) -> Known:
    return [None if b.chance(30) else number for number in numbers]


def _operands(b: Builder, numbers: Sequence[int], known: Known) -> str:
    pairs = zip(numbers, known, strict=True)
    return f"[{', '.join(str(b.constant(number) if told is None else number) for number, told in pairs)}]"


def _define(b: Builder, op: str, source: _View, details: str, result: _View, to: str = "to") -> _View:
    name = b.name("w")
    b.line(f"{name} = memref.{op} {source.name}{details} : {source.type(b)} {to} {result.type(b)}")
    return result._replace(name=name)


def _cast(b: Builder, view: _View) -> _View:
    is_plain = view.layout == _plain(view.sizes).layout and not b.chance(25)
    told = None if is_plain else view.told if view.told and b.chance(50) else _hidden(b, view.layout)
    return _define(b, "cast", view, "", view._replace(shape=_hidden(b, view.sizes), told=told))


def _subview(b: Builder, view: _View) -> _View:
    starts = [b.between(0, size // 2) for size in view.sizes]
    sizes = [b.between(1, size - start) for size, start in zip(view.sizes, starts, strict=True)]
    told_starts, shape, (offset, *strides) = _hidden(b, starts), _hidden(b, sizes), view.known
    # MLIR takes zero times an unknown stride for zero.
    shifts = [offset, *(static_product(pair) for pair in zip(told_starts, strides, strict=True) if pair[0] != 0)]
    told = [None if None in shifts else sum(shift or 0 for shift in shifts), *strides]
    moved = view.layout[0] + sum(start * stride for start, stride in zip(starts, view.layout[1:], strict=True))
    window = f"{_operands(b, starts, told_starts)} {_operands(b, sizes, shape)} {[1] * len(sizes)}"
    return _define(b, "subview", view, window, _View("", sizes, [moved, *view.layout[1:]], shape, told))


def _transpose(b: Builder, view: _View) -> _View:
    axes = list(range(len(view.sizes)))
    order = [axes.pop(b.between(0, len(axes) - 1)) for _ in view.sizes]
    places = [0, *(axis + 1 for axis in order)]
    sizes, shape = [view.sizes[axis] for axis in order], [view.shape[axis] for axis in order]
    result = _View("", sizes, [view.layout[k] for k in places], shape, [view.known[k] for k in places])
    before, after = (", ".join(f"d{axis}" for axis in each) for each in (sorted(order), order))
    return _define(b, "transpose", view, f" ({before}) -> ({after})", result)


def _groups(rank: int, joined: int) -> list[list[int]]:
    """Of the axes of the longer shape, of which one goes with the next."""
    return [[axis, axis + 1] if axis == joined else [axis] for axis in range(rank) if axis != joined + 1]


def _collapse(b: Builder, view: _View) -> _View:
    if view.told or len(view.sizes) < 2:
        return view
    groups = _groups(len(view.sizes), b.between(0, len(view.sizes) - 2))
    sizes = [math.prod(view.sizes[axis] for axis in group) for group in groups]
    shape = [static_product([view.shape[axis] for axis in group]) for group in groups]
    return _define(b, "collapse_shape", view, f" {groups}", _plain(sizes, shape), "into")


def _expand(b: Builder, view: _View) -> _View:
    if view.told:
        return view
    axis, sizes, shape = b.between(0, len(view.sizes) - 1), list(view.sizes), list(view.shape)
    inner = b.pick(*(factor for factor in (2, 3, 1) if sizes[axis] % factor == 0))
    sizes[axis : axis + 1] = sizes[axis] // inner, inner
    shape[axis : axis + 1] = shape[axis] and sizes[axis], inner
    details = f" {_groups(len(sizes), axis)} output_shape {_operands(b, sizes, shape)}"
    return _define(b, "expand_shape", view, details, _plain(sizes, shape), "into")


def _reinterpret(b: Builder, view: _View) -> _View:
    size = b.between(1, ELEMENTS)
    result = _plain([size], _hidden(b, [size]))
    details = f" to offset: [0], sizes: {_operands(b, [size], result.shape)}, strides: [1]"
    return _define(b, "reinterpret_cast", view, details, result)


def _use(b: Builder, view: _View) -> None:
    type_ = view.type(b)
    axis = b.constant(b.between(0, len(view.sizes) - 1))
    b.returned.append(b.define(f"memref.dim {view.name}, {axis} : {type_}", "index"))
    if b.chance(35):
        other = _plain(view.sizes)
        other = other._replace(name=b.argument(other.type(b), "m").name)
        source, target = b.pick((view, other), (other, view))
        b.line(f"memref.copy {source.name}, {target.name} : {source.type(b)} to {target.type(b)}")
    place = f"{view.name}[{names([b.constant(b.between(0, size - 1)) for size in view.sizes])}] : {type_}"
    if b.chance(50):
        b.line(f"memref.store {parts.operand(b)}, {place}")
    else:
        b.returned.append(b.define(f"memref.load {place}", b.element))
