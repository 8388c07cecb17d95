"""The meaning that proofs give to the rule language."""

from itertools import product

import pytest
import z3

from eqopt.audit.proofs import counts
from eqopt.audit.proofs.prove import _Prover, prove
from eqopt.audit.proofs.results import AuditOptions
from eqopt.audit.proofs.solve import Answer
from eqopt.audit.proofs.twins import TWINS
from eqopt.audit.proofs.values import Unmodelled
from eqopt.frontend.errors import Source
from eqopt.rules.catalogue import Catalogue
from eqopt.rules.evaluate import ON_NUMBERS
from eqopt.rules.functions import PRIMITIVES

REGROUP = "arith.addf{0}(arith.addf{0}(x, y), z)", "arith.addf{0}(x, arith.addf{0}(y, z))"


def proof_of(body, **options):
    catalogue = Catalogue([Source("test.rules", f"rule r {{ match {body} }}")])
    return prove(catalogue.user_rules[0], catalogue.vocabulary, AuditOptions(**options))


@pytest.mark.parametrize(
    "body",
    [
        "arith.addf(x, -0.0) rewrite x",
        "arith.subi(arith.addi(x, y), y) refine x",
        "arith.cmpi<sgt>(arith.addi<nsw>(x, 1), x) where wide: width(x) > 1 refine true",
        "arith.xori(arith.xori(x, A), B) rewrite arith.xori(x, A ^ B)",
        "arith.divui((x : i8), C) where p: is_pow2(C) rewrite arith.shrui(x, log2(C))",
        # counts do not wrap
        "arith.shli(arith.shli((x : i8), A), B) where fits: unsigned(A) + unsigned(B) < width(x) refine x << (A + B)",
        # constants that give no answer stop the rule
        "arith.andi(x, arith.divui(A, B)) refine x & arith.divui(A, B)",
        "arith.minui(x, C) refine arith.minui(x, arith.maxui(C, 1 << log2(C)))",
        "arith.extsi(arith.extui(x)) rewrite arith.extui(x)",
        "arith.subi(x, y) where same: x == y refine 0",
        "arith.cmpi<slt>(x, y) where apart: greatest(x) < least(y) refine true",
        "arith.andi(x, C) where clear: (known_zeros(x) | C) == -1 refine x",
        "arith.maxsi(x, y) where wins: always(not x < y) refine x",
        "arith.addf<nsz>(x, 0.0) refine x",
        "arith.mulf<nnan, nsz>((x : f16), 0.0) refine 0.0",
        "arith.select(c, math.sin(x), math.sin(x)) refine math.sin(x)",
    ],
)
def test_sound(body):
    proof = proof_of(body)
    assert proof.proved and not (proof.witness or proof.doubt or proof.warning)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("arith.subi(arith.addi(x, y), y) rewrite x", "try `refine`"),
        ("arith.cmpi<sgt>(arith.addi<nsw>(x, 1), x) refine true", "at i1"),
        ("arith.cmpi<sgt>(arith.addi<nsw>(x, 2), x) where wide: width(x) > 1 refine true", "at i2"),
        ("arith.select(c, x, false) refine arith.andi(c, x)", "x = poison"),
        ("arith.shli(arith.shli(x, A), B) where fits: A + B < width(x) refine x << (A + B)", "the result poison"),
        ("arith.muli(x, y) where some: nonzero(y) refine (x * y) + arith.remui(0, y)", "undefined behaviour"),
        ("arith.cmpi<eq>(x, y) where other: x != y refine false", "the match gives true"),
        ("math.absi(x) where negative: not nonneg(x) refine -x", "the match gives"),
        ("arith.minsi(x, y) where unknown: not always(x <= y) refine y", "the match gives"),
        ("arith.select(c, n @ arith.addi(x, y), arith.addi(x, y)) refine n", "passes over"),
        ("arith.addf<nsz>(x, 0.0) rewrite x", "try `refine`"),
        ("arith.negf(x) refine arith.negf<nsz>(x)", "0.0"),
        ("{} refine {}".format(*REGROUP).format(""), "at f16"),
        ("{} refine {}".format(*REGROUP).format("<contract>"), "at f16"),
        ("arith.divf<arcp>(x, x) refine 1.0", "the match gives nan"),
        ("arith.maximumf(p @ arith.mulf<reassoc>(x, y), z) refine arith.maxnumf(p, z)", "the match gives nan"),
        ("{} rewrite {}".format(*REGROUP).format("<reassoc>"), "try `refine`"),
    ],
)
def test_unsound(body, words):
    witness = proof_of(body).witness
    assert words in f"{witness.summary}\n{witness.evidence}"


def test_reassoc_is_judged_over_the_reals_and_says_so():
    flagged = proof_of("{} refine {}".format(*REGROUP).format("<reassoc>"))
    granted = proof_of("{} refine {}".format(*REGROUP).format(""), fast_math=True)
    for proof in (flagged, granted):
        assert len(proof.proved) == 3 and any("real numbers" in note for note in proof.notes)


def test_a_result_may_not_gain_a_flag():
    assert "reassoc" in proof_of("arith.addf(x, y) refine arith.addf<reassoc>(y, x)").doubt


def test_a_model_of_a_library_function_is_no_counterexample():
    with pytest.raises(Unmodelled, match=r"math\.cos"):
        proof_of("math.cos(arith.negf(x)) rewrite math.cos(x)")


def test_every_twin_is_of_a_function():
    assert TWINS.keys() <= PRIMITIVES.keys()


@pytest.mark.parametrize("name", ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"])
def test_counts_compute_as_python_does(name):
    for a, b in product((-8, -3, -1, 0, 2, 7), repeat=2):
        if z3.is_true(z3.simplify(counts.is_defined(name, [a, b]))):
            for operands in (
                [z3.BitVecVal(a, 4), z3.BitVecVal(b, 4)],
                [a, z3.BitVecVal(b, 4)],
                [z3.BitVecVal(a, 4), b],
            ):
                assert z3.simplify(counts.compute(name, operands)).as_signed_long() == ON_NUMBERS[name](a, b)


def test_a_timeout_over_the_reals_is_no_counterexample(monkeypatch):
    """The bits would refute any regrouping."""
    ask = _Prover.ask

    def slow_on_reals(self, claim, backwards=False):
        return Answer(timed_out=True) if z3.is_real(claim.matcher.leaves[0].term.value) else ask(self, claim, backwards)

    monkeypatch.setattr(_Prover, "ask", slow_on_reals)
    proof = proof_of(" refine ".join(REGROUP).format("<reassoc>"))
    assert (proof.witness, proof.proved, len(proof.timed_out)) == (None, [], 3)
