"""The price of the body that a call runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from eqopt.egraph.encode.callee import fresh_blocks
from eqopt.egraph.encode.program import Program
from eqopt.egraph.encode.storage import distinct_arguments
from eqopt.egraph.terms import BlockList, Const, Do, Term, source_of
from eqopt.egraph.terms.substitute import Substitution
from eqopt.frontend.interfaces import COUNTED_LOOP
from eqopt.frontend.ir.ops import Op

# Of the body's price, for what cannot be optimized across a call. Without it, rounding would hide a long body's call.
BOUNDARY = 0.001
MOST_PRICE = 1e100
MOST_DEPTH = 3  # of calls that pass their constants on; each may multiply the bodies to price


class CallPrices:
    """`code` gives the price of statements."""

    def __init__(self, program: Program, code: Callable[[Sequence[Term]], float]) -> None:
        self.program = program
        self.graph = program.callees.graph
        self.code = code
        self._bodies: dict[tuple[Op, tuple[Term | None, ...]], float] = {}
        self._open: set[Op] = set()

    def _callee(self, call: Do) -> Op | None:
        op = source_of(call)
        return op and self.graph.final_callee(op)

    def run(self, call: Do) -> float:
        """One run of the body. Constant arguments count, since they may be the bounds of its loops."""
        if (function := self._callee(call)) is None:
            return 0.0
        outline = self.graph.outline(function)
        matter = len(self._open) < MOST_DEPTH and (outline.calls or not outline.opcodes.isdisjoint(COUNTED_LOOP))
        constants = tuple(x.plain if matter and isinstance(x.plain, Const) else None for x in call.operands)
        return (1 + BOUNDARY) * self._body(function, constants)

    def share(self, call: Do) -> float:
        """Of a function that is removed once its calls are gone, each call bears an equal part."""
        function = self._callee(call)
        if function is None or not self.program.inlines or not self.graph.goes_with_its_calls(function):
            return 0.0
        return (1 + self._body(function, (None,) * len(call.operands))) / max(self.graph.uses[function], 1)

    def _body(self, function: Op, constants: tuple[Term | None, ...]) -> float:
        if function in self._open:  # how deep a recursion goes is not known
            return 0.0
        if (function, constants) not in self._bodies:
            program, terms, blocks = self.program, self.program.terms, fresh_blocks(self.program, function)
            marked, parameters = distinct_arguments(function), blocks[0].parameters
            for name, value in zip(parameters, function.regions[0].blocks[0].arguments, strict=True):
                program.arguments[name] = value in marked
            given = Substitution(terms, {name: c for name, c in zip(parameters, constants, strict=True) if c})
            bodies = terms.sequence([terms.replace(block, body=given.apply(block.body)) for block in blocks])
            self._open.add(function)
            self._bodies[function, constants] = min(self.code([terms.new(BlockList, blocks=bodies)]), MOST_PRICE)
            self._open.remove(function)
        return self._bodies[function, constants]
