"""Numbers, strings and names, to and from their MLIR spelling."""

from __future__ import annotations

import math
import re
from functools import lru_cache

from eqopt.frontend.errors import Invalid, require, shorten
from eqopt.frontend.ir.floats import from_float, to_float
from eqopt.frontend.ir.types import I1, FloatType, IndexType, IntegerType, Type
from eqopt.frontend.limits import MOST_DIGITS

_BARE = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*")
_NUMBER = re.compile(r"(-?)\s*(?:(0x[0-9A-Fa-f]+)|([0-9]+)|([0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?))")
_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}


def read_whole(text: str) -> int:
    match = _NUMBER.fullmatch(text)
    if match is None or match[4]:
        raise Invalid(f"expected an integer, but found '{shorten(text)}'")
    require(len(text) <= MOST_DIGITS, f"this integer is longer than the limit of {MOST_DIGITS} digits")
    magnitude = int(match[2], 16) if match[2] else int(match[3])
    return -magnitude if match[1] else magnitude


def read_i64(text: str) -> int:
    value = read_whole(text)
    if not -(1 << 63) <= value < 1 << 63:
        raise Invalid(f"{shorten(text)} does not fit in 64 bits")
    return value


def read_integer(text: str, type_: IntegerType | IndexType) -> int:
    """The value as an IntegerAttr holds it."""
    if text in ("true", "false") and type_.width == 1:
        return integer_of_bits(int(text == "true"), type_)
    value, span = read_whole(text), 1 << type_.width
    prefix = type_.prefix if isinstance(type_, IntegerType) else "si"
    if not (0 if prefix == "ui" else -(span // 2)) <= value < ((span + 1) // 2 if prefix == "si" else span):
        raise Invalid(f"{shorten(text)} is out of range for {type_}")
    return integer_of_bits(value % span, type_)


def integer_of_bits(bits: int, type_: IntegerType | IndexType) -> int:
    if isinstance(type_, IntegerType) and (type_.prefix == "ui" or type_.width == 0 or type_ == I1):
        return bits
    return bits - (bits >> (type_.width - 1) << type_.width)


def read_float(text: str, type_: FloatType) -> int:
    """The bits. Like MLIR, this rounds a decimal to f64 first."""
    match = _NUMBER.fullmatch(text)
    if match is None:
        raise Invalid(f"expected a number, but found '{shorten(text)}'")
    if match[4]:
        return from_float(float(match[1] + match[4]), type_)
    if match[3]:
        raise Invalid(f"a literal of type {type_} needs a decimal point: {shorten(text)}.0")
    bits = read_whole(text)
    require(not match[1] and not bits >> type_.width, f"{shorten(text)} is not a bit pattern of {type_}")
    return bits


def read_bits(text: str, type_: Type) -> int:
    if isinstance(type_, FloatType):
        return read_float(text, type_)
    if isinstance(type_, IntegerType | IndexType):
        return read_integer(text, type_) % (1 << type_.width)
    raise Invalid(f"a number cannot have the type {shorten(type_)}")


@lru_cache(maxsize=4096)
def spell_bits(bits: int, type_: Type) -> str:
    """A short literal that reads back as exactly these bits."""
    if isinstance(type_, IntegerType | IndexType):
        return ("false", "true")[bits] if type_ == I1 else str(integer_of_bits(bits, type_))
    value = to_float(bits, type_)
    if math.isfinite(value):
        for digits in (6, 7, 8, 9, 17):
            rounded = float(f"{value:.{digits}g}")
            if math.isfinite(rounded) and from_float(rounded, type_) == bits:
                text = repr(rounded)
                return text if "." in text else text.replace("e", ".0e")
    return f"0x{bits:X}"


def unquote(text: str) -> str:
    """The value of a string literal or a bare name. Bytes that are not UTF-8 become surrogate escapes."""
    if text[0] != '"':
        return text
    if "\\" not in text:
        return text[1:-1]

    def unescape(match: re.Match[bytes]) -> bytes:
        if len(match[1]) == 2:
            return bytes([int(match[1], 16)])
        require(match[1] in _ESCAPES, "unknown escape in a string")
        return _ESCAPES[match[1]]

    data = re.sub(rb"\\([0-9A-Fa-f]{2}|.)", unescape, text[1:-1].encode(errors="surrogateescape"))
    return data.decode(errors="surrogateescape")


def quote(value: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return "".join(f"\\{byte:02X}" for byte in match[0].encode(errors="surrogateescape"))

    return '"' + re.sub(r"[^ !#-\[\]-~]", escape, value) + '"'


def spell_name(name: str) -> str:
    return name if _BARE.fullmatch(name) else quote(name)
