from itertools import islice

import pytest
from hypothesis import find, given, settings

import eqopt
from eqopt.audit.fuzz.generate import FAMILIES, program, programs, strategy
from eqopt.audit.verify import Outcome, VerifyOptions, verify
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.semantics import verifier
from eqopt.frontend.text.parser import parse


def read(text):
    module = parse(Source("generated.mlir", text))
    verifier.verify(module)
    return module


def test_a_seed_fixes_the_programs():
    first, again, other = (list(islice(programs(seed=seed), 30)) for seed in (1, 1, 2))
    assert first == again
    assert not set(first) & set(other)


def test_a_program_does_not_depend_on_the_other_families():
    assert list(islice(programs(["tiles", "cfg"], 5), 4))[3] == program("cfg", 5, 1)


def test_an_unknown_family_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match=r"'nest'.*nests"):
        programs(["nest"])


def test_mlir_opt_accepts_every_family(llvm):
    texts = list(islice(programs(), 100 * len(FAMILIES)))
    assert llvm.opt("// -----\n".join(texts), "--split-input-file").count("func.func @test") == len(texts)


@settings(max_examples=60)
@given(strategy())
def test_hypothesis_draws_valid_programs(text):
    assert read(text).regions[0].blocks[0].ops[-1].properties["sym_name"].value == "test"


def test_hypothesis_shrinks_towards_plain_programs():
    text = find(strategy(["loops"]), lambda text: "scf.for" in text, settings=settings(database=None))
    assert text.count("\n") < 15


@pytest.mark.parametrize("family", FAMILIES)
def test_programs_are_defined(family):
    options = VerifyOptions(function="test", solver=False, tests=10)
    outcomes = [verify(read(text), read(text), options)[0].outcome for text in islice(programs([family]), 10)]
    assert outcomes == [Outcome.TESTED] * 10


@pytest.mark.parametrize(
    ("family", "marks"),
    [
        ("siblings", ["affine.for", "scf.for", "iter_args", "func.call", "llvm.noalias"]),
        ("pipelines", ["memref.alloc(", "memref.alloca(", "memref.dealloc", "memref.copy"]),
        ("carried", [": i8 {", "scf.for unsigned"]),
        ("reductions", ["arith.xori", "arith.maxui", "arith.minnumf", "reassoc", "nsw", "vector.load", "-0.0"]),
        ("tiles", ["affine.min", "affine.max", "arith.maxsi", "scf.parallel", "scf.forall", "affine.parallel"]),
        ("matmuls", ["iter_args", "arith.mulf", "arith.muli", "llvm.noalias", "scf.for", "step 2"]),
        ("memory", ["memref.subview", "memref.cast", "memref.get_global", "vector.store"]),
        ("views", ["memref.transpose", "collapse_shape", "expand_shape", "reinterpret_cast", "offset: ?"]),
        ("calls", ["@opaque", "@emit", "@poke", "@peek", "@pure"]),
        ("branches", ["scf.if", "affine.if", "scf.while", "scf.index_switch", "arith.divsi"]),
        ("cfg", ["cf.switch", "cf.cond_br"]),
        ("blends", ["affine.load", "memref.store", "iter_args", "scf.if", "nsw", "nuw", "arith.mulf"]),
        (
            "generics",
            ["linalg.index", '"reduction"', "floordiv", "arith.divsi", "linalg.conv", "tensor<0x", "tensor<?"],
        ),
        ("products", ["linalg.matmul", "batch_matmul", "matvec", "linalg.dot", "linalg.add", "reassoc"]),
        ("slices", ["extract_slice", "insert_slice", "tensor.pad", "concat", "_shape", ".reshape", "unpack"]),
        ("flows", ["scf.for ", "affine.for", "shared_outs", "scf.if", "cf.cond_br", "func.func private"]),
        ("buffers", ["linalg.generic", "linalg.matmul", "memref.store", "memref.load", "memref.alloca"]),
        ("lanes", ["vector.shuffle", "strided_slice", "vector.contract", "multi_reduction", "vector.mask "]),
        ("transfers", ["transfer_read", "transfer_write", "gather", "maskedstore", "create_mask", "tensor<"]),
    ],
)
def test_a_few_hundred_programs_cover_the_theme(family, marks):
    text = "".join(islice(programs([family]), 300))
    assert [mark for mark in marks if mark not in text] == []


def test_blends_make_value_memory_and_loop_rules_meet():
    wanted = {"share-regrouped", "forward-store", "unchanged-carried-value"}
    options = eqopt.Options(rules=tuple(wanted), max_rounds=1)
    assert any(wanted <= set(eqopt.optimize(text, options).applied) for text in islice(programs(["blends"]), 100))
