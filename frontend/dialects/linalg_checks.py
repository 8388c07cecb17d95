"""Verifies the structured ops of linalg."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.frontend.dialects.linalg_bodies import scalar_type
from eqopt.frontend.dialects.linalg_maps import (
    Maps,
    default_maps,
    indexing_maps,
    inputs_and_outputs,
    iterator_types,
    operand_shape,
)
from eqopt.frontend.dialects.linalg_named import MATMULS, NAMED
from eqopt.frontend.dialects.shared import body
from eqopt.frontend.errors import Invalid, require
from eqopt.frontend.ir.affine import AffineMap, Binary, Dim, Expr
from eqopt.frontend.ir.attributes import IntegerAttr
from eqopt.frontend.ir.constraints import require_types, types_of
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import MemRefType, Shape, TensorType
from eqopt.frontend.syntax.opinfo import Context
from eqopt.frontend.syntax.properties import get, integers


def require_tied_results(op: Op, outputs: list[Value]) -> None:
    require_types(op.results, [type_ for type_ in types_of(outputs) if isinstance(type_, TensorType)], "results")


def verify_structured(op: Op, context: Context) -> None:
    inputs, outputs = inputs_and_outputs(op)
    shapes = [operand_shape(value.type) for value in op.operands]
    kinds = {type(value.type) for value in op.operands} & {TensorType, MemRefType}
    require(len(kinds) == 1 or not op.operands, "expects either tensors or memrefs")
    require_tied_results(op, outputs)
    if op.name != "linalg.generic":
        require(outputs and (len(outputs) == 1 or op.name == "linalg.reduce"), "expects one output")
        _require_own_shapes(op, shapes[: len(inputs)], shapes[len(inputs) :])
    maps = indexing_maps(op)
    require(len(maps) == len(shapes), f"has {len(maps)} indexing maps for {len(shapes)} operands")
    loops = len(iterator_types(op))
    for position, (map_, shape) in enumerate(zip(maps, shapes, strict=True)):
        if (map_.dims, map_.symbols) != (loops, 0):
            raise Invalid(f"expects the map of operand {position} to have {loops} dimensions and no symbols")
        if len(map_.results) != len(shape):
            raise Invalid(f"expects operand {position} to have rank {len(map_.results)}, but it has {len(shape)}")
    if op.name in MATMULS or op.name == "linalg.contract":
        _require_contraction(op, maps)
    _require_sizes(maps, shapes, loops)
    body(op.regions[0], [scalar_type(value.type) for value in op.operands], "linalg.yield")


def _require_own_shapes(op: Op, inputs: list[Shape], outputs: list[Shape]) -> None:
    """These ops compare shapes as written, so `?` equals only `?`."""
    output = outputs[0]
    if op.name in NAMED and len(inputs) != NAMED[op.name].inputs:
        raise Invalid(f"expects {NAMED[op.name].inputs + 1} operands, the last an output")
    if op.name == "linalg.fill":
        require(
            op.operands[0].type == scalar_type(op.operands[1].type), "expects a scalar of the output's element type"
        )
    elif op.name == "linalg.map":
        require(all(shape == output for shape in inputs), "expects operands of one shape")
    elif op.name == "linalg.transpose":
        axes = integers(op, "permutation")
        require(bool(inputs[0]), "expects an input with an axis")  # mlir-opt's verifier crashes on one without
        require(sorted(axes) == list(range(len(inputs[0]))), "expects a permutation of its input's axes")
        require(output == tuple(inputs[0][axis] for axis in axes), "expects an output of the permuted shape")
    elif op.name == "linalg.broadcast":
        kept = _without(output, integers(op, "dimensions"))
        require(inputs[0] == kept, "expects an input with the shape of its output, less the dimensions given")
    elif op.name == "linalg.reduce":
        axes = integers(op, "dimensions")
        require(list(axes) == sorted(axes), "expects its dimensions in rising order")
        require(len(set(inputs)) == len(set(outputs)) == 1, "expects inputs of one shape, and outputs of one shape")
        kept = _without(inputs[0], axes)
        require(output == kept, "expects an output with the shape of its input, less the dimensions given")


def _without(shape: Shape, axes: Sequence[int]) -> Shape:
    kept = tuple(size for axis, size in enumerate(shape) if axis not in axes)
    require(len(kept) + len(axes) == len(shape), f"expects distinct dimensions from 0 to {len(shape) - 1}")
    return kept


def _require_contraction(op: Op, maps: Maps) -> None:
    left, right, output = (_loops_of(map_) for map_ in maps)
    if op.name == "linalg.contract":
        require(left & right - output, "expects a loop that both inputs use and the output does not")
        require(left ^ right <= output <= left | right, "expects each loop to be used by at least two operands")
        return
    usual = default_maps(op.name, ())
    summed = Dim(maps[0].dims - 1)
    for loops, map_ in zip((left, right), usual, strict=False):
        require(summed in loops and loops <= set(map_.results), "may only transpose or broadcast its inputs")
    require(op.name == "linalg.matmul" or maps[2] == usual[2], "cannot change the map of its output")


def _loops_of(map_: AffineMap) -> set[Expr]:
    loops: set[Expr] = {result for result in map_.results if isinstance(result, Dim)}
    require(len(loops) == len(map_.results), "expects maps whose results are distinct loops")
    return loops


def _require_sizes(maps: Maps, shapes: list[Shape], loops: int) -> None:
    """A loop has the size of the first axis that it alone subscripts. As in MLIR, the other axes are held against the
    first and the last iteration, and only if every loop's size is static."""
    sizes: dict[int, int | None] = {}
    for map_, shape in zip(maps, shapes, strict=True):
        for result, size in zip(map_.results, shape, strict=True):
            if isinstance(result, Dim):
                sizes.setdefault(result.position, size)
    require(len(sizes) == loops, "expects each loop to be the whole subscript of some axis, which gives its size")
    last = [size - 1 for loop in range(loops) if (size := sizes[loop]) is not None]
    if len(last) < loops:
        return
    for position, (map_, shape) in enumerate(zip(maps, shapes, strict=True)):
        for axis, (result, size) in enumerate(zip(map_.results, shape, strict=True)):
            if not size:
                continue
            least, most = sorted([_at(result, [0] * loops), _at(result, last)])
            if least < 0:
                raise Invalid(f"has a negative subscript on axis {axis} of operand {position}")
            if most >= size or (isinstance(result, Dim) and most + 1 != size):
                raise Invalid(f"needs a size of {most + 1} on axis {axis} of operand {position}, but it has {size}")


def _at(expression: Expr, point: Sequence[int]) -> int:
    if not isinstance(expression, Binary):
        return expression if isinstance(expression, int) else point[expression.position]
    kind, left, right = expression.kind, _at(expression.left, point), _at(expression.right, point)
    if kind in "+*":
        return left + right if kind == "+" else left * right
    require(right, "has a map that divides by zero")
    return left % right if kind == "mod" else left // right if kind == "floordiv" else -(-left // right)


def verify_yield(op: Op, context: Context) -> None:
    outputs = inputs_and_outputs(context.parent)[1]
    require_types(op.operands, [scalar_type(value.type) for value in outputs], "operands")


def verify_index(op: Op, context: Context) -> None:
    loops = len(iterator_types(context.parent))
    require(get(op, "dim", IntegerAttr).value < loops, f"expects the number of one of the {loops} loops around it")
