"""The code that the optimizer does not look into."""

from __future__ import annotations

from collections.abc import Iterator

from eqopt.explain.report import Opaque, Reach
from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.literals import spell_name
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.symbols import symbol_of
from eqopt.frontend.ir.types import INDEX
from eqopt.frontend.semantics import functions

UNKNOWN = "the op is unknown"


def left_opaque(module: Op, result: Op) -> list[Opaque]:
    """In the order of the source."""
    found = [each for table in functions.tables(module) for each in _in_table(table)] + list(_held_together(result))
    return sorted(found, key=lambda each: each.position[1:] if each.position else (0, 0))


def _entry(op: Op, reach: Reach, reason: str) -> Opaque:
    name = symbol_of(op)
    return Opaque(op.name, None if name is None else spell_name(name), op.position, reach, reason)


def _in_table(table: functions.Table) -> Iterator[Opaque]:
    loose = []
    for op in functions.members(table.op):
        if functions.is_function(op):
            yield from _in_function(op, table) if op.regions[0].blocks else ()
        elif op.name in OPS:
            loose += [op] * (symbol_of(op) is None and not functions.is_table(op))
        elif functions.members(op) and not functions.is_table(op):
            yield _entry(op, Reach.REGIONS, UNKNOWN)
    if loose:
        others = f", as do {len(loose) - 1} more after it" * (len(loose) > 1)
        yield _entry(loose[0], Reach.SKIPPED, f"it stands outside any function{others}")


def _in_function(function: Op, table: functions.Table) -> Iterator[Opaque]:
    width = table.index_width
    if reason := functions.why_skipped(function):
        yield _entry(function, Reach.SKIPPED, reason)
    elif not 0 < width <= INDEX.width:
        yield _entry(function, Reach.SKIPPED, f"`index` has {width} bits")
    else:
        yield from _unknown_regions(function)


def _unknown_regions(parent: Op) -> Iterator[Opaque]:
    for op in functions.members(parent):
        if op.name in OPS and not (functions.is_function(op) or functions.is_table(op)):
            yield from _unknown_regions(op)
        elif functions.members(op):
            yield _entry(op, Reach.REGIONS, "it stands inside a function" if op.name in OPS else UNKNOWN)


def _held_together(result: Op) -> Iterator[Opaque]:
    """The functions whose control flow is kept for a GPU's threads. A call that was inlined is no such reason."""
    for table in functions.tables(result):
        for function in functions.bodies(table.op):
            if op := functions.convergent_op(function, table):
                at = f" at line {op.position.line}" if op.position else ""
                yield _entry(function, Reach.CONTROL_FLOW, f"threads may have to reach {op.name}{at} together")
