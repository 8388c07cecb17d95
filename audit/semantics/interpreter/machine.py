"""The state of a run: memory, the step budget, and what the outside world has seen and done."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from random import Random

from eqopt.audit.semantics.engine import Datum, View
from eqopt.audit.semantics.interpreter.behaviour import Alignment, Behaviour, Ending, Event, Inputs, Seen, Stop, Window
from eqopt.audit.semantics.interpreter.memory import Buffer, address, addresses, writable
from eqopt.audit.semantics.interpreter.races import READ, WRITE, Races
from eqopt.audit.semantics.interpreter.relaxation import REGROUPING, Relaxation
from eqopt.audit.semantics.interpreter.tables import Table, Tables
from eqopt.audit.semantics.interpreter.values import draw
from eqopt.audit.semantics.layout import (
    OutOfModel,
    alignment_of,
    bytes_of,
    is_tensor,
    poison_of,
    scalar_of,
    with_fast_math,
)
from eqopt.audit.semantics.memrefs import whole_view
from eqopt.audit.semantics.scope import Scope, initial_contents, is_private, type_of_global
from eqopt.frontend.interfaces import PARALLEL
from eqopt.frontend.ir.attributes import UnitAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import FloatType, IndexType, MemRefType, Type
from eqopt.frontend.semantics.meaning import POISON, NoMeaning, Undefined, bind, is_exact
from eqopt.frontend.semantics.meaning.scalars import Function, Signature, flags_of, signed

ELEMENTS_PER_STEP = 8  # what work on a whole buffer costs
UNKNOWN_SIZE = 5  # of each dynamic axis of a memref or tensor that unknown code returns


class Machine:
    """One machine serves all runs of a module, since the compiled code holds on to it."""

    def __init__(self, scope: Scope, fast_math: bool, lenient: bool) -> None:
        self.scope, self.fast_math, self.lenient = scope, fast_math, lenient
        self._functions: dict[tuple[str, Type, Op | None], Function] = {}
        self._constants: dict[str, View] = {}
        self.may_race = any(op.name in PARALLEL for op in scope.module.walk())
        flags = {flag for op in scope.module.walk() for flag in flags_of(op.properties)}
        self.frees_floats = fast_math or bool(flags & {*REGROUPING, "nsz"})
        self.reset(0, 0, Relaxation(), backwards=False)

    def reset(self, steps: int, seed: int, relaxation: Relaxation, backwards: bool) -> None:
        self.steps, self.seed, self.relaxation, self.backwards = steps, seed, relaxation, backwards
        self.behaviour = Behaviour()
        self.races, self.tensors = Races(), Tables(self)
        self.behaviour.races = self.races.found
        self.depth = 0
        self.may_not_end = False  # a loop's induction variable has wrapped
        self.borrowed: dict[str, View] = {}  # memory of the caller or of unknown code
        self.held: dict[str, View] = {}  # all that unknown code was given or gave
        self._returned: dict[Type, list[View]] = {}  # by unknown code, which may return one again
        self._used_globals = False
        self._starts: dict[Buffer, int] = {}  # the addresses that have been asked for
        self.stack: list[Buffer] = []
        self._globals: dict[str, View] = {}
        self._escaped: dict[View, str] = {}
        self._shared: dict[View, str] | None = None  # with other threads, besides what has escaped

    def enter(self, inputs: Inputs, watched: Sequence[str]) -> list[Datum]:
        """The arguments, with their memory set up."""
        buffers, arguments = [], []
        self._used_globals = inputs.used_globals
        for k, (element, contents, symbol) in enumerate(inputs.storages):
            self.spend(len(contents))
            if symbol is None:
                buffers.append(Buffer(element, list(contents), "argument", f"storage {k}"))
            else:
                buffers.append(self.global_view(symbol).buffer)
        for k, datum in enumerate(inputs.arguments):
            arguments.append(View(buffers[datum.storage], *datum[1:]) if isinstance(datum, Window) else datum)
            if isinstance(datum, Window) and inputs.storages[datum.storage].symbol is None:
                self.borrowed[f"argument {k}"] = arguments[-1]
            if k in inputs.exposed:
                self._escaped[arguments[-1]] = f"argument {k}"
        for name in watched:
            if not is_private(self.scope.find(name)):
                self._escaped[self.global_view(name)] = f"@{name}"
        if inputs.other_threads:
            self._shared = {view: label for label, view in self.borrowed.items()}
            self._shared |= {self.global_view(name): f"@{name}" for name in watched}
            self.backwards = False  # so that both programs come to their atomic ops in one order
        return arguments

    def spend(self, elements: int) -> None:
        if elements // ELEMENTS_PER_STEP > self.steps:
            raise Stop(Ending.TOO_LONG)
        self.steps -= elements // ELEMENTS_PER_STEP

    # Pure ops

    def bind(self, op: Signature) -> Function:
        op = with_fast_math(op) if self.fast_math else op
        function = bind(*op)
        if self.lenient and any(isinstance(type_, FloatType) for type_ in op.operand_types):
            return lambda *operands: self.relaxation.apply(op, function, operands)
        if is_exact(op.name):
            return function

        def counted(*operands: Datum) -> Datum:
            self.behaviour.library[op.name] += 1
            return function(*operands)

        return counted

    def scalar(self, name: str, type_: Type, *operands: Datum, like: Op | None = None) -> Datum:
        key = (name, type_, like)
        if key not in self._functions:
            properties = like.properties if like else {}
            self._functions[key] = self.bind(Signature(name, properties, [type_] * len(operands), [type_]))
        return self._functions[key](*operands)

    def when(
        self, conditions: Sequence[bool], action: Function, otherwise: Datum = None, type_: Type | None = None
    ) -> Datum:
        return action() if all(conditions) else otherwise

    def number(self, index: Datum) -> int:
        if index is POISON:
            raise Undefined("a poison index")
        return signed(index, 64)

    def index(self, number: int) -> int:
        return number % (1 << 64)

    def require(self, why: str, *alternatives: bool) -> None:
        if not any(alternatives):
            raise Undefined(why)

    def assume_fits(self, checked: Datum, wrapped: Datum) -> None:
        self.relaxation.note_terms([wrapped])
        if checked is POISON and wrapped is not POISON:
            raise OutOfModel("an affine expression overflows")

    def assume_below(self, digit: Datum, bound: Datum) -> None:
        if digit is not POISON and digit >= bound:  # as unsigned numbers
            raise Stop(Ending.UNSPECIFIED, "an index passes the outer bound of its basis")

    # Memory

    def load(self, view: View, indices: Sequence[int]) -> Datum:
        place = address(view, indices)
        if self.races.loops:
            self.races.note(view.buffer, place, READ)
        return view.buffer.contents[place]

    def store(self, view: View, indices: Sequence[int], datum: Datum) -> None:
        place = address(view, indices)
        if self.races.loops:
            self.races.note(view.buffer, place, WRITE)
        writable(view)[place] = datum

    def assume_aligned(self, view: View, indices: Sequence[int], alignment: int) -> None:
        """An alignment is not drawn here, so the assumption is only noted."""
        buffer = view.buffer
        offset = view.address(indices) * bytes_of(buffer.element) % alignment
        if offset or max(buffer.alignment, bytes_of(scalar_of(buffer.element))) % alignment:
            self.behaviour.alignments.add(Alignment(buffer.name, offset, alignment))

    def pointer(self, view: View, escapes: bool) -> int:
        """Buffers lie far apart, and the seed says in which order."""
        buffer = view.buffer
        is_callers = buffer.kind in ("argument", "global")
        self.behaviour.made_up_addresses |= not is_callers or bool(self.behaviour.alignments)
        if buffer not in self._starts:
            random = Random(f"{self.seed} {buffer.name if is_callers else len(self._starts)}")
            self._starts[buffer] = random.randrange(1, 1 << 26) << 36
        return int(self._starts[buffer] + view.base * bytes_of(buffer.element))

    def apart(self, a: View, b: View) -> bool:
        return a.buffer is not b.buffer or set(self._addresses(a)).isdisjoint(self._addresses(b))

    def allocate(self, type_: MemRefType, sizes: Sequence[int], kind: str, alignment: int = 1) -> View:
        buffer = Buffer(type_.element, [], kind, alignment=alignment)
        view = whole_view(buffer, type_, sizes)
        self.spend(view.extent)
        buffer.contents = [poison_of(type_.element)] * view.extent
        if kind == "stack":
            self.stack.append(buffer)
        return view

    def unwind(self, height: int) -> None:
        while len(self.stack) > height:
            self.stack.pop().live = False

    def free(self, view: View) -> None:
        self.require("memory is freed twice", view.buffer.live)
        self.require(
            "memory that is not on the heap is freed", view.buffer.kind in ("heap", "argument") and not view.base
        )
        view.buffer.live, view.buffer.written = False, True

    def _addresses(self, view: View) -> list[int]:
        if 0 in view.sizes:
            return []
        self.spend(math.prod(view.sizes))
        return addresses(view)

    def copy(self, source: View, target: View) -> None:
        self.require("a copy of freed memory", source.buffer.live and target.buffer.live)
        reads, writes = self._addresses(source), self._addresses(target)
        if reads != writes and not self.apart(source, target):
            raise Stop(Ending.UNSPECIFIED, "memref.copy between views that overlap")
        contents = writable(target) if writes else []
        for read, write in zip(reads, writes, strict=True):
            contents[write] = source.buffer.contents[read]
            if self.races.loops:
                self.races.note(source.buffer, read, READ)
                self.races.note(target.buffer, write, WRITE)

    def global_view(self, name: str) -> View:
        if view := self._constants.get(name) or self._globals.get(name):
            return view
        op = self.scope.find(name)
        type_, initial = type_of_global(op), op.properties.get("initial_value")
        is_constant = "constant" in op.properties
        sizes = [size or 0 for size in type_.shape or ()]
        view = self.allocate(type_, sizes, "constant" if is_constant else "global", alignment_of(op))
        view.buffer.name = "a constant" if is_constant else f"@{name}"
        is_used, contents = self._used_globals and not is_constant, initial_contents(op)
        if contents is not None and not is_used:
            view.buffer.contents = contents
        elif is_used or not isinstance(initial, UnitAttr):
            view.buffer.contents = draw(Random(f"{self.seed} {name}"), type_.element, "small", view.extent)
            if initial is not None and not is_used:
                self.behaviour.guessed.add(f"the initial value of @{name}")
        (self._constants if is_constant and contents is not None else self._globals)[name] = view
        return view

    # The outside world

    def see(self, label: str, datum: Datum, type_: Type, whole: bool = True) -> Seen:
        """Whoever holds a view can reach its `whole` allocation."""
        if is_tensor(type_):
            self.spend(len(datum.contents))
            return Seen(label, type_.element, list(datum.contents), datum.sizes, is_tensor=True)
        if not isinstance(type_, MemRefType):
            return Seen(label, type_, [datum])
        if isinstance(type_.element, MemRefType):
            raise NoMeaning("a memref of memrefs cannot be compared")
        if datum is POISON or not datum.buffer.live:
            return Seen(label, type_.element, None, ())
        buffer, places, around = datum.buffer, self._addresses(datum), {}
        place = (buffer.name, places) if places and buffer.kind in ("argument", "global") else None
        if whole and buffer.kind != "constant" and len(places) < datum.extent:
            self.spend(datum.extent)
            others = set(range(datum.base, datum.base + datum.extent)).difference(places)
            around = {k - datum.base - datum.offset: buffer.contents[k] for k in sorted(others)}
        contents = [buffer.contents[k] for k in places]
        alignment = 1 if buffer.kind == "global" else buffer.alignment  # a global's is compared with its symbol
        return Seen(label, type_.element, contents, datum.sizes, place, around, alignment)

    def see_results(self, data: Sequence[Datum], types: Sequence[Type]) -> list[Seen]:
        """The caller owns a returned buffer from the heap, and sees which results share it."""
        seen = [self.see(f"result {k}", *pair) for k, pair in enumerate(zip(data, types, strict=True))]
        buffers = [datum.buffer if isinstance(datum, View) else None for datum in data]
        return [
            each._replace(place=buffers.index(buffer)) if each.contents and buffer and buffer.kind == "heap" else each
            for each, buffer in zip(seen, buffers, strict=True)
        ]

    def see_views(self, views: Iterable[tuple[str, View]]) -> list[Seen]:
        """Each view is read once, and so is the rest of each allocation."""
        known, allocations, seen = dict[View, Seen](), set[object](), []
        for label, view in views:
            if view not in known:
                type_, allocation = MemRefType(None, view.buffer.element), view[:3]
                known[view] = self.see(label, view, type_, allocation not in allocations)
                allocations.add(allocation)
            seen.append(known[view]._replace(label=label))
        return seen

    def show(self, label: str, op: Op, operands: Sequence[Datum]) -> Event:
        """Adds an event that sees its operands and nothing else."""
        types = [operand.type for operand in op.operands[len(op.operands) - len(operands) :]]
        seen = [self.see(f"operand {k}", *pair) for k, pair in enumerate(zip(operands, types, strict=True))]
        self.behaviour.trace.append(Event(label, seen, [], []))
        return self.behaviour.trace[-1]

    def unknown(self, label: str, op: Op, operands: Sequence[Datum]) -> list[Datum]:
        """Runs unknown code, which sees and may overwrite all that has ever been handed out.

        What it does depends only on its place in the trace. Were it to depend on what it sees, a program that
        rightly replaced poison by a number would get other answers.
        """
        number, event = len(self.behaviour.trace), self.show(label, op, operands)
        given = {k: datum for k, datum in enumerate(operands) if isinstance(datum, View)}
        earlier = [(name, view) for view, name in self._escaped.items() if view.buffer.live and view not in operands]
        self.behaviour.may_synchronize |= bool(self.races.loops)
        self._expose(earlier, given, "small")
        for k, view in given.items():
            self._hold(f"the buffer given as operand {k} of event {number}", view)
        random = Random(f"{self.seed} {number} {label}")
        for j, result in enumerate(op.results):
            same = [view for k, view in given.items() if op.operands[k - len(operands)].type == result.type]
            same += [view for view in self._returned.get(result.type, [])[-1:] if view.buffer.live]
            is_old = bool(same) and random.random() < 0.5
            event.results.append(datum := same[0] if is_old else self.invent(random, result.type))
            if isinstance(datum, View) and not is_old:
                datum.buffer.name = name = f"the buffer that came as result {j} of event {number}"
                self._returned.setdefault(result.type, []).append(datum)
                self.borrowed[name] = datum
                self._hold(name, datum)
        return event.results

    def synchronize(self, target: Datum) -> None:
        """An atomic op on shared memory orders all accesses to shared memory, as unknown code that held it would."""
        self.behaviour.may_synchronize |= bool(self.races.loops)
        if self._shared is not None and isinstance(target, View):
            views = [(name, view) for view, name in (self._shared | self._escaped).items() if view.buffer.live]
            if any(view.buffer is target.buffer for _, view in views):
                self.behaviour.trace.append(Event("atomic", [], [], []))
                self._expose(views, {}, "tiny")

    def _expose(self, held: list[tuple[str, View]], given: dict[int, View], fill: str) -> None:
        """The last event sees the views that are `held`, and overwrites parts of them and of its operands."""
        number, event = len(self.behaviour.trace) - 1, self.behaviour.trace[-1]
        event.seen.extend(self.see_views(held))
        self.steps -= 20 * (1 + len(held))  # each view takes as long as a call, however few its elements
        for key, view in (*held, *given.items()):
            if view.buffer.live and view.buffer.kind != "constant":
                random, places = Random(f"{self.seed} {number} {key}"), self._addresses(view)
                for k, datum in enumerate(draw(random, view.buffer.element, fill, len(places))):
                    if random.random() < 0.5:
                        view.buffer.contents[places[k]] = datum
                        if isinstance(key, int):
                            event.writes.append((key, k, datum))

    def _hold(self, label: str, view: View) -> None:
        self.held[label] = view
        self._escaped.setdefault(view, label)

    def invent(self, random: Random, type_: Type) -> Datum:
        if not (isinstance(type_, MemRefType) or is_tensor(type_)):
            return draw(random, type_, "tiny" if isinstance(type_, IndexType) else "small", 1)[0]
        sizes = [UNKNOWN_SIZE if size is None else size for size in type_.shape or ()]
        if not isinstance(type_, MemRefType):
            self.spend(math.prod(sizes))
            return Table(tuple(sizes), tuple(draw(random, type_.element, "small", math.prod(sizes))))
        view = self.allocate(type_, sizes, "heap")
        view.buffer.contents = draw(random, type_.element, "small", view.extent)
        return view
