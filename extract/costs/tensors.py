"""The cycles of an op on tensors: its arithmetic, and the bytes that it moves."""

from __future__ import annotations

import math
from collections.abc import Callable

from eqopt.egraph.analysis import structured
from eqopt.egraph.encode.program import Program
from eqopt.egraph.terms import Bound, Shaped, Term, Values, shaped
from eqopt.extract.costs.machine import Machine
from eqopt.frontend.ir.attributes import integers_in
from eqopt.frontend.ir.types import TensorType, bit_width
from eqopt.frontend.syntax.opinfo import Price

# These become views or single accesses once the program is bufferized.
_WITHOUT_LOOP = {
    "tensor.dim": 0.5, "tensor.rank": 0.5, "tensor.cast": 0.1, "tensor.empty": 1.0, "tensor.extract_slice": 2.0,
    "tensor.collapse_shape": 2.0, "tensor.expand_shape": 2.0, "tensor.extract": 5.0, "tensor.insert": 5.0,
}  # fmt: skip
# The operand of each of these that has as many elements as it moves; None for its result.
_PARTIAL = {"tensor.insert_slice": 0, "vector.transfer_write": 0, "vector.transfer_read": None, "vector.gather": None}
UNNAMED = 1e-6  # the share by which a generic loses to the named op that does the same; back ends look for names
MOST_CYCLES = 1e100


def is_on_tensors(op: Term) -> bool:
    return any(isinstance(each.type, TensorType) for each in (op, *op.kids))


class TensorPrices:
    """`timing` is that of an op on single elements."""

    def __init__(self, program: Program, machine: Machine, timing: Callable[[Term], Price]) -> None:
        self.program, self.machine, self.timing = program, machine, timing

    def cycles(self, op: Term) -> float:
        if op.head in _WITHOUT_LOOP:
            return _WITHOUT_LOOP[op.head] + shaped.is_size_of_op(op) / 1000
        if isinstance(op, Shaped) and op.head in _PARTIAL:
            position = _PARTIAL[op.head]
            promises = dict(self.program.terms.records[op.attributes.flags].properties).get("in_bounds")
            tests = integers_in(promises).count(0)  # of a transfer, against the ends of its tensor
            return self.machine.entry + tests + 2 * self._moved(op if position is None else op.operands[position])
        if isinstance(op, Shaped) and structured.is_structured(op):
            total = self._structured(op) / len(shaped.results(self.program.terms, op))
        else:
            body = self._issued(op.attributes.yields if isinstance(op, Shaped) else (), op)
            total = self._elements(op) * body + sum(map(self._moved, (op, *op.kids)))
        return min(self.machine.entry + total, MOST_CYCLES)

    def _structured(self, op: Shaped) -> float:
        space, machine = structured.space(self.program, op), self.machine
        iterations = structured.likely_iterations(self.program, op, machine.guessed_trips)
        used, innermost = shaped.bound_in(space.yields), len(space.iterators) - 1
        read = {each.flags for each in used if each.head == "body.element"}
        total = iterations * self._issued(space.yields, op)
        for position, (operand, subscripts) in enumerate(zip(op.operands, space.maps, strict=True)):
            passes = (position in read) + (position >= len(op.operands) - space.outputs)
            is_across = any(each.flags == innermost for each in shaped.bound_in(subscripts[:-1]) if not each.kids)
            total += machine.per_statement + passes * self._moved(operand) * (machine.scattered if is_across else 1)
            # Neither tiling nor vectorizing takes a compound subscript, so one must save more than a view does.
            total += machine.entry * sum(each.is_bound and not isinstance(each, Bound) for each in subscripts)
            total += iterations * sum(
                self._busy(x) for x in shaped.bound_in(subscripts) if len(x.kids) > 1 and x.head != "affine.sum"
            )
        return total * (1 + UNNAMED * (op.head == "linalg.generic"))

    def _issued(self, yields: Values, op: Term) -> float:
        """The cycles for one element. An op without a body is its own."""
        ops = (
            [each for each in shaped.bound_in(yields) if not isinstance(each, Bound)]
            if isinstance(op, Shaped)
            else [op]
        )
        lanes = max(self.machine.vector_bytes / self._width(op), 1)
        return 1 / lanes + sum(self._busy(x) / (1 if self.timing(x).unit == "call" else lanes) for x in ops)

    def _busy(self, op: Term) -> float:
        timing = self.timing(op)
        return timing.busy / self.machine.units[timing.unit]

    def _width(self, value: Term) -> float:
        return max((bit_width(value.type) or 64) / 8, 1)

    def _elements(self, value: Term) -> float:
        return math.prod(map(float, structured.likely_sizes(value, self.machine.guessed_trips)))

    def _moved(self, value: Term) -> float:
        """To read or write all of it once: a cycle for each line, and a miss in each cache that it does not fit."""
        size = self._elements(value) * self._width(value) if shaped.dimensions(value) else 0
        return size / self.machine.line * (1 + sum(cache.miss for cache in self.machine.caches if size > cache.bytes))
