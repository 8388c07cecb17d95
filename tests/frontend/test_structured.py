"""Named linalg ops have the loops, maps and bodies that MLIR gives them."""

from itertools import product
from pathlib import Path

import pytest

from eqopt.frontend.dialects.linalg_bodies import ARITY, same_body
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.interfaces import LINALG
from eqopt.frontend.ir.types import F32, I1, TensorType
from eqopt.frontend.semantics.structured import default_region, has_default_region, structured
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module

PROGRAMS = Path(__file__).with_name("programs")
SCALARS = ["i1", "i8", "i32", "ui8", "index", "f16", "bf16", "f32", "complex<f32>", "complex<f64>"]


def read(text):
    return parse(Source("test.mlir", text))


def linalg_ops(text):
    return [op for op in read(text).walk() if op.name in LINALG]


def on_buffers(head, *elements, shape="4x"):
    types = [f"memref<{shape}{element}>" for element in elements]
    names = [f"%a{position}" for position in range(len(types))]
    arguments = ", ".join(f"{name}: {type_}" for name, type_ in zip(names, types, strict=True))
    operands = f"ins({', '.join(names[:-1])} : {', '.join(types[:-1])}) outs({names[-1]} : {types[-1]})"
    return f"module {{ func.func @f({arguments}) {{\n{head} {operands}\nreturn\n}} }}"


TYPED = [
    *(
        on_buffers(f"linalg.copy {{cast = #linalg.type_fn<cast_{sign}>}}", *pair)
        for sign in ("signed", "unsigned")
        for pair in product(SCALARS, repeat=2)
    ),
    *(
        on_buffers(
            f"linalg.elementwise kind=#linalg.elementwise_kind<{kind}>",
            *["i1"] * (count == 3),
            *[each] * min(count + 1, 3),
        )
        for kind, count in ARITY.items()
        for each in SCALARS
    ),
]


def is_read(text):
    try:
        return bool(read(text))
    except InputError:
        return False


@pytest.mark.parametrize("name", ["linalg", "linalg_named"])
def test_an_op_is_what_mlir_generalizes_it_to(llvm, name):
    text = (PROGRAMS / f"{name}.mlir").read_text(encoding="utf-8")
    # The pass also folds, which would change the bodies, so only the loops are compared.
    general = linalg_ops(llvm.opt(text, "--linalg-generalize-named-ops", "--mlir-print-op-generic"))
    named = [op for op in linalg_ops(text) if not op.results]
    assert named
    assert [structured(op)[:2] for op in named] == [structured(op)[:2] for op in general if not op.results]


@pytest.mark.parametrize("name", ["linalg", "linalg_named"])
def test_mlirs_generic_form_gives_the_same_ops(llvm, name):
    text = (PROGRAMS / f"{name}.mlir").read_text(encoding="utf-8")
    for ours, theirs in zip(linalg_ops(text), linalg_ops(llvm.generic(text)), strict=True):
        assert structured(ours)[:2] == structured(theirs)[:2]
        assert ours.attributes == theirs.attributes
        assert has_default_region(theirs) == (ours.name not in ("linalg.generic", "linalg.map", "linalg.reduce"))


def test_bodies_are_mlirs_at_every_type(llvm):
    texts = list(filter(is_read, TYPED))
    assert len(texts) == 210  # MLIR 22 refuses the others too
    whole = "\n".join(texts)
    for ours, theirs in zip(linalg_ops(whole), linalg_ops(llvm.generic(whole)), strict=True):
        assert same_body(structured(theirs).body, structured(ours).body)


def test_strides_and_dilations_are_in_the_maps():
    steps = "{strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}"
    (op,) = linalg_ops(on_buffers(f"linalg.conv_1d_nwc_wcf {steps}", "f32", "f32", "f32", shape="?x?x?x"))
    assert str(structured(op).maps[0]) == "(d0, d1, d2, d3, d4) -> (d0, d1 * 2 + d3 * 3, d4)"
    assert structured(op).iterators == ("parallel",) * 3 + ("reduction",) * 2


def test_memoized_maps_that_differ_are_kept_and_followed():
    maps = ", ".join(f"affine_map<(i, j) -> ({result})>" for result in ("i * 2 + j", "j", "i"))
    text = on_buffers(f"linalg.conv_1d {{linalg.memoized_indexing_maps = [{maps}]}}", "f32", "f32", "f32", shape="?x")
    assert str(structured(linalg_ops(text)[0]).maps[0]) == "(d0, d1) -> (d0 * 2 + d1)"
    assert "memoized" in print_module(read(text))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"arith.addf"(%0, %1)', '"arith.subf"(%0, %1)'),
        ('"arith.addf"(%0, %1)', '"arith.addf"(%1, %0)'),
        ('"arith.addf"(%0, %1)', '"arith.addf"(%0, %1) <{fastmath = #arith.fastmath<fast>}>'),
        ('"linalg.yield"(%3)', '"linalg.yield"(%3) {note}'),
    ],
)
def test_a_named_op_with_another_body_stays_generic(old, new):
    generic = print_module(read(on_buffers("linalg.add", "f32", "f32", "f32")), generic=True)
    assert old in generic
    assert "linalg.add ins" in print_module(read(generic))
    changed = generic.replace(old, new)
    assert not has_default_region(linalg_ops(changed)[0])
    assert '"linalg.add"(' in print_module(read(changed))


def test_a_matmul_needs_no_maps():
    module = read(on_buffers("linalg.matmul", "f32", "f32", "f32", shape="4x4x"))
    (op,) = (op for op in module.walk() if op.name in LINALG)
    before = structured(op)
    del op.properties["indexing_maps"]
    assert structured(op) == before
    assert "linalg.matmul ins" in print_module(module)
    assert '"linalg.matmul"(' in print_module(module, exact=True)


def test_not_every_op_has_a_default_region():
    floats, bits = TensorType((4,), F32), TensorType((4,), I1)
    assert [op.name for op in default_region("linalg.sub", [floats] * 3, {}).blocks[0].ops] == [
        "arith.subf",
        "linalg.yield",
    ]
    assert default_region("linalg.sub", [bits] * 3, {}) is None
    assert default_region("linalg.sub", [floats] * 2, {}) is None
    assert default_region("linalg.map", [floats] * 2, {}) is None
