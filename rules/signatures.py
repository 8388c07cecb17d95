"""The types that ops take and give, derived from their records. Within one op, equal letters are equal types."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from eqopt.egraph.terms.heads import PREDICATES
from eqopt.frontend.interfaces import ELEMENTWISE
from eqopt.frontend.ir.constraints import FIXED
from eqopt.frontend.ir.floats import FLOAT_TYPES
from eqopt.frontend.ir.types import (
    I1,
    INDEX,
    FloatType,
    IndexType,
    IntegerType,
    Type,
    bit_width,
    element_of,
    with_element,
)
from eqopt.frontend.syntax.opinfo import OpInfo, Slot

# A family is a set of these words. "bool" is i1, and "int" the wider integers.
Family = frozenset[str]
FIXED_INTEGER = frozenset(["bool", "int"])
INTEGER = FIXED_INTEGER | {"index"}
FLOAT = frozenset(["float"])
NUMBER = INTEGER | FLOAT
ANY = NUMBER | {"other"}
BOOL = frozenset(["bool"])
FAMILIES = {"int": INTEGER, "float": FLOAT, "number": NUMBER, "any": ANY}


def family_of(type_: Type) -> str:
    element = element_of(type_)
    if isinstance(element, IntegerType):
        return "bool" if element == I1 else "int"
    return "index" if isinstance(element, IndexType) else "float" if isinstance(element, FloatType) else "other"


def named_type(word: str) -> Type | None:
    """The scalar type for a word such as `i32`."""
    if re.fullmatch(r"i[1-9]\d{0,3}", word):
        return IntegerType(int(word[1:]))
    return {"bool": I1, "index": INDEX, **FLOAT_TYPES}.get(word)


@dataclass(frozen=True)
class Signature:
    operands: str
    result: str
    families: dict[str, Family | Type]  # a Type fixes the element
    relation: str | None = None  # between the first operand and the result; see `related`
    commutative: bool = False

    def accepts(self, operands: Sequence[Type], result: Type) -> bool:
        found: dict[str, Type] = {}
        for letter, type_ in zip(self.operands + self.result, [*operands, result], strict=True):
            if found.setdefault(letter, type_) != type_ or not admits(self.families[letter], type_):
                return False
            # A select's condition may be one bit for a whole vector.
            if with_element(result, element_of(type_)) != type_ and (letter, type_) != ("c", I1):
                return False
        return self.relation is None or related(self.relation, operands[0], result)


def admits(family: Family | Type, type_: Type) -> bool:
    return element_of(type_) == family if isinstance(family, Type) else family_of(type_) in family


def related(relation: str, source: Type, result: Type) -> bool:
    if relation == "index":
        return (family_of(source) == "index") != (family_of(result) == "index")
    before, after = bit_width(source) or 0, bit_width(result) or 0
    return {"wider": after > before, "narrower": after < before, "as wide": after == before}[relation]


_FAMILIES: dict[str, Family | Type] = {
    "IntLike": INTEGER, "FixedIntLike": FIXED_INTEGER, "FloatLike": FLOAT, "index": INDEX,
    "i1": I1, "bool": I1, "BoolLike": I1,
}  # fmt: skip
_CAST_FAMILIES = {"index": INTEGER, "as wide": FIXED_INTEGER | FLOAT}


def _derived(info: OpInfo, result: Slot) -> Signature:
    slots = {slot.name: slot for slot in info.operand_slots + info.result_slots}
    letters: dict[object, str] = {}
    families: dict[str, Family | Type] = {}

    def letter(slot: Slot) -> str:
        slot = slots[slot.source] if slot.constraint == "same" else slot
        key = FIXED.get(slot.constraint, slot)
        found = "c" if slot.constraint == "BoolLike" else letters.setdefault(key, "abdefg"[len(letters)])
        families[found] = _FAMILIES.get(slot.constraint) or _CAST_FAMILIES.get(info.cast, ANY)
        return found

    operands = "".join(map(letter, info.operand_slots))
    return Signature(operands, letter(result), families, info.cast or None, info.commutative)


SIGNATURES = {
    f"{name}<{number}>" if len(info.result_slots) > 1 else name: _derived(info, result)
    for name, info in ELEMENTWISE.items()
    for number, result in enumerate(info.result_slots)
} | {
    # The parts of an affine map are ops only in the e-graph.
    f"affine.{name}": Signature("aa", "a", {"a": INDEX}, commutative=name == "mul")
    for name in ("mul", "floordiv", "ceildiv", "mod")
}
COMMUTATIVE_PREDICATES = [
    f"{name}<{word}>"
    for name, words in PREDICATES.items()
    for word in ("eq", "ne", "oeq", "one", "ueq", "une", "ord", "uno")
    if word in words
]
