"""A standard stream that is full or closed is the user's error."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
PROGRAM = "func.func @f(%x: i8) -> i8 { %y = arith.addi %x, %x : i8 return %y : i8 }"
WRITERS = [
    "--help",
    "rules",
    "fmt in.mlir",
    "opt in.mlir",
    "explain in.mlir",
    "export in.mlir",
    "verify in.mlir in.mlir --no-solver",
    "audit -j1 mine.rules",
    "audit -j1 --pass cat in.mlir",
    "experiment plan.toml",
]


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "in.mlir").write_text(PROGRAM)
    (tmp_path / "mine.rules").write_text("rule zero { match arith.subi(x: i8, 0) rewrite x }")
    (tmp_path / "plan.toml").write_text('inputs = ["in.mlir"]\n[settings.usual]\n')

    def run(words):
        script = f'"$0" -c "import sys, eqopt.cli; sys.exit(eqopt.cli.launch())" {words}'
        done = subprocess.run(["sh", "-c", script, sys.executable], cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, done.stderr

    return run


@pytest.mark.parametrize("words", [f"{each} >/dev/full" for each in WRITERS] + [f"{each} >&-" for each in WRITERS[:4]])
def test_standard_output(shell, words):
    status, errors = shell(words)
    assert status == 2
    assert errors.splitlines()[-1].startswith("error: cannot write <stdout>: ")


@pytest.mark.parametrize("words", ["fmt", "verify in.mlir -", "rules --rule-file -"])
def test_closed_standard_input(shell, words):
    assert shell(f"{words} <&-") == (2, "error: cannot read <stdin>: it is closed\n")


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-"])
@pytest.mark.parametrize("words", ["opt missing.mlir", "opt --no-such-flag", "opt in.mlir --extractor ilp -o out"])
def test_standard_error(shell, words, redirection, tmp_path):
    assert shell(f"{words} {redirection}")[0] == 2
    assert not (tmp_path / "out").exists()


def test_streams_that_are_not_needed_may_be_closed(shell, tmp_path):
    assert shell("opt in.mlir -o out <&- >&- 2>&-")[0] == 0
    assert (tmp_path / "out").read_text().startswith("module {")
