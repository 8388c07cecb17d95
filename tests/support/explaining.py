"""Programs and a shorthand for the tests of `eqopt explain`."""

from eqopt.explain.run import explain
from eqopt.frontend.errors import Source
from eqopt.frontend.text.parser import parse
from eqopt.options import Options
from eqopt.pipeline import Optimizer

SHIFT = """rule to-shift {
  match   arith.divui(x, C)
  where   power-of-two: is_pow2(C)
  rewrite arith.shrui(x, log2(C))
}
"""
DIVISIONS = """func.func @f(%x: i32, %y: i32) -> (i32, i32, i32) {
  %c6 = arith.constant 6 : i32
  %c8 = arith.constant 8 : i32
  %a = arith.divui %x, %c8 : i32
  %b = arith.divui %x, %c6 : i32
  %c = arith.divui %x, %y : i32
  return %a, %b, %c : i32, i32, i32
}
"""


def explained(program, own="", about=(), everything=False, **options):
    """With `own` rules, only those run unless the options say otherwise."""
    if own:
        options = {"rule_files": (Source("my.rules", own),), "rules": ("user",), **options}
    module = parse(Source("in.mlir", program))
    return explain(Optimizer(Options(**options)), [module], "in.mlir", rules=about, everything=everything)


def outline(explanation):
    return [(each.position and each.position.line, each.rule, each.status, each.guard) for each in explanation.remarks]
