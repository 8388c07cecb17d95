"""Where two kernels compute one value by different ops: which of their operands must then be equal.

Each side is cut a few ops below its root. Random values sift the ways to pair what lies under the cuts, and Z3 proves
those that remain.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from random import Random
from typing import Any

from eqopt.audit.kernels.terms import Scalar, Term, key_of
from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.interpreter.values import pool
from eqopt.audit.semantics.layout import EITHER_ZERO
from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.attributes import FlagsAttr
from eqopt.frontend.ir.types import FloatType, Type
from eqopt.frontend.semantics.meaning import POISON, NoMeaning, Undefined, bind
from eqopt.frontend.semantics.meaning.floating import decoder
from eqopt.frontend.semantics.meaning.scalars import Signature

MOST_OPS, MOST_OPERANDS, MOST_CUTS = 4, 4, 12
SAMPLES = 24
SOLVER_STEPS = 5_000_000
_FREEING = frozenset(["reassoc", "contract", "arcp", "afn", "nsz"])

Pairing = Sequence[tuple[Datum, Datum, Type]]  # a value of BEFORE, the one of AFTER that must refine it, and their type
Cut = tuple[Term, ...]


def _without_flags(op: Signature) -> tuple[object, ...]:
    kept = {key: value for key, value in op.properties.items() if not isinstance(value, FlagsAttr) and key != "isExact"}
    return key_of(op._replace(properties=kept))


def alike(old: Scalar, new: Scalar) -> list[Pairing]:
    """If they are the same op, and AFTER promises no more. The order as written comes first."""
    if old.result != new.result or _without_flags(old.op) != _without_flags(new.op) or new.op.flags - old.op.flags:
        return []
    orders = [new.operands]
    if OPS[old.op.name].commutative or old.op.name == "math.fma":
        orders.append((new.operands[1], new.operands[0], *new.operands[2:]))
    return [list(zip(old.operands, order, old.op.operand_types, strict=True)) for order in orders]


def fused(old: Scalar, new: Scalar) -> list[Pairing]:
    """A product and a sum that `contract` lets AFTER fuse."""
    if (old.op.name, new.op.name) != ("arith.addf", "math.fma"):
        return []
    return [
        list(zip((*factors, other), new.operands, new.op.operand_types, strict=True))
        for times, other in (old.operands, old.operands[::-1])
        if isinstance(times, Scalar) and times.op.name == "arith.mulf"
        if {"contract", *new.op.flags} <= old.op.flags & times.op.flags
        for factors in (times.operands, times.operands[::-1])
    ]


class Laws:
    def __init__(self, tick: Callable[[], None]) -> None:
        self._tick = tick
        self._decided: dict[object, bool] = {}

    def pairings(self, old: Datum, new: Datum, type_: Type) -> list[Pairing]:
        found: list[Pairing] = []
        for olds, news in product(_cuts(old), _cuts(new)):
            if _is_whole(olds, old) and _is_whole(news, new):
                continue
            self._tick()
            fitting = [[k for k, each in enumerate(olds) if each.type == other.type] for other in news]
            for choice in product(*fitting):
                sides = (
                    _shape(old, {each: k for k, each in enumerate(olds)}),
                    _shape(new, dict(zip(news, choice, strict=True))),
                )
                if self._holds(sides, tuple(each.type for each in olds), type_):
                    found.append([(olds[k], each, each.type) for k, each in zip(choice, news, strict=True)])
        return sorted(found, key=len)

    def _holds(self, sides: tuple[Any, Any], types: tuple[Type, ...], type_: Type) -> bool:
        if (key := (sides, types, type_)) not in self._decided:
            try:
                is_free = _flags(sides[1]) & _FREEING - _flags(sides[0], everywhere=True)
                self._decided[key] = not is_free and _agree(*sides, types, type_) and _proved(*sides, types, type_)
            except (NoMeaning, Undefined):
                self._decided[key] = False
        return self._decided[key]


def _is_whole(cut: Cut, datum: Datum) -> bool:
    return len(cut) == 1 and cut[0] is datum


def _cuts(datum: Datum) -> list[Cut]:
    """The terms under each small set of ops at the root; the fewest ops first."""
    if not isinstance(datum, Term):
        return [()]
    found: dict[frozenset[Term], Cut] = {frozenset(): (datum,)}
    for _ in range(MOST_OPS):
        for inside, cut in list(found.items()):
            for term in cut:
                if isinstance(term, Scalar):
                    below = (each for each in (*cut, *term.operands) if isinstance(each, Term))
                    found.setdefault(
                        inside | {term}, tuple(dict.fromkeys(x for x in below if x not in inside | {term}))
                    )
    return [cut for cut in found.values() if len(cut) <= MOST_OPERANDS][:MOST_CUTS]


def _shape(datum: Datum, variables: Mapping[Term, int]) -> Any:
    if not isinstance(datum, Term):
        return "constant", datum
    if datum in variables:
        return "variable", variables[datum]
    assert isinstance(datum, Scalar)
    return key_of(datum.op), datum.result, tuple(_shape(each, variables) for each in datum.operands)


def _ops(shape: Any) -> Iterator[Signature]:
    if len(shape) == 3:
        name, properties, *types = shape[0]
        yield Signature(name, dict(properties), *types)
        for each in shape[2]:
            yield from _ops(each)


def _flags(shape: Any, everywhere: bool = False) -> frozenset[str]:
    """Those of some op; or those of every op that takes a float."""
    ops = [op for op in _ops(shape) if any(isinstance(type_, FloatType) for type_ in op.operand_types)]
    flags = [op.flags for op in ops if "fastmath" in OPS[op.name].properties]
    return frozenset.intersection(*flags) if everywhere and flags else frozenset[str]().union(*flags)


def _evaluate(
    shape: Any, type_: Type, variables: Sequence[Any], constant: Callable[..., Any], apply: Callable[..., Any]
) -> Any:
    if len(shape) == 2:
        return variables[shape[1]] if shape[0] == "variable" else constant(shape[1], type_)
    op = next(_ops(shape))
    typed = zip(shape[2], op.operand_types, strict=True)
    return apply(op, [_evaluate(each, type_, variables, constant, apply) for each, type_ in typed])[shape[1]]


def _agree(old: Any, new: Any, types: Sequence[Type], type_: Type) -> bool:
    def apply(op: Signature, operands: Sequence[Datum]) -> Datum:
        results = bind(*op)(*operands)
        return results if isinstance(results, tuple) else (results,)

    random = Random(0)
    for turn in range(SAMPLES):
        values = [random.choice(pool(each, ("wide", "small", "edge")[turn % 3])) for each in types]
        a, b = (_evaluate(side, type_, values, lambda bits, _: bits, apply) for side in (old, new))
        if a is not POISON and a != b:
            is_nan = (
                b is not POISON and isinstance(type_, FloatType) and all(x != x for x in map(decoder(type_), (a, b)))
            )
            if not is_nan:
                return False
    return True


def _proved(old: Any, new: Any, types: Sequence[Type], type_: Type) -> bool:
    """For operands that may be poison. Whether an op is undefined is left to the kernel's checks."""
    import z3

    from eqopt.audit.semantics.smt import terms
    from eqopt.audit.semantics.smt.scalars import ORDERED_ZEROS, encode

    def apply(op: Signature, operands: Sequence[Any]) -> Any:
        return encode(op.name, op.properties, operands, op.operand_types, op.result_types).results

    variables = [terms.variable(f"x{k}", each) for k, each in enumerate(types)]
    solver = z3.Solver()
    solver.set(rlimit=SOLVER_STEPS)
    solver.add(
        z3.Not(terms.refines(*(_evaluate(side, type_, variables, terms.constant, apply) for side in (old, new))))
    )
    if not any(op.name in EITHER_ZERO for op in _ops(new)):  # then BEFORE's choice is ours
        solver.add(ORDERED_ZEROS)
    return bool(solver.check() == z3.unsat)
