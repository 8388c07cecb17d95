"""The value of an affine expression."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.frontend.ir.affine import Binary, Dim, Expr, Symbol
from eqopt.frontend.semantics.meaning.scalars import Undefined


def affine_value(expr: Expr, dims: Sequence[int], symbols: Sequence[int]) -> int:
    """Operands and result are signed, unbounded integers. A divisor that is not positive raises Undefined."""
    if isinstance(expr, Binary):
        return combine(expr.kind, affine_value(expr.left, dims, symbols), affine_value(expr.right, dims, symbols))
    if isinstance(expr, Dim):
        return dims[expr.position]
    return symbols[expr.position] if isinstance(expr, Symbol) else expr


def combine(kind: str, left: int, right: int) -> int:
    if kind == "+":
        return left + right
    if kind == "*":
        return left * right
    if right <= 0:
        raise Undefined(f"affine {kind} by {right}")
    if kind == "mod":
        return left % right
    return left // right if kind == "floordiv" else -(-left // right)
