"""Tests each function, then asks the solver, and gives the strongest verdict that was earned."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqopt.audit.interpreter import Inputs
from eqopt.audit.interpreter.leeway import REGROUPING
from eqopt.audit.semantics.layout import REGROUPED_OPS, ROUNDING_OPS
from eqopt.audit.semantics.scope import (
    Scope,
    has_body,
    is_private,
    referent,
    symbol_of,
    type_of_function,
    unaliased_arguments,
)
from eqopt.audit.semantics.unknown import fingerprint
from eqopt.audit.verify.inputs import FITTING_TURNS, Generator
from eqopt.audit.verify.pair import ROUNDING_SHOWS, Excuse, Pair, Side, Why
from eqopt.audit.verify.shrink import shrink
from eqopt.audit.verify.verdict import Counterexample, Outcome, Verdict, VerifyOptions
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir import Op
from eqopt.frontend.meaning import NoMeaning
from eqopt.frontend.meaning.scalars import flags_of
from eqopt.frontend.types import FloatType, element_of

TRIES_PER_TEST = 4
OVER_THE_REALS = "floats were taken as real numbers, as reassoc allows"


def verify(before: Op, after: Op, options: VerifyOptions = VerifyOptions()) -> list[Verdict]:  # noqa: B008 (frozen)
    """One verdict for each function of `before` that has a body. Both modules must be valid."""
    twins = {scope.prefix: scope for scope in Scope(after).walk()}
    verdicts = [
        verdict
        for scope in Scope(before).walk()
        for verdict in _verify_scope(scope, twins.get(scope.prefix) or Scope(_emptied(scope.module)), options)
    ]
    if options.function is not None and not verdicts:
        names = [
            scope.prefix + name for scope in Scope(before).walk() for name, op in scope.symbols.items() if has_body(op)
        ]
        raise InputError(
            f"there is no function @{options.function} with a body; there are: {', '.join(names) or 'none'}"
        )
    return verdicts


def _emptied(module: Op) -> Op:
    copy = module.clone()
    for block in copy.regions[0].blocks:
        block.ops.clear()
    return copy


def _verify_scope(before: Scope, after: Scope, options: VerifyOptions) -> Iterator[Verdict]:
    # Under --fast-math AFTER keeps its own flags: its strict result is one of those allowed.
    sides = Side(before, options.fast_math), Side(after, False)
    verdicts = {}
    for name, function in before.symbols.items():
        label, twin = before.prefix + name, after.symbols.get(name)
        if not has_body(function) or options.function not in (None, label):
            continue
        if twin is None or not has_body(twin):
            if options.function or not is_private(function):
                verdicts[name] = Verdict(label, Outcome.UNDECIDED, reason="AFTER does not define it")
        elif type_of_function(twin) != type_of_function(function):
            verdicts[name] = Verdict(label, Outcome.UNDECIDED, reason="its type differs in AFTER")
        elif not options.assume_noalias and unaliased_arguments(twin) - unaliased_arguments(function):
            verdicts[name] = Verdict(label, Outcome.UNDECIDED, reason="AFTER marks more arguments llvm.noalias")
        else:
            verdicts[name] = _decide(Pair(*sides, name, options), label)
    if options.function is not None:
        yield from verdicts.values()
        yield from _changed_globals([op for name in verdicts for op in before.reached(before.find(name))], after)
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
    yield from _changed_globals(before.ops, after)
    kinds = ("func.func", "memref.global", "builtin.module")
    if len({fingerprint(op for op in scope.ops if op.name not in kinds) for scope in (before, after)}) > 1:
        yield Verdict(f"{before.prefix}<module>", Outcome.UNDECIDED, reason="ops outside any func.func differ")


def _changed_globals(ops: Sequence[Op], after: Scope) -> Iterator[Verdict]:
    """Functions are compared from one state of the globals, and only on those that both modules have."""
    for old in (op for op in ops if op.name == "memref.global"):
        name = symbol_of(old) or ""
        new = after.symbols.get(name)
        if is_private(old) and (new is None or "constant" in old.properties):
            continue  # it shows only through what the functions load
        if new is None or is_private(new) > is_private(old) or _declared(new) != _declared(old):
            reason = "AFTER does not have this global" if new is None else "this global is declared otherwise in AFTER"
            yield Verdict(after.prefix + name, Outcome.UNDECIDED, reason=reason)


def _declared(global_: Op) -> list[object]:
    return [global_.properties.get(key) for key in ("type", "constant", "initial_value")]


def _decide(pair: Pair, label: str) -> Verdict:
    try:
        found, tested, excuses = _test(pair)
    except RecursionError:
        return Verdict(label, Outcome.UNDECIDED, reason="an affine expression nests too deeply")
    if found is not None:
        return Verdict(label, Outcome.COUNTEREXAMPLE, shrink(pair, found))
    notes = []
    if pair.guessed:
        notes.append(f"taken as unknown: {', '.join(sorted(pair.guessed))}")
    verdict = Verdict(label, Outcome.TESTED, tested=tested, notes=tuple(notes))
    doubts = [excuse.text for excuse in excuses if excuse.why is Why.IN_DOUBT]
    if pair.options.solver:
        verdict = _prove(pair, verdict, bool(doubts))
    if verdict.outcome is not Outcome.TESTED:
        return verdict
    if doubts or not tested:
        reason = doubts[0] if doubts else _most_telling(excuses)
        return replace(verdict, outcome=Outcome.UNDECIDED, reason=reason)
    if free := excuses[ROUNDING_SHOWS]:
        notes.append(f"judged on inputs where rounding cannot show; on {free} more, {ROUNDING_SHOWS.text}")
    if too_long := sum(count for excuse, count in excuses.items() if excuse.why is Why.TOO_LONG):
        notes.append(f"{too_long} more ran too long to count")
    notes += [f"on some inputs {excuse.text}" for excuse in excuses if excuse.why is Why.CANNOT_RUN][:1]
    return replace(verdict, notes=tuple(notes))


def _most_telling(excuses: Counter[Excuse]) -> str:
    """Random inputs are often undefined, so any other obstacle says more."""
    if not excuses:
        return "no input was tried"
    telling = [excuse for excuse in excuses if excuse.why is not Why.UNDEFINED]
    return f"no input counts: {max(telling or excuses, key=excuses.__getitem__).text}"


def _test(pair: Pair) -> tuple[Counterexample | None, int, Counter[Excuse]]:
    """A counterexample if there is one, how many inputs counted, and why the others did not."""
    generator, options = Generator(pair), pair.options
    tested, excuses, seen = 0, Counter[Excuse](), set[int]()
    needs_aliasing = None
    for turn in range(TRIES_PER_TEST * options.tests):
        if tested >= options.tests or pair.spent > 3 * options.steps:
            break
        try:
            inputs = generator.make(turn, aliased=turn % 3 == 2 and needs_aliasing is None)
        except NoMeaning as error:
            obstacle = Excuse(Why.NO_INPUT, str(error))
            excuses[obstacle] += 1
            if excuses[obstacle] > 20:
                break
            continue
        key = hash(inputs if pair.uses_seed else inputs._replace(seed=0))
        if key in seen:
            continue
        seen.add(key)
        found, excuse = pair.judge(inputs, patient=turn < FITTING_TURNS)
        if found is not None and not found.needs_aliasing:
            return found, tested, excuses
        needs_aliasing = needs_aliasing or found  # one with distinct buffers may yet turn up
        if excuse is None:
            tested += 1
        else:
            excuses[excuse] += 1
    return needs_aliasing, tested, excuses


def _added_flags(before: Sequence[Op], after: Sequence[Op]) -> set[str]:
    """Those of an op in AFTER that no op of its name has in BEFORE; or no op at all, if BEFORE has none of its name."""
    had: dict[str, set[str]] = {}
    for op in before:
        had.setdefault(op.name, set()).update(flags_of(op.properties))
    anywhere = set[str]().union(*had.values())
    return {flag for op in after for flag in flags_of(op.properties) if flag not in had.get(op.name, anywhere)}


def _other_float_ops(ops: Sequence[Op]) -> set[tuple[str, object]]:
    """Over the reals there is no NaN or signed zero, so a change among these would pass unseen."""
    computing = (op for op in ops if op.name.startswith(("arith.", "math.")) and op.name not in REGROUPED_OPS)
    on_floats = (op for op in computing if any(isinstance(element_of(x.type), FloatType) for x in op.operands))
    return {(op.name, op.properties.get("predicate")) for op in on_floats}


def _prove(pair: Pair, verdict: Verdict, in_doubt: bool) -> Verdict:
    from eqopt.audit.smt.prover import Question, prove

    options = pair.options
    if not options.fast_math and (added := _added_flags(pair.before_ops, pair.after_ops) & (REGROUPING | {"nsz"})):
        return replace(verdict, reason=f"AFTER adds the flag {min(added)}, so it may compute other results")
    rounding = [op for op in pair.before_ops if op.name in ROUNDING_OPS]
    is_flagged = all("reassoc" in flags_of(op.properties) for op in rounding)
    only_regroups = _other_float_ops(pair.before_ops) == _other_float_ops(pair.after_ops)
    regroups = bool(rounding) and (options.fast_math or (is_flagged and only_regroups))
    found: list[Counterexample] = []

    def confirm(inputs: Inputs) -> bool:
        found.extend(filter(None, [pair.judge(inputs).counterexample]))
        return bool(found)

    scopes, reason = (pair.before.scope, pair.after.scope), ""
    shares = {False: 0.3, True: 0.7} if regroups else {False: 1.0}
    for reals, share in shares.items():
        flags = (options.assume_noalias, options.fast_math, options.poison_arguments, reals)
        question = Question(*scopes, pair.name, pair.watched, *flags, options.unroll)
        proof = prove(question, share * options.solver_seconds, confirm)
        if found:
            return Verdict(verdict.function, Outcome.COUNTEREXAMPLE, shrink(pair, found[0]))
        if proof.obstacle is None and not (proof.bounds and in_doubt):
            outcome = Outcome.BOUNDED if proof.bounds else Outcome.PROVED
            return replace(
                verdict, outcome=outcome, bounds=proof.bounds, notes=verdict.notes + (OVER_THE_REALS,) * reals
            )
        reason = proof.obstacle or reason
    return replace(verdict, reason=reason)
