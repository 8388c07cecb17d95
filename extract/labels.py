"""Names for the nodes of an e-graph, for those who look at one from outside."""

from __future__ import annotations

from eqopt.egraph.terms import (
    UNIT,
    WEIGHTED,
    Attributes,
    BasicBlock,
    Bound,
    Const,
    Do,
    For,
    If,
    Name,
    Pure,
    Stmt,
    Term,
    source_of,
)
from eqopt.egraph.terms.describe import describe
from eqopt.egraph.terms.heads import FLAGS, name_of


def op_name(term: Term) -> str:
    """The MLIR op that a value's op or a statement stands for."""
    source = source_of(term) if isinstance(term, Stmt) else None
    if source:
        return source.name
    return "scf.for" if isinstance(term, For) else "scf.if" if isinstance(term, If) else name_of(term.head)


def label(term: Term) -> str:
    match term:
        case Const():
            return f"{describe(term)} : {term.type}"
        case Name():
            return describe(term)
        case For():
            return f"{op_name(term)} {describe(term.induction)}"
        case Do() | If():
            return op_name(term)
        case BasicBlock():
            return f"block {describe(term.label)}".removesuffix(" %_")
    if not isinstance(term, Pure):
        return term.kind.lower()
    if isinstance(term, Attributes | Bound):
        return f"{'attributes' if isinstance(term, Attributes) else term.head} {term.flags}"
    if term.head in WEIGHTED:
        return f"{term.head}<{', '.join(map(str, term.bits))}>"
    flags = [name for name, bits in FLAGS.items() if term.flags & bits == bits and term.type is not UNIT]
    return term.head + (f"<{'fast' if 'fast' in flags else ','.join(flags)}>" if flags else "")
