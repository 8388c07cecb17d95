"""Ops on tensors and vectors, and their bodies, from terms."""

from __future__ import annotations

from eqopt.egraph.analysis.structured import is_structured
from eqopt.egraph.terms import Attributes, Bound, OpShape, Shaped, Term, Terms, heads, may_trap, shaped
from eqopt.extract.elaborate.emit_values import ValueEmitter
from eqopt.frontend.interfaces import LINALG
from eqopt.frontend.ir.attributes import IntegerAttr
from eqopt.frontend.ir.ops import Op, Region, Value
from eqopt.frontend.ir.types import I64, INDEX, TensorType
from eqopt.frontend.semantics.bodies import LOOP_INDEX, empty_body
from eqopt.frontend.semantics.structured import default_region


class ShapedEmitter(ValueEmitter):
    """Without `shares_fills`, each op that accumulates gets a fill of its own: a shared one would have to be copied."""

    def __init__(self, terms: Terms, lenient: bool, shares_fills: bool = True) -> None:
        super().__init__(terms, lenient)
        self.shares_fills = shares_fills
        self._is_structured = False  # whether the open body's arguments are elements, and not indices

    def _emit(self, term: Term) -> Value:
        if isinstance(term, Shaped):
            return self._shaped(term)
        if not isinstance(term, Bound):
            return super()._emit(term)
        if term.head == "body.element" or not self._is_structured:
            return self.block.arguments[term.flags]
        return self._op(term, OpShape(LOOP_INDEX, (("dim", IntegerAttr(term.flags, I64)),), (), (INDEX,), 0), [], True)

    def _shaped(self, term: Shaped) -> Value:
        shape, operands = heads.shape_of(self.terms, term), self.values(term.operands)
        if is_structured(term):
            operands[-1] = self._destination(term.operands[-1], operands[-1])
        op = Op(shape.name, operands, shape.result_types, dict(shape.properties), attributes=dict(shape.attributes))
        op.regions = self.regions(op, term.attributes, self.terms.sources.get(term))
        self._add(term, op, may_trap(term) or self._is_tied(term, operands))
        if shape.result_types[1:]:
            self.bind(shaped.results(self.terms, term), op.results)
        return op.results[shape.result]

    def _destination(self, term: Term, value: Value) -> Value:
        """A buffer that is written where it was not made would be copied too, in each iteration of a loop."""
        is_blank = term.head == "tensor.empty" and self.homes.get(value) is not self.block
        if isinstance(term, Shaped) and not self.shares_fills and (is_blank or _is_plain_fill(term)):
            return self._shaped(term)
        return value

    def regions(self, op: Op, attributes: Attributes, source: Op | None) -> list[Region]:
        types = [value.type for value in op.operands]
        if not attributes.yields:
            return list(filter(None, [default_region(op.name, types, op.properties)])) if op.name in LINALG else []
        inside = shaped.bound_in(attributes.yields)
        self.values([kid for each in inside for kid in each.kids if isinstance(kid.type, TensorType)])
        block = empty_body(op.name, types, [result.type for result in op.results])
        outer = self.open_body, self._is_structured
        terminator = block.ops.pop()
        self.depth += 1
        with self.scope():
            self.block, self.open_body, self._is_structured = block, block, op.name in LINALG
            terminator.operands = self.values(attributes.yields)
        self.depth -= 1
        self.open_body, self._is_structured = outer
        block.ops.append(terminator)
        if source and source.regions and len((model := source.regions[0].blocks[0]).arguments) == len(block.arguments):
            terminator.location = model.ops[-1].location
            for argument, original in zip(block.arguments, model.arguments, strict=True):
                argument.name, argument.location = original.name, original.location
        return [Region([block])]


def _is_plain_fill(term: Shaped) -> bool:
    return term.head == "linalg.fill" and term.operands[-1].head == "tensor.empty"
