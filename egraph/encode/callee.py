"""The function that a call runs, as fresh terms and as facts for the guards of a rule."""

from __future__ import annotations

from functools import cached_property

from eqopt.egraph.encode import storage
from eqopt.egraph.encode.call_graph import makes_descriptor
from eqopt.egraph.encode.encoder import Encoder, Needs
from eqopt.egraph.encode.program import Program
from eqopt.egraph.terms import BasicBlock, BlockList, Do, Term, Values, statements
from eqopt.frontend.dialects import OPS
from eqopt.frontend.interfaces import RETURN
from eqopt.frontend.ir.attributes import ArrayAttr, DictAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.symbols import symbol_of


def fresh_blocks(program: Program, function: Op, weight: float = 1.0) -> list[BasicBlock]:
    """A copy of the body that may stand anywhere: its parameters are plain names, and each assumption is pinned."""
    copy, size = function.clone(), program.size
    pinned = {op for op in copy.walk() if (op.name in OPS and OPS[op.name].assumes) or makes_descriptor(op)}
    encoder = Encoder(program, Needs(), pinned)
    encoder.weight = weight
    program.buffers.update(storage.buffers(copy))
    region = encoder.region(copy.regions[0], copy)
    program.size = size
    assert isinstance(region, BlockList)
    return [block for block in statements(region.blocks) if isinstance(block, BasicBlock)]


class Callee:
    """rules/primitives/fields.py says what each field means."""

    def __init__(self, program: Program, call: Op, function: Op, weight: float) -> None:
        self.program, self.call, self.function, self.weight = program, call, function, weight
        self.graph = graph = program.callees.graph
        outline, blocks = graph.outline(function), function.regions[0].blocks
        self.has_final_body = graph.final_callee(call) is not None
        self.is_one_block = len(blocks) == 1 and blocks[0].ops[-1].name in RETURN
        self.op_count = outline.size
        self.uses_stack = outline.uses_stack
        self.needs_affine_scope = outline.needs_affine_scope
        self.dialects = tuple(sorted({name.partition(".")[0] for name in outline.opcodes}))

    def __str__(self) -> str:
        return f"@{symbol_of(self.function)}"

    @property
    def is_recursive(self) -> bool:
        return self.graph.is_recursive(self.function)

    @property
    def expanded_op_count(self) -> int:
        return self.graph.expanded_size(self.function)

    @property
    def has_one_use(self) -> bool:
        return self.graph.uses[self.function] == 1 and self.graph.is_only_called(self.function)

    @property
    def marks(self) -> tuple[str, ...]:
        ops = self.function, self.call
        return (
            *(name for op in ops for name in op.attributes),
            *("no_inline" for op in ops if "no_inline" in op.properties),
        )

    @property
    def signature_dialects(self) -> tuple[str, ...]:
        lists = [op.properties.get(key) for op in (self.function, self.call) for key in ("arg_attrs", "res_attrs")]
        marks = [item for each in lists if isinstance(each, ArrayAttr) for item in each.items]
        return tuple(name.partition(".")[0] for each in marks if isinstance(each, DictAttr) for name, _ in each.entries)

    @cached_property
    def _blocks(self) -> list[BasicBlock]:
        return fresh_blocks(self.program, self.function, self.weight) if self.function.regions[0].blocks else []

    @property
    def parameters(self) -> Values | None:
        return self._blocks[0].parameters if self._blocks else None

    @property
    def body(self) -> Term | None:
        return self.program.terms.sequence(list(statements(self._blocks[0].body))[:-1]) if self._blocks else None

    @property
    def yields(self) -> Values | None:
        exits = (each for block in self._blocks for each in statements(block.body) if each.head in RETURN)
        return next((each.operands for each in exits if isinstance(each, Do)), None)
