"""Programs come back from the parser and printer as they went in."""

from pathlib import Path

import pytest

from eqopt.frontend.dialects import OPS
from eqopt.frontend.errors import Source
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module

HANDWRITTEN = {
    path.stem: path.read_text(encoding="utf-8") for path in Path(__file__).with_name("programs").glob("*.mlir")
}

# Families of ops that share a syntax, as MLIR spells them: operands, their type, and the names.
FAMILIES = [
    ("%i, %i : i32", "arith", "subi muli shli andi ori xori maxsi maxui minsi minui shrsi shrui divui"),
    ("%i, %i : i32", "arith", "ceildivsi ceildivui floordivsi remsi remui"),
    ("%x, %x fastmath<nsz> : f32", "arith", "subf mulf divf remf maximumf minimumf maxnumf minnumf"),
    ("%x fastmath<afn> : f32", "math", "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2"),
    ("%x : f32", "math", "expm1 floor log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc"),
    ("%x : f32", "math", "isfinite isinf isnormal"),
    ("%x, %x : f32", "math", "atan2 copysign powf"),
    ("%i : i32", "math", "absi ctlz cttz ctpop"),
    ("%i, %i : i32", "math", "ipowi"),
    ("%n, %n", "index", "add sub mul divs divu ceildivs ceildivu floordivs rems remu"),
    ("%n, %n", "index", "maxs maxu mins minu shl shrs shru and or xor"),
    ("%z, %z : complex<f32>", "complex", "add sub mul div pow atan2 eq neq"),
    ("%z fastmath<fast> : complex<f32>", "complex", "re im abs angle conj cos exp expm1 log log1p neg"),
    ("%z : complex<f32>", "complex", "rsqrt sign sin sqrt tan tanh"),
]
LINES = [f"%{dialect}.{name} = {dialect}.{name} {rest}" for rest, dialect, names in FAMILIES for name in names.split()]
PROGRAMS = HANDWRITTEN | {
    "families": "\n".join(["func.func @f(%i: i32, %x: f32, %n: index, %z: complex<f32>) {", *LINES, "return", "}"])
}

each_program = pytest.mark.parametrize("text", [pytest.param(PROGRAMS[name], id=name) for name in sorted(PROGRAMS)])


def read(text):
    return parse(Source("test.mlir", text))


def test_every_known_op_has_an_example():
    assert {op.name for text in PROGRAMS.values() for op in read(text).walk()} >= set(OPS)


@each_program
@pytest.mark.parametrize("generic", [False, True])
def test_reading_the_output_gives_the_same_module(text, generic):
    module = read(text)
    again = read(print_module(module, generic=generic))
    assert print_module(again) == print_module(module)
    assert print_module(again, generic=True) == print_module(module, generic=True)


@each_program
def test_known_ops_are_printed_in_custom_syntax(text):
    printed = print_module(read(text))
    assert [name for name in OPS if f'"{name}"(' in printed] == []


@each_program
def test_a_clone_prints_alike(text):
    module = read(text)
    assert print_module(module.clone()) == print_module(module)


@each_program
@pytest.mark.parametrize("generic", [False, True])
def test_mlir_sees_no_change(llvm, text, generic):
    assert llvm.generic(print_module(read(text), generic=generic)) == llvm.generic(text)


@each_program
def test_an_op_is_the_same_in_either_form(llvm, text):
    def outline(module):
        # MLIR simplifies affine expressions as it reads them, so the values of properties may differ.
        return [
            (op.name, [value.type for value in op.operands], sorted(op.properties)) for op in list(module.walk())[1:]
        ]

    assert outline(read(llvm.generic(text))) == outline(read(text))


def test_locations_and_resources_survive():
    printed = print_module(read(PROGRAMS["foreign"]).clone())
    assert 'loc(callsite("model.py":3:4 at "model.py":9:1))' in printed
    assert 'loc(fused<affine_map<(d0) -> (d0 + 1)>>["model.py":3:4, "name"("model.py":9:1)])' in printed
    assert 'weights: "0x010000000102"' in printed
