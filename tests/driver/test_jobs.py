"""`--jobs` and `--time-limit`. Each run is a process of its own, since nothing forks once egglog has started."""

import json
import subprocess
import sys

import pytest

from support.nests import by_columns, function, stages
from support.optimizing import census, counterexamples, optimized

HELPER = """func.func private @helper(%x: i32) -> i32 {
  %y = arith.ori %x, %x : i32
  return %y : i32
}
"""
CALLER = function("caller", "%k = func.call @helper(%n) : (i32) -> i32", by_columns("%a", "%b").replace("%n", "%k"))
TWO = function("two", by_columns("%a", "%b"), by_columns("%c", "%d", "muli"))
# Its last mention goes once a call is inlined.
MENTIONED = """func.func private @named(%x: i32) -> i32 { return %x : i32 }
func.func private @no() -> i1 { %no = arith.constant false  return %no : i1 }
func.func private @takes((i32) -> i32)
func.func @mentions(%x: i32) -> i32 {
  %no = func.call @no() : () -> i1
  scf.if %no { %f = func.constant @named : (i32) -> i32  func.call @takes(%f) : ((i32) -> i32) -> () }
  %y = func.call @named(%x) : (i32) -> i32
  return %y : i32
}
"""
MODULE = "".join([MENTIONED, HELPER, CALLER, TWO, *[stages(f"f{k}", k % 3) for k in range(4)], f"module {{ {TWO} }}"])
# In place of a round of the loop rules.
IN_LOOPS = """
import os, time
from eqopt.rounds import Rounds
search = Rounds.search
Rounds.search = lambda self, stage, *rest: {} if stage.name == "loops" else search(self, stage, *rest)
"""


def opt(text, *flags, prelude=""):
    script = f"{prelude}\nimport sys\nfrom eqopt.cli import launch\nsys.exit(launch())"
    return subprocess.run([sys.executable, "-c", script, "opt", *flags], input=text, capture_output=True, text=True)


def test_the_output_is_the_same_for_any_number_of_jobs(tmp_path):
    stats = [tmp_path / f"{jobs}.json" for jobs in (1, 3)]
    runs = [opt(MODULE, "--assume-noalias", f"--jobs={path.stem}", f"--stats={path}") for path in stats]
    assert {(run.returncode, run.stdout, run.stderr) for run in runs} == {
        (0, optimized(MODULE, "--assume-noalias"), "")
    }
    assert "@helper" not in runs[0].stdout
    one, three = [json.loads(path.read_text()) for path in stats]
    assert one["chosen"] == three["chosen"]
    assert [(x["stage"], x["ops"]) for x in one["rounds"]] == [(x["stage"], x["ops"]) for x in three["rounds"]]


def test_the_time_limit_ends_a_step_that_hangs_and_keeps_the_rounds_before():
    text = function("f", "%m = arith.ori %n, %n : i32", by_columns("%a", "%b").replace("%n", "%m"))
    run = opt(text, "--time-limit=8", prelude=IN_LOOPS.format("time.sleep(3600)"))
    assert run.returncode == 0 and "time budget" in run.stderr and "@f" in run.stderr
    assert not census(run.stdout)["arith.ori"] and not counterexamples(text, run.stdout)


def test_with_no_time_the_program_is_still_right():
    run = opt(TWO, "--time-limit=0")
    assert run.returncode == 0 and "@two" in run.stderr and not counterexamples(TWO, run.stdout)


@pytest.mark.parametrize(("fault", "words"), [("os._exit(9)", "died with status 9"), ("1 / 0", "ZeroDivisionError")])
def test_a_fault_in_a_worker_is_told_without_a_traceback(fault, words):
    run = opt(TWO, "--jobs=2", prelude=IN_LOOPS.format(fault))
    assert (run.returncode, run.stdout) == (4, "") and words in run.stderr and "Traceback" not in run.stderr
