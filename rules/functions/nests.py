"""The parts of loop nests, for rules that cut them up."""

from __future__ import annotations

from itertools import islice

from eqopt.egraph import linear, loops
from eqopt.egraph.describe import describe
from eqopt.egraph.terms import UNIT, Term, defined, mentioned, nested, signed, statements
from eqopt.frontend.types import I1, INDEX, MemRefType
from eqopt.rules.functions.code import top_level
from eqopt.rules.functions.memory import cell_of
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, Values, function

NEAR = 8  # statements
SHORT = 8  # a loop with fewer iterations is unrolled by the compiler
MOST_TO_SPLIT = 3  # stores in a body without loops; each cut is tried with every other


def _loop(code: Term) -> Term:
    if [each.kind for each in top_level(code)] != ["For"]:
        raise NoAnswer(f"{describe(code)} is no loop")
    return top_level(code)[0]


def _place(code: Term, statement: Term) -> tuple[list[Term], int]:
    found = top_level(code)
    if statement not in found:
        raise NoAnswer(f"{describe(statement)} is not among the statements")
    return found, found.index(statement)


@function("code code -> truth")
def is_seam(context: Context, first: Term, second: Term) -> Truth:
    """The two parts meet at a loop, or hold few stores and no loop."""
    ours, theirs = top_level(first), top_level(second)
    if any(each.kind == "For" for each in ours + theirs):
        return any(each.kind == "For" for each in ours[-1:] + theirs[:1]) or No(lambda: "the cut is not next to a loop")
    count = sum(each.head == "store" for each in ours + theirs)
    return count <= MOST_TO_SPLIT or No(lambda: f"the body has over {MOST_TO_SPLIT} stores")


@function("code code -> code")
def ahead_of(context: Context, code: Term, statement: Term) -> Term:
    """The statements before this one."""
    found, position = _place(code, statement)
    return context.terms.sequence(found[:position])


@function("code code -> code")
def behind(context: Context, code: Term, statement: Term) -> Term:
    """The statements after this one."""
    found, position = _place(code, statement)
    return context.terms.sequence(found[position + 1 :])


@function("code value -> list")
def growing_loops(context: Context, code: Term, counter: Term) -> Values:
    """The first loop among the statements, if it counts in ones from a fixed start to this counter plus an invariant.

    The list is empty otherwise, and if that loop holds loops.
    """

    def grows(loop: Term) -> bool:
        lower, upper, step = loop.kids[1].kids
        if counter.type != INDEX or upper.type != INDEX or signed(step) != 1 or loop.kids[1].flags:
            return False
        fixed = not mentioned(context.terms.list([lower, linear.add(context.terms, upper, counter, -1)]), [counter])
        return fixed and not (loop.kids[1].traps or loops.inner_loops(loop.kids[4]))

    return tuple(filter(grows, [each for each in top_level(code) if each.kind == "For"][:1]))


@function("code -> value")
def counter_of(context: Context, loop: Term) -> Term:
    """A loop's counter."""
    return _loop(loop).kids[0]


@function("code -> range")
def range_of(context: Context, loop: Term) -> Term:
    """A loop's range."""
    return _loop(loop).kids[1]


@function("code -> list")
def inits_of(context: Context, loop: Term) -> Values:
    """What a loop's carried values start from."""
    return _loop(loop).kids[3].kids


@function("code -> list")
def results_of(context: Context, loop: Term) -> Values:
    """The results of a loop, or of another op."""
    return (loop if loop.kind == "Do" else _loop(loop)).kids[-1].kids


@function("code range list -> code")
def over(context: Context, loop: Term, range_: Term, inits: Values) -> Term:
    """The same loop over another range, from other inits."""
    counter, _, carried, _, *rest = (loop := _loop(loop)).kids
    if [each.type for each in (range_.kids[0], *inits)] != [each.type for each in (counter, *carried.kids)]:
        raise NoAnswer("the types are not those of the loop")
    return context.terms.like(loop, (counter, range_, carried, context.terms.list(inits), *rest))


@function("range value -> range")
def starting_at(context: Context, range_: Term, start: Term) -> Term:
    """What is left of a range that counts in ones, from this value on."""
    lower, upper, step = range_.kids
    if signed(step) != 1 or not lower.type == start.type == INDEX or range_.flags:
        raise NoAnswer("the loop must count an index in steps of 1")
    gap = loops.interval(linear.add(context.terms, start, lower, -1))
    start = start if gap and gap[0] >= 0 else linear.extreme(context.terms, "affine.max", [lower, start])
    return loops.make_range(context.terms, start, upper, step)


@function("range -> value")
def not_empty(context: Context, range_: Term) -> Term:
    """The condition on which the range has an iteration."""
    predicate = "ult" if range_.flags == loops.UNSIGNED else "slt"
    return context.terms.op(f"arith.cmpi<{predicate}>", I1, *range_.kids[:2])


@function("range value -> range")
def given(context: Context, range_: Term, condition: Term) -> Term:
    """The same range, for a loop that stands directly under an `if` on this condition. `reaches` relies on it."""
    terms, (lower, upper, step) = context.terms, range_.kids
    facts = terms.list([terms.op("fact.true", UNIT, condition)])
    return terms.like(range_, (lower, terms.within(facts, upper), step))


def _still_and_moving(context: Context, loop: Term) -> list[tuple[Term, Term]]:
    """Accesses to one memref, one of them a store: the first ignores the loop's counter, and the second does not."""
    loop = _loop(loop)
    accesses = [each for each in nested(loop) if each.head in ("load", "store")]
    moving = [each for each in accesses if mentioned(context.terms.list(cell_of(each)), loop.kids[:1])]
    still = [each for each in accesses if each not in moving]
    return [(a, b) for a in still for b in moving if cell_of(a)[0] is cell_of(b)[0] and "store" in (a.head, b.head)]


@function("code -> truth")
def shares_buffer(context: Context, loop: Term) -> Truth:
    """The loop holds none, keeps to one cell of a memref while it walks through others, and writes either."""
    innermost = not loops.inner_loops(_loop(loop).kids[4])
    return bool(innermost and _still_and_moving(context, loop)) or No(
        lambda: "no fixed cell shares a buffer with a moving one"
    )


@function("code -> list")
def crossings(context: Context, loop: Term) -> Values:
    """Values of the counter, within its range, at which a store reaches a cell that each iteration loads."""
    terms, (counter, range_, *_) = context.terms, _loop(loop).kids
    lower, upper, _ = range_.kids
    found: dict[Term, None] = {}
    for read, write in _still_and_moving(context, loop):
        axes = [(a, b) for a, b in zip(cell_of(read), cell_of(write), strict=True) if a is not b]
        if write.head == "store" and len(axes) == 1 and counter.type == INDEX:
            at = linear.total(terms, [(axes[0][0], 1), (axes[0][1], -1), (counter, 1)])
            before, after = (loops.interval(linear.add(terms, a, b, -1)) for a, b in ((at, lower), (upper, at)))
            if before and after and before[0] >= 0 and after[0] > 0 and not mentioned(at, defined(loop)):
                found[at] = None
    return tuple(found)


@function("code -> list")
def scalar_stores(context: Context, code: Term) -> Values:
    """The stores among the statements to a memref of rank 0 on the function's stack. Such a cell always exists.

    Those that the iterations of a parallel loop share are left out, as one more access could be a race.
    """

    def is_scalar(memref: Term, *subscripts: Term) -> bool:
        maker = memref.origin.op if memref.kind == "Name" else None
        is_shared = (buffer := context.effects.buffer(memref)) is None or buffer.shared
        return maker is not None and maker.name == "memref.alloca" and not subscripts and not is_shared

    return tuple(each for each in top_level(code) if each.head == "store" and is_scalar(*cell_of(each)))


@function("code value -> list")
def result_stores(context: Context, code: Term, value: Term) -> Values:
    """The stores to an array, among the first few statements, of something computed from this value."""
    near = [each for each in islice(statements(code), NEAR) if each.head == "store" and len(cell_of(each)) > 1]
    return tuple(each for each in near if mentioned(each.kids[1].kids[0], [value]))


@function("code value -> list")
def cell_for(context: Context, access: Term, value: Term) -> Values:
    """As `cell`, where the cell can hold this value."""
    type_ = cell_of(access)[0].type if access.head in ("load", "store") else None
    if not isinstance(type_, MemRefType) or type_.element != value.type:
        raise NoAnswer(f"the cell of {describe(access)} cannot hold a {value.type}")
    return cell_of(access)


@function("code -> truth")
def has_recurrence(context: Context, loop: Term) -> Truth:
    """The loop loads the cell next to one that it stores, in the direction in which it walks."""
    counter, *_, body, _, _ = _loop(loop).kids
    accesses = [each for each in top_level(body) if each.head in ("load", "store")]

    def neighbours(read: Term, write: Term) -> bool:
        axes = [(a, b) for a, b in zip(cell_of(read), cell_of(write), strict=False) if a is not b]
        if len(axes) != 1 or cell_of(read)[0] is not cell_of(write)[0]:
            return False
        (atoms, offset), (same, other) = (linear.subscript_parts(subscript) for subscript in axes[0])
        return atoms == same and atoms.get(counter) == other - offset

    found = any(neighbours(a, b) for b in accesses if b.head == "store" for a in accesses if a.head == "load")
    return found or No(lambda: "no iteration loads what the one before it stored")


@function("code value -> truth")
def jam_may_pay(context: Context, body: Term, counter: Term) -> Truth:
    """Copies of the body, for several values of the counter, could share a cell or overlap their chains.

    Nests are jammed from the inside out, so a loop two levels up waits until the one below it is jammed.
    """
    inner = [loop for loop in loops.inner_loops(body) if not _is_short(loop)]
    for loop in inner:
        if "copying" not in loop.kids[0].origin.made_by and any(
            each is not loop and each in inner for each in nested(loop)
        ):
            return No(lambda: f"{describe(loop)} holds loops, and is not jammed itself")  # noqa: B023
    for loop in inner:
        cells = [context.terms.list(cell_of(each)) for each in nested(loop) if each.head in ("load", "store")]
        if loop.kids[2].kids or not all(
            mentioned(cell, [counter]) and mentioned(cell, loop.kids[:1]) for cell in cells
        ):
            return True
        rows = {(cell.kids[0], cell.kids[1:-1]) for cell in cells}
        if len(rows) > len({memref for memref, _ in rows}) or has_recurrence(context, loop):
            return True
        across = [bool(mentioned(context.terms.list(cell.kids[1:-1]), loop.kids[:1])) for cell in cells]
        if any(across) and not all(across):  # no order of the loops suits every access
            return True
    return No(lambda: "the copies would have nothing in common")


def _is_short(loop: Term) -> bool:
    trips = loops.constant_trips(loop.kids[1])
    return trips is not None and trips < SHORT


@function("code -> code")
def fixed_loads(context: Context, loop: Term) -> Term:
    """The loads of a loop's body whose cell is invariant, and is not one that the body plainly stores to."""
    body = top_level(_loop(loop).kids[4])
    written, names = {cell_of(each) for each in body if each.head == "store"}, defined(loop)
    cells = [(each, context.terms.list(cell_of(each))) for each in body if each.head == "load"]
    fixed = [each for each, cell in cells if not (cell.kids in written or cell.traps or mentioned(cell, names))]
    return context.terms.sequence(fixed)


@function("code value value -> truth")
def in_memory_order(context: Context, body: Term, outer: Term, inner: Term) -> Truth:
    """Every load and store has the first counter on earlier axes than the second, and has both."""
    for access in (each for each in nested(body) if each.head in ("load", "store")):
        subscripts = list(enumerate(cell_of(access)[1:]))
        first, second = ([axis for axis, each in subscripts if mentioned(each, [name])] for name in (outer, inner))
        if not (first and second and max(first) < min(second)):
            return No(lambda: f"{describe(access)} does not follow the loops")  # noqa: B023
    return True
