"""All that must hold for one kernel to replace another, where different arguments are different buffers."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import islpy as isl

from eqopt.audit.kernels.form import Array, Check, Failure, Kernel, Store, assumes_more, walk
from eqopt.audit.kernels.polyhedral.bisimulation import Bisimulation, Differs
from eqopt.audit.kernels.polyhedral.dataflow import Dataflow, races
from eqopt.audit.kernels.polyhedral.forms import Forms, NotAffine, Set
from eqopt.audit.kernels.polyhedral.model import Model, united
from eqopt.audit.kernels.polyhedral.samples import Sample, least_sample
from eqopt.audit.kernels.terms import Parameter, is_same

ISL_OPERATIONS = 20_000_000  # between two looks at the clock
MODERATE = 1 << 30
_MODERATE = "sizes and integer arguments are below 2^30 in magnitude"
_ALL_MODERATE = "sizes, integer arguments and the values computed from them alone are below 2^30 in magnitude"
_UNDEFINED = (Failure.UNDEFINED, Failure.MISFIT)


class Proof(NamedTuple):
    obstacle: str | None
    bounds: tuple[str, ...] = ()
    suspect: Sample | None = None  # sizes and arguments at which a step failed


class _OutOfTime(Exception):
    pass


def prove(before: Kernel, after: Kernel, seconds: float) -> Proof:
    deadline = time.monotonic() + seconds
    proof = _Attempt(before, after, deadline, follows_wrapping=True).prove()
    if proof.bounds:
        unbounded = _Attempt(before, after, deadline, follows_wrapping=False).prove()
        return proof if unbounded.obstacle or unbounded.bounds else unbounded
    return proof


class _Attempt:
    def __init__(self, before: Kernel, after: Kernel, deadline: float, follows_wrapping: bool) -> None:
        self.kernels, self.deadline, self.context = (before, after), deadline, isl.Context()
        self.context.set_max_operations(ISL_OPERATIONS)
        self.forms = Forms(self.context, follows_wrapping)
        self.assumed = self.forms.universe(0).params()

    def tick(self) -> None:
        if time.monotonic() > self.deadline:
            raise _OutOfTime
        self.context.reset_operations()

    def prove(self) -> Proof:
        try:
            self.before, self.after = (Model(kernel, self.forms, self.tick) for kernel in self.kernels)
            if obstacle := next(self._obstacles(), None):
                return Proof(obstacle)
            bounds = self._bounds()
            if self.counts(self.assumed).is_empty():
                return Proof("BEFORE is undefined on every input")
            if self.counts(self.assumed).is_subset(united(self.forms, self.after.beyond_the_model)):
                return Proof("on every input, an index of AFTER overflows")
            for why, parameters in self._obligations():
                if not (parameters := self.counts(parameters)).is_empty():
                    raise Differs(why, parameters)
            self._compare_outputs()
        except Differs as failure:
            return Proof(str(failure), suspect=least_sample(failure.parameters, self.forms))
        except NotAffine:
            return Proof("a value is copied round a loop in a way that is not affine")
        except (_OutOfTime, isl.Error):
            return Proof("isl ran out of time")
        except RecursionError:
            return Proof("an expression nests too deeply")
        return Proof(None, bounds)

    @cached_property
    def undefined(self) -> Set:
        return self.before.failures(*_UNDEFINED)

    @cached_property
    def out_of_model(self) -> Set:
        return self.before.failures(Failure.OUT_OF_MODEL)

    def counts(self, parameters: Set) -> Set:
        if parameters.is_empty():
            return parameters
        parameters = parameters.intersect(self.forms.ranges).intersect(self.assumed).subtract(self.undefined)
        return parameters if parameters.is_empty() else parameters.subtract(self.out_of_model)

    def _obstacles(self) -> Iterator[str]:
        for side, model in (("BEFORE", self.before), ("AFTER", self.after)):
            if model.obstacle:
                yield f"in {side}, {model.obstacle}"
            needless = (Failure.OUT_OF_MODEL, *(_UNDEFINED if model is self.before else ()))
            for check in model.unchecked:
                if check.failure not in needless:
                    yield f"in {side}, only the data rules this out: {check.why}"
        # What is undefined after a failed assertion would excuse inputs on which BEFORE only aborts.
        if any(isinstance(each, Check) and each.failure is Failure.ABORTS for each, _ in walk(self.before.kernel.body)):
            yield "BEFORE has an assertion"
        for check, parameters, _ in self.before.failing:
            if check.failure is Failure.UNCOVERED and not parameters.intersect(self.forms.ranges).is_empty():
                yield f"in BEFORE, this is not ruled out: {check.why}"
        if more := assumes_more(*self.kernels):
            yield more

    def _bounds(self) -> tuple[str, ...]:
        """The model takes bounds, conditions and subscripts not to wrap."""
        wraps = self.before.wraps + self.after.wraps
        if all(self.counts(each).is_empty() for each in wraps):
            return ()
        for is_given, bound in ((True, _MODERATE), (False, _ALL_MODERATE)):  # a product is an unknown of its own
            for term, name in self.forms.parameters.items():
                if isinstance(term, Parameter) == is_given:
                    self.assumed = self.assumed.intersect(self.forms.between(name, 1 - MODERATE, MODERATE - 1))
            found = next((parameters for each in wraps if not (parameters := self.counts(each)).is_empty()), None)
            if found is None:
                return (bound,)
        raise Differs("a bound, condition or subscript may wrap", found)

    def _obligations(self) -> Iterator[tuple[str, Set]]:
        """Each must hold at no parameters that count."""
        for check, parameters, _ in self.after.failing:
            self.tick()
            if check.failure is not Failure.OUT_OF_MODEL:
                yield f"in AFTER, this is not ruled out: {check.why}", parameters
        for array, pairs in races(self.after):
            yield f"iterations of a parallel loop of AFTER share {array.name or 'a value or buffer'}", pairs.params()
        before, after = self.kernels
        for name in before.shared:
            old, new = (_written(model, model.kernel.shared[name]) for model in (self.before, self.after))
            yield f"only AFTER may write to {name}", new.subtract(old)
        for label, old in before.results.items():
            for a, b in zip(old.sizes, after.results[label].sizes, strict=True):
                if not is_same(a, b):
                    sizes = [self.forms.number(each, 0).value for each in (a, b)]
                    yield f"{label} may have another shape", sizes[0].ne_set(sizes[1]).params()

    def _compare_outputs(self) -> None:
        flows = Dataflow(self.before, self.tick), Dataflow(self.after, self.tick)
        try:
            self._bisimulate(Bisimulation(flows, self.counts, self.tick, is_careful=False))
        except Differs:
            self._bisimulate(Bisimulation(flows, self.counts, self.tick, is_careful=True))

    def _bisimulate(self, bisimulation: Bisimulation) -> None:
        for label, old in self.before.outputs.items():
            if old and (new := self.after.outputs[label]):  # else one is empty, and so the other is too
                same = old.place.domain.identity().intersect_range(new.place.domain)
                try:
                    bisimulation.show(old, new, old.statement.array.element, same)
                except Differs as failure:
                    raise Differs(f"for {label}, {failure}", failure.parameters) from None


def _written(model: Model, array: Array) -> Set:
    stores = (access for access in model.accesses[array] if isinstance(access.statement, Store))
    return united(model.forms, (access.place.domain.params() for access in stores))
