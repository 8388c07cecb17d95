"""Custom syntax as data. One format string both reads and writes an op, much like MLIR's assemblyFormat.

    $name                     an operand, property or region of the op's record
    type($name)               the types of an operand or result slot
    attr-dict                 discardable attributes, and the properties that the format does not mention
    attr-dict-with-keyword    the same after the word `attributes`
    [[ ... ]]                 read if its first element is there; written if its first variable has a value
    name(...)                 a directive: a subclass of Element with that `word`
    ~                         before an element: no space is written ahead of it

Any other word stands for itself.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import ClassVar, Protocol

from eqopt.frontend.errors import Invalid, shorten
from eqopt.frontend.ir.attributes import Attribute, spell_dictionary
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import Type
from eqopt.frontend.syntax.names import Names
from eqopt.frontend.syntax.opinfo import OpInfo, divide
from eqopt.frontend.syntax.properties import SEGMENTS, i32_array
from eqopt.frontend.syntax.reader import Argument, Reader


class Printer(Protocol):
    exact: bool
    names: Names
    indent: str

    def values(self, values: list[Value]) -> str: ...
    def region(self, region: Region, info: OpInfo | None = None, declared: bool = False) -> str: ...


class Draft:
    """What has been read of an op, by slot."""

    __slots__ = ("arguments", "attributes", "operands", "properties", "regions", "successors", "types")

    def __init__(self) -> None:
        self.operands: dict[str, list[Value]] = {}
        self.types: dict[str, list[Type]] = {}
        self.properties: dict[str, Attribute] = {}
        self.attributes: dict[str, Attribute] = {}
        self.regions: dict[str, list[Region]] = {}
        self.successors: list[Block] = []
        self.arguments: list[Argument] = []  # declared for the entry block of the next region

    def add_attributes(self, entries: dict[str, Attribute]) -> None:
        for name in entries.keys() & self.attributes.keys():
            raise Invalid(f"has two values for {shorten(name)}")
        self.attributes |= entries


class View:
    """An op that is being written."""

    __slots__ = ("declared", "groups", "op", "printer")

    def __init__(self, op: Op, groups: dict[str, list[Value]], printer: Printer) -> None:
        self.op = op
        self.groups = groups
        self.printer = printer
        self.declared = False  # whether the arguments of the next region's entry block have been written

    def names(self, slot: str) -> str:
        return self.printer.values(self.groups[slot])

    def entry_arguments(self) -> list[Value]:
        if not self.op.regions or not self.op.regions[0].blocks:
            raise Invalid("has no body")
        return self.op.regions[0].blocks[0].arguments

    def declare(self, argument: Value) -> str:
        self.declared = True
        return self.printer.names.define(argument)


class Element:
    """A part of a format. `write` raises Invalid if only the generic form can say what the op is."""

    directives: ClassVar[dict[str, type[Element]]] = {}
    glued = False

    def __init_subclass__(cls, word: str = "") -> None:
        if word:
            Element.directives[word] = cls

    def __init__(self, info: OpInfo, *arguments: str) -> None:
        self.info = info
        self.arguments = arguments
        self.name = arguments[0] if arguments else ""

    def read(self, reader: Reader, draft: Draft) -> None:
        raise NotImplementedError

    def write(self, view: View) -> str:
        raise NotImplementedError

    def starts(self, word: str) -> bool:
        """Whether `word` opens this element. Asked of the first element of an optional group."""
        return False

    def present(self, view: View) -> bool:
        """Asked of the first variable of an optional group."""
        return bool(view.groups[self.name])


class _Literal(Element):
    def read(self, reader: Reader, draft: Draft) -> None:
        reader.expect(self.name)

    def write(self, view: View) -> str:
        return self.name

    def starts(self, word: str) -> bool:
        return word == self.name


class _Operand(Element):
    def read(self, reader: Reader, draft: Draft) -> None:
        draft.operands[self.name] = [reader.value()]

    def write(self, view: View) -> str:
        return view.printer.values(view.groups[self.name])

    def starts(self, word: str) -> bool:
        return word[:1] == "%"


class _Operands(_Operand):
    def read(self, reader: Reader, draft: Draft) -> None:
        draft.operands[self.name] = reader.values()


class _Types(Element, word="type"):
    def __init__(self, info: OpInfo, name: str) -> None:
        super().__init__(info, name)
        self.many = any(slot[:2] == (name, "*") for slot in info.operand_slots + info.result_slots)

    def read(self, reader: Reader, draft: Draft) -> None:
        draft.types[self.name] = reader.separated(reader.type) if self.many else [reader.type()]

    def write(self, view: View) -> str:
        return ", ".join([str(value.type) for value in view.groups[self.name]])


class _Property(Element):
    def read(self, reader: Reader, draft: Draft) -> None:
        draft.properties[self.name] = self.info.kinds[self.name].read(reader)

    def write(self, view: View) -> str:
        if self.name not in view.op.properties:
            raise Invalid(f"needs the property {self.name}")
        return self.info.kinds[self.name].write(view.op.properties[self.name])

    def starts(self, word: str) -> bool:
        return self.info.kinds[self.name].starts(word)

    def present(self, view: View) -> bool:
        value = view.op.properties.get(self.name)
        return value is not None and value != self.info.kinds[self.name].default


class _Region(Element):
    def read(self, reader: Reader, draft: Draft) -> None:
        draft.regions[self.name] = [read_region(self.info, reader, draft)]

    def write(self, view: View) -> str:
        declared, view.declared = view.declared, False
        regions = regions_of(self.info, view.op)[self.name]
        return ", ".join([view.printer.region(region, self.info, declared) for region in regions])

    def starts(self, word: str) -> bool:
        return word == "{"

    def present(self, view: View) -> bool:
        return any(region.blocks for region in regions_of(self.info, view.op)[self.name])


class _Regions(_Region):
    def read(self, reader: Reader, draft: Draft) -> None:
        if reader.peek() == "{":
            draft.regions[self.name] = reader.separated(lambda: read_region(self.info, reader, draft))


def regions_of(info: OpInfo, op: Op) -> dict[str, list[Region]]:
    return divide(op.regions, info.region_slots, "region")


def read_region(info: OpInfo, reader: Reader, draft: Draft) -> Region:
    arguments, draft.arguments = draft.arguments, []
    start, region = reader.at, reader.region(arguments, info.isolated)
    if not region.blocks:
        if not info.implicit_terminator and not info.no_terminator:
            raise reader.error("this region cannot be empty", start)
        region.blocks.append(Block())
    return region


class _Dictionary(Element):
    """Its arguments are the keyword, or nothing, and then the properties that are written elsewhere."""

    def read(self, reader: Reader, draft: Draft) -> None:
        if self.name:
            if not reader.accept(self.name):
                return
            if reader.peek() != "{":
                raise reader.expected("'{'")
        if reader.peek() == "{":
            draft.add_attributes(reader.dictionary())

    def write(self, view: View) -> str:
        op = view.op
        if not op.properties and not op.attributes:
            return ""
        entries = [entry for entry in op.properties.items() if entry[0] not in self.arguments]
        entries += op.attributes.items()
        return f"{self.name} {spell_dictionary(sorted(dict(entries).items()))}".lstrip() if entries else ""


class _Sequence(Element):
    def __init__(self, info: OpInfo, elements: list[Element]) -> None:
        super().__init__(info)
        self.elements = elements

    def read(self, reader: Reader, draft: Draft) -> None:
        for element in self.elements:
            element.read(reader, draft)

    def write(self, view: View) -> str:
        """With a space in front, unless the first element is glued."""
        text = ""
        for element in self.elements:
            if part := element.write(view):
                text += part if element.glued else f" {part}"
        return text


class _Optional(_Sequence):
    glued = True  # its elements bring their own spaces

    def __init__(self, info: OpInfo, elements: list[Element]) -> None:
        super().__init__(info, elements)
        self.anchor = next(element for element in elements if not isinstance(element, _Literal))

    def read(self, reader: Reader, draft: Draft) -> None:
        if self.elements[0].starts(reader.words[reader.at]):
            super().read(reader, draft)

    def write(self, view: View) -> str:
        return super().write(view) if self.anchor.present(view) else ""


@cache
def compiled(info: OpInfo) -> Element:
    return _Sequence(info, _elements(info, iter(info.format.split())))


def _elements(info: OpInfo, words: Iterator[str]) -> list[Element]:
    elements: list[Element] = []
    previous = ""
    for word in words:
        if word == "]]":
            break
        element = _Optional(info, _elements(info, words)) if word == "[[" else _element(info, word.lstrip("~"))
        element.glued |= word[0] == "~" or word in (",", ")", "]") or previous in ("(", "[")
        elements.append(element)
        previous = word.lstrip("~")
    return elements


def _element(info: OpInfo, word: str) -> Element:
    if word.startswith("attr-dict"):
        mentioned = [name for name in info.kinds if any(f"${name}{end}" in f"{info.format} " for end in " ,)")]
        return _Dictionary(info, "attributes" if word.endswith("keyword") else "", SEGMENTS, *mentioned)
    if word[0] == "$":
        name = word[1:]
        for slot in info.operand_slots:
            if slot.name == name:
                return (_Operands if slot.arity == "*" else _Operand)(info, name)
        for slot in info.region_slots:
            if slot.name == name:
                return (_Regions if slot.arity else _Region)(info, name)
        return _Property(info, name)
    if len(word) > 1 and word[-1] == ")":
        directive, _, arguments = word[:-1].replace("$", "").partition("(")
        return Element.directives[directive](info, *filter(None, arguments.split(",")))
    return _Literal(info, word)


def read_custom(info: OpInfo, reader: Reader) -> Op:
    """Reads what follows the op's name."""
    start, draft = reader.at - 1, Draft()
    compiled(info).read(reader, draft)
    operands: list[Value] = []
    for slot in info.operand_slots:
        values = draft.operands.get(slot.name, [])
        operands += values
        if slot.name in draft.types:
            claim_types(reader, values, draft.types[slot.name], start)
    if info.segmented:
        draft.properties[SEGMENTS] = i32_array(len(draft.operands.get(slot.name, ())) for slot in info.operand_slots)
    types: list[Type] = []
    for slot in info.result_slots:
        if slot.name in draft.types:
            types += draft.types[slot.name]
        elif not slot.arity and (implied := slot.implied_type(draft.types)):
            types.append(implied)
    op = Op(info.name, operands, types, draft.properties, (), draft.successors, draft.attributes)
    for slot in info.region_slots:
        op.regions += draft.regions.get(slot.name, [] if slot.arity else [Region()])
    return op


def claim_types(reader: Reader, values: list[Value], types: list[Type], at: int) -> None:
    if len(values) != len(types):
        raise reader.error(f"the number of types ({len(types)}) is not that of the operands ({len(values)})", at)
    for value, type_ in zip(values, types, strict=True):
        if value.type is not type_:
            reader.scopes.claim(value, type_, at)
