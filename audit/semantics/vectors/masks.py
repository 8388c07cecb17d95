"""What an op is told of the vector.mask around it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from eqopt.audit.semantics.engine import Datum, Engine
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1, Type
from eqopt.frontend.semantics.meaning.scalars import Signature


class Mask(NamedTuple):
    bits: Sequence[Datum] | None = None
    passthru: Sequence[Datum] | None = None

    def bit(self, lane: int) -> Datum:
        return 1 if self.bits is None else self.bits[lane]


UNMASKED = Mask()
Masked = Callable[[Engine, Op, list[Datum], Mask], Sequence[Datum]]


def selector(engine: Engine, type_: Type) -> Callable[[Datum, Datum, Datum], Datum]:
    """arith.select on scalars. A known bit adds nothing to the solver's terms."""
    select = engine.bind(Signature("arith.select", {}, [I1, type_, type_], [type_]))
    return lambda bit, yes, no: (yes if bit else no) if isinstance(bit, int) else select(bit, yes, no)
