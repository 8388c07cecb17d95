"""A pair as kernels, for the two methods that do not follow loops trip by trip: isl's proof, and native runs."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from eqopt.audit.kernels.form import Check, Kernel, Load, Loop, Repeat, Store, assumes_more, walk
from eqopt.audit.kernels.lower import lowered
from eqopt.audit.kernels.terms import Term
from eqopt.audit.semantics.scope import NO_ALIASES
from eqopt.audit.verify.pair import Excuse, Pair, Tests, Why
from eqopt.audit.verify.solve import added_flags
from eqopt.frontend.semantics.meaning import NoMeaning

if TYPE_CHECKING:
    from eqopt.audit.kernels.polyhedral.samples import Sample

Bounds = tuple[str, ...]

ISL_SHARE = 6  # its time, in units of the solver's
_DENSE = "memref arguments have the row-major layout"


class FullSize:
    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._suspect: Sample | None = None
        self.obstacle = ""  # why there are no kernels, or no proof

    @cached_property
    def kernels(self) -> tuple[Kernel, Kernel] | None:
        pair = self._pair
        try:
            if pair.options.poison_arguments:
                raise NoMeaning("arguments may be poison")
            before = lowered(pair.before.scope, pair.name, pair.watched, pair.options.fast_math)
            after = lowered(pair.after.scope, pair.name, pair.watched)
            if more := assumes_more(before, after) or added_flags(pair):
                raise NoMeaning(more)
        except NoMeaning as error:
            self.obstacle = str(error)
            return None
        return before, after

    @cached_property
    def _statements(self) -> list[tuple[object, int]]:
        """Those of both kernels, each with its depth."""
        return [each for kernel in self.kernels or () for each in walk(kernel.body)]

    @property
    def has_loops(self) -> bool:
        return any(depth for _, depth in self._statements)

    @property
    def always_ends(self) -> bool:
        return bool(self.kernels) and not any(isinstance(each, Repeat) for each, _ in self._statements)

    @property
    def has_open_loops(self) -> bool:
        """Their trip counts may depend on the inputs."""
        return any(
            isinstance(each, Repeat) or (isinstance(each, Loop) and _is_open(each.lower, each.upper))
            for each, _ in self._statements
        )

    @cached_property
    def proof(self) -> Bounds | None:
        """What isl's proof leaves out, if there is one."""
        from eqopt.audit.kernels.polyhedral.prove import prove

        assert self.kernels is not None
        obstacle, bounds, self._suspect = prove(*self.kernels, ISL_SHARE * self._pair.options.solver_seconds)
        if obstacle is not None:
            self.obstacle = obstacle
            return None
        if not self._pair.is_unchanged:
            bounds += (NO_ALIASES,) * self._aliasing_matters() + (_DENSE,) * self.kernels[0].assumes_dense
        return bounds

    def _aliasing_matters(self) -> bool:
        """A caller's buffer is written and another that may be the same is used, or AFTER needs two apart."""
        assert self.kernels is not None
        arguments = set(self._pair.shareable)
        checks = (each.condition for each, _ in walk(self.kernels[1].body) if isinstance(each, Check))
        if arguments and any(isinstance(condition, Term) and condition.has_address for condition in checks):
            return True
        accesses = [each for each, _ in self._statements if isinstance(each, Load | Store)]
        used = {each.array.name for each in accesses if each.array.kind == "global" or each.array.name in arguments}
        written = {each.array.name for each in accesses if isinstance(each, Store)}
        return bool(used & arguments and used & written and len(used) > 1)

    def test(self, seconds: float, only_aliased: bool) -> Tests:
        from eqopt.audit.verify.native import NativeTests

        try:
            if self.kernels is None:
                raise NoMeaning(self.obstacle)
            return NativeTests(self._pair, self.kernels).run(seconds, self._suspect, only_aliased)
        except NoMeaning as error:
            return Tests(None, 0, Counter([Excuse(Why.NO_INPUT, f"no native run is possible, since {error}")]))


def _is_open(*numbers: object) -> bool:
    terms = [each for each in numbers if isinstance(each, Term)]
    return any(not each.varies or _is_open(*each.operands) for each in terms)
