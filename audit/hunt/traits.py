"""Describes a program coarsely, so that reproducers of one fault get one description."""

from __future__ import annotations

from eqopt.frontend.interfaces import AFFINE, FOR
from eqopt.frontend.ir.ops import Op

# These are in nearly every program, and which of them survive shrinking is chance.
COMMON = ("builtin.", "func.func", "func.return", "arith.constant", ".yield", ".load", ".store", "memref.dealloc")
VALUE_OPS = ("arith.", "math.", "index.", "affine.apply")
ALIKE = {"memref.alloca": "memref.alloc"}


def traits(module: Op) -> frozenset[str]:
    """Its kinds of op, and how its loops stand to each other."""
    found = set()
    for op in module.walk():
        if not any(part in op.name for part in COMMON):
            found.add(ALIKE.get(op.name, op.name))
        for block in (block for region in op.regions for block in region.blocks):
            loops = sum(child.name in FOR for child in block.ops)
            if loops > 1:
                found.add("sibling loops")
            if loops and op.name in FOR:
                found.add("nested loops")
        if op.name in FOR and op.results:
            found.add("carried values")
        if op.name in FOR and op.name in AFFINE and len(op.operands) > len(op.results):
            found.add("dynamic bounds")
    return frozenset(found)


def telling(found: frozenset[str]) -> frozenset[str]:
    """The traits that tell faults apart. Beside control flow or memory, arithmetic only makes a fault visible."""
    return frozenset(trait for trait in found if not trait.startswith(VALUE_OPS)) or found
