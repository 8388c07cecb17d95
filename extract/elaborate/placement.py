"""Puts each floating op where it runs least often, and as late as that allows: Click's global code motion."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass

from eqopt.frontend.interfaces import CONSTANT, LOOP, STRUCTURED
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.semantics.cfg import immediate_dominators, successors


@dataclass(slots=True, eq=False)
class _Scope:
    """A block, in the tree of dominance and nesting."""

    block: Block
    parent: _Scope | None
    position: int  # of the op in the parent that leads here
    depth: int
    loops: int
    top_level: bool


_Place = tuple[_Scope, int]  # ahead of the op at this position


def place(body: Region, floating: Sequence[Op], top_level: Set[Value]) -> None:
    """`top_level` are the values that must stand directly in the function, as affine symbols do."""
    placer = _Placer(set(floating))
    entry = placer.survey(body, None, 0, 0)
    earliest: dict[Op, int] = {}
    for op in floating:
        earliest[op] = max([placer.depths.get(value, 0) for value in op.operands], default=0)
        placer.depths.update(dict.fromkeys(op.results, earliest[op]))
    ahead: dict[_Place, list[Op]] = defaultdict(list)
    for op in reversed([op for op in floating if op.name not in CONSTANT]):  # users first
        best = here = placer.latest[op]
        must_rise = not top_level.isdisjoint(op.results)
        while here[0].depth > earliest[op] and (best[0].loops or (must_rise and not best[0].top_level)):
            assert here[0].parent is not None
            here = here[0].parent, here[0].position
            if here[0].loops < best[0].loops or (must_rise and not best[0].top_level):
                best = here
        ahead[best].append(op)
        placer.use(op, best)
    ahead[entry, 0] += [op for op in reversed(floating) if op.name in CONSTANT]
    for scope in {scope: None for scope, _ in ahead}:
        ops = enumerate(scope.block.ops)
        scope.block.ops = [each for k, op in ops for each in (*reversed(ahead.get((scope, k), ())), op)]


class _Placer:
    def __init__(self, floating: Set[Op]) -> None:
        self.floating = floating
        self.depths: dict[Value, int] = {}  # of the outermost scope that can use each value
        self.latest: dict[Op, _Place] = {}

    def survey(self, region: Region, parent: _Scope | None, position: int, loops: int) -> _Scope:
        scopes: dict[Block, _Scope] = {}
        dominators = immediate_dominators(region)
        cyclic = _in_cycles(list(dominators))
        for block, dominator in dominators.items():
            above, at = (scopes[dominator], len(dominator.ops) - 1) if dominator else (parent, position)
            depth = above.depth + 1 if above else 0
            scope = scopes[block] = _Scope(block, above, at, depth, loops + cyclic[block], parent is None)
            self.depths.update(dict.fromkeys(block.arguments, depth))
            for number, op in enumerate(block.ops):
                self.depths.update(dict.fromkeys(op.results, depth + (op is block.ops[-1])))
                if op.name in STRUCTURED:
                    self.use(op, (scope, number))
                    for inner in op.regions:
                        if inner.blocks:
                            self.survey(inner, scope, number, scope.loops + (op.name in LOOP))
                else:
                    for user in op.walk() if op.regions else (op,):
                        self.use(user, (scope, number))
        return scopes[region.blocks[0]]

    def use(self, user: Op, here: _Place) -> None:
        for value in user.operands:
            op = value.owner
            if isinstance(op, Op) and op in self.floating and op.name not in CONSTANT:
                self.latest[op] = _common(self.latest[op], here) if op in self.latest else here


def _common(first: _Place, second: _Place) -> _Place:
    while first[0] is not second[0]:
        if first[0].depth < second[0].depth:
            first, second = second, first
        assert first[0].parent is not None
        first = first[0].parent, first[0].position
    return first[0], min(first[1], second[1])


def _in_cycles(blocks: Sequence[Block]) -> dict[Block, int]:
    """How many loops each block is in. The blocks come in reverse post-order."""
    order = {block: number for number, block in enumerate(blocks)}
    predecessors, latches = defaultdict(list), defaultdict(list)
    for block in blocks:
        for target in successors(block):
            predecessors[target].append(block)
            if order[target] <= order[block]:
                latches[target].append(block)
    depths = dict.fromkeys(blocks, 0)
    for header, pending in latches.items():
        members = {header}
        while pending:
            block = pending.pop()
            if block not in members and order[block] > order[header]:
                members.add(block)
                pending += predecessors[block]
        for block in members:
            depths[block] += 1
    return depths
