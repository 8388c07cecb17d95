"""Carried values. The lists that a loop of the match carries form a chain: its inits, and each list that it yields.

A chain is like a location, which each step reads and writes, as long as each of its lists is handed on exactly once.
An accumulator may also be split into partial results that start from the identity, and be merged again.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import z3

from eqopt.audit.prove.logic.solve import Solver
from eqopt.audit.prove.logic.symbols import (
    Expr,
    Many,
    Mentions,
    Name,
    Symbol,
    Unmodelled,
    either,
    equal,
    lifted,
    negate,
)
from eqopt.audit.prove.models.code import Items, Loop, nested
from eqopt.audit.prove.schedules.sites import Binding, Gap, Place, Site
from eqopt.rules.language.syntax import Kind

NOT_HANDED_ON = "each carried value is handed on exactly once"


@dataclass(eq=False)
class Token:
    """One list of a chain; or `width` partial results side by side."""

    chain: Many
    depth: int
    width: Expr = 1
    is_partial: bool = False  # it is one of several copies in lockstep
    substitutions: int | None = None  # for what copies yield, which is a term and no name


@dataclass
class Chains:
    """Those of the match. With `regrouping`, a chain stands for its accumulators, and else for its other values."""

    solver: Solver
    regrouping: bool
    chain_of: dict[Name, Many] = field(default_factory=dict)  # for carried values and results
    carried_by: dict[object, Many] = field(default_factory=dict)  # for what a loop yields: what it carries

    def holds(self, function: str, test: Callable[..., bool]) -> list[tuple[Symbol, ...]]:
        """The arguments of those calls that pass the test, and that are true wherever the rule applies."""
        calls = self.solver.theory.records.get(function, [])
        return [tuple(given) for answer, *given in calls if test(*given) and self.solver.entails(answer)]

    def equals(self, items: Many) -> list[Many]:
        return [other for pair in self.holds("==", lambda *pair: items in pair) for other in pair if other is not items]

    def stands_for(self, items: Many) -> Many:
        """A list that a guard has found to be the names of a statement is those names."""
        return items if items.name or items.call else next((each for each in self.equals(items) if each.name), items)

    def of_call(self, carried: Items, yields: Items) -> Many:
        if len(yields) != 1 or carried != (self.carried_by.get(yields[0]),):
            raise Unmodelled("a function on accumulators is not given the lists of one loop")
        return self.chain_of[carried[0].name]  # type: ignore[index]

    def is_identity(self, chain: Many) -> bool:
        calls = [each.call for each in self.equals(chain)]
        return any(call[:1] == ("identities",) and self.of_call(*call[1:3]) is chain for call in calls)

    def only_accumulates(self, chain: Many) -> bool:
        found = [each.call for name, of in self.chain_of.items() if of is chain for each in self.named(name)]
        return any(call[:1] == ("accumulators",) and self.of_call(*call[1:3]) is chain for call in found)

    def named(self, name: Name) -> list[Many]:
        return [other for carried in self.carried_by.values() if carried.name is name for other in self.equals(carried)]

    def may_regroup(self, chain: Many) -> bool:
        return bool(self.regrouping and self.holds("may_regroup", lambda *lists: self.of_call(*lists) is chain))

    def leaves_alone(self, code: object, chain: Many) -> bool:
        """Whether the code uses no accumulator of the chain, but to add to it."""

        def covers(carried: Items, yields: Items, body: Symbol) -> bool:
            return self.of_call(carried, yields) is chain and code in (*yields, *nested(body))

        return bool(self.holds("only_accumulate", covers))


class Flow:
    """Follows the chains through one side of a rule. `compute` adds the site at which an unknown list is computed."""

    def __init__(self, chains: Chains, compute: Callable[[Many, Place], Site], is_match: bool) -> None:
        self.chains, self.compute, self.is_match = chains, compute, is_match
        self.live: list[Token] = []
        self.started: set[Many] = set()  # chains whose inits have been used
        self.results: dict[Name, Token] = {}  # as later code sees them

    def gap(self, obligation: str = NOT_HANDED_ON, question: Expr = True, is_definite: bool = True) -> Gap:
        return Gap(obligation, self.chains.solver.model(lifted(question)), (), is_definite and not self.is_match)

    def made(self, chain: Many, place: Place, width: Expr = 1, is_partial: bool = False) -> Token:
        self.live.append(Token(chain, place.depth, width, is_partial))
        return self.live[-1]

    def take(self, token: Token, depth: int) -> Token:
        if token not in self.live or token.depth != depth:
            raise self.gap()
        self.live.remove(token)
        return token

    def is_whole(self, token: Token) -> bool:
        """Whether it holds all that the chain has gathered so far."""
        alone = [each for each in self.live if each.chain is token.chain] == [token]
        has_inits = token.chain in self.started or self.chains.is_identity(token.chain)
        return alone and has_inits and not token.is_partial and z3.is_true(equal(token.width, 1))

    def resolve(self, items: Items, place: Place) -> list[Token]:
        if not all(isinstance(each, Many) for each in items):
            raise Unmodelled("it carries single values, and not whole lists")
        lists = [self.chains.stands_for(each) for each in items if isinstance(each, Many)]
        return [token for each in lists for token in self.resolved(each, place)]

    def resolved(self, items: Many, place: Place) -> list[Token]:
        if items.name is not None:
            return self.bound(items.name, place)
        if items.call:
            return self.called(place, *items.call)
        if items in self.chains.carried_by:
            return [self.step(items, place, is_flagged=True)]
        if place.depth or items in self.started:
            raise self.gap("the inits of a loop are computed once", is_definite=False)
        if not self.is_match and items not in self.chains.chain_of.values():
            raise Unmodelled("it carries a list that the match does not")
        self.started.add(items)
        site = self.compute(items, place)
        self.read_by(site)
        site.writes, site.may_regroup = items, self.chains.regrouping
        return [self.made(items, place)]

    def bound(self, name: Name, place: Place) -> list[Token]:
        if name not in place.bindings:
            raise self.gap(f"`{name.label}` is in scope where it is used")
        tokens: list[Token] = list(place.bindings[name].carried)
        if any(token.substitutions not in (None, place.substitutions) for token in tokens):
            raise Unmodelled("what copies yield is used under a later substitution")
        return tokens

    def only(self, tokens: list[Token], chain: Many) -> Token:
        if len(tokens) != 1 or tokens[0].chain is not chain:
            raise self.gap("each loop carries on from its own values")
        return tokens[0]

    def step(self, yields: Many, place: Place, is_flagged: bool) -> Token:
        carried = self.chains.carried_by[yields].name
        assert carried is not None
        chain = self.chains.chain_of[carried]
        token, site = self.only(self.bound(carried, place), chain), self.compute(yields, place)
        site.writes, site.may_regroup = chain, not is_flagged and self.is_regrouped(chain, yields)
        if not site.may_regroup and not self.is_whole(token):
            raise self.gap("only an accumulator without flags has partial results, and only where it may be regrouped")
        self.read_by(site, carried)
        if not z3.is_true(equal(self.take(token, place.depth).width, 1)):
            raise self.gap()
        return self.made(chain, place, is_partial=token.is_partial)

    def is_regrouped(self, chain: Many, code: object) -> bool:
        return self.chains.may_regroup(chain) and self.chains.leaves_alone(code, chain)

    def called(self, place: Place, function: str, *given: Symbol) -> list[Token]:
        chains = self.chains
        if function in ("identities", "unflagged", "merged"):
            chain = chains.of_call(*given[:2])
            if function == "unflagged":
                return [self.step(given[1][0], place, is_flagged=not chains.regrouping)]
            if function == "identities" and len(given[2]) != 1:
                raise Unmodelled("`identities` is given several lists of inits")
            if not chains.regrouping:  # these leave the other values alone, or take the last of them
                return [self.only(self.resolve(given[2][-1:], place), chain)]
            if not self.is_regrouped(chain, given[1][0]):
                raise self.gap("an accumulator is regrouped only where it may be, and has no other use")
            parts = self.resolve(given[2], place) if function == "merged" else []
            if any(self.take(self.only([part], chain), place.depth).is_partial for part in parts):
                raise self.gap()
            if not all(chains.solver.entails(lifted(part.width) > 0) for part in parts):
                raise self.gap()
            return [self.made(chain, place)]
        if function == "copies" and len(given[0]) == 1 and chains.regrouping:
            (items,), count = given
            if items.call[:1] != ("identities",) and not chains.is_identity(items):
                raise self.gap("each partial result starts from the identity")
            return [self.made(chains.of_call(*items.call[1:3]) if items.call else items, place, count)]
        level = place.levels[-1].loop if place.levels else None
        if function == "share" and level is not None and level.kind is Kind.LOCKSTEP and chains.regrouping:
            items, number, count = given
            tokens = self.resolve(items, place)
            if len(tokens) == 1 and all(
                z3.is_true(equal(*pair))
                for pair in ((number, level.induction), (count, level.range), (count, tokens[0].width))
            ):
                return [self.made(self.take(tokens[0], place.depth - 1).chain, place, is_partial=True)]
        if function in ("copies", "share"):
            raise self.gap("only accumulators are carried in several copies, one for each copy of the body")
        raise Unmodelled(f"the prover cannot follow `{function}` here")

    def read_by(self, site: Site, own: Name | None = None) -> None:
        """Each list that the site uses is the whole of its chain at that time."""
        chains = self.chains
        for name, occurs in site.subject.mentions.items():  # type: ignore[union-attr]
            chain = chains.chain_of.get(name)
            if chain is None or name is own or chains.solver.entails(negate(occurs)):
                continue
            is_carried = any(each.name is name for each in chains.carried_by.values())
            if chains.regrouping and is_carried and chains.leaves_alone(site.subject, chain):
                continue
            tokens = site.place.bindings[name].carried if name in site.place.bindings else ()
            if len(tokens) != 1 or tokens[0].chain is not chain or not self.is_whole(tokens[0]):
                raise self.gap(f"{site} sees the same `{name.label}` as in the match", occurs)
            self.bound(name, site.place)
            site.reads[chain] = either(site.reads.get(chain, False), occurs)

    def avoided_by(self, mentions: Mentions) -> None:
        for name, occurs in mentions.items():
            if name in self.chains.chain_of and not self.chains.solver.entails(negate(occurs)):
                raise self.gap(f"no bound depends on `{name.label}`", occurs, is_definite=False)

    def bind(self, names: Items, tokens: list[Token], place: Place) -> dict[Name, Binding]:
        """Several lists of names take one list each, and a single one takes all."""
        shares = [tokens] if len(names) == 1 else [[token] for token in tokens]
        if len(shares) != len(names) or not all(isinstance(each, Many) and each.name for each in names):
            raise Unmodelled("the prover cannot tell which values go to which names")
        found = {}
        for items, share in zip(names, shares, strict=True):
            assert items.name is not None
            if self.is_match:
                self.chains.chain_of[items.name] = self.only(share, share[0].chain).chain
            elif len(names) > 1:  # the lengths agree only within a chain
                self.only(share, self.chains.chain_of.get(items.name, share[0].chain))
                if items.name not in self.chains.chain_of or not z3.is_true(equal(share[0].width, 1)):
                    raise Unmodelled("the prover cannot tell which values go to which names")
            found[items.name] = Binding(items.name.variable, carried=tuple(share))
        return found

    def define(self, results: Items, tokens: list[Token], place: Place) -> Place:
        bindings = self.bind(results, tokens, place)
        if not place.depth:
            self.results.update({name: each.carried[0] for name, each in bindings.items() if len(each.carried) == 1})
        return place.bind(bindings)

    def enter(self, loop: Loop, outside: Place, inside: Place) -> tuple[Place, list[Token]]:
        inits = [self.take(token, outside.depth) for token in self.resolve(loop.inits, outside)]
        carried = [self.made(token.chain, inside, token.width, token.is_partial) for token in inits]
        bindings = self.bind(loop.carried, carried, inside)
        if self.is_match and loop.carried:
            if (
                len(loop.yields) != 1
                or not isinstance(yields := loop.yields[0], Many)
                or yields in self.chains.carried_by
            ):
                raise Unmodelled("it yields single values, or one list twice")
            if self.chains.stands_for(yields).name is None:
                self.chains.carried_by[yields] = loop.carried[0]  # type: ignore[assignment]
        return inside.bind(bindings), carried

    def leave(self, loop: Loop, carried: list[Token], yields: list[Token], inside: Place) -> list[Token]:
        outside = replace(inside, depth=inside.depth - 1)
        for token in yields:
            self.take(token, inside.depth)
        if loop.kind is Kind.LOCKSTEP:
            if not all(token.is_partial for token in yields):
                raise self.gap()
            results = [self.made(token.chain, outside, loop.range) for token in yields]
        else:
            pairs = list(zip(carried, yields, strict=False))
            if len(carried) != len(yields) or not all(
                a.chain is b.chain and z3.is_true(equal(a.width, b.width)) for a, b in pairs
            ):
                raise self.gap()
            results = [self.made(token.chain, outside, token.width, token.is_partial) for token in yields]
        if any(token.depth > outside.depth for token in self.live):
            raise self.gap()
        for token in results if loop.kind is not Kind.FOR else ():
            token.substitutions = inside.substitutions
        return results

    def check_results(self, wanted: dict[Name, Token]) -> None:
        for name, token in wanted.items():
            found = self.results.get(name)
            if found is None or found.chain is not token.chain or not self.is_whole(found):
                raise self.gap(f"`{name.label}` are the last values of their loop")
