"""What globals hold."""

from __future__ import annotations

from eqopt.egraph.constants import has_constants, written
from eqopt.egraph.describe import describe
from eqopt.egraph.heads import global_name
from eqopt.egraph.terms import Term, signed
from eqopt.frontend.attributes import DenseAttr
from eqopt.frontend.ir import Op
from eqopt.frontend.linkage import may_be_replaced
from eqopt.frontend.types import MemRefType, bit_width
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, Values, function


def _global(context: Context, memref: Term) -> Op:
    found = context.program.callees.globals.get(global_name(context.terms, memref) or "")
    if found is None:
        raise NoAnswer(f"{describe(memref)} is no global of this module")
    return found


@function("value -> truth")
def is_constant_global(context: Context, memref: Term) -> Truth:
    """The global is declared `constant`, and the linker cannot replace it."""
    definition = _global(context, memref)
    if may_be_replaced(definition):
        return No(lambda: f"the linker may replace {describe(memref)}")
    return "constant" in definition.properties or No(lambda: f"{describe(memref)} may be written")


@function("value list -> value")
def initial_value(context: Context, memref: Term, subscripts: Values) -> Term:
    """What a cell of a global holds at first, where the subscripts are constants or all cells are alike."""
    initial, type_ = _global(context, memref).properties.get("initial_value"), memref.type
    if not isinstance(initial, DenseAttr) or not isinstance(type_, MemRefType) or type_.layout is not None:
        raise NoAnswer(f"{describe(memref)} has no plain initial value")
    if not initial.bits or not bit_width(type_.element) or not has_constants(type_.element):
        raise NoAnswer(f"no constant stands for a cell of {describe(memref)}")
    place = 0
    for subscript, size in zip(subscripts, type_.shape or (), strict=False) if len(initial.bits) > 1 else ():
        number = signed(subscript)
        if number is None or size is None or not 0 <= number < size:
            raise NoAnswer(f"{describe(subscript)} is not a known subscript")
        place = place * size + number
    return written(context.terms, (initial.bits[place],), type_.element)
