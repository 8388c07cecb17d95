"""--split-input-file, on a test in the style of lit whose second part is invalid on purpose."""

import json
from pathlib import Path

import pytest

from eqopt.cli import main

LIT = (Path(__file__).parent / "lit-test.mlir").read_text()
FIRST, BAD, LAST = LIT.split("// -----\n")
ERROR = "in.mlir:14:3: error:"


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("in.mlir").write_text(LIT)
    return lambda *words: (main([*words, "--split-input-file"]), *capfd.readouterr())


def save(name, *parts):
    Path(name).write_text("// -----\n".join(parts))
    return name


def test_opt_goes_on_past_a_bad_part(run):
    status, output, errors = run("opt", "in.mlir")
    first, bad, last = output.split("// -----\n")
    assert (status, bad) == (2, "")
    assert errors.startswith(ERROR)
    assert "return %x" in first and "return %x" in last


def test_fmt_lays_out_the_parts_as_mlir_opt_does(run):
    assert "}\n\n// -----\n// -----\nmodule {" in run("fmt", "in.mlir")[1]


def test_explain_tells_of_the_good_parts(run):
    status, output, errors = run("explain", "in.mlir", "--json")
    assert status == 2 and ERROR in errors
    assert {remark["line"] for remark in json.loads(output)["remarks"]} == {6, 22}


@pytest.mark.parametrize(
    "words", [("opt", "-o"), ("fmt", "-o"), ("explain", "-o"), ("explain", "--html"), ("opt", "--stats")]
)
def test_a_bad_part_leaves_an_output_file_whole(run, words):
    Path("out").write_text("old")
    assert run(words[0], "in.mlir", words[1], "out")[0] == 2
    assert Path("out").read_text() == "old"


def test_verify_goes_on_past_a_bad_part(run):
    status, output, errors = run("verify", "in.mlir", save("out.mlir", run("opt", "in.mlir")[1]), "--json")
    assert status == 2 and ERROR in errors
    assert [(each["part"], each["outcome"]) for each in json.loads(output)["functions"]] == [
        (1, "proved"),
        (3, "proved"),
    ]


def test_verify_refutes_a_part_after_a_bad_one(run):
    status, output, _ = run("verify", "in.mlir", save("out.mlir", FIRST, BAD, LAST.replace("muli", "addi")))
    assert status == 1
    assert "counterexample" in output.partition("part 3:")[2]


def test_verify_passes_over_a_heading_and_parts_without_the_function(run):
    name = save("good.mlir", "// A heading\n", FIRST, LAST.replace("@a", "@b"))
    assert run("verify", name, name)[0] == 0
    status, output, _ = run("verify", name, name, "--function", "b")
    assert status == 0 and output.startswith("part 3:")
    assert run("verify", name, name, "--function", "c")[0] == 2


def test_verify_needs_as_many_parts(run):
    status, _, errors = run("verify", "in.mlir", save("out.mlir", FIRST))
    assert status == 2 and "3 parts" in errors


def test_a_hunt_tries_each_part(run):
    status, output, errors = run("audit", "--pass", "sed s/arith.muli/arith.addi/", "in.mlir", "-j1", "--json")
    report = json.loads(output)
    assert status == 1 and ERROR in errors
    assert (report["unchanged"], report["unreadable"]) == (1, 1)
    assert [fault["from"] for fault in report["faults"]] == ["in.mlir, part 3"]
