"""The ops of the tensor dialect."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from eqopt.egraph.terms import Shaped, Term, Terms, Values, linear, shaped, signed
from eqopt.frontend.dialects.tensor import dropped_axes
from eqopt.frontend.ir.attributes import DYNAMIC, integers_in
from eqopt.frontend.ir.types import INDEX, TensorType, element_of
from eqopt.rules.primitives.registry import Context
from eqopt.rules.shaped.form import Fields, Form, Parts, static
from eqopt.rules.shaped.stored import IN_REGION, IN_TYPE, Stored, StoredForm

_SHAPE, _GROUPS = Stored("sizes", IN_TYPE), Stored("groups", "reassociation")


def like_destination(terms: Terms, operands: Values, fields: Fields) -> Values:
    return shaped.sizes(terms, operands[1])


def _sliced(terms: Terms, operands: Values, fields: Fields) -> Values:
    return tuple(size for axis, size in enumerate(fields["sizes"]) if axis not in fields.get("dropped", ()))


def _padded(terms: Terms, operands: Values, fields: Fields) -> Values:
    columns = zip(fields["low"], shaped.sizes(terms, operands[0]), fields["high"], strict=False)
    return tuple(linear.total(terms, [(each, 1) for each in column]) for column in columns)


def _joined(terms: Terms, operands: Values, fields: Fields) -> Values:
    columns = enumerate(zip(*[shaped.sizes(terms, each) for each in operands], strict=False))
    return tuple(
        linear.total(terms, [(each, 1) for each in column])
        if axis == fields["axis"]
        else min(column, key=lambda size: signed(size) is None)
        for axis, column in columns
    )


def _collapsed(terms: Terms, operands: Values, fields: Fields) -> Values:
    return _products(terms, shaped.sizes(terms, operands[0]), fields["groups"])


def _products(terms: Terms, sizes: Values, groups: Sequence[Sequence[int]]) -> Values:
    factors = [[sizes[axis] for axis in group if 0 <= axis < len(sizes)] for group in groups]
    return tuple(reduce(partial(linear.multiply, terms), each, terms.index(1)) for each in factors)


class _Slice(StoredForm):
    """`dropped` are the axes of size 1 that the slice itself does not have."""

    def __init__(self, name: str, operands: str) -> None:
        lists = {key: Stored("sizes", f"static_{key}") for key in ("offsets", "sizes", "strides")}
        self.extracts = operands == "tensor"
        super().__init__(name, operands, "tensor", _sliced if self.extracts else like_destination, **lists)
        self.fields["dropped"] = "axes"

    def implied(self, terms: Terms, op: Shaped, fields: Fields) -> Fields:
        # An operand that is the constant 1 is no 1 to the type.
        written = integers_in(dict(terms.records[op.attributes.flags].properties)["static_sizes"])
        sizes = [None if size == DYNAMIC else size for size in written]
        return {"dropped": tuple(dropped_axes(sizes, shaped.dimensions(op if self.extracts else op.source)))}

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        if not self.extracts:
            operands = _fitted(context.terms, operands[0], _sliced(context.terms, operands, fields)), operands[1]
        return super().make(context, operands, fields)


def _fitted(terms: Terms, value: Term, sizes: Values) -> Term:
    """An operand whose type must fix just those of these sizes that are constants."""
    return shaped.conformed(terms, value, TensorType(static(sizes), element_of(value.type)))


class _Expansion(StoredForm):
    def __init__(self) -> None:
        super().__init__(
            "tensor.expand_shape", "tensor", "tensor", groups=_GROUPS, shape=Stored("sizes", "static_output_shape")
        )

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        sizes = _products(context.terms, fields["shape"], fields["groups"])
        return super().make(context, (_fitted(context.terms, operands[0], sizes),), fields)


class _Reshape(StoredForm):
    """Its `shape` is as its type gives it, or as its second operand lists it."""

    def __init__(self) -> None:
        super().__init__("tensor.reshape", "tensor tensor", "tensor")
        self.required = ("shape",)

    def implied(self, terms: Terms, op: Shaped, fields: Fields) -> Fields:
        listed, sizes = op.operands[1].plain, shaped.sizes(terms, op)
        if not (isinstance(listed, Shaped) and listed.head == "tensor.from_elements" and listed.source.type == INDEX):
            return {}
        pairs = zip(sizes, listed.operands, strict=True)
        return {"shape": tuple(theirs if signed(ours) is None else ours for ours, theirs in pairs)}


class _Cast(StoredForm):
    """It keeps the sizes of its source. One that is no constant is left open in the new type."""

    def __init__(self) -> None:
        super().__init__("tensor.cast", "tensor", "tensor")
        self.required = ("shape",)

    def read(self, context: Context, op: Shaped) -> Parts | None:
        pairs = zip(shaped.sizes(context.terms, op), shaped.sizes(context.terms, op.source), strict=True)
        shape: tuple[Term, ...] = tuple(theirs if signed(ours) is None else ours for ours, theirs in pairs)
        return super().read(context, op) and Parts(op.operands, {"shape": shape})

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        cast = super().make(context, operands, fields)
        return operands[0] if cast.type == operands[0].type else cast


FORMS: list[Form] = [
    StoredForm("tensor.empty", "", "tensor", shape=_SHAPE),
    StoredForm("tensor.splat", "element", "tensor", shape=_SHAPE),
    StoredForm("tensor.from_elements", "element*", "tensor", shape=_SHAPE),
    StoredForm("tensor.extract", "tensor index*", "element"),
    StoredForm("tensor.insert", "element tensor index*", "tensor", like_destination),
    StoredForm("tensor.dim", "tensor index", INDEX),
    StoredForm("tensor.rank", "tensor", INDEX),
    _Cast(),
    _Slice("tensor.extract_slice", "tensor"),
    _Slice("tensor.insert_slice", "tensor tensor"),
    StoredForm(
        "tensor.pad",
        "tensor",
        "tensor",
        _padded,
        low=Stored("sizes", "static_low"),
        high=Stored("sizes", "static_high"),
        value=Stored("element", IN_REGION),
    ),
    StoredForm("tensor.concat", "tensor*", "tensor", _joined, axis=Stored("axis", "dim")),
    StoredForm("tensor.collapse_shape", "tensor", "tensor", _collapsed, groups=_GROUPS),
    _Expansion(),
    _Reshape(),
    generate := StoredForm("tensor.generate", "", "tensor", shape=_SHAPE, body=Stored("body", IN_REGION)),
]
generate.required = ("shape", "body")
