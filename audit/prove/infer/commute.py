"""The guards on dependences that a loop rule lacks. The weakest `commute` holds of just the pairs that it reorders."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product

import z3

from eqopt.audit.prove import statements
from eqopt.audit.prove.claim import Claim
from eqopt.audit.prove.infer.distances import Distances
from eqopt.audit.prove.infer.relations import Pairs, Relation, Search, holds, sample, spelled
from eqopt.audit.prove.infer.spelling import Spelling
from eqopt.audit.prove.logic.linearize import Unknown as Undecided
from eqopt.audit.prove.logic.solve import at
from eqopt.audit.prove.logic.symbols import Expr, Unmodelled, both, either, negate
from eqopt.audit.prove.models.code import Code, Unknown, nested
from eqopt.audit.prove.schedules.loops import REORDERED, Proof, proofs
from eqopt.audit.prove.schedules.sites import Gap, Instance, Site, instance
from eqopt.rules.language.drafts import new_guards, with_clauses
from eqopt.rules.language.syntax import Kind, Rule, walk
from eqopt.rules.language.vocabulary import Vocabulary

_FAILURES = (Gap, Undecided, Unmodelled)


def is_proved(cases: Sequence[Rule], vocabulary: Vocabulary) -> bool:
    with suppress(*_FAILURES):
        return sum(len(statements.prove(rule, vocabulary)) for rule in cases) > 0
    return False


def commute_guard(cases: Sequence[Rule], vocabulary: Vocabulary) -> list[str]:
    """`where` clauses with which, after its own, each case is proved. [] if none were found."""
    with suppress(*_FAILURES):
        known = _known_effects(cases, vocabulary)
        drafts = with_clauses(cases, new_guards(cases, known), vocabulary)
        for rule in drafts:
            try:
                statements.prove(rule, vocabulary)
            except Gap as gap:  # the order is checked last, and no guard here mends another fault
                if gap.obligation != REORDERED:
                    raise
                break
        moves = _moves(drafts, vocabulary)
        return _proved_guards(cases, vocabulary, known, [each for each in moves if not each.is_allowed()])
    return []


def needless_strength(cases: Sequence[Rule], vocabulary: Vocabulary) -> Iterator[str]:
    """For a proved rule: whether its `commute` guards ask for more than the proof needs."""
    bare = [
        replace(rule, clauses=tuple(c for c in rule.clauses if c.keyword != "where" or not c.value.calls("commute")))
        for rule in cases
    ]
    if len(bare[0].clauses) == len(cases[0].clauses):
        return
    if is_proved(bare, vocabulary):
        yield "it is proved with no `commute` guard"
        return
    with suppress(*_FAILURES):
        moves = _moves(cases, vocabulary)
        sides = [side for move in moves for side in move.sides]
        if not any(side.differs(moves, is_asked=False) for side in sides) and any(
            side.differs(moves, is_asked=True) for side in sides
        ):
            for guards in filter(None, [_proved_guards(bare, vocabulary, [], moves)]):
                yield f"`commute` is stronger than it need be; it is proved with this in its place: {'; '.join(guards)}"


def _known_effects(cases: Sequence[Rule], vocabulary: Vocabulary) -> list[tuple[str, str]]:
    """For those statements of the match of which the rule does not know that."""
    pieces: dict[str, None] = {}
    for claim in (each for rule in cases for each in statements.claims(rule, vocabulary)):
        for statement in claim.match.statements:
            flags = [each.known for each in nested(Code((statement,))) if isinstance(each, Unknown)]
            if not claim.solver.entails(both(*flags)) and not getattr(statement, "is_last", False):
                pieces[Spelling(claim.names, claim.match).piece(statement)] = None
    return [("known-effects", f"known_effects({', '.join(pieces)})")] if pieces else []


def _proved_guards(
    cases: Sequence[Rule], vocabulary: Vocabulary, known: list[tuple[str, str]], moves: list[_Move]
) -> list[str]:
    """Code that runs just what moves asks least, but the analysis must also see what defines the names in it."""
    drafts = [[("no-dependence-reversed", move.guard(is_narrow)) for move in moves] for is_narrow in (True, False)]
    for draft in dict.fromkeys(tuple(dict.fromkeys(known + each)) for each in drafts):
        if draft and is_proved(with_clauses(cases, guards := new_guards(cases, draft), vocabulary), vocabulary):
            return guards
    return []


@dataclass
class _Side:
    """Two pieces of unknown code in one claim."""

    proof: Proof
    spelling: Spelling
    counts: dict[str, int]
    origins: tuple[Site, Site]

    def distances(self, first: Instance, second: Instance) -> Distances:
        return Distances(self.proof, self.spelling, first, second, self.counts)

    def pairs(self, first: Instance, second: Instance, region: Expr) -> Pairs:
        premise, points = self.proof.around(first)
        terms = self.distances(first, second).terms
        steps = [at(first.point, level.loop.range.step.term) for site in self.origins for level in site.place.levels]
        in_ones = both(*(step == 1 for step in steps if not z3.is_int_value(step)))
        return Pairs(self.proof.solver, both(premise, region), [first.point, second.point, *points], terms, in_ones)

    def in_match(self) -> tuple[Instance, Instance]:
        return instance(self.proof.theory, self.origins[0]), instance(self.proof.theory, self.origins[1])

    def possible(self, first: Instance, second: Instance) -> Pairs:
        terms = self.distances(first, second).terms
        return Pairs(self.proof.solver, both(first.exists, second.exists), [first.point, second.point], terms)

    def differs(self, moves: list[_Move], is_asked: bool) -> bool:
        """Whether the rule's guards speak of a pair that no move's relation holds of; or else the reverse."""
        first, second = self.in_match()
        needed = [
            holds(move.relation, self.distances(one, other).terms)
            for move, (one, other) in product(moves, ((first, second), (second, first)))
            if any(side.origins == (one.site, other.site) for side in move.sides)
        ]
        asked = self.proof.commute(first, second)
        wanted = both(asked, negate(either(*needed))) if is_asked else both(either(*needed), negate(asked))
        return sample([self.possible(first, second)], lambda _: wanted) is not None


@dataclass
class _Move:
    """The pairs of instances of two pieces of code that the result runs in the other order, in all claims."""

    sides: list[_Side] = field(default_factory=list)
    reordered: list[Pairs] = field(default_factory=list)
    allowed: list[Expr] = field(default_factory=list)  # for each of these, by the rule's own guards
    _relation: Relation | None = None

    def is_allowed(self) -> bool:
        return all(
            pairs.solver.model(both(pairs.region, negate(allowed)), pairs.points) is None
            for pairs, allowed in zip(self.reordered, self.allowed, strict=True)
        )

    @property
    def relation(self) -> Relation:
        if self._relation is None:
            possible = [side.possible(*side.in_match()) for side in self.sides]
            distances = self.sides[0].distances(*self.sides[0].in_match())
            shared = set(distances.terms).intersection(*(each.terms for each in (*possible, *self.reordered)))
            directions, differences = (
                [each for each in found if shared.issuperset(each)]
                for found in (distances.directions, distances.differences)
            )
            numbers = sorted({number for side in self.sides for number in side.counts.values()})
            self._relation = Search(self.reordered, possible, directions, differences, numbers).relation()
        return self._relation

    def guard(self, is_narrow: bool) -> str:
        side = self.sides[0]
        pieces = [side.spelling.around(origin.subject, is_narrow) for origin in side.origins]  # type: ignore[arg-type]
        return f"commute({', '.join(filter(None, [*pieces, spelled(self.relation)]))})"


def _moves(cases: Sequence[Rule], vocabulary: Vocabulary) -> list[_Move]:
    found: dict[tuple[int, int], _Move] = {}
    for rule in cases:
        for claim in statements.claims(rule, vocabulary):
            for side, first, second in _steps(claim, _counts(cases, claim)):
                pairs = side.pairs(first, second, side.proof.reversed(first, second))
                if claim.solver.model(pairs.region, pairs.points) is None:
                    continue
                move = found.setdefault((side.origins[0].order, side.origins[1].order), _Move())
                move.sides += [side] * all(each.proof is not side.proof for each in move.sides)
                move.reordered.append(pairs)
                move.allowed.append(side.proof.commute(first, second))
    return [found[key] for key in sorted(found)]


def _steps(claim: Claim, counts: dict[str, int]) -> Iterator[tuple[_Side, Instance, Instance]]:
    """An instance of each two sites of the result that run unknown code."""
    (old, new), *others = claim.changes
    if others or old is not None or not isinstance(new, Code):
        raise Unmodelled("the rule changes only a part of its match")
    proof, spelling = next(proofs(claim.solver, claim.match, new)), Spelling(claim.names, claim.match)
    for sites in product([site for site in proof.steps if isinstance(site.subject, Unknown)], repeat=2):
        one, other = (proof.origins[site.subject] for site in sites)
        first, second = (instance(proof.theory, site) for site in sites)
        yield _Side(proof, spelling, counts, (one, other)), first, second


def _counts(cases: Sequence[Rule], claim: Claim) -> dict[str, int]:
    """The numbers with which the result is computed; none if it computes nothing."""
    nodes = walk(
        each
        for rule in cases
        for each in (rule.result, *(clause.value for clause in rule.clauses if clause.keyword == "let"))
    )
    if not any(
        node.kind in (Kind.OP, Kind.REPEAT, Kind.LOCKSTEP) or (node.kind is Kind.CALL and node.text != "range")
        for node in nodes
    ):
        return {}
    written = sorted({1} | {abs(int(n.text)) for n in nodes if n.kind is Kind.LITERAL and n.text.lstrip("-").isdigit()})
    return {str(n): n for n in written if n} | {text: n for text, n in claim.names.items() if type(n) is int}
