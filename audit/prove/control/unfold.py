"""Proves a rule that does away with an op with regions. The op is unfolded into the code that it runs."""

from __future__ import annotations

from dataclasses import replace

from eqopt.audit.prove.claim import Claim
from eqopt.audit.prove.control.blocks import is_copy
from eqopt.audit.prove.control.evaluate import dense
from eqopt.audit.prove.control.execute import selected
from eqopt.audit.prove.control.lists import within
from eqopt.audit.prove.control.regions import INDEX_SWITCH, PARALLEL, WHILE, Region, RegionOp, axis
from eqopt.audit.prove.execution import effects
from eqopt.audit.prove.execution.execute import Execution, Moment
from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.solve import Solver
from eqopt.audit.prove.logic.symbols import TRUE, Name, Unmodelled, both, either, equal, implies, lifted, negate
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import (
    Branch,
    Code,
    Define,
    Items,
    Loop,
    Statement,
    Substitute,
    binders,
    defined,
    exported,
    mentions,
    nested,
)
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.rules.language.syntax import Kind


def prove(claim: Claim) -> None:
    """Raises Gap, Unmodelled or Unknown unless the change may be made."""
    (old, new), *others = claim.changes
    if others or not isinstance(new, Code):
        raise Unmodelled("the rule changes only values")
    result = new if old is None else effects.spliced(claim.match, old, new)
    kept = set(nested(result))
    kinds = (RegionOp, Branch) if "same_code" in claim.solver.theory.axioms else (RegionOp,)
    if not any(isinstance(each, kinds) and each not in kept for each in claim.match.statements):
        raise Unmodelled("the rule does away with no op that has regions")
    unfolding = Unfolding(claim.solver)
    match, now = list[Statement](), unfolding.start
    for statement in claim.match.statements:
        parts = (statement,) if statement in kept else unfolding.of(statement, now)
        now = unfolding.code(Code(parts), now)
        match += parts
    effects.replacement(claim.solver, Code(tuple(match)), Code(unfolding.copied(result.statements, claim.match)))


class Unfolding(Execution):
    """Runs the match, to show that each op does what it is unfolded into."""

    def __init__(self, solver: Solver) -> None:
        super().__init__(solver)
        self.parameters: dict[Name, Items] = {}  # of the regions that were unfolded

    def of(self, op: Statement, now: Moment) -> tuple[Statement, ...]:
        if isinstance(op, Branch):
            return self.equal_arms(op)
        if not isinstance(op, RegionOp):
            return (op,)
        self.theory.axioms.add(".regions")
        self.compute("the operands", op.operands, now)
        if op.op in PARALLEL:
            return self.parallel(op, now)
        if op.op == INDEX_SWITCH:
            return self.run(op, self.case(op, now), ())
        region = op.region(0)
        self.prove("the region is one block that yields", TRUE, both(equal(region.others, 0), region.exit.is_usual))
        if op.op != WHILE:
            return self.run(op, region, ())
        *test, results = self.run(op, region, op.operands)
        assert isinstance(results, Define)
        (condition, *handed), trial = results.values, Execution(self.solver)
        trial.facts += self.facts
        tested = trial.code(Code(tuple(test)), now)
        again = both(negate(condition.bad), arithmetic.holds(condition))  # type: ignore[union-attr,arg-type]
        trial.prove("the first test of the loop fails", tested.running, negate(again))
        return (*test, Define(op.results, tuple(handed)))

    def run(self, op: RegionOp, region: Region, arguments: Items) -> tuple[Statement, ...]:
        parameters = region.block.parameters
        self.parameters |= dict.fromkeys(binders(parameters), parameters)
        return (Define(parameters, arguments), *region.body.statements, Define(op.results, region.exit.operands))

    def case(self, op: RegionOp, now: Moment) -> Region:
        way, premise = selected(self, op), both(now.running, negate(op.operands[0].poison))
        for number, region in op.opened:
            if self.failure(premise, way == number) is None:
                return region
        raise Gap("the switch always runs one region that the rule takes", self.solver.model(TRUE))

    def parallel(self, op: RegionOp, now: Moment) -> tuple[Statement, ...]:
        """Of a loop that runs no iteration, or one."""
        self.prove("the parallel loop reduces nothing", TRUE, equal(length(op.results), 0))
        rank, is_empty = length(op.region(0).block.parameters), []
        for position in self.positions:
            range_, typed = axis(self.theory, op, position)
            exists = within(position, rank)
            self.facts += [typed, implies(both(now.running, exists), arithmetic.is_defined(range_))]
            is_empty.append(both(exists, range_.upper.term <= range_.lower.term))
        if self.failure(now.running, either(*is_empty)) is None:
            return (Define((), ()),)
        lower, upper, step = (bound.term for bound in axis(self.theory, op, self.position)[0].bounds)
        premise, once = both(now.running, within(self.position, rank)), both(lower < upper, upper <= lower + step)
        self.prove("the parallel loop runs no iteration, or one", premise, once)
        index = self.theory.index("axis")
        lowers = replace(dense(index, axis(self.theory, op, index)[0].lower, rank), mentions=mentions(op.operands))
        return self.run(op, op.region(0), (lowers,))

    def equal_arms(self, branch: Branch) -> tuple[Statement, ...]:
        """An `if` without results is its one arm that is a copy of the other."""
        for code, copy in ((branch.then, branch.otherwise), (branch.otherwise, branch.then)):
            if not branch.results and self.solver.entails(is_copy(self.theory, code, copy, (), ())):
                return (Define((), ()), *copy.statements)
        return (branch,)

    def copied(self, statements: tuple[Statement, ...], match: Code) -> tuple[Statement, ...]:
        """With each `repeat` of one copy, which substitutes for parameters, as the statements that bind them."""
        for position, loop in enumerate(statements):
            if not isinstance(loop, Loop) or loop.kind is not Kind.REPEAT:
                continue
            copy = loop.body.statements[0] if len(loop.body.statements) == 1 else None
            if not lifted(loop.range).eq(lifted(1)) or not isinstance(copy, Substitute):
                raise Unmodelled("the prover cannot run several copies step by step")
            if not copy.values.keys() <= self.parameters.keys():
                raise Unmodelled("the prover cannot run a substitution step by step")
            self.theory.indices[loop.induction].append(lifted(0))
            later = self.copied(statements[position + 1 :], match)
            # A copy has names of its own, which no later code can use.
            own = {*defined(copy.body), *copy.values}
            if own.intersection(exported(match)):
                raise Unmodelled("a copy defines names of the match")
            hidden = {name: occurs for name, occurs in mentions(Code(later)).items() if name in own}
            self.check_scope("the code after a copy", hidden, self.start)
            bound = [Define(self.parameters[name], loop.inits) for name in copy.values]
            return (*statements[:position], *bound, *copy.body.statements, Define(loop.results, loop.yields), *later)
        return statements
