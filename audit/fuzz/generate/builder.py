"""Writes one function as MLIR text, keeping track of what is in scope."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from random import Random
from string import Template
from typing import TypeVar

from eqopt.audit.fuzz.generate.terms import (
    Buffer,
    IntegerRange,
    Linear,
    Loop,
    Range,
    Value,
    applied,
    is_float,
    names,
    typed,
    types,
)

T = TypeVar("T")

# Buffers of one rank share a shape, which is filled in last, when every subscript is known.
AXES = ((), ("length",), ("rows", "columns"))


class Builder:
    """Of each choice the first option is the plainest, because Hypothesis shrinks towards it."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self.affine = not self.chance(40)  # whether loops and accesses are affine where they can be
        self.element = self.pick("i32", "i32", "i32", "i32", "i64", "index", "i8", "f32")
        self.perturbation = self.pick(0, 8, 8, 20, 35)
        self.scope: list[Value] = []
        self.ivs: list[Linear] = []  # of the open index loops, outermost first
        self.buffers: list[Buffer] = []
        self.returned: list[Value] = []
        self.declarations: dict[str, str] = {}
        self._arguments: dict[Value, str] = {}
        self._prologue: dict[str, Value] = {}
        self._lines: list[str] = []
        self._depth = 1
        self._scopes = 0
        self._used: Counter[str] = Counter()
        self._extents = {axis: 1 for axes in AXES for axis in axes}
        self.distinct = self.chance(25)  # whether memref arguments are noalias

    # Choices

    def between(self, low: int, high: int) -> int:
        return self._random.randint(low, high)

    def chance(self, percent: int) -> bool:
        return self.between(0, 99) >= 100 - percent

    def perturb(self) -> bool:
        """Whether to stray from the textbook shape here. Some programs never do, and some often."""
        return self.chance(self.perturbation)

    def pick(self, *options: T) -> T:
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        left = list(items)
        return [left.pop(self.between(0, len(left) - 1)) for _ in items]

    # Text

    def name(self, stem: str) -> str:
        self._used[stem] += 1
        return f"%{stem}{self._used[stem] - 1}"

    def line(self, text: str, outdent: int = 0) -> None:
        self._lines.append("  " * (self._depth - outdent) + text.rstrip())

    def define(self, text: str, type_: str, stem: str = "v") -> Value:
        value = Value(self.name(stem), type_)
        self.line(f"{value} = {text}")
        self.scope.append(value)
        return value

    def binary(self, op: str, left: Value, right: Value, flags: str = "") -> Value:
        return self.define(f"arith.{op} {left}, {right}{flags} : {left.type}", left.type)

    @contextmanager
    def region(self, header: str, footer: str = "}") -> Iterator[None]:
        self.line(f"{header} {{")
        self._depth += 1
        with self.scoped():
            yield
        self._depth -= 1
        if footer:
            self.line(footer)

    @contextmanager
    def scoped(self) -> Iterator[None]:
        saved = list(self.scope), list(self.ivs), list(self.buffers)
        self._scopes += 1
        yield
        self._scopes -= 1
        self.scope, self.ivs, self.buffers = saved

    @contextmanager
    def recorded(self) -> Iterator[list[str]]:
        """A scope whose lines are kept for `repeat`."""
        lines: list[str] = []
        start = len(self._lines)
        with self.scoped():
            yield lines
        lines += self._lines[start:]

    def repeat(self, lines: Sequence[str], swaps: Mapping[str, str]) -> None:
        """Writes the lines again. What they define gets new names, and `swaps` replace values from outside."""
        counters = [variable for iv in self.ivs for _, variable in iv.terms]
        outside = [each.name for each in (*self.scope, *self._arguments, *self._prologue.values())]
        kept = {name: swaps.get(name, name) for name in outside + [each.name for each in counters]}
        suffix = self.name("_")[1:]
        self._lines += [re.sub(r"%\w+", lambda name: kept.get(name[0], name[0] + suffix), line) for line in lines]

    @property
    def at_top(self) -> bool:
        """Whether a value defined now is still in scope at the return."""
        return not self._scopes

    def sees(self, value: Value) -> bool:
        return value in self.scope or value in self._arguments or value in self._prologue.values()

    def results(self, result_types: Sequence[str]) -> tuple[list[Value], str]:
        """Names for the results of an op with regions, and the text that defines them."""
        values = [Value(self.name("r"), type_) for type_ in result_types]
        return values, f"{names(values)} = " if values else ""

    def callee(self) -> Builder:
        """For another function, on the same element type."""
        other = Builder(self._random)
        other.element = self.element
        return other

    def text(self, symbol: str = "@test") -> str:
        arguments = ", ".join(f"{value}: {value.type}{extra}" for value, extra in self._arguments.items())
        results = f" -> ({types(self.returned)})" if self.returned else ""
        lines = [
            *self.declarations.values(),
            f"func.func {symbol}({arguments}){results} {{",
            *(f"  {value} = {text}" for text, value in self._prologue.items()),
            *self._lines,
            f"  return {typed(self.returned)}".rstrip(),
            "}\n",
        ]
        return Template("\n".join(lines)).substitute(self._extents)

    # Values that are in scope everywhere. Defined up front, they keep nests perfect and are valid affine symbols.

    @property
    def arguments(self) -> list[Value]:
        return list(self._arguments)

    def argument(self, type_: str, stem: str = "x") -> Value:
        value = Value(self.name(stem), type_)
        self._arguments[value] = " {llvm.noalias}" if self.distinct and type_.startswith("memref") else ""
        return value

    def parameter(self, type_: str) -> Value:
        """One of a few arguments of this type."""
        known = [value for value in self._arguments if value.type == type_ and value.name.startswith("%x")]
        return self.pick(*known) if len(known) > self.between(0, 2) else self.argument(type_)

    def up_front(self, text: str, type_: str, stem: str) -> Value:
        if text not in self._prologue:
            self._prologue[text] = Value(self.name(stem), type_)
        return self._prologue[text]

    def constant(self, number: int | str, type_: str = "index") -> Value:
        literal = f"{number}.0" if isinstance(number, int) and is_float(type_) else str(number)
        literal = f"dense<{literal}>" if type_.startswith("vector") else literal
        return self.up_front(f"arith.constant {literal} : {type_}", type_, "c")

    def clamped(self, low: int | None, high: int, type_: str = "index") -> Value:
        value = self.argument(type_, "n")
        value = self.up_front(f"arith.minsi {value}, {self.constant(high, type_)} : {type_}", type_, "n")
        if low is not None:
            value = self.up_front(f"arith.maxsi {value}, {self.constant(low, type_)} : {type_}", type_, "n")
        return value

    def symbol(self, low: int, high: int) -> Linear:
        """An unknown within low..high."""
        return Linear.of(self.clamped(low, high).name, low, high, "symbol")

    def size(self, high: int = 7) -> Linear:
        """An unknown upper bound, perhaps negative. A few are bare arguments, for which buffers may be too short."""
        value = self.argument("index", "n") if self.chance(20) else self.clamped(None, high)
        return Linear.of(value.name, 0, high, "symbol")

    # Indices and loops

    def index(self, expression: Linear) -> Value:
        """The expression as an SSA value."""
        if not expression.terms:
            return self.constant(expression.constant)
        plain = len(expression.terms) == 1 and expression.terms[0][0] == 1 and not expression.constant
        if not plain and self.chance(25):
            return self.define(f"affine.apply {applied([expression])}", "index")
        parts = [
            Value(v.name, "index") if scale == 1 else self.binary("muli", Value(v.name, "index"), self.constant(scale))
            for scale, v in expression.terms
        ]
        total, *rest = [*parts, self.constant(expression.constant)] if expression.constant else parts
        for part in rest:
            total = self.binary("addi", total, part)
        return total

    @contextmanager
    def loop(self, span: Range | IntegerRange, inits: Sequence[Value] = ()) -> Iterator[Loop]:
        iv = Value(self.name("i"), span.lower.type if isinstance(span, IntegerRange) else "index")
        carried = [Value(self.name("a"), init.type) for init in inits]
        results, assignment = self.results([init.type for init in inits])
        dialect, header = self._header(iv, span)
        if inits:
            pairs = ", ".join(f"{value} = {init}" for value, init in zip(carried, inits, strict=True))
            header += f" iter_args({pairs}) -> ({types(carried)})"
        if iv.type != "index":
            header += f" : {iv.type}"
        loop = Loop(iv, carried, list(carried), results)
        with self.region(assignment + header):
            if isinstance(span, Range):
                role = "dim" if dialect == "affine" else "none"
                self.ivs.append(Linear.of(iv.name, span.lower.low, span.upper.high - 1, role))
            yield loop
            if inits:
                self.line(f"{dialect}.yield {typed(loop.yields)}")
        self.scope += results

    def _header(self, iv: Value, span: Range | IntegerRange) -> tuple[str, str]:
        if isinstance(span, IntegerRange):
            sign = "unsigned " if span.unsigned else ""
            return "scf", f"scf.for {sign}{iv} = {span.lower} to {span.upper} step {span.step}"
        lowers = [span.lower, *([span.floor] if span.floor else [])]
        uppers = [span.upper, *([span.ceiling] if span.ceiling else [])]
        if self.affine and not span.step.terms and all(bound.is_affine for bound in lowers + uppers):
            bounds = f"{_affine_bound('max', lowers)} to {_affine_bound('min', uppers)}"
            return "affine", f"affine.for {iv} = {bounds} step {span.step.constant}".removesuffix(" step 1")
        lower, upper = self.extreme("max", lowers), self.extreme("min", uppers)
        return "scf", f"scf.for {iv} = {lower} to {upper} step {self.index(span.step)}"

    def extreme(self, kind: str, expressions: list[Linear]) -> Value:
        """The `min` or `max` of the expressions, by an affine op or by arith."""
        if len(expressions) > 1 and not self.chance(35):
            return self.define(f"affine.{kind} {applied(expressions)}", "index")
        best, *rest = [self.index(expression) for expression in expressions]
        for value in rest:
            best = self.binary(f"{kind}si", best, value)
        return best

    # Memory

    def memref(self, rank: int) -> str:
        return f"memref<{''.join(f'${{{axis}}}x' for axis in AXES[rank])}{self.element}>"

    def buffer(self, rank: int = 1) -> Buffer:
        """A new memref argument."""
        buffer = Buffer(*self.argument(self.memref(rank), "m"), rank)
        self.buffers.append(buffer)
        return buffer

    def reach(self, axis: str, extent: int) -> None:
        self._extents[axis] = max(self._extents[axis], extent)

    def load(self, buffer: Buffer, subscripts: list[Linear]) -> Value:
        dialect, place = self._place(buffer, subscripts)
        return self.define(f"{dialect}.load {place}", self.element)

    def store(self, value: Value, buffer: Buffer, subscripts: list[Linear]) -> None:
        dialect, place = self._place(buffer, subscripts)
        self.line(f"{dialect}.store {value}, {place}")

    def _place(self, buffer: Buffer, subscripts: list[Linear]) -> tuple[str, str]:
        subscripts = [subscript - min(subscript.low, 0) for subscript in subscripts]
        if buffer.size is None:
            for axis, subscript in zip(AXES[buffer.rank], subscripts, strict=True):
                self.reach(axis, subscript.high + 1)
        else:
            subscripts = [s if s.high < buffer.size else Linear(s.high % buffer.size) for s in subscripts]
        if self.affine and all(subscript.is_affine for subscript in subscripts):
            return "affine", f"{buffer.name}[{', '.join(s.text() for s in subscripts)}] : {buffer.type}"
        return "memref", f"{buffer.name}[{names([self.index(s) for s in subscripts])}] : {buffer.type}"


def _affine_bound(kind: str, bounds: list[Linear]) -> str:
    if len(bounds) > 1:
        return f"{kind} {applied(bounds)}"
    return applied(bounds) if bounds[0].terms else str(bounds[0].constant)
