import pytest

from eqopt.frontend.errors import Source
from eqopt.frontend.parser import parse
from eqopt.frontend.printer import print_module, print_op

PROGRAM = """\
module {
  func.func @f(%a: i32, %p: i1) -> i32 {
    %x = scf.if %p -> (i32) {
      %x = arith.addi %a, %a : i32
      scf.yield %x : i32
    } else {
      %x:2 = arith.mulsi_extended %a, %a : i32
      scf.yield %x#1 : i32
    }
    cf.br ^second
  ^last:
    return %7 : i32
  ^second:
    %y = arith.muli %x, %a : i32
    %7 = arith.subi %y, %x : i32
    cf.br ^last
  }
}
"""


def read(text):
    return parse(Source("test.mlir", text))


def rename(module, name):
    for op in module.walk():
        blocks = [block for region in op.regions for block in region.blocks]
        for named in (*op.results, *blocks, *(value for block in blocks for value in block.arguments)):
            named.name = name
    return module


def test_names_are_kept():
    assert print_module(read(PROGRAM)) == PROGRAM


@pytest.mark.parametrize("name", [None, "x", "3", "x#0", "1st", "two words", "bb0"])
def test_any_wishes_give_the_same_program(name):
    again = read(print_module(rename(read(PROGRAM), name)))
    assert print_module(rename(again, None)) == print_module(rename(read(PROGRAM), None))


def test_one_op_is_printed_with_the_names_of_its_operands():
    op = next(op for op in read(PROGRAM).walk() if op.name == "arith.muli")
    assert print_op(op) == "%y = arith.muli %x, %a : i32"


def test_a_sum_that_mlir_would_misread_is_printed_flat():
    text = '"a.b"() {map = affine_map<()[a, b] -> (a + ((a floordiv b) * b - 1))>} : () -> ()'
    assert "(s0 + (s0 floordiv s1) * s1 - 1)" in print_module(read(text))


def test_an_access_that_would_be_renumbered_is_generic_only_on_request():
    module = read("""func.func @f(%m: memref<4x4xf32>, %i: index, %j: index) {
      %x = "affine.load"(%m, %i, %j) <{map = affine_map<(i, j) -> (j, i)>}> : (memref<4x4xf32>, index, index) -> f32
      return }""")
    assert "affine.load %m[%j, %i]" in print_module(module)
    assert '"affine.load"(%m, %i, %j)' in print_module(module, exact=True)


def test_a_long_table_is_printed_in_hex(llvm):
    text = f'"a.b"() {{x = dense<{list(range(-1, 5000))}> : tensor<5001xi16>}} : () -> ()'
    printed = print_module(read(text))
    assert 'dense<"0xFFFF00000100' in printed
    assert llvm.generic(printed) == llvm.generic(text)


def test_a_malformed_op_is_printed_in_generic_form():
    op = next(op for op in read(PROGRAM).walk() if op.name == "arith.muli")
    op.operands.pop()
    assert print_op(op) == '%y = "arith.muli"(%x) : (i32) -> i32'
