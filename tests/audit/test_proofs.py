"""The meaning that proofs give to the rule language."""

from itertools import product

import pytest
import z3

from eqopt.audit.prove.values import counts
from eqopt.audit.prove.values.coverage import USUAL_FLOATS
from eqopt.audit.prove.values.primitives import MODELS
from eqopt.audit.prove.values.prove import _Prover, prove
from eqopt.audit.prove.values.solve import Answer
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.audit.results import AuditOptions
from eqopt.frontend.errors import Source
from eqopt.rules.catalogue import Catalogue
from eqopt.rules.eval.evaluate import ON_NUMBERS
from eqopt.rules.primitives import PRIMITIVES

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
        "arith.maxnumf<nnan>(x, y) refine arith.maximumf(x, y)",
        "arith.minnumf(x, y) rewrite arith.minnumf(y, x)",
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
        ("arith.maximumf<nnan>(x, y) refine arith.maxnumf(x, y)", "-0.0"),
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
        assert len(proof.proved) == len(USUAL_FLOATS) and any("real numbers" in note for note in proof.notes)


@pytest.mark.parametrize(
    "body",
    [
        "arith.addf<contract>(arith.mulf<contract>(x : f32, y), z) refine math.fma(x, y, z)",
        "arith.subf<contract>(z, arith.mulf<contract>(x : f32, y)) refine math.fma(-x, y, z)",
        "arith.subf<contract>(arith.mulf<contract>(x : f32, y), z) refine math.fma(y, x, -z)",
        "arith.divf<arcp>(x : f32, y) refine x * (1.0 / y)",
        "arith.divf<arcp>(x : f32, C) refine x * (1.0 / C)",
        "arith.mulf<arcp>(x : f32, arith.divf<arcp>(1.0, y)) refine x / y",
        "arith.divf<arcp>(x : f32, arith.divf<arcp>(y, z)) refine x * (z / y)",
        # 9 is rounded at this type, which reassoc allows
        "arith.mulf<reassoc>(arith.mulf<reassoc>(x : f8E5M2, 3.0), 3.0) refine x * 9.0",
    ],
)
def test_what_a_flag_allows(body):
    proof = proof_of(body)
    assert proof.proved and not (proof.witness or proof.doubt or proof.timed_out)


@pytest.mark.parametrize(
    "body",
    [
        "arith.addf<contract>(arith.addf<contract>(arith.mulf<contract>(x, y), z), w) refine math.fma(x, y, z + w)",
        "arith.addf<contract>(arith.mulf(x, y), z) refine math.fma(x, y, z)",
        "arith.addf(arith.mulf<contract>(x, y), z) refine math.fma(x, y, z)",
        "math.fma<contract>(x, y, arith.mulf<contract>(x, z)) refine x * (y + z)",
        "arith.divf<arcp>(arith.divf<arcp>(x, y), z) refine x / (y * z)",
        "arith.divf<arcp>(arith.divf<arcp>(x, y), z) refine (x / z) / y",
        f"{REGROUP[0].format('<afn, arcp, contract>')} refine x + (y + z)",
    ],
)
def test_only_reassoc_is_leave_to_regroup(body):
    assert proof_of(body).witness


@pytest.mark.parametrize(
    ("body", "at"),
    [
        ("arith.addi(x, x) where w: width(x) == 5 refine x", "i5"),
        ("arith.addi(x, x) where w: width(x) > 64 refine x", "i65"),
        ("arith.addi(x, x) let w = 3 * width(x) where w: w == 900 refine x", "i300"),
        ("arith.andi(x, 0xffffff) where w: width(x) < 32 refine x", "i25"),
        ("arith.shrui(x, 40) where w: width(x) > 8 and width(x) < 50 refine 0", "i41"),
        ("arith.shrui(x, C) where c: unsigned(C) >= 200 refine 0", "i201"),
        ("arith.extsi(x) where w: width(x) == 128 refine arith.extui(x)", "i129 and i128"),
        ("arith.cmpf<oeq>(256.0, 257.0) refine false", "bf16"),
        ("math.isinf(arith.addf(x, 300.0)) where w: width(x) == 8 refine false", "f8E"),
        ("arith.cmpf<uno>(arith.addf(x, 1.0), arith.addf(x, x)) refine arith.cmpf<uno>(x, x)", "f8E4M3FN"),
        ("arith.mulf(x : f8E4M3FNUZ, 0.5) refine x", "f8E4M3FNUZ"),
    ],
)
def test_a_rule_that_is_wrong_at_an_odd_type(body, at):
    assert f"at {at}" in proof_of(body).witness.summary


def test_a_bound_that_is_tight_only_where_all_widths_are_greatest():
    products = "arith.addi(arith.muli(arith.extsi(a){}, arith.extsi(b)), arith.muli(arith.extsi(c), arith.extsi(d)))"
    nibbles = " and ".join(f"width({name}) <= 4" for name in "abcd")
    body = f"{products.format('')} where nibbles: {nibbles} rewrite arith.extsi({products.format(' : i8')})"
    assert proof_of(body).witness.summary.endswith("i4 and i4 and i4 and i4")


def test_a_type_is_proved_only_where_the_guards_can_hold():
    proof = proof_of("arith.addi(x, C) where big: unsigned(C) > 100 refine C + x")
    assert ("i7",) in proof.proved and ("i6",) not in proof.proved


def test_an_op_with_no_meaning_is_another_function_at_each_type():
    text = """op my.f(a: int): int {}
    rule r { match arith.index_cast(my.f(arith.index_cast(x : i64))) refine my.f(x) }"""
    catalogue = Catalogue([Source("test.rules", text)])
    with pytest.raises(Unmodelled, match="without `means`"):
        prove(catalogue.user_rules[0], catalogue.vocabulary, AuditOptions())


def test_a_result_may_not_gain_a_flag():
    assert "reassoc" in proof_of("arith.addf(x, y) refine arith.addf<reassoc>(y, x)").doubt


def test_a_model_of_a_library_function_is_no_counterexample():
    with pytest.raises(Unmodelled, match=r"math\.cos"):
        proof_of("math.cos(arith.negf(x)) rewrite math.cos(x)")


def test_every_model_is_of_a_function():
    assert MODELS.keys() <= PRIMITIVES.keys()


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
    assert (proof.witness, proof.proved, len(proof.timed_out)) == (None, [], len(USUAL_FLOATS))
