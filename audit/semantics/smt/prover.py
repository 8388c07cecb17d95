"""Asks Z3 for an input on which BEFORE is defined and AFTER does not refine it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import z3

from eqopt.audit.semantics.engine import Datum, Number, View
from eqopt.audit.semantics.interpreter import Inputs, Storage, Table, Window
from eqopt.audit.semantics.layout import alignment_of, is_tensor, lanes
from eqopt.audit.semantics.memrefs import layout_of, whole_view
from eqopt.audit.semantics.scope import NO_ALIASES, Scope, aliasable_arguments, type_of_function, type_of_global
from eqopt.audit.semantics.smt.data import SIZE_BITS, WORD, Abstraction, Domain, carrier, word
from eqopt.audit.semantics.smt.executor import Executor
from eqopt.audit.semantics.smt.folds import inductions
from eqopt.audit.semantics.smt.formulas import Formula
from eqopt.audit.semantics.smt.memory import Buffer
from eqopt.audit.semantics.smt.scalars import ORDERED_ZEROS
from eqopt.audit.semantics.smt.tensors import all_points, any_point, are_few
from eqopt.audit.semantics.smt.terms import (
    FALSE,
    TRUE,
    Expr,
    Term,
    both,
    either,
    milliseconds,
    negate,
    read,
    refines,
    truth,
)
from eqopt.frontend.interfaces import PARALLEL
from eqopt.frontend.ir.types import MemRefType, Type
from eqopt.frontend.semantics.meaning import NoMeaning

BASE_BITS = 32  # of an argument's place in the memory that aliased arguments share
MOST_ELEMENTS = 20_000  # that are read out of a model
OUT_OF_TIME = "the solver ran out of time"
UNCONFIRMED = "the solver sees a difference that the interpreter does not confirm"
SMALL_SIZES = f"dynamic sizes below {1 << SIZE_BITS}"
_ZEROS_IN_ORDER = "maxnumf and minnumf take -0.0 for less than 0.0"
# What a function on tensors is asked under, in turn, before it is asked exactly. Those with SIZES may give full proofs.
_LADDER = (
    Abstraction.SIZES | Abstraction.FOLDS | Abstraction.FLOATS | Abstraction.POINTS,
    Abstraction.FLOATS,
    Abstraction.SIZES | Abstraction.FOLDS | Abstraction.POINTS,
    Abstraction.FLOATS | Abstraction.POINTS,
)
_RUNG_SHARE = 0.3  # of the time that is left


class Question(NamedTuple):
    before: Scope
    after: Scope
    function: str
    watched: Sequence[str]  # the globals that the caller can see
    assume_noalias: bool = False
    fast_math: bool = False
    poison_arguments: bool = False
    reals: bool = False
    unroll: int = 4
    other_threads: bool = False  # as for the interpreter's inputs
    is_structured: bool = False  # it has tensors or structured ops


class Proof(NamedTuple):
    obstacle: str | None = None  # None if there is a proof
    bounds: tuple[str, ...] = ()
    unconfirmed: bool = False  # the solver sees a difference that nothing accounts for


def prove(question: Question, seconds: float, confirm: Callable[[Inputs], bool]) -> Proof:
    """First with distinct buffers, which is far easier.

    `confirm` is shown each input that the solver finds, and says whether it accounts for the difference.
    """
    deadline = time.monotonic() + seconds
    try:
        apart, proof = _climb(question, deadline, False, confirm)
    except NoMeaning as error:
        return Proof(str(error))
    except RecursionError:
        return Proof("regions or calls nest too deeply")
    if proof.obstacle or not apart.aliasing_matters():
        return proof
    try:
        shared = _climb(question, deadline, True, confirm)[1]
    except NoMeaning as error:
        shared = Proof(str(error))
    is_stuck = shared.obstacle and not shared.unconfirmed
    return Proof(None, (*proof.bounds, NO_ALIASES)) if is_stuck else shared


def _climb(
    question: Question, deadline: float, aliased: bool, confirm: Callable[[Inputs], bool]
) -> tuple[_Attempt, Proof]:
    tried, bearing = set[Abstraction](), ~Abstraction.NONE
    for abstraction in _LADDER if question.is_structured else ():
        if not abstraction & bearing or any(abstraction & bearing == other & bearing for other in tried):
            continue
        tried.add(abstraction)
        now = time.monotonic()
        try:
            attempt = _Attempt(question, now + _RUNG_SHARE * (deadline - now), aliased, abstraction)
            proof = attempt.prove(None)
        except NoMeaning:
            continue
        if proof.obstacle is None:
            return attempt, proof
        if proof.obstacle == OUT_OF_TIME:  # exact floats are harder still
            tried.add(abstraction & ~Abstraction.FLOATS)
        bearing = attempt.before.state.abstractable | attempt.after.state.abstractable
    attempt = _Attempt(question, deadline, aliased, Abstraction.NONE)
    return attempt, attempt.prove(confirm)


class Run:
    """One side's run. Both sides name their inputs alike, and so share them."""

    def __init__(self, question: Question, state: Executor, aliased: bool) -> None:
        self.state, scope = state, state.scope
        self.memory: dict[str, Buffer] = {}
        self.bounds: list[str] = []
        self._question = question
        function = question.before.find(question.function)
        self.types = type_of_function(function).inputs
        self.shareable = [] if question.assume_noalias else aliasable_arguments(function)
        for name in question.watched:
            self.state.globals[name] = self._view(f"@{name}", type_of_global(scope.find(name)), aliased, True)
            if not aliased:
                self.state.globals[name].buffer.alignment = alignment_of(scope.find(name))
        self.arguments = [
            self._argument(f"argument {k}", type_, aliased and k in self.shareable)
            for k, type_ in enumerate(self.types)
        ]
        self.state.shared = list(self.memory.values()) if question.other_threads else None
        self.results = self.state.call(scope.find(question.function), self.arguments)

    def _argument(self, name: str, type_: Type, shared: bool) -> Datum:
        if isinstance(type_, MemRefType):
            return self._view(name, type_, shared, shared)
        if is_tensor(type_):
            return self.state.unknown(name, (), type_, self._question.poison_arguments)
        domain, poison = self.state.domain, z3.Bool(f"{name} poison") if self._question.poison_arguments else FALSE
        self.state.spend(lanes(type_) or 1)
        terms = [Term(z3.Const(f"{name} {k}", domain.sort(type_)), poison) for k in range(lanes(type_) or 1)]
        return domain.pack(terms, type_)

    def _view(self, name: str, type_: MemRefType, shared: bool, escaped: bool) -> View:
        if type_.shape is None:
            raise NoMeaning("an argument is unranked")
        sizes = [_small(f"{name} size {k}", SIZE_BITS) if size is None else size for k, size in enumerate(type_.shape)]
        offset, strides = layout_of(type_, sizes)
        self.bounds += [SMALL_SIZES] * (None in type_.shape)
        self.bounds += ["dynamic layouts are dense"] * any(n is None for n in (offset, *strides))
        key = f"memory of {type_.element}" if shared else name
        if key not in self.memory:
            self.memory[key] = self.state.buffer(type_.element, "caller", key)
            self.state.escaped += [self.memory[key]] * escaped
        view = whole_view(self.memory[key], type_, sizes)
        return view._replace(base=_small(f"{name} base", BASE_BITS)) if shared else view


def _small(name: str, bits: int) -> Expr:
    return z3.ZeroExt(64 - bits, z3.BitVec(name, bits))


def _owned_alike(olds: Sequence[Datum], news: Sequence[Datum]) -> list[Expr]:
    """The caller may write to a returned buffer from the heap, and sees which results share it."""
    pairs = [
        (a.buffer, b.buffer) for a, b in zip(olds, news, strict=True) if isinstance(a, View) and isinstance(b, View)
    ]
    return [
        negate(old.live)
        for old, new in pairs
        if old.kind == "heap" and (new.kind != "heap" or any((a is old) != (b is new) for a, b in pairs))
    ]


def _still_holds(old: Buffer, new: Buffer) -> Expr:
    if old.element != new.element or new.alignment % old.alignment:
        return FALSE
    return both(new.live, old.contents.refined_by(new.contents))


class _Attempt:
    def __init__(self, question: Question, deadline: float, aliased: bool, abstraction: Abstraction) -> None:
        self.question, self.deadline, domain = question, deadline, Domain(question.reals, abstraction)
        self.before, self.after = (
            Run(question, Executor(scope, domain, fast_math, question.unroll, deadline), aliased)
            for scope, fast_math in ((question.before, question.fast_math), (question.after, False))
        )

    def aliasing_matters(self) -> bool:
        run = self.before
        elements = [run.arguments[k].buffer.element for k in run.shareable]
        others = {run.state.globals[name].buffer.element for name in self.question.watched}
        return bool(elements) and (run.state.has_unknowns or len(set(elements) - others) < len(elements))

    def _check(self, *conditions: Expr) -> tuple[object, Expr]:
        formula, solver = both(*conditions), z3.Solver()
        solver.set(timeout=milliseconds(self.deadline - time.monotonic()))
        solver.add(formula)
        answer = solver.check()
        if answer == z3.unknown and "keyboard" in solver.reason_unknown():  # Z3 takes Ctrl-C for itself
            raise KeyboardInterrupt
        return answer, solver.model() if answer == z3.sat else None

    def prove(self, confirm: Callable[[Inputs], bool] | None) -> Proof:
        """With nothing to `confirm` it, a model is not read."""
        old, new = self.before.state, self.after.state
        globals_ = [old.globals[name] for name in self.question.watched]
        apart = [
            either(truth(a.base + a.extent <= b.base), truth(b.base + b.extent <= a.base))
            for a, b in combinations(globals_, 2)
            if a.buffer is b.buffer
        ]
        defined = both(*apart, negate(either(*old.undefined)))
        counts = both(defined, negate(old.excluded))
        differs = either(*new.undefined, both(negate(new.excluded), negate(self._agree())))
        wrong = both(counts, differs, *inductions(old.tensors.folds, new.tensors.folds), *old.facts, *new.facts)
        # BEFORE may be taken to choose zeros in any way, but AFTER must be right in each.
        answer, model = self._check(wrong, ORDERED_ZEROS if old.chooses_zeros and not new.chooses_zeros else TRUE)
        if leans_on_zeros := answer == z3.sat and new.chooses_zeros:
            answer, model = self._check(wrong, ORDERED_ZEROS)
        if answer == z3.sat:
            if confirm is None:
                return Proof(UNCONFIRMED)
            try:
                inputs = self._inputs(model)
            except NoMeaning as error:
                return Proof(f"{UNCONFIRMED}: {error}", unconfirmed=True)
            if confirm(inputs):
                return Proof("the solver stops at a difference that is allowed")
            return Proof(UNCONFIRMED, unconfirmed=True)
        if answer != z3.unsat:
            return Proof(OUT_OF_TIME)
        answer, _ = self._check(counts, negate(new.excluded))
        if answer != z3.sat:
            return Proof(
                "BEFORE is defined on no input within the solver's bounds" if answer == z3.unsat else OUT_OF_TIME
            )
        is_narrow = Abstraction.SIZES in (old.abstractable | new.abstractable) & ~old.domain.abstraction
        bounds = self.before.bounds + [SMALL_SIZES] * is_narrow + [_ZEROS_IN_ORDER] * leans_on_zeros
        for state, given in ((old, defined), (new, counts)):
            for bound, cuts in state.cuts.items():
                # What BEFORE does after its cut is made up, so being defined cannot be assumed there.
                if bound not in bounds and self._check(TRUE if state is old else given, either(*cuts))[0] != z3.unsat:
                    bounds.append(bound)
        if any(op.name in PARALLEL for op in new.scope.reached(new.scope.find(self.question.function))):
            bounds.append("parallel loops run in order")
        return Proof(None, tuple(dict.fromkeys(bounds)))

    def _agree(self) -> Expr:
        old, new = self.before.state, self.after.state
        types = type_of_function(old.scope.find(self.question.function)).results
        same = list(map(self._refines, self.before.results, self.after.results, types))
        same += _owned_alike(self.before.results, self.after.results)
        same += [
            buffer.contents.refined_by(self.after.memory[name].contents) for name, buffer in self.before.memory.items()
        ]
        held = zip(old.escaped, new.escaped, strict=False)  # where the lists differ, so do the worlds
        same += [either(negate(a.live), _still_holds(a, b)) for a, b in held if a.kind == "heap"]
        outside = [a == b for a, b in ((old.world, new.world), (old.aborted, new.aborted)) if not a.eq(b)]
        # An argument that BEFORE does not write to may be read-only.
        arguments = zip(self.before.arguments, self.after.arguments, strict=True)
        outside += [either(a.buffer.written, negate(b.buffer.written)) for a, b in arguments if isinstance(a, View)]
        return both(*outside, either(old.aborted, both(*same)))

    def _refines(self, a: Datum, b: Datum, type_: Type) -> Expr:
        state = self.before.state
        if is_tensor(type_):
            return self._tensor_refines(a, b)
        if not isinstance(type_, MemRefType):
            return both(*map(refines, state.domain.terms(a, type_), state.domain.terms(b, type_)))
        if not (isinstance(a, View) and isinstance(b, View)):
            raise NoMeaning("a poison memref is returned")
        if a.buffer.name != b.buffer.name or len(a.sizes) != len(b.sizes):
            return FALSE
        point = [z3.FreshConst(WORD) for _ in a.sizes]
        places = list(zip(state.places(a, point), state.places(b, point), strict=True))
        if a.buffer.name:
            alike = [truth(here == there) for here, there in places]
        else:
            lift = state.domain.term
            alike = [
                refines(
                    lift(a.buffer.contents.read(here), type_.element),
                    lift(b.buffer.contents.read(there), type_.element),
                )
                for here, there in places
            ]
        inside = both(*(z3.ULT(k, word(size)) for k, size in zip(point, a.sizes, strict=True)))
        sizes = [truth(x == y) for x, y in zip(a.sizes, b.sizes, strict=True)]
        same = both(b.buffer.live, *sizes, either(negate(inside), both(*alike)))
        if not a.buffer.name:
            same = both(same, truth(b.buffer.alignment % a.buffer.alignment == 0))
        if a.buffer.kind == "heap":  # the caller gets the whole allocation with a view of a part
            layouts = zip((a.offset, *a.strides), (b.offset, *b.strides), strict=True)
            rest = both(*(truth(x == y) for x, y in layouts), _still_holds(a.buffer, b.buffer))
            same = both(same, either(truth(math.prod(a.sizes) == a.extent), rest))
        return either(negate(a.buffer.live), same)

    def _tensor_refines(self, a: Formula, b: Formula) -> Expr:
        """To be negated: it may hold a free point."""
        sizes = both(*(truth(x is y or x == y) for x, y in zip(a.sizes, b.sizes, strict=False)))
        if len(a.sizes) != len(b.sizes) or sizes is FALSE:
            return FALSE
        if are_few(a.sizes) and (math.prod(a.sizes) <= 1 or not self.before.state.abstracts(Abstraction.POINTS)):
            return both(sizes, *(self._refines(a.at(at), b.at(at), a.element) for at in all_points(a.sizes)))
        point, inside = any_point(a.sizes)
        return both(sizes, either(negate(inside), self._refines(a.at(point), b.at(point), a.element)))

    def _inputs(self, model: Expr) -> Inputs:
        """Arguments that overlap in the model get one storage."""
        run, domain = self.before, self.before.state.domain

        def number(n: Number) -> int:
            return int(model.eval(word(n), model_completion=True).as_signed_long())

        def datum(terms: Sequence[Term], type_: Type) -> Datum:
            return domain.pack([read(model, term, carrier(type_)) for term in terms], type_)

        arguments, windows = list(run.arguments), []
        for k, (argument, type_) in enumerate(zip(run.arguments, run.types, strict=True)):
            if isinstance(argument, View):
                windows.append((argument.buffer.name, number(argument.base), k))
            elif isinstance(argument, Formula):
                sizes, element = tuple(map(number, argument.sizes)), argument.element
                if math.prod(sizes) > MOST_ELEMENTS:
                    raise NoMeaning("the tensors are too large")
                run.state.deadline = math.inf  # the search is over
                items = (datum(domain.terms(argument.at(point), element), element) for point in all_points(sizes))
                arguments[k] = Table(sizes, tuple(items))
            else:
                arguments[k] = datum(domain.terms(argument, type_), type_)
        spans: list[tuple[Buffer, int, int]] = []
        for _, base, k in sorted(windows):
            view = run.arguments[k]
            extent = max(0, number(view.extent))
            overlaps = bool(spans) and spans[-1][0] is view.buffer and base < spans[-1][2]
            _, low, high = spans.pop() if overlaps else (None, base, base)
            spans.append((view.buffer, low, max(high, base + extent)))
            geometry = (tuple(map(number, numbers)) for numbers in (view.sizes, view.strides))
            arguments[k] = Window(len(spans) - 1, base - low, extent, number(view.offset), *geometry)
        if sum(high - low for _, low, high in spans) > MOST_ELEMENTS:
            raise NoMeaning("the buffers are too large")
        storages = []
        for buffer, low, high in spans:
            count, initial = lanes(buffer.element) or 1, buffer.contents.initial
            contents = [[Term(initial[word(k * count + lane)]) for lane in range(count)] for k in range(low, high)]
            storages.append(Storage(buffer.element, tuple(datum(item, buffer.element) for item in contents)))
        return Inputs(tuple(arguments), tuple(storages))
