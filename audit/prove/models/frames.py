"""What the guards on memory promise of code that is run as a whole: its frame."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.symbols import FALSE, TRUE, Expr, Unmodelled, both, either, implies, lifted, negate, pick
from eqopt.audit.prove.logic.theory import BOOL, Theory
from eqopt.audit.prove.models import memory
from eqopt.audit.prove.models.axioms import model
from eqopt.audit.prove.models.code import Branch, Code, Effect, Loop, Statement, Unknown, defined, mentions, nested
from eqopt.audit.prove.models.evaluate import Evaluator
from eqopt.audit.prove.models.memory import BYTES, MEMORY, Location, State

ACCESSES = ("load", "store")


def access_in(code: Code) -> Effect | None:
    """The load or store, if the code is just one."""
    only = code.statements[0] if len(code.statements) == 1 else None
    return only if isinstance(only, Effect) and only.op in ACCESSES else None


def _spares(name: str) -> None:
    @model(name, axiom=True)
    def answer(evaluator: Evaluator, code: Code, access: Code) -> Expr:
        defined(code)
        found = evaluator.theory.static(name, BOOL, code, access)
        if (only := access_in(access)) is None:
            raise Unmodelled(f"the prover cannot tell which access `{name}` is about")
        evaluator.theory.records.setdefault(name, []).append((found, code, only))
        return found


_spares("never_writes")
_spares("never_reads")


def _is_fixed(access: Effect, code: Code) -> Expr:
    """The location does not depend on what the code defines."""
    names, used = defined(code), mentions(access.operands[access.op == "store" :])
    return negate(either(*(occurs for name, occurs in used.items() if name in names)))


@dataclass(frozen=True)
class Run:
    """Of a statement that the prover does not look into. `outcome` stands for all the values that it defines."""

    before: State
    returns: Expr
    world: Expr
    memory: Expr
    outcome: Expr
    is_defined: Expr


@dataclass
class Frames:
    theory: Theory
    location: Callable[[Effect], Location]
    loops: list[Loop] = field(default_factory=list)  # those of the match that are run step by step

    def has_known_effects(self, statement: Statement) -> Expr:
        if isinstance(statement, Loop) and not any(isinstance(each, Loop) for each in nested(statement.body)):
            inside = map(self.has_known_effects, statement.body.statements)
            return both(arithmetic.is_regular(self.theory, statement.range), *inside)
        return statement.known if isinstance(statement, Unknown) else lifted(getattr(statement, "op", "") in ACCESSES)

    def reaches(self, code: Code, statement: Statement, place: Statement) -> Expr:
        """The condition on which a promise about the code is one about this statement, where it stands in the match."""
        found = []
        for each in code.statements:
            if each is statement:
                return TRUE
            if isinstance(each, Branch):
                taken = arithmetic.holds(each.condition)
                found += [both(taken, self.reaches(each.then, statement, place))]
                found += [both(negate(taken), self.reaches(each.otherwise, statement, place))]
            elif isinstance(each, Loop):
                around = [loop for loop in self.loops if place in nested(loop.body)]
                if any(loop.induction is each.induction and loop.range is each.range for loop in around):
                    found.append(self.reaches(each.body, statement, place))
        return either(*found)

    def spared(
        self, statement: Statement, writing: bool, place: Statement | None = None
    ) -> Iterator[tuple[Expr, Location]]:
        """The locations that the statement does not write, or else does not read, each on a condition."""
        records = self.theory.records
        promises = list(records.get("never_writes" if writing else "never_reads", []))
        for answer, *pieces, when in records.get("commute", []):
            for code, other in (pieces, pieces[::-1]) if when is None else ():
                if (access := access_in(other)) and (writing or access.op == "store"):
                    seen = both(self.has_known_effects(statement), _is_fixed(access, code))
                    promises.append((both(answer, seen), code, access))
        for answer, code, access in promises:
            reached = self.reaches(code, statement, place or statement)
            if isinstance(statement, Loop) and statement.body.statements == code.statements:
                reached = _is_fixed(access, Code((statement,)))
            if not reached.eq(FALSE):
                yield both(answer, reached, self.location(access).exists), self.location(access)

    def of_access(self, access: Effect) -> Iterator[Expr]:
        ours = self.location(access)
        for condition, theirs in self.spared(access, writing=access.op == "store"):
            yield implies(both(condition, ours.exists), memory.disjoint(ours.bytes, theirs.bytes))

    def between(self, statement: Statement, before: State, after: State, is_defined: Expr) -> Iterator[Expr]:
        """Of a run, or the first iterations of one: what is not written stays as it is, and as usable."""
        for condition, cell in self.spared(statement, writing=True):
            kept = memory.within(cell.bytes, after.memory) == memory.within(cell.bytes, before.memory)
            yield implies(both(condition, is_defined), kept, cell.keeps_rights(before.world, after.world))

    def of_run(self, statement: Statement, run: Run) -> Iterator[Expr]:
        yield implies(both(run.is_defined, self.has_known_effects(statement)), run.returns)
        yield from self.between(statement, run.before, State(TRUE, run.world, run.memory), run.is_defined)

    def of_runs(self, statement: Statement, first: Run, second: Run, unread: Expr) -> Expr:
        """Two runs that differ only in what is not read do the same, and write the same there."""
        for condition, cell in self.spared(statement, writing=False):
            unread = memory.union(unread, pick(condition, cell.bytes, memory.NOTHING))
        if unread.eq(memory.NOTHING):
            return TRUE
        written, content = self.theory.fresh("written", BYTES), self.theory.fresh("content", MEMORY)
        ours, theirs = (memory.apart_from(unread, run.before.memory) for run in (first, second))
        return implies(
            both(first.is_defined, first.before.world == second.before.world, ours == theirs),
            second.is_defined,
            *(getattr(first, key) == getattr(second, key) for key in ("returns", "world", "outcome")),
            *(run.memory == memory.mixed(written, content, run.before.memory) for run in (first, second)),
            memory.apart_from(unread, first.memory) == memory.apart_from(unread, second.memory),
        )
