"""Finds memory locations that two iterations of a parallel loop both touch, in ways that may not overlap in time."""

from __future__ import annotations

from eqopt.audit.semantics.interpreter.memory import Buffer

READ, WRITE, ATOMIC = 1, 2, 4
_CONFLICTS = {READ: WRITE | ATOMIC, WRITE: READ | WRITE | ATOMIC, ATOMIC: READ | WRITE}
_Accesses = dict[tuple[Buffer, int], int]


class Races:
    def __init__(self) -> None:
        # For each parallel loop that is running: the accesses of its earlier iterations, and of this one.
        self.loops: list[tuple[_Accesses, _Accesses]] = []
        self.atomic = False  # an atomic op is running
        self.found: set[str | None] = set()  # names of buffers; None for those that the program allocated

    def note(self, buffer: Buffer, place: int, kind: int) -> None:
        location, kind = (buffer, place), ATOMIC if self.atomic else kind
        for earlier, current in self.loops:
            if earlier.get(location, 0) & _CONFLICTS[kind]:
                self.found.add(buffer.name)
            current[location] = current.get(location, 0) | kind

    def end_iteration(self) -> None:
        earlier, current = self.loops[-1]
        for location, kinds in current.items():
            earlier[location] = earlier.get(location, 0) | kinds
        current.clear()
