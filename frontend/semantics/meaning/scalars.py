"""Scalars, and the facts about an op that its meaning depends on."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any, Final, NamedTuple

from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.attributes import (
    INTEGER_PREDICATES,
    Attribute,
    DenseAttr,
    FlagsAttr,
    FloatAttr,
    IntegerAttr,
    OpaqueAttr,
)
from eqopt.frontend.ir.types import FloatType, IndexType, IntegerType, Type


class Poison(Enum):
    POISON = "poison"

    def __repr__(self) -> str:
        return "poison"

    __str__ = __repr__


POISON: Final = Poison.POISON
Scalar = int | Poison  # an unsigned bit pattern, for floats too
Function = Callable[..., Any]


class Undefined(Exception):
    """The program has undefined behaviour."""


class NoMeaning(Exception):
    """eqopt does not know what this op or type means."""


class Signature(NamedTuple):
    """An op without its operands. The types are element types."""

    name: str
    properties: Mapping[str, Attribute]
    operand_types: Sequence[Type]
    result_types: Sequence[Type]

    @property
    def flags(self) -> frozenset[str]:
        return flags_of(self.properties)

    @property
    def width(self) -> int:
        """Of the first operand."""
        return width_of(self.operand_types[0])

    @property
    def result_width(self) -> int:
        return width_of(self.result_types[0])

    def choice(self, key: str, names: Sequence[str]) -> str:
        """An enum property by name; the first if it is absent."""
        attribute = self.properties.get(key)
        if isinstance(attribute, OpaqueAttr):  # as in #index<cmp_predicate slt>
            return attribute.text.rstrip("> ").split()[-1]
        return names[attribute.value if isinstance(attribute, IntegerAttr) else 0]

    @property
    def integer_predicate(self) -> str:
        return self.choice(OPS[self.name].predicate, INTEGER_PREDICATES)

    @property
    def constant(self) -> int:
        match self.properties.get("value"):
            case IntegerAttr(value):
                return value & ((1 << self.result_width) - 1)
            case FloatAttr(bits) | DenseAttr((bits,)):
                return bits
        raise NoMeaning(f"the value of this {self.name} is not one number")


def flags_of(properties: Mapping[str, Attribute]) -> frozenset[str]:
    """Overflow and fast-math flags, and `exact`."""
    flags = frozenset(["exact"] if "isExact" in properties else [])
    return flags.union(*(attribute.flags for attribute in properties.values() if isinstance(attribute, FlagsAttr)))


def width_of(type_: Type) -> int:
    if isinstance(type_, IntegerType | IndexType | FloatType) and type_.width:
        return type_.width
    raise NoMeaning(f"arithmetic on {type_} is not modelled")


def signed(bits: int, width: int) -> int:
    return bits - (1 << width) if bits >> (width - 1) else bits


def strict(function: Function, signature: Signature) -> Function:
    """Makes a poison operand poison every result."""
    poisoned = POISON if len(signature.result_types) == 1 else (POISON,) * len(signature.result_types)
    if len(signature.operand_types) == 2:
        return lambda a, b: poisoned if a is POISON or b is POISON else function(a, b)
    return lambda *operands: poisoned if POISON in operands else function(*operands)
