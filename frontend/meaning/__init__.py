"""What the pure ops compute, on one element at a time. Constant folding and the interpreter both use this."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from eqopt.frontend.attributes import Attribute
from eqopt.frontend.meaning import floating, integer
from eqopt.frontend.meaning.affine import affine_value
from eqopt.frontend.meaning.scalars import POISON, Function, NoMeaning, Poison, Scalar, Signature, Undefined
from eqopt.frontend.types import Type

__all__ = [
    "POISON",
    "NoMeaning",
    "Poison",
    "Scalar",
    "Undefined",
    "affine_value",
    "bind",
    "evaluate",
    "has_meaning",
    "is_exact",
]

_BUILDERS = integer.BUILDERS | floating.BUILDERS


def has_meaning(name: str) -> bool:
    return name in _BUILDERS


def is_exact(name: str) -> bool:
    """False for an op whose last bit depends on the maths library. Folding one may change what a program prints."""
    return name not in floating.INEXACT


def bind(
    name: str, properties: Mapping[str, Attribute], operand_types: Sequence[Type], result_types: Sequence[Type]
) -> Function:
    """The op as a function of scalars, for repeated use. It gives a scalar, or a tuple if the op has two results."""
    if name not in _BUILDERS:
        raise NoMeaning(f"the meaning of {name} is not known")
    return _BUILDERS[name](Signature(name, properties, operand_types, result_types))


def evaluate(
    name: str,
    properties: Mapping[str, Attribute],
    operands: Sequence[Scalar],
    operand_types: Sequence[Type],
    result_types: Sequence[Type],
) -> tuple[Scalar, ...]:
    """The results of one op on element types. Raises Undefined, or NoMeaning for an op or type that is not covered."""
    results = bind(name, properties, operand_types, result_types)(*operands)
    return results if isinstance(results, tuple) else (results,)
