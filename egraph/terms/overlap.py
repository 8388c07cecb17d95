"""The run-time test that two memrefs share no byte, and the memrefs of the code that runs once it has passed.

The test is one term, so that no value rule takes it apart. Elaboration spells it in ops, and the encoder reads these
back. No op carries the fact: `memref.distinct_objects` would tell LLVM that the two are separate allocations, which is
false of two parts of one buffer.
"""

from __future__ import annotations

from functools import partial, reduce
from typing import TypeGuard

from eqopt.egraph.terms import Name, OpShape, Pure, Term, Terms, signed
from eqopt.egraph.terms.heads import global_name, name_of, term_for
from eqopt.frontend.dialects.memref_views import offset_and_strides
from eqopt.frontend.ir.types import I1, INDEX, MemRefType, VectorType, bit_width

DISJOINT = "overlap.disjoint"  # of two memrefs
TESTED = "overlap.tested"  # a memref, then a condition that holds wherever this term is accessed
_POINTER = "memref.extract_aligned_pointer_as_index"
_BYTES = {1: 1, 8: 1, 16: 2, 32: 4, 64: 8}  # by width; how much other elements take depends on the target
# Views whose elements are among those of their source.
_WITHIN = frozenset(
    f"memref.{name}" for name in ("assume_alignment", "cast", "collapse_shape", "expand_shape", "subview", "transpose")
)


def whole(terms: Terms, memref: Term) -> Term | None:
    """The argument or global that has all the elements of a view, if its address range can be computed."""
    while isinstance(memref, Pure) and (name_of(memref.head) in _WITHIN or memref.head == TESTED):
        memref = memref.source
    # These are the same memref throughout a call, so one test holds for all that follows.
    is_fixed = memref.origin.is_argument if isinstance(memref, Name) else global_name(terms, memref) is not None
    type_ = memref.type
    if not is_fixed or not isinstance(type_, MemRefType) or terms.index_width != INDEX.width:
        return None
    is_scalar = not isinstance(type_.element, VectorType) and bit_width(type_.element) in _BYTES
    return memref if is_scalar and type_.space is None and offset_and_strides(type_) is not None else None


def is_tested(storage: object) -> TypeGuard[Pure]:
    return isinstance(storage, Pure) and storage.head == TESTED


def tested(terms: Terms, memref: Term, condition: Term) -> Term:
    """The same view, of a whole that carries the condition."""
    if isinstance(memref, Pure) and memref.operands:
        return terms.like(memref, (tested(terms, memref.source, condition), *memref.operands[1:]))
    return terms.op(TESTED, memref.type, memref, condition)


def conjuncts(condition: Term) -> list[Term]:
    found, pending, seen = [], [condition.plain], set()
    while pending:
        if (term := pending.pop()) in seen:
            continue
        seen.add(term)
        if term.head == "arith.andi":
            pending += [kid.plain for kid in reversed(term.kids)]
        else:
            found.append(term)
    return found


def tests_in(condition: Term) -> list[Term]:
    """Those that have passed if the condition is true."""
    return [each for each in conjuncts(condition) if each.head == DISJOINT]


def is_test(condition: Term) -> bool:
    return all(each.head == DISJOINT for each in conjuncts(condition))


def all_of(terms: Terms, tests: list[Term]) -> Term:
    return reduce(partial(terms.op, "arith.andi", I1), tests)


def spelled(terms: Terms, first: Term, second: Term) -> Term:
    """One range ends before the other starts. That of an empty memref may be any, as no answer is wrong for it."""
    (start, end), (other_start, other_end) = _range(terms, first), _range(terms, second)
    below = partial(terms.op, "arith.cmpi<ule>", I1)
    return terms.op("arith.ori", I1, below(end, other_start), below(other_end, start))


def recognized(terms: Terms, term: Term) -> Term:
    """The test, if the term spells one."""
    if term.head != "arith.ori" or any(kid.plain.head != "arith.cmpi<ule>" for kid in term.kids):
        return term
    starts = [kid.plain.kids[1].plain for kid in reversed(term.kids)]
    pointers = [start.kids[0].plain if start.head == "arith.addi" else start for start in starts]
    memrefs = [
        each.kids[0] for each in pointers if each.head == _POINTER and whole(terms, each.kids[0]) is each.kids[0]
    ]
    if len(memrefs) == 2 and _is_spelled(term, spelled(terms, *memrefs)):
        return terms.op(DISJOINT, I1, *memrefs)
    return term


def _is_spelled(term: Term, wanted: Term) -> bool:
    term = term.plain
    alike = (term.head, term.flags, term.type, len(term.kids)) == (
        wanted.head,
        wanted.flags,
        wanted.type,
        len(wanted.kids),
    )
    return term is wanted or (alike and bool(term.kids) and all(map(_is_spelled, term.kids, wanted.kids)))


def _range(terms: Terms, memref: Term) -> tuple[Term, Term]:
    """The lowest address of an element, and that just past the highest."""
    type_, count = memref.type, partial(_computed, terms)
    assert isinstance(type_, MemRefType) and type_.shape is not None
    sizes = [
        terms.op("memref.dim", INDEX, memref, terms.index(axis)) if size is None else terms.index(size)
        for axis, size in enumerate(type_.shape)
    ]
    if type_.layout is None:
        low, high = terms.index(0), reduce(partial(count, "muli"), sizes, terms.index(1))
    else:
        low, *strides = _layout(terms, memref, type_)
        high = count("addi", low, 1)
        for size, stride in zip(sizes, strides, strict=True):
            reach, known = count("muli", count("addi", size, -1), stride), signed(stride)
            if known is None:
                low = count("addi", low, terms.op("arith.minsi", INDEX, reach, terms.index(0)))
                high = count("addi", high, terms.op("arith.maxsi", INDEX, reach, terms.index(0)))
            elif known < 0:
                low = count("addi", low, reach)
            else:
                high = count("addi", high, reach)
    pointer, size_in_bytes = terms.op(_POINTER, INDEX, memref), _BYTES[bit_width(type_.element) or 0]
    start, end = (count("addi", pointer, count("muli", each, size_in_bytes)) for each in (low, high))
    return start, end


def _layout(terms: Terms, memref: Term, type_: MemRefType) -> list[Term]:
    """The offset, then the strides."""
    rank = len(type_.shape or ())
    types = (MemRefType((), type_.element), *[INDEX] * (1 + 2 * rank))
    results = zip((1, *range(2 + rank, 2 + 2 * rank)), offset_and_strides(type_) or (), strict=True)
    return [
        term_for(terms, OpShape("memref.extract_strided_metadata", (), (), types, result), [memref])
        if known is None
        else terms.index(known)
        for result, known in results
    ]


def _computed(terms: Terms, name: str, left: Term, right: Term | int) -> Term:
    """A sum or product, folded as far as it goes. It wraps, and so is never poison."""
    (other,), neutral = terms.indices([right]), int(name == "muli")
    a, b = signed(left), signed(other)
    if a is not None and b is not None:
        return terms.index(a * b if name == "muli" else a + b)
    if neutral in (a, b):
        return other if a == neutral else left
    return terms.op(f"arith.{name}", INDEX, *((other, left) if a is not None else (left, other)))
