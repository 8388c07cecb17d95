"""Facts about buffers and callees that take a whole function or module to see."""

from __future__ import annotations

from dataclasses import dataclass, field

from eqopt.egraph.encode.call_graph import CallGraph
from eqopt.frontend import interfaces
from eqopt.frontend.dialects import OPS
from eqopt.frontend.dialects.memref_views import may_override_strides
from eqopt.frontend.ir.attributes import ArrayAttr, DictAttr, StringAttr, SymbolRefAttr
from eqopt.frontend.ir.constraints import memref_of
from eqopt.frontend.ir.linkage import may_be_replaced
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import INDEX, MemRefType
from eqopt.frontend.semantics.functions import members
from eqopt.frontend.semantics.layout import index_width
from eqopt.frontend.syntax.opinfo import Effect


@dataclass
class Buffer:
    """How a function uses a buffer that it allocates."""

    escapes: bool = False  # some other name than its views may reach it
    read: bool = False
    viewed: bool = False
    shared: bool = False  # by the iterations of a parallel loop, or by all threads that run the function
    accesses: set[Op] = field(default_factory=set)


@dataclass
class Summary:
    """What a call may do. A place is an argument's position or a global's name."""

    known: bool = True  # it ends, waits for no other thread, and does no more than this
    allocates: bool = False
    reads: set[int | str] = field(default_factory=set)
    writes: set[int | str] = field(default_factory=set)


def root(value: Value) -> Value:
    """The buffer of which a memref is a view."""
    while isinstance(value.owner, Op) and (info := OPS.get(value.owner.name)) and info.view_of is not None:
        value = value.owner.operands[info.view_of]
    return value


def symbol(op: Op, key: str) -> str:
    reference = op.properties.get(key)
    if isinstance(reference, SymbolRefAttr):
        return "::".join(reference.path)
    return reference.value if isinstance(reference, StringAttr) else ""


def buffers(function: Op) -> dict[Value, Buffer]:
    """Only the regions of structured control flow are encoded. What those of any other op use escapes."""
    ops = list(function.walk())
    hidden = {
        each for op in ops[1:] if op.regions and op.name not in interfaces.STRUCTURED for each in list(op.walk())[1:]
    }
    made = [op.results[0] for op in ops if op.name in interfaces.ALLOCATION]
    # In a memory space such as a GPU's workgroup memory, every thread's allocation gives the same buffer.
    found = {value: Buffer(shared=memref_of(value).space is not None) for value in made}
    for op in ops if found else ():
        info = OPS.get(op.name)
        for position, operand in enumerate(op.operands):
            buffer = found.get(root(operand)) if isinstance(operand.type, MemRefType) else None
            if buffer is None or op.name in interfaces.SHAPE_QUERY:
                continue
            buffer.escapes |= op in hidden
            if info and info.effect is Effect.MEMORY and position in (*info.reads, *info.writes, *info.frees):
                # An op that both frees and allocates hands the contents on.
                buffer.read |= position in info.reads or info.allocates
                if position not in info.frees or info.allocates:
                    buffer.accesses.add(op)
            elif info and position == info.view_of and info.effect is Effect.PURE:
                buffer.viewed = True
            else:
                buffer.escapes = True
    for loop in (op for op in ops if found and op.name in interfaces.PARALLEL):
        inside = set(loop.walk())
        for value in {root(operand) for op in inside for operand in op.operands} & found.keys():
            found[value].shared |= value.owner not in inside
    return found


def distinct_arguments(function: Op) -> set[Value]:
    """The arguments marked `llvm.noalias`."""
    marks = function.properties.get("arg_attrs")
    arguments = function.regions[0].blocks[0].arguments
    pairs = zip(arguments, marks.items, strict=False) if isinstance(marks, ArrayAttr) else ()
    return {value for value, mark in pairs if isinstance(mark, DictAttr) and "llvm.noalias" in dict(mark.entries)}


class Callees:
    """One module's functions and globals, and summaries of the functions.

    `outer_width` is of `index` around the module. `outer` is that of the file, whose unknown ops may call into it.
    """

    def __init__(self, module: Op, outer_width: int = INDEX.width, outer: Callees | None = None) -> None:
        self.index_width = index_width(module, outer_width)
        # Such a view may reach any function here, through calls, branches or memory.
        self.overrides_strides: bool = (
            outer.overrides_strides if outer else any(map(may_override_strides, module.walk()))
        )
        ops = [op for block in module.regions[0].blocks for op in block.ops]
        self.graph: CallGraph = CallGraph(module, outer.graph if outer else module)
        self.functions = self.graph.functions
        self.globals = {symbol(op, "sym_name"): op for op in ops if op.name in interfaces.GLOBAL}
        self.summaries: dict[str, Summary] = {}

    def frozen(self) -> Callees:
        """The functions as they are now, whatever bodies they get later."""
        block = Block()
        block.ops = [
            Op(op.name, (), (), op.properties, op.regions, (), op.attributes) for op in members(self.graph.module)
        ]
        module = self.graph.module
        return Callees(Op(module.name, (), (), module.properties, [Region([block])]), self.index_width, self)

    def summary(self, call: Op) -> Summary:
        name = symbol(call, interfaces.DIRECT_CALL[call.name].symbol)
        if name not in self.summaries:
            self.summaries[name] = Summary(known=False)  # what a recursive call finds
            function = self.functions.get(name)
            if function is not None and function.regions[0].blocks and not may_be_replaced(function):
                self.summaries[name] = self._summarize(function)
        return self.summaries[name]

    def _summarize(self, function: Op) -> Summary:
        summary = Summary()
        arguments = {value: position for position, value in enumerate(function.regions[0].blocks[0].arguments)}
        for op in function.walk():
            info = OPS.get(op.name)
            if may_not_end(op):
                return Summary(known=False)
            if op.name in interfaces.DIRECT_CALL:
                inner = self.summary(op)
                if not inner.known:
                    return inner
                reads, writes = inner.reads, inner.writes
                summary.allocates |= inner.allocates
            elif op is function:
                continue
            elif info is None or info.effect is Effect.UNKNOWN or info.synchronizes:
                return Summary(known=False)
            else:
                reads, writes = set(info.reads), {*info.writes, *info.frees}
                summary.allocates |= info.allocates
            for places, into in ((reads, summary.reads), (writes, summary.writes)):
                for place in places:
                    if isinstance(place, str):
                        into.add(place)
                        continue
                    buffer = root(op.operands[place])
                    maker = buffer.owner.name if isinstance(buffer.owner, Op) else ""
                    if buffer in arguments:
                        into.add(arguments[buffer])
                    elif isinstance(buffer.owner, Op) and maker in interfaces.GET_GLOBAL:
                        into.add(symbol(buffer.owner, interfaces.GET_GLOBAL[maker].symbol))
                    elif maker not in interfaces.ALLOCATION:
                        return Summary(known=False)
        return summary


def may_not_end(op: Op) -> bool:
    """Whether the op's own control flow may go round for ever."""
    if op.name in interfaces.WHILE or (
        op.name in interfaces.FOR and op.regions[0].blocks[0].arguments[0].type != INDEX
    ):
        return True
    for region in op.regions:
        order = {block: position for position, block in enumerate(region.blocks)}
        if any(order[to] <= order[block] for block in order if block.ops for to in block.ops[-1].successors):
            return True
    return False
