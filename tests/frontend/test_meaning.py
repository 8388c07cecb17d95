"""The concrete meaning of scalar ops, against MLIR's definitions and against compiled code."""

import math
import struct

import pytest

from eqopt.frontend.ir.affine import Binary, Dim, Symbol
from eqopt.frontend.ir.attributes import IntegerAttr, StringAttr
from eqopt.frontend.ir.floats import FLOAT_TYPES, from_float, to_float
from eqopt.frontend.ir.types import F16, F32, F64, I1, I8, I32, I64, INDEX, FloatType, IntegerType
from eqopt.frontend.semantics.meaning import POISON, NoMeaning, Undefined, affine_value, evaluate, is_exact
from eqopt.frontend.semantics.meaning.scalars import Signature, signed
from support.scalar_ops import all_ops, canonical, samples

LIBRARY = "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 log log2 log10 rsqrt sin sinh tan tanh"


def run(name, *operands, type_=I8, result=None, **properties):
    return evaluate(name, properties, operands, [type_] * len(operands), [result or type_])[0]


@pytest.mark.parametrize("name", ["divsi", "remsi", "ceildivsi", "floordivsi"])
@pytest.mark.parametrize("operands", [(1, 0), (1, POISON), (0x80, 0xFF), (POISON, 0xFF)])
def test_signed_division_traps(name, operands):
    with pytest.raises(Undefined):
        run(f"arith.{name}", *operands)


def test_poison_spreads_except_through_the_unchosen_side_of_a_select():
    assert run("arith.andi", POISON, 0) is POISON
    assert run("arith.shli", 1, 8) is POISON
    assert run("arith.fptosi", from_float(128.0, F32), type_=F32, result=I8) is POISON
    assert evaluate("arith.select", {}, [1, 7, POISON], [I1, I8, I8], [I8]) == (7,)


@pytest.mark.parametrize(("base", "exponent", "power"), [(3, 5, 243), (2, -1, 0), (-1, -3, 255), (0, 0, 1)])
def test_integer_power(base, exponent, power):
    assert run("math.ipowi", base % 256, exponent % 256) == power


def test_wide_types_keep_all_their_bits():
    assert run("arith.muli", 1 << 100, 3, type_=IntegerType(128)) == 3 << 100
    f128 = FLOAT_TYPES["f128"]
    one = from_float(1.0, f128)
    assert run("arith.addf", one, from_float(2.0**-112, f128), type_=f128) == one + 1
    assert run("arith.subf", one + 1, 0, type_=f128) == one + 1
    with pytest.raises(NoMeaning):
        run("math.sqrt", one, type_=f128)


@pytest.mark.parametrize(("mode", "rounded"), [(0, -2048), (1, -2050), (2, -2048), (3, -2048), (4, -2050)])
def test_truncf_rounds_a_tie_as_told(mode, rounded):
    bits = run("arith.truncf", from_float(-2049.0, F32), type_=F32, result=F16, roundingmode=IntegerAttr(mode, I32))
    assert to_float(bits, F16) == rounded


def test_a_type_without_infinity_takes_only_what_is_in_its_range():
    tiny = FLOAT_TYPES["f4E2M1FN"]
    assert to_float(run("arith.truncf", from_float(5.5, F32), type_=F32, result=tiny), tiny) == 6
    with pytest.raises(NoMeaning):
        run("arith.truncf", from_float(math.inf, F32), type_=F32, result=tiny)


def test_affine_division_rounds_down_and_needs_a_positive_divisor():
    values = [affine_value(Binary(kind, Dim(0), Symbol(0)), [-7], [2]) for kind in ("floordiv", "ceildiv", "mod")]
    assert values == [-4, -3, 1]
    with pytest.raises(Undefined):
        affine_value(Binary("mod", 1, Symbol(0)), [], [-2])


def _bits_type(type_):
    return IntegerType(type_.width) if isinstance(type_, FloatType) else type_


def _function(name, op):
    """Takes and prints bit patterns as i64."""
    lines = [f"func.func @{name}({', '.join(f'%w{k}: i64' for k in range(len(op.operand_types)))}) {{"]
    for k, type_ in enumerate(op.operand_types):
        bits = _bits_type(type_)
        cast = "index_cast" if type_ == INDEX else "bitcast" if bits == I64 else "trunci"
        lines.append(f"%b{k} = arith.{cast} %w{k} : i64 to {bits}")
        lines += [f"%f{k} = arith.bitcast %b{k} : {bits} to {type_}"] * (bits != type_)
    operands = ", ".join(f"%{'f' if isinstance(t, FloatType) else 'b'}{k}" for k, t in enumerate(op.operand_types))
    properties = ", ".join(f"{key} = {value}" for key, value in op.properties.items())
    types = [", ".join(map(str, types)) for types in (op.operand_types, op.result_types)]
    lines.append(f"%r:{len(op.result_types)} = {StringAttr(op.name)}({operands}) {{{properties}}}")
    lines.append(f": ({types[0]}) -> ({types[1]})")
    for k, type_ in enumerate(op.result_types):
        bits, value = _bits_type(type_), f"%r#{k}"
        if bits != type_:
            lines.append(f"%c{k} = arith.bitcast {value} : {type_} to {bits}")
            value = f"%c{k}"
        cast = "index_cast" if type_ == INDEX else "bitcast" if bits == I64 else "extui"
        lines += [f"%p{k} = arith.{cast} {value} : {bits} to i64", f"vector.print %p{k} : i64"]
    return "\n".join([*lines, "return }"])


def _against_native(llvm, ops, count):
    """Each defined sample, with our results and the compiled code's."""
    functions, calls, constants, cases = [], [], set(), []
    for number, op in enumerate(ops):
        functions.append(_function(f"op{number}", op))
        for operands in samples(op, count):
            try:
                ours = evaluate(op.name, op.properties, operands, op.operand_types, op.result_types)
            except Undefined:
                continue
            if POISON not in ours:
                constants.update(operands)
                values = ", ".join(f"%n{bits}" for bits in operands)
                calls.append(f"call @op{number}({values}) : ({', '.join(['i64'] * len(operands))}) -> ()")
                cases += [(op, operands, *pair) for pair in zip(op.result_types, ours, strict=True)]
    numbers = [f"%n{bits} = arith.constant {signed(bits, 64)} : i64" for bits in sorted(constants)]
    text = llvm.opt("\n".join([*functions, "func.func @main() {", *numbers, *calls, "return }"]))
    if not is_exact(ops[0].name):
        text = llvm.opt(text, "--math-expand-ops=ops=rsqrt", "--convert-math-to-libm")
    printed = [int(line) % (1 << 64) for line in llvm.run_main(text).split()]
    return [(*case, theirs) for case, theirs in zip(cases, printed, strict=True)]


def _runs_natively(op):
    """The runner may lack the helpers for f16, and MLIR does not lower these two tests to LLVM."""
    return F16 not in (*op.operand_types, *op.result_types) and op.name not in ("math.isinf", "math.isnormal")


def test_exact_ops_agree_with_compiled_code(llvm):
    cases = _against_native(llvm, list(filter(_runs_natively, all_ops())), 30)
    wrong = []
    for op, operands, type_, ours, theirs in cases:
        either_zero = "numf" in op.name and all(to_float(bits, type_) == 0 for bits in operands)
        if canonical(ours, type_) != canonical(theirs, type_) and not either_zero:
            wrong.append((op.name, str(type_), operands, ours, theirs))
    assert len(cases) > 3000
    assert wrong == []


def test_library_functions_are_close_to_compiled_code(llvm):
    ops = [Signature(f"math.{name}", {}, [F64], [F64]) for name in [*LIBRARY.split(), "expm1", "log1p"]]
    ops += [Signature(f"math.{name}", {}, [F64, F64], [F64]) for name in ("powf", "atan2")]
    assert not any(is_exact(op.name) for op in ops)
    for op, operands, _, *results in _against_native(llvm, ops, 60):
        ours, theirs = struct.unpack("2d", struct.pack("2Q", *results))
        assert math.isclose(ours, theirs, rel_tol=1e-14) or (math.isnan(ours) and math.isnan(theirs)), (op, operands)
