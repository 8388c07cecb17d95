"""Edits that remove ops, regions, carried values, results and arguments."""

from __future__ import annotations

from collections import Counter
from functools import partial

from eqopt.audit.fuzz.shrink.draft import Changes, Draft, blocks_of, drop_entry, is_scalar, retype, set_segments
from eqopt.audit.semantics.layout import segments
from eqopt.audit.semantics.scope import has_body, symbol_of, type_of_function
from eqopt.frontend.interfaces import FOR, IF, RETURN, SWITCH
from eqopt.frontend.ir.affine import AffineMap
from eqopt.frontend.ir.attributes import AffineMapAttr, SymbolRefAttr
from eqopt.frontend.ir.ops import Block, Op, Value
from eqopt.frontend.ir.types import INDEX, FloatType

SHORTEST_RUN = 4


def sweep(draft: Draft, op: Op) -> Changes:
    """Removes at once every op whose results are unused, and then every unused argument."""
    if op is draft.module:
        yield partial(_sweep_ops, draft)
        yield partial(_sweep_arguments, draft)


def _sweep_ops(draft: Draft) -> None:
    uses = Counter(value for op in draft.ops for value in op.operands)
    dead = set()
    for op in reversed(draft.ops[1:]):
        if op.results and not op.regions and not draft.is_terminator(op) and not any(uses[r] for r in op.results):
            dead.add(op)
            uses.subtract(op.operands)
    for block in {draft.block[op] for op in dead}:
        block.ops = [op for op in block.ops if op not in dead]


def _sweep_arguments(draft: Draft) -> None:
    called = {a.path[-1] for op in draft.ops for a in op.properties.values() if isinstance(a, SymbolRefAttr)}
    for function in draft.ops:
        if has_body(function):
            arguments = blocks_of(function)[0].arguments
            for position in reversed(range(len(arguments))):
                if symbol_of(function) not in called and arguments[position] not in draft.used:
                    del arguments[position]
                    drop_entry(function, "arg_attrs", position)
            retype(function)


def delete_runs(draft: Draft, op: Op) -> Changes:
    """Removes half of a long block, then quarters and so on, so that large files shrink quickly."""
    for block in blocks_of(op):
        ops = [child for child in block.ops if not draft.is_terminator(child)]
        length = len(ops) // 2
        while length >= SHORTEST_RUN:
            for end in range(len(ops), 0, -length):
                yield partial(_delete_run, draft, block, ops[max(0, end - length) : end])
            length //= 2


def _delete_run(draft: Draft, block: Block, run: list[Op]) -> None:
    """Results that are still used become arguments. Constants stay, as they read better than arguments do."""
    function = draft.function(run[0])
    doomed = {op for op in run if not op.results or (function and op.name != "arith.constant")}
    block.ops = [op for op in block.ops if op not in doomed]
    if function:
        used = {value for op in function.walk() for value in op.operands}
        lost = [value for op in run if op in doomed for value in op.results if value in used]
        draft.replace({value: draft.unknown(function, value.type) for value in lost})


def delete_statement(draft: Draft, op: Op) -> Changes:
    """Removes an op that has regions or no results."""
    if op.regions or not op.results:
        yield from _deletions(draft, op)


def delete_value(draft: Draft, op: Op) -> Changes:
    """Removes any other op. An operand, an argument or a constant stands in for its results."""
    if op.results and not op.regions:
        yield from _deletions(draft, op)


def _deletions(draft: Draft, op: Op) -> Changes:
    if op is draft.module or draft.is_terminator(op):
        return
    needed = [result for result in op.results if result in draft.used]
    function = draft.function(op)
    if not needed:
        yield partial(draft.splice, op)
    if not needed or function is None:
        return

    def delete(stand_ins: list[Value]) -> None:
        draft.splice(op)
        draft.replace(dict(zip(needed, stand_ins, strict=True)))

    if op.name == "arith.constant":
        earlier = draft.block[op].ops[: draft.block[op].ops.index(op)]
        equal = [other.results[0] for other in earlier if other.name == op.name and other.properties == op.properties]
        yield from (partial(delete, [value]) for value in equal[:1])
        return
    if len(needed) == 1:
        arguments = [value for value in blocks_of(function)[0].arguments if value.type == needed[0].type]
        for value in dict.fromkeys(op.operands[::-1] + arguments[:1]):
            if value.type == needed[0].type:
                yield partial(delete, [value])
    yield lambda: delete([draft.unknown(function, value.type) for value in needed])
    if all(is_scalar(value.type) for value in needed):
        yield lambda: delete([draft.constant(function, v.type, int(not isinstance(v.type, FloatType))) for v in needed])


def unwrap(draft: Draft, op: Op) -> Changes:
    """Replaces a loop by one trip of its body, or a branch by one of its arms."""
    function = draft.function(op)
    if function is None:
        return

    def inline(block: Block) -> None:
        replacements: dict[Value, Value] = {}
        if op.name in FOR:
            first = op.operands[0] if op.name == "scf.for" else draft.constant(function, INDEX, _first_trip(op))
            inits = op.operands[len(op.operands) - len(op.results) :]
            replacements.update(zip(block.arguments, [first, *inits], strict=True))
        else:
            for value in block.arguments:
                new = draft.constant(function, INDEX, 0) if value.type == INDEX else draft.unknown(function, value.type)
                replacements[value] = new
        yields = [replacements.get(value, value) for value in block.ops[-1].operands]
        replacements.update(zip(op.results, yields[len(yields) - len(op.results) :], strict=True))
        draft.splice(op, block.ops[:-1])
        draft.replace(replacements)

    for region in op.regions:
        if len(region.blocks) == 1 and region.blocks[0].ops:
            yields = region.blocks[0].ops[-1].operands
            if len(yields) >= len(op.results):
                yield partial(inline, region.blocks[0])


def _first_trip(loop: Op) -> int:
    match loop.properties["lowerBoundMap"]:
        case AffineMapAttr(AffineMap(results=(int(bound),))):
            return bound
    return 0


def drop_carried(draft: Draft, op: Op) -> Changes:
    """Removes one carried value of a loop, which keeps its init; or one unused result of a branch."""

    def drop(position: int) -> None:
        result = op.results.pop(position)
        for block in blocks_of(op):
            del block.ops[-1].operands[position]
        if op.name in FOR:
            from_end = position - len(op.results) - 1
            init = op.operands[from_end]
            if op.name == "affine.for":
                groups = segments(op)
                del groups[-1][position]
                set_segments(op, groups)
            else:
                del op.operands[from_end]
            draft.replace({result: init, blocks_of(op)[0].arguments.pop(position + 1): init})

    for position, result in enumerate(op.results):
        if op.name in FOR or (op.name in IF | SWITCH and result not in draft.used):
            yield partial(drop, position)


def drop_results(draft: Draft, op: Op) -> Changes:
    """Removes one result of a function."""
    if not has_body(op):
        return
    results = type_of_function(op).results

    def drop(position: int) -> None:
        for block in blocks_of(op):
            if block.ops[-1].name in RETURN:
                del block.ops[-1].operands[position]
        drop_entry(op, "res_attrs", position)
        retype(op, results[:position] + results[position + 1 :])

    yield from (partial(drop, position) for position in range(len(results)))
