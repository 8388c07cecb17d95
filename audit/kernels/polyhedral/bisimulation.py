"""Shows that each output of AFTER is the same expression of the inputs as that of BEFORE.

A claim relates instances of two stored values. It holds if the two apply the same op and the claims about their
operands hold. A recurrence would give claims without end, so each is widened to its affine hull until it implies its
own premises. That is an induction, since every load sees an earlier store.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import islpy as isl

from eqopt.audit.kernels.form import Array, Store
from eqopt.audit.kernels.polyhedral import laws
from eqopt.audit.kernels.polyhedral.dataflow import Dataflow, Origin, is_poison, outer_part
from eqopt.audit.kernels.polyhedral.forms import IN, OUT, SET, Map, NotAffine, Set
from eqopt.audit.kernels.polyhedral.model import Access, Place
from eqopt.audit.kernels.terms import Arithmetic, Loaded, Scalar, Term, is_same
from eqopt.audit.semantics.engine import Datum
from eqopt.frontend.ir.types import I1, INDEX, IndexType, IntegerType, Type
from eqopt.frontend.semantics.meaning import POISON
from eqopt.frontend.semantics.meaning.scalars import signed, width_of

GENTLE_WIDENINGS = 4  # of one claim, which keep what it says of the counters that have not moved
LOOK_AHEAD, LOADS_AHEAD = 4, 2  # the ops and the loads through which a choice of operands is judged


class Node(NamedTuple):
    """A value at each point of a place; or, with no place, what an array held at first."""

    place: Place | None
    datum: Datum
    number: int = 0  # of the store, in the order of the text


class Differs(Exception):
    """A claim could not be shown. The two kernels may still be equal."""

    def __init__(self, why: str, parameters: Set) -> None:
        super().__init__(why)
        self.parameters = parameters


class Bisimulation:
    def __init__(
        self, flows: tuple[Dataflow, Dataflow], counts: Callable[[Set], Set], tick: Callable[[], None], is_careful: bool
    ) -> None:
        """`counts` gives those of some parameters at which BEFORE may be defined.

        One that `is_careful` widens only a claim that comes back, and looks beyond loads to pair operands.
        """
        self._flows, self._counts, self._tick, self._is_careful = flows, counts, tick, is_careful
        self._forms, self._laws = flows[0].model.forms, laws.Laws(tick)
        self._claims: dict[object, Map] = {}
        self._widenings = Counter[object]()
        self._pending: dict[object, tuple[Node, Node, Type, Map, frozenset[object]]] = {}
        self._queue: list[tuple[int, int, int, object]] = []
        self._pairings: dict[object, laws.Pairing | None] = {}
        self._premise_of = frozenset[object]()  # the claims that led to the one at hand
        self._turns = 0

    def show(self, old: Access, new: Access, type_: Type, relation: Map) -> None:
        """That the two loads give the same. Raises Differs."""
        self._premise_of = frozenset()
        nodes = (Node(each.place, getattr(each.statement, "result", None)) for each in (old, new))
        self._compare(next(nodes), next(nodes), type_, relation, set())
        while self._queue:
            key = heapq.heappop(self._queue)[-1]
            a, b, type_, relation, earlier = self._pending.pop(key)
            self._premise_of = earlier | {key}
            self._match(a, b, type_, relation, set())

    # Claims

    def _fail(self, why: str, relation: Map) -> None:
        if not (parameters := self._counts(relation.params())).is_empty():
            raise Differs(why, parameters)

    def _sources(self, side: int, node: Node, relation: Map) -> Iterator[tuple[Node, Map]]:
        if not isinstance(node.datum, Loaded):
            yield node, relation
            return
        assert node.place is not None
        load = self._flows[side].model.loads[node.datum]
        apply = isl.Map.apply_range if side else isl.Map.apply_domain
        if load.place.depth < node.place.depth:
            relation = apply(relation, outer_part(node.place, load.place.depth))
        for origin, way in self._flows[side].origins(load).items():
            self._tick()
            if not (part := apply(relation, way)).is_empty():
                yield _node_of(origin), part

    def _compare(self, old: Node, new: Node, type_: Type, relation: Map, seen: set[object]) -> None:
        if (old.datum, new.datum, type_) in seen:
            return
        seen.add((old.datum, new.datum, type_))
        if not (isinstance(old.datum, Loaded) or isinstance(new.datum, Loaded)):
            self._match(old, new, type_, relation, seen)
            return
        for a, part in self._sources(0, old, relation):
            for b, pairs in self._sources(1, new, part) if a.datum is not POISON else ():
                if a.place and b.place and _varies(a.datum) and _varies(b.datum):
                    self._claim(a, b, type_, pairs)
                else:
                    self._match(a, b, type_, pairs, set())

    def _claim(self, a: Node, b: Node, type_: Type, pairs: Map) -> None:
        assert a.place and b.place
        key = a.place, a.datum, b.place, b.datum
        known = self._claims.get(key)
        if known is not None and pairs.is_subset(known):
            return
        old, known = known, pairs if known is None else known.union(pairs)
        if is_widened := not self._is_careful or key in self._premise_of:
            self._widenings[key] += 1
            known = isl.Map.from_basic_map(known.affine_hull())
            if self._is_careful and self._widenings[key] <= GENTLE_WIDENINGS:
                known = known.intersect(_steady(old, pairs))
            pairs = known.intersect_domain(a.place.domain).intersect_range(b.place.domain)
        self._claims[key], earlier = known.coalesce(), self._premise_of
        if key in self._pending:
            *_, waiting, others = self._pending[key]
            pairs, earlier = pairs if is_widened else pairs.union(waiting), earlier | others
        else:
            self._turns += 1
            heapq.heappush(self._queue, (-a.number, -b.number, self._turns, key))  # later stores first
        self._pending[key] = a, b, type_, pairs.coalesce(), earlier

    def _match(self, a: Node, b: Node, type_: Type, relation: Map, seen: set[object]) -> None:
        """Neither is a load."""
        self._tick()
        if a.datum is POISON or (not _varies(a.datum) and a.place and is_same(a.datum, b.datum)):
            return
        if a.place is None and b.place is None:
            if not _is_same_input(a.datum, b.datum):
                self._fail(f"BEFORE takes {_describe(a)} where AFTER takes {_describe(b)}", relation)
            else:
                other = relation.subtract(isl.Map.identity(relation.get_space()))
                self._fail(f"the two take different elements of {_describe(a)}", other)
            return
        if self._is_same_number(a, b, type_, relation):
            return
        key = a.place, a.datum, b.place, b.datum
        if key not in self._pairings:
            self._pairings[key] = self._pairing(a, b, type_, relation)
        if (pairing := self._pairings[key]) is None:
            self._fail(f"BEFORE takes {_describe(a)} where AFTER takes {_describe(b)}", relation)
        for old, new, each in pairing or ():
            old, new = (node.datum if isinstance(datum, _Input) else datum for node, datum in ((a, old), (b, new)))
            self._compare(a._replace(datum=old), b._replace(datum=new), each, relation, seen)

    def _is_same_number(self, a: Node, b: Node, type_: Type, relation: Map) -> bool:
        if not (a.place and b.place and isinstance(type_, IntegerType | IndexType)):
            return False
        numbers = [signed(x, width_of(type_)) if isinstance(x, int) and type_ != I1 else x for x in (a.datum, b.datum)]
        try:
            old, new = self._forms.number(numbers[0], a.place.depth), self._forms.number(numbers[1], b.place.depth)
        except NotAffine:
            return False
        doubtful = [relation.subtract(old.value.eq_map(new.value))]
        doubtful += [*map(relation.intersect_domain, old.wraps), *map(relation.intersect_range, new.wraps)]
        return all(self._counts(each.params()).is_empty() for each in doubtful)

    # Which operands go together. Any choice here is sound.

    def _pairing(self, a: Node, b: Node, type_: Type, relation: Map) -> laws.Pairing | None:
        sample = isl.Map.from_basic_map(relation.sample()) if self._is_careful else None

        def doubt(pairing: laws.Pairing) -> int:
            return self._doubt_of(a, b, pairing, sample, LOOK_AHEAD, LOADS_AHEAD)

        found = _plain_pairings(a.datum, b.datum)
        if not found or (self._is_careful and min(map(doubt, found))):
            old, new = (_Input(type_) if node.place is None else node.datum for node in (a, b))
            found += self._laws.pairings(old, new, type_)
        return min(found, key=doubt) if len(found) > 1 else next(iter(found), None)

    def _doubt_of(self, a: Node, b: Node, pairing: laws.Pairing, sample: Map, ops: int, loads: int) -> int:
        return sum(
            self._doubt(a._replace(datum=old), b._replace(datum=new), sample, ops, loads)
            for old, new, _ in pairing
            if not (isinstance(old, _Input) or isinstance(new, _Input))
        )

    def _doubt(self, a: Node, b: Node, sample: Map, ops: int, loads: int) -> int:
        """How many differences show near the roots, at one pair of instances if there is a `sample`."""
        if isinstance(a.datum, Loaded) or isinstance(b.datum, Loaded):
            return self._doubt_of_loads(a, b, sample, ops, loads)
        if a.place is None and b.place is None:
            return not (_is_same_input(a.datum, b.datum) and sample.is_subset(isl.Map.identity(sample.get_space())))
        if not (_varies(a.datum) or _varies(b.datum)) and is_same(a.datum, b.datum):
            return 0
        if not (pairings := _plain_pairings(a.datum, b.datum)):
            return 1
        return min(self._doubt_of(a, b, each, sample, ops - 1, loads) for each in pairings) if ops else 0

    def _doubt_of_loads(self, a: Node, b: Node, sample: Map, ops: int, loads: int) -> int:
        if isinstance(a.datum, Loaded) and isinstance(b.datum, Loaded) and a.place and b.place:
            old, new = self._flows[0].model.loads[a.datum], self._flows[1].model.loads[b.datum]
            names = old.statement.array.name, new.statement.array.name
            if all(names) and (sample is None or names[0] == names[1]):
                if sample is None:
                    return names[0] != names[1]
                cells = sample.apply_domain(outer_part(a.place, old.place.depth).apply_range(old.cells))
                cells = cells.apply_range(outer_part(b.place, new.place.depth).apply_range(new.cells))
                return not cells.is_subset(isl.Map.identity(cells.get_space()))
        if sample is None or not loads:
            return 0
        for x, part in self._sources(0, a, sample):
            for y, pairs in self._sources(1, b, part):
                return self._doubt(x, y, pairs, ops, loads - 1)
        return 0


class _Input(Term):
    """Stands for an element of an input, in a law."""


def _steady(old: Map, new: Map) -> Map:
    """`old` without the counters that have other values in `new`, if that covers `new`."""
    kept, fresh = old.wrap().flatten(), new.wrap().flatten()
    count, inputs, steady = kept.dim(SET), old.dim(IN), old
    for k in range(count):
        before, after = (each.project_out(SET, k + 1, count - k - 1).project_out(SET, 0, k) for each in (kept, fresh))
        if not after.is_subset(before):
            steady = steady.eliminate(*((IN, k) if k < inputs else (OUT, k - inputs)), 1)
    return steady if new.is_subset(steady) else isl.Map.universe(old.get_space())


def _node_of(origin: Origin) -> Node:
    if is_poison(origin):
        return Node(getattr(origin, "place", None), POISON)
    if isinstance(origin, Array):
        return Node(None, origin)
    assert isinstance(origin.statement, Store)
    return Node(origin.place, origin.statement.value, origin.number)


def _varies(datum: Datum) -> bool:
    return isinstance(datum, Term) and datum.varies


def _is_same_input(a: Datum, b: Datum) -> bool:
    if not (isinstance(a, Array) and isinstance(b, Array)) or a.name != b.name or a.element != b.element:
        return False
    return a.name is not None or (a.sizes == b.sizes and a.contents == b.contents)


def _plain_pairings(old: Datum, new: Datum) -> list[laws.Pairing]:
    if isinstance(old, Scalar) and isinstance(new, Scalar):
        return laws.alike(old, new) or laws.fused(old, new)
    if isinstance(old, Arithmetic) and isinstance(new, Arithmetic) and old.kind == new.kind:
        olds, news = ([x % (1 << 64) if isinstance(x, int) else x for x in each.operands] for each in (old, new))
        if all(isinstance(x, int) or x.type == INDEX for x in (*olds, *news)):
            return [[(x, y, INDEX) for x, y in zip(olds, news, strict=True)]]
    return []


def _describe(node: Node) -> str:
    datum = node.datum
    if isinstance(datum, Array):
        return datum.name or "a table of constants"
    if isinstance(datum, Scalar):
        return f"the result of {datum.op.name}"
    return "poison" if datum is POISON else getattr(datum, "name", "an index" if _varies(datum) else "a constant")
