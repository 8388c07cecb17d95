"""Tests a pair at full size, as machine code."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eqopt.audit.kernels.form import Failure, Kernel
from eqopt.audit.kernels.native.emit import ROUNDING_DECIDES, STOPPED
from eqopt.audit.kernels.native.program import Cells, Program, Run, as_bits
from eqopt.audit.kernels.native.scalars import IS_POISON, IS_ROUNDED, IS_UNTOUCHED
from eqopt.audit.kernels.polyhedral.samples import Sample
from eqopt.audit.semantics.interpreter import Behaviour, Ending
from eqopt.audit.semantics.interpreter.behaviour import Seen
from eqopt.audit.semantics.memrefs import subscripts_at
from eqopt.audit.semantics.scope import type_of_function
from eqopt.audit.semantics.vectors.arithmetic import rounds_freely
from eqopt.audit.verify.compare import Difference
from eqopt.audit.verify.floats import FREEING_FLAGS, flags_among
from eqopt.audit.verify.large_inputs import LargeInput, LargeInputs
from eqopt.audit.verify.pair import OPERANDS_OVERLAP, ROUNDING_SHOWS, Excuse, Judgement, Pair, Tests, Why
from eqopt.audit.verify.verdict import Cell, Counterexample
from eqopt.audit.verify.wording import show
from eqopt.frontend.interfaces import LINALG, PARALLEL
from eqopt.frontend.ir.types import FloatType, Type
from eqopt.frontend.semantics.meaning import POISON, NoMeaning, is_exact

TESTS, TRIES = 8, 24  # inputs that count; and all, each for distinct and for aliased arguments
_MOSTLY_NAN = Excuse(Why.UNDEFINED, "most of what BEFORE computes is NaN, which would hide a difference")


class _Output(NamedTuple):
    label: str
    element: Type
    sizes: tuple[int, ...]
    cells: Cells


class NativeTests:
    def __init__(self, pair: Pair, kernels: tuple[Kernel, Kernel]) -> None:
        """Raises NoMeaning if one cannot be compiled."""
        self._pair, self._kernels, options = pair, kernels, pair.options
        old, new = ({op.name for op in ops if not is_exact(op.name)} for ops in (pair.before_ops, pair.after_ops))
        rewrites_library = not options.exact_library and (old != new or kernels[0].calls_library_on_constants)
        is_parallel = any(op.name in PARALLEL for op in pair.before_ops)
        is_free = options.fast_math or bool(flags_among(pair.before_ops) & FREEING_FLAGS)
        is_free |= any(rounds_freely(op) or (op.name in PARALLEL and op.results) for op in pair.before_ops)
        self._signless = is_free or any(op.name.endswith("numf") for op in pair.before_ops)
        self._may_reverse = not is_parallel
        self._orders_matter = is_parallel and not pair.is_unchanged
        self._programs = [Program(kernel, is_free or rewrites_library) for kernel in kernels]
        self._inputs = LargeInputs(kernels[0], pair.shareable, f"{options.seed} {pair.name}", is_free)

    def run(self, seconds: float, suspect: Sample | None, only_aliased: bool) -> Tests:
        """`suspect` has sizes to try first."""
        self._deadline = time.monotonic() + seconds
        counted, excuses = 0, Counter[Excuse]()
        phases = [False] * (not only_aliased) + [True] * self._inputs.can_alias
        for left, aliased in zip(range(len(phases), 0, -1), phases, strict=True):
            share = time.monotonic() + (self._deadline - time.monotonic()) / left
            for found, excuse, _ in self._judgements(suspect, aliased, share):
                if found:
                    return Tests(found, counted, excuses)
                counted += excuse is None
                excuses.update([excuse] if excuse else [])
        return Tests(None, counted, excuses)

    def _judgements(self, suspect: Sample | None, aliased: bool, deadline: float) -> Iterator[Judgement]:
        counted = 0
        for turn in range(TRIES):
            if counted >= min(TESTS, self._pair.options.tests) or (turn and time.monotonic() > deadline):
                return
            try:
                judgement = self._judge(self._inputs.make(turn, aliased, suspect if turn < 2 else None), turn)
            except NoMeaning as error:
                judgement = Judgement(excuse=Excuse(Why.NO_INPUT, str(error)))
            counted += judgement.excuse is None
            if judgement.excuse and judgement.excuse.why in (Why.TOO_LONG, Why.NO_INPUT, Why.UNDEFINED):
                self._inputs.size = self._inputs.size * 3 // 4
            yield judgement

    def _run(self, side: int, given: LargeInput, backwards: bool = False) -> tuple[Run, list[_Output]]:
        kernel, memory = self._kernels[side], given.memory()
        run = self._programs[side].run(given.parameters(), memory, self._deadline - time.monotonic(), backwards)
        outputs = [_Output(label, kernel.results[label].element, *result) for label, result in run.results.items()]
        return run, outputs + [_Output(name, *given.arrays[name][:2], memory[name]) for name in self._kernels[0].shared]

    def _judge(self, given: LargeInput, turn: int) -> Judgement:
        before, olds = self._run(0, given)
        if before.failed:
            return Judgement(excuse=_excuse("BEFORE", before))
        backwards = self._may_reverse and turn % 2 == 1
        after, news = self._run(1, given, backwards)
        if after.failed and after.failed.failure is Failure.UNDEFINED:
            ending = f"{Ending.UNDEFINED.value}: {after.failed.why}"
            return self._refuted(given, Difference("undefined", "the run", Ending.RETURNS.value, ending), None)
        if after.failed:
            return Judgement(excuse=_excuse("AFTER", after))
        varies = False
        for old, new in zip(olds, news, strict=True):
            difference, cell, is_rounded = self._compare(old, new)
            varies |= is_rounded
            if difference:
                if backwards and any(op.name in PARALLEL for op in self._pair.after_ops):
                    difference = difference._replace(where=f"{difference.where}, with parallel loops run backwards")
                if self._orders_matter and self._depends_on_order(given, olds):
                    return Judgement(excuse=Excuse(Why.FREE_TO_VARY, "BEFORE depends on the order of a parallel loop"))
                return self._refuted(given, difference, cell)
        return Judgement(excuse=ROUNDING_SHOWS if varies else _MOSTLY_NAN if _is_mostly_nan(olds) else None)

    def _depends_on_order(self, given: LargeInput, olds: list[_Output]) -> bool:
        run, others = self._run(0, given, backwards=True)
        return bool(run.failed) or any(self._compare(*pair)[0] for pair in zip(olds, others, strict=True))

    def _compare(self, old: _Output, new: _Output) -> tuple[Difference | None, Cell | None, bool]:
        """The first difference, and whether there are others that rounding may explain."""
        if old.sizes != new.sizes:
            texts = (f"has the shape {'x'.join(map(str, each.sizes))}" for each in (old, new))
            return Difference("shape", old.label, *texts), None, False
        (a, a_marks), (b, b_marks) = old.cells, new.cells
        differs = a != b
        if isinstance(old.element, FloatType):
            differs = (differs | (False if self._signless else np.signbit(a) != np.signbit(b))) & ~(
                np.isnan(a) & np.isnan(b)
            )
        differs = (differs | (b_marks & IS_POISON > 0)) & (a_marks & IS_POISON == 0)
        certain = differs & ((a_marks | b_marks) & IS_ROUNDED == 0)
        if certain.any():
            point = subscripts_at(k := int(certain.argmax()), old.sizes)
            datum = POISON if b_marks[k] & IS_POISON else as_bits(b[k], old.element)
            where, shown = (
                f"{old.label}{f', element {point}' if point else ''}",
                show(as_bits(a[k], old.element), old.element),
            )
            difference = Difference("poison" if datum is POISON else "value", where, shown, show(datum, old.element))
            return difference, Cell(old.label, tuple(point)), False
        if (a_marks == IS_UNTOUCHED).all() and (b_marks != IS_UNTOUCHED).any():
            return (
                Difference("write", old.label, "does not write to it, so it may be read-only", "writes to it"),
                None,
                False,
            )
        return None, None, bool(differs.any())

    def _refuted(self, given: LargeInput, difference: Difference, cell: Cell | None) -> Judgement:
        pair, kernel = self._pair, self._kernels[0]
        if given.is_aliased and any(op.name in LINALG for op in pair.before_ops):
            return Judgement(excuse=OPERANDS_OVERLAP)
        inputs = given.as_inputs(kernel, type_of_function(pair.function).inputs)
        watched = [Seen(name, array.element, None) for name, array in kernel.shared.items() if array.kind == "global"]
        run = Behaviour(memory=watched)
        return Judgement(Counterexample(pair.label, pair.parameters, inputs, difference, run, run, cell))


def _excuse(side: str, run: Run) -> Excuse:
    assert run.failed is not None
    if run.failed is STOPPED:
        return Excuse(Why.TOO_LONG, f"{side} runs past the time limit of native runs")
    if run.failed is ROUNDING_DECIDES:
        return ROUNDING_SHOWS
    if run.failed.failure is Failure.ABORTS and side == "BEFORE":
        return Excuse(Why.UNDEFINED, f"BEFORE {Ending.ABORTS.value}")
    if run.failed.failure is Failure.OUT_OF_MODEL or (side == "BEFORE" and run.failed.failure is not Failure.UNCOVERED):
        return Excuse(Why.UNDEFINED, f"{side} {Ending.UNDEFINED.value} ({run.failed.why})")
    return Excuse(Why.CANNOT_RUN if side == "BEFORE" else Why.IN_DOUBT, f"in a native run of {side}, {run.failed.why}")


def _is_mostly_nan(outputs: list[_Output]) -> bool:
    written = [each.cells.values[each.cells.shadows != IS_UNTOUCHED] for each in outputs]
    nans = sum(int(np.isnan(each).sum()) for each in written if each.dtype.kind == "f")
    return 2 * nans > sum(map(len, written))
