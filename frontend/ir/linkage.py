"""Which definitions the linker may replace."""

from __future__ import annotations

import re

from eqopt.frontend.ir.ops import Op

# The lowering to LLVM takes a function's linkage from either name.
_KEYS = ("llvm.linkage", "linkage")
_LINKAGE = re.compile(r'#llvm\s*[.<]\s*linkage\s*<\s*"?(\w+)')
# The `_odr` kinds and `available_externally` are not here: the copy that is linked comes from the same source, but
# may have been optimized otherwise, and so may make a read or a write that this copy has lost.
_FINAL = ("external", "internal", "private")


def may_be_replaced(definition: Op) -> bool:
    """Whether the program may run with another body for this function, or other contents for this global."""
    marks = (each[key] for each in (definition.properties, definition.attributes) for key in _KEYS if key in each)
    return any((found := _LINKAGE.match(str(mark))) is None or found[1] not in _FINAL for mark in marks)


def is_internal(definition: Op) -> bool:
    """Whether no discardable attribute, such as a linkage or `gpu.kernel`, may show it to code outside its module."""
    marks = definition.attributes.items()
    return all(
        key in _KEYS and (found := _LINKAGE.match(str(mark))) and found[1] in ("internal", "private")
        for key, mark in marks
    )
