"""A rule file may declare an op of the vector dialect, though that has a record."""

import pytest

import eqopt

PROGRAM = """func.func @f(%a: vector<4xf32>) -> vector<4xf32> {
  %r = math.fma %a, %a, %a : vector<4xf32>
  return %r : vector<4xf32>
}"""
RULES = """op vector.fma(a: float, b: float, c: float): float {{ cost {} means math.fma(a, b, c) }}
rule mine {{ match math.fma(a, b, c) rewrite vector.fma(a, b, c) }}"""


@pytest.mark.parametrize(("cost", "applied"), [(1, {"mine": 1}), (9, {})])
def test_its_declared_cost_holds(cost, applied):
    rules = eqopt.Source("mine.rules", RULES.format(cost))
    assert eqopt.optimize(PROGRAM, eqopt.Options(rule_files=(rules,), rules=("user",))).applied == applied
