"""Tests each function, then asks the solver, and gives the strongest verdict that was earned."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from eqopt.audit.semantics.scope import NO_ALIASES, Scope, has_body, is_private, referent, symbol_of, type_of_function
from eqopt.audit.semantics.unknown import fingerprint
from eqopt.audit.semantics.vectors.arithmetic import rounds_freely
from eqopt.audit.verify import foreign, unmodelled
from eqopt.audit.verify.attributes import changed_on_symbol
from eqopt.audit.verify.full_size import Bounds, FullSize
from eqopt.audit.verify.inputs import FITTING_TURNS, Generator
from eqopt.audit.verify.pair import OPERANDS_OVERLAP, ROUNDING_SHOWS, Excuse, Pair, Side, Tests, Why
from eqopt.audit.verify.shrink import shrink
from eqopt.audit.verify.solve import solve
from eqopt.audit.verify.verdict import Outcome, Verdict, VerifyOptions
from eqopt.audit.verify.wording import counted
from eqopt.frontend.dialects import OPS
from eqopt.frontend.errors import InputError
from eqopt.frontend.interfaces import FUNCTION, GLOBAL, SYMBOL_TABLE
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import INDEX, IntegerType
from eqopt.frontend.semantics import layout
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.frontend.semantics.meaning.scalars import width_of

TRIES_PER_TEST = 4
TRIES_FOR_THE_FLOOR = 1000
FEWEST_TESTS = 5  # that make a function "tested", unless it has no more inputs
BRIEF_SECONDS = 3  # of native runs, for a function that the interpreter has tested
_TOO_LARGE = (Why.TOO_LONG, Why.NO_INPUT)
_NO_RACES = "native runs take parallel loops in one order at a time, and do not look for races"
_IN_ORDER = "vector.contract was taken to sum its products in order, but its lowerings may round otherwise"


class _Files(NamedTuple):
    """What the two files say outside any one module."""

    index_widths: dict[Op, int]  # by module
    resources: set[str]  # those that differ
    lifted: foreign.Lifted


def verify(before: Op, after: Op, options: VerifyOptions = VerifyOptions()) -> list[Verdict]:  # noqa: B008 (frozen)
    """One verdict for each function of `before` that has a body. Both modules must be valid."""
    lifted = foreign.lifted(before, after, everything=options.function is not None)
    before, after = lifted.before, lifted.after
    scopes_after = {scope.prefix: scope for scope in Scope(after).walk()}
    widths = dict([*layout.modules(before), *layout.modules(after)])
    files = _Files(widths, unmodelled.changed_resources(before, after), lifted)
    verdicts = [
        verdict
        for scope in Scope(before).walk()
        for verdict in _verify_scope(
            scope, scopes_after.get(scope.prefix) or Scope(_emptied(scope.module)), files, options
        )
    ]
    if options.function is not None and not verdicts:
        scopes = Scope(before).walk()
        names = ", ".join(scope.prefix + name for scope in scopes for name, op in scope.symbols.items() if has_body(op))
        raise InputError(f"there is no function @{options.function} with a body; there are: {names or 'none'}")
    return verdicts


def _emptied(module: Op) -> Op:
    copy = module.clone()
    for block in copy.regions[0].blocks:
        block.ops.clear()
    return copy


def _verify_scope(before: Scope, after: Scope, files: _Files, options: VerifyOptions) -> Iterator[Verdict]:
    # Under --fast-math AFTER keeps its own flags: its strict result is one of those allowed.
    sides = Side(before, options.fast_math), Side(after, False)
    verdicts = {}
    for name, function in before.symbols.items():
        label, new = before.prefix + name, after.symbols.get(name)
        if not has_body(function) or options.function not in (None, label):
            continue
        if new is None or not has_body(new):
            if options.function or not is_private(function):
                verdicts[name] = Verdict(label, Outcome.UNDECIDED, reason="AFTER does not define it")
        elif type_of_function(new) != type_of_function(function):
            verdicts[name] = Verdict(label, Outcome.UNDECIDED, reason="its type differs in AFTER")
        else:
            pair = Pair(*sides, name, options)
            verdicts[name] = foreign.qualified(_decide(pair, label, files), pair, files.lifted)
    if options.function is not None:
        yield from verdicts.values()
        for name in verdicts:
            yield from _changed_outside(before, after, reached := before.reached(before.find(name)), files)
            for used, _ in foreign.changed_referents([op for op in reached if op.name not in OPS], before, after):
                yield Verdict(before.prefix + used, Outcome.UNDECIDED, reason="it differs, and an unknown op uses it")
        return

    # A tool may specialise a private function to what its callers pass.
    called = {referent(op) for op in before.module.walk()}
    inner = {name for name in verdicts if name in called and is_private(before.symbols[name])}
    shows = any(verdict.counterexample for name, verdict in verdicts.items() if name not in inner)
    for name, verdict in verdicts.items():
        if verdict.counterexample and name in inner and not shows:
            reason = f"it is private, and differs on inputs that its callers may never pass; see --function {name}"
            verdict = Verdict(verdict.function, Outcome.UNDECIDED, reason=reason)
        yield verdict
    yield from _changed_outside(before, after, before.ops, files)
    kinds = FUNCTION | GLOBAL | SYMBOL_TABLE
    olds, news = ([op for op in scope.ops if op.name not in kinds] for scope in (before, after))
    for used, op in foreign.changed_referents(olds, before, after):
        if op.name in GLOBAL or used not in after.symbols:
            yield Verdict(before.prefix + used, Outcome.UNDECIDED, reason="it differs, and an unknown op uses it")
    if fingerprint(olds) != fingerprint(news) or unmodelled.uses_any(olds, files.resources):
        reason = f"ops outside any func.func differ, among {', '.join(sorted({op.name for op in olds + news}))}"
        yield Verdict(f"{before.prefix}<module>", Outcome.UNDECIDED, reason=reason)


def _changed_outside(before: Scope, after: Scope, ops: Sequence[Op], files: _Files) -> Iterator[Verdict]:
    """The globals among `ops`, and the module itself."""
    for old in ops:
        if old.name in GLOBAL and (reason := unmodelled.changed_global(old, after, files.resources)):
            yield Verdict(f"{after.prefix}{symbol_of(old)}", Outcome.UNDECIDED, reason=reason)
    hidden = "AFTER makes it less visible" if unmodelled.is_more_hidden(before.module, after.module) else None
    if reason := hidden or changed_on_symbol(before.module, after.module):
        yield Verdict(f"{before.prefix}<module>", Outcome.UNDECIDED, reason=reason)


def _decide(pair: Pair, label: str, files: _Files) -> Verdict:
    widths = {files.index_widths[side.scope.module] for side in (pair.before, pair.after)} - {INDEX.width}
    if widths and unmodelled.uses_index(pair.before_ops + pair.after_ops):
        reason = f"the data layout gives index {min(widths)} bits, and only {INDEX.width} are modelled"
        return Verdict(label, Outcome.UNDECIDED, reason=reason)
    full = FullSize(pair)
    try:
        found, tested, excuses, exhaustive = _test(pair, full)
    except RecursionError:
        return Verdict(label, Outcome.UNDECIDED, reason="an affine expression nests too deeply")
    if found is not None:
        return Verdict(label, Outcome.COUNTEREXAMPLE, shrink(pair, found))
    doubts = [*excuses, *unmodelled.doubts(pair, files.resources)]
    beyond_proof = [excuse.text for excuse in doubts if excuse.why is Why.UNMODELLED]
    notes = [f"taken as unknown: {', '.join(sorted(pair.guessed))}"] * bool(pair.guessed)
    notes += [_IN_ORDER] * (any(map(rounds_freely, pair.after_ops)) and not any(map(rounds_freely, pair.before_ops)))
    notes += [f"the two differ where {OPERANDS_OVERLAP.text}"] * (OPERANDS_OVERLAP in excuses)
    reasons = [excuse.text for excuse in doubts if excuse.why is Why.IN_DOUBT]
    is_large = tested < FEWEST_TESTS and not exhaustive and any(excuse.why in _TOO_LARGE for excuse in excuses)
    affine = full.proof if pair.options.solver and full.has_loops else None
    if native := _test_natively(pair, full, affine, is_large):
        if native.counterexample:
            return Verdict(label, Outcome.COUNTEREXAMPLE, native.counterexample)
        tested += native.counted
        notes += [f"{counted(native.counted, 'input')} ran natively, at full size"] * bool(native.counted)
        notes += [_NO_RACES] * (bool(native.counted) and pair.is_parallel and affine is None)
        if is_large and full.kernels:
            excuses = native.excuses
            reasons += [excuse.text for excuse in excuses if excuse.why is Why.IN_DOUBT]
    verdict = Verdict(label, Outcome.TESTED, tested=tested, notes=tuple(notes))
    if pair.options.solver:
        verdict = _proved(pair, full, verdict, affine, bool(reasons), is_large)
    if beyond_proof and verdict.counterexample is None:
        return Verdict(label, Outcome.UNDECIDED, reason=beyond_proof[0], tested=tested)
    if verdict.outcome not in (Outcome.TESTED, Outcome.UNDECIDED):
        return verdict
    stuck = [f"on some inputs {excuse.text}" for excuse in excuses if excuse.why is Why.CANNOT_RUN][:1]
    reasons += [verdict.reason] * (verdict.outcome is Outcome.UNDECIDED)
    if tested < (1 if exhaustive else FEWEST_TESTS):
        no_kernel = f"; nor can it run natively, since {full.obstacle}" if is_large and not full.kernels else ""
        reasons.append(_too_few(tested, excuses) + no_kernel)
    if reasons or (stuck and not pair.is_unchanged):
        return replace(verdict, outcome=Outcome.UNDECIDED, reason=(reasons + stuck)[0])
    if free := excuses[ROUNDING_SHOWS]:
        notes.append(f"judged on inputs where rounding cannot show; on {free} more, {ROUNDING_SHOWS.text}")
    if too_long := sum(count for excuse, count in excuses.items() if excuse.why is Why.TOO_LONG):
        notes.append(f"{too_long} more ran too long to count")
    return replace(verdict, notes=(*notes, *stuck, *["every input was tried"] * exhaustive))


def _test_natively(pair: Pair, full: FullSize, affine: Bounds | None, is_large: bool) -> Tests | None:
    """In place of the interpreter if the function is too large for it; else briefly, at sizes that it did not reach."""
    if affine is not None and NO_ALIASES not in affine:
        return None
    if is_large:
        return full.test(pair.options.native_seconds, only_aliased=affine is not None)
    if pair.options.solver and full.has_open_loops:
        return full.test(min(pair.options.native_seconds, BRIEF_SECONDS), only_aliased=affine is not None)
    return None


def _proved(
    pair: Pair, full: FullSize, verdict: Verdict, affine: Bounds | None, in_doubt: bool, is_large: bool
) -> Verdict:
    """Z3 is asked unless isl has left nothing out. isl's bounds leave out less than Z3's, which are on trip counts."""
    if affine == ():
        return replace(verdict, outcome=Outcome.PROVED)
    if not (is_large and full.kernels) or (pair.is_structured and affine is None):  # else Z3 would have to unroll it
        verdict = solve(pair, verdict, in_doubt)
    if affine and verdict.outcome in (Outcome.TESTED, Outcome.BOUNDED) and not in_doubt:
        return replace(verdict, outcome=Outcome.BOUNDED, bounds=affine, reason="")
    if verdict.outcome is Outcome.TESTED and is_large and full.obstacle:
        return replace(verdict, reason=full.obstacle)
    return verdict


def _too_few(tested: int, excuses: Counter[Excuse]) -> str:
    """Random inputs are often undefined, so any other obstacle says more."""
    start = f"only {counted(tested, 'input')} counted, and {FEWEST_TESTS} are needed" if tested else "no input counts"
    telling = [excuse for excuse in excuses if excuse.why is not Why.UNDEFINED] or list(excuses)
    return f"{start}: {max(telling, key=excuses.__getitem__).text if telling else 'raise --tests or --steps'}"


def _input_count(pair: Pair) -> float:
    """Infinite unless there are few."""
    types = type_of_function(pair.function).inputs
    if pair.uses_seed or not all(isinstance(type_, IntegerType) and type_.width < 16 for type_ in types):
        return math.inf
    return math.prod((1 << width_of(type_)) + pair.options.poison_arguments for type_ in types)


def _test(pair: Pair, full: FullSize) -> Tests:
    generator, options = Generator(pair), pair.options
    tested, excuses, seen, arguments = 0, Counter[Excuse](), set[int](), set[object]()
    needs_aliasing = None
    for turn in itertools.count():
        tries, steps = TRIES_PER_TEST * options.tests, 3 * options.steps
        if 0 < tested < FEWEST_TESTS and len(arguments) < _input_count(pair):  # the floor is within reach
            tries, steps = max(tries, TRIES_FOR_THE_FLOOR), FEWEST_TESTS * steps
        if tested >= options.tests or turn >= tries or pair.spent > steps:
            break
        if not tested and any(excuse.why in _TOO_LARGE for excuse in excuses) and full.always_ends:
            break
        if pair.spent > options.steps // 5 and options.solver and full.has_loops and full.proof == ():
            break  # more long runs would add nothing
        judgement = None
        try:
            for inputs in generator.attempts(turn, aliased=turn % 3 == 2 and needs_aliasing is None):
                key = hash(inputs if pair.uses_seed else inputs._replace(seed=0))
                if key in seen:
                    break
                seen.add(key)
                arguments.add(inputs.arguments)
                judgement = pair.judge(inputs, patient=turn < FITTING_TURNS)
        except NoMeaning as error:
            obstacle = Excuse(Why.NO_INPUT, str(error))
            excuses[obstacle] += 1
            if excuses[obstacle] > 20 and not tested:
                break
        if judgement is None:
            continue
        found, excuse, _ = judgement
        if found is not None and not found.needs_aliasing:
            return Tests(found, tested, excuses)
        needs_aliasing = needs_aliasing or found  # one with distinct buffers may yet turn up
        if excuse is None:
            tested += 1
        else:
            excuses[excuse] += 1
    all_judged = all(excuse.why in (Why.UNDEFINED, Why.FREE_TO_VARY) for excuse in excuses)
    return Tests(needs_aliasing, tested, excuses, all_judged and len(arguments) >= _input_count(pair))
