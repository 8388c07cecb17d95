"""IR to MLIR text."""

from __future__ import annotations

from eqopt.frontend.dialects import OPS
from eqopt.frontend.dialects.builtin import METADATA
from eqopt.frontend.errors import Invalid
from eqopt.frontend.ir.attributes import spell_dictionary
from eqopt.frontend.ir.literals import quote
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import FunctionType
from eqopt.frontend.limits import room_to_nest
from eqopt.frontend.syntax.formats import View, compiled
from eqopt.frontend.syntax.names import Names
from eqopt.frontend.syntax.opinfo import OpInfo

_INDENT = "  "


def print_module(module: Op, *, generic: bool = False, exact: bool = False) -> str:
    """The text of a whole file.

    Reading `%m[%j, %i]` numbers the operands of an affine access afresh. With `exact`, an access
    that this would change, though never in meaning, is written in generic form instead.
    """
    metadata = module.properties.get(METADATA)
    if metadata is not None:
        properties = {name: value for name, value in module.properties.items() if name != METADATA}
        location, module = module.location, Op(module.name, (), (), properties, module.regions, (), module.attributes)
        module.location = location
    with room_to_nest():
        text = Printer(generic, exact).op(module)
    return f"{text}\n" if metadata is None else f"{text}\n\n{metadata}\n"


class Printer:
    def __init__(self, generic: bool = False, exact: bool = False) -> None:
        self.generic = generic
        self.exact = exact
        self.names = Names()
        self.indent = ""
        self._parent: str | None = None  # the enclosing op; empty if that is in generic form
        self._mark = 0  # how many names were in scope at the start of the current op

    def values(self, values: list[Value]) -> str:
        known = self.names.of
        return ", ".join([known.get(value) or self.names.use(value) for value in values])

    def op(self, op: Op) -> str:
        info = OPS.get(op.name)
        parent, mark = self._parent, self._mark
        self._mark = len(self.names.scope)
        if parent is None or (info and info.isolated):
            self.names.restart(op)
        text = None if info is None or self.generic else self._custom(op, info)
        if text is None:
            self._parent = ""
            text = self._generic(op, info)
        self._parent, self._mark = parent, mark
        if op.results:
            text = f"{self.names.define_results(op.results)} = {text}"
        return f"{text} {op.location}" if op.location else text

    def _custom(self, op: Op, info: OpInfo) -> str | None:
        if info.has_custom_form and not info.has_custom_form(op):
            return None
        name = op.name
        if (self._parent, name) in (("func.func", "func.return"), (None, "builtin.module")):
            name = name.partition(".")[2]
        self._parent = op.name
        try:
            return name + compiled(info).write(View(op, info.groups(op), self))
        except Invalid:
            self.names.release(self._mark)
            return None

    def _generic(self, op: Op, info: OpInfo | None) -> str:
        text = f"{quote(op.name)}({self.values(op.operands)})"
        if op.successors:
            text += f"[{', '.join(map(self.names.block, op.successors))}]"
        attributes = op.attributes
        if info and info.properties_in_dictionary:
            attributes = attributes | op.properties
        elif op.properties:
            text += f" <{spell_dictionary(sorted(op.properties.items()))}>"
        if op.regions:
            text += f" ({', '.join([self.region(region) for region in op.regions])})"
        if attributes:
            text += f" {spell_dictionary(sorted(attributes.items()))}"
        inputs, results = (tuple(value.type for value in values) for values in (op.operands, op.results))
        return f"{text} : {FunctionType(inputs, results)}"

    def region(self, region: Region, info: OpInfo | None = None, declared: bool = False) -> str:
        """`info` is the op's if it is in custom form, and `declared` says that it wrote the entry's arguments."""
        outer = self.indent
        self.indent = inner = outer + _INDENT
        self.names.name_blocks(region)
        lines = ["{"]
        for block in region.blocks:
            ops = block.ops
            if block is not region.blocks[0] or (not declared and (block.arguments or not (ops or info))):
                lines.append(outer + self._label(block))
            if info and info.implicit_terminator and _goes_without_saying(ops, info.implicit_terminator):
                ops = ops[:-1]
            lines += [inner + self.op(op) for op in ops]
        lines.append(outer + "}")
        self.indent = outer
        self.names.release(self._mark)
        return "\n".join(lines)

    def _label(self, block: Block) -> str:
        arguments = ", ".join(
            f"{self.names.define(value)}: {value.type} {value.location or ''}".rstrip() for value in block.arguments
        )
        return f"{self.names.block(block)}({arguments}):" if arguments else f"{self.names.block(block)}:"


def _goes_without_saying(ops: list[Op], terminator: str) -> bool:
    if not ops or ops[-1].name != terminator:
        return False
    last = ops[-1]
    holds_ops = any(block.ops for region in last.regions for block in region.blocks)
    return not (last.operands or last.attributes or last.location or holds_ops)
