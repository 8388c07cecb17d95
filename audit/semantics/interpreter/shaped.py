"""Compiles the ops on tensors, and structured ops."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from eqopt.audit.semantics.engine import Datum, Definition
from eqopt.audit.semantics.interpreter.affine import Frame
from eqopt.audit.semantics.interpreter.code import Code, Step
from eqopt.audit.semantics.tensors.ops import body_of
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import MemRefType
from eqopt.frontend.semantics.meaning import POISON, Undefined

_SETUP_STEPS = 10  # what such an op costs, however few its elements


def compile_shaped(code: Code, op: Op, define: Definition) -> Step:
    machine, read, found = code.machine, code.reader(op.operands), body_of(op)
    views = code.reader(value for value in op.operands if isinstance(value.type, MemRefType))
    bodies = [code.block(*found)] if found else []

    def run(frame: Frame) -> Sequence[Datum]:
        if POISON in views(frame):
            raise Undefined(f"{op.name} of a poison memref")
        machine.steps -= _SETUP_STEPS
        return define(machine, op, [*read(frame), *(partial(body, frame) for body in bodies)])

    return code.assign(op, run)
