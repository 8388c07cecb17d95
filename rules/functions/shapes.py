"""The shapes of memrefs, and their views."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.egraph.describe import describe
from eqopt.egraph.heads import name_of, property_of
from eqopt.egraph.terms import Term, signed
from eqopt.frontend.affine import Dim
from eqopt.frontend.attributes import AffineMapAttr, integers_in, mixed
from eqopt.frontend.dialects.memref_views import offset_and_strides
from eqopt.frontend.types import MemRefType
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, function


def _shape(memref: Term) -> Sequence[int | None]:
    if not isinstance(memref.type, MemRefType) or memref.type.shape is None:
        raise NoAnswer(f"{describe(memref)} has no rank")
    return memref.type.shape


@function("value -> count")
def rank(context: Context, memref: Term) -> int:
    """The number of dimensions, where the type gives it."""
    return len(_shape(memref))


@function("value constant -> value")
def extent(context: Context, memref: Term, axis: Term) -> Term:
    """The size along an axis, where the type gives it, or the op that allocates the buffer or makes the view."""
    shape, position = _shape(memref), signed(axis) or 0
    if 0 <= position < len(shape):
        if (size := shape[position]) is not None:
            return context.terms.index(size)
        if sizes := _open_sizes(context, memref):
            return sizes[shape[:position].count(None)]
    raise NoAnswer(f"size {position} of {describe(memref)} is not known")


def _open_sizes(context: Context, memref: Term) -> Sequence[Term]:
    """The sizes that the type leaves open, if the op that makes the memref is given them."""
    if memref.kind != "Op":
        return context.program.allocated_with.get(memref, ())
    terms, name, dynamic = context.terms, name_of(memref.head), iter(memref.kids[1:])
    if name == "memref.view":
        return memref.kids[2:]
    if name not in ("memref.subview", "memref.reinterpret_cast", "memref.expand_shape"):
        return ()
    keys = ("static_offsets", "static_output_shape" if name == "memref.expand_shape" else "static_sizes")
    _, sizes = [mixed(property_of(terms, memref, key), dynamic) for key in keys]
    if name == "memref.subview":  # it may drop axes, but only those of the fixed size 1
        return [size for size in sizes if isinstance(size, Term)]
    return terms.indices(size for size, fixed in zip(sizes, _shape(memref), strict=True) if fixed is None)


@function("value -> truth")
def is_empty(context: Context, memref: Term) -> Truth:
    """The type of the memref has a size of 0."""
    return 0 in (getattr(memref.type, "shape", None) or ()) or No(lambda: f"{describe(memref)} may have cells")


@function("value -> truth")
def changes_nothing(context: Context, view: Term) -> Truth:
    """Each subscript of the view stands for the same cell as in its source, and the sizes are the same."""
    name, source = name_of(view.head), view.kids[0] if view.kids else view
    same = view.type == source.type
    if name == "memref.subview":
        offsets, strides = (
            integers_in(property_of(context.terms, view, key)) for key in ("static_offsets", "static_strides")
        )
        same = same and set(offsets) <= {0} and set(strides) <= {1} and None not in _shape(view)
    elif name == "memref.transpose":
        order = property_of(context.terms, view, "permutation")
        same = same and isinstance(order, AffineMapAttr) and order.map.results == tuple(map(Dim, range(order.map.dims)))
    elif name not in ("memref.cast", "memref.memory_space_cast", "memref.collapse_shape", "memref.expand_shape"):
        same = False
    return same or No(lambda: f"{describe(view)} may differ from its source")


@function("value value -> truth")
def regroups(context: Context, view: Term, source: Term) -> Truth:
    """The view has the type of the source, and is two casts of it, or two reshapes with at most one unknown size."""
    steps = (view, *view.kids[:1])
    names = {name_of(step.head) for step in steps}
    reshaped = names <= {"memref.collapse_shape", "memref.expand_shape"} and _shape(view).count(None) <= 1
    plain = reshaped and getattr(view.type, "layout", None) is None and 0 not in _shape(view)
    return (view.type == source.type and (plain or names == {"memref.cast"})) or No(lambda: "the views do not cancel")


@function("value value -> truth")
def tells_more(context: Context, first: Term, second: Term) -> bool:
    """The type of the first memref gives a number that the second's leaves open, or alone has the plain layout."""
    ours, theirs = first.type, second.type
    if not isinstance(ours, MemRefType) or not isinstance(theirs, MemRefType) or ours.shape is None:
        return False
    if theirs.shape is None or (ours.layout is None and theirs.layout is not None):
        return True
    numbers = [[*(type_.shape or ()), *(offset_and_strides(type_) or ())] for type_ in (ours, theirs)]
    return any(told is not None and other is None for told, other in zip(*numbers, strict=False))
