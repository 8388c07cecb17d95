"""A rule that makes one op of two keeps their discardable attributes, or does not fire."""

import pytest

from support.optimizing import census, optimized

PRINT = "vector.print %x : i8"
STORE = "affine.store %x, %m[%i] : memref<9xi8>"
BODIES = {
    "join-ifs": f"scf.if %c {{ {PRINT} }} ONE scf.if %c {{ {PRINT} }} TWO",
    "nested-ifs": f"scf.if %c {{ scf.if %d {{ {PRINT} }} TWO }} ONE",
    "coalesce": f"affine.for %i = 0 to 3 {{ affine.for %j = 0 to 3 {{ {PRINT} }} TWO }} ONE",
    "fuse-loops": f"affine.for %i = 0 to 9 {{ {STORE} }} ONE affine.for %i = 0 to 9 {{ {STORE} }} TWO",
}


@pytest.mark.parametrize("rule", BODIES)
@pytest.mark.parametrize(
    ("one", "two"), [("", ""), ("{a.x}", "{a.x}"), ("{a.x}", ""), ("", "{a.x}"), ("{a.x}", "{a.y}")]
)
def test_attributes_survive(rule, one, two):
    body = BODIES[rule].replace("ONE", one).replace("TWO", two)
    text = f"func.func @f(%c: i1, %d: i1, %x: i8, %m: memref<9xi8>) {{ {body} return }}"
    result = optimized(text, f"--rules {rule} --force {rule}")
    counts = census(result)
    assert counts["scf.if"] + counts["loops"] == (1 if one == two else 2)
    assert one in result
    assert two in result
