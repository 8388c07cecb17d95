"""What the guards on memory promise of code that is run as a whole: its frame."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from eqopt.audit.prove import arithmetic, memory
from eqopt.audit.prove.axioms import model
from eqopt.audit.prove.code import Branch, Code, Effect, Statement, Unknown, defined
from eqopt.audit.prove.evaluate import Evaluator
from eqopt.audit.prove.memory import BYTES, MEMORY, Location, State
from eqopt.audit.prove.symbols import FALSE, TRUE, Expr, Unmodelled, both, either, implies, negate, pick
from eqopt.audit.prove.theory import BOOL, Theory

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
        if (only := access_in(access)) is None or evaluator.active:
            raise Unmodelled(f"the prover cannot tell which access `{name}` is about")
        evaluator.theory.records.setdefault(name, []).append((found, code, only))
        return found


_spares("never_writes")
_spares("never_reads")


def has_known_effects(statement: Statement) -> Expr:
    """As far as that can be told without its ranges."""
    return statement.known if isinstance(statement, Unknown) else FALSE


def _reaches(code: Code, statement: Statement) -> Expr:
    """The condition on which a promise about the code is one about this statement of it."""
    found = []
    for each in code.statements:
        if each is statement:
            return TRUE
        if isinstance(each, Branch):
            taken = arithmetic.holds(each.condition)
            found += [both(taken, _reaches(each.then, statement))]
            found += [both(negate(taken), _reaches(each.otherwise, statement))]
    return either(*found)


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

    def spared(self, statement: Statement, writing: bool) -> Iterator[tuple[Expr, Location]]:
        """The locations that the statement does not write, or else does not read, each on a condition."""
        records = self.theory.records
        promises = list(records.get("never_writes" if writing else "never_reads", []))
        is_seen = TRUE if getattr(statement, "op", "") in ACCESSES else has_known_effects(statement)
        for answer, *pieces, when in records.get("commute", []):
            for code, other in (pieces, pieces[::-1]) if when is None else ():
                if (access := access_in(other)) and (writing or access.op == "store"):
                    promises.append((both(answer, is_seen), code, access))
        for answer, code, access in promises:
            if not (reached := _reaches(code, statement)).eq(FALSE):
                yield both(answer, reached, self.location(access).exists), self.location(access)

    def of_access(self, access: Effect) -> Iterator[Expr]:
        ours = self.location(access)
        for condition, theirs in self.spared(access, writing=access.op == "store"):
            yield implies(both(condition, ours.exists), memory.disjoint(ours.bytes, theirs.bytes))

    def of_run(self, statement: Statement, run: Run) -> Iterator[Expr]:
        """What is not written keeps its content, is not freed, and is not handed to another thread."""
        yield implies(both(run.is_defined, has_known_effects(statement)), run.returns)
        for condition, cell in self.spared(statement, writing=True):
            kept = memory.within(cell.bytes, run.memory) == memory.within(cell.bytes, run.before.memory)
            rights = [cell.allows(run.world, each) == cell.allows(run.before.world, each) for each in (False, True)]
            yield implies(both(condition, run.is_defined), kept, *rights)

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
