import csv
from xml.etree import ElementTree

import pytest

from eqopt.cli import main
from eqopt.experiment import plots
from eqopt.experiment.journal import Journal
from eqopt.experiment.plan import read_plan
from eqopt.experiment.trial import Result, Trial, run_trial
from eqopt.frontend.errors import InputError
from support.algebra import CHAIN, RULES, long_sum

PLAN = """\
inputs = ["inputs"]
measure = "size"

[defaults]
rule-file = ["algebra.rules"]
rules = ["user"]
cost = "size"

[settings.saturate]

[settings."_one <$step$>"]
max-iterations = 1
max-rounds = 1
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "inputs/deeper").mkdir(parents=True)
    (tmp_path / "inputs/chain, é.mlir").write_text(CHAIN)
    (tmp_path / "inputs/deeper/sum.mlir").write_text(long_sum(3))
    (tmp_path / "inputs/broken.mlir").write_text("func.func @f(")
    (tmp_path / "algebra.rules").write_text(RULES)
    (tmp_path / "plan.toml").write_text(PLAN)
    return tmp_path


@pytest.fixture
def ran(monkeypatch):
    """Runs trials in this process, and lists them."""
    seen = []

    def in_process(trials, jobs, timeout):
        for trial in trials:
            seen.append(trial)
            yield trial, run_trial(trial)

    monkeypatch.setattr("eqopt.experiment.trial.run_trials", in_process)
    monkeypatch.setattr(plots, "draw", lambda columns: {})
    return seen


def experiment(folder, *flags):
    return main(["experiment", str(folder / "plan.toml"), "-o", str(folder / "out"), *flags])


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_tables_and_plots_from_two_workers(folder, capfd):
    assert experiment(folder, "--jobs=2") == 0
    results = rows(folder / "out/results.csv")
    assert [(row["input"], row["status"], row["cost_after"]) for row in results] == [
        *[("inputs/broken.mlir", "bad input", "")] * 2,
        ("inputs/chain, é.mlir", "ok", "1.0"),
        ("inputs/chain, é.mlir", "ok", "3.0"),
        *[("inputs/deeper/sum.mlir", "ok", "3.0")] * 2,
    ]
    assert results[0]["message"].startswith("inputs/broken.mlir:1:")
    baseline, other = rows(folder / "out/summary.csv")
    assert (baseline["compared"], baseline["failed"], float(baseline["cost_ratio"])) == ("2", "1", round(0.4**0.5, 4))
    assert (other["wins"], other["ties"], other["losses"]) == ("0", "1", "1")
    assert "saturate" in capfd.readouterr().out
    for plot in ("cost.svg", "time.svg"):
        assert "_one <$step$>" in "".join(ElementTree.parse(folder / "out" / plot).getroot().itertext())


def test_an_interrupted_run_resumes(folder, ran, monkeypatch):
    add = Journal.add

    def add_until_interrupted(self, trial, result):
        if len(ran) == 4:
            raise KeyboardInterrupt
        add(self, trial, result)

    monkeypatch.setattr(Journal, "add", add_until_interrupted)
    assert experiment(folder) == 130
    assert len(rows(folder / "out/results.csv")) == 3
    with (folder / "out/journal.jsonl").open("a") as journal:
        journal.write('{"version": 1, "key": "cut sho')
    assert experiment(folder) == 0
    assert len(ran) == 4 + 3
    assert len(rows(folder / "out/results.csv")) == 6
    experiment(folder)
    assert len(ran) == 4 + 3


def test_what_changed_runs_again(folder, ran):
    def count(*flags):
        ran.clear()
        experiment(folder, *flags)
        return len(ran)

    assert count() == 6
    (folder / "inputs/broken.mlir").write_text(CHAIN)
    assert count() == 2
    (folder / "plan.toml").write_text(PLAN.replace("max-rounds = 1", "max-rounds = 2"))
    assert count() == 3
    (folder / "algebra.rules").write_text(RULES + "// changed\n")
    assert count() == 6
    assert count("--fresh") == 6


def test_a_timeout_is_tried_again_only_with_more_time(folder):
    options = read_plan(str(folder / "plan.toml")).settings["saturate"]
    trial = Trial("a", "b", folder / "inputs/broken.mlir", options, "size")
    Journal(folder / "journal", 5, fresh=False).add(trial, Result("timeout"))
    assert Journal(folder / "journal", 5, fresh=False).get(trial) == Result("timeout")
    assert Journal(folder / "journal", 6, fresh=False).get(trial) is None


def test_a_trial_that_does_not_end_costs_no_other(folder):
    (folder / "inputs/broken.mlir").write_text(long_sum(40))
    endless = "[settings.endless]\nmax-nodes = 1_000_000_000\nmax-iterations = 1000\nbackoff = 0\n"
    (folder / "plan.toml").write_text("timeout = 4\n" + PLAN.partition("[settings")[0] + endless)
    assert experiment(folder) == 0
    assert [row["status"] for row in rows(folder / "out/results.csv")] == ["timeout", "ok", "ok"]


def test_a_sample_is_seeded_and_the_command_line_names_other_inputs(folder):
    plan = folder / "plan.toml"
    samples = set()
    for seed in range(8):
        plan.write_text(f"sample = 2\nseed = {seed}\n{PLAN}")
        assert len(read_plan(str(plan)).inputs) == 2
        assert read_plan(str(plan)) == read_plan(str(plan))
        samples.add(tuple(read_plan(str(plan)).inputs))
    assert len(samples) > 1
    assert list(read_plan(str(plan), [f"{folder}/**/s*.mlir"]).inputs) == [f"{folder}/inputs/deeper/sum.mlir"]


def test_a_plan_as_windows_saves_it(folder):
    expected = read_plan(str(folder / "plan.toml"))
    (folder / "plan.toml").write_bytes(f"# größer\n{PLAN}".replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_plan(str(folder / "plan.toml")) == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max-rounds", "max_rounds", ":13:1: error: unknown key `max_rounds`; did you mean `max-rounds`"),
        ("max-rounds = 1", "max-rounds = true", ":13:1: error: `max-rounds` must be a whole number"),
        ("max-rounds = 1", "max-rounds = 0", "--max-rounds must be 1 or more"),
        ("max-rounds = 1", "max-rounds = ", ":13:14: error: Invalid value"),
        ('["user"]', '"user"', ":6:1: error: `rules` must be a list of strings"),
        ('["user"]', '["usr"]', ":9:11: error: in setting `saturate`: no rule or group is called `usr`"),
        ('["inputs"]', '["nowhere/*"]', "no input matches"),
        ('inputs = ["inputs"]', "", "lists no `inputs`"),
        ('measure = "size"', "version = 2", ":2:1: error: this eqopt reads version 1"),
        (PLAN, "", "has no setting"),
        (PLAN, "x = " + "[" * 100_000, "nest"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_plan_is_refused_before_anything_runs(folder, old, new, message):
    (folder / "plan.toml").write_text(PLAN.replace(old, new))
    with pytest.raises(InputError) as error:
        read_plan(str(folder / "plan.toml"))
    assert message in str(error.value)
