"""The proof of one rule on statements."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from eqopt.audit.prove import versions
from eqopt.audit.prove.claim import Claim
from eqopt.audit.prove.control import calls, steps, unfold, whiles
from eqopt.audit.prove.control.evaluate import ControlBuilder
from eqopt.audit.prove.control.match import ControlMatch, is_on_control
from eqopt.audit.prove.dataflow import prove as dataflow
from eqopt.audit.prove.execution import effects
from eqopt.audit.prove.logic.linearize import Unknown
from eqopt.audit.prove.logic.symbols import TRUE, Symbol, Unmodelled, both
from eqopt.audit.prove.logic.theory import Theory
from eqopt.audit.prove.models import (
    lanes,
    trusted,  # noqa: F401
    values,  # noqa: F401
)
from eqopt.audit.prove.models.build import Builder
from eqopt.audit.prove.models.code import Code, Cut, nested
from eqopt.audit.prove.models.code import Unknown as UnknownCode
from eqopt.audit.prove.models.match import Match
from eqopt.audit.prove.schedules import loops
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.audit.prove.small_models import Recorder
from eqopt.rules.language.syntax import Kind, Rule
from eqopt.rules.language.vocabulary import Vocabulary


def is_on_code(rule: Rule) -> bool:
    """Whether it is for this prover, and not for that of value rules."""
    return rule.on_statements or is_on_control(rule)


def claims(rule: Rule, vocabulary: Vocabulary, skipped: str | None = None) -> Iterator[Claim]:
    """Raises Unmodelled. There is none if the rule can never apply."""
    lanes.check_places(rule)
    if (found := _on_dataflow(rule, vocabulary, skipped)) is not None:
        yield from found
        return
    matcher, evaluator = (ControlMatch, ControlBuilder) if is_on_control(rule) else (Match, Builder)
    try:
        yield from _claims(rule, matcher(evaluator(Theory(), vocabulary, skipped)))
    except Cut as cut:
        assert cut.part.code is not None
        for kind in (*cut.part.kinds, *[None] * isinstance(cut.clause, str)):
            builder = evaluator(Theory(), vocabulary, skipped)
            builder.cut = cut.clause
            yield from _claims(rule, matcher(builder, None if kind is None else (cut.part.code.label, kind)))


def _on_dataflow(rule: Rule, vocabulary: Vocabulary, skipped: str | None) -> list[Claim] | None:
    """None unless the rule replaces loads by code from the loop before them."""
    if not dataflow.is_for(rule):
        return None
    theory = Theory()
    try:
        code, proof = Match(Builder(theory, vocabulary)).whole(rule), dataflow.read(rule, theory, skipped)
    except Unmodelled:
        return None
    return [Claim(Recorder(theory, TRUE), code, {}, [(None, None)], proof=proof.check)] * proof.is_possible()


def _claims(rule: Rule, match: Match) -> Iterator[Claim]:
    theory, builder = match.theory, match.evaluator
    assert isinstance(builder, Builder)
    code = match.whole(rule)
    if match.cut and "cut" not in theory.records:
        raise Unmodelled(f"the prover does not look into `{match.cut[0]}`")
    statements = [part.bare for part in rule.patterns[0].parts if part.bare.kind in (Kind.FOR, Kind.IF, Kind.DO)]
    builder.exported = frozenset(node.text for each in statements for node in each.results.walk()) - {"", "_"}

    def apply() -> tuple[dict[str, Symbol], list[tuple[Symbol, Symbol]]]:
        inner = builder.fork()
        inner.given = inner.names
        match.derive(inner)
        inner.clauses(rule.clauses)
        targets = [old and inner.value(old) for old, _ in rule.changes]
        results = inner.whole(lambda: tuple(inner.value(new) for _, new in rule.changes))
        return inner.names, list(zip(targets, results, strict=True))

    for case in builder.cases.of(apply):
        solver = Recorder(theory, given := both(*match.conditions, case.path, case.needs))
        if solver.is_possible():
            names, changes = case.result
            yield Claim(solver, code, names, changes, given)


def by_schedules(claim: Claim) -> None:
    (old, new), *others = claim.changes
    if others or old is not None or not isinstance(new, Code):
        raise Unmodelled("the rule changes only a part of its match")
    matched = [part for each in nested(claim.match) for part in (each, *getattr(each, "parts", ()))]
    if any(isinstance(each, UnknownCode) and each not in matched for each in nested(new)):
        raise Unmodelled("the result has statements that are picked from unknown code")
    loops.prove(claim.solver, claim.match, new)


# Each raises Gap, Unmodelled or Unknown unless it proves the claim.
METHODS: list[Callable[[Claim], None]] = [
    versions.prove,
    by_schedules,
    steps.prove,
    unfold.prove,
    calls.prove,
    whiles.prove,
    effects.prove,
]


def failures(claim: Claim) -> list[Gap | Unknown | Unmodelled]:
    """None if some method proves the claim. Else that of each method, the most telling first."""
    found: list[Gap | Unknown | Unmodelled] = []
    own = claim.proof
    is_unordered = not claim.solver.theory.axioms.isdisjoint(lanes.AT_ONCE)
    for method in [lambda _: own()] if own else [by_schedules] if is_unordered else METHODS:
        try:
            method(claim)
        except (Gap, Unknown, Unmodelled) as failure:
            found.append(failure)
        else:
            return []
    return sorted(found, key=lambda each: (not (isinstance(each, Gap) and each.is_definite), type(each) is Unmodelled))


def prove(rule: Rule, vocabulary: Vocabulary, skipped: str | None = None) -> list[Claim]:
    """The claims, all proved; none if the rule can never apply. Raises Gap, Unmodelled or Unknown."""
    proved = []
    for claim in claims(rule, vocabulary, skipped):
        if found := failures(claim):
            raise found[0]
        proved.append(claim)
    return proved
