"""Equality of code, but for the names that it defines."""

from __future__ import annotations

from collections.abc import Iterable

from eqopt.egraph.encode.blocks import attributes, opcode
from eqopt.egraph.terms import Do, In, List, Name, Pin, Pure, Term, bound_by, defined, mentioned, source_of
from eqopt.egraph.terms.describe import describe
from eqopt.frontend.interfaces import BRANCH
from eqopt.rules.primitives.code import top_level
from eqopt.rules.primitives.registry import Context, No, Truth, Values, primitive


@primitive("code code list list -> truth")
def same_code(context: Context, code: Term, copy: Term, names: Values, values: Values) -> Truth:
    """With these values for these names, the copy is the code but for the names that it defines. None has regions."""
    ours, theirs, own, copied = top_level(code), top_level(copy), defined(code), defined(copy)
    meanings = dict(zip(names, values, strict=False))
    if not len(meanings) == len(names) == len(values) or len(ours) != len(theirs):
        return No(lambda: "they differ in length")
    for name, value in meanings.items():
        if not isinstance(name, Name) or name in copied or name.type != value.type or mentioned(value, own):
            return No(lambda: f"{describe(value)} cannot stand for {describe(name)}")  # noqa: B023
    comparison = _Comparison(meanings, own | copied | meanings.keys())
    for one, other in zip(ours, theirs, strict=True):
        if not (_same_op(one, other) and comparison.holds(zip(one.uses, other.uses, strict=True))):
            return No(lambda: f"{describe(one)} is not {describe(other)}")  # noqa: B023
        meanings.update(zip(bound_by(other), bound_by(one), strict=True))
    return True


def _same_op(one: Term, other: Term) -> bool:
    if not (isinstance(one, Do) and isinstance(other, Do)):
        return isinstance(one, Pin) and isinstance(other, Pin)
    # What an unknown terminator passes to its successors is not among its operands.
    sources = filter(None, map(source_of, (one, other)))
    if any(op.regions or (op.successors and op.name not in BRANCH) for op in sources):
        return False
    first, second = ((op.head, opcode(op), attributes(op), [x.type for x in op.results]) for op in (one, other))
    return first == second


class _Comparison:
    """`meanings` has the code's term for each name of the copy that is bound so far."""

    def __init__(self, meanings: dict[Term, Term], bound: set[Term]) -> None:
        self.meanings, self.bound = meanings, bound
        self.oldest = min((name.newest for name in bound), default=float("inf"))
        self.seen: set[tuple[Term, Term]] = set()

    def holds(self, pairs: Iterable[tuple[Term, Term]]) -> bool:
        pending = list(pairs)
        while pending:
            one, other = pair = pending.pop()
            if pair in self.seen or (one is other and other.newest < self.oldest):
                continue
            self.seen.add(pair)
            if other in self.meanings:
                if self.meanings[other] not in (one, one.plain):
                    return False
            elif isinstance(one, In) and not isinstance(other, In):  # the copy may lean on fewer facts, but no others
                pending.append((one.value, other))
            elif isinstance(other, Pure | List | In):
                if _outline(one) != _outline(other):
                    return False
                pending += zip(one.kids, other.kids, strict=True)
            elif one is not other or mentioned(other, self.bound):
                return False
        return True


def _outline(term: Term) -> tuple[object, ...]:
    return term.kind, term.head, term.flags, term.type, len(term.kids)
