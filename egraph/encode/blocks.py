"""The control-flow graph of a region as plain data, for the rules in blocks.rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from eqopt.egraph.terms import (
    BasicBlock,
    Do,
    For,
    Goto,
    If,
    Pin,
    Pure,
    Shaped,
    Term,
    Values,
    heads,
    linear,
    source_of,
    statements,
)
from eqopt.frontend.ir.ops import Block, Value
from eqopt.frontend.semantics.cfg import successor_operands


@dataclass
class BlockData:
    parameters: Values = ()
    ops: Values = ()  # its statements, each after the pure ops and `goto`s that the block computes for it
    predecessors: list[Term] = field(default_factory=list)  # a label for each edge that leads to it
    successors: list[Term] = field(default_factory=list)
    live_out: dict[Term, None] = field(default_factory=dict)  # its values that other blocks use, constants aside

    @cached_property
    def uses(self) -> Values:
        return tuple([value for op in self.ops for value in _operands(op)])

    @cached_property
    def inputs(self) -> Values:
        own = set(self.values)
        return tuple([value for value in self.uses if value not in own])

    @cached_property
    def values(self) -> Values:
        return tuple([value for op in self.ops for value in _results(op)])


@dataclass
class Flow:
    """Of the regions that have several blocks."""

    blocks: dict[Term, BlockData] = field(default_factory=dict)  # by label
    incoming: dict[Term, list[Term | None]] = field(default_factory=dict)  # by parameter; None from an unknown op
    regions: list[list[Term]] = field(default_factory=list)  # the labels of each, less that of its entry

    def add(self, region: Mapping[Block, BasicBlock], values: Mapping[Value, Term]) -> None:
        home = {value: block for block in region for value in _definitions(block)}
        data = {block: BlockData(term.parameters, _ops(block, term, values)) for block, term in region.items()}
        for block, term in region.items():
            self.blocks[term.label] = data[block]
            for op in block.ops:
                for value in (value for user in (op.walk() if op.regions else (op,)) for value in user.operands):
                    if home.get(value, block) is not block:
                        data[home[value]].live_out[values[value]] = None
            passed = successor_operands(block.ops[-1])
            for edge, target in enumerate(block.ops[-1].successors):
                data[block].successors.append(region[target].label)
                data[target].predecessors.append(term.label)
                for k, parameter in enumerate(data[target].parameters):
                    self.incoming.setdefault(parameter, []).append(values[passed[edge][k]] if passed else None)
        self.regions.append([term.label for term in region.values()][1:])

    def similar(self, with_near_misses: bool) -> list[list[Term]]:
        """Groups of blocks that hash alike. This only spares a rule from comparing each block with every other.

        Near misses are pairs of the remaining blocks, which get past a rule's guards only if one is switched off.
        """
        found: list[list[Term]] = []
        for labels in self.regions:
            groups = defaultdict(list)
            for label in labels:
                groups[_outline(self.blocks[label])].append(label)
            found += [group for group in groups.values() if len(group) > 1]
            if with_near_misses:
                alone = [(len(self.blocks[label].ops), label) for label, *others in groups.values() if not others]
                found += [[a, b] for (m, a), (n, b) in pairwise(sorted(alone, key=lambda each: each[0])) if m == n]
        return found


def opcode(op: Term) -> str:
    source = source_of(op) if isinstance(op, Do) else None
    return source.name if source else heads.name_of(op.head) or op.kind.lower()


def attributes(op: Term) -> Hashable:
    """A pure op has them in its head and flags. An access has its map in its subscripts."""
    if isinstance(op, Shaped):
        return op.attributes
    source = None if isinstance(op, Pure) else source_of(op)
    if source is None:
        return op.head.removeprefix(heads.name_of(op.head)), op.flags
    is_mapped = source.name.startswith("affine.")
    properties = [item for item in source.properties.items() if not (is_mapped and item[0] == "map")]
    return frozenset(properties), frozenset(source.attributes.items())


def _operands(op: Term) -> Values:
    return plain.operands if isinstance(plain := op.plain, Do | Pure) else ()


def _results(op: Term) -> Values:
    return op.results if isinstance(op, Do | For | If) else (op,)


def _definitions(block: Block) -> Iterable[Value]:
    yield from block.arguments
    yield from (result for op in block.ops if op.name != "arith.constant" for result in op.results)


def _ops(block: Block, term: BasicBlock, values: Mapping[Value, Term]) -> Values:
    """An affine expression counts as the block's own unless it was handed to it, since maps are dissolved."""
    own = {values[result] for op in block.ops for result in op.results if result in values}
    given = {values[value] for op in block.ops for value in op.operands}
    found: dict[Term, None] = {}

    def visit(operands: Sequence[Term]) -> None:
        for value in operands:
            op = value.plain
            is_implicit = (isinstance(op, Goto) or op.head in linear.AFFINE) and value not in given
            if isinstance(op, Pure) and value not in found and (value in own or is_implicit):
                visit(op.operands)
                found[value] = None

    for statement in statements(term.body):
        if not isinstance(statement, Pin):
            visit(_operands(statement))
            found[statement] = None
    return tuple(found)


def _outline(block: BlockData) -> Hashable:
    numbers = {value: number for number, value in enumerate(block.values)}
    ops = [op.plain for op in block.ops]
    return (
        *[(opcode(op), attributes(op), len(_operands(op))) for op in ops],
        tuple(block.successors),
        tuple([numbers.get(value, value.type) for value in block.uses]),
        tuple([value.type for value in block.values]),
    )
