"""Long runs give one result wherever their jobs run, and resume."""

import json
import os
import pickle
import signal
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest
from distributed import LocalCluster

from eqopt.audit.cluster import cluster
from eqopt.audit.hunt.examine import Cleared, Ending
from eqopt.audit.hunt.supply import Supply, generated
from eqopt.audit.workers import WorkerDied
from eqopt.cli import main

# It is wrong where a program has a subtraction, and counts its runs.
TOOL = "echo >> runs; sed -E 's/arith.subi/arith.addi/; s/(arith.muli) (%[a-z0-9]+), (%[a-z0-9]+)/\\1 \\3, \\2/'\n"
HUNT = ["audit", "--pass", "sh tool.sh", "--families", "arithmetic", "--tests", "20", "--shrink-time", "300", "--json"]


@pytest.fixture
def scheduler(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("dask"))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": folder}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as local:
        yield local


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("tool.sh").write_text(TOOL)

    def run(*words):
        capfd.readouterr()
        status, report = main(list(words)), json.loads(capfd.readouterr().out)
        for part in (report, *report["faults"]):
            part.pop("seconds", None), part.pop("first_seconds", None)
        return status, report

    return run


def test_a_hunt_is_the_same_with_any_workers_and_resumes(run, scheduler):
    words = [*HUNT, "--programs", "30"]
    status, alone = run(*words, "--jobs", "1")
    assert status == 1 and alone["agreed"] and alone["programs"] == 30
    assert run(*words, "--cluster", scheduler.scheduler_address, "--journal", "hunt.jsonl") == (1, alone)
    lines = Path("hunt.jsonl").read_text().splitlines(keepends=True)
    kept = [line for line in lines if '"ending"' not in line or line not in lines[-3:]]
    Path("hunt.jsonl").write_text("".join(kept) + '{"version": 1, "ke')
    Path("runs").write_text("")
    assert run(*words, "--jobs", "3", "--journal", "hunt.jsonl") == (1, alone)
    assert len(Path("runs").read_text()) == 1 + len(lines) - len(kept)  # the first is on an empty function


def test_the_self_test_runs_on_a_cluster_and_resumes(run, scheduler, monkeypatch):
    words = ["audit", "--self", "20", "--families", "arithmetic,memory", "--json", "--journal", "self.jsonl"]
    first = run(*words, "--cluster", scheduler.scheduler_address)
    journal = Path("self.jsonl")
    journal.write_text(journal.read_text().splitlines(keepends=True)[0])
    assert run(*words, "--jobs", "1") == first
    monkeypatch.setattr("eqopt.audit.judge.selftest.self_test", lambda *arguments: pytest.fail("it was done"))
    assert run(*words, "--jobs", "1") == first


def test_a_task_of_the_self_test_is_small_to_send(run, monkeypatch):
    sent = []
    monkeypatch.setattr("eqopt.audit.pools.in_order", lambda tasks, *rest: sent.extend(map(pickle.dumps, tasks)))
    run("audit", "--self", "1", "--json")
    assert len(sent) == 1 and len(sent[0]) < 2000


def test_an_experiment_runs_on_a_cluster(tmp_path, monkeypatch, scheduler):
    monkeypatch.chdir(tmp_path)
    Path("a.mlir").write_text("func.func @f(%x: i8) -> i8 {\n%y = arith.ori %x, %x : i8\nreturn %y : i8\n}\n")
    Path("plan.toml").write_text('version = 1\ninputs = ["a.mlir"]\n[settings.a]\n[settings.b]\nextractor = "tree"\n')
    assert main(["experiment", "plan.toml", "-o", "there", "--cluster", scheduler.scheduler_address]) == 0
    assert main(["experiment", "plan.toml", "-o", "here"]) == 0
    here, there = (
        [line.split(",")[:7] for line in Path(folder, "results.csv").read_text().splitlines()]
        for folder in ("here", "there")
    )
    assert here == there and len(here) == 3


def test_a_task_outlives_its_worker_and_costs_only_itself(tmp_path, scheduler):
    mark = tmp_path / "started"
    slow_once = f"""
import os, pathlib, time
mark = pathlib.Path({str(mark)!r})
if not mark.exists():
    mark.with_suffix(".new").write_text(str(os.getppid()))
    mark.with_suffix(".new").rename(mark)
    time.sleep(600)
"""

    def kill_its_worker():
        while not mark.exists():
            time.sleep(0.05)
        os.kill(int(mark.read_text()), signal.SIGKILL)

    threading.Thread(target=kill_its_worker, daemon=True).start()
    with cluster(scheduler.scheduler_address) as pool:
        assert pool.submit(partial(exec, slow_once)).result(300) is None
        assert isinstance(pool.submit(partial(os._exit, 7)).exception(300), WorkerDied)
        assert isinstance(pool.submit(partial(time.sleep, 600), timeout=0.2).exception(300), TimeoutError)
        assert pool.submit(partial(abs, -3)).result(300) == 3


def test_a_cluster_that_cannot_be_used_is_bad_input(monkeypatch, capfd):
    words = ["audit", "--self", "1", "--cluster", "nonsense://"]
    assert main(words) == 2
    assert "cannot use the Dask scheduler at nonsense://" in capfd.readouterr().err
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(words) == 2
    assert '".[cluster]"' in capfd.readouterr().err


def test_another_file_is_not_taken_for_a_journal(tmp_path, capfd):
    (path := tmp_path / "kernel.mlir").write_text("module {}")
    assert main(["audit", "--self", "1", "--journal", str(path)]) == 2
    assert "is not a journal" in capfd.readouterr().err and path.read_text() == "module {}"


def test_programs_that_the_tool_changes_are_mutated():
    supply, cases = Supply(generated(["loops", "cfg"], 0), 0, mutates=True), []
    for _ in range(200):
        cases.append(case := supply.next())
        supply.learn(case, Cleared(Ending.AGREED if case.origin == "loops" else Ending.UNCHANGED))
    assert {case.origin for case in cases if case.mutations} == {"loops"}
    assert sum(case.origin == "cfg" for case in cases) < 20 < sum(bool(case.mutations) for case in cases)
