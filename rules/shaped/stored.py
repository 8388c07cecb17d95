"""The form of an op whose keywords are its properties, one for one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from eqopt.egraph.terms import Shaped, Term, Terms, Values, shaped, signed
from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.attributes import DYNAMIC, ArrayAttr, Attribute, IntegerAttr, integers_in, mixed
from eqopt.frontend.ir.types import I64, TensorType, Type, VectorType, element_of
from eqopt.frontend.syntax.properties import SEGMENTS, i32_array, i64_array
from eqopt.rules.primitives.registry import Context, NoAnswer, Result
from eqopt.rules.shaped.form import Fields, Form, Parts, checked, properties_of, static

IN_TYPE, IN_REGION = "<type>", "<region>"
Sizes = Callable[[Terms, Values, Fields], Values]


class Stored(NamedTuple):
    kind: str  # of FIELD_KINDS
    key: str  # the property, or IN_TYPE or IN_REGION. Sizes that are no constants are operands, in the fields' order
    is_array: bool = False  # whether a list is `[1, 2]`, and not `array<i64: 1, 2>`


class StoredForm(Form):
    """`result` is `tensor`, `vector`, `element`, `part` (a vector, or an element if it has no axis), or a type.

    `sizes` gives the result's shape, unless the keyword `shape` does.
    """

    def __init__(
        self, name: str, operands: str, result: str | Type, sizes: Sizes | None = None, /, **stored: Stored
    ) -> None:
        required = [*stored, *["element"] * (not operands and isinstance(result, str))]
        super().__init__(name, operands, {key: each.kind for key, each in stored.items()}, required)
        self.result, self.sizes, self.stored = result, sizes, stored

    @property
    def has_more_operands(self) -> bool:
        return any(each.kind == "sizes" for each in self.stored.values())

    def read(self, context: Context, op: Shaped) -> Parts | None:
        properties, terms = properties_of(context, op), context.terms
        if properties is None or properties.keys() - {SEGMENTS, *(each.key for each in self.stored.values())}:
            return None
        properties[IN_TYPE] = i64_array(DYNAMIC if size is None else size for size in shaped.dimensions(op))
        lists = [integers_in(properties[each.key]) for each in self.stored.values() if each.kind == "sizes"]
        count = len(op.operands) - sum(numbers.count(DYNAMIC) for numbers in lists)
        operands, dynamic = op.operands[:count], iter(op.operands[count:])
        fields = {name: self._read(terms, op, each, properties, dynamic) for name, each in self.stored.items()}
        if None in fields.values() or self.words(count) is None:
            return None
        fields |= self.implied(terms, op, fields)
        if self.sizes is not None:
            pairs = zip(shaped.dimensions(op), self.sizes(terms, operands, fields), strict=True)
            fields["shape"] = tuple(size if known is None else terms.index(known) for known, size in pairs)
        return Parts(operands, fields)

    def implied(self, terms: Terms, op: Shaped, fields: Fields) -> Fields:
        """Keywords that only the op's types tell."""
        return {}

    def _read(
        self, terms: Terms, op: Shaped, field: Stored, properties: Mapping[str, Attribute], dynamic: Iterator[Term]
    ) -> Result:
        found = properties.get(field.key)
        if field.key == IN_REGION:
            (value,) = op.attributes.yields
            # A value that may trap there is computed only if some element needs it.
            return None if field.kind == "element" and (value.is_bound or value.traps) else value
        if field.kind == "sizes":
            return terms.indices(mixed(found, dynamic))
        if field.kind == "groups":
            return tuple(map(integers_in, found.items)) if isinstance(found, ArrayAttr) else None
        if field.kind == "word":
            words = OPS[self.name].kinds[field.key].words.items()
            return next((word.strip("<>") for word, value in words if value == found), None)
        return integers_in(found)[0] if field.kind == "axis" else integers_in(found)

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        properties: dict[str, Attribute] = {}
        segments, more, yields = [1] * len(operands), list[Term](), list[Term]()
        for name, field in self.stored.items():
            given = fields[name]
            if field.kind == "sizes":
                more += (dynamic := [size for size in given if signed(size) is None])
                segments += [len(dynamic)] * (not field.is_array)
                given = [DYNAMIC if (number := signed(size)) is None else number for size in given]
            if field.key == IN_REGION:
                yields.append(given)
            elif field.key != IN_TYPE:
                properties[field.key] = self._attribute(field, given)
        if OPS[self.name].segmented:
            properties[SEGMENTS] = i32_array(segments)
        type_ = self.type_of(context.terms, operands, fields)
        if any(loop.head == "body.element" or loop.flags >= len(type_.shape) for loop in _given_to(yields)):  # type: ignore[attr-defined]
            raise NoAnswer(f"the body of the new {self.name} uses what it is not given")
        return checked(context, self.name, type_, (*operands, *more), properties, tuple(yields))

    def _attribute(self, field: Stored, given: Result) -> Attribute:
        if field.kind == "word":
            words = {word.strip("<>"): value for word, value in OPS[self.name].kinds[field.key].words.items()}
            if given not in words:
                raise NoAnswer(f"{self.name} has no kind {given}")
            return words[given]
        return _array(given) if field.kind in ("groups", "axis") or field.is_array else i64_array(given)

    def type_of(self, terms: Terms, operands: Values, fields: Fields) -> Type:
        if isinstance(self.result, Type):
            return self.result
        values = [*operands, *[fields[name] for name, each in self.stored.items() if each.key == IN_REGION]]
        element: Type = fields.get("element") or element_of(values[0].type)
        if self.result == "element":
            return element
        shape = static(self.sizes(terms, operands, fields) if self.sizes else fields["shape"])
        if self.result == "tensor":
            return TensorType(shape, element)
        if not all(shape):
            raise NoAnswer("the sizes of a vector are constants above 0")
        return VectorType(tuple(filter(None, shape)), element) if shape or self.result == "vector" else element


def _given_to(yields: list[Term]) -> list[Term]:
    return [each for each in shaped.bound_in(yields) if not each.kids]


def _array(item: Result) -> Attribute:
    return IntegerAttr(item, I64) if isinstance(item, int) else ArrayAttr(tuple(map(_array, item)))
