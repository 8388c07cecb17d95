"""The code that the optimizer does not look into."""

from __future__ import annotations

from collections.abc import Iterator

from eqopt.egraph.encode.encoder import Needs, encode
from eqopt.egraph.encode.program import Program
from eqopt.egraph.encode.storage import Callees
from eqopt.egraph.terms import Attributes, Do, Nil, nested, source_of
from eqopt.explain.report import Opaque, Reach
from eqopt.frontend.dialects import OPS
from eqopt.frontend.interfaces import CALL
from eqopt.frontend.ir.literals import spell_name
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.symbols import symbol_of
from eqopt.frontend.ir.types import INDEX
from eqopt.frontend.semantics import functions
from eqopt.pipeline import Optimizer, deep_terms

UNKNOWN = "the op is unknown"


def left_opaque(module: Op, result: Op, optimizer: Optimizer) -> list[Opaque]:
    """In the order of the source."""
    found = [each for table in functions.tables(module) for each in _in_table(table, optimizer)] + list(
        _held_together(result)
    )
    return sorted(found, key=lambda each: each.position[1:] if each.position else (0, 0))


def _entry(op: Op, reach: Reach, reason: str) -> Opaque:
    name = symbol_of(op)
    return Opaque(op.name, None if name is None else spell_name(name), op.position, reach, reason)


def _in_table(table: functions.Table, optimizer: Optimizer) -> Iterator[Opaque]:
    loose, callees = [], Callees(table.op, table.index_width)
    for op in functions.members(table.op):
        if functions.is_function(op):
            yield from _in_function(op, optimizer.empty_program(callees)) if op.regions[0].blocks else ()
        elif op.name in OPS:
            loose += [op] * (symbol_of(op) is None and not functions.is_table(op))
        elif functions.members(op) and not functions.is_table(op):
            yield _entry(op, Reach.REGIONS, UNKNOWN)
    if loose:
        others = f", as do {len(loose) - 1} more after it" * (len(loose) > 1)
        yield _entry(loose[0], Reach.SKIPPED, f"it stands outside any function{others}")


def _in_function(function: Op, program: Program) -> Iterator[Opaque]:
    width = program.callees.index_width
    if reason := functions.why_skipped(function):
        yield _entry(function, Reach.SKIPPED, reason)
    elif not 0 < width <= INDEX.width:
        yield _entry(function, Reach.SKIPPED, f"`index` has {width} bits")
    else:
        yield from _closed_ops(function, program)


def _closed_ops(function: Op, program: Program) -> Iterator[Opaque]:
    """The encoder is asked, since it enters a known op's regions only if they have the form that rules expect."""
    with deep_terms():
        encode(program, function, Needs())
    for statement in nested(program.bodies[function]):
        if not isinstance(statement, Do) or not isinstance(statement.regions, Nil) or not (op := source_of(statement)):
            continue
        if op.name not in OPS and functions.members(op):
            yield _entry(op, Reach.REGIONS, UNKNOWN)
        elif _has_code(op) and not any(isinstance(each, Attributes) for each in statement.operands):
            yield _entry(op, Reach.REGIONS, _why_closed(op))


def _has_code(op: Op) -> bool:
    return not all(each.name in OPS and OPS[each.name].terminator for each in functions.members(op))


def _why_closed(op: Op) -> str:
    if functions.is_table(op):
        return "it stands inside a function"
    other = next((each for each in functions.members(op) if each.name not in OPS or each.name in CALL), None)
    return f"its body holds {other.name}" if other else "rules do not look into this form of the op"


def _held_together(result: Op) -> Iterator[Opaque]:
    """The functions whose control flow is kept for a GPU's threads. A call that was inlined is no such reason."""
    for table in functions.tables(result):
        for function in functions.bodies(table.op):
            if op := functions.convergent_op(function, table):
                at = f" at line {op.position.line}" if op.position else ""
                yield _entry(function, Reach.CONTROL_FLOW, f"threads may have to reach {op.name}{at} together")
