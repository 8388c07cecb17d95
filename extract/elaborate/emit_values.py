"""Value terms to ops. An op that cannot trap floats until placement; one that can joins the block being built."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce

from eqopt.egraph.terms import Const, Name, OpShape, Pure, Term, Terms, heads, linear, may_trap, overlap, signed
from eqopt.extract.elaborate.affine_maps import Mapping, symbolic_side
from eqopt.frontend.errors import InternalError
from eqopt.frontend.ir.attributes import AffineMapAttr, Attribute, DenseAttr, FloatAttr, IntegerAttr
from eqopt.frontend.ir.ops import Block, Op, Value
from eqopt.frontend.ir.types import I1, INDEX, FloatType, element_of
from eqopt.frontend.semantics.affine_scope import AffineScope


class NotAffine(Exception):
    """An affine op with no other spelling has lost its dims or symbols."""


class ValueEmitter:
    """With `lenient`, a name that is out of scope becomes poison: only a switched-off guard can cause one."""

    def __init__(self, terms: Terms, lenient: bool) -> None:
        self.terms = terms
        self.lenient = lenient
        self.block = Block()
        self.open_body: Block | None = None  # of an op on tensors, while it is built
        self.depth = 0  # of regions within the function's own
        self.affine = AffineScope()
        self.floating: list[Op] = []  # operands first
        self.homes: dict[Value, Block] = {}  # of the values that do not float
        self.needs_top_level: set[Value] = set()
        self._values: dict[Term, Value] = {}
        self._ops: dict[Hashable, Op] = {}
        self._added: list[Term] = []
        self._anchored: list[Hashable] = []

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Forgets afterwards what was bound or could trap inside. Sibling loops may bind the same names."""
        block, added, anchored = self.block, self._added, self._anchored
        self._added, self._anchored = [], []
        yield
        oldest = min([term.newest for term in self._added if isinstance(term, Name)], default=len(self.terms.names))
        for term in self._added:
            if term.traps or term.is_bound or term.newest >= oldest:
                self._values.pop(term, None)
            else:
                added.append(term)
        for key in self._anchored:
            del self._ops[key]
        self.block, self._added, self._anchored = block, added, anchored

    def bind(self, names: Sequence[Term], values: Sequence[Value]) -> None:
        self._values.update(zip(names, values, strict=True))
        self._added.extend(names)

    def define(self, names: Sequence[Term], values: Sequence[Value]) -> None:
        """Binds new results or block arguments, under the user's names."""
        self.bind(names, values)
        for name, value in zip(names, values, strict=True):
            if name.origin.value is not None:
                value.name, value.location = name.origin.value.name, name.origin.value.location
        if not self.depth:
            self.affine.top_level.update(values)

    def values(self, terms: Sequence[Term]) -> list[Value]:
        return [self.value(term) for term in terms]

    def value(self, term: Term) -> Value:
        value = self._values.get(term)
        if value is None:
            value = self._values[term] = self._emit(term)
            self._added.append(term)
        return value

    def mapping(self, results: Sequence[Term]) -> Mapping:
        return Mapping(results, self.value, self.affine)

    def rely_on(self, operands: Sequence[Value]) -> None:
        """These stand where only dims and symbols may, so placement must keep them so."""
        for operand in operands:
            if operand not in self.needs_top_level:
                self.needs_top_level.add(operand)
                if operand not in self.affine.top_level and isinstance(operand.owner, Op):
                    self.rely_on(operand.owner.operands)

    def _emit(self, term: Term) -> Value:
        head = term.head
        if isinstance(term, Const):
            return self._op(term, OpShape("arith.constant", (("value", _attribute(term)),), (), (term.type,), 0), [])
        if not isinstance(term, Pure):
            if not self.lenient:
                raise InternalError(f"a rule left {term.origin.value and term.origin.value.name} out of scope")
            return self._op(term, OpShape("ub.poison", (), (), (term.type,), 0), [])
        if head == overlap.TESTED:
            return self.value(term.source)
        if head == overlap.DISJOINT:
            return self.value(overlap.spelled(self.terms, *term.operands))
        if head == "affine.holds":
            return self.value(self._spelled_test(term))
        if head in linear.AFFINE and symbolic_side(term, self.value, self.affine) is None:
            return self.value(self._spelled_product(term))
        if head in linear.AFFINE or head in linear.EXTREMES:
            name, results = (head, term.operands) if head in linear.EXTREMES else ("affine.apply", (term,))
            mapping = self.mapping(results)
            shape = OpShape(name, (("map", AffineMapAttr(mapping.map)),), (), (INDEX,), 0)
            return self._op(term, shape, mapping.operands, mapping.traps)
        shape, operands = heads.shape_of(self.terms, term), self.values(term.operands)
        if shape.name.startswith("affine.") and isinstance(map_ := dict(shape.properties).get("map"), AffineMapAttr):
            # An op with attributes keeps its map, in which an induction variable may not take the place of a symbol.
            symbols, scope = operands[map_.map.dims :], self.affine
            if not self.lenient and any(scope.is_dim(value) and not scope.is_symbol(value) for value in symbols):
                raise NotAffine
        return self._op(term, shape, operands, may_trap(term))

    def _spelled_test(self, test: Pure) -> Term:
        terms, zero = self.terms, self.terms.index(0)
        pairs = zip(test.operands, test.bits, strict=True)
        tests = [terms.op("arith.cmpi<eq>" if equal else "arith.cmpi<sge>", I1, kid, zero) for kid, equal in pairs]
        return reduce(lambda left, right: terms.op("arith.andi", I1, left, right), tests or [terms.constant((1,), I1)])

    def _spelled_product(self, term: Pure) -> Term:
        """In arith, since no map may multiply or divide by a dim."""
        terms, (left, right) = self.terms, term.operands
        if term.head != "affine.mod":
            name = {"affine.mul": "arith.muli", "affine.floordiv": "arith.floordivsi"}.get(term.head, "arith.ceildivsi")
            return terms.op(name, INDEX, left, right)
        whole = terms.op("arith.muli", INDEX, terms.op("arith.floordivsi", INDEX, left, right), right)
        return terms.op("arith.subi", INDEX, left, whole)

    def _op(self, term: Term, shape: OpShape, operands: list[Value], traps: bool = False) -> Value:
        key = (shape.name, shape.properties, shape.attributes, shape.result_types, *operands)
        op = self._ops.get(key)
        if op is None:
            op = Op(shape.name, operands, shape.result_types, dict(shape.properties), attributes=dict(shape.attributes))
            self._ops[key] = op
            is_anchored = traps or self._is_tied(term, operands)
            self._anchored += [key] * is_anchored
            self._add(term, op, is_anchored)
        return op.results[shape.result]

    def _is_tied(self, term: Term, operands: Sequence[Value]) -> bool:
        """Whether it needs a value of the body that is being built. Placement does not enter those."""
        return term.is_bound or (self.block is self.open_body and self.block in map(self.homes.get, operands))

    def _add(self, term: Term, op: Op, is_anchored: bool) -> None:
        if source := self.terms.sources.get(term):
            op.location, op.position = source.location, source.position
            for result, original in zip(op.results, source.results, strict=False):
                result.name = original.name
        top_level = self.affine.top_level
        if is_anchored:
            self.block.ops.append(op)
            self.homes.update(dict.fromkeys(op.results, self.block))
        else:
            self.floating.append(op)
        if not self.depth if is_anchored else all(operand in top_level for operand in op.operands):
            top_level.update(op.results)
        else:
            self.affine.learn(op)


def _attribute(constant: Term) -> Attribute:
    type_ = constant.type
    if element_of(type_) is not type_:
        return DenseAttr(constant.bits, type_)
    if isinstance(type_, FloatType):
        return FloatAttr(constant.bits[0], type_)
    return IntegerAttr(constant.bits[0] if type_ == I1 else signed(constant) or 0, type_)
