"""A function's kernel, run natively, does what the interpreter says; and isl proves nothing that it refutes."""

from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pytest

from eqopt.audit.fuzz import generate
from eqopt.audit.kernels import terms
from eqopt.audit.kernels.form import Array, Failure
from eqopt.audit.kernels.lower.builder import Builder
from eqopt.audit.kernels.native.program import Cells, Program, as_bits
from eqopt.audit.kernels.native.scalars import IS_POISON, IS_ROUNDED
from eqopt.audit.kernels.polyhedral.forms import Forms, NotAffine, isl
from eqopt.audit.verify import VerifyOptions, verify
from eqopt.frontend.ir.floats import from_float
from eqopt.frontend.ir.types import BF16, F32, F64, I1, INDEX, FloatType
from eqopt.frontend.semantics.meaning import POISON, NoMeaning, Undefined, evaluate
from eqopt.frontend.semantics.meaning.scalars import Signature, signed
from support import scalar_ops
from support.kernels import mutants_judged, proof_of, runs_compared
from support.pairs import read

LIBRARY = [Signature(f"math.{name}", {}, [F32], [F32]) for name in ("exp", "log", "tanh", "rsqrt", "erf")]
ON_BF16 = [Signature(f"arith.{name}", {}, [BF16] * 2, [BF16]) for name in ("addf", "mulf", "divf")]
OPS = [*scalar_ops.all_ops(), *LIBRARY, *ON_BF16, Signature("arith.truncf", {}, [F32], [BF16])]
SHARES = 4


def expected(op, operands):
    try:
        return evaluate(op.name, op.properties, operands, op.operand_types, op.result_types)
    except Undefined:
        return None


def natively(op, rows, marks_rounding=False):
    """The cells of each result, with one for each row of operands; or the check that failed."""
    builder, memory = Builder(fast_math=False), {}
    inputs = [Array(type_, (len(rows),), name=f"in {k}") for k, type_ in enumerate(op.operand_types)]
    outputs = [Array(type_, (len(rows),), name=f"out {k}") for k, type_ in enumerate(op.result_types)]
    for array, column in zip([*inputs, *outputs], [*zip(*rows, strict=True), *[[0] * len(rows)] * 2], strict=False):
        memory[array.name] = Cells.of(np.array(column, np.uint64), array.element)
    with builder.nest([len(rows)]) as point:
        results = builder.bind(op)(*(builder.get(array, point) for array in inputs))
        for array, result in zip(outputs, results if len(outputs) > 1 else [results], strict=True):
            builder.put(array, point, result)
    run = Program(builder.kernel, marks_rounding).run({}, memory, 60)
    return run.failed or [memory[array.name] for array in outputs]


@pytest.mark.parametrize("share", range(SHARES))
def test_each_scalar_op_runs_natively_as_in_the_interpreter(share):
    covered = 0
    for op in OPS[share::SHARES]:
        rows = scalar_ops.samples(op, 200)
        defined = [row for row in rows if expected(op, row) is not None]
        try:
            columns = natively(op, defined)
        except NoMeaning:
            assert I1 in op.operand_types or "roundingmode" in op.properties, op
            continue
        covered += 1
        for k, (type_, cells) in enumerate(zip(op.result_types, columns, strict=True)):
            found = [POISON if mark & IS_POISON else as_bits(x, type_) for x, mark in zip(*cells, strict=True)]
            for row, scalar in zip(defined, found, strict=True):
                assert scalar_ops.canonical(scalar, type_) == scalar_ops.canonical(expected(op, row)[k], type_), (
                    op,
                    row,
                )
        for row in [row for row in rows if row not in defined][:: len(rows) // 20 + 1][:2]:
            assert natively(op, [row]).failure is Failure.UNDEFINED, (op, row)
    assert covered > 50


@pytest.mark.parametrize(
    ("name", "exact", "rounded"),
    [
        ("addf", (3, 0.5), (1e30, 1)),
        ("subf", (3, 0.5), (1, 1e-30)),
        ("mulf", (3, 5), (0.1, 0.3)),
        ("divf", (3, 4), (1, 3)),
    ],
)
@pytest.mark.parametrize("type_", [F32, F64])
def test_a_float_is_marked_once_it_is_rounded(name, exact, rounded, type_):
    rows = [tuple(from_float(float(x), type_) for x in row) for row in (exact, rounded)]
    (cells,) = natively(Signature(f"arith.{name}", {}, [type_] * 2, [type_]), rows, marks_rounding=True)
    assert list(cells.shadows) == [0, IS_ROUNDED]


def test_an_affine_form_is_the_value_of_its_op_wherever_it_is_not_said_to_wrap():
    compared = 0
    for op in OPS:
        if any(isinstance(type_, FloatType) or type_ == I1 for type_ in op.operand_types):
            continue
        for row in scalar_ops.samples(op, 40):
            forms, counter = Forms(isl.Context()), terms.Counter()
            forms.counters[counter] = forms.constant(signed(row[0], op.width), 0)
            first = terms.scalar(Signature("arith.index_cast", {}, [INDEX], op.operand_types[:1]), 0, (counter,))
            try:
                value, wraps = forms.number(terms.scalar(op, 0, (first, *row[1:])), 0)
            except NotAffine:
                continue
            if all(each.is_empty() for each in wraps) and (results := expected(op, row)):
                assert results[0] is not POISON, (op, row)
                wanted = signed(results[0], max(op.result_types[0].width, 2))
                assert not value.eq_set(forms.constant(wanted, 0)).is_empty(), (op, row)
                compared += 1
    assert compared > 1000


@pytest.mark.parametrize("family", [name for name in generate.FAMILIES if name != "calls"])  # which are unknown
def test_generated_programs_run_natively_as_in_the_interpreter(family):
    assert sum(runs_compared(generate.program(family, 0, number)) for number in range(6)) > 0


@pytest.mark.parametrize("family", ["siblings", "pipelines", "nests", "solvers", "tiles", "flows", "buffers"])
def test_no_mutant_that_the_interpreter_refutes_is_proved(family):
    random = Random(family)
    tally = sum((mutants_judged(generate.program(family, 0, number), random) for number in range(6)), Counter())
    assert tally["proved"] and tally["not proved"]


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("*/**/*.wrong.mlir")), ids=lambda path: path.name)
def test_no_known_miscompile_is_proved(path):
    before, after = (read(each.read_text()) for each in (path.with_name(path.name.replace(".wrong", "")), path))
    for verdict in verify(before, after, VerifyOptions(solver=False, assume_noalias=True)):
        if verdict.counterexample and "::" not in verdict.function:
            assert proof_of(before, after, VerifyOptions(function=verdict.function, assume_noalias=True)) != ()
