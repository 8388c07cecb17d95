"""The families on tensors, and on memrefs under structured ops."""

from __future__ import annotations

from collections.abc import Callable

from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.tensors import chains, control, in_memory, moves, structured
from eqopt.audit.fuzz.generate.tensors.pool import Pool


def generics(b: Builder) -> None:
    """Graphs of structured ops, with a few ops between them that move elements."""
    _graph(Pool(b), structured.step, moves.step, 5)


def products(b: Builder) -> None:
    """Chains and sums of products."""
    pool = Pool(b)
    chains.expression(pool)
    if b.chance(30):
        b.pick(structured.step, moves.step)(pool)
    pool.finish()


def slices(b: Builder) -> None:
    """Ops that move elements, with a few structured ops between them."""
    _graph(Pool(b), moves.step, structured.step, 3)


def flows(b: Builder) -> None:
    """Tensors that pass through loops, branches, blocks and calls."""
    pool = Pool(b)
    for _ in range(b.pick(1, 1, 2)):
        if b.chance(50):
            control.plain_step(pool)
        control.step(pool)
    if b.chance(60):
        control.plain_step(pool)
    pool.finish()


def buffers(b: Builder) -> None:
    """Structured ops on memrefs, among loads and stores."""
    in_memory.program(in_memory.Buffers(b))


def _graph(pool: Pool, usual: Callable[[Pool], object], other: Callable[[Pool], object], most: int) -> None:
    for _ in range(pool.b.between(2, most)):
        (other if pool.b.chance(20) else usual)(pool)
    pool.finish()
