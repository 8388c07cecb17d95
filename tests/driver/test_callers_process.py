"""The API leaves its caller's process, and its own installation, as it found them."""

import gc
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import eqopt
from eqopt import judging

ADD = "func.func @f(%x: i32) -> i32 { %y = arith.addi %x, %x : i32 %z = arith.subi %y, %x : i32 return %z : i32 }"
RULE = "rule twice { match arith.addi(x, x) rewrite arith.muli(x, 2) }"
LOOPS = """func.func @f(%a: memref<64x64xf32>, %x: f32) {
  affine.for %i = 0 to 64 { affine.for %j = 0 to 64 {
    %v = affine.load %a[%j, %i] : memref<64x64xf32>
    %w = arith.addf %v, %x : f32
    affine.store %w, %a[%j, %i] : memref<64x64xf32>
  } }
  return
}"""
LONG = "func.func private @g()\nfunc.func @f() {\n" + "func.call @g() : () -> ()\n" * 3000 + "return }"

EVERYTHING = f"""
import gc, signal, sys
import eqopt

def state():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    return sys.getrecursionlimit(), gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), handlers

before = state()
assert eqopt.optimize({LOOPS!r}).applied
eqopt.verify({ADD!r}, eqopt.optimize({ADD!r}).module)
eqopt.audit_rules(eqopt.Source("mine.rules", {RULE!r}))
assert state() == before
for package, module in (("egglog", "bindings"), ("islpy", "_isl")):  # each came by an ordinary import
    assert getattr(sys.modules[package], module) is sys.modules[package + "." + module]
print(eqopt.__file__)
"""


class Calling(eqopt.CostModel):
    """Calls a function in the middle of `optimize`."""

    def __init__(self, action):
        self.action = action

    def cost(self, op):
        self.action()
        return 1.0


def state():
    return sys.getrecursionlimit(), gc.isenabled(), gc.get_threshold(), signal.getsignal(signal.SIGINT)


def test_a_fresh_process_and_installation_stay_as_they_were(tmp_path):
    package = tmp_path / "site/eqopt"
    bytecode = shutil.ignore_patterns("*.pyc")
    shutil.copytree(Path(eqopt.__file__).parent, package, ignore=bytecode)
    for name in ("audit", "egraph", "extract", "frontend", "rules"):
        if not (package / name).exists():
            shutil.copytree(Path(__file__).parents[2] / name, package / name, ignore=bytecode)
    for cache in list(package.rglob("__pycache__")):
        shutil.rmtree(cache)

    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in package.rglob("*")}

    before = snapshot()
    environment = os.environ | {"PYTHONPATH": str(package.parent), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    run = subprocess.run(
        [sys.executable, "-B", "-c", EVERYTHING], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert run.stdout.startswith(str(package)), run.stderr
    after = snapshot()
    assert [path for path in before | after if before.get(path) != after.get(path)] == []


def test_the_collector_runs_during_a_call():
    seen = set()
    eqopt.optimize(ADD, eqopt.Options(cost=Calling(lambda: seen.add(state()[1:]))))
    assert seen == {state()[1:]}


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: eqopt.parse("func.func @f("), eqopt.InputError),
        (lambda: eqopt.verify(ADD, "func.func @f("), eqopt.InputError),
        (lambda: eqopt.audit_rules(eqopt.Source("bad.rules", "rule {")), eqopt.InputError),
        (lambda: eqopt.optimize(ADD, eqopt.Options(cost=Calling(lambda: 1 / 0))), ZeroDivisionError),
    ],
)
def test_an_error_leaves_nothing_changed(call, error):
    before = state()
    with pytest.raises(error):
        call()
    assert state() == before


def test_the_call_that_began_first_ends_first():
    """The second must keep its deep stack, and must not put back the limit that it found."""
    first_in, second_in, first_out = threading.Event(), threading.Event(), threading.Event()

    def run(text, inside, go_on):
        def pause():
            inside.set()
            assert go_on.wait(120)
            assert sys.getrecursionlimit() > 10 * before[0]

        return str(eqopt.optimize(text, eqopt.Options(cost=Calling(pause))).module)

    before = state()
    with ThreadPoolExecutor(2) as threads:
        first = threads.submit(run, ADD, first_in, second_in)
        assert first_in.wait(120)
        second = threads.submit(run, ADD + LONG.replace("@f", "@long"), second_in, first_out)
        first.result()
        first_out.set()
        assert second.result().count("call @g") == 3000
    assert state() == before


def test_two_threads_give_the_results_of_one():
    def work(text):
        result = eqopt.optimize(text)
        return str(result.module), result.applied, [each.outcome for each in eqopt.verify(ADD, ADD.replace("%y", "%q"))]

    texts, before = [ADD, LOOPS, LOOPS, LONG, ADD], state()
    with ThreadPoolExecutor(2) as threads:
        together = list(threads.map(work, texts))
    assert together == [work(text) for text in texts]
    assert state() == before


@pytest.mark.parametrize("fails", [False, True])
def test_a_call_leaves_no_egraph_for_another_thread_to_collect(fails, monkeypatch):
    gc.collect()
    complaints, options = [], eqopt.Options(cost=Calling(lambda: 1 / (not fails)))
    monkeypatch.setattr(sys, "unraisablehook", lambda each: complaints.append(str(each.exc_value)))
    monkeypatch.setattr("eqopt.egraph.runtime.engine.ROUNDS_PER_ENGINE", 1)  # so that some are replaced on the way
    gc.disable()
    try:
        with ThreadPoolExecutor(1) as thread:
            assert isinstance(thread.submit(eqopt.optimize, LOOPS, options).exception(), ZeroDivisionError) == fails
    finally:
        gc.enable()
    gc.collect()
    assert complaints == []


@pytest.mark.parametrize("kept", [1, 16])
def test_two_threads_audit_a_rule_alike(kept, monkeypatch):
    judging.OPTIMIZERS.close()  # other tests run the command in this process, and it leaves them for its exit
    gc.collect()
    complaints, rule = [], eqopt.Source("drop.rules", "rule drop { match { store(v, a, i) } rewrite { } }")
    monkeypatch.setattr(sys, "unraisablehook", lambda each: complaints.append(str(each.exc_value)))
    monkeypatch.setattr(judging, "MOST_OPTIMIZERS", kept)
    with ThreadPoolExecutor(1) as thread:
        (first,) = thread.submit(eqopt.audit_rules, rule).result()
        gc.collect()
        assert eqopt.audit_rules(rule) == [first]
    assert first.outcome == "counterexample" and "the optimizer fails" not in first.report
    assert complaints == []
