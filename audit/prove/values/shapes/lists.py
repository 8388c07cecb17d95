"""Lists in which the solver decides which items are present, as it does for an op's dynamic operands."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import z3

from eqopt.audit.prove.values.shapes.paths import Path
from eqopt.audit.prove.values.symbols import Result
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, both, truth


class Size(NamedTuple):
    """A number in a type or an attribute, or "?". In an attribute, `number` is then that of the operand."""

    is_dynamic: Expr
    number: Expr


def unknown_sizes(name: str, count: int) -> list[Size]:
    return [Size(z3.Bool(f"{name}[{k}] is dynamic"), z3.Int(f"{name}[{k}]")) for k in range(count)]


@dataclass(frozen=True, eq=False)
class Items:
    entries: tuple[tuple[Expr, Result], ...]  # whether it is present, and the item

    @staticmethod
    def of(items: Iterable[Result]) -> Items:
        return Items(tuple((TRUE, item) for item in items))

    @staticmethod
    def where(entries: Iterable[tuple[Expr, Result]]) -> Items:
        return Items(tuple(entry for entry in entries if entry[0] is not FALSE))

    @cached_property
    def positions(self) -> list[Expr]:
        """Of each entry, and then the length."""
        found: list[Expr] = [0]
        for present, _ in self.entries:
            found.append(found[-1] + (1 if present is TRUE else z3.If(present, 1, 0)))
        return found

    @property
    def length(self) -> Expr:
        return self.positions[-1]

    def listed(self, path: Path) -> list[Result]:
        return [item for present, item in self.entries if path.decide(present)]

    def standing_at(self, position: Expr) -> list[Expr]:
        """For each entry, whether it is the item at this position."""
        return [
            both(present, truth(at == position))
            for (present, _), at in zip(self.entries, self.positions[:-1], strict=True)
        ]

    def sublist(self, start: Expr, stop: Expr) -> Items:
        kept, passed = [], False  # whether the start is known to lie behind
        for (present, item), at in zip(self.entries, self.positions[:-1], strict=True):
            started = TRUE if passed else truth(at >= start)
            passed = started is TRUE
            kept.append((both(present, started, TRUE if stop is self.length else truth(at < stop)), item))
        return Items.where(kept)
