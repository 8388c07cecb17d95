"""The types that ops take and give. Within one op, equal letters are equal types."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from eqopt.frontend.floats import FLOAT_TYPES
from eqopt.frontend.types import (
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


def _table() -> dict[str, Signature]:
    table: dict[str, Signature] = {}

    def add(dialect: str, names: str, form: str, relation: str | None = None, **families: Family | Type) -> None:
        operands, result = form.split(">")
        for name in names.split():
            signature = Signature(operands, result, families, relation, commutative=name.endswith("*"))
            table[f"{dialect}.{name.rstrip('*')}"] = signature

    # A star marks a commutative op.
    add("arith", "addi* muli* andi* ori* xori* minsi* maxsi* minui* maxui* subi shli shrsi shrui", "aa>a", a=INTEGER)
    add("arith", "divsi divui remsi remui ceildivsi ceildivui floordivsi", "aa>a", a=INTEGER)
    add("arith", "addui_extended<0>* mulsi_extended<0>* mului_extended<0>*", "aa>a", a=INTEGER)
    add("arith", "mulsi_extended<1>* mului_extended<1>*", "aa>a", a=INTEGER)
    add("arith", "addui_extended<1>* cmpi", "aa>b", a=INTEGER, b=I1)
    add("arith", "addf* mulf* minimumf* maximumf* subf divf remf minnumf maxnumf", "aa>a", a=FLOAT)
    add("arith", "negf", "a>a", a=FLOAT)
    add("arith", "cmpf", "aa>b", a=FLOAT, b=I1)
    add("arith", "select", "caa>a", a=ANY, c=I1)
    add("arith", "extsi extui", "a>b", "wider", a=FIXED_INTEGER, b=FIXED_INTEGER)
    add("arith", "trunci", "a>b", "narrower", a=FIXED_INTEGER, b=FIXED_INTEGER)
    add("arith", "extf", "a>b", "wider", a=FLOAT, b=FLOAT)
    add("arith", "truncf", "a>b", "narrower", a=FLOAT, b=FLOAT)
    add("arith", "sitofp uitofp", "a>b", a=FIXED_INTEGER, b=FLOAT)
    add("arith", "fptosi fptoui", "a>b", a=FLOAT, b=FIXED_INTEGER)
    add("arith", "index_cast index_castui", "a>b", "index", a=INTEGER, b=INTEGER)
    add("arith", "bitcast", "a>b", "as wide", a=FIXED_INTEGER | FLOAT, b=FIXED_INTEGER | FLOAT)
    add("index", "add* mul* and* or* xor* mins* maxs* minu* maxu* sub shl shrs shru", "aa>a", a=INDEX)
    add("index", "divs divu rems remu ceildivs ceildivu floordivs", "aa>a", a=INDEX)
    add("index", "cmp", "aa>b", a=INDEX, b=I1)
    add("index", "casts castu", "a>b", "index", a=INTEGER, b=INTEGER)
    add("affine", "mul* floordiv ceildiv mod", "aa>a", a=INDEX)
    add("math", "absi ctlz cttz ctpop", "a>a", a=INTEGER)
    add("math", "ipowi", "aa>a", a=INTEGER)
    add("math", "absf ceil floor round roundeven trunc sqrt rsqrt cbrt exp exp2 expm1 erf erfc", "a>a", a=FLOAT)
    add("math", "log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", "a>a", a=FLOAT)
    add("math", "powf atan2 copysign", "aa>a", a=FLOAT)
    add("math", "fma clampf", "aaa>a", a=FLOAT)
    add("math", "fpowi", "ab>a", a=FLOAT, b=INTEGER)
    add("math", "isnan isinf isfinite isnormal", "a>b", a=FLOAT, b=I1)
    add("ub", "poison", ">a", a=ANY)
    return table


SIGNATURES = _table()
COMMUTATIVE_PREDICATES = [
    *(f"{name}<{word}>" for name in ("arith.cmpi", "index.cmp") for word in ("eq", "ne")),
    *(f"arith.cmpf<{word}>" for word in ("oeq", "one", "ueq", "une", "ord", "uno")),
]
