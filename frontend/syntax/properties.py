"""Kinds of inherent attribute: which values each admits, and how custom syntax spells it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from eqopt.frontend.errors import Invalid
from eqopt.frontend.ir import attributes as a
from eqopt.frontend.ir import types as t
from eqopt.frontend.ir.literals import spell_name
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.syntax.reader import Reader

A = TypeVar("A", bound=a.Attribute)

SEGMENTS = "operandSegmentSizes"


class Kind(NamedTuple):
    description: str
    admits: Callable[[a.Attribute], bool]
    read: Callable[[Reader], a.Attribute] = lambda reader: reader.attribute()
    write: Callable[[a.Attribute], str] = str
    starts: Callable[[str], bool] = lambda _: False  # whether a word opens one; for optional groups
    required: bool = True
    default: a.Attribute | None = None  # is left out of `Op.properties`
    words: Mapping[str, a.Attribute] = {}  # the values of an enumeration


def optional(kind: Kind, default: a.Attribute | None = None) -> Kind:
    return kind._replace(required=False, default=default)


def get(op: Op, name: str, class_: type[A]) -> A:
    return narrow(op.properties.get(name), class_, name)


def narrow(attribute: a.Attribute | None, class_: type[A], name: str = "an attribute") -> A:
    if not isinstance(attribute, class_):
        raise Invalid(f"needs {name} to be a {class_.__name__}")
    return attribute


def integers(op: Op, name: str) -> tuple[int, ...]:
    return get(op, name, a.DenseArrayAttr).values


def i32_array(values: Iterable[int]) -> a.DenseArrayAttr:
    return a.DenseArrayAttr(tuple(values), t.I32)


def i64_array(values: Iterable[int]) -> a.DenseArrayAttr:
    return a.DenseArrayAttr(tuple(values), t.I64)


def dense_of(values: list[int], type_: t.VectorType | t.TensorType) -> a.DenseAttr:
    bits = [value % (1 << (t.bit_width(type_) or 0)) for value in values]
    return a.DenseAttr(tuple(bits[:1] if len(set(bits)) == 1 else bits), type_)


def elements(attribute: a.DenseAttr, most: int) -> tuple[int, ...]:
    """The bits of a list, with a splat written out. One that claims over `most` elements is refused."""
    shape = attribute.type.shape if isinstance(attribute.type, t.VectorType | t.TensorType) else None
    if shape is None or len(shape) != 1 or (shape[0] or 0) > most:
        raise Invalid(f"expects a list of at most {most} elements, but has {attribute.type}")
    return attribute.bits * (shape[0] or 0) if len(attribute.bits) == 1 else attribute.bits


def instance(class_: type[a.Attribute], description: str) -> Kind:
    return Kind(description, lambda attribute: isinstance(attribute, class_))


def integer(type_: t.IntegerType | t.IndexType, description: str, test: Callable[[int], bool] = lambda _: True) -> Kind:
    return Kind(
        f"{description} of type {type_}",
        lambda attribute: isinstance(attribute, a.IntegerAttr) and attribute.type == type_ and test(attribute.value),
        lambda reader: a.IntegerAttr(reader.integer(type_), type_),
        lambda attribute: str(narrow(attribute, a.IntegerAttr).value),
    )


def power_of_two(type_: t.IntegerType) -> Kind:
    return integer(type_, "a power of two", lambda value: value > 0 and value.bit_count() == 1)


def array_of(item: Kind) -> Kind:
    return Kind(
        f"an array, each item {item.description}",
        lambda attribute: isinstance(attribute, a.ArrayAttr) and all(map(item.admits, attribute.items)),
    )


def dense_array(element: t.IntegerType) -> Kind:
    return Kind(
        f"an array<{element}>",
        lambda attribute: isinstance(attribute, a.DenseArrayAttr) and attribute.element == element,
        lambda reader: a.DenseArrayAttr(tuple(reader.bracketed("[", lambda: reader.integer(element))), element),
        lambda attribute: str(list(narrow(attribute, a.DenseArrayAttr).values)),
    )


def keywords(values: dict[str, a.Attribute], description: str | None = None) -> Kind:
    """One of a few values, each spelled as a word. MLIR also reads the word in quotes."""
    words = {value: word for word, value in values.items()}

    def read(reader: Reader) -> a.Attribute:
        word = reader.peek().strip('"').replace(" ", "")
        if word not in values:
            raise reader.expected("one of " + ", ".join(values))
        reader.skip()
        return values[word]

    def write(attribute: a.Attribute) -> str:
        if attribute not in words:
            raise Invalid(f"has no spelling for {attribute}")
        return words[attribute]

    description = description or "one of " + ", ".join(map(str, words))
    return Kind(description, words.__contains__, read, write, lambda word: word.strip('"') in values, words=values)


def enumeration(names: Iterable[str], type_: t.Type = t.I64) -> Kind:
    values: dict[str, a.Attribute] = {name: a.IntegerAttr(n, type_) for n, name in enumerate(names)}
    return keywords(values, f"an {type_} from 0 to {len(values) - 1}")


def flags(kind: str) -> Kind:
    prefix = f"#arith.{kind}"
    return Kind(
        f"{prefix}<...>",
        lambda attribute: isinstance(attribute, a.FlagsAttr) and attribute.kind == kind,
        lambda reader: reader.attribute_after(prefix),
        lambda attribute: str(attribute).removeprefix(prefix),
        required=False,
        default=a.FlagsAttr(kind, frozenset()),
    )


ANY = Kind("an attribute", lambda _: True)
UNIT = optional(Kind("a unit", lambda each: isinstance(each, a.UnitAttr), lambda _: a.UnitAttr(), lambda _: ""))
BOOL = keywords({"false": a.FALSE, "true": a.TRUE})
STRING = instance(a.StringAttr, "a string")._replace(
    read=lambda reader: a.StringAttr(reader.string()), starts=lambda word: word[:1] == '"'
)
SYMBOL_NAME = STRING._replace(
    read=lambda reader: a.StringAttr(reader.symbol()),
    write=lambda attribute: "@" + spell_name(narrow(attribute, a.StringAttr).value),
    starts=lambda word: word[:1] == "@",
)
SYMBOL = Kind(
    "a @symbol",
    lambda attribute: isinstance(attribute, a.SymbolRefAttr) and len(attribute.path) == 1,
    lambda reader: a.SymbolRefAttr((reader.symbol(),)),
)
VISIBILITY = optional(keywords({word: a.StringAttr(word) for word in ("public", "private", "nested")}))
TYPE = instance(a.TypeAttr, "a type")
MAP = instance(a.AffineMapAttr, "an affine map")
I32_ARRAY, I64_ARRAY = dense_array(t.I32), dense_array(t.I64)
ALIGNMENT = optional(power_of_two(t.I64))
FASTMATH, OVERFLOW = flags("fastmath"), flags("overflow")
_KINDS = "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf muli ori xori"
REDUCTION = enumeration(_KINDS.split())
REDUCTION_KINDS = tuple(kind + "i" * (kind[-1] in "su") for kind in _KINDS.split())  # by number, as arith names them
