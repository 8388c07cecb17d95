"""One path of a proof: the structure that has been chosen on it, its values, and what is known of them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations, pairwise, permutations
from typing import Any, NamedTuple, TypeVar

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.logic import Condition, Number, Point
from eqopt.audit.prove.tensors.values import (
    ELEMENT,
    LEAF,
    LOOP,
    SCALAR,
    SIZE,
    SUBSCRIPT,
    SUM,
    VECTOR,
    Layout,
    OpenMap,
    Unknown,
    Value,
)
from eqopt.audit.prove.values.shapes.paths import Path
from eqopt.frontend.ir.types import I1, INDEX, Type
from eqopt.rules.eval.evaluate import Mismatch
from eqopt.rules.language.inference import TypeVariable
from eqopt.rules.primitives import NoAnswer
from eqopt.rules.signatures import ANY, Family, family_of

T = TypeVar("T")
_ONLY: dict[Family, Type] = {frozenset(["bool"]): I1, frozenset(["index"]): INDEX}


class Bounds(NamedTuple):
    rank: int  # a structured op may have one loop more
    items: int  # in all the `...` of the pattern together, subscripts aside

    def within(self, other: Bounds) -> bool:
        return self.rank <= other.rank and self.items <= other.items


def widest(bounds: Iterable[Bounds]) -> list[Bounds]:
    """Those that no other holds, from the highest rank down."""
    found = sorted(set(bounds), reverse=True)
    return [each for k, each in enumerate(found) if not any(map(each.within, found[:k]))]


class NotHarmless(Exception):
    """An expression that the rule may skip would assume something, so the path must fork ahead of it."""


def type_variable(family: Family | Type = ANY) -> TypeVariable:
    return TypeVariable(frozenset([family_of(family)]), family) if isinstance(family, Type) else TypeVariable(family)


class World:
    def __init__(self, path: Path, bounds: Bounds, types: Sequence[Type] = (), fast_math: bool = False) -> None:
        self.path, self.bounds = path, bounds
        self.types = types  # for elements, if scalar ops are to have their own meaning
        self.fast_math: bool | None = fast_math or None  # None until the rule asks
        self.used = Bounds(0, 0)  # the least bounds that hold this path
        self.kinds: set[str] = set()  # "rank", "loops" and "items", if the bounds limited a choice of one
        self.is_tentative = False
        self.demands: list[Condition] | None = None  # where the verifier does not check what is being made
        self.aliases: dict[Value, Value] = {}  # of leaves
        self.uniform: dict[Value, Value | None] = {}  # the scalar in each element, for those that were asked about
        self.equations: list[tuple[Condition, Value, Value]] = []  # between scalars
        self.asks_subscripts = False  # whether it matters which loops an unknown subscript uses
        self.sizes: list[Number] = []  # the unknown ones
        self.indices: list[Value] = []  # the unknown ones
        self.made = 0
        self.memo: dict[Hashable, Any] = {}
        self.scalar, self.index_type = Layout(frozenset([SCALAR]), 0), type_variable(INDEX)

    def name(self, word: str) -> str:
        self.made += 1
        return f"{word} {self.made}"

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self.memo:
            self.memo[key] = make()
        found: T = self.memo[key]
        return found

    # What is known

    def fact(self, condition: Condition) -> None:
        """It holds in every program of this path."""
        if condition is not True:
            self.path.need(condition)

    def commit(self) -> None:
        if self.is_tentative:
            raise NotHarmless

    def demand(self, condition: Condition) -> None:
        """Without it, the op that is being made is not valid."""
        if condition is False:
            raise NoAnswer("the op is not valid")
        if condition is not True:
            self.commit()
            (self.fact if self.demands is None else self.demands.append)(condition)

    def only_if(self, condition: Condition = True) -> Condition:
        """An answer that may be no for no reason."""
        answer = condition is not False and logic.whether(self.name("known"))
        self.fact(logic.implies(answer, condition))
        return answer

    def point(self, rank: int) -> Point:
        return tuple(logic.unknown(self.name("at")) for _ in range(rank))

    # Choices of structure

    def choose(self, options: Iterable[T]) -> T:
        options = list(options)
        return options[0] if len(options) == 1 else self.path.choose(options)

    def any_rank(self, least: int = 0) -> int:
        return self._ranked(self.choose(range(least, max(least, self.bounds.rank) + 1)))

    def _ranked(self, rank: int) -> int:
        self.used = self.used._replace(rank=max(self.used.rank, rank))
        self.kinds.add("rank")
        return rank

    def any_loops(self) -> int:
        self.kinds.add("loops")
        return self._ranked(self.choose(range(-1, self.bounds.rank + 1))) + 1

    def any_length(self) -> int:
        length = self.choose(range(self.bounds.items - self.used.items + 1))
        self.used = self.used._replace(items=self.used.items + length)
        self.kinds.add("items")
        return length

    def any_axis(self) -> int:
        return self.any_rank(1) - 1

    def any_axes(self) -> tuple[int, ...]:
        """Distinct ones, in any order."""
        axes = self.choose(self.permutations(self.subset(self.bounds.rank)))
        self._ranked(max(axes, default=0) + 1)
        return axes

    def subset(self, rank: int, count: int | None = None) -> tuple[int, ...]:
        counts = range(rank + 1) if count is None else [count] * (count >= 0)
        return self.choose(each for k in counts for each in combinations(range(rank), k))

    def permutations(self, axes: Iterable[int]) -> list[tuple[int, ...]]:
        return list(permutations(axes))

    def permutation(self, rank: int) -> tuple[int, ...]:
        return self.choose(self.permutations(range(rank)))

    def groups(self, rank: int, count: int | None = None) -> tuple[tuple[int, ...], ...]:
        """The axes in runs, or no run at all."""
        if count == 0 or (count is None and (not rank or self.choose([False, True]))):
            return ()
        cuts = self.subset(rank - 1, count and count - 1) if rank else self.choose([])
        return tuple(tuple(range(a, b)) for a, b in pairwise([0, *(cut + 1 for cut in cuts), rank]))

    # Types

    def rank(self, value: Value) -> int:
        layout = value.layout
        if layout.rank is None:
            layout.rank = 0 if layout.containers == {SCALAR} else self.any_rank()
            layout.containers -= {SCALAR} if layout.rank else set()
        return layout.rank

    def container(self, value: Value) -> str:
        layout = value.layout
        layout.containers = frozenset([word := self.choose(sorted(layout.containers))])
        layout.rank = 0 if word == SCALAR else layout.rank
        return word

    def restrict(self, value: Value, containers: Iterable[str] = (), rank: int | None = None) -> None:
        if self.demands is not None:  # nothing may be assumed
            self.container(value)
            self.rank(value)
        layout = value.layout
        left = layout.containers & frozenset(containers or layout.containers) - ({SCALAR} if rank else set())
        rank = 0 if left == {SCALAR} else layout.rank if rank is None else rank
        if not left or layout.rank not in (None, rank):
            raise Mismatch
        if (left, rank) != (layout.containers, layout.rank):
            self.commit()
            layout.containers, layout.rank = left, rank

    def alike(self, first: Value, second: Value) -> None:
        """They must be of one container and rank."""
        if first.layout is not second.layout:
            self.restrict(first, second.layout.containers, second.layout.rank)
            self.restrict(second, first.layout.containers, first.layout.rank)
            if first.layout.rank is None or len(first.layout.containers) > 1:
                self.commit()
                first.layout.link = second.layout

    def unify(self, first: TypeVariable, second: TypeVariable) -> None:
        first, second = first.find(), second.find()
        if first is second or (first.element and first.element == second.element):
            return
        if not (family := first.family & second.family) or (first.element and second.element):
            raise Mismatch
        self.commit()
        second.family, second.element, first.link = family, first.element or second.element or _ONLY.get(family), second

    def narrow(self, variable: TypeVariable, family: Family | Type) -> None:
        if isinstance(family, Type) or not variable.find().family <= family:
            self.unify(type_variable(family), variable)

    def family(self, variable: TypeVariable, families: Iterable[Family]) -> Family:
        """Which of them the type is in. They hold all types between them."""
        variable = variable.find()
        found = self.choose(family for family in families if family & variable.family)
        variable.family &= found
        variable.element = variable.element or _ONLY.get(variable.family)
        return found

    # Values

    def value(self, head: str, kids: Sequence[Value], layout: Layout, element: TypeVariable, data: Any = None) -> Value:
        """A new one, which is not known to be any other."""
        self.made += 1
        is_bound = head in (ELEMENT, LOOP) or any(kid.is_bound for kid in kids)
        return Value(head, tuple(kids), layout, element, self.made, data, is_bound=is_bound)

    def shared(self, head: str, kids: Sequence[Value], element: TypeVariable, data: Hashable = None) -> Value:
        """A scalar. Equal ones are one value, as they are one term in a program."""
        key = (head, *kids, element.find().element or element.find(), data)
        return self.once(key, lambda: self.value(head, kids, self.scalar, element, data))

    def leaf(self, containers: Iterable[str], element: TypeVariable | None = None) -> Value:
        containers = frozenset(containers)
        layout = self.scalar if containers == {SCALAR} else Layout(containers)
        return self.value(LEAF, (), layout, element or type_variable(), self.name("x"))

    def any_indices(self, count: int, static: bool = False) -> tuple[Value, ...]:
        found = tuple(self.leaf([SCALAR], self.index_type) for _ in range(count))
        self.memo |= {("static", each): True for each in found if static}
        self.indices += found
        return found

    def loops(self, count: int) -> tuple[Value, ...]:
        return tuple(self.shared(LOOP, (), self.index_type, k) for k in range(count))

    def elements(self, operands: Sequence[Value]) -> tuple[Value, ...]:
        return tuple(self.shared(ELEMENT, (), each.element, k) for k, each in enumerate(operands))

    def shape(self, value: Value, by_keyword: bool = False) -> tuple[Value, ...]:
        return tuple(self.shared(SIZE, [value], self.index_type, (k, by_keyword)) for k in range(self.rank(value)))

    def subscripts(self, map_: OpenMap) -> tuple[Value, ...]:
        if map_.subscripts is None:
            loops = self.loops(map_.loops)
            unknowns = [Unknown(self.name("subscript"), loops) for _ in range(self.rank(map_.operand))]
            map_.subscripts = tuple(self.shared(SUBSCRIPT, loops, self.index_type, each) for each in unknowns)
        return map_.subscripts

    def index(self, number: int) -> Value:
        return self.sum([], number)

    def sum(self, scaled: Iterable[tuple[Value, int]], constant: int = 0) -> Value:
        """In the normal form of egraph/terms/linear.py."""
        factors: dict[Value, int] = {}
        for value, factor in scaled:
            atoms, weights = (value.kids, value.data) if value.head == SUM else ((value,), (1, 0))
            constant += factor * weights[-1]
            for atom, weight in zip(atoms, weights, strict=False):
                factors[atom] = factors.get(atom, 0) + factor * weight
        kids = sorted((atom for atom in factors if factors[atom]), key=lambda atom: atom.number)
        row = (*[factors[atom] for atom in kids], constant)
        return kids[0] if row == (1, 0) else self.shared(SUM, kids, self.index_type, row)

    def affine(self, head: str, operands: Sequence[Value]) -> Value:
        numbers = [each.constant for each in operands]
        if head == "affine.mul":
            for number, other in zip(numbers, operands[::-1], strict=True):
                if number is not None:
                    return self.sum([(other, number)])
            operands = sorted(operands, key=lambda each: each.number)
        return self.shared(head, operands, self.index_type)

    def is_static(self, value: Value) -> Condition:
        """Whether the term is a constant."""

        def answer() -> Condition:
            if value.head == SIZE and value.kids[0].layout.containers == {VECTOR}:
                return True
            is_folded = value.head.startswith("affine.") and both_static(value.kids)
            if is_folded is True or value.head in (LOOP, ELEMENT):
                return is_folded
            return logic.either(is_folded, logic.whether(self.name("constant")))

        def both_static(kids: Sequence[Value]) -> Condition:
            is_division = value.head in ("affine.floordiv", "affine.ceildiv", "affine.mod")
            return (not is_division or self.is_positive(kids[1])) and logic.both(*map(self.is_static, kids))

        return self.once(("static", value), answer)

    def is_positive(self, value: Value) -> bool:
        """By its form alone."""
        if value.head == "affine.mul":
            return all(map(self.is_positive, value.kids))
        return (value.constant or 0) > 0 or (value.head == SIZE and value.kids[0].layout.containers == {VECTOR})
