"""Ops on tensors and vectors whose operands are all known, computed element by element."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from eqopt.egraph.analysis import structured
from eqopt.egraph.encode.program import Program
from eqopt.egraph.terms import Bound, Const, Shaped, Term, constants, heads, linear, shaped, signed
from eqopt.frontend.dialects.vector_shared import sizes_of
from eqopt.frontend.ir.attributes import DYNAMIC, Attribute, integers_in, mixed
from eqopt.frontend.ir.types import TensorType, VectorType, bit_width, element_of
from eqopt.frontend.semantics.meaning import lanes
from eqopt.frontend.semantics.meaning.scalars import Signature
from eqopt.frontend.syntax.properties import i64_array

MOST_ELEMENTS = 1 << 16  # that are moved
MOST_LANES = 1 << 12  # of a vector that is no splat
MOST_OPS = 1 << 12  # that a body runs in all
SMALL = 1 << 8  # a constant with more elements must replace one that is as large
POISON = -1  # among bit patterns, which are unsigned
_ON_LANES = {*lanes.MOVES, *lanes.CONSTANTS, "vector.bitcast"}
_WITHOUT_POISON = ("vector.broadcast", "vector.shape_cast", "vector.transpose", "vector.extract_strided_slice")
_LISTS = ("tensor.from_elements", "tensor.splat")  # constants in all but name

Point = Sequence[int]


class _Unknown(Exception):
    """The op is undefined, too large, or has an operand that is not known."""


class Dense(NamedTuple):
    sizes: Point
    bits: Sequence[int]  # in row-major order, or one for all

    def offset(self, point: Point) -> int:
        offset = 0
        for index, size in zip(point, self.sizes, strict=True):
            if not 0 <= index < size:
                raise _Unknown
            offset = offset * size + index
        return offset

    def at(self, point: Point) -> int:
        return self.bits[self.offset(point) % len(self.bits)]

    def listed(self) -> list[int]:
        return [self.at(point) for point in _points(self.sizes)]


def _points(sizes: Point) -> Iterator[Point]:
    if math.prod(sizes) > MOST_ELEMENTS:
        raise _Unknown
    return product(*map(range, sizes))


def _sizes(value: Term) -> Point:
    sizes = tuple(filter(None, shaped.dimensions(value)))
    if len(sizes) < len(shaped.dimensions(value)):
        raise _Unknown
    return sizes


class _Op(NamedTuple):
    sizes: Point  # of the result
    operands: Sequence[Dense]
    properties: Mapping[str, Attribute]
    body: Callable[[Point], int]

    def numbers(self, start: int, *keys: str) -> list[Point]:
        """These properties, whose dynamic entries are the operands from `start` on."""
        dynamic = iter([each.bits[0] - (each.bits[0] >> 63 << 64) for each in self.operands[start:]])
        return [mixed(self.properties[key], dynamic) for key in keys]

    def gathered(self, place: Callable[[Point], Point]) -> Sequence[int]:
        """Each element of the result is the one at this place in the first operand."""
        source = self.operands[0]
        return source.bits if len(source.bits) == 1 else [source.at(place(point)) for point in _points(self.sizes)]


def _window(offsets: Point, sizes: Point, strides: Point) -> Iterator[Point]:
    return ([o + k * s for o, k, s in zip(offsets, point, strides, strict=True)] for point in _points(sizes))


def _written(whole: Dense, part: Dense, places: Iterator[Point]) -> Sequence[int]:
    bits = whole.listed()
    for place, each in zip(places, part.listed(), strict=False):
        bits[whole.offset(place)] = each
    return bits


def _reshape(op: _Op) -> Sequence[int]:
    return op.operands[0].bits


def _from_elements(op: _Op) -> Sequence[int]:
    return [each.bits[0] for each in op.operands]


def _extract(op: _Op) -> Sequence[int]:
    return op.gathered(lambda point: [each.bits[0] for each in op.operands[1:]])


def _insert(op: _Op) -> Sequence[int]:
    part, whole, *subscripts = op.operands
    return _written(whole, part, iter([[each.bits[0] for each in subscripts]]))


def _extract_slice(op: _Op) -> Sequence[int]:
    source, window = op.operands[0], op.numbers(1, "static_offsets", "static_sizes", "static_strides")
    return source.bits if len(source.bits) == 1 else [source.at(place) for place in _window(*window)]


def _insert_slice(op: _Op) -> Sequence[int]:
    window = op.numbers(2, "static_offsets", "static_sizes", "static_strides")
    return _written(op.operands[1], op.operands[0], _window(*window))


def _concat(op: _Op) -> Sequence[int]:
    count = math.prod(op.sizes[: integers_in(op.properties["dim"])[0]])
    parts = [(each.listed(), math.prod(each.sizes) // count) for each in op.operands]
    return [bits for k in range(count) for part, row in parts for bits in part[k * row : (k + 1) * row]]


def _pad(op: _Op) -> Sequence[int]:
    source, (low,) = op.operands[0], op.numbers(1, "static_low")
    if "nofold" in op.properties:
        raise _Unknown
    return _written(Dense(op.sizes, _generate(op)), source, _window(low, source.sizes, [1] * len(low)))


def _generate(op: _Op) -> Sequence[int]:
    return [op.body(point) for point in _points(op.sizes)]


_MEANINGS: dict[str, Callable[[_Op], Sequence[int]]] = {
    "tensor.cast": _reshape,
    "tensor.collapse_shape": _reshape,
    "tensor.concat": _concat,
    "tensor.empty": lambda op: [POISON],
    "tensor.expand_shape": _reshape,
    "tensor.extract": _extract,
    "tensor.extract_slice": _extract_slice,
    "tensor.from_elements": _from_elements,
    "tensor.generate": _generate,
    "tensor.insert": _insert,
    "tensor.insert_slice": _insert_slice,
    "tensor.pad": _pad,
    "tensor.reshape": _reshape,
    "tensor.splat": _reshape,
}


def _on_lanes(op: Signature, operands: Sequence[Dense], result: int) -> Sequence[int]:
    """An op of the vector dialect."""
    if op.name == "vector.bitcast":
        return _bitcast(op, operands[0])
    if op.name in _WITHOUT_POISON and len(operands[0].bits) == 1:
        return operands[0].bits
    if math.prod(sizes_of(op.result_types[result])) * len(op.result_types) > MOST_LANES:
        raise _Unknown
    if (position := op.properties.get("static_position")) is not None:
        start = len(operands) - integers_in(position).count(DYNAMIC)
        known = mixed(position, iter([each.bits[0] - (each.bits[0] >> 63 << 64) for each in operands[start:]]))
        op = op._replace(properties={"static_position": i64_array(known)})
    if op.name in lanes.CONSTANTS:
        return [lanes.CONSTANTS[op.name](op, point) for point in lanes.points(sizes_of(op.result_types[0]))]
    return [
        POISON if origin is None else (bits := operands[origin.operand].bits)[origin.lane % len(bits)]
        for origin in lanes.origins(op)[result]
    ]


def _bitcast(op: Signature, source: Dense) -> Sequence[int]:
    """Only of a splat to a splat, which does not depend on the order of the bytes."""
    old, new = bit_width(op.operand_types[0]) or 0, bit_width(op.result_types[0]) or 0
    if len(source.bits) > 1 or POISON in source.bits or not old or not new:
        raise _Unknown
    unit = math.gcd(old, new)
    first, *others = {source.bits[0] >> start & ((1 << unit) - 1) for start in range(0, old, unit)}
    if others:
        raise _Unknown
    return [sum(first << start for start in range(0, new, unit))]


class Folder:
    """It remembers what it has computed, so a chain of ops is folded in one go."""

    def __init__(self, program: Program) -> None:
        self.program, self.terms = program, program.terms
        self.known: dict[Term, Dense | None] = {}
        self.scalars: dict[Term, Term | None] = {}

    def constant(self, op: Term) -> Term | None:
        """None also for a fill, for a poison element, and where the program would grow much."""
        found = self._dense(op)
        if found is None or POISON in found.bits or not constants.has_constants(op.type):
            return None
        if len(found.bits) not in (1, math.prod(found.sizes)):
            return None
        given = self._given(op)
        if isinstance(op.type, TensorType) and not given and len(set(found.bits)) == 1 and op.head not in _LISTS:
            return None  # a fill starts an accumulator, for which a constant would have to be copied
        size = len(found.bits) if isinstance(op.type, VectorType) else math.prod(found.sizes)
        return self.terms.constant(found.bits, op.type) if size <= max(given, SMALL) else None

    def _given(self, value: Term) -> int:
        """How many elements the constant tensors and vectors among its operands have."""
        dense = [kid for kid in value.kids if isinstance(kid, Const) and kid.type != element_of(kid.type)]
        return sum(math.prod(_sizes(kid)) for kid in dense)

    def _dense(self, value: Term) -> Dense | None:
        value = value.plain
        if value not in self.known:
            try:
                self.known[value] = Dense(_sizes(value), self._bits(value))
            except _Unknown:
                self.known[value] = None
        return self.known[value]

    def _bits(self, value: Term) -> Sequence[int]:
        if not isinstance(value, Shaped):
            if (constant := constants.evaluate(self.terms, value, self.scalars)) is None:
                raise _Unknown
            return constant.bits
        is_structured = structured.is_structured(value)
        if value.newest >= 0 or not (is_structured or value.head in _MEANINGS or value.head in _ON_LANES):
            raise _Unknown
        operands = [found for each in value.operands if (found := self._dense(each))]
        if len(operands) < len(value.operands):
            raise _Unknown
        if is_structured:
            return self._structured(value, operands)
        if value.head in _ON_LANES:
            shape, types = heads.shape_of(self.terms, value), [each.type for each in value.operands]
            return _on_lanes(
                Signature(shape.name, dict(shape.properties), types, shape.result_types), operands, shape.result
            )
        sizes, yields = _sizes(value), value.attributes.yields
        if math.prod(sizes) * len(shaped.bound_in(yields)) > MOST_OPS:
            raise _Unknown
        properties = dict(heads.shape_of(self.terms, value).properties)
        return _MEANINGS[value.head](_Op(sizes, operands, properties, lambda point: self._run(yields[0], (), point)))

    def _run(self, body: Term, elements: Sequence[Term], point: Point) -> int:
        if body.is_bound:
            (body,) = shaped.applied(self.terms, [body], elements, self.terms.indices(point))
        if (found := self._dense(body)) is None:
            raise _Unknown
        return found.bits[0]

    def _structured(self, op: Shaped, operands: Sequence[Dense]) -> Sequence[int]:
        space, types = structured.space(self.program, op), [element_of(each.type) for each in op.operands]
        loops = [_sizes(operand)[axis] for operand, axis in structured.extents(self.program, op)]
        body, inside = space.yields[0], shaped.bound_in(space.yields)
        used = {each.flags: each.type for each in inside if each.head == "body.element"}
        if space.outputs > 1 or any(types[k] != type_ for k, type_ in used.items()):
            raise _Unknown
        if math.prod(loops) * sum(not isinstance(each, Bound) for each in inside) > MOST_OPS:
            raise _Unknown
        output = Dense(operands[-1].sizes, bits := operands[-1].listed())
        operands = [*operands[:-1], output]
        for point in _points(loops):
            read = {k: operands[k].at(self._place(space.maps[k], point)) for k in used}
            if POISON in read.values():
                raise _Unknown
            if body.head == "body.element":
                result = read[body.flags]
            else:
                elements = [self.terms.constant((read[k],), used[k]) if k in used else op for k in range(len(types))]
                result = self._run(body, elements, point)
            bits[output.offset(self._place(space.maps[-1], point))] = result
        return bits

    def _place(self, subscripts: Sequence[Term], point: Point) -> Point:
        def number(subscript: Term) -> int:
            atoms, total = linear.parts(subscript)
            for atom, factor in atoms.items():
                total += factor * (point[atom.flags] if isinstance(atom, Bound) else quotient(atom))
            return total

        def quotient(atom: Term) -> int:
            found = signed(shaped.applied(self.terms, [atom], (), self.terms.indices(point))[0])
            if found is None:
                raise _Unknown
            return found

        return [point[each.flags] if isinstance(each, Bound) else number(each) for each in subscripts]
