import json
import os
import subprocess
import sys

import pytest

from eqopt.cli import main

TEMPLATE = "func.func @f(%x: i8, %y: i8) -> i8 {{\n  %r = arith.{} : i8\n  return %r : i8\n}}\n"


@pytest.fixture
def paths(tmp_path):
    texts = {"add": "addi %x, %y", "swapped": "addi %y, %x", "or": "ori %x, %y"}
    for name, text in texts.items():
        (tmp_path / f"{name}.mlir").write_text(TEMPLATE.format(text))
    (tmp_path / "empty.mlir").write_text("")
    return lambda *names: [str(tmp_path / f"{name}.mlir") for name in names]


@pytest.mark.parametrize(
    ("names", "status", "words"),
    [
        (("add", "swapped"), 0, "@f: proved"),
        (("add", "or"), 1, "@f: counterexample\n  %x : i8 = 1\n  %y : i8 = 1\n"),
        (("add", "empty"), 3, "@f: undecided: AFTER does not define it"),
        (("empty", "add"), 3, "undecided: BEFORE has no function"),
    ],
)
def test_exit_status_follows_the_verdict(paths, capfd, names, status, words):
    assert main(["verify", *paths(*names)]) == status
    out = capfd.readouterr().out
    assert words in out
    assert ("counterexample" in out) == (status == 1)


def test_json(paths, capfd):
    main(["verify", *paths("add", "or"), "--json"])
    report = json.loads(capfd.readouterr().out)
    assert report["version"] == report["format"] == 1
    difference = report["functions"][0]["counterexample"]["difference"]
    assert difference == {"kind": "value", "where": "result 0", "before": "2", "after": "1"}


def test_save_writes_both_programs(paths, llvm, tmp_path):
    assert main(["verify", *paths("add", "or"), "--save", *paths("case")]) == 1
    assert [llvm.run_main((tmp_path / name).read_text()) for name in ("case.mlir", "case.after.mlir")] == ["2\n", "1\n"]


def test_bad_usage_is_named(paths, capfd):
    assert main(["verify", *paths("add", "or"), "--function", "g"]) == 2
    assert "there are: f" in capfd.readouterr().err
    assert main(["verify", *paths("add", "or"), "--save", *paths("or")]) == 2
    assert "would overwrite the input" in capfd.readouterr().err


def test_a_time_limit_may_be_infinite(paths):
    assert main(["verify", *paths("add", "swapped"), "--timeout", "inf"]) == 0


def test_a_rule_file_gives_declared_ops_their_meaning(paths, tmp_path):
    (tmp_path / "my.rules").write_text("op my.sum(a: int, b: int): int { means arith.addi(a, b) }")
    declared = TEMPLATE.replace("arith.{} : i8", '"my.sum"(%x, %y) : (i8, i8) -> i8').format()
    (tmp_path / "declared.mlir").write_text(declared)
    assert main(["verify", *paths("add", "declared")]) == 1
    assert main(["verify", *paths("add", "declared"), "--rule-file", str(tmp_path / "my.rules")]) == 0


def test_a_refutation_is_no_success_when_nobody_reads_it(paths):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", "import sys, eqopt.cli; sys.exit(eqopt.cli.main())", "verify", *paths("add", "or")]
    assert subprocess.run(command, stdout=writer).returncode in (1, 3)
    os.close(writer)
