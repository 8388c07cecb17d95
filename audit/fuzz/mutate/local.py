"""Changes to one op: another operand, constant, subscript, step or place."""

from __future__ import annotations

from dataclasses import replace

from eqopt.audit.fuzz.constants import constant_op, some_bits
from eqopt.audit.fuzz.mutate.mutant import Change, Mutant
from eqopt.audit.fuzz.shrink.draft import blocks_of, is_scalar
from eqopt.frontend.ir.affine import Binary
from eqopt.frontend.ir.attributes import AffineMapAttr, FlagsAttr, IntegerAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import INDEX, FloatType, IndexType, IntegerType, bit_width

_KIN = (
    ("arith.addi", "arith.subi", "arith.muli", "arith.xori", "arith.andi", "arith.maxsi", "arith.minsi"),
    ("arith.addf", "arith.subf", "arith.mulf", "arith.maximumf"),
)


def other_operand(mutant: Mutant) -> None:
    _rewire(mutant, mutant.pick([op for op in mutant.code if op.operands]))


def other_link(mutant: Mutant) -> None:
    _rewire(mutant, mutant.pick([op for op in mutant.links if op.operands]))


def _rewire(mutant: Mutant, op: Op) -> None:
    k, function = mutant.random.randrange(len(op.operands)), mutant.function(op)
    assert function is not None
    type_ = op.operands[k].type
    others = [value for value in mutant.visible(op) if value.type == type_ and value is not op.operands[k]]
    is_new = not others or mutant.random.random() < 0.2
    op.operands[k] = mutant.unknown(function, type_) if is_new else mutant.pick(others)


def other_constant(mutant: Mutant) -> None:
    op = mutant.pick([op for op in mutant.code if any(is_scalar(value.type) for value in op.operands)])
    k = mutant.pick([k for k, value in enumerate(op.operands) if is_scalar(value.type)])
    type_, function = op.operands[k].type, mutant.function(op)
    assert function is not None
    is_small = type_ == INDEX or (not isinstance(type_, FloatType) and mutant.random.random() < 0.5)
    bits = (
        mutant.random.randint(-1, 5) % (1 << (bit_width(type_) or 1)) if is_small else some_bits(type_, mutant.random)
    )
    constant = constant_op(bits, type_)
    blocks_of(function)[0].ops.insert(0, constant)
    op.operands[k] = constant.results[0]


def shifted_operand(mutant: Mutant) -> None:
    ops = mutant.pick((mutant.code, mutant.links))
    op, k = mutant.pick(
        [(op, k) for op in ops for k, v in enumerate(op.operands) if isinstance(v.type, IntegerType | IndexType)]
    )
    type_ = op.operands[k].type
    one = constant_op(1, type_)
    shifted = Op(mutant.pick(("arith.addi", "arith.addi", "arith.subi")), [op.operands[k], one.results[0]], [type_])
    mutant.insert(op, one, shifted)
    op.operands[k] = shifted.results[0]


def shifted_map(mutant: Mutant) -> None:
    maps = [(op, key, a.map) for op in mutant.code for key, a in op.properties.items() if isinstance(a, AffineMapAttr)]
    op, key, map_ = mutant.pick([each for each in maps if each[2].results])
    results, k = list(map_.results), mutant.random.randrange(len(map_.results))
    old, by = results[k], mutant.pick((1, 1, -1, 2))
    results[k] = old + by if isinstance(old, int) else Binary("+", old, by)
    op.properties[key] = AffineMapAttr(replace(map_, results=tuple(results)))


def other_step(mutant: Mutant) -> None:
    loop = mutant.pick([op for op in mutant.code if op.name == "affine.for"])
    loop.properties["step"] = IntegerAttr(mutant.random.randint(1, 3), INDEX)


def other_op(mutant: Mutant) -> None:
    op, kin = mutant.pick([(op, kin) for op in mutant.code for kin in _KIN if op.name in kin])
    op.name = mutant.pick(kin)
    op.properties = {key: value for key, value in op.properties.items() if not isinstance(value, FlagsAttr)}


def moved(mutant: Mutant) -> None:
    op = mutant.statement()
    mutant.splice(op)
    mutant.insert(mutant.pick([place for place in mutant.code if place not in set(op.walk())]), op)


def repeated(mutant: Mutant) -> None:
    op = mutant.statement()
    mutant.insert(mutant.pick(mutant.code), op.clone())


WEIGHTS: dict[Change, int] = {
    other_operand: 2,
    other_link: 3,
    other_constant: 1,
    shifted_operand: 2,
    shifted_map: 1,
    other_step: 1,
    other_op: 1,
    moved: 1,
    repeated: 1,
}
