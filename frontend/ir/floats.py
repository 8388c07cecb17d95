"""Bit patterns of MLIR's float types, to and from numbers."""

from __future__ import annotations

import math
import struct
from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

from eqopt.frontend.ir.types import FloatType, Type


class _Specials(Enum):
    """Where a format keeps its infinities and NaNs."""

    IEEE = auto()  # both, under the highest exponent
    NAN_ALL_ONES = auto()  # no infinity
    NAN_NEGATIVE_ZERO = auto()  # no infinity and no -0.0
    NONE = auto()


class _Format(NamedTuple):
    exponent: int  # bits
    fraction: int  # bits, without the leading one
    bias: int
    specials: _Specials = _Specials.IEEE


_FORMATS = {
    "f16": _Format(5, 10, 15),
    "bf16": _Format(8, 7, 127),
    "tf32": _Format(8, 10, 127),
    "f32": _Format(8, 23, 127),
    "f64": _Format(11, 52, 1023),
    "f80": _Format(15, 63, 16383),  # also stores its leading one
    "f128": _Format(15, 112, 16383),
    "f8E5M2": _Format(5, 2, 15),
    "f8E4M3": _Format(4, 3, 7),
    "f8E3M4": _Format(3, 4, 3),
    "f8E4M3FN": _Format(4, 3, 7, _Specials.NAN_ALL_ONES),
    "f8E5M2FNUZ": _Format(5, 2, 16, _Specials.NAN_NEGATIVE_ZERO),
    "f8E4M3FNUZ": _Format(4, 3, 8, _Specials.NAN_NEGATIVE_ZERO),
    "f8E4M3B11FNUZ": _Format(4, 3, 11, _Specials.NAN_NEGATIVE_ZERO),
    "f8E8M0FNU": _Format(8, 0, 127, _Specials.NAN_ALL_ONES),  # powers of two: no sign and no zero
    "f6E2M3FN": _Format(2, 3, 1, _Specials.NONE),
    "f6E3M2FN": _Format(3, 2, 3, _Specials.NONE),
    "f4E2M1FN": _Format(2, 1, 1, _Specials.NONE),
}
_ODD_WIDTHS = {"f80": 80, "f8E8M0FNU": 8}

FLOAT_TYPES = {
    name: FloatType(name, _ODD_WIDTHS.get(name, 1 + form.exponent + form.fraction)) for name, form in _FORMATS.items()
}


def to_float(bits: int, type_: Type) -> float:
    """The number that `bits` stand for. It is exact except at f80 and f128, where `to_exact` is."""
    name = _name(type_)
    if name == "f64":
        return float(struct.unpack("<d", struct.pack("<Q", bits))[0])
    if name == "f32":
        return float(struct.unpack("<f", struct.pack("<I", bits))[0])
    exact = to_exact(bits, type_)
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def to_exact(bits: int, type_: Type) -> Fraction | float:
    """A Fraction, or a float for zeros, infinities and NaN."""
    name = _name(type_)
    form = _FORMATS[name]
    if name == "f8E8M0FNU":
        return math.nan if bits == 0xFF else Fraction(2) ** (bits - form.bias)
    if name == "f80":
        bits = (bits >> 64 << 63) | (bits & ((1 << 63) - 1))
    sign_bit = 1 << (form.exponent + form.fraction)
    sign, magnitude = -1 if bits & sign_bit else 1, bits & (sign_bit - 1)
    exponent, fraction = divmod(magnitude, 1 << form.fraction)
    if magnitude > _largest(form):
        return sign * math.inf if form.specials is _Specials.IEEE and not fraction else math.nan
    if not magnitude:
        return math.nan if sign < 0 and form.specials is _Specials.NAN_NEGATIVE_ZERO else sign * 0.0
    if exponent:
        fraction += 1 << form.fraction
    return sign * fraction * Fraction(2) ** (max(exponent, 1) - form.bias - form.fraction)


def from_float(value: float | Fraction, type_: Type) -> int:
    """The nearest bit pattern, ties to even.

    As in LLVM, what is too large becomes infinity, or NaN in a type with no infinity, or else the largest number.
    """
    name = _name(type_)
    if name == "f64" and isinstance(value, float):
        return int(struct.unpack("<Q", struct.pack("<d", value))[0])
    if name == "f32" and isinstance(value, float) and abs(value) < 3.4e38:
        return int(struct.unpack("<I", struct.pack("<f", value))[0])
    if name == "f8E8M0FNU":
        return _power_of_two(value)
    bits = _round(value, _FORMATS[name])
    if name == "f80":
        top, fraction = divmod(bits, 1 << 63)
        return top << 64 | bool(top & 0x7FFF) << 63 | fraction
    return bits


def _round(value: float | Fraction, form: _Format) -> int:
    sign_bit, largest = 1 << (form.exponent + form.fraction), _largest(form)
    negative = math.copysign(1, value) < 0 if isinstance(value, float) else value < 0
    sign = sign_bit if negative else 0
    if value != value and form.specials is _Specials.IEEE:
        return sign | (largest + 1) | 1 << (form.fraction - 1)
    if isinstance(value, float) and not math.isfinite(value):
        magnitude = largest + 1
    elif value == 0:
        magnitude = 0
    else:
        exact = abs(Fraction(value))
        exponent = max(_floor_log2(exact), 1 - form.bias)
        # A significand that rounds up to 2.0 carries into the exponent by itself.
        significand = round(exact / Fraction(2) ** (exponent - form.fraction))
        magnitude = ((exponent + form.bias - 1) << form.fraction) + significand
    if form.specials is _Specials.NAN_NEGATIVE_ZERO and not 0 < magnitude <= largest:
        return sign_bit if magnitude else 0
    return sign | min(magnitude, largest + (form.specials is not _Specials.NONE))


def _power_of_two(value: float | Fraction) -> int:
    if not 0 <= value < 2**128:
        return 0xFF
    if value == 0:
        return 0
    exponent = _floor_log2(Fraction(value))
    return max(0, exponent + round(Fraction(value) / Fraction(2) ** exponent) - 1 + 127)


def _largest(form: _Format) -> int:
    """The pattern of the largest finite number."""
    all_ones = (1 << (form.exponent + form.fraction)) - 1
    if form.specials is _Specials.IEEE:
        return all_ones - (1 << form.fraction)
    return all_ones - (form.specials is _Specials.NAN_ALL_ONES)


def _floor_log2(value: Fraction) -> int:
    guess = value.numerator.bit_length() - value.denominator.bit_length()
    return guess - (value < Fraction(2) ** guess)


def _name(type_: Type) -> str:
    if not isinstance(type_, FloatType):
        raise TypeError(f"{type_} is not a float type")
    return type_.name
