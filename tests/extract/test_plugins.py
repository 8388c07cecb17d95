import math

import pytest

from eqopt.extract.plugins import CostModel, PricedOp
from eqopt.frontend.errors import InputError, Source
from support.algebra import arithmetic, function, run

TWICE = function("r = muli a 2")
LOOP = """
func.func @f(%m: memref<4xf32>, %x: f32) {
  %half = arith.constant 0.5 : f32
  affine.for %i = 0 to 2 {
    %y = affine.load %m[%i] : memref<4xf32>
    %z = arith.mulf %y, %half : f32
    affine.store %z, %m[%i] : memref<4xf32>
  }
  return
}
"""


class Table(CostModel):
    def __init__(self, costs, counts_trips=True):
        self.costs, self.counts_trips, self.seen = costs, counts_trips, set()

    def cost(self, op):
        self.seen.add(op)
        return self.costs.get(op.name, 1)


def test_a_cost_model_decides_among_values():
    assert arithmetic(run(TWICE, cost=Table({"arith.muli": 5}))[0].module) == {"addi": 1}
    assert arithmetic(run(TWICE, cost=Table({"arith.addi": 5}))[0].module) == {"muli": 1}


def test_a_cost_model_decides_among_loops():
    def loops_left(model):
        return sum(op.name == "affine.for" for op in run(LOOP, rules=("unroll",), cost=model)[0].module.walk())

    assert loops_left(Table({})) == 0
    assert loops_left(Table({}, counts_trips=False)) == 1


def test_a_cost_model_sees_types_and_constants():
    model = Table({})
    run(LOOP, rules=("unroll",), cost=model)
    product = PricedOp(name="arith.mulf", operand_types=("f32", "f32"), result_types=("f32",), constants=(None, 0.5))
    assert product in model.seen
    assert {op.constants for op in model.seen if op.name == "affine.for"} >= {(0, 2, 1)}
    assert {op.result_types for op in model.seen if op.name == "affine.load"} == {("f32",)}


@pytest.mark.parametrize("cost", [-1, math.nan, math.inf, None, "1"])
def test_a_bad_cost_is_refused(cost):
    with pytest.raises(InputError, match=r"the cost model gave .* for arith\.muli"):
        run(TWICE, cost=Table({"arith.muli": cost}))


def test_a_cost_model_must_be_an_instance():
    with pytest.raises(InputError, match="instance"):
        run(TWICE, cost=Table)


def prefer(op):
    def extract(graph):
        return {class_: k for class_, nodes in graph.classes.items() for k, node in enumerate(nodes) if node.op == op}

    return extract


def test_an_extractor_decides():
    assert arithmetic(run(TWICE, extractor=prefer("arith.addi"))[0].module) == {"addi": 1}
    assert arithmetic(run(TWICE, extractor=prefer("arith.muli"))[0].module) == {"muli": 1}


def test_a_class_that_is_left_out_takes_the_greedy_node():
    outcome, _ = run(TWICE, extractor=lambda graph: {}, cost=Table({"arith.muli": 5}))
    assert arithmetic(outcome.module) == {"addi": 1}


def test_an_extractor_cannot_undo_a_forced_rule():
    assert arithmetic(run(TWICE, extractor=prefer("arith.muli"), force=("double",))[0].module) == {"addi": 1}


def test_a_cycle_is_refused():
    rules = Source("x.rules", "rule twice-negated { match arith.subi(0, arith.subi(0, x)) rewrite x }")
    text = function("n = subi 0 a\nr = subi 0 n")
    with pytest.raises(InputError, match="cycle"):
        run(text, rule_files=(rules,), extractor=prefer("arith.subi"))


@pytest.mark.parametrize(
    "extractor",
    [lambda graph: None, lambda graph: {-1: 0}, lambda graph: {graph.roots[0]: 9}, lambda graph: {graph.roots[0]: "0"}],
)
def test_a_choice_of_no_node_is_refused(extractor):
    with pytest.raises(InputError, match="the extractor"):
        run(TWICE, extractor=extractor)
