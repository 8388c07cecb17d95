"""Views of views."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqopt.egraph.describe import describe
from eqopt.egraph.heads import name_of, property_of, shape_of, term_for
from eqopt.egraph.terms import Term
from eqopt.frontend.affine import AffineMap, Dim
from eqopt.frontend.attributes import AffineMapAttr, ArrayAttr, Attribute, IntegerAttr, integers_in
from eqopt.frontend.dialects import OPS
from eqopt.frontend.dialects.memref_views import offset_and_strides, require_compatible
from eqopt.frontend.errors import Invalid
from eqopt.frontend.ir import Op, Value
from eqopt.frontend.properties import narrow
from eqopt.frontend.types import I64, MemRefType
from eqopt.frontend.verifier import Context as Verifier
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, function

_RESHAPES = ("memref.collapse_shape", "memref.expand_shape")
_ON_ONE_BASE = ("memref.cast", "memref.subview", "memref.reinterpret_cast", "memref.transpose", *_RESHAPES)


def _type(memref: Term) -> MemRefType:
    if not isinstance(memref.type, MemRefType):
        raise NoAnswer(f"{describe(memref)} is no memref")
    return memref.type


def _source(view: Term) -> Term:
    info = OPS.get(name_of(view.head))
    if info is None or info.view_of != 0:
        raise NoAnswer(f"{describe(view)} is no view")
    return view.kids[0]


@function("value value -> value")
def taken_of(context: Context, view: Term, memref: Term) -> Term:
    """The same view, with the same type, of another memref."""
    return view if memref is _source(view) else context.terms.like(view, (memref, *view.kids[1:]))


@function("value value -> truth")
def may_take(context: Context, view: Term, memref: Term) -> Truth:
    """The memref.cast, memref.subview or memref.view is valid on this memref too, with the type that it has."""
    name, types = name_of(view.head), [_type(each) for each in (view, _source(view), memref)]
    if name == "memref.cast":
        if types[0] != types[2] and any(isinstance(each.layout, AffineMapAttr) for each in types):
            raise NoAnswer("a layout is an affine map")
    elif name not in ("memref.subview", "memref.view"):
        return No(lambda: f"the type of {describe(view)} follows from the sizes of its source")
    elif types[1].layout != types[2].layout or offset_and_strides(types[1]) != offset_and_strides(types[2]):
        return No(lambda: f"{types[1]} and {types[2]} are laid out differently")
    shape, operands = shape_of(context.terms, view), taken_of(context, view, memref).kids
    op = Op(name, [Value(each.type, None, None) for each in operands], shape.result_types, dict(shape.properties))
    verify = OPS[name].verify
    assert verify is not None
    try:
        verify(op, Verifier())
    except Invalid as error:  # for these ops the verifier is as strict as MLIR's
        complaint = f"{name} {error}"
        return No(lambda: complaint)
    return True


@function("value value -> truth")
def shapes_agree(context: Context, first: Term, second: Term) -> Truth:
    """The types of the two memrefs allow them one shape."""
    try:
        require_compatible(Value(first.type, None, None), Value(second.type, None, None))
    except Invalid:
        return No(lambda: f"{first.type} and {second.type} differ in shape")
    return True


@function("value -> truth")
def is_reinterpreted(context: Context, view: Term) -> bool:
    """It is a memref.reinterpret_cast, which takes nothing but the base from its source."""
    return name_of(view.head) == "memref.reinterpret_cast"


@function("value -> truth")
def keeps_base(context: Context, view: Term) -> Truth:
    """The view counts its offset from the same address, in the same memory space, as its source."""
    return name_of(view.head) in _ON_ONE_BASE or No(lambda: f"{describe(view)} may have a base of its own")


@function("value value -> value")
def composed(context: Context, outer: Term, inner: Term) -> Term:
    """One view for two: of transposes, of like alignments, or of collapses or expansions with the plain layout."""
    terms, name, memref = context.terms, name_of(outer.head), _source(inner)
    shape = shape_of(terms, outer)
    properties = dict(shape.properties)
    if name != name_of(inner.head):
        raise NoAnswer(f"{describe(outer)} and its source are different kinds of view")
    if name == "memref.assume_alignment" and property_of(terms, inner, "alignment") == properties["alignment"]:
        return inner
    if name == "memref.transpose":
        first, second = (_order(property_of(terms, each, "permutation")) for each in (inner, outer))
        properties["permutation"] = AffineMapAttr(AffineMap(len(first), 0, tuple(Dim(first[k]) for k in second)))
    elif name in _RESHAPES and all(_type(each).layout is None for each in (memref, inner, outer)):
        steps = (outer, inner) if name == "memref.collapse_shape" else (inner, outer)
        coarse, fine = (_groups(property_of(terms, each, "reassociation")) for each in steps)
        groups = [[axis for middle in group for axis in fine[middle]] for group in coarse]
        properties["reassociation"] = ArrayAttr(
            tuple(ArrayAttr(tuple(IntegerAttr(axis, I64) for axis in group)) for group in groups)
        )
    else:
        raise NoAnswer(f"{describe(outer)} does not compose with its source")
    return term_for(terms, replace(shape, properties=tuple(properties.items())), (memref, *outer.kids[1:]))


def _order(permutation: Attribute | None) -> list[int]:
    return [result.position for result in narrow(permutation, AffineMapAttr).map.results if isinstance(result, Dim)]


def _groups(reassociation: Attribute | None) -> list[Sequence[int]]:
    return [integers_in(group) for group in narrow(reassociation, ArrayAttr).items]
