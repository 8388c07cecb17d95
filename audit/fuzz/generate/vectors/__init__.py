"""The families on vectors."""

from __future__ import annotations

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.vectors import accesses, moves, sums
from eqopt.audit.fuzz.generate.vectors.pool import Pool


def lanes(b: Builder) -> None:
    """Ops that move lanes, with some arithmetic, masks and reductions between them."""
    pool = Pool(b)
    for _ in range(b.between(2, 6)):
        (sums.step if b.chance(25) else moves.step)(pool)
    pool.finish()


def transfers(b: Builder) -> None:
    """Vectors that are read from a memref or a tensor, worked on, and written."""
    pool = Pool(b)
    store = accesses.Store(pool)

    def steps() -> None:
        for _ in range(b.between(2, 4)):
            store.access()
            if b.chance(40):
                b.pick(moves.step, sums.step)(pool)

    if store.kind == "memref" and b.chance(25):
        with b.loop(parts.span(b, 3)):
            steps()
        store.access()
    else:
        steps()
    b.returned += [store.value] * (store.kind == "tensor")
    pool.finish()
