"""Terms in the user's words, for messages."""

from __future__ import annotations

from eqopt.egraph.heads import name_of
from eqopt.egraph.terms import Term, signed, source_of
from eqopt.frontend.floats import to_float
from eqopt.frontend.types import I1, FloatType, element_of


def describe(term: Term, depth: int = 4) -> str:
    term = term.plain
    if term.sort == "Stmt":
        op = source_of(term)
        name = op.name if op else term.head or term.kind.lower()
        return f"{name} at line {op.position.line}" if op and op.position else name
    if term.kind == "Name":
        value = term.origin.value
        return f"%{value.name}" if value and value.name else f"^{term.origin.label}" if term.origin.label else "%_"
    if term.kind == "Const":
        element = element_of(term.type)
        if len(term.bits) > 1:
            return "dense<...>"
        if isinstance(element, FloatType):
            return str(to_float(term.bits[0], element))
        return ("false", "true")[term.bits[0]] if element == I1 else str(signed(term))
    if not depth:
        return "..."
    kids = [describe(kid, depth - 1) for kid in term.kids]
    if term.head == "affine.sum":
        addends = [{1: kid, -1: f"-{kid}"}.get(c, f"{c} * {kid}") for kid, c in zip(kids, term.bits, strict=False)]
        return " + ".join(addends + [str(term.bits[-1])] * bool(term.bits[-1])).replace("+ -", "- ")
    if term.head == "range":
        return f"{kids[0]} to {kids[1]} step {kids[2]}"
    if term.kind == "List":
        return f"[{', '.join(kids)}]"
    return f"{term.head if '#' not in term.head else name_of(term.head) or term.kind}({', '.join(kids)})"
