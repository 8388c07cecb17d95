"""The op of docs/contributing.md, added to one file in a copy of the package."""

import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "contributing.md"
DISTANCE = "%d = arith.distui %x, %y : i8"
RULE = "rule distance-to-zero { match arith.distui(x, 0) rewrite %s }"
CONSTANTS = "%x = arith.constant 3 : i8\n%y = arith.constant 10 : i8\n"


def function(body, arguments="%x: i8, %y: i8"):
    return f"func.func @f({arguments}) -> i8 {{\n{body}\nreturn %d : i8\n}}\n"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    root = tmp_path_factory.mktemp("copy")
    for name in ("eqopt", *(f"eqopt.{part}" for part in ("frontend", "egraph", "rules", "extract", "audit"))):
        folder = Path(importlib.import_module(name).__file__).parent
        shutil.copytree(folder, root / name.replace(".", "/"), dirs_exist_ok=True)
    (example,) = re.findall(r"```python\n(RECORDS.*?)```", PAGE.read_text(), re.DOTALL)
    with (root / "eqopt/frontend/dialects/arith.py").open("a") as dialect:
        dialect.write(example)

    def run(code, *arguments, **files):
        for name, text in files.items():
            (root / name).write_text(text)
        command, environment = [sys.executable, "-c", code, *arguments], os.environ | {"PYTHONPATH": str(root)}
        done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    return run


@pytest.fixture
def eqopt(python):
    return lambda line, **files: python(
        "from eqopt.cli import launch; raise SystemExit(launch())", *line.split(), **files
    )


def test_it_is_parsed_printed_and_verified(eqopt):
    status, text = eqopt("fmt a", a=function(DISTANCE))
    assert status == 0 and DISTANCE in text
    status, text = eqopt("fmt a", a=function(DISTANCE).replace("i8", "f32"))
    assert status != 0 and "to be a signless integer" in text


def test_it_is_folded(eqopt):
    assert "arith.constant 7 : i8" in eqopt("opt a", a=function(CONSTANTS + DISTANCE, ""))[1]


def test_it_is_priced(python):
    code = "from eqopt.extract.costs.machine import read_machine; print(*read_machine(None).timing('arith.distui'))"
    assert python(code) == (0, "2 integer 1.0\n")


def test_a_rule_rewrites_it(eqopt):
    program = function("%y = arith.constant 0 : i8\n%d = arith.distui %y, %x : i8", "%x: i8")
    assert "return %x" in eqopt("opt a --rule-file r", a=program, r=RULE % "x")[1]


def test_z3_proves_a_right_rule_and_refutes_a_wrong_one(eqopt):
    status, text = eqopt("audit r -j 1", r=RULE % "x")
    assert status == 0 and "1 proved" in text
    assert eqopt("audit r -j 1", r=RULE % "0")[0] == 1


@pytest.mark.parametrize(("result", "status"), [(7, 0), (-7, 1)])
def test_the_interpreter_runs_it(eqopt, result, status):
    before, after = function(CONSTANTS + DISTANCE, ""), function(f"%d = arith.constant {result} : i8", "")
    assert eqopt("verify a b --no-solver", a=before, b=after)[0] == status
