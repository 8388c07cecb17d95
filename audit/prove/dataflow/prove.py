"""Proves that loads may be replaced by a copy of the code that computed what they read, and that a loop may go.

By induction over time, the two sides have equal states but for what a dropped loop wrote. A load and its replacement
agree if the copy is an iteration of the loop whose store is the last to that location, and whose inputs are unchanged.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import z3

from eqopt.audit.prove.dataflow import program as p
from eqopt.audit.prove.dataflow.evaluate import Reader
from eqopt.audit.prove.dataflow.formulas import Items, Logic, dense
from eqopt.audit.prove.dataflow.models import MODELS, Copy, Defining, Replaced, must_be, term_of
from eqopt.audit.prove.dataflow.program import Code
from eqopt.audit.prove.logic.symbols import Expr, Symbol, Unmodelled, both, equal, lifted, negate
from eqopt.audit.prove.logic.theory import INT, Theory
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.rules.language.syntax import Kind, Rule, reached

STEPS = 2_000_000  # of Z3's own, for one obligation
LEVELS = dense(p.DEPTH, lambda k: p.TERM(p.LOOP(k)))


def is_for(rule: Rule) -> bool:
    """Whether it matches any loop that carries nothing and all that follows, and replaces statements."""
    parts = rule.patterns[0].parts
    if (
        not rule.on_statements
        or len(rule.patterns) > 1
        or [each.bare.kind for each in parts] != [Kind.FOR, Kind.SPREAD]
    ):
        return False
    loop, expressions = parts[0].bare, [clause.value for clause in rule.clauses] + [new for _, new in rule.changes]
    is_any = loop.range.kind is Kind.VARIABLE and [each.kind for each in loop.body.parts] == [Kind.SPREAD]
    is_plain = is_any and loop.carried.kind is Kind.LIST and [old for old, _ in rule.changes] == [None]
    return is_plain and any(node.calls("replaced") for node in reached(expressions))


def read(rule: Rule, theory: Theory, skipped: str | None) -> Proof:
    """Raises Unmodelled."""
    logic, (first, rest) = Logic(theory, p.laws()), rule.patterns[0].parts
    producer, loop = p.top_statement(lifted(p.PRODUCER), "producer"), first.bare
    statements = dense(p.LATER, lambda k: p.top_statement(k, "later"))
    later = Code(lambda place: both(p.TOP(place) >= 0, p.TOP(place) < p.LATER), statements, side="later")
    fields = {".induction": loop.induction, ".range": loop.range, ".body": loop.body.parts[0].inner}
    names = {node.text: MODELS[field](logic, producer) for field, node in fields.items()} | {rest.inner.text: later}
    reader = Reader(logic, skipped, names | ({first.text: producer} if first.kind is Kind.NAMED else {}))
    logic.know(p.LENGTH(p.CARRIED(term_of(producer))) == 0)
    reader.clauses(rule.clauses)
    result = reader.value(rule.changes[0][1])
    *kept, changed = result if isinstance(result, list) else [result]
    if kept not in ([], [producer]) or must_be(Replaced, changed).code is not later:
        raise Unmodelled("the result is more than the match with statements replaced")
    chosen = [reader.names[clause.name] for clause in rule.clauses if clause.keyword in ("each", "first")]
    if len(chosen) != 1 or must_be(Code, chosen[0]).place is None or len(changed.old.runs) != 1:
        raise Unmodelled("the prover cannot tell which store the loads read from")
    return Proof(logic, changed, chosen[0].place, bool(kept))


@dataclass
class Proof:
    """`store` is the statement that the rule has chosen."""

    logic: Logic
    result: Replaced
    store: Expr
    keeps_loop: bool
    given: tuple[Expr, ...] = ()

    def answer(self, *formulas: Expr) -> Expr:
        solver = z3.Solver()
        solver.set(rlimit=STEPS, ctrl_c=False)
        solver.add(*self.logic.facts, *self.given, *formulas)
        if "perfect_nest" not in self.logic.theory.axioms:
            solver.add(p.DEPTH == 1)
        return solver.check()

    def is_possible(self) -> bool:
        """False if the rule can never apply."""
        return bool(self.answer() != z3.unsat)

    def require(self, obligation: str, claim: Expr, *premises: Expr) -> None:
        if self.answer(*premises, negate(claim)) != z3.unsat:  # under quantifiers Z3 seldom finds a model
            raise Gap(obligation)

    def assuming(self, *facts: Expr) -> Proof:
        return replace(self, given=(*self.given, *facts))

    def check(self) -> None:
        """Raises Gap or Unmodelled unless the result may replace the match."""
        logic, (run,) = self.logic, self.result.old.runs
        logic.theory.axioms.add("memory")
        (member, old), load = run(logic.fresh), logic.fresh(p.PLACES)
        new = self.result.new(old)
        if not isinstance(new, list) or [type(each) for each in new] != [Copy, Defining] or new[1].values is not new[0]:
            raise Unmodelled("a statement is replaced by more than a copy that defines its result")
        proof = self.assuming(member, self.result.code.holds(load), p.TERM(load) == term_of(old))
        proof.check_copy(load, new[0], new[1].names)
        proof.check_value(load, new[0])
        if not self.keeps_loop:
            self.check_unseen()

    def check_copy(self, load: Expr, copy: Copy, defined: Items) -> None:
        """The copy does what an iteration does, but for its stores."""
        logic, code, innermost = self.logic, copy.code, p.LOOP(p.DEPTH - 1)
        place, event, store = logic.fresh(p.PLACES), logic.fresh(p.EVENTS), p.TERM(self.store)
        if code.body_of is None or code.statements is None or copy.names.term is None or copy.values.term is None:
            raise Unmodelled("the prover cannot tell what is copied, or on which values")
        self.require("only loads are replaced", p.is_called(p.TERM(load), "load"))
        is_store = both(p.is_called(store, "store"), p.CHILD(self.store, innermost))
        self.require(
            "the copy is of the innermost body, which holds the store", both(code.body_of == innermost, is_store)
        )
        gives = both(_only(defined) == p.VALUE(p.TERM(load)), _only(copy.yields) == p.VALUE(store))
        self.require("the copy gives the load's result the value that is stored", gives)
        self.require(
            "the copy leaves out nothing but stores",
            logic.some(code.statements, lambda each: each.place == place),
            both(p.CHILD(place, innermost), negate(p.is_called(p.TERM(place), "store"))),
        )
        self.require("the nest carries no value", logic.every(LEVELS, lambda loop: p.LENGTH(p.CARRIED(loop)) <= 0))
        self.check_names(copy.names, copy.values)
        self.require(
            "all from the loop to the load has known effects", p.IS_KNOWN(place), p.is_within(place, p.TOP(load))
        )
        self.require("the copy makes no buffer", negate(p.ALLOCATES(p.TERM(place))), code.holds(place))
        self.require("the copy writes nothing", negate(p.IS_WRITE(event)), p.IS_NOW(event), code.holds(p.PLACE(event)))

    def check_names(self, names: Items, values: Items) -> None:
        logic, j, k = self.logic, self.logic.fresh(INT), self.logic.fresh(INT)

        def is_induction(value: Symbol) -> Expr:
            return logic.some(LEVELS, lambda loop: p.INDUCTION(loop) == value.term)

        def is_named(loop: Expr) -> Expr:
            return logic.some(names, lambda name: name.term == p.INDUCTION(loop))

        obligation = "the copy has one value for each induction variable, and for no other name"
        self.require(obligation, both(logic.every(names, is_induction), logic.every(LEVELS, is_named)))
        self.require(obligation, p.NTH(names.term, j) != p.NTH(names.term, k), j >= 0, j < k, k < names.length())
        types = [p.IS_INDEX(p.NTH(each.term, k)) for each in (names, values)]
        self.require(obligation, both(names.length() == values.length(), *types))
        subscripts = p.values(p.SUBSCRIPTS(p.TERM(self.store)))
        self.require("the store's subscripts are induction variables", logic.every(subscripts, is_induction))

    def check_value(self, load: Expr, copy: Copy) -> None:
        """One run of the load reads what the iteration with the copy's values stored."""
        logic, (read, write) = self.logic, (p.TERM(each) for each in (load, self.store))
        loading, storing, other, needed = (logic.fresh(p.EVENTS) for _ in range(4))
        here, names, values = p.ENVIRONMENT(loading), copy.names.term, copy.values.term
        there = p.UPDATED(here, names, values)

        def agree(ours: Expr, theirs: Expr, *functions: Expr) -> Expr:
            """Two lists of values, in the iteration and at the load."""
            return logic.every(
                dense(p.LENGTH(ours), lambda k: k),
                lambda k: both(*(f(p.NTH(ours, k), there) == f(p.NTH(theirs, k), here) for f in functions)),
            )

        def runs_in_iteration(event: Expr) -> Expr:
            same = _same_inductions(p.ENVIRONMENT(event), there)
            return both(p.IS_NOW(event), p.PLACE(event) == self.store, logic.every(LEVELS, same))

        proof = self.assuming(
            both(p.IS_NOW(loading), p.PLACE(loading) == load),
            logic.every(p.values(p.SUBSCRIPTS(read)), lambda each: negate(each.at(here)[1])),
            both(p.BIND(names, values), agree(names, values, p.NUMBER, p.IS_BAD)),
        )
        proof.check_reached(there)
        is_same = both(p.MEMREF(read) == p.MEMREF(write), p.IS_FIXED(p.MEMREF(write)))
        is_same = both(is_same, agree(p.SUBSCRIPTS(write), p.SUBSCRIPTS(read), p.NUMBER))
        proof.require("the iteration stores to the location that is loaded", is_same)
        writes = both(p.IS_NOW(other), p.IS_WRITE(other), p.is_within(p.PLACE(other), p.TOP(load)))
        proof.require(  # a load of what is freed is undefined
            "nothing else writes that location before the load",
            runs_in_iteration(other),
            *(runs_in_iteration(storing), writes, negate(p.IS_FREE(other)), p.OVERLAP(storing, other)),
        )
        proof.require(
            "what the copy reads is not written before the load",
            negate(p.OVERLAP(needed, other)),
            *(p.IS_NOW(needed), copy.code.holds(p.PLACE(needed)), writes),
        )

    def check_reached(self, iteration: Expr) -> None:
        """By induction over the levels: the loops around one have these values, so it is entered and is defined."""
        level = self.logic.fresh(INT)
        loop = p.TERM(p.LOOP(level))
        x, lower, upper, step = (p.NUMBER(part(loop), iteration) for part in (p.INDUCTION, *p.BOUNDS))
        is_entered = both(step > 0, *(negate(p.IS_BAD(bound(loop), iteration)) for bound in p.BOUNDS))
        has_it = both(p.IS_STEADY(loop), lower <= x, x < upper, p.REMAINDER(x - lower, step) == 0)
        has_it = both(has_it, negate(p.IS_BAD(p.INDUCTION(loop), iteration)))
        self.require(
            "the nest has an iteration with the copy's values", has_it, level >= 0, level < p.DEPTH, is_entered
        )

    def check_unseen(self) -> None:
        """Nothing tells that the loop has gone."""
        logic, later = self.logic, self.result.code
        place, write, read = logic.fresh(p.PLACES), logic.fresh(p.EVENTS), logic.fresh(p.EVENTS)
        self.require("the loop that goes has known effects", p.IS_KNOWN(place), p.TOP(place) == p.PRODUCER)
        is_lost = both(p.IS_NOW(write), p.IS_WRITE(write), p.TOP(p.PLACE(write)) == p.PRODUCER)
        self.require("no observer sees what the loop writes", p.IS_PRIVATE(write), is_lost)
        is_replaced = logic.some(self.result.old, lambda old: term_of(old) == p.TERM(p.PLACE(read)))
        self.require(
            "each statement that reads what the loop writes is replaced",
            both(later.holds(p.PLACE(read)), is_replaced),
            *(is_lost, negate(p.IS_WRITE(read)), p.OVERLAP(write, read)),
        )


def _only(items: Items) -> Expr:
    if items.plain is None or len(items.plain) != 1:
        raise Unmodelled("the prover expects one value here")
    return term_of(must_be(p.Value, items.plain[0]))


def _same_inductions(one: Expr, other: Expr) -> Callable[[Expr], Expr]:
    return lambda loop: equal(p.NUMBER(p.INDUCTION(loop), one), p.NUMBER(p.INDUCTION(loop), other))
