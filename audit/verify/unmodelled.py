"""Differences that no run would show. Each one keeps a function from passing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from eqopt.audit.semantics.interpreter.statements import is_modelled
from eqopt.audit.semantics.layout import alignment_of
from eqopt.audit.semantics.scope import Scope, initial_contents, is_private, symbol_of, type_of_global
from eqopt.audit.semantics.tensors.nests import linear
from eqopt.audit.semantics.unknown import fingerprint, is_defined_elsewhere, is_pure
from eqopt.audit.verify.attributes import added_in_bodies, changed_on_symbol
from eqopt.audit.verify.floats import FREEING_FLAGS, flags_among
from eqopt.audit.verify.pair import Excuse, Pair, Why
from eqopt.frontend.dialects.builtin import METADATA
from eqopt.frontend.dialects.linalg_maps import operand_shape
from eqopt.frontend.interfaces import ALLOCATION, GLOBAL, LINALG
from eqopt.frontend.ir.affine import Dim
from eqopt.frontend.ir.attributes import DenseAttr, StringAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import INDEX, MemRefType, element_of
from eqopt.frontend.semantics.structured import structured

_BLOB = re.compile(r'("[^"]*"|[\w$.]+)\s*:\s*"(0x\w*)"')
_RESOURCE = re.compile(r'dense_resource\s*<\s*("[^"]*"|[\w$.]+)')
_RELEASE = "bufferization.dealloc_tensor"
_REACH = {StringAttr("private"): 0, StringAttr("nested"): 1}


def changed_resources(before: Op, after: Op) -> set[str]:
    """The names of the blobs at the end of the two files that are not the same."""
    old, new = (
        {(name.strip('"'), data.upper()) for name, data in _BLOB.findall(str(module.properties.get(METADATA)))}
        for module in (before, after)
    )
    return {name for name, _ in old ^ new}


def _resources(ops: Sequence[Op]) -> set[str]:
    values = (value for op in ops for value in (*op.properties.values(), *op.attributes.values()))
    texts = (str(value) for value in values if not isinstance(value, DenseAttr))
    return {name.strip('"') for text in texts for name in _RESOURCE.findall(text)}


def uses_any(ops: Sequence[Op], resources: set[str]) -> bool:
    return bool(resources & _resources([inner for op in ops for inner in op.walk()]))


def is_more_hidden(old: Op, new: Op) -> bool:
    before, after = (
        _REACH.get(mark, 2) if isinstance(mark := op.properties.get("sym_visibility"), StringAttr) else 2
        for op in (old, new)
    )
    return after < before


def uses_index(ops: Sequence[Op]) -> bool:
    arguments = (value for op in ops for region in op.regions for block in region.blocks for value in block.arguments)
    types = {value.type for value in (*arguments, *(result for op in ops for result in op.results))}
    return any(isinstance(type_, MemRefType) or element_of(type_) == INDEX for type_ in types)


def changed_global(old: Op, after: Scope, resources: set[str]) -> str | None:
    """Functions are compared from one state of the globals, and only on those that both modules have."""
    new = after.symbols.get(symbol_of(old) or "")
    if is_private(old) and (new is None or "constant" in old.properties):
        return None  # it is judged with the functions that use it
    if new is None or new.name != old.name:
        return "AFTER does not have this global"
    if is_more_hidden(old, new):
        return "AFTER makes this global less visible"
    if alignment_of(new) % alignment_of(old):
        return "AFTER gives this global less alignment"
    for key in ("type", "constant", "initial_value"):
        if old.properties.get(key) != new.properties.get(key):
            return f"this global is declared otherwise in AFTER: see its {key.replace('_', ' ')}"
    return next(_changed_blobs([old], [new], resources), None) or changed_on_symbol(old, new)


def doubts(pair: Pair, resources: set[str]) -> list[Excuse]:
    found = [Excuse(Why.UNMODELLED, text) for text in _beyond_proof(pair, resources) if text]
    return found + [Excuse(Why.IN_DOUBT, text) for text in (*_changed_ops(pair), *_changed_tables(pair))]


def _changed_blobs(before: Sequence[Op], after: Sequence[Op], resources: set[str]) -> Iterator[str]:
    for name in sorted(resources and resources & _resources(before) & _resources(after)):
        yield f"the resource {name} holds other data in AFTER"


def _beyond_proof(pair: Pair, resources: set[str]) -> Iterator[str | None]:
    before, options = pair.before.scope, pair.options
    if is_more_hidden(pair.function, pair.after.scope.find(pair.name)):
        yield "AFTER makes it less visible"
    originals = {op: old for op in pair.after_ops if (old := before.symbols.get(symbol_of(op) or "")) is not None}
    for new, old in originals.items():
        yield changed_on_symbol(old, new, options.assume_noalias)
        has_other_data = old.name in GLOBAL and new.name in GLOBAL and _data(old) != _data(new)
        if has_other_data and (initial_contents(old) is None or initial_contents(new) is None):
            yield f"the contents of @{symbol_of(old)} differ, in a form that is not modelled"
    yield added_in_bodies(pair.before_ops, [op for op in pair.after_ops if op not in originals])
    yield from _changed_blobs(pair.before_ops, pair.after_ops, resources)
    for side, ops in (("BEFORE", pair.before_ops), ("AFTER", pair.after_ops)):
        for op in ops:
            if op.name in GLOBAL and "constant" not in op.properties and symbol_of(op) not in pair.watched:
                yield f"{side} uses the mutable global @{symbol_of(op)}, and the other side has no such global"
    made = (op.results[0].type for op in pair.before_ops if op.name in ALLOCATION)
    if pair.atomic and any(isinstance(type_, MemRefType) and type_.space is not None for type_ in made):
        yield f"another thread may share a buffer in a memory space, and synchronize with {pair.atomic}"
    if any(op.name == _RELEASE for op in pair.after_ops) and fingerprint(pair.before_ops) != fingerprint(
        pair.after_ops
    ):
        yield f"AFTER may use a tensor after {_RELEASE}, which is not modelled"
    if any(map(_may_race, pair.after_ops)) and not any(map(_may_race, pair.before_ops)):
        yield "AFTER calls a loop of a structured op parallel, though its iterations may write one element"
    had = flags_among(pair.before_ops)
    if not options.fast_math and (added := (flags_among(pair.after_ops) & FREEING_FLAGS) - had):
        yield f"AFTER adds the flag {min(added)}, so it may compute other results"
    if not options.assume_noalias and _mixed_promises(pair.after_ops) - _mixed_promises(pair.before_ops):
        yield "AFTER adds memref.distinct_objects on different element types, whose overlap is not modelled"


def _may_race(op: Op) -> bool:
    """Runs keep the order of a structured op's iterations, but MLIR need not for a loop that is called parallel."""
    if op.name not in LINALG:
        return False
    form = structured(op)
    shapes = (operand_shape(value.type) for value in (*form.inputs, *form.outputs))
    axes = [
        pair for map_, shape in zip(form.maps, shapes, strict=True) for pair in zip(map_.results, shape, strict=True)
    ]
    repeating = {k for k in range(len(form.iterators)) if (Dim(k), 1) not in axes and (Dim(k), 0) not in axes}
    parallel = {k for k in repeating if form.iterators[k] == "parallel"}
    for map_ in form.maps[len(form.inputs) :]:
        sums = filter(None, (linear(expr, map_.dims) for expr in map_.results))
        movers = [{k for k in repeating if each.factors[k]} for each in sums]
        if any({k} not in movers for k in parallel):
            return True
    return False


def _mixed_promises(ops: Sequence[Op]) -> set[frozenset[object]]:
    promises = (op.operands for op in ops if op.name == "memref.distinct_objects")
    elements = (frozenset[object](x.type.element for x in each if isinstance(x.type, MemRefType)) for each in promises)
    return {each for each in elements if len(each) > 1}


def _data(global_: Op) -> tuple[MemRefType, object]:
    return type_of_global(global_), global_.properties.get("initial_value")


def _changed_tables(pair: Pair) -> Iterator[str]:
    """Tests may never read the one element that changed."""
    old, new = (
        {_data(op): op for op in ops if op.name in GLOBAL and "constant" in op.properties}
        for ops in (pair.before_ops, pair.after_ops)
    )
    lost = [op for data, op in old.items() if data not in new]
    for op in (op for data, op in new.items() if data not in old):
        if any(symbol_of(op) == symbol_of(other) or type_of_global(op) == type_of_global(other) for other in lost):
            yield f"the constant @{symbol_of(op)} holds other data in AFTER"


def _changed_ops(pair: Pair) -> Iterator[str]:
    """Tests may never come to the op. Dropping one that has no effect, or that leaves a trace, is modelled."""
    old, new = (
        {fingerprint([op]): op for op in ops if not is_modelled(op)} for ops in (pair.before_ops, pair.after_ops)
    )
    for key, op in new.items():
        if key not in old:
            yield f"AFTER adds or changes {op.name}, whose meaning eqopt does not know"
    for key, op in old.items():
        if key not in new and not is_pure(op) and (op.regions or op.successors or is_defined_elsewhere(op)):
            yield f"AFTER drops {op.name}, whose meaning eqopt does not know"
