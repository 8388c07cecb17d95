"""Products become register tiles under a target, and compute what they did."""

import re
from random import Random

import pytest

import eqopt
from eqopt.audit.semantics.interpreter import Ending, Inputs, Interpreter
from eqopt.audit.semantics.interpreter.behaviour import Storage, Window
from eqopt.frontend.ir.types import F32
from support.optimizing import census, module, optimized, optimizer

TILING = "--assume-noalias --rules register-tiling,distribute"
STEP = """%x = {0}.load %a[%i, %k] : {1}
  %y = {0}.load %b[{4}] : {2}
  %z = {0}.load %c[%i, %j] : {3}
  %p = arith.mulf %x, %y : f32
  %s = arith.addf %z, %p : f32
  {0}.store %s, %c[%i, %j] : {3}"""


def shapes(m, n, k, transposed):
    return (m, k), (n, k) if transposed else (k, n), (m, n)


def product(m, n, k, order="ijk", dialect="affine", transposed=False):
    """A size may be "?"."""
    types = [f"memref<{rows}x{columns}xf32>" for rows, columns in shapes(m, n, k, transposed)]
    step = " step %one" * (dialect == "scf")
    loops = [f"{dialect}.for %{name} = %zero to %{name}s{step} {{" for name in order]
    body = STEP.format("memref" if step else "affine", *types, "%j, %k" if transposed else "%k, %j")
    return f"""func.func @f(%a: {types[0]}, %b: {types[1]}, %c: {types[2]}) {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %is = memref.dim %c, %zero : {types[2]}
      %js = memref.dim %c, %one : {types[2]}
      %ks = memref.dim %a, %one : {types[0]}
      {" ".join(loops)} {body} }} }} }}
      return
    }}"""


def fixed(m, n, k, **how):
    text = product(m, n, k, **how)
    for name, size in zip("ijk", (m, n, k), strict=True):
        text = re.sub(rf"(%{name}s = )memref.dim.*", rf"\1arith.constant {size} : index", text)
    return text


def run(text, sizes):
    random = Random(0)  # floats from 1 to 2 with all their digits, so that any other order of a sum shows
    storages = [Storage(F32, tuple(0x3F800000 | random.getrandbits(23) for _ in range(r * c))) for r, c in sizes]
    windows = [Window(k, 0, r * c, 0, (r, c), (c, 1)) for k, (r, c) in enumerate(sizes)]
    behaviour = Interpreter(module(text)).run("f", Inputs(tuple(windows), tuple(storages)))
    assert behaviour.ending is Ending.RETURNS
    return dict(behaviour.scalars())


@pytest.mark.parametrize(
    ("target", "how"),
    [
        ("sse2", {}),
        ("neon", {"order": "ikj"}),
        ("avx2", {"transposed": True}),
        ("avx512", {"dialect": "scf"}),
    ],
)
def test_a_product_with_remainders_is_tiled_and_exact(target, how):
    text, sizes = fixed(13, 67, 9, **how), shapes(13, 67, 9, how.get("transposed"))
    result = optimized(text, f"{TILING} --target {target} --disable vectorize")
    counts = census(result)
    assert counts["vector.store"] and counts["carried"] >= 4
    assert counts["memref.alloc"] == counts["memref.dealloc"] and bool(counts["memref.alloc"]) == ("transposed" in how)
    assert run(result, sizes) == run(text, sizes)


TRIANGLES = {
    "strip-mine-lower": "0 to affine_map<(i) -> (i + 1)>(%i)",
    "strip-mine-upper": "affine_map<(i) -> (i + 1)>(%i) to SIZE",
}


@pytest.mark.parametrize("rule", TRIANGLES)
@pytest.mark.parametrize("transposed", [False, True])
def test_a_triangular_product_is_tiled_and_exact(rule, transposed):
    text = fixed(53, 53, 12, transposed=transposed).replace("%zero to %js", TRIANGLES[rule].replace("SIZE", "53"))
    result = eqopt.optimize(text, eqopt.Options(assume_noalias=True, target="sse2", rules=("register-tiling",)))
    assert {rule, "register-tile"} <= result.applied.keys()
    sizes = shapes(53, 53, 12, transposed)
    assert run(str(result.module), sizes) == run(text, sizes)


@pytest.mark.parametrize(
    ("flags", "is_fused"),
    [("--target avx2 --fast-math", True), ("--target avx2", False), ("--target sse2 --fast-math", False)],
)
def test_a_tile_fuses_its_multiply_adds_where_it_may_and_can(flags, is_fused):
    assert bool(census(optimized(fixed(12, 32, 32), f"--assume-noalias {flags}"))["math.fma"]) == is_fused


@pytest.mark.parametrize("how", [{}, {"dialect": "scf", "transposed": True}])
def test_dynamic_sizes_end_in_a_masked_strip(how):
    text = product("?", "?", "?", **how)
    result = optimized(text, f"{TILING} --target sse2")
    assert census(result)["vector.maskedstore"] and census(result)["vector.store"]
    for m, n, k in [(7, 11, 3), (6, 8, 1), (1, 1, 2), (0, 9, 2), (3, 0, 2), (7, 9, 0)]:
        sizes = shapes(m, n, k, how.get("transposed"))
        assert run(result, sizes) == run(text, sizes), (m, n, k)


def test_a_sum_is_carried_through_all_its_loops():
    text = fixed(8, 8, 18).replace(
        "affine.for %k = %zero to %ks {", "affine.for %q = 0 to 2 { affine.for %k = 0 to 9 {"
    )
    text = text.replace("%k]", "%q * 9 + %k]").replace("[%k", "[%q * 9 + %k").replace("} } }", "} } } }")
    result = optimized(text, f"{TILING} --target sse2")
    loops = [op for op in module(result).walk() if op.name == "affine.for" and op.results]
    assert any(outer is not inner and inner in outer.walk() for outer in loops for inner in loops)
    assert run(result, shapes(8, 8, 18, False)) == run(text, shapes(8, 8, 18, False))


def test_the_other_stages_leave_the_tile_alone():
    result = optimizer("--assume-noalias --target avx512").run(module(fixed(96, 128, 64)))
    assert set(result.chosen) <= {"strip-mine", "pack-panel", "register-tile", "if-false"}
    assert result.chosen["register-tile"] == 1


def test_a_step_that_leads_to_no_tile_is_not_taken():
    text = fixed(13, 19, 9).replace("arith.mulf %x, %y", "math.powf %x, %y")
    assert not optimizer(f"{TILING} --target sse2").run(module(text)).chosen


def test_arguments_that_may_overlap_are_not_tiled():
    assert "vector" not in optimized(fixed(13, 19, 9), "--rules register-tiling --target sse2")


def test_device_code_is_not_tiled():
    text = f'"gpu.module"() <{{sym_name = "device"}}> ({{ {fixed(13, 19, 9, transposed=True)} }}) : () -> ()'
    assert not re.search("vector|alloc", optimized(text, f"{TILING} --target sse2 --force pack-panel"))


def test_without_a_target_the_code_stays_scalar():
    result = eqopt.optimize(fixed(13, 19, 9), eqopt.Options(assume_noalias=True, rules=(), force=("register-tiling",)))
    assert "vector" not in str(result.module)
    assert result.warnings == ("`register-tiling` has no effect without --target",)
