"""Regions, branches and loops."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.interpreter.affine import Frame
from eqopt.audit.semantics.interpreter.behaviour import Ending, Stop
from eqopt.audit.semantics.interpreter.code import Body, Code, Step
from eqopt.audit.semantics.layout import (
    EXITS,
    LOOP_LIMIT,
    Applied,
    Axis,
    OutOfModel,
    cases_of,
    equalities,
    loop_parts,
    map_of,
    reductions,
)
from eqopt.audit.semantics.tensors.ops import parallel_inserts
from eqopt.frontend.interfaces import AFFINE, BRANCH, FOR, IF, LOAD, PARALLEL, SCOPE, STRUCTURED, SWITCH, WHILE
from eqopt.frontend.ir.ops import Block, Op, Region
from eqopt.frontend.ir.types import INDEX
from eqopt.frontend.semantics.cfg import successor_operands
from eqopt.frontend.semantics.meaning import POISON, NoMeaning, Undefined, has_meaning
from eqopt.frontend.semantics.meaning.scalars import signed, width_of

_QUIET = {*EXITS, *BRANCH, *LOAD, "scf.condition", "scf.if", "affine.apply"}


def _is_quiet(ops: Iterable[Op]) -> bool:
    """Nothing here changes memory or leaves a trace."""
    return all(has_meaning(inner.name) or inner.name in _QUIET for op in ops for inner in op.walk())


def _decided(datum: Datum) -> int:
    if datum is POISON:
        raise Undefined("control flow depends on poison")
    return int(datum)


class _Cycle:
    """Brent's method: a loop with no effects that comes back to a state never ends."""

    def __init__(self) -> None:
        self.saved: object = None
        self.turns = 0

    def visit(self, state: object) -> None:
        if state == self.saved:
            raise Stop(Ending.DIVERGES)
        self.turns += 1
        if self.turns & (self.turns - 1) == 0:
            self.saved = state


def _open_ended(stop: Stop) -> Stop:
    return Stop(Ending.MAY_NOT_END) if stop.ending is Ending.TOO_LONG else stop


def _chooser(code: Code, op: Op) -> Callable[[Frame], int]:
    """Gives the number of the successor or region that the op takes."""

    def refuse(frame: Frame) -> int:
        if op.name == "ub.unreachable":
            raise Undefined("ub.unreachable is reached")
        raise NoMeaning(f"the meaning of {op.name} is not known")

    if op.name not in BRANCH and op.name not in STRUCTURED:
        return refuse
    if op.name in AFFINE:
        values, kinds = code.map(Applied(map_of(op, "condition"), op.operands)), equalities(op)
        return lambda frame: any(_decided(n) < 0 or (eq and n > 0) for n, eq in zip(values(frame), kinds, strict=True))
    if (cases := cases_of(op)) is None:
        return lambda frame: 0
    flag, numbers = code.slot(op.operands[0]), {case: k for k, case in reversed(list(enumerate(cases, 1)))}
    return lambda frame: numbers.get(_decided(frame[flag]), 0)


def compile_region(code: Code, region: Region) -> Body:
    if not region.blocks:
        return lambda frame, arguments: ()
    entry = region.blocks[0]
    if entry.ops[-1].name in EXITS:
        return code.block(entry)
    table = {}
    for number, block in enumerate(region.blocks):
        last = block.ops[-1]
        passed = successor_operands(last) or []
        edges = [(target, code.reader(values)) for target, values in zip(last.successors, passed, strict=False)]
        choose = None if last.name in EXITS else _chooser(code, last)
        table[block] = (number, code.block(block), choose, edges, _is_quiet(block.ops))

    def run(frame: Frame, arguments: Sequence[Datum]) -> Sequence[Datum]:
        block: Block = entry
        cycle, previous, looped = _Cycle(), -1, False
        try:
            while True:
                number, body, choose, edges, quiet = table[block]
                looped |= number <= previous
                if not quiet:
                    cycle.saved = None
                elif number <= previous:
                    cycle.visit((number, arguments, list(frame)))
                data = body(frame, arguments)
                if choose is None:
                    return data
                block, read = edges[choose(frame)]
                arguments, previous = read(frame), number
        except Stop as stop:
            raise (_open_ended(stop) if looped else stop) from None

    return run


def _selection(code: Code, op: Op) -> Step:
    machine, choose, bodies = code.machine, _chooser(code, op), [compile_region(code, region) for region in op.regions]
    step = code.assign(op, lambda frame: bodies[choose(frame)](frame, ()))

    def scoped(frame: Frame) -> None:
        height = len(machine.stack)
        step(frame)
        machine.unwind(height)

    return scoped if STRUCTURED[op.name].stack else step


def _while(code: Code, op: Op) -> Step:
    inits, (test, body) = code.reader(op.operands), (code.block(region.blocks[0]) for region in op.regions)
    quiet = all(_is_quiet(region.blocks[0].ops) for region in op.regions)

    def run(frame: Frame) -> Sequence[Datum]:
        carried, cycle = inits(frame), _Cycle()
        try:
            while _decided((passed := test(frame, carried))[0]):
                carried = body(frame, passed[1:])
                if quiet:
                    cycle.visit(carried)
        except Stop as stop:
            raise _open_ended(stop) from None
        return passed[1:]

    return code.assign(op, run)


def _range(code: Code, axis: Axis) -> Callable[[Frame], range]:
    lower, upper, steps = map(code.map, axis)

    def span(frame: Frame) -> range:
        start, stop, step = max(map(_decided, lower(frame))), min(map(_decided, upper(frame))), _decided(*steps(frame))
        if step <= 0:
            raise Undefined(f"a loop has the step {step}")
        if max(abs(start), abs(stop), step) >= LOOP_LIMIT:
            raise OutOfModel("a loop bound is so large that the induction variable may overflow")
        return range(start, stop, step)

    return span


def _wrapping_range(code: Code, op: Op) -> Callable[[Frame], Iterator[int]]:
    """Of an scf.for that is unsigned or not on `index`. Its induction variable wraps, as the lowered loop's does."""
    read, type_ = code.reader(op.operands[:3]), op.operands[0].type
    width = width_of(type_)
    sign = 0 if "unsignedCmp" in op.properties else 1 << (width - 1)

    def span(frame: Frame) -> Iterator[int]:
        bits, stop, step = map(_decided, read(frame))
        if step == 0 or step & sign:
            raise Undefined(f"a loop has the step {signed(step, width)}")
        if type_ == INDEX and max(bits, stop, step) >= LOOP_LIMIT:
            raise OutOfModel("a loop bound is so large that the induction variable may overflow")
        if ((stop ^ sign) - (bits ^ sign)) // step > 4 * code.machine.steps:
            raise Stop(Ending.TOO_LONG)
        while bits ^ sign < stop ^ sign:
            yield bits
            code.machine.may_not_end |= (bits ^ sign) + step >= 1 << width
            bits = (bits + step) % (1 << width)

    return span


def _for(code: Code, op: Op) -> Step:
    (axis,), inits = loop_parts(op)
    block, machine = op.regions[0].blocks[0], code.machine
    is_plain = block.arguments[0].type == INDEX and "unsignedCmp" not in op.properties
    span: Callable[[Frame], Iterable[int]] = _range(code, axis) if is_plain else _wrapping_range(code, op)
    read, write, body = code.reader(inits), code.writer(op.results), code.block(block)
    mask = (1 << width_of(block.arguments[0].type)) - 1

    def step(frame: Frame) -> None:
        carried, values = read(frame), span(frame)
        if isinstance(values, range) and len(values) > machine.steps:
            raise Stop(Ending.TOO_LONG)
        for value in values:
            carried = body(frame, (value & mask, *carried))
        write(frame, carried)

    return step


def _parallel(code: Code, op: Op) -> Step:
    axes, inits = loop_parts(op)
    block, machine = op.regions[0].blocks[0], code.machine
    spans, read, body = [_range(code, axis) for axis in axes], code.reader(inits), code.block(block)
    kinds = reductions(op)
    shares = len(block.arguments) > len(axes)  # its outputs, which each iteration is given as the last one left them
    inner = [region.blocks[0] for region in block.ops[-1].regions] if inits else []
    regions = [] if shares else [code.block(each) for each in inner]
    readers = {each: code.reader(each.operands) for each in inner[0].ops} if shares else {}

    def combine(frame: Frame, k: int, total: Datum, part: Datum) -> Datum:
        if kinds:
            return machine.scalar(kinds[k][0], op.results[k].type, total, part)
        return regions[k](frame, (total, part))[0]

    def run(frame: Frame) -> Sequence[Datum]:
        ranges = [span(frame) for span in spans]
        totals = [identity for _, identity in kinds] or read(frame)
        if math.prod(map(len, ranges)) > machine.steps:
            raise Stop(Ending.TOO_LONG)
        if all(ranges):
            machine.races.loops.append(({}, {}))
            for point in product(*(values[::-1] if machine.backwards else values for values in ranges)):
                parts = body(frame, [*map(machine.index, point), *(totals if shares else ())])
                if shares:
                    totals = parallel_inserts(machine, block, totals, lambda each: readers[each](frame))
                else:
                    machine.relaxation.unordered = True
                    totals = [combine(frame, k, total, parts[k]) for k, total in enumerate(totals)]
                    machine.relaxation.unordered = False
                machine.races.end_iteration()
            machine.races.loops.pop()
        return totals

    return code.assign(op, run)


TRANSLATIONS: dict[str, Callable[[Code, Op], Step]] = {
    **dict.fromkeys(IF | SWITCH | SCOPE, _selection),
    **dict.fromkeys(WHILE, _while),
    **dict.fromkeys(FOR, _for),
    **dict.fromkeys(PARALLEL, _parallel),
}
