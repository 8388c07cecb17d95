"""What is reported of a run: its cost, the budgets that it met, and the cells of its tables."""

import csv
import io

import pytest

import eqopt
from eqopt.experiment import tables
from eqopt.experiment.trial import Result, Trial, run_trial
from eqopt.explain.run import explain
from eqopt.pipeline import Optimizer
from support.optimizing import module

# The loop's result is unused, so elaboration removes what extraction has priced.
DEAD = """func.func @f(%x: i32, %n: index) -> i32 {
  %r = affine.for %i = 0 to %n iter_args(%a = %x) -> i32 {
    %b = arith.muli %a, %a : i32
    affine.yield %b : i32
  }
  return %x : i32
}"""


@pytest.mark.parametrize("options", [eqopt.Options(assume_noalias=True, max_rounds=1), eqopt.Options(cost="size")])
def test_explain_and_experiment_report_the_same_costs(options, examples, tmp_path):
    (tmp_path / "dead.mlir").write_text(DEAD)
    for path in [tmp_path / "dead.mlir", *examples]:
        result = run_trial(Trial(path.name, "usual", path, options, options.cost))
        told = explain(Optimizer(options), [module(path.read_text())], path.name)
        assert (told.initial_cost, told.rounds[-1].cost) == (result.cost_before, result.cost_after)


@pytest.mark.parametrize(
    "budget", [{"max_nodes": 0}, {"max_iterations": 1}, {"max_loop_matches": 0}, {"max_rounds": 1}, {"time_limit": 0}]
)
def test_a_budget_warning_names_its_flag(budget, examples):
    (text,) = [path.read_text() for path in examples if path.name == "matmul.mlir"]
    (warning,) = eqopt.optimize(text, eqopt.Options(assume_noalias=True, **budget)).warnings
    assert f"--{next(iter(budget)).replace('_', '-')}" in warning


@pytest.mark.parametrize("text", ["=x", "+x", "-x", "@x", "\t=x"])
def test_text_like_a_formula_stays_text(text):
    results = {(text, text): Result("ok", cost_before=-1.0, cost_after=1.0, message=text)}
    (row,) = csv.DictReader(io.StringIO(tables.results_csv(results)))
    assert (row["input"], row["setting"], row["message"], row["cost_before"]) == (*[f"'{text}"] * 3, "-1.0")
    results = {(text, text): Result("ok")}
    (row,) = csv.DictReader(io.StringIO(tables.summary_csv(tables.summarize(results, [text]))))
    assert row["setting"] == f"'{text}"
