"""Slips in a command or a call are named, and damage nothing."""

import os
from pathlib import Path

import pytest

import eqopt
from eqopt.cli import main
from eqopt.frontend import files

PROGRAM = "func.func @f(%x: i8) -> i8 {\n  return %x : i8\n}\n"
RULES = "rule r { match arith.ori(x, x) rewrite x }\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.mlir").write_text(PROGRAM)
    Path("my.rules").write_text(RULES)


@pytest.mark.parametrize(
    "command",
    [
        "explain in.mlir --html in.mlir",
        "explain in.mlir -o ./in.mlir",
        "explain in.mlir --html out -o out",
        "export in.mlir -o in.mlir",
        "opt in.mlir --rule-file my.rules -o my.rules",
        "verify in.mlir in.mlir --save in.mlir",
    ],
)
def test_no_report_overwrites_an_input_or_another(command):
    assert main(command.split()) == 2
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"in.mlir": PROGRAM, "my.rules": RULES}


def test_opt_may_replace_its_input():
    assert main(["opt", "in.mlir", "-o", "in.mlir"]) == 0
    assert Path("in.mlir").read_text().startswith("module {")


def test_a_log_behind_a_descriptor_keeps_its_lines():
    with open("log", "a") as log:
        print("first", file=log, flush=True)
        files.write(f"/dev/fd/{log.fileno()}", "second\n")
    assert Path("log").read_text() == "first\nsecond\n"


def test_a_file_name_need_not_be_text():
    name = os.fsdecode(b"\xe9.mlir")
    Path(name).write_text(PROGRAM)
    assert main(["explain", name, "--html", "out.html"]) == 0


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("opt in.mlir --cost sped", 2, "--cost takes `speed`, `size` or a cost file"),
        ("opt in.mlir --rules user", 0, "the group `user` is empty"),
        ("opt in.mlir --force fuse=4", 0, "`fuse` takes no factor"),
        ("audit --rule-file my.rules -j 1", 0, "r: proved"),
    ],
)
def test_the_message_helps(command, status, words, capfd):
    assert main(command.split()) == status
    assert words in "".join(capfd.readouterr())


def test_an_unknown_option_shows_the_usage_of_its_command(capfd):
    with pytest.raises(SystemExit, match="2"):
        main(["opt", "--quick"])
    assert "usage: eqopt opt" in capfd.readouterr().err


def test_a_misspelled_op_in_a_cost_file(capfd):
    Path("cost.toml").write_text('format = 1\n[ops]\n"arith.mull" = { latency = 30 }\n')
    assert main(["opt", "in.mlir", "--cost", "cost.toml"]) == 2
    assert "cost.toml:3:2: error: unknown key `arith.mull`; did you mean" in capfd.readouterr().err


def test_an_error_in_an_example_points_into_the_rule_file(capfd):
    line = '  fires "(%a: i8) %d = arith.ori %a, %b : i8"'
    Path("my.rules").write_text(f"rule r {{ match arith.ori(x, x) rewrite x\n{line}\n}}")
    assert main(["audit", "my.rules", "-j", "1"]) == 2
    error = capfd.readouterr().err
    assert error.startswith(f"my.rules:2:{line.index('%b') + 1}: error:")
    assert line in error


def test_the_command_under_a_counterexample_gives_its_result(capfd):
    Path("my.rules").write_text("rule r { match math.exp(x) refine x }")
    assert main(["audit", "my.rules", "-j", "1"]) == 1
    assert "`eqopt opt --rule-file my.rules --rules r --force r" in capfd.readouterr().out


def test_a_path_is_no_module():
    with pytest.raises(eqopt.InputError, match="read a file first"):
        eqopt.optimize(Path("in.mlir"))
