"""vector.print of a vector, as the scalars and marks into which MLIR lowers it. So both forms leave one trace."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from eqopt.audit.semantics.engine import Datum, Engine
from eqopt.audit.semantics.layout import lanes
from eqopt.audit.semantics.unknown import label_of
from eqopt.audit.semantics.vectors.moves import converter
from eqopt.frontend.dialects.vector_shared import enumerator, word_of
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import IntegerType, Type, VectorType

Print = tuple[str, Op, Sequence[Datum]]  # its label in the trace, the op, and what it prints


@cache
def _print(mark: str | None, type_: Type | None = None) -> tuple[str, Op]:
    """With no mark, it ends the line."""
    properties = {"punctuation": enumerator("punctuation", mark)} if mark else {}
    op = Op("vector.print", [Value(type_)] if type_ else [], (), dict(properties))
    return label_of(op), op


def prints_a_vector(op: Op) -> bool:
    return op.name == "vector.print" and any(isinstance(value.type, VectorType) for value in op.operands)


def pieces(engine: Engine, op: Op, vector: Datum) -> Iterator[Print]:
    type_ = op.operands[0].type
    assert isinstance(type_, VectorType)
    engine.spend(lanes(type_) or 0)
    shown, items = type_.element, iter(vector)
    if isinstance(element := shown, IntegerType):  # printed at a width of 8, 16, 32 and so on
        shown = IntegerType(1 << (max(element.width, 8) - 1).bit_length(), element.prefix)
        name = "arith.extui" if element.width == 1 or element.prefix == "ui" else "arith.extsi"
        items = map(converter(engine, name, IntegerType(element.width), IntegerType(shown.width)), vector)

    def bracketed(sizes: Sequence[int]) -> Iterator[Print]:
        if not sizes:
            yield *_print("no_punctuation", shown), [next(items)]
            return
        for k in range(sizes[0]):
            yield *_print("comma" if k else "open"), []
            yield from bracketed(sizes[1:])
        yield *_print("close"), []

    yield from bracketed(type_.shape or (1,))
    yield *_print(word_of(op.properties.get("punctuation"), "punctuation")), []
