"""What `verify` understands of each attribute. One that is not listed here may not differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eqopt.audit.semantics.interpreter.statements import is_modelled
from eqopt.audit.semantics.layout import LOADS_AND_STORES
from eqopt.audit.semantics.scope import referent, symbol_of
from eqopt.frontend.dialects import OPS
from eqopt.frontend.dialects.builtin import METADATA
from eqopt.frontend.interfaces import AFFINE
from eqopt.frontend.ir.attributes import ArrayAttr, DictAttr
from eqopt.frontend.ir.ops import Op

# Inherent attributes that the interpreter and the solver read, or that are compared with their symbol.
_MODELLED = frozenset([
    "alignment", "callee", "case_operand_segments", "case_values", "cases", "condition", "constant", "disjoint",
    "fastmath", "function_type", "initial_value", "isExact", "kind", "lowerBoundMap", "lowerBoundsGroups",
    "lowerBoundsMap", "map", "name", "operandSegmentSizes", "overflowFlags", "permutation", "pred", "predicate",
    "punctuation", "reassociation", "reductions", "roundingmode", "staticLowerBound", "staticStep", "staticUpperBound",
    "static_basis", "static_offsets", "static_output_shape", "static_position", "static_sizes", "static_strides",
    "step", "steps", "stringLiteral", "sym_name", "sym_visibility", "type", "unsignedCmp", "upperBoundMap",
    "upperBoundsGroups", "upperBoundsMap", "value", METADATA,
    # of tensor and linalg ops
    "cast", "dilations", "dim", "dimension", "dimensions", "gather_dims", "indexing_maps", "inner_dims_pos",
    "iterator_types", "outer_dims_perm", "read_only", "scatter_dims", "static_high", "static_inner_tiles", "static_low",
    "strides", "unique",
    # of vector ops
    "in_bounds", "inclusive", "mask", "mask_dim_sizes", "offsets", "permutation_map", "reduction_dim", "reduction_dims",
    "sizes",
])  # fmt: skip
_HINTS = frozenset([
    "branch_weights", "doc", "isDataCache", "isWrite", "localityHint", "msg", "no_inline", "nofold", "nontemporal",
])  # fmt: skip
_CACHED_MAPS = "linalg.memoized_indexing_maps"  # what MLIR worked out from the op's other attributes
# Of an argument or a result. AFTER may drop these.
_ASSUMPTIONS = frozenset([
    "llvm.align", "llvm.dereferenceable", "llvm.dereferenceable_or_null", "llvm.noalias", "llvm.nocapture",
    "llvm.nofree", "llvm.nonnull", "llvm.noundef", "llvm.range", "llvm.readnone", "llvm.readonly", "llvm.writeonly",
])  # fmt: skip
_LISTS = {"arg_attrs": "argument", "res_attrs": "result"}


class Mark(NamedTuple):
    """An attribute that is not modelled."""

    name: str
    value: str
    place: str  # of an argument or result; empty for the op itself

    def said_of(self, op: Op) -> str:
        return f"{self.name} on {self.place or (f'@{name}' if (name := symbol_of(op)) else op.name)}"


def _marks(op: Op) -> Iterator[Mark]:
    inherent = op.properties if op.name in OPS else {**op.properties, **op.attributes}
    for name, value in {**op.attributes, **op.properties}.items():
        if name in _LISTS and isinstance(value, ArrayAttr):
            for k, item in enumerate(value.items):
                place = f"{_LISTS[name]} {k} of @{symbol_of(op) or referent(op) or op.name}"
                entries = item.entries if isinstance(item, DictAttr) else ()
                yield from (Mark(key, _spelling(entry), place) for key, entry in entries)
        elif name == _CACHED_MAPS or (name in inherent and (name in _MODELLED or name in _HINTS)):
            continue
        elif not (name == "alignment" and op.name in AFFINE and op.name in LOADS_AND_STORES):
            yield Mark(name, _spelling(value), "")


def _spelling(attribute: object) -> str:
    """Another dialect's attribute is kept as text, which a tool may space differently."""
    parts = str(attribute).split('"')
    return '"'.join(part if k % 2 else "".join(part.split()) for k, part in enumerate(parts))


def changed_on_symbol(old: Op, new: Op, assume_noalias: bool = False) -> str | None:
    """Of a function, global or module. Here an attribute may bear on linking or calling, so dropping one counts."""
    before, after = set(_marks(old)), set(_marks(new))
    for mark in sorted(after - before):
        if not (assume_noalias and mark.name == "llvm.noalias"):
            return _added(mark, new)
    for mark in sorted(before - after):
        if not (mark.place and mark.name in _ASSUMPTIONS):
            return f"AFTER drops the attribute {mark.said_of(old)}, which is not modelled"
    return None


def added_in_bodies(before: Sequence[Op], after: Sequence[Op]) -> str | None:
    """Ops are copied, merged and deleted, and may lose their discardable attributes, so only a new one counts."""
    had = {mark for op in before for mark in _marks(op)}
    return next((_added(mark, op) for op in after if is_modelled(op) for mark in _marks(op) if mark not in had), None)


def _added(mark: Mark, op: Op) -> str:
    if mark.name in _ASSUMPTIONS:
        return f"AFTER adds or changes the assumption {mark.said_of(op)}"
    return f"AFTER adds or changes the attribute {mark.said_of(op)}, which is not modelled"
