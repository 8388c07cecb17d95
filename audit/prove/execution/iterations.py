"""Execution through loops, by induction over the iterations.

A loop of the match is run for one arbitrary iteration. A loop of the result over the same range runs that iteration
too, from a state that an invariant relates to the match's, and must end in such a state. The invariant is read off the
two loops: the states are equal, unless one loop carries a value that the other does not. The other then keeps that
value in the location to which the result stores outside the loop, and the states may differ there.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import z3

from eqopt.audit.prove.execution.execute import Execution, Moment
from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.solve import Solver
from eqopt.audit.prove.logic.symbols import (
    TRUE,
    Expr,
    Name,
    Unmodelled,
    Value,
    both,
    either,
    equal,
    implies,
    negate,
    pick,
)
from eqopt.audit.prove.logic.theory import BOOL
from eqopt.audit.prove.models import memory, memrefs
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import (
    Branch,
    Code,
    Effect,
    Items,
    Loop,
    Statement,
    binders,
    defined,
    exported,
    mentions,
    nested,
)
from eqopt.audit.prove.models.cuts import Loads
from eqopt.audit.prove.models.items import alike, nth
from eqopt.audit.prove.models.memory import MEMORY, WORLD, Location, State
from eqopt.audit.prove.models.registers import Picked, Register
from eqopt.audit.prove.models.values import around
from eqopt.rules.language.syntax import Kind


@dataclass(frozen=True, eq=False)
class Iteration:
    """One of a loop of the match, if that `runs`. A claim about no iteration may take it for the first or last."""

    loop: Loop
    runs: Expr
    is_first: Expr
    is_last: Expr
    entry: Moment
    head: Moment
    end: Moment
    exit: Moment


def _same(one: State, other: State) -> Expr:
    return both(one.world == other.world, one.memory == other.memory)


class Iterations(Execution):
    def __init__(self, solver: Solver, result: Code | None = None) -> None:
        super().__init__(solver)
        top = [*(result or Code()).statements]
        top += [inner for each in top if isinstance(each, Branch) for inner in each.then.statements]
        self.stores = [each for each in top if isinstance(each, Effect) and each.op == "store"]
        self.iterations: list[Iteration] = []
        self.entered: list[Loop] = []  # the loops of the match whose iteration is being run
        self.loaded: dict[Name, Expr] = {}  # whether the load of the match that binds the name is reached
        self.moments: dict[Statement, tuple[Moment, Moment]] = {}  # before and after each statement of the match

    @property
    def outside(self) -> list[Iteration]:
        """Those that the result is not in."""
        return [each for each in self.iterations if each.loop not in self.entered] if self.checking else []

    def prove(self, obligation: str, premise: Expr, claim: Expr) -> None:
        if self.outside:
            for choice in ([each.is_first for each in self.outside], [each.is_last for each in self.outside]):
                if self.failure(both(premise, *choice), claim) is None:
                    return
        super().prove(obligation, premise, claim)

    def statement(self, statement: Statement, now: Moment) -> Moment:
        if isinstance(statement, Picked):
            return self.in_register(statement, now)
        if isinstance(statement, Loads):
            return self.loads(statement, now)
        after = super().statement(statement, now)
        if not self.checking:
            self.moments[statement] = now, after
            if isinstance(statement, Effect) and statement.op == "load":
                self.loaded |= dict.fromkeys(binders(statement.results), now.running)
            for (register,) in self.theory.records.get("same_location", []):
                self.facts += self.of_register(register) if statement is register.body[-1] else []
        return after

    # Code that leaves a loop

    def has_left(self, names: list[Name]) -> bool:
        """Whether the match binds one of these in a loop that the result is not in."""
        inside = [set(defined(Code((each.loop,)))) - set(binders(each.loop.results)) for each in self.outside]
        return any(not bound.isdisjoint(names) for bound in inside)

    def whole(self, what: str, statement: Statement, used: Mapping[Name, Expr], now: Moment) -> Moment:
        if any(statement in nested(each.loop.body) for each in self.outside):
            raise Unmodelled(f"the prover cannot follow {what} out of its loop")
        return super().whole(what, statement, used, now)

    def bind(self, names: Items, values: Items, running: Expr, is_new: bool) -> None:
        if not self.has_left(found := binders(names)):
            super().bind(names, values, running, is_new)
            return
        if len(found) != 1 or (reached := self.loaded.pop(found[0], None)) is None:
            raise Unmodelled("the prover cannot follow a name out of its loop")
        same = both(equal(length(names), length(values)), self.each(alike, names, values))
        super().prove(f"`{found[0].label}` has that value in every iteration", both(running, reached), same)
        self.facts.append(implies(running, same))

    def loads(self, code: Loads, now: Moment) -> Moment:
        """Loads change no state. Once each has given what it does in the match, the body needs them no more."""
        before, load, rest = code.pieces
        if code.loads is None:
            # The others must not see its name, as it sees none of theirs.
            self.statement(load, now)
            return now.after(now.state, [code.defines])
        self.check_scope(code.label, {code.loads.defines: TRUE}, now)
        now = self.statement(before, now)
        return self.statement(rest, now.after(now.state, exported(Code((load,)))))

    # Loops

    def loop(self, loop: Loop, now: Moment) -> Moment:
        if not self.checking:
            return self.iterate(loop, now).exit
        return super().loop(loop, now) if loop in self.runs else self.in_step(loop, now)

    def iterate(self, loop: Loop, entry: Moment) -> Iteration:
        theory, range_ = self.theory, loop.range
        self.frames.loops.append(loop)
        exit_, runs = super().loop(loop, entry), arithmetic.irregular_trips(theory, range_) > 0
        self.compute("the inits", loop.inits, entry)
        self.facts.append(implies(entry.running, arithmetic.is_defined(range_)))
        self.facts += [implies(entry.running, around(theory, bound)) for bound in range_.bounds]
        self.facts.append(memrefs.is_no_alloca(theory, binders((loop.induction, *loop.carried))))
        state = State(both(entry.running, runs), theory.fresh("world", WORLD), theory.fresh("memory", MEMORY))
        head = Moment(state, entry.scope.union(binders((loop.induction, *loop.carried))), state.running)
        self.facts += self.frames.between(loop, entry.state, state, state.running)
        (lower, upper, step), i = (bound.term for bound in range_.bounds), loop.induction.term
        counts = both(lower <= i, i < upper, either(i == lower, i >= lower + step))
        self.facts.append(implies(both(head.running, arithmetic.is_regular(theory, range_)), counts))
        self.bound.update(head.scope)
        for items in (loop.inits, loop.yields, loop.results):
            self.facts.append(self.each(lambda one, other: equal(one.type, other.type), loop.carried, items))
        end = self.code(loop.body, head)
        self.compute("the yields", loop.yields, end)
        is_first, is_last = theory.fresh("is first", BOOL), theory.fresh("is last", BOOL)
        first, last, empty = (
            both(head.running, is_first),
            both(exit_.running, runs, is_last),
            both(entry.running, negate(runs)),
        )
        self.facts += [
            implies(first, _same(state, entry.state), i == lower),
            implies(last, end.running, _same(exit_.state, end.state)),
            implies(empty, exit_.running, _same(exit_.state, entry.state)),
        ]
        self.bind(loop.carried, loop.inits, first, is_new=True)
        self.bind(loop.results, loop.yields, last, is_new=True)
        self.bind(loop.results, loop.inits, empty, is_new=True)
        self.iterations.append(Iteration(loop, runs, is_first, is_last, entry, head, end, exit_))
        return self.iterations[-1]

    def in_step(self, loop: Loop, entry: Moment) -> Moment:
        """A loop of the result."""
        match = next((each for each in self.outside if each.loop.induction is loop.induction), None)
        if match is None or loop.kind is not Kind.FOR or loop.range is not match.loop.range:
            raise Unmodelled("the prover cannot run a new loop step by step")
        if any(match.loop in nested(each.loop.body) for each in self.outside):
            raise Unmodelled("the prover cannot follow a loop out of another")
        old, running = match.loop, entry.running
        self.check_scope("a range", mentions(loop.range), entry)
        self.compute("the inits", loop.inits, entry)
        self.prove("the result enters a loop only where the match does", running, match.entry.running)
        self.skip(match, negate(running))
        shared, holder = _paired(old, loop)
        cell = self.cell_for(holder, entry) if holder else None

        def related(ours: State, theirs: State, field: str) -> Expr:
            """The invariant. `field` says which list has the carried values."""
            if holder is None or cell is None:
                return _same(ours, theirs)
            value = nth(self.theory, getattr(holder, field)[shared:], z3.IntVal(0))
            rest = [memory.apart_from(cell.bytes, each.memory) for each in (ours, theirs)]
            held = cell.holds((ours if holder is old else theirs).memory, value.term, value.poison)
            return both(ours.world == theirs.world, rest[0] == rest[1], held, cell.allows(ours.world, writing=True))

        def moved(theirs: State, field: str) -> State:
            """Any state that is related to this one of the match."""
            content = (
                theirs.memory
                if cell is None
                else memory.mixed(cell.bytes, self.theory.fresh("kept", MEMORY), theirs.memory)
            )
            ours = State(
                both(running, theirs.running),
                *(pick(running, *pair) for pair in ((theirs.world, entry.state.world), (content, entry.state.memory))),
            )
            self.facts.append(implies(ours.running, related(ours, theirs, field)))
            return ours

        self.passes(old.inits[:shared], loop.inits[:shared], running, "starts from")
        self.prove(
            "a loop is entered in a state like the match's", running, related(entry.state, match.entry.state, "inits")
        )
        self.entered.append(old)  # what is shown from here on must hold in every iteration
        self.claim_names(loop, shared)
        head = entry.after(moved(match.head.state, "carried"), binders((loop.induction, *loop.carried)))
        end = self.code(loop.body, head)
        self.compute("the yields", loop.yields, end)
        same_end = both(end.running == match.end.running, end.state.world == match.end.state.world)
        self.prove(
            "an iteration leaves the same trace, and returns just if it does in the match", head.running, same_end
        )
        self.passes(old.yields[:shared], loop.yields[:shared], end.running, "yields")
        self.prove(
            "an iteration ends in a state like the match's", end.running, related(end.state, match.end.state, "yields")
        )
        self.entered.pop()
        exit_ = moved(match.exit.state, "results")
        if holder is loop:
            self.bind(loop.results[shared:], loop.yields[shared:], both(exit_.running, match.runs, match.is_last), True)
            self.bind(loop.results[shared:], loop.inits[shared:], both(running, negate(match.runs)), True)
        return entry.after(exit_, binders(loop.results))

    def skip(self, match: Iteration, condition: Expr) -> None:
        """On a condition that is the same in all iterations: if none of them does anything, nor does the loop."""
        is_idle = both(match.end.running, _same(match.head.state, match.end.state))
        if self.failure(both(condition, match.head.running), is_idle) is None:
            ends = both(condition, match.entry.running, arithmetic.is_regular(self.theory, match.loop.range))
            self.facts.append(implies(ends, match.exit.running, _same(match.entry.state, match.exit.state)))

    def claim_names(self, loop: Loop, shared: int) -> None:
        for names in (loop.carried[shared:], loop.results[shared:]):
            if not self.is_new(names):
                raise Unmodelled("a loop carries a value under a name that is bound elsewhere")

    def passes(self, theirs: Items, ours: Items, running: Expr, verb: str) -> None:
        same = both(equal(length(theirs), length(ours)), self.each(alike, theirs, ours))
        self.prove(f"a loop {verb} the values that it does in the match", running, same)

    def cell_for(self, holder: Loop, entry: Moment) -> Location:
        if not self.stores:
            raise Unmodelled("the prover finds no place for a value that only one of two loops carries")
        if holder in self.frames.loops:
            self.prove("a location stands for only one carried value", TRUE, equal(length(holder.carried), 1))
        self.check_scope("the location", self.used(self.stores[0].operands[1:]), entry)
        return self.location(self.stores[0])

    # Registers

    def spares(self, register: Register, writing: bool) -> Expr:
        """The other statements do not write the location, or else do not read it."""
        cell, found = self.location(register.write), self.frames.spared(register.others, writing, register.body[0])
        return either(*(both(condition, other.place == cell.place) for condition, other in found))

    def of_register(self, register: Register) -> list[Expr]:
        """If only the accesses write the location, it stays usable, and ends up with what the last of them stores."""
        cell, value, spared = self.location(register.write), register.closing.operands[0], self.spares(register, True)
        facts = []
        for before, after in map(self.moments.__getitem__, register.body):
            facts.append(implies(both(spared, after.running), cell.keeps_rights(before.state.world, after.state.world)))
        end = self.moments[register.body[-1]][1].state
        self.computed.append(value)
        stored = both(
            end.memory == cell.written(end.memory, value.term, value.poison),
            cell.holds(end.memory, value.term, value.poison),
        )
        return [*facts, implies(both(spared, end.running), stored), implies(end.running, negate(value.traps))]

    def in_register(self, code: Picked, now: Moment) -> Moment:
        """If only the accesses touch the location and it holds `start`, this does to all else what the body does."""
        register, start = code.register, code.start
        if register is None or start is None or self.has_left(exported(Code(register.body))):
            raise Unmodelled(f"the prover cannot run {code.label}")
        body, cell, state = Code(register.body), self.location(register.write), now.state
        before, after = self.moments[register.body[0]][0].state, self.moments[register.body[-1]][1].state
        own = defined(body)
        self.check_scope(code.label, {name: occurs for name, occurs in self.used(body).items() if name not in own}, now)
        self.check_scope(
            "the location", self.used(register.write.operands[1:]), replace(now, scope=now.scope.difference(own))
        )
        self.compute("a register", (start,), now)
        alone = both(self.spares(register, True), self.spares(register, False))
        self.prove("no other statement touches a location that is kept in a value", now.running, alone)
        rest = [memory.apart_from(cell.bytes, each.memory) for each in (state, before)]
        same = both(
            before.running,
            state.world == before.world,
            rest[0] == rest[1],
            cell.holds(before.memory, start.term, start.poison),
        )
        self.prove(f"{code.label} starts as the body does in the match", now.running, same)
        ended = state.then(after.world, memory.mixed(cell.bytes, state.memory, after.memory), after.running)
        return now.after(ended, exported(body))


def _paired(old: Loop, new: Loop) -> tuple[int, Loop | None]:
    """How many items of their lists the loops share, and the one that carries a value more, if one does."""
    shared = min(len(old.carried), len(new.carried))
    lists = [(loop.carried, loop.inits, loop.yields, loop.results) for loop in (old, new)]
    is_aligned = old.carried[:shared] == new.carried[:shared] and old.results[:shared] == new.results[:shared]
    if is_aligned and all(len(items) == len(each[0]) for each in lists for items in each):
        if len(old.carried) == len(new.carried):
            return shared, None
        if not new.carried and len(old.carried) == 1:
            return shared, old
        if len(new.carried) == shared + 1 and all(isinstance(items[-1], Value) for items in lists[1]):
            return shared, new
    raise Unmodelled("the prover cannot pair the values that two loops carry")
