"""The functions and globals of a module."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property

from eqopt.audit.semantics.constants import Element, elements_of
from eqopt.frontend.interfaces import FUNCTION, SYMBOL_TABLE, SYMBOL_USER
from eqopt.frontend.ir.attributes import (
    ArrayAttr,
    DictAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
)
from eqopt.frontend.ir.linkage import may_be_replaced
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.symbols import symbol_of as symbol_of
from eqopt.frontend.ir.types import FunctionType, MemRefType
from eqopt.frontend.semantics.meaning import NoMeaning


def is_private(op: Op) -> bool:
    return op.properties.get("sym_visibility") == StringAttr("private")


def has_body(op: Op) -> bool:
    return op.name in FUNCTION and bool(op.regions[0].blocks)


def has_final_body(op: Op) -> bool:
    """A body that the linker may replace says nothing about a call."""
    return has_body(op) and not may_be_replaced(op)


def type_of_function(function: Op) -> FunctionType:
    attribute = function.properties["function_type"]
    assert isinstance(attribute, TypeAttr) and isinstance(attribute.type, FunctionType)
    return attribute.type


def type_of_global(op: Op) -> MemRefType:
    attribute = op.properties["type"]
    assert isinstance(attribute, TypeAttr) and isinstance(attribute.type, MemRefType)
    return attribute.type


def initial_contents(global_: Op) -> list[Element] | None:
    """None unless they are written out as numbers, for a buffer with the identity layout."""
    initial, type_ = global_.properties.get("initial_value"), type_of_global(global_)
    if type_.layout is not None or ("constant" in global_.properties and may_be_replaced(global_)):
        return None
    sizes = [size or 0 for size in type_.shape or ()]
    items = elements_of(initial, sizes, type_.element)
    return None if items is None else list(items) * (math.prod(sizes) if len(items) == 1 else 1)


NO_ALIASES = "arguments do not alias"  # as a bound on a proof


def aliasable_arguments(function: Op) -> list[int]:
    """The positions of the memrefs that are not marked `llvm.noalias`."""
    attributes, types = function.properties.get("arg_attrs"), type_of_function(function).inputs
    items = attributes.items if isinstance(attributes, ArrayAttr) else ()
    marked = {k for k, item in enumerate(items) if isinstance(item, DictAttr) and "llvm.noalias" in dict(item.entries)}
    return [k for k, type_ in enumerate(types) if isinstance(type_, MemRefType) and k not in marked]


def referent(op: Op) -> str | None:
    """The symbol that the op uses."""
    reference = op.properties.get(SYMBOL_USER[op.name].symbol) if op.name in SYMBOL_USER else None
    return "::".join(reference.path) if isinstance(reference, SymbolRefAttr) else None


class Scope:
    """One module's symbol table. A nested module has its own."""

    def __init__(self, module: Op, prefix: str = "") -> None:
        self.module, self.prefix = module, prefix
        self.ops = [op for block in module.regions[0].blocks for op in block.ops]
        self.symbols = {name: op for op in self.ops if (name := symbol_of(op)) is not None}

    def walk(self) -> Iterator[Scope]:
        """This scope and those in it. A nested module with no name goes by its number."""
        yield self
        for k, op in enumerate(op for op in self.ops if op.name in SYMBOL_TABLE):
            yield from Scope(op, f"{self.prefix}{symbol_of(op) or k}::").walk()

    @cached_property
    def users(self) -> dict[Value, list[Op]]:
        found: dict[Value, list[Op]] = {}
        for op in self.module.walk():
            for operand in op.operands:
                found.setdefault(operand, []).append(op)
        return found

    def find(self, name: str | None) -> Op:
        if name not in self.symbols:
            raise NoMeaning(f"@{name} is not defined in this module")
        return self.symbols[name]

    def reached(self, function: Op) -> list[Op]:
        """The ops of a function, and of the functions and globals that it may come to use."""
        ops, pending, seen = [], [function], {function}
        while pending:
            for op in pending.pop().walk():
                ops.append(op)
                target = self.symbols.get(referent(op) or "")
                if target is not None and target not in seen:
                    seen.add(target)
                    pending.append(target)
        return ops
