"""Proves a rule on blocks: one step of each side, from equal states, reaches equal states and matching successors.

A step runs a block and takes one of its edges. One side may take two where the other takes one. The names that only
one side then binds must be dead at the successor, which is so if no other block uses them.
"""

from __future__ import annotations

from dataclasses import replace

from eqopt.audit.prove.claim import Claim
from eqopt.audit.prove.control.blocks import LIVE_OUT, PARAMETER_TYPE, Jump, inputs, is_copy, recorded, shared_parts
from eqopt.audit.prove.control.evaluate import Shared
from eqopt.audit.prove.control.execute import selected
from eqopt.audit.prove.control.lists import is_item, only_run, strangers
from eqopt.audit.prove.control.match import BRANCHES
from eqopt.audit.prove.control.regions import SWITCH
from eqopt.audit.prove.execution import effects
from eqopt.audit.prove.execution.execute import Execution, Moment
from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.symbols import (
    I1,
    TRUE,
    Expr,
    Many,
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
)
from eqopt.audit.prove.logic.theory import BOOL
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import Block, Code, Effect, Items, binders, exported, mentions
from eqopt.audit.prove.models.items import nth, refines

Edge = tuple[Expr, Value]  # when it is taken, and its `goto`


def prove(claim: Claim) -> None:
    """Raises Gap, Unmodelled or Unknown unless the changes may be made."""
    for old, new in claim.changes:
        step = Step(claim.solver)
        if isinstance(new, Code):
            step.replacement(claim.match, new if old is None else effects.spliced(claim.match, old, new))
        elif claim.match.statements or not isinstance(new, Value | int):
            raise Unmodelled("the rule changes no branch, jump or parameter of a block")
        elif isinstance(old, Jump):
            step.redirection(old, new)
        else:
            step.parameter(old, new)
    claim.solver.theory.axioms.add("branches")


def _branch(code: Code) -> Effect:
    last = code.statements[-1] if code.statements else None
    if not isinstance(last, Effect) or last.op not in BRANCHES:
        raise Unmodelled("the prover expects a branch at the end of both sides")
    return last


class Step(Execution):
    def replacement(self, match: Code, result: Code) -> None:
        old, new = (code.statements[0] if len(code.statements) == 1 else None for code in (match, result))
        if not isinstance(old, Block) or not isinstance(new, Block):
            self.terminators(match, result, self.start)
            return
        if new.label is not old.label or new.parameters != old.parameters:
            raise Unmodelled("the block gets another label or other parameters")
        branch = _branch(new.body)
        is_one_jump = len(new.body.statements) == len(branch.operands) == 1 and branch.op == "cf.br"
        if is_one_jump and isinstance(jump := branch.operands[0], Jump) and isinstance(jump.label, Shared):
            self.through_shared(old, jump.label, jump.arguments)
            return
        self.terminators(old.body, new.body, self.start.after(self.start.state, binders(old.parameters)))

    def through_shared(self, block: Block, shared: Shared, operands: Items) -> None:
        """The result takes two steps. The second is the block's own, but binds none of its names."""
        parameters, body = shared_parts(self.theory, shared)
        does_the_same = is_copy(self.theory, block.body, body, parameters, operands)
        self.prove("the shared block, given its operands, does what the block does", TRUE, does_the_same)
        if operands:
            if (run := only_run(operands)) is None:
                raise Unmodelled("the prover cannot follow the operands of the shared block")
            are_inputs = strangers(self.theory, run, inputs(self.theory, block.label)) == 0
            self.prove("the operands of the shared block are at hand where the block starts", TRUE, are_inputs)
        self.check_dead(block.label)

    def check_dead(self, label: Value) -> None:
        self.prove("no other block uses the values of a block that no longer runs", TRUE, LIVE_OUT(label.term) == 0)

    def terminators(self, match: Code, result: Code, now: Moment) -> None:
        old, new = _branch(match), _branch(result)
        before, after = Code(match.statements[:-1]), Code(result.statements[:-1])
        if before != after:
            if not before.statements or now.scope:
                raise Unmodelled("the prover cannot follow the new statements before the branch")
            effects.replacement(self.solver, before, after)
        now = self.code(before, now)
        now = replace(now, scope=now.scope - {*exported(before)}.difference(exported(after)))
        taken = self.edges(old, now)
        self.checking = True
        edges = self.edges(new, now)
        # A new edge, even one that is never taken, could put a name out of scope in the blocks behind it.
        for _, jump in edges:
            fits = either(*(self.is_like(jump, other) for _, other in taken), self.is_target(jump, old))
            self.prove("each new edge leads where an old one does, with operands that fit", TRUE, fits)
        for when, other in taken:
            for condition, jump in edges:
                premise = both(now.running, when, condition)
                self.prove("both sides jump to one block, with the same values", premise, self.is_same(jump, other))

    def edges(self, branch: Effect, now: Moment) -> list[Edge]:
        """Those that may be taken. One of them is."""
        fixed = BRANCHES[branch.op]
        tested, targets = branch.operands[:fixed], branch.operands[fixed:]
        if len(tested) < fixed or not all(isinstance(each, Value) for each in tested):
            raise Unmodelled(f"the prover cannot follow the operands of `{branch.op}`")
        self.compute("a condition", tested, now)
        self.must("no condition is poison", now, negate(either(*(each.poison for each in tested))))
        for each in targets:
            self.enter(each, now)
        if branch.op == SWITCH:
            if self.checking:
                raise Unmodelled("the prover has no model of a new switch")
            way = selected(self, branch)
        elif self.checking and len(targets) != fixed + 1:
            raise Unmodelled(f"`{branch.op}` has {len(targets)} targets")
        else:
            self.must("a condition is a bit", self.start, both(*(equal(each.type, I1) for each in tested)))
            way = pick(arithmetic.holds(tested[0]), 0, 1) if tested else 0
        if self.checking and not all(isinstance(each, Value) for each in targets):
            raise Unmodelled(f"the prover cannot tell the targets of the new `{branch.op}`")
        found: list[Edge] = []
        for position, each in enumerate(targets):
            if isinstance(each, Many):  # the last of a pattern
                return [*found, (way >= position, nth(self.theory, (each,), lifted(way - position)))]
            found.append((equal(way, position), each))
        return found

    def enter(self, target: Symbol, now: Moment) -> None:
        """The operands of each edge are computed before one is taken."""
        if not isinstance(target, Jump):
            if self.checking:
                self.check_scope("a jump", mentions(target), now)
            return
        if isinstance(target.label, Shared):
            raise Unmodelled("the prover expects a jump to a shared block to be all of a block")
        self.compute("the operands of a jump", target.arguments, now)
        if not self.checking and target.arguments:
            for k in self.positions:
                typed = nth(self.theory, target.arguments, k).type == PARAMETER_TYPE(target.label.term, k)
                self.facts.append(implies(both(k >= 0, k < length(target.arguments)), typed))

    def is_like(self, new: Value, old: Value) -> Expr:
        """The two lead to one block, and so their operands have the same types."""
        if not isinstance(new, Jump) or not isinstance(old, Jump):
            return new is old
        typed = self.each(lambda one, other: one.type == other.type, new.arguments, old.arguments)
        return both(new.label.term == old.label.term, equal(length(new.arguments), length(old.arguments)), typed)

    def is_target(self, new: Value, old: Effect) -> Expr:
        """It is an item of the list of the old branch's targets."""
        for run in old.operands:
            if isinstance(run, Many) and new.term.decl().eq(run.item.term.decl()):
                return both(new.term.arg(0) >= 0, new.term.arg(0) < run.length)
        return False

    def is_same(self, new: Value, old: Value) -> Expr:
        if not isinstance(new, Jump) or not isinstance(old, Jump):
            return new.term == old.term
        passed = self.each(refines, new.arguments, old.arguments)
        return either(new.term == old.term, both(self.is_like(new, old), passed))

    def redirection(self, old: Jump, new: Symbol) -> None:
        """The edge leads to the same block, or past one that only jumps on."""
        if not isinstance(new, Jump):
            raise Unmodelled("the prover cannot tell where the new jump leads")
        self.enter(old, self.start)
        forwarded = recorded(self.theory, "forwards", old.label)
        if forwarded and new.label is not old.label:
            parameters, onward = forwarded
            self.check_dead(old.label)
            self.bind(parameters, old.arguments, TRUE, is_new=True)
            old = onward
        self.checking = True
        self.enter(new, self.start)
        self.prove("the new edge has operands that fit", TRUE, self.is_like(new, old))
        self.prove("both sides jump to one block, with the same values", TRUE, self.is_same(new, old))

    def parameter(self, parameter: Symbol, new: Value | int) -> None:
        """By induction over the entries to the block, each of which passes the new value or the parameter itself.

        The first passes the new value. So that is defined in a block which dominates this one, and cannot change
        between an entry and a use of the parameter.
        """
        theory = self.theory
        if not (passed := recorded(theory, "passed", parameter)):
            raise Unmodelled("the prover cannot tell which block binds what is replaced")
        (edges,) = passed
        if not isinstance(new, Value):
            new = arithmetic.constant(theory, int(new), parameter.type)
        is_closed = negate(either(new.traps, *new.mentions.values()))
        pairs = [(edges.item, new), (new, edges.item)]
        is_new = [theory.static(word, BOOL, pair) for word in ("identical", "==") for pair in pairs]
        kept = either(is_item(theory, edges, parameter), *is_new, both(is_closed, refines(new, edges.item)))
        self.prove("each edge passes the new value, or the parameter itself", edges.member, kept)
