"""The ops of the vector dialect that move lanes, make masks, reduce, or transfer to and from tensors."""

from __future__ import annotations

from eqopt.egraph.terms import Shaped, Term, Terms, Values, shaped, signed
from eqopt.frontend.dialects.vector_arithmetic import combiner_of
from eqopt.frontend.dialects.vector_shared import enumerator
from eqopt.frontend.ir.affine import AffineMap, Dim
from eqopt.frontend.ir.attributes import FALSE, TRUE, AffineMapAttr, ArrayAttr, Attribute, IntegerAttr, integers_in
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1, I64, INDEX, VectorType, element_of
from eqopt.frontend.syntax.properties import SEGMENTS, i32_array, i64_array
from eqopt.rules.primitives.registry import Context, NoAnswer
from eqopt.rules.shaped.form import Fields, Form, Parts, checked, properties_of
from eqopt.rules.shaped.stored import IN_TYPE, Stored, StoredForm
from eqopt.rules.shaped.tensor import like_destination

NO_AXIS = -1  # in `along`: the vector repeats its lanes on that axis

_SHAPE, _POSITION = Stored("sizes", IN_TYPE), Stored("sizes", "static_position")


def _transposed(terms: Terms, operands: Values, fields: Fields) -> Values:
    sizes = shaped.sizes(terms, operands[0])
    return tuple(sizes[axis] for axis in fields["permutation"] if 0 <= axis < len(sizes))


def _extracted(terms: Terms, operands: Values, fields: Fields) -> Values:
    return shaped.sizes(terms, operands[0])[len(fields["position"]) :]


def _shuffled(terms: Terms, operands: Values, fields: Fields) -> Values:
    return (terms.index(len(fields["mask"])), *shaped.sizes(terms, operands[0])[1:])


def _interleaved(terms: Terms, operands: Values, fields: Fields) -> Values:
    *leading, last = [size or 0 for size in shaped.dimensions(operands[0])] or [1]
    return terms.indices([*leading, 2 * last])


def _numbers(values: Values) -> list[int]:
    numbers = [number for value in values if (number := signed(value)) is not None]
    if len(numbers) < len(values):
        raise NoAnswer("the sizes and offsets of a vector are constants")
    return numbers


def _array(numbers: list[int]) -> Attribute:
    return ArrayAttr(tuple(IntegerAttr(number, I64) for number in numbers))


def _vector(sizes: Values, like: Term | None) -> VectorType:
    """With the elements of that value, or else a mask."""
    if min(shape := _numbers(sizes), default=1) < 1:
        raise NoAnswer("the sizes of a vector are above 0")
    return VectorType(tuple(shape), I1 if like is None else element_of(like.type))


class _Extract(StoredForm):
    def __init__(self) -> None:
        super().__init__("vector.extract", "vector", "part", _extracted, position=_POSITION)

    def read(self, context: Context, op: Shaped) -> Parts | None:
        """MLIR lets a vector of one lane stand for a scalar here, and the other way round. Rules do not."""
        position = integers_in((properties_of(context, op) or {}).get("static_position"))
        is_exact = shaped.dimensions(op) == shaped.dimensions(op.source)[len(position) :]
        return super().read(context, op) if is_exact else None


class _Lane(Form):
    """One result of a vector.to_elements, which a rule can match but not make."""

    def __init__(self) -> None:
        super().__init__("vector.to_elements", "vector", {"lane": "size"}, ("lane",))

    def read(self, context: Context, op: Shaped) -> Parts | None:
        record = context.terms.records[op.attributes.flags]
        return None if record.attributes else Parts(op.operands, {"lane": context.terms.index(record.result)})

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        raise NoAnswer("a rule takes one lane with vector.extract")


class _ExtractSlice(Form):
    """It has an offset for each axis, and its shape gives the sizes. MLIR allows no stride but 1."""

    def __init__(self) -> None:
        super().__init__("vector.extract_strided_slice", "vector", {"offsets": "sizes"}, ("offsets", "shape"))

    def read(self, context: Context, op: Shaped) -> Parts | None:
        if (properties := properties_of(context, op)) is None:
            return None
        offsets, rank = integers_in(properties["offsets"]), len(shaped.dimensions(op))
        return Parts(op.operands, {"offsets": context.terms.indices((offsets + (0,) * rank)[:rank])})

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        offsets, sizes = _numbers(fields["offsets"]), _numbers(fields["shape"])
        properties = {"offsets": _array(offsets), "sizes": _array(sizes), "strides": _array([1] * len(sizes))}
        return checked(context, self.name, _vector(fields["shape"], operands[0]), operands, properties)


class _InsertSlice(Form):
    def __init__(self) -> None:
        super().__init__("vector.insert_strided_slice", "vector vector", {"offsets": "sizes"}, ("offsets",))

    def read(self, context: Context, op: Shaped) -> Parts | None:
        if (properties := properties_of(context, op)) is None:
            return None
        return Parts(op.operands, {"offsets": context.terms.indices(integers_in(properties["offsets"]))})

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        strides = [1] * len(shaped.dimensions(operands[0]))
        properties = {"offsets": _array(_numbers(fields["offsets"])), "strides": _array(strides)}
        return checked(context, self.name, operands[1].type, operands, properties)


class _Mask(Form):
    """A lane is set if it is below the bound on each axis. One with no axes has one bound all the same."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "", {"bounds": "sizes"}, ("bounds", "shape"))
        self.is_constant = name == "vector.constant_mask"

    @property
    def has_more_operands(self) -> bool:
        return not self.is_constant

    def read(self, context: Context, op: Shaped) -> Parts | None:
        if (properties := properties_of(context, op)) is None:
            return None
        bounds = integers_in(properties["mask_dim_sizes"]) if self.is_constant else op.operands
        return Parts((), {"bounds": context.terms.indices(bounds)})

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        type_, bounds = _vector(fields["shape"], None), fields["bounds"]
        if self.is_constant:
            return checked(context, self.name, type_, (), {"mask_dim_sizes": i64_array(_numbers(bounds))})
        return checked(context, self.name, type_, bounds, {})


class _Reduction(Form):
    """Its second operand, if it has one, is the start. `combiner` is the name of the arith op for its kind."""

    def __init__(self) -> None:
        super().__init__("vector.reduction", "vector element*", {"combiner": "word"}, ("combiner",))

    def read(self, context: Context, op: Shaped) -> Parts | None:
        properties = properties_of(context, op)
        if properties is None or getattr(properties.get("fastmath"), "flags", None):
            return None
        return Parts(op.operands, {"combiner": combiner_of(Op(self.name, (), [op.type], properties))})

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        type_, word = element_of(operands[0].type), fields["combiner"].removeprefix("arith.")
        for kind in (word, word[:-1]):
            properties: dict[str, Attribute] = {"kind": enumerator("kind", kind)}
            if combiner_of(Op(self.name, (), [type_], properties)) == fields["combiner"]:
                return checked(context, self.name, type_, operands, properties)
        raise NoAnswer(f"no {self.name} of {type_} combines by {fields['combiner']}")


class _Transfer(Form):
    """On a tensor, with no mask. For each axis of the vector, `along` has the tensor's, and `in_bounds` 1 or 0."""

    def __init__(self, name: str, operands: str) -> None:
        fields = {"offsets": "sizes", "along": "numbers", "in_bounds": "sizes"}
        self.reads = name == "vector.transfer_read"
        super().__init__(name, operands, fields, [*fields, *["shape"] * self.reads])

    @property
    def has_more_operands(self) -> bool:
        return True

    def read(self, context: Context, op: Shaped) -> Parts | None:
        properties = properties_of(context, op)
        if properties is None or integers_in(properties[SEGMENTS])[-1]:
            return None
        first, *rest = op.operands
        second, map_ = rest.pop(-1 if self.reads else 0), properties["permutation_map"]
        if not isinstance(map_, AffineMapAttr) or element_of(op.type) != element_of(first.type):
            return None
        along = tuple(each.position if isinstance(each, Dim) else NO_AXIS for each in map_.map.results)
        in_bounds = context.terms.indices(int(bool(each)) for each in integers_in(properties["in_bounds"]))
        return Parts((first, second), {"offsets": tuple(rest), "along": along, "in_bounds": in_bounds})

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        (first, second), offsets = operands, fields["offsets"]
        if not all(NO_AXIS <= axis < len(offsets) for axis in fields["along"]):
            raise NoAnswer(f"the new {self.name} runs along an axis that its tensor lacks")
        results = tuple(0 if axis == NO_AXIS else Dim(axis) for axis in fields["along"])
        properties: dict[str, Attribute] = {
            "permutation_map": AffineMapAttr(AffineMap(len(offsets), 0, results)),
            "in_bounds": ArrayAttr(tuple(TRUE if each else FALSE for each in _numbers(fields["in_bounds"]))),
            SEGMENTS: i32_array([1, len(offsets), 1, 0] if self.reads else [1, 1, len(offsets), 0]),
        }
        if self.reads:
            return checked(context, self.name, _vector(fields["shape"], first), (first, *offsets, second), properties)
        return checked(context, self.name, second.type, (first, second, *offsets), properties)


class _Step(StoredForm):
    def __init__(self) -> None:
        super().__init__("vector.step", "", "vector", shape=_SHAPE)
        self.required = ("shape",)

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        return super().make(context, operands, {**fields, "element": INDEX})


FORMS: list[Form] = [
    StoredForm("vector.broadcast", "any", "vector", shape=_SHAPE),
    StoredForm("vector.shape_cast", "vector", "vector", shape=_SHAPE),
    StoredForm("vector.bitcast", "vector", "vector", shape=_SHAPE),
    StoredForm("vector.from_elements", "element*", "vector", shape=_SHAPE),
    StoredForm("vector.transpose", "vector", "vector", _transposed, permutation=Stored("permutation", "permutation")),
    StoredForm("vector.insert", "any vector", "vector", like_destination, position=_POSITION),
    StoredForm("vector.shuffle", "vector vector", "vector", _shuffled, mask=Stored("sizes", "mask")),
    StoredForm("vector.interleave", "vector vector", "vector", _interleaved),
    _Extract(),
    _Lane(),
    _ExtractSlice(),
    _InsertSlice(),
    _Step(),
    _Mask("vector.constant_mask"),
    _Mask("vector.create_mask"),
    _Reduction(),
    _Transfer("vector.transfer_read", "tensor element"),
    _Transfer("vector.transfer_write", "vector tensor"),
]
