"""Terms in the user's words, for messages."""

from __future__ import annotations

from eqopt.egraph.terms import AffineSum, Bound, Const, List, Name, Range, Shaped, Stmt, Term, signed, source_of
from eqopt.egraph.terms.heads import name_of
from eqopt.frontend.ir.floats import to_float
from eqopt.frontend.ir.types import I1, FloatType, element_of


def describe(term: Term, depth: int = 4) -> str:
    term = term.plain
    if isinstance(term, Stmt):
        op = source_of(term)
        name = op.name if op else term.head or term.kind.lower()
        return f"{name} at line {op.position.line}" if op and op.position else name
    if isinstance(term, Name):
        value = term.origin.value
        return f"%{value.name}" if value and value.name else f"^{term.origin.label}" if term.origin.label else "%_"
    if isinstance(term, Const):
        element = element_of(term.type)
        if len(term.bits) > 1:
            return "dense<...>"
        if isinstance(element, FloatType):
            return str(to_float(term.bits[0], element))
        return ("false", "true")[term.bits[0]] if element == I1 else str(signed(term))
    if isinstance(term, Bound):
        return f"d{term.flags}" if term.head == "body.index" else f"element {term.flags}"
    if not depth:
        return "..."
    if isinstance(term, Shaped):  # a whole model may stand behind an operand
        parts = [
            f"{x.head}(...)" if isinstance(x, Shaped) and x.operands else describe(x, depth - 1) for x in term.operands
        ]
    else:
        parts = [describe(kid, depth - 1) for kid in term.kids]
    if isinstance(term, AffineSum):
        addends = [{1: part, -1: f"-{part}"}.get(c, f"{c} * {part}") for part, c in zip(parts, term.bits, strict=False)]
        return " + ".join(addends + [str(term.constant)] * bool(term.constant)).replace("+ -", "- ")
    if isinstance(term, Range):
        return "{} to {} step {}".format(*parts)
    if isinstance(term, List):
        return f"[{', '.join(parts)}]"
    return f"{term.head if '#' not in term.head else name_of(term.head) or term.kind}({', '.join(parts)})"
