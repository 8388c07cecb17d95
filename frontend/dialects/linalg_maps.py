"""The loops of a structured op of linalg, and the subscripts of its operands in them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from eqopt.frontend.dialects.linalg_named import ITERATOR, MATMULS, NAMED, Named, word_of
from eqopt.frontend.errors import Invalid, require
from eqopt.frontend.ir.affine import AffineMap, Binary, Dim, Expr
from eqopt.frontend.ir.attributes import AffineMapAttr, ArrayAttr, Attribute, DenseAttr
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import MemRefType, Shape, TensorType, Type
from eqopt.frontend.syntax.properties import SEGMENTS, elements, get, integers, narrow

Maps = tuple[AffineMap, ...]

MEMO = "linalg.memoized_indexing_maps"  # MLIR leaves a named op's maps here, and then trusts them


def operand_shape(type_: Type) -> Shape:
    """Empty for a scalar or a vector."""
    if not isinstance(type_, TensorType | MemRefType):
        return ()
    if type_.shape is None:
        raise Invalid("expects ranked operands")
    return type_.shape


def inputs_and_outputs(op: Op) -> tuple[list[Value], list[Value]]:
    if op.name == "linalg.reduce":
        count = len(op.operands) // 2
    else:
        count = integers(op, SEGMENTS)[0] if SEGMENTS in op.properties else len(op.operands) - 1
    return op.operands[:count], op.operands[count:]


def selection(loops: int, axes: Iterable[int]) -> AffineMap:
    return AffineMap(loops, 0, tuple(map(Dim, axes)))


def maps_attribute(maps: Iterable[AffineMap]) -> ArrayAttr:
    return ArrayAttr(tuple(map(AffineMapAttr, maps)))


def default_maps(name: str, operand_types: Sequence[Type]) -> Maps:
    """Of a matmul or linalg.elementwise whose custom syntax gives none."""
    if name in MATMULS:
        return _from_subscripts(MATMULS[name], (), ())
    rank = len(operand_shape(operand_types[-1])) if operand_types else 0
    return (selection(rank, range(rank)),) * len(operand_types)


def indexing_maps(op: Op) -> Maps:
    if "indexing_maps" in op.properties:
        return _maps_in(op.properties["indexing_maps"])
    named = NAMED.get(op.name)
    if named and named.subscripts:
        return _maps_in(op.attributes[MEMO]) if _has_memo(op) else _from_record(op, named)
    inputs, outputs = inputs_and_outputs(op)
    rank = _rank(op)
    whole = selection(rank, range(rank))
    if op.name == "linalg.transpose":
        permutation = integers(op, "permutation")
        return selection(rank, sorted(range(len(permutation)), key=permutation.__getitem__)), whole
    if op.name in ("linalg.reduce", "linalg.broadcast"):
        part = selection(rank, (axis for axis in range(rank) if axis not in integers(op, "dimensions")))
        return (part, whole) if op.name == "linalg.broadcast" else (whole,) * len(inputs) + (part,) * len(outputs)
    return tuple(whole if operand_shape(value.type) else selection(rank, ()) for value in op.operands)


def iterator_types(op: Op) -> tuple[str, ...]:
    if op.name == "linalg.generic":
        return tuple(word_of(ITERATOR, item) for item in get(op, "iterator_types", ArrayAttr).items)
    named = NAMED.get(op.name)
    if named and named.subscripts:
        loops, *_, output = named.subscripts.replace(":", "").split()
        reduces = [loop not in output for loop in loops]
    elif op.name == "linalg.contract":
        last = indexing_maps(op)[-1]
        reduces = [Dim(loop) not in last.results for loop in range(last.dims)]
    else:
        reduces = [op.name == "linalg.reduce" and loop in integers(op, "dimensions") for loop in range(_rank(op))]
    return tuple("reduction" if each else "parallel" for each in reduces)


def drop_memo(op: Op) -> None:
    """One that says nothing new would hide the op from rules, and go stale if they changed it."""
    with suppress(Invalid):  # which is for the verifier to report
        if _has_memo(op) and _maps_in(op.attributes[MEMO]) == _from_record(op, NAMED[op.name]):
            del op.attributes[MEMO]


def _has_memo(op: Op) -> bool:
    return MEMO in op.attributes and op.name not in MATMULS and op.name in NAMED and bool(NAMED[op.name].subscripts)


def _rank(op: Op) -> int:
    """Of the operand that has one axis for each loop."""
    inputs, outputs = inputs_and_outputs(op)
    require(outputs, "expects an output")
    return len(operand_shape((inputs if op.name == "linalg.reduce" else outputs)[0].type))


def _maps_in(attribute: Attribute) -> Maps:
    maps = [narrow(item, AffineMapAttr, "each map").map for item in narrow(attribute, ArrayAttr, "its maps").items]
    return tuple(AffineMap(each.dims, each.symbols, tuple(map(_plain, each.results))) for each in maps)


def _plain(expression: Expr) -> Expr:
    """Without the neutral terms and factors that MLIR drops as it reads, so that `d0 * 1` counts as a loop."""
    if not isinstance(expression, Binary):
        return expression
    kind, left, right = expression.kind, _plain(expression.left), _plain(expression.right)
    if kind in "+*" and isinstance(left, int):
        left, right = right, left
    if kind == "*" and right == 0:
        return 0
    return left if kind != "mod" and right == (kind != "+") else Binary(kind, left, right)


def _from_record(op: Op, named: Named) -> Maps:
    def steps(name: str) -> tuple[int, ...]:
        if name not in op.properties:
            return ()
        return tuple(bits - (bits >> 63 << 64) for bits in elements(get(op, name, DenseAttr), named.windows))

    return _from_subscripts(named.subscripts, steps("strides"), steps("dilations"))


@lru_cache(256)
def _from_subscripts(subscripts: str, strides: tuple[int, ...], dilations: tuple[int, ...]) -> Maps:
    loops, *operands = subscripts.replace(":", "").split()
    dims: dict[str, Expr] = {letter: Dim(position) for position, letter in enumerate(loops)}
    sliding = dict(dims)
    for axis, window in enumerate(filter(str.isupper, loops)):
        stride, dilation = (steps[axis] if axis < len(steps) else 1 for steps in (strides, dilations))
        start, within = Binary("*", dims[window.lower()], stride), Binary("*", dims[window], dilation)
        sliding[window.lower()] = _plain(Binary("+", start, within))
    return tuple(
        AffineMap(len(loops), 0, tuple((dims if position else sliding)[letter] for letter in operand.strip("-")))
        for position, operand in enumerate(operands)
    )
