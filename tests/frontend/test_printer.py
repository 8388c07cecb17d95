import pytest

from eqopt.frontend.errors import Source
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module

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
    module = read(PROGRAM)
    next(op for op in module.walk() if op.name == "arith.muli").operands.pop()
    assert '%y = "arith.muli"(%x) : (i32) -> i32' in print_module(module)


@pytest.mark.parametrize(
    "line",
    [
        "%x = affine.load %m[%r#0, %r#1] : memref<4x4xf32>",
        "%x = affine.load %m[%r#1, %r#1] : memref<4x4xf32>",
        "affine.parallel (%i) = (0) to (symbol(%r#0) + symbol(%r#1)) {}",
        '"memref.prefetch"(%m, %n, %n) <{isDataCache = true, isWrite = false, localityHint = 3 : i32}> {mark}'
        " : (memref<4x4xf32>, index, index) -> ()",
    ],
)
def test_custom_syntax_that_mlir_cannot_read_is_not_printed(llvm, line):
    module = read(f"""func.func @f(%m: memref<4x4xf32>, %n: index) {{
      %r:2 = affine.delinearize_index %n into (4, 4) : index, index
      {line}
      return }}""")
    assert llvm.generic(print_module(module)) == llvm.generic(print_module(module, generic=True))


@pytest.mark.parametrize(
    "text",
    [
        "!f = (i32) -> i32\nfunc.func private @g() -> !f\nfunc.func @h() { %f = call @g() : () -> !f  return }",
        "#d = dense<1.0> : tensor<2xf32>\nmemref.global @a : memref<2xf32> = #d",
        'func.func @f(%a: f32) { %b = arith.truncf %a "downward" : f32 to f16  return }',
        'func.func @f(%a: f32) { "arith.negf"(%a) <{fastmath = #arith<fastmath<nsz>>}> : (f32) -> f32  return }',
        'func.func @f(%n: index) { "index.cmp"(%n, %n) <{pred = #index<cmp_predicate  eq>}> : (index, index) -> i1'
        "  return }",
    ],
)
def test_rarer_spellings_mean_what_they_do_to_mlir(llvm, text):
    assert llvm.generic(print_module(read(text))) == llvm.generic(text)
