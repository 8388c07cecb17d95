"""How far `between...` reaches in a pattern.

Every pair of statements would be quadratic. So a gap after a statement ends at the next one that could pair with
it: the next load and the next store of the same cell, the next loop and the next over the same range
after a loop, and the next `if` after an `if`.
"""

from __future__ import annotations

from collections.abc import Iterator

from eqopt.egraph.terms import Term

MOST_STATEMENTS = 256


def links(sequence: Term) -> Iterator[tuple[Term, Term]]:
    """Pairs of suffixes: where a gap starts, and where it may end."""
    cells = []
    while sequence.kind == "Cons":
        cells.append(sequence)
        sequence = sequence.kids[1]
    nearest: dict[object, dict[str, int]] = {}
    for position in reversed(range(len(cells))):
        statement, rest = cells[position].kids
        ends: set[int] = set()
        for key in _keys(statement):
            later = nearest.setdefault(key, {})
            ends.update(later.values())
            later[statement.head] = position
        yield from ((rest, cells[end]) for end in sorted(ends) if 1 < end - position <= MOST_STATEMENTS)


def _keys(statement: Term) -> tuple[object, ...]:
    """Statements that could pair share one of these."""
    if statement.head in ("load", "store"):
        return (statement.kids[1].kids[statement.head == "store" :],)
    if statement.kind == "For":
        return "For", statement.kids[1]
    return ("If",) if statement.kind == "If" else ()
