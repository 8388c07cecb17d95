"""What a value rule claims at one choice of types, as formulas that Z3 may satisfy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

import z3

from eqopt.audit.prove.values.symbolic import Evaluator, Matcher
from eqopt.audit.prove.values.symbols import Facts, Inapplicable, Result, Symbolic, Unmodelled, UnmodelledType
from eqopt.audit.prove.values.widths import conjuncts
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, both, either, negate, refines
from eqopt.frontend.ir.types import Type
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.rules.compile.patterns import Query
from eqopt.rules.language.syntax import Kind, Node, Rule, walk
from eqopt.rules.language.vocabulary import Vocabulary

MOST_CHOICES = 6  # that flags leave to one side, for which every combination is spelled out


class Claim:
    """Raises Unmodelled. `right` is None if the rule cannot apply at these types.

    If `relaxed`, the match may take the forms that `contract` and `arcp` allow. Over the reals, the result's literals
    are then not rounded instead, since one may be a product or sum that `reassoc` lets the rule round.
    """

    def __init__(
        self,
        rule: Rule,
        vocabulary: Vocabulary,
        types: Mapping[Node, Type],
        *,
        skipped: str | None = None,
        reals: bool = False,
        fast_math: bool = False,
        relaxed: bool = False,
        precise: bool = False,
    ) -> None:
        self.rule, self.reals = rule, reals
        self.facts = Facts(skipped=skipped, is_precise=precise)
        self.names: dict[str, Result] = {}
        self.matcher = Matcher(vocabulary, types, self.facts, reals, fast_math)
        self.steps: list[tuple[str | None, Expr]] = []  # each guard, or None for what must be computed, in order
        self.right: Symbolic | None = None
        self.stopped = TRUE  # the guard that is skipped would have stopped this match
        self.matcher.relaxed, self.exact_result = relaxed and not reals, relaxed and reals
        try:
            self._evaluate(Evaluator(vocabulary, types, self.facts, reals), skipped)
        except NoMeaning as error:
            raise UnmodelledType(str(error)) from None

    def _evaluate(self, evaluator: Evaluator, skipped: str | None) -> None:
        rule, guard = self.rule, None
        try:
            self.left = self.matcher.match(rule.patterns[0])
            for number, pattern in enumerate(rule.patterns[1:], 1):
                self.matcher.find(pattern, _is_exact(rule, number, evaluator.vocabulary))
            self.steps.append((None, both(*self.matcher.repeats)))
            evaluator.names = self.names = dict(self.matcher.names)
            for clause in rule.clauses:
                guard = clause.name if clause.is_guard else None
                if clause.keyword == "let":
                    evaluator.names[clause.name] = evaluator.value(clause.value)
                elif clause.name != skipped:
                    self.facts.need(evaluator.truth(clause.value))
                else:
                    self.stopped = _fails(evaluator, clause.value)
                self.steps.append((guard, self.facts.taken()))
            guard, evaluator.rounds_literals = None, not self.exact_result
            right = evaluator.as_value(rule.result, evaluator.value(rule.result), self.left.type)
            self.facts.need(TRUE if right.type == self.left.type else FALSE)
            self.steps.append((None, self.facts.taken()))
            self.right = right
        except Inapplicable:
            self.steps.append((guard, FALSE))

    def reaches(self, count: int | None = None) -> Expr:
        """The first steps hold; all of them by default."""
        return both(*(condition for _, condition in self.steps[:count]), *self.facts.contracts)

    def wrong(self, backwards: bool = False) -> Expr:
        """The rule applies, and one side may not stand for the other."""
        assert self.right is not None
        old, new = (self.right, self.left) if backwards else (self.left, self.right)
        differs = both(negate(old.undefined), either(new.undefined, negate(refines(old.term, new.term))))
        # A match that passed over a flag is never used backwards.
        plain = [z3.Not(flag) for flag in self.matcher.unseen_flags] if backwards else []
        return both(self.reaches(), self.stopped, *plain, *_for_all(differs, old, new))

    def powers_of_two(self, skipped: str | None) -> Symbolic | None:
        """A constant that a guard holds to powers of two. Z3 does far better on those one by one."""
        for guard in (clause for clause in self.rule.clauses if clause.is_guard):
            for node in conjuncts(guard.value) if guard.name != skipped else ():
                if node.calls("is_pow2") and node.parts[0].is_constant_name:
                    return next((leaf for leaf in self.matcher.leaves if leaf.name == node.parts[0].text), None)
        return None


def require_plain(rule: Rule) -> None:
    """Raises Unmodelled unless the rule puts one value in the place of one tree of ops."""
    if rule.on_statements or rule.in_place:
        raise Unmodelled("")
    plain = (Kind.OP, Kind.VARIABLE, Kind.LITERAL, Kind.NAMED, Kind.TYPED)
    if any(node.kind not in plain for node in walk(rule.patterns)):
        raise Unmodelled("Z3 has no model of its pattern")
    if any(clause.keyword in ("each", "first") for clause in rule.clauses):
        raise Unmodelled("Z3 has no model of lists")


def _is_exact(rule: Rule, number: int, vocabulary: Vocabulary) -> bool:
    """Whether the query that egglog runs lets this pattern pass over no flag, and through no edge."""
    before, after = (Query(replace(rule, patterns=rule.patterns[:k]), vocabulary, False) for k in (number, number + 1))
    demands = [fact for step in after.steps for fact in step]
    return all(("=", each, 0) in demands for each in after.inexact[len(before.inexact) :])


def _fails(evaluator: Evaluator, guard: Node) -> Expr:
    """The guard is false, or has no answer."""
    try:
        holds = evaluator.truth(guard)
    except Inapplicable:
        holds = FALSE
    return negate(both(holds, evaluator.facts.taken()))


def _for_all(differs: Expr, old: Symbolic, new: Symbolic) -> Iterator[Expr]:
    """The new side is wrong only if no choice that flags leave to the old side gives its result."""
    shared = {choice.get_id() for choice in new.choices}
    choices = list({each.get_id(): each for each in old.choices if each.get_id() not in shared}.values())
    if len(choices) > MOST_CHOICES:
        yield z3.ForAll(choices, differs)
        return
    for signs in product((FALSE, TRUE), repeat=len(choices)):
        yield z3.substitute(differs, *zip(choices, signs, strict=True)) if choices else differs
