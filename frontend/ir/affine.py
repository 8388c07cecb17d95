"""Affine expressions, maps and sets, as they are written."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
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

    def __str__(self) -> str:
        dims, symbols, head = _inputs(self.dims, self.symbols)
        return f"{head} -> ({', '.join(spell(result, dims, symbols) for result in self.results)})"


@dataclass(frozen=True, slots=True)
class IntegerSet:
    dims: int
    symbols: int
    constraints: tuple[tuple[Expr, bool], ...]  # (e, True) is e == 0, and (e, False) is e >= 0

    def __str__(self) -> str:
        dims, symbols, head = _inputs(self.dims, self.symbols)
        texts = (f"{spell(side, dims, symbols)} {'==' if equal else '>='} 0" for side, equal in self.constraints)
        return f"{head} : ({', '.join(texts)})"


_LEAST = -(1 << 63)  # has no literal, since a minus sign is an operator


def leaves(expression: Expr) -> Iterator[int | Dim | Symbol]:
    """From left to right."""
    stack = [expression]
    while stack:
        top = stack.pop()
        if isinstance(top, Binary):
            stack += top.right, top.left
        else:
            yield top


def negated(expression: Expr) -> Expr:
    if isinstance(expression, int):
        return -expression
    if isinstance(expression, Binary) and expression.kind == "*" and isinstance(expression.right, int):
        return expression.left if expression.right == -1 else Binary("*", expression.left, -expression.right)
    return Binary("*", expression, -1)


def spell(expression: Expr, dims: Sequence[str], symbols: Sequence[str]) -> str:
    """The text of an expression, given that of each dim and symbol."""

    def sum_(node: Expr) -> str:
        first, *rest = _terms(node)
        text = product(first)
        for term in rest:
            factor = term.right if isinstance(term, Binary) and term.kind == "*" else term
            minus = isinstance(factor, int) and _LEAST < factor < 0
            text += f" - {product(negated(term))}" if minus else f" + {product(term)}"
        return text

    def product(node: Expr) -> str:
        if not isinstance(node, Binary) or node.kind == "+":
            return operand(node)
        if node.kind == "*" and node.right == -1 and isinstance(node.left, Dim | Symbol):
            return f"-{operand(node.left)}"
        chained = node.kind == "*" and isinstance(node.left, Binary) and node.left.kind == "*"
        return f"{(product if chained else operand)(node.left)} {node.kind} {operand(node.right)}"

    def operand(node: Expr) -> str:
        if isinstance(node, Binary):
            return f"({sum_(node)})"
        if isinstance(node, int):
            return f"({_LEAST + 1} - 1)" if node == _LEAST else str(node)
        return (dims if isinstance(node, Dim) else symbols)[node.position]

    return sum_(expression)


def _terms(expression: Expr) -> list[Expr]:
    """The terms of a sum as written, or flat with the constants last where MLIR could misread it.

    MLIR 22 takes `a + ((a floordiv b) * b - 1)` for `a mod b`.
    """
    terms = []
    while isinstance(expression, Binary) and expression.kind == "+":
        terms.append(expression.right)
        expression = expression.left
    terms.append(expression)
    flat, stack = [], list(terms)
    while stack:
        top = stack.pop()
        if isinstance(top, Binary) and top.kind == "+":
            stack += top.right, top.left
        else:
            flat.append(top)
    if any(map(_has_quotient, flat)):
        return sorted(flat, key=lambda term: isinstance(term, int))
    return terms[::-1]


def _has_quotient(term: Expr) -> bool:
    if not isinstance(term, Binary):
        return False
    return term.kind == "floordiv" or (term.kind == "*" and (_has_quotient(term.left) or _has_quotient(term.right)))


def _inputs(dim_count: int, symbol_count: int) -> tuple[list[str], list[str], str]:
    dims, symbols = [f"d{i}" for i in range(dim_count)], [f"s{i}" for i in range(symbol_count)]
    return dims, symbols, f"({', '.join(dims)})" + (f"[{', '.join(symbols)}]" if symbols else "")
