"""The loops of linear algebra: triangular solves, dot products, scalar variables and pivots."""

from __future__ import annotations

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Buffer, Linear, Range, Value


def solvers(b: Builder) -> None:
    """Rows whose inner loop sums into an element, a variable or a carried value, over a triangle or a rectangle."""
    matrix, vector = b.buffer(2), b.buffer(1)
    with b.loop(Range(Linear(b.pick(0, 0, 1)), b.size(6) if b.chance(20) else Linear(b.between(3, 9)))):
        row = b.ivs[-1]
        columns = b.pick(
            Range(Linear(0), row),
            Range(Linear(0), row + b.pick(1, 0, -1)),
            Range(row + b.between(0, 1), Linear(6)),
            parts.span(b, 5),
        )
        b.pick(_in_memory, _in_memory, _carried, _in_variable, _pivot)(b, matrix, vector, columns)


def _term(b: Builder, matrix: Buffer, vector: Buffer) -> Value:
    source = vector if b.chance(40) else b.buffer(1)
    value = parts.combine(b, parts.read(b, matrix), parts.read(b, source))
    if b.chance(b.perturbation // 2):
        parts.statement(b)
    return value


def _in_memory(b: Builder, matrix: Buffer, vector: Buffer, columns: Range) -> None:
    place = parts.subscripts(b, 1)
    if b.chance(60):
        b.store(parts.read(b, vector if b.perturb() else b.buffer(1)), vector, place)
    with b.loop(columns):
        parts.update(b, _term(b, matrix, vector), vector, place)
    if b.chance(60):
        parts.update(b, parts.operand(b), vector)


def _carried(b: Builder, matrix: Buffer, vector: Buffer, columns: Range) -> None:
    with b.loop(columns, [parts.operand(b)]) as loop:
        loop.yields = [parts.mix(b, loop.carried[0], _term(b, matrix, vector))]
    if b.perturb():
        parts.statement(b, vector)
    parts.write(b, loop.results[0], vector)


def _in_variable(b: Builder, matrix: Buffer, vector: Buffer, columns: Range) -> None:
    variable = parts.allocate(b, 0, "alloca")
    b.store(parts.operand(b), variable, [])
    with b.loop(columns):
        parts.update(b, _term(b, matrix, vector), variable, [])
        if b.perturb():
            parts.some_call(b, variable)
    parts.write(b, b.load(variable, []), vector)


def _pivot(b: Builder, matrix: Buffer, vector: Buffer, columns: Range) -> None:
    """Each iteration reads one element, which one of them may overwrite."""
    pivot = b.pick(b.ivs[-1], Linear(b.between(0, 3)))
    with b.loop(Range(Linear(0), Linear(9)) if b.chance(60) else columns):
        parts.update(b, parts.combine(b, b.load(vector, [pivot]), parts.read(b, matrix)), vector)
