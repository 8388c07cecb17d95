"""The verdicts on rules on statements: proofs, the programs that are made from failed ones, and what needs a proof."""

import json
from pathlib import Path

import pytest

import eqopt
from eqopt.audit.judge import unproved
from eqopt.audit.judge import verdicts as judge
from eqopt.audit.judge.search import Search
from eqopt.audit.prove import statements
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.audit.results import FAILED_PROOF, AuditOptions, Outcome
from eqopt.cli import main
from eqopt.frontend.errors import InputError, Source
from eqopt.judging import bench_for
from eqopt.rules.built_in import library
from eqopt.rules.catalogue import Catalogue

SOURCES = [Source("unsound.rules", (Path(__file__).parent / "unsound_loops.rules").read_text())]
UNSOUND = Catalogue(SOURCES)

SPLIT = """rule split in loops, copying {
  match   { results = for i in range(low, high, 1) carry args = inits { body...; yield next } }
  limit   once: is_original(i)
  where   is-index: as_index(i) == i
  each    F in factors(2, 5)
  %s
  refine {
    early = for k in range(low, affine.min(low + F, high), 1) carry args = inits { let i = k; body...; yield next }
    results = for m in range(low + F %s, high, 1) carry args = early { let i = m; body...; yield next }
  }
}"""
REVERSE = """rule reverse in loops undoes reverse {
  match   { loop @ for i in range(low, high, 1) { body... } }
  where   is-index: as_index(i) == i
  where   known-effects: known_effects(loop)
  %s
  refine  { for k in range(low, high, 1) { let i = low + high - 1 - k; body... } }
}"""
INDEPENDENT = "independent: commute(loop, loop, i < i')"
TESTED = "rule even { match math.cos(arith.negf(x)) refine math.cos(x) }"
PROGRAM = """func.func @f(%x: f32, %m: memref<9xf32>) {
  %n = arith.negf %x : f32
  %c = math.cos %n : f32
  affine.for %i = 0 to 9 { affine.store %c, %m[%i] : memref<9xf32> }
  return
}"""


@pytest.fixture
def audit(tmp_path, capsys):
    def run(text, *flags):
        (tmp_path / "mine.rules").write_text(text)
        return main(["audit", str(tmp_path / "mine.rules"), "--jobs", "1", *flags]), capsys.readouterr().out

    return run


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.delattr(Search, "programs")


@pytest.mark.parametrize("rule", UNSOUND.user_rules, ids=lambda rule: rule.name)
def test_a_failed_proof_gives_a_small_program_that_goes_wrong(rule, no_search):
    verdict = judge.audit_rule([rule], bench_for(SOURCES, UNSOUND.vocabulary, AuditOptions()))
    assert verdict.outcome is Outcome.COUNTEREXAMPLE and verdict.open_obligations
    assert verdict.witness.origin == FAILED_PROOF and verdict.witness.before.count("\n") < 50


def test_a_proof_says_what_it_covers_and_rests_on(audit, no_search):
    status, out = audit(SPLIT % ("", ""), "--require-proof")
    assert status == 0
    assert out.splitlines()[:2] == [
        "split: proved for any body, any bounds and steps, any number of carried values, F = 2 or 5",
        "  axioms: ==, no-overflow",
    ]


def test_the_examples_of_a_proved_rule_still_run(audit):
    status, out = audit(
        SPLIT % ("", "") + REVERSE.replace("body... } }\n}", 'body... } } fires "(%%x: i8)" }') % f"where {INDEPENDENT}"
    )
    assert status == 1 and "reverse: counterexample: it does not fire on a `fires` example" in out


def test_a_gap_too_far_out_to_run_is_undecided(audit):
    far = SPLIT.replace("factors(2, 5)", "[90000000000]") % ("", "+ 1")
    status, out = audit(far, "--search-time", "1", "--json")
    (verdict,) = json.loads(out)["rules"]
    assert (status, verdict["outcome"]) == (3, "undecided")
    assert "no instance of `body` is left out" in verdict["doubts"][0] and "90,000,000," in verdict["doubts"][0]


@pytest.mark.parametrize(("is_definite", "outcome"), [(True, "undecided"), (False, "tested")])
def test_a_gap_that_no_program_shows(audit, monkeypatch, is_definite, outcome):
    def fail(claim):
        raise Gap("all is well", is_definite=is_definite)

    monkeypatch.setattr(statements, "METHODS", [fail])
    (verdict,) = json.loads(audit(REVERSE % f"where {INDEPENDENT}", "--json", "--matches", "1")[1])["rules"]
    assert (verdict["outcome"], verdict["open_obligations"]) == (outcome, ["all is well"])


def test_a_limit_that_the_proof_needs(audit):
    status, out = audit(REVERSE % f"limit {INDEPENDENT}", "--search-time", "3")
    assert status == 3 and "without the limit `independent`, so make it a `where`" in out
    status, out = audit(REVERSE % f"limit {INDEPENDENT}", "--guards", "--search-time", "3")
    assert status == 1 and "reverse.independent: needed for soundness" in out


def test_a_limit_on_size_hides_no_fault(audit, no_search):
    status, out = audit(REVERSE % "limit large: trips(loop.range) > 20")
    assert status == 1 and "from the failed proof" in out


def test_guards_that_never_hold(audit, no_search):
    status, out = audit(REVERSE % "where never: width(i) < 0")
    assert status == 0 and "never applies" in out and "proved" not in out


def test_guards_get_their_witnesses_from_failed_proofs(no_search):
    sources = [Source("r", REVERSE % f"where {INDEPENDENT} limit small: size(body) < 99")]
    catalogue = Catalogue(sources)
    rules, bench = catalogue.user_rules, bench_for(sources, catalogue.vocabulary, AuditOptions())
    known, independent, small = (judge.audit_guard(rules, guard, bench) for guard in rules[0].guards[1:])
    assert known.witness.origin == independent.witness.origin == FAILED_PROOF and "func.call" in known.witness.before
    assert (small.need, small.reason) == ("exempt", "Z3 proves the rule without it")


def test_require_proof(audit):
    assert audit(TESTED, "--matches", "1")[0] == 0
    assert audit(TESTED, "--matches", "1", "--require-proof")[0] == 3
    assert audit(REVERSE % "", "--require-proof")[0] == 1
    assert audit(TESTED, "--guards", "--require-proof")[0] == 2


def test_proved_only_proves_a_users_rules():
    files = (Source("mine.rules", TESTED + REVERSE % "" + SPLIT % ("", "")),)
    given = {"rule_files": files, "rules": ("even", "reverse"), "force": ("split",), "max_rounds": 1}
    assert "even" in eqopt.optimize(PROGRAM, eqopt.Options(**given)).applied
    result = eqopt.optimize(PROGRAM, eqopt.Options(**given, proved_only=True))
    assert list(result.applied) == ["split"]
    assert {f"rule `{name}` is not proved, so it is left out" for name in ("even", "reverse")} <= set(result.warnings)


def test_proved_only_reads_the_table(monkeypatch):
    program = """func.func @f(%x: i32, %m: memref<i32>) -> i32 {
      memref.store %x, %m[] : memref<i32>
      %y = memref.load %m[] : memref<i32>
      return %y : i32
    }"""
    options = eqopt.Options(rules=("forward-store",), proved_only=True)
    assert eqopt.optimize(program, options).applied == {"forward-store": 1}
    monkeypatch.setattr(unproved, "table", lambda: {"forward-store": "a reason"})
    assert not eqopt.optimize(program, options).applied


@pytest.mark.parametrize(
    "given", [{"force": ("even",)}, {"force": ("split=3",)}, {"without_guards": ("split.is-index",)}]
)
def test_proved_only_refuses_what_no_proof_covers(given):
    options = eqopt.Options(rule_files=(Source("r", TESTED + SPLIT % ("", "")),), proved_only=True, **given)
    with pytest.raises(InputError, match="not proved"):
        eqopt.optimize(PROGRAM, options)


def test_the_table_is_checked_in_both_directions(tmp_path, monkeypatch, capsys):
    def run(mode):
        unproved.table.cache_clear()
        return main(["audit", "--rules", "empty-loop", "--jobs", "1", "--matches", "1", "--unproved", mode])

    assert set(unproved.table()) <= {rule.name for rule in library().rules}
    monkeypatch.setattr(unproved, "TABLE", tmp_path / "table.toml")
    unproved.TABLE.write_text('empty-loop = "stale"\ncoalesce = "not audited here"\n')
    try:
        assert [run("check"), run("write"), run("check")] == [3, 0, 0]
        monkeypatch.setattr(statements, "METHODS", [give_up])
        assert [run("check"), run("write"), run("check")] == [3, 0, 0]
        assert unproved.table() == {"coalesce": "not audited here", "empty-loop": "no model"}
    finally:
        unproved.table.cache_clear()


def give_up(claim):
    raise statements.Unmodelled("no model")
