"""Single loops and nests."""

from __future__ import annotations

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import IntegerRange, Linear, Range, Value


def nests(b: Builder) -> None:
    """Nests over memory, perfect or not, rectangular or triangular, with dependences in every direction."""
    body = b.pick(_stencil, _elementwise, _contraction)
    depth = 3 if b.chance(50 if body is _contraction else 8) else 2
    b.buffer(2)
    imperfect = b.chance(35)

    def level(remaining: int) -> None:
        most = 3 if depth == 3 else 6
        with b.loop(parts.inner_span(b, min(most, 4)) if b.ivs else parts.span(b, most)):
            if remaining == 1:
                body(b)
                if b.perturb():
                    parts.statement(b)
                return
            if imperfect and b.chance(60):
                _beside(b)
            level(remaining - 1)
            if imperfect and b.chance(50):
                if b.chance(35):
                    level(remaining - 1)
                else:
                    _beside(b)

    level(depth)


def _beside(b: Builder) -> None:
    if b.perturb():
        parts.statement(b)
    else:
        parts.assign(b, parts.some_buffer(b, 1), parts.some_buffer(b) if b.chance(50) else b.buffer(1))


def _stencil(b: Builder) -> None:
    grid = parts.some_buffer(b, 2)
    source, target = ([iv + b.pick(0, 1, 0, 1, 2) for iv in b.ivs[-2:]] for _ in range(2))
    b.store(parts.mix(b, b.load(grid, source), b.parameter(b.element)), grid, target)


def _elementwise(b: Builder) -> None:
    source = parts.some_buffer(b, 2)
    for _ in range(b.pick(1, 1, 2, 3)):
        target = parts.some_buffer(b) if b.chance(30) else b.buffer(2)
        parts.assign(b, target, source)
        source = parts.some_buffer(b)


def _contraction(b: Builder) -> None:
    """A matrix product or a matrix-vector product, with the loops in any order."""
    ivs = list(b.ivs)
    i, k, *j = (ivs.pop(b.between(0, len(ivs) - 1)) for _ in b.ivs)
    left = b.load(parts.some_buffer(b, 2), parts.subscripts(b, 2, [i, k]))
    right = b.load(b.buffer(1 + len(j)), [k, *j])
    target = parts.some_buffer(b, 1 + len(j)) if b.perturb() else b.buffer(1 + len(j))
    parts.update(b, parts.combine(b, left, right), target, [i, *j])


def carried(b: Builder) -> None:
    """Nests that hand carried values inwards and back out, or nearly do. Some count in narrow types."""
    depth = b.pick(2, 2, 2, 2, 3)
    iv_type = b.pick("i8", "i8", "i32") if depth == 2 and not b.affine and b.chance(40) else "index"
    unsigned = b.chance(25)
    chained = not b.chance(25)  # or else each loop carries values of its own, or none
    inits = [b.argument(b.element) for _ in range(b.pick(1, 1, 1, 2, 2, 0) if chained else b.pick(0, 0, 1, 2))]

    def level(remaining: int, inits: list[Value], outer: list[Value], ivs: list[Value]) -> list[Value]:
        span: Range | IntegerRange
        if iv_type == "index":
            span = parts.inner_span(b, 6 - depth)
        else:
            span = parts.narrow_span(b, iv_type, unsigned != b.perturb())
        with b.loop(span, inits) as loop:
            ivs = [*ivs, loop.iv]
            if remaining == 1:
                loop.yields = _innermost(b, loop.carried, outer, ivs, chained)
                return loop.results
            visible = [*outer, *loop.carried]
            if b.perturb():
                visible.append(parts.combine(b, b.pick(b.parameter(b.element), *visible), b.parameter(b.element)))
            if b.chance(b.perturbation // 2):
                parts.statement(b)
            if chained:
                results = level(remaining - 1, _handed(b, loop.carried, visible), visible, ivs)
                loop.yields = _handed(b, results, visible)
            else:
                own = [b.pick(b.parameter(b.element), *visible) for _ in range(b.between(0, 1))]
                results = level(remaining - 1, own, visible, ivs)
                loop.yields = [b.pick(*visible, *results) for _ in loop.carried]
            if b.chance(b.perturbation // 2):
                parts.keep(b, b.pick(parts.operand(b), *results, *visible))
        return loop.results

    b.returned += level(depth, inits, [], [])


def _handed(b: Builder, values: list[Value], others: list[Value]) -> list[Value]:
    """The values as they are, or perturbed: swapped, changed, or replaced by another."""
    if not values or not b.perturb():
        return values
    kind = b.pick("swap", "change", "replace")
    if kind == "swap" and len(values) > 1:
        return values[::-1]
    first = parts.mix(b, values[0], parts.operand(b)) if kind == "change" else b.pick(b.parameter(b.element), *others)
    return [first, *values[1:]]


def _innermost(b: Builder, own: list[Value], outer: list[Value], ivs: list[Value], chained: bool) -> list[Value]:
    value, *rest = [parts.convert(b, iv, b.element) for iv in ivs]
    for other in rest:
        value = parts.mix(b, value, other)
    if outer and b.chance(10 + b.perturbation if chained else 60):
        value = parts.combine(b, value, b.pick(*outer))
    if not own or not chained or b.chance(30):
        parts.update(b, b.pick(*own, *own, value), b.buffer(b.between(0, min(2, len(b.ivs)))))
    return [parts.mix(b, old, value) for old in own]


def single(b: Builder) -> None:
    """One loop: empty, of one trip, odd, strided or narrow, with invariants, traps and idle carried values."""
    span: Range | IntegerRange
    if not b.affine and b.chance(35):
        span = parts.narrow_span(b, b.pick("i8", "i8", "i32"), b.chance(40))
    elif b.chance(25):
        lower, step = b.between(0, 3), b.pick(1, 2, 3)
        span = Range(Linear(lower), Linear(lower + b.pick(1, 0, -1, step, step + 1)), Linear(step))
    else:
        span = parts.span(b, 9)
    inits = [parts.operand(b) for _ in range(b.pick(1, 1, 2, 3, 0))]
    with b.loop(span, inits) as loop:
        value = parts.convert(b, loop.iv, b.element)
        if b.chance(25):
            invariant = parts.division(b) if b.chance(60) else b.load(b.buffer(0), [])
            value = parts.combine(b, value, invariant)
        if b.chance(20):  # the body reads a bound of its own loop
            bound = b.pick(span.lower, span.upper)
            value = parts.mix(
                b, value, parts.convert(b, b.index(bound) if isinstance(bound, Linear) else bound, b.element)
            )
        for position, old in enumerate(loop.carried):
            if position == 0 and not b.perturb():
                loop.yields[position] = parts.mix(b, old, value)
            elif b.chance(40):
                loop.yields[position] = parts.mix(b, old, b.pick(value, *loop.carried))
            else:
                loop.yields[position] = b.pick(old, inits[position], value, b.parameter(b.element), *loop.carried)
        if not inits and b.chance(15):
            return  # a loop that does nothing
        if not inits or b.chance(30):
            parts.update(b, b.pick(value, *loop.carried), parts.some_buffer(b))
        if b.perturb():
            parts.statement(b)
    b.returned += [result for result in loop.results if not b.chance(25)] or loop.results[:1]
