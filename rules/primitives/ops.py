"""Single ops: what they are called, their attributes, and copies with changes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from eqopt.egraph.terms import Cons, Const, Do, Name, Nil, Origin, Pure, Shaped, Term, heads, source_of
from eqopt.egraph.terms.constants import literal
from eqopt.egraph.terms.describe import describe
from eqopt.egraph.terms.substitute import Substitution
from eqopt.frontend.dialects import OPS
from eqopt.frontend.errors import Invalid
from eqopt.frontend.interfaces import REDUCTION
from eqopt.frontend.ir.affine import AffineMap, Dim
from eqopt.frontend.ir.attributes import (
    DYNAMIC,
    AffineMapAttr,
    ArrayAttr,
    Attribute,
    DenseAttr,
    IntegerAttr,
    integers_in,
)
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import BF16, F16, F32, F64, I64, FloatType, bit_width, element_of
from eqopt.frontend.semantics.verifier import Context as Verifier
from eqopt.rules.primitives.registry import Context, No, NoAnswer, Result, Truth, Values, primitive, shown


def alone(term: Term) -> Term:
    """The statement of a sequence of one, and a value without its facts."""
    return term.first if isinstance(term, Cons) and isinstance(term.rest, Nil) else term.plain


def global_of(context: Context, memref: Term) -> Op | None:
    return context.program.callees.globals.get(heads.global_name(context.terms, memref) or "")


@primitive("any -> text")
def name_of(context: Context, term: Term) -> str:
    """The name of the op that makes a value or is a statement; or "constant", "load", "store", "for" or "if"."""
    term = alone(term)
    if isinstance(term, Do | Pure):
        return heads.name_of(term.head)
    if isinstance(term, Name):
        op = term.origin.op
        return op.name if op is not None and term.origin.value in op.results else ""
    return "constant" if isinstance(term, Const) else term.kind.lower()


@primitive("any any -> truth")
def identical(context: Context, first: Result, second: Result) -> Truth:
    """The two are one term or one list of terms, whatever loops and branches they stand in."""

    def found(result: Result) -> Result:
        if isinstance(result, tuple):
            return [*map(found, result)]
        return context.graph.find(result) if isinstance(result, Term) else result

    return found(first) == found(second) or No(lambda: f"{shown(first)} is not {shown(second)}")


@primitive("value any* -> value")
def new_name(context: Context, like: Term, *key: Result) -> Term:
    """A name that nothing binds yet, with the type of the given value. With a key, one name for equal arguments."""
    made = context.memo.setdefault("new_name", {}) if key else {}
    if (like, key) not in made:
        origin = Origin()
        if key and isinstance(like, Name) and like.origin.op and (result := like.origin.value):
            origin.value = Value(result.type, result.name)  # only to be printed alike
            origin.value.location = result.location
        made[like, key] = context.terms.name(like.type, origin, like.weight)
    name: Term = made[like, key]
    return name


@primitive("value list list -> value")
def substituted(context: Context, value: Term, names: Values, values: Values) -> Term:
    """The value with these values in place of these names."""
    return Substitution(context.terms, dict(zip(names, values, strict=False))).apply(value)


def _attributes(context: Context, term: Term) -> Mapping[str, Attribute]:
    term = alone(term)
    if isinstance(term, Pure) and (op := global_of(context, term)) is None:
        shape = heads.shape_of(context.terms, term) if isinstance(term, Shaped) else context.terms.shapes.get(term.head)
        return dict(shape.attributes + shape.properties) if shape else {}
    op = op if isinstance(term, Pure) else source_of(term) if term.sort == "Stmt" else None
    return {**op.attributes, **op.properties} if op else {}


@primitive("any text -> truth")
def has_attribute(context: Context, op: Term, name: str) -> Truth:
    """The op, or the global that it names, has this attribute or flag."""
    value = alone(op)
    has_flags = isinstance(value, Pure) and heads.name_of(value.head) in OPS and name in heads.FLAGS
    found = value.flags & heads.FLAGS[name] == heads.FLAGS[name] if has_flags else name in _attributes(context, op)
    return found or No(lambda: f"{describe(op)} lacks {name}")


@primitive("any text -> list")
def attribute(context: Context, op: Term, name: str) -> tuple[Result, ...]:
    """The numbers in that attribute, with "?" for a dynamic one, and one for a splat; [] if there are none."""

    def numbers(found: Attribute | None) -> tuple[Result, ...]:
        if isinstance(found, DenseAttr):
            return found.bits
        if isinstance(found, AffineMapAttr):
            return tuple(each.position if isinstance(each, Dim) else "?" for each in found.map.results)
        if isinstance(found, ArrayAttr) and all(isinstance(each, ArrayAttr) for each in found.items):
            return tuple(map(numbers, found.items))
        is_sizes = name.startswith("static")
        return tuple("?" if is_sizes and each == DYNAMIC else each for each in integers_in(found))

    return numbers(_attributes(context, op).get(name))


@primitive("any list any* -> any")
def rebuilt(context: Context, op: Term, operands: Values, *change: Result) -> Term:
    """The op on other operands; after "flags", "results" or an attribute's name, with that list in its place."""
    terms, op = context.terms, op.plain
    if isinstance(op, Do) and change[:1] in ((), ("results",)):
        return terms.replace(op, operands=operands, results=change[1] if change else op.results)
    if not isinstance(op, Pure):
        raise NoAnswer(f"{describe(op)} is no op")
    if isinstance(op, Shaped) and (change or [x.type for x in operands] != [x.type for x in op.operands]):
        raise NoAnswer(f"{describe(op)} is rebuilt only on operands of the same types; write the op to change more")
    if not change:
        copy = terms.like(op, (op.attributes, *operands) if isinstance(op, Shaped) else operands)
        if op in terms.sources:  # it keeps its name and location
            terms.sources.setdefault(copy, terms.sources[op])
        return copy
    name, items = change
    if name == "flags":
        return terms.op(op.head, op.type, *operands, flags=sum({heads.FLAGS[flag] for flag in items}))
    shape = heads.shape_of(terms, op)
    properties = dict(shape.properties)
    is_map = isinstance(properties[name], AffineMapAttr)
    properties[name] = AffineMapAttr(AffineMap(len(items), 0, tuple(map(Dim, items)))) if is_map else _array(items)
    return heads.term_for(terms, replace(shape, properties=tuple(properties.items())), operands)


def _array(item: Result) -> Attribute:
    return ArrayAttr(tuple(map(_array, item))) if isinstance(item, tuple) else IntegerAttr(item, I64)


@primitive("value -> truth")
def is_valid(context: Context, op: Term) -> Truth:
    """The verifier accepts the op on operands of these types."""
    shape = heads.shape_of(context.terms, op := op.plain)
    made = Op(
        shape.name,
        [Value(each.type, None, None) for each in (op.operands if isinstance(op, Pure) else ())],
        shape.result_types,
        dict(shape.properties),
    )
    try:
        if shape.name in OPS and (verify := OPS[shape.name].verify):
            verify(made, Verifier())
    except Invalid as error:
        complaint = f"{shape.name} {error}"
        return No(lambda: complaint)
    return True


@primitive("value -> list")
def identity(context: Context, op: Term) -> Values:
    """[the identity] if the op is associative and commutative, rounding aside, or else []."""
    op = op.plain
    element = element_of(op.type)
    if op.head not in REDUCTION or (isinstance(element, FloatType) and element not in (F16, BF16, F32, F64)):
        return ()
    text, half = REDUCTION[op.head].identity, 1 << ((bit_width(element) or 1) - 1)
    found = literal(context.terms, str({"greatest": half - 1, "least": half}.get(text, text)), op.type)
    return () if found is None else (found,)
