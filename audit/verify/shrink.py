"""Makes a counterexample's inputs small."""

from __future__ import annotations

from collections.abc import Iterator

from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.interpreter import Inputs, Storage, Table, Window
from eqopt.audit.semantics.interpreter.values import from_number
from eqopt.audit.semantics.layout import is_tensor, lanes, scalar_of
from eqopt.audit.verify.pair import Pair
from eqopt.audit.verify.sizes import is_shared, resized, slots
from eqopt.audit.verify.verdict import Counterexample
from eqopt.frontend.ir.types import IndexType, IntegerType, MemRefType, Type
from eqopt.frontend.semantics.meaning import POISON
from eqopt.frontend.semantics.meaning.scalars import signed

MOST_TRIES = 400
MOST_PARTS = 16  # into which a buffer is cut
_PLAIN = (1, 0, 2, 3, -1, 4, -2)  # simplest first; a 0 too often looks like unwritten memory


def shrink(pair: Pair, found: Counterexample) -> Counterexample:
    """Takes each simpler input that shows the same kind of difference. Parting aliased arguments comes first."""
    limit, tries = pair.spent + pair.options.steps, 0
    types = [type_ for _, type_ in found.parameters]
    pair.usual_steps = max(pair.usual_steps, 2 * found.before.steps)
    stages = [(_parted, 0)]
    order = (*[_all_smaller] * pair.is_structured, _simpler, _smaller, _simpler, _plainer)
    stages += [(stage, k) for stage in order for k in range(len(types))]
    for stage, k in [*stages, (_parted, 0)]:
        candidates = stage(found.inputs, k, types)
        while (inputs := next(candidates, None)) is not None:
            tries += 1
            if stage is not _parted and (tries > MOST_TRIES or pair.spent > limit):
                break
            smaller = pair.judge(inputs, patient=stage is _parted).counterexample
            if smaller is not None and (stage is _parted or smaller.difference.kind == found.difference.kind):
                found, candidates = smaller, stage(inputs, k, types)
    return found


def _with(inputs: Inputs, k: int, datum: Datum, storage: Storage | None = None) -> Inputs:
    storages = list(inputs.storages)
    if storage is not None:
        storages[datum.storage : datum.storage + 1] = [storage]
    return inputs._replace(
        arguments=(*inputs.arguments[:k], datum, *inputs.arguments[k + 1 :]), storages=tuple(storages)
    )


def _filler(number: int, type_: Type) -> Datum:
    scalar, count = from_number(number, scalar_of(type_)), lanes(type_)
    return scalar if count is None else (scalar,) * count


def _part(inputs: Inputs, k: int) -> Inputs:
    window = inputs.arguments[k]
    element, contents, _ = inputs.storages[window.storage]
    contents = contents[window.base : window.base + window.extent] or tuple(
        _filler(n, element) for n in range(window.extent)
    )
    return _with(inputs, k, window._replace(storage=len(inputs.storages), base=0), Storage(element, contents))


def _parted(inputs: Inputs, k: int, types: list[Type]) -> Iterator[Inputs]:
    shared = [j for j, datum in enumerate(inputs.arguments) if isinstance(datum, Window) and is_shared(inputs, datum)]
    if inputs.aliased:
        apart = inputs._replace(exposed=frozenset())
        for j in shared:
            apart = _part(apart, j)
        yield apart
    yield from (inputs._replace(exposed=inputs.exposed - {j}) for j in sorted(inputs.exposed))
    yield from (_part(inputs, j) for j in shared)


def _simpler(inputs: Inputs, k: int, types: list[Type]) -> Iterator[Inputs]:
    datum, type_ = inputs.arguments[k], types[k]
    if isinstance(datum, Table | Window):
        return
    for number in _PLAIN:
        if _filler(number, type_) == datum:
            return
        yield _with(inputs, k, _filler(number, type_))
    if isinstance(type_, IntegerType | IndexType) and datum is not POISON:
        value = signed(datum, type_.width)
        nearer = (1 << (abs(value).bit_length() - 1), abs(value) // 2, abs(value) - 1)
        for size in nearer[: 3 if abs(value) < 64 else 2]:
            if size < abs(value):
                yield _with(inputs, k, from_number(size if value > 0 else -size, type_))


def _zeros(element: Type, count: int) -> list[Datum]:
    return [_filler(0, element)] * count


def _smaller(inputs: Inputs, k: int, types: list[Type]) -> Iterator[Inputs]:
    for slot, size in slots(inputs, types).items():
        if slot[0] == k and size > 1 and isinstance(inputs.arguments[k], Table | Window):
            yield from (resized(inputs, types, {slot: less}, _zeros) for less in sorted({size // 2, size - 1}))


def _all_smaller(inputs: Inputs, k: int, types: list[Type]) -> Iterator[Inputs]:
    """Sizes that are equal may have to stay so."""
    values = slots(inputs, types)
    for size in sorted({size for slot, size in values.items() if slot[0] == k and size > 1}):
        alike = [slot for slot, value in values.items() if value == size]
        for less in sorted({size // 2, size - 1}) if len(alike) > 1 else ():
            yield resized(inputs, types, dict.fromkeys(alike, less), _zeros)


def _plainer(inputs: Inputs, k: int, types: list[Type]) -> Iterator[Inputs]:
    """Towards 1, 2, 3 ... in the first buffer or tensor, 11, 12, 13 ... in the next, and so on."""
    datum, type_ = inputs.arguments[k], types[k]
    if not (isinstance(type_, MemRefType) or is_tensor(type_)):
        return
    holder = datum if isinstance(datum, Table) else inputs.storages[datum.storage]
    start = 1 + 10 * sum(isinstance(earlier, Table | Window) for earlier in inputs.arguments[:k])
    contents = holder.contents
    plain = tuple(_filler(start + n % 100, type_.element) for n in range(len(contents)))
    for width in (len(contents) or 1, len(contents) // MOST_PARTS + 1):
        for low in range(0, len(contents), width):
            mixed = contents[:low] + plain[low : low + width] + contents[low + width :]
            if mixed == contents:
                continue
            if isinstance(holder, Table):
                yield _with(inputs, k, Table(holder.sizes, mixed))
            else:
                yield _with(inputs, k, datum, holder._replace(contents=mixed))
