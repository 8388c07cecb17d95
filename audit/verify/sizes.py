"""The numbers in an input that shapes are made of: dynamic sizes, and `index` arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from random import Random

from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.interpreter import Inputs, Storage, Table, Window
from eqopt.audit.semantics.interpreter.memory import strided
from eqopt.audit.semantics.memrefs import row_major, whole_view
from eqopt.frontend.ir.types import INDEX, MemRefType, TensorType, Type
from eqopt.frontend.semantics.meaning import POISON, NoMeaning
from eqopt.frontend.semantics.meaning.scalars import signed

MOST_ELEMENTS = 1 << 22

Slot = tuple[int, int]  # an argument, and its axis; 0 for an index


def require_room(elements: int) -> None:
    if elements > MOST_ELEMENTS:
        raise NoMeaning(f"an argument has over {MOST_ELEMENTS} elements")


def is_shared(inputs: Inputs, window: Window) -> bool:
    users = sum(isinstance(other, Window) and other.storage == window.storage for other in inputs.arguments)
    return users > 1 or inputs.storages[window.storage].symbol is not None


def slots(inputs: Inputs, types: Sequence[Type]) -> dict[Slot, int]:
    """Those that may be changed, with their values."""
    found = {}
    for k, (datum, type_) in enumerate(zip(inputs.arguments, types, strict=True)):
        if type_ == INDEX and datum is not POISON:
            found[k, 0] = signed(datum, 64)
        elif isinstance(datum, Table) or (isinstance(datum, Window) and not is_shared(inputs, datum)):
            shape = getattr(type_, "shape", None)
            found |= {(k, axis): size for axis, size in enumerate(datum.sizes) if shape is None or shape[axis] is None}
    return found


def resized(
    inputs: Inputs, types: Sequence[Type], changes: Mapping[Slot, int], fill: Callable[[Type, int], list[Datum]]
) -> Inputs:
    """Elements keep their subscripts. `fill` gives so many new ones."""
    arguments, storages = list(inputs.arguments), list(inputs.storages)
    for k in sorted({k for k, _ in changes}):
        old, type_ = arguments[k], types[k]
        if not isinstance(type_, MemRefType | TensorType):
            arguments[k] = changes[k, 0] % (1 << 64)
            continue
        sizes = tuple(changes.get((k, axis), size) for axis, size in enumerate(old.sizes))
        view = whole_view(None, type_ if isinstance(type_, MemRefType) else MemRefType(None, type_.element), sizes)
        require_room(max(view.extent, math.prod(sizes)))
        contents = fill(type_.element, view.extent)
        common = list(map(min, sizes, old.sizes))
        source = old.contents if isinstance(old, Table) else storages[old.storage].contents
        first, strides = (0, row_major(old.sizes)) if isinstance(old, Table) else (old.base + old.offset, old.strides)
        for here, there in zip(
            strided(view.offset, common, view.strides), strided(first, common, strides), strict=True
        ):
            contents[here] = source[there]
        if isinstance(old, Table):
            arguments[k] = Table(sizes, tuple(contents))
        else:
            arguments[k], storages[old.storage] = (
                Window(old.storage, *view[1:]),
                Storage(type_.element, tuple(contents)),
            )
    return inputs._replace(arguments=tuple(arguments), storages=tuple(storages))


def guess(random: Random, values: Mapping[Slot, int], largest: int, a: int, b: int) -> dict[Slot, int]:
    """A change that may make the numbers `a` and `b` of a run equal. It is empty if there is none to try."""
    likely, others = list[dict[Slot, int]](), list[dict[Slot, int]]()
    for have, want in ((a, b), (b, a)):
        if alike := [slot for slot, value in values.items() if value == have]:
            likely += [dict.fromkeys(alike, want)] * 2 + [{random.choice(alike): want}]
        for slot, value in values.items():  # it may be a term or a factor
            others.append({slot: value + want - have})
            others += [{slot: value * want // have}] if have and value * want % have == 0 else []
    likely, others = (
        [move for move in moves if all(0 <= n <= largest and n != values[slot] for slot, n in move.items())]
        for moves in (likely, others)
    )
    moves = likely if likely and (not others or random.random() < 0.85) else others
    return random.choice(moves) if moves else {}
