"""Ops whose meaning eqopt does not know."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

from eqopt.frontend.ir.ops import Block, Op, Value
from eqopt.frontend.ir.types import MemRefType
from eqopt.frontend.semantics.meaning import NoMeaning

# MLIR defines these dialects' ops, so another tool may rightly rewrite them in ways that eqopt cannot follow.
_PURE_DIALECTS = frozenset(["arith", "builtin", "complex", "index", "math", "tensor", "vector"])
_DEFINED_DIALECTS = _PURE_DIALECTS | {
    "acc", "affine", "amdgpu", "amx", "arm_neon", "arm_sme", "arm_sve", "async", "bufferization", "cf", "emitc", "func",
    "gpu", "linalg", "llvm", "memref", "ml_program", "mpi", "nvgpu", "nvvm", "omp", "ptr", "quant", "rocdl", "scf",
    "shape", "shard", "sparse_tensor", "spirv", "tosa", "transform", "ub", "x86vector", "xegpu",
}  # fmt: skip


def is_defined_elsewhere(op: Op) -> bool:
    return op.name.partition(".")[0] in _DEFINED_DIALECTS


def is_pure(op: Op) -> bool:
    """Its results depend on its operands alone, so it leaves no trace."""
    values = (*op.operands, *op.results)
    touches_memory = any(isinstance(value.type, MemRefType) for value in values)
    return op.name.partition(".")[0] in _PURE_DIALECTS and bool(op.results) and not touches_memory


def label_of(op: Op) -> str:
    """Its name, then a digest of all else that tells it from other ops."""
    if op.regions or op.successors:
        raise NoMeaning(f"the meaning of {op.name} is not known")
    return f"{op.name} {fingerprint([op])}"


def fingerprint(ops: Iterable[Op]) -> str:
    """Equal for ops that differ only in names and locations."""
    numbers: dict[Value | Block, int] = {}
    digest = hashlib.sha256()
    for op in (inner for outer in ops for inner in outer.walk()):
        blocks = [block for region in op.regions for block in region.blocks]
        values = [*op.operands, *op.results, *(argument for block in blocks for argument in block.arguments)]
        linked: list[Value | Block] = [*values, *op.successors, *blocks] if numbers or blocks else [*op.results]
        links = [numbers.setdefault(item, len(numbers)) for item in linked]
        attributes = sorted({**op.properties, **op.attributes}.items())
        sizes = [[len(block.ops) for block in region.blocks] for region in op.regions]
        digest.update(repr((op.name, attributes, [str(value.type) for value in values], links, sizes)).encode())
    return digest.hexdigest()[:16]
