"""What the pure ops compute, on one element at a time. Constant folding and the interpreter both use this.

A record's `meaning` names a primitive and gives its arguments. Each primitive is written twice, and tests compare the
two: on numbers in integer.py and floating.py, and on Z3's terms in audit/semantics/smt/scalars.py.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.attributes import Attribute
from eqopt.frontend.ir.types import Type
from eqopt.frontend.semantics.meaning import floating, integer
from eqopt.frontend.semantics.meaning.affine import affine_value
from eqopt.frontend.semantics.meaning.scalars import POISON, Function, NoMeaning, Poison, Scalar, Signature, Undefined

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


def _expansion(op: Signature, define: Function) -> Function:
    """`define(apply, *operands)` gives the result from other ops, each on the result's type and without flags."""
    type_ = op.result_types[0]
    bound = cache(lambda name, count: bind(name, {}, [type_] * count, [type_]))
    return partial(define, lambda name, *operands: bound(name, len(operands))(*operands))


PRIMITIVES: dict[str, Callable[..., Function]] = {"expansion": _expansion, **integer.PRIMITIVES, **floating.PRIMITIVES}


def has_meaning(name: str) -> bool:
    return name in OPS and bool(OPS[name].meaning)


@cache
def is_exact(name: str) -> bool:
    """False for an op whose last bit depends on the maths library. Folding one may change what a program prints."""
    primitive, *arguments = OPS[name].meaning if has_meaning(name) else ("",)
    if primitive == "expansion":
        parts: list[str] = []
        arguments[0](lambda part, *_: parts.append(part), *OPS[name].operand_slots)
        return all(map(is_exact, parts))
    return primitive not in ("library", "integer_power", "sine_and_cosine")


def bind(
    name: str, properties: Mapping[str, Attribute], operand_types: Sequence[Type], result_types: Sequence[Type]
) -> Function:
    """The op as a function of scalars, for repeated use. It gives a scalar, or a tuple if the op has two results."""
    if not has_meaning(name):
        raise NoMeaning(f"the meaning of {name} is not known")
    primitive, *arguments = OPS[name].meaning
    return PRIMITIVES[primitive](Signature(name, properties, operand_types, result_types), *arguments)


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
