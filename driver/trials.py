"""Whether a versioned function pays, once its first arms are optimized."""

from __future__ import annotations

from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import NamedTuple

from eqopt.egraph.terms import If, Seq, Term, overlap, source_of, statements
from eqopt.extract.costs.prices import Prices
from eqopt.frontend.errors import Position
from eqopt.frontend.interfaces import GET_GLOBAL
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import MemRefType

LEAST_GAIN = 0.2  # the share of its time that code must save to be there twice


@dataclass(frozen=True)
class Trial:
    """What became of a function that the stage `versioning` changed. There are no prices if it was over the budget."""

    function: Op
    places: frozenset[Position | None]  # of its ops, before the two drafts parted
    is_kept: bool = False
    cost: float | None = None
    other_cost: float | None = None  # as optimized without versions
    undone: frozenset[Position | None] = frozenset()  # the nests that did not pay on their own


class Version(NamedTuple):
    """An `if` on an overlap test, with the prices of all its runs in one call."""

    op: Op
    fast: float  # with the test
    slow: float


def versions(prices: Prices, code: Term, runs: float = 1.0) -> Iterator[Version]:
    """Those in a statement."""
    if isinstance(code, If) and overlap.is_test(code.condition) and (op := source_of(code)):
        yield Version(op, runs * prices.code([code]), runs * prices.code(list(statements(code.otherwise))))
        return
    for statement in (each for kid in code.kids if isinstance(kid, Seq) for each in statements(kid)):
        yield from versions(prices, statement, runs * prices.repeats(code))


def has_two_memrefs(function: Op, noalias: bool) -> bool:
    """A quick way to tell that there may be something to test."""
    globals_ = sum(op.name in GET_GLOBAL for op in function.walk())
    arguments = sum(isinstance(each.type, MemRefType) for each in function.regions[0].blocks[0].arguments)
    return arguments + globals_ > 1 and (globals_ > 0 or not noalias)


def pays(new: float, old: float) -> bool:
    return new < (1 - LEAST_GAIN) * old


def slow_arm(version: Op) -> list[Op]:
    return [op for block in version.regions[1].blocks for op in block.ops[:-1]]


def undo(function: Op, unwanted: Set[Op]) -> None:
    """Puts its second arm in the place of each of these."""
    for block in [block for op in function.walk() for region in op.regions for block in region.blocks]:
        block.ops = [each for op in block.ops for each in (slow_arm(op) if op in unwanted else [op])]
