"""Reads the body of `dense<...>`. Tables of weights are too long to take through a grammar."""

from __future__ import annotations

import math
import re

from eqopt.frontend.errors import Invalid, require
from eqopt.frontend.ir.attributes import Attribute, DenseAttr, OpaqueAttr
from eqopt.frontend.ir.literals import read_bits
from eqopt.frontend.ir.types import FloatType, IndexType, IntegerType, MemRefType, TensorType, Type, VectorType

_ELEMENT = re.compile(r"(?:-\s*)?[^\s\[\],]+")


def read_dense(body: str, type_: Type) -> Attribute:
    if not isinstance(type_, VectorType | TensorType | MemRefType) or type_.shape is None or None in type_.shape:
        raise Invalid("dense<...> needs a vector or tensor type of static shape")
    element, shape = type_.element, [size or 0 for size in type_.shape]
    body = body.strip()
    if not isinstance(element, IntegerType | IndexType | FloatType):  # complex numbers or strings
        return OpaqueAttr(f"dense<{body}> : {type_}", type_)
    if body.startswith('"'):
        bits = _from_hex(body, element.width, math.prod(shape))
    else:
        texts = _ELEMENT.findall(body)
        outline = "".join(_ELEMENT.sub("e", body).split())
        empty = not outline and 0 in shape
        require(outline == "e" or empty or _has_shape(outline, shape), f"the elements do not have the shape of {type_}")
        values = {text: read_bits(text, element) for text in dict.fromkeys(texts)}
        bits = [values[text] for text in texts]
    return DenseAttr(tuple(bits[:1] if len(set(bits)) == 1 else bits), type_)


def _has_shape(outline: str, shape: list[int]) -> bool:
    expected = "e"
    for size in reversed(shape):
        if size * len(expected) > len(outline):
            return False
        expected = f"[{','.join([expected] * size)}]"
    return outline == expected


def _from_hex(body: str, width: int, count: int) -> list[int]:
    require(re.fullmatch(r'"0x[0-9A-Fa-f]*"', body) and len(body) % 2 == 0, 'expected hex digits, as in "0x0A1B"')
    data, size = bytes.fromhex(body[3:-1]), (width + 7) // 8
    if width == 1:  # eight to a byte
        if data in (b"\x00", b"\xff"):
            return [data[0] & 1]
        require(len(data) == (count + 7) // 8, "the hex data does not have the size of its type")
        return [data[index // 8] >> index % 8 & 1 for index in range(count)]
    require(size and len(data) in (size, size * count), "the hex data does not have the size of its type")
    mask = (1 << width) - 1
    return [int.from_bytes(data[start : start + size], "little") & mask for start in range(0, len(data), size)]
