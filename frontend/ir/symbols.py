"""The symbols that ops of any dialect define and mention."""

from __future__ import annotations

import re
from collections.abc import Iterator

from eqopt.frontend.ir.attributes import ArrayAttr, Attribute, DictAttr, OpaqueAttr, StringAttr, SymbolRefAttr, TypeAttr
from eqopt.frontend.ir.literals import spell_name
from eqopt.frontend.ir.ops import Op

_REFERENCE = re.compile(r'@(?:"([A-Za-z_][\w$.]*)"|("(?:[^"\\]|\\.)*"|[\w$.]+))')


def inherent(op: Op, key: str) -> Attribute | None:
    """An unknown op may have it among its properties or its attributes."""
    return op.properties.get(key, op.attributes.get(key))


def symbol_of(op: Op) -> str | None:
    name = inherent(op, "sym_name")
    return name.value if isinstance(name, StringAttr) else None


def mentioned_symbols(op: Op) -> Iterator[str]:
    """Each name in a reference among the op's own attributes, as `spell_name` gives it."""
    pending = [*op.properties.values(), *op.attributes.values()]
    while pending:
        match attribute := pending.pop():
            case SymbolRefAttr():
                yield from map(spell_name, attribute.path)
            case ArrayAttr():
                pending += attribute.items
            case DictAttr():
                pending += [value for _, value in attribute.entries]
            case OpaqueAttr() | TypeAttr():  # another dialect's is kept as text
                yield from (bare or other for bare, other in _REFERENCE.findall(str(attribute)))
