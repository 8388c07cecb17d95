"""Constants to put into programs."""

from __future__ import annotations

import math
from random import Random

from eqopt.frontend.ir.attributes import FloatAttr, IntegerAttr
from eqopt.frontend.ir.floats import from_float
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1, FloatType, Type, bit_width
from eqopt.frontend.semantics.meaning.scalars import signed

_FLOATS = (0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 3.0, 0.1, 1000.0, -1000.0, 1e-3, math.inf, -math.inf, math.nan)


def some_bits(type_: Type, random: Random) -> int:
    """An edge value more often than not."""
    width = bit_width(type_) or 1
    if random.random() < 0.25:
        return random.getrandbits(width)
    if isinstance(type_, FloatType):
        return from_float(random.choice(_FLOATS), type_)
    power, half = 1 << random.randrange(width), 1 << (width - 1)
    return random.choice((0, 1, -1, 2, 3, 4, -2, power, power - 1, half, half - 1, width, width - 1)) % (1 << width)


def constant_op(bits: int, type_: Type) -> Op:
    number = bits if type_ == I1 else signed(bits, bit_width(type_) or 1)
    value = FloatAttr(bits, type_) if isinstance(type_, FloatType) else IntegerAttr(number, type_)
    return Op("arith.constant", (), [type_], {"value": value})
