"""A module under edit, with the steps that edits share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from eqopt.audit.semantics.scope import type_of_function
from eqopt.frontend.interfaces import FUNCTION, SYMBOL_TABLE
from eqopt.frontend.ir.attributes import ArrayAttr, DictAttr, FloatAttr, IntegerAttr, TypeAttr
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import FloatType, FunctionType, IndexType, IntegerType, Type
from eqopt.frontend.syntax.properties import i32_array

Changes = Iterator[Callable[[], None]]

# An edit lists the changes that it could make at one op, without making any. A change need not keep the program's
# meaning, nor even leave it valid: the verifier and the test judge the result.
Edit = Callable[["Draft", Op], Changes]


class Draft:
    """Its tables describe the module as it was before the change."""

    def __init__(self, module: Op) -> None:
        self.module = module
        self.ops = list(module.walk())
        self.block: dict[Op, Block] = {}
        self.region: dict[Op, Region] = {}
        self.parent: dict[Op, Op] = {}
        for op in self.ops:
            for region in op.regions:
                for block in region.blocks:
                    for child in block.ops:
                        self.block[child], self.region[child], self.parent[child] = block, region, op

    @cached_property
    def used(self) -> set[Value]:
        return {value for op in self.ops for value in op.operands}

    def function(self, op: Op) -> Op | None:
        """The function around an op."""
        around = self.parent.get(op)
        while around is not None and around.name not in FUNCTION:
            around = self.parent.get(around)
        return around

    def is_terminator(self, op: Op) -> bool:
        return self.block[op].ops[-1] is op and self.parent[op].name not in SYMBOL_TABLE

    def replace(self, replacements: dict[Value, Value]) -> None:
        for op in self.module.walk():
            op.operands = [replacements.get(value, value) for value in op.operands]

    def splice(self, op: Op, ops: Iterable[Op] = ()) -> None:
        """Puts `ops` in the place of `op`."""
        siblings = self.block[op].ops
        position = siblings.index(op)
        siblings[position : position + 1] = ops

    def unknown(self, function: Op, type_: Type) -> Value:
        """A new argument."""
        entry = function.regions[0].blocks[0]
        entry.arguments.append(Value(type_, None, entry))
        attributes = function.properties.get("arg_attrs")
        if isinstance(attributes, ArrayAttr):
            function.properties["arg_attrs"] = ArrayAttr((*attributes.items, DictAttr(())))
        retype(function)
        return entry.arguments[-1]

    def constant(self, function: Op, type_: Type, number: int) -> Value:
        """A new constant at the top of the function. For a float, `number` is its bits."""
        value = FloatAttr(number, type_) if isinstance(type_, FloatType) else IntegerAttr(number, type_)
        op = Op("arith.constant", (), [type_], {"value": value})
        function.regions[0].blocks[0].ops.insert(0, op)
        return op.results[0]


def is_scalar(type_: Type) -> bool:
    return isinstance(type_, IntegerType | IndexType | FloatType)


def blocks_of(op: Op) -> list[Block]:
    return [block for region in op.regions for block in region.blocks]


def retype(function: Op, results: Sequence[Type] | None = None) -> None:
    """Brings a function's type into line with its entry block."""
    inputs = tuple(value.type for value in function.regions[0].blocks[0].arguments)
    outputs = type_of_function(function).results if results is None else tuple(results)
    function.properties["function_type"] = TypeAttr(FunctionType(inputs, outputs))


def drop_entry(op: Op, key: str, position: int) -> None:
    """Removes one item of an array property, if the op has it."""
    array = op.properties.get(key)
    if isinstance(array, ArrayAttr):
        op.properties[key] = ArrayAttr(array.items[:position] + array.items[position + 1 :])


def set_segments(op: Op, groups: list[list[Value]]) -> None:
    op.operands = [value for group in groups for value in group]
    op.properties["operandSegmentSizes"] = i32_array([len(group) for group in groups])
