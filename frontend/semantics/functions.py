"""Function-like ops of any dialect, and the ops that hold them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from eqopt.frontend.dialects import OPS
from eqopt.frontend.interfaces import CALL, FUNCTION, PARALLEL, SYMBOL_TABLE
from eqopt.frontend.ir.ops import Block, Op, Value
from eqopt.frontend.ir.symbols import inherent, symbol_of
from eqopt.frontend.ir.types import INDEX
from eqopt.frontend.semantics.layout import index_width

_AFFINE_SCOPES = frozenset([*FUNCTION, "gpu.func", "llvm.func", "shape.func"])
# Function-like, but their ops have no order.
_GRAPHS = frozenset(["ml_program.subgraph", "spirv.ARM.Graph"])
_HARDWARE_DIALECTS = frozenset(["calyx", "firrtl", "fsm", "handshake", "hw", "llhd", "msft", "systemc"])
_GPU_DIALECTS = frozenset(["amdgpu", "gpu", "nvgpu", "nvvm", "rocdl", "spirv", "xegpu", "xevm"])
# These involve no other thread.
_PER_THREAD = frozenset(f"gpu.{name}" for name in (
    "block_dim", "block_id", "cluster_block_id", "cluster_dim", "cluster_dim_blocks", "cluster_id", "global_id",
    "grid_dim", "lane_id", "num_subgroups", "printf", "return", "subgroup_id", "subgroup_size", "thread_id",
))  # fmt: skip


class Table(NamedTuple):
    """A module, or an unknown op that holds functions as one does."""

    op: Op
    index_width: int
    on_gpu: bool


def dialect_of(op: Op) -> str:
    return op.name.partition(".")[0]


def members(op: Op) -> list[Op]:
    """The ops that stand directly in its regions."""
    return [each for region in op.regions for block in region.blocks for each in block.ops]


def is_function(op: Op) -> bool:
    """An unknown op is one if it has a name, a function type and one region, as FunctionOpInterface asks."""
    if op.name in OPS:
        return op.name in FUNCTION
    return len(op.regions) == 1 and symbol_of(op) is not None and inherent(op, "function_type") is not None


def is_table(op: Op) -> bool:
    if op.name in OPS or is_function(op):
        return op.name in SYMBOL_TABLE
    is_one_block = [len(region.blocks) for region in op.regions] == [1]
    return is_one_block and any(is_function(each) or is_table(each) for each in members(op))


def tables(op: Op, outer: int = INDEX.width, on_gpu: bool = False) -> Iterator[Table]:
    """The module and the tables in it, outside any function."""
    table = Table(op, index_width(op, outer), on_gpu or dialect_of(op) in _GPU_DIALECTS)
    yield table
    for inner in filter(is_table, members(op)):
        yield from tables(inner, table.index_width, table.on_gpu)


def is_affine_scope(function: Op) -> bool:
    """Whether it is known that its arguments, and the values at its top level, may be affine symbols."""
    return function.name in _AFFINE_SCOPES


def obstacle(function: Op) -> str | None:
    """Why a body cannot be taken for that of a func.func, whose blocks run their ops in order."""
    if function.name in FUNCTION:
        return None
    blocks, ops = function.regions[0].blocks, list(function.walk())[1:]
    if function.name in _GRAPHS or dialect_of(function) in _HARDWARE_DIALECTS:
        return "its body is a graph region"
    if not all(block.ops and _may_be_terminator(block.ops[-1]) for block in blocks):
        return "its body has no terminator"
    owners: set[Op | Block | None] = {*ops, *(b for op in (function, *ops) for r in op.regions for b in r.blocks)}
    if any(value.owner not in owners for op in ops for value in op.operands):
        return "its body uses values from outside"
    if len(blocks) == 1 and _uses_ahead(blocks[0]):  # with several blocks, the verifier has checked dominance
        return "its body uses a value ahead of its definition, so it is a graph region"
    if any(op.name == "llvm.blocktag" for op in ops):
        return "the address of one of its blocks may be taken"
    return None


def why_skipped(function: Op) -> str | None:
    """Of a function with a body."""
    if function.name not in FUNCTION and not any(op.name in OPS for op in function.walk()):
        return "it has no op that eqopt knows"
    return obstacle(function)


def bodies(table: Op) -> list[Op]:
    """The functions to optimize."""
    return [op for op in members(table) if is_function(op) and op.regions[0].blocks and not why_skipped(op)]


def _may_be_terminator(op: Op) -> bool:
    return OPS[op.name].terminator if op.name in OPS else bool(op.successors or not op.results)


def _uses_ahead(block: Block) -> bool:
    later: set[Value] = set()
    for op in reversed(block.ops):
        later.update(op.results)
        if any(not later.isdisjoint(each.operands) for each in op.walk()):
            return True
    return False


def runs_on_gpu(function: Op, table: Table) -> bool:
    if table.on_gpu or function.name in FUNCTION:
        return table.on_gpu
    return any(dialect_of(op) in _GPU_DIALECTS for op in function.walk())


def device_functions(table: Table) -> set[Op]:
    """Those that anything marks as running on a GPU or another device, now or once they are outlined."""
    functions = {op for op in members(table.op) if is_function(op)}
    launched = (each for op in table.op.walk() if op.name == "gpu.launch" for each in op.walk())
    if table.on_gpu or table.op.name not in SYMBOL_TABLE or any(op.name in CALL for op in launched):
        return functions
    return {each for each in functions if each.name not in FUNCTION or any(map(_is_for_a_device, each.walk()))}


def _is_for_a_device(op: Op) -> bool:
    is_mapped = op.name in PARALLEL and inherent(op, "mapping") is not None
    is_marked = any(key.partition(".")[0] in _GPU_DIALECTS for key in op.attributes)
    return is_mapped or is_marked or dialect_of(op) in _GPU_DIALECTS


def may_be_collective(op: Op) -> bool:
    """On a GPU: whether it may be a barrier, a shuffle or another op that threads must reach together."""
    return op.name not in OPS and op.name not in _PER_THREAD


def convergent_op(function: Op, table: Table) -> Op | None:
    """A call or a collective op that would be reached by other sets of threads if loops were split or arms merged."""
    if not runs_on_gpu(function, table):
        return None
    by_all = {each for op in function.regions[0].blocks[0].ops for each in (op.walk() if op.name not in OPS else [op])}
    exits = {block.ops[-1] for block in function.regions[0].blocks if not block.ops[-1].results}
    harmless = {function, *by_all, *exits}
    return next(
        (op for op in function.walk() if op.name in CALL or (op not in harmless and may_be_collective(op))), None
    )
