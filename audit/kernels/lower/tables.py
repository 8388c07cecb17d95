"""Tensors and vectors, as arrays and as views of arrays.

An op that changes a tensor overwrites its array. If the old value is read after all, the write is noted as a conflict,
and the function is lowered again with a copy there.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from eqopt.audit.kernels.form import Array, Failure, Loop, Repeat
from eqopt.audit.kernels.lower.memory import Memory, regrouped
from eqopt.audit.kernels.terms import arithmetic, is_same
from eqopt.audit.semantics.engine import Datum, Engine, Group, Nest, Number, Point, Tensor, View
from eqopt.audit.semantics.layout import signature_of
from eqopt.audit.semantics.tensors import nests
from eqopt.frontend.interfaces import NEVER_TRAPS
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1, Type, element_of
from eqopt.frontend.semantics.meaning import POISON, NoMeaning
from eqopt.frontend.semantics.meaning.lanes import points
from eqopt.frontend.semantics.meaning.scalars import Signature

MOST_LISTED = 16  # constants that are stored one by one, so that they can be told from each other


@dataclass(eq=False)
class Table(Tensor):
    element: Type
    sizes: tuple[Number, ...]
    read: Callable[[Point], Datum]
    array: Array | None = None  # if it is the whole of one
    version: int = 0  # of that array
    is_formula: bool = False  # reading it adds no statement

    def at(self, point: Point) -> Datum:
        return self.read(point)


def formula(element: Type, sizes: Point, compute: Callable[[Point], Datum]) -> Table:
    known = cache(compute)
    return Table(element, tuple(sizes), lambda point: known(tuple(point)), is_formula=True)


def moved(table: Table, sizes: Point, origin: Callable[[Point], Point]) -> Table:
    return Table(table.element, tuple(sizes), lambda point: table.at(origin(point)), is_formula=table.is_formula)


@dataclass
class _History:
    loop: Loop | Repeat | None  # each of whose iterations has the array to itself
    writes: list[int] = field(default_factory=list)  # the one that ended each version


class Tables:
    def __init__(self, engine: Memory, copying: frozenset[int]) -> None:
        self.engine, self._copying = engine, copying
        self.conflicts: set[int] = set()
        self._histories: dict[Array, _History] = {}
        self._writes = itertools.count()

    # Arrays

    def _loop(self) -> Loop | Repeat | None:
        return self.engine.loops[-1] if self.engine.loops else None

    def fresh(self, element: Type, sizes: Point) -> Array:
        array = self.engine.array(element, sizes)
        self._histories[array] = _History(self._loop())
        return array

    def claim(self, array: Array) -> None:
        """From here on, the loop at hand may overwrite the array."""
        self._histories[array].loop = self._loop()

    def held(self, array: Array) -> Table:
        """What the array holds now."""
        writes = self._histories[array].writes if array in self._histories else []
        version = len(writes)

        def read(point: Point) -> Datum:
            self.conflicts.update(writes[version : version + 1])
            return self.engine.get(array, point)

        return Table(array.element, array.sizes, read, array, version)

    def is_in(self, table: Table, array: Array) -> bool:
        return table.array is array and array in self._histories and table.version == len(self._histories[array].writes)

    def fill(self, array: Array, table: Table) -> Array:
        if not self.is_in(table, array):
            with self.engine.nest(array.sizes) as point:
                self.engine.put(array, point, table.at(point))
        return array

    def copied(self, table: Table) -> Array:
        array = self.fresh(table.element, table.sizes)
        return array if table.read is _unwritten else self.fill(array, table)

    def writable(self, table: Table) -> Array:
        """An array with the table's elements, which no other value needs."""
        write, array = next(self._writes), table.array
        is_own = array and self.is_in(table, array) and self._histories[array].loop is self._loop()
        if array and is_own and write not in self._copying:
            self._histories[array].writes.append(write)
            return array
        return self.copied(table)

    # The primitives

    def listed(self, element: Type, sizes: Point, items: Sequence[Datum]) -> Table:
        if len(items) == 1:
            read = _unwritten if items[0] is POISON else lambda point: items[0]
            return Table(element, tuple(sizes), read, is_formula=True)
        if len(items) > MOST_LISTED and all(isinstance(item, int) for item in items):
            return self.held(Array(element, tuple(sizes), "constant", contents=tuple(items)))
        self.engine.spend(len(items))
        array = self.fresh(element, sizes)
        for point, item in zip(points(sizes), items, strict=True):
            self.engine.put(array, point, item)
        return self.held(array)

    def computed(self, element: Type, sizes: Point, compute: Callable[[Point], Datum], ops: Sequence[Op] = ()) -> Table:
        return self.held(self.copied(Table(element, tuple(sizes), compute)))

    def mapped(self, op: Op, sizes: Point, operands: Sequence[Any]) -> list[Tensor]:
        function = self.engine.bind(signature_of(op))
        is_formula = op.name in NEVER_TRAPS and all(each.is_formula for each in operands)

        def element(k: int, point: Point) -> Datum:
            results = function(*(each.at(point) for each in operands))
            return results[k] if len(op.results) > 1 else results

        make = formula if is_formula else self.computed
        return [make(element_of(result.type), sizes, partial(element, k)) for k, result in enumerate(op.results)]

    def written(self, tensor: Any, writes: Iterable[tuple[Any, Point, Datum]]) -> Table:
        array = self.writable(tensor)
        for condition, point, datum in writes:
            self.engine.when([condition], partial(self.engine.put, array, point, datum))
        return self.held(array)

    def sliced(self, tensor: Any, offsets: Point, sizes: Point, steps: Point) -> Table:
        return moved(tensor, sizes, partial(stepped, offsets, steps))

    def overlaid(self, tensor: Any, part: Any, offsets: Point, steps: Point) -> Table:
        array = self.writable(tensor)
        with self.engine.nest(part.sizes) as point:
            self.engine.put(array, stepped(offsets, steps, point), part.at(point))
        return self.held(array)

    def reshaped(self, tensor: Any, sizes: Point, groups: Sequence[Group]) -> Table:
        is_plain = all(list(old) == list(new) == [k] for k, (old, new) in enumerate(groups))
        if is_plain and len(groups) == len(sizes) == len(tensor.sizes):
            return Table(tensor.element, tuple(sizes), tensor.read, tensor.array, tensor.version, tensor.is_formula)
        return moved(tensor, sizes, partial(regrouped, tensor.sizes, sizes, groups))

    def select(self, condition: Datum, yes: Any, no: Any, element: Type) -> Table:
        self.require_same_sizes(yes.sizes, no.sizes)
        select = self.engine.bind(Signature("arith.select", {}, [I1, element, element], [element]))
        return self.computed(element, yes.sizes, lambda point: select(condition, yes.at(point), no.at(point)))

    def require_same_sizes(self, sizes: Point, others: Point) -> None:
        if len(sizes) != len(others):
            raise NoMeaning("the rank of a tensor depends on the path taken")
        for a, b in zip(sizes, others, strict=True):
            self.engine.check(a == b, "the shape of a tensor depends on the path taken", Failure.UNCOVERED)

    def iterate(self, nest: Nest) -> list[Tensor]:
        engine: Engine = self.engine
        operands = list(nest.operands)
        arrays = {k: self.writable(each) for k, each in enumerate(operands) if k >= nest.inputs and _is_table(each)}
        for k, array in arrays.items():
            operands[k] = self.held(array)
        with self.engine.nest(nest.sizes) as point:
            places = [nests.subscripts(engine, *pair) for pair in zip(nest.maps, itertools.repeat(point), operands)]
            elements = [
                each.at(place) if _is_table(each) else engine.load(each, place) if isinstance(each, View) else each
                for each, place in zip(operands, places, strict=True)
            ]
            for k, datum in enumerate(nest.run(point, elements), nest.inputs):
                if k in arrays:
                    self.engine.put(arrays[k], places[k], datum)
                else:
                    engine.store(operands[k], places[k], datum)
        return [operands[k] for k in arrays]

    def choose(
        self, conditions: Sequence[Any], then: Callable[[], Datum], otherwise: Callable[[], Datum], type_: Type
    ) -> Datum:
        return self.engine.choose(conditions, then, otherwise, type_)

    def exact(self, kind: str, a: Number, b: Number) -> Number:
        if kind not in "+*":
            self.engine.require(f"affine {kind} by a number that is not positive", b > 0)
            b = max(b, 1) if isinstance(b, int) else b
        return arithmetic(kind, a, b)

    def restrict(self, op: Op, view: View) -> None:
        raise NoMeaning(f"{op.name} is not covered")

    def may_share(self, view: View, always: bool = False, is_copy: bool = False) -> None:
        raise NoMeaning("a tensor and a memref may share memory")

    # Lanes

    def lanes(self, table: Table) -> tuple[Datum, ...]:
        self.engine.spend(math.prod(table.sizes))
        return tuple(map(table.at, points(table.sizes)))


def _unwritten(point: Point) -> Datum:
    return POISON


def _is_table(datum: Datum) -> bool:
    return isinstance(datum, Table)


def stepped(offsets: Point, steps: Point, point: Point) -> list[Number]:
    return [
        offset if is_same(k, 0) else offset + k * step for offset, step, k in zip(offsets, steps, point, strict=True)
    ]
