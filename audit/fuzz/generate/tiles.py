"""Tiled loops, whose minima and maxima may or may not be decided by the loop bounds."""

from __future__ import annotations

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Linear, Range, Value


def tiles(b: Builder) -> None:
    """Full and partial tiles under affine.min/max, arith.minsi/maxsi and min/max loop bounds."""
    if b.chance(20):
        b.affine = False
        size = b.symbol(1, 3)
    else:
        size = Linear(b.pick(2, 3, 4))
    lower = Linear(b.pick(0, 0, 0, 1, 3))
    upper = lower + size * b.pick(2, 3, 1, 3, 0) + (b.pick(1, -1) if b.chance(30) else 0)
    if b.chance(15):
        upper = b.size(9)
    span = Range(lower, upper, size)
    if b.chance(15):
        _parallel(b, span)
        return
    # Asked outside the loop too, the same question may have another answer there.
    outside = [upper - lower, size] if b.chance(25) else []
    with b.loop(span, [b.constant(1)]) as loop:
        loop.yields = [_tile(b, span, loop.carried[0])]
        if outside:
            loop.yields = [parts.mix(b, loop.yields[0], b.extreme("min", outside))]
    b.returned += loop.results
    if outside:
        b.returned.append(b.extreme("min", outside))


def _tile(b: Builder, span: Range, total: Value) -> Value:
    start = b.ivs[-1]
    kind = b.pick("value", "value", "points", "halo", "tiles")
    if kind == "value":
        return parts.mix(b, total, _clamp(b, span))
    if kind == "points":
        inner = Range(start, start + span.step, ceiling=span.upper + _nudge(b))
    elif kind == "halo":
        inner = Range(start - b.between(0, 1), start + span.step, floor=span.lower + _nudge(b))
    else:
        inner = Range(Linear(0), span.step, Linear(2), ceiling=span.upper - start)
    with b.loop(inner, [total]) as loop:
        term = _clamp(b, inner) if kind == "tiles" else loop.iv
        loop.yields = [parts.mix(b, loop.carried[0], term)]
    return loop.results[0]


def _clamp(b: Builder, span: Range) -> Value:
    """A minimum or maximum of the innermost induction variable, on the edge of being decided."""
    iv = b.ivs[-1]
    kind, first, second = b.pick(
        ("min", span.step, span.upper - iv),
        ("min", span.step, span.upper - iv),
        ("min", iv + span.step, span.upper),
        ("min", iv, span.upper - 1),
        ("max", iv, span.lower),
        ("max", iv - span.lower, Linear(0)),
        ("max", span.upper - iv, span.step),
    )
    operands = b.pick([first, second + _nudge(b)], [second + _nudge(b), first])
    if b.chance(15):
        operands.append(b.symbol(0, 5) if b.chance(50) else Linear(b.between(0, 9)))
    return b.extreme(kind, operands)


def _nudge(b: Builder) -> int:
    return b.pick(-1, 1) if b.perturb() else 0


def _parallel(b: Builder, span: Range) -> None:
    iv, target = b.name("i"), b.buffer(1)
    if b.affine:
        lower, upper, step = (bound.text() for bound in (span.lower, span.upper, span.step))
        header = f"affine.parallel ({iv}) = ({lower}) to ({upper}) step ({step})"
    else:
        lower, upper, step = (b.index(bound).name for bound in (span.lower, span.upper, span.step))
        header = f"scf.{b.pick('parallel', 'forall')} ({iv}) = ({lower}) to ({upper}) step ({step})"
    with b.region(header):
        b.ivs.append(Linear.of(iv, span.lower.low, span.upper.high - 1, "dim" if b.affine else "none"))
        b.store(parts.convert(b, _clamp(b, span), b.element), target, b.ivs)
