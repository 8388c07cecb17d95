"""What a vector is read from or written to, element by element."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from eqopt.audit.semantics.engine import Datum, Engine, Number, View
from eqopt.frontend.ir.types import MemRefType, Type
from eqopt.frontend.semantics.meaning import NoMeaning


class Base:
    """An access happens only if all its conditions hold, and is then checked as any other."""

    def __init__(self, engine: Engine, datum: Datum, type_: Type) -> None:
        if not isinstance(type_, MemRefType):
            raise NoMeaning("a vector access to a tensor is not modelled")
        self.engine, self.element = engine, type_.element
        self.view: View = datum
        self.is_dense = type_.layout is None

    @property
    def sizes(self) -> Sequence[Number]:
        return self.view.sizes

    def flatten(self) -> None:
        """From here on, a dense base has one axis."""
        self.view = self.view._replace(sizes=(math.prod(self.sizes),), strides=(1,))

    def assume_aligned(self, indices: Sequence[Number], alignment: int) -> None:
        if alignment > 1:
            self.engine.assume_aligned(self.view, indices, alignment)

    def read(self, conditions: Sequence[Any], indices: Sequence[Number], otherwise: Datum) -> Datum:
        return self.engine.when(conditions, lambda: self.engine.load(self.view, indices), otherwise, self.element)

    def write(self, conditions: Sequence[Any], indices: Sequence[Number], datum: Datum) -> None:
        self.engine.when(conditions, lambda: self.engine.store(self.view, indices, datum))

    def results(self) -> list[Datum]:
        """Of an op that has written."""
        return []
