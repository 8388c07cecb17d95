"""Affine terms back to maps over dims and symbols."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

from eqopt.egraph.terms import Const, Pure, Term, linear, may_trap, signed
from eqopt.frontend.ir.affine import AffineMap, Binary, Dim, Expr, Symbol
from eqopt.frontend.ir.ops import Value
from eqopt.frontend.semantics.affine_scope import AffineScope

MOST_DEPTH = 8  # a deeper part gets an affine.apply of its own, or shared parts would be written out exponentially


class Mapping:
    """A map for some terms. `value` computes a part that the map cannot express."""

    def __init__(self, results: Sequence[Term], value: Callable[[Term], Value], scope: AffineScope) -> None:
        self._value = value
        self._scope = scope
        self._leaves: dict[Term, Value] = {}
        self._as_symbol: dict[Value, bool] = {}
        self._symbolic_side: dict[Term, int] = {}
        self.traps = False
        for result in results:
            self._collect(result, MOST_DEPTH)
        dims = [operand for operand, symbolic in self._as_symbol.items() if not symbolic]
        symbols = [operand for operand, symbolic in self._as_symbol.items() if symbolic]
        self.operands = dims + symbols
        self._names: dict[Value, Expr] = {operand: Dim(k) for k, operand in enumerate(dims)}
        self._names.update({operand: Symbol(k) for k, operand in enumerate(symbols)})
        self.map = AffineMap(len(dims), len(symbols), tuple([self._expression(result) for result in results]))
        # affine.apply, min and max take any index; loops, ifs and accesses need valid dims and symbols.
        self.is_valid = all(map(scope.is_dim, dims)) and all(map(scope.is_symbol, symbols))

    def _collect(self, term: Term, depth: int) -> list[Value]:
        if isinstance(term, Const):
            return []
        side = symbolic_side(term, self._value, self._scope) if term.head in linear.AFFINE and depth else None
        if side is None or term in self._leaves:
            operand = self._leaves[term] = self._value(term)
            self._as_symbol.setdefault(operand, self._scope.is_symbol(operand))
            return [operand]
        self.traps |= may_trap(term)
        self._symbolic_side[term] = side
        found = [self._collect(kid, depth - 1) for kid in term.kids]
        self._as_symbol.update(dict.fromkeys(found[side] if side >= 0 else (), True))
        return [operand for operands in found for operand in operands]

    def _expression(self, term: Term) -> Expr:
        if isinstance(term, Const):
            return signed(term) or 0
        if term in self._leaves:
            return self._names[self._leaves[term]]
        parts = [self._expression(kid) for kid in term.kids]
        if term.head == "affine.mul":
            return Binary("*", *(parts if self._symbolic_side[term] else parts[::-1]))
        if term.head != "affine.sum":
            return Binary(term.head.removeprefix("affine."), *parts)
        scaled = sorted(zip(parts, term.bits, strict=False), key=lambda pair: pair[1] < 0)
        addends = [part if factor == 1 else Binary("*", part, factor) for part, factor in scaled]
        return reduce(lambda left, right: Binary("+", left, right), addends + [term.bits[-1]] * bool(term.bits[-1]))


def symbolic_side(term: Term, value: Callable[[Term], Value], scope: AffineScope) -> int | None:
    """Which operand of a product or division stands over symbols alone: -1 for a sum, None if neither can."""
    assert isinstance(term, Pure)
    if term.head == "affine.sum":
        return -1

    def leaves(part: Term, depth: int) -> list[Value]:
        if part.head not in linear.AFFINE or not depth:
            return [] if isinstance(part, Const) else [value(part)]
        return [leaf for kid in part.kids for leaf in leaves(kid, depth - 1)]

    left, right = term.operands
    sides = {1: leaves(right, 2)} | ({0: leaves(left, 2)} if term.head == "affine.mul" else {})
    usable = [side for side in sides if not any(scope.is_dim(v) and not scope.is_symbol(v) for v in sides[side])]
    return min(usable, key=lambda side: not all(map(scope.is_symbol, sides[side])), default=None)
