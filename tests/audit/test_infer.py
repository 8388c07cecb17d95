"""`audit --infer` on value rules."""

import pytest

from eqopt.audit.prove.values import advice
from eqopt.audit.prove.values.infer import infer
from eqopt.audit.prove.values.learn import Feature, best_conjunction
from eqopt.audit.prove.values.prove import prove
from eqopt.audit.results import AuditOptions
from eqopt.cli import main
from eqopt.frontend.errors import Source
from eqopt.rules.catalogue import Catalogue


def asked(question, body):
    catalogue = Catalogue([Source("test.rules", f"rule r {{ {body} }}")])
    return question(catalogue.user_rules, catalogue.vocabulary, AuditOptions())


@pytest.mark.parametrize(
    ("body", "conditions"),
    [
        ("match arith.muli(x : i8, C) rewrite x << log2(C)", ["is_pow2(C)"]),
        ("match arith.cmpi<sgt>(arith.addi<nsw>(x, 2), x) refine true", ["width(x) > 2"]),
        ("match arith.shli(arith.shli(x : i8, A), B) refine x << (A + B)", ["unsigned(A) + unsigned(B) < width(A)"]),
        ("match arith.addi(x : i8, y) refine x | y", ["known_zeros(x) | known_zeros(y) == -1"]),
        ("match arith.extsi(x) refine arith.extui(x)", ["nonneg(x)"]),
        ("match arith.addf(x : f16, C) refine x", ["C == -0.0"]),
        ("with OP = arith.shli | arith.shrui match OP(x : i8, C) rewrite x", ["C == 0"]),
        ("match arith.addi(x : i8, 0) rewrite x", []),
        ("match arith.addi(x : i8, 1) refine x", []),
    ],
)
def test_the_guard(body, conditions):
    assert [guard.partition(": ")[2] for guard in asked(infer, body)] == conditions


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("match arith.cmpi<sgt>(arith.addi(x : i8, 1), x) refine true", "`nsw` on the arith.addi"),
        ("match arith.addf(x : f16, 0.0) refine x", "`nsz` on the arith.addf"),
        ("match arith.subi(x : i8, x) rewrite 0", "as a `refine`"),
    ],
)
def test_a_repair_that_is_no_guard(body, words):
    (note,) = asked(advice.other_repairs, body)
    assert words in note and " and " not in note


@pytest.mark.parametrize(
    ("guards", "words"),
    [
        ("where a: C == 2", "is_pow2(C)"),
        ("where a: is_pow2(C) where b: C > 0", "without the guard `b`"),
        ("where a: is_pow2(C)", None),
    ],
)
def test_a_guard_that_is_too_strong(guards, words):
    notes = list(asked(advice.needless_strength, f"match arith.muli(x : i8, C) {guards} rewrite x << log2(C)"))
    assert [words in note for note in notes] == [True] * bool(words)


def test_a_limit_is_left_out_of_the_proof():
    def proof(cases, *rest):
        return prove(cases[0], *rest)

    assert "make that a `where`" in asked(proof, "match arith.addi(x : i8, C) limit z: C == 0 refine x").doubt
    assert asked(proof, "match arith.addi(x : i8, 0) limit z: is_constant(x) refine x").proved


def test_the_conjunction_that_admits_most():
    features = [Feature(0b0001, 0b00, 0.9), Feature(0b1111, 0b01, 0.9), Feature(0b0111, 0b10, 0.9)]
    assert best_conjunction(features, 0b1111, 0b11, 0) == (1, 2)
    assert best_conjunction(features[1:2], 0b1111, 0b11, 0) is None


DRAFT = """// Do not refine this comment.
rule a { match arith.addi(x : i8, C) rewrite x } // nor rewrite this
rule b {
\tmatch   arith.muli(x : i8, C)
\twhere   one: C != 5
\trefine  x  // refine
\tfires   "(%refine: i8) %c = arith.constant 1 : i8 %r = arith.muli %refine, %c : i8"
}
"""


def test_the_file_keeps_its_comments_and_layout(tmp_path, capsys):
    (path := tmp_path / "draft.rules").write_text(DRAFT)
    assert main(["audit", "--infer", str(path)]) == 0
    out, err = capsys.readouterr()
    assert out.startswith(DRAFT[: DRAFT.index("\trefine")].replace("C) rewrite", "C) where zero: C == 0 rewrite"))
    assert "C != 5\n\twhere   " in out and out.endswith(DRAFT[DRAFT.index("\n\trefine") :])
    assert "a: proved" in err and path.read_text() == DRAFT


def test_a_rule_that_no_guard_mends(tmp_path, capsys):
    (path := tmp_path / "draft.rules").write_text(text := "rule a { match arith.addi(x : i8, 1) refine x }\n")
    assert main(["audit", "--infer", str(path)]) == 1
    out, err = capsys.readouterr()
    assert out == text and "no guard was found" in err
