"""The meaning of a structured op, whose maps and body may be unknown.

Each subscript has a code: the number of the loop that it is, or a negative number if it is compound. Subscripts that
are written alike have one code.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from eqopt.audit.prove.tensors import elements, logic, sums
from eqopt.audit.prove.tensors.elements import Element
from eqopt.audit.prove.tensors.logic import Condition, Number, Point, both, either, equal, implies, unknown, whether
from eqopt.audit.prove.tensors.tensor import Evaluated, Everywhere, Fold, Scope, Tensor
from eqopt.audit.prove.tensors.values import BODY, LOOP, SUBSCRIPT, SUM, OpenMap, Value, Word
from eqopt.audit.prove.tensors.world import World


class Values(Protocol):
    """What a nest asks of the meaning of other values."""

    world: World
    elements: elements.Elements
    folds: list[Fold]

    def tensor(self, value: Value) -> Tensor: ...
    def scalar(self, value: Value, scope: Scope) -> Evaluated: ...
    def size(self, name: str) -> Number: ...
    def may_trap(self, value: Value) -> bool: ...


def is_pristine(value: Value) -> bool:
    """Whether it is an unknown body or subscript on its own variables."""
    return value.head in (BODY, SUBSCRIPT) and all(
        (a.head, a.data, a.element) == (b.head, b.data, b.element)
        for a, b in zip(value.kids, value.data.variables, strict=True)
    )


def own_code(world: World, subscript: Value) -> Number:
    """That of an unknown subscript, before anything is put in place of its loops."""

    def make() -> Number:
        world.fact(logic.less(found := unknown(subscript.data.name), len(subscript.kids)))
        return found

    return world.once(("code", subscript.data), make)


def code(world: World, subscript: Value) -> Number:
    def make() -> Number:
        found = unknown(world.name("code"))
        if subscript.head == SUBSCRIPT:
            for k, kid in enumerate(subscript.kids):
                world.fact(implies(equal(own_code(world, subscript), k), equal(found, code(world, kid))))
        elif not subscript.is_bound or (subscript.head == SUM and all(kid.head == LOOP for kid in subscript.kids)):
            world.fact(logic.less(found, 0))
        return found

    if subscript.head == LOOP:
        return subscript.data
    is_own = subscript.head == SUBSCRIPT and is_pristine(subscript)
    return own_code(world, subscript) if is_own else world.once(("code", subscript), make)


def resolved(value: Value) -> Value:
    """A matched body as what it turned out to be."""
    while value.head == BODY and value.data.definition is not None and is_pristine(value):
        value = value.data.definition
    return value


def _is_known(value: Value) -> bool:
    inner = [value.data.definition] if value.head == BODY else []
    return all(each is not None and _is_known(each) for each in (*inner, *value.kids) if not each or each.is_bound)


class _Access(NamedTuple):
    """How the loops run over one operand."""

    tensor: Tensor
    axes: list[tuple[Number, Number]]  # the code and the size of each
    place: Callable[[Point], Point]
    fits: Callable[[Point], Condition] | None = None  # of a map that nothing looked into: the rest, by the extents


class Nest:
    def __init__(self, meaning: Values, op: Value) -> None:
        self.meaning, self.world, self.op = meaning, meaning.world, op
        self.loops, self.name = len(op.fields["iterators"]), meaning.world.name("fold")
        self._known: dict[Hashable, tuple[Point, Element]] = {}

    @cached_property
    def accesses(self) -> list[_Access]:
        return list(map(self._access, self.op.kids, self.op.fields["maps"]))

    def _access(self, operand: Value, map_: OpenMap | tuple[Value, ...]) -> _Access:
        world, tensor = self.world, self.meaning.tensor(operand)
        if isinstance(map_, OpenMap) and operand.layout.is_flat:
            name = map_.name
            # Any number of axes may be one loop's, and `fits` says that they agree.
            codes = [logic.pick(whether(f"{name} has loop {k}"), k, -1) for k in range(self.loops)]
            axes = [(each, self.meaning.size(f"{name} size {k}")) for k, each in enumerate(codes)]
            return _Access(
                tensor, axes, lambda at: (unknown(name, *at),), lambda sizes: whether(f"{name} fits", *sizes)
            )
        subscripts = world.subscripts(map_) if isinstance(map_, OpenMap) else map_

        def place(point: Point) -> Point:
            scope = Scope.of((), point)
            return tuple([self.meaning.scalar(each, scope)[0].value for each in subscripts])

        codes = [code(world, each) for each in subscripts]
        if sums_ := [k for k, each in enumerate(subscripts) if each.is_bound and each.head not in (LOOP, SUBSCRIPT)]:
            units = [tuple(int(j == k) for j in range(self.loops)) for k in range(-1, self.loops)]
            for point in units:  # such a subscript may come to a loop, but only if it has that one's values
                found = place(point)
                world.fact(both(*[equal(logic.chosen(codes[k], point, found[k]), found[k]) for k in sums_]))
        world.fact(both(*[logic.less(each, self.loops) for each in codes]))
        return _Access(tensor, list(zip(codes, tensor.sizes, strict=True)), place)

    @cached_property
    def extents(self) -> Point:
        """The verifier sees to it that each loop is the subscript of some axis."""
        axes, found = [axis for access in self.accesses for axis in access.axes], []
        for k in range(self.loops):
            known = [size for each, size in axes if equal(each, k) is True]
            found.append(known[0] if known else self.meaning.size(self.world.name("extent")))
            if not known:
                self.world.fact(either(*[both(equal(each, k), equal(found[k], size)) for each, size in axes]))
        return tuple(found)

    def needs(self) -> Condition:
        axes = [axis for access in self.accesses for axis in access.axes]
        sizes = [equal(logic.chosen(each, self.extents, size), size) for each, size in axes]
        return both(*sizes, *[access.fits(self.extents) for access in self.accesses if access.fits])

    @cached_property
    def everywhere(self) -> Everywhere:
        return Everywhere(self.extents, self._holds, self.accesses[-1].place if self.is_once else None)

    @cached_property
    def in_bounds(self) -> Everywhere:
        """A part of `everywhere` that brings up no fold, so each step of one may visit it."""
        return Everywhere(self.extents, self._in_bounds, is_implied=True)

    def _in_bounds(self, point: Point) -> Condition:
        places = [access.place(point) for access in self.accesses]
        bounded = [
            logic.inside([k], [size])
            for access, place in zip(self.accesses, places, strict=True)
            for k, (each, size) in (() if access.fits else zip(place, access.axes, strict=True))
            if not isinstance(each, int) or each < 0
        ]
        return both(*bounded)

    def _holds(self, point: Point) -> Condition:
        given = [access.tensor.at(access.place(point)) for access in self.accesses]
        if not self.meaning.may_trap(self.op.fields["body"]):
            return self._in_bounds(point)
        given[-1] = given[-1] if self.is_once else self._fold(self.accesses[-1].place(point), point)
        return both(self._in_bounds(point), self._body(given, point)[1])

    def _body(self, given: Sequence[Element], point: Point) -> tuple[Element, Condition]:
        return self.meaning.scalar(self.op.fields["body"], Scope.of(given, point))

    def _step(self, point: Point, before: Element) -> Element:
        given = [access.tensor.at(access.place(point)) for access in self.accesses[:-1]]
        return self._body([*given, before], point)[0]

    def _writes(self, loop: int) -> Condition:
        return either(*[equal(each, loop) for each, _ in self.accesses[-1].axes])

    @cached_property
    def is_once(self) -> bool:
        """Whether each element of the result has one iteration."""
        out = self.accesses[-1]
        fits = not out.fits and len(out.axes) == self.loops
        return fits and self.world.path.decide(both(*map(self._writes, range(self.loops))))

    @cached_property
    def _kept(self) -> list[int] | None:
        """The loops that are the output's subscripts, if those are distinct loops and the body is known."""
        out, found = self.accesses[-1], []
        if out.fits or not _is_known(self.op.fields["body"]):
            return None
        for each, _ in out.axes:
            tests = [equal(each, k) for k in range(self.loops)]
            found.append(self.world.path.branch([logic.term(test) for test in (*tests, logic.less(each, 0))]))
            if found[-1] in (self.loops, *found[:-1]):
                return None
        return found

    def at(self, place: Point) -> Element:
        if (key := logic.key(*place)) not in self._known:
            self._known[key] = place, self._computed(place) if self.is_once else self._fold(place, None)
        return self._known[key][1]

    def _computed(self, place: Point) -> Element:
        out, point = self.accesses[-1], []
        for k in range(self.loops):
            index = place[0]
            for (each, _), other in zip(out.axes[1:], place[1:], strict=True):
                index = logic.pick(equal(each, k), other, index)
            point.append(index)
        self.everywhere.visit(tuple(point))
        return self._step(tuple(point), out.tensor.at(place))

    def _fold(self, place: Point, until: Point | None) -> Element:
        """What the output holds there at the end, or before an iteration."""
        out, kept, type_ = self.accesses[-1], self._kept, self.op.element
        free = [k for k in range(self.loops) if k not in (kept or ())]
        extents, start = tuple(self.extents[k] for k in free), out.tensor.at(place)

        def step(point: Point, before: Element) -> Element:
            if kept is None:
                self.in_bounds.visit(point)
                return elements.pick(logic.all_equal(out.place(point), place), self._step(point, before), before)
            indices = dict(zip([*kept, *free], (*place, *point), strict=True))
            return self._step(tuple(indices[k] for k in range(self.loops)), before)

        def fresh() -> Element:
            return self.meaning.elements.unknown(self.world.name("before"), (), type_)

        def expand() -> sums.Polynomial | None:
            point, before = self.world.point(len(free)), fresh()
            return sums.accumulated(step(point, before), before, start, point, extents)

        name = self.name if until is None else f"{self.name} so far"
        result = self.meaning.elements.unknown(name, place if until is None else until, type_)
        stop = None if until is None else tuple(until[k] for k in free)
        self.meaning.folds.append(Fold(self.op.is_matched, extents, step, start, stop, result, fresh, kept is not None))
        return result._replace(expand=expand) if kept is not None and until is None else result

    def is_well_marked(self) -> Condition:
        """No loop that is marked parallel writes one element twice, as far as the subscripts tell."""
        kinds = self.op.fields["iterators"]
        tests = [each.is_("parallel") if isinstance(each, Word) else each == "parallel" for each in kinds]
        return both(*[implies(test, self._writes(k)) for k, test in enumerate(tests)])
