"""Proofs and refutations of rules on tensors and vectors."""

import json
from pathlib import Path

import pytest

from eqopt.audit.prove.tensors import prove as prover
from eqopt.audit.prove.tensors.world import Bounds
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.audit.results import AuditOptions
from eqopt.cli import main
from eqopt.frontend.errors import Source
from eqopt.rules.catalogue import Catalogue

STABLEHLO = Path(__file__).parents[2] / "examples" / "stablehlo.rules"
DECLARATIONS = STABLEHLO.read_text(encoding="utf-8").partition("\nrule ")[0]
BUILT_IN = Catalogue()
SLICE = "offsets = offsets, sizes = sizes, strides = strides, dropped = []"
SLICE_OF_SLICE = f"""
  match  tensor.extract_slice(tensor.extract_slice(x, offsets = starts, strides = steps, dropped = []), {SLICE})
  refine tensor.extract_slice(x, offsets = [%s for k in positions(sizes)], sizes = sizes,
                              strides = [%s for k in positions(sizes)], dropped = [])"""
TRANSPOSES = """
  match  linalg.transpose(linalg.transpose(x, _, permutation = inner), out, permutation = outer)
  refine linalg.transpose(x, out, permutation = %s)"""
GENERIC = "linalg.generic(inputs..., out, maps = %s, iterators = %s, body = %s)"


def within(monkeypatch, *bounds):
    monkeypatch.setattr(prover, "LEVELS", [(Bounds(*bounds), Bounds(0, 0), 0)])


def proof_of(body, declarations=""):
    catalogue = Catalogue([Source("test.rules", f"{declarations}\nrule r {{ {body} }}")])
    return prover.prove(catalogue.user_rules[0], catalogue.vocabulary, AuditOptions())


def audited(tmp_path, capsys, text, *options):
    (path := tmp_path / "test.rules").write_text(text, encoding="utf-8")
    status = main(["audit", str(path), "--jobs", "1", "--search-time", "1", *options])
    return status, capsys.readouterr().out


def test_the_rules_on_stablehlo_are_proved(capsys):
    assert main(["audit", str(STABLEHLO), "--jobs", "1", "--require-proof", "--json"]) == 0
    verdicts = {each["rule"]: each for each in json.loads(capsys.readouterr().out)["rules"]}
    assert verdicts["transpose-of-transpose"]["proved_for"] == ["all sizes", "ranks up to 3", "any element type"]
    assert "tensors" not in verdicts["add-negated"]["not_covered"]


@pytest.mark.parametrize(
    "body",
    [
        SLICE_OF_SLICE % ("starts[k] + offsets[k] * steps[k]", "steps[k] * strides[k]"),
        TRANSPOSES % "[inner[k] for k in outer]",
        f"match op @ linalg.generic(inputs..., out) refine {GENERIC % ('op.maps', 'op.iterators', 'op.formula')}",
        "match tensor.extract(tensor.insert(v, _, at...), at...) refine v",
        "match arith.negf(vector.broadcast(x, shape = s)) refine vector.broadcast(arith.negf(x), shape = s)",
        "match tensor.extract(tensor.generate(body = body), at...) refine given_to(body, [], at)",
        "match linalg.dot(a : float, b, c) rewrite linalg.dot(b, a, c)",
    ],
)
def test_a_right_rule_holds_for_any_element_type(body, monkeypatch):
    within(monkeypatch, 2, 1)
    proof = proof_of(body)
    assert proof.applies and proof.gap is None and not proof.types


@pytest.mark.parametrize(
    "body",
    [
        SLICE_OF_SLICE % ("offsets[k] * steps[k]", "steps[k] * strides[k]"),
        SLICE_OF_SLICE % ("starts[k] + offsets[k]", "steps[k] * strides[k]"),
        SLICE_OF_SLICE % ("starts[k] + offsets[k] * steps[k]", "strides[k]"),
        TRANSPOSES % "[outer[k] for k in inner]",
        # What is not known to be equal may be equal, and what is not known to be at most may be.
        "match tensor.extract(tensor.insert(_, x, i), j) where apart: i != j refine tensor.extract(x, j)",
        "match tensor.extract(tensor.insert(_, x, i), j) where apart: not at_most(i, j) refine tensor.extract(x, j)",
        "match tensor.concat(x, y) refine x if shape(y)[0] == 0 else tensor.concat(y, x, axis = 0)",
        "match tensor.extract(x, i) where plain: uniform(x) == [] refine tensor.extract(x, 0)",
        # Sizes may be 0, elements poison, and bodies may trap.
        "match tensor.dim(x, 0) refine shape(tensor.insert(tensor.extract(x, 0), x, 0))[0]",
        "match tensor.pad(x, low = low, value = v) refine tensor.splat(v, shape = shape(x))",
        "match op @ linalg.fill(v, out) refine blank(shape(out), out)",
        "match op @ linalg.generic(out, body = v) where once: writes_once(op) refine linalg.fill(v, out)",
        # A result may be defined where the match is not.
        "match tensor.extract(tensor.splat(v), _) rewrite v",
        "match op @ linalg.add(a, b, _) rewrite linalg.add(a, b, a)",
        # Folds keep their order, their start and their marks.
        "match linalg.matvec(linalg.matmul(a, b : float, z), v, c) where zero: is_zeros(z) where full: has_elements(b)"
        " refine linalg.matvec(a, linalg.matvec(b, v, zeros([shape(b)[0]], v)), c)",
        "match linalg.dot(a, b : float, linalg.dot(c, d, e)) refine linalg.dot(c, d, linalg.dot(a, b, e))",
        "match linalg.matmul(a, b : int, c) refine linalg.matmul(b, a, c)",
        "match linalg.dot(a, b : int, c) refine linalg.dot(a, b, zeros([], c))",
        "match op @ linalg.generic(inputs..., out) refine "
        + GENERIC % ("op.maps", '["parallel" for _ in op.iterators]', "op.formula"),
        "match op @ linalg.generic(a, b, out) refine linalg.structured(b, a, out, like = op)",
        # A name stands for an op with any flags, and a new op has none that it is not given.
        "match arith.addi(vector.broadcast(x, shape = s), vector.broadcast(y))"
        " refine vector.broadcast(arith.addi<nsw>(x, y), shape = s)",
        "match vector.insert(n @ arith.addi(x, y), vector.broadcast(arith.addi(x, y), shape = s))"
        " refine vector.broadcast(n, shape = s)",
        # A bound may be any index, so a sum of it may wrap.
        "match vector.extract_strided_slice(vector.create_mask(bounds = b), offsets = at, shape = s)"
        " refine vector.create_mask(bounds = [b[k] - at[k] for k in positions(b)], shape = s)",
    ],
)  # fmt: skip
def test_a_wrong_rule_is_not_proved(body):
    assert proof_of(body).gap is not None


@pytest.mark.parametrize(
    ("name", "guard"),
    [
        ("fuse-elementwise", "sizes-kept"),
        ("unused-input", "unused"),
        ("repeated-input", "same-map"),
        ("overwritten-output", "unread"),
        ("overwritten-output", "all-written"),
        ("plain-copy", "same-place"),
        ("name-fill", "cannot-trap"),
        ("name-broadcast", "in-order"),
        ("name-binary", "same-body"),
        ("product-to-right", "from-zero"),
        ("product-to-right", "regroupable"),
        ("product-to-right", "not-empty"),
        ("product-to-right", "start-fits"),
    ],
)
def test_a_built_in_rule_is_not_proved_without_its_guard(name, guard):
    rule = BUILT_IN.named([name])[0]
    assert prover.Prover(rule, BUILT_IN.vocabulary, AuditOptions(), guard).run().gap is not None


def test_the_meaning_of_scalar_ops_is_used_where_a_rule_needs_it(monkeypatch):
    within(monkeypatch, 1, 1)
    body = (
        "match arith.subi(vector.broadcast(x, shape = s), vector.broadcast(%s)) refine vector.broadcast(%s, shape = s)"
    )
    proof = proof_of(body % ("arith.subi(x, y)", "y"))
    assert proof.gap is None and proof.types == prover.EXACT_TYPES
    assert proof_of(body % ("arith.addi(x, y)", "y")).gap is not None


def test_a_declared_op_is_not_made_where_it_has_no_meaning():
    body = """match stablehlo.broadcast_in_dim(x, broadcast_dimensions = axes, shape = sizes)
              refine stablehlo.broadcast_in_dim(x, broadcast_dimensions = [k + 1 for k in axes], shape = sizes)"""
    assert proof_of(body, DECLARATIONS).gap.obligation == "the new stablehlo.broadcast_in_dim has a meaning"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("match tensor.cast(x) where big: volume(shape(x)) > 100 refine x", "`volume` has no model"),
        ("match tensor.cast(x) where same: x.type.shape == [1] refine x", "it reads `.shape`"),
        ("match op @ linalg.generic(x, y) where few: length(ops_in(op.formula)) == 0 refine x", "ops of a body"),
        ("match tensor.cast(x) where small: length(counts(shape(x)[0])) < 99 refine x", "into a count"),
    ],
)
def test_what_has_no_model_is_refused(body, reason):
    with pytest.raises(Unmodelled, match=reason):
        proof_of(body)


def test_a_failed_proof_gives_a_program(tmp_path, capsys):
    rule = """match stablehlo.transpose(stablehlo.transpose(x, permutation = inner), permutation = outer)
              rewrite stablehlo.transpose(x, permutation = [outer[k] for k in inner])"""
    status, text = audited(tmp_path, capsys, f"{DECLARATIONS}\nrule r {{ {rule} }}", "--rules", "r")
    assert status == 1
    assert "r: counterexample: wrong result" in text and "from the failed proof" in text


def test_a_rule_that_holds_one_way_is_told_to_refine(tmp_path, capsys):
    status, text = audited(tmp_path, capsys, "rule r { match tensor.extract(tensor.splat(v), _) rewrite v }")
    assert status == 1 and "write `refine`" in text


def test_a_rule_that_leans_on_a_limit_is_undecided(tmp_path, capsys):
    rule = "rule r { match tensor.concat(x, y, axis = k) limit same: x == y refine tensor.concat(y, x, axis = k) }"
    status, text = audited(tmp_path, capsys, rule)
    assert status == 3 and "make that a `where`" in text


def test_a_rule_that_applies_at_no_rank_within_the_bounds_is_not_proved(tmp_path, capsys):
    rule = "rule r { match tensor.cast(x) where wide: length(shape(x)) == 9 refine blank(shape(x), x) }"
    status, text = audited(tmp_path, capsys, rule)
    assert status == 3 and "it applies to nothing with ranks up to 5" in text


def test_guards_get_their_witnesses_from_failed_proofs(tmp_path, capsys):
    rule = f"""rule r {{
      match  tensor.extract_slice(x, {SLICE})
      limit  small: volume(sizes) < 1000
      where  whole: sizes == shape(x)
      where  in-order: all([stride == 1 for stride in strides])
      refine x
    }}"""
    _, text = audited(tmp_path, capsys, rule, "--guards", "--json")
    needs = {each["guard"]: each["need"] for each in json.loads(text)["guards"]}
    assert (needs["small"], needs["whole"], needs["in-order"]) == ("exempt", "necessary", "necessary")


def test_proved_only_keeps_a_proved_rule_and_drops_a_wrong_one(tmp_path, capsys):
    (rules := tmp_path / "test.rules").write_text(
        "rule right { match tensor.extract(tensor.splat(v), _) refine v }\n"
        "rule wrong { match tensor.extract(tensor.insert(v, _, _), _) refine v }",
        encoding="utf-8",
    )
    (program := tmp_path / "test.mlir").write_text(
        """func.func @f(%v: i8, %t: tensor<4xi8>, %i: index, %j: index) -> (i8, i8) {
          %s = tensor.splat %v : tensor<4xi8>
          %a = tensor.extract %s[%i] : tensor<4xi8>
          %u = tensor.insert %v into %t[%i] : tensor<4xi8>
          %b = tensor.extract %u[%j] : tensor<4xi8>
          return %a, %b : i8, i8
        }""",
        encoding="utf-8",
    )
    assert main(["opt", "--rule-file", str(rules), "--rules", "user", "--proved-only", str(program)]) == 0
    text = capsys.readouterr().out
    assert "tensor.splat" not in text and "tensor.insert" in text
