"""`verify` compares a function with what MLIR makes of it by vectorizing, or by lowering vectors."""

import pytest

from eqopt.audit.verify import Outcome, VerifyOptions, verify
from support.pairs import read

ANY = "!transform.any_op"
PROOFS = (Outcome.PROVED, Outcome.BOUNDED)


def matmul(element, kind="tensor"):
    a, b, c = (f"{kind}<{sizes}x{element}>" for sizes in ("2x3", "3x2", "2x2"))
    product = f"linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c})"
    body = f"-> {c} {{ %r = {product} -> {c} return %r : {c}" if kind == "tensor" else f"{{ {product} return"
    return f"func.func @f(%a: {a}, %b: {b}, %c: {c}) {body} }}"


ROW_SUMS = """func.func @f(%a: tensor<2x?xi8>, %s: tensor<2xi8>) -> tensor<2xi8> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  %length = tensor.dim %a, %one : tensor<2x?xi8>
  %n = arith.minsi %length, %four : index
  %part = tensor.extract_slice %a[0, 0] [2, %n] [1, 1] : tensor<2x?xi8> to tensor<2x?xi8>
  %r = linalg.reduce { arith.addi } ins(%part : tensor<2x?xi8>) outs(%s : tensor<2xi8>) dimensions = [1]
  return %r : tensor<2xi8>
}"""
LOOKUP = """func.func @f(%table: tensor<3x2xi8>, %rows: tensor<4xindex>, %out: tensor<4xi8>) -> tensor<4xi8> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%rows : tensor<4xindex>) outs(%out : tensor<4xi8>) {
  ^bb0(%row: index, %old: i8):
    %one = arith.constant 1 : index
    %low = arith.andi %row, %one : index
    %cell = tensor.extract %table[%low, %one] : tensor<3x2xi8>
    linalg.yield %cell : i8
  } -> tensor<4xi8>
  return %r : tensor<4xi8>
}"""
DOUBLE = """func.func @f(%m: memref<6xf32>) {
  affine.for %i = 0 to 6 {
    %x = affine.load %m[%i] : memref<6xf32>
    %y = arith.addf %x, %x : f32
    affine.store %y, %m[%i] : memref<6xf32>
  }
  return
}"""
CONTRACT = f"%g = transform.structured.vectorize_children_and_apply_patterns %f : ({ANY}) -> {ANY}"


def vectorize(name, how=""):
    return f"""%op = transform.structured.match ops{{["{name}"]}} in %f : ({ANY}) -> {ANY}
      transform.structured.vectorize %op {how} : {ANY}"""


def lower_contractions(strategy):
    pattern = f"transform.apply_patterns.vector.lower_contraction lowering_strategy = {strategy}"
    return f"transform.apply_patterns to %f {{ {pattern} }} : {ANY}"


@pytest.fixture
def transform(llvm, tmp_path):
    def run(text, steps):
        library = tmp_path / "steps.mlir"
        library.write_text(f"""module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%module: {ANY} {{transform.readonly}}) {{
            %f = transform.structured.match ops{{["func.func"]}} in %module : ({ANY}) -> {ANY}
            {steps}
            transform.yield
        }} }}""")
        return llvm.opt(
            text, f"--transform-preload-library=transform-library-paths={library}", "--transform-interpreter"
        )

    return run


def verdict(before, after, **options):
    (only,) = verify(read(before), read(after), VerifyOptions(tests=40, solver_seconds=60, **options))
    return only


@pytest.mark.parametrize(
    ("before", "steps", "made"),
    [
        (matmul("f32"), vectorize("linalg.matmul"), "vector.multi_reduction"),
        (matmul("i8"), CONTRACT, "vector.contract"),
        (ROW_SUMS, vectorize("linalg.reduce", "vector_sizes [2, 4]"), "vector.mask"),
        (LOOKUP, vectorize("linalg.generic", "{vectorize_nd_extract}"), "vector.gather"),
    ],
    ids=lambda each: each if each.startswith("vector.") else "",
)
def test_vectorization_is_proved(transform, before, steps, made):
    after = transform(before, steps)
    assert made in after
    assert verdict(before, after).outcome in PROOFS


def test_a_mask_that_is_too_short_is_refuted(transform):
    after = transform(ROW_SUMS, vectorize("linalg.reduce", "vector_sizes [2, 2]"))
    assert verdict(ROW_SUMS, after).outcome is Outcome.COUNTEREXAMPLE


def test_vectorizing_memrefs_needs_them_apart(transform):
    before = matmul("i8", "memref")
    after = transform(before, vectorize("linalg.matmul"))
    assert "aliased arguments make the iterations" in verdict(before, after).notes[0]
    assert verdict(before, after, assume_noalias=True).outcome in PROOFS


def test_the_last_vector_of_a_loop_may_run_past_the_end(llvm):
    after = llvm.opt(DOUBLE, "--affine-super-vectorize=virtual-vector-size=4")
    assert verdict(DOUBLE, after).outcome in PROOFS
    promised = after.replace(" : memref<6xf32>, vector", " {in_bounds = [true]} : memref<6xf32>, vector")
    assert verdict(DOUBLE, promised).outcome is Outcome.COUNTEREXAMPLE


@pytest.mark.parametrize("strategy", ["dot", "outerproduct"])
def test_a_contraction_of_floats_may_round_as_any_of_its_lowerings(transform, strategy):
    named = matmul("f32")
    contraction = transform(named, CONTRACT)
    lowered = transform(contraction, lower_contractions(strategy))
    assert "vector.contract" not in lowered
    assert any("may round otherwise" in note for note in verdict(named, contraction).notes)
    assert verdict(contraction, lowered).outcome in PROOFS
    assert verdict(named, lowered).outcome is Outcome.COUNTEREXAMPLE


def test_a_contraction_may_not_lose_its_accumulator(transform):
    before = transform(matmul("f32"), CONTRACT)
    after = before.replace("vector.transfer_read %arg2", "vector.transfer_read %twos").replace(
        "%c0 = ", "%twos = arith.constant dense<2.0> : tensor<2x2xf32> %c0 = "
    )
    assert verdict(before, after).outcome is Outcome.COUNTEREXAMPLE


def test_a_reduction_of_floats_keeps_its_order():
    text = """func.func @f(%v: vector<3xf32>) -> f32 {{
      %w = vector.shuffle %v, %v {} : vector<3xf32>, vector<3xf32>
      %r = vector.reduction <add>, %w {} : vector<3xf32> into f32
      return %r : f32
    }}"""
    strict, free = (
        [text.format(order, flag) for order in ([0, 1, 2], [2, 1, 0])] for flag in ("", "fastmath<reassoc>")
    )
    assert verdict(*strict).outcome is Outcome.COUNTEREXAMPLE
    assert verdict(*free).outcome in PROOFS


def test_a_maximum_is_not_judged_over_the_reals():
    text = """func.func @f(%v: vector<2xf32>) -> f32 {{
      %r = vector.reduction <{}>, %v fastmath<reassoc> : vector<2xf32> into f32
      return %r : f32
    }}"""
    (only,) = verify(*(read(text.format(kind)) for kind in ("maxnumf", "maximumf")), VerifyOptions(tests=1))
    assert only.outcome is Outcome.COUNTEREXAMPLE


@pytest.mark.parametrize("type_", ["vector<2x3xf32>", "vector<3xi1>", "vector<2xi4>", "vector<index>"])
def test_a_vector_prints_as_its_lowering_does(llvm, type_):
    text = f"func.func @f(%v: {type_}, %w: {type_}) {{ vector.print %v : {type_} punctuation <comma> return }}"
    lowered = llvm.opt(text, "--convert-vector-to-scf")
    assert verdict(text, lowered).outcome in PROOFS
    assert verdict(text.replace("print %v", "print %w"), lowered).outcome is Outcome.COUNTEREXAMPLE
