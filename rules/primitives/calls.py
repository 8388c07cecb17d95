"""Calls, and the functions that they run."""

from __future__ import annotations

from itertools import combinations

from eqopt.egraph.encode.call_graph import Site
from eqopt.egraph.encode.callee import Callee
from eqopt.egraph.terms import Do, Term, source_of
from eqopt.egraph.terms.describe import describe
from eqopt.frontend.interfaces import DIRECT_CALL
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import MemRefType
from eqopt.rules.primitives.ops import alone
from eqopt.rules.primitives.registry import Context, No, NoAnswer, Truth, Values, primitive


def _call(code: Term) -> tuple[Do, Op]:
    call = alone(code)
    if not isinstance(call, Do) or call.head not in DIRECT_CALL or (op := source_of(call)) is None:
        raise NoAnswer(f"{describe(call)} is no direct call")
    return call, op


@primitive("code -> any")
def callee(context: Context, call: Term) -> Callee:
    """The function that a direct call names. Its `parameters`, `body` and `yields` are a copy for this call alone."""
    (statement, op), known = _call(call), context.memo.setdefault("callee", {})
    if statement not in known:
        if (function := context.program.callees.graph.callee(op)) is None:
            raise NoAnswer(f"the callee of {describe(statement)} is not in this module")
        known[statement] = Callee(context.program, op, function, statement.weight)
    found: Callee = known[statement]
    return found


def site(context: Context, call: Term) -> Site:
    return context.program.callees.graph.sites.get(_call(call)[1], Site())


@primitive("list -> truth")
def distinct_buffers(context: Context, values: Values) -> Truth:
    """No two of the memrefs among the values may share a buffer."""
    effects, memrefs = context.effects, [each for each in values if isinstance(each.type, MemRefType)]
    pairs = (pair for pair in combinations(memrefs, 2) if effects.may_alias(*map(effects.storage, pair)))
    found = next(pairs, None)
    return found is None or No(lambda: "{} and {} may share a buffer".format(*map(describe, found)))
