"""What the modules of the vector dialect share: axes, enumerations, and types that custom syntax leaves out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from eqopt.frontend.errors import Invalid, require, shorten
from eqopt.frontend.ir.attributes import Attribute, OpaqueAttr
from eqopt.frontend.ir.constraints import types_of
from eqopt.frontend.ir.ops import Value
from eqopt.frontend.ir.types import I1, Type, VectorType, element_of
from eqopt.frontend.syntax.formats import Draft, Element, View
from eqopt.frontend.syntax.properties import Kind
from eqopt.frontend.syntax.reader import Reader

Types = Mapping[str, Sequence[Type]]
Inference = Callable[[Types, Mapping[str, Attribute]], list[Type]]

_ENUMERATOR = re.compile(r"#vector(?:\.(\w+)<\s*(\w+)\s*>|<\s*(\w+)\s*<\s*(\w+)\s*>\s*>)")


class Axis(NamedTuple):
    size: int
    scalable: bool = False


def as_vector(type_: Type, least_rank: int = 0) -> VectorType:
    if not isinstance(type_, VectorType):
        raise Invalid(f"expects a vector, but has {shorten(type_)}")
    if len(type_.shape) < least_rank:
        raise Invalid(f"expects a vector of rank {least_rank} or more, but has {shorten(type_)}")
    return type_


def sizes_of(type_: Type) -> tuple[int, ...]:
    """A scalar has none."""
    return type_.shape if isinstance(type_, VectorType) else ()


def axes_of(type_: Type) -> list[Axis]:
    """A scalar has none."""
    scalable = type_.scalable if isinstance(type_, VectorType) else ()
    return [Axis(size, number in scalable) for number, size in enumerate(sizes_of(type_))]


def lane_of(type_: Type) -> Type:
    """Anything but a vector is its own lane."""
    return element_of(type_) if isinstance(type_, VectorType) else type_


def vector_with(axes: Sequence[Axis], element: Type) -> VectorType:
    scalable = tuple(number for number, axis in enumerate(axes) if axis.scalable)
    return VectorType(tuple(axis.size for axis in axes), element, scalable)


def require_type(value: Value, expected: Type, what: str = "its result") -> None:
    if value.type != expected:
        raise Invalid(f"expects {what} to be {shorten(expected, 200)}, but it is {shorten(value.type, 200)}")


def require_sizes(value: Value, expected: Iterable[int], what: str = "its result") -> None:
    """Whether an axis is scalable is left open, where MLIR leaves it so."""
    if as_vector(value.type).shape != (sizes := tuple(expected)):
        raise Invalid(f"expects {what} to have the sizes {shorten(list(sizes))}, but it is {shorten(value.type, 200)}")


def require_one_element(*values: Value) -> None:
    require(len({lane_of(value.type) for value in values}) == 1, "expects operands and results of one element type")


def require_mask(value: Value, least_rank: int = 1) -> VectorType:
    mask = as_vector(value.type, least_rank)
    require(mask.element == I1, f"expects a mask of i1, but has {shorten(mask)}")
    return mask


def enumerator(mnemonic: str, word: str) -> OpaqueAttr:
    return OpaqueAttr(f"#vector.{mnemonic}<{word}>")


def word_of(attribute: Attribute | None, mnemonic: str) -> str | None:
    """The `add` of `#vector.kind<add>`, in either of MLIR's spellings."""
    match = _ENUMERATOR.fullmatch(attribute.text) if isinstance(attribute, OpaqueAttr) else None
    return match[2] or match[4] if match and mnemonic in (match[1], match[3]) else None


def enumerated(mnemonic: str, words: Sequence[str]) -> Kind:
    """Custom syntax writes only the `<word>`."""

    def read(reader: Reader) -> Attribute:
        if reader.peek()[:1] == "#":
            return reader.attribute()
        word = reader.peek()[1:-1].strip()
        if reader.peek()[:1] != "<" or word not in words:
            raise reader.expected("one of " + ", ".join(f"<{word}>" for word in words))
        reader.skip()
        return enumerator(mnemonic, word)

    return Kind(
        f"#vector.{mnemonic}<...> with one of {', '.join(words)}",
        lambda attribute: word_of(attribute, mnemonic) in words,
        read,
        lambda attribute: f"<{word_of(attribute, mnemonic)}>",
    )


def inferred(infer: Inference) -> str:
    """The last word of a format whose results take their types from what has been read."""
    word = f"vector{infer.__name__}"

    class Inferred(Element, word=word):
        def read(self, reader: Reader, draft: Draft) -> None:
            draft.types[self.info.result_slots[0].name] = infer(draft.types, draft.properties)

        def write(self, view: View) -> str:
            types = {name: types_of(values) for name, values in view.groups.items()}
            require(infer(types, view.op.properties) == types_of(view.op.results), "would be read with other results")
            return ""

    return f"{word}()"
