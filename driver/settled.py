"""The nests that a stage has searched in vain, so that its later rounds do not search them again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from eqopt.frontend.interfaces import FOR
from eqopt.frontend.ir.ops import Op


class Settled:
    def __init__(self) -> None:
        self.searched: dict[Op, set[Hashable]] = defaultdict(set)  # by function

    def closed_loops(self, functions: Iterable[Op]) -> frozenset[Op]:
        """The inner loops of each nest that is as it was before the last call. A neighbour may still join the outer."""
        closed: list[Op] = []
        for function in functions:
            outlines = {nest: _outline(nest) for nest in _nests(function)}
            for nest in (nest for nest, outline in outlines.items() if outline in self.searched[function]):
                closed += [op for op in nest.walk() if op.name in FOR and op is not nest]
            self.searched[function] = set(outlines.values())
        return frozenset(closed)


def _nests(op: Op) -> Iterator[Op]:
    for inner in (each for region in op.regions for block in region.blocks for each in block.ops):
        yield from [inner] if inner.name in FOR else _nests(inner)


def _outline(nest: Op) -> Hashable:
    """Each round makes new ops. Two nests that are taken for one can only cost a rewrite."""
    return tuple([(op.name, op.position, len(op.operands), *op.properties.values()) for op in nest.walk()])
