"""Tests each function, then asks the solver, and gives the strongest verdict that was earned."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from eqopt.audit.interpreter import Inputs
from eqopt.audit.interpreter.leeway import REGROUPING
from eqopt.audit.semantics.layout import ROUNDING_OPS
from eqopt.audit.semantics.scope import Scope, has_body, is_private, referent, type_of_function
from eqopt.audit.semantics.unknown import fingerprint
from eqopt.audit.verify.inputs import FITTING_TURNS, Generator
from eqopt.audit.verify.pair import AFTER_MAY_NOT_END, ROUNDING_SHOWS, Pair, Side
from eqopt.audit.verify.shrink import shrink
from eqopt.audit.verify.verdict import Counterexample, Outcome, Verdict, VerifyOptions
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir import Op
from eqopt.frontend.meaning import NoMeaning
from eqopt.frontend.meaning.scalars import flags_of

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
        else:
            verdicts[name] = _decide(Pair(*sides, name, options), label)
    if options.function is not None:
        yield from verdicts.values()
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
    kinds = ("func.func", "memref.global", "builtin.module")
    if len({fingerprint(op for op in scope.ops if op.name not in kinds) for scope in (before, after)}) > 1:
        yield Verdict(f"{before.prefix}<module>", Outcome.UNDECIDED, reason="ops outside any func.func differ")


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
    doubts = [excuse for excuse in excuses if excuse == AFTER_MAY_NOT_END or excuse.startswith("the two differ")]
    if pair.options.solver:
        verdict = _prove(pair, verdict, bool(doubts))
    if verdict.outcome is not Outcome.TESTED:
        return verdict
    if doubts or not tested:
        reason = doubts[0] if doubts else _most_telling(excuses)
        return replace(verdict, outcome=Outcome.UNDECIDED, reason=reason)
    if excuses[ROUNDING_SHOWS]:
        notes.append(
            f"judged on inputs where rounding cannot show; on {excuses[ROUNDING_SHOWS]} more, {ROUNDING_SHOWS}"
        )
    if too_long := sum(count for excuse, count in excuses.items() if "step limit" in excuse):
        notes.append(f"{too_long} more ran too long to count")
    notes += [f"on some inputs {excuse}" for excuse in excuses if "cannot be run" in excuse][:1]
    return replace(verdict, notes=tuple(notes))


def _most_telling(excuses: Counter[str]) -> str:
    """Random inputs are often undefined, so any other obstacle says more."""
    if not excuses:
        return "no input was tried"
    telling = [excuse for excuse in excuses if "undefined" not in excuse and "leaves the model" not in excuse]
    return f"no input counts: {max(telling or excuses, key=excuses.__getitem__)}"


def _test(pair: Pair) -> tuple[Counterexample | None, int, Counter[str]]:
    """A counterexample if there is one, how many inputs counted, and why the others did not."""
    generator, options = Generator(pair), pair.options
    tested, excuses, seen = 0, Counter[str](), set[int]()
    needs_aliasing = None
    for turn in range(TRIES_PER_TEST * options.tests):
        if tested >= options.tests or pair.spent > 3 * options.steps:
            break
        try:
            inputs = generator.make(turn, aliased=turn % 3 == 2 and needs_aliasing is None)
        except NoMeaning as error:
            excuses[str(error)] += 1
            if excuses[str(error)] > 20:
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


def _prove(pair: Pair, verdict: Verdict, in_doubt: bool) -> Verdict:
    from eqopt.audit.smt.prover import Question, prove

    options = pair.options
    old, new = ({flag for op in ops for flag in flags_of(op.properties)} for ops in (pair.before_ops, pair.after_ops))
    if not options.fast_math and (added := (new - old) & (REGROUPING | {"nsz"})):
        return replace(verdict, reason=f"AFTER adds the flag {min(added)}, so it may compute other results")
    rounding = [op for op in pair.before_ops if op.name in ROUNDING_OPS]
    regroups = bool(rounding) and (options.fast_math or all("reassoc" in flags_of(op.properties) for op in rounding))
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
