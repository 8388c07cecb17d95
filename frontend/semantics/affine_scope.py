"""Which values may be the dims and symbols of an affine op, as MLIR 22 decides it."""

from __future__ import annotations

from eqopt.frontend.dialects import OPS
from eqopt.frontend.dialects.shared import constant
from eqopt.frontend.interfaces import AFFINE, COUNTED_LOOP, FOR, INDEXING
from eqopt.frontend.ir.attributes import IntegerAttr
from eqopt.frontend.ir.constraints import shape_of
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import INDEX, IndexType, MemRefType
from eqopt.frontend.syntax.opinfo import Effect

_INDEX_ARITHMETIC = ("affine.apply", *INDEXING)
# MLIR counts these as pure, although they can divide by zero.
_DEEMED_PURE = ("affine.min", "affine.max", "arith.remsi", "arith.remui", "arith.floordivsi", "math.ipowi")
_DIVISIONS = {"arith.divui": (0,), "arith.ceildivui": (0,), "arith.divsi": (0, -1), "arith.ceildivsi": (0, -1)}


class AffineScope:
    """Learns of each op after those that define its operands. An unknown op gets the benefit of the doubt."""

    def __init__(self) -> None:
        self.top_level: set[Value] = set()  # defined directly in a function or module
        self._symbols: set[Value] = set()
        self._dims: set[Value] = set()

    def is_symbol(self, value: Value) -> bool:
        return (value in self.top_level or value in self._symbols) and isinstance(value.type, IndexType)

    def is_dim(self, value: Value) -> bool:
        return value in self._dims or self.is_symbol(value)

    def enter(self, op: Op) -> None:
        """Before the op's regions."""
        if op.name in COUNTED_LOOP and op.name in AFFINE:
            arguments = op.regions[0].blocks[0].arguments
            self._dims.update(arguments[:1] if op.name in FOR else arguments)

    def learn(self, op: Op) -> None:
        if op.name in ("memref.dim", "tensor.dim"):
            if len(op.operands) == 2 and self._is_fixed_size(*op.operands):
                self._symbols.update(op.results)
        elif all(map(self.is_symbol, op.operands)) and all(map(_is_pure, op.walk())):
            self._symbols.update(op.results)
        elif op.name in _INDEX_ARITHMETIC and all(map(self.is_dim, op.operands)):
            self._dims.update(op.results)

    def _is_fixed_size(self, shaped: Value, index: Value) -> bool:
        if shaped in self.top_level:
            return True
        axis, owner = constant(index), shaped.owner
        seen = set()  # casts can form a cycle in an unreachable block
        while isinstance(owner, Op) and owner.name == "memref.cast" and owner.operands and owner not in seen:
            seen.add(owner)
            shaped = owner.operands[0]
            owner = shaped.owner if isinstance(shaped.type, MemRefType) and shaped.type.shape is not None else None
        if (
            axis is None
            or not isinstance(owner, Op)
            or owner.name not in ("memref.alloc", "memref.view", "memref.subview")
        ):
            return False
        shape = shape_of(shaped)
        if not 0 <= axis < len(shape):
            return False
        if shape[axis] is not None:
            return True
        sizes = OPS[owner.name].groups(owner)["dynamicSizes" if owner.name == "memref.alloc" else "sizes"]
        return any(map(self.is_symbol, sizes[shape[:axis].count(None) :][:1]))


def _is_pure(op: Op) -> bool:
    if op.name in _DIVISIONS:
        return constant(op.operands[1]) not in (None, *_DIVISIONS[op.name])
    if op.name == "affine.for":
        return op.properties["step"] == IntegerAttr(1, INDEX)
    if op.name.startswith(("tensor.", "linalg.", "bufferization.to_buffer")):
        return not any(isinstance(value.type, MemRefType) for value in op.operands)
    info = OPS.get(op.name)
    return info is None or info.effect is Effect.PURE or op.name in (*_DEEMED_PURE, *_INDEX_ARITHMETIC, "affine.if")
