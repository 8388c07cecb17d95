"""A rule file may declare an op of the tensor dialects as its own, though eqopt has a record of it."""

from eqopt.frontend.errors import Source
from eqopt.frontend.text.printer import print_module
from eqopt.options import Options
from eqopt.pipeline import Optimizer
from support.optimizing import module

RULES = """
op tensor.bitcast(x: any): any { cost 5 }

rule bitcast-twice {
  match   tensor.bitcast(tensor.bitcast(x))
  rewrite x
}
"""
PROGRAM = """
func.func @f(%t: tensor<4xf32>) -> tensor<4xf32> {
  %bits = "tensor.bitcast"(%t) : (tensor<4xf32>) -> tensor<4xi32>
  %back = "tensor.bitcast"(%bits) : (tensor<4xi32>) -> tensor<4xf32>
  return %back : tensor<4xf32>
}
"""


def test_a_rule_on_a_declared_tensor_op_fires():
    optimizer = Optimizer(Options(rule_files=(Source("my.rules", RULES),), rules=("user",)))
    assert "bitcast" not in print_module(optimizer.run(module(PROGRAM)).module)
