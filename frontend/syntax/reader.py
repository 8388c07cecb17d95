"""Reads the pieces that ops are made of: types, attributes, values, blocks and regions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from eqopt.frontend.errors import Invalid, Source
from eqopt.frontend.ir.attributes import Attribute, DictAttr
from eqopt.frontend.ir.literals import read_integer, unquote
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import I64, FunctionType, IndexType, IntegerType, Type
from eqopt.frontend.syntax.aliases import Aliases
from eqopt.frontend.syntax.attribute_parser import Subscripts, parse_attribute, parse_subscripts, parse_type
from eqopt.frontend.syntax.scopes import Scopes
from eqopt.frontend.syntax.words import END, Words

T = TypeVar("T")

_TYPED_ATTRIBUTES = ("dense", "sparse", "dense_resource")


class Argument(NamedTuple):
    """A block argument, as a label or the head of an op declares it."""

    at: int  # the word that names it
    type: Type
    location: int | None = None  # the word `loc`


class Reader(Words):
    def __init__(self, source: Source, read_op: Callable[[Reader], Op]) -> None:
        super().__init__(source)
        self.scopes = Scopes(self)
        self._read_op = read_op
        self._aliases = Aliases(len(source.text))
        self._locations: list[tuple[Op | Value, int]] = []
        # By their text, so that each is parsed once and equal ones are mostly one object.
        self._types: dict[str, Type] = {}
        self._attributes: dict[str, Attribute] = {}
        self._subscripts: dict[tuple[str, bool], Subscripts] = {}

    def _convert(self, convert: Callable[[str], T], text: str, at: int) -> T:
        try:
            return convert(text)
        except Invalid as error:
            raise self.error(str(error), at) from None

    def _expanded(self, text: str, at: int) -> str:
        return self._convert(self._aliases.expand, text, at)

    # Literals

    def integer(self, type_: IntegerType | IndexType = I64) -> int:
        sign = "-" if self.accept("-") else ""
        if not self.peek().lstrip("-")[:1].isdigit():
            raise self.expected("an integer")
        self.at += 1
        return self._convert(lambda text: read_integer(text, type_), sign + self.words[self.at - 1], self.at - 1)

    def string(self) -> str:
        return self._convert(unquote, self.take('"', "a string"), self.at - 1)

    def symbol(self) -> str:
        return self._convert(unquote, self.take("@", "a @symbol")[1:], self.at - 1)

    # Types

    def type(self) -> Type:
        start = self.at
        text = self.words[start]
        if text in self._types and self.words[start + 1][:1] != "<":
            self.at += 1
            return self._types[text]
        self._skip_type()
        text = self.text_since(start)
        if text not in self._types:
            self._types[text] = self._convert(parse_type, self._expanded(text, start), start)
        return self._types[text]

    def _skip_type(self) -> None:
        if self.peek() == "(":
            self.skip()
            self.expect("->")
            if self.peek() == "(":
                return self.skip()
        first = self.peek()[:1]
        if not first.isalpha() and first != "!":
            raise self.expected("a type")
        self.at += 1 + (self.words[self.at + 1][:1] == "<")

    def function_type(self) -> FunctionType:
        start, type_ = self.at, self.type()
        if not isinstance(type_, FunctionType):
            raise self.error("expected a function type, such as (i32) -> i32", start)
        return type_

    def result_types(self) -> list[Type]:
        """What follows an arrow."""
        return self.bracketed("(", self.type) if self.peek() == "(" else [self.type()]

    # Attributes

    def attribute(self, suffix: str = "") -> Attribute:
        """`suffix` supplies a type that the syntax gave elsewhere."""
        start = self.at
        self._skip_attribute()
        return self._attribute(self.text_since(start) + suffix, start)

    def attribute_after(self, prefix: str) -> Attribute:
        """An attribute of which only the `<...>` is written."""
        return self._attribute(prefix + self.take("<", "'<'"), self.at - 1)

    def attribute_in_angles(self) -> Attribute:
        return self._attribute(self.take("<", "'<'")[1:-1], self.at - 1)

    def bare_map(self) -> Attribute:
        """`(i, j) -> (j, i)`, with no `affine_map<...>` around it."""
        start = self.at
        self._skip_type()  # which has the same outline
        return self._attribute(f"affine_map<{self.text_since(start)}>", start)

    def _attribute(self, text: str, at: int) -> Attribute:
        if text not in self._attributes:
            self._attributes[text] = self._convert(parse_attribute, self._expanded(text, at), at)
        return self._attributes[text]

    def _skip_attribute(self) -> None:
        self.accept("-")
        word = self.peek()
        if word == "(":
            return self._skip_type()
        if word in (END, ")", "]", "}", ",", ":", "=") or word[0] in "%^":
            raise self.expected("an attribute")
        self.skip()
        if (word, self.peek()) in (("loc", "("), ("distinct", "[")):
            self.skip()
        while word[0] == "@" and self.words[self.at : self.at + 2] == [":", ":"]:
            self.at += 2
            self.skip()
        has_body = self.peek()[:1] == "<"
        self.at += has_body
        of_dialect = word[0] == "#" and (has_body or "." in word)
        if (of_dialect or word[0] in '-"0123456789' or word in _TYPED_ATTRIBUTES) and self.accept(":"):
            self._skip_type()

    def dictionary(self) -> dict[str, Attribute]:
        """Empty if none follows."""
        if self.words[self.at] != "{":
            return {}
        attribute = self.attribute()
        assert isinstance(attribute, DictAttr)
        return dict(attribute.entries)

    def alias(self) -> None:
        start, name = self.at, self.peek()
        self.at += 1
        self.expect("=")
        self._skip_type() if name[0] == "!" else self._skip_attribute()
        written = self.text_since(start + 2)
        text = self._expanded(written, start + 2)
        if self.words[start + 2] != "loc" and len(text) <= len(written):  # one that grew is parsed where it is used
            if name[0] == "!":
                self._types[name] = self._convert(parse_type, text, start + 2)
            else:
                self._attributes[name] = self._convert(parse_attribute, text, start + 2)
        self._convert(lambda text: self._aliases.define(name, text), text, start)

    def subscripts(self, opener: str, roles_apart: bool = False) -> tuple[Subscripts, list[Value]]:
        """Affine expressions over values, in brackets."""
        start = self.at
        if self.peek() != opener:
            raise self.expected(f"'{opener}'")
        self.skip()
        key = (" ".join(self.words[start + 1 : self.at - 1]), roles_apart)
        if key not in self._subscripts:
            self._subscripts[key] = self._convert(lambda text: parse_subscripts(text, roles_apart), key[0], start)
        found = self._subscripts[key]
        return found, [self.scopes.use(name, self.words.index(name, start)) for name in found.values]

    # Locations

    def location(self) -> int | None:
        """Passes a `loc(...)`, if one follows, and tells where it stood."""
        if self.words[self.at] != "loc":
            return None
        self.at += 1
        start = self.at - 1
        if self.peek() != "(":
            raise self.expected("'('")
        self.skip()
        return start

    def locate(self, owner: Op | Value, at: int | None) -> None:
        if at is not None:
            self._locations.append((owner, at))

    def finish(self) -> None:
        """Settles what may be defined after its use: values, and the aliases in locations."""
        self.scopes.finish()
        expanded: dict[str, str] = {}
        for owner, at in self._locations:
            self.at = at + 1
            self.skip()
            text = self.text_since(at)
            if text not in expanded:
                expanded[text] = self._expanded(text, at)
            owner.location = expanded[text]

    # Values, blocks and regions

    def value(self) -> Value:
        word = self.words[self.at]
        if word[:1] != "%":
            raise self.expected("a %value")
        self.at += 1
        return self.scopes.use(word, self.at - 1)

    def values(self) -> list[Value]:
        """None or more, with commas between."""
        return self.separated(self.value) if self.peek()[:1] == "%" else []

    def new_name(self) -> int:
        """Passes a `%name` that is being defined, and tells where it stood."""
        if "#" in self.take("%", "a %name"):
            raise self.error("a name that is being defined cannot have a result number", self.at - 1)
        return self.at - 1

    def argument(self) -> Argument:
        at = self.new_name()
        self.expect(":")
        return Argument(at, self.type(), self.location())

    def successor(self) -> Block:
        return self.scopes.block(self.take("^", "a ^block"), self.at - 1)

    def region(self, arguments: Sequence[Argument] = (), isolated: bool = False) -> Region:
        """`arguments` are those of the entry block, where the head of the op declared them."""
        start = self.at
        self.expect("{")
        self.scopes.enter()
        region = Region()
        if arguments and self.peek()[:1] == "^":
            raise self.error("the entry block has its arguments already, so it takes no label")
        if arguments or self.peek()[:1] not in "^}":
            region.blocks.append(self._fill(Block(), arguments))
        while not self.accept("}"):
            block = self.scopes.define_block(self.take("^", "a ^block"), self.at - 1)
            arguments = self.bracketed("(", self.argument) if self.peek() == "(" else []
            self.expect(":")
            region.blocks.append(self._fill(block, arguments))
        self.scopes.leave(start if isolated else None)
        return region

    def _fill(self, block: Block, arguments: Sequence[Argument]) -> Block:
        for argument in arguments:
            (value,) = self.scopes.define(argument.at, [Value(argument.type, None, block)])
            block.arguments.append(value)
            self.locate(value, argument.location)
        while self.words[self.at][:1] not in "^}":
            block.ops.append(self._read_op(self))
        return block
