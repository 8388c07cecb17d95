"""Edits that keep the ops and make them plainer: bounds, numbers, subscripts, flags and types."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from eqopt.audit.fuzz.shrink.draft import Changes, Draft, blocks_of, set_segments
from eqopt.audit.semantics.layout import segments
from eqopt.audit.semantics.scope import type_of_function
from eqopt.frontend.interfaces import FUNCTION
from eqopt.frontend.ir.affine import AffineMap, Binary, Expr
from eqopt.frontend.ir.attributes import AffineMapAttr, Attribute, FlagsAttr, IntegerAttr, TypeAttr
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import FunctionType, MemRefType, Type

OPTIONAL = ("arg_attrs", "res_attrs", "alignment")


def constant_bounds(draft: Draft, op: Op) -> Changes:
    """Gives an affine.for a constant bound in place of a computed one."""

    def fix(group: int, key: str, bound: int) -> None:
        groups = segments(op)
        groups[group] = []
        set_segments(op, groups)
        op.properties[key] = AffineMapAttr(AffineMap(0, 0, (bound,)))

    if op.name == "affine.for":
        for group, (key, bounds) in enumerate([("lowerBoundMap", (0, 1)), ("upperBoundMap", (2, 4, 0))]):
            if segments(op)[group]:
                yield from (partial(fix, group, key, bound) for bound in bounds)


def plainer_properties(draft: Draft, op: Op) -> Changes:
    """Lowers a number, simplifies an affine map, or removes flags and attributes."""
    yield from (partial(op.attributes.__delitem__, key) for key in op.attributes)
    for key, attribute in op.properties.items():
        if key in OPTIONAL:
            yield partial(op.properties.__delitem__, key)
        elif not isinstance(attribute, IntegerAttr) or key in ("value", "step"):  # other integers are enumerations
            yield from (partial(op.properties.__setitem__, key, plainer) for plainer in _plainer(attribute))


def _plainer(attribute: Attribute) -> Iterator[Attribute]:
    match attribute:
        case IntegerAttr(value, type_):
            yield from (IntegerAttr(number, type_) for number in smaller(value))
        case FlagsAttr(kind, flags) if flags:
            yield FlagsAttr(kind, frozenset())
        case AffineMapAttr(AffineMap(results=results) as map_):
            for position, result in enumerate(results):
                for middle in [(), *((simpler,) for simpler in _simpler(result))][len(results) == 1 :]:
                    yield AffineMapAttr(replace(map_, results=results[:position] + middle + results[position + 1 :]))


def smaller(number: int) -> list[int]:
    nearer = number - 1 if number > 0 else number + 1
    stepwise = [nearer] if abs(number) <= 16 else []  # counting down from a large number would take for ever
    return [n for n in dict.fromkeys([0, 1, 2, number // 2, *stepwise]) if abs(n) < abs(number)]


def _simpler(expression: Expr) -> Iterator[Expr]:
    if isinstance(expression, int):
        yield from smaller(expression)
    elif isinstance(expression, Binary):
        yield from (expression.left, expression.right)
        yield from (replace(expression, left=left) for left in _simpler(expression.left))
        yield from (replace(expression, right=right) for right in _simpler(expression.right))


def smaller_buffers(draft: Draft, op: Op) -> Changes:
    """Shortens one axis of a memref type, wherever that type occurs."""
    if op is not draft.module:
        return
    sliced = {view.operands[0].type for view in draft.ops if view.name == "memref.subview"}  # their slices must fit
    for type_ in dict.fromkeys(value.type for value in values_of(draft)):
        if isinstance(type_, MemRefType) and type_.shape and type_.layout is None and type_ not in sliced:
            for axis, size in enumerate(type_.shape):
                for less in filter(None, smaller(size or 0)):
                    shape = (*type_.shape[:axis], less, *type_.shape[axis + 1 :])
                    yield partial(change_type, draft, type_, replace(type_, shape=shape))


def values_of(draft: Draft) -> Iterator[Value]:
    for op in draft.ops:
        yield from op.results
        for block in blocks_of(op):
            yield from block.arguments


def change_type(draft: Draft, old: Type, new: Type) -> None:
    def changed(types: tuple[Type, ...]) -> tuple[Type, ...]:
        return tuple(new if type_ == old else type_ for type_ in types)

    for value in values_of(draft):
        if value.type == old:
            value.type = new
    for op in draft.ops:
        if op.name in FUNCTION:
            type_ = type_of_function(op)
            op.properties["function_type"] = TypeAttr(FunctionType(changed(type_.inputs), changed(type_.results)))
