"""What a value is in a proof: sizes, an element at each point, and conditions under which it is defined."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.elements import Element
from eqopt.audit.prove.tensors.logic import Condition, Point
from eqopt.audit.prove.tensors.values import Value

Evaluated = tuple[Element, Condition]  # and whether computing it is defined


@dataclass(eq=False)
class Everywhere:
    """A condition on each point of a box. As a hypothesis, it is used at the points that something has visited."""

    extents: Point
    holds: Callable[[Point], Condition]
    place: Callable[[Point], Point] | None = None  # of the element that is computed there
    is_implied: bool = False  # by another, so it is no goal
    visited: dict[Hashable, Point] = field(default_factory=dict)

    def visit(self, point: Point) -> None:
        self.visited.setdefault(logic.key(*point), point)

    def at(self, point: Point) -> Condition:
        return logic.implies(logic.inside(point, self.extents), self.holds(point))


@dataclass(eq=False)
class Tensor:
    """A scalar or a vector too. `at` may give anything outside the sizes, and so may all of it if it is not defined."""

    sizes: Point
    at: Callable[[Point], Element]
    needs: Callable[[], Condition] = lambda: True
    everywhere: Callable[[], Sequence[Everywhere]] = tuple
    flat: Callable[[logic.Number], Element] | None = None  # of a reshape: its elements in row-major order

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def item(self) -> Element:
        return self.at(())


@dataclass(eq=False)
class Scope:
    """What a body is given. Outside of one, each variable is unknown."""

    elements: Sequence[Element] = ()
    indices: Sequence[Element] = ()
    scalars: dict[Value, Evaluated] = field(default_factory=dict)
    tensors: dict[Value, Tensor] = field(default_factory=dict)

    @classmethod
    def of(cls, elements: Sequence[Element], point: Point) -> Scope:
        return cls(elements, [Element(index) for index in point])


@dataclass(eq=False)
class Fold:
    """An element that is the result of steps in lexicographic order. Folds are equal if their steps are."""

    is_matched: bool
    extents: Point
    step: Callable[[Point, Element], Element]
    start: Element
    until: Point | None  # the first iteration that is left out
    result: Element
    fresh: Callable[[], Element]  # any element of its type
    is_known: bool  # whether its body is
    origin: object = None  # the comparison of two other folds in which it came up
