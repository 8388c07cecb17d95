"""merge-blocks on the blocks that its guards and its steps must tell apart, and the cases of a switch."""

import pytest

import eqopt
from support.optimizing import counterexamples


def merged(left, right):
    program = f"""func.func private @next() -> i32
    func.func @f(%p: i1, %x: i32, %y: i32, %i: index, %j: index, %m: memref<64xi32>) -> i32 {{
      %four = arith.constant 4 : i32
      cf.cond_br %p, ^left, ^right
    ^left:
      {left}
      return %a : i32
    ^right:
      {right}
      return %b : i32
    }}"""
    result = eqopt.optimize(program, eqopt.Options(rules=(), force=("merge-blocks",), max_rounds=1))
    assert not counterexamples(program, str(result.module))
    return str(result.module).count("return") == 1


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("%a = arith.subi %x, %x : i32", "%b = arith.subi %x, %y : i32"),
        ("%a = arith.divsi %x, %four : i32", "%b = arith.divsi %x, %y : i32"),
        ("%a = affine.load %m[%i + 1] : memref<64xi32>", "%b = affine.load %m[%j + 1] : memref<64xi32>"),
        ("%a = affine.load %m[%i mod 4] : memref<64xi32>", "%b = affine.load %m[%j mod 8] : memref<64xi32>"),
        ("%k, %a = arith.mului_extended %x, %x : i32", "%l, %b = arith.mului_extended %y, %four : i32"),
        (
            "%k = func.call @next() : () -> i32  %a = arith.subi %k, %x : i32",
            "%l = func.call @next() : () -> i32  %b = arith.subi %l, %y : i32",
        ),
    ],
)
def test_blocks_that_differ_in_their_inputs_merge(left, right):
    assert merged(left, right)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("%a = arith.addi %x, %y overflow<nsw> : i32", "%b = arith.addi %x, %y : i32"),
        ("%a = affine.load %m[%i + 1] : memref<64xi32>", "%b = affine.load %m[%i + 2] : memref<64xi32>"),
        ("%a, %k = arith.mului_extended %x, %y : i32", "%l, %b = arith.mului_extended %x, %y : i32"),
        (
            "%k = func.call @next() : () -> i32  %a = arith.subi %k, %x : i32",
            "%l = func.call @next() : () -> i32  %b = arith.subi %x, %l : i32",
        ),
    ],
)
def test_blocks_that_differ_in_more_stay(left, right):
    assert not merged(left, right)


def test_a_discardable_attribute_gives_a_switch_no_case():
    program = """func.func @f(%x: i8, %y: i8) -> i8 {
      %c = arith.constant 5 : index
      %r = scf.index_switch %c {case_values = array<i64: 5>} -> i8
        case 2 { scf.yield %x : i8 } default { scf.yield %y : i8 }
      return %r : i8
    }"""
    assert "return %y" in str(eqopt.optimize(program).module)
