"""The sizes of tensors and vectors, and the bodies of structured ops."""

from __future__ import annotations

import math

from eqopt.egraph.analysis import structured
from eqopt.egraph.terms import Bound, Const, Shaped, Term, linear, shaped, signed
from eqopt.egraph.terms.describe import describe
from eqopt.egraph.terms.trips import GUESSED_TRIPS
from eqopt.frontend.dialects.linalg_bodies import scalar_type
from eqopt.frontend.interfaces import ELEMENTWISE
from eqopt.frontend.ir.types import TensorType, VectorType, element_of
from eqopt.rules.primitives.lists import check_length
from eqopt.rules.primitives.registry import Context, No, NoAnswer, Result, Truth, Values, primitive


@primitive("value -> list")
def shape(context: Context, value: Term) -> Values:
    """The sizes of a tensor or vector as index values, each a constant or a `tensor.dim`; [] for a scalar."""
    if isinstance(value.type, TensorType) and (value.type.shape is None or value.type.encoding):
        raise NoAnswer(f"{describe(value)} is unranked, or has an encoding")
    if isinstance(value.type, VectorType) and value.type.scalable:
        raise NoAnswer(f"{describe(value)} is scalable")
    return shaped.sizes(context.terms, value)


@primitive("any any -> truth")
def at_most(context: Context, first: Term | int, second: Term | int) -> Truth:
    """The second index less the first is a known number, and not negative. A size is followed back to its origin."""
    low, high = context.terms.indices((first, second))
    if (least := signed(low)) is not None and (most := signed(high)) is not None:  # their difference could wrap
        return least <= most or No(lambda: f"{least} exceeds {most}")
    atoms, constant = linear.parts(linear.add(context.terms, high, low, -1))
    origins = [(context.graph.find(shaped.origin_of_size(context.terms, x)), factor) for x, factor in atoms.items()]
    gap = signed(linear.total(context.terms, origins, constant))
    return (gap is not None and gap >= 0) or No(lambda: f"{describe(low)} may exceed {describe(high)}")


@primitive("list -> count")
def volume(context: Context, sizes: Values) -> int:
    """The product of the sizes, with a guess for each that is no constant. For limits and prices."""
    return math.prod(int(GUESSED_TRIPS) if (size := signed(each)) is None else size for each in sizes)


@primitive("value -> list")
def uniform(context: Context, value: Term) -> Values:
    """[x] if each element is known to be x: of a splat, a fill, or a scalar itself. Or else []."""
    value = value.plain
    if not isinstance(value.type, TensorType | VectorType):
        return (value,)
    if isinstance(value, Const) and len(value.bits) == 1:
        return (context.terms.constant(value.bits, element_of(value.type)),)
    is_spread = isinstance(value, Shaped) and value.head in ("tensor.splat", "linalg.fill", "vector.broadcast")
    if (
        is_spread
        and isinstance(value, Shaped)
        and not value.attributes.yields
        and value.source.type == element_of(value.type)
    ):
        return (context.graph.find(value.source),)
    return ()


@primitive("value -> value")
def poison_like(context: Context, value: Term) -> Term:
    """`ub.poison`, with the type of a scalar or vector."""
    if isinstance(value.type, TensorType):
        raise NoAnswer("a tensor that holds poison is a tensor.empty")
    return context.terms.op("ub.poison", value.type)


@primitive("list -> list")
def elements(context: Context, operands: Values) -> Values:
    """What the body of a structured op on these operands is given: an element of each."""
    return tuple(shaped.element(context.terms, k, scalar_type(each.type)) for k, each in enumerate(operands))


@primitive("count -> list")
def indices(context: Context, loops: int) -> Values:
    """The indices of so many loops, as a body or an indexing map names them."""
    check_length(loops)
    return tuple(shaped.index(context.terms, loop) for loop in range(loops))


@primitive("any list list -> any")
def given_to(context: Context, body: Result, elements: Values, indices: Values) -> Result:
    """A body, a map, or a list of these, with these values in place of its elements and its indices."""
    if isinstance(body, tuple):
        return tuple(given_to(context, each, elements, indices) for each in body)
    try:
        return shaped.applied(context.terms, [body], elements, context.terms.indices(indices))[0]
    except LookupError:
        raise NoAnswer(f"{describe(body)} uses an element or index that is not given, or has another type") from None


@primitive("value value -> truth")
def depends_on(context: Context, body: Term, given: Term) -> bool:
    """The body, as it is written, uses this element or index."""
    return given in shaped.bound_in([body])


@primitive("value -> list")
def ops_in(context: Context, body: Term) -> Values:
    """The ops that a body runs for each element."""
    return tuple(each for each in shaped.bound_in([body]) if not isinstance(each, Bound))


@primitive("value value -> truth")
def is_like(context: Context, body: Term, model: Term) -> Truth:
    """The two bodies are the same but for flags, and for the order of a commutative op's operands."""

    def same(ours: Term, theirs: Term) -> bool:
        info = ELEMENTWISE.get(theirs.head.partition("<")[0])
        if ours is theirs or not (info and theirs.is_bound and (ours.head, ours.type) == (theirs.head, theirs.type)):
            # An op that only equals an element would be one more in the body.
            find = context.graph.find
            return ours is theirs or (not (ours.is_bound or theirs.is_bound) and find(ours) is find(theirs))
        orders = [theirs.kids, tuple(reversed(theirs.kids))] if info.commutative else [theirs.kids]
        return any(all(map(same, ours.kids, kids)) for kids in orders)

    return same(body, model) or No(lambda: f"the body is {describe(body)}")


@primitive("value -> list")
def extents(context: Context, op: Term) -> Values:
    """The trip count of each loop of a structured op, as `shape` gives it."""
    if not (isinstance(op, Shaped) and structured.is_structured(op)):
        raise NoAnswer(f"{describe(op)} is no structured op")
    return tuple(shaped.sizes(context.terms, x)[axis] for x, axis in structured.extents(context.program, op))


@primitive("value -> count")
def steps_to(context: Context, value: Term) -> int:
    """How many rules on tensors or vectors in a row made the value in this round. For limits."""
    steps: int = context.memo.get("steps", {}).get(value, 0)
    return steps
