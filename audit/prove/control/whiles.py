"""Proves a change of the values of an scf.while, by induction over its iterations."""

from __future__ import annotations

from eqopt.audit.prove.claim import Claim
from eqopt.audit.prove.control.execute import follow_lookups
from eqopt.audit.prove.control.regions import WHILE, RegionOp
from eqopt.audit.prove.execution.effects import Changes
from eqopt.audit.prove.execution.execute import Moment
from eqopt.audit.prove.execution.iterations import Iteration
from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.symbols import FALSE, TRUE, Unmodelled, Value, both, implies, is_count, is_truth, negate
from eqopt.audit.prove.models.code import Loop, Statement, binders
from eqopt.audit.prove.models.memory import MEMORY, WORLD, State
from eqopt.rules.language.syntax import Kind


def prove(claim: Claim) -> None:
    """Raises Gap, Unmodelled or Unknown unless the changes may be made."""
    theory, changes = claim.solver.theory, []
    if not any(isinstance(each, RegionOp) and each.op == WHILE for each in claim.match.statements):
        raise Unmodelled("the rule matches no while loop")
    for old, new in claim.changes:
        if is_truth(new):
            new = arithmetic.bit(theory, new)
        elif is_count(new) and isinstance(old, Value):
            new = arithmetic.constant(theory, new, old.type)
        changes.append((old, new))
    execution = WhileChanges(claim.solver, changes)
    follow_lookups(execution)
    execution.check(claim.match)


class WhileChanges(Changes):
    def statement(self, statement: Statement, now: Moment) -> Moment:
        if not isinstance(op := statement, RegionOp) or op.op != WHILE:
            return super().statement(statement, now)
        theory, test, body, after = self.theory, op.region(0), op.region(1), self.other(op, now)
        carried, taken = test.block.parameters, body.block.parameters
        condition, handed, yields = test.exit.operands[0], test.exit.operands[1:], body.exit.operands
        self.compute("the inits", op.operands, now)
        # Any one iteration.
        state = State(now.running, theory.fresh("world", WORLD), theory.fresh("memory", MEMORY))
        inside = Moment(state, now.scope.union(binders(carried)), state.running)
        tested = self.code(test.body, inside)
        self.compute("the test", test.exit.operands, tested)
        self.must("", tested, negate(condition.poison))
        state = tested.state.only_if(arithmetic.holds(condition))
        again = Moment(state, now.scope.union(binders(taken)), state.running)
        self.bind(taken, handed, again.running, is_new=True)
        end = self.code(body.body, again)
        self.compute("the yields", yields, end)
        round_trip = Loop(Kind.FOR, None, None, carried, op.operands, body.body, yields, carried)
        iteration = Iteration(round_trip, TRUE, FALSE, FALSE, entry=now, head=inside, end=end, exit=inside)
        self.facts += [self.induct(iteration, *each) for each in self.candidates(round_trip)]
        self.visit(carried, inside)
        self.visit(taken, again)
        # From here on, the iteration is the last.
        self.facts.append(implies(after.running, both(tested.running, negate(arithmetic.holds(condition)))))
        self.bind(op.results, handed, after.running, is_new=True)
        self.visit(op.results, after)
        return after
