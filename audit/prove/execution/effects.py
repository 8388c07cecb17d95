"""Proves a rule by running both sides from equal states, or for a change of values the match alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from eqopt.audit.prove.execution.execute import Moment
from eqopt.audit.prove.execution.iterations import Iteration, Iterations
from eqopt.audit.prove.logic.solve import Solver
from eqopt.audit.prove.logic.symbols import TRUE, Expr, Unmodelled, Value, both, either, equal, implies, negate
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import (
    Branch,
    Code,
    Effect,
    Items,
    Loop,
    Statement,
    Unknown,
    binders,
    mentions,
    nested,
)
from eqopt.audit.prove.models.items import alike, nth, position_in, refines
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.frontend.dialects import OPS

if TYPE_CHECKING:
    from eqopt.audit.prove.claim import Claim


def prove(claim: Claim) -> None:
    """Raises Gap, Unmodelled or Unknown unless the changes may be made."""
    (old, new), *others = claim.changes
    if not others and isinstance(new, Code):
        replacement(claim.solver, claim.match, new if old is None else spliced(claim.match, old, new))
    else:
        Changes(claim.solver, claim.changes).check(claim.match)
    claim.solver.theory.axioms.add("memory")


def spliced(match: Code, old: Code, new: Code) -> Code:
    if not isinstance(old, Code) or len(old.statements) != 1 or old.statements[0] not in match.statements:
        raise Unmodelled("the prover cannot tell which statement is replaced")
    at = match.statements.index(old.statements[0])
    return Code((*match.statements[:at], *new.statements, *match.statements[at + 1 :]))


def replacement(solver: Solver, match: Code, result: Code) -> None:
    loops = [[each for each in nested(code) if isinstance(each, Loop)] for code in (match, result)]
    if len(loops[0]) != len(loops[1]) or any(a.range is not b.range for a, b in zip(*loops, strict=True)):
        raise Unmodelled("the rule changes which iterations there are")
    last = match.statements[-1]
    may_end = last.is_last if isinstance(last, Unknown) else isinstance(last, Effect) and _may_be_terminator(last.op)
    if may_end and (result.statements[-1:] != (last,) or list(nested(result)).count(last) > 1):
        raise Gap("what may hold a terminator still ends its block", solver.model(TRUE))
    execution = Iterations(solver, result)
    before = execution.code(match, execution.start)
    execution.checking = True
    after = execution.code(result, execution.start)
    for each in match.statements:
        names: Items = getattr(each, "results", ())
        used = {each.defines: TRUE} if isinstance(each, Unknown) else dict.fromkeys(binders(names), length(names) > 0)
        execution.check_scope("later code", used, after)
    execution.compare(before.state, after.state)


def _may_be_terminator(op: str) -> bool:
    return OPS[op].terminator if op in OPS else op not in ("load", "store")


class Changes(Iterations):
    """Runs the match, and looks at each name that is replaced where it is bound. A loop runs any one iteration."""

    def __init__(self, solver: Solver, changes: Sequence[tuple[Value, Value]]) -> None:
        super().__init__(solver)
        if not all(isinstance(each, Value) for change in changes for each in change):
            raise Unmodelled("the prover cannot follow what is replaced, or by what")
        self.changes, self.open = changes, list(changes)
        # The rule does not apply otherwise.
        self.facts += [equal(old.type, new.type) for old, new in changes]

    def check(self, match: Code) -> None:
        self.code(match, self.start)
        if self.open:
            raise Unmodelled("the prover cannot tell which statement binds what is replaced")

    def visit(self, names: Items, now: Moment) -> None:
        """These names have just been bound."""
        for old, new in self.changes:
            if position_in(names, old) is not None:
                label = f"`{next(iter(old.mentions)).label}`"
                # Apart from one of these names itself, a value that needs them could need the one that it replaces.
                scope = now.scope if position_in(names, new) is not None else now.scope.difference(binders(names))
                self.check_scope(f"what replaces {label}", new.mentions, replace(now, scope=scope))
                self.prove(f"computing what replaces {label} cannot trap", now.running, negate(new.traps))
                self.prove(f"{label} has the value that replaces it", now.running, refines(new, old))
                self.open = [each for each in self.open if each != (old, new)]

    def statement(self, statement: Statement, now: Moment) -> Moment:
        after = super().statement(statement, now)
        if isinstance(statement, Loop | Branch | Effect):
            self.visit(statement.results, after)
        return after

    def loop(self, loop: Loop, now: Moment) -> Moment:
        iteration = self.iterate(loop, now)
        self.facts += [self.induct(iteration, *each) for each in self.candidates(loop)]
        self.visit((loop.induction,), iteration.head)
        self.visit(loop.carried, iteration.head)
        self.facts.append(iteration.is_last)
        return iteration.exit

    def candidates(self, loop: Loop) -> list[tuple[Expr, Value | Expr]]:
        """What the changes suggest as invariants: the carried value at a position is a value, or that at another."""
        found = []
        for old, new in self.changes:
            for names in (loop.carried, loop.results):
                if (position := position_in(names, old)) is not None:
                    twin = position_in(names, new)
                    found.append((position, new if twin is None else twin))
        return found

    def induct(self, iteration: Iteration, position: Expr, other: Value | Expr) -> Expr:
        """What follows for the carried values and the results, if the candidate holds at first and is kept."""
        loop, entry = iteration.loop, iteration.entry

        def pair(items: Items) -> tuple[Value, Value]:
            new = other if isinstance(other, Value) else nth(self.theory, items, other)
            return new, nth(self.theory, items, position)

        # A value from outside may be less poison than the carried one: the loop with it in place refines this loop.
        # Another carried value may not, since it would itself be changed by that.
        kept: Callable[[Value, Value], Expr] = refines if isinstance(other, Value) else alike
        varies = [occurs for name, occurs in mentions(other).items() if name not in entry.scope]
        steps = [
            (TRUE, negate(either(*varies))),
            (entry.running, kept(*pair(loop.inits))),
            (both(iteration.end.running, alike(*pair(loop.carried))), kept(*pair(loop.yields))),
        ]
        if any(self.failure(*step) is not None for step in steps):
            return TRUE
        inside, after = kept(*pair(loop.carried)), kept(*pair(loop.results))
        return both(implies(iteration.head.running, inside), implies(iteration.exit.running, after))
