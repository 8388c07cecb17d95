"""The fields that rules read, as in `loop.range.step`. Those with no reader here are the term schema's own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from eqopt.egraph.analysis.effects import Access
from eqopt.egraph.analysis.structured import Space, is_structured, space
from eqopt.egraph.encode import blocks
from eqopt.egraph.encode.callee import Callee
from eqopt.egraph.encode.storage import Buffer
from eqopt.egraph.solver.formulas import Undecided
from eqopt.egraph.terms import (
    Do,
    For,
    If,
    In,
    Name,
    Pure,
    Range,
    Shaped,
    Term,
    heads,
    loops,
    nested,
    shaped,
    source_of,
)
from eqopt.frontend.dialects import OPS
from eqopt.frontend.dialects.memref_views import offset_and_strides
from eqopt.frontend.ir.linkage import may_be_replaced
from eqopt.frontend.ir.types import MemRefType
from eqopt.rules.primitives.calls import site
from eqopt.rules.primitives.code import names_in
from eqopt.rules.primitives.ops import alone, global_of
from eqopt.rules.primitives.registry import Context, NoAnswer, Result, Values, shown


class Field(NamedTuple):
    kind: str
    meaning: str
    read: Callable[[Context, Result], Result] | None = None


@dataclass(frozen=True, eq=False)
class Allocation:
    memref: Term
    uses: Buffer


def _allocations(context: Context, memref: Term) -> tuple[Allocation, ...]:
    storage = context.effects.storage(memref)
    uses = context.effects.buffer(storage)
    return (Allocation(storage, uses),) if uses and isinstance(storage, Term) else ()


def _users(context: Context, buffer: Allocation) -> Values:
    if "statements" not in context.memo:
        by_op = context.memo["statements"] = defaultdict(list)
        for term in context.terms.all[: context.program.encoded]:
            if isinstance(term, Do):
                by_op[source_of(term)].append(term)
    found = [context.memo["statements"].get(op) for op in buffer.uses.accesses]
    if not all(found):
        raise NoAnswer(f"{shown(buffer.memref)} is used in code that rules do not see")
    return tuple(sorted((each for terms in found for each in terms or ()), key=lambda term: term.id))


def _results(context: Context, op: Term) -> Result:
    terms, op = context.terms, alone(op)
    if not isinstance(op, Pure):
        return op.results  # type: ignore[attr-defined]
    shape = heads.shape_of(terms, op)
    if len(shape.result_types) == 1:
        return (op,)
    if isinstance(op, Shaped):
        return shaped.results(terms, op)
    found = (terms.heads.get(replace(shape, result=k), f"{shape.name}<{k}>") for k in range(len(shape.result_types)))
    return tuple(terms.op(head, type_, *op.operands) for head, type_ in zip(found, shape.result_types, strict=True))


def _names(context: Context, owner: Result) -> Values:
    return tuple(sorted(context.once(names_in, owner), key=lambda name: name.id))


def _sizes(numbers: Result) -> Result:
    return tuple("?" if each is None else each for each in numbers)


def _is_unsigned(context: Context, range_: Term) -> bool:
    return isinstance(range_, Range) and range_.flags == loops.UNSIGNED


def _may_be_replaced(context: Context, memref: Term) -> bool:
    return (found := global_of(context, memref)) is None or may_be_replaced(found)


def _allocates(context: Context, code: Term) -> bool:
    return any(map(context.effects.allocates, nested(code)))


def _is_ranked(context: Context, type_: Result) -> bool:
    return isinstance(type_, MemRefType) and type_.shape is not None


def _strides(context: Context, type_: MemRefType) -> Result:
    return _sizes(offset_and_strides(type_) or ())


def _facts(context: Context, owner: Term | Access) -> Values:
    return owner.facts if isinstance(owner, In | Access) else ()


def _block(context: Context, label: Term) -> blocks.BlockData:
    if label.id >= context.program.encoded:
        raise Undecided("the edges and uses of a new block are not known until the next round")
    return context.program.flow.blocks.get(label) or blocks.BlockData()


def _parameters(context: Context, owner: Term | Callee) -> Result:
    if isinstance(owner, Callee):
        return owner.parameters
    return _block(context, owner).parameters if isinstance(owner, Name) else alone(owner).parameters  # type: ignore[attr-defined]


def _body(context: Context, owner: Term | Callee) -> Result:
    if isinstance(owner, Callee):
        return owner.body
    if isinstance(owner, Name):
        ops = _block(context, owner).ops
        return context.terms.sequence([op for op in ops if op.sort == "Stmt"]) if ops else None
    return alone(owner).body  # type: ignore[attr-defined]


def _space(context: Context, op: Term) -> Space:
    if not (isinstance(op, Shaped) and is_structured(op)):
        raise NoAnswer(f"{shown(op)} is no structured op")
    return space(context.program, op)


def _incoming(context: Context, parameter: Term) -> Result:
    return _sizes(context.program.flow.incoming.get(parameter, [None]))


def _has_regions(context: Context, op: Term) -> bool:
    source = source_of(op) if op.sort == "Stmt" else None
    return isinstance(op, For | If) or bool(source and source.regions)


FIELDS = {
    "lower": Field("value", "of a range"),
    "upper": Field("value", "of a range; it is not reached"),
    "step": Field("value", "of a range"),
    "is_unsigned": Field("truth", "whether a range compares its bounds so", _is_unsigned),
    "induction": Field("value", "a loop's induction variable"),
    "range": Field("range", "of a loop"),
    "carried": Field("list", "the names of a loop's carried values"),
    "inits": Field("list", "what they start from"),
    "yields": Field("list", "their next values; of a callee, what it returns"),
    "body": Field("code", "of a loop, a block or a callee; of a label, the statements among its `ops`", _body),
    "condition": Field("value", "of an `if`, or of the fact that holds in its arm"),
    "then": Field("code", "of an `if`"),
    "otherwise": Field("code", "of an `if`"),
    "maps": Field("list", "of a structured op: the subscripts of each operand", lambda c, op: _space(c, op).maps),
    "iterators": Field("list", 'of a structured op: "parallel" or "reduction"', lambda c, op: _space(c, op).iterators),
    "formula": Field("value", "what the body of a structured op yields", lambda c, op: _space(c, op).yields[0]),
    "is_op": Field("truth", "whether a value is no name and no constant", lambda _, x: isinstance(x.plain, Pure)),
    "operands": Field("list", "of a value's op, or of a statement that is no loop or `if`"),
    "results": Field("list", "of a statement, or of a value's op", _results),
    "regions": Field("code", "of a statement, each as one statement"),
    "blocks": Field("code", "of a region, each as one statement"),
    "label": Field("value", "of a block, or of a `goto`"),
    "parameters": Field("list", "of a block, its label, or a callee", _parameters),
    "ops": Field("list", "of a label: its block's statements, pure ops and `goto`s", lambda c, b: _block(c, b).ops),
    "uses": Field("list", "of a label: the operands of those ops, in one list", lambda c, b: _block(c, b).uses),
    "values": Field("list", "of a label: the results of those ops, in one list", lambda c, b: _block(c, b).values),
    "inputs": Field("list", "of a label: those uses that are not among its values", lambda c, b: _block(c, b).inputs),
    "predecessors": Field("list", "of a label, one for each edge", lambda c, b: tuple(_block(c, b).predecessors)),
    "successors": Field("list", "of a label, one for each edge", lambda c, b: tuple(_block(c, b).successors)),
    "live_out": Field("list", "of a label: its values used elsewhere", lambda c, b: tuple(_block(c, b).live_out)),
    "incoming": Field("list", "what each edge passes for a block's parameter; \"?\" if that is not known", _incoming),
    "opcode": Field("text", "of a statement or a value's op, as MLIR spells it", lambda _, x: blocks.opcode(alone(x))),
    "attributes": Field("any", "of an op, with its flags, to be compared", lambda _, x: blocks.attributes(alone(x))),
    "is_known": Field("truth", "whether eqopt has a record of an op", lambda _, x: blocks.opcode(alone(x)) in OPS),
    "has_regions": Field("truth", "whether an op has", _has_regions),
    "arguments": Field("list", "of a `goto`"),
    "memref": Field("value", "of a load or store, or of an access"),
    "subscripts": Field("list", "of a load or store"),
    "location": Field("list", "the memref of a load or store, then its subscripts"),
    "value": Field("value", "what a store writes or a load gives"),
    "names": Field("list", "all that code defines, at every depth; of names, themselves", _names),
    "facts": Field("list", "the loops and branches around an access, or a value that `always` may ask of", _facts),
    "accesses": Field("list", "what code reads and writes, as far as is known", lambda c, t: c.effects.of(t).accesses),
    "statement": Field("code", "that makes an access"),
    "writes": Field("truth", "whether an access does"),
    "is_exact": Field("truth", "whether other subscripts are other locations", lambda _, a: a.subscripts is not None),
    "allocates": Field("truth", "whether code may make a buffer", _allocates),
    "allocation": Field("list", "[the buffer] if the function allocates a memref's storage, or else []", _allocations),
    "escapes": Field("truth", "whether more than its views may reach a buffer", lambda _, b: b.uses.escapes),
    "is_read": Field("truth", "whether a buffer is", lambda _, b: b.uses.read),
    "is_viewed": Field("truth", "whether a buffer has views", lambda _, b: b.uses.viewed),
    "is_shared": Field("truth", "whether iterations of a parallel loop share a buffer", lambda _, b: b.uses.shared),
    "users": Field("list", "the statements that read or wrote a buffer as the round began", _users),
    "sizes": Field("list", "the dynamic sizes of a buffer", lambda c, b: c.program.allocated_with.get(b.memref, ())),
    "may_be_replaced": Field("truth", "whether the linker may replace a memref's global", _may_be_replaced),
    "is_new": Field("truth", "whether this round made a statement", lambda c, s: alone(s).id >= c.program.encoded),
    "may_repeat": Field("truth", "whether a call may stand in a loop of any kind", lambda c, s: site(c, s).may_repeat),
    "at_top_level": Field("truth", "whether a call is, in an affine scope", lambda c, s: site(c, s).at_top_level),
    "has_final_body": Field("truth", "whether a callee has a body that the linker may not replace"),
    "is_one_block": Field("truth", "whether a callee is one block, which ends in `func.return`"),
    "is_recursive": Field("truth", "whether direct calls lead from a callee back to it"),
    "has_one_use": Field("truth", "whether a callee is private, and nothing but one call refers to it"),
    "op_count": Field("count", "of a callee, at every depth, less constants and returns"),
    "expanded_op_count": Field("count", "the same, and at each call that of a callee not `no_inline` or recursive"),
    "dialects": Field("list", "of a callee's ops"),
    "marks": Field("list", "the names of `no_inline` and discardable attributes on a callee and its call"),
    "signature_dialects": Field("list", "of the attributes on the arguments and results of a callee and its call"),
    "uses_stack": Field("truth", "whether a callee has an `alloca`, or makes an unranked memref"),
    "needs_affine_scope": Field("truth", "whether a callee has an affine op with operands and no other spelling"),
    "type": Field("any", "of a value. It equals its text, such as \"index\""),
    "element": Field("any", "of a memref, vector or tensor type"),
    "is_ranked": Field("truth", "whether a type is a ranked memref", _is_ranked),
    "shape": Field("list", "the sizes of a ranked type, with \"?\" for a dynamic one", lambda _, t: _sizes(t.shape)),
    "layout": Field("text", "of a memref type; \"\" for the identity", lambda _, t: str(t.layout or "")),
    "space": Field("text", "the memory space of a memref type; \"\" for the default", lambda _, t: str(t.space or "")),
    "strides": Field("list", "a memref type's offset and strides, or []", _strides),
}  # fmt: skip


def read(context: Context, owner: Result, name: str) -> Result:
    reader = FIELDS[name].read
    try:
        found = reader(context, owner) if reader else getattr(alone(owner) if isinstance(owner, Term) else owner, name)
    except (AttributeError, TypeError):
        found = None
    if found is None:
        raise NoAnswer(f"{shown(owner)} has no `{name}`")
    return found
