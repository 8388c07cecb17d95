"""Control flow between the blocks of a region."""

from __future__ import annotations

from itertools import islice

from eqopt.frontend.dialects import OPS
from eqopt.frontend.interfaces import BRANCH
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.syntax.properties import SEGMENTS, integers


def successors(block: Block) -> list[Block]:
    return block.ops[-1].successors if block.ops else []


def successor_operands(op: Op) -> list[list[Value]] | None:
    """What a branch passes to each successor, or None if the op is not known to pass exactly that."""
    info = BRANCH.get(op.name)
    if info is None:
        return [] if op.name in OPS else None
    sizes = integers(op, SEGMENTS)[info.fixed_operands :] if info.segmented else (len(op.operands),)
    if "case_operand_segments" in op.properties:
        sizes = (sizes[0], *integers(op, "case_operand_segments"))
    passed = iter(op.operands[info.fixed_operands :])
    return [list(islice(passed, size)) for size in sizes]


def immediate_dominators(region: Region) -> dict[Block, Block | None]:
    """For the reachable blocks, in reverse post-order. The entry has None.

    This is Lengauer and Tarjan's algorithm, with path compression.
    """
    if len(region.blocks) <= 1:
        return dict.fromkeys(region.blocks)
    blocks, parent, predecessors, finished = _search(region.blocks[0])
    count = len(blocks)
    semi, best, dominator = list(range(count)), list(range(count)), [0] * count
    ancestor = [-1] * count
    waiting: list[list[int]] = [[] for _ in blocks]

    def least(node: int) -> int:
        """The node of least semidominator on the linked path above `node`."""
        path, top = [], node
        while ancestor[top] >= 0 and ancestor[ancestor[top]] >= 0:
            path.append(top)
            top = ancestor[top]
        for each in reversed(path):
            above = ancestor[each]
            if semi[best[above]] < semi[best[each]]:
                best[each] = best[above]
            ancestor[each] = ancestor[above]
        return best[node]

    for node in range(count - 1, 0, -1):
        semi[node] = min(semi[least(predecessor)] for predecessor in predecessors[node])
        waiting[semi[node]].append(node)
        ancestor[node] = parent[node]
        while waiting[parent[node]]:
            each = waiting[parent[node]].pop()
            lowest = least(each)
            dominator[each] = lowest if semi[lowest] < semi[each] else parent[node]
    for node in range(1, count):
        if dominator[node] != semi[node]:
            dominator[node] = dominator[dominator[node]]
    return {blocks[node]: blocks[dominator[node]] if node else None for node in reversed(finished)}


def _search(entry: Block) -> tuple[list[Block], list[int], list[list[int]], list[int]]:
    """Depth first: the blocks in pre-order and, by those numbers, tree parents, predecessors and the post-order."""
    numbers, parent, finished = {entry: 0}, [0], []
    predecessors: list[list[int]] = [[]]
    stack = [(0, reversed(successors(entry)))]  # so that the first successor comes first in the result
    while stack:
        node, rest = stack[-1]
        block = next(rest, None)
        if block is None:
            finished.append(stack.pop()[0])
        elif block in numbers:
            predecessors[numbers[block]].append(node)
        else:
            numbers[block] = len(parent)
            parent.append(node)
            predecessors.append([node])
            stack.append((numbers[block], reversed(successors(block))))
    return list(numbers), parent, predecessors, finished
