"""The math dialect."""

from __future__ import annotations

from eqopt.frontend.dialects.shared import FAST, elementwise
from eqopt.frontend.syntax.opinfo import Effect, OpInfo, Price
from eqopt.frontend.syntax.properties import FASTMATH

_FLAGS = {"fastmath": FASTMATH}
_UNARY = ("operand:result", "result:FloatLike", f"$operand {FAST} : type($result)", _FLAGS)
_BINARY = ("lhs:result rhs:result", "result:FloatLike", f"$lhs , $rhs {FAST} : type($result)", _FLAGS)
_FMA = ("a:result b:result c:result", "result:FloatLike", f"$a , $b , $c {FAST} : type($result)", _FLAGS)
_CLAMP = ("value:result min:result max:result", "result:FloatLike", f"$value to [ $min , $max ] {FAST} : type($result)")
_TEST = ("x:FloatLike", "result:bool(x)", "$x attr-dict : type($x)", _FLAGS)
_INTEGER = ("operand:result", "result:IntLike", "$operand attr-dict : type($result)")
_POWER = ("lhs:result rhs:result", "result:IntLike", "$lhs , $rhs attr-dict : type($result)")
_MIXED_POWER = ("lhs:FloatLike rhs:IntLike", "result:lhs", f"$lhs , $rhs {FAST} : type($lhs) , type($rhs)", _FLAGS)
_LIBRARY = (
    "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 log1p log2 sin sinh tan tanh"
)
_CHEAP, _ROUNDS = Price(1, "integer"), Price(3, "add")

RECORDS = [
    *(elementwise(f"math.{name}", *_UNARY, meaning=("library", name)) for name in _LIBRARY.split()),
    *(elementwise(f"math.{name}", *_BINARY, meaning=("library", name)) for name in ("atan2", "powf")),
    elementwise("math.rsqrt", *_UNARY, meaning=("library", "rsqrt"), price=Price(33, "divide", 13)),
    elementwise("math.sqrt", *_UNARY, meaning=("square_root",), price=Price(20, "divide", 8.5)),
    elementwise("math.absf", *_UNARY, meaning=("sign", "clear"), price=_CHEAP),
    elementwise("math.copysign", *_BINARY, meaning=("sign", "copy"), price=Price(2, "integer", 2)),
    elementwise("math.ceil", *_UNARY, meaning=("whole", "upward"), price=_ROUNDS),
    elementwise("math.floor", *_UNARY, meaning=("whole", "downward"), price=_ROUNDS),
    elementwise("math.trunc", *_UNARY, meaning=("whole", "toward_zero"), price=_ROUNDS),
    elementwise("math.roundeven", *_UNARY, meaning=("whole", "to_nearest_even"), price=_ROUNDS),
    elementwise("math.round", *_UNARY, meaning=("whole", "to_nearest_away")),
    elementwise("math.fma", *_FMA, meaning=("fused",), price=Price(4, "multiply")),
    elementwise("math.clampf", *_CLAMP, _FLAGS),
    *(elementwise(f"math.is{kind}", *_TEST, meaning=("classify", kind)) for kind in ("finite", "inf", "nan", "normal")),
    elementwise("math.absi", *_INTEGER, meaning=("absolute",), price=_CHEAP),
    elementwise("math.ctlz", *_INTEGER, meaning=("count", "leading"), price=_CHEAP),
    elementwise("math.cttz", *_INTEGER, meaning=("count", "trailing"), price=_CHEAP),
    elementwise("math.ctpop", *_INTEGER, meaning=("count", "ones"), price=_CHEAP),
    elementwise("math.ipowi", *_POWER, meaning=("power",), effect=Effect.MAY_TRAP),  # 0 to a negative power
    elementwise("math.fpowi", *_MIXED_POWER, meaning=("integer_power",)),
    OpInfo("math.sincos", "x:FloatLike", "sin:x cos:x", f"$x {FAST} : type($x)", _FLAGS, meaning=("sine_and_cosine",)),
]
