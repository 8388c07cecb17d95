"""Producers: nests that fill a buffer, one cell per iteration."""

from __future__ import annotations

from eqopt.egraph import loops
from eqopt.egraph.dependence import conflict
from eqopt.egraph.describe import describe
from eqopt.egraph.formulas import ONE, Undecided, at_most, combine, equal, negation
from eqopt.egraph.solver import System
from eqopt.egraph.subscripts import AtAccess
from eqopt.egraph.substitute import Substitution
from eqopt.egraph.terms import Origin, Term, defined, nested, signed, source_of, statements
from eqopt.rules.functions.code import refusal, side, top_level
from eqopt.rules.functions.memory import cell_of
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, Values, function


def _nest(loop: Term) -> list[Term]:
    nest = [loop]
    while len(body := list(statements(nest[-1].kids[4]))) == 1 and body[0].kind == "For":
        nest.append(body[0])
    if any(each.kids[2].kids for each in nest):
        raise NoAnswer("the producer carries values")
    return nest


@function("code -> code")
def innermost(context: Context, loop: Term) -> Term:
    """The body of a perfect nest that carries no values."""
    if loop.kind != "For":
        raise NoAnswer(f"{describe(loop)} is not a loop")
    return _nest(loop)[-1].kids[4]


@function("code code -> truth")
def fills(context: Context, loop: Term, store: Term) -> Truth:
    """The store's subscripts are the counters of the perfect nest, each once, and it is the nest's only write.

    An allocation counts as a write, and the buffer's layout must give each iteration a cell of its own.
    """
    counters = [each.kids[0] for each in _nest(loop)]
    subscripts = cell_of(store)[1:]
    if len(subscripts) != len(counters) or set(subscripts) != set(counters):
        return No(lambda: "the subscripts are not the loops' counters")
    if context.effects.of(store).accesses[0].subscripts is None:
        return No(lambda: f"the cells of {describe(cell_of(store)[0])} may overlap")
    if maker := next((each for each in nested(loop) if context.effects.allocates(each)), None):
        return No(lambda: f"{describe(maker)} makes a new buffer each time")
    other = next((a for a in context.effects.of(loop).accesses if a.writes and a.statement is not store), None)
    return other is None or No(lambda: f"{describe(other.statement)} writes too")


@function("code code -> truth")
def only_feeds(context: Context, store: Term, later: Term) -> Truth:
    """The store fills a temporary whose only other accesses are plain loads in the later code."""
    memref = cell_of(store)[0]
    buffer = context.effects.buffer(memref)
    if buffer is None or buffer.escapes or buffer.viewed:
        return No(lambda: f"{describe(memref)} is not a temporary that only this function sees")
    others = buffer.accesses - {source_of(store), *(source_of(load) for load in _loads(later, memref))}
    return not others or No(lambda: f"{describe(memref)} has other accesses")


def _loads(code: Term, memref: Term) -> list[Term]:
    return [each for each in nested(code) if each.head == "load" and cell_of(each)[0] is memref]


@function("code code -> code")
def consumers(context: Context, store: Term, later: Term) -> Term:
    """The later statements, up to the last that loads from the store's buffer."""
    memref, items = cell_of(store)[0], top_level(later)
    last = max((position for position, each in enumerate(items) if _loads(each, memref)), default=None)
    if last is None:
        raise NoAnswer(f"nothing reads {describe(memref)}")
    return context.terms.sequence(items[: last + 1])


@function("code code -> truth")
def inputs_kept(context: Context, producer: Term, later: Term) -> Truth:
    """The later code writes no cell that the producer reads."""
    sides = side(context, producer), side(context, later)
    return refusal(conflict(context.effects, *sides, None, lambda read, write: write.writes and not read.writes))


@function("code code code -> truth")
def covers(context: Context, loop: Term, store: Term, later: Term) -> Truth:
    """Each cell that the later code loads from the store's buffer is one that the nest wrote."""
    memref, *counters = cell_of(store)
    for access in context.effects.of(later).accesses:
        if access.memref is not memref or access.statement.head != "load":
            continue
        here = AtAccess(System(index_wraps=False))
        here.assume([fact for fact in access.facts if fact.head == "fact.in"])
        at = Substitution(context.terms, dict(zip(counters, cell_of(access.statement)[1:], strict=True)))
        inside = []
        for each in _nest(loop):
            step = signed(each.kids[1].kids[2])
            if step is None or step <= 0 or not loops.is_steady(each.kids[1]):
                raise Undecided("the producer's step is not a known constant")
            counter = here.subscript(at.apply(each.kids[0]))
            lower, upper = (here.number(at.apply(bound)) for bound in each.kids[1].kids[:2])
            left_over = combine((counter, 1), (lower, -1), (here.system.variable(), -step))
            here.system.constraints += [at_most({}, left_over), at_most(left_over, {ONE: step}, 1)]
            inside += [at_most(lower, counter), at_most(counter, upper, 1), equal(left_over, {})]
        if here.system.solve(negation(("and", *inside))) is not None:
            return No(lambda: f"{describe(access.statement)} may read a cell that the nest left alone")  # noqa: B023
    return True


@function("code code code -> truth")
def within_tolerance(context: Context, loop: Term, store: Term, later: Term) -> Truth:
    """Recomputing each loaded cell adds no more work than `--compute-tolerance` allows. Work counts ops run."""
    terms, memref = context.terms, cell_of(store)[0]

    def runs(facts: Values) -> float:
        total = 1.0
        for fact in facts:
            total *= loops.likely_trips(terms, fact.kids[1]) if fact.head == "fact.in" else 1
        return total

    def work(code: Term, times: float) -> float:
        total = 0.0
        for statement in top_level(code):
            if statement.kind == "For":
                total += work(statement.kids[4], times * loops.likely_trips(terms, statement.kids[1]))
            else:
                total += times * _ops(statement)
        return total

    loaded = sum(runs(a.facts) for a in context.effects.of(later).accesses if a.memref is memref and not a.writes)
    produced = work(loop, 1)
    extra = (work(innermost(context, loop), loaded) - produced) / max(produced + work(later, 1), 1)
    return extra <= context.program.assumptions.compute_tolerance or No(lambda: f"it adds {extra:.0%} more work")


def _ops(statement: Term) -> int:
    seen, pending = set(), [statement]
    while pending:
        term = pending.pop().plain
        if term not in seen and (term.sort != "Val" or (term.kind == "Op" and term.weight > 1)):
            seen.add(term)
            pending.extend(term.kids)
    return sum(term.kind in ("Op", "Do") for term in seen)


@function("code list code value -> code")
def computed_on_demand(context: Context, code: Term, cell: Values, recipe: Term, value: Term) -> Term:
    """The code with each load from the memref `cell[0]` replaced by a copy of the recipe, which gives the value.

    In each copy the names `cell[1]`, `cell[2]` and so on stand for that load's subscripts.
    """
    terms, local = context.terms, defined(recipe)
    # `only_feeds` counts loads by their ops, so one copy among several must not pass for the original.
    sources = {each.kids[0]: source_of(each) for each in nested(recipe) if each.head == "load"}
    tags = {tag: terms.name(tag.type, Origin(op.clone())) for tag, op in sources.items() if op}

    def rewritten(term: Term) -> list[Term]:
        if term.head == "load" and cell_of(term)[0] is cell[0]:
            copy = Substitution(terms, tags | dict(zip(cell[1:], cell_of(term)[1:], strict=True)), local)
            return [*statements(copy.apply(recipe)), terms.make("Let", (term.kids[3], terms.list([copy.apply(value)])))]
        return [terms.like(term, tuple([sequence(kid) if kid.sort == "Seq" else kid for kid in term.kids]))]

    def sequence(term: Term) -> Term:
        return terms.sequence([new for old in statements(term) for new in rewritten(old)])

    return sequence(code)
