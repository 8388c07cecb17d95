from contextlib import suppress

import pytest

from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.semantics.verifier import verify
from eqopt.frontend.text.parser import parse


def program(lines):
    return f"func.func @f(%a: i32, %p: i1, %n: index, %m: memref<?xf32>) {{\n{lines}\nreturn\n}}"


def subscript(definition, use="symbol(%q)"):
    return f"affine.for %i = 0 to 4 {{ {definition} %x = affine.load %m[{use}] : memref<?xf32> }}"


def view(source, op, result):
    return f"%t = memref.alloc() : memref<{source}> %v = memref.{op} : memref<{source}> to memref<{result}>"


INVALID = [
    ("%r = arith.addf %a, %a : i32", "to be a float"),
    ("%r = complex.bitcast %a : i32 to complex<f32>", "same width"),
    ('vector.print %a : i32 str "text"', "nothing else"),
    ("%r = arith.extsi %a : i32 to i8", "cannot cast i32 to i8"),
    ('%r = "arith.addi"(%a) : (i32) -> i32', "expects 2 operands"),
    ('%r = "arith.cmpi"(%a, %a) : (i32, i32) -> i1', "needs the property predicate"),
    ('%r = "arith.cmpi"(%a, %a) <{predicate = 10}> : (i32, i32) -> i1', "from 0 to 9"),
    ('%r = "arith.constant"() <{value = 1 : i8}> : () -> i32', "type of its result"),
    ('%r = "memref.alloc"(%n) <{operandSegmentSizes = array<i32: 2, 0>}> : (index) -> memref<?xf32>', "do not match"),
    (view("4xi8", "subview %t[4] [0] [1]", "0xi8, strided<[1], offset: 4>"), "reaches outside"),
    (view("4xi8", "subview %t[3] [0] [-1]", "0xi8, strided<[-1], offset: 3>"), "reaches outside"),
    (view("1x4xi8, strided<[8, 1]>", "cast %t", "1x4xi8"), "compatible layouts"),
    (view("i8, strided<[], offset: 1>", "cast %t", "i8, strided<[], offset: 2>"), "compatible layouts"),
    ("%r = memref.alloc() : memref<?xf32>", "one size for each dynamic dimension"),
    ("%r = memref.load %m[%n, %n] : memref<?xf32>", "2 subscripts for a memref of rank 1"),
    ("memref.store %a, %m[%n] : memref<?xf32>", "to be f32"),
    ("%r = memref.subview %m[2] [4] [1] : memref<?xf32> to memref<4xf32>", "offset and strides"),
    ("%t = memref.alloc() : memref<4xi8> %r = memref.subview %t[0] [5] [1] : memref<4xi8> to memref<5xi8>", "outside"),
    (
        "%r = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [2] : memref<?xf32> to memref<4xf32>",
        "offset and strides",
    ),
    (
        "%t = memref.alloc() : memref<2x3xi8> "
        "%r = memref.collapse_shape %t [[0, 1]] : memref<2x3xi8> into memref<5xi8>",
        "product",
    ),
    ("%r = memref.get_global @g : memref<f32>", "@g, which is not defined"),
    ("call @f(%a) : (i32) -> ()", "expects operands of types"),
    ("func.func private @g()", "directly in a module"),
    ("return", "must be the last op"),
    ("%r = arith.addi %a, %a : i32\n^next:", "not a terminator"),
    ("return %a : i32\n^next:", r"expects operands of types \(\)"),
    ("cf.br ^next(%a : i32)\n^next(%x: i64):", r"of types \(i64\)"),
    ("%r = arith.addi %r, %a : i32", "does not dominate"),
    ("cf.cond_br %p, ^l, ^r\n^l: %x = ub.poison : i1\ncf.br ^r\n^r: vector.print %x : i1", "does not dominate"),
    ('"a.b"() ({ module { vector.print %a : i32 } }) : () -> ()', "outside its function"),
    ("%r = scf.if %p -> i32 { scf.yield %a : i32 }", "needs an else region"),
    ("%r = scf.for %i = %n to %n step %n iter_args(%x = %a) -> i32 { scf.yield %n : index }", r"of types \(i32\)"),
    ("scf.for %i = %n to %n step %n { affine.yield }", "end in scf.yield"),
    ("affine.for %i = 0 to 4 { affine.for %j = 0 to %i {} }", "%i as an affine symbol"),
    ("scf.for %i = %n to %n step %n { %x = affine.load %m[%i] : memref<?xf32> }", "%i as an affine dimension"),
    (subscript("%q = affine.apply affine_map<()[s] -> (s)>()[%i]", "0"), "%i as an affine symbol"),
    (subscript("%q = arith.addi %i, %n : index", "%q"), "%q as an affine dimension"),
    (subscript("%q = affine.min affine_map<(d) -> (d, 3)>(%i)", "%q"), "%q as an affine dimension"),
    (subscript("%q = arith.divsi %n, %n : index"), "%q as an affine symbol"),
    (subscript("%q = arith.index_cast %a : i32 to index"), "%q as an affine symbol"),
]
VALID = [
    subscript("%q = arith.remsi %n, %n : index"),
    subscript("%two = arith.constant 2 : index %q = arith.divsi %n, %two : index"),
    subscript("%q = memref.dim %m, %i : memref<?xf32>"),
    subscript("%t = memref.alloc(%n) : memref<?xf32> %z = index.constant 0 %q = memref.dim %t, %z : memref<?xf32>"),
    subscript("%q = affine.apply affine_map<(d) -> (d + 1)>(%i)", "%q"),
    "scf.for %i = %n to %n step %n { %q = affine.apply affine_map<(d) -> (d + 1)>(%i) }",
    "return\n^unreached: %x = arith.addi %y, %y : i32\nreturn\n^other: %y = ub.poison : i32",
]


@pytest.mark.parametrize(("lines", "message"), INVALID)
def test_invalid_programs_are_refused(lines, message):
    module = parse(Source("test.mlir", program(lines)), verify=False)
    with pytest.raises(InputError, match=message) as caught:
        verify(module)
    assert caught.value.position.line >= 2


@pytest.mark.parametrize("lines", VALID)
def test_valid_programs_pass(lines):
    assert parse(Source("test.mlir", program(lines))).name == "builtin.module"


def test_mlir_agrees(llvm):
    llvm.opt("\n// -----\n".join(map(program, VALID)), "--split-input-file")
    accepted = []
    for lines, _ in INVALID:
        with suppress(AssertionError):
            llvm.opt(program(lines))
            accepted.append(lines)
    assert accepted == []


def test_symbols_are_unique():
    with pytest.raises(InputError, match=r"2:1: error: the symbol @f is defined twice"):
        parse(Source("test.mlir", "func.func private @f()\nfunc.func private @f()"))


def test_ops_need_no_position():
    module = parse(Source("test.mlir", program("%r = arith.addf %a, %a : i32")), verify=False)
    for op in module.walk():
        op.position = None
    with pytest.raises(InputError, match=r"^error: arith\.addf"):
        verify(module)
