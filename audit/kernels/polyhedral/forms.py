"""Integer terms as piecewise affine functions of the loop counters and parameters."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import islpy as isl

from eqopt.audit.kernels.terms import Arithmetic, Condition, Counter, Parameter, Scalar, Term, Truth
from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.layout import LOOP_LIMIT
from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.types import I1, IndexType, IntegerType
from eqopt.frontend.semantics.meaning import POISON
from eqopt.frontend.semantics.meaning.scalars import signed, width_of

Set = Any  # these three are isl's
Map = Any
PwAff = Any
IN, OUT, SET, PARAM = isl.dim_type.in_, isl.dim_type.out, isl.dim_type.set, isl.dim_type.param

# With no flags, these give poison only from poison.
_TOTAL = {"wrapping", "pick", "compare", "resize", "truncate", "bitcast", "select", "divide", "absolute", "count"}
_TOTAL |= {"compare_floats", "classify", "arithmetic", "sign", "convert", "from_integer"}


class NotAffine(Exception):
    pass


class Form(NamedTuple):
    value: Any  # a function, or for a condition the set where it holds
    wraps: tuple[Set, ...] = ()  # where the term has another value, or is poison


def _is_total(datum: Datum) -> bool:
    if isinstance(datum, Scalar) and (datum.op.flags or OPS[datum.op.name].meaning[0] not in _TOTAL):
        return False
    return all(map(_is_total, datum.operands)) if isinstance(datum, Term) else datum is not POISON


class Forms:
    """A term that is not affine, but is fixed for the call, becomes a parameter that may have any value."""

    def __init__(self, context: Any, follows_wrapping: bool = True) -> None:
        """Unless it `follows_wrapping`, a fixed term that may wrap is such a parameter too."""
        self.context, self._follows_wrapping = context, follows_wrapping
        self.counters: dict[Counter, PwAff] = {}
        self.parameters: dict[Term, str] = {}
        self.ranges = self.universe(0).params()  # of their types
        self._known: dict[tuple[Term, int, bool], Form | None] = {}

    def universe(self, depth: int) -> Set:
        return isl.Set.universe(isl.Space.set_alloc(self.context, 0, depth))

    def val(self, number: int) -> Any:
        return isl.Val.read_from_str(self.context, str(number))

    def constant(self, number: int, depth: int) -> PwAff:
        return isl.PwAff.val_on_domain(self.universe(depth), self.val(number))

    def variable(self, axis: int, depth: int) -> PwAff:
        return isl.PwAff.var_on_domain(isl.LocalSpace.from_space(self.universe(depth).get_space()), SET, axis)

    def between(self, name: str, least: int, greatest: int) -> Set:
        return isl.Set.read_from_str(self.context, f"[{name}] -> {{ : {least} <= {name} <= {greatest} }}")

    def number(self, datum: Datum, depth: int) -> Form:
        """Its signed value; 0 or 1 for a condition."""
        if isinstance(datum, int):
            return Form(self.constant(datum, depth))
        if isinstance(datum, Term) and datum.type == I1:
            holds, wraps = self.truth(datum, depth)
            return Form(holds.indicator_function(), wraps)
        return self._form(datum, depth, False)

    def truth(self, truth: Truth, depth: int) -> Form:
        if isinstance(truth, int):
            return Form(self.universe(depth) if truth else self.universe(depth).complement())
        return self._form(truth, depth, True)

    def _form(self, term: Datum, depth: int, is_truth: bool) -> Form:
        if not (isinstance(term, Term) and isinstance(term.type, IntegerType | IndexType)):
            raise NotAffine
        key = term, depth, is_truth
        if key not in self._known:
            self._known[key] = None
            try:
                if term.has_address and not (isinstance(term, Condition) and term.kind in ("apart", "defined")):
                    raise NotAffine
                form = self._truth(term, depth) if is_truth else self._number(term, depth)
                if form.wraps and not (term.varies or self._follows_wrapping):
                    raise NotAffine
            except NotAffine:
                if term.varies or not _is_total(term) or (term.has_address and not is_truth):
                    raise
                value = self._parameter(term, depth)
                form = Form(value.eq_set(self.constant(1, depth)) if is_truth else value)
            self._known[key] = form
        if (known := self._known[key]) is None:
            raise NotAffine
        return known

    def _parameter(self, term: Term, depth: int) -> PwAff:
        if term not in self.parameters:
            name = self.parameters[term] = f"p{len(self.parameters)}"
            top = 1 << (width_of(term.type) - 1)
            is_size = isinstance(term, Parameter) and term.role == "size"
            least, greatest = (0, 1) if term.type == I1 else (0, LOOP_LIMIT - 1) if is_size else (-top, top - 1)
            self.ranges = self.ranges.intersect(self.between(name, least, greatest))
        name = self.parameters[term]
        counters = ", ".join(f"i{k}" for k in range(depth))
        return isl.PwAff.read_from_str(self.context, f"[{name}] -> {{ [{counters}] -> [({name})] }}")

    # Numbers

    def _number(self, term: Term, depth: int) -> Form:
        if isinstance(term, Counter):
            value = self.counters[term]
            return Form(value.add_dims(IN, depth - value.dim(IN)))
        if isinstance(term, Arithmetic):
            (a, first), (b, second) = (self.number(each, depth) for each in term.operands)
            return Form(self._combined(term.kind, a, b, term.operands[1]), first + second)
        if isinstance(term, Scalar) and "exact" not in term.op.flags:
            return self._scalar(term, depth)
        raise NotAffine

    def _combined(self, kind: str, a: PwAff, b: PwAff, right: Datum) -> PwAff:
        if kind in ("+", "-", "min", "max"):
            return {"+": a.add, "-": a.sub, "min": a.min, "max": a.max}[kind](b)
        if kind == "*" and (a.is_cst() or b.is_cst()):
            return a.mul(b)
        if kind == "*" or not isinstance(right, int) or right <= 0:
            raise NotAffine
        if kind in ("toward_zero", "remainder"):
            return a.tdiv_q(b) if kind == "toward_zero" else a.tdiv_r(b)
        if kind == "mod":
            return a.mod_val(self.val(right))
        quotient = a.scale_down_val(self.val(right))
        return quotient.floor() if kind in ("floordiv", "downward") else quotient.ceil()

    def _operands(self, term: Scalar, depth: int, start: int = 0) -> tuple[list[Datum], list[PwAff], tuple[Set, ...]]:
        typed = list(zip(term.operands, term.op.operand_types, strict=True))[start:]
        if not all(isinstance(type_, IntegerType | IndexType) and type_ != I1 for _, type_ in typed):
            raise NotAffine
        numbers = [signed(each, width_of(type_)) if isinstance(each, int) else each for each, type_ in typed]
        forms = [self.number(each, depth) for each in numbers]
        return numbers, [form.value for form in forms], tuple(each for form in forms for each in form.wraps)

    def _negative(self, values: list[PwAff], depth: int) -> tuple[Set, ...]:
        return tuple(value.lt_set(self.constant(0, depth)) for value in values)

    def _scalar(self, term: Scalar, depth: int) -> Form:
        primitive, *arguments = OPS[term.op.name].meaning
        if primitive == "select":
            (holds, chooses), (_, (a, b), wraps) = self.truth(term.operands[0], depth), self._operands(term, depth, 1)
            return Form(holds.indicator_function().cond(a, b), chooses + wraps)
        if primitive == "resize" and term.op.operand_types[0] == I1 and not (arguments[0] or term.op.flags):
            return self.number(term.operands[0], depth)
        numbers, values, wraps = self._operands(term, depth)
        width, right = width_of(term.type), numbers[-1]
        is_signed, may_grow = not term.op.flags & {"nuw", "nneg"}, False
        kinds = {operator.add: "+", operator.sub: "-", operator.mul: "*", min: "min", max: "max"}
        if primitive in ("wrapping", "pick") and arguments[0] in kinds:
            value, may_grow = self._combined(kinds[arguments[0]], values[0], values[1], right), primitive == "wrapping"
            is_signed &= may_grow or arguments[1]
        elif primitive == "wrapping" and arguments[0] is operator.and_ and isinstance(right, int):
            low = right if right >= 0 else ~right
            if low & (low + 1):
                raise NotAffine
            value = values[0].mod_val(self.val(low + 1))
            value = value if right >= 0 else values[0].sub(value)
        elif primitive in ("shift_left", "shift_right") and isinstance(right, int) and 0 <= right < width:
            may_grow = primitive == "shift_left"
            value = self._combined(
                "*" if may_grow else "floordiv", values[0], self.constant(1 << right, depth), 1 << right
            )
            is_signed &= may_grow or arguments[0]
        elif primitive == "divide":
            value, is_signed = self._combined(arguments[1], values[0], values[1], right), arguments[0]
        elif primitive in ("resize", "truncate"):
            value, may_grow = values[0], width < term.op.width
            is_signed &= width <= term.op.width or arguments[0]
        else:
            raise NotAffine
        if may_grow:
            top = 1 << (width - 1)
            wraps += (value.lt_set(self.constant(-top, depth)), value.ge_set(self.constant(top, depth)))
        return Form(value, wraps if is_signed else wraps + self._negative([*values, value], depth))

    # Conditions

    def _truth(self, term: Term, depth: int) -> Form:
        if isinstance(term, Condition):
            return self._condition(term, depth)
        if not isinstance(term, Scalar):
            raise NotAffine
        primitive, *arguments = OPS[term.op.name].meaning
        if primitive == "compare":
            predicate, (_, values, wraps) = term.op.integer_predicate, self._operands(term, depth)
            holds = getattr(values[0], f"{predicate[-2:]}_set")(values[1])
            return Form(holds, wraps + (self._negative(values, depth) if predicate[0] == "u" else ()))
        if primitive != "wrapping" or term.op.flags or arguments[0] not in (operator.and_, operator.or_, operator.xor):
            raise NotAffine
        (a, first), (b, second) = (self.truth(each, depth) for each in term.operands)
        both, either = a.intersect(b), a.union(b)
        holds = (
            both if arguments[0] is operator.and_ else either if arguments[0] is operator.or_ else either.subtract(both)
        )
        return Form(holds.coalesce(), first + second)

    def _condition(self, term: Condition, depth: int) -> Form:
        if term.kind == "apart":  # a proof is about distinct buffers
            return Form(self.universe(depth))
        if term.kind == "defined":
            (operand,) = term.operands
            is_fixed = not operand.varies and _is_total(operand)
            return Form(self.universe(depth), () if is_fixed else self.number(operand, depth).wraps)
        if term.kind == "not":
            holds, wraps = self.truth(term.operands[0], depth)
            return Form(holds.complement(), wraps)
        convert = self.truth if term.kind in ("and", "or") else self.number
        (a, first), (b, second) = (convert(each, depth) for each in term.operands)
        method = {"and": "intersect", "or": "union", "<=": "le_set", "==": "eq_set"}[term.kind]
        return Form(getattr(a, method)(b).coalesce(), first + second)
