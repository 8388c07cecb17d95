import subprocess
import sys

from eqopt.cli import main

PROGRAM = "func.func @f(%a: i32) -> i32 { return %a : i32 }\n"
PRINTED = "module {\n  func.func @f(%a: i32) -> i32 {\n    return %a : i32\n  }\n}\n"


def test_parts_are_printed_apart(tmp_path):
    source, target = tmp_path / "in.mlir", tmp_path / "out.mlir"
    source.write_bytes(f"\ufeff{PROGRAM}// -----\n{PROGRAM}".replace("\n", "\r\n").encode())
    assert main(["fmt", str(source), "-o", str(target), "--split-input-file"]) == 0
    assert target.read_text() == f"{PRINTED}\n// -----\n{PRINTED}"


def test_generic_form(tmp_path, capfd):
    (tmp_path / "in.mlir").write_text(PROGRAM)
    assert main(["fmt", str(tmp_path / "in.mlir"), "--print-generic"]) == 0
    assert '"func.return"(%a) : (i32) -> ()' in capfd.readouterr().out


def test_bad_input_leaves_the_output_alone(tmp_path, capfd):
    path = tmp_path / "in.mlir"
    path.write_text("func @f()")
    assert main(["fmt", str(path), "-o", str(path)]) == 2
    assert path.read_text() == "func @f()"
    assert capfd.readouterr().err.endswith(
        "1:1: error: 'func' is an old spelling; today it is 'func.func'\nfunc @f()\n^\n"
    )


def test_a_pipe_needs_no_solver():
    script = "import sys, eqopt.cli; eqopt.cli.main(['fmt']); print({'egglog', 'z3', 'islpy'} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", script], input=PROGRAM, capture_output=True, text=True, check=True)
    assert done.stdout == f"{PRINTED}set()\n"
