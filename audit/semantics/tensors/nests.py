"""The iteration space of a structured op, which its operands' sizes give."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from eqopt.audit.semantics import checks
from eqopt.audit.semantics.engine import Datum, Engine, Nest, Number, Point, Tensor, View
from eqopt.frontend.dialects.linalg_maps import selection
from eqopt.frontend.ir.affine import AffineMap, Binary, Dim, Expr
from eqopt.frontend.semantics.meaning import NoMeaning

_MISFIT = "the operands of a structured op do not fit its iteration space"


class Linear(NamedTuple):
    constant: int
    factors: tuple[int, ...]  # of each loop


@lru_cache(1024)
def linear(expr: Expr, loops: int) -> Linear | None:
    if isinstance(expr, int):
        return Linear(expr, (0,) * loops)
    if isinstance(expr, Dim):
        return Linear(0, tuple(int(k == expr.position) for k in range(loops)))
    if not isinstance(expr, Binary) or expr.kind not in "+*":
        return None
    a, b = linear(expr.left, loops), linear(expr.right, loops)
    if a is None or b is None:
        return None
    if expr.kind == "+":
        return Linear(a.constant + b.constant, tuple(map(int.__add__, a.factors, b.factors)))
    a, b = (b, a) if any(b.factors) else (a, b)
    return None if any(b.factors) else Linear(a.constant * b.constant, tuple(n * b.constant for n in a.factors))


def is_linear(map_: AffineMap) -> bool:
    return all(linear(expr, map_.dims) for expr in map_.results)


def walk(map_: AffineMap, view: View) -> tuple[int, list[int]]:
    """Through a linear map: the address in the first iteration, and how far each loop moves it."""
    forms = [form for expr in map_.results if (form := linear(expr, map_.dims))]
    steps = [sum(map(int.__mul__, (form.factors[k] for form in forms), view.strides)) for k in range(map_.dims)]
    return view.address([form.constant for form in forms]), steps


def output_loops(maps: Sequence[AffineMap]) -> list[int] | None:
    """The loops that move the outputs, if each of their iterations has one element of every output to itself."""
    loops = [sorted({expr.position for expr in map_.results if isinstance(expr, Dim)}) for map_ in maps]
    is_plain = all(each == loops[0] and len(each) == len(map_.results) for each, map_ in zip(loops, maps, strict=True))
    return loops[0] if loops and is_plain else None


def sizes_of(operand: Datum) -> Point:
    return operand.sizes if isinstance(operand, Tensor | View) else ()


def iteration_space(engine: Engine, maps: Sequence[AffineMap], operands: Sequence[Datum]) -> list[Number]:
    """An axis that one loop walks has that loop's size, and a sum of loops stays inside its axis."""
    axes = [
        pair
        for map_, each in zip(maps, operands, strict=True)
        for pair in zip(map_.results, sizes_of(each), strict=True)
    ]
    loops, found = maps[0].dims, dict[int, Number]()
    for expr, size in axes:
        if isinstance(expr, Dim):
            checks.equal(engine, _MISFIT, found.setdefault(expr.position, size), size)
            if isinstance(size, int):
                found[expr.position] = size
    if len(found) < loops:
        raise NoMeaning("no operand of a structured op gives the size of one of its loops")
    sizes = [found[k] for k in range(loops)]
    for expr, size in axes:
        if not isinstance(expr, Dim) and (form := linear(expr, loops)):
            for sign in (1, -1):
                terms = (
                    checks.product(engine, n - 1, k) for n, k in zip(sizes, form.factors, strict=True) if k * sign > 0
                )
                end = checks.total(engine, form.constant, *terms)
                checks.inside(engine, _MISFIT, end, size, [n == 0 for n in sizes])
    return sizes


def subscripts(engine: Engine, map_: AffineMap, point: Point, operand: Datum) -> list[Number]:
    """Those that are not linear are checked here, and the others with the iteration space."""

    def value(expr: Expr) -> Number:
        if isinstance(expr, Binary):
            return engine.tensors.exact(expr.kind, value(expr.left), value(expr.right))
        return point[expr.position] if isinstance(expr, Dim) else expr

    found = []
    for expr, size in zip(map_.results, sizes_of(operand), strict=True):
        if isinstance(expr, Dim):
            found.append(point[expr.position])
        elif form := linear(expr, map_.dims):
            found.append(sum((k * n for k, n in zip(point, form.factors, strict=True) if n), form.constant))
        else:
            found.append(value(expr))
            checks.inside(engine, _MISFIT, found[-1], size)
    return found


def copy(engine: Engine, source: Tensor | View, target: Tensor | View) -> list[Tensor]:
    """Element by element, between a tensor and a memref of one shape."""
    identity = selection(len(target.sizes), range(len(target.sizes)))
    return engine.tensors.iterate(
        Nest([identity] * 2, [source, target], 1, target.sizes, lambda _, scalars: scalars[:1])
    )
