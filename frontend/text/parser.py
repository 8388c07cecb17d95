"""MLIR text to IR."""

from __future__ import annotations

import re

from eqopt.frontend.dialects import OPS
from eqopt.frontend.dialects.builtin import METADATA
from eqopt.frontend.errors import Invalid, Position, Source, shorten
from eqopt.frontend.ir.attributes import DictAttr, OpaqueAttr
from eqopt.frontend.ir.ops import Block, Op, Region
from eqopt.frontend.limits import room_to_nest
from eqopt.frontend.semantics import verifier
from eqopt.frontend.syntax.formats import claim_types, read_custom
from eqopt.frontend.syntax.opinfo import OpInfo, Role
from eqopt.frontend.syntax.properties import SEGMENTS
from eqopt.frontend.syntax.reader import Reader
from eqopt.frontend.syntax.words import END
from eqopt.frontend.text.spellings import advice

SPLIT_MARKER = "// -----"

_SHORT_NAMES = {
    name.partition(".")[2]: OPS[name]
    for name in (
        "builtin.module",
        "builtin.unrealized_conversion_cast",
        "func.return",
        "func.call",
        "func.call_indirect",
    )
}


def parse(source: Source, *, verify: bool = True) -> Op:
    """The file's builtin.module, or a new one around its ops. Raises InputError."""
    with room_to_nest():
        module = _file(Reader(source, _op))
        if verify:
            verifier.verify(module)
    return module


def split_input(source: Source) -> list[Source]:
    """The parts between `// -----` marks, each after enough empty lines to keep its line numbers."""
    parts, lines = [], 0
    for part in re.split(f"{SPLIT_MARKER}(?!-)[^\n]*", source.text):
        parts.append(Source(source.name, "\n" * lines + part))
        lines += part.count("\n")
    return parts


def _file(reader: Reader) -> Op:
    block, metadata = Block(), []
    while (word := reader.peek()) != END:
        if word[0] in "#!":
            reader.alias()
        elif word.startswith("{-#"):
            metadata.append(word)
            reader.skip()
        else:
            block.ops.append(_op(reader))
    reader.finish()
    if len(block.ops) == 1 and block.ops[0].name == "builtin.module":
        module = block.ops[0]
    else:
        module = Op("builtin.module", regions=[Region([block])])
        module.position = Position(reader.source, 1, 1)
    if metadata:
        module.properties[METADATA] = OpaqueAttr("\n".join(metadata))
    return module


def _op(reader: Reader) -> Op:
    start = reader.at
    names: list[tuple[int, int]] = []
    if reader.peek()[:1] == "%":
        names = reader.separated(lambda: _result_name(reader))
        reader.expect("=")
    position = reader.position(reader.at)
    try:
        op = _generic(reader) if reader.peek()[:1] == '"' else _custom(reader)
        if (op.properties or op.attributes) and op.name in OPS:
            _settle_properties(op, OPS[op.name])
    except Invalid as error:
        at = start + (reader.words[start:].index("=") + 1 if names else 0)
        raise reader.error(f"{shorten(reader.words[at])} {error}", at) from None
    op.position = position
    reader.locate(op, reader.location())
    if names:
        if (named := sum([count for _, count in names])) != len(op.results):
            raise reader.error(f"{named} results are named here, but {op.name} has {len(op.results)}", start)
        first = 0
        for at, count in names:
            op.results[first : first + count] = reader.scopes.define(at, op.results[first : first + count])
            first += count
    return op


def _result_name(reader: Reader) -> tuple[int, int]:
    """Where it stands, and for how many results."""
    at = reader.new_name()
    count = reader.integer() if reader.accept(":") else 1
    if count < 1:
        raise reader.error("a name stands for at least one result", at)
    return at, count


def _generic(reader: Reader) -> Op:
    start, name = reader.at, reader.string()
    if not name:
        raise reader.error("an op needs a name", start)
    operands = reader.bracketed("(", reader.value)
    successors = reader.bracketed("[", reader.successor) if reader.peek() == "[" else []
    properties = reader.attribute_in_angles() if reader.peek()[:1] == "<" else DictAttr(())
    if not isinstance(properties, DictAttr):
        raise reader.error("expected a dictionary of properties, as in <{name = value}>", reader.at - 1)
    isolated = name in OPS and OPS[name].isolated
    regions = reader.bracketed("(", lambda: reader.region((), isolated)) if reader.peek() == "(" else []
    attributes = reader.dictionary()
    reader.expect(":")
    type_ = reader.function_type()
    claim_types(reader, operands, list(type_.inputs), start)
    return Op(name, operands, type_.results, dict(properties.entries), regions, successors, attributes)


def _custom(reader: Reader) -> Op:
    word = reader.peek()
    info = OPS.get(word) or _SHORT_NAMES.get(word)
    if word == "constant" and reader.words[reader.at + 1][:1] == "@":
        info = OPS["func.constant"]
    if info is None:
        if not word[:1].isalpha() and word[:1] != "_":
            raise reader.expected("an op")
        raise reader.error(advice(word))
    start = reader.at
    reader.at += 1
    op = read_custom(info, reader)
    if info.implicit_terminator:
        for region in op.regions:
            if region.blocks:
                _terminate(region.blocks[-1], OPS[info.implicit_terminator], reader.position(start))
    if info.role is Role.LINALG:  # its syntax may name the op of its body, with the properties in a dictionary
        for inner in op.regions[0].blocks[0].ops:
            if inner.attributes and inner.name in OPS:
                _settle_properties(inner, OPS[inner.name])
    return op


def _terminate(block: Block, info: OpInfo, position: Position) -> None:
    last = OPS.get(block.ops[-1].name) if block.ops else None
    if last is None or not last.terminator:
        block.ops.append(Op(info.name, regions=[Region([Block()]) for slot in info.region_slots if not slot.arity]))
        block.ops[-1].position = position


def _settle_properties(op: Op, info: OpInfo) -> None:
    """Moves inherent attributes out of the dictionary, and drops those at their default."""
    for entries in (op.attributes, op.properties) if info.segmented else ():
        if "operand_segment_sizes" in entries:  # as it was spelled until 2023
            entries[SEGMENTS] = entries.pop("operand_segment_sizes")
    for name, kind in info.kinds.items():
        if name in op.attributes:
            value = op.attributes.pop(name)
            if op.properties.setdefault(name, value) != value:
                raise Invalid(f"has two values for {name}")
        if kind.default is not None and op.properties.get(name) == kind.default:
            del op.properties[name]
    if info.settle:
        info.settle(op)
