"""Float results that MLIR does not fix.

The interpreter normally gives the strict IEEE result, which is always one of those allowed. Before a difference
between two programs counts, both run again with a Relaxation, which turns each result that may vary into poison.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from eqopt.audit.semantics.layout import EITHER_ZERO, ROUNDING_OPS
from eqopt.frontend.interfaces import meaning
from eqopt.frontend.ir.types import FloatType
from eqopt.frontend.semantics.meaning import POISON, is_exact
from eqopt.frontend.semantics.meaning.floating import decoder
from eqopt.frontend.semantics.meaning.scalars import Function, Signature, signed

LARGE_TERM = 1 << 40
REGROUPING = frozenset(["reassoc", "contract", "arcp", "afn"])

_EXACT: dict[str, Function] = {
    **{name: info.meaning[1] for name, info in meaning("arithmetic").items()},
    "arith.truncf": operator.pos,
    "math.fma": lambda a, b, c: a * b + c,
}
_SEES_SIGN_OF_ZERO = {  # by operand
    "arith.divf": 1, "math.copysign": 1, "arith.bitcast": 0, "math.rsqrt": 0, "math.powf": 0, "math.fpowi": 0,
}  # fmt: skip
_SEES_NAN_BITS = {"math.copysign": 1, "arith.bitcast": 0}


def _floats(op: Signature, operands: tuple[int, ...]) -> list[Any]:
    typed = zip(operands, op.operand_types, strict=True)
    return [decoder(type_)(bits) for bits, type_ in typed if isinstance(type_, FloatType)]


@dataclass
class Relaxation:
    """BEFORE's run earns it by its flags. AFTER's run then spends it, whatever its own flags are."""

    library: frozenset[str] = frozenset()  # the inexact functions that one side folded or rewrote
    earning: bool = True
    regrouped: bool = False  # rounding may differ
    signless: bool = False  # the sign of a zero may differ
    used: bool = False  # some poison of this run stands for a result that may vary
    near_overflow: bool = False  # an affine sum had terms so large that it may overflow once regrouped
    unordered: bool = False  # a parallel reduction is combining

    @property
    def is_idle(self) -> bool:
        """It leaves the result of plain arithmetic with no flags as it is."""
        return not (self.regrouped or self.signless or self.unordered)

    def note_terms(self, terms: Iterable[Any]) -> None:
        self.near_overflow |= any(bits is not POISON and abs(signed(bits, 64)) >= LARGE_TERM for bits in terms)

    def apply(self, op: Signature, function: Function, operands: tuple[Any, ...]) -> Any:
        result = function(*operands)
        if POISON in operands or op.name == "arith.select" or not self._varies(op, operands, result):
            return result
        self.used = True
        return (POISON,) * len(result) if isinstance(result, tuple) else POISON

    def shows_open_bits(self, op: Signature, operands: tuple[int, ...]) -> bool:
        """The result depends on the bits of a NaN, or on the sign of a zero that may have either."""
        inputs = _floats(op, operands)
        if op.name in _SEES_NAN_BITS and (x := inputs[_SEES_NAN_BITS[op.name]]) != x:
            return True
        if op.name == "math.atan2":
            return self.signless and 0 in inputs
        return self.signless and op.name in _SEES_SIGN_OF_ZERO and inputs[_SEES_SIGN_OF_ZERO[op.name]] == 0

    def _varies(self, op: Signature, operands: tuple[int, ...], result: Any) -> bool:
        inputs = _floats(op, operands)
        flags = frozenset[str]() if not self.earning else REGROUPING if self.unordered else op.flags
        regrouped = bool(flags & REGROUPING) if self.earning else self.regrouped
        self.regrouped |= regrouped
        is_float = isinstance(result, int) and isinstance(op.result_types[0], FloatType)
        output = decoder(op.result_types[0])(result) if is_float else math.nan
        if flags & {"nsz", "reassoc"} and (0 in inputs or output == 0):
            self.signless = True
        if self.earning and op.name in EITHER_ZERO and inputs == [0, 0]:
            self.signless |= operands[0] != operands[1]

        if self.shows_open_bits(op, operands):
            return True
        if not is_exact(op.name):
            return regrouped or op.name in self.library
        if not (regrouped and op.name in ROUNDING_OPS) or any(x != x for x in inputs):  # NaN in any grouping
            return False
        if not all(abs(x) < math.inf for x in inputs):
            return result is not POISON
        # An operand that fills its significand may be a constant that was rounded when it was folded.
        if not self.earning and any(bits % (1 << op.width // 4) for bits in operands):
            return True
        if not abs(output) < math.inf:
            return True
        if op.name == "math.sqrt":
            return bool(Fraction(output) ** 2 != inputs[0])
        return bool(_EXACT[op.name](*map(Fraction, inputs)) != output)
