"""Proves a rule that does away with a call. The call is unfolded into its callee's body, which is unknown code."""

from __future__ import annotations

from dataclasses import dataclass

from eqopt.audit.prove.claim import Claim
from eqopt.audit.prove.control.evaluate import ControlBuilder, control_model
from eqopt.audit.prove.control.regions import Region, RegionOp, _only, _region
from eqopt.audit.prove.control.unfold import Unfolding
from eqopt.audit.prove.execution import effects
from eqopt.audit.prove.execution.execute import Moment
from eqopt.audit.prove.logic.symbols import TRUE, Expr, Symbol, Unmodelled, lifted
from eqopt.audit.prove.logic.theory import BOOL
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import Code, Effect, Statement, nested
from eqopt.frontend.interfaces import DIRECT_CALL


@dataclass(frozen=True, eq=False)
class Callee:
    """Its region has no name of the caller in scope."""

    op: RegionOp
    region: Region
    has_final_body: Expr
    is_one_block: Expr


@control_model("callee", axiom=True)
def _callee(builder: ControlBuilder, code: Symbol) -> Symbol:
    theory, call = builder.theory, _only(code)
    if not isinstance(call, Effect) or call.op not in DIRECT_CALL:
        return NotImplemented

    def make() -> Callee:
        op, takes, gives = RegionOp(call.op, call.operands, call.results), length(call.operands), length(call.results)
        region = _region(theory, op, "the callee", lifted(takes), "func.return", lifted(gives))
        found = Callee(op, region, theory.fresh("has a final body", BOOL), theory.fresh("is one block", BOOL))
        theory.records.setdefault("callee", []).append((call, found))
        return found

    return theory.once(("callee", call), make)


def _field(name: str) -> None:
    @control_model(f".{name}")
    def read(builder: ControlBuilder, callee: Symbol) -> Symbol:
        if not isinstance(callee, Callee):
            return NotImplemented
        region = callee.region
        parts = {"parameters": region.block.parameters, "body": region.body, "yields": region.exit.operands}
        return parts[name] if name in parts else getattr(callee, name)


def _any_answer(name: str) -> None:
    @control_model(f".{name}")
    def read(builder: ControlBuilder, owner: Symbol) -> Symbol:
        return builder.theory.once((name, owner), lambda: builder.theory.fresh(name, BOOL))


for _name in ("parameters", "body", "yields", "has_final_body", "is_one_block"):
    _field(_name)
for _name in ("at_top_level", "needs_affine_scope"):  # they bear on how the result is spelled, not on what it does
    _any_answer(_name)


class _Calling(Unfolding):
    def of(self, op: Statement, now: Moment) -> tuple[Statement, ...]:
        callee = next((found for call, found in self.theory.records["callee"] if call is op), None)
        if callee is None:
            return (op,)
        self.compute("the arguments", callee.op.operands, now)
        self.prove("the call runs the body that the callee has here", TRUE, callee.has_final_body)
        self.prove("the callee is one block that returns", TRUE, callee.is_one_block)
        return self.run(callee.op, callee.region, callee.op.operands)


def prove(claim: Claim) -> None:
    """Raises Gap, Unmodelled or Unknown unless the change may be made."""
    (old, new), *others = claim.changes
    if others or not isinstance(new, Code) or "callee" not in claim.solver.theory.records:
        raise Unmodelled("the rule puts no callee's body in place of its call")
    result = new if old is None else effects.spliced(claim.match, old, new)
    kept, calling = set(nested(result)), _Calling(claim.solver)
    match, now = list[Statement](), calling.start
    for statement in claim.match.statements:
        parts = (statement,) if statement in kept else calling.of(statement, now)
        now = calling.code(Code(parts), now)
        match += parts
    effects.replacement(claim.solver, Code(tuple(match)), Code(calling.copied(result.statements, claim.match)))
