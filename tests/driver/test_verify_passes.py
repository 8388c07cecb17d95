"""`eqopt verify FILE --pass COMMAND`."""

import json
from pathlib import Path

import pytest

from eqopt.audit.hunt.pipelines import stages
from eqopt.audit.hunt.tool import Command
from eqopt.cli import main
from eqopt.frontend.errors import InputError

SWEEP = """func.func @sweep(%a: memref<3000x3000xf32>) {
  affine.for %i = 1 to 2999 { affine.for %j = 1 to 2999 {
    %x = affine.load %a[%i - 1, %j + 1] : memref<3000x3000xf32>
    %y = affine.load %a[%i, %j] : memref<3000x3000xf32>
    %s = arith.addf %x, %y : f32
    %k = affine.apply affine_map<(j) -> (j)>(%j)
    affine.store %s, %a[%i, %k] : memref<3000x3000xf32>
  } }
  return
}
"""


def split(text):
    return [(name, " ".join(command.words[1:])) for name, command in stages(Command(tuple(text.split()), 1))]


def test_options_that_are_no_passes_go_with_every_stage():
    assert split("opt --cse {} --mlir-disable-threading -canonicalize=top-down") == [
        ("--cse", "--cse {} --mlir-disable-threading"),
        ("-canonicalize=top-down", "--cse {} --mlir-disable-threading -canonicalize=top-down"),
    ]


@pytest.mark.parametrize("flag", ["--pass-pipeline=", "-p "])
def test_a_textual_pipeline_is_cut_inside_its_brackets(flag):
    assert split(f"opt {flag}builtin.module(a,func.func(b{{x=1,2}},c{{p='d(e,f)'}}),g)") == [
        ("a", "--pass-pipeline=builtin.module(a)"),
        ("b{x=1,2}", "--pass-pipeline=builtin.module(a,func.func(b{x=1,2}))"),
        ("c{p='d(e,f)'}", "--pass-pipeline=builtin.module(a,func.func(b{x=1,2},c{p='d(e,f)'}))"),
        ("g", "--pass-pipeline=builtin.module(a,func.func(b{x=1,2},c{p='d(e,f)'}),g)"),
    ]


@pytest.mark.parametrize("text", ["opt", "opt --verify-each", "opt -p", "opt -p builtin.module(cse", "opt -p a()"])
def test_a_command_with_no_passes_is_refused(text):
    with pytest.raises(InputError):
        split(text)


@pytest.fixture
def verify(tmp_path, monkeypatch, capfd, llvm):
    monkeypatch.chdir(tmp_path)
    Path("sweep.mlir").write_text(SWEEP)

    def run(passes, *flags):
        status = main(["verify", "sweep.mlir", "--pass", f"{llvm.path('mlir-opt')} {passes}", *flags])
        return status, *capfd.readouterr()

    return run


def test_the_first_wrong_pass_is_named(verify, llvm):
    passes = "--cse --canonicalize --affine-loop-tile=tile-size=32 --lower-affine"
    status, output, _ = verify(passes, "--save", "case.mlir")
    heads = [line for line in output.splitlines() if not line.startswith(" ")]
    assert (status, heads) == (
        1,
        [
            "pass 1, --cse: changed nothing",
            "pass 2, --canonicalize: 1 function proved",
            "pass 3, --affine-loop-tile=tile-size=32: 1 function wrong",
            "the program is first wrong after pass 3, --affine-loop-tile=tile-size=32",
        ],
    )
    assert "counterexample" in output
    assert llvm.run_main(Path("case.mlir").read_text()) != llvm.run_main(Path("case.after.mlir").read_text())


def test_a_right_pipeline_passes_and_one_that_leaves_the_model_is_undecided(verify):
    status, output, _ = verify("--affine-loop-normalize --lower-affine", "--json", "--require-proof")
    report = json.loads(output)
    assert (status, report["first_wrong_pass"], [each["pass"] for each in report["functions"]]) == (0, None, [1, 2])
    status, output, _ = verify(
        "--lower-affine --convert-scf-to-cf --convert-to-llvm", "--tests", "5", "--assume-noalias"
    )
    assert (status, output.splitlines()[-1]) == (3, "undecided: not all could be compared after pass 3")


def test_a_pass_that_fails_is_named(verify):
    status, _, errors = verify("--cse --no-such-pass")
    assert status == 2 and "the command fails at pass 2, --no-such-pass" in errors


def test_an_option_may_stand_between_the_files(tmp_path, capfd):
    (path := tmp_path / "a.mlir").write_text(SWEEP)
    assert main(["verify", str(path), "--assume-noalias", str(path)]) == 0
    assert main(["verify", str(path)]) == main(["verify", str(path), str(path), "--pass", "cat"]) == 2
    assert "BEFORE and AFTER, or BEFORE and --pass" in capfd.readouterr().err
