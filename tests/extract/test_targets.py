import json
from pathlib import Path

import pytest

import eqopt
from eqopt.experiment.journal import Journal
from eqopt.experiment.plan import read_plan
from eqopt.experiment.trial import Result, Trial
from eqopt.extract.costs import targets
from eqopt.extract.costs.machine import read_machine
from eqopt.extract.costs.targets import NAMED, Target, host
from eqopt.frontend.errors import InputError, Source


def system(root, features, caches=()):
    (root / "proc").mkdir()
    (root / "proc/cpuinfo").write_text(f"processor\t: 0\nflags\t\t: {features}\n")
    for number, (kind, size) in enumerate(caches):
        folder = root / f"sys/devices/system/cpu/cpu0/cache/index{number}"
        folder.mkdir(parents=True)
        (folder / "type").write_text(f"{kind}\n")
        (folder / "size").write_text(f"{size}\n")
    return root


def test_the_host_has_its_widest_vectors_and_its_data_caches(tmp_path):
    caches = [("Data", "48K"), ("Instruction", "32K"), ("Unified", "2048K")]
    assert host(system(tmp_path, "sse2 avx2 avx512f", caches)) == Target("avx512", 64, 32, (48 << 10, 2 << 20))


def test_a_host_that_adds_quickly_has_that_latency(tmp_path):
    target = host(system(tmp_path, "AuthenticAMD avx512f avx512_vp2intersect"))
    assert (
        read_machine(None, target).timing("arith.addf").latency == 2 < read_machine(None).timing("arith.addf").latency
    )


def test_a_host_that_lists_no_caches_has_the_usual_ones(tmp_path):
    assert host(system(tmp_path, "fp asimd")) == NAMED["neon"]


def test_an_unknown_host_is_an_error(tmp_path):
    with pytest.raises(InputError, match="name a target"):
        host(tmp_path)
    with pytest.raises(InputError, match="name a target"):
        host(system(tmp_path, "rv64gc"))


def test_an_unknown_target_is_an_error():
    with pytest.raises(InputError, match="no target is called `avx3`; there are avx2"):
        eqopt.optimize("", eqopt.Options(target="avx3"))


def test_a_cost_file_overrides_the_target():
    machine = read_machine(Source("cost.toml", "format = 1\ncore.registers = 8"), NAMED["neon"])
    assert (machine.registers, machine.vector_bytes, machine.caches[0].bytes) == (8, 16, 65536)


def test_a_journal_records_the_host_and_runs_again_on_another(tmp_path, monkeypatch):
    (tmp_path / "a.mlir").write_text("")
    (tmp_path / "plan.toml").write_text('inputs = ["a.mlir"]\n[settings.here]\ntarget = "native"')
    monkeypatch.setattr(targets, "host", lambda root: NAMED["avx2"])
    trial = Trial("a", "here", Path("a.mlir"), read_plan(str(tmp_path / "plan.toml")).settings["here"], "speed")
    journal = Journal(tmp_path / "journal.jsonl", 1, False)
    journal.add(trial, Result("ok"))
    assert json.loads((tmp_path / "journal.jsonl").read_text())["target"]["name"] == "avx2"
    assert journal.get(trial)
    monkeypatch.setattr(targets, "host", lambda root: NAMED["neon"])
    assert not journal.get(trial)
