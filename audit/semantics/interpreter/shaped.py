"""Compiles the ops on tensors, and structured ops."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

from eqopt.audit.semantics.engine import Datum, Definition, View
from eqopt.audit.semantics.interpreter.affine import Frame
from eqopt.audit.semantics.interpreter.code import Code, Step
from eqopt.audit.semantics.layout import is_lanewise
from eqopt.audit.semantics.tensors import nests
from eqopt.audit.semantics.tensors.linalg import INDEX_OP
from eqopt.audit.semantics.tensors.ops import body_of
from eqopt.frontend.dialects import OPS
from eqopt.frontend.interfaces import LINALG
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import FloatType, IndexType, IntegerType, MemRefType
from eqopt.frontend.semantics.meaning import POISON, Undefined
from eqopt.frontend.semantics.structured import Structured, structured
from eqopt.frontend.syntax.opinfo import Effect

_SETUP_STEPS = 10  # what such an op costs, however few its elements
FEWEST_ITERATIONS, FEWEST_AT_ONCE = 1024, 32  # for which arrays pay


def compile_shaped(code: Code, op: Op, define: Definition) -> Step:
    machine, read, found = code.machine, code.reader(op.operands), body_of(op)
    views = code.reader(value for value in op.operands if isinstance(value.type, MemRefType))
    bodies = [code.block(*found)] if found else []
    shortcut = _on_arrays(code, structured(op)) if op.name in LINALG else None

    def run(frame: Frame) -> Sequence[Datum]:
        if POISON in views(frame):
            raise Undefined(f"{op.name} of a poison memref")
        machine.steps -= _SETUP_STEPS
        if shortcut and (results := shortcut(frame, read(frame))) is not None:
            return results
        return define(machine, op, [*read(frame), *(partial(body, frame) for body in bodies)])

    return code.assign(op, run)


def _is_plain(op: Op) -> bool:
    """One number from numbers, with no way to fail."""
    return op.name == INDEX_OP or (len(op.results) == 1 and is_lanewise(op) and OPS[op.name].effect is Effect.PURE)


def _is_alone(output: Datum, operands: Sequence[Datum]) -> bool:
    """No element of it is another of its own, or one that another operand may name."""
    if not isinstance(output, View):
        return True
    reach = 0
    for stride, size in sorted((abs(stride), size) for stride, size in zip(output.strides, output.sizes, strict=True)):
        if size > 1 and stride <= reach:
            return False
        reach += (size - 1) * stride
    return sum(isinstance(other, View) and other.buffer is output.buffer for other in operands) == 1


def _on_arrays(code: Code, form: Structured) -> Callable[[Frame, Sequence[Datum]], Sequence[Datum] | None] | None:
    """A quicker way to run the op, which gives None where it does not apply."""
    machine, ops, outer = code.machine, form.body.ops, nests.output_loops(form.maps[len(form.inputs) :])
    own = {*form.body.arguments, *(result for op in ops for result in op.results)}
    captured = list(dict.fromkeys(value for op in ops for value in op.operands if value not in own))
    types = [value.type for value in (*own, *captured)]
    if (
        not outer
        or machine.frees_floats
        or not (all(map(nests.is_linear, form.maps)) and all(map(_is_plain, ops[:-1])))
    ):
        return None
    if not all(isinstance(type_, IntegerType | IndexType | FloatType) and 0 < type_.width <= 64 for type_ in types):
        return None
    read = code.reader(captured)

    def run(frame: Frame, operands: Sequence[Datum]) -> Sequence[Datum] | None:
        sizes = nests.iteration_space(machine, form.maps, operands)
        if math.prod(sizes) < FEWEST_ITERATIONS or math.prod(sizes[k] for k in outer) < FEWEST_AT_ONCE:
            return None
        if views := [operand for operand in operands if isinstance(operand, View)]:
            is_safe = all(view.buffer.live for view in views) and not machine.races.loops
            if not (is_safe and all(_is_alone(output, views) for output in operands[len(form.inputs) :])):
                return None
        if not machine.relaxation.is_idle:
            return None
        from eqopt.audit.semantics.interpreter import arrays  # numpy takes long to load

        machine.tensors.afford(math.prod(sizes) // arrays.ELEMENTS_PER_STEP)
        return arrays.run(machine, form, sizes, operands, dict(zip(captured, read(frame), strict=True)))

    return run
