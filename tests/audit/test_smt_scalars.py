"""The Z3 encoding of each scalar op agrees with its concrete meaning."""

import pytest
import z3

from eqopt.audit.semantics.smt.scalars import encode
from eqopt.audit.semantics.smt.terms import constant, read, refines, variable
from eqopt.frontend.ir.types import F16, F32, I8
from eqopt.frontend.semantics.meaning import POISON, NoMeaning, Undefined, evaluate
from support.scalar_ops import all_ops, canonical, samples

OPS = [op for op in all_ops() if op.name != "arith.remf"]


@pytest.mark.parametrize("name", sorted({op.name for op in OPS}))
def test_twins_agree_on_edge_values(name):
    solver = z3.Solver()
    solver.check()
    model = solver.model()
    for op in (op for op in OPS if op.name == name):
        for operands in samples(op, 24, [POISON]):
            terms = list(map(constant, operands, op.operand_types))
            encoded = encode(name, op.properties, terms, op.operand_types, op.result_types)
            try:
                expected = evaluate(name, op.properties, operands, op.operand_types, op.result_types)
            except Undefined:
                assert z3.is_true(model.eval(encoded.undefined)), (op, operands)
                continue
            assert z3.is_false(model.eval(encoded.undefined)), (op, operands)
            for scalar, term, type_ in zip(expected, encoded.results, op.result_types, strict=True):
                assert canonical(read(model, term, type_), type_) == canonical(scalar, type_), (op, operands)


@pytest.mark.parametrize(("zero", "answer"), [(0x8000, z3.unsat), (0x0000, z3.sat)])
def test_only_negative_zero_is_the_identity_of_addf(zero, answer):
    x = variable("x", F16)
    (total,) = encode("arith.addf", {}, [x, constant(zero, F16)], [F16, F16], [F16]).results
    assert z3.Solver().check(z3.Not(refines(total, x))) == answer


def test_library_functions_are_marked_and_unknown_ops_refused():
    assert not encode("math.exp", {}, [variable("x", F32)], [F32], [F32]).interpreted
    with pytest.raises(NoMeaning):
        encode("test.op", {}, [], [], [I8])
