"""Pure ops as heads and flags.

A head is an op's name with its predicate or result number, as in `arith.cmpi<slt>`. An op with any other
attribute gets a numbered head, `memref.subview#3`, which no pattern matches, so the attribute survives.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from eqopt.egraph.terms import OpShape, Pure, Shaped, Term, Terms
from eqopt.frontend.interfaces import COMPARISON, ELEMENTWISE, GET_GLOBAL, meaning
from eqopt.frontend.ir.attributes import FLAGS as FLAG_NAMES
from eqopt.frontend.ir.attributes import Attribute, FlagsAttr, SymbolRefAttr, UnitAttr
from eqopt.frontend.ir.constraints import DERIVED
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import Type, bit_width

OVERFLOW_FLAGS, FLOAT_FLAGS = FLAG_NAMES["overflow"], FLAG_NAMES["fastmath"]
FLAGS = {name: 1 << bit for bit, name in enumerate((*OVERFLOW_FLAGS, "exact", *FLOAT_FLAGS))}
FLAGS["fast"] = sum(FLAGS[name] for name in FLOAT_FLAGS)

PREDICATES = {name: info.kinds[info.predicate].words for name, info in COMPARISON.items()}
TWO_RESULTS = {name: info for name, info in ELEMENTWISE.items() if len(info.result_slots) == 2}
_CONVERSIONS = meaning("convert")
_PREDICATE_WORDS = {name: {value: word for word, value in words.items()} for name, words in PREDICATES.items()}


def head_of(terms: Terms, op: Op, result: int, may_trap: bool, opaque: bool = False) -> tuple[str, int]:
    head, flags, others = op.name, 0, []
    for key, value in op.properties.items():
        if isinstance(value, FlagsAttr) and key in ("overflowFlags", "fastmath"):
            flags |= sum(FLAGS[flag] for flag in value.flags)
        elif key == "isExact":
            flags |= FLAGS["exact"]
        elif op.name in PREDICATES and value in _PREDICATE_WORDS[op.name]:
            head += f"<{_PREDICATE_WORDS[op.name][value]}>"
        else:
            others.append((key, value))
    if op.name in TWO_RESULTS:
        head += f"<{result}>"
    opaque = opaque or bool(others or op.attributes) or may_trap or _may_round(op)
    if not opaque and (len(op.results) == 1 or op.name in TWO_RESULTS):
        return head, flags
    types = tuple(value.type for value in op.results)
    shape = OpShape(op.name, tuple(op.properties.items()), tuple(op.attributes.items()), types, result)
    return _numbered(terms, shape, may_trap), 0


def _numbered(terms: Terms, shape: OpShape, may_trap: bool) -> str:
    head = terms.heads.setdefault(shape, f"{shape.name}#{len(terms.heads)}{'!' if may_trap else ''}")
    terms.shapes[head] = shape
    return head


def term_for(terms: Terms, shape: OpShape, operands: Sequence[Term]) -> Term:
    """The result of an op that has properties and cannot trap."""
    return terms.op(_numbered(terms, shape, False), shape.result_types[shape.result], *operands)


def _may_round(op: Op) -> bool:
    """Rules take arith.extf to be exact, but f8E5M2 does not hold every f6E2M3FN, nor f16 every f8E8M0FNU."""
    if op.name not in _CONVERSIONS or _CONVERSIONS[op.name].cast != "wider":
        return False
    return (bit_width(op.operands[0].type) or 0) < 16 and (bit_width(op.results[0].type) or 0) < 32


def shape_of(terms: Terms, term: Term) -> OpShape:
    """The op that computes a term."""
    if isinstance(term, Shaped):
        record = terms.records[term.attributes.flags]
        return record if record.result_types else replace(record, result_types=(term.type,))
    if term.head in terms.shapes:
        return terms.shapes[term.head]
    name, properties, result = split(term.head, term.flags)
    types = result_types(name, term.source.type) if name in TWO_RESULTS and isinstance(term, Pure) else (term.type,)
    return OpShape(name, properties, (), types, result)


def property_of(terms: Terms, term: Term, key: str) -> Attribute | None:
    """Of the op that computes a term."""
    return dict(shape_of(terms, term).properties).get(key)


def global_name(terms: Terms, term: Term) -> str | None:
    info = GET_GLOBAL.get(name_of(term.head))
    name = property_of(terms, term, info.symbol) if info else None
    return "::".join(name.path) if isinstance(name, SymbolRefAttr) else None


def result_types(name: str, operand: Type) -> tuple[Type, Type]:
    """Of an op with two results."""
    return operand, DERIVED[TWO_RESULTS[name].result_slots[1].constraint](operand)


def name_of(head: str) -> str:
    return head.partition("#")[0].partition("<")[0]


@cache
def split(head: str, flags: int) -> tuple[str, tuple[tuple[str, Attribute], ...], int]:
    """The name, properties and result number for which a plain head and its flags stand."""
    name, _, detail = head.removesuffix(">").partition("<")
    properties: dict[str, Attribute] = {}
    if name in PREDICATES:
        properties[COMPARISON[name].predicate] = PREDICATES[name][detail]
    for key, kind, names in (("overflowFlags", "overflow", OVERFLOW_FLAGS), ("fastmath", "fastmath", FLOAT_FLAGS)):
        if chosen := frozenset(flag for flag in names if flags & FLAGS[flag]):
            properties[key] = FlagsAttr(kind, chosen)
    if flags & FLAGS["exact"]:
        properties["isExact"] = UnitAttr()
    return name, tuple(properties.items()), int(detail) if name in TWO_RESULTS else 0
