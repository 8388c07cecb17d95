"""The form of a user's op that has attributes, whole tensors as operands, or any number of operands."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.egraph.terms import Shaped, Term, Terms, Values, shaped, signed
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir.attributes import ArrayAttr, Attribute, DenseArrayAttr, DenseAttr, IntegerAttr, integers_in
from eqopt.frontend.ir.types import I64, FloatType, TensorType, Type, VectorType, bit_width, element_of, with_element
from eqopt.frontend.semantics.meaning import scalars
from eqopt.frontend.syntax.properties import i64_array
from eqopt.rules.language.syntax import Declaration, Kind
from eqopt.rules.primitives.registry import Context, NoAnswer, Result
from eqopt.rules.shaped.form import Fields, Form, Parts, static
from eqopt.rules.signatures import FAMILIES, admits, named_type

ATTRIBUTE_WORDS = ("size", "sizes", "axis", "axes", "permutation", "attribute")
CONTAINERS = {"tensor": TensorType, "vector": VectorType}


def is_shaped(declaration: Declaration) -> bool:
    """Any other is element-wise, and its types are inferred as those of arith's ops are."""
    words = [declaration.result, *(word for _, word in declaration.parameters)]
    is_special = any(word in (*ATTRIBUTE_WORDS, *CONTAINERS) or word.endswith("*") for word in words)
    return is_special or declaration.price is not None or not 1 <= len(declaration.parameters) <= 3


def fits(word: str, type_: Type) -> bool:
    if word in CONTAINERS:
        return isinstance(type_, CONTAINERS[word])
    return admits(FAMILIES.get(word) or named_type(word) or frozenset(), type_)


class DeclaredForm(Form):
    def __init__(self, declaration: Declaration) -> None:
        self.declaration, at = declaration, declaration.position
        self.stored = {name: word for name, word in declaration.parameters if word in ATTRIBUTE_WORDS}
        self.inputs = {name: word for name, word in declaration.parameters if name not in self.stored}
        if sum(word[-1] in "*?" for word in self.inputs.values()) > 1 or any("?" in x for x in self.inputs.values()):
            raise InputError("one operand of a declared op may end in `*`, and none in `?`", at)
        if declaration.commutative:
            raise InputError("only an element-wise op of two operands is declared commutative", at)
        for name in {"shape", "element"}.intersection(dict(declaration.parameters)):
            raise InputError(f"`{name}` is that of the result, so no parameter has this name", at)
        used = (
            {node.text for node in declaration.meaning.walk() if node.kind is Kind.VARIABLE}
            if declaration.meaning
            else ()
        )
        self.from_type = [name for name in ("shape", "element") if name in used]  # what its meaning takes from its type
        super().__init__(declaration.name, " ".join(self.inputs.values()), self.stored, [*self.stored, *self.from_type])

    def names(self, operands: Sequence[Term], fields: Fields) -> dict[str, Result]:
        """What the expressions of the declaration see."""
        found, left = dict(fields), tuple(operands)
        for name, word in self.inputs.items():
            count = len(operands) - len(self.inputs) + 1 if word.endswith("*") else 1
            found[name], left = left[:count] if word.endswith("*") else left[0], left[count:]
        return found

    def _is_typed(self, operands: Values, result: Type) -> bool:
        """Words other than `tensor` and `vector` are those of element-wise ops: equal ones are equal types."""
        words, chosen = self.words(len(operands)), dict[str, Type]()
        pairs = zip([*(words or ()), self.declaration.result], [*(x.type for x in operands), result], strict=False)
        return words is not None and all(
            fits(word, type_) and (word in CONTAINERS or chosen.setdefault(word, type_) == type_)
            for word, type_ in pairs
        )

    def read(self, context: Context, op: Shaped) -> Parts | None:
        record = context.terms.records[op.attributes.flags]
        given = dict(record.attributes + record.properties)
        if record.result_types or given.keys() != self.stored.keys() or not self._is_typed(op.operands, op.type):
            return None
        if "shape" in self.from_type and None in shaped.dimensions(op):
            return None
        fields = {name: _read(context.terms, word, given[name]) for name, word in self.stored.items()}
        return Parts(op.operands, fields) if all(_is_proper(self.stored[x], fields[x]) for x in fields) else None

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        """Its type is that of `shape` and `element`, or else `type`, or else that of an operand with the same word."""
        word, words = self.declaration.result, self.words(len(operands)) or ()
        alike = (operand.type for operand, theirs in zip(operands, words, strict=False) if theirs == word)
        type_: Type | None = fields.get("type") or next(alike, named_type(word))
        element = fields.get("element") or (type_ and element_of(type_))
        if element is None or (type_ is None and word in CONTAINERS and "shape" not in fields):
            raise NoAnswer(f"the new {self.name} needs `shape` and `element`")
        if "shape" in fields and word in CONTAINERS:
            shape = static(fields["shape"])
            if None in shape and (word == "vector" or "shape" in self.from_type):
                raise NoAnswer(f"the sizes of a new {self.name} are constants")
            type_ = TensorType(shape, element) if word == "tensor" else VectorType(tuple(filter(None, shape)), element)
        type_ = with_element(type_ or element, element)
        if not self._is_typed(operands, type_) or not all(_is_proper(self.stored[x], fields[x]) for x in self.stored):
            raise NoAnswer(f"the new {self.name} does not fit its declaration")
        properties = {name: _written(word, fields[name]) for name, word in self.stored.items()}
        return shaped.op(context.terms, self.name, type_, operands, properties)


def _read(terms: Terms, word: str, attribute: Attribute) -> Result:
    if word == "attribute":
        return attribute
    numbers = integers_in(attribute)
    if word in ("size", "axis"):
        is_fitting = isinstance(attribute, IntegerAttr)
    elif isinstance(attribute, DenseAttr):
        is_fitting = not isinstance(getattr(attribute.type, "element", None), FloatType)
        numbers = tuple(scalars.signed(bits, bit_width(attribute.type) or 64) for bits in numbers)
    elif isinstance(attribute, ArrayAttr):
        is_fitting = all(isinstance(each, IntegerAttr) for each in attribute.items)
    else:
        is_fitting = isinstance(attribute, DenseArrayAttr)
    if not is_fitting or any(abs(number) >> 63 for number in numbers):
        return None
    found = terms.indices(numbers) if word.startswith("size") else numbers
    return found[0] if word in ("size", "axis") else found


def _is_proper(word: str, value: Result) -> bool:
    if value is None or word == "attribute":
        return isinstance(value, Attribute)
    items = value if isinstance(value, tuple) else (value,)
    if word.startswith("size"):
        return all(signed(each) is not None for each in items)
    is_distinct = len(set(items)) == len(items) and min(items, default=0) >= 0
    return is_distinct and (word != "permutation" or max(items, default=-1) < len(items))


def _written(word: str, value: Result) -> Attribute:
    if isinstance(value, Attribute):
        return value
    if isinstance(value, tuple):
        return i64_array(each if isinstance(each, int) else signed(each) or 0 for each in value)
    return IntegerAttr(value if isinstance(value, int) else signed(value) or 0, I64)
