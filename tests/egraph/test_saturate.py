import pytest

import eqopt
from eqopt.frontend.text.printer import print_module
from eqopt.observer import Observer
from support.optimizing import counterexamples, module, optimizer

SUM = """func.func @f(%a: i32, %b: i32) -> i32 {
  %s = arith.addi %a, %b : i32
  return %s : i32
}"""


def with_rule(text, **more):
    return eqopt.Options(rules=("user",), rule_files=(eqopt.Source("mine.rules", text),), **more)


def test_a_rule_that_grows_without_end_stops_at_the_node_budget():
    rule = "rule grow { match arith.addi(x, y) rewrite arith.addi(arith.addi(x, 1), arith.addi(y, -1)) }"
    result = eqopt.optimize(SUM, with_rule(rule, max_nodes=500, max_iterations=10_000))
    assert "node budget" in result.warnings[0]
    assert not counterexamples(SUM, str(result.module))


def test_two_constants_in_one_class_name_the_rule():
    text = SUM.replace("%s = arith.addi %a, %b", "%c = arith.constant 3 : i32\n%s = arith.addi %c, %c")
    rules = "rule one { match arith.addi(A, B) rewrite A }\nrule two { match arith.addi(A, B) rewrite A + B }"
    with pytest.raises(eqopt.InternalError, match="rule one or two equated two different constants"):
        eqopt.optimize(text, with_rule(rules))


def test_naive_evaluation_finds_the_same_program(examples):
    for path in examples:
        run = optimizer("--assume-noalias").run
        results = [run(module(path.read_text()), Observer(seminaive=each)).module for each in (True, False)]
        assert print_module(results[0]) == print_module(results[1])
