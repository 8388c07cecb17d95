"""Tells whether two programs are the same but for the places of their pure ops."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.ops import Block, Op, Value
from eqopt.frontend.syntax.opinfo import Effect


def same_statements(before: Sequence[Op], after: Sequence[Op]) -> bool:
    """Each list has its ops in the order of the text."""
    expressions: dict[object, int] = {}
    return list(_outline(before, expressions)) == list(_outline(after, expressions))


def _is_movable(op: Op) -> bool:
    info = OPS.get(op.name)
    return info is not None and info.effect is Effect.PURE and bool(op.results) and not (op.regions or info.assumes)


def _outline(ops: Sequence[Op], expressions: dict[object, int]) -> Iterator[object]:
    """The statements, with each pure value named by the expression that gives it."""
    computed: dict[Value | Block, object] = {}
    numbers: dict[Value | Block, int] = {}

    def names(items: Sequence[Value | Block]) -> tuple[object, ...]:
        return tuple(computed.get(item) or numbers.setdefault(item, len(numbers)) for item in items)

    for op in ops:
        attributes = frozenset({**op.properties, **op.attributes}.items())
        key = op.name, attributes, names(op.operands), tuple(result.type for result in op.results)
        if _is_movable(op):
            number = expressions.setdefault(key, len(expressions))
            computed.update((result, (number, k)) for k, result in enumerate(op.results))
            if numbers.keys().isdisjoint(op.results):  # else an earlier block of the text has used it
                continue
        made: list[Value | Block] = [*op.results, *op.successors]
        regions = [
            [
                (names([block, *block.arguments]), sum(not _is_movable(inner) for inner in block.ops))
                for block in region.blocks
            ]
            for region in op.regions
        ]
        yield key, [numbers.setdefault(item, len(numbers)) for item in made], regions
