"""Edits of structured ops and of the sizes of tensors."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from eqopt.audit.fuzz.shrink.details import change_type, smaller, values_of
from eqopt.audit.fuzz.shrink.draft import Changes, Draft, blocks_of, drop_entry, set_segments
from eqopt.audit.semantics.layout import segments
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import TensorType


def drop_operand(draft: Draft, op: Op) -> Changes:
    """Removes an input of a generic that its body does not use, or one of several outputs whose result has no use."""
    if op.name != "linalg.generic":
        return
    (inputs, outputs), body = segments(op), blocks_of(op)[0]

    def drop(position: int) -> None:
        output = position - len(inputs)
        if output < 0:
            del inputs[position]
        else:
            del outputs[output], body.ops[-1].operands[output], op.results[output : output + 1]
        del body.arguments[position]
        drop_entry(op, "indexing_maps", position)
        set_segments(op, [inputs, outputs])

    for position, argument in enumerate(body.arguments):
        output = position - len(inputs)
        is_spare = output < 0 or (len(outputs) > 1 and draft.used.isdisjoint(op.results[output : output + 1]))
        if is_spare and argument not in draft.used:
            yield partial(drop, position)


def smaller_tensors(draft: Draft, op: Op) -> Changes:
    """Lowers one size in all tensor types at once, since ops tie the sizes of their operands together."""
    if op is not draft.module:
        return
    types = [type_ for type_ in dict.fromkeys(each.type for each in values_of(draft)) if isinstance(type_, TensorType)]

    def lower(old: int, new: int) -> None:
        for type_ in types:
            if type_.shape and old in type_.shape:
                change_type(draft, type_, replace(type_, shape=tuple(new if n == old else n for n in type_.shape)))

    for size in sorted({size for type_ in types for size in type_.shape or () if size}, reverse=True):
        yield from (partial(lower, size, new) for new in smaller(size) if new)
