"""Cells and buffers."""

from __future__ import annotations

from eqopt.egraph import loops
from eqopt.egraph.dependence import Side, conflict
from eqopt.egraph.describe import describe
from eqopt.egraph.effects import Access
from eqopt.egraph.formulas import at_most
from eqopt.egraph.solver import Instance, System
from eqopt.egraph.terms import Term, statements
from eqopt.rules.functions.code import refusal, side, top_level
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, Values, function


def cell_of(access: Term) -> Values:
    """The memref and subscripts of a load or store."""
    return access.kids[1].kids[access.head == "store" :]


def _access(statement: Term) -> Term:
    if statement.head not in ("load", "store"):
        raise NoAnswer(f"{describe(statement)} is neither a load nor a store")
    return statement


def _spares(context: Context, code: Term, access: Term, *, reads: bool, writes: bool) -> Truth:
    (cell,) = context.effects.of(_access(access)).accesses
    unknown = context.effects.of(code).unknown
    if unknown is not None and not context.effects.is_thread_local(cell.storage):
        return No(lambda: f"{describe(unknown)} has unknown effects")

    def matters(other: Access, _: Access) -> bool:
        return writes if other.writes else reads

    # Within a loop the cell's own subscripts vary too.
    theirs = side(context, code)
    return refusal(conflict(context.effects, theirs, Side([cell], theirs.local), None, matters))


@function("code code -> truth")
def never_writes(context: Context, code: Term, access: Term) -> Truth:
    """The code cannot write the cell of this load or store."""
    return _spares(context, code, access, reads=False, writes=True)


@function("code code -> truth")
def never_reads(context: Context, code: Term, access: Term) -> Truth:
    """The code cannot read the cell of this load or store."""
    return _spares(context, code, access, reads=True, writes=False)


@function("code code -> truth")
def never_touches(context: Context, code: Term, access: Term) -> Truth:
    """The code can neither read nor write the cell of this load or store."""
    return _spares(context, code, access, reads=True, writes=True)


@function("value -> truth")
def is_dead(context: Context, memref: Term) -> Truth:
    """The function allocates this buffer, never reads it, and lets nothing else reach it."""
    buffer = context.effects.buffer(context.effects.storage(memref))
    if buffer is None:
        return No(lambda: f"{describe(memref)} is not allocated here")
    return not (buffer.read or buffer.escapes) or No(lambda: f"{describe(memref)} is read, or passed on")


@function("code -> list")
def loads(context: Context, code: Term) -> Values:
    """The loads among the statements; not those in inner loops or branches."""
    return tuple(statement for statement in top_level(code) if statement.head == "load")


@function("code -> list")
def stores(context: Context, code: Term) -> Values:
    """The stores among the statements; not those in inner loops or branches."""
    return tuple(statement for statement in top_level(code) if statement.head == "store")


@function("code -> list")
def cell(context: Context, access: Term) -> Values:
    """The memref of a load or store, then its subscripts."""
    return cell_of(_access(access))


@function("code -> value")
def stored(context: Context, access: Term) -> Term:
    """The value that a store writes or a load gives."""
    return _access(access).kids[1 if access.head == "store" else 3].kids[0]


@function("code code -> code")
def same_cell(context: Context, code: Term, access: Term) -> Term:
    """The loads and stores among the statements that spell their cell as this one does."""
    wanted = cell_of(_access(access))
    return context.terms.sequence([s for s in top_level(code) if s.head in ("load", "store") and cell_of(s) == wanted])


@function("code code value -> code")
def in_register(context: Context, code: Term, accesses: Term, start: Term) -> Term:
    """The code with these loads and stores of one cell gone: each load gives `start`, or the last value stored."""
    terms, chosen, result = context.terms, set(top_level(accesses)), []
    for statement in top_level(code):
        if statement not in chosen:
            result.append(statement)
        elif _access(statement).head == "store":
            start = stored(context, statement)
        else:
            result.append(terms.make("Let", (statement.kids[3], terms.list([start]))))
    return terms.sequence(result)


@function("code code -> truth")
def reaches(context: Context, loop: Term, statement: Term) -> Truth:
    """Whenever the loop is entered, this statement of its body runs."""
    if loop.kind != "For" or not loops.is_steady(loop.kids[1]):
        return No(lambda: "the loop's counter may wrap")
    for earlier in statements(loop.kids[4]):
        if earlier is statement:
            break
        if unknown := context.effects.of(earlier).unknown:
            return No(lambda: f"{describe(unknown)} comes first, and may not return")
    here = Instance(System(index_wraps=True))
    if (end := loop.kids[1].kids[1]).kind == "In":
        here.assume([fact for fact in end.kids[0].kids if fact.head == "fact.true"])
    lower, upper = (here.number(bound) for bound in loop.kids[1].kids[:2])
    return here.system.solve(at_most(upper, lower)) is None or No(lambda: "the loop may run no iteration")
