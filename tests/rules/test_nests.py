"""The rules that cut nests up give the right result at every size, short and empty loops included."""

import pytest

from eqopt import Options, optimize
from support.optimizing import counterexamples

M = "memref<12x12xi32>"
SIZES = [0, 1, 3, 4, 6, 7, 9, 11]

SOLVER = f"""affine.for %i = 1 to SIZE {{
  %start = affine.load %m[11, %i] : {M}
  %rest = affine.for %k = 2 to affine_map<(d) -> (d)>(%i) iter_args(%acc = %start) -> i32 {{
    %a = affine.load %m[%i, %k] : {M}
    %x = affine.load %m[0, %k] : {M}
    %p = arith.muli %a, %x : i32
    %next = arith.subi %p, %acc : i32
    affine.yield %next : i32
  }}
  affine.store %rest, %m[0, %i] : {M}
}}"""
SWEEP = f"""affine.for %i = 1 to 11 {{
  affine.for %j = 1 to SIZE {{
    %a = affine.load %m[%i - 1, %j + 1] : {M}
    %b = affine.load %m[%i, %j - 1] : {M}
    %r = arith.subi %a, %b : i32
    affine.store %r, %m[%i, %j] : {M}
  }}
}}"""
SCALAR = f"""%w = memref.alloca() : memref<i32>
%one = arith.constant 1 : i32
affine.store %one, %w[] : memref<i32>
affine.for %k = 0 to SIZE {{
  %a = affine.load %m[1, %k] : {M}
  %old = affine.load %w[] : memref<i32>
  %new = arith.subi %a, %old : i32
  affine.store %new, %w[] : memref<i32>
}}
%r = affine.load %w[] : memref<i32>
affine.store %r, %m[0, 0] : {M}"""
PIVOT = f"""affine.for %k = 0 to 12 {{
  affine.for %j = 0 to 12 {{
    %a = affine.load %m[SIZE, %k] : {M}
    %b = affine.load %m[SIZE, %j] : {M}
    %r = arith.subi %b, %a : i32
    affine.store %r, %m[SIZE, %j] : {M}
  }}
}}"""
ELIMINATION = f"""affine.for %k = 0 to 12 {{
  affine.for %j = affine_map<(d) -> (d + 1)>(%k) to SIZE {{
    %a = affine.load %m[0, %k] : {M}
    %b = affine.load %m[0, %j] : {M}
    %r = arith.subi %b, %a : i32
    affine.store %r, %m[0, %j] : {M}
  }}
}}"""


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("force", "body"),
    [
        ("jam-triangle=4", SOLVER),
        (
            "carry-in-cell",
            SOLVER.replace("%m[0, %i]", "%m[10, 0]").replace("SIZE", "SIZE step 2").replace("%m[%i,", "%m[1,"),
        ),
        ("jam-skewed=4", SWEEP),
        ("carry-scalar", SCALAR),
        ("split-at-store", PIVOT),
        ("guard-loop", ELIMINATION),
    ],
    ids=lambda value: value.split()[0],
)
def test_rule_applies_and_keeps_the_result(force, body, size):
    text = f"func.func @f(%m: {M}) {{\n{body.replace('SIZE', str(size))}\nreturn\n}}"
    rules = ("hoist-load",) if force == "guard-loop" else ("none",)
    result = optimize(text, Options(rules=rules, force=(force,), max_rounds=1))
    assert force.partition("=")[0] in result.applied
    assert not counterexamples(text, str(result.module), tests=5)


def test_a_guarded_loop_loses_its_invariant_load():
    text = f"func.func @f(%m: memref<300x300xi32>) {{\n{ELIMINATION.replace('SIZE', '300')}\nreturn\n}}"
    text = text.replace(M, "memref<300x300xi32>").replace("to 12", "to 300")
    assert set(optimize(text, Options(rules=("hoisting",))).applied) == {"guard-loop", "hoist-load"}
