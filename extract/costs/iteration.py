"""One iteration of a loop, as it will be once the compiler has reused loads, moved invariants and kept elements in
registers: the work for each unit of the core, and the chains that lead from one iteration to the next."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import NamedTuple, Protocol

from eqopt.egraph.terms import (
    UNIT,
    Attributes,
    Do,
    For,
    If,
    Let,
    MemoryAccess,
    Nil,
    Pin,
    Pure,
    Term,
    Terms,
    bound_by,
    linear,
    loops,
    signed,
    statements,
)
from eqopt.egraph.terms.heads import FLAGS
from eqopt.extract.costs.locations import Family, Location, Locations
from eqopt.extract.costs.machine import Machine
from eqopt.extract.costs.prices import Priced, Use, varies_with
from eqopt.frontend.dialects import OPS
from eqopt.frontend.interfaces import REDUCTION, meaning
from eqopt.frontend.ir.types import INDEX, VectorType, bit_width
from eqopt.frontend.syntax.opinfo import Price

# Ops by the reduction that they may be part of. A compare and a select make a minimum or maximum.
_REDUCTIONS = {name: name for name in REDUCTION} | {"arith.subi": "arith.addi", "arith.subf": "arith.addf"}
_FLOAT_REDUCTIONS = {name: kind for name, kind in _REDUCTIONS.items() if name in meaning("arithmetic")}
_INTEGER_REDUCTIONS = {name: kind for name, kind in _REDUCTIONS.items() if "fastmath" not in OPS[name].properties}
_INTEGER_REDUCTIONS |= {"arith.cmpi": "select", "arith.select": "select"}
_MIXED = "mixed"
_GATHER_LANES = 4  # LLVM makes no narrower gather
_MOST_CHAINS = 64  # through one value
_MOST_RIVALS = 64  # that one access is held against, so that pricing a long body is not quadratic


class Chain(NamedTuple):
    latency: float
    reduction: str | None  # that all its ops belong to; None while it has no op


@dataclass(eq=False, slots=True)
class Node:
    """A value that the compiler computes once, however often it is written."""

    varies: bool
    chains: dict[Term | Location, Chain] = field(default_factory=dict)  # from what an earlier iteration left
    uses: int = 0


class Model(Protocol):
    """What an iteration asks of the cost model."""

    terms: Terms
    machine: Machine
    locations: Locations

    def op(self, term: Term) -> float: ...
    def timing(self, term: Term) -> Price: ...
    def statement(self, statement: Term) -> Priced: ...
    def unrolled(self, loop: For) -> Term | None: ...
    def arms(self, branch: If) -> list[tuple[Term, Sequence[Term]]]: ...


class Iteration:
    def __init__(self, prices: Model, loop: For) -> None:
        self.prices = prices
        self.machine = prices.machine
        self.induction, self.range, carried = loop.induction, loop.range, loop.carried
        self.step = signed(self.range.step) or 1
        self.work: dict[str, float] = defaultdict(float)  # by unit, without loads and stores
        self.ops = 0.0  # that the core issues, without loads, stores and the loop's branch
        self.written = 0  # ops and statements, before any is removed
        self.ahead = 0.0  # cycles of what moves out of the loop
        self.inner: list[Term] = []  # statements with prices of their own
        self.needs: dict[Use, None] = {}
        self.loads: list[Location] = []
        self.stores: list[Location] = []
        self.latency = 0.0  # of the longest chain that vectors cannot shorten
        self.reduction_latency = 0.0
        self.carried = sum([self.machine.registers_for(name.type) for name in carried])
        self.has_carried_values = bool(carried)
        self.vectorizes = True
        self.has_vectors = False  # it loads or stores some, so the compiler makes no more
        self.widest = 1  # bytes
        self._nodes: dict[Term, Node] = {}
        self._numbered: dict[tuple[object, ...], Node] = {}
        self._held: dict[Family, dict[tuple[int, ...], Node]] = defaultdict(dict)
        self._unread: dict[Family, set[tuple[int, ...]]] = defaultdict(set)
        self._stored: dict[Location, Node] = {}
        self._strides: dict[Family, int | None] = {}
        self._fixed: dict[Location, bool] = {}
        self._live: set[Node] = set()

        self.code = self._flat(loop.body)
        self.varies = varies_with({self.induction, *carried, *[n for each in self.code for n in bound_by(each)]})
        self._accesses = {each: access for each in self.code if (access := prices.locations.access(each))}
        self.locations = dict.fromkeys([access.location for access in self._accesses.values()])
        self._written = dict.fromkeys([access.location for access in self._accesses.values() if access.writes])
        self._families = dict.fromkeys([location.family for location in self.locations])
        self._written_families = dict.fromkeys([location.family for location in self._written])
        self._has_opaque = any(isinstance(each, Do) and each not in self._accesses for each in self.code)
        self._sweeping: dict[Term, list[Location]] = defaultdict(list)  # by memref
        for location in (each for each in self.locations if {self.induction: 1} in each.family.axes):
            self._sweeping[location.family.memref].append(location)
        self._nodes.update({name: Node(True, {name: Chain(0.0, None)}) for name in carried})
        for statement in self.code:
            self._statement(statement)
        for name, value in zip(carried, loop.yields, strict=True):
            self._close(self._value(value).chains.get(name))
        for location, node in self._stored.items():
            self._close_through_memory(location, node)
        # LLVM tests for overlap once for the whole nest, and runs the scalar loop if any two rows meet.
        pairs = product(islice(self._written_families, _MOST_RIVALS), islice(self._families, _MOST_RIVALS))
        self.vectorizes = self.vectorizes and not any(prices.locations.rows_cross(*pair) for pair in pairs)

    @property
    def registers(self) -> int:
        """Values that stay in a register all through the loop, or through much of an iteration."""
        shared = [node for held in self._held.values() for node in held.values() if node.varies and node.uses > 2]
        return len(self._live) + self.carried + len(shared) // 2

    def side_by_side(self) -> int:
        """How many copies of the work stand on neighbouring elements, where the loop itself takes longer strides.

        The compiler then packs the copies into vectors.
        """
        if "call" in self.work:
            return 1
        across = [each for each in self.locations if abs(self.stride(each.family) or 0) > each.family.size]
        return min(Counter([(location.family, location.offsets[:-1]) for location in across]).values(), default=1)

    def gathered(self) -> int:
        """The loads that the compiler may fetch with a gather, when it packs carried values or a row of stores."""
        stored = Counter([(location.family, location.offsets[:-1]) for location in self.stores])
        if self.inner or max([self.carried, *stored.values()]) < _GATHER_LANES:
            return 0
        runs = Counter([family for family, _ in {(location.family, location.offsets[:-1]) for location in self.loads}])
        return sum([count for count in runs.values() if count >= _GATHER_LANES])

    def strided(self) -> int:
        """The loads that become gathers if the compiler vectorizes a reduction. One through memory stays scalar."""
        across = [each for each in self.loads if abs(self.stride(each.family) or 0) > self.machine.line]
        return len(across) if self.has_carried_values else 0

    def stride(self, family: Family) -> int | None:
        """The bytes by which its locations move in each iteration, or None if they move irregularly."""
        if family not in self._strides:
            irregular = any(self.varies(atom) for atom in (family.memref, *family.slopes) if atom is not self.induction)
            self._strides[family] = None if irregular else family.slopes.get(self.induction, 0) * self.step
        return self._strides[family]

    def _flat(self, body: Term) -> list[Term]:
        """With short loops unrolled, and each `if` after the statements of its arms."""
        found = []
        for statement in statements(body):
            if isinstance(statement, If):
                found += [*(each for arm, _ in self.prices.arms(statement) for each in self._flat(arm)), statement]
            elif isinstance(statement, For) and (copies := self.prices.unrolled(statement)) is not None:
                found += self._flat(copies)
            else:
                found.append(statement)
        return found

    def _statement(self, statement: Term) -> None:
        self.written += not isinstance(statement, (Let, Pin))
        match statement:
            case Do() if access := self._accesses.get(statement):
                if access.writes:
                    self._store(access.location, self._value(access.value))
                else:
                    self._nodes[access.value] = self._load(access.location)
                self.has_vectors |= not isinstance(statement, MemoryAccess)
            case Let():
                nodes = [self._value(value) for value in statement.values]
                self._nodes.update(zip(statement.results, nodes, strict=True))
            case If():
                self._use([(statement.condition, True)])
                self._issue("integer", 1.0)
                for name, *arms in zip(statement.results, statement.then_yields, statement.else_yields, strict=True):
                    self._nodes[name] = self._after([self._value(value) for value in arms], 1.0, "select")
                self.vectorizes &= isinstance(statement.then, Nil) and isinstance(statement.otherwise, Nil)
            case Do() | For():
                self.inner.append(statement)
                inputs = self._use(self.prices.statement(statement).needs)
                if isinstance(statement, Do):
                    self._nodes.update(dict.fromkeys(statement.results, self._after(inputs, 1.0, _MIXED)))
                self.vectorizes = False
                self._unread.clear()
                self._held.clear()

    def _use(self, uses: Iterable[Use]) -> list[Node]:
        """Affine arithmetic in a subscript or bound is free: the compiler steps it with the induction variable."""
        atoms = [atom for value, in_map in uses for atom in (_atoms(value) if in_map else (value,))]
        return [self._value(atom) for atom in atoms]

    def _value(self, term: Term) -> Node:
        term = term.plain
        node = self._nodes.get(term)
        if node is None:
            if isinstance(term, Attributes):  # the op pays for its body
                node = Node(False)
            elif not self.varies(term):
                node = Node(False)
                self.needs[term, False] = None
            else:
                node = self._op(term) if isinstance(term, Pure) else Node(True)
            self._nodes[term] = node
        return node

    def _op(self, term: Term) -> Node:
        operands = [self._value(kid) for kid in term.kids]
        self.written += 1
        key = (term.head, term.flags, *operands)
        node = self._numbered.get(key)
        if node is not None:
            return node
        if not any(operand.varies for operand in operands) or term.type is UNIT:
            node = Node(False)
            self.ahead += self.prices.op(term)
        else:
            timing = self.prices.timing(term)
            self._issue(
                timing.unit,
                timing.busy,
                1 if term.head == "vector.broadcast" else self.machine.registers_for(term.type),
            )
            self.vectorizes &= timing.unit != "call" and not isinstance(term.type, VectorType)
            if term.type != INDEX:
                self.widest = max(self.widest, (bit_width(term.type) or 0) // 8)
                self._live.update([operand for operand in operands if not operand.varies])
            node = self._after(operands, timing.latency, self._reduction(term))
        self._numbered[key] = node
        return node

    def _reduction(self, term: Term) -> str:
        if self.machine.float_reductions and term.flags & FLAGS["reassoc"]:
            return _FLOAT_REDUCTIONS.get(term.head, _MIXED)
        return _INTEGER_REDUCTIONS.get(term.head.partition("<")[0], _MIXED)

    def _after(self, operands: Sequence[Node], latency: float, reduction: str) -> Node:
        chains: dict[Term | Location, Chain] = {}
        for operand in operands:
            operand.uses += 1
            for start, chain in operand.chains.items():
                longer = Chain(chain.latency + latency, reduction if chain.reduction in (None, reduction) else _MIXED)
                if (start in chains and longer > chains[start]) or (start not in chains and len(chains) < _MOST_CHAINS):
                    chains[start] = longer
        return Node(True, chains)

    def _issue(self, unit: str, busy: float, times: int = 1) -> None:
        self.work[unit] += busy * times
        self.ops += times

    def _load(self, location: Location) -> Node:
        family = location.family
        node = self._held[family].get(location.offsets)
        if node is not None:
            return node
        address = self._address(family)
        if self._is_fixed(location):
            self.ahead += 1
            changes = location in self._written
            node = Node(changes, {location: Chain(0.0, None)} if changes else {})
        else:
            self.loads.append(location)
            node = self._after(address, self.machine.store_forwarding, _MIXED)
            if family in self._written_families:
                node.chains[location] = Chain(0.0, None)
            for other in islice(reversed(self._unread), _MOST_RIVALS):
                if self.prices.locations.may_overlap(family, other):
                    self._unread[other].clear()
        self._held[family][location.offsets] = node
        return node

    def _store(self, location: Location, value: Node) -> None:
        family = location.family
        self._address(family)
        if self._is_fixed(location):
            self.ahead += location not in self._stored
            self.carried += location not in self._stored
        else:
            if location.offsets not in self._unread[family]:  # else this one takes the place of the last
                self.stores.append(location)
            self._unread[family].add(location.offsets)
            for other, held in islice(reversed(self._held.items()), _MOST_RIVALS):
                same = other.storage == family.storage  # within one buffer, eqopt's own rules see further than LLVM
                if (self.prices.locations.rows_cross if same else self.prices.locations.may_overlap)(family, other):
                    held.clear()
        self._stored[location] = self._held[family][location.offsets] = value

    def _address(self, family: Family) -> list[Node]:
        if self.stride(family) != 0:
            self.widest = max(self.widest, family.size)
        return [self._value(atom) for atom in (family.memref, *family.slopes)]

    def _is_fixed(self, location: Location) -> bool:
        """Whether the loop can keep the location in a register."""
        family, may_overlap = location.family, self.prices.locations.may_overlap
        if self._has_opaque or self.stride(family) != 0:
            return False
        if location not in self._fixed:
            rivals = self._families if location in self._written else self._written_families
            overlapping = [other for other in islice(rivals, _MOST_RIVALS) if may_overlap(family, other)]
            near = self._sweeping[family.memref][:_MOST_RIVALS]
            crossed = any(other.family in overlapping and self._is_crossed(location, other) for other in near)
            self.vectorizes &= not crossed
            self._fixed[location] = not crossed and all(other.storage == family.storage for other in overlapping)
        return self._fixed[location]

    def _is_crossed(self, location: Location, moving: Location) -> bool:
        """Whether the moving location passes over the other in nearly every run of the loop. Where
        that is not plain, they are taken to miss."""
        terms, lower, upper = self.prices.terms, self.range.lower, self.range.upper
        meeting = None
        for ours, theirs, offset, other in zip(
            location.family.axes, moving.family.axes, location.offsets, moving.offsets, strict=True
        ):
            if theirs == {self.induction: 1}:
                meeting = linear.total(terms, ours.items(), offset - other)
            elif (ours, offset) != (theirs, other):
                return False
        if meeting is None:
            return False
        before, after = (loops.interval(linear.add(terms, a, b, -1)) for a, b in ((meeting, lower), (upper, meeting)))
        return bool(before and after and all(-8 * low < high for low, high in (before, after)))

    def _close(self, chain: Chain | None, more: float = 0.0, iterations: int = 1) -> None:
        if chain is None:
            return
        latency = (chain.latency + more) / iterations
        if chain.reduction == _MIXED or more:
            self.latency, self.vectorizes = max(self.latency, latency), False
        else:
            self.reduction_latency = max(self.reduction_latency, latency)

    def _close_through_memory(self, location: Location, value: Node) -> None:
        """The chains from a load that gives what this store wrote in an earlier iteration."""
        family, forwarding = location.family, self.machine.store_forwarding
        stride = self.stride(family)
        starts = [start for start in value.chains if isinstance(start, Location) and start.family is family]
        if stride == 0:
            self._close(value.chains.get(location), 0.0 if self._is_fixed(location) else forwarding)
        elif stride is None:
            for start in starts:
                self._close(value.chains[start] if start != location else None, forwarding)
            self.vectorizes = False
        else:
            moves = [atoms.get(self.induction, 0) * self.step for atoms in family.axes]
            for start in starts:
                chain, distance = value.chains[start], _distance(start, location, moves)
                if distance == 1 or 0 < distance * family.size < self.machine.filled_bytes:
                    self._close(Chain(chain.latency, _MIXED), forwarding * (distance > 1), distance)


def _distance(load: Location, store: Location, moves: Sequence[int]) -> int:
    """After how many iterations the load meets what the store wrote; 0 if never."""
    ahead = [written - read for read, written in zip(load.offsets, store.offsets, strict=True)]
    distance = next(offset // move for offset, move in zip(ahead, moves, strict=True) if move)
    return distance if distance > 0 and ahead == [distance * move for move in moves] else 0


def _atoms(value: Term) -> list[Term]:
    value = value.plain
    if value.head in ("affine.sum", "affine.holds"):
        return [atom for kid in value.kids for atom in _atoms(kid)]
    return [value]


def rows(locations: Iterable[Location]) -> int:
    """How many separate runs of memory the locations lie in."""
    return len({(location.family, location.offsets[:-1]) for location in locations})
