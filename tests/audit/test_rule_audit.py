"""`eqopt audit`, `--guards` and `--self`, on rule files as users write them."""

import json

import pytest

from eqopt.audit.fuzz import generate
from eqopt.audit.fuzz.shrink import anonymous_text
from eqopt.audit.judge import examples
from eqopt.audit.judge.search import Search
from eqopt.audit.judge.supply import SEEDS, Supply
from eqopt.audit.judge.verdicts import audit_guard
from eqopt.audit.prove import statements
from eqopt.audit.prove.logic.symbols import Unmodelled
from eqopt.audit.results import LEAST_PROGRAMS, AuditOptions, Need
from eqopt.cli import main
from eqopt.frontend.errors import Source
from eqopt.frontend.text.parser import parse, split_input
from eqopt.frontend.text.printer import print_module
from eqopt.judging import bench_for
from eqopt.rules.built_in import library
from eqopt.rules.catalogue import Catalogue

DIVIDE = """
rule divide {
  match   arith.divsi(x, C)
  where   power-of-two: is_pow2(C)
  where   not-negative: nonneg(x)
  %s
  refine  arith.shrsi(x, log2(C))
}
"""

SWAP = """
rule swap {
  match   { nest @ for i in outer { for j in inner { body... } } }
  where   rectangle: invariant(inner, i)
  where   known: known_effects(nest)
  %s
  refine  { for j in inner { for i in outer { body... } } }
  fires   \"""(%%m: memref<4x4xindex>)
    affine.for %%i = 0 to 3 {
      affine.for %%j = 0 to 3 {
        %%old = affine.load %%m[%%i, %%j] : memref<4x4xindex>
        %%new = arith.subi %%j, %%old : index
        affine.store %%new, %%m[%%i + 1, %%j] : memref<4x4xindex>
      }
    }\"""
}
"""


@pytest.fixture
def audit(tmp_path, capsys):
    def run(text, *flags):
        path = tmp_path / "mine.rules"
        path.write_text(text)
        status = main(["audit", str(path), "--jobs", "1", *flags])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def no_prover(monkeypatch):
    def give_up(claim):
        raise Unmodelled("it has no method")

    monkeypatch.setattr(statements, "METHODS", [give_up])


def test_a_proof_names_its_types(audit):
    status, out, _ = audit("rule twice { match arith.addi(x, x) where wide: width(x) > 1 rewrite x << 1 }")
    assert status == 0
    assert out.splitlines() == [
        "twice: proved",
        "  axioms: width",
        "proofs of value rules cover i1 to i8, i16, i32, i64, i128, index, f16, bf16, f32, f64, f8E5M2, f8E4M3, "
        "f8E3M4, f8E4M3FN, f8E5M2FNUZ, f8E4M3FNUZ, f8E4M3B11FNUZ, and vectors and tensors of these",
        "1 rule: 1 proved",
    ]


def test_a_proof_names_the_floats_that_it_does_not_cover(audit):
    (verdict,) = json.loads(audit("rule r { match arith.negf(arith.negf(x)) rewrite x }", "--json")[1])["rules"]
    assert ["bf16"] in verdict["proved"] and ["f8E4M3FN"] in verdict["proved"]
    assert {"f80", "f8E8M0FNU", "f8E4M3FNUZ"} < set(verdict["not_covered"])


def test_a_rule_for_types_that_are_not_covered_is_undecided(audit):
    status, out, _ = audit("rule r { match arith.addi(x, x) where huge: width(x) > 5000 refine x }")
    assert status == 3 and "none of the types that are covered" in out and "proved" not in out


def test_a_counterexample_shows_values_and_programs(audit):
    status, out, _ = audit("rule zero { match arith.addf(x, 0.0) rewrite x }")
    assert status == 1
    assert "counterexample at f16" in out and "x = -0.0" in out and "arith.addf %x" in out


def test_a_timeout_is_reported_and_is_no_failure(audit):
    rule = "rule split { match arith.addi(arith.muli(arith.divui(x, y), y), arith.remui(x, y)) refine x }"
    status, out, _ = audit(rule, "--solver-time", "0.3", "--json")
    (verdict,) = json.loads(out)["rules"]
    assert (status, verdict["outcome"]) == (0, "proved")
    assert ["i64"] in verdict["timed_out"] and ["i64"] not in verdict["proved"] and ["i2"] in verdict["proved"]


def test_a_guard_that_is_never_true_gets_a_located_warning(audit):
    status, out, err = audit("rule r { match arith.muli(x, C) where p: is_pow2(C) where z: C == 0 refine 7 }")
    assert status == 0 and "never applies" in out and "proved" not in out
    assert "mine.rules:1:1: warning" in err and "`z` is never true" in err


def test_guards_of_value_rules(audit):
    status, out, _ = audit(DIVIDE % "limit small: C < 100", "--guards", "--json")
    guards = {each["guard"]: each for each in json.loads(out)["guards"]}
    assert status == 0
    assert [each["need"] for each in guards.values()] == ["necessary", "necessary", "exempt"]
    assert "x = -" in guards["not-negative"]["witness"]["evidence"]
    assert "arith.divsi" in print_module(parse(Source("witness", guards["power-of-two"]["witness"]["before"])))


def test_a_needless_guard_is_undecided(audit):
    status, out, _ = audit("rule r { match arith.subi(x, x) where idle: nonneg(x) refine 0 }", "--guards")
    assert status == 3 and "r.idle: possibly needless: Z3 proves the rule without it" in out


def test_a_guard_is_necessary_if_one_case_needs_it(audit):
    rule = "rule r { with OP = arith.shrui | arith.shrsi match OP(x, C) where up: nonneg(x) refine arith.shrui(x, C) }"
    status, out, _ = audit(rule, "--guards")
    assert status == 0 and "in the case `arith.shrsi`" in out


def test_a_loop_rule_outside_the_prover_is_tested_on_programs_that_match(audit, no_prover):
    status, out, _ = audit(SWAP % "where order: commute(nest, nest, i < i' and j > j')", "--matches", "1")
    assert status == 0 and f"tested on {LEAST_PROGRAMS} programs that matched" in out and "1 example passed" in out
    assert "not proved: it has no method" in out


@pytest.mark.parametrize(("programs", "inputs"), [(1, 1000), (1000, 1)])
def test_too_few_programs_or_inputs_are_undecided(audit, no_prover, monkeypatch, programs, inputs):
    monkeypatch.setattr(Search, "test", lambda search, verdict: run_dry(search, verdict, programs, inputs))
    status, out, _ = audit(SWAP % "")
    assert status == 3 and "were compared, where 10 and 50 are needed" in out and "tested" not in out


def run_dry(search, verdict, programs, inputs):
    search.fired, verdict.matched, verdict.inputs = programs, programs, inputs


def test_a_rule_that_fires_only_on_its_example_is_undecided(audit, no_prover, monkeypatch):
    monkeypatch.setattr(Supply, "draw", lambda supply: None)
    status, out, _ = audit(SWAP % "where order: commute(nest, nest, i < i' and j > j')", "--search-time", "2")
    assert status == 3 and "only 1 program and" in out


def test_a_limit_that_a_value_rule_needs(audit):
    status, out, _ = audit(DIVIDE.replace("where   not-negative", "limit   not-negative") % "", "--guards")
    assert status == 1 and "not-negative: needed for soundness, so make this `limit` a `where`" in out
    assert "counterexample at i8" in out and "arith.divsi" in out


def test_a_limit_that_a_loop_rule_needs():
    text = next(rule for rule in library().rules if rule.name == "carry-in-cell").text
    example = split_input(Source("seeds", (SEEDS / "carry-in-cell.mlir").read_text()))[0].text
    text = text.replace("where   one-value", "limit   one-value").rstrip().removesuffix("}")
    sources = [Source("old.rules", f'{text} fires """{example}""" }}')]
    catalogue = Catalogue(sources)
    (rule,) = catalogue.user_rules
    verdict = audit_guard([rule], rule.guards[0], bench_for(sources, catalogue.vocabulary, AuditOptions()))
    assert verdict.need is Need.MISDECLARED and verdict.witness.before != verdict.witness.after


def test_a_loop_rule_that_lacks_a_guard_is_refuted(audit):
    status, out, _ = audit(SWAP % "", "--json")
    witness = json.loads(out)["rules"][0]["witness"]
    assert status == 1 and witness["summary"] == "wrong result"
    assert 2 <= witness["before"].count(".for ") <= 3 and witness["before"].count("\n") < 25


def test_the_guard_of_a_new_loop_rule_gets_a_generated_witness(audit, no_prover):
    rule = """rule gone {
      match  { results = for _ in range carry _ = inits { _...; yield _ } }
      where  idle: trips(range) == 0
      refine { let results = inits } }"""
    status, out, _ = audit(rule, "--guards")
    assert status == 0 and "gone.idle: necessary" in out and "of seed 0" in out


def test_a_rule_that_never_fires_is_not_ok(audit, no_prover):
    rule = "rule r { match { loop @ for i in range { body... } } limit huge: size(body) > 999 refine {} }"
    status, out, _ = audit(rule, "--search-time", "0.3")
    assert status == 3 and "it fired on none" in out


def test_a_value_rule_outside_z3_is_tested_on_its_pattern(audit):
    status, out, _ = audit("rule r { match affine.mod(x, 4) refine affine.mod(x, 2) }")
    assert status == 1 and "counterexample: wrong result" in out


def test_a_rule_on_a_library_function_is_tested_bit_for_bit(audit):
    assert audit("rule r { match math.exp(x) refine x }", "--matches", "5")[0] == 1
    assert audit("rule r { match math.log(math.exp(x)) refine x }", "--matches", "5")[0] == 1
    assert audit("rule r { match math.cos(arith.negf(x)) refine math.cos(x) }", "--matches", "3")[0] == 0


@pytest.mark.parametrize(
    ("example", "status", "words"),
    [
        ('fires "(%x: i32) %r = arith.xori %x, %x : i32"', 0, "1 example passed"),
        ('skips "(%x: i32, %y: i32) %r = arith.xori %x, %y : i32"', 0, "1 example passed"),
        ('fires "(%x: i32, %y: i32) %r = arith.xori %x, %y : i32"', 1, "does not fire on a `fires` example"),
        ('skips "(%x: i32) %r = arith.xori %x, %x : i32"', 1, "fires on a `skips` example"),
        ('fires "(%x: i32) %r = arith.xori %x, %z : i32"', 2, "mine.rules:3:"),
        ('fires "(%x: i32"', 2, "no closing parenthesis"),
    ],
)
def test_examples(audit, example, status, words):
    found, out, err = audit(f"rule r {{ match arith.xori(x, x)\n refine 0\n {example} }}")
    assert found == status and words in out + err


@pytest.mark.parametrize(
    "text",
    [
        "(%x: i32) %r = arith.addi %x, %x : i32",
        "\n (%x: i32)\n %r = arith.addi %x, %x : i32\n return %r : i32 // done",
        "func.func @test(%x: i32) -> i32 { %r = arith.addi %x, %x : i32\n return %r : i32 }",
    ],
)
def test_the_forms_of_an_example_agree(text):
    (rule,) = Catalogue([Source("r", f'rule r {{ match arith.addi(x, 0) rewrite x fires """{text}""" }}')]).user_rules
    whole = "func.func @test(%a: i32) -> i32 { %b = arith.addi %a, %a : i32\n return %b : i32 }"
    assert anonymous_text(examples.module_of(rule.examples[0])) == anonymous_text(parse(Source("whole", whole)))


def test_declared_ops(audit):
    declared = "op my.mad(a: int, b: int, c: int): int { means a * b + c }\n"
    rule = """rule mad { match my.mad(x, %s, z) rewrite x + z
      fires \"""(%%x: i8, %%z: i8) %%k = arith.constant %s : i8
               %%r = "my.mad"(%%x, %%k, %%z) : (i8, i8, i8) -> i8\""" }"""
    assert audit(declared + rule % (1, 1))[:1] == (0,)
    status, out, _ = audit(declared + rule % (2, 2))
    assert status == 1 and '"my.mad"' in out


def test_a_declared_op_must_commute_if_it_says_so(audit):
    status, out, _ = audit("op my.minus(a: int, b: int): int { commutative means a - b }")
    assert status == 1 and "my.minus is commutative: counterexample" in out


def test_an_op_with_no_meaning_proves_only_what_holds_of_any(audit):
    declared = "op my.f(a: int): int {}\n"
    assert audit(declared + "rule r { match arith.subi(my.f(x), my.f(x)) refine 0 }")[0] == 0


@pytest.mark.parametrize("flags", [(), ("--guards",)])
@pytest.mark.parametrize(
    "rule",
    [
        "match my.f(my.g(x)) where w: nonneg(x) refine x",
        "match { store(my.g(x), m, at...) } where w: nonneg(x) refine { store(my.f(x), m, at...) }",
    ],
)
def test_ops_with_no_meaning_are_named_without_a_search(audit, monkeypatch, rule, flags):
    monkeypatch.delattr(Search, "programs")
    status, out, _ = audit(f"op my.f(a: int): int {{}} op my.g(a: int): int {{}} rule r {{ {rule} }}", *flags)
    assert status == 3 and "give my.f, my.g a `means`" in out


def test_built_in_rules_by_name_in_two_processes(capsys):
    assert main(["audit", "--rules", "signed-min,empty-loop", "--matches", "2", "--jobs", "2"]) == 0
    assert capsys.readouterr().out.endswith("2 rules: 2 proved\n")


def test_bad_usage(capsys):
    assert main(["audit", "--rules", "coalesc"]) == main(["audit", "program.mlir"]) == 2
    assert "did you mean `coalesce`" in capsys.readouterr().err


def test_stored_seeds_are_valid_and_name_real_guards():
    guards = {rule.name: {guard.name for guard in rule.guards} for rule in library().rules}
    for path in SEEDS.glob("*.mlir"):
        for part in split_input(Source(path.name, path.read_text())):
            parse(part)
            head = part.text.strip().splitlines()[0]
            assert head in ["// fires", *(f"// without: {guard}" for guard in guards[path.stem])], path.name


def test_eqopt_against_itself(capsys):
    status = main(["audit", "--self", str(len(generate.FAMILIES)), "--jobs", "1", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (status, report["faults"], sum(report["programs"].values())) == (0, [], len(generate.FAMILIES))
    assert all(sum(counts[mode] for counts in report["rewrote"].values()) for mode in ("default", "forced", "random"))


def test_the_self_test_reaches_the_rules_that_need_a_target(capsys):
    status = main(["audit", "--self=30", "--families=matmuls", "--rules=register-tiling", "--jobs=1", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (status, report["undecided"]) == (0, 0)
    assert any(report["rewrote"]["register-tile"].values())


def test_the_self_test_finds_and_shrinks_a_wrong_rule_on_tensors(audit):
    rule = "rule wrong { match linalg.structured(_..., out) refine out }"
    status, out, _ = audit(rule, "--self", "1", "--rules", "wrong", "--families", "generics", "--json")
    (fault,) = json.loads(out)["faults"]
    assert status == 1 and fault["origin"].startswith("generics #0") and fault["before"].count(" outs(") == 1


def test_the_self_test_finds_a_wrong_rule(audit):
    rule = "rule wrong { match { write @ store(_, _, _...) } refine write -> {} }"
    status, out, _ = audit(rule, "--self", "1", "--rules", "wrong")
    assert status == 1 and "counterexample: wrong result" in out
