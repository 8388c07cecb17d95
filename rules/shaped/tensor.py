"""The ops of the tensor dialect."""

from __future__ import annotations

from functools import partial, reduce

from eqopt.egraph.terms import Shaped, Term, Terms, Values, linear, shaped, signed
from eqopt.frontend.ir.types import INDEX
from eqopt.rules.primitives.registry import Context
from eqopt.rules.shaped.form import Fields, Form, Parts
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
    sizes = dict(enumerate(shaped.sizes(terms, operands[0])))
    groups = [[sizes[axis] for axis in group if axis in sizes] for group in fields["groups"]]
    return tuple(reduce(partial(linear.multiply, terms), group, terms.index(1)) for group in groups)


class _Slice(StoredForm):
    """`dropped` are the axes of size 1 that the slice itself does not have."""

    def __init__(self, name: str, operands: str) -> None:
        lists = {key: Stored("sizes", f"static_{key}") for key in ("offsets", "sizes", "strides")}
        self.extracts = operands == "tensor"
        super().__init__(name, operands, "tensor", _sliced if self.extracts else like_destination, **lists)
        self.fields["dropped"] = "axes"

    def implied(self, terms: Terms, op: Shaped, fields: Fields) -> Fields:
        left, dropped = list(shaped.dimensions(op if self.extracts else op.source)), []
        for axis, size in enumerate(fields["sizes"]):
            surplus = len(fields["sizes"]) - axis > len(left)
            # An operand that is the constant 1 is no 1 to the type.
            is_one = signed(size) == 1 and _written(terms, op)[axis] == 1
            if surplus and is_one and left[:1] != [1]:
                dropped.append(axis)
            else:
                del left[:1]
        return {"dropped": tuple(dropped)}


def _written(terms: Terms, op: Shaped) -> tuple[int, ...]:
    numbers: tuple[int, ...] = dict(terms.records[op.attributes.flags].properties)["static_sizes"].values
    return numbers


class _Cast(StoredForm):
    """It keeps the sizes of its source. One that is no constant is left open in the new type."""

    def __init__(self) -> None:
        super().__init__("tensor.cast", "tensor", "tensor")
        self.required = ("shape",)

    def read(self, context: Context, op: Shaped) -> Parts | None:
        pairs = zip(shaped.sizes(context.terms, op), shaped.sizes(context.terms, op.source), strict=True)
        shape: tuple[Term, ...] = tuple(theirs if signed(ours) is None else ours for ours, theirs in pairs)
        return super().read(context, op) and Parts(op.operands, {"shape": shape})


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
    StoredForm("tensor.expand_shape", "tensor", "tensor", groups=_GROUPS, shape=Stored("sizes", "static_output_shape")),
    generate := StoredForm("tensor.generate", "", "tensor", shape=_SHAPE, body=Stored("body", IN_REGION)),
]
generate.required = ("shape", "body")
