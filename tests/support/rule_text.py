"""What must hold of the rule language on any text at all."""

from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.text.parser import parse
from eqopt.options import Options
from eqopt.pipeline import Optimizer

PROGRAM = """
func.func @f(%x: i32, %y: i32, %f: f32, %m: memref<8xi32>, %n: memref<8x8xf32>, %c: i1) -> (i32, f32) {
  %c8 = arith.constant 8 : i32
  %two = arith.constant 2.0 : f32
  %a = arith.addi %x, %c8 : i32
  %b = arith.muli %a, %y : i32
  %q = arith.divui %b, %c8 : i32
  %k = arith.addi %c8, %c8 : i32
  %g = arith.mulf %f, %two : f32
  %r = affine.for %i = 0 to 8 iter_args(%s = %q) -> i32 {
    %v = affine.load %m[%i] : memref<8xi32>
    %t = arith.addi %s, %v : i32
    affine.store %t, %m[%i] : memref<8xi32>
    affine.yield %t : i32
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to affine_map<(d0) -> (d0 + 1)>(%i) { affine.store %g, %n[%i, %j] : memref<8x8xf32> }
  }
  scf.if %c {
    affine.store %k, %m[0] : memref<8xi32>
    affine.store %x, %m[0] : memref<8xi32>
  }
  return %r, %g : i32, f32
}"""


def run_rules(text):
    """Forces the rules on a program that has something for most of them."""
    options = Options(rule_files=(Source("my.rules", text),), rules=(), force=("user",), max_rounds=1, max_nodes=2000)
    return Optimizer(options).run(parse(Source("in.mlir", PROGRAM)))


def check_any_rules(text):
    """The rules run, or give an error that points into their file."""
    try:
        run_rules(text)
    except InputError as error:
        assert str(error).startswith("my.rules:")
