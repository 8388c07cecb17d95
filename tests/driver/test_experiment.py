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
from support.explaining import DIVISIONS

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

    def in_process(trials, jobs, timeout, cluster):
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


PLUGINS = """\
from __future__ import annotations
from dataclasses import dataclass
import eqopt

@dataclass
class SlowShifts(eqopt.CostModel):
    shift: int = 50

    def cost(self, op):
        return self.shift if op.name == "arith.shrui" else 1

dearer = SlowShifts(70)

def shifts_first(graph):
    return {c: k for c, nodes in graph.classes.items() for k, node in enumerate(nodes) if node.op == "arith.shrui"}

def broken(graph):
    raise KeyError("mine")
"""
PLUGGED = """\
inputs = ["in.mlir"]
measure = "mine:dearer"
[defaults]
cost = "mine.py:SlowShifts"
[settings.greedy]
[settings.shifts]
extractor = "mine.py:shifts_first"
"""


@pytest.fixture
def plugged(tmp_path):
    (tmp_path / "in.mlir").write_text(DIVISIONS)
    (tmp_path / "mine.py").write_bytes(f"# größer\n{PLUGINS}".replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "plan.toml").write_text(PLUGGED)
    return tmp_path


def test_workers_run_an_extractor_and_a_cost_model_in_python(plugged, monkeypatch):
    monkeypatch.setattr(plots, "draw", lambda columns: {})
    (plugged / "plan.toml").write_text(PLUGGED + '[settings.broken]\nextractor = "mine:broken"\n')
    assert experiment(plugged) == 4
    assert [(row["status"], row["cost_after"], row["message"]) for row in rows(plugged / "out/results.csv")] == [
        ("ok", "4.0", ""),
        ("ok", "73.0", ""),
        ("fault", "", "KeyError: 'mine'"),
    ]


def test_a_changed_python_file_or_module_runs_again(plugged, ran, monkeypatch):
    module = plugged / "site/lab_extractors.py"
    module.parent.mkdir()
    module.write_text(PLUGINS)
    monkeypatch.syspath_prepend(module.parent)
    (plugged / "plan.toml").write_text(PLUGGED.replace("mine.py:shifts_first", "lab_extractors:shifts_first"))
    for changed, total in [(None, 2), (None, 2), (module, 3), (plugged / "mine.py", 5)]:
        if changed:
            changed.write_text(PLUGINS + "# changed\n")
        assert experiment(plugged) == 0
        assert len(ran) == total


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('extractor = "mine.py:nothing"', "has no attribute 'nothing'"),
        ('extractor = "mine.py:dearer"', "is no function"),
        ('extractor = "lost.py:f"', "cannot read"),
        ('extractor = "no_such_module:f"', "No module named 'no_such_module'"),
        ('extractor = "bad.py:f"', "SyntaxError"),
        ('extractor = "mine.py"', "name what to take from it"),
        ('cost = "mine.py"', "name what to take from it"),
        ('cost = "mine.py:shifts_first"', "is no subclass of eqopt.CostModel"),
        ('cost = "eqopt:CostModel"', "abstract"),
    ],
)
def test_python_that_cannot_be_used_is_refused_with_the_plan(plugged, setting, message):
    (plugged / "bad.py").write_text("def f(:")
    (plugged / "plan.toml").write_text(f'inputs = ["in.mlir"]\n[settings.a]\n{setting}\n')
    with pytest.raises(InputError, match=r"plan.toml:2:11: error: in setting `a`: .*" + message):
        read_plan(str(plugged / "plan.toml"))


def test_a_cost_file_may_have_a_colon_in_its_name(plugged):
    (plugged / "mine:fast.toml").write_text("format = 1")
    (plugged / "plan.toml").write_text('inputs = ["in.mlir"]\n[settings.a]\ncost = "mine:fast.toml"\n')
    assert read_plan(str(plugged / "plan.toml")).settings["a"].cost == str(plugged / "mine:fast.toml")
