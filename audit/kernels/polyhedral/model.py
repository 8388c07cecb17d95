"""The instances of a kernel's statements, the cells that they touch, and the parameters at which its checks fail."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import islpy as isl

from eqopt.audit.kernels.form import Allocate, Array, Check, Failure, If, Kernel, Load, Loop, Statement, Store
from eqopt.audit.kernels.polyhedral.forms import IN, SET, Form, Forms, Map, NotAffine, PwAff, Set
from eqopt.audit.kernels.terms import Arithmetic, Counter, Loaded
from eqopt.audit.semantics.engine import Number


@dataclass(frozen=True, eq=False)
class Place:
    """A body of statements, with one point for each time that it runs."""

    loops: tuple[Loop, ...]
    domain: Set
    wraps: tuple[Set, ...] = ()  # the parameters at which it may run at other points

    @property
    def depth(self) -> int:
        return len(self.loops)


@dataclass(eq=False)
class Access:
    statement: Load | Store
    place: Place
    cells: Map  # an array that a loop allocates has the counters around it as its first subscripts
    number: int  # in the order of the text


class Failing(NamedTuple):
    check: Check
    parameters: Set
    wraps: tuple[Set, ...]  # at which that may be wrong


class Model:
    """What is not affine is left out, and `obstacle` says so."""

    def __init__(self, kernel: Kernel, forms: Forms, tick: Callable[[], None]) -> None:
        self.kernel, self.forms, self._tick = kernel, forms, tick
        self.accesses: dict[Array, list[Access]] = defaultdict(list)
        self.loads: dict[Loaded, Access] = {}
        self.failing: list[Failing] = []
        self.unchecked: list[Check] = []  # those that are not affine
        self.wraps: list[Set] = []
        self.obstacle = ""
        self.allocated_at: dict[Array, int] = {}
        self._count = 0
        self._projected: dict[tuple[int, Place], Set] = {}
        top = Place((), forms.universe(0))
        self.beyond_the_model: list[Set] = []  # parameters at which an index may break what is assumed of it
        self._body(kernel.body, top)
        self.outputs = {
            label: self._read_whole(array, top) for label, array in (kernel.shared | kernel.results).items()
        }

    def _read_whole(self, array: Array, top: Place) -> Access | None:
        """The caller's load of each element, after the call."""
        counters, result = [Counter() for _ in array.sizes], Loaded(array.element)
        statement: Statement = Load(array, counters, result)
        for counter, size in zip(reversed(counters), reversed(array.sizes), strict=True):
            statement = Loop(counter, 0, size, 1, body=[statement])
        self._body([statement], top)
        return self.loads.get(result)

    def _body(self, body: Sequence[Statement], place: Place) -> None:
        for statement in body:
            self._tick()
            try:
                self._statement(statement, place)
            except NotAffine:
                if isinstance(statement, Check):
                    self.unchecked.append(statement)
                else:
                    what = {Loop: "a loop bound or step", If: "a condition", Load: "a subscript", Store: "a subscript"}
                    self.obstacle = self.obstacle or f"{what.get(type(statement), 'a loop')} is not affine"

    def _statement(self, statement: Statement, place: Place) -> None:
        if isinstance(statement, Allocate):
            self.allocated_at[statement.array] = place.depth
        elif isinstance(statement, Load | Store):
            self._access(statement, place)
        elif isinstance(statement, Check):
            form = self.forms.truth(statement.condition, place.depth)
            wraps = self._wrapping(form, place, counts=statement.failure is not Failure.OUT_OF_MODEL)
            if not (failing := place.domain.subtract(form.value)).is_empty():
                self.failing.append(Failing(statement, failing.params(), place.wraps + wraps))
            if statement.failure is Failure.OUT_OF_MODEL:
                self.beyond_the_model += [failing.params(), *wraps]
        elif isinstance(statement, If):
            form = self.forms.truth(statement.condition, place.depth)
            inner = replace(place, wraps=place.wraps + self._wrapping(form, place))
            self._enter(statement.body, inner, place.domain.intersect(form.value))
            if statement.otherwise:
                self._enter(statement.otherwise, inner, place.domain.subtract(form.value))
        elif isinstance(statement, Loop):
            self._loop(statement, place)
        else:
            raise NotAffine

    def _enter(self, body: Sequence[Statement], place: Place, domain: Set) -> None:
        if not domain.is_empty():
            self._body(body, replace(place, domain=domain.coalesce()))

    def _wrapping(self, form: Form, place: Place, counts: bool = True) -> tuple[Set, ...]:
        found = []
        for wraps in form.wraps:
            if (key := (id(wraps), place)) not in self._projected:
                self._projected[key] = wraps.intersect(place.domain).params().intersect(self.forms.ranges)
            if not self._projected[key].is_empty():
                found.append(self._projected[key])
        self.wraps += found * counts
        return tuple(found)

    def _bounds(self, bound: Number, kind: str, place: Place) -> list[Form]:
        if isinstance(bound, Arithmetic) and bound.kind == kind:
            return [form for each in bound.operands for form in self._bounds(each, kind, place)]
        return [self.forms.number(bound, place.depth)]

    def _loop(self, loop: Loop, place: Place) -> None:
        if not isinstance(loop.step, int):
            raise NotAffine
        forms, depth = self.forms, place.depth
        lowers, uppers = self._bounds(loop.lower, "max", place), self._bounds(loop.upper, "min", place)
        wraps = place.wraps + tuple(each for form in lowers + uppers for each in self._wrapping(form, place))
        counter, domain = forms.variable(depth, depth + 1), place.domain.add_dims(SET, 1)
        if loop.step > 1:
            start, step = forms.number(loop.lower, depth).value.add_dims(IN, 1), forms.val(loop.step)
            if _is_linear(start):  # then the point counts iterations, and the domain needs no stride
                counter = start.add(counter.scale_val(step))
            else:
                domain = domain.intersect(counter.sub(start).mod_val(step).zero_set())
        for lower in lowers:
            domain = domain.intersect(counter.ge_set(lower.value.add_dims(IN, 1)))
        for upper in uppers:
            domain = domain.intersect(counter.lt_set(upper.value.add_dims(IN, 1)))
        forms.counters[loop.counter] = counter
        self._enter(loop.body, Place((*place.loops, loop), domain, wraps), domain)

    def _access(self, statement: Load | Store, place: Place) -> None:
        forms = [self.forms.number(index, place.depth) for index in statement.point]
        for form in forms:
            self._wrapping(form, place)
        outer = [self.forms.variable(k, place.depth) for k in range(self.allocated_at.get(statement.array, 0))]
        cells = isl.Map.from_domain(place.domain)
        for value in (*outer, *(form.value for form in forms)):
            cells = cells.flat_range_product(isl.Map.from_pw_aff(value))
        self._count += 1
        self.accesses[statement.array].append(access := Access(statement, place, cells.coalesce(), self._count))
        if isinstance(statement, Load):
            self.loads[statement.result] = access

    def failures(self, *kinds: Failure) -> Set:
        """Parameters at which a check of these kinds surely fails."""

        def surely(each: Failing) -> Set:
            self._tick()
            return reduce(isl.Set.subtract, each.wraps, each.parameters)

        return united(self.forms, (surely(each) for each in self.failing if each.check.failure in kinds))


def united(forms: Forms, sets: Iterable[Set]) -> Set:
    """Of parameters. Most add nothing, and are left out to keep the result small."""
    found = forms.universe(0).params().complement()
    for each in sets:
        if not each.is_subset(found):
            found = found.union(each).coalesce()
    return found


def _is_linear(value: PwAff) -> bool:
    return bool(value.n_piece() == 1 and value.get_pieces()[0][1].dim(isl.dim_type.div) == 0)
