"""Results of loop rules are matched again in their e-graph, and copies are simplified before they are priced."""

import eqopt
from eqopt.egraph.terms import For, statements
from eqopt.frontend.errors import Source
from eqopt.observer import Observer
from eqopt.pipeline import Optimizer
from eqopt.rules.eval.chains import MOST_LINKS
from support.optimizing import census, checked, counterexamples, module

SHIFT = """rule shift-by-{0} {{
  match  {{ for i in range(low, high, 1) {{ body... }} }}
  refine {{ for k in range(low + {0}, high + {0}, 1) {{ let i = k - {0}; body... }} }}
}}
"""
COPY = """func.func @f(%a: memref<64xi32>, %b: memref<64xi32>) {
  affine.for %i = 0 to 64 {
    %x = affine.load %a[%i] : memref<64xi32>
    affine.store %x, %b[%i] : memref<64xi32>
  }
  return
}"""
DOT = """memref.global "private" constant @table : memref<8xi32> = dense<[0, 0, 0, 0, 0, 1, 0, 0]>
func.func @f(%a: memref<8xi32>) -> i32 {
  %table = memref.get_global @table : memref<8xi32>
  %zero = arith.constant 0 : i32
  %r = affine.for %i = 0 to 8 iter_args(%sum = %zero) -> i32 {
    %x = affine.load %a[%i] : memref<8xi32>
    %w = affine.load %table[%i] : memref<8xi32>
    %p = arith.muli %x, %w : i32
    %next = arith.addi %sum, %p : i32
    affine.yield %next : i32
  }
  return %r : i32
}"""


def first_round(text, stage="loops", **options):
    rounds = []
    Optimizer(eqopt.Options(max_rounds=1, **options)).run(module(text), Observer(rounds.append))
    return next(each for each in rounds if each.stage.name == stage)


def loops_offered(round_):
    targets = {target for edges in round_.saturation.graph.edges.values() for target, _ in edges}
    return [each for target in targets for each in statements(target) if isinstance(each, For)]


def shifts(*amounts):
    rules = Source("shifts.rules", "".join(map(SHIFT.format, amounts)))
    return first_round(COPY, rule_files=(rules,), rules=("user",))


def test_a_rule_that_matches_its_own_result_comes_to_an_end():
    round_ = shifts(1)
    assert round_.saturation.stop == "saturated"
    assert sorted(loop.range.lower.bits[0] for loop in loops_offered(round_)) == list(range(1, MOST_LINKS + 2))


def test_two_ways_to_one_loop_meet_in_one_class():
    round_ = shifts(1, 2)
    starts = [loop.range.lower.bits[0] for loop in loops_offered(round_)]
    assert len(starts) == len(set(starts)) and {2, 3} <= set(starts)
    ways = [target for edges in round_.saturation.graph.edges.values() for target, _ in edges]
    assert len(ways) > len(starts)


def test_three_loops_fuse_in_one_round():
    loop = """affine.for %i = 0 to 4096 {{
      %x = affine.load %a[%i] : memref<4096xi32>
      %y = arith.{} %x, %n : i32
      affine.store %y, %a[%i] : memref<4096xi32>
    }}"""
    loops = "\n".join(map(loop.format, ["addi", "muli", "xori"]))
    text = f"func.func @f(%a: memref<4096xi32>, %n: i32) {{ {loops} return }}"
    result = eqopt.optimize(text, eqopt.Options(rules=("fuse",), max_rounds=1))
    assert result.applied == {"fuse-loops": 2} and census(str(result.module))["loops"] == 1


def test_a_named_nest_is_not_confused_with_its_fused_body():
    """The guard would ask of a counter that `nest` does not have, and so find no conflict."""
    text = """func.func @f(%m: memref<2xi32>) {
      affine.for %t = 0 to 40 {
        %x = arith.index_cast %t : index to i32
        affine.for %i = 0 to 40 { affine.store %x, %m[0] : memref<2xi32> }
        affine.for %j = 0 to 40 { affine.store %x, %m[1] : memref<2xi32> }
      }
      return
    }"""
    for seed in range(6):
        options = eqopt.Options(rules=("fuse", "interchange"), extractor="random", seed=seed)
        assert not counterexamples(text, str(eqopt.optimize(text, options).module))


def test_a_dot_product_with_a_one_hot_table_is_one_load():
    counts = census(checked(DOT))
    assert (counts["loops"], counts["loads"], counts["arith.muli"], counts["arith.addi"]) == (0, 1, 0, 0)
