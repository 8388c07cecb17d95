"""The iterations of a loop, run at once: statement by statement, as scalar copies or as the lanes of vectors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from eqopt.egraph.terms import (
    UNIT,
    Const,
    Do,
    For,
    If,
    Let,
    Load,
    MemoryAccess,
    Name,
    Origin,
    Pin,
    Range,
    Term,
    Terms,
    Values,
    linear,
    loops,
    mentioned,
    shaped,
    source_of,
    statements,
)
from eqopt.egraph.terms.describe import describe
from eqopt.egraph.terms.substitute import Substitution
from eqopt.frontend.interfaces import ELEMENTWISE
from eqopt.frontend.ir.attributes import StridedAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import F32, F64, I1, IntegerType, MemRefType, Type, VectorType

# A vector of these lies in memory as a run of them does, and its ops round as the scalar ones do.
_STORED = frozenset([F32, F64, *map(IntegerType, (8, 16, 32, 64))])
_MATH = ("math.absf", "math.fma", "math.sqrt")  # the others are calls, one for each lane
_ARITHMETIC = frozenset(name for name, info in ELEMENTWISE.items() if name.startswith("arith.") or name in _MATH)


class Irregular(Exception):
    """The iterations do not do alike. The argument says how."""


@dataclass
class Copy:
    """One iteration, or several that follow each other. `start` is the induction variable of the first."""

    terms: Terms
    induction: Term
    start: Term
    known: dict[Term, Term] = field(default_factory=dict)  # what stands for each name and op of the body

    def fork(self) -> Copy:
        return replace(self, known=dict(self.known))

    def value(self, term: Term) -> Term:
        term = term.plain
        if term not in self.known:
            self.known[term] = self._counter() if term is self.induction else self._op(term) if term.kids else term
        return self.known[term]

    def _counter(self) -> Term:
        return self.start

    def _op(self, op: Term) -> Term:
        return linear.rebuild(self.terms, op, [self.value(kid) for kid in op.kids])

    def whole(self, term: Term) -> Term:
        """With a lane for each iteration, even if all are alike."""
        return self.value(term)

    def type(self, scalar: Type) -> Type:
        return scalar

    def bind(self, names: Values) -> Values:
        new = tuple([self.terms.name(self.type(name.type), name.origin, name.weight) for name in names])
        self.known.update(zip(names, new, strict=True))
        return new

    def restate(self, statement: Do) -> Do:
        """A load or store, with no results yet."""
        return self.terms.replace(statement, operands=map(self.value, statement.operands))


@dataclass
class Lanes(Copy):
    """A value that differs between the lanes is a vector, and any other stays a scalar."""

    count: int = 2
    mask: Term | None = None  # the lanes that stand for an iteration, if not all do

    def _counter(self) -> Term:
        raise Irregular(f"{describe(self.induction)} does more than pick neighbouring elements")

    def _op(self, op: Term) -> Term:
        if all([self.value(kid).type == kid.type for kid in op.kids]):  # noqa: C419
            return super()._op(op)
        name = op.head.partition("<")[0]
        if name not in _ARITHMETIC or len(ELEMENTWISE[name].result_slots) != 1 or op.traps:
            raise Irregular(f"{describe(op)} has no form on vectors")
        return self.terms.op(op.head, self.type(op.type), *map(self.whole, op.kids), flags=op.flags)

    def whole(self, term: Term) -> Term:
        value, type_ = self.value(term), self.type(term.type)
        if isinstance(value, Const):
            return self.terms.constant(value.bits, type_)
        return value if value.type == type_ else shaped.op(self.terms, "vector.broadcast", type_, [value])

    def type(self, scalar: Type) -> Type:
        if scalar not in _STORED and scalar != I1:
            raise Irregular(f"there are no lanes of {scalar}")
        return VectorType((self.count,), scalar)

    def restate(self, statement: Do) -> Do:
        assert isinstance(statement, MemoryAccess)
        if isinstance(statement, Load) and not any(mentioned(x, [self.induction]) for x in statement.location):
            return super().restate(statement)  # an index is never a vector, and so is the same in all lanes
        terms, place, mask = self.terms, self._first_element(statement), [self.mask] if self.mask else []
        if isinstance(statement, Load):
            operands = [*place, *mask, *[terms.constant((0,), self.type(statement.value.type)) for _ in mask]]
        else:
            value = self.whole(statement.value)
            operands = [*place, *mask, value] if mask else [value, *place]
        op = Op(f"vector.{'masked' if mask else ''}{statement.head}")
        if source := source_of(statement):
            op.attributes, op.location, op.position = source.attributes, source.location, source.position
        tag = terms.name(UNIT, Origin(op))
        return terms.new(Do, op.name, tag=tag, operands=operands, regions=terms.nil, results=())

    def _first_element(self, access: MemoryAccess) -> list[Term]:
        type_, (*row, column) = access.memref.type, access.location
        assert isinstance(type_, MemRefType)
        atoms = dict(linear.subscript_parts(column).coefficients)
        is_dense = type_.layout is None or (isinstance(type_.layout, StridedAttr) and type_.layout.strides[-1:] == (1,))
        is_run = atoms.pop(self.induction, 0) == 1 and not any(mentioned(x, [self.induction]) for x in (*row, *atoms))
        if not (is_run and is_dense and type_.element in _STORED):
            raise Irregular(f"{describe(access)} does not walk along a row")
        first = Substitution(self.terms, {self.induction: self.start}).apply(column.plain)
        return [self.value(each) for each in (*row, first)]


def most_trips(terms: Terms, range_: Range) -> int | None:
    """The trip count if it is known, or else a bound that a minimum in the upper bound puts on it."""
    lower, ends = range_.lower.plain, linear.flattened("affine.min", range_.upper.plain)
    counts = [loops.constant_trips(loops.make_range(terms, lower, end, range_.step, range_.flags)) for end in ends]
    return min([count for count in counts if count is not None], default=None)


def together(code: Term, copies: Sequence[Copy]) -> list[Term]:
    """Each statement for all the copies, and then the next. They share each loop and `if`, and equal loads."""
    return [new for statement in statements(code) for new in _statement(statement, copies)]


def _statement(statement: Term, copies: Sequence[Copy]) -> Iterable[Term]:
    terms = copies[0].terms
    match statement:
        case For():
            return [_loop(statement, copies)]
        case If():
            return [_branch(statement, copies)]
        case Pin():
            return dict.fromkeys([terms.replace(statement, value=copy.value(statement.value)) for copy in copies])
        case Let():
            for copy in copies:
                copy.known.update(zip(statement.results, [copy.value(x) for x in statement.values], strict=True))
            return []
        case Do() if isinstance(statement, MemoryAccess) or _is_of_vectors(statement, copies):
            return _access(statement, copies)
    raise Irregular(f"{describe(statement)} is no load, store, loop or `if`")


def _is_of_vectors(statement: Do, copies: Sequence[Copy]) -> bool:
    accesses = ("vector.load", "vector.store", "vector.maskedload", "vector.maskedstore")
    return statement.head in accesses and not any(isinstance(copy, Lanes) for copy in copies)


def _access(statement: Do, copies: Sequence[Copy]) -> list[Term]:
    made: dict[object, Do] = {}
    for number, copy in enumerate(copies):
        new, terms = copy.restate(statement), copy.terms
        key = (new.head, new.operands) if statement.results else number
        if key not in made:
            is_whole = new.head != statement.head
            results = [
                terms.name(copy.type(x.type) if is_whole else x.type, x.origin, x.weight) for x in statement.results
            ]
            made[key] = terms.replace(new, results=results)
        copy.known.update(zip(statement.results, made[key].results, strict=True))
    return list(made.values())


def _shared(value: Term, copies: Sequence[Copy]) -> Term:
    first, *others = dict.fromkeys([copy.value(value) for copy in copies])
    if others or first.type != value.type:
        raise Irregular(f"the iterations differ in {describe(value)}")
    return first


def _wholes(values: Values, copies: Sequence[Copy]) -> list[Term]:
    return [copy.whole(value) for copy in copies for value in values]


def _bound(names: Values, copies: Sequence[Copy]) -> list[Term]:
    return [name for copy in copies for name in copy.bind(names)]


def _loop(loop: For, copies: Sequence[Copy]) -> Term:
    terms, old, inner = copies[0].terms, loop.induction, [copy.fork() for copy in copies]
    assert isinstance(old, Name)
    induction = terms.name(old.type, replace(old.origin, made_by=old.origin.made_by | {"copying"}), old.weight)
    for copy in inner:
        copy.known[old] = induction
    range_, inits, carried = _shared(loop.range, copies), _wholes(loop.inits, copies), _bound(loop.carried, inner)
    body = terms.sequence(together(loop.body, inner))
    return terms.new(
        For, induction=induction, range=range_, carried=carried, inits=inits,
        body=body, yields=_wholes(loop.yields, inner), results=_bound(loop.results, copies),
    )  # fmt: skip


def _branch(branch: If, copies: Sequence[Copy]) -> Term:
    terms, condition = copies[0].terms, _shared(branch.condition, copies)
    firsts, seconds = [copy.fork() for copy in copies], [copy.fork() for copy in copies]
    return terms.replace(
        branch, condition=condition,
        then=terms.sequence(together(branch.then, firsts)), then_yields=_wholes(branch.then_yields, firsts),
        otherwise=terms.sequence(together(branch.otherwise, seconds)), else_yields=_wholes(branch.else_yields, seconds),
        results=_bound(branch.results, copies),
    )  # fmt: skip
