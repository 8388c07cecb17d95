"""The complex dialect."""

from __future__ import annotations

from eqopt.frontend.dialects.shared import CAST, FAST, type_of
from eqopt.frontend.errors import require
from eqopt.frontend.ir.attributes import ArrayAttr, FloatAttr
from eqopt.frontend.ir.constraints import DERIVED
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import ComplexType, FloatType, IntegerType, bit_width
from eqopt.frontend.syntax.opinfo import Context, OpInfo, Price
from eqopt.frontend.syntax.properties import FASTMATH, array_of, get, instance, optional

_FLAGS = {"fastmath": FASTMATH}
_PRICES = {"mul": Price(7, "multiply", 4), "div": Price(30, "divide", 12)}


def _ops(names: str, operands: str, result: str, syntax: str) -> list[OpInfo]:
    return [
        OpInfo(f"complex.{name}", operands, result, f"{syntax} {FAST} : type($z)", _FLAGS, price=_PRICES.get(name))
        for name in names.split()
    ]


def _verify_constant(op: Op, context: Context) -> None:
    element = DERIVED["element"](op.results[0].type)
    parts = [type_of(part) for part in get(op, "value", ArrayAttr).items]
    require(parts == [element, element], f"expects two parts of type {element}")


def _verify_bitcast(op: Op, context: Context) -> None:
    before, after = op.operands[0].type, op.results[0].type
    pair, number = (before, after) if isinstance(before, ComplexType) else (after, before)
    fits = isinstance(pair, ComplexType) and isinstance(number, IntegerType | FloatType)
    fits = fits and bit_width(number) == 2 * (bit_width(DERIVED["element"](pair)) or 0)
    require(fits or before == after, "casts between a complex type and a number of the same width")


RECORDS = [
    *_ops("add sub mul div pow atan2", "z:Complex rhs:z", "result:z", "$z , $rhs"),
    *_ops("conj cos exp expm1 log log1p neg rsqrt sign sin sqrt tan tanh", "z:Complex", "result:z", "$z"),
    *_ops("re im abs angle", "z:Complex", "result:element(z)", "$z"),
    *(
        OpInfo(name, "lhs:Complex rhs:lhs", "result:i1", "$lhs , $rhs attr-dict : type($lhs)")
        for name in ("complex.eq", "complex.neq")
    ),
    OpInfo("complex.create", "re:element(z) im:element(z)", "z:Complex", "$re , $im attr-dict : type($z)"),
    OpInfo("complex.bitcast", "source", "result", CAST, verify=_verify_bitcast),
    OpInfo(
        "complex.powi",
        "z:Complex power:Int",
        "result:z",
        f"$z , $power {FAST} : type($z) , type($power)",
        {"fastmath": optional(FASTMATH)},
    ),
    OpInfo(
        "complex.constant",
        "",
        "z:Complex",
        "$value attr-dict : type($z)",
        {"value": array_of(instance(FloatAttr, "a float"))},
        verify=_verify_constant,
    ),
]
