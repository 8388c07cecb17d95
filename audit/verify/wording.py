"""Values, as reports show them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from eqopt.audit.semantics.engine import Datum, View
from eqopt.audit.semantics.interpreter import Storage, Table, Window
from eqopt.audit.semantics.interpreter.behaviour import Event, Seen
from eqopt.audit.semantics.layout import scalar_of
from eqopt.audit.semantics.memrefs import subscripts_at
from eqopt.frontend.ir.floats import from_float, to_float
from eqopt.frontend.ir.types import I1, FloatType, IndexType, IntegerType, Type, element_of
from eqopt.frontend.semantics.meaning import POISON
from eqopt.frontend.semantics.meaning.scalars import signed

MOST_ELEMENTS = 36


def show(datum: Datum, type_: Type) -> str:
    if isinstance(datum, Table):
        return show_contents(datum.contents, datum.sizes, element_of(type_))
    if isinstance(datum, tuple):
        return f"({', '.join(show(lane, scalar_of(type_)) for lane in datum)})"
    if datum is POISON:
        return "poison"
    if isinstance(type_, FloatType):
        number = to_float(datum, type_)
        shortened = (float(f"{number:.{digits}g}") for digits in range(1, 18))
        return repr(next((x for x in shortened if from_float(x, type_) == datum), number))
    if type_ == I1:
        return "true" if datum else "false"
    return str(signed(datum, type_.width)) if isinstance(type_, IntegerType | IndexType) else f"value #{datum}"


def nested(texts: Sequence[str], sizes: Sequence[int]) -> str:
    if not sizes:
        return texts[0]
    row = len(texts) // sizes[0]
    return f"[{', '.join(nested(texts[k : k + row], sizes[1:]) for k in range(0, len(texts), row))}]"


def show_contents(contents: Sequence[Datum], sizes: Sequence[int], type_: Type) -> str:
    texts = [show(item, type_) for item in contents[:MOST_ELEMENTS]]
    if 0 < math.prod(sizes) <= MOST_ELEMENTS:
        return nested(texts, sizes)
    return f"[{', '.join([*texts, '...'] if texts else [])}] of shape {'x'.join(map(str, sizes))}"


def show_buffer(window: Window, storage: Storage) -> str:
    view, shown = View(*window), range(min(math.prod(window.sizes), MOST_ELEMENTS))
    contents = [storage.contents[view.address(subscripts_at(k, window.sizes))] for k in shown]
    return show_contents(contents, window.sizes, storage.element)


def show_seen(seen: Seen) -> str:
    return "freed or poison" if seen.contents is None else show_contents(seen.contents, seen.sizes or (), seen.type)


def show_shape(seen: Seen) -> str:
    return f"has the shape {'x'.join(map(str, seen.sizes))}" if seen.sizes else "has rank 0"


def name_of(event: Event) -> str:
    return event.label if event.label.startswith("@") else event.label.split()[0]


def show_event(event: Event) -> str:
    return f"{name_of(event)}({', '.join(show_seen(seen) for seen in event.seen if seen.label.startswith('operand'))})"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
