import pytest

from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.ir.affine import AffineMap, Binary, Dim, Symbol
from eqopt.frontend.ir.attributes import AffineMapAttr, DenseAttr, FlagsAttr, FloatAttr, IntegerAttr, UnitAttr
from eqopt.frontend.ir.types import F32, I8, I16, I64, MemRefType, TensorType
from eqopt.frontend.syntax.attribute_parser import parse_attribute, parse_type
from eqopt.frontend.text.parser import parse, split_input
from eqopt.frontend.text.printer import print_module


def read(text):
    return parse(Source("test.mlir", text))


def in_function(line):
    return f"func.func @f(%a: i32, %n: index, %m: memref<?xf32>) {{\n{line}\nreturn\n}}"


def only_op(line):
    return list(read(in_function(line)).walk())[2]


def test_properties_are_alike_however_they_are_written():
    expected = {"overflowFlags": FlagsAttr("overflow", frozenset({"nsw"}))}
    for line in (
        "%r = arith.addi %a, %a overflow<nsw> {tag} : i32",
        "%r = arith.addi %a, %a {overflowFlags = #arith.overflow<nsw>, tag} : i32",
        '%r = "arith.addi"(%a, %a) <{overflowFlags = #arith.overflow<nsw>}> {tag} : (i32, i32) -> i32',
    ):
        op = only_op(line)
        assert (op.properties, op.attributes) == (expected, {"tag": UnitAttr()})


def test_default_properties_are_left_out():
    assert only_op("%r = arith.addi %a, %a overflow<none> : i32").properties == {}
    assert only_op("%r = memref.load %m[%n] {nontemporal = false} : memref<?xf32>").properties == {}


def test_subscripts_become_a_map():
    op = only_op("%r = affine.load %m[symbol(%n) - 1] : memref<?xf32>")
    assert op.properties == {"map": AffineMapAttr(AffineMap(0, 1, (Binary("+", Symbol(0), -1),)))}
    assert [value.name for value in op.operands] == ["m", "n"]


def test_every_op_has_a_position_and_terminators_are_explicit():
    module = read(in_function("  affine.for %i = 0 to 4 {\n}"))
    places = [(op.name, op.position.line, op.position.column) for op in module.walk()]
    assert places[2:] == [("affine.for", 2, 3), ("affine.yield", 2, 3), ("func.return", 4, 1)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("255 : i8", IntegerAttr(-1, I8)),
        ("-0x10", IntegerAttr(-16, I64)),
        ("0x7FC00001 : f32", FloatAttr(0x7FC00001, F32)),
        ("-0.0 : f32", FloatAttr(1 << 31, F32)),
        ("dense<[7, 7]> : tensor<2xi8>", DenseAttr((7,), TensorType((2,), I8))),
        ('dense<"0x0100FFFF"> : tensor<2xi16>', DenseAttr((1, 0xFFFF), TensorType((2,), I16))),
        ("affine_map<(i) -> (1 - i * 2)>", AffineMapAttr(AffineMap(1, 0, (Binary("+", 1, Binary("*", Dim(0), -2)),)))),
    ],
)
def test_attribute_values(text, expected):
    assert parse_attribute(text) == expected


def test_an_identity_layout_and_space_zero_are_no_layout_and_no_space():
    assert parse_type("memref<0 x ? x f32, affine_map<(i, j) -> (i, j)>, 0>") == MemRefType((0, None), F32)


def test_aliases_are_replaced_within_other_dialects_text():
    printed = print_module(read('#n = 4 : i8\n!t = f32\n"a.b"() {x = #a.c<#n, "#n", !t, #a.d>} : () -> ()'))
    assert '#a.c<4 : i8, "#n", f32, #a.d>' in printed


def test_line_ends_tabs_and_comments_do_not_matter():
    clean = in_function("%r = arith.constant dense<[1, 2]> : vector<2xi8>")
    messy = clean.replace("1, ", "1, // π > 3 (\n").replace(" = ", "\t=\t").replace("\n", " // é\r\n")
    assert print_module(read(messy)) == print_module(read(clean))


def test_split_parts_keep_their_line_numbers():
    first, second = split_input(Source("test.mlir", "module {}\n// -----\n\nwrong"))
    assert parse(first).name == "builtin.module"
    with pytest.raises(InputError, match=r"test\.mlir:4:1: error"):
        parse(second)


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("%r = addi %a, %a : i32", 6, "today it is 'arith.addi'"),
        ("br ^next", 1, "today it is 'cf.br'"),
        ("func @g()", 1, "today it is 'func.func'"),
        ("%r = constant 1 : i32", 6, "today it is 'arith.constant'"),
        ("%r = std.divi_signed %a, %a : i32", 6, "today it is 'arith.divsi'"),
        ("%r = llvm.freeze %a : i32", 6, "'llvm.freeze'.*--mlir-print-op-generic"),
        ("%r = arith.mulli %a, %a : i32", 6, "did you mean 'arith.muli'"),
        ("%r = arith.addi %a %a : i32", 20, "expected ',', but found '%a'"),
        ("%r = arith.addi %a, %b : i32", 21, "%b is not defined"),
        ("%r = arith.addi %a, %a#1 : i32", 21, "%a has no result #1"),
        ("%r = arith.addi %a, %a : i64", 6, "to be i64, but it is i32"),
        ("%r = arith.cmpi slt, %a, %a : i64", 6, "%a has type i32, but is used here as i64"),
        ("%r = arith.cmpi less, %a, %a : i32", 17, "expected one of eq, ne"),
        ("%a = arith.constant 1 : i32", 1, "%a is defined twice"),
        ("%r:2 = arith.constant 1 : i32", 1, "2 results are named"),
        ("%r = arith.constant 256 : i8", 21, "out of range for i8"),
        ("%r = arith.constant 1 : f32", 21, "needs a decimal point"),
        ("%r = arith.constant dense<[1, 2]> : vector<3xi8>", 21, "do not have the shape"),
        ("%r = affine.apply #missing(%n)", 19, "alias #missing is not defined"),
        ("%r = affine.load %m[%n * %n] : memref<?xf32>", 20, "not affine"),
        ("%r = ub.poison : int", 18, "'int' is not a type"),
        ("affine.for %i = 0 to 4 step 0 {}", 1, "positive"),
        ("cf.br ^nowhere", 7, r"\^nowhere is not defined"),
        ('"a.b"(%a] : () -> ()', 9, r"expected '\)' to close the '\(' of line 2"),
        ('"a.b() : () -> ()', 1, "string is not closed"),
        ("%r = arith.constant 1 : i32;", 28, "unexpected character ';'"),
    ],
)
def test_errors_are_located(line, column, message):
    with pytest.raises(InputError, match=message) as caught:
        read(in_function(line))
    assert caught.value.position[1:] == (2, column)
