"""Runs a large structured op on whole arrays with numpy. It gives what one iteration after another would.

Each output element has its own accumulator, so the loops that move the outputs run at once, and the others in order.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from eqopt.audit.semantics.engine import Datum, Point, View
from eqopt.audit.semantics.interpreter.machine import Machine
from eqopt.audit.semantics.interpreter.memory import writable
from eqopt.audit.semantics.interpreter.tables import Table
from eqopt.audit.semantics.layout import signature_of
from eqopt.audit.semantics.memrefs import row_major
from eqopt.audit.semantics.tensors import nests
from eqopt.audit.semantics.tensors.linalg import INDEX_OP
from eqopt.frontend.ir.affine import AffineMap
from eqopt.frontend.ir.attributes import integers_in
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import F32, F64, Type
from eqopt.frontend.semantics.meaning.scalars import Signature
from eqopt.frontend.semantics.structured import Structured

Array = Any  # of bit patterns
ELEMENTS_PER_STEP = 256  # of an op that numpy has
CONVERTED_PER_STEP = 16

_FLOATS: dict[Type, type] = {F32: np.float32, F64: np.float64}
_ON_FLOATS = {"arith.addf": np.add, "arith.subf": np.subtract, "arith.mulf": np.multiply, "arith.divf": np.divide}
_EXTREMES = {"arith.maximumf": (np.maximum, operator.and_), "arith.minimumf": (np.minimum, operator.or_)}
_ON_INTEGERS = {
    "arith.addi": np.add, "arith.subi": np.subtract, "arith.muli": np.multiply, "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or, "arith.xori": np.bitwise_xor,
}  # fmt: skip


class _Poison(Exception):
    """An array cannot hold it."""


def _bits(type_: Type) -> type:
    return np.uint32 if type_ == F32 else np.uint64


def _array(items: Sequence[Datum], type_: Type) -> Array:
    try:
        return np.array(items, _bits(type_))
    except TypeError:
        raise _Poison from None


def _on_floats(op: Signature) -> Callable[[Array, Array], Array]:
    type_ = op.result_types[0]
    floats, bits = _FLOATS[type_], _bits(type_)

    def apply(a: Array, b: Array) -> Array:
        x, y = a.view(floats), b.view(floats)
        if op.name in _ON_FLOATS:
            numbers = _ON_FLOATS[op.name](x, y)
        else:  # numpy takes either of two zeros
            extreme, signs = _EXTREMES[op.name]
            numbers = np.where(x == y, signs(a, b).view(floats), extreme(x, y))
        return numbers.view(bits)

    return apply


def _ufunc(op: Signature) -> Callable[..., Array] | None:
    if op.flags:
        return None
    if op.name in (*_ON_FLOATS, *_EXTREMES):
        return _on_floats(op) if op.result_types[0] in _FLOATS else None
    mask = np.uint64((1 << op.result_width) - 1)
    if op.name in _ON_INTEGERS:
        return lambda a, b: _ON_INTEGERS[op.name](a, b) & mask
    if op.name == "arith.extsi":
        sign = np.uint64(1 << (op.width - 1))
        return lambda a: ((a ^ sign) - sign) & mask
    return (lambda a: a & mask) if op.name in ("arith.extui", "arith.trunci") else None


class _Run:
    def __init__(self, machine: Machine, form: Structured, sizes: Point, outer: list[int]) -> None:
        self.machine, self.form, self.sizes, self.outer = machine, form, sizes, outer
        self.inner = [k for k in range(len(sizes)) if k not in outer]
        self.shape = [sizes[k] for k in outer]

    def _compile(self, op: Op) -> Callable[..., Array]:
        machine, signature = self.machine, signature_of(op)
        ufunc, function = _ufunc(signature), machine.bind(signature)

        def quick(*operands: Array) -> Array:
            assert ufunc is not None
            result = ufunc(*operands)
            machine.tensors.charge(4 + result.size // ELEMENTS_PER_STEP)
            return result

        def slow(*operands: Array) -> Array:
            if not operands:
                return _array([function()], op.results[0].type)
            arrays = np.broadcast_arrays(*operands)
            machine.tensors.charge(10 + arrays[0].size)
            results = list(map(function, *(array.ravel().tolist() for array in arrays)))
            return _array(results, op.results[0].type).reshape(arrays[0].shape)

        return quick if ufunc else slow

    def _places(self, map_: AffineMap, operand: Table | View) -> tuple[Array, list[int]]:
        """Where each output element reads first, and how far each inner loop moves that."""
        is_view = isinstance(operand, View)
        view = operand if isinstance(operand, View) else View(None, 0, 0, 0, operand.sizes, row_major(operand.sizes))
        start, steps = nests.walk(map_, view)
        ends = [(size - 1) * step for size, step in zip(self.sizes, steps, strict=True)]
        low, high = start + sum(min(end, 0) for end in ends), start + sum(max(end, 0) for end in ends)
        self.machine.require(
            "an access outside the buffer", not is_view or view.base <= low <= high < view.base + view.extent
        )
        places = np.full([1] * len(self.outer), start)
        for k in self.outer:
            places = places + self._counter(k) * steps[k] if steps[k] and self.sizes[k] > 1 else places
        return places, [steps[k] for k in self.inner]

    def _counter(self, loop: int) -> Array:
        return np.arange(self.sizes[loop]).reshape([-1 if k == loop else 1 for k in self.outer])

    def _contents(self, operand: Table | View, type_: Type) -> Array:
        contents = operand.contents if isinstance(operand, Table) else operand.buffer.contents
        self.machine.tensors.charge(len(contents) // CONVERTED_PER_STEP)
        return _array(contents, type_)

    def results(self, operands: Sequence[Datum], captured: Mapping[Value, Datum]) -> list[tuple[Array, Array]]:
        """For each output, the places and what is written there."""
        body, count = self.form.body, len(self.form.inputs)
        used = {value for op in body.ops for value in op.operands}
        values = {value: _array([datum], value.type) for value, datum in captured.items()}
        reads, targets = [], []
        for k, (argument, map_, operand) in enumerate(zip(body.arguments, self.form.maps, operands, strict=True)):
            if not isinstance(operand, Table | View):
                values |= {argument: _array([operand], argument.type)} if argument in used else {}
                continue
            places, steps = self._places(map_, operand)
            if k >= count:
                targets.append(places)
                values |= {argument: self._contents(operand, argument.type)[places]} if argument in used else {}
            elif argument in used:
                reads.append((argument, self._contents(operand, argument.type), places, steps))
        counters = {op.results[0]: integers_in(op.properties["dim"])[0] for op in body.ops if op.name == INDEX_OP}
        code = [(op, self._compile(op)) for op in body.ops[:-1] if op.name != INDEX_OP]
        for turn in product(*(range(self.sizes[k]) for k in self.inner)):
            for argument, contents, places, steps in reads:
                values[argument] = contents[places + sum(map(int.__mul__, turn, steps))]
                self.machine.tensors.charge(4 + places.size // ELEMENTS_PER_STEP)
            for value, loop in counters.items():
                counter = self._counter(loop) if loop in self.outer else np.array([turn[self.inner.index(loop)]])
                values[value] = counter.astype(np.uint64)
            for op, function in code:
                values[op.results[0]] = function(*(values[operand] for operand in op.operands))
            values.update(zip(body.arguments[count:], [values[value] for value in body.ops[-1].operands], strict=True))
        return [
            (np.broadcast_to(places, self.shape).ravel(), np.broadcast_to(values[argument], self.shape).ravel())
            for places, argument in zip(targets, body.arguments[count:], strict=True)
        ]


def run(
    machine: Machine, form: Structured, sizes: Point, operands: Sequence[Datum], captured: Mapping[Value, Datum]
) -> list[Table] | None:
    """The outputs that are tensors. None if poison turns up, and then nothing has been changed."""
    outer = nests.output_loops(form.maps[len(form.inputs) :])
    assert outer is not None
    try:
        with np.errstate(all="ignore"):
            made = _Run(machine, form, sizes, outer).results(operands, captured)
    except _Poison:
        return None
    if not machine.relaxation.is_idle:
        return None
    tables = []
    for output, (places, items) in zip(operands[len(form.inputs) :], made, strict=True):
        machine.tensors.charge(items.size // CONVERTED_PER_STEP)
        if isinstance(output, Table):
            contents = np.empty_like(items)
            contents[places] = items
            tables.append(Table(output.sizes, tuple(contents.tolist())))
        else:
            store = writable(output)
            for place, item in zip(places.tolist(), items.tolist(), strict=True):
                store[place] = item
    return tables
