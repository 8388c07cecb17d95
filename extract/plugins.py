"""What a user's cost model or extractor sees. These types are public; plugged.py adapts them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class PricedOp:
    """An op that needs a price. Types are spelled as in MLIR."""

    name: str  # as in `arith.muli` or `scf.for`
    operand_types: tuple[str, ...]
    result_types: tuple[str, ...]
    constants: tuple[int | float | None, ...]  # of each operand that is a constant or a splat; integers are signed
    # Where it stands. These take no part in `==` and `hash`.
    trips: float | None = field(default=None, compare=False)  # of a loop: its estimated iterations
    loop_trips: tuple[float, ...] = field(default=(), compare=False)  # of the loops around it, innermost first
    strides: tuple[int | None, ...] = field(default=(), compare=False)  # of an access in those loops, in elements


class CostModel(ABC):
    """Subclass it, and pass an instance as the option `cost`."""

    counts_trips: bool = True  # whether an op in a loop counts once for each iteration, or once

    @abstractmethod
    def cost(self, op: PricedOp) -> float:
        """The price of one run of the op, without its operands and regions: finite, and zero or more."""


@dataclass(frozen=True, kw_only=True)
class ENode:
    op: str  # a label for people
    children: tuple[int, ...]  # classes
    cost: float  # without its children


@dataclass(frozen=True, kw_only=True)
class EGraph:
    """The values of a program, and the forms of its loops. Every choice of nodes without a cycle gives a right program.

    The first nodes of all classes are such a choice: that of the `greedy` extractor.
    """

    classes: Mapping[int, Sequence[ENode]]
    roots: tuple[int, ...]


# Gives the position of the chosen node for each class. A class that is left out takes its first.
Extractor = Callable[[EGraph], Mapping[int, int]]
