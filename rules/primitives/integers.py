"""Constants, their bits, and affine sums."""

from __future__ import annotations

from eqopt.egraph.terms import Term, constants, linear, signed
from eqopt.egraph.terms.describe import describe
from eqopt.frontend.ir.types import INDEX, IndexType, IntegerType, Type, bit_width
from eqopt.rules.primitives.registry import Context, NoAnswer, primitive


@primitive("value -> count")
def width(context: Context, value: Term) -> int:
    """The bits of the value's element type."""
    bits = bit_width(value.type)
    if bits is None:
        raise NoAnswer(f"{value.type} has no width")
    return bits


@primitive("constant -> count")
def unsigned(context: Context, constant: Term) -> int:
    """The constant as an unsigned number, which does not wrap."""
    return constant.bits[0]


@primitive("constant -> count")
def signed_(context: Context, constant: Term) -> int:
    """The constant as a signed number, which does not wrap."""
    return signed(constant) or 0


@primitive("constant -> same")
def log2(context: Context, constant: Term) -> Term:
    """The position of the highest set bit."""
    if not constant.bits[0]:
        raise NoAnswer("0 has no set bit")
    return context.terms.constant((constant.bits[0].bit_length() - 1,), constant.type)


@primitive("value -> value")
def evaluate(context: Context, tree: Term) -> Term:
    """The constant that a tree of ops over constants computes."""
    result = constants.evaluate(context.terms, tree, context.memo.setdefault("evaluate", {}))
    if result is None:
        raise NoAnswer(f"{describe(tree)} is poison, undefined, or not known exactly")
    return result


@primitive("any any -> value")
def cast(context: Context, value: Term | int, type_: Type | str) -> Term:
    """An integer as an index or an index as an integer, with its sign; or the constant with a count's bits."""
    to = INDEX if type_ == "index" else type_
    if isinstance(value, Term) and value.type == to:
        return value
    if isinstance(to, str) or not (bits := bit_width(to)) or not constants.has_constants(to):
        raise NoAnswer(f"{to} has no constants")
    if isinstance(value, int):
        return constants.written(context.terms, (value % (1 << bits),), to)
    if not all(isinstance(each, IndexType | IntegerType) for each in (value.type, to)) or INDEX not in (value.type, to):
        raise NoAnswer(f"there is no cast from {value.type} to {to}")
    if (number := signed(value)) is not None:
        return context.terms.constant((number % (1 << bits),), to)
    return context.terms.op("arith.index_cast", to, value)


@primitive("value value -> count")
def coefficient(context: Context, value: Term, atom: Term) -> int:
    """The factor with which the atom stands in an affine sum."""
    return linear.parts(value)[0].get(atom, 0)


@primitive("value -> value")
def as_subscript(context: Context, value: Term) -> Term:
    """The index as an affine sum, on the assumption that its sums and products do not overflow."""
    atoms, offset = linear.subscript_parts(value)
    return linear.total(context.terms, atoms.items(), offset)
