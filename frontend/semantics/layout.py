"""What a module's data layout says of `index`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from eqopt.frontend.interfaces import SYMBOL_TABLE
from eqopt.frontend.ir.attributes import OpaqueAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import INDEX

_SPEC = re.compile(r"#dlti\s*[.<]\s*dl_spec\s*<")
_ENTRY = re.compile(r"\s*(?:index\s*=|#dlti\s*[.<]\s*dl_entry\s*<\s*index\s*,)\s*(0x[0-9a-fA-F]+|[0-9]+)")
_PUNCTUATION = re.compile(r'"(?:[^"\\]|\\.)*"|->|[<>()\[\]{},]')


def index_width(module: Op, outer: int = INDEX.width) -> int:
    """The bits of `index` inside the op. `outer` is the width around it, which holds unless it sets its own."""
    for attribute in module.attributes.values():  # MLIR finds the layout by its kind, under any name
        if isinstance(attribute, OpaqueAttr) and (spec := _SPEC.match(attribute.text)):
            for start in _entries(attribute.text, spec.end()):
                if entry := _ENTRY.match(attribute.text, start):
                    return int(entry[1], 16 if entry[1].startswith("0x") else 10)
    return outer


def modules(module: Op, outer: int = INDEX.width) -> Iterator[tuple[Op, int]]:
    """The module and those in it that no unknown op encloses, each with its width of `index`."""
    width = index_width(module, outer)
    yield module, width
    for op in (op for block in module.regions[0].blocks for op in block.ops if op.name in SYMBOL_TABLE):
        yield from modules(op, width)


def _entries(text: str, start: int) -> Iterator[int]:
    """Where each item of a list begins. An item may hold lists of its own."""
    yield start
    depth = 0
    for mark in _PUNCTUATION.finditer(text, start):
        depth += (mark[0] in "<([{") - (mark[0] in ">)]}")
        if mark[0] == "," and depth == 0:
            yield mark.end()
