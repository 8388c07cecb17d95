"""Affine expressions, maps and sets, as they are written."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Dim:
    position: int


@dataclass(frozen=True, slots=True)
class Symbol:
    position: int


@dataclass(frozen=True, slots=True)
class Binary:
    """As in MLIR, `a - b` is `a + b * -1`."""

    kind: str  # "+", "*", "floordiv", "ceildiv" or "mod"
    left: Expr
    right: Expr


Expr = int | Dim | Symbol | Binary


@dataclass(frozen=True, slots=True)
class AffineMap:
    dims: int
    symbols: int
    results: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class IntegerSet:
    dims: int
    symbols: int
    constraints: tuple[tuple[Expr, bool], ...]  # (e, True) is e == 0, and (e, False) is e >= 0
