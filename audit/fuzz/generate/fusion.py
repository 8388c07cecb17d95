"""Loops that stand side by side."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Buffer, Linear, Range


@contextmanager
def nest(b: Builder, spans: list[Range]) -> Iterator[None]:
    with ExitStack() as stack:
        for span in spans:
            stack.enter_context(b.loop(span))
        yield


def siblings(b: Builder) -> None:
    """Loops over equal or nearly equal ranges that share buffers, with carried values and statements between."""
    rank = b.pick(1, 1, 1, 2)
    spans = [parts.span(b, 7 if rank == 1 else 4) for _ in range(rank)]
    source = b.buffer(rank)
    with nest(b, [Range(Linear(0), Linear(2))] if b.chance(12) else []):
        for number in range(b.pick(2, 2, 2, 3)):
            if number and b.chance(15 + b.perturbation):
                parts.statement(b, b.buffer() if b.chance(30) else None)
            target = parts.some_buffer(b, rank) if b.chance(30) else b.buffer(rank)
            _sibling(b, [parts.like(b, span) for span in spans], target, source)
            source = parts.some_buffer(b, rank) if b.chance(35) else target


def _sibling(b: Builder, spans: list[Range], target: Buffer, source: Buffer) -> None:
    inits = [parts.operand(b)] if b.chance(25) else []  # perhaps the result of an earlier sibling
    with b.loop(spans[0], inits) as loop:
        if inits:
            value = parts.combine(b, parts.read(b, source), parts.operand(b))
            loop.yields = [parts.mix(b, loop.carried[0], value)]
        if not inits or b.chance(40):
            with nest(b, spans[1:]):
                parts.assign(b, target, source)
        if b.chance(b.perturbation):
            parts.statement(b)
        elif b.chance(8):
            parts.emit(b, parts.varying(b))
    for result in loop.results:
        parts.keep(b, result)


def parallels(b: Builder) -> None:
    """Parallel loops over one range, each of which reads what the last one wrote. None has a race."""
    size, source, b.affine = b.between(2, 5), b.buffer(1), False
    bounds = f"({b.constant(0)}) to ({b.constant(size)}) step ({b.constant(1)})"
    for number in range(b.pick(2, 2, 3)):
        if number and b.perturb():
            parts.statement(b, source)
        iv, target = b.name("i"), b.buffer(1)
        read = parts.view(b, source) if b.chance(25) else source
        with b.region(f"scf.parallel ({iv}) = {bounds}"):
            here = Linear.of(iv, 0, size - 1, "none")
            place = b.pick(here, here, here, here + 1, here * -1 + (size - 1)) if read is source else Linear(0)
            b.store(parts.combine(b, b.load(read, [place]), b.parameter(b.element)), target, [here])
        source = target


def pipelines(b: Builder) -> None:
    """Producers and consumers joined by temporaries. A consumer may read ahead, read twice or lie deeper."""
    rank = b.pick(1, 1, 1, 2)
    spans = [parts.span(b, 6 if rank == 1 else 3) for _ in range(rank)]
    ahead = b.pick(0, 0, 0, 1, 2)
    heap = not b.chance(25)
    temporaries = [parts.allocate(b, rank, "alloc" if heap else "alloca") for _ in range(b.pick(1, 1, 1, 2))]
    # Only a producer that covers what is read may start from unwritten memory.
    irregular = b.chance(2 * b.perturbation)
    if irregular:
        for temporary in temporaries:
            parts.fill(b, temporary)
    source = first = b.buffer(rank)
    last = spans[-1]
    longer = Range(last.lower, last.upper + last.step * ahead, last.step)
    for temporary in temporaries:
        with nest(b, [*spans[:-1], parts.like(b, longer) if irregular else longer]):
            _produce(b, temporary, source, irregular)
        source = temporary
        if b.perturb():
            parts.statement(b, b.pick(first, temporary) if irregular else first)
    for _ in range(b.pick(1, 1, 1, 1, 2)):
        target = first if b.chance(10 + b.perturbation) else b.buffer(rank)
        _consume(b, [parts.like(b, span) if irregular else span for span in spans], target, source, ahead, irregular)
    if irregular and b.chance(40):
        parts.statement(b, source)
    if heap and not b.chance(30):
        for temporary in temporaries:
            parts.free(b, temporary)


def _produce(b: Builder, temporary: Buffer, source: Buffer, irregular: bool) -> None:
    value = parts.read(b, source) if irregular else b.load(source, b.ivs)
    for _ in range(b.pick(1, 1, 0, 3)):
        value = parts.combine(b, value, b.parameter(b.element))
    if not irregular:
        b.store(value, temporary, b.ivs)
    elif b.chance(40):  # a recurrence, or an update in place
        value = parts.mix(b, b.load(temporary, b.ivs), value)
        b.store(value, temporary, [*b.ivs[:-1], b.ivs[-1] + b.pick(0, 1)])
    else:
        parts.write(b, value, temporary)
    if b.perturb():
        parts.statement(b, b.buffer(0) if b.chance(50) else None)


def _consume(b: Builder, spans: list[Range], target: Buffer, source: Buffer, ahead: int, irregular: bool) -> None:
    repeat = [Range(Linear(0), Linear(b.between(2, 3)))]
    around, within = b.pick(([], []), ([], []), ([], []), ([], repeat), (repeat, []))
    with nest(b, around + spans + within):
        own = b.ivs[len(around) :][: len(spans)]
        value = b.load(source, parts.subscripts(b, source.rank, own) if irregular else own)
        if ahead:
            later = b.load(source, [*own[:-1], own[-1] + spans[-1].step * ahead])
            value = parts.combine(b, value, later) if b.chance(60) else later
        place = parts.subscripts(b, target.rank, own)
        if around or within:
            parts.update(b, value, target, place)
        else:
            b.store(parts.combine(b, value, b.parameter(b.element)), target, place)
