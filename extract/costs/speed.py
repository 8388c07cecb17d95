"""The `speed` cost model: an estimate of the cycles that a program takes once LLVM has compiled it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from eqopt.egraph.encode.program import Program
from eqopt.egraph.terms import (
    For,
    If,
    Let,
    Pure,
    Shaped,
    Term,
    defined,
    linear,
    loops,
    nested,
    overlap,
    signed,
    statements,
)
from eqopt.egraph.terms.heads import name_of
from eqopt.egraph.terms.substitute import Substitution
from eqopt.egraph.terms.trips import mean_trips
from eqopt.extract.costs.caches import Caches, Traffic
from eqopt.extract.costs.iteration import Iteration, rows
from eqopt.extract.costs.locations import Location, Locations
from eqopt.extract.costs.machine import Machine, read_machine
from eqopt.extract.costs.prices import CostModel, Priced, Prices, Use
from eqopt.extract.costs.tensors import TensorPrices, is_on_tensors
from eqopt.frontend.dialects import OPS
from eqopt.frontend.errors import Source
from eqopt.frontend.ir.types import INDEX
from eqopt.frontend.syntax.opinfo import Price

SPARE_REGISTERS = 3  # for values that live only briefly
BRANCH = 0.25  # ops; the compiler unrolls a small loop, so that several iterations share its branch
OVERLAP = 0.15  # units never work side by side perfectly: this share of the time to issue all ops is added
MOST_CYCLES = 1e100


def speed_model(file: Source | None = None) -> CostModel:
    """With the numbers of a cost file, or the built-in ones."""
    return partial(SpeedPrices, machine=read_machine(file))


class Nest(NamedTuple):
    """One run of a loop."""

    cycles: float  # with every access a cache hit
    traffic: Traffic
    waiting: float = 0.0  # those of the cycles in which the core only waits for a chain


class SpeedPrices(Prices):
    def __init__(self, program: Program, machine: Machine) -> None:
        super().__init__(program)
        self.machine = machine
        self.margin = machine.margin
        self.locations = Locations(program, machine.guessed_trips, machine.is_target)
        self.caches = Caches(machine)
        self._timings: dict[str, Price] = {}
        self.tensors = TensorPrices(program, machine, self._element)
        self._wholes: dict[Term, Price] = {}
        self._nests: dict[Term, Nest] = {}
        self._unrolled: dict[Term, Term | None] = {}
        self._trips: dict[Term, float] = {}

    def timing(self, term: Term) -> Price:
        if (
            term.is_bound
            or not isinstance(term, Pure)
            or not (term.head in self.program.declared_shaped or is_on_tensors(term))
        ):
            return self._element(term)
        if term not in self._wholes:
            if name_of(term.head) in self.program.declared_costs:
                price = self.program.declared_shaped.get(term.head) if isinstance(term, Shaped) else None
                cycles = price and price(self.program, term)
            else:
                cycles = self.tensors.cycles(term)
            self._wholes[term] = self._element(term) if cycles is None else Price(cycles, "call", cycles)
        return self._wholes[term]

    def _element(self, term: Term) -> Price:
        timing = self._timings.get(term.head)
        if timing is None:
            name = name_of(term.head)
            declared = self.program.declared_costs.get(name)
            # A cost file overrides a declaration, which overrides the op's record.
            usual = declared is None or self.machine.ops.get(name) not in (None, name in OPS and OPS[name].price)
            timing = self.machine.timing(name) if usual else Price(declared or 0.0, "call", declared or 0.0)
            self._timings[term.head] = timing
        if term.head in linear.EXTREMES:
            count = len(term.kids) - 1
            return Price(timing.latency * count, timing.unit, timing.busy * count)
        return timing

    def op(self, term: Term) -> float:
        return self.timing(term).latency

    def weight(self, value: Term) -> float:
        return value.weight

    def repeats(self, statement: Term) -> float:
        if not isinstance(statement, For):
            return 1.0
        range_ = statement.range
        if range_ not in self._trips:
            self._trips[range_] = mean_trips(range_, self.machine.guessed_trips)
        return self._trips[range_]

    def arms(self, branch: If) -> list[tuple[Term, Sequence[Term]]]:
        """An overlap test is taken to pass."""
        return super().arms(branch)[: 1 if overlap.is_test(branch.condition) else 2]

    def loop(self, loop: For) -> Priced:
        range_, machine, trips = loop.range, self.machine, self.repeats(loop)
        if not trips:  # the compiler leaves it out
            self._nests[loop] = Nest(machine.op_weight, Traffic((), (0.0,) * len(machine.caches)))
            return Priced(machine.op_weight, tuple([(init, False) for init in loop.inits]))
        body = Iteration(self, loop)
        nests = [self._nests[each] for each in body.inner if isinstance(each, For)]
        inside = sum([nest.cycles for nest in nests])
        inside += sum([self.statement(each).cost for each in body.inner if not isinstance(each, For)])
        known = loops.constant_trips(range_) is not None
        cycles, waiting = self._iterations(body, trips, known)
        waiting += trips * sum([nest.waiting for nest in nests])
        cycles += trips * (inside + machine.op_weight * body.written)
        cycles += body.ahead + machine.restart * self._restarts(body, trips)
        if self._copies(loop) > machine.unrolls_up_to:
            cycles += machine.entry + machine.per_statement * body.written + (0 if known else machine.uneven_exit)
        traffic = self.caches.loop(loop, trips, body.locations, [nest.traffic for nest in nests], body.varies)
        stalls = min(self.caches.cycles(traffic), MOST_CYCLES)
        cycles, waiting = min(cycles, MOST_CYCLES), min(waiting, MOST_CYCLES)
        if not any(each.scattered for each in traffic.footprints):  # the next lines arrive while it waits
            stalls = max(stalls - waiting, 0.0)
        self._nests[loop] = Nest(cycles, traffic, waiting)
        needs: list[Use] = [
            *body.needs,
            *[(bound, True) for bound in range_.operands],
            *[(i, False) for i in loop.inits],
        ]
        return Priced(cycles + stalls, tuple(needs))

    def _restarts(self, body: Iteration, trips: float) -> int:
        """The long rows that the loop starts on in large buffers. One of each goes on where the last run ended."""
        near = max([cache.bytes for cache in self.machine.caches[:-1]], default=0)
        far = [
            each
            for each in (*body.loads, *body.stores)
            if each.family.total > near and body.stride(each.family) == each.family.size
            if trips * each.family.size > self.machine.way
        ]
        return 0 if body.has_vectors or body.vectorizes else rows(far) - len({each.family for each in far})

    def _iterations(self, body: Iteration, trips: float, known: bool) -> tuple[float, float]:
        """The cycles of all iterations without inner loops, in vectors if that is faster; and those spent waiting."""
        chain = max(body.latency, body.reduction_latency)
        lanes = int(self.machine.filled_bytes // body.widest)
        busy = self._throughput(body, 1, 1)
        if body.has_vectors:
            return trips * (max(busy, chain) + OVERLAP * busy), trips * max(chain - busy, 0.0)
        if not body.inner and (side_by_side := min(body.side_by_side(), lanes)) > 1:
            busy = self._throughput(body, 1, side_by_side)
        busy += self.machine.gather * body.gathered()
        scalar = max(busy, chain) + OVERLAP * busy
        if not body.vectorizes or lanes < 2 or trips < lanes:
            return trips * scalar, trips * max(chain - busy, 0.0)
        tail = trips % lanes if known else (lanes - 1) / 2
        vector = (1 + OVERLAP) * self._throughput(body, lanes, 1) / lanes
        gathers = self.machine.strided_gather * body.strided()
        return (trips - tail) * (min(vector, scalar) + gathers) + tail * scalar, 0.0

    def _throughput(self, body: Iteration, lanes: int, packed: int) -> float:
        """The cycles for which the busiest unit works on `lanes` iterations, with `packed` ops of each as one."""
        machine = self.machine

        def pieces(location: Location) -> float:
            stride = body.stride(location.family)
            if body.has_vectors and machine.vector_bytes:
                return math.ceil(location.family.size / machine.vector_bytes)
            if stride is not None and abs(stride) <= location.family.size:
                return 1.0
            return lanes / packed

        loads, stores = sum(map(pieces, body.loads)), sum(map(pieces, body.stores))
        shuffles = 0 if body.has_vectors else max(loads + stores - len(body.loads) - len(body.stores), 0)
        spare = machine.registers - SPARE_REGISTERS
        crowded = max(rows([*body.loads, *body.stores]) - machine.streams, 0)
        work = {unit: amount / packed for unit, amount in body.work.items()}
        work["add"] = work.get("add", 0.0) + shuffles
        work["load"] = loads + max(body.registers / packed - spare, 0) + 2 * crowded
        work["store"] = stores + max(body.carried / packed - spare, 0)
        issued = (BRANCH + body.ops / packed + work["load"] + work["store"] + shuffles) / machine.issue_width
        work["store"] += (machine.vector_store - 1) * len(body.stores) / packed if lanes * packed > 1 else 0
        return max(issued, *[amount / machine.units[unit] for unit, amount in work.items()]) + OVERLAP * issued

    def unrolled(self, loop: For) -> Term | None:
        """The statements that take an inner loop's place, if the compiler unrolls it fully."""
        if loop not in self._unrolled:
            self._unrolled[loop] = self._unroll(loop) if self._copies(loop) <= self.machine.unrolls_up_to else None
        return self._unrolled[loop]

    def _copies(self, statement: Term) -> float:
        """How many statements it has once all its loops are unrolled."""
        if not isinstance(statement, For):
            return sum(1 for _ in nested(statement))
        trips = loops.constant_trips(statement.range)
        if trips is None or trips > self.machine.unrolls_up_to or statement.induction.type != INDEX:
            return MOST_CYCLES
        return trips * (1 + sum([self._copies(each) for each in statements(statement.body)]))

    def _unroll(self, loop: For) -> Term:
        terms, range_, values, found = self.terms, loop.range, loop.inits, list[Term]()
        for number in range(loops.constant_trips(range_) or 0):
            at = linear.add(terms, range_.lower, number * (signed(range_.step) or 1))
            names = {loop.induction: at, **dict(zip(loop.carried, values, strict=True))}
            copy = Substitution(terms, names, defined(loop.body))
            found += statements(copy.apply(loop.body))
            values = tuple([copy.apply(value) for value in loop.yields])
        return terms.sequence([*found, terms.new(Let, results=loop.results, values=values)])
