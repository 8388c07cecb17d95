"""`verify` on programs that are too large to interpret or unroll."""

import json
from pathlib import Path

import pytest

import eqopt
from eqopt.audit.semantics.scope import NO_ALIASES
from eqopt.audit.verify import Outcome, VerifyOptions, runnable, verify
from eqopt.cli import main
from support.kernels import proof_of
from support.pairs import read
from support.transforms import BUFFERIZE, transformed

ROOT = Path(__file__).parents[2]
APART = VerifyOptions(function="test", assume_noalias=True, solver_seconds=100)


def verdict(before, after, **options):
    options = {"assume_noalias": True, "solver_seconds": 100, "steps": 50_000, "native_seconds": 600, **options}
    (only,) = verify(read(before), read(after), VerifyOptions(**options))
    return only


def proof(before, after, options=APART):
    """`proved`, the bounds, or the obstacle; from isl alone."""
    return proof_of(read(before), read(after), options) or "proved"


def kernel(body, size=300, more="", element="f32"):
    """On three square matrices. `@M` stands for their type, and `N` for their size."""
    memref = f"memref<{size}x{size}x{element}>"
    start = "%c0 = arith.constant 0 : index; %c1 = arith.constant 1 : index"
    start += f"; %n = memref.dim %a, %c0 : {memref}" * (size == "?")
    text = f"func.func @test(%a: {memref}, %b: {memref}, %c: {memref}{more}) {{ {start}; {body}; return }}"
    return text.replace("@M", f": {memref}").replace("N", "%n" if size == "?" else str(size)).replace(";", "\n")


def nest(order, body):
    return "".join(f"affine.for %{name} = 0 to N {{;" for name in order) + body + "; }" * len(order)


PRODUCT = """%x = affine.load %a[%i, %k] @M; %y = affine.load %b[%k, %j] @M; %z = affine.load %c[%i, %j] @M
    %p = arith.mulf %x, %y : f32; %s = arith.addf %z, %p : f32; affine.store %s, %c[%i, %j] @M"""
SWEEP = """affine.for %i = 1 to 299 { affine.for %j = 1 to 299 {
    %x = affine.load %a[%i - 1, %j + 1] @M; %y = affine.load %a[%i, %j] @M
    %s = arith.addf %x, %y : f32; affine.store %s, %a[%i, %j] @M } }"""


def copying(value="%x", before="", upper="N", target="%b[%i, %j]"):
    body = f"%x = affine.load %a[%i, %j] @M; {before}; affine.store {value}, {target} @M"
    return f"affine.for %i = 0 to N {{ affine.for %j = 0 to {upper} {{ {body} }} }}"


# Proofs


@pytest.mark.parametrize("size", [300, 10**9, "?"])
def test_interchange_and_tiling_are_proved_whatever_the_size(llvm, size):
    before = kernel(nest("ijk", PRODUCT), size)
    tiled = llvm.opt(before, "--affine-loop-tile=tile-size=32")
    for after in (kernel(nest("kij", PRODUCT), size), tiled, llvm.opt(tiled, "--lower-affine")):
        assert verdict(before, after).outcome is Outcome.PROVED


@pytest.mark.parametrize(
    ("path", "target"),
    [
        ("examples/matmul.mlir", None),
        ("examples/pipeline.mlir", None),
        ("benchmarks/run_time/kernels/matmul-dynamic.mlir", "avx2"),
        ("benchmarks/run_time/kernels/conv2d-channels.mlir", "avx512"),
        ("benchmarks/run_time/kernels/softmax-rows.mlir", "avx2"),
        ("benchmarks/run_time/kernels/substitution-dynamic.mlir", None),
        ("benchmarks/run_time/kernels/summed-area.mlir", None),
        ("benchmarks/run_time/kernels/transpose.mlir", "avx2"),
    ],
)
def test_what_eqopt_makes_of_a_kernel_is_proved(path, target):
    before = (ROOT / path).read_text()
    result = eqopt.optimize(before, eqopt.Options(assume_noalias=True, target=target))
    assert result.applied
    assert verdict(before, str(result.module)).outcome is Outcome.PROVED


def test_a_stencil_that_is_tiled_in_time_is_proved():
    half = """affine.for %i = 1 to 2999 { affine.for %j = 1 to 2999 {
        %u = affine.load FROM[%i - 1, %j] @M; %v = affine.load FROM[%i + 1, %j] @M; %w = affine.load FROM[%i, %j + 1] @M
        %s = arith.addf %u, %v : f32; %r = arith.addf %s, %w : f32; affine.store %r, TO[%i, %j] @M } };"""
    halves = (half.replace("FROM", a).replace("TO", b) for a, b in (("%a", "%b"), ("%b", "%a")))
    before = kernel(f"affine.for %t = 0 to 100 {{ {''.join(halves)} }}", 3000)
    result = eqopt.optimize(before, eqopt.Options(assume_noalias=True, target="avx2"))
    assert "skew" in result.applied
    assert proof(before, str(result.module)) == "proved"


def layer(m, k, n):
    a, b, c = (f"tensor<{shape}xf32>" for shape in (f"{m}x{k}", f"{k}x{n}", f"{m}x{n}"))
    return f"""func.func @test(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
        %p = linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
        %r = linalg.exp ins(%p : {c}) outs(%c : {c}) -> {c}
        return %r : {c} }}"""


TILE = "%r:4 = transform.structured.tile_using_for %op tile_sizes [8, 16, 4] : (ANY) -> (ANY, ANY, ANY, ANY)"
THREADS = "%r:2 = transform.structured.tile_using_forall %op tile_sizes [8, 16] : (ANY) -> (ANY, ANY)"
VECTORIZE = "transform.structured.vectorize %op vector_sizes [8, 16, 4] : ANY"
SCRIPTS = {
    "tile": [("linalg.matmul", TILE)],
    "threads": [("linalg.matmul", THREADS)],
    "fuse": [("linalg.exp", "%r:3 = transform.structured.fuse %op tile_sizes [8, 16] : (ANY) -> (ANY, ANY, ANY)")],
    "pack": [("linalg.matmul", "%r = transform.structured.pack %op packed_sizes = [8, 16, 0] : (ANY) -> ANY")],
    "vectorize": [("linalg.matmul", TILE), ("linalg.matmul", VECTORIZE)],
}


@pytest.mark.parametrize("sizes", [(1001, 4099, 2050), ("?", "?", "?")])
@pytest.mark.parametrize("name", SCRIPTS)
def test_transformations_of_structured_ops_are_proved(llvm, name, sizes):
    assert proof(layer(*sizes), transformed(llvm, layer(*sizes), *SCRIPTS[name])) == "proved"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "%r = arith.subf %x, %f : f32; %v = arith.mulf %r, %x : f32",
            "%r = arith.subf %x, %f : f32; %v = arith.mulf %x, %r : f32",
        ),
        (
            "%k = arith.constant 4.0 : f32; %v = arith.divf %x, %k : f32",
            "%k = arith.constant 0.25 : f32; %v = arith.mulf %x, %k : f32",
        ),
        (
            "%k = arith.constant 1.0 : f32; %v = arith.mulf %x, %k : f32",
            "%r = arith.negf %x : f32; %v = arith.negf %r : f32",
        ),
        ("%v = arith.addf %x, %f fastmath<nnan> : f32", "%v = arith.addf %f, %x : f32"),
    ],
)
def test_a_value_may_be_computed_by_other_ops(old, new):
    assert proof(*(kernel(copying("%v", ops), more=", %f: f32") for ops in (old, new))) == "proved"


def test_a_product_is_fused_only_with_leave():
    before = kernel(nest("ijk", PRODUCT))
    after = before.replace("arith.addf %z, %p", "math.fma %x, %y, %z")
    assert "math.fma" in proof(before, after)
    assert proof(before, after, VerifyOptions(function="test", assume_noalias=True, fast_math=True)) == "proved"


PARALLEL = "affine.parallel (%i) = (1) to (299) { affine.for %j = 1 to 299 {"
NARROW = (
    "%w = arith.index_cast %j : index to i8; %q = arith.index_cast %w : i8 to index; %y = memref.load %a[%i, %q] @M"
)
ONCE = "%t = memref.alloc() @M;"


@pytest.mark.parametrize(
    ("before", "after", "obstacle"),
    [
        (copying(), copying(upper=299), "takes argument 0 where AFTER takes argument 1"),
        (copying(), copying(target="%b[%j, %i]"), "different elements of argument 0"),
        (copying(), copying(before="%y = affine.load %a[%i, %j + 1] @M"), "out of bounds"),
        (
            copying(),
            copying(before="%y = affine.load %c[0, 0] @M; affine.store %y, %c[0, 0] @M"),
            "only AFTER may write",
        ),
        (copying(), ONCE + copying("%y", "%y = affine.load %t[%i, %j] @M"), "AFTER takes poison"),
        (copying(), copying("%y", NARROW), "may wrap"),
        (copying(), copying(before="%d = arith.divui %c1, %j : index"), "by 0"),
        (copying(), copying(before="%d = arith.fptoui %x : f32 to i8; %e = arith.divui %d, %d : i8"), "only the data"),
        (copying("%v", "%v = arith.negf %x : f32"), copying("%v", "%v = arith.negf %x fastmath<nnan> : f32"), "negf"),
        (copying("%v", "%v = arith.subf %x, %f : f32"), copying("%v", "%v = arith.subf %f, %x : f32"), "argument 3"),
        (copying(upper=301), copying(upper=301), "undefined on every input"),
        (SWEEP, SWEEP.replace("affine.for %i = 1 to 299 { affine.for %j = 1 to 299 {", PARALLEL), "parallel loop"),
    ],
)
def test_what_is_not_proved_is_named(before, after, obstacle):
    assert obstacle in proof(kernel(before, more=", %f: f32"), kernel(after, more=", %f: f32"))


def test_what_an_assertion_guards_does_not_excuse_dropping_it():
    check = '%size = arith.constant 300 : index; %fits = arith.cmpi sle, %u, %size : index; cf.assert %fits, "fits";'
    before, after = (kernel(start + copying(upper="%u"), more=", %u: index") for start in (check, ""))
    assert proof(before, after) == "BEFORE has an assertion"


def test_a_parallel_loop_is_proved_free_of_races(llvm):
    before = kernel(nest("ijk", PRODUCT))
    after = llvm.opt(before, "--affine-parallelize")
    assert "affine.parallel" in after
    assert proof(before, after) == "proved"


def test_a_bound_that_may_wrap_limits_the_proof():
    last = "%m = arith.addi %u, %c1 : index; %x = affine.load %a[0, 0] @M; scf.for %i = %c0 to %m step %c1 { STORE }"
    test = "%t = arith.cmpi sge, %u, %c0 : index; %x = affine.load %a[0, 0] @M; scf.if %t { STORE }"
    texts = (
        kernel(each.replace("STORE", "memref.store %x, %b[%c0, %c0] @M"), more=", %u: index") for each in (last, test)
    )
    assert proof(*texts) == ("sizes and integer arguments are below 2^30 in magnitude",)


# Native runs


def test_aliased_arguments_bound_a_proof_and_are_tested():
    before = kernel(nest("ijk", PRODUCT), 100)
    found = verdict(before, kernel(nest("kij", PRODUCT), 100), assume_noalias=False)
    assert found.counterexample.needs_aliasing
    found = verdict(before, before.replace("%x, %y", "%y, %x"), assume_noalias=False)
    assert (found.outcome, found.bounds, found.tested) == (Outcome.BOUNDED, (NO_ALIASES,), 8)


FILL = nest("ij", "%v = arith.constant 1.0 : f32; affine.store %v, %c[%i, %j] @M")


def test_assuming_two_arguments_distinct_needs_them_so():
    marked = kernel(FILL, 2000).replace("xf32>) {", "xf32> {llvm.noalias}) {")
    distinct = "%p, %q = memref.distinct_objects %a, %b : memref<2000x2000xf32>, memref<2000x2000xf32>\n return"
    found = verdict(marked, marked.replace("return", distinct), assume_noalias=False)
    assert found.outcome is Outcome.UNDECIDED and "distinct_objects" in found.reason


def test_a_bound_on_the_arguments_is_none_on_their_product():
    def guarded(body):
        start = "%next = arith.addi %p, %c1 : index; %g = arith.cmpi sgt, %next, %c0 : index"
        return kernel(f"{start}; scf.if %g {{; {body}; }}", more=", %p: index, %q: index")

    rare = """%r = arith.muli %p, %q : index; %k = arith.constant 1600160003 : index
        %e = arith.cmpi ne, %r, %k : index; scf.if %e {; """
    found = proof(guarded(f"{rare}{FILL}; }}"), guarded(FILL))
    assert isinstance(found, str) and found != "proved"


def test_there_is_no_proof_if_after_always_passes_an_outer_bound():
    body = """affine.for %k = 0 to 90000 {; %i, %j = affine.delinearize_index %k into (ROWS, 300) : index, index
        %v = arith.constant 1.0 : f32; memref.store %v, %c[%i, %j] @M; }"""
    assert proof(kernel(FILL), kernel(body.replace("ROWS", "300"))) == "proved"
    assert "passes the outer bound" in proof(kernel(FILL), kernel(body.replace("ROWS", "299")))


def test_there_is_no_proof_if_after_always_overflows_an_index():
    large = "%h = arith.constant 4611686018427387904 : index; %l = affine.linearize_index [%h, %c0] by (4) : index"
    assert "on every input" in proof(kernel(FILL), kernel(f"{large}; {FILL}"))


def test_there_is_no_proof_if_after_may_pass_an_outer_bound():
    def filling(size, rows):
        body = f"""%e = arith.cmpi eq, %p, %k : index; %rows = arith.select %e, %fewer, %all : index
            affine.for %l = 0 to {size * size} {{; %i, %j = affine.delinearize_index %l into ({rows}, N) : index, index
            %v = arith.constant 1.0 : f32; memref.store %v, %c[%i, %j] @M; }}"""
        numbers = {"k": 7777, "all": size, "fewer": size - 1}
        start = "".join(f"%{name} = arith.constant {value} : index;" for name, value in numbers.items())
        return kernel(start + body, size, ", %p: index")

    assert proof(filling(300, "N"), filling(300, "%all")) == "proved"
    assert proof(filling(300, "N"), filling(300, "%rows")).startswith("in AFTER")
    assert verdict(filling(2, "N"), filling(2, "%all")).outcome is Outcome.PROVED
    for tests in (1, 200):  # by the solver, and by a run
        assert verdict(filling(2, "N"), filling(2, "%rows"), tests=tests).outcome is Outcome.UNDECIDED


def test_a_new_maxnumf_may_give_either_zero():
    text = """func.func @test(%x: f16, %y: f16) -> (f16, f16) {
      %old = arith.maxnumf %y, %x : f16
      %new = arith.maximumf %x, %y fastmath<nnan> : f16
      return %old, %new : f16, f16
    }"""
    changed = text.replace("maximumf", "maxnumf")
    found = verdict(text, changed)
    assert found.outcome is Outcome.BOUNDED and "-0.0" in found.bounds[-1]
    assert verdict(text, text.replace("%y, %x", "%x, %y")).outcome is Outcome.PROVED


def test_in_a_loop_maxnumf_may_become_maximumf_but_not_the_reverse():
    free, fixed = (
        kernel(copying("%m", f"%y = affine.load %c[%i, %j] @M; %m = arith.{name} %x, %y fastmath<nnan> : f32"))
        for name in ("maxnumf", "maximumf")
    )
    assert proof(free, fixed) == "proved"
    assert proof(fixed, free).startswith("for argument 1")


def replayed(llvm, before, after, found):
    texts = (runnable(read(text), found.counterexample) for text in (before, after))
    return [llvm.run_main(llvm.opt(text, *BUFFERIZE)).split() for text in texts]


def test_a_counterexample_names_the_first_cell_and_runs_under_mlir_runner(llvm):
    before = kernel(SWEEP)
    after = llvm.opt(before, "--affine-loop-tile=tile-size=32")
    found = verdict(before, after)
    difference = found.counterexample.difference
    assert difference.where == "argument 0, element [2, 32]"
    printed = [float(words[0]) for words in replayed(llvm, before, after, found)]
    assert printed == pytest.approx([float(difference.before), float(difference.after)], rel=1e-5)
    assert len(runnable(read(before), found.counterexample)) < 100_000


def test_a_counterexample_on_tensors_runs_under_mlir_runner(llvm):
    before = layer(400, 400, 400).replace("linalg.exp", "linalg.abs")
    after = before.replace("ins(%a, %b", "ins(%b, %a")
    old, new = replayed(llvm, before, after, verdict(before, after))
    assert old != new and len(old) == len(new) == 2


def test_a_fault_beyond_the_interpreters_sizes_is_found_where_the_proof_fails():
    capped = "min affine_map<()[n] -> (n, 1500)>()[%n]"
    found = verdict(kernel(copying(), "?"), kernel(copying(upper=capped), "?"))
    assert found.counterexample.difference.where == "argument 1, element [0, 1500]"


@pytest.mark.parametrize(
    ("after", "kind"),
    [
        (copying(before="%y = affine.load %a[%i, %j + 1] @M"), "undefined"),
        (ONCE + copying("%y", "%y = affine.load %t[%i, %j] @M"), "poison"),
        (copying(before="%y = affine.load %c[0, 0] @M; affine.store %y, %c[0, 0] @M"), "write"),
    ],
)
def test_native_runs_see_more_than_values(after, kind):
    assert verdict(kernel(copying()), kernel(after)).counterexample.difference.kind == kind


def test_what_is_not_affine_is_tested_at_full_size(llvm):
    branch = "%t = arith.cmpf olt, %x, %f : f32; scf.if %t { affine.store %x, %c[%i, %j] @M }"
    before = kernel(copying(before=branch), more=", %f: f32")
    found = verdict(before, blocks := llvm.opt(before, "--lower-affine", "--convert-scf-to-cf"))
    assert (found.outcome, found.tested, found.reason) == (Outcome.TESTED, 8, "in BEFORE, a condition is not affine")
    assert verdict(before, blocks.replace("olt", "ogt")).outcome is Outcome.COUNTEREXAMPLE


def test_a_regrouped_sum_is_judged_where_nothing_rounds():
    before = kernel(nest("ijk", PRODUCT), 100)
    backwards = before.replace("%i, %k]", "%i, 99 - %k]").replace("[%k, %j]", "[99 - %k, %j]")
    assert verdict(before, backwards).outcome is Outcome.COUNTEREXAMPLE
    assert verdict(before, backwards, fast_math=True).outcome is Outcome.TESTED
    assert verdict(before, backwards.replace("%k = 0", "%k = 1"), fast_math=True).outcome is Outcome.COUNTEREXAMPLE


def test_a_run_that_takes_too_long_is_stopped_and_undecided():
    spin = "affine.for %t = 0 to 1000000000000 { " + copying() + " }"
    found = verdict(kernel(spin), kernel(spin), solver=False, native_seconds=0.2)
    assert found.outcome is Outcome.UNDECIDED and "time limit" in found.reason


def test_a_function_with_no_kernel_says_why():
    text = kernel(copying(before="vector.print %x : f32"))
    assert verdict(text, text).reason.endswith("nor can it run natively, since vector.print is not covered")


# The commands


def test_require_proof_accepts_nothing_less(tmp_path, capsys):
    paths = [tmp_path / "before.mlir", tmp_path / "after.mlir"]
    for path, body in zip(paths, (PRODUCT, PRODUCT.replace("%x, %y", "%y, %x")), strict=True):
        path.write_text(kernel(nest("ijk", body), 100))
    for flags, status, outcome in (
        (["--assume-noalias"], 0, "proved"),
        ([], 3, "bounded"),
        (["--assume-noalias", "--no-solver"], 3, "tested"),
    ):
        assert main(["verify", *map(str, paths), "--require-proof", "--json", *flags]) == status
        assert json.loads(capsys.readouterr().out)["functions"][0]["outcome"] == outcome


def test_opt_says_what_verify_reached(tmp_path, capsys):
    assert main(["opt", "--verify", "--assume-noalias", str(ROOT / "examples/matmul.mlir")]) == 0
    assert capsys.readouterr().err.splitlines()[-1] == "verify: 1 function proved"
    path = tmp_path / "prints.mlir"
    path.write_text(kernel(copying(before="vector.print %x : f32"), 10**6))
    assert main(["opt", "--verify", str(path)]) == 0
    assert capsys.readouterr().err.splitlines()[-1].startswith("warning: --verify checked nothing")
    assert main(["opt", "--verify", "--require-proof", str(path), "-o", str(tmp_path / "out.mlir")]) == 3
    assert not (tmp_path / "out.mlir").exists()
