"""Runs a function on symbolic inputs, following every path at once and unrolling loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial, reduce

import z3

from eqopt.audit.semantics import unknown
from eqopt.audit.semantics.derived import DEFINITIONS, accessor, constant_of
from eqopt.audit.semantics.engine import Datum, Number, View
from eqopt.audit.semantics.layout import (
    AFFINE_VALUES,
    EXITS,
    LOADS_AND_STORES,
    LOOP_LIMIT,
    SYNCHRONIZING,
    Applied,
    Axis,
    atomic_memref,
    cases_of,
    equalities,
    is_lanewise,
    is_select,
    is_tensor,
    lanes,
    loop_parts,
    map_of,
    poison_of,
    reductions,
    signature_of,
    subscripts,
)
from eqopt.audit.semantics.scope import has_final_body, referent
from eqopt.audit.semantics.smt.data import pick_number
from eqopt.audit.semantics.smt.state import State
from eqopt.audit.semantics.smt.tensors import Formulas
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, Term, both, either, negate, truth
from eqopt.audit.semantics.tensors.linalg import INDEX_OP
from eqopt.audit.semantics.tensors.ops import body_of, definition_of, parallel_inserts
from eqopt.audit.semantics.vectors import inputs_of
from eqopt.audit.semantics.vectors.printing import pieces, prints_a_vector
from eqopt.frontend.interfaces import (
    AFFINE,
    BRANCH,
    COUNTED_LOOP,
    DIRECT_CALL,
    IF,
    PARALLEL,
    SCOPE,
    STRUCTURED,
    SWITCH,
    WHILE,
)
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import I1, INDEX, MemRefType, Type
from eqopt.frontend.semantics.cfg import immediate_dominators, successor_operands
from eqopt.frontend.semantics.meaning import POISON, NoMeaning
from eqopt.frontend.semantics.meaning.scalars import width_of

Data = Sequence[Datum]
DEEPEST_CALL = 8


def _extreme(numbers: Sequence[Number], greatest: bool) -> Number:
    return reduce(lambda a, b: pick_number(truth(a > b if greatest else a < b), a, b), numbers)


class Executor(State):
    depth = 0

    @cached_property
    def tensors(self) -> Formulas:
        return Formulas(self)

    def parts(self, datum: Datum, type_: Type) -> list[Expr]:
        return self.tensors.parts(datum, type_) if is_tensor(type_) else super().parts(datum, type_)

    def unknown(self, name: str, arguments: Sequence[Expr], type_: Type, may_be_poison: bool) -> Datum:
        if is_tensor(type_):
            return self.tensors.unknown(name, arguments, type_, may_be_poison)
        return super().unknown(name, arguments, type_, may_be_poison)

    def call(self, function: Op, arguments: Data) -> Data:
        if self.depth >= DEEPEST_CALL:
            raise NoMeaning(f"calls nest over {DEEPEST_CALL} deep")
        caller, height = self.values, len(self.stack)
        self.values, self.depth = {}, self.depth + 1
        results = self._region(function.regions[0], arguments)
        self.values, self.depth = caller, self.depth - 1
        self.unwind(height)
        return results

    def _read(self, values: Sequence[Value]) -> list[Datum]:
        if any(value not in self.values for value in values):
            raise NoMeaning("which buffer a memref names depends on the inputs")
        return [self.values[value] for value in values]

    def _block(self, block: Block, arguments: Data) -> Data:
        self.values.update(zip(block.arguments, arguments, strict=True))
        self.spend()
        for op in block.ops[:-1]:
            self.spend()
            results = self._op(op, self._read(inputs_of(op)))
            self.values.update(zip(op.results, results, strict=True))
        return self._read(block.ops[-1].operands)

    def _closure(self, block: Block, given: Sequence[Value]) -> Callable[[Data], Data]:
        """Runs the block, at any later time, on the values that it now sees."""
        used = (value for outer in block.ops for op in outer.walk() for value in op.operands)
        seen = {value: self.values[value] for value in used if value in self.values}

        def run(data: Data) -> Data:
            outer, self.values = self.values, seen | dict(zip(given, data, strict=True))
            results = self._block(block, self._read(block.arguments))
            self.values = outer
            return results

        return run

    def _merge(self, condition: Expr, new: Data, old: Data | None, like: Sequence[Value]) -> Data:
        if old is None:
            return new
        return [self.domain.merge(condition, a, b, value.type) for a, b, value in zip(new, old, like, strict=True)]

    # Blocks and branches

    def _arms(self, op: Op, data: Data) -> list[Expr]:
        """When each successor or region is taken."""
        if op.name == "ub.unreachable":
            self.undefined_if(TRUE)
            return []
        if op.name not in BRANCH and op.name not in STRUCTURED:
            raise NoMeaning(f"the meaning of {op.name} is not known")
        if op.name in AFFINE:
            numbers = zip(self._numbers(Applied(map_of(op, "condition"), op.operands)), equalities(op), strict=True)
            holds = both(*(truth(n == 0 if is_equality else n >= 0) for n, is_equality in numbers))
            return [holds, negate(holds)]
        if (cases := cases_of(op)) is None:
            return [TRUE]
        flag = self.decided(data[0])
        tests = [truth(flag == case) for case in cases]
        return [negate(either(*tests)), *tests]

    def _selection(self, op: Op, data: Data) -> Data:
        results, height = None, len(self.stack)
        for condition, region in zip(self._arms(op, data), op.regions, strict=True):
            if condition is not FALSE and region.blocks:
                arm = self.under(condition, partial(self._region, region, ()))
                results = self._merge(condition, arm, results, op.results)
        if STRUCTURED[op.name].stack:
            self.unwind(height)
        return results or []

    def _region(self, region: Region, arguments: Data) -> Data:
        """Paths that reach a block after the same number of backward jumps are joined there."""
        entry = region.blocks[0]
        if entry.ops[-1].name in EXITS:
            return self._block(entry, arguments)
        blocks, outer, values = list(immediate_dominators(region)), self.guard, self.values  # in reverse postorder
        order, results = {block: k for k, block in enumerate(blocks)}, None
        waiting = {(0, 0): (outer, {**values, **dict(zip(entry.arguments, arguments, strict=True))})}
        while waiting:
            turns, number = min(waiting)
            (self.guard, self.values), block = waiting.pop((turns, number)), blocks[number]
            last, data = block.ops[-1], self._block(block, self._read(block.arguments))
            if last.name in EXITS:
                results = self._merge(self.guard, data, results, last.operands)
                continue
            arms = self._arms(last, data)
            for condition, target, passed in zip(arms, last.successors, successor_operands(last) or [], strict=False):
                guard = both(self.guard, condition)
                key = (turns + (order[target] <= number and guard is not outer), order[target])
                if key[0] > self.unroll:
                    self.exclude(condition, f"up to {self.unroll} backward jumps on a dynamic condition")
                elif guard is not FALSE:
                    self.spend(len(self.values) // 200)
                    path = {**self.values, **dict(zip(target.arguments, self._read(passed), strict=True))}
                    waiting[key] = self._join(guard, path, *waiting[key]) if key in waiting else (guard, path)
        self.guard, self.values = outer, values
        if results is None:
            raise NoMeaning("no path ends within the bound")
        return results

    def _join(
        self, guard: Expr, path: dict[Value, Datum], other_guard: Expr, other: dict[Value, Datum]
    ) -> tuple[Expr, dict[Value, Datum]]:
        joined = {}
        for value, datum in path.items():
            if value in other:
                try:
                    joined[value] = self.domain.merge(guard, datum, other[value], value.type)
                except NoMeaning:  # it matters only if the value is used again
                    continue
        return either(guard, other_guard), joined

    # Loops

    def _numbers(self, applied: Applied) -> list[Number]:
        numbers, poison = self.affine(applied)
        self.undefined_if(poison)
        return numbers

    def _repeat(self, holds: Callable[[int], Expr], body: Callable[[int, Data], Data], inits: Data, op: Op) -> Data:
        alive, carried, results, turn, guesses = TRUE, inits, inits, 0, 0
        while (condition := holds(turn)) is not FALSE:
            alive, guesses = both(alive, condition), guesses + (condition is not TRUE)
            if guesses > self.unroll:
                self.exclude(alive, self.loop_bound)
                break
            carried = self.under(alive, partial(body, turn, carried))
            results, turn = self._merge(alive, carried, results, op.results), turn + 1
        return results

    def _range(self, axis: Axis) -> tuple[Number, Number, Number]:
        lower, upper, (step,) = map(self._numbers, axis)
        start, stop = _extreme(lower, greatest=True), _extreme(upper, greatest=False)
        self.require("a step that is not positive", step > 0)
        self.exclude(
            either(*(truth(test) for n in (start, stop, step) for test in (n >= LOOP_LIMIT, n <= -LOOP_LIMIT)))
        )
        return (0, 0, 1) if isinstance(step, int) and step <= 0 else (start, stop, step)

    def _counted(self, op: Op, data: Data) -> Data:
        (axes, inits), block = loop_parts(op), op.regions[0].blocks[0]
        if op.name == "scf.for" and (op.operands[0].type != INDEX or "unsignedCmp" in op.properties):
            return self._wrapping(op, data)
        ranges, kinds = list(map(self._range, axes)), reductions(op)

        def reduced(k: int, total: Datum, part: Datum) -> Datum:
            if kinds:
                return self.scalar(kinds[k][0], op.results[k].type, total, part)
            return self._block(block.ops[-1].regions[k].blocks[0], (total, part))[0]

        def nest(point: list[Datum], carried: Data) -> Data:
            if len(point) < len(ranges):
                start, stop, step = ranges[len(point)]
                return self._repeat(
                    lambda turn: truth(start + turn * step < stop),
                    lambda turn, inner: nest([*point, self.index(start + turn * step)], inner),
                    carried,
                    op,
                )
            if op.name not in PARALLEL:
                return self._block(block, [*point, *carried])
            if len(block.arguments) > len(point):
                self._block(block, [*point, *carried])
                return parallel_inserts(self, block, carried, lambda each: self._read(each.operands))
            return list(map(reduced, range(len(carried)), carried, self._block(block, point)))

        return nest([], [identity for _, identity in kinds] or self._read(inits))

    def _wrapping(self, op: Op, data: Data) -> Data:
        """An scf.for whose induction variable is unsigned or narrow."""
        width, is_unsigned = width_of(op.operands[0].type), "unsignedCmp" in op.properties
        start, stop, step = (z3.BitVecVal(n, width) if isinstance(n, int) else n for n in map(self.decided, data[:3]))
        less = z3.ULT if is_unsigned else lambda a, b: a < b

        def settled(condition: Expr) -> Expr:
            simple = z3.simplify(condition)
            return TRUE if z3.is_true(simple) else FALSE if z3.is_false(simple) else condition

        def body(turn: int, carried: Data) -> Data:
            bits = z3.simplify(start + turn * step)
            return self._block(
                op.regions[0].blocks[0], [bits.as_long() if z3.is_bv_value(bits) else Term(bits), *carried]
            )

        positive = settled(less(0, step))
        self.require("a step that is not positive", positive)
        if op.operands[0].type == INDEX:
            self.exclude(either(*(z3.UGE(n, LOOP_LIMIT) for n in (start, stop, step))))
        return self._repeat(lambda turn: both(positive, settled(less(start + turn * step, stop))), body, data[3:], op)

    def _while(self, op: Op, data: Data) -> Data:
        test, body = (region.blocks[0] for region in op.regions)
        outer, results, guesses = self.guard, None, 0
        alive = TRUE
        while True:
            flag, *passed = self._block(test, data)
            results = self._merge(alive, passed, results, op.results)
            condition = truth(self.decided(flag) == 1)
            guesses += condition is not TRUE
            if condition is FALSE or guesses > self.unroll:
                self.exclude(condition, self.loop_bound)
                self.guard = outer
                return results
            alive = both(alive, condition)
            self.guard = both(outer, alive)
            data = self._block(body, passed)

    # Other ops

    def _op(self, op: Op, data: list[Datum]) -> Data:
        if op.name in _HANDLERS:
            return _HANDLERS[op.name](self, op, data)
        define = definition_of(op)
        if define is None and (constant := constant_of(op)) is not None:
            return [constant]
        if define is not None and (body := body_of(op)):
            data.append(self._closure(*body))
        if define := define or DEFINITIONS.get(op.name):
            if any(isinstance(value.type, MemRefType) and self.values[value] is POISON for value in inputs_of(op)):
                raise NoMeaning("a poison memref is used")
            if op.name in SYNCHRONIZING:
                self.synchronize(self.values[atomic_memref(op)].buffer)
            return define(self, op, data)
        if is_select(op):
            condition, type_, merge = self.domain.term(data[0], I1), op.results[0].type, self.domain.merge
            taken = truth(data[0] == 1) if isinstance(data[0], int) else condition.value == 1
            return [merge(condition.poison, poison_of(type_), merge(taken, data[1], data[2], type_), type_)]
        if is_lanewise(op):
            if count := lanes(op.results[0].type):
                self.spend(count)
                return list(zip(*(self.apply(signature_of(op), lane) for lane in zip(*data, strict=True)), strict=True))
            return self.apply(signature_of(op), data)
        if prints_a_vector(op):
            for piece in pieces(self, op, *data):
                self.event(*piece, touches_memory=False)
            return []
        if unknown.is_pure(op):
            return self.unknown_function(unknown.label_of(op), op, data)
        return self.event(unknown.label_of(op), op, data, touches_memory=op.name != "vector.print")

    def _affine(self, op: Op, data: Data) -> Data:
        numbers, poison = self.affine(Applied(map_of(op), op.operands))
        return [self.domain.merge(poison, POISON, self.index(_extreme(numbers, op.name == "affine.max")), INDEX)]

    def _access(self, op: Op, data: Data) -> Data:
        memref, place = subscripts(op)
        view, start = self.values[memref], self._numbers(place)
        if not isinstance(view, View):
            raise NoMeaning("a poison memref is used")
        return accessor(self, op)(view, start, data[0])

    def _call(self, op: Op, data: Data) -> Data:
        callee = self.scope.find(referent(op))
        return self.call(callee, data) if has_final_body(callee) else self.event(f"@{referent(op)}", op, data, True)

    def _assert(self, op: Op, data: Data) -> Data:
        self.aborted = either(self.aborted, both(self.guard, truth(self.decided(data[0]) == 0)))
        return []


_HANDLERS: dict[str, Callable[[Executor, Op, Data], Data]] = {
    **dict.fromkeys(IF | SWITCH | SCOPE, Executor._selection),
    **dict.fromkeys(COUNTED_LOOP, Executor._counted),
    **dict.fromkeys(WHILE, Executor._while),
    **dict.fromkeys(AFFINE_VALUES, Executor._affine),
    **dict.fromkeys(LOADS_AND_STORES, Executor._access),
    **dict.fromkeys(DIRECT_CALL, Executor._call),
    "cf.assert": Executor._assert,
    INDEX_OP: lambda self, op, data: self._read(op.results),  # the body is given it
}
