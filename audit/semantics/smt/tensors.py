"""The primitives on tensors, for the solver.

An element that no effect depends on is worked out when it is read. What may go wrong at any element is noted at once.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import partial
from itertools import product
from typing import Any, cast

import z3

from eqopt.audit.semantics.engine import Datum, Engine, Group, Nest, Number, Point, Tensor, View
from eqopt.audit.semantics.interpreter.statements import is_modelled
from eqopt.audit.semantics.layout import is_lanewise, lanes, poison_of, signature_of
from eqopt.audit.semantics.smt import formulas
from eqopt.audit.semantics.smt.data import SIZE_BITS, WORD, Abstraction, word
from eqopt.audit.semantics.smt.folds import Fold
from eqopt.audit.semantics.smt.formulas import Formula, Written, below, is_static, key_of
from eqopt.audit.semantics.smt.state import State
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, Term, both, either, negate, truth
from eqopt.audit.semantics.tensors import nests
from eqopt.audit.semantics.tensors.linalg import INDEX_OP
from eqopt.frontend.dialects import OPS
from eqopt.frontend.interfaces import CALL
from eqopt.frontend.ir.affine import Dim
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1, MemRefType, TensorType, Type, element_of
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.frontend.syntax.opinfo import Effect

FEW_ELEMENTS = 256  # are taken one by one, and more at one symbolic point
LONGEST_UNROLLED = 4  # reduction, where longer ones are left uninterpreted

Step = Callable[[Point, Sequence[Datum]], Sequence[Datum]]


class _Risk(IntEnum):
    NONE = 0
    MAY_TRAP = 1  # or pass a bound
    ORDERED = 2  # it matters when the ops run


def _risk(ops: Iterable[Op]) -> _Risk:
    risk = _Risk.NONE
    for op in (inner for outer in ops for inner in outer.walk()):
        has_memref = any(isinstance(value.type, MemRefType) for value in (*op.operands, *op.results))
        if has_memref or op.name in (*CALL, "cf.assert", "vector.print") or not is_modelled(op):
            return _Risk.ORDERED
        is_total = is_lanewise(op) and OPS[op.name].effect is Effect.PURE
        if not (is_total or op.name in (INDEX_OP, "linalg.yield", "tensor.yield")):
            risk = _Risk.MAY_TRAP
    return risk


def are_few(sizes: Point) -> bool:
    return is_static(sizes) and math.prod(sizes) <= FEW_ELEMENTS


def all_points(sizes: Point) -> Iterator[tuple[int, ...]]:
    return product(*map(range, sizes)) if all(size > 0 for size in sizes) else iter(())


def any_point(sizes: Point) -> tuple[list[Number], Expr]:
    """A new symbolic point, and that it lies inside."""
    widths = [max(size - 1, 0).bit_length() if isinstance(size, int) else 64 for size in sizes]
    point = [z3.ZeroExt(64 - width, z3.FreshConst(z3.BitVecSort(width))) if width else 0 for width in widths]
    return point, both(*map(below, point, sizes))


class Formulas:
    def __init__(self, state: State) -> None:
        self._state, self._engine = state, cast(Engine, state)
        self._restricted: list[tuple[Op, View, Expr]] = []  # and when the op ran
        self.folds: list[Fold] = []
        self._binders = 0  # quantifiers and lambdas around what is being worked out
        self._muted = False  # what may go wrong here has been noted

    def exact(self, kind: str, a: Number, b: Number) -> Number:
        return self._state.combine(kind, a, b, FALSE)

    def restrict(self, op: Op, view: View) -> None:
        state = self._state
        for other, held, ran in self._restricted:
            if other is not op:
                state.require("`restrict` twice", negate(ran), state.apart(view, held))
        self._restricted.append((op, view, state.guard))

    def may_share(self, view: View, always: bool = False, is_copy: bool = False) -> None:
        pass

    def choose(
        self, conditions: Sequence[Any], then: Callable[[], Datum], otherwise: Callable[[], Datum], type_: Type
    ) -> Datum:
        state, holds = self._state, both(*map(truth, conditions))
        if holds is TRUE or holds is FALSE:
            return then() if holds is TRUE else otherwise()
        return state.domain.merge(holds, state.under(holds, then), state.under(negate(holds), otherwise), type_)

    def select(self, condition: Datum, yes: Any, no: Any, element: Type) -> Tensor:
        state, type_ = self._state, TensorType(None, element)
        term = state.domain.term(condition, I1)
        chosen = state.domain.merge(
            truth(condition == 1) if isinstance(condition, int) else term.value == 1, yes, no, type_
        )
        if term.poison is not FALSE:
            alike = both(
                truth(len(yes.sizes) == len(no.sizes)),
                *(truth(a == b) for a, b in zip(yes.sizes, no.sizes, strict=False)),
            )
            state.require("a poison choice of shape", negate(term.poison), alike)
        return cast(Tensor, state.domain.merge(term.poison, self.listed(element, chosen.sizes, []), chosen, type_))

    def listed(self, element: Type, sizes: Point, items: Sequence[Datum]) -> Formula:
        return formulas.listed(self._state, element, sizes, items)

    def written(self, tensor: Any, writes: Iterable[tuple[Any, Point, Datum]]) -> Formula:
        return Written(tensor, writes)

    def sliced(self, tensor: Any, offsets: Point, sizes: Point, steps: Point) -> Formula:
        return formulas.sliced(tensor, offsets, sizes, steps)

    def overlaid(self, tensor: Any, part: Any, offsets: Point, steps: Point) -> Formula:
        return formulas.overlaid(tensor, part, offsets, steps)

    def reshaped(self, tensor: Any, sizes: Point, groups: Sequence[Group]) -> Formula:
        return formulas.reshaped(tensor, sizes, groups)

    # Elements that are computed

    def computed(
        self, element: Type, sizes: Point, compute: Callable[[Point], Datum], ops: Sequence[Op] = ()
    ) -> Formula:
        if (risk := _risk(ops)) is not _Risk.ORDERED:
            return self._lazily([element], sizes, lambda point: [compute(point)], risk)[0]
        writes = [(inside, at, self._state.under(inside, partial(compute, at))) for inside, at in self._unrolled(sizes)]
        return Written(self.listed(element, sizes, []), writes)

    def mapped(self, op: Op, sizes: Point, operands: Sequence[Any]) -> list[Tensor]:
        def compute(point: Point) -> Sequence[Datum]:
            self._state.spend()
            return self._state.apply(signature_of(op), [operand.at(point) for operand in operands])

        risk = _Risk.NONE if OPS[op.name].effect is Effect.PURE else _Risk.MAY_TRAP
        return list(self._lazily([element_of(result.type) for result in op.results], sizes, compute, risk))

    def _lazily(
        self, elements: Sequence[Type], sizes: Point, compute: Callable[[Point], Sequence[Datum]], risk: _Risk
    ) -> list[Formula]:
        known: dict[object, tuple[Point, Sequence[Datum]]] = {}

        def element(k: int, point: Point) -> Datum:
            if (key := key_of(point)) not in known:
                with self.aside(muted=True):
                    known[key] = point, compute(point)
            return known[key][1][k]

        if risk is _Risk.MAY_TRAP and not self._muted:
            if are_few(sizes):
                known.update((key_of(point), (point, compute(point))) for point in all_points(sizes))
            else:
                self._at_every_point(sizes, compute)
        return [Formula(self._state, type_, sizes, partial(element, k)) for k, type_ in enumerate(elements)]

    @contextmanager
    def aside(self, muted: bool) -> Iterator[None]:
        """What goes wrong in here is not the run's."""
        state = self._state
        outer = state.guard, state.aborted, state.undefined, state.excluded, state.cuts, self._muted
        state.guard, state.aborted, state.undefined, state.excluded, state.cuts = TRUE, FALSE, [], FALSE, {}
        self._muted = muted
        yield
        state.guard, state.aborted, state.undefined, state.excluded, state.cuts, self._muted = outer

    @contextmanager
    def _bound_point(self, rank: int) -> Iterator[list[Expr]]:
        """The variables are named by their depth, so that both programs give the same terms."""
        self._binders += 1
        yield [z3.Const(f"point {self._binders} {k}", WORD) for k in range(rank)]
        self._binders -= 1

    def _at_every_point(self, sizes: Point, compute: Callable[[Point], object]) -> None:
        state = self._state
        with self._bound_point(len(sizes)) as point, self.aside(muted=False):
            compute(point)
            undefined, excluded, cuts = either(*state.undefined), state.excluded, state.cuts

        def anywhere(condition: Expr) -> Expr:
            return condition if condition is FALSE else z3.Exists(point, both(*map(below, point, sizes), condition))

        state.undefined_if(anywhere(undefined))
        for bound, conditions in cuts.items():
            state.exclude(anywhere(either(*conditions)), bound)
        state.exclude(anywhere(excluded))

    # Structured ops

    def _bound(self, sizes: Point) -> list[int]:
        """How far each loop is followed."""
        state = self._state
        for size in sizes:
            if not isinstance(size, int):
                state.exclude(size > state.unroll, state.loop_bound)
        return [size if isinstance(size, int) else state.unroll for size in sizes]

    def _unrolled(self, sizes: Point) -> Iterator[tuple[Expr, Point]]:
        counts = self._bound(sizes)
        self._state.spend(max(math.prod(counts), 0))
        for point in all_points(counts):
            self._state.spend(0)
            yield both(*(truth(k < size) for k, size in zip(point, sizes, strict=True))), point

    def _read(self, nest: Nest, point: Point, operands: Sequence[Datum]) -> tuple[list[Point], list[Datum]]:
        """The subscripts and the element of each operand. One that the body does not use is not worked out."""
        places: list[Point] = []
        scalars = []
        used = nest.body and {value for outer in nest.body.ops for op in outer.walk() for value in op.operands}
        for k, (map_, operand) in enumerate(zip(nest.maps, operands, strict=False)):
            places.append(place := nests.subscripts(self._engine, map_, point, operand))
            if isinstance(operand, Formula):
                is_used = nest.body is None or nest.body.arguments[k] in (used or ())
                scalars.append(operand.at(place) if is_used else poison_of(operand.element))
            else:
                scalars.append(self._state.load(operand, place) if isinstance(operand, View) else operand)
        return places, scalars

    def iterate(self, nest: Nest) -> list[Tensor]:
        risk = _risk(nest.body.ops if nest.body else ())
        if not all(map(nests.is_linear, nest.maps)):
            risk = max(risk, _Risk.MAY_TRAP)
        is_separable = nests.output_loops(nest.maps[nest.inputs :]) is not None
        if is_separable and risk is not _Risk.ORDERED and not any(isinstance(each, View) for each in nest.operands):
            return self._element_by_element(nest, risk)
        return self._in_order(nest)

    def _in_order(self, nest: Nest) -> list[Tensor]:
        operands = list(nest.operands)

        def iteration(inside: Expr, point: Point) -> None:
            places, scalars = self._read(nest, point, operands)
            for k, datum in enumerate(nest.run(point, scalars), nest.inputs):
                if isinstance(operands[k], View):
                    self._state.store(operands[k], places[k], datum)
                else:
                    operands[k] = Written(operands[k], [(inside, places[k], datum)])

        for inside, point in self._unrolled(nest.sizes):
            self._state.under(inside, partial(iteration, inside, point))
        return [operand for operand in operands[nest.inputs :] if isinstance(operand, Tensor)]

    def _element_by_element(self, nest: Nest, risk: _Risk) -> list[Tensor]:
        """Each element of the outputs has the iterations of the loops that do not move them to itself."""
        state, outputs = self._state, nest.operands[nest.inputs :]
        axes = [[cast(Dim, expr).position for expr in map_.results] for map_ in nest.maps[nest.inputs :]]
        outer = sorted(axes[0])
        inner = [k for k in range(len(nest.sizes)) if k not in outer]
        counts, elements = [nest.sizes[k] for k in inner], [output.element for output in outputs]
        is_long = risk is _Risk.NONE and not (is_static(counts) and math.prod(counts) <= LONGEST_UNROLLED)
        is_folded = is_long and state.abstracts(Abstraction.FOLDS)
        if not is_folded:
            self._bound(counts)
        used = nest.body and {value for top in nest.body.ops for op in top.walk() for value in op.operands}
        is_read = bool(inner) or nest.body is None or any(x in (used or ()) for x in nest.body.arguments[nest.inputs :])

        def compute(at: Point) -> Sequence[Datum]:
            place = dict(zip(outer, at, strict=True))

            def step(turn: Point, carried: Sequence[Datum]) -> Sequence[Datum]:
                loops = place | dict(zip(inner, turn, strict=True))
                point = [loops[k] for k in range(len(loops))]
                return nest.run(point, [*self._read(nest, point, nest.operands[: nest.inputs])[1], *carried])

            start = [
                output.at([place[k] for k in order]) if is_read else poison_of(output.element)
                for output, order in zip(outputs, axes, strict=True)
            ]
            return (self._folded if is_folded else self._reduced)(counts, start, step, elements)

        def permuted(tensor: Formula, output: Formula, order: list[int]) -> Formula:
            if order == outer:
                tensor.sizes = output.sizes
                return tensor
            return output.like(output.sizes, lambda point: tensor.at([point[order.index(k)] for k in outer]))

        return list(map(permuted, self._lazily(elements, [nest.sizes[k] for k in outer], compute, risk), outputs, axes))

    def _reduced(self, counts: Point, carried: Sequence[Datum], step: Step, types: Sequence[Type]) -> Sequence[Datum]:
        for inside, turn in self._unrolled(counts):
            after = self._state.under(inside, partial(step, turn, carried))
            carried = list(map(partial(self._state.domain.merge, inside), after, carried, types))
        return carried

    def _folded(self, counts: Point, start: Sequence[Datum], step: Step, types: Sequence[Type]) -> Sequence[Datum]:
        if self._binders:
            raise NoMeaning("a reduction under a quantifier cannot be left uninterpreted")

        def quiet_step(turn: Point, carried: Sequence[Datum]) -> Sequence[Datum]:
            with self.aside(muted=True):
                return step(turn, carried)

        self.folds.append(Fold(self._state.domain, counts, start, quiet_step, types))
        return self.folds[-1].results

    # The outside world

    def unknown(self, name: str, arguments: Sequence[Expr], type_: TensorType, may_be_poison: bool) -> Formula:
        """A tensor that is an uninterpreted function of the arguments."""
        state, domain, element = self._state, self._state.domain, type_.element
        if type_.shape is None:
            raise NoMeaning(f"the rank of a {type_} is not known")
        bits = 63 if None in type_.shape and state.abstracts(Abstraction.SIZES) else SIZE_BITS
        sizes = [
            z3.ZeroExt(64 - bits, domain.apply(f"{name} size {k}", arguments, z3.BitVecSort(bits)))
            if size is None
            else size
            for k, size in enumerate(type_.shape)
        ]

        def scalar(label: str, point: Point) -> Term:
            given = [*arguments, *map(word, point)]
            poison = domain.apply(f"{label} poison", given, z3.BoolSort()) if may_be_poison else FALSE
            return Term(domain.apply(label, given, domain.sort(element)), poison)

        labels = [f"{name} lane {lane}" for lane in range(lanes(element) or 1)]
        return Formula(state, element, sizes, lambda at: domain.pack([scalar(label, at) for label in labels], element))

    def parts(self, tensor: Formula, type_: TensorType) -> list[Expr]:
        """All that unknown code can see of it."""
        terms = partial(self._state.domain.terms, type_=tensor.element)
        if type_.shape is not None and are_few(type_.shape):
            return [part for point in all_points(type_.shape) for term in terms(tensor.at(point)) for part in term]
        if not tensor.sizes:
            return [part for term in terms(tensor.at(())) for part in term]
        with self._bound_point(len(tensor.sizes)) as point:
            inside = both(*map(below, point, tensor.sizes))
            datum = self._state.domain.merge(inside, tensor.at(point), poison_of(tensor.element), tensor.element)
        return [*map(word, tensor.sizes), *(z3.Lambda(point, part) for term in terms(datum) for part in term)]
