"""Compiles a kernel, and runs it on numpy arrays."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

from eqopt.audit.kernels.form import Check, Kernel
from eqopt.audit.kernels.native.emit import BACKWARDS, STOP, Emitter
from eqopt.audit.kernels.native.scalars import IS_UNTOUCHED, stored_as
from eqopt.audit.kernels.terms import Parameter
from eqopt.frontend.ir.floats import from_float
from eqopt.frontend.ir.types import BF16, F16, FloatType, Type
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.frontend.semantics.meaning.scalars import width_of

Numbers = Any  # a flat numpy array


class Cells(NamedTuple):
    values: Numbers
    shadows: Numbers

    @staticmethod
    def of(bits: Numbers, element: Type) -> Cells:
        return Cells(as_stored(bits, element), np.full(len(bits), IS_UNTOUCHED, np.uint8))


class Run(NamedTuple):
    failed: Check | None
    results: dict[str, tuple[tuple[int, ...], Cells]]  # with their sizes


def _dtype(element: Type) -> Any:
    name = stored_as(element)
    return {"float": np.float32, "double": np.float64}.get(name) or np.dtype(f"uint{name[1:]}")


def as_stored(bits: Numbers, element: Type) -> Numbers:
    """A new array, from bit patterns."""
    if not isinstance(element, FloatType):
        return bits.astype(_dtype(element))
    if element == F16:
        return bits.astype(np.uint16).view(np.float16).astype(np.float32)
    words = (bits << np.uint64(16) if element == BF16 else bits).astype(f"uint{max(width_of(element), 32)}")
    return words.view(_dtype(element))


def as_bits(value: Any, element: Type) -> int:
    return from_float(float(value), element) if isinstance(element, FloatType) else int(value)


class Program:
    def __init__(self, kernel: Kernel, marks_rounding: bool = False) -> None:
        """With `marks_rounding`, the shadows say which floats have been rounded, or come from one that has."""
        try:
            self.kernel, self._emitted = kernel, Emitter(kernel, marks_rounding)
        except RecursionError:
            raise NoMeaning("an expression nests too deeply") from None
        self._engine = _compiled(self._emitted.text)
        self._function = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)(self._engine.get_function_address("run"))
        self._constants = {
            array: Cells.of(np.array(array.contents, np.uint64), array.element)
            for array in self._emitted.given
            if array.kind == "constant"
        }

    @property
    def parameters(self) -> list[Parameter]:
        return [key for key in self._emitted.slots if isinstance(key, Parameter)]

    def run(
        self, values: Mapping[Parameter, int], memory: Mapping[str, Cells], seconds: float, backwards: bool = False
    ) -> Run:
        """`values` are bit patterns. `memory` has the caller's arrays by name, at their sizes, and is written to."""
        slots = self._emitted.slots
        table = np.zeros(len(slots), np.uint64)
        table[slots[BACKWARDS]] = backwards
        for parameter in self.parameters:
            stored = as_stored(np.array([values[parameter]], np.uint64), parameter.type)
            table[slots[parameter] :].view(stored.dtype)[0] = stored[0]
        for array in self._emitted.given:
            cells = memory[array.name] if array.name else self._constants[array]
            table[[slots[array, "data"], slots[array, "shadows"]]] = [each.ctypes.data for each in cells]
        try:
            with ThreadPoolExecutor(1) as thread:  # which leaves this one free to answer Ctrl-C
                running = thread.submit(self._function, table.ctypes.data)
                try:
                    running.exception(max(seconds, 0))
                except TimeoutError:
                    pass
                finally:
                    table[slots[STOP]] = 1
            if number := running.result():
                return Run(list(self._emitted.checks)[number - 1], {})
            return Run(None, {label: self._result(table, array) for label, array in self.kernel.results.items()})
        finally:
            for array in self._emitted.allocated:
                for part in ("data", "shadows"):
                    ctypes.CDLL(None).free(ctypes.c_void_p(int(table[slots[array, part]])))

    def _result(self, table: Numbers, array: Any) -> tuple[tuple[int, ...], Cells]:
        slots = self._emitted.slots
        sizes = tuple(int(table[slots[array, axis]]) for axis in range(len(array.sizes)))
        parts = (
            np.frombuffer(
                ctypes.string_at(int(table[slots[array, part]]), math.prod(sizes) * np.dtype(dtype).itemsize), dtype
            )
            for part, dtype in (("data", _dtype(array.element)), ("shadows", np.uint8))
        )
        return sizes, Cells(*parts)


def _compiled(text: str) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features().flatten()
    machine = llvm.Target.from_default_triple().create_target_machine(llvm.get_host_cpu_name(), features, opt=1)
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=1)
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine
