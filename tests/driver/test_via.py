"""--via: bytecode and other dialects' custom syntax, through the user's tool."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from eqopt import via
from eqopt.cli import main

PROGRAM = """llvm.mlir.global constant @table(dense_resource<blob> : tensor<2xi8>) : !llvm.array<2 x i8>
func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %y = arith.addi %x, %c0 : i32
  %z = llvm.mul %y, %y : i32 loc("model.py":7:3)
  return %z : i32
}
{-# dialect_resources: { builtin: { blob: "0x010000000507" } } #-}
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("in.mlir").write_text(PROGRAM)
    return lambda *words: (main(words), *capfd.readouterr())


@pytest.fixture
def tool(llvm, run):
    llvm.tool("mlir-opt", PROGRAM, "--emit-bytecode", "-o", "in.mlirbc")
    return llvm.path("mlir-opt")


def script(code):
    return shlex.join([sys.executable, "-c", f"import os, sys; {code}"])


@pytest.mark.parametrize("name", ["in.mlir", "in.mlirbc"])
def test_each_command_reads_through_the_tool(run, tool, name):
    status, output, _ = run("opt", name, "--via", tool)
    assert status == 0 and '"llvm.mul"(%arg0, %arg0)' in output and '"0x010000000507"' in output
    Path("out.mlir").write_text(output)
    assert run("verify", name, "out.mlir", "--via", tool)[:2] == (0, "@f: proved\n  taken as unknown: llvm.mul\n")
    assert "arith.addi" in run("fmt", name, "--via", tool)[1]
    assert "arith.addi" in run("export", name, "--via", tool)[1]
    report = json.loads(run("explain", name, "--via", tool, "--json")[1])
    assert report["file"] == f"{name} (via mlir-opt)" and report["remarks"][0]["status"] == "chosen"


@pytest.mark.parametrize("name", ["in.mlir", "in.mlirbc"])
def test_without_the_option_the_error_names_it(run, tool, name):
    for words in (("opt", name), ("fmt", name), ("explain", name), ("export", name), ("verify", name, name)):
        status, _, errors = run(*words)
        assert status == 2 and "--via" in errors


def test_locations_come_through_if_the_tool_prints_them(run, tool):
    output = run("fmt", "in.mlir", "--via", f"{tool} --mlir-print-debuginfo")[1]
    assert 'loc("model.py":7:3)' in output and 'loc("in.mlir":4:8)' in output


def test_a_byte_order_mark_and_an_odd_name_change_nothing(run, tool):
    Path("marked.mlir").write_bytes(b"\xef\xbb\xbf" + PROGRAM.replace("\n", "\r\n").encode())
    Path("-a; $(b).mlir").write_text(PROGRAM)
    expected = run("fmt", "--via", tool, "in.mlir")
    assert run("fmt", "--via", tool, "marked.mlir") == expected == run("fmt", "--via", tool, "--", "-a; $(b).mlir")
    assert run("fmt", "--via", f"{tool} {{}} -mlir-print-op-generic", "in.mlir") == expected


def test_bytecode_on_standard_input(tool):
    command = [sys.executable, "-c", "import sys; from eqopt.cli import main; sys.exit(main())", "fmt", "--via", tool]
    done = subprocess.run(command, input=Path("in.mlirbc").read_bytes(), capture_output=True, check=True)
    assert b"llvm.mul" in done.stdout


def test_a_part_that_the_tool_refuses_does_not_stop_the_others(run, tool):
    Path("parts.mlir").write_text(
        f"// é\nfunc.func private @g()\n// -----\nllvm.nonsense\n// -----\n{PROGRAM}", "utf-8"
    )
    status, output, errors = run("opt", "parts.mlir", "--via", tool, "--split-input-file")
    first, bad, last = output.split("// -----\n")
    assert status == 2 and "@g" in first and not bad and "llvm.mul" in last
    assert "parts.mlir:4:1: error: custom op 'llvm.nonsense' is unknown" in errors
    source, parts = via.Via.parse(tool).read_parts("parts.mlir")
    assert source.text.split("\n")[-9:] == [parts[2].line(k + 1) for k in range(source.text.count("\n") + 1)][-9:]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-opt", "cannot run 'no-such-opt'"),
        ("", "the command is empty"),
        ("'open", "cannot split"),
        (f"{sys.executable} | cat", "no shell"),
        (script("print('module {}'); sys.exit('no such dialect')"), "exit status 1:\nno such dialect"),
        (script("os.kill(os.getpid(), 9)"), "signal 9"),
        (script("pass"), "printed nothing"),
        (script("os.write(1, b'ML\\xefR')"), "did not print UTF-8"),
        (script("print('}')"), f"in.mlir (via {Path(sys.executable).name}):1:1: error"),
        (script("[print('a' * 999) for _ in iter(int, 1)]"), "than the limit"),
    ],
)
def test_a_bad_tool_leaves_the_output_whole(run, command, message):
    status, _, errors = run("opt", "in.mlir", "-o", "in.mlir", "--via", command)
    assert status == 2 and message in errors and Path("in.mlir").read_text() == PROGRAM


def test_the_tool_gets_its_words_the_flag_and_the_file_and_its_warnings_are_shown(run):
    command = script("print(sys.argv[1:], file=sys.stderr); print('module {}')") + " '$HOME *'"
    status, _, errors = run("fmt", "in.mlir", "--via", command)
    assert (status, errors) == (0, "['$HOME *', '--mlir-print-op-generic', 'in.mlir']\n")


def test_a_hunt_reads_its_files_through_the_tool(run, tool):
    Path("bad.mlir").write_text("llvm.nonsense")
    command = f"{tool} --canonicalize --mlir-print-op-generic"
    status, output, errors = run("audit", "--pass", command, "--via", tool, ".", "-j", "1", "--json")
    assert status == 2 and "failed on bad.mlir" in errors and json.loads(output)["programs"] == 2
    assert run("audit", "--via", tool)[0] == 2


def test_a_plan_names_its_tool(run, tool):
    Path("plan").mkdir()
    Path("plan/my-opt").symlink_to(tool)
    Path("plan/p.toml").write_text('inputs = [".."]\nvia = "./my-opt"\n[settings.all]\n')
    status, _, errors = run("experiment", "plan/p.toml")
    assert status == 0 and "2 ok" in errors
    status, _, errors = run("experiment", "plan/p.toml", "--via", script("sys.exit('it broke')"))
    assert status == 2 and "resuming" not in errors and "it broke" in Path("p-results/results.csv").read_text()
