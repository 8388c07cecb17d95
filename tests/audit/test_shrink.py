import time
from itertools import islice

import pytest

from eqopt.audit.fuzz.generate import FAMILIES, programs
from eqopt.audit.fuzz.shrink import anonymous_text, shrink
from eqopt.frontend.errors import Source
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module

NEST = """
func.func private @unused(i32)
func.func @test(%m: memref<8x8xi32> {llvm.noalias}, %n: index, %x: i32, %c: i1) -> (i32, i32) {
  %r:2 = affine.for %i = 0 to %n iter_args(%a = %x, %b = %x) -> (i32, i32) {
    affine.for %j = 0 to 7 {
      %v = affine.load %m[%i, %j + 1] : memref<8x8xi32>
      scf.if %c {
        %q = arith.divsi %v, %a : i32
        affine.store %q, %m[%i, %j] : memref<8x8xi32>
      }
    }
    %s = arith.addi %a, %b overflow<nsw> : i32
    affine.yield %s, %a : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}
"""

GRAPH = """
func.func @test(%k: i32, %x: i32) -> i32 {
  cf.switch %k : i32, [default: ^a(%x : i32), 0: ^b(%x, %k : i32, i32), 1: ^a(%k : i32)]
^a(%p: i32):
  %c = arith.cmpi eq, %p, %k : i32
  cf.cond_br %c, ^b(%p, %p : i32, i32), ^end(%p : i32)
^b(%q: i32, %r: i32):
  %d = arith.divsi %q, %r : i32
  cf.br ^end(%d : i32)
^end(%e: i32):
  return %e : i32
}
"""


def read(text):
    return parse(Source("test.mlir", text))


def names(module):
    return [op.name for op in module.walk()]


def having(name):
    return lambda module: name in names(module)


@pytest.mark.parametrize("text", [NEST, GRAPH], ids=["nest", "graph"])
def test_only_what_the_failure_needs_is_left(text):
    small = shrink(read(text), having("arith.divsi"))
    assert names(small) == ["builtin.module", "func.func", "arith.divsi", "func.return"]


def test_a_loop_that_is_needed_is_made_plain():
    text = print_module(shrink(read(NEST), lambda module: {"affine.for", "affine.load"} <= set(names(module))))
    assert text.count("affine.for") == 1
    assert "memref<1x1xi32>" in text
    assert not any(mark in text for mark in ("iter_args", "noalias", "+ 1", "->"))


def test_a_switch_that_is_needed_loses_its_operands():
    small = shrink(read(GRAPH), having("cf.switch"))
    assert [len(op.operands) for op in small.walk() if op.name == "cf.switch"] == [1]


def test_the_given_module_is_not_changed():
    module = read(NEST)
    before = print_module(module)
    shrink(module, having("scf.if"))
    assert print_module(module) == before


def test_nothing_is_tried_after_the_deadline():
    module = read(NEST)
    assert shrink(module, lambda _: pytest.fail("tried"), time.monotonic()) is module


def test_a_long_function_takes_few_tries():
    lines = [f'%v{n + 1} = "{"x.bad" if n == 150 else "x.good"}"(%v{n}) : (i32) -> i32' for n in range(400)]
    module = read("func.func @f(%v0: i32) -> i32 {\n" + "\n".join(lines) + "\nreturn %v400 : i32\n}")
    tries = []
    small = shrink(module, lambda module: tries.append(1) or "x.bad" in names(module))
    assert "x.good" not in names(small)
    assert len(tries) < 60


def test_a_generic_loses_operands_results_and_elements():
    maps = ", ".join(["affine_map<(i) -> (i)>"] * 4)
    text = f"""func.func @f(%t: !T, %u: !T) -> (!T, !T) {{
      %r:2 = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}
          ins(%t, %u : !T, !T) outs(%t, %u : !T, !T) {{
      ^bb0(%a: i8, %b: i8, %c: i8, %d: i8):
        %p = arith.muli %a, %b : i8
        linalg.yield %c, %p : i8, i8
      }} -> (!T, !T)
      return %r#0, %r#1 : !T, !T
    }}""".replace("!T", "tensor<9xi8>")
    small = shrink(read(text), lambda module: "linalg.generic" in names(module))
    (generic,) = [op for op in small.walk() if op.name == "linalg.generic"]
    assert [str(value.type) for value in (*generic.operands, *generic.results)] == ["tensor<1xi8>"] * 2


def test_every_candidate_is_valid_to_mlir_opt(llvm):
    candidates = []

    def sometimes(module):
        candidates.append(print_module(module))
        return len(candidates) % 4 == 0

    for text in islice(programs(seed=3), len(FAMILIES)):
        shrink(read(text), sometimes)
    assert len(candidates) > 100
    llvm.opt("// -----\n".join(candidates), "--split-input-file")


def test_names_do_not_show_in_the_anonymous_text():
    assert anonymous_text(read(GRAPH)) == anonymous_text(read(GRAPH.replace("%p", "%other").replace("^a", "^z")))
