"""One function in two modules, judged on one input at a time."""

from __future__ import annotations

import operator
from collections import Counter
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from eqopt.audit.semantics.interpreter import Behaviour, Ending, Inputs, Interpreter
from eqopt.audit.semantics.interpreter.freedoms import Freedoms
from eqopt.audit.semantics.interpreter.program import TOO_DEEP
from eqopt.audit.semantics.interpreter.relaxation import Relaxation
from eqopt.audit.semantics.interpreter.statements import is_modelled
from eqopt.audit.semantics.layout import SYNCHRONIZING, is_tensor
from eqopt.audit.semantics.memrefs import POINTER
from eqopt.audit.semantics.scope import (
    Scope,
    aliasable_arguments,
    has_final_body,
    symbol_of,
    type_of_function,
    type_of_global,
)
from eqopt.audit.verify.compare import Comparison, Difference
from eqopt.audit.verify.floats import ANY_ROUNDING, FREEING_FLAGS, UNBOUNDED, added_freedom, flags_among, without
from eqopt.audit.verify.outline import same_statements
from eqopt.audit.verify.verdict import Counterexample, VerifyOptions
from eqopt.audit.verify.wording import name_of
from eqopt.frontend.interfaces import FUNCTION, GLOBAL, LINALG, PARALLEL
from eqopt.frontend.ir.ops import Op

FLAG_CHECKS = 24  # inputs on which the values that AFTER's flags free are compared with BEFORE's


class Why(Enum):
    UNDEFINED = auto()  # or outside the model
    TOO_LONG = auto()
    CANNOT_RUN = auto()
    NO_INPUT = auto()
    FREE_TO_VARY = auto()
    IN_DOUBT = auto()  # the two may differ
    UNMODELLED = auto()  # they may, in a way that the solver would not see either


class Excuse(NamedTuple):
    """Why an input does not count."""

    why: Why
    text: str


ROUNDING_SHOWS = Excuse(Why.FREE_TO_VARY, "the results differ only where floats are free to vary")
OPERANDS_OVERLAP = Excuse(
    Why.FREE_TO_VARY, "aliased arguments make the iterations of a structured op depend on each other"
)
_SHARING = "a tensor and a memref may share memory that is changed or handed out"
_WHY = {Ending.TOO_LONG: Why.TOO_LONG, Ending.MAY_NOT_END: Why.TOO_LONG, Ending.UNKNOWN: Why.CANNOT_RUN}


class Judgement(NamedTuple):
    """With neither a counterexample nor an excuse, the two agree."""

    counterexample: Counterexample | None = None
    excuse: Excuse | None = None
    allowed: bool = False  # the runs are not the same, but differ in a way that is allowed


class Tests(NamedTuple):
    counterexample: Counterexample | None
    counted: int
    excuses: Counter[Excuse]  # why the others did not count
    exhaustive: bool = False


_ROUNDS_FREELY = Judgement(excuse=ROUNDING_SHOWS, allowed=True)


def _excused(why: Why, text: str) -> Judgement:
    return Judgement(excuse=Excuse(why, text))


_TOO_LONG_TO_FOLLOW = _excused(
    Why.IN_DOUBT, "the two differ, and the step limit is too low to see if floats may vary so"
)


def _unfinished(side: str, behaviour: Behaviour) -> Judgement:
    text = f"{side} {behaviour.ending.value}" + f" ({behaviour.reason})" * bool(behaviour.reason)
    return _excused(_WHY.get(behaviour.ending, Why.UNDEFINED), text)


def _reattributed(before: Behaviour, after: Behaviour) -> set[str]:
    """Unknown ops whose attributes changed. A tool that knows an op may fill in its defaults."""
    labels, names = {event.label for event in before.trace}, set(map(name_of, before.trace)) - {"vector.print"}
    return {name_of(event) for event in after.trace if event.label not in labels} & names


def _is_unknown(op: Op) -> bool:
    """What it gives depends on the seed."""
    if op.name in GLOBAL:
        return "initial_value" not in op.properties
    return not has_final_body(op) if op.name in FUNCTION else not is_modelled(op)


class Side:
    """A module, with its interpreters."""

    def __init__(self, scope: Scope, fast_math: bool) -> None:
        self.scope = scope
        self.strict = Interpreter(scope.module, fast_math)
        self.lenient = Interpreter(scope.module, fast_math, lenient=True)


class Pair:
    def __init__(self, before: Side, after: Side, name: str, options: VerifyOptions) -> None:
        self.before, self.after, self.name, self.options = before, after, name, options
        self.function, self.label = before.scope.find(name), before.scope.prefix + name
        arguments = self.function.regions[0].blocks[0].arguments
        self.parameters = tuple((f"%{value.name or f'arg{k}'}", value.type) for k, value in enumerate(arguments))
        self.before_ops, self.after_ops = (side.scope.reached(side.scope.find(name)) for side in (before, after))
        ops = self.before_ops + self.after_ops
        self.watched = sorted({symbol for op in ops if (symbol := self._shared_global(op))})
        self.is_parallel = any(op.name in PARALLEL for op in ops)
        types = [*type_of_function(self.function).inputs, *(result.type for op in ops for result in op.results)]
        self.is_structured = any(map(is_tensor, types)) or any(op.name in LINALG for op in ops)
        self.mismatch: tuple[int, ...] = ()  # of BEFORE, on the last input
        self._has_unknowns = any(map(_is_unknown, ops))
        has_flags = bool(flags_among(self.after_ops) & FREEING_FLAGS) and not options.fast_math
        self._flag_checks = FLAG_CHECKS * has_flags
        self.spent = 0  # steps, over all runs
        self.usual_steps = 0  # steps of a usual run; 0 until BEFORE has been defined once
        self._in_long_runs = 0  # steps of the runs that took longer than usual
        self.guessed: set[str] = set()
        self.uses_seed = False  # some run met unknown code or unknown memory

    @cached_property
    def is_unchanged(self) -> bool:
        return same_statements(self.before_ops, self.after_ops)

    @property
    def shareable(self) -> list[str]:
        """The arguments that may be one buffer, as kernels name them."""
        return [] if self.options.assume_noalias else [f"argument {k}" for k in aliasable_arguments(self.function)]

    @cached_property
    def atomic(self) -> str | None:
        """The name of an atomic op whose order among other accesses may have changed."""
        names = [op.name for op in self.before_ops + self.after_ops if op.name in SYNCHRONIZING]
        return names[0] if names and not self.is_unchanged else None

    def _shared_global(self, op: Op) -> str | None:
        name = (symbol_of(op) or "") if op.name in GLOBAL else ""
        found = [side.scope.symbols.get(name) for side in (self.before, self.after)]
        kept = [each for each in found if each and each.name == op.name and "constant" not in each.properties]
        return name if name and len(kept) == 2 and type_of_global(kept[0]) == type_of_global(kept[1]) else None

    def _run(
        self,
        interpreter: Interpreter,
        inputs: Inputs,
        steps: int,
        relaxation: Relaxation | None = None,
        backwards: bool = False,
    ) -> Behaviour:
        behaviour = interpreter.run(self.name, inputs, steps, self.watched, relaxation, backwards)
        self.spent += behaviour.steps + 1
        return behaviour

    def judge(self, inputs: Inputs, patient: bool = True) -> Judgement:
        """Unless `patient`, runs that are far longer than usual share a small part of the step limit."""
        alone = self._judge(inputs, patient)
        if not self.atomic or alone.counterexample or alone.excuse not in (None, ROUNDING_SHOWS):
            return alone
        # What other threads do is made up, so a difference that needs them is no counterexample.
        found, excuse, allowed = self._judge(inputs._replace(other_threads=True), patient)
        if found:
            text = f"the two differ if another thread synchronizes with {self.atomic}: see {found.difference.where}"
            return _excused(Why.UNMODELLED, text)
        return Judgement(None, excuse or alone.excuse, allowed or alone.allowed)

    def _judge(self, inputs: Inputs, patient: bool) -> Judgement:
        steps = self.options.steps
        if self.usual_steps and not patient:
            steps = min(steps, max(self.usual_steps, steps // 10 - self._in_long_runs))
        before = self._run(self.before.strict, inputs, steps)
        self.mismatch = before.mismatch
        self._in_long_runs += before.steps if before.steps > self.usual_steps > 0 and not patient else 0
        self.uses_seed |= bool(before.guessed or self.watched or self._has_unknowns)
        if before.misfit:
            return _excused(Why.UNDEFINED, f"BEFORE {Ending.UNDEFINED.value} ({before.misfit})")
        if not before.ending.is_defined:
            return _unfinished("BEFORE", before)
        if patient or not self.usual_steps:
            self.usual_steps = max(self.usual_steps, 4 * before.steps + 5_000)
        more, backwards = min(30 * before.steps, 4 * steps) + 20_000, inputs.seed % 2 == 1
        more = max(more, steps) if self.is_structured else more  # one op may stand for a whole nest of loops
        after = self._run(self.after.strict, inputs, more, backwards=backwards)
        if (after.ending is Ending.MAY_NOT_END or after.reason == TOO_DEEP) and before.ending is not Ending.DIVERGES:
            return _excused(Why.IN_DOUBT, f"AFTER {after.ending.value}, long after BEFORE has ended")
        if after.ending is Ending.UNSPECIFIED:
            return _excused(Why.UNMODELLED, f"only AFTER {after.ending.value} ({after.reason})")
        if not after.ending.is_defined and after.ending is not Ending.UNDEFINED:
            return _unfinished("AFTER", after)
        guessed = before.guessed | after.guessed | ({POINTER} if before.made_up_addresses else set())
        self.guessed |= guessed
        if Comparison().first(before, after) is None:
            # The solver takes it for a difference if AFTER speculates a view, or gives unknown code less poison.
            shown = ([event.seen for event in run.trace] for run in (before, after))
            judgement = Judgement(allowed=bool(after.misfit) or operator.ne(*shown))
        elif guessed := guessed or _reattributed(before, after):
            return _excused(Why.IN_DOUBT, f"the two differ, but eqopt does not know the meaning of {min(guessed)}")
        else:
            judgement = self._judge_leniently(inputs, before, after, more)
        if found := judgement.counterexample:
            if before.overlaps and inputs.aliased:
                return Judgement(excuse=OPERANDS_OVERLAP, allowed=True)
            if before.sharing_may_show or after.sharing_may_show:
                return _excused(Why.UNMODELLED, f"the two differ at {found.difference.where}, but {_SHARING}")
            if inputs.used_globals and not inputs.other_threads:
                text = f"the two differ at {found.difference.where} once the globals have left their initial values"
                return _excused(Why.IN_DOUBT, text)
        elif judgement.excuse in (None, ROUNDING_SHOWS) and (why := self._unmodelled(inputs, before, after, more)):
            return _excused(Why.UNMODELLED, why)
        return judgement

    def _unmodelled(self, inputs: Inputs, before: Behaviour, after: Behaviour, steps: int) -> str | None:
        """Why two runs that agree may not stand for all runs on this input."""
        for new in sorted(after.alignments, key=str):
            if not any(old.implies(new) for old in before.alignments):
                return f"AFTER assumes an alignment of {new.bytes} bytes that BEFORE does not"
        if before.races and before.may_synchronize and not inputs.aliased and not self.is_unchanged:
            return "iterations of a parallel loop share memory, and unknown code or an atomic op may synchronize them"
        if after.sharing_may_show and not before.sharing_may_show:
            return f"only in AFTER, {_SHARING}"
        if self._flag_checks > 0 and after.ending.is_defined:
            self._flag_checks -= 1
            earned, taken = Freedoms(), Freedoms()
            old_run = self._run(self.before.lenient, inputs, steps, earned)
            new_run = self._run(self.after.lenient, inputs, steps, taken)
            if flag := added_freedom(old_run, earned, new_run, taken):
                return f"AFTER adds the flag {flag}, so it may compute other results"
        return None

    def _judge_leniently(self, inputs: Inputs, before: Behaviour, after: Behaviour, steps: int) -> Judgement:
        """Runs both again, to see whether the difference lies in what MLIR leaves open."""
        rewritten = (name for name in before.library if before.library[name] != after.library[name])
        earned = Relaxation(frozenset(() if self.options.exact_library else rewritten))
        old = self._run(self.before.lenient, inputs, steps, earned)
        if old.ending is Ending.TOO_LONG:
            return _TOO_LONG_TO_FOLLOW
        if not old.ending.is_defined:
            return _ROUNDS_FREELY
        comparison, backwards = Comparison(earned.signless), inputs.seed % 2 == 1
        if self.is_parallel:
            other = self._run(self.before.lenient, inputs, steps, Relaxation(earned.library), backwards=True)
            if not other.ending.is_defined or comparison.first(old, other):
                return Judgement(None, Excuse(Why.FREE_TO_VARY, "BEFORE depends on the order of a parallel loop"), True)
        spent = replace(earned, earning=False, used=False)
        new = self._run(self.after.lenient, inputs, steps, spent, backwards)
        difference = replace(comparison, trusts_poison=not (spent.used or earned.near_overflow)).first(old, new)
        if difference is not None and (new.ending.is_defined or new.ending is Ending.UNDEFINED):
            return self._refuted(inputs, difference, before, after)
        if not (earned.used or spent.used or difference):
            overflows = Excuse(Why.UNDEFINED, "AFTER leaves the model (an affine sum overflows)")
            return Judgement(None, overflows if earned.near_overflow else None, allowed=True)

        # A flag frees only the values that depend on its op, and `contract` and `arcp` free those only a little.
        comparison = replace(comparison, trusts_poison=not earned.near_overflow)
        marks = Freedoms(earned.library, signless=earned.signless)
        marked = self._run(self.before.lenient, inputs, steps, marks)
        if marked.ending is Ending.TOO_LONG:
            return _TOO_LONG_TO_FOLLOW
        if not marks.leaked & ANY_ROUNDING and (difference := comparison.first(without(marked, ANY_ROUNDING), after)):
            return self._refuted(inputs, difference, before, after)
        if marks.leaked & UNBOUNDED:
            return _ROUNDS_FREELY
        old, new = (
            self._run(side.lenient, inputs, steps, Freedoms(signless=earned.signless, undone=marks.granted), order)
            for side, order in ((self.before, False), (self.after, backwards))
        )
        if old.ending.is_defined and (difference := comparison.first(without(old, UNBOUNDED), new)):
            limited = sorted(marks.granted & {"contract", "arcp"})
            why = f"{' and '.join(limited)} alone would not explain it" if limited else "AFTER may be undefined"
            why = f"eqopt does not know how {min(earned.library)} may be rewritten" if earned.library else why
            return _excused(Why.IN_DOUBT, f"the two differ at {difference.where}, and {why}")
        return _ROUNDS_FREELY

    def _refuted(self, inputs: Inputs, difference: Difference, before: Behaviour, after: Behaviour) -> Judgement:
        return Judgement(Counterexample(self.label, self.parameters, inputs, difference, before, after))
