"""The summary of each nest that opens `eqopt explain`."""

import json
from pathlib import Path

from support.explaining import DIVISIONS, explained
from support.optimizing import census

MATMUL = (Path(__file__).parents[3] / "examples" / "matmul.mlir").read_text()
TWO = """func.func @f(%a: memref<4096xi32>, %n: i32) {
  affine.for %i = 0 to 4096 { affine.store %n, %a[%i] : memref<4096xi32> }
  affine.for %i = 0 to 4096 {
    %x = affine.load %a[%i] : memref<4096xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %a[%i] : memref<4096xi32>
  }
  return
}"""


def chain(nest):
    return [step.rule for step in nest.steps if step.on_loops]


def test_the_chain_has_each_rule_in_its_order():
    explanation = explained(MATMUL, assume_noalias=True)
    (nest,) = explanation.nests
    assert list(dict.fromkeys(chain(nest)))[:3] == ["distribute", "interchange-rectangle", "unroll-jam"]
    assert nest.cost_after < nest.cost_before / 2
    assert explanation.text().startswith("in.mlir:5:3: nest: in @matmul: cost ")


def test_runners_up_are_code_with_prices():
    (nest,) = explained(MATMUL, assume_noalias=True).nests
    assert nest.runners_up
    for each in nest.runners_up:
        assert census(each.code)["loops"] and each.code != nest.code and each.cost > 0


def test_a_versioned_nest_tells_of_the_draft_that_was_kept():
    (nest,) = explained(MATMUL).nests
    assert chain(nest)[0] == "version-nests" and "interchange-rectangle" in chain(nest)


def test_nests_that_a_rule_joins_share_a_summary():
    (nest,) = json.loads(explained(TWO).json())["nests"]
    assert (nest["line"], [place["line"] for place in nest["joined"]]) == (2, [3])
    assert nest["steps"][0]["rule"] == "fuse-loops" and census(nest["code"])["loops"] == 1


def test_a_nest_that_stays_says_so():
    assert [nest.message.endswith("no rule taken") for nest in explained(TWO, rules=()).nests] == [True, True]


def test_code_without_loops_has_no_summary():
    assert explained(DIVISIONS).nests == []
