"""What a model of an op is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from eqopt.audit.prove.tensors.elements import Element, Elements
from eqopt.audit.prove.tensors.logic import Condition
from eqopt.audit.prove.tensors.tensor import Tensor
from eqopt.audit.prove.tensors.values import Value
from eqopt.audit.prove.tensors.world import World
from eqopt.frontend.ir.types import Type
from eqopt.rules.primitives import NoAnswer


class Call:
    """One op, as its model sees it."""

    def __init__(self, world: World, elements: Elements, op: Value, is_new: bool) -> None:
        self.world, self.elements, self.op, self.is_new = world, elements, op, is_new
        self.conditions: list[Condition] = []
        self.poisoned: Condition = False  # whether one of its indices is poison

    def check(self, holds: bool) -> None:
        """Of ranks, axes and lengths. Without it, there is no such op."""
        if not holds:
            raise NoAnswer(f"no {self.op.head} is like that")

    def valid(self, condition: Condition) -> None:
        """Of numbers that are constants in every program, so that the verifier sees to it."""
        if self.is_new:
            self.world.demand(condition)

    def needs(self, condition: Condition) -> None:
        """Without it, the op is undefined behaviour."""
        self.conditions.append(condition)

    def lemma(self, condition: Condition) -> None:
        """A theorem of arithmetic that Z3 would be slow to find, or the definition of an unknown function."""
        self.world.fact(condition)

    @property
    def poison(self) -> Element:
        return self.elements.blank(self.op.element)


class Model(NamedTuple):
    """`meaning` takes a Call, the operands and the keywords: an index as a number, any other value as a Tensor."""

    meaning: Callable[..., Tensor]
    result: str  # a container, or "part": a vector unless it has no axis
    keywords: Callable[..., dict[str, Any]]  # from the world and the operands, all that a matched op may have
    element: Type | None  # of the result, unless its operands' is
    apart: tuple[int, ...]  # the operands that have an element type of their own
    takes_poison: bool  # whether an index may be poison, which `meaning` then deals with


MODELS: dict[str, Model] = {}
_Meaning = TypeVar("_Meaning", bound=Callable[..., Tensor])


def model(
    name: str,
    result: str,
    keywords: Callable[..., dict[str, Any]] = lambda *_: {},
    *,
    element: Type | None = None,
    apart: tuple[int, ...] = (),
    takes_poison: bool = False,
) -> Callable[[_Meaning], _Meaning]:
    def register(meaning: _Meaning) -> _Meaning:
        MODELS[name] = Model(meaning, result, keywords, element, apart, takes_poison)
        return meaning

    return register
