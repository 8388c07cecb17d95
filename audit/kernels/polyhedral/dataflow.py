"""Where the value of each load comes from, through any number of copies."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import islpy as isl

from eqopt.audit.kernels.form import Array, Load, Store
from eqopt.audit.kernels.polyhedral.forms import IN, OUT, Map, NotAffine
from eqopt.audit.kernels.polyhedral.model import Access, Model, Place
from eqopt.audit.kernels.terms import Counter, Loaded
from eqopt.frontend.semantics.meaning import POISON

MOST_TURNS = 4  # of a cycle of copies that is followed step by step

# A store of something that is no load; or an array, for what it held at first; or a load that is still being followed.
Origin = Access | Array


class Conflict(NamedTuple):
    array: Array
    instances: Map


def outer_part(place: Place, depth: int) -> Map:
    """From each point of the place to the point of the loops around it, down to that depth."""
    identity = isl.Map.identity(place.domain.get_space().map_from_set())
    return identity.project_out(OUT, depth, place.depth - depth)


class Dataflow:
    def __init__(self, model: Model, tick: Callable[[], None]) -> None:
        self.model, self._tick = model, tick
        self._edges: dict[Access, dict[Origin, Map]] = {}
        self._following: set[Origin] = set()

    def origins(self, load: Access) -> dict[Origin, Map]:
        """Each maps some of the load's instances to those of a store, or to the cells of an array."""
        if load not in self._edges:
            self._find_writers(load.statement.array)
        edges = self._edges[load]
        self._following.add(load)
        for other in [each for each in edges if _is_load(each) and each not in self._following]:
            assert isinstance(other, Access)
            way = edges.pop(other)
            for origin, onward in list(self.origins(other).items()):
                self._add(edges, origin, way.apply_range(onward))
        self._following.remove(load)
        if load in edges:
            way = _exits(edges.pop(load), load.place)
            for origin in list(edges):
                self._add(edges, origin, way.apply_range(edges.pop(origin)))
        return edges

    def _add(self, edges: dict[Origin, Map], origin: Origin, way: Map) -> None:
        self._tick()
        if not way.is_empty():
            edges[origin] = (edges[origin].union(way) if origin in edges else way).coalesce()

    def _link(self, load: Access, origin: Origin, way: Map) -> None:
        if isinstance(origin, Access) and isinstance(value := getattr(origin.statement, "value", None), Loaded):
            copied = self.model.loads[value]
            origin, way = copied, way.apply_range(outer_part(origin.place, copied.place.depth))
        self._add(self._edges[load], origin, way)

    def _find_writers(self, array: Array) -> None:
        accesses = self.model.accesses[array]
        loads, stores = ([each for each in accesses if _is_load(each) == wanted] for wanted in (True, False))
        self._edges |= {load: {} for load in loads}
        if not stores or self._is_written_once(array, accesses):
            for load in loads:
                unwritten = load.cells
                for store in stores:
                    self._link(load, store, load.cells.apply_range(store.cells.reverse()))
                    unwritten = unwritten.subtract_range(store.cells.range())
                self._link(load, array, unwritten)
            return
        named = {f"s{each.number}": each for each in accesses}
        written = _union([_named(each) for each in stores])
        for load in loads:
            self._tick()
            question = isl.UnionAccessInfo.from_sink(_union([_named(load)])).set_must_source(written)
            order = _schedule([each for each in accesses if each is load or not _is_load(each)], 0)
            flow = question.set_schedule(order).compute_flow()
            for way in _maps(flow.get_must_dependence()):
                self._link(load, named[way.get_tuple_name(IN)], way.reset_tuple_id(IN).reset_tuple_id(OUT).reverse())
            for way in _maps(flow.get_must_no_source()):
                self._link(load, array, way.reset_tuple_id(IN))

    def _is_written_once(self, array: Array, accesses: Sequence[Access]) -> bool:
        """By one nest that has a cell for each iteration, and ends before any load."""
        store, *loads = accesses
        if _is_load(store) or not all(map(_is_load, loads)):
            return False
        own = store.place.loops[self.model.allocated_at.get(array, 0) :]
        counters = {each for each in store.statement.point if isinstance(each, Counter)}
        return all(loop.counter in counters for loop in own) and not any(
            loop in load.place.loops for loop in own for load in loads
        )


def is_poison(origin: Origin) -> bool:
    if isinstance(origin, Array):
        return origin.name is None and origin.contents is None
    return isinstance(origin.statement, Store) and origin.statement.value is POISON


def races(model: Model) -> list[Conflict]:
    """Pairs of accesses to one cell, one of them a store, in different iterations of a parallel loop."""
    found = []
    for array, accesses in model.accesses.items():
        for store in (each for each in accesses if not _is_load(each)):
            for depth, loop in enumerate(store.place.loops):
                if not loop.is_parallel or depth < model.allocated_at.get(array, 0):
                    continue
                for other in (each for each in accesses if loop in each.place.loops):
                    pairs = store.cells.apply_range(other.cells.reverse())
                    for k in range(depth):
                        pairs = pairs.equate(IN, k, OUT, k)
                    found.append(Conflict(array, pairs.subtract(pairs.equate(IN, depth, OUT, depth))))
    return found


def _is_load(origin: Origin) -> bool:
    return isinstance(origin, Access) and isinstance(origin.statement, Load)


def _named(access: Access) -> Map:
    return access.cells.set_tuple_name(IN, f"s{access.number}")


def _union(maps: Sequence[Map]) -> Any:
    union = isl.UnionMap.from_map(maps[0])
    for each in maps[1:]:
        union = union.union(isl.UnionMap.from_map(each))
    return union


def _maps(union: Any) -> list[Map]:
    maps = union.get_map_list()
    return [maps.get_at(k) for k in range(maps.n_map())]


def _schedule(accesses: Sequence[Access], depth: int) -> Any:
    """The order of accesses that share their outer loops down to that depth."""
    whole = None
    for key, group in groupby(accesses, lambda each: each.place.loops[depth] if each.place.depth > depth else each):
        members = list(group)
        if isinstance(key, Access):
            part = isl.Schedule.from_domain(isl.UnionSet.from_set(_named(key).domain()))
        else:
            counters = [
                outer_part(each.place, depth + 1).project_out(OUT, 0, depth).set_tuple_name(IN, f"s{each.number}")
                for each in members
            ]
            band = isl.MultiUnionPwAff.from_union_map(_union(counters))
            part = _schedule(members, depth + 1).insert_partial_schedule(band)
        whole = part if whole is None else whole.sequence(part)
    return whole


def _exits(turn: Map, place: Place) -> Map:
    """`turn` takes some instances of a load to earlier ones that they copy. Gives where each stops doing so."""
    going = turn.domain()
    way = identity = isl.Map.identity(turn.get_space()).intersect_domain(place.domain)
    for _ in range(MOST_TURNS):
        way = way.subtract_range(going).union(way.apply_range(turn)).coalesce()
        if way.intersect_range(going).is_empty():
            return way
    if (shifts := turn.deltas().project_out_all_params()).is_singleton():
        # The nearest instance along the line that does not go on. Shifts lead back in time, so it is the latest.
        line = isl.Map.from_domain_and_range(place.domain, place.domain)
        closure, is_exact = shifts.translation().transitive_closure()
        if is_exact:
            stops = closure.intersect_domain(going).intersect(line).subtract_range(going).lexmax()
            return stops.union(identity.subtract_domain(going)).coalesce()
    closure, is_exact = turn.transitive_closure()
    if not is_exact:
        raise NotAffine
    return closure.union(identity).subtract_range(going).coalesce()
