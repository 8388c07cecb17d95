"""What may be undefined in or on a tensor stays where the input had it."""

import pytest

from eqopt.frontend.errors import InputError
from support.optimizing import checked, module, optimized

IN_BODY = """
func.func @f(%t: tensor<?xi32>, %v: vector<2xi32>, %x: i32, %y: i32) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%t : tensor<?xi32>) {
  ^bb0(%a: i32):
    %d = arith.divsi %x, %y : i32
    USE
    %s = arith.subi %e, %a : i32
    linalg.yield %s : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}
"""
IN_BRANCH = """
func.func @f(%c: i1, %t: !T, %u: !T) -> !T {
  %r = scf.if %c -> !T {
    %s = arith.addi %t, %u : !T
    scf.yield %s : !T
  } else {
    scf.yield %t : !T
  }
  return %r : !T
}
"""


@pytest.mark.parametrize(
    "use",
    [
        "%e = arith.muli %d, %x : i32",
        "%w = vector.insert %d, %v[0] : i32 into vector<2xi32>\n"
        "%e = vector.reduction <mul>, %w : vector<2xi32> into i32",
    ],
)
def test_a_use_of_a_division_in_a_body_stays_in_the_body(use):
    before, _, inside = checked(IN_BODY.replace("USE", use)).partition("^bb0")
    assert "arith.divsi" in inside and "arith." not in before


@pytest.mark.parametrize(("type_", "moves"), [("2", True), ("?", False), ("*", False)])
def test_arithmetic_leaves_a_branch_only_if_the_shapes_must_agree(type_, moves):
    result = checked(IN_BRANCH.replace("!T", f"tensor<{type_}xi32>"), "--force if-to-select")
    assert ("scf.if" not in result) == moves


def test_no_transpose_is_without_axes():
    types, map_ = "ins(%t : tensor<i8>) outs(%u : tensor<i8>)", "affine_map<() -> ()>"
    text = "func.func @f(%t: tensor<i8>, %u: tensor<i8>) -> tensor<i8> { %r = OP  return %r : tensor<i8> }"
    body = "{ ^bb0(%a: i8, %b: i8): linalg.yield %a : i8 } -> tensor<i8>"
    copy = f"linalg.generic {{indexing_maps = [{map_}, {map_}], iterator_types = []}} {types} {body}"
    assert "transpose" not in optimized(text.replace("OP", copy), "--rules name-transpose --force name-transpose")
    with pytest.raises(InputError, match="an axis"):
        module(text.replace("OP", f"linalg.transpose {types} permutation = []"))
