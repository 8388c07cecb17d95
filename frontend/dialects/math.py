"""The math dialect."""

from __future__ import annotations

from eqopt.frontend.dialects.shared import FAST
from eqopt.frontend.opinfo import Effect, OpInfo
from eqopt.frontend.properties import FASTMATH

_FLAGS = {"fastmath": FASTMATH}
_UNARY = (
    "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor "
    "log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc"
)


def _floats(names: str, operands: str, syntax: str) -> list[OpInfo]:
    signature = (operands, "result:FloatLike", f"{syntax} {FAST} : type($result)", _FLAGS)
    return [OpInfo(f"math.{name}", *signature) for name in names.split()]


RECORDS = [
    *_floats(_UNARY, "operand:result", "$operand"),
    *_floats("atan2 copysign powf", "lhs:result rhs:result", "$lhs , $rhs"),
    *_floats("fma", "a:result b:result c:result", "$a , $b , $c"),
    *_floats("clampf", "value:result min:result max:result", "$value to [ $min , $max ]"),
    *(
        OpInfo(f"math.{name}", "operand:result", "result:IntLike", "$operand attr-dict : type($result)")
        for name in ("absi", "ctlz", "cttz", "ctpop")
    ),
    *(
        OpInfo(f"math.{name}", "x:FloatLike", "result:bool(x)", "$x attr-dict : type($x)", _FLAGS)
        for name in ("isfinite", "isinf", "isnan", "isnormal")
    ),
    OpInfo("math.sincos", "x:FloatLike", "sin:x cos:x", f"$x {FAST} : type($x)", _FLAGS),
    OpInfo(
        "math.fpowi", "lhs:FloatLike rhs:IntLike", "result:lhs", f"$lhs , $rhs {FAST} : type($lhs) , type($rhs)", _FLAGS
    ),
    OpInfo(
        "math.ipowi",
        "lhs:result rhs:result",
        "result:IntLike",
        "$lhs , $rhs attr-dict : type($result)",
        effect=Effect.MAY_TRAP,  # zero to a negative power divides by zero
    ),
]
