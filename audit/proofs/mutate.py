"""Small random changes to a program. One that a rule matches becomes a near miss, where a missing guard shows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

from eqopt.audit.proofs.programs import constant_op
from eqopt.audit.proofs.solve import some_bits
from eqopt.audit.semantics.scope import Scope
from eqopt.audit.shrink.draft import Draft, blocks_of, is_scalar
from eqopt.frontend.affine import Binary
from eqopt.frontend.attributes import AffineMapAttr, FlagsAttr, IntegerAttr, StringAttr, SymbolRefAttr, TypeAttr
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir import Op, Region, Value
from eqopt.frontend.types import INDEX, FloatType, FunctionType, IndexType, IntegerType, MemRefType, bit_width
from eqopt.frontend.verifier import verify

T = TypeVar("T")
ATTEMPTS = 20
_KIN = (
    ("arith.addi", "arith.subi", "arith.muli", "arith.xori", "arith.andi", "arith.maxsi", "arith.minsi"),
    ("arith.addf", "arith.subf", "arith.mulf", "arith.maximumf"),
)


class _NoPlace(Exception):
    """The program has nothing that this change applies to."""


def mutate(module: Op, random: Random) -> Op:
    """A valid module, one to three changes away."""
    wanted = random.choice((1, 1, 2, 3))
    for _ in range(ATTEMPTS):
        mutant = _Mutant(module.clone(), random)
        try:
            random.choice(_CHANGES)(mutant)
            verify(mutant.module)
        except (_NoPlace, InputError):
            continue
        module, wanted = mutant.module, wanted - 1
        if not wanted:
            break
    return module


class _Mutant(Draft):
    def __init__(self, module: Op, random: Random) -> None:
        super().__init__(module)
        self.random = random
        self.code = [op for op in self.ops if self.function(op)]
        # Most structural guards are about what enters or leaves a region or a block.
        self.links = [op for op in self.code if op.regions or (self.is_terminator(op) and op.name != "func.return")]

    def pick(self, options: Sequence[T]) -> T:
        if not options:
            raise _NoPlace
        return self.random.choice(options)

    def visible(self, op: Op) -> list[Value]:
        """The values defined ahead of the op, in its block and those around it."""
        values: list[Value] = []
        while op.name != "func.func":
            for block in dict.fromkeys([self.block[op], self.region[op].blocks[0]]):
                earlier = block.ops[: block.ops.index(op)] if block is self.block[op] else block.ops
                values += [*block.arguments, *(value for each in earlier for value in each.results)]
            op = self.parent[op]
        return values

    def insert(self, place: Op, *ops: Op) -> None:
        self.splice(place, [*ops, place])

    def other_operand(self) -> None:
        self.rewire(self.pick([op for op in self.code if op.operands]))

    def other_link(self) -> None:
        self.rewire(self.pick([op for op in self.links if op.operands]))

    def rewire(self, op: Op) -> None:
        k, function = self.random.randrange(len(op.operands)), self.function(op)
        assert function is not None
        type_ = op.operands[k].type
        others = [value for value in self.visible(op) if value.type == type_ and value is not op.operands[k]]
        is_new = not others or self.random.random() < 0.2
        op.operands[k] = self.unknown(function, type_) if is_new else self.pick(others)

    def other_constant(self) -> None:
        op = self.pick([op for op in self.code if any(is_scalar(value.type) for value in op.operands)])
        k = self.pick([k for k, value in enumerate(op.operands) if is_scalar(value.type)])
        type_, function = op.operands[k].type, self.function(op)
        assert function is not None
        is_small = type_ == INDEX or (not isinstance(type_, FloatType) and self.random.random() < 0.5)
        bits = (
            self.random.randint(-1, 5) % (1 << (bit_width(type_) or 1)) if is_small else some_bits(type_, self.random)
        )
        constant = constant_op(bits, type_)
        blocks_of(function)[0].ops.insert(0, constant)
        op.operands[k] = constant.results[0]

    def shifted_operand(self) -> None:
        ops = self.pick((self.code, self.links))
        op, k = self.pick(
            [(op, k) for op in ops for k, v in enumerate(op.operands) if isinstance(v.type, IntegerType | IndexType)]
        )
        type_ = op.operands[k].type
        one = constant_op(1, type_)
        shifted = Op(self.pick(("arith.addi", "arith.addi", "arith.subi")), [op.operands[k], one.results[0]], [type_])
        self.insert(op, one, shifted)
        op.operands[k] = shifted.results[0]

    def shifted_map(self) -> None:
        maps = [
            (op, key, a.map) for op in self.code for key, a in op.properties.items() if isinstance(a, AffineMapAttr)
        ]
        op, key, map_ = self.pick([each for each in maps if each[2].results])
        results, k = list(map_.results), self.random.randrange(len(map_.results))
        old, by = results[k], self.pick((1, 1, -1, 2))
        results[k] = old + by if isinstance(old, int) else Binary("+", old, by)
        op.properties[key] = AffineMapAttr(replace(map_, results=tuple(results)))

    def other_step(self) -> None:
        loop = self.pick([op for op in self.code if op.name == "affine.for"])
        loop.properties["step"] = IntegerAttr(self.random.randint(1, 3), INDEX)

    def other_op(self) -> None:
        op, kin = self.pick([(op, kin) for op in self.code for kin in _KIN if op.name in kin])
        op.name = self.pick(kin)
        op.properties = {key: value for key, value in op.properties.items() if not isinstance(value, FlagsAttr)}

    def statement(self) -> Op:
        return self.pick([op for op in self.code if op.name != "arith.constant" and not self.is_terminator(op)])

    def moved(self) -> None:
        op = self.statement()
        self.splice(op)
        self.insert(self.pick([place for place in self.code if place not in set(op.walk())]), op)

    def repeated(self) -> None:
        op = self.statement()
        self.insert(self.pick(self.code), op.clone())

    def stored(self) -> None:
        place = self.pick(self.code)
        values = self.visible(place)
        memref, type_ = self.pick([(value, value.type) for value in values if isinstance(value.type, MemRefType)])
        value, index = self.pick([value for value in values if value.type == type_.element]), constant_op(0, INDEX)
        subscripts = [self.pick([*index.results, *(v for v in values if v.type == INDEX)]) for _ in type_.shape or ()]
        self.insert(place, index, Op("memref.store", [value, memref, *subscripts]))

    def observed(self) -> None:
        """Hands a value to a function with no body, which may also read and write it if it is a memref."""
        place = self.pick(self.code)
        value, symbols = self.pick(self.visible(place)), Scope(self.module).symbols
        name = next(name for k in range(len(symbols) + 1) if (name := f"observe{k}") not in symbols)
        function = Op("func.func", regions=[Region()])
        function.properties = {
            "sym_name": StringAttr(name),
            "sym_visibility": StringAttr("private"),
            "function_type": TypeAttr(FunctionType((value.type,), ())),
        }
        blocks_of(self.module)[0].ops.insert(0, function)
        self.insert(place, Op("func.call", [value], (), {"callee": SymbolRefAttr((name,))}))


_CHANGES: tuple[Callable[[_Mutant], None], ...] = (
    _Mutant.other_operand,
    _Mutant.other_operand,
    _Mutant.other_link,
    _Mutant.other_link,
    _Mutant.other_link,
    _Mutant.other_constant,
    _Mutant.shifted_operand,
    _Mutant.shifted_operand,
    _Mutant.shifted_map,
    _Mutant.other_step,
    _Mutant.other_op,
    _Mutant.moved,
    _Mutant.repeated,
    _Mutant.stored,
    _Mutant.observed,
)
