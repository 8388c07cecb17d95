"""How far `between...` reaches in a pattern.

Every pair of statements would be quadratic. So the statements skipped end at the next one that could pair with the
one before them: the next load and the next store of the same memory location, the next loop and the next over the
same range after a loop, the next `if` after an `if`, and the next read of a vector by the same op on the same operands.
"""

from __future__ import annotations

from collections.abc import Iterator

from eqopt.egraph.terms import Cons, Do, For, If, MemoryAccess, Term

MOST_STATEMENTS = 256


def links(sequence: Term) -> Iterator[tuple[Term, Term]]:
    """Pairs of suffixes: where `between...` starts, and where it may end."""
    suffixes = []
    while isinstance(sequence, Cons):
        suffixes.append(sequence)
        sequence = sequence.rest
    nearest: dict[object, dict[str, int]] = {}
    for position in reversed(range(len(suffixes))):
        statement, rest = suffixes[position].first, suffixes[position].rest
        ends: set[int] = set()
        for key in _keys(statement):
            later = nearest.setdefault(key, {})
            ends.update(later.values())
            later[statement.head] = position
        yield from ((rest, suffixes[end]) for end in sorted(ends) if 1 < end - position <= MOST_STATEMENTS)


def _keys(statement: Term) -> tuple[object, ...]:
    """Statements that could pair share one of these."""
    if isinstance(statement, MemoryAccess):
        return (statement.location,)
    if isinstance(statement, Do) and statement.head.startswith("vector.") and statement.results:
        return ((statement.head, *statement.operands),)
    if isinstance(statement, For):
        return For, statement.range
    return (If,) if isinstance(statement, If) else ()
