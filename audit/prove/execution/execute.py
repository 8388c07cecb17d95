"""Symbolic execution of the match, and then of the result from the same state.

The match is taken to be defined, and each step of the result must be. A name has one variable for both: the statement
that binds it first says what its value is, and any other must give it that value. A value that is poison in the match
may be anything, since no code does worse for being given less poison.

Lists are followed at a few positions. One is arbitrary, and the result is checked there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import z3

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.solve import Point, Solver
from eqopt.audit.prove.logic.symbols import (
    TRUE,
    Expr,
    Many,
    Name,
    Symbol,
    Unmodelled,
    Value,
    both,
    either,
    equal,
    implies,
    lifted,
    negate,
    pick,
    united,
)
from eqopt.audit.prove.logic.theory import BOOL, INT
from eqopt.audit.prove.models import memory, memrefs
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import (
    Branch,
    Code,
    Define,
    Effect,
    Items,
    Loop,
    Statement,
    Unknown,
    binders,
    defined,
    exported,
    mentions,
)
from eqopt.audit.prove.models.frames import ACCESSES, Frames, Run
from eqopt.audit.prove.models.items import alike, nth, refines
from eqopt.audit.prove.models.memory import BYTES, CELLS, MEMORY, WORLD, Location, State
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.frontend.dialects import OPS

_PREPEND, _JOIN = (z3.Function(name, INT, INT, INT) for name in ("prepend", "join"))
_FAILED = z3.Function("failed", WORLD, MEMORY, WORLD)
_FREED, _MAY_FREE = z3.Function("freed", WORLD, INT, WORLD), z3.Function("may free", WORLD, INT, BOOL)
_COPIED, _MAY_COPY = z3.Function("copied", INT, INT, MEMORY, MEMORY), z3.Function("may copy", WORLD, INT, INT, BOOL)


@dataclass(frozen=True)
class Moment:
    """`pinned` says that the last place was passed at which the match could hold the `Pin` of an op that may trap."""

    state: State
    scope: frozenset[Name] = frozenset()
    pinned: Expr = TRUE

    @property
    def running(self) -> Expr:
        return self.state.running

    def after(self, state: State, names: Iterable[Name] = ()) -> Moment:
        return Moment(state, self.scope.union(names), self.pinned)


class Execution:
    """Run the match with `code`, set `checking`, and run the result."""

    def __init__(self, solver: Solver) -> None:
        self.solver, self.theory, self.checking = solver, solver.theory, False
        theory = self.theory
        self.start = Moment(State(TRUE, theory.fresh("world", WORLD), theory.fresh("memory", MEMORY)))
        self.position, self.byte = theory.fresh("position"), theory.fresh("byte")
        stated = [term for terms in theory.indices.values() for term in terms if not theory.indices_in(term)]
        self.positions = [self.position, *dict.fromkeys(stated)]
        self.frames = Frames(theory, self.location)
        self.facts: list[Expr] = []
        self.computed: list[Value | Many] = []  # by the match, in any of its arms and loops
        self.dead = memrefs.dead_bytes(theory)
        self.bound: set[Name] = set()
        self.runs: dict[Statement, list[Run]] = {}
        self.scopes: dict[Statement, frozenset[Name]] = {}  # of the ops in the match whose regions may use any name
        for answer, left, right in theory.records.get("==", []):
            if isinstance(left.item, Value) and isinstance(right.item, Value):
                (ours, bad), (theirs, also_bad) = self.run_of(left), self.run_of(right)
                self.facts.append(implies(answer, ours == theirs, bad == also_bad))

    def failure(self, premise: Expr, claim: Expr, points: Sequence[Point] = ((),)) -> Expr:
        """A model in which the claim does not hold, or None."""
        if z3.is_false(question := z3.simplify(both(premise, negate(claim)))):
            return None
        lists = [tuple((index, each) for index in self.theory.indices) for each in self.positions]
        return self.solver.model(both(question, *self.facts), [one + other for one in points for other in lists])

    def prove(self, obligation: str, premise: Expr, claim: Expr) -> None:
        if (model := self.failure(premise, claim)) is not None:
            raise Gap(obligation, model)

    def must(self, obligation: str, now: Moment, claim: Expr) -> None:
        """Else the program is undefined or invalid."""
        if self.checking:
            self.prove(obligation, now.running, claim)
        self.facts.append(implies(now.running, claim))

    def each(self, test: Callable[..., Expr], *lists: Items, everywhere: bool = False) -> Expr:
        """That the test holds of the items at one position: the arbitrary one, or all that are followed."""
        if not all(lists):
            return TRUE
        for run in (each for items in lists for each in items if isinstance(each, Many)):
            self.check_dense(run)
        positions: Sequence[Expr] = self.positions if everywhere or not self.checking else [self.position]
        if isinstance(size := length(lists[0]), int):
            positions = [lifted(k) for k in range(size)]
        return both(
            *(implies(both(k >= 0, k < size), test(*(nth(self.theory, it, k) for it in lists))) for k in positions)
        )

    def check_dense(self, run: Many) -> None:
        dense = both(run.index >= 0, run.index < run.length)
        if not run.member.eq(dense) and self.solver.model(run.member != dense) is not None:
            raise Unmodelled("the prover cannot tell where the items of a filtered list stand")

    def used(self, users: Symbol) -> Mapping[Name, Expr]:
        """The names that operands or code mention. An empty list mentions none."""
        if isinstance(users, Many):
            return {name: both(occurs, users.length > 0) for name, occurs in users.mentions.items()}
        return united(map(self.used, users)) if isinstance(users, tuple) else mentions(users)

    def check_scope(self, what: str, used: Mapping[Name, Expr], now: Moment) -> None:
        """Whether or not the place is reached."""
        for name in (name for name in used if name not in now.scope):
            self.prove(f"`{name.label}` is in scope for {what}", TRUE, negate(used[name]))

    def compute(self, what: str, items: Items, now: Moment) -> None:
        is_safe = self.each(lambda item: negate(item.traps), items)
        if self.checking:
            self.check_scope(what, mentions(items), now)
            self.must(f"computing {what} cannot trap", now, is_safe)
            self.check_pinned(what, tuple(each for each in items if each not in self.computed))
        else:
            self.theory.axioms.add("pin")
            self.computed += items
            self.facts.append(implies(now.pinned, is_safe))

    def check_pinned(self, what: str, items: Items) -> None:
        """A new op gets no `Pin`, so the next rule could take it out of the branch that makes it safe."""

        def is_safe(run: Value | Many) -> Expr:
            return self.each(lambda item: negate(item.traps), (run,), everywhere=True)

        claim = z3.simplify(both(*map(is_safe, items)))
        if not z3.is_true(claim) and self.failure(both(*map(is_safe, self.computed)), claim) is not None:
            raise Unmodelled(f"the rule makes an op that may trap, for {what}")

    def bind(self, names: Items, values: Items, running: Expr, is_new: bool) -> None:
        def test(name: Value, value: Value) -> Expr:
            return both(equal(name.type, value.type), (alike if is_new else refines)(value, name))

        if is_new:
            self.facts.append(implies(running, self.each(test, names, values, everywhere=True)))
        elif names:
            claim = both(equal(length(names), length(values)), self.each(test, names, values))
            self.prove(f"`{binders(names)[0].label}` has the value that it has in the match", running, claim)

    def is_new(self, names: Items) -> bool:
        """Whether these are bound for the first time."""
        found = binders(names)
        if not (is_new := self.bound.isdisjoint(found)) and not self.bound.issuperset(found):
            raise Unmodelled("a statement binds both old and new names")
        self.bound.update(found)
        return is_new

    def code(self, code: Code, now: Moment) -> Moment:
        for statement in code.statements:
            now = self.statement(statement, now)
        return now

    def statement(self, statement: Statement, now: Moment) -> Moment:
        if isinstance(statement, Branch):
            return self.branch(statement, now)
        if isinstance(statement, Define):
            self.compute("a result", statement.values, now)
            self.bind(statement.results, statement.values, now.running, self.is_new(statement.results))
            return now.after(now.state, binders(statement.results))
        if isinstance(statement, Effect):
            return self.effect(statement, now)
        if isinstance(statement, Unknown):
            after = self.whole(f"`{statement.label}`", statement, statement.mentions, now)
            return replace(after, pinned=after.running)
        if isinstance(statement, Loop):
            return self.loop(statement, now)
        raise Unmodelled("the prover cannot run a block or a substitution step by step")

    def branch(self, branch: Branch, now: Moment) -> Moment:
        self.compute("a condition", (branch.condition,), now)
        self.must("no condition is poison", now, negate(branch.condition.poison))
        taken, is_new, ends = arithmetic.holds(branch.condition), self.is_new(branch.results), []
        arms = (taken, branch.then, branch.then_yields), (negate(taken), branch.otherwise, branch.else_yields)
        for condition, arm, yields in arms:
            end = self.code(arm, now.after(now.state.only_if(condition)))
            self.compute("what an arm yields", yields, end)
            self.bind(branch.results, yields, end.running, is_new)
            ends.append(end.state)
        one, other = ends
        world, content = pick(taken, one.world, other.world), pick(taken, one.memory, other.memory)
        return now.after(State(either(one.running, other.running), world, content), binders(branch.results))

    def loop(self, loop: Loop, now: Moment) -> Moment:
        if self.checking and loop not in self.runs:
            raise Unmodelled("the prover cannot run a new loop step by step")
        inside = defined(Code((loop,)))
        used = {name: occurs for name, occurs in mentions(Code((loop,))).items() if name not in inside}
        return self.whole("a loop", loop, used, now)

    def whole(self, what: str, statement: Statement, used: Mapping[Name, Expr], now: Moment) -> Moment:
        """The statement is a function of the state. The names that it uses have the same values in each run."""
        theory, state, earlier = self.theory, now.state, self.runs.setdefault(statement, [])
        if self.checking:
            self.check_scope(what, used, now)
        sorts = {"returns": BOOL, "world": WORLD, "memory": MEMORY, "outcome": INT, "is defined": BOOL}
        functions = theory.once(
            ("run", statement),
            lambda: [
                theory.fresh(f"{key} {what}", sort, [state.world, state.memory]).decl() for key, sort in sorts.items()
            ],
        )
        run = Run(state, *(function(state.world, state.memory) for function in functions))
        self.facts += self.frames.of_run(statement, run)
        self.facts += [self.frames.of_runs(statement, other, run, self.dead) for other in earlier]
        self.must(f"{what} runs only in a state in which it is defined", now, run.is_defined)
        after = now.after(state.then(run.world, run.memory, run.returns), exported(Code((statement,))))
        if earlier:
            same = both(earlier[0].before.running, earlier[0].outcome == run.outcome)
            self.prove(f"{what} defines the values that it does in the match", after.running, same)
        earlier.append(run)
        self.bound.update(exported(Code((statement,))))
        return after

    def effect(self, effect: Effect, now: Moment) -> Moment:
        operands = effect.operands
        if not all(isinstance(each, Value | Many) for each in operands):
            raise Unmodelled(f"the prover cannot follow the operands of `{effect.op}`")
        # A pattern may name the operands by a list, of which the prover cannot take the first few apart.
        fixed = {"load": 1, "store": 2, "memref.copy": 2, "memref.dealloc": 1, "cf.assert": 1}.get(effect.op)
        is_plain = fixed is not None and [isinstance(each, Value) for each in operands[:fixed]] == [True] * fixed
        if not is_plain or (effect.op not in ACCESSES and len(operands) != fixed):
            return self.other(effect, now)
        what = f"the operands of `{effect.op}`"
        if effect.op in ACCESSES:
            self.compute(what, operands[:fixed], now)
            self.check_scope(what, self.used(operands) if self.checking else {}, now)
            return self.access(effect, now)
        self.compute(what, operands, now)
        self.must(f"none of {what} is poison", now, negate(either(*(each.poison for each in operands))))
        state = now.state
        if effect.op == "cf.assert":
            holds = arithmetic.holds(operands[0])
            return now.after(state.then(pick(holds, state.world, _FAILED(state.world, state.memory)), returns=holds))
        self.check_types(effect, both(*(memrefs.IS_MEMREF(each.type) for each in operands)))
        if effect.op == "memref.dealloc":
            self.must("each buffer that is freed may be", now, _MAY_FREE(state.world, operands[0].term))
            view = operands[0].term
            return now.after(state.then(_FREED(state.world, view), memory.apart_from(CELLS(view), state.memory)))
        return self.copy(effect, now)

    def other(self, effect: Effect, now: Moment) -> Moment:
        """An op of the match that may do anything."""
        if effect.op in OPS and OPS[effect.op].terminator:
            raise Unmodelled(f"the prover cannot run `{effect.op}` step by step")
        if self.checking and effect not in self.scopes:
            raise Unmodelled(f"the prover has no model of a new `{effect.op}`")
        return self.whole(f"`{effect.op}`", effect, dict.fromkeys(self.scopes.setdefault(effect, now.scope), TRUE), now)

    def check_types(self, effect: Effect, valid: Expr) -> None:
        self.must(f"`{effect.op}` has operands of types that it takes", self.start, valid)

    def run_of(self, run: Many) -> tuple[Expr, Expr]:
        """A number that stands for the items, and whether one of them is poison or traps."""
        variables = [pick(occurs, name.variable, 0) for name, occurs in run.mentions.items()]
        number, is_bad = self.theory.once(
            ("run", run), lambda: [self.theory.fresh("items", sort, variables) for sort in (INT, BOOL)]
        )
        return pick(run.length > 0, number, 0), both(run.length > 0, is_bad)

    def location(self, access: Effect) -> Location:
        operands: Sequence[Symbol] = access.operands[access.op == "store" :]
        if not operands or not isinstance(operands[0], Value) or not isinstance(access.operands[0], Value):
            raise Unmodelled(f"the prover cannot tell the memref of a `{access.op}`")
        subscripts, bad = lifted(0), [operands[0].bad]
        for each in reversed(operands[1:]):
            if not isinstance(each, Value | Many):
                raise Unmodelled(f"the prover cannot follow the subscripts of a `{access.op}`")
            term, is_bad = (
                self.run_of(each) if isinstance(each, Many) else (each.term, either(each.bad, each.type != 0))
            )
            subscripts, bad = (_JOIN if isinstance(each, Many) else _PREPEND)(term, subscripts), [*bad, is_bad]
        return Location(operands[0].term, subscripts, negate(either(*bad)))

    def access(self, access: Effect, now: Moment) -> Moment:
        cell, state, writing = self.location(access), now.state, access.op == "store"
        element = memrefs.ELEMENT(access.operands[writing].type)
        self.facts += [*self.frames.of_access(access), cell.is_inside(self.byte)]
        is_scalar = memrefs.is_scalar(self.theory, access.operands[writing:])
        self.facts.append(implies(is_scalar, cell.allows(state.world, writing=True)))
        self.must(
            f"each `{access.op}` is in bounds, and of memory that it may use", now, cell.allows(state.world, writing)
        )
        if writing:
            value = access.operands[0]
            self.check_types(access, value.type == element)
            content = cell.written(state.memory, value.term, value.poison)
            self.facts.append(cell.holds(content, value.term, value.poison))
            return now.after(state.then(memory=content))
        if not access.results:
            raise Unmodelled("a new load has no result")
        self.must("a load has one result", self.start, equal(length(access.results), 1))
        term, poison = cell.read(state.memory)
        self.facts.append(
            cell.round_trip(state.memory, pick(is_scalar, memory.NOTHING, self.theory.fresh("lost", BYTES)))
        )
        if any((name,) in self.theory.records.get("new_name", []) for name in binders(access.results)):
            self.check_types(access, self.each(lambda name: name.type == element, access.results))
        self.bind(access.results, (Value(term, element, poison),), now.running, self.is_new(access.results))
        return now.after(state, binders(access.results))

    def copy(self, copy: Effect, now: Moment) -> Moment:
        (source, target), state = copy.operands, now.state
        axes = self.positions if not self.checking else [self.position]
        self.check_types(copy, both(*(memrefs.agree(source.type, target.type, axis) for axis in axes)))
        self.must("each copy is between memrefs of one size", now, _MAY_COPY(state.world, source.term, target.term))
        read, written = CELLS(source.term), CELLS(target.term)
        content = memory.mixed(
            written, _COPIED(source.term, target.term, memory.within(read, state.memory)), state.memory
        )
        self.facts += [memrefs.is_sized(each, axis) for each in copy.operands for axis in self.positions]
        self.facts.append(implies(now.running, (read == memory.NOTHING) == (written == memory.NOTHING)))
        return now.after(state.then(memory=pick(equal(source.term, target.term), state.memory, content)))

    def compare(self, match: State, result: State) -> None:
        """What an observer sees of the two."""
        self.prove("the result returns just if the match does", TRUE, match.running == result.running)
        self.prove("the result leaves the same trace, and the same buffers", TRUE, match.world == result.world)
        old, new = match.memory[self.byte], result.memory[self.byte]
        same = either(old == new, old == memory.POISON, self.dead[self.byte])
        self.prove("the result leaves the same contents in memory", match.running, same)
