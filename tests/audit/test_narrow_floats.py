"""The 8-bit floats in proofs, against the interpreter."""

from random import Random

import pytest
import z3

from eqopt.audit.prove.values.coverage import USUAL_FLOATS
from eqopt.audit.prove.values.narrow_floats import constant, encode, sort_of
from eqopt.audit.semantics.smt.terms import Term
from eqopt.frontend.ir.floats import FLOAT_TYPES, from_float, to_float
from eqopt.frontend.ir.types import BF16, F16, F32, I8, I32
from eqopt.frontend.semantics.meaning import NoMeaning, evaluate

NARROW = [FLOAT_TYPES[name] for name in USUAL_FLOATS if name.startswith("f8")]
EDGES = (0, 1, 2, 3, 7, 8, 0x38, 0x40, 0x7B, 0x7C, 0x7E, 0x7F, 0x80, 0x81, 0xFE)
SAMPLES = 12


def signatures(t):
    yield from ((f"arith.{name}", [t, t], t) for name in ("addf", "subf", "mulf", "divf", "maximumf"))
    yield from ((name, [t], t) for name in ("arith.negf", "math.sqrt", "math.roundeven"))
    yield from (("arith.truncf", [wide], t) for wide in (F16, BF16, F32))
    yield from [("math.fma", [t, t, t], t), ("arith.extf", [t], F32), ("arith.sitofp", [I32], t)]
    yield "arith.bitcast", [I8], t


def operand(type_, narrow, random):
    bits = random.choice(EDGES) if random.random() < 0.4 else random.randrange(256)
    if type_.width == 8:
        return bits
    if type_ == I32:
        return random.randint(-600, 600) % 2**32
    return from_float(to_float(bits, narrow) * random.choice((1, 0.5, 1.0625, 1.125, 1.07, 0.75)), type_)


@pytest.mark.parametrize("narrow", NARROW, ids=str)
def test_the_solver_agrees_with_the_interpreter(narrow):
    """The operands are unknowns, since Z3 computes constants by other code than it proves with."""
    random, compared = Random(0), 0
    for name, types, result in signatures(narrow):
        unknowns = [Term(z3.Const(f"x{k}", sort_of(type_))) for k, type_ in enumerate(types)]
        cases = []
        for _ in range(SAMPLES):
            inputs = [operand(type_, narrow, random) for type_ in types]
            try:
                cases.append((inputs, *evaluate(name, {}, inputs, types, [result])))
            except NoMeaning:
                continue
        if not cases:
            continue
        value = encode(name, {}, unknowns, types, [result], False).results[0].value
        wrong = []
        for inputs, expected in cases:
            given = zip(unknowns, inputs, types, strict=True)
            pins = [x.value == constant(bits, type_).value for x, bits, type_ in given]
            wrong.append(z3.And(*pins, value != constant(expected, result).value))
        solver = z3.Solver()
        solver.add(z3.Or(wrong))
        assert solver.check() == z3.unsat, (name, types, solver.model())
        compared += len(cases)
    assert compared > 10 * SAMPLES
