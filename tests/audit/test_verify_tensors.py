"""`verify` on tensors and structured ops."""

import json

import pytest

from eqopt.audit.semantics.scope import Scope
from eqopt.audit.semantics.smt.prover import SMALL_SIZES, Question, prove
from eqopt.audit.verify import Outcome, VerifyOptions, runnable, verify
from eqopt.audit.verify.pair import OPERANDS_OVERLAP
from eqopt.cli import main
from support.pairs import read
from support.transforms import BUFFERIZE, transformed

V, M = "tensor<?xi32>", "tensor<?x?xi32>"


def function(parameters, body, result=None, declarations=""):
    constants = "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(3))
    tail = f"return {f'%r : {result}' if result else ''}"
    return f"{declarations}\nfunc.func @f({parameters}) -> ({result or ''}) {{\n{constants}{body}\n{tail}\n}}".replace(
        ";", "\n"
    )


def verdict(before, after, **options):
    (only,) = verify(read(before), read(after), VerifyOptions(**{"tests": 20, "solver_seconds": 120, **options}))
    return only


def proof(before, after):
    """From the solver alone, which tests could not cover for."""
    scopes = (Scope(read(text)) for text in (before, after))
    return prove(Question(*scopes, "f", (), unroll=2, is_structured=True), 120, lambda inputs: True)


def layer(m, k, n, element="f32"):
    """A product, a bias and a square."""
    a, b, c, v = (f"tensor<{shape}x{element}>" for shape in (f"{m}x{k}", f"{k}x{n}", f"{m}x{n}", n))
    body = f"""%p = linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
        %q = linalg.generic {{iterator_types = ["parallel", "parallel"], indexing_maps = [
            affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>]}}
            ins(%p, %v : {c}, {v}) outs(%c : {c}) {{
        ^bb0(%x: {element}, %y: {element}, %o: {element}):
          %s = arith.add{element[0]} %x, %y : {element}; linalg.yield %s : {element} }} -> {c}
        %r = arith.mul{element[0]} %q, %q : {c}"""
    return function(f"%a: {a}, %b: {b}, %c: {c}, %v: {v}", body, c)


FUSE = ["--convert-elementwise-to-linalg", "--linalg-generalize-named-ops", "--linalg-fuse-elementwise-ops"]
LOOPS = ["--convert-elementwise-to-linalg", "--one-shot-bufferize", "--convert-linalg-to-loops"]
TILE = "%r:4 = transform.structured.tile_using_for %op tile_sizes [2, 2, 2] : (ANY) -> (ANY, ANY, ANY, ANY)"
SPLIT = (
    "%r:4 = transform.structured.tile_reduction_using_for %op by tile_sizes = [0, 0, 2] : (ANY) -> (ANY, ANY, ANY, ANY)"
)
SCRIPTS = {
    "tile": TILE,
    "threads": "%r:2 = transform.structured.tile_using_forall %op num_threads [2, 3] : (ANY) -> (ANY, ANY)",
    "pack": "%r = transform.structured.pack %op packed_sizes = [2, 2, 2] : (ANY) -> ANY",
    "split": SPLIT,
}


@pytest.mark.parametrize("sizes", [("?", "?", "?"), (512, 4096, 2048)])
def test_fusion_is_proved_at_any_size(llvm, sizes):
    assert proof(layer(*sizes), llvm.opt(layer(*sizes), *FUSE)) == (None, (), False)


def test_small_programs_are_proved_after_tiling_vectorizing_and_lowering(llvm):
    before = layer(3, 3, 3)
    vectorize = "transform.structured.vectorize %op vector_sizes [4, 4] : ANY"
    tiled = transformed(llvm, before, ("linalg.matmul", TILE))
    for after in (tiled, transformed(llvm, before, ("linalg.generic", vectorize)), llvm.opt(tiled, *LOOPS)):
        assert verdict(before, after).outcome is Outcome.PROVED


@pytest.mark.parametrize("name", SCRIPTS)
def test_dynamic_sizes_are_tested_after_a_transformation(llvm, name):
    before = layer("?", "?", "?", "i32")
    found = verdict(before, transformed(llvm, before, ("linalg.matmul", SCRIPTS[name])), tests=12, solver=False)
    assert (found.outcome, found.tested) == (Outcome.TESTED, 12)


def test_splitting_a_float_sum_needs_fast_math(llvm):
    before = layer(2, 4, 2)
    after = transformed(llvm, before, ("linalg.matmul", SPLIT))
    assert verdict(before, after).outcome is Outcome.COUNTEREXAMPLE
    assert verdict(before, after, fast_math=True, solver=False).outcome is Outcome.TESTED


def test_a_large_product_is_refuted():
    before = layer(80, 80, 80)
    found = verdict(before, before.replace("(i, j) -> (j)", "(i, j) -> (i)"))
    assert found.counterexample.difference.where.startswith("result 0, element [0, 1]")


def test_sizes_are_found_that_fit_a_convolution():
    body = f"%r = linalg.conv_2d ins(%a, %w : {M}, {M}) outs(%o : {M}) -> {M}"
    body += f"; tensor.cast %w : {M} to tensor<3x2xi32>"
    text = function(f"%a: {M}, %w: {M}, %o: {M}", body, M)
    assert verdict(text, text, solver=False).tested == 20


def test_a_counterexample_is_shrunk_and_worded():
    before, after = (
        function(f"%a: {V}, %b: {V}", f"%r = arith.subi {order} : {V}", V) for order in ("%a, %b", "%b, %a")
    )
    found = verdict(before, after)
    assert str(found).splitlines() == [
        "@f: counterexample",
        f"  %a : {V} = [1]",
        f"  %b : {V} = [11]",
        "  result 0, element [0]:",
        "    before: -10",
        "    after:  10",
    ]
    assert found.to_json()["counterexample"]["arguments"][1] == {"name": "%b", "type": V, "value": "[11]"}


def test_another_shape_is_a_difference_even_if_all_is_poison():
    before, after = (function("%n: index", f"%r = tensor.empty({size}) : {V}", V) for size in ("%n", "%c2"))
    assert verdict(before, after).counterexample.difference == (
        "shape",
        "result 0",
        "has the shape 1",
        "has the shape 2",
    )


def test_the_solver_finds_an_element_that_tests_miss():
    body = f"""%x = tensor.extract %a[%c1] : {V}; %k = arith.constant 77777 : i32; %y = arith.muli %x, %k : i32
        %j = arith.constant 4242 : i32; %rare = arith.cmpi eq, %y, %j : i32
        %e = arith.select %rare, %j, %x : i32; %r = tensor.insert %e into %a[%c1] : {V}"""
    before, after = function(f"%a: {V}", body, V), function(f"%r: {V}", "", V)
    assert verdict(before, after, solver=False).outcome is Outcome.TESTED
    assert verdict(before, after).outcome is Outcome.COUNTEREXAMPLE


def test_saved_programs_show_the_difference(llvm):
    before = layer("?", 2, "?", "i32")
    after = before.replace("arith.addi", "arith.subi")
    found = verdict(before, after).counterexample
    for text, behaviour in ((before, found.before), (after, found.after)):
        printed = llvm.run_main(llvm.opt(runnable(read(text), found), *BUFFERIZE))
        assert [int(word) % 2**32 for word in printed.split()] == behaviour.results[0].contents


def reduction(maps="(i, j) -> (i, j)", step="%s = arith.addi %m, %x : i32", source="%a", start="%o", before=""):
    body = f"""{before}; %three = arith.constant 3 : i32
        %r = linalg.generic {{iterator_types = ["reduction", "reduction"],
            indexing_maps = [affine_map<{maps}>, affine_map<(i, j) -> ()>]}}
            ins({source} : {M}) outs({start} : tensor<i32>) {{
        ^bb0(%x: i32, %acc: i32): %m = arith.muli %acc, %three : i32; {step}; linalg.yield %s : i32 }} -> tensor<i32>"""
    return function(f"%a: {M}, %o: tensor<i32>, %p: tensor<i32>", body, "tensor<i32>")


SIZES = f"%rows = tensor.dim %a, %c0 : {M}; %columns = tensor.dim %a, %c1 : {M}; %far = arith.constant 1000 : index;"


def test_a_reduction_is_proved_by_induction():
    transpose = f"{SIZES} %e = tensor.empty(%columns, %rows) : {M};"
    transpose += f"%t = linalg.transpose ins(%a : {M}) outs(%e : {M}) permutation = [1, 0]"
    after = reduction("(i, j) -> (j, i)", "%s = arith.addi %x, %m : i32", "%t", before=transpose)
    assert proof(reduction(), after) == (None, (), False)


@pytest.mark.parametrize(
    "after",
    [
        reduction("(i, j) -> (j, i)"),
        reduction(start="%p"),
        reduction(step="%s = arith.addi %m, %x overflow<nsw> : i32"),
        reduction(step="%q = arith.divui %x, %x : i32; %s = arith.addi %m, %x : i32"),
    ],
)
def test_another_reduction_is_not_proved(after):
    assert proof(reduction(), after).obstacle


@pytest.mark.parametrize(
    "after",
    [
        reduction(
            source="%t",
            before=f"{SIZES} %n = arith.minsi %rows, %far : index;"
            f"%t = tensor.extract_slice %a[0, 0] [%n, %columns] [1, 1] : {M} to {M}",
        ),
        reduction(
            step="%i = linalg.index 1 : index; %late = arith.cmpi eq, %i, %far : index; %t = arith.addi %m, %x : i32;"
            "%s = arith.select %late, %x, %t : i32",
            before=SIZES,
        ),
        reduction(
            step="%i = linalg.index 1 : index; %d = arith.subi %i, %far : index; %q = arith.divui %i, %d : index;"
            "%s = arith.addi %m, %x : i32",
            before=SIZES,
        ),
    ],
)
def test_a_reduction_that_differs_only_when_long_has_a_bound(after):
    assert SMALL_SIZES in proof(reduction(), after).bounds


def test_undefined_behaviour_at_any_element_counts():
    divide = function(f"%r: {V}, %b: {V}", f"arith.divui %r, %b : {V}", V)
    add = function(f"%r: {V}, %b: {V}", f"arith.addi %r, %b : {V}", V)
    assert proof(divide, add) == proof(divide, divide) == (None, (), False)
    assert proof(add, divide).obstacle


@pytest.mark.parametrize("size", ["?", "3", "5000"])
def test_unknown_code_sees_a_whole_tensor(size):
    type_ = f"tensor<{size}xi32>"
    call = f"%r = func.call @g(%t) : ({type_}) -> {type_}"
    same, swapped, other = (
        function(
            f"%a: {type_}, %b: {type_}",
            f"%t = {op} : {type_}; {call}",
            type_,
            f"func.func private @g({type_}) -> {type_}",
        )
        for op in ("arith.addi %a, %b", "arith.addi %b, %a", "arith.ori %a, %b")
    )
    assert verdict(same, swapped).outcome is Outcome.PROVED
    assert verdict(same, other).outcome is Outcome.COUNTEREXAMPLE
    assert proof(same, other).obstacle


def test_elements_of_arguments_are_poison_only_on_request():
    before = function(
        f"%a: {V}", f"%d = tensor.dim %a, %c0 : {V}; %z = arith.constant 0 : i32; %r = tensor.splat %z[%d] : {V}", V
    )
    after = function(f"%a: {V}", f"%r = arith.subi %a, %a : {V}", V)
    assert verdict(before, after).outcome is Outcome.PROVED
    assert verdict(before, after, poison_arguments=True).counterexample.difference.kind == "poison"


def test_threads_that_write_one_place_differ():
    def filled(place):
        body = f"""%r = scf.forall (%i) in (2) shared_outs(%o = %a) -> tensor<2xindex> {{
            %s = tensor.splat %i : tensor<1xindex>
            scf.forall.in_parallel {{
              tensor.parallel_insert_slice %s into %o[{place}] [1] [1] : tensor<1xindex> into tensor<2xindex> }} }}"""
        return function("%a: tensor<2xindex>", body, "tensor<2xindex>")

    last = function("%a: tensor<2xindex>", "%r = tensor.insert %c1 into %a[%c0] : tensor<2xindex>", "tensor<2xindex>")
    assert verdict(last, filled("0")).outcome is Outcome.COUNTEREXAMPLE
    assert verdict(filled("%i"), filled("%i")).outcome is Outcome.PROVED


def test_aliases_that_break_a_structured_op_do_not_refute_its_tiling(llvm):
    m = "memref<3x3xi32>"
    before = function(f"%a: {m}, %b: {m}, %c: {m}", f"linalg.matmul ins(%a, %b : {m}, {m}) outs(%c : {m})")
    found = verdict(before, transformed(llvm, before, ("linalg.matmul", TILE)), solver=False)
    assert found.outcome is Outcome.TESTED
    assert OPERANDS_OVERLAP.text in found.notes[0]


def test_aliases_between_two_structured_ops_do_refute():
    m = "memref<3xi32>"
    fills = [f"linalg.fill ins(%{x} : i32) outs(%{a} : {m})" for x, a in ("xa", "yb")]
    before, after = (function(f"%a: {m}, %b: {m}, %x: i32, %y: i32", ";".join(each)) for each in (fills, fills[::-1]))
    assert verdict(before, after).counterexample.needs_aliasing


def through_memory(flags):
    body = f"""%t = bufferization.to_tensor %m restrict {flags} : memref<2xi32> to tensor<2xi32>
        %u = tensor.insert %x into %t[%c0] : tensor<2xi32>; %r = tensor.extract %u[%i] : tensor<2xi32>"""
    return function("%m: memref<2xi32>, %x: i32, %i: index", body, "i32")


def test_a_writable_tensor_may_be_changed_in_place(llvm):
    before = through_memory("writable")
    found = verdict(before, llvm.opt(before, "--one-shot-bufferize"))
    assert (found.outcome, "may share memory" in found.reason) == (Outcome.UNDECIDED, True)


def test_any_other_tensor_may_not(llvm):
    before = through_memory("")
    assert verdict(before, llvm.opt(before, "--one-shot-bufferize")).outcome is Outcome.PROVED
    assert verdict(before, llvm.opt(through_memory("writable"), "--one-shot-bufferize")).counterexample
    assert verdict(before, through_memory("writable")).outcome is Outcome.UNDECIDED


def test_restrict_in_one_branch_says_nothing_of_the_other():
    def branches(index):
        arms = [
            "%t = bufferization.to_tensor %m restrict : memref<2xi32> to tensor<2xi32>;"
            f"%x = tensor.extract %t[{each}] : tensor<2xi32>; scf.yield %x : i32"
            for each in ("%c0", index)
        ]
        return function(
            "%m: memref<2xi32>, %c: i1", f"%r = scf.if %c -> i32 {{ {arms[0]} }} else {{ {arms[1]} }}", "i32"
        )

    assert proof(branches("%c0"), branches("%c1")).obstacle


def test_a_reduction_may_not_be_called_parallel():
    found = verdict(reduction(), reduction().replace('["reduction", ', '["parallel", '))
    assert (found.outcome, "parallel" in found.reason) == (Outcome.UNDECIDED, True)


@pytest.mark.parametrize(
    ("op", "plain", "packed"), [("pack", "%a padding_value(%x : i32)", "%p"), ("unpack", "%p", "%a")]
)
def test_tiles_of_a_pack_fit(llvm, op, plain, packed):
    types = [V, "tensor<?x3xi32>"][:: 1 if op == "pack" else -1]
    body = f"%r = linalg.{op} {plain} inner_dims_pos = [0] inner_tiles = [3] into {packed} : {' -> '.join(types)}"
    before = function(f"%a: {V}, %p: tensor<?x3xi32>, %x: i32", body, types[1])
    tile = (
        f'%r:2 = transform.structured.tile_using_for %op tile_sizes [2] : (!transform.op<"linalg.{op}">) -> (ANY, ANY)'
    )
    found = verdict(before, transformed(llvm, before, (f"linalg.{op}", tile)), solver=False)
    assert (found.outcome, found.tested) == (Outcome.TESTED, 20)


RULES = """op my.add(a: float, b: float): float { means arith.addf(a, b) }
op my.negate(a: float): float { means arith.negf(a) }
op my.subtract(a: float, b: float): float { means arith.subf(a, b) }
"""


@pytest.mark.parametrize("shape", ["4x8x", "?x8x", ""])
@pytest.mark.parametrize(("operands", "outcome"), [("%a, %b", "proved"), ("%b, %a", "counterexample")])
def test_a_scalar_meaning_holds_for_each_element(tmp_path, capsys, shape, operands, outcome):
    t = f"tensor<{shape}f32>"
    texts = {
        "my.rules": RULES,
        "before.mlir": f'%n = "my.negate"(%b) : ({t}) -> {t}; %r = "my.add"(%a, %n) : ({t}, {t}) -> {t}',
        "after.mlir": f'%r = "my.subtract"({operands}) : ({t}, {t}) -> {t}',
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text if text is RULES else function(f"%a: {t}, %b: {t}", text, t))
    main(["verify", "--json", "--timeout", "120", "--rule-file", *(str(tmp_path / name) for name in texts)])
    assert json.loads(capsys.readouterr().out)["functions"][0]["outcome"] == outcome
