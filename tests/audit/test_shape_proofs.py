"""Proofs of rules on affine expressions, lists, views and indexing; on vectors; and with a second pattern."""

import pytest
import z3

from eqopt.audit.prove.values.prove import prove
from eqopt.audit.prove.values.shapes import indices, memrefs, views
from eqopt.audit.prove.values.shapes.divisions import Division, in_one_step, is_unique
from eqopt.audit.prove.values.shapes.primitives import MODELS
from eqopt.audit.results import AuditOptions
from eqopt.cli import main
from eqopt.frontend.errors import Source
from eqopt.rules.catalogue import Catalogue
from eqopt.rules.compile.patterns import Query
from eqopt.rules.primitives import PRIMITIVES

BUILT_IN = Catalogue()


@pytest.fixture(autouse=True)
def low_ranks(monkeypatch):
    """Two axes show these faults, and take a tenth of the time."""
    monkeypatch.setattr(views, "MOST_RANK", 2)
    monkeypatch.setattr(indices, "MOST_INDICES", 2)
    forms = [form for form in views.FORMS if form.rank <= 2]
    monkeypatch.setattr(views, "FORMS", forms)
    monkeypatch.setattr(memrefs, "FORMS", forms)
    views.variants.cache_clear()
    yield
    views.variants.cache_clear()


def proofs(text):
    catalogue = Catalogue([Source("test.rules", text)])
    return [prove(rule, catalogue.vocabulary, AuditOptions()) for rule in catalogue.user_rules]


def proof_of(body):
    return proofs(f"rule r {{ match {body} }}")[0]


@pytest.mark.parametrize(
    ("name", "axiom"),
    [
        ("fold", "evaluate"),
        ("modulus-of-modulus", "no-overflow"),
        ("quotient-of-quotient", "no-overflow"),
        ("affine-quotient-range", "least"),
        ("small-modulus", "nonneg"),
        ("affine-min", "always"),
        ("affine-max", "always"),
        ("known-size", "allocation"),
        ("size-of-cast", "attribute"),
        ("known-rank", "view"),
        ("whole-view", "view"),
        ("view-and-back", "view"),
        ("compose-views", "rebuilt"),
        ("view-through-cast", "is_valid"),
        ("space-cast-of-space-cast", "is_valid"),
        ("reinterpret-through-view", "is_valid"),
        ("indexing-to-affine", "indexing"),
        ("join-of-split", "indexing"),
        ("split-of-join", "has_attribute"),
    ],
)
def test_a_built_in_rule_is_proved_and_needs_each_guard(name, axiom):
    for rule in BUILT_IN.named([name]):
        proof = prove(rule, BUILT_IN.vocabulary, AuditOptions())
        assert proof.proved and not (proof.gap or proof.timed_out) and axiom in proof.axioms
        for guard in rule.guards:
            without = prove(rule, BUILT_IN.vocabulary, AuditOptions(), guard.name)
            assert bool(without.proved) == (guard.keyword == "limit"), guard.name


@pytest.mark.parametrize(
    "body",
    [
        "affine.mod(x, C) where a: nonneg(x) where b: greatest(x) <= C refine x",
        "affine.mod(x, C) where a: least(x) >= -1 where b: greatest(x) < C refine x",
        "affine.mod(x, C) limit a: nonneg(x) where b: greatest(x) < C refine x",
        "affine.mod(affine.mod(x, A), B) where d: signed(B) % signed(A) == 0 refine affine.mod(x, B)",
        "affine.floordiv(affine.floordiv(x, A), B) refine affine.floordiv(x, affine.mul(A, B))",
        "affine.floordiv(affine.ceildiv(x, 2), 3) refine affine.floordiv(x, 6)",
        "affine.floordiv(affine.floordiv(x, 4999), 2) refine affine.floordiv(x, 9999)",
        "affine.floordiv(arith.muli(x, 2), 2) refine x",
        "affine.mod(x, 1) rewrite 0",
        "affine.mod(n @ affine.mod(x, 2), 1) refine affine.mod(affine.floordiv(2, x), 1)",
        "affine.min(xs...) first x in xs let k = affine.min(without(xs, x)...) where w: always(k >= x) refine k",
        "affine.min(xs...) first x in xs let k = affine.min(without(xs, x)...) where w: always(k <= x + 1) refine k",
        "affine.min(xs...) first x in xs let k = affine.max(without(xs, x)...) where w: always(k <= x) refine k",
        "affine.min(xs...) each x in xs refine x",
        "affine.min(x, xs...) each y in xs where w: always(x <= y) refine x",
        "affine.min(x, y) where w: not always(x <= y) refine y",
        "closed(tree) rewrite evaluate(tree)",
        "memref.rank(m) refine rank(m) + 1",
        "memref.dim(m, A) refine extent(m, A + 1)",
        'memref.dim(v @ view(m), A) where t: name_of(v) == "memref.transpose" refine extent(m, A)',
        "v @ view(m) where t: v.type == m.type refine m",
        'v @ view(m) where t: name_of(v) == "memref.subview" and v.type == m.type refine m',
        "v @ view(memref.cast(m)) refine rebuilt(v, [m, from(v.operands, 1)...])",
        'v @ view(view(m)) where t: name_of(v) == "memref.subview" refine taken_of(v, m)',
        "v @ view(view(m)) where t: is_reinterpreted(v) refine taken_of(v, m)",
        """a @ view(b @ view(m)) where t: name_of(a) == "memref.transpose" and name_of(b) == "memref.transpose"
           refine taken_of(a, m)""",
        "i @ indexing() refine as_affine(i) + 1",
        "i @ indexing() refine joined(i)[0]",
        "i @ indexing() refine split_from(i)",
    ],
)
def test_a_wrong_rule_leaves_a_gap(body):
    proof = proof_of(body)
    assert proof.gap and not proof.proved


def test_a_gap_names_the_values():
    assert "C = 5000" in proof_of("affine.mod(x, C) where c: C == 5000 refine x").gap


def test_a_gap_becomes_a_program_however_large_the_constants(tmp_path, capsys):
    text = "rule r { match affine.mod(x, C) where big: C > 4998 and C < 5000 refine affine.mod(x, C + 1) }"
    (path := tmp_path / "wrong.rules").write_text(text)
    assert main(["audit", str(path), "--jobs", "1"]) == 1
    out = capsys.readouterr().out
    assert "from the failed proof" in out and "4999" in out


def test_the_theorems_on_division():
    a, b = (Division(*z3.Ints(" ".join(letter + name for letter in "ndqr"))) for name in "ab")
    second = Division(a.quotient, b.divisor, b.quotient, b.rest)
    composed = z3.Implies(z3.And(a.holds, second.holds), z3.And(*(each.holds for each in in_one_step(a, second))))
    for theorem in (is_unique(a, b), composed):
        solver = z3.Solver()
        solver.add(z3.Not(theorem))
        assert solver.check() == z3.unsat


def test_every_model_is_of_a_primitive():
    assert MODELS.keys() <= PRIMITIVES.keys()


SHARED = "arith.addi(arith.addi(x : i8, y), z), shared @ arith.addi{}(x, z) refine arith.addi(shared, {})"


def test_a_second_pattern():
    assert proof_of(SHARED.format("", "y")).proved
    assert proof_of(SHARED.format("", "z")).witness
    assert "the result poison" in proof_of(SHARED.format("<nsw>", "y")).witness.evidence


def test_a_second_pattern_that_passes_over_flags_is_refuted(monkeypatch):
    monkeypatch.setattr(Query, "also", Query.match)
    assert "shared = poison, through a flag" in proof_of(SHARED.format("", "y")).witness.evidence


@pytest.mark.parametrize(
    ("text", "gap"),
    [
        ("rule r { match arith.select(c, x : i8, x) refine x }", "tensors"),
        ("rule r { match arith.divui(x : i8, 1) refine x }", None),
        ("op my.f(a: i8): i8 { means -a } rule r { match my.f(my.f(x)) refine x }", None),
        ("rule r { match index.add(x, 0) refine x }", None),
        ("rule r { match arith.addi(x : index, y) rewrite index.add(x, y) }", "vectors and tensors"),
        ("op my.f(a: i8): i8 {} rule r { match arith.subi(my.f(x), my.f(x)) refine 0 }", "vectors and tensors"),
        (
            # Each lane may pick the sign that suits it, but a scalar condition has one sign for all.
            """rule r {
                 match arith.select(arith.cmpi<eq>(arith.bitcast(arith.negf<nsz>(0.0 : f16)) : i16, 0), x : i8, y)
                 refine arith.minui(x, y)
               }""",
            "vectors and tensors",
        ),
    ],
)
def test_vectors_are_covered_where_lanes_are_independent(text, gap):
    (proof,) = proofs(text)
    assert proof.proved and proof.gaps.others == {gap} - {None}
