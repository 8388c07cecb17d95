"""The hunt, with small scripts that stand in for faulty tools, and with mlir-opt itself."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import pytest

from eqopt.audit.hunt.examine import Examiner, Finding
from eqopt.audit.hunt.supply import generated
from eqopt.audit.hunt.tool import Command, Kind, ToolFailure
from eqopt.audit.verify import VerifyOptions
from eqopt.cli import main

SUM = """
func.func @f(%x: i32, %y: i32, %m: memref<4xi32>) -> i32 {
  affine.for %i = 0 to 4 {
    affine.store %x, %m[%i] : memref<4xi32>
  }
  %p = arith.muli %x, %y : i32
  %d = arith.subi %p, %y : i32
  return %d : i32
}
"""
STORES = """
func.func @f(%a: memref<1xi32>, %b: memref<1xi32>, %x: i32, %y: i32) {
  affine.store %x, %a[0] : memref<1xi32>
  affine.store %y, %b[0] : memref<1xi32>
  return
}
"""
PLUS_ZERO = """
func.func @f(%x: f32) -> f32 {
  %z = arith.constant 0.0 : f32
  %s = arith.addf %x, %z : f32
  return %s : f32
}
"""
WRONG = "sed s/arith.subi/arith.addi/"


def script(folder, body):
    """A tool that runs `body` on programs with a subtraction, and passes the others on."""
    path = folder / "tool.sh"
    path.write_text(f'text=$(cat)\ncase "$text" in *arith.subi*) {body};; *) printf "%s\\n" "$text";; esac\n')
    return shlex.join(["sh", str(path)])


@pytest.fixture
def audit(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sum.mlir").write_text(SUM)

    def run(command, *options):
        status = main(["audit", "--pass", command, "--jobs", "1", *options])
        return status, *capfd.readouterr()

    return run


def faults(output):
    return json.loads(output)["faults"]


def test_the_tested_command_gets_what_another_has_prepared(audit):
    status, output, _ = audit("sed s/arith.xori/arith.ori/", "sum.mlir", "--prepare", "sed s/subi/xori/", "--json")
    assert status == 1 and "arith.xori" in faults(output)[0]["input"]
    status, output, _ = audit(WRONG, "sum.mlir", "--prepare", "false")
    assert status == 3 and "could not be prepared" in output


def test_a_miscompile_is_shrunk_and_saved(audit):
    status, output, _ = audit(WRONG, "sum.mlir")
    (folder,) = Path("eqopt-faults").iterdir()
    assert status == 1
    assert "counterexample" in output and str(folder) in output
    small = (folder / "input.mlir").read_text()
    assert "arith.subi" in small and "affine.for" not in small and "arith.muli" not in small
    assert "func.func @main" in (folder / "output.main.mlir").read_text()
    assert main(["verify", str(folder / "input.mlir"), str(folder / "output.mlir")]) == 1


def test_like_faults_are_grouped(audit):
    Path("other.mlir").write_text(SUM.replace("arith.muli", "arith.xori"))
    (fault,) = faults(audit(WRONG, ".", "--json", "--jobs", "2")[1])
    assert (fault["kind"], fault["programs"], fault["traits"]) == ("miscompile", 2, ["arith.subi"])
    assert [str(folder) for folder in Path("eqopt-faults").iterdir()] == [fault["folder"]]


def test_unlike_faults_are_kept_apart(audit):
    Path("other.mlir").write_text(SUM.replace("arith.subi", "arith.ori"))
    found = faults(audit("sed -e s/arith.subi/arith.addi/ -e s/arith.ori/arith.andi/", ".", "--json")[1])
    assert sorted(fault["traits"] for fault in found) == [["arith.ori"], ["arith.subi"]]


def test_generated_programs_find_a_fault(audit):
    status, output, _ = audit(WRONG, "--families", "arithmetic", "--stop-after", "1", "--json")
    assert status == 1
    assert faults(output)[0]["from"].startswith("arithmetic #")


def test_a_sound_tool_passes_and_leaves_no_files(audit):
    status, output, _ = audit("sed 's/arith.muli %x, %y/arith.muli %y, %x/' {}", "sum.mlir")
    assert status == 0
    assert "1 agreed" in output and "counterexample" not in output
    assert not Path("eqopt-faults").exists()


def test_a_tool_that_changes_nothing_gets_a_warning(audit):
    status, output, errors = audit("cat", "--programs", "5")
    assert status == 0
    assert "5 unchanged" in output and "changed no program" in errors


def test_aliasing_is_marked_or_assumed_away(audit):
    Path("stores.mlir").write_text(STORES)
    swap = "sed -e '/store %x/{h;d;}' -e '/store %y/G'"
    assert [fault["needs_aliasing"] for fault in faults(audit(swap, "stores.mlir", "--json")[1])] == [True]
    assert audit(swap, "stores.mlir", "--assume-noalias")[0] == 0


def test_fast_math_allows_more(audit):
    Path("zero.mlir").write_text(PLUS_ZERO)
    assert audit("sed 's/return %s/return %x/'", "zero.mlir")[0] == 1
    assert audit("sed 's/return %s/return %x/'", "zero.mlir", "--fast-math")[0] == 0


@pytest.mark.parametrize(
    ("body", "kind", "summary"),
    [
        ("kill -KILL $$", "crash", "Killed"),
        ("echo 'x.mlir:3:1: error: %7 has 12 uses' >&2; exit 1", "error", "exit status 1: %_ has N uses"),
        ("echo 'func.func @f() -> i32 { return }'", "invalid-output", "does not accept the output"),
        ("printf '\\377'", "invalid-output", "not UTF-8"),
        ("sleep 60", "hang", "no answer within 1 s"),
    ],
)
def test_other_failures_are_not_miscompiles(audit, tmp_path, body, kind, summary):
    limit = "1" if kind == "hang" else "60"  # a busy machine must not turn the others into hangs
    status, output, _ = audit(script(tmp_path, body), "sum.mlir", "--json", "--timeout", limit, "--shrink-time", "1")
    (fault,) = faults(output)
    assert (status, fault["kind"]) == (3, kind)
    assert summary in fault["summary"]
    assert "arith.subi" in Path(fault["folder"], "input.mlir").read_text()


def test_syntax_that_eqopt_does_not_know_is_not_held_against_the_tool(audit):
    status, output, _ = audit("sed s/arith.subi/other.minus/", "sum.mlir")
    assert status == 3
    assert "1 undecided" in output and "add --mlir-print-op-generic" in output and "0 other faults" in output


def test_a_crash_is_known_by_its_assertion(tmp_path):
    tool = script(tmp_path, "echo 'opt: Fuse.cpp:12: Assertion `depth < 3 failed.' >&2; kill -KILL $$")
    with pytest.raises(ToolFailure, match="Assertion `depth < N failed") as failure:
        Command.parse(tool, 10)(SUM)
    assert failure.value.kind is Kind.CRASH


def test_no_shell_sees_the_command():
    assert Command.parse("echo '$HOME' * `id`", 10)("") == "$HOME * `id`\n"


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("no-such-tool --x", [], "cannot run 'no-such-tool'"),
        ("", [], "empty"),
        ("cat 'x", [], "cannot split"),
        ("cat | cat", [], "no shell"),
        ("false", [], "fails even on an empty function"),
        ("true", [], "prints nothing"),
        ("cat", ["--families", "nope"], "no family"),
        ("cat", ["missing.mlir"], "cannot read missing.mlir"),
        ("cat", ["-o", "sum.mlir"], "not a folder"),
    ],
)
def test_bad_usage_is_refused(audit, command, options, message):
    status, _, errors = audit(command, *options)
    assert status == 2
    assert message in errors


def test_an_unreadable_file_is_located_and_the_rest_are_tried(audit):
    Path("bad.mlir").write_text("func.func @f() {\n  return %x : i32\n}\n")
    status, output, errors = audit("cat", ".")
    assert status == 2
    assert "bad.mlir:2:" in errors and "1 unchanged, 1 unreadable" in output


def test_a_worker_that_dies_costs_only_its_program(audit, tmp_path):
    Path("zero.mlir").write_text(PLUS_ZERO)
    _, output, _ = audit(script(tmp_path, "sleep 0.2; kill -9 $PPID"), "sum.mlir", "zero.mlir")
    assert "1 unchanged" in output and "1 undecided" in output


def test_what_was_found_survives_an_interrupt(tmp_path):
    """The tool is wrong once, and then hangs, so the interrupt comes while the fault is being shrunk."""
    (tmp_path / "sum.mlir").write_text(SUM)
    body = f'if [ -e once ]; then echo $$ > draft; mv draft pid; exec sleep 60; fi; touch once; echo "$text" | {WRONG}'
    words = ["audit", "--pass", script(tmp_path, body), "sum.mlir", "--timeout", "60"]
    start = (
        "import signal, sys; from eqopt.cli import main; signal.signal(2, signal.default_int_handler); sys.exit(main())"
    )
    with subprocess.Popen(
        [sys.executable, "-c", start, *words], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as run:
        while not (tmp_path / "pid").exists() and run.poll() is None:
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        output = run.communicate()[0]
    assert run.returncode == 130
    assert "not shrunk" in output and "counterexample" in output
    assert [path.read_text() for path in tmp_path.glob("eqopt-faults/*/input.mlir")] == [SUM]
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_comes_as_the_tool_starts_still_ends_the_tool(monkeypatch, number):
    started = []

    class Interrupted(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)
            signal.raise_signal(number)

    monkeypatch.setattr(subprocess, "Popen", Interrupted)
    previous = signal.signal(number, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            Command.parse("sleep 60", 60)("")
    finally:
        signal.signal(number, previous)
    assert [process.returncode for process in started] == [-signal.SIGKILL]


@pytest.mark.parametrize(
    ("pass_", "family"),
    [
        ("affine-loop-coalescing", "carried"),
        ("affine-loop-unroll-jam", "reductions"),
        ("affine-loop-fusion", "siblings"),
    ],
)
def test_mlir_runner_confirms_a_miscompile_of_mlir_opt(llvm, pass_, family):
    command = Command((llvm.path("mlir-opt"), f"--pass-pipeline=builtin.module(func.func({pass_}))"), timeout=60)
    examiner = Examiner(command, VerifyOptions(function="test", assume_noalias=True, solver=False, tests=30))
    results = map(examiner.examine, islice(generated([family], seed=0), 500))
    found = next(result for result in results if isinstance(result, Finding) and result.summary == "wrong result")
    before, after = found.runnable
    assert llvm.run_main(before) != llvm.run_main(after)


@pytest.mark.parametrize(("undecided", "expected"), [(1, 0), (2, 3)])
def test_a_hunt_says_when_most_changed_programs_were_undecided(audit, undecided, expected):
    names = [f"sum{number}.mlir" for number in range(undecided)]
    for name in names:
        Path(name).write_text(SUM)
    Path("zero.mlir").write_text(PLUS_ZERO)
    status, output, _ = audit("sed -e s/arith.subi/their.subi/ -e 's/%x, %z/%z, %x/'", "zero.mlir", *names)
    assert status == expected
    assert f"1 agreed, {undecided} undecided" in output
    assert ("most changed programs (2 of 3) could not be compared" in output) == (expected == 3)
