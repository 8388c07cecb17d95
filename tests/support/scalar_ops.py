"""Every pure scalar op with a spread of types and flags, and edge values to feed it."""

import itertools
import math
import random

from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.attributes import INTEGER_PREDICATES, FlagsAttr, IntegerAttr, OpaqueAttr, UnitAttr
from eqopt.frontend.ir.floats import from_float, to_float
from eqopt.frontend.ir.types import F16, F32, F64, I1, I8, I32, I64, INDEX, FloatType
from eqopt.frontend.semantics.meaning.scalars import Signature

FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.5, -1.5, 0.1, 3.0, 127.5, 128.0, -128.5, 256.0, 2049.0, 65520.0]
FLOATS += [2.0**31, 2.0**63, 1e30, -1e300, math.inf, -math.inf, math.nan]


def edges(type_):
    top = 1 << (type_.width - 1)
    if isinstance(type_, FloatType):
        return [1, *(from_float(x, type_) for x in FLOATS)]
    numbers = (0, 1, 2, 7, -1, -2, -7, top, top - 1, top + 1, type_.width, type_.width - 1, (1 << 53) + (1 << 29) + 1)
    return sorted({n % (2 * top) for n in numbers})


def samples(op, count, extra=()):
    everything = list(itertools.product(*([*edges(type_), *extra] for type_ in op.operand_types)))
    return random.Random(op.name).sample(everything, min(count, len(everything)))


def canonical(scalar, type_):
    """One name for all NaNs."""
    is_nan = isinstance(type_, FloatType) and isinstance(scalar, int) and math.isnan(to_float(scalar, type_))
    return "nan" if is_nan else scalar


def _same(names, type_, count, properties=None):
    return [Signature(name, properties or {}, [type_] * count, [type_]) for name in names]


def _named(dialect, names):
    return [f"{dialect}.{name}" for name in names.split()]


def _integer_ops(t):
    binary = "addi subi muli andi ori xori divui divsi ceildivui ceildivsi floordivsi remui remsi shli shrui shrsi"
    ops = _same(_named("arith", binary + " minsi maxsi minui maxui"), t, 2)
    ops += _same(_named("math", "absi ctlz cttz ctpop"), t, 1)
    ops += _same(_named("arith", "divui divsi shrui shrsi"), t, 2, {"isExact": UnitAttr()})
    for flag in ("nsw", "nuw"):
        flags = {"overflowFlags": FlagsAttr("overflow", frozenset([flag]))}
        ops += _same(_named("arith", "addi subi muli shli"), t, 2, flags)
        ops += [Signature("arith.trunci", flags, [t], [I8])] * (t.width > 8)
    ops += [Signature("arith.cmpi", {"predicate": IntegerAttr(k, I64)}, [t, t], [I1]) for k in range(10)]
    ops += [Signature(name, {}, [t, t], [t, t]) for name in _named("arith", "mulsi_extended mului_extended")]
    ops += [Signature("arith.addui_extended", {}, [t, t], [t, I1]), Signature("arith.select", {}, [I1, t, t], [t])]
    for name in _named("arith", "index_cast index_castui") + _named("index", "casts castu"):
        ops += [Signature(name, {}, [t], [INDEX]), Signature(name, {}, [INDEX], [t])]
    return ops + [Signature(name, {}, [t], [I64]) for name in _named("arith", "extsi extui") if t != I64]


def _float_ops(t):
    ops = _same([*_named("arith", "addf subf mulf divf remf maximumf minimumf maxnumf minnumf"), "math.copysign"], t, 2)
    ops += _same(["arith.negf", *_named("math", "absf sqrt ceil floor trunc round roundeven")], t, 1)
    ops += _same(["math.fma"], t, 3)
    for flag in ("nnan", "ninf"):
        ops += _same(_named("arith", "mulf maxnumf"), t, 2, {"fastmath": FlagsAttr("fastmath", frozenset([flag]))})
    ops += [Signature("arith.cmpf", {"predicate": IntegerAttr(k, I64)}, [t, t], [I1]) for k in range(16)]
    ops += [Signature(name, {}, [t], [I1]) for name in _named("math", "isnan isinf isfinite isnormal")]
    for integer in (I8, I64):
        ops += [Signature(name, {}, [t], [integer]) for name in _named("arith", "fptosi fptoui")]
        ops += [Signature(name, {}, [integer], [t]) for name in _named("arith", "sitofp uitofp")]
    return ops


def all_ops():
    ops = [op for t in (I1, I8, I64) for op in _integer_ops(t)] + [op for t in (F16, F32, F64) for op in _float_ops(t)]
    ops += _same(
        [name for name, info in OPS.items() if info.operands == "lhs:index rhs:index" and not info.predicate], INDEX, 2
    )
    for predicate in INTEGER_PREDICATES:
        ops.append(
            Signature("index.cmp", {"pred": OpaqueAttr(f"#index<cmp_predicate {predicate}>")}, [INDEX] * 2, [I1])
        )
    ops += [Signature("arith.truncf", {"roundingmode": IntegerAttr(k, I32)}, [F32], [F16]) for k in range(5)]
    ops += [Signature("arith.truncf", {}, [F64], [F32]), Signature("arith.extf", {}, [F16], [F64])]
    return [*ops, Signature("arith.bitcast", {}, [I32], [F32])]
