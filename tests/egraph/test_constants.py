"""Folding gives what the lowered program gives, or leaves the op alone."""

import pytest

from support.optimizing import census, module, optimized, optimizer


def narrow(width, body):
    return f"module attributes {{dlti.dl_spec = #dlti.dl_spec<index = {width}>}} {{ {body} }}"


def returning(body, type_, arguments=""):
    return f"func.func @test({arguments}) -> {type_} {{ {body}  return %r : {type_} }}"


@pytest.mark.parametrize(
    ("width", "body", "type_", "value"),
    [
        (32, "%a = index.constant 65536  %r = index.mul %a, %a", "index", 0),
        (16, "%a = arith.constant 32767 : index  %r = arith.addi %a, %a : index", "index", -2),
        (32, "%a = index.constant -1  %r = index.castu %a : index to i64", "i64", 4294967295),
        (32, "%a = index.constant 4294967295  %r = index.casts %a : index to i64", "i64", -1),
        (24, "%a = index.constant -1  %b = index.constant 8  %r = index.shru %a, %b", "index", 65535),
        (32, "%a = arith.constant 4294967297 : i64  %r = arith.index_cast %a : i64 to index", "index", 1),
        (32, "%a = index.constant 1  %r = math.ctlz %a : index", "index", 31),
    ],
)
def test_an_index_folds_at_the_width_of_its_module(width, body, type_, value):
    for inner in (returning(body, type_), f"module {{ {returning(body, type_)} }}"):
        assert f"arith.constant {value} : {type_}" in optimized(narrow(width, inner))


@pytest.mark.parametrize(
    ("body", "type_"),
    [
        ("%i = arith.index_cast %x : i64 to index  %r = arith.index_cast %i : index to i64", "i64"),
        (
            "%i = arith.index_castui %y : i32 to index  %z = index.constant 0  %r = arith.cmpi slt, %i, %z : index",
            "i1",
        ),
    ],
)
def test_what_holds_only_at_64_bits_is_not_used(body, type_):
    function = returning(body, type_, "%x: i64, %y: i32")
    assert "index_cast" not in optimized(function)
    assert "index_cast" in optimized(narrow(32, function))
    assert "index_cast" in optimized(narrow(128, function))
    assert "index_cast" not in optimized(narrow(32, narrow(64, function)))


def test_other_types_are_still_simplified():
    function = returning("%z = arith.constant 0 : i64  %r = arith.addi %x, %z : i64", "i64", "%x: i64")
    assert census(optimized(narrow(32, function)))["arith.addi"] == 0


def test_no_trip_count_is_made_that_a_narrow_index_may_not_hold():
    nest = """func.func @test(%x: i8) {
      affine.for %i = 0 to 300 { affine.for %j = 0 to 300 { vector.print %x : i8 } }
      return
    }"""
    assert census(optimized(nest, "--force coalesce"))["loops"] == 1
    outcome = optimizer("--force coalesce").run(module(narrow(16, nest)))
    assert not outcome.chosen
    assert outcome.warnings == ["loops are not restructured where `index` has 16 bits"]


@pytest.mark.parametrize(
    ("value", "source", "op", "target", "folds"),
    [
        ("1.75", "f32", "truncf %a", "f8E8M0FNU", False),
        ("2.0", "f32", "truncf %a", "f8E8M0FNU", True),
        ("0x00", "f8E8M0FNU", "extf %a", "f32", False),
        ("4.0", "f8E8M0FNU", "extf %a", "f32", True),
        ("0.75", "f32", "truncf %a", "f4E2M1FN", False),
        ("-0.0", "f32", "truncf %a", "f4E2M1FN", False),
        ("1.5", "f32", "truncf %a", "f4E2M1FN", True),
        ("0.1", "f64", "truncf %a downward", "f32", False),
        ("0.5", "f64", "truncf %a downward", "f32", True),
        ("0.1", "f64", "truncf %a", "f32", True),
        ("1.00390625001", "f64", "truncf %a", "bf16", False),  # a tie, once it is an f32
        ("0.1", "f64", "truncf %a", "bf16", True),
        ("16842753", "i32", "sitofp %a", "bf16", False),
        ("0.1", "f32", "truncf %a", "f8E4M3FN", True),
    ],
)
def test_a_conversion_folds_only_where_every_lowering_agrees(value, source, op, target, folds):
    body = f"%a = arith.constant {value} : {source}  %r = arith.{op} : {source} to {target}"
    assert census(optimized(returning(body, target)))[f"arith.{op.split()[0]}"] == (not folds)


@pytest.mark.parametrize(
    ("type_", "values", "op"),
    [
        ("f8E8M0FNU", ("1.0", "2.0"), "arith.addf %a, %b"),
        ("bf16", ("3.0", "5.0"), "math.fma %a, %b, %b"),
        ("f32", ("0.0", "-0.0"), "arith.maxnumf %a, %b"),
    ],
)
def test_arithmetic_that_depends_on_the_lowering_stays(type_, values, op):
    body = "%a = arith.constant {} : {t}  %b = arith.constant {} : {t}  %r = {} : {t}".format(*values, op, t=type_)
    assert census(optimized(returning(body, type_)))[op.split()[0]] == 1
