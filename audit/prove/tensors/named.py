"""The maps and body for which the name of a linalg op stands, as the optimizer itself finds them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from eqopt.audit.prove.tensors.values import BODY, ELEMENT, LITERAL, LOOP, SCALAR, Flags, Unknown, Value
from eqopt.audit.prove.tensors.world import World
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.egraph.analysis.effects import Effects
from eqopt.egraph.analysis.structured import Space, space
from eqopt.egraph.encode.program import Assumptions, Program
from eqopt.egraph.encode.storage import Callees
from eqopt.egraph.terms import AffineSum, Const, Origin, Shaped, Term
from eqopt.egraph.terms.describe import describe
from eqopt.frontend.dialects.linalg_named import NAMED
from eqopt.frontend.ir.ops import Block, Op, Region
from eqopt.frontend.ir.types import F32, I1, INDEX, ComplexType, IntegerType, TensorType, Type
from eqopt.rules.primitives import Context, NoAnswer
from eqopt.rules.shaped import FORMS
from eqopt.rules.signatures import SIGNATURES

# On one element type, the body depends only on the family of that.
_SAMPLES: dict[frozenset[str], Type] = {
    frozenset([word]): type_
    for word, type_ in (
        ("int", IntegerType(32)),
        ("float", F32),
        ("bool", I1),
        ("index", INDEX),
        ("other", ComplexType(F32)),
    )
}
_MOVES = ("linalg.fill", "linalg.transpose", "linalg.broadcast", "linalg.copy")


def empty_context(program: Program | None = None) -> Context:
    program = program or Program(Callees(Op("builtin.module", regions=[Region([Block()])])), Assumptions())
    return Context(program, Effects(program))


def arity(name: str) -> int | None:
    return NAMED[name].inputs + 1 if name in NAMED else None


def fixed_ranks(name: str) -> list[int] | None:
    words = NAMED[name].subscripts.partition(":")[2].split() if name in NAMED and NAMED[name].subscripts else None
    return None if words is None else [len(word.strip("-")) for word in words]


@cache
def _space(name: str, ranks: tuple[int | None, ...], element: Type, lists: tuple[tuple[str, Any], ...]) -> Space | None:
    """A rank of None is a scalar's."""
    context = empty_context()
    types = [element if rank is None else TensorType((None,) * rank, element) for rank in ranks]
    try:
        op = FORMS[name].make(context, tuple(context.terms.name(each, Origin()) for each in types), dict(lists))
    except NoAnswer:
        return None
    assert isinstance(op, Shaped)
    return space(context.program, op)


def named_space(world: World, name: str, operands: Sequence[Value], lists: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords `maps`, `iterators` and `body`."""
    for operand, rank in zip(operands, fixed_ranks(name) or (), strict=False):
        world.restrict(operand, rank=rank)
    for operand in operands:
        world.unify(operand.element, operands[-1].element)
    ranks = tuple(world.rank(each) or (None if world.container(each) == SCALAR else 0) for each in operands)
    element = operands[-1].element
    sample = F32 if name in _MOVES else _SAMPLES[world.family(element, _SAMPLES)]
    if name == "linalg.fill_rng_2d":
        raise Unmodelled(f"the body of {name} has no model")
    if (found := _space(name, ranks, sample, tuple(lists.items()))) is None:
        raise NoAnswer(f"{name} cannot take these operands")

    def value(term: Term) -> Value:
        if term.head in (ELEMENT, LOOP):
            return (world.elements(operands) if term.head == ELEMENT else world.loops(term.flags + 1))[term.flags]
        if isinstance(term, AffineSum):
            return world.sum([(value(atom), factor) for atom, factor in term.addends], term.constant)
        if term.type == sample and isinstance(term, Const):
            return world.shared(LITERAL, (), element, describe(term))
        if term.type != sample or term.head not in SIGNATURES:
            raise Unmodelled(f"the body of {name} has no model")
        return world.shared(term.head, list(map(value, term.kids)), element, Flags(term.flags))

    maps, given = tuple(tuple(map(value, each)) for each in found.maps), world.elements(operands)
    if isinstance(sample, ComplexType):  # some function, which is the same for each op of this name
        unknown = world.once((name, element.find()), lambda: Unknown(world.name("body"), given, is_named=True))
        return {"maps": maps, "iterators": found.iterators, "body": world.shared(BODY, given, element, unknown)}
    return {"maps": maps, "iterators": found.iterators, "body": value(found.yields[0])}
