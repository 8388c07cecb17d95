import json

import pytest

from eqopt.cli import main
from eqopt.observer import Observer
from eqopt.options import Options
from eqopt.stats import Stats
from support.algebra import CHAIN, RULES, long_sum, run


@pytest.fixture
def opt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "algebra.rules").write_text(RULES)

    def call(text, *flags):
        (tmp_path / "in.mlir").write_text(text)
        return main(["opt", "in.mlir", "--rule-file=algebra.rules", "--rules=user", "--cost=size", *flags])

    return call


def test_stats_follow_each_iteration(opt, tmp_path, capfd):
    assert opt(CHAIN, "--stats=stats.json", "--time-limit=inf") == 0
    stats = json.loads((tmp_path / "stats.json").read_text(), parse_constant=pytest.fail)
    assert (stats["version"], stats["file"], stats["options"]["cost"]) == (1, "in.mlir", "size")
    first = stats["rounds"][0]
    assert (first["stage"], first["stop"], first["functions"], first["ops"]) == ("simplify", "saturated", 1, 5)
    one, two, *_ = first["iterations"]
    assert one["matches_by_rule"] == {"times-one": 1}
    assert "minus-self" in two["matches_by_rule"]
    assert two["classes"] < two["nodes"]
    assert 0 <= two["solver_seconds"] <= two["seconds"] <= first["seconds"] <= stats["seconds"]
    assert "plus-zero" in stats["chosen"]
    with_stats = capfd.readouterr()
    opt(CHAIN)
    assert capfd.readouterr() == with_stats


def test_stats_name_the_budget_and_time_the_rule(opt, tmp_path):
    opt(long_sum(10), "--stats=stats.json", "--extractor=random", "--max-nodes=1000", "--backoff=0", "--max-rounds=1")
    stats = json.loads((tmp_path / "stats.json").read_text())
    assert stats["rounds"][0]["stop"] == "node budget"
    assert "node budget" in stats["warnings"][0]
    assert "regroup" in stats["rounds"][0]["iterations"][0]["seconds_by_rule"]


def test_rule_times_are_in_seconds():
    """egglog 13 reports them a thousand times too small. Its views and the solvers take the rest of an iteration."""
    stats = Stats()
    run(long_sum(24), Observer(on_figures=stats.add_round), max_iterations=3, max_rounds=1, extractor="random")
    last = json.loads(stats.to_json("", Options(), 0))["rounds"][0]["iterations"][-1]
    assert last["seconds"] / 1000 < last["seconds_by_rule"]["regroup"]


def test_ilp_reports_its_gap_in_both_places(opt, tmp_path, capfd):
    opt(long_sum(4), "--stats=stats.json", "--extractor=ilp")
    assert "optimality gap 0%" in capfd.readouterr().err
    notes = json.loads((tmp_path / "stats.json").read_text())["rounds"][0]["extraction"]
    assert notes == {"greedy_cost": 3, "cost": 3, "bound": 3, "gap": 0}
    opt(long_sum(4), "--extractor=ilp", "--ilp-time-limit=0")
    assert "gap up to 66.7%; 1 of 1 extractions hit the time limit" in capfd.readouterr().err


@pytest.mark.parametrize("flags", [["--stats=in.mlir"], ["--stats=-"], ["--stats=x", "-o", "./x"], ["--stats=no/x"]])
def test_stats_damage_nothing(opt, tmp_path, capfd, flags):
    assert opt(CHAIN, *flags) == 2
    assert (tmp_path / "in.mlir").read_text() == CHAIN
    assert capfd.readouterr().out == ""
