"""Ops on tensors and vectors as terms: their records, their sizes, and the bodies of those that have one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import cast

from eqopt.egraph.terms import UNIT, AffineSum, Attributes, Bound, OpShape, Shaped, Term, Terms, Values, linear, signed
from eqopt.frontend.interfaces import LINALG
from eqopt.frontend.ir.affine import AffineMap, Binary, Dim, Expr
from eqopt.frontend.ir.attributes import Attribute
from eqopt.frontend.ir.types import INDEX, TensorType, Type, VectorType

STRUCTURED = "linalg.structured"  # stands for linalg.generic and for each named op that abbreviates one
_SHAPED_LIKE = {"tensor.cast": 0, "tensor.insert": 1, "tensor.insert_slice": 1}  # the operand at this position


def attributes(terms: Terms, record: OpShape, yields: Sequence[Term] = ()) -> Attributes:
    """The record has result types only if there are several, so that it serves the op at every type."""
    number = terms.record_numbers.setdefault(record, len(terms.records))
    if number == len(terms.records):
        terms.records.append(record)
    head = STRUCTURED if record.name in LINALG else "attributes"
    return cast(Attributes, terms.op(head, UNIT, *yields, flags=number))


def op(
    terms: Terms,
    name: str,
    type_: Type,
    operands: Sequence[Term],
    properties: Mapping[str, Attribute] | None = None,
    yields: Sequence[Term] = (),
) -> Shaped:
    """An op with one result. Nothing checks that it is valid."""
    record = OpShape(name, tuple(sorted((properties or {}).items())), (), (), 0)
    return cast(Shaped, terms.op(name, type_, attributes(terms, record, yields), *operands))


def results(terms: Terms, op: Shaped) -> Values:
    """All those of the op that gives this one."""
    record = terms.records[op.attributes.flags]
    siblings = [
        attributes(terms, replace(record, result=k), op.attributes.yields) for k in range(len(record.result_types))
    ]
    return tuple(
        terms.op(op.head, type_, each, *op.operands) for each, type_ in zip(siblings, record.result_types, strict=True)
    ) or (op,)


def dimensions(value: Term) -> tuple[int | None, ...]:
    """As its type gives them. A scalar has none."""
    return (value.type.shape or ()) if isinstance(value.type, TensorType | VectorType) else ()


def sizes(terms: Terms, value: Term) -> Values:
    """As index values: a constant, or else a `tensor.dim`."""
    return tuple(
        op(terms, "tensor.dim", INDEX, (value, terms.index(axis))) if size is None else terms.index(size)
        for axis, size in enumerate(dimensions(value))
    )


def is_size_of_op(term: Term) -> bool:
    """Such a size is priced a little higher: the op goes only once each of its sizes is asked of its operands."""
    return isinstance(term, Shaped) and term.head == "tensor.dim" and isinstance(term.source.plain, Shaped)


def origin_of_size(terms: Terms, size: Term) -> Term:
    """A `tensor.dim`, past the ops that have the shape of an operand. Any other value is its own origin."""
    if not (isinstance(size, Shaped) and size.head == "tensor.dim"):
        return size
    value, axis = size.source.plain, signed(size.operands[1])
    if axis is None or not 0 <= axis < len(dimensions(value)):
        return size
    while isinstance(value, Shaped) and dimensions(value)[axis] is None:
        if value.head == "tensor.empty":
            return value.operands[dimensions(value)[:axis].count(None)]
        position = -1 if value.attributes.head == STRUCTURED else _SHAPED_LIKE.get(value.head)
        if position is None or terms.records[value.attributes.flags].result_types:
            break
        value = value.operands[position].plain
    return sizes(terms, value)[axis]


def conformed(terms: Terms, value: Term, wanted: Type) -> Term:
    """A tensor whose type knows more of its sizes than is wanted, or fewer, is cast."""
    ours = value.type
    if ours == wanted or not (isinstance(ours, TensorType) and isinstance(wanted, TensorType)):
        return value
    if ours.shape is None or wanted.shape is None or ours.encoding or wanted.encoding or ours.element != wanted.element:
        return value
    pairs = list(zip(ours.shape, wanted.shape, strict=False))
    fits = len(ours.shape) == len(wanted.shape) and all(a == b or None in (a, b) for a, b in pairs)
    return op(terms, "tensor.cast", wanted, [value]) if fits else value


def element(terms: Terms, position: int, type_: Type) -> Term:
    return terms.op("body.element", type_, flags=position)


def index(terms: Terms, loop: int) -> Term:
    return terms.op("body.index", INDEX, flags=loop)


def bound_in(values: Iterable[Term]) -> list[Term]:
    """The parts that have a value only inside the body, each once."""
    found = [value for value in dict.fromkeys(values) if value.is_bound]
    seen = set(found)
    for value in found:  # grows
        fresh = [kid for kid in dict.fromkeys(value.kids) if kid.is_bound and kid not in seen]
        seen.update(fresh)
        found += fresh
    return found


def applied(terms: Terms, values: Sequence[Term], elements: Sequence[Term], indices: Sequence[Term]) -> Values:
    """Parts of a body, given these elements and indices. Raises LookupError if one is missing or of another type."""
    done: dict[Term, Term] = {}

    def apply(term: Term) -> Term:
        if not term.is_bound:
            return term
        if term not in done:
            if isinstance(term, Bound):
                done[term] = (indices if term.head == "body.index" else elements)[term.flags]
                if done[term].type != term.type:
                    raise LookupError(term)
            else:
                done[term] = linear.rebuild(terms, term, [apply(kid) for kid in term.kids])
        return done[term]

    return tuple(map(apply, values))


def subscripts(terms: Terms, map_: AffineMap) -> Values:
    """An indexing map, as values of the loops' indices."""
    indices = [index(terms, loop) for loop in range(map_.dims)]
    return tuple(linear.from_expression(terms, result, indices, ()) for result in map_.results)


def indexing_map(values: Sequence[Term], loops: int) -> AffineMap:
    """The reverse. Raises LookupError unless the values are affine in those indices alone."""

    def expression(term: Term) -> Expr:
        if (number := signed(term)) is not None:
            return number
        if term.head == "body.index" and term.flags < loops:
            return Dim(term.flags)
        if isinstance(term, AffineSum):
            addends = [
                expression(x) if factor == 1 else Binary("*", expression(x), factor) for x, factor in term.addends
            ]
            return reduce(lambda left, right: Binary("+", left, right), addends + [term.constant] * bool(term.constant))
        if term.head in linear.AFFINE and (signed(term.kids[1]) or 0) > 0:
            return Binary(term.head.removeprefix("affine."), *map(expression, term.kids))
        raise LookupError(term)

    return AffineMap(loops, 0, tuple(map(expression, values)))
