"""Compiled code: each op becomes a closure over numbered slots of its function's frame."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from eqopt.audit.semantics.checks import Mismatch
from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.interpreter.affine import Frame, compile_map
from eqopt.audit.semantics.interpreter.behaviour import Ending, Stop
from eqopt.audit.semantics.interpreter.machine import Machine
from eqopt.audit.semantics.layout import MOST_LANES, Applied
from eqopt.frontend.ir.affine import Binary
from eqopt.frontend.ir.ops import Block, Op, Value
from eqopt.frontend.ir.types import VectorType
from eqopt.frontend.semantics.meaning import NoMeaning, Undefined

Step = Callable[[Frame], None]
Body = Callable[[Frame, Sequence[Datum]], Sequence[Datum]]  # from a block's arguments to its terminator's operands
Call = Callable[[Op, Sequence[Datum]], Sequence[Datum]]


def _cost(op: Op) -> int:
    """A step for each lane."""
    shapes = [value.type.shape for value in (*op.operands, *op.results) if isinstance(value.type, VectorType)]
    return min(max(map(math.prod, shapes), default=1), MOST_LANES)


class Code:
    """Compiles one function. `translate` gives an op's step, or None if it needs none."""

    def __init__(self, machine: Machine, call: Call, translate: Callable[[Code, Op], Step | None]) -> None:
        self.machine, self.call, self._translate = machine, call, translate
        self._slots: dict[Value, int] = {}
        self.constants: dict[int, Datum] = {}

    def slot(self, value: Value) -> int:
        return self._slots.setdefault(value, len(self._slots))

    def slots(self, values: Iterable[Value]) -> list[int]:
        return [self.slot(value) for value in values]

    def new_frame(self) -> Frame:
        return [self.constants.get(slot) for slot in range(len(self._slots))]

    def reader(self, values: Iterable[Value]) -> Callable[[Frame], Sequence[Datum]]:
        slots = self.slots(values)
        if len(slots) > 1:
            return itemgetter(*slots)
        return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))

    def writer(self, values: Sequence[Value]) -> Callable[[Frame, Sequence[Datum]], None]:
        slots = self.slots(values)

        def write(frame: Frame, data: Sequence[Datum]) -> None:
            for k, slot in enumerate(slots):
                frame[slot] = data[k]

        return write

    def assign(self, op: Op, compute: Callable[[Frame], Sequence[Datum]]) -> Step:
        write = self.writer(op.results)
        return lambda frame: write(frame, compute(frame))

    def map(self, applied: Applied) -> Callable[[Frame], list[Any]]:
        apply, read = compile_map(applied.map, self.slots(applied.operands)), self.reader(applied.operands)

        def noted(frame: Frame) -> list[Any]:
            self.machine.relaxation.note_terms(read(frame))
            return apply(frame)

        return noted if self.machine.lenient and any(isinstance(e, Binary) for e in applied.map.results) else apply

    def block(self, block: Block, given: Sequence[Value] | None = None) -> Body:
        """It is `given` its arguments, unless other values are named."""
        machine, enter, leave = self.machine, self.writer(given or block.arguments), self.reader(block.ops[-1].operands)
        origins: Mapping[Step, Op] = {step: op for op in block.ops[:-1] if (step := self._step(op))}
        steps, cost = list(origins), sum(map(_cost, origins.values())) + 1

        def run(frame: Frame, arguments: Sequence[Datum]) -> Sequence[Datum]:
            machine.steps -= cost
            if machine.steps < 0:
                raise Stop(Ending.TOO_LONG)
            enter(frame, arguments)
            try:
                for step in steps:
                    step(frame)
            except Undefined as error:
                position = origins[step].position
                if isinstance(error, Mismatch):
                    machine.behaviour.mismatch = machine.behaviour.mismatch or error.numbers
                raise Stop(Ending.UNDEFINED, f"{error}, at {position}" if position else str(error)) from None
            return leave(frame)

        return run

    def _step(self, op: Op) -> Step | None:
        try:
            return self._translate(self, op)
        except NoMeaning as error:  # only a run that gets here is lost
            reason = str(error)

        def refuse(frame: Frame) -> None:
            raise NoMeaning(reason)

        return refuse
