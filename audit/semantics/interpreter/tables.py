"""Tensors as tables of their elements."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product, repeat
from typing import Any, NamedTuple, Protocol

from eqopt.audit.semantics import checks
from eqopt.audit.semantics.engine import Datum, Engine, Group, Nest, Point, Tensor, View
from eqopt.audit.semantics.interpreter.behaviour import Behaviour, Ending, Stop
from eqopt.audit.semantics.interpreter.memory import Buffer, strided, writable
from eqopt.audit.semantics.interpreter.races import READ, WRITE, Races
from eqopt.audit.semantics.layout import OutOfModel, poison_of, signature_of
from eqopt.audit.semantics.memrefs import row_major
from eqopt.audit.semantics.tensors import nests
from eqopt.frontend.ir.affine import AffineMap
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import Type
from eqopt.frontend.semantics.meaning import POISON, Undefined
from eqopt.frontend.semantics.meaning.affine import combine

_COPY_SPEEDUP = 16  # of copying a whole table, over work on each of its elements


@dataclass(frozen=True, slots=True)
class Table(Tensor):
    sizes: tuple[int, ...]
    contents: tuple[Datum, ...]  # in row-major order

    def place(self, point: Point) -> int:
        place = 0
        for index, size in zip(point, self.sizes, strict=True):
            place = place * size + index
        return place

    def at(self, point: Point) -> Datum:
        return self.contents[self.place(point)]


def points(sizes: Point) -> Iterator[tuple[int, ...]]:
    """In row-major order. Beside an empty axis, another may be too long to list."""
    return product(*map(range, sizes)) if all(sizes) else iter(())


class _Machine(Engine, Protocol):
    steps: int
    behaviour: Behaviour
    races: Races


class _Share(NamedTuple):
    contents: list[Datum]  # when it began
    is_copy: bool


class Tables:
    """The primitives on tensors, for one run."""

    def __init__(self, machine: _Machine) -> None:
        self._machine = machine
        self._restricted: dict[Buffer, set[tuple[Op, View]]] = {}
        self._shared: dict[Buffer, _Share] = {}
        self._always_shows = False

    def afford(self, steps: int) -> None:
        if steps > self._machine.steps:
            raise Stop(Ending.TOO_LONG)

    def charge(self, steps: int) -> None:
        self.afford(steps)
        self._machine.steps -= steps

    def exact(self, kind: str, a: int, b: int) -> int:
        value = combine(kind, a, b)
        if not -(1 << 63) <= value < 1 << 63:
            raise OutOfModel("the size or subscript of a tensor overflows")
        return value

    def choose(
        self, conditions: Sequence[Any], then: Callable[[], Datum], otherwise: Callable[[], Datum], type_: Type
    ) -> Datum:
        return then() if all(conditions) else otherwise()

    def select(self, condition: Datum, yes: Tensor, no: Tensor, element: Type) -> Tensor:
        if condition is not POISON:
            return yes if condition else no
        checks.same_sizes(self._machine, "arith.select on poison between different shapes", yes.sizes, no.sizes)
        return self.listed(element, yes.sizes, [poison_of(element)])

    def listed(self, element: Type, sizes: Point, items: Sequence[Datum]) -> Table:
        count = math.prod(sizes)
        self._machine.spend(count // _COPY_SPEEDUP)
        return Table(tuple(sizes), tuple(items) * count if len(items) == 1 else tuple(items))

    def computed(self, element: Type, sizes: Point, compute: Callable[[Point], Datum], ops: Sequence[Op] = ()) -> Table:
        self.charge(math.prod(sizes))
        return Table(tuple(sizes), tuple(map(compute, points(sizes))))

    def mapped(self, op: Op, sizes: Point, operands: Sequence[Any]) -> list[Tensor]:
        self.charge(math.prod(sizes))
        results = tuple(map(self._machine.bind(signature_of(op)), *(operand.contents for operand in operands)))
        if len(op.results) == 1:
            return [Table(tuple(sizes), results)]
        return [Table(tuple(sizes), tuple(each[k] for each in results)) for k in range(len(op.results))]

    def _copy(self, tensor: Table) -> list[Datum]:
        self._machine.spend(len(tensor.contents) // _COPY_SPEEDUP)
        return list(tensor.contents)

    def written(self, tensor: Any, writes: Iterable[tuple[Any, Point, Datum]]) -> Table:
        contents = self._copy(tensor)
        for condition, point, datum in writes:
            if condition:
                contents[tensor.place(point)] = datum
        return Table(tensor.sizes, tuple(contents))

    def _window(self, tensor: Table, offsets: Point, sizes: Point, steps: Point) -> list[int]:
        self._machine.spend(math.prod(sizes))
        strides = map(int.__mul__, steps, row_major(tensor.sizes))
        return strided(tensor.place(offsets), sizes, list(strides))

    def sliced(self, tensor: Any, offsets: Point, sizes: Point, steps: Point) -> Table:
        return Table(tuple(sizes), tuple(map(tensor.contents.__getitem__, self._window(tensor, offsets, sizes, steps))))

    def overlaid(self, tensor: Any, part: Any, offsets: Point, steps: Point) -> Table:
        contents = self._copy(tensor)
        for place, datum in zip(self._window(tensor, offsets, part.sizes, steps), part.contents, strict=True):
            contents[place] = datum
        return Table(tensor.sizes, tuple(contents))

    def reshaped(self, tensor: Any, sizes: Point, groups: Sequence[Group]) -> Table:
        return Table(tuple(sizes), tensor.contents)

    # Structured ops

    def iterate(self, nest: Nest) -> list[Tensor]:
        count, first = math.prod(nest.sizes), nest.inputs
        if not count:
            return [operand for operand in nest.operands[first:] if isinstance(operand, Table)]
        self.afford(count * (len(nest.body.ops) if nest.body else 1))
        self.charge(count if nest.body is None else count // 2)
        places = [
            self._places(map_, operand, nest.sizes) for map_, operand in zip(nest.maps, nest.operands, strict=True)
        ]
        stores = [self._store(operand, k >= first) for k, operand in enumerate(nest.operands)]
        outputs, run, get = stores[first:], nest.run, list.__getitem__
        for point, reads in zip(points(nest.sizes), zip(*places), strict=False):  # noqa: B905 (a scalar repeats)
            for store, place, datum in zip(outputs, reads[first:], run(point, [*map(get, stores, reads)])):  # noqa: B905
                store[place] = datum
        self._note_accesses(nest, places)
        made = zip(nest.operands[first:], outputs, strict=True)
        return [Table(operand.sizes, tuple(store)) for operand, store in made if isinstance(operand, Table)]

    def _note_accesses(self, nest: Nest, places: Sequence[Iterable[int]]) -> None:
        machine = self._machine
        views = {k: operand for k, operand in enumerate(nest.operands) if isinstance(operand, View)}
        for k, view in views.items():
            machine.require("an access to freed memory", view.buffer.live)
            for place in set(places[k]) if machine.races.loops else ():
                machine.races.note(view.buffer, place, WRITE if k >= nest.inputs else READ)
            for j, other in views.items() if k >= nest.inputs else ():
                if other.buffer is view.buffer and places[j] != places[k]:
                    machine.behaviour.overlaps |= not set(places[k]).isdisjoint(places[j])

    def _store(self, operand: Datum, is_output: bool) -> list[Datum]:
        if isinstance(operand, View):
            return writable(operand) if is_output else operand.buffer.contents
        return self._copy(operand) if isinstance(operand, Table) else [operand]

    def _places(self, map_: AffineMap, operand: Datum, sizes: Point) -> Iterable[int]:
        """Of the operand's element in each iteration."""
        if isinstance(operand, Table):
            operand = View(None, 0, len(operand.contents), 0, operand.sizes, row_major(operand.sizes))
        elif not isinstance(operand, View):
            return repeat(0, math.prod(sizes))
        if nests.is_linear(map_):
            start, steps = nests.walk(map_, operand)
            places = strided(start, sizes, steps)
        else:
            self.charge(math.prod(sizes))
            places = [operand.address(nests.subscripts(self._machine, map_, at, operand)) for at in points(sizes)]
        if not operand.base <= min(places) <= max(places) < operand.base + operand.extent:
            raise Undefined("an access outside the buffer")
        return places

    # Memory that bufferization may share

    def restrict(self, op: Op, view: View) -> None:
        taken = self._restricted.setdefault(view.buffer, set())
        if not all(other is op or self._machine.apart(view, held) for other, held in taken):
            self._always_shows = True  # MLIR takes no care to keep the promise when it copies code
            raise Undefined(f"{op.name} with `restrict` on memory that another has")
        taken.add((op, view))

    def may_share(self, view: View, always: bool = False, is_copy: bool = False) -> None:
        self._always_shows |= always
        if view.buffer not in self._shared:
            self._shared[view.buffer] = _Share(list(view.buffer.contents), is_copy)

    def sharing_may_show(self, handed_out: Iterable[Datum]) -> bool:
        """Whether the run might have gone otherwise, had the copies between tensors and memrefs not been made."""
        outside = {datum.buffer for datum in handed_out if isinstance(datum, View)}
        return self._always_shows or any(
            not buffer.live or buffer.contents != share.contents or (share.is_copy and buffer in outside)
            for buffer, share in self._shared.items()
        )
