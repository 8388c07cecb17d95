"""Loops, branches and regions of several blocks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Protocol

from eqopt.audit.kernels import terms
from eqopt.audit.kernels.form import Failure, If, Leave, Loop, Repeat
from eqopt.audit.kernels.lower.carried import Carried
from eqopt.audit.kernels.lower.memory import Memory
from eqopt.audit.kernels.lower.tables import Tables
from eqopt.audit.kernels.terms import Counter, Term, Truth
from eqopt.audit.semantics.engine import Datum, Number
from eqopt.audit.semantics.layout import (
    EXITS,
    LOOP_LIMIT,
    Applied,
    Axis,
    cases_of,
    equalities,
    loop_parts,
    map_of,
    reductions,
)
from eqopt.audit.semantics.tensors.ops import parallel_inserts
from eqopt.frontend.interfaces import AFFINE, BRANCH, FOR, IF, PARALLEL, SCOPE, STRUCTURED, SWITCH, WHILE
from eqopt.frontend.ir.constraints import types_of
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import INDEX, Type
from eqopt.frontend.semantics.cfg import successor_operands
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.frontend.semantics.meaning.scalars import Signature, signed, width_of

Arm = Callable[[], Sequence[Datum]]


class Frame(Protocol):
    engine: Memory
    tables: Tables
    values: dict[Value, Datum]

    def read(self, values: Sequence[Value]) -> list[Datum]: ...

    def apply(self, applied: Applied) -> list[Number]: ...

    def block(self, block: Block, arguments: Sequence[Datum]) -> list[Datum]:
        """Gives the operands of its terminator."""


# Branches


def _branch(frame: Frame, types: Sequence[Type], condition: Truth, then: Arm, otherwise: Arm) -> Sequence[Datum]:
    if not isinstance(condition, Term):
        return then() if condition else otherwise()
    engine, branch, given = frame.engine, If(condition), []
    bodies = (branch.body, branch.otherwise)
    for body, arm in zip(bodies, (then, otherwise), strict=True):
        with engine.into(body):
            given.append(arm())
    results = Carried.unwritten(frame.tables, types, given)
    engine.add(branch)
    for body, data in zip(bodies, given, strict=True):
        with engine.into(body):
            results.write(data)
    return results.read()


def _choose(frame: Frame, op: Op, types: Sequence[Type], arms: Sequence[Arm]) -> Sequence[Datum]:
    """Takes the arm, of the op's regions or successors, that its operands say."""
    if op.name in AFFINE:
        sides = zip(frame.apply(Applied(map_of(op, "condition"), op.operands)), equalities(op), strict=True)
        return _branch(frame, types, terms.conjunction(n == 0 if is_equal else n >= 0 for n, is_equal in sides), *arms)
    if (cases := cases_of(op)) is None:
        return arms[0]()
    width = max(width_of(op.operands[0].type), 2)  # as a number, true is 1
    flag, rest = frame.engine.number(frame.values[op.operands[0]], width), arms[0]
    for case, arm in reversed(list(zip(cases, arms[1:], strict=True))):
        rest = partial(_branch, frame, types, flag == signed(case, width), arm, rest)
    return rest()


def _selection(frame: Frame, op: Op) -> Sequence[Datum]:
    types, height = types_of(op.results), len(frame.engine.stack)
    results = _choose(frame, op, types, [partial(region, frame, each, (), types) for each in op.regions])
    if STRUCTURED[op.name].stack:
        frame.engine.unwind(height)
    return results


def region(frame: Frame, whole: Region, arguments: Sequence[Datum], types: Sequence[Type]) -> Sequence[Datum]:
    if not whole.blocks:
        return ()
    if whole.blocks[0].ops[-1].name in EXITS:
        return frame.block(whole.blocks[0], arguments)
    return _Blocks(frame, whole, types).lower(arguments)


class _Blocks:
    """A loop around a choice among the blocks after the first, by the number of the one that comes next."""

    def __init__(self, frame: Frame, whole: Region, types: Sequence[Type]) -> None:
        self.frame, self.blocks = frame, whole.blocks
        unwritten = partial(Carried.unwritten, frame.tables)
        self.next, self.results = frame.engine.array(INDEX, ()), unwritten(types)
        self.arguments = {block: unwritten(types_of(block.arguments)) for block in self.blocks[1:]}
        self.own = {
            block: dict.fromkeys([*block.arguments, *(result for op in block.ops for result in op.results)])
            for block in self.blocks[1:]
        }
        later = {value for values in self.own.values() for value in values}
        self.imported = {
            block: [
                value
                for value in dict.fromkeys(value for op in block.ops for each in op.walk() for value in each.operands)
                if value in later and value not in self.own[block]
            ]
            for block in self.blocks[1:]
        }
        self.spilled = {value: unwritten([value.type]) for values in self.imported.values() for value in values}

    def lower(self, arguments: Sequence[Datum]) -> Sequence[Datum]:
        engine = self.frame.engine
        self._leave(self.blocks[0], self.frame.block(self.blocks[0], arguments))
        with engine.inside(Repeat()):
            for number, block in enumerate(self.blocks[1:], 1):
                engine.when([engine.get(self.next, ()) == number], partial(self._enter, block))
            engine.add(Leave(engine.get(self.next, ()) == 0))
        return self.results.read()

    def _enter(self, block: Block) -> None:
        for value in self.imported[block]:
            (self.frame.values[value],) = self.spilled[value].read(may_overwrite=False)
        data = self.frame.block(block, self.arguments[block].read(may_overwrite=False))
        for value in self.own[block]:
            if value in self.spilled:
                self.spilled[value].write([self.frame.values[value]])
        self._leave(block, data)

    def _leave(self, block: Block, data: Sequence[Datum]) -> None:
        last = block.ops[-1]
        if last.name in EXITS:
            self._go(0, self.results, data)
        elif last.name in BRANCH:
            edges = zip(last.successors, successor_operands(last) or [], strict=True)
            arms = [
                partial(self._go, self.blocks.index(target), self.arguments[target], self.frame.read(values))
                for target, values in edges
            ]
            _choose(self.frame, last, (), arms)
        else:
            raise NoMeaning(f"{last.name} is not covered")

    def _go(self, number: int, carried: Carried, data: Sequence[Datum]) -> Sequence[Datum]:
        carried.write(data)
        self.frame.engine.put(self.next, (), number)
        return ()


# Loops


def _loop(frame: Frame, axis: Axis, type_: Type, is_parallel: bool = False) -> Loop:
    engine, width = frame.engine, width_of(type_)
    if type_ == INDEX:
        lower, upper, step = (
            _extreme(kind, frame.apply(each)) for kind, each in zip(("max", "min", "min"), axis, strict=True)
        )
        for bound in (lower, upper, step):
            inside = terms.conjunction([bound > -LOOP_LIMIT, bound < LOOP_LIMIT])
            engine.check(inside, "a loop bound is so large that its counter may overflow", Failure.OUT_OF_MODEL)
    else:
        lower, upper, step = (engine.number(frame.values[each.operands[0]], width) for each in axis)
        fits = terms.disjunction([lower >= upper, upper <= (1 << (width - 1)) - 1 - (step - 1)])
        engine.check(fits, "an induction variable may wrap", Failure.UNCOVERED)
    engine.require("a loop's step is not positive", step > 0)
    return Loop(Counter(), lower, upper, max(step, 1) if isinstance(step, int) else step, is_parallel)


def _extreme(kind: str, numbers: Sequence[Number]) -> Number:
    return numbers[0] if len(numbers) == 1 else terms.arithmetic(kind, numbers[0], _extreme(kind, numbers[1:]))


def _for(frame: Frame, op: Op) -> Sequence[Datum]:
    ((axis,), inits), block, engine = loop_parts(op), op.regions[0].blocks[0], frame.engine
    type_ = block.arguments[0].type
    if width_of(type_) == 1:
        raise NoMeaning("a loop on i1 is not covered")
    loop = _loop(frame, axis, type_)
    if "unsignedCmp" in op.properties:
        is_plain = terms.conjunction(bound >= 0 for bound in (loop.lower, loop.upper))
        engine.check(is_plain, "an unsigned loop has a bound with its top bit set", Failure.UNCOVERED)
        if not isinstance(loop.step, int) or not isinstance(step := frame.values[op.operands[2]], int):
            raise NoMeaning("an unsigned loop's step is not constant")
        if signed(step, width_of(type_)) < 0:
            raise NoMeaning("an unsigned loop's step has its top bit set")
    carried = Carried.starting(frame.tables, types_of(inits), frame.read(inits))
    with engine.inside(loop):
        counter: Datum = loop.counter
        if type_ != INDEX:
            counter = engine.bind(Signature("arith.index_cast", {}, [INDEX], [type_]))(counter)
        carried.write(frame.block(block, [counter, *carried.read()]))
    return carried.read()


def _parallel(frame: Frame, op: Op) -> Sequence[Datum]:
    (axes, inits), block, engine, kinds = loop_parts(op), op.regions[0].blocks[0], frame.engine, reductions(op)
    loops = [_loop(frame, axis, INDEX, is_parallel=True) for axis in axes]
    shares = len(block.arguments) > len(axes)
    starts = [identity for _, identity in kinds] or frame.read(inits)
    carried, height = Carried.starting(frame.tables, types_of(op.results), starts), len(engine.stack)
    with ExitStack() as stack:
        for loop in loops:
            stack.enter_context(engine.inside(loop))
        totals = carried.read()
        parts = frame.block(block, [*(loop.counter for loop in loops), *(totals if shares else ())])
        if shares:
            totals = parallel_inserts(engine, block, totals, lambda each: frame.read(each.operands))
        elif kinds:
            terms_ = zip(kinds, op.results, totals, parts, strict=True)
            totals = [engine.scalar(name, result.type, total, part) for (name, _), result, total, part in terms_]
        elif inits:
            folds = zip(block.ops[-1].regions, totals, parts, strict=True)
            totals = [frame.block(each.blocks[0], pair)[0] for each, *pair in folds]
        carried.write(totals)
    engine.unwind(height)
    return carried.read()


def _while(frame: Frame, op: Op) -> Sequence[Datum]:
    engine, (test, body) = frame.engine, (each.blocks[0] for each in op.regions)
    carried = Carried.starting(frame.tables, types_of(op.operands), frame.read(op.operands))
    results = Carried.unwritten(frame.tables, types_of(op.results))
    with engine.inside(Repeat()):
        condition, *passed = frame.block(test, carried.read())
        results.write(passed)
        engine.add(Leave(engine.number(condition) == 0))
        carried.write(frame.block(body, passed))
    return results.read()


LOWERINGS: dict[str, Callable[[Frame, Op], Sequence[Datum]]] = {
    **dict.fromkeys(IF | SWITCH | SCOPE, _selection),
    **dict.fromkeys(WHILE, _while),
    **dict.fromkeys(FOR, _for),
    **dict.fromkeys(PARALLEL, _parallel),
}
