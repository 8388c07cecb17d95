import math

import pytest

import eqopt
from eqopt.extract.plugins import CostModel, PricedOp
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.text.parser import parse
from eqopt.options import Options
from eqopt.pipeline import Optimizer
from eqopt.pricing import module_cost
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


def places(body, arguments="%m: memref<8x16xf32>"):
    """What the model is told of each op when the whole function is priced."""
    seen = []

    class Listener(CostModel):
        def cost(self, op):
            seen.append(op)
            return 1

    text = f"func.func @f({arguments}, %x: f32, %n: index) {{ {body} return }}"
    module_cost(parse(Source("in.mlir", text)), Optimizer(Options(cost=Listener(), rules=())))
    return seen


@pytest.mark.parametrize(
    ("type_", "subscripts", "strides"),
    [
        ("8x16xf32", "%i, %j", (2, 16)),
        ("16x16xf32", "%j, %i", (32, 1)),
        ("8x16xf32", "7 - %i, 3", (0, -16)),
        ("8x16xf32", "%i, %j floordiv 4", (None, 16)),
        ("?x?xf32", "%i, %j", (2, None)),
        ("?x?xf32", "symbol(%n), %i + %j", (2, 1)),
        ("8x16xf32, strided<[100, 3]>", "%i, %j", (6, 100)),
        ("8x16xf32, affine_map<(a, b) -> (b, a)>", "%i, 0", (0, None)),
    ],
)
def test_a_cost_model_sees_strides_and_trips(type_, subscripts, strides):
    store = f"affine.store %x, %m[{subscripts}] : memref<{type_}>"
    seen = places(f"affine.for %i = 0 to 7 {{ affine.for %j = 0 to 16 step 2 {{ {store} }} }}", f"%m: memref<{type_}>")
    assert [(op.name, op.trips, op.loop_trips, op.strides) for op in seen if op.name.startswith("affine.")] == [
        ("affine.store", None, (8, 7), strides),
        ("affine.for", 8, (7,), ()),
        ("affine.for", 7, (), ()),
    ]


def test_strides_in_tiles_of_vectors_and_through_a_table():
    body = """%c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c4 = arith.constant 4 : index
      scf.for %t = %c0 to %n step %c4 {
        %end = arith.addi %t, %c4 : index
        scf.for %i = %t to %end step %c1 {
          %k = memref.load %table[%i] : memref<?xindex>
          %v = vector.load %m[%i, %c0] : memref<8x16xf32>, vector<4xf32>
          memref.store %x, %m[%c0, %k] : memref<8x16xf32>
        }
      }"""
    seen = places(body, "%m: memref<8x16xf32>, %table: memref<?xindex>")
    assert {op.name: (op.loop_trips, op.strides) for op in seen if op.strides} == {
        "memref.load": ((4, 25), (1, 4)),
        "vector.load": ((4, 25), (16, 64)),
        "memref.store": ((4, 25), (None, None)),
    }


@pytest.mark.parametrize(("minded", "outer"), [("affine.load", "%i"), ("affine.store", "%j")])
def test_strides_decide_the_order_of_loops(minded, outer):
    class Minds(CostModel):
        def cost(self, op):
            return 10 if op.name == minded and op.strides[:1] != (1,) else 1

    transpose = """func.func @f(%a: memref<32x32xf32>, %b: memref<32x32xf32>) {
      affine.for %i = 0 to 32 { affine.for %j = 0 to 32 {
        %x = affine.load %a[%i, %j] : memref<32x32xf32>
        affine.store %x, %b[%j, %i] : memref<32x32xf32>
      } }
      return }"""
    result = eqopt.optimize(transpose, Options(cost=Minds(), rules=("interchange",), assume_noalias=True))
    assert str(result.module).split("affine.for ")[1].startswith(outer)
