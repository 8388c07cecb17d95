import math
import struct
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqopt.frontend.ir.floats import FLOAT_TYPES, from_float, to_exact, to_float
from eqopt.frontend.ir.literals import read_float, spell_bits
from eqopt.frontend.ir.types import F16, F32, F64

SMALL = [type_ for type_ in FLOAT_TYPES.values() if type_.width <= 8]


@pytest.mark.parametrize("type_", SMALL, ids=str)
def test_every_pattern_of_a_small_type_comes_back(type_):
    for bits in range(1 << type_.width):
        assert math.isnan(to_float(bits, type_)) or from_float(to_exact(bits, type_), type_) == bits
        assert read_float(spell_bits(bits, type_), type_) == bits


@given(st.floats(-65519, 65519))
def test_rounding_agrees_with_struct(value):
    assert from_float(value, F16) == struct.unpack("<H", struct.pack("<e", value))[0]
    if value:
        assert from_float(Fraction(value), F32) == struct.unpack("<I", struct.pack("<f", value))[0]
        assert to_float(from_float(Fraction(value), F64), F64) == value


@pytest.mark.parametrize(
    ("value", "name", "bits"),
    [(65520.0, "f16", 0x7C00), (1e39, "f32", 0x7F800000), (1.0, "f80", 0x3FFF8 << 60), (-0.0, "f8E5M2FNUZ", 0)],
)
def test_edges(value, name, bits):
    assert from_float(value, FLOAT_TYPES[name]) == bits


def test_mlir_rounds_literals_alike(llvm):
    literals = ["0.1", "0.3", "1.75", "2.5", "5.0", "29.0", "470.0", "1.0e-3", "1.0e-7", "1.0e-42", "1.0e9", "0.0"]
    pairs = [(literal, type_) for type_ in FLOAT_TYPES.values() for literal in literals]

    def module(texts):
        return "\n".join(f'"a.b"() {{x = {text}}} : () -> ()' for text in texts)

    written = module(f"{literal} : {type_}" for literal, type_ in pairs)
    ours = module(f"0x{read_float(literal, type_):X} : {type_}" for literal, type_ in pairs)
    assert llvm.generic(ours) == llvm.generic(written)
