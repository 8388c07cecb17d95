"""How far `between...` reaches in a pattern.

Every pair of statements would be quadratic. So a gap after a statement ends at the next one that could pair with
it: the next load and the next store of the same cell, the next loop after a loop, the next `if` after an `if`.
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
        key: object = statement.kind
        if statement.head in ("load", "store"):
            key = statement.kids[1].kids[statement.head == "store" :]
        elif statement.kind not in ("For", "If"):
            continue
        later = nearest.setdefault(key, {})
        yield from ((rest, cells[end]) for end in later.values() if 1 < end - position <= MOST_STATEMENTS)
        later[statement.head] = position
