"""Symbolic tensors. Each is a function from a point to its element, which is worked out only where it is asked."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import z3

from eqopt.audit.semantics.engine import Datum, Group, Number, Point, Tensor
from eqopt.audit.semantics.layout import poison_of
from eqopt.audit.semantics.smt.data import pick_number, word
from eqopt.audit.semantics.smt.state import State
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, both, truth
from eqopt.frontend.ir.types import Type
from eqopt.frontend.semantics.meaning import NoMeaning

MOST_NESTED = 100  # tensors that one element is traced through


def is_static(numbers: Point) -> bool:
    return all(isinstance(number, int) for number in numbers)


def _is(number: Number, constant: int) -> bool:
    return isinstance(number, int) and number == constant


def _settled(number: Number) -> Number:
    """In one form, so that a point that is reached in two ways is worked out once."""
    if isinstance(number, int):
        return number
    simple = z3.simplify(number)
    return simple.as_signed_long() if z3.is_bv_value(simple) else simple


def key_of(point: Point) -> tuple[object, ...]:
    """It holds for as long as the point is kept."""
    return tuple(number if isinstance(number, int) else (number.get_id(),) for number in point)


def below(index: Number, size: Number) -> Expr:
    """0 <= index < size."""
    return truth(0 <= index < size) if is_static((index, size)) else z3.ULT(word(index), word(size))


class Formula(Tensor):
    """Outside its sizes, and after undefined behaviour, it holds anything."""

    def __init__(self, state: State, element: Type, sizes: Point, compute: Callable[[Point], Datum]) -> None:
        self.state, self.element, self.sizes, self._compute = state, element, tuple(sizes), compute
        self._known: dict[tuple[object, ...], tuple[Point, Datum]] = {}

    def at(self, point: Point) -> Datum:
        point = [_settled(number) for number in point]
        key, state = key_of(point), self.state
        if key not in self._known:
            if state.nesting >= MOST_NESTED:
                raise NoMeaning(f"an element depends on a chain of over {MOST_NESTED} tensors")
            state.spend(int(not is_static(point)))
            state.nesting += 1
            self._known[key] = point, self._compute(point)
            state.nesting -= 1
        return self._known[key][1]

    def like(self, sizes: Point, compute: Callable[[Point], Datum]) -> Formula:
        return Formula(self.state, self.element, sizes, compute)

    def either(self, condition: Expr, then: Callable[[], Datum], otherwise: Callable[[], Datum]) -> Datum:
        if condition is TRUE or condition is FALSE:
            return then() if condition is TRUE else otherwise()
        return self.state.domain.merge(condition, then(), otherwise(), self.element)

    def merged(self, condition: Expr, other: Formula) -> Formula:
        if len(self.sizes) != len(other.sizes):
            raise NoMeaning("the rank of a tensor depends on the inputs")
        sizes = [pick_number(condition, a, b) for a, b in zip(self.sizes, other.sizes, strict=True)]
        return self.like(sizes, lambda at: self.either(condition, partial(self.at, at), partial(other.at, at)))


def listed(state: State, element: Type, sizes: Point, items: Sequence[Datum]) -> Formula:
    def look_up(start: int, point: Point) -> Datum:
        if not point:
            return items[start]
        index, size = point[0], sizes[-len(point)]
        stride = math.prod(sizes[len(sizes) - len(point) + 1 :])
        if isinstance(index, int):
            return look_up(start + index * stride, point[1:]) if 0 <= index < size else poison_of(element)
        state.spend(size)
        datum = look_up(start, point[1:])
        for k in range(1, size):
            datum = state.domain.merge(index == k, look_up(start + k * stride, point[1:]), datum, element)
        return datum

    if len(items) > 1:
        return Formula(state, element, sizes, partial(look_up, 0))
    return Formula(state, element, sizes, lambda point: items[0] if items else poison_of(element))


class Written(Formula):
    """A tensor with a flat list of writes over it. Those to known places wait in a dict."""

    def __init__(self, tensor: Formula, writes: Iterable[tuple[Any, Point, Datum]]) -> None:
        super().__init__(tensor.state, tensor.element, tensor.sizes, self._read)
        self._ground: Formula = tensor._ground if isinstance(tensor, Written) else tensor
        self._log: list[tuple[Expr, Point, Datum]] = list(tensor._log) if isinstance(tensor, Written) else []
        self._cells: dict[Point, Datum] = dict(tensor._cells) if isinstance(tensor, Written) else {}
        for condition, point, datum in writes:
            when, place = truth(condition), tuple(map(_settled, point))
            if when is FALSE:
                continue
            if is_static(place):
                self._cells[place] = (
                    datum if when is TRUE else self.state.domain.merge(when, datum, self._read(place), self.element)
                )
            else:
                self._log += [*self._waiting(), (when, place, datum)]
                self._cells = {}

    def _waiting(self) -> list[tuple[Expr, Point, Datum]]:
        return [(TRUE, place, datum) for place, datum in self._cells.items()]

    def _read(self, point: Point) -> Datum:
        if is_static(point) and tuple(point) in self._cells:
            return self._cells[tuple(point)]
        key, hits = key_of(point), []
        for when, place, datum in reversed(self._log if is_static(point) else self._log + self._waiting()):
            tests = () if key_of(place) == key else (truth(a == b) for a, b in zip(place, point, strict=True))
            if (hit := both(when, *tests)) is TRUE:
                break
            if hit is not FALSE:
                self.state.spend()
                hits.append((hit, datum))
        else:
            datum = self._ground.at(point)
        for hit, newer in reversed(hits):
            datum = self.state.domain.merge(hit, newer, datum, self.element)
        return datum


def sliced(tensor: Formula, offsets: Point, sizes: Point, steps: Point) -> Formula:
    def source(point: Point) -> list[Number]:
        return [offset + k * step for offset, k, step in zip(offsets, point, steps, strict=True)]

    return tensor.like(sizes, lambda point: tensor.at(source(point)))


def overlaid(tensor: Formula, part: Formula, offsets: Point, steps: Point) -> Formula:
    def element(point: Point) -> Datum:
        inner, tests = [], []
        for k, offset, step, size in zip(point, offsets, steps, part.sizes, strict=True):
            distance = k - offset
            if _is(step, 1):
                inner.append(distance)
            else:
                if is_static((distance, step)):
                    inner.append(distance // step if step else 0)
                else:
                    inner.append(pick_number(truth(step == 0), 0, word(distance) / word(step)))
                tests.append(truth(inner[-1] * step == distance))
            tests.append(below(inner[-1], size))
        return tensor.either(both(*tests), partial(part.at, inner), partial(tensor.at, point))

    return tensor.like(tensor.sizes, element)


def _digits(position: Number, sizes: Point) -> list[Number]:
    """The point at a position in row-major order."""
    digits: list[Number] = []
    # A narrow division is far easier, and the position is below the number of elements.
    width = max(math.prod(sizes), 1).bit_length() if is_static(sizes) and min(sizes, default=0) > 0 else 64
    for k in reversed(range(len(sizes))):
        size = sizes[k]
        if _is(size, 1) or _is(size, 0):
            digits.append(0)
        elif all(_is(outer, 1) for outer in sizes[:k]):
            digits.append(position)
        elif is_static((position, size)):
            position, digit = divmod(position, size)
            digits.append(digit)
        else:
            a, b = (z3.Extract(min(width, 64) - 1, 0, word(number)) for number in (position, size))
            position, digit = (z3.ZeroExt(64 - a.size(), part) for part in (z3.UDiv(a, b), z3.URem(a, b)))
            digits.append(digit)
    return digits[::-1]


def reshaped(tensor: Formula, sizes: Point, groups: Sequence[Group]) -> Formula:
    if key_of(sizes) == key_of(tensor.sizes) and all(list(old) == list(new) for old, new in groups):
        return tensor

    def element(point: Point) -> Datum:
        source: list[Number] = [0] * len(tensor.sizes)
        for old, new in groups:
            position = point[new[0]] if new else 0
            for k in new[1:]:
                position = position * sizes[k] + point[k]
            for k, digit in zip(old, _digits(position, [tensor.sizes[k] for k in old]), strict=True):
                source[k] = digit
        return tensor.at(source)

    return tensor.like(sizes, element)
