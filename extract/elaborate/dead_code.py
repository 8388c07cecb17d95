"""Removes what no effect and no returned value needs: ops, results, carried values and block arguments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence, Set

from eqopt.egraph.encode.storage import may_not_end
from eqopt.frontend.dialects import OPS
from eqopt.frontend.interfaces import AFFINE, ALLOCATION, BRANCH, FOR, IF, SCOPE, STRUCTURED, SWITCH, WHILE, YIELD
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.semantics.cfg import successor_operands
from eqopt.frontend.syntax.opinfo import Effect
from eqopt.frontend.syntax.properties import SEGMENTS, i32_array, integers

_YIELDING = FOR | IF | SWITCH | SCOPE  # their results are what their regions yield, position by position


def remove_dead_code(body: Region, floating: Sequence[Op], endless: Set[Op], values: Set[Value]) -> list[Op]:
    """Gives the floating ops that are still needed.

    `endless` are the loops whose induction variables may wrap, and `values` the results of ops that only compute them.
    """
    liveness = _Liveness(endless, values)
    liveness.describe(body, None)
    live = liveness.solve()
    _sweep(body, live, None)
    return [op for op in floating if op in live]


def _has_effect(op: Op) -> bool:
    info = OPS.get(op.name)
    if info is None or info.effect is Effect.UNKNOWN:
        return op.name != "vector.mask"  # which does no more than the op inside it
    return info.effect is Effect.MEMORY and bool(info.writes or info.frees or not op.results)


def _freed_allocation(op: Op) -> Op | None:
    """The allocation on the heap that the op frees, if it does nothing else."""
    info = OPS.get(op.name)
    made = op.operands[info.frees[0]].owner if info and info.frees and not op.results else None
    return made if isinstance(made, Op) and made.name in ALLOCATION and not ALLOCATION[made.name].stack else None


class _Liveness:
    """A graph of ops and values, in which what is live keeps its successors live."""

    def __init__(self, endless: Set[Op], values: Set[Value]) -> None:
        self.values = values
        self.endless = endless
        self.needs: dict[Op | Value, list[Op | Value]] = defaultdict(list)
        self.roots: list[Op | Value] = []

    def describe(self, region: Region, parent: Op | None) -> None:
        for block in region.blocks:
            for op in block.ops:
                self.needs[op] += [parent] if parent else []
                if op is block.ops[-1]:
                    (self.needs[parent] if parent else self.roots).append(op)
                self.op(op, parent)

    def op(self, op: Op, parent: Op | None) -> None:
        needs, operands = self.needs, op.operands
        if op.name in YIELD and parent and parent.name in _YIELDING:
            for result, value in zip(parent.results, operands, strict=True):
                needs[result].append(value)
            operands = []
        elif parent and parent.name in WHILE and op.name in OPS and OPS[op.name].terminator:
            operands = self.while_exit(op, parent)
        elif op.name in WHILE:
            for argument, init in zip(op.regions[0].blocks[0].arguments, operands, strict=True):
                needs[argument].append(init)
            operands = []
        elif op.name in BRANCH:
            for target, values in zip(op.successors, successor_operands(op) or (), strict=True):
                for parameter, value in zip(target.arguments, values, strict=True):
                    needs[parameter].append(value)
            operands = operands[: BRANCH[op.name].fixed_operands]
        elif op.name in FOR:
            count = len(operands) - len(op.results)
            carried = op.regions[0].blocks[0].arguments[1:]
            for result, argument, init in zip(op.results, carried, operands[count:], strict=True):
                needs[result] += (argument, init)
                needs[argument].append(result)
            operands = operands[:count]
        else:
            needs[op] += [parameter for target in op.successors for parameter in target.arguments]
        needs[op] += operands
        if op.name in STRUCTURED:
            for region in op.regions:
                self.describe(region, op)
            if op in self.endless or (op.name not in FOR and may_not_end(op)):
                self.roots.append(op)
        elif made := _freed_allocation(op):
            needs[made].append(op)  # freeing is no reason to allocate
        else:
            inside = list(op.walk()) if op.regions else (op,)
            needs[op] += [value for each in inside[1:] for value in each.operands]
            if self.values.isdisjoint(op.results) and any(map(_has_effect, inside)):
                self.roots.append(op)

    def while_exit(self, exit_: Op, loop: Op) -> list[Value]:
        """Gives the operands that the terminator itself needs. A result and the body's argument go together."""
        tested, handed = (region.blocks[0].arguments for region in loop.regions)
        if exit_.name in YIELD:
            for argument, value in zip(tested, exit_.operands, strict=True):
                self.needs[argument].append(value)
            return []
        for result, argument, value in zip(loop.results, handed, exit_.operands[1:], strict=True):
            self.needs[result] += (argument, value)
            self.needs[argument].append(result)
        return exit_.operands[:1]

    def solve(self) -> set[Op | Value]:
        live: set[Op | Value] = set()
        pending = self.roots
        while pending:
            item = pending.pop()
            if item not in live:
                live.add(item)
                if isinstance(item, Value):
                    pending += self.needs.get(item, ())
                    pending += [item.owner] if isinstance(item.owner, Op) else []
                else:
                    pending += self.needs.get(item, item.operands)
        return live


def _kept(values: Sequence[Value], by: Sequence[Value], live: Set[Op | Value]) -> list[Value]:
    return [value for value, judge in zip(values, by, strict=True) if judge in live]


def _sweep(region: Region, live: Set[Op | Value], parent: Op | None) -> None:
    for block in region.blocks:
        block.ops = [op for op in block.ops if op in live]
        for op in block.ops:
            if op.name in YIELD and parent and parent.name in _YIELDING:
                op.operands = _kept(op.operands, parent.results, live)
            elif op.name in BRANCH:
                _sweep_branch(op, live)
            elif op.name in STRUCTURED:
                _sweep_structured(op, live)
    for block in region.blocks[1:]:
        block.arguments = _kept(block.arguments, block.arguments, live)


def _sweep_structured(op: Op, live: Set[Op | Value]) -> None:
    for region in op.regions:
        _sweep(region, live, op)
    if op.name in FOR:
        count, body = len(op.operands) - len(op.results), op.regions[0].blocks[0]
        op.operands[count:] = _kept(op.operands[count:], op.results, live)
        body.arguments[1:] = _kept(body.arguments[1:], op.results, live)
        if op.name in AFFINE:
            op.properties[SEGMENTS] = i32_array([*integers(op, SEGMENTS)[:2], len(op.operands) - count])
    if op.name in WHILE:
        test, body = (region.blocks[0] for region in op.regions)
        op.operands = _kept(op.operands, test.arguments, live)
        body.ops[-1].operands = _kept(body.ops[-1].operands, test.arguments, live)
        test.ops[-1].operands[1:] = _kept(test.ops[-1].operands[1:], op.results, live)
        for block in (test, body):
            block.arguments = _kept(block.arguments, block.arguments, live)
    if op.name in _YIELDING or op.name in WHILE:
        op.results = _kept(op.results, op.results, live)
    if op.name in IF and not op.results and _is_empty(op.regions[1].blocks):
        op.regions[1].blocks = []


def _is_empty(blocks: Sequence[Block]) -> bool:
    return all(len(block.ops) == 1 for block in blocks)


def _sweep_branch(op: Op, live: Set[Op | Value]) -> None:
    pairs = zip(op.successors, successor_operands(op) or (), strict=True)
    pass_values(op, [_kept(values, target.arguments, live) for target, values in pairs])


def pass_values(branch: Op, passed: Sequence[Sequence[Value]]) -> None:
    """Sets what a branch passes to each of its successors."""
    branch.operands[BRANCH[branch.name].fixed_operands :] = [value for group in passed for value in group]
    sizes = [len(group) for group in passed]
    if branch.name == "cf.cond_br":
        branch.properties[SEGMENTS] = i32_array([1, *sizes])
    elif branch.name == "cf.switch":
        branch.properties[SEGMENTS] = i32_array([1, sizes[0], sum(sizes[1:])])
        branch.properties["case_operand_segments"] = i32_array(sizes[1:])
