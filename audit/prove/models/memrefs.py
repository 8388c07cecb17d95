"""Models of memref types, casts and buffers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import z3

from eqopt.audit.prove.logic.symbols import (
    FALSE,
    Expr,
    Many,
    Name,
    NameOf,
    Symbol,
    TypeOf,
    Value,
    both,
    either,
    equal,
    implies,
    is_count,
    lifted,
    negate,
    pick,
)
from eqopt.audit.prove.logic.theory import BOOL, INT, Theory
from eqopt.audit.prove.models import (
    memory,
    trusted,  # noqa: F401 (its models come first)
)
from eqopt.audit.prove.models.axioms import List, extends
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import Items
from eqopt.audit.prove.models.evaluate import Evaluator
from eqopt.audit.prove.models.match import PATTERNS

_sizes = z3.Datatype("Size")
_sizes.declare("dynamic")
_sizes.declare("static", ("number", INT))
SIZE = _sizes.create()  # an item of `.shape`

IS_MEMREF, _IS_RANKED = z3.Function("is memref", INT, BOOL), z3.Function("is ranked", INT, BOOL)
ELEMENT, _RANK = z3.Function("element type", INT, INT), z3.Function("rank", INT, INT)
_SIZE = z3.Function("size", INT, INT, SIZE)


def agree(first: Expr, second: Expr, axis: Expr) -> Expr:
    """What the verifier asks of the types of a copy, as far as this axis goes."""
    ours, theirs = _SIZE(first, axis), _SIZE(second, axis)
    sizes = implies(
        both(axis >= 0, axis < _RANK(first)), either(ours == SIZE.dynamic, theirs == SIZE.dynamic, ours == theirs)
    )
    shapes = implies(both(_IS_RANKED(first), _IS_RANKED(second)), _RANK(first) == _RANK(second), sizes)
    return both(ELEMENT(first) == ELEMENT(second), shapes)


def is_sized(memref: Value, axis: Expr) -> Expr:
    """True of every memref and axis: where the type has a size of 0, there is no element."""
    type_ = memref.type
    is_empty = both(_IS_RANKED(type_), axis >= 0, axis < _RANK(type_), _SIZE(type_, axis) == SIZE.static(0))
    return implies(both(is_empty, negate(memref.bad)), memory.CELLS(memref.term) == memory.NOTHING)


def _cast(theory: Theory, operands: list[Value], type_: Expr) -> tuple[Value, Expr]:
    """The same view under another type, or poison."""
    (source,) = operands
    theory.axioms.add("memref.cast")
    misfit = theory.fresh("does not fit", BOOL, [source.term])
    found = Value(source.term, type_, either(source.poison, misfit), source.traps, source.mentions)
    return found, both(IS_MEMREF(source.type), ELEMENT(source.type) == ELEMENT(type_))


PATTERNS["memref.cast"] = _cast


@extends(".element")
def _element(evaluator: Evaluator, type_: Symbol) -> Symbol:
    return TypeOf(ELEMENT(type_.term)) if isinstance(type_, TypeOf) else NotImplemented


@extends(".is_ranked")
def _is_ranked(evaluator: Evaluator, type_: Symbol) -> Symbol:
    return _IS_RANKED(type_.term) if isinstance(type_, TypeOf) else NotImplemented


@extends(".shape")
def _shape(evaluator: Evaluator, type_: Symbol) -> Symbol:
    def make() -> List:
        index, rank = evaluator.theory.index("axis"), _RANK(type_.term)
        evaluator.theory.know(rank >= 0)
        return (Many(index, both(index >= 0, index < rank), _SIZE(type_.term, index), rank),)

    return evaluator.theory.once(("shape", type_), make) if isinstance(type_, TypeOf) else NotImplemented


def _is_size(symbol: Symbol) -> bool:
    return bool(z3.is_expr(symbol) and symbol.sort() == SIZE)


def _as_size(symbol: Symbol) -> Expr:
    if isinstance(symbol, str) and symbol == "?":
        return SIZE.dynamic
    return SIZE.static(lifted(symbol)) if is_count(symbol) else symbol if _is_size(symbol) else None


@extends("==")
def _same_size(evaluator: Evaluator, left: Symbol, right: Symbol) -> Symbol:
    if isinstance(left, tuple) and isinstance(right, tuple) and any(isinstance(each, Buffer) for each in left):
        return NotImplemented if right else False
    ours, theirs = _as_size(left), _as_size(right)
    return (
        NotImplemented if ours is None or theirs is None or not (_is_size(left) or _is_size(right)) else ours == theirs
    )


@extends("without")
def _without_size(evaluator: Evaluator, whole: Symbol, part: Symbol) -> Symbol:
    """A list of sizes is shorter without one just if it holds that."""
    theory, parts = evaluator.theory, part if isinstance(part, tuple) else (part,)
    if not isinstance(whole, tuple) or len(parts) != 1 or (unwanted := _as_size(parts[0])) is None:
        return NotImplemented
    if not whole or not all(_is_size(getattr(each, "item", each)) for each in whole):
        return NotImplemented

    def thinned(run: Many) -> Many:
        size, witness = theory.static("length", INT, run, unwanted), theory.static("holds at", INT, run, unwanted)
        is_it = both(run.member, run.item == unwanted)
        theory.know(size >= 0, size <= run.length, implies(is_it, size < run.length))
        theory.know(implies(size < run.length, z3.substitute(is_it, (run.index, witness))))
        theory.indices[run.index].append(witness)
        return Many(run.index, both(run.member, run.item != unwanted), run.item, size)

    kept = [each for each in whole if isinstance(each, Many) or evaluator.cases.decide(each != unwanted)]
    return tuple(
        theory.once(("without", each, unwanted), lambda: thinned(each)) if isinstance(each, Many) else each  # noqa: B023
        for each in kept
    )


@dataclass(frozen=True, eq=False)
class Buffer:
    """The item of `.allocation`."""

    memref: Value
    is_allocated: Expr
    is_read: Expr
    escapes: Expr
    is_shared: Expr


@extends(".allocation")
def _allocation(evaluator: Evaluator, memref: Symbol) -> Symbol:
    def make() -> Buffer:
        found = Buffer(
            memref, *(theory.fresh(word, BOOL) for word in ("is allocated here", "is read", "escapes", "is shared"))
        )
        theory.records.setdefault(".allocation", []).append((found,))
        theory.axioms.add(".allocation")
        return found

    theory = evaluator.theory
    if not isinstance(memref, Value) or memref.indices:
        return NotImplemented
    buffer = theory.once(("allocation", memref), make)
    return (buffer,) if evaluator.cases.decide(buffer.is_allocated) else ()


for _name in ("is_read", "escapes", "is_shared"):
    extends(f".{_name}")(
        lambda _, owner, name=_name: getattr(owner, name) if isinstance(owner, Buffer) else NotImplemented
    )


def dead_bytes(theory: Theory) -> Expr:
    """Those that no code reads and no observer sees."""
    found = memory.NOTHING
    for (buffer,) in theory.records.get(".allocation", []):
        is_dead = both(buffer.is_allocated, negate(either(buffer.is_read, buffer.escapes, buffer.memref.bad)))
        found = memory.union(found, pick(is_dead, memory.CELLS(buffer.memref.term), memory.NOTHING))
    return found


@extends("==")
def _is_alloca(evaluator: Evaluator, left: Symbol, right: Symbol) -> Symbol:
    memref = left.subject if isinstance(left, NameOf) else None
    if not isinstance(memref, Value) or memref.indices or not isinstance(right, str) or right != "memref.alloca":
        return NotImplemented
    evaluator.theory.axioms.add("memref.alloca")
    found = evaluator.theory.static("is alloca", BOOL, memref)
    evaluator.theory.records.setdefault("memref.alloca", []).append((found, memref))
    return found


def is_scalar(theory: Theory, location: Items) -> Expr:
    """It is all of a buffer on this thread's stack. That can always be used, and only as one whole element."""
    memref, *subscripts = location
    on_stack = [found for found, each in theory.records.get("memref.alloca", []) if each is memref]
    buffers = [each for (each,) in theory.records.get(".allocation", []) if each.memref is memref]
    is_own = [both(each.is_allocated, negate(each.is_shared)) for each in buffers]
    return both(either(*on_stack), either(*is_own), equal(length(subscripts), 0))


def is_no_alloca(theory: Theory, names: Iterable[Name]) -> Expr:
    """True of the names that a loop binds: what `memref.alloca` gives is a name, and none of these."""
    pairs = product(theory.records.get("memref.alloca", []), names)
    return both(
        *(implies(found, negate(either(each.mentions.get(name, FALSE), each.bad))) for (found, each), name in pairs)
    )
