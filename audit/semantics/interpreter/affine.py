"""Compiles affine maps to functions of a frame."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from eqopt.audit.semantics.interpreter.behaviour import Ending, Stop
from eqopt.audit.semantics.layout import OutOfModel, position_of
from eqopt.frontend.ir.affine import AffineMap, Binary, Dim, Expr, Symbol
from eqopt.frontend.semantics.meaning import POISON
from eqopt.frontend.semantics.meaning.affine import combine

Frame = list[Any]
_SIGN = 1 << 63


def _compile(expr: Expr, dims: int) -> Callable[[Sequence[int]], int]:
    if isinstance(expr, int):
        return lambda operands: expr
    if isinstance(expr, Dim | Symbol):
        return itemgetter(position_of(expr, dims))
    kind, left, right = expr.kind, _compile(expr.left, dims), _compile(expr.right, dims)

    def node(operands: Sequence[int]) -> int:
        value = combine(kind, left(operands), right(operands))
        if not -_SIGN <= value < _SIGN:
            raise OutOfModel("an affine expression overflows")
        return value

    return node


def _may_trap(expr: Expr) -> bool:
    if not isinstance(expr, Binary):
        return False
    safe = expr.kind in "+*" or (isinstance(expr.right, int) and expr.right > 0)
    return not safe or _may_trap(expr.left) or _may_trap(expr.right)


def compile_map(map_: AffineMap, slots: Sequence[int]) -> Callable[[Frame], list[Any]]:
    """The results as signed numbers. One poison operand makes them all poison."""
    results = [_compile(expr, map_.dims) for expr in map_.results]
    may_trap = any(map(_may_trap, map_.results))

    def apply(frame: Frame) -> list[Any]:
        operands = []
        for slot in slots:
            bits = frame[slot]
            if bits is POISON:
                if may_trap:
                    raise Stop(Ending.UNSPECIFIED, "an affine division meets poison")
                return [POISON] * len(results)
            operands.append((bits ^ _SIGN) - _SIGN)
        return [result(operands) for result in results]

    return apply
