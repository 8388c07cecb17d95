"""Indices in several dimensions. affine.linearize_index joins them, and affine.delinearize_index splits one."""

from __future__ import annotations

from dataclasses import replace

from eqopt.egraph import linear
from eqopt.egraph.describe import describe
from eqopt.egraph.heads import name_of, property_of, shape_of
from eqopt.egraph.terms import OpShape, Term, signed
from eqopt.frontend.attributes import DYNAMIC, integers_in, mixed
from eqopt.frontend.types import INDEX
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, Values, function

JOIN, SPLIT = "affine.linearize_index", "affine.delinearize_index"


def _op(context: Context, index: Term, *names: str) -> OpShape:
    if name_of(index.head) not in names or index.type != INDEX:
        raise NoAnswer(f"{describe(index)} is no index from an {' or '.join(names)}")
    return shape_of(context.terms, index)


@function("value -> list")
def joined(context: Context, index: Term) -> Values:
    """The indices that an affine.linearize_index joins."""
    _op(context, index, JOIN)
    sizes = integers_in(property_of(context.terms, index, "static_basis"))
    return index.kids[: len(index.kids) - sizes.count(DYNAMIC)]


@function("value -> value")
def split_from(context: Context, part: Term) -> Term:
    """The index that an affine.delinearize_index splits, given any of its results."""
    _op(context, part, SPLIT)
    return part.kids[0]


@function("value -> list")
def all_parts(context: Context, part: Term) -> Values:
    """The results of an affine.delinearize_index, given any of them."""
    terms, shape = context.terms, _op(context, part, SPLIT)
    heads = [terms.heads[replace(shape, result=number)] for number in range(len(shape.result_types))]
    return tuple(terms.op(head, INDEX, *part.kids) for head in heads)


@function("value -> list")
def basis(context: Context, index: Term) -> Values:
    """The sizes by which indices are joined or split. The outermost is left out, as it changes no result."""
    shape, sizes = _op(context, index, JOIN, SPLIT), property_of(context.terms, index, "static_basis")
    dynamic = iter(index.kids[len(index.kids) - integers_in(sizes).count(DYNAMIC) :])
    rank = len(joined(context, index) if shape.name == JOIN else shape.result_types)
    return context.terms.indices(mixed(sizes, dynamic)[len(integers_in(sizes)) - rank + 1 :])


@function("value -> truth")
def is_disjoint(context: Context, index: Term) -> Truth:
    """The affine.linearize_index promises that each index is within its size."""
    promised = "disjoint" in dict(_op(context, index, JOIN).properties)
    return promised or No(lambda: f"{describe(index)} is not marked disjoint")


@function("value -> value")
def as_affine(context: Context, index: Term) -> Term:
    """An affine.linearize_index, or one result of an affine.delinearize_index, as an affine expression."""
    terms, shape, strides = context.terms, _op(context, index, JOIN, SPLIT), [1]
    for size in map(signed, reversed(basis(context, index))):
        if size is None or not 0 < size * strides[0] < 1 << 31:
            raise NoAnswer(f"the basis of {describe(index)} is not made of small constants")
        strides.insert(0, size * strides[0])
    if shape.name == JOIN:
        return linear.total(terms, zip(index.kids, strides, strict=False))
    whole, position = index.kids[0], shape.result
    if position:
        whole = linear.divide(terms, "mod", whole, terms.index(strides[position - 1]))
    if position and strides[position - 1] == strides[position]:
        return terms.index(0)
    return linear.divide(terms, "floordiv", whole, terms.index(strides[position]))
