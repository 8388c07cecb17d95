"""The elements of a constant that is written out as numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from eqopt.frontend.errors import Invalid
from eqopt.frontend.ir.attributes import Attribute, DenseAttr, OpaqueAttr, integers_in
from eqopt.frontend.ir.dense import read_dense
from eqopt.frontend.ir.types import ComplexType, TensorType, Type, VectorType

Element = int | tuple[int, int]  # bits, or those of the two parts of a complex number

MOST_SPARSE = 1 << 22  # elements of a sparse constant, with its zeros
_DENSE = re.compile(r"dense\s*<([^>]*)>")
_SPARSE = re.compile(r"sparse\s*<\s*(?:(\d+|\[[\d\s,]*\]|\[\s*(?:\[[\d\s,]*\]\s*,?\s*)*\])\s*,([^>]*))?>")


def elements_of(attribute: Attribute | None, sizes: Sequence[int], element: Type) -> Sequence[Element] | None:
    """In row-major order, or one alone for a splat. None for a resource, or any other form."""
    if isinstance(attribute, DenseAttr):
        return None if isinstance(element, VectorType | ComplexType) else attribute.bits
    text = attribute.text if isinstance(attribute, OpaqueAttr) else ""
    if dense := _DENSE.match(text):
        return _listed(dense[1].strip(), sizes, element)
    if (sparse := _SPARSE.match(text)) and 0 < math.prod(sizes) <= MOST_SPARSE and sizes:
        return _scattered(sparse[1] or "", (sparse[2] or "").strip(), sizes, element)
    return None


def _listed(body: str, sizes: Sequence[int], element: Type) -> Sequence[Element] | None:
    try:
        if not isinstance(element, ComplexType):
            table = read_dense(body, TensorType(tuple(sizes), element))
            return table.bits if isinstance(table, DenseAttr) else None
        shape = () if body.startswith("(") else sizes  # as a table with one more axis, for the two parts
        parts = integers_in(
            read_dense(body.translate(str.maketrans("()", "[]")), TensorType((*shape, 2), element.element))
        )
    except Invalid:
        return None
    return list(zip(parts[::2], parts[1::2], strict=True))


def _scattered(points: str, body: str, sizes: Sequence[int], element: Type) -> Sequence[Element] | None:
    numbers = [int(number) for number in re.findall(r"\d+", points)] * (len(sizes) if points.isdigit() else 1)
    count, rest = divmod(len(numbers), len(sizes))
    values = _listed(body, [count], element) if count else []
    if values is None or rest:
        return None
    contents: list[Element] = [(0, 0) if isinstance(element, ComplexType) else 0] * math.prod(sizes)
    for k in reversed(range(count)):  # of two values for one place, MLIR takes the first
        place = 0
        for index, size in zip(numbers[k * len(sizes) : (k + 1) * len(sizes)], sizes, strict=True):
            if index >= size:
                return None
            place = place * size + index
        contents[place] = values[k % len(values)]
    return contents
