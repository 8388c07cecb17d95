"""Affine expressions as terms, in one normal form, so that equal subscripts and bounds share a class.

A sum is `affine.sum` over atoms in order of age, with the coefficients and then the constant as its weights.
The atoms are any other index values, among them `affine.mul`, the three divisions, `affine.min` and `affine.max`.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence

from eqopt.egraph.terms import AFFINE_DIVISIONS, AffineSum, Const, Pure, Term, Terms, Values, signed
from eqopt.egraph.terms.affine_form import AffineForm, combine
from eqopt.frontend.interfaces import meaning
from eqopt.frontend.ir.affine import Binary, Dim, Expr, Symbol
from eqopt.frontend.ir.types import INDEX

Linear = AffineForm[Term, int]
AFFINE = frozenset(["affine.sum", "affine.mul", *AFFINE_DIVISIONS])
_DIFFERENCES, PRODUCTS = meaning("wrapping", operator.sub), meaning("wrapping", operator.mul)
ARITHMETIC = meaning("wrapping", operator.add) | _DIFFERENCES | PRODUCTS  # which wraps
EXTREMES = ("affine.min", "affine.max")
MOST_ATOMS = 16  # a longer sum stays whole inside its users, or a chain of them would grow with its square


def parts(term: Term) -> Linear:
    if isinstance(term, AffineSum) and len(term.operands) <= MOST_ATOMS:
        coefficients: dict[Term, int] = {}
        for atom, coefficient in term.addends:
            coefficients[atom] = coefficients.get(atom, 0) + coefficient
        return AffineForm(coefficients, term.constant)
    value = signed(term)
    return AffineForm({term: 1}, 0) if value is None else AffineForm({}, value)


def subscript_parts(term: Term, depth: int = 12) -> Linear:
    """As `parts`, but also through arith's sums and multiples: in a subscript these do not overflow."""
    term = term.plain
    scaled = _addends(term) if depth and isinstance(term, Pure) else None
    if scaled is None:
        return parts(term)
    constant = term.constant if isinstance(term, AffineSum) else 0
    return combine(*[(subscript_parts(kid, depth - 1), factor) for kid, factor in scaled], constant=constant)


def _addends(op: Pure) -> list[tuple[Term, int]] | None:
    if op.head not in ARITHMETIC:
        return op.addends if isinstance(op, AffineSum) else None
    left, right = op.operands
    if op.head not in PRODUCTS:
        return [(left, 1), (right, -1 if op.head in _DIFFERENCES else 1)]
    sides = ((left, right), (right, left))
    return next(([(other, factor)] for side, other in sides if (factor := signed(side)) is not None), None)


def total(terms: Terms, scaled: Iterable[tuple[Term, int]], constant: int = 0) -> Term:
    coefficients, constant = combine(*[(parts(term), factor) for term, factor in scaled], constant=constant)
    atoms = sorted(coefficients, key=lambda atom: atom.id)
    if not atoms:
        return terms.index(constant)
    weights = tuple([_wrapped(number) for number in (*[coefficients[atom] for atom in atoms], constant)])
    if weights == (1, 0):
        return atoms[0]
    terms.normal_sums.add(term := terms.weighted("affine.sum", INDEX, atoms, weights))
    return term


def _wrapped(number: int) -> int:
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


def add(terms: Terms, left: Term, right: Term | int, factor: int = 1) -> Term:
    if isinstance(right, int):
        return total(terms, [(left, 1)], right * factor)
    return total(terms, [(left, 1), (right, factor)])


def multiply(terms: Terms, left: Term, right: Term) -> Term:
    for constant, other in ((signed(left), right), (signed(right), left)):
        if constant is not None:
            return total(terms, [(other, constant)])
    return terms.op("affine.mul", INDEX, *sorted((left, right), key=lambda term: term.id))


def divide(terms: Terms, kind: str, left: Term, right: Term) -> Term:
    """`kind` is floordiv, ceildiv or mod. Multiples of a constant divisor come out of the division."""
    divisor = signed(right)
    if divisor is None or divisor <= 0:
        # A maximum may be what keeps the division from trapping wherever it moves, so no fact of a place may undo it.
        right = right.plain if right.plain.head == "affine.max" else right
        return terms.op(f"affine.{kind}", INDEX, left, right)
    coefficients, constant = parts(left)
    whole = [(atom, factor // divisor) for atom, factor in coefficients.items() if factor % divisor == 0]
    rest = [(atom, factor) for atom, factor in coefficients.items() if factor % divisor]
    quotient = 0
    if constant % divisor == 0:
        quotient, constant = constant // divisor, 0
    if rest:
        inner = terms.op(f"affine.{kind}", INDEX, total(terms, rest, constant), right)
    else:
        folded = {"mod": constant % divisor, "floordiv": constant // divisor, "ceildiv": -(-constant // divisor)}
        inner = terms.index(folded[kind])
    return inner if kind == "mod" else total(terms, [*whole, (inner, 1)], quotient)


def flattened(head: str, term: Term) -> Values:
    """The operands if the term is such an op, and else the term alone."""
    op = term.plain
    return op.operands if isinstance(op, Pure) and op.head == head else (term,)


def extreme(terms: Terms, head: str, operands: Iterable[Term]) -> Term:
    """`affine.min` or `affine.max`, flat, with at most one constant, which comes last."""
    flat = {item for each in operands for item in flattened(head, each)}
    constants = [value for item in flat if (value := signed(item)) is not None]
    items = sorted((item for item in flat if not isinstance(item, Const)), key=lambda item: item.id)
    if constants:
        items.append(terms.index(min(constants) if head == "affine.min" else max(constants)))
    return items[0] if len(items) == 1 else terms.op(head, INDEX, *items)


def from_expression(terms: Terms, expr: Expr, dims: Sequence[Term], symbols: Sequence[Term]) -> Term:
    if isinstance(expr, int):
        return terms.index(expr)
    if isinstance(expr, Dim | Symbol):
        return (dims if isinstance(expr, Dim) else symbols)[expr.position]
    if expr.kind == "+" or (expr.kind == "*" and isinstance(expr.right, int)):
        scaled, constant = [], 0
        pending: list[tuple[Expr, int]] = [(expr, 1)]
        while pending:  # a term for each partial sum would only be thrown away
            part, factor = pending.pop()
            if isinstance(part, int):
                constant += part * factor
            elif isinstance(part, Binary) and part.kind == "+":
                pending += (part.right, factor), (part.left, factor)
            elif isinstance(part, Binary) and part.kind == "*" and isinstance(part.right, int):
                pending.append((part.left, factor * part.right))
            else:
                scaled.append((from_expression(terms, part, dims, symbols), factor))
        return total(terms, scaled, constant)
    left, right = [from_expression(terms, side, dims, symbols) for side in (expr.left, expr.right)]
    return multiply(terms, left, right) if expr.kind == "*" else divide(terms, expr.kind, left, right)


def rebuild(terms: Terms, term: Term, kids: Sequence[Term]) -> Term:
    """The term over other children, in normal form again."""
    head = term.head
    if isinstance(term, AffineSum):
        if tuple(kids) == term.kids and term in terms.normal_sums:
            return term
        return total(terms, zip(kids, term.bits, strict=False), term.constant)
    if head == "affine.mul":
        return multiply(terms, *kids)
    if head in AFFINE_DIVISIONS:
        return divide(terms, head.removeprefix("affine."), *kids)
    return extreme(terms, head, kids) if head in EXTREMES else terms.like(term, tuple(kids))
