import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import eqopt
from eqopt.cli import main
from support.optimizing import census, optimized

ROOT = Path(__file__).parents[2]
IDENTITY = """// größe
func.func @f(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %same = arith.addi %x, %zero : i32
  return %same : i32
}
"""


def command(*arguments, text="", **environment):
    words = [Path(sys.executable).with_name("eqopt"), *arguments]
    return subprocess.run(words, input=text, capture_output=True, text=True, cwd=ROOT, env=os.environ | environment)


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in.mlir"
    path.write_text(IDENTITY)
    return str(path)


def test_reads_standard_input_and_writes_standard_output():
    done = command("opt", text=IDENTITY)
    assert (done.returncode, done.stderr) == (0, "")
    assert "return %x : i32" in done.stdout


def test_a_file_saved_on_windows_gives_the_same(tmp_path, source, capsys):
    saved = tmp_path / "saved.mlir"
    saved.write_bytes(IDENTITY.replace("\n", "\r\n").replace("  ", "\t").encode("utf-8-sig"))
    assert main(["opt", source]) == 0
    clean = capsys.readouterr().out
    assert main(["opt", str(saved)]) == 0
    assert capsys.readouterr().out == clean


def test_bad_input_is_located_and_leaves_the_output_file(tmp_path, capsys):
    bad, output = tmp_path / "bad.mlir", tmp_path / "out.mlir"
    bad.write_text(IDENTITY.replace("%x, %zero", "%x, %nothing"))
    output.write_text("precious")
    assert main(["opt", str(bad), "-o", str(output)]) == 2
    assert capsys.readouterr().err.startswith(f"{bad}:4:")
    assert output.read_text() == "precious"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--rules fuze", "did you mean `fuse`"),
        ("--force unroll=1", "from 2 to 1024"),
        ("--without-guard fuse.known-effect", "known-effects"),
        ("--compute-tolerance -1", "0 or more"),
        ("--rule-file missing.rules", "cannot read missing.rules"),
    ],
)
def test_bad_options_name_the_cause(source, capsys, flags, message):
    assert main(["opt", source, *flags.split()]) == 2
    assert message in capsys.readouterr().err


def test_disabled_rules_do_not_run():
    assert census(optimized(IDENTITY, "--disable values"))["arith.addi"] == 1


def test_verify_stops_a_wrong_result(capsys):
    case = str(ROOT / "tests/rules/cases/min-max/partial-last-tile.mlir")
    assert main(["opt", case, "--verify", "--without-guard", "min-max.always-wins"]) == 1
    printed = capsys.readouterr()
    assert "counterexample" in printed.out
    assert "func.func" not in printed.out
    assert "warning: guard min-max.always-wins is off" in printed.err


def test_split_input_file(tmp_path, capsys):
    path = tmp_path / "two.mlir"
    path.write_text(f"{IDENTITY}// -----\n{IDENTITY}")
    assert main(["opt", str(path), "--split-input-file", "--print-generic"]) == 0
    assert capsys.readouterr().out.count('"func.return"(%x)') == 2


def test_the_commands_in_the_examples_run(examples, llvm):
    for path in examples:
        for line in re.findall(r"^//   eqopt (.*)$", path.read_text(), re.M):
            done = command(*shlex.split(line))
            assert done.returncode == 0, done.stderr
            if line.startswith("opt"):
                assert llvm.generic(done.stdout) != llvm.generic(path.read_text())


def test_the_output_is_the_same_on_every_run():
    runs = [command("opt", "--assume-noalias", "examples/matmul.mlir", PYTHONHASHSEED=seed) for seed in "12"]
    assert runs[0].stdout == runs[1].stdout != ""


def test_a_long_chain_needs_no_deep_stack():
    lines = [f"%v{k + 1} = arith.{'muli' if k % 2 else 'xori'} %v{k}, %y : i64" for k in range(20_000)]
    text = "\n".join(["func.func @f(%v0: i64, %y: i64) -> i64 {", *lines, "return %v20000 : i64 }"])
    assert census(optimized(text))["ops"] == census(text)["ops"]


@pytest.mark.parametrize("opening", ["scf.if %p {", "affine.for %i# = 0 to %n {"])
def test_a_hundred_nested_regions(opening):
    lines = [opening.replace("#", str(k)) for k in range(100)] + ["func.call @g(%n) : (index) -> ()", "}" * 100]
    text = "\n".join(["func.func private @g(index)", "func.func @f(%p: i1, %n: index) {", *lines, "return }"])
    assert census(optimized(text))["func.call"] == 1


def test_the_api_leaves_its_input_alone():
    module = eqopt.parse(IDENTITY)
    before = str(module)
    result = eqopt.optimize(module)
    assert str(module) == before
    assert "arith.addi" not in str(result.module)
    assert sum(result.applied.values()) >= 1
    assert result.warnings == ()


def test_the_api_raises_located_errors():
    with pytest.raises(eqopt.InputError, match=r"^mine\.mlir:1:"):
        eqopt.parse("func.func @f(", "mine.mlir")
