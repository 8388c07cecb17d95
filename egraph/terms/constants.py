"""Constants: literals at a type, and ops on constants."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from eqopt.egraph.terms import AffineCondition, Const, OpShape, Pure, Shaped, Term, Terms, heads, linear
from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.floats import from_float, to_float
from eqopt.frontend.ir.types import I1, INDEX, FloatType, IntegerType, Type, bit_width, element_of
from eqopt.frontend.semantics import meaning
from eqopt.frontend.semantics.meaning.lowering import may_differ
from eqopt.frontend.semantics.meaning.scalars import Signature, signed

_POISON_FLAGS = sum(heads.FLAGS[flag] for flag in ("nsw", "nuw", "exact", "fast"))


@cache
def literal_bits(text: str, element: Type) -> int | None:
    """The literal at a scalar type, or None where it has no meaning. An integer wraps; a float is rounded."""
    width = bit_width(element)
    if text in ("true", "false"):
        return int(text == "true") if element == I1 else None
    if isinstance(element, FloatType):
        exact = text.lstrip("-")[0].isdigit() and Fraction(text)
        try:
            bits = from_float(exact or float(text), element)
        except (ValueError, OverflowError):
            return None
        # Some narrow types have no infinity, NaN or zero, and round these to something else.
        return bits if exact or repr(to_float(bits, element)) == repr(float(text)) else None
    return int(text) % (1 << width) if width and text.lstrip("-").isdigit() else None


def literal(terms: Terms, text: str, type_: Type) -> Term | None:
    bits = literal_bits(text, element_of(type_))
    return None if bits is None or not has_constants(type_) else terms.constant((bits,), type_)


def has_constants(type_: Type) -> bool:
    """A tensor of unknown size has none, nor has a signed or unsigned integer type."""
    shape = getattr(type_, "shape", ())
    signless = getattr(element_of(type_), "prefix", "i") == "i"
    return shape is not None and None not in shape and math.prod(shape) > 0 and signless


def written(terms: Terms, bits: Sequence[int], type_: Type) -> Term:
    """A constant as the program gives it. An index is cut to the module's width, as its lowering cuts it."""
    if element_of(type_) == INDEX and 0 < terms.index_width < INDEX.width:
        bits = [_cut(each, terms.index_width) for each in bits]
    return terms.constant(bits, type_)


def _cut(index: int, width: int) -> int:
    return signed(index % (1 << width), width) % (1 << INDEX.width)


def fold(terms: Terms, shape: OpShape, operands: Sequence[Term]) -> Term | None:
    """The op on constants, element by element. None if that is poison, undefined, or depends on the lowering."""
    type_ = shape.result_types[shape.result]
    if not meaning.has_meaning(shape.name) or not meaning.is_exact(shape.name) or not has_constants(type_):
        return None
    width = terms.index_width
    if OPS[shape.name].meaning == ("index_width",):
        return written(terms, (width,), type_)
    indices = [bits for operand in operands if element_of(operand.type) == INDEX for bits in operand.bits]
    if any(_cut(bits, width) != bits for bits in indices):  # a bound that an analysis gave, say, and no value
        return None
    types = [_lowered(each.type, width) for each in operands], [_lowered(each, width) for each in shape.result_types]
    op, bits = Signature(shape.name, dict(shape.properties), *types), []
    try:
        for lane in range(max([len(operand.bits) for operand in operands], default=1)):
            pairs = zip(operands, op.operand_types, strict=True)
            lanes = [each.bits[lane % len(each.bits)] % (1 << (bit_width(element) or 0)) for each, element in pairs]
            result = meaning.evaluate(op.name, op.properties, lanes, *types)[shape.result]
            if not isinstance(result, int) or may_differ(op, lanes, result):
                return None
            bits.append(result)
    except (meaning.Undefined, meaning.NoMeaning):
        return None
    return written(terms, bits, type_)


def _lowered(type_: Type, index_width: int) -> Type:
    element = element_of(type_)
    return IntegerType(index_width) if element == INDEX else element


def evaluate(terms: Terms, term: Term, known: dict[Term, Term | None]) -> Term | None:
    """A tree of ops over constants. Flags are passed over: where they make poison, any result will do."""
    term = term.plain
    if not isinstance(term, Pure) or isinstance(term, Shaped):
        return term if isinstance(term, Const) else None
    if term not in known:
        operands = [value for each in term.operands if (value := evaluate(terms, each, known))]
        result = None
        if len(operands) < len(term.operands):
            pass
        elif isinstance(term, AffineCondition):
            values = [linear.parts(operand).constant for operand in operands]
            holds = all(value == 0 if equal else value >= 0 for value, equal in zip(values, term.bits, strict=True))
            result = terms.constant((int(holds),), I1)
        elif term.head in linear.AFFINE or term.head in linear.EXTREMES:
            result = linear.rebuild(terms, term, operands)
        else:
            bare = terms.op(term.head, term.type, *operands, flags=term.flags & ~_POISON_FLAGS)
            result = fold(terms, heads.shape_of(terms, bare), operands)
        known[term] = result if isinstance(result, Const) else None
    return known[term]
