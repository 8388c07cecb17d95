"""Statements of the vector dialect, restated. Each keeps the names of its results, its location and its attributes."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.egraph.encode.encoder import captures
from eqopt.egraph.terms import UNIT, Do, Origin, Term, source_of
from eqopt.egraph.terms.describe import describe
from eqopt.frontend.dialects import OPS
from eqopt.frontend.errors import Invalid
from eqopt.frontend.ir.attributes import FALSE, TRUE, ArrayAttr, Attribute
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.semantics.verifier import verify_alone
from eqopt.rules.primitives.ops import alone
from eqopt.rules.primitives.registry import Context, NoAnswer, Values, primitive


def _parts(code: Term) -> tuple[Do, Op]:
    statement = alone(code)
    source = source_of(statement) if isinstance(statement, Do) else None
    if not (isinstance(statement, Do) and source and source.name.startswith("vector.")):
        raise NoAnswer(f"{describe(code)} is no statement of the vector dialect")
    return statement, source


def _statement(
    context: Context, old: Do, like: Op, name: str, operands: Sequence[Term], properties: dict[str, Attribute]
) -> Term:
    terms, types = context.terms, [result.type for result in old.results]
    made = Op(name, [Value(each.type) for each in operands], types, properties)
    made.attributes, made.location, made.position = dict(like.attributes), like.location, like.position
    try:
        verify_alone(made)
    except Invalid as error:
        raise NoAnswer(f"the new {name} {error}") from None
    tag = terms.name(UNIT, Origin(made))
    return terms.new(Do, name, tag=tag, operands=operands, regions=terms.nil, results=old.results)


@primitive("code text list text* -> code")
def restated(context: Context, op: Term, name: str, operands: Values, *kept: str) -> Term:
    """A vector access as an op of this name on these operands, with its results and the properties that are named."""
    statement, source = _parts(op)
    if not name.startswith("vector.") or name not in OPS:
        raise NoAnswer(f"{name} is no op of the vector dialect")
    return _statement(
        context, statement, source, name, operands, {key: x for key, x in source.properties.items() if key in kept}
    )


@primitive("code list -> code")
def with_in_bounds(context: Context, transfer: Term, in_bounds: tuple[int, ...]) -> Term:
    """The transfer with these promises, 1 or 0 for each axis of its vector."""
    statement, source = _parts(transfer)
    promises = ArrayAttr(tuple(TRUE if each == 1 else FALSE for each in in_bounds))
    return _statement(
        context, statement, source, source.name, statement.operands, {**source.properties, "in_bounds": promises}
    )


@primitive("code -> code")
def masked_op(context: Context, op: Term) -> Term:
    """The op inside a vector.mask, with that one's results."""
    statement, source = _parts(op)
    *inside, last = source.regions[0].blocks[0].ops if source.name == "vector.mask" else [source]
    if len(inside) != 1 or inside[0].regions or list(last.operands) != list(inside[0].results):
        raise NoAnswer(f"{describe(op)} does not mask one op")
    given = dict(zip(captures(source), statement.operands[len(source.operands) :], strict=True))
    (inner,) = inside
    return _statement(context, statement, inner, inner.name, [given[x] for x in inner.operands], dict(inner.properties))
