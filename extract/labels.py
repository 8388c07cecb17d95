"""Names for the nodes of an e-graph, for those who look at one from outside."""

from __future__ import annotations

from eqopt.egraph.describe import describe
from eqopt.egraph.heads import FLAGS, name_of
from eqopt.egraph.terms import UNIT, WEIGHTED, Term, source_of


def op_name(term: Term) -> str:
    """The MLIR op that a value's op or a statement stands for."""
    source = source_of(term) if term.sort == "Stmt" else None
    return source.name if source else {"For": "scf.for", "If": "scf.if"}.get(term.kind) or name_of(term.head)


def label(term: Term) -> str:
    if term.kind == "Const":
        return f"{describe(term)} : {term.type}"
    if term.kind == "Name":
        return describe(term)
    if term.kind == "For":
        return f"{op_name(term)} {describe(term.kids[0])}"
    if term.kind in ("Do", "If"):
        return op_name(term)
    if term.kind == "Block":
        return f"block {describe(term.kids[0])}".removesuffix(" %_")
    if term.kind != "Op":
        return term.kind.lower()
    if term.head in WEIGHTED:
        return f"{term.head}<{', '.join(map(str, term.bits))}>"
    flags = [name for name, bits in FLAGS.items() if term.flags & bits == bits and term.type is not UNIT]
    return term.head + (f"<{'fast' if 'fast' in flags else ','.join(flags)}>" if flags else "")
