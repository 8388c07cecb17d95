"""One iteration of a loop, as it will be once the compiler has reused loads, moved invariants and kept cells in
registers: the work for each unit of the core, and the chains that lead from one iteration to the next."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from eqopt.egraph import linear, loops
from eqopt.egraph.heads import FLAGS
from eqopt.egraph.terms import UNIT, Term, bound_by, signed, statements
from eqopt.extract.costs.cells import Cell, Family
from eqopt.extract.costs.prices import Use, varies_with
from eqopt.frontend.types import INDEX, VectorType, bit_width

if TYPE_CHECKING:
    from eqopt.extract.costs.speed import SpeedPrices

# Ops by the reduction that they may be part of. A compare and a select make a minimum or maximum.
_INTEGER_REDUCTIONS = {
    **{f"arith.{name}": name for name in ("muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui")},
    "arith.addi": "addi", "arith.subi": "addi", "arith.cmpi": "select", "arith.select": "select",
}  # fmt: skip
_FLOAT_REDUCTIONS = {"arith.addf": "addf", "arith.subf": "addf", "arith.mulf": "mulf"}
_MIXED = "mixed"
_GATHER_LANES = 4  # LLVM makes no narrower gather
_MOST_CHAINS = 64  # through one value


class Chain(NamedTuple):
    latency: float
    reduction: str | None  # that all its ops belong to; None while it has no op


@dataclass(eq=False, slots=True)
class Node:
    """A value that the compiler computes once, however often it is written."""

    varies: bool
    chains: dict[Term | Cell, Chain] = field(default_factory=dict)  # from what an earlier iteration left
    uses: int = 0


class Iteration:
    def __init__(self, prices: SpeedPrices, loop: Term) -> None:
        self.prices = prices
        self.machine = prices.machine
        self.counter, self.range, carried, _, body, yields, _ = loop.kids
        self.step = signed(self.range.kids[2]) or 1
        self.work: dict[str, float] = defaultdict(float)  # by unit, without loads and stores
        self.ops = 0.0  # that the core issues, without loads, stores and the loop's branch
        self.written = 0  # ops and statements, before any is removed
        self.ahead = 0.0  # cycles of what moves out of the loop
        self.inner: list[Term] = []  # statements with prices of their own
        self.needs: dict[Use, None] = {}
        self.loads: list[Cell] = []
        self.stores: list[Cell] = []
        self.latency = 0.0  # of the longest chain that vectors cannot shorten
        self.reduction_latency = 0.0
        self.carried = len(carried.kids)
        self.vectorizes = True
        self.widest = 1  # bytes
        self._nodes: dict[Term, Node] = {}
        self._numbered: dict[tuple[object, ...], Node] = {}
        self._held: dict[Family, dict[tuple[int, ...], Node]] = defaultdict(dict)
        self._unread: dict[Family, set[tuple[int, ...]]] = defaultdict(set)
        self._stored: dict[Cell, Node] = {}
        self._strides: dict[Family, int | None] = {}
        self._fixed: dict[Cell, bool] = {}
        self._live: set[Node] = set()

        self.code = self._flat(body)
        self.varies = varies_with({self.counter, *carried.kids, *[n for each in self.code for n in bound_by(each)]})
        accesses = [(each, prices.cells.of(each)) for each in self.code if each.head in ("load", "store")]
        self.cells = dict.fromkeys([cell for _, cell in accesses])
        self._written = dict.fromkeys([cell for each, cell in accesses if each.head == "store"])
        self._families = dict.fromkeys([cell.family for cell in self.cells])
        self._written_families = dict.fromkeys([cell.family for cell in self._written])
        self._nodes.update({name: Node(True, {name: Chain(0.0, None)}) for name in carried.kids})
        for statement in self.code:
            self._statement(statement)
        for name, value in zip(carried.kids, yields.kids, strict=True):
            self._close(self._value(value).chains.get(name))
        for cell, node in self._stored.items():
            self._close_through_memory(cell, node)
        # LLVM tests for overlap once for the whole nest, and runs the scalar loop if any two rows meet.
        pairs = product(self._written_families, self._families)
        self.vectorizes = self.vectorizes and not any(prices.cells.rows_cross(*pair) for pair in pairs)

    @property
    def registers(self) -> int:
        """Values that stay in a register all through the loop, or through much of an iteration."""
        shared = [node for cells in self._held.values() for node in cells.values() if node.varies and node.uses > 2]
        return len(self._live) + self.carried + len(shared) // 2

    def side_by_side(self) -> int:
        """How many copies of the work stand on neighbouring cells, where the loop itself takes longer strides.

        The compiler then packs the copies into vectors.
        """
        if "call" in self.work:
            return 1
        across = [cell for cell in self.cells if abs(self.stride(cell.family) or 0) > cell.family.size]
        return min(Counter([(cell.family, cell.offsets[:-1]) for cell in across]).values(), default=1)

    def gathered(self) -> int:
        """The loads that the compiler may fetch with a gather, when it packs carried values into one vector."""
        if self.inner or self.carried < _GATHER_LANES:
            return 0
        runs = Counter([family for family, _ in {(cell.family, cell.offsets[:-1]) for cell in self.loads}])
        return sum([count for count in runs.values() if count >= _GATHER_LANES])

    def stride(self, family: Family) -> int | None:
        """The bytes by which its cells move in each iteration, or None if they move irregularly."""
        if family not in self._strides:
            irregular = any(self.varies(atom) for atom in (family.memref, *family.slopes) if atom is not self.counter)
            self._strides[family] = None if irregular else family.slopes.get(self.counter, 0) * self.step
        return self._strides[family]

    def _flat(self, body: Term) -> list[Term]:
        """With short loops unrolled, and each `if` after the statements of both its arms."""
        found = []
        for statement in statements(body):
            if statement.kind == "If":
                found += [*self._flat(statement.kids[2]), *self._flat(statement.kids[4]), statement]
            elif statement.kind == "For" and (copies := self.prices.unrolled(statement)) is not None:
                found += self._flat(copies)
            else:
                found.append(statement)
        return found

    def _statement(self, statement: Term) -> None:
        kind, kids = statement.kind, statement.kids
        self.written += kind not in ("Let", "Pin")
        if kind == "Let":
            self._nodes.update(zip(kids[0].kids, [self._value(value) for value in kids[1].kids], strict=True))
        elif kind == "If":
            self._use([(kids[1], True)])
            self._issue("integer", 1.0)
            for name, *arms in zip(kids[6].kids, kids[3].kids, kids[5].kids, strict=True):
                self._nodes[name] = self._after([self._value(value) for value in arms], 1.0, "select")
            self.vectorizes &= kids[2].kind == kids[4].kind == "Nil"
        elif statement.head == "load":
            self._nodes[kids[3].kids[0]] = self._load(self.prices.cells.of(statement))
        elif statement.head == "store":
            self._store(self.prices.cells.of(statement), self._value(kids[1].kids[0]))
        elif kind != "Pin":
            self.inner.append(statement)
            inputs = self._use(self.prices.statement(statement).needs)
            if kind != "For":
                self._nodes.update(dict.fromkeys(kids[3].kids, self._after(inputs, 1.0, _MIXED)))
            self.vectorizes = False
            self._unread.clear()
            self._held.clear()

    def _use(self, uses: Iterable[Use]) -> list[Node]:
        """Affine arithmetic in a subscript or bound is free: the compiler steps it along with the counter."""
        atoms = [atom for value, in_map in uses for atom in (_atoms(value) if in_map else (value,))]
        return [self._value(atom) for atom in atoms]

    def _value(self, term: Term) -> Node:
        term = term.plain
        node = self._nodes.get(term)
        if node is None:
            if not self.varies(term):
                node = Node(False)
                self.needs[term, False] = None
            else:
                node = self._op(term) if term.kind == "Op" else Node(True)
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
            self._issue(timing.unit, timing.busy)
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
        chains: dict[Term | Cell, Chain] = {}
        for operand in operands:
            operand.uses += 1
            for start, chain in operand.chains.items():
                longer = Chain(chain.latency + latency, reduction if chain.reduction in (None, reduction) else _MIXED)
                if (start in chains and longer > chains[start]) or (start not in chains and len(chains) < _MOST_CHAINS):
                    chains[start] = longer
        return Node(True, chains)

    def _issue(self, unit: str, busy: float) -> None:
        self.work[unit] += busy
        self.ops += 1

    def _load(self, cell: Cell) -> Node:
        family = cell.family
        node = self._held[family].get(cell.offsets)
        if node is not None:
            return node
        address = self._address(family)
        if self._is_fixed(cell):
            self.ahead += 1
            changes = cell in self._written
            node = Node(changes, {cell: Chain(0.0, None)} if changes else {})
        else:
            self.loads.append(cell)
            node = self._after(address, self.machine.store_forwarding, _MIXED)
            if family in self._written_families:
                node.chains[cell] = Chain(0.0, None)
            for other in self._unread:
                if self.prices.cells.may_overlap(family, other):
                    self._unread[other].clear()
        self._held[family][cell.offsets] = node
        return node

    def _store(self, cell: Cell, value: Node) -> None:
        family = cell.family
        self._address(family)
        if self._is_fixed(cell):
            self.ahead += cell not in self._stored
            self.carried += cell not in self._stored
        else:
            if cell.offsets not in self._unread[family]:  # else this one takes the place of the last
                self.stores.append(cell)
            self._unread[family].add(cell.offsets)
            for other, held in self._held.items():
                same = other.storage == family.storage  # within one buffer, eqopt's own rules see further than LLVM
                if (self.prices.cells.rows_cross if same else self.prices.cells.may_overlap)(family, other):
                    held.clear()
        self._stored[cell] = self._held[family][cell.offsets] = value

    def _address(self, family: Family) -> list[Node]:
        if self.stride(family) != 0:
            self.widest = max(self.widest, family.size)
        return [self._value(atom) for atom in (family.memref, *family.slopes)]

    def _is_fixed(self, cell: Cell) -> bool:
        """Whether the loop can keep the cell in a register."""
        if cell not in self._fixed:
            family = cell.family
            rivals = self._families if cell in self._written else self._written_families
            overlapping = [other for other in rivals if self.prices.cells.may_overlap(family, other)]
            still = self.stride(family) == 0 and not any(self._is_opaque(each) for each in self.code)
            crossed = still and any(
                self._is_crossed(cell, other) for other in self.cells if other.family in overlapping
            )
            self.vectorizes &= not crossed
            self._fixed[cell] = still and not crossed and all(other.storage == family.storage for other in overlapping)
        return self._fixed[cell]

    def _is_opaque(self, statement: Term) -> bool:
        return statement.kind == "Do" and statement.head not in ("load", "store")

    def _is_crossed(self, cell: Cell, moving: Cell) -> bool:
        """Whether the moving cell passes over the other in nearly every run of the loop. Where
        that is not plain, they are taken to miss."""
        if cell.family.memref is not moving.family.memref:
            return False
        terms, (lower, upper, _) = self.prices.terms, self.range.kids
        meeting = None
        for ours, theirs, offset, other in zip(
            cell.family.axes, moving.family.axes, cell.offsets, moving.offsets, strict=True
        ):
            if theirs == {self.counter: 1}:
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

    def _close_through_memory(self, cell: Cell, value: Node) -> None:
        """The chains from a load that gives what this store wrote in an earlier iteration."""
        family, forwarding = cell.family, self.machine.store_forwarding
        stride = self.stride(family)
        starts = [start for start in value.chains if isinstance(start, Cell) and start.family is family]
        if stride == 0:
            self._close(value.chains.get(cell), 0.0 if self._is_fixed(cell) else forwarding)
        elif stride is None:
            for start in starts:
                self._close(value.chains[start] if start != cell else None, forwarding)
            self.vectorizes = False
        else:
            moves = [atoms.get(self.counter, 0) * self.step for atoms in family.axes]
            for start in starts:
                chain, distance = value.chains[start], _distance(start, cell, moves)
                if distance == 1 or 0 < distance * family.size < self.machine.vector_bytes:
                    self._close(Chain(chain.latency, _MIXED), forwarding * (distance > 1), distance)


def _distance(load: Cell, store: Cell, moves: Sequence[int]) -> int:
    """After how many iterations the load meets what the store wrote; 0 if never."""
    gaps = [written - read for read, written in zip(load.offsets, store.offsets, strict=True)]
    distance = next(gap // move for gap, move in zip(gaps, moves, strict=True) if move)
    return distance if distance > 0 and all(g == distance * m for g, m in zip(gaps, moves, strict=True)) else 0


def _atoms(value: Term) -> list[Term]:
    value = value.plain
    if value.head in ("affine.sum", "affine.holds"):
        return [atom for kid in value.kids for atom in _atoms(kid)]
    return [value]


def rows(cells: Iterable[Cell]) -> int:
    """How many separate runs of memory the cells lie in."""
    return len({(cell.family, cell.offsets[:-1]) for cell in cells})
