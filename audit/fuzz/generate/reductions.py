"""Reductions, and loops that only look like them."""

from __future__ import annotations

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Value, is_float, width_of
from eqopt.frontend.interfaces import REDUCTION

INTEGER_KINDS = ("addi", "addi", "addi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui")
FLOAT_KINDS = ("addf", "addf", "addf", "mulf", "minimumf", "maximumf", "minnumf", "maxnumf")
F32_BITS = {"inf": "0x7F800000", "-inf": "0xFF800000", "nan": "0x7FC00000"}


def reductions(b: Builder) -> None:
    """Reductions of every kind from any init, on scalars and vectors, alone or nested; and near misses."""
    if b.chance(20):
        b.element = "f32"
    type_ = f"vector<2x{b.element}>" if b.element != "index" and b.chance(10) else b.element
    kinds = [b.pick(*(FLOAT_KINDS if is_float(type_) else INTEGER_KINDS)) for _ in range(b.pick(1, 1, 1, 2, 3))]
    shape = b.pick("flat", "flat", "flat", "chained", "partial", "rows")
    if shape == "rows" and type_ == b.element:
        with b.loop(parts.span(b, 5)):
            for result in _reduce(b, kinds, [_init(b, kind, type_) for kind in kinds], "flat"):
                parts.write(b, result, b.buffer(1))
    else:
        b.returned += _reduce(b, kinds, [_init(b, kind, type_) for kind in kinds], shape)


def _init(b: Builder, kind: str, type_: str) -> Value:
    if b.chance(50):
        return b.constant(b.pick(0, 1, 5, -1), type_) if b.chance(50) else b.parameter(type_)
    identity, half = REDUCTION[f"arith.{kind}"].identity, 1 << (width_of(type_) - 1)
    return b.constant({"least": str(-half), "greatest": str(half - 1), **F32_BITS}.get(identity, identity), type_)


def _reduce(b: Builder, kinds: list[str], inits: list[Value], shape: str) -> list[Value]:
    span = parts.inner_span(b) if b.ivs else parts.span(b, 9 if shape == "flat" else 5)
    with b.loop(span, inits) as loop:
        if shape == "chained":
            loop.yields = _reduce(b, kinds, loop.carried, "flat")
            return loop.results
        if shape == "partial":
            inner = [_init(b, kind, init.type) for kind, init in zip(kinds, inits, strict=True)]
            terms = _reduce(b, kinds, inner, "flat")
        else:
            terms = [_term(b, init.type) for init in inits]
        loop.yields = [_step(b, *each, loop.carried) for each in zip(kinds, loop.carried, terms, strict=True)]
    return loop.results


def _term(b: Builder, type_: str) -> Value:
    if type_ == b.element:
        return parts.varying(b) if b.chance(20) else parts.read(b, parts.some_buffer(b, len(b.ivs)))
    buffer, position = parts.some_buffer(b, 1), b.ivs[-1] - min(b.ivs[-1].low, 0)
    b.reach("length", position.high + 2)
    return b.define(f"vector.load {buffer.name}[{b.index(position)}] : {buffer.type}, {type_}", type_)


def _step(b: Builder, kind: str, total: Value, term: Value, everything: list[Value]) -> Value:
    variant = b.pick("subtract", "scale", "old", "new", "feed", "twice", "other") if b.perturb() else ""
    if variant == "subtract":
        kind = "subf" if is_float(total.type) else "subi"
    elif variant == "scale":
        return parts.mix(b, total, term)
    elif variant == "feed":
        term = parts.combine(b, term, b.pick(*everything))
    flags = ""
    if kind in ("addf", "mulf") and not b.chance(30):
        flags = f" fastmath<{b.pick('reassoc', 'reassoc', 'fast', 'nsz')}>"
    elif kind in ("addi", "muli") and b.chance(20):
        flags = f" overflow<{b.pick('nsw', 'nsw', 'nuw')}>"
    new = b.binary(kind, *b.pick((total, term), (term, total)), flags)
    if variant in ("old", "new"):  # a prefix sum
        parts.keep(b, total if variant == "old" else new)
    elif variant == "twice":
        new = b.binary(kind, new, b.pick(term, total), flags)
    elif variant == "other":
        new = parts.combine(b, new, term)
    return new
