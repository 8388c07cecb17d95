"""What the blocks of a region pass each other, and which of them are alike."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from eqopt.egraph.terms import UNIT, Term
from eqopt.frontend.cfg import successor_operands
from eqopt.frontend.ir import Block, Op, Value

if TYPE_CHECKING:
    from eqopt.egraph.encode import Encoder


def describe_blocks(encoder: Encoder, blocks: Sequence[Block]) -> None:
    program = encoder.program
    home = {value: block for block in blocks for value in _definitions(block)}
    incoming: dict[Value, list[Term]] = defaultdict(list)
    fixed = {blocks[0]}  # reached in ways that are not known
    for block in blocks:
        for op in block.ops:
            for user in op.walk() if op.regions else (op,):
                for value in user.operands:
                    if home.get(value, block) is not block and not _is_constant(value):
                        program.used_outside[encoder.labels[home[value]]] = value
        program.entries.update(encoder.labels[target] for target in block.ops[-1].successors)
        passed = successor_operands(block.ops[-1])
        if passed is None:
            fixed.update(block.ops[-1].successors)
        for target, values in zip(block.ops[-1].successors, passed or (), strict=False):
            for parameter, value in zip(target.arguments, values, strict=True):
                incoming[parameter].append(encoder.values[value])
    for parameter, terms in incoming.items():
        name = encoder.values[parameter]
        others = [term for term in terms if term is not name]
        if home[parameter] not in fixed and others:
            program.incoming[name] = others
            program.seeds.append(("Passed", (name, others[0])))
    _describe_bare(encoder, blocks)
    if encoder.wishes.twins:
        groups: dict[Hashable, list[Block]] = defaultdict(list)
        for block in blocks[1:]:
            if not any(op.regions for op in block.ops) and successor_operands(block.ops[-1]) is not None:
                groups[_outline(block)].append(block)
        for group in groups.values():
            if len(group) > 1:
                _share_shape(encoder, group)


def _describe_bare(encoder: Encoder, blocks: Sequence[Block]) -> None:
    """The blocks that only jump on. Of a cycle of these, one is left out, so that following them ends."""
    program, terms = encoder.program, encoder.terms
    bare = {b: k for k, b in enumerate(blocks) if k and all(op.name in ("arith.constant", "cf.br") for op in b.ops)}
    for block, position in bare.items():
        jump, parameters = block.ops[-1], encoder.uses(block.arguments)
        target = jump.successors[0]
        # A parameter of the target that only ever gets one of this block's may be replaced by it, in the same round.
        sources = [set(program.incoming.get(name, ())) for name in encoder.uses(target.arguments).kids]
        inherited = any(len(each) == 1 and each <= set(parameters.kids) for each in sources)
        if bare.get(target, len(blocks)) > position and not inherited:
            onward = terms.op("goto", UNIT, encoder.labels[target], *encoder.uses(jump.operands).kids)
            program.seeds.append(("Bare", (encoder.labels[block], parameters, onward)))


def _is_constant(value: Value) -> bool:
    return isinstance(value.owner, Op) and value.owner.name == "arith.constant"


def _definitions(block: Block) -> list[Value]:
    return [*block.arguments, *(result for op in block.ops for result in op.results)]


def _inputs(block: Block) -> list[Value]:
    """One entry for each operand that no op of the block computes."""
    results = {result for op in block.ops if op.name != "arith.constant" for result in op.results}
    return [value for op in block.ops for value in op.operands if value not in results]


def _outline(block: Block) -> Hashable:
    """Equal for blocks that differ only in their inputs. An input counts by its type."""
    ops = [op for op in block.ops if op.name != "arith.constant"]
    numbers = {result: number for number, result in enumerate(result for op in ops for result in op.results)}
    return tuple(
        (
            op.name,
            tuple(numbers.get(value, value.type) for value in op.operands),
            tuple(result.type for result in op.results),
            frozenset(op.properties.items()),
            frozenset(op.attributes.items()),
            tuple(op.successors),
        )
        for op in ops
    )


def _share_shape(encoder: Encoder, group: list[Block]) -> None:
    """Encodes one block of the group again, with a parameter for each input in which they differ."""
    terms, values = encoder.terms, encoder.values
    columns = list(zip(*([values[value] for value in _inputs(block)] for block in group), strict=True))
    own = {values[value] for block in group for value in _definitions(block) if not _is_constant(value)}
    varying = list(dict.fromkeys(column for column in columns if len(set(column)) > 1 or column[0] in own))
    parameters = {column: Value(column[0].type) for column in varying}
    names = encoder.bind(list(parameters.values()), None)
    inputs = zip(_inputs(group[0]), columns, strict=True)
    replacements = iter([parameters.get(column, value) for value, column in inputs])
    copies: dict[Value, Value] = {}
    ops = []
    for op in group[0].ops:
        if op.name != "arith.constant":
            operands = [copies[value] if value in copies else next(replacements) for value in op.operands]
            ops.append(op.clone(copies))
            ops[-1].operands = operands
    labels = [encoder.labels[block] for block in group]
    free = [label for label in labels if label not in encoder.program.used_outside]
    sharers = len(free) if len(free) > 1 else len(group)
    shape = terms.make("Shape", (names, encoder.sequence(ops)), "", sharers, UNIT)
    for number, label in enumerate(labels):
        other = next(each for each in (*free[:2], *labels[:2]) if each is not label)
        encoder.program.seeds.append(("Twin", (label, other, shape, terms.list(c[number] for c in varying))))
