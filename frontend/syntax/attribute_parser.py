"""Builds types, attributes and affine maps from attributes.lark."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, cast

from lark import Lark, Token, Transformer, Tree, UnexpectedInput, UnexpectedToken, v_args

from eqopt.frontend.errors import Invalid, require, shorten
from eqopt.frontend.ir import attributes as a
from eqopt.frontend.ir import types as t
from eqopt.frontend.ir.affine import AffineMap, Binary, Dim, Expr, IntegerSet, Symbol, leaves, negated
from eqopt.frontend.ir.dense import read_dense
from eqopt.frontend.ir.floats import FLOAT_TYPES
from eqopt.frontend.ir.literals import read_bits, read_float, read_i64, read_integer, unquote
from eqopt.frontend.limits import MOST_NESTING, MOST_RANK, MOST_WIDTH
from eqopt.frontend.syntax import grammars

Node = Tree[Token] | Token  # an affine expression whose names are not yet resolved

_SCALARS: dict[str, t.Type] = {
    **FLOAT_TYPES,
    **{str(each): each for each in (t.INDEX, t.I1, t.I8, t.I16, t.I32, t.I64, t.F16, t.BF16, t.F32, t.F64)},
    "none": t.OpaqueType("none"),
}
_ONES = str.maketrans("23456789", "1" * 8)


class Subscripts(NamedTuple):
    map: AffineMap
    values: tuple[str, ...]  # the `%names` of its dims, then of its symbols
    groups: tuple[int, ...]  # how many results each subscript has
    extremes: frozenset[str]  # which of `min` and `max` made those groups


def parse_type(text: str) -> t.Type:
    type_: t.Type = _SCALARS.get(text) or _parse(text, "type")
    return type_


def parse_attribute(text: str) -> a.Attribute:
    attribute: a.Attribute = _parse(text, "attribute")
    return attribute


def parse_subscripts(text: str, roles_apart: bool = False) -> Subscripts:
    """As in MLIR, a value keeps the role of its first mention, dim or symbol, unless `roles_apart`."""
    dims: dict[str, Expr] = {}
    symbols: dict[str, Expr] = {}

    def resolve(name: str, is_symbol: bool) -> Expr:
        require(name[0] == "%", f"expected a %value in a subscript, but found '{shorten(name)}'")
        if not roles_apart and name in (dims if is_symbol else symbols):
            is_symbol = not is_symbol
        return symbols.setdefault(name, Symbol(len(symbols))) if is_symbol else dims.setdefault(name, Dim(len(dims)))

    results: list[Expr] = []
    groups, extremes = [], set()
    for node in _subscript_trees(text):
        members = [node]
        if isinstance(node, Tree) and node.data == "extreme":
            extremes.add(str(node.children[0]))
            members = list(cast(Sequence[Node], node.children[1]))
        results += [_expression(member, resolve, text=text) for member in members]
        groups.append(len(members))
    map_ = AffineMap(len(dims), len(symbols), tuple(results))
    return Subscripts(map_, (*dims, *symbols), tuple(groups), frozenset(extremes))


def _subscript_trees(text: str) -> list[Node]:
    """Unrolled code has thousands of subscripts that differ only in their digits, and so in no token's place."""
    try:
        return _trees_like(text.translate(_ONES))
    except Invalid:
        return _trees_like(text)  # for the message


@lru_cache(maxsize=1 << 10)
def _trees_like(text: str) -> list[Node]:
    return list(_parse(text, "subscripts").children)


@cache
def _grammar() -> Lark:
    return grammars.load("attributes", ["type", "attribute", "subscripts"], _Builder())


def _parse(text: str, start: str) -> Any:
    try:
        return _grammar().parse(text, start)
    except UnexpectedInput as error:
        what = {"type": "type", "attribute": "attribute", "subscripts": "affine expression"}[start]
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise Invalid(f"the {what} '{shorten(text)}' is incomplete") from None
        raise Invalid(f"malformed {what} at '{shorten(text[error.pos_in_stream :], 30)}'") from None


def _expression(node: Node, resolve: Callable[[str, bool], Expr], depth: int = 0, text: str = "") -> Expr:
    """With `text`, numbers and names are read from that, at the places of the tokens."""
    if isinstance(node, Token):
        word = text[node.start_pos : node.end_pos] or str(node)
        return read_i64(word) if node.type == "INTEGER" else resolve(word, False)
    require(depth < MOST_NESTING, f"this affine expression nests deeper than the limit of {MOST_NESTING}")
    if node.data == "symbol_value":
        return _expression(node.children[0], lambda name, _: resolve(name, True), depth, text)
    if node.data == "negation":
        return negated(_expression(node.children[1], resolve, depth + 1, text))
    kind = str(node.children[1])
    left, right = (_expression(child, resolve, depth + 1, text) for child in node.children[::2])
    if kind == "-":
        return Binary("+", left, negated(right))
    if kind != "+" and _has_dim(right):
        require(kind == "*", f"not affine: the right side of '{kind}' holds a dimension")
        require(not _has_dim(left), "not affine: both sides of '*' hold a dimension")
    return Binary(kind, left, right)


def _has_dim(expression: Expr) -> bool:
    return any(isinstance(leaf, Dim) for leaf in leaves(expression))


class _Inputs(NamedTuple):
    dims: int
    symbols: int
    names: dict[str, Expr]

    def resolve(self, name: str, _is_symbol: bool) -> Expr:
        if name not in self.names:
            raise Invalid(f"'{shorten(name)}' is not a declared dimension or symbol")
        return self.names[name]


def _sizes(shape: Token | None) -> list[str]:
    sizes = "".join((shape or "").split()).split("x")[:-1]
    require(len(sizes) <= MOST_RANK, f"this type has more dimensions than the limit of {MOST_RANK}")
    return sizes


def _shape(shape: Token | None) -> t.Shape | None:
    sizes = _sizes(shape)
    return None if sizes == ["*"] else tuple(None if size == "?" else read_i64(size) for size in sizes)


_FLAGS = re.compile(r"#arith(?:\.(overflow|fastmath)<(.*)|<\s*(overflow|fastmath)\s*<(.*)>\s*)>", re.DOTALL)
_LINALG_CASE = re.compile(r'#linalg(?:\.|<\s*)(\w+)\s*<\s*"?(\w+)"?\s*>(?:\s*>)?')  # of an enumeration


def _flags(kind: str, body: str) -> a.FlagsAttr:
    flags: set[str] = set()
    for word in map(str.strip, body.split(",")):
        if (kind, word) == ("fastmath", "fast"):
            flags.update(a.FLAGS[kind])
        elif word != "none":
            require(word in a.FLAGS[kind], f"'{shorten(word)}' is not one of {', '.join(a.FLAGS[kind])}")
            flags.add(word)
    return a.FlagsAttr(kind, frozenset(flags))


def _dialect_text(name: str, body: str | None) -> str:
    require(body or "." in name, f"the alias {shorten(name)} is not defined")
    return f"{name}{body or ''}"


@v_args(inline=True)
class _Builder(Transformer[Token, object]):
    """One method for each rule of the grammar."""

    def scalar(self, name: Token) -> t.Type:
        if name in _SCALARS:
            return _SCALARS[name]
        match = re.fullmatch(r"([su]?i)([0-9]+)", name)
        if match is None:
            raise Invalid(f"'{shorten(name)}' is not a type")
        fits = len(match[2]) < 10 and int(match[2]) <= MOST_WIDTH
        require(fits, f"{shorten(name)} is wider than the limit of {MOST_WIDTH} bits")
        return t.IntegerType(int(match[2]), match[1])

    def function_type(self, inputs: Sequence[t.Type], results: Sequence[t.Type] | t.Type) -> t.Type:
        return t.FunctionType(tuple(inputs), (results,) if isinstance(results, t.Type) else tuple(results))

    def complex(self, element: t.Type) -> t.Type:
        require(isinstance(element, t.IntegerType | t.FloatType), "a complex type holds integers or floats")
        return t.ComplexType(element)

    def tuple_type(self, *members: t.Type) -> t.Type:
        return t.OpaqueType(f"tuple<{', '.join(map(str, members))}>")

    def vector(self, shape: Token | None, element: t.Type) -> t.Type:
        texts = _sizes(shape)
        sizes = tuple(0 if text in "?*" else read_i64(text.strip("[]")) for text in texts)
        require(all(sizes), "the sizes of a vector are positive constants")
        scalar = isinstance(element, t.IntegerType | t.IndexType | t.FloatType | t.OpaqueType)
        require(scalar, "a vector holds integers, indices or floats")
        return t.VectorType(sizes, element, tuple(axis for axis, text in enumerate(texts) if text[0] == "["))

    def tensor(self, shape: Token | None, element: t.Type, encoding: a.Attribute | None) -> t.Type:
        require(not isinstance(element, t.TensorType | t.FunctionType), "a tensor cannot hold this type")
        return t.TensorType(_shape(shape), element, encoding)

    def memref(self, shape: Token | None, element: t.Type, *extras: a.Attribute) -> t.Type:
        require(not isinstance(element, t.TensorType | t.FunctionType), "a memref cannot hold this type")
        sizes, rest, layout = _shape(shape), list(extras), None
        if len(rest) > 1 or (rest and isinstance(rest[0], a.AffineMapAttr | a.StridedAttr)):
            layout = rest.pop(0)
            require(sizes is not None, "an unranked memref has no layout")
        rank = len(sizes or ())
        if isinstance(layout, a.AffineMapAttr):
            require(layout.map.dims == rank, "the layout does not have the rank of the memref")
            if layout.map == AffineMap(rank, 0, tuple(map(Dim, range(rank)))):
                layout = None
        elif isinstance(layout, a.StridedAttr):
            require(len(layout.strides) == rank, "the layout does not have the rank of the memref")
        else:
            require(layout is None or isinstance(layout, a.OpaqueAttr), "a layout is an affine map or strided<...>")
        space = rest.pop() if rest else None
        require(not rest and not isinstance(space, a.AffineMapAttr | a.StridedAttr), "a memref has one layout")
        if isinstance(space, a.IntegerAttr) and space.value == 0:
            space = None
        return t.MemRefType(sizes, element, layout, space)

    def dialect_type(self, name: Token, body: str | None) -> t.Type:
        return t.OpaqueType(_dialect_text(name, body))

    def number(self, text: Token, type_: t.Type | None) -> a.Attribute:
        type_ = type_ or (t.F64 if "." in text else t.I64)
        if isinstance(type_, t.FloatType):
            return a.FloatAttr(read_float(text, type_), type_)
        if isinstance(type_, t.IntegerType | t.IndexType):
            return a.IntegerAttr(read_integer(text, type_), type_)
        raise Invalid(f"a number cannot have the type {shorten(type_)}")

    def string(self, text: Token, type_: t.Type | None) -> a.Attribute:
        string = a.StringAttr(unquote(text))
        return string if type_ is None else a.OpaqueAttr(f"{string} : {type_}", type_)

    def true(self) -> a.Attribute:
        return a.TRUE

    def false(self) -> a.Attribute:
        return a.FALSE

    def unit(self) -> a.Attribute:
        return a.UnitAttr()

    def type_attribute(self, type_: t.Type) -> a.Attribute:
        return a.TypeAttr(type_)

    def symbol(self, *names: Token) -> a.Attribute:
        return a.SymbolRefAttr(tuple(unquote(name[1:]) for name in names))

    def array(self, *items: a.Attribute) -> a.Attribute:
        return a.ArrayAttr(items)

    def entry(self, key: Token, value: a.Attribute | None) -> tuple[str, a.Attribute]:
        require(key != '""', "an attribute needs a name")
        return unquote(str(key)), value or a.UnitAttr()

    def dictionary(self, *entries: tuple[str, a.Attribute]) -> a.Attribute:
        require(len(dict(entries)) == len(entries), "a key stands twice in this dictionary")
        return a.DictAttr(tuple(sorted(entries, key=lambda entry: entry[0])))

    def dense_array(self, element: t.Type, *texts: Token) -> a.Attribute:
        if isinstance(element, t.IntegerType):
            return a.DenseArrayAttr(tuple(read_integer(text, element) for text in texts), element)
        require(isinstance(element, t.FloatType), "array<...> holds integers or floats")
        for text in texts:
            read_bits(text, element)
        return a.OpaqueAttr(f"array<{element}{': ' if texts else ''}{', '.join(texts)}>")

    def dense(self, body: str, type_: t.Type) -> a.Attribute:
        return read_dense(body[1:-1], type_)

    def opaque(self, name: Token, body: str | None, type_: t.Type | None) -> a.Attribute:
        text = _dialect_text(name, body)
        if flags := _FLAGS.fullmatch(text):
            return _flags(flags[1] or flags[3], flags[2] or flags[4] or "")
        if name == "#index" and body:  # its predicates are compared as text
            text = f"{name}<{' '.join(body[1:-1].split())}>"
        if case := _LINALG_CASE.fullmatch(text):
            text = f"#linalg.{case[1]}<{case[2]}>"
        return a.OpaqueAttr(text if type_ is None else f"{text} : {type_}", type_)

    def distinct(self, number: Token, body: str) -> a.Attribute:
        return a.OpaqueAttr(f"distinct[{number}]{body}")

    def location(self, body: str) -> a.Attribute:
        return a.OpaqueAttr(f"loc{body}")

    def stride(self, text: Token) -> list[int | None]:
        return [None if text == "?" else read_i64(text)]  # in a list, to tell `?` from an absent offset

    def strided(self, strides: Sequence[list[int | None]], offset: list[int | None] | None) -> a.Attribute:
        return a.StridedAttr(tuple(stride[0] for stride in strides), offset[0] if offset else 0)

    def inputs(self, dims: Sequence[Token], symbols: Sequence[Token] | None) -> _Inputs:
        symbols = symbols or ()
        names: dict[str, Expr] = {str(name): Dim(position) for position, name in enumerate(dims)}
        names.update((str(name), Symbol(position)) for position, name in enumerate(symbols))
        require(len(names) == len(dims) + len(symbols), "a dimension or symbol is declared twice")
        return _Inputs(len(dims), len(symbols), names)

    def affine_map(self, inputs: _Inputs, nodes: Sequence[Node]) -> a.Attribute:
        results = tuple(_expression(node, inputs.resolve) for node in nodes)
        return a.AffineMapAttr(AffineMap(inputs.dims, inputs.symbols, results))

    def affine_set(self, inputs: _Inputs, nodes: Sequence[Tree[Token]]) -> a.Attribute:
        constraints: list[tuple[Expr, bool]] = []
        for node in nodes:
            relation = str(node.children[1])[0]
            more, less = (_expression(side, inputs.resolve) for side in node.children[::2])
            if relation == "<":
                more, less = less, more
            constraints.append((more if less == 0 else Binary("+", more, negated(less)), relation == "="))
        return a.IntegerSetAttr(IntegerSet(inputs.dims, inputs.symbols, tuple(constraints or [(0, True)])))

    def _members(self, *members: object) -> Sequence[object]:
        return members

    def _text(self, *parts: Token) -> str:
        return "".join(parts)

    type_list = strides = names = expressions = constraints = _members
    angled = rounded = _text
