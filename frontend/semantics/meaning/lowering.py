"""Where MLIR's lowerings need not give the correctly rounded result. Folding there would change what a program does."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.attributes import ROUNDINGS
from eqopt.frontend.ir.floats import FLOAT_TYPES, from_float, to_exact
from eqopt.frontend.ir.types import BF16, F16, F32, FloatType
from eqopt.frontend.semantics.meaning.scalars import Signature, signed

_SCALE, _NIBBLE = FLOAT_TYPES["f8E8M0FNU"], FLOAT_TYPES["f4E2M1FN"]
# The expansions make zero of the least scale, a NaN of their own of the greatest, and 0.0 of -0.0.
_MISREAD = {(_SCALE, 0x00), (_SCALE, 0xFF), (_NIBBLE, 0x8)}


def may_differ(op: Signature, operands: Sequence[int], result: int) -> bool:
    """Whether the lowered op may give another result than this one, which is that of its meaning."""
    target, (primitive, *arguments) = op.result_types[0], OPS[op.name].meaning
    if any(each in _MISREAD for each in zip((*op.operand_types, target), (*operands, result), strict=True)):
        return True
    if primitive in ("bitcast", "select"):
        return False
    if primitive in ("convert", "from_integer"):
        return _may_convert_otherwise(op, _number(op, operands[0]), result)
    if primitive == "extreme" and "number" in arguments and operands[0] != operands[1]:
        return target == _SCALE or all(to_exact(bits, target) == 0 for bits in operands)  # either zero will do
    # A narrow float is computed in f32 and truncated. The second rounding shows in a fused op.
    return target in (_SCALE, _NIBBLE) or (primitive == "fused" and op.result_width <= F16.width)


def _may_convert_otherwise(op: Signature, number: Fraction | float, result: int) -> bool:
    target = op.result_types[0]
    if to_exact(result, target) == number:
        return False
    # The expansions of truncf to these two round in ways of their own.
    # A rounding mode becomes a promise about the processor's mode, which nothing sets.
    if target in (_SCALE, _NIBBLE) or op.choice("roundingmode", ROUNDINGS) != ROUNDINGS[0]:
        return True
    if number != number or (op.result_width >= F16.width and target != BF16):
        return False
    return from_float(to_exact(from_float(number, F32), F32), target) != result  # it may go by way of f32


def _number(op: Signature, bits: int) -> Fraction | float:
    if isinstance(op.operand_types[0], FloatType):
        return to_exact(bits, op.operand_types[0])
    return Fraction(signed(bits, op.width) if OPS[op.name].meaning == ("from_integer", True) else bits)
