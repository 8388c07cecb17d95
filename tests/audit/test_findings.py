"""Each finding of the campaign goes wrong natively, `verify` sees it, and its guard exists."""

import importlib.util
from pathlib import Path

import pytest

from eqopt.audit.verify import VerifyOptions, verify
from eqopt.rules.built_in import library
from support.pairs import read

ROOT = Path(__file__).parents[2]


def load(name):
    spec = importlib.util.spec_from_file_location(f"campaign_{name}", ROOT / "campaign" / f"{name}.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


reports, campaign = load("reports"), load("run")


@pytest.mark.parametrize("name", reports.FINDINGS)
def test_a_finding_goes_wrong_natively_and_is_refuted(llvm, name):
    outcome = reports.outcome_of(name)
    assert outcome.expected != outcome.actual
    page = (ROOT / "campaign" / "findings" / f"{name}.md").read_text()
    assert outcome.text.strip() in page and f"Expected output: `{outcome.expected}`" in page
    before = llvm.opt(outcome.text, "--test-transform-dialect-erase-schedule")
    (verdict,) = verify(read(before), read(outcome.output), VerifyOptions(function="main", solver=False))
    assert verdict.counterexample


def test_the_table_is_current_and_names_real_guards():
    assert reports.table() in (ROOT / "docs" / "findings.md").read_text()
    guards = {f"{rule.name}.{clause.name}" for rule in library().rules for clause in rule.clauses if clause.is_guard}
    assert {finding["guard"] for finding in reports.FINDINGS.values() if "guard" in finding} <= guards


def test_mlir_opt_takes_every_command_of_the_plan(llvm, tmp_path):
    for name, hunt in campaign.PLAN["hunts"].items():
        for command in campaign.commands(name, hunt, tmp_path)[1::2]:
            assert "test" in reports.tool("mlir-opt", command.partition(" ")[2], "func.func @test() { return }")
