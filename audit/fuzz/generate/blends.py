"""Value, memory and loop patterns in one body, over the same few operands.

Some faults need two rules to meet in one e-graph: one that forwards a value, say, and one that matches how it is
computed. So operands recur, expressions come back regrouped, and values take detours that a rule can cut short.
"""

from __future__ import annotations

from typing import NamedTuple

from eqopt.audit.fuzz.generate import arithmetic, parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Linear, Range, Value, is_float

DEPTH = 2  # of loops and branches


class Expression(NamedTuple):
    op: str
    left: Value
    right: Value


def blends(b: Builder) -> None:
    _Blend(b).function()


class _Blend:
    def __init__(self, b: Builder) -> None:
        self.b = b
        self.suffix = "f" if is_float(b.element) else "i"
        self.expressions: list[Expression] = []
        self.buffer = b.buffer(1)
        b.scope += [b.argument(b.element) for _ in range(b.pick(2, 1, 3))]

    def function(self) -> None:
        self.b.returned.append(self.run(self.b.between(3, 8), DEPTH))

    def run(self, steps: int, depth: int) -> Value:
        """Gives the last value. Some of the others are made visible, early or late."""
        b = self.b
        for _ in range(steps):
            kind = b.pick("related", "related", "related", "new", "identity", "any", "nested", "nested", "statement")
            if kind == "nested" and depth:
                value = b.pick(self.loop, self.loop, self.branch)(depth - 1)
            elif kind == "statement":
                parts.statement(b)
                value = self.operand()
            elif kind == "any":
                value = arithmetic.step(b)
            elif kind == "identity":
                value = self.identity(self.operand())
            else:
                value = self.related() if kind == "related" else self.new()
            if b.chance(35):
                value = self.detour(value)
            if b.chance(20):
                parts.keep(b, value)
            elif b.chance(25):
                parts.write(b, value)
        return value

    # Values

    def operand(self) -> Value:
        return self.b.pick(*(value for value in reversed(self.b.scope) if value.type == self.b.element))

    def binary(self, op: str, left: Value, right: Value) -> Value:
        self.expressions.append(Expression(op, left, right))
        return self.b.binary(op, left, right, arithmetic.flags(self.b, op))

    def new(self) -> Value:
        b = self.b
        ops = [name + self.suffix for name in ("add", "add", "add", "mul", "sub")]
        op = b.pick(*ops, *([] if is_float(b.element) else ["xori", "andi", "maxsi"]))
        return self.binary(
            op, self.operand(), b.constant(b.pick(1, 2, 3), b.element) if b.chance(20) else self.operand()
        )

    def related(self) -> Value:
        """An earlier expression again: as it was, swapped, regrouped with a third value, or under an inverse."""
        b = self.b
        known = [each for each in self.expressions if b.sees(each.left) and b.sees(each.right)]
        if not known:
            return self.new()
        op, left, right = b.pick(*reversed(known))
        kind = b.pick("regrouped", "regrouped", "again", "swapped", "inverse", "factor")
        if kind == "regrouped":
            return self.binary(op, self.binary(op, left, self.operand()), right)
        if kind == "inverse":
            return self.binary(f"sub{self.suffix}", self.binary(op, left, right), b.pick(right, left))
        if kind == "factor":
            first, second = self.binary(op, left, right), self.binary(op, left, self.operand())
            return self.binary(b.pick("add", "sub") + self.suffix, first, second)
        return self.binary(op, *((left, right) if kind == "again" else (right, left)))

    def identity(self, value: Value) -> Value:
        name, neutral = self.b.pick(("add", 0), ("add", 0), ("mul", 1), ("sub", 0))
        return self.binary(name + self.suffix, value, self.b.constant(neutral, value.type))

    def detour(self, value: Value) -> Value:
        """The same value under a new name, unless a perturbation overwrites it on the way."""
        b = self.b
        kind = b.pick("memory", "memory", "memory", "arms", "carried", "yielded")
        if kind == "memory":
            place = parts.subscripts(b, 1)
            b.store(value, self.buffer, place)
            if b.perturb():
                parts.statement(b)
            return b.load(self.buffer, place)
        if kind == "arms":
            (result,), assignment = b.results([value.type])
            arm = f"{{ scf.yield {value} : {value.type} }}"
            b.line(f"{assignment}scf.if {parts.condition(b)} -> {value.type} {arm} else {arm}")
            b.scope.append(result)
            return result
        with b.loop(
            Range(Linear(0), Linear(b.pick(2, 1, 3))), [value if kind == "carried" else self.operand()]
        ) as loop:
            if kind == "yielded":
                loop.yields = [value]
        return loop.results[0]

    # Control flow

    def loop(self, depth: int) -> Value:
        b = self.b
        with b.loop(parts.inner_span(b), [self.operand()] if b.chance(50) else []) as loop:
            b.scope += loop.carried
            if b.between(0, 1):
                parts.varying(b)
            else:
                parts.read(b)
            value = self.run(b.between(1, 3), depth)
            if loop.carried:
                loop.yields = [value]
            else:
                parts.write(b, value)
        return loop.results[0] if loop.results else parts.read(b)

    def branch(self, depth: int) -> Value:
        """What the condition says of its operands holds in one arm, and may not leak from it."""
        b = self.b
        condition = parts.compare(b, self.operand(), parts.operand(b))
        (result,), assignment = b.results([b.element])
        for header, footer in ((f"{assignment}scf.if {condition} -> {b.element}", ""), ("} else", "}")):
            with b.region(header, footer):
                b.line(f"scf.yield {self.run(b.between(1, 2), depth)} : {b.element}")
        b.scope.append(result)
        return result
