"""The state of a symbolic run. There is one memory for all paths: each effect happens under the current guard."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from itertools import chain, product
from typing import Any, TypeVar

import z3

from eqopt.audit.semantics.engine import Datum, Number, View
from eqopt.audit.semantics.layout import (
    EITHER_ZERO,
    Applied,
    alignment_of,
    bytes_of,
    lanes,
    position_of,
    scalar_of,
    with_fast_math,
)
from eqopt.audit.semantics.memrefs import row_major, whole_view
from eqopt.audit.semantics.scope import Scope, initial_contents, type_of_global
from eqopt.audit.semantics.smt.data import WORD, Abstraction, Domain, carrier, word
from eqopt.audit.semantics.smt.memory import Buffer, Contents
from eqopt.audit.semantics.smt.scalars import ROUNDS, encode, encode_opaquely
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, Term, both, either, negate, truth
from eqopt.frontend.ir.affine import Dim, Symbol
from eqopt.frontend.ir.affine import Expr as AffineExpr
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import INDEX, FloatType, MemRefType, Type
from eqopt.frontend.semantics.meaning import POISON, NoMeaning, Undefined, evaluate, is_exact
from eqopt.frontend.semantics.meaning.affine import combine
from eqopt.frontend.semantics.meaning.scalars import Function, Signature, signed

T = TypeVar("T")

MOST_OPS = 20_000
MOST_PAIRS = 4096  # of elements, that are compared to see whether two views overlap
LEAST, GREATEST = -(1 << 63), (1 << 63) - 1
LAST_ADDRESS = 7 << 61  # at which a buffer starts, so that its end does not wrap
MOST_SIZE_BITS = 40  # shared among a new buffer's dynamic sizes, so that their product cannot wrap


def _is_dense(view: View) -> bool:
    strides = zip(view.strides, row_major(view.sizes), strict=True)
    return all(z3.is_true(z3.simplify(word(stride) == word(dense))) for stride, dense in strides)


def _offsets(view: View) -> list[int]:
    return [sum(map(int.__mul__, point, view.strides)) for point in product(*map(range, view.sizes))]


def _start(buffer: Buffer, name: object) -> Expr:
    return z3.BitVec(f"{name} address", 64) * max(buffer.alignment, bytes_of(scalar_of(buffer.element)))


class State:
    def __init__(self, scope: Scope, domain: Domain, fast_math: bool, unroll: int, deadline: float) -> None:
        self.scope, self.domain, self.fast_math, self.unroll, self.deadline = scope, domain, fast_math, unroll, deadline
        self.values: dict[Value, Datum] = {}
        self.guard: Expr = TRUE
        self.aborted: Expr = FALSE
        self.undefined: list[Expr] = []
        self.excluded: Expr = FALSE  # the run left the model, or went past a bound
        self.cuts: dict[str, list[Expr]] = {}  # each bound, and when the run goes past it
        self.world: Expr = z3.Const("world", WORD)  # all that unknown code has seen so far
        self.has_unknowns = False
        self.chooses_zeros = False
        self.globals: dict[str, View] = {}
        self.escaped: list[Buffer] = []
        self.shared: list[Buffer] | None = None  # with other threads, besides what has escaped
        self.stack: list[Buffer] = []
        self.nesting = 0  # tensors whose elements are being worked out
        self.abstractable = Abstraction.NONE  # those that would change, or have changed, the formula
        self.facts: list[Expr] = []  # about what is left uninterpreted
        self._unnamed: dict[Buffer, int] = {}  # in the order in which their addresses were taken
        self._work = 0

    @property
    def loop_bound(self) -> str:
        return f"loops with a dynamic trip count run up to {self.unroll} times"

    def abstracts(self, kind: Abstraction) -> bool:
        self.abstractable |= kind
        return kind in self.domain.abstraction

    def under(self, condition: Expr, run: Callable[[], T]) -> T:
        outer = self.guard
        self.guard = both(outer, condition)
        results = run()
        self.guard = outer
        return results

    def spend(self, work: int = 1) -> None:
        """Also minds the deadline."""
        self._work += work
        if self._work > MOST_OPS:
            raise NoMeaning(f"it unrolls to over {MOST_OPS} ops")
        if time.monotonic() > self.deadline:
            raise NoMeaning("the solver ran out of time")

    def running(self, *conditions: Expr) -> Expr:
        return both(self.guard, negate(self.aborted), *conditions)

    def undefined_if(self, condition: Expr) -> None:
        if condition is not FALSE:
            self.undefined.append(self.running(condition, negate(self.excluded)))

    def exclude(self, condition: Expr, bound: str | None = None) -> None:
        if condition is not FALSE:
            condition = self.running(condition)
            if bound is not None:
                self.cuts.setdefault(bound, []).append(both(condition, negate(self.excluded)))
            self.excluded = either(self.excluded, condition)

    def require(self, why: str, *alternatives: Any) -> None:
        self.undefined_if(negate(either(*map(truth, alternatives))))

    def assume_fits(self, checked: Datum, wrapped: Datum) -> None:
        self.exclude(both(self.domain.term(checked, INDEX).poison, negate(self.domain.term(wrapped, INDEX).poison)))

    def assume_below(self, digit: Datum, bound: Datum) -> None:
        index, size = (self.domain.term(each, INDEX) for each in (digit, bound))
        self.undefined_if(both(negate(index.poison), z3.UGE(index.value, size.value)))

    # Scalars

    def apply(self, op: Signature, operands: Sequence[Datum]) -> Sequence[Datum]:
        op = with_fast_math(op) if self.fast_math else op
        is_real = self.domain.reals and any(isinstance(type_, FloatType) for type_ in op.operand_types)
        if op.name in EITHER_ZERO:
            self.chooses_zeros = True
        elif not any(isinstance(operand, Term) for operand in operands) and is_exact(op.name) and not is_real:
            try:
                return evaluate(op.name, op.properties, operands, op.operand_types, op.result_types)
            except Undefined:
                self.undefined_if(TRUE)
                return [POISON] * len(op.result_types)
        terms = list(map(self.domain.term, operands, op.operand_types))
        if op.name in ROUNDS and not is_real and self.abstracts(Abstraction.FLOATS):
            result, fact = encode_opaquely(op, terms)
            self.facts.append(fact)
            return [result]
        encoded = encode(op.name, op.properties, terms, op.operand_types, op.result_types, self.domain.reals)
        self.undefined_if(encoded.undefined)
        return encoded.results

    def scalar(self, name: str, type_: Type, *operands: Datum, like: Op | None = None) -> Datum:
        signature = Signature(name, like.properties if like else {}, [type_] * len(operands), [type_])
        return self.apply(signature, operands)[0]

    def bind(self, op: Signature) -> Function:
        return lambda *operands: self.apply(op, operands)[0]

    def when(
        self, conditions: Sequence[Any], action: Function, otherwise: Datum = None, type_: Type | None = None
    ) -> Datum:
        if (holds := both(*map(truth, conditions))) is FALSE:
            return otherwise
        datum = self.under(holds, action)
        return None if type_ is None else self.domain.merge(holds, datum, otherwise, type_)

    def decided(self, datum: Datum) -> Any:
        """The bits of a value that must not be poison."""
        self.undefined_if(datum.poison if isinstance(datum, Term) else truth(datum is POISON))
        return datum.value if isinstance(datum, Term) else 0 if datum is POISON else datum

    def number(self, index: Datum) -> Number:
        bits = self.decided(index)
        return signed(bits, 64) if isinstance(bits, int) else bits

    def index(self, number: Number) -> Datum:
        return number % (1 << 64) if isinstance(number, int) else Term(number)

    def affine(self, applied: Applied) -> tuple[list[Number], Expr]:
        """The results, and whether they are poison."""
        data = [self.values[operand] for operand in applied.operands]
        terms = [datum if isinstance(datum, int) else self.domain.term(datum, INDEX) for datum in data]
        numbers = [signed(term, 64) if isinstance(term, int) else term.value for term in terms]
        poison = either(*(term.poison for term in terms if isinstance(term, Term)))

        def value(expr: AffineExpr) -> Number:
            if isinstance(expr, Dim | Symbol):
                return numbers[position_of(expr, applied.map.dims)]
            if isinstance(expr, int):
                return expr
            return self.combine(expr.kind, value(expr.left), value(expr.right), poison)

        return [value(expr) for expr in applied.map.results], poison

    def combine(self, kind: str, a: Number, b: Number, poison: Expr) -> Number:
        if kind not in "+*":
            self.undefined_if(poison if not isinstance(b, int) else FALSE)
            self.require("an affine divisor that is not positive", b > 0)
            if isinstance(b, int) and b <= 0:
                return 0
        if isinstance(a, int) and isinstance(b, int):
            whole = combine(kind, a, b)
            self.exclude(truth(not LEAST <= whole <= GREATEST))
            return signed(whole % (1 << 64), 64)
        if kind not in "+*":
            floor = z3.If(word(a) < 0, ~(~word(a) / b), word(a) / b)
            if kind == "ceildiv":
                return z3.If(floor * b == a, floor, floor + 1)
            return floor if kind == "floordiv" else a - floor * b
        a, b = (b, a) if isinstance(a, int) else (a, b)
        result = a + b if kind == "+" else a * b
        if kind == "+":
            overflows = ((result ^ a) & (result ^ b)) < 0
        elif isinstance(b, int):
            low, high = (LEAST, GREATEST) if b > 0 else (GREATEST, LEAST)
            overflows = z3.Or(a < -(-low // b), a > min(high // b, GREATEST)) if b else FALSE
        else:
            overflows = z3.SignExt(64, a) * z3.SignExt(64, b) != z3.SignExt(64, result)
        self.exclude(both(overflows, negate(poison)))
        return result

    # Memory

    def places(self, view: View, indices: Sequence[Number]) -> list[Number]:
        """The address of each lane of an element, unchecked."""
        place, count = view.address(indices), lanes(view.buffer.element)
        return [place] if count is None else [place * count + lane for lane in range(count)]

    def _checked(self, view: View, indices: Sequence[Number]) -> list[Number]:
        place = view.offset + sum(index * stride for index, stride in zip(indices, view.strides, strict=True))
        for index, size in (*zip(indices, view.sizes, strict=True), (place, view.extent)):
            is_constant = isinstance(index, int) and isinstance(size, int)
            self.require("out of bounds", 0 <= index < size if is_constant else z3.ULT(word(index), word(size)))
        self.require("freed memory", view.buffer.live)
        return self.places(view, indices)

    def load(self, view: View, indices: Sequence[Number]) -> Datum:
        scalars = [view.buffer.contents.read(place) for place in self._checked(view, indices)]
        return self.domain.pack(scalars, view.buffer.element)

    def store(self, view: View, indices: Sequence[Number], datum: Datum) -> None:
        places = self._checked(view, indices)
        self.require("a write to a constant", view.buffer.kind != "constant")
        view.buffer.written = either(view.buffer.written, self.running())
        for place, scalar in zip(places, datum if lanes(view.buffer.element) else [datum], strict=True):
            view.buffer.contents.write(self.guard, place, scalar)

    def assume_aligned(self, view: View, indices: Sequence[Number], alignment: int) -> None:
        address = _start(view.buffer, view.buffer.name) + view.address(indices) * bytes_of(view.buffer.element)
        self.require("misaligned", z3.URem(address, alignment) == 0)

    def pointer(self, view: View, escapes: bool) -> Number:
        """Two buffers may have any addresses, even the same."""
        buffer = view.buffer
        if escapes and buffer not in self.escaped:
            self.escaped.append(buffer)
        start = _start(buffer, buffer.name or self._unnamed.setdefault(buffer, len(self._unnamed)))
        self.exclude(z3.UGE(start, LAST_ADDRESS))
        return start + view.base * bytes_of(buffer.element)

    def apart(self, a: View, b: View) -> Expr:
        if a.buffer is not b.buffer:
            return TRUE
        gap = (b.base + b.offset) - (a.base + a.offset)
        if _is_dense(a) and _is_dense(b):
            m, n = math.prod(a.sizes), math.prod(b.sizes)
            return either(*map(truth, (m == 0, n == 0, gap >= m, -gap >= n)))
        is_static = all(isinstance(n, int) for view in (a, b) for n in (*view.sizes, *view.strides))
        if not is_static or math.prod((*a.sizes, *b.sizes)) > MOST_PAIRS:
            raise NoMeaning("two views with gaps may overlap")
        return both(*(truth(gap != shift) for shift in {x - y for x, y in product(_offsets(a), _offsets(b))}))

    def buffer(self, element: Type, kind: str, name: str | None = None) -> Buffer:
        return Buffer(element, Contents(self.domain, carrier(element), name), kind, name)

    def allocate(self, type_: MemRefType, sizes: Sequence[Number], kind: str, alignment: int = 1) -> View:
        dynamic = [size for size in sizes if not isinstance(size, int)]
        for size in dynamic:
            bits = MOST_SIZE_BITS // len(dynamic)
            self.exclude(size >= 1 << bits, f"allocated sizes below 2^{bits}")
        view = whole_view(self.buffer(type_.element, kind), type_, sizes)
        view.buffer.alignment = alignment
        if kind == "stack":
            self.stack.append(view.buffer)
        return view

    def unwind(self, height: int) -> None:
        while len(self.stack) > height:
            self.stack.pop().kill(TRUE)

    def free(self, view: View) -> None:
        if view.buffer.kind == "caller":
            raise NoMeaning("it frees its caller's memory")
        self.require("a bad free", both(view.buffer.live, truth(view.buffer.kind == "heap")))
        view.buffer.kill(self.guard)

    def copy(self, source: View, target: View) -> None:
        if len(source.sizes) != len(target.sizes):
            return
        for size in source.sizes:
            if not isinstance(size, int):
                self.exclude(size > self.unroll, f"copied sizes up to {self.unroll}")
        if source.buffer is target.buffer:
            places = zip(*((view.base + view.offset, *view.strides) for view in (source, target)), strict=True)
            self.require("overlap", self.apart(source, target), both(*(truth(a == b) for a, b in places)))
        counts = [size if isinstance(size, int) else self.unroll for size in source.sizes]
        self.spend(math.prod(counts))
        outer, moves = self.guard, []
        for point in product(*map(range, counts)):
            self.guard = both(outer, *(truth(k < size) for k, size in zip(point, source.sizes, strict=True)))
            self.spend(0)
            moves.append((self.guard, point, self.load(source, point)))
        for guard, point, datum in moves:
            self.guard = guard
            self.spend(0)
            self.store(target, point, datum)
        self.guard = outer

    def global_view(self, name: str) -> View:
        if name not in self.globals:  # the caller's have been set up
            op = self.scope.find(name)
            type_, contents = type_of_global(op), initial_contents(op)
            if "constant" not in op.properties or contents is None:
                raise NoMeaning(f"the contents of @{name} are not known")
            view = self.allocate(type_, type_.shape or (), "constant", alignment_of(op))
            self.spend(view.extent // 10)
            scalars = chain.from_iterable(item if isinstance(item, tuple) else [item] for item in contents)
            view.buffer.contents.pending = dict(enumerate(scalars))
            self.globals[name] = view
        return self.globals[name]

    # The outside world

    def _flatten(self, data: Sequence[Datum], types: Sequence[Type]) -> list[Expr]:
        flat: list[Expr] = []
        for datum, type_ in zip(data, types, strict=True):
            if isinstance(datum, View):
                if datum.buffer not in self.escaped:
                    self.escaped.append(datum.buffer)
                numbers = (self.escaped.index(datum.buffer), datum.base, datum.offset, *datum.sizes, *datum.strides)
                flat += map(word, numbers)
            else:
                flat += self.parts(datum, type_)
        return flat

    def parts(self, datum: Datum, type_: Type) -> list[Expr]:
        return [part for term in self.domain.terms(datum, type_) for part in term]

    def unknown(self, name: str, arguments: Sequence[Expr], type_: Type, may_be_poison: bool) -> Datum:
        terms = []
        for lane in range(lanes(type_) or 1):
            poison = self.domain.apply(f"{name} {lane} poison", arguments, z3.BoolSort()) if may_be_poison else FALSE
            terms.append(Term(self.domain.apply(f"{name} {lane}", arguments, self.domain.sort(type_)), poison))
        return self.domain.pack(terms, type_)

    def _invent(self, label: str, arguments: Sequence[Expr], op: Op, may_be_poison: bool) -> list[Datum]:
        types = (result.type for result in op.results)
        return [self.unknown(f"{label} result {k}", arguments, type_, may_be_poison) for k, type_ in enumerate(types)]

    def unknown_function(self, label: str, op: Op, data: Sequence[Datum]) -> list[Datum]:
        """An op that leaves no trace. It may still trap or give poison."""
        arguments = self._flatten(data, [operand.type for operand in op.operands])
        if arguments:
            self.undefined_if(self.domain.apply(f"{label} traps", arguments, z3.BoolSort()))
        return self._invent(label, arguments, op, bool(arguments))

    def event(self, label: str, op: Op, data: Sequence[Datum], touches_memory: bool) -> list[Datum]:
        operands = self._flatten(data, [operand.type for operand in op.operands])
        self.has_unknowns |= touches_memory
        return self._invent(label, [self._expose(label, operands, self.escaped if touches_memory else [])], op, False)

    def synchronize(self, target: Buffer) -> None:
        """An atomic op on shared memory orders all accesses to shared memory, as unknown code that held it would."""
        if self.shared is not None and target in (reached := list(dict.fromkeys(self.shared + self.escaped))):
            self._expose("atomic", [], reached)

    def _expose(self, label: str, operands: Sequence[Expr], reached: Sequence[Buffer]) -> Expr:
        """The new world is an uninterpreted function of the old one and of all that the event can see."""
        memory = [part for buffer in reached for part in (*buffer.contents.arrays(), buffer.live)]
        world = self.domain.apply(label, [self.world, *operands, *memory], WORD)
        for k, buffer in enumerate(reached):
            if buffer.kind != "constant":
                buffer.contents.overwrite(self.guard, f"buffer {k}", world)
        self.world = world if self.running() is TRUE else z3.If(self.running(), world, self.world)
        return world
