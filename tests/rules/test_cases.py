"""Programs with a @main. FLAGS go to `opt`, EXPECT counts ops in the result, and it goes wrong without its GUARD."""

import operator
from pathlib import Path

import pytest

from eqopt.frontend.text.printer import print_module
from support.optimizing import census, checked, counterexamples, header, module, optimized

TESTS = Path(__file__).parents[1]
CASES = sorted((TESTS / "rules" / "cases").rglob("*.mlir"))
MISCOMPILED = sorted(path for path in (TESTS / "audit" / "miscompiles").glob("*.mlir") if ".wrong" not in path.suffixes)
RELATIONS = {"=": operator.eq, "<=": operator.le, ">=": operator.ge}
PRESSURE = [
    "",
    "--extractor random --seed 1",
    "--force fuse",
    "--force coalesce",
    "--force unroll-jam=2",
    "--force peel",
]


def over(paths):
    return pytest.mark.parametrize(
        "text", [p.read_text() for p in paths], ids=[f"{p.parent.name}/{p.stem}" for p in paths]
    )


@over(CASES)
def test_makes_the_expected_rewrite(text):
    flags = " ".join(header(text, "FLAGS"))
    result = checked(text, flags)
    for line in header(text, "EXPECT"):
        function, measure, relation, bound = line.split()
        assert RELATIONS[relation](census(result, function[1:])[measure], int(bound)), result


@over(CASES)
def test_prints_the_same_under_llvm(text, llvm):
    generic = print_module(module(text), generic=True)
    assert llvm.run_main(optimized(generic, " ".join(header(text, "FLAGS")))) == llvm.run_main(text)


@over([path for path in CASES if header(path.read_text(), "GUARD")])
def test_goes_wrong_without_its_guard(text):
    flags = " ".join(header(text, "FLAGS"))
    for guard in header(text, "GUARD"):
        assert counterexamples(text, optimized(text, f"{flags} --without-guard {guard}"), flags, tests=200)


@over(MISCOMPILED)
def test_survives_what_mlir_opt_miscompiled(text):
    for flags in PRESSURE:
        assert not counterexamples(text, optimized(text, flags), tests=10), flags
