"""Generated programs of a given number of ops."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

ROWS = 64
BUFFER = f"memref<{ROWS}x128xi32>"
LINE = "memref<16384xi32>"


def _function(name: str, parameters: str, body: list[str]) -> str:
    return "\n".join([f"func.func @{name}({parameters}) -> i32 {{", *body, "}\n"])


def expression(ops: int) -> str:
    """One chain of additions and multiplications. Every fourth op is x * 1 or x + 0, in either order."""
    random = Random(0)
    values = ["%a", "%b", "%c", "%d"]
    body = ["%zero = arith.constant 0 : i32", "%one = arith.constant 1 : i32"]
    for number in range(ops):
        op, identity = random.choice([("addi", "%zero"), ("muli", "%one")])
        operands = [values[-1], identity if number % 4 == 3 else random.choice(values[-10:-2])]
        random.shuffle(operands)
        body.append(f"%v{number} = arith.{op} {', '.join(operands)} : i32")
        values.append(f"%v{number}")
    return _function("f", "%a: i32, %b: i32, %c: i32, %d: i32", [*body, f"return {values[-1]} : i32"])


def _pipeline(name: str, stages: range) -> str:
    """Loops of six ops, each of which reads the row that the one before wrote."""
    body = ["%zero = arith.constant 0 : i32"]
    for stage in stages:
        body += [
            "affine.for %j = 0 to 128 {",
            f"  %in = affine.load %rows[{stage % ROWS}, %j] : {BUFFER}",
            "  %scaled = arith.muli %in, %scale : i32",
            "  %out = arith.addi %scaled, %zero : i32",
            f"  affine.store %out, %rows[{(stage + 1) % ROWS}, %j] : {BUFFER}",
            "}",
        ]
    return _function(name, f"%rows: {BUFFER}, %scale: i32", [*body, "return %scale : i32"])


def loops(ops: int) -> str:
    return _pipeline("f", range(ops // 6))


def functions(ops: int) -> str:
    """No two are equal, or the second would cost nothing."""
    bodies = [_pipeline(f"f{k}", range(k, k + 4)) for k in range(ops // 26)]
    return "".join(body.replace("0 to 128", f"0 to {128 - k // ROWS}") for k, body in enumerate(bodies))


def blocks(ops: int) -> str:
    """A chain of diamonds whose two arms differ in one operand."""
    count = ops // 7
    body = ["%zero = arith.constant 0 : i32", "cf.br ^top0(%a : i32)"]
    for k in range(count):
        body += [
            f"^top{k}(%in{k}: i32):",
            f"%same{k} = arith.addi %in{k}, %zero : i32",
            f"%less{k} = arith.cmpi ult, %same{k}, %a : i32",
            f"cf.cond_br %less{k}, ^a{k}, ^b{k}",
        ]
        for arm in "ab":
            body += [
                f"^{arm}{k}:",
                f"%{arm}{k} = arith.subi %in{k}, %{arm} : i32",
                f"cf.br ^top{k + 1}(%{arm}{k} : i32)",
            ]
    return _function("f", "%a: i32, %b: i32", [*body, f"^top{count}(%last: i32):", "return %last : i32"])


def _updates(count: int, base: str) -> list[str]:
    """Each loads one element and stores another. Some load what an earlier one stored."""
    lines = []
    for k in range(count):
        lines += [
            f"%in{k} = affine.load %m[{base}{5 * k % 8191}] : {LINE}",
            f"%same{k} = arith.addi %in{k}, %zero : i32",
            f"%out{k} = arith.xori %same{k}, %a : i32",
            f"affine.store %out{k}, %m[{base}{(11 * k + 2) % 8191}] : {LINE}",
        ]
    return lines


def accesses(ops: int) -> str:
    body = ["%zero = arith.constant 0 : i32", *_updates(ops // 4, ""), "return %a : i32"]
    return _function("f", f"%m: {LINE}, %a: i32", body)


def loop_body(ops: int) -> str:
    nest = ["affine.for %i = 0 to 64 {", "affine.for %j = 0 to 128 {", *_updates(ops // 4, "%i * 128 + %j + "), "}}"]
    return _function("f", f"%m: {LINE}, %a: i32", ["%zero = arith.constant 0 : i32", *nest, "return %a : i32"])


def nest(depth: int) -> str:
    """Adds a transposed array of this rank to another."""
    type_, counters = f"memref<{'6x' * depth}i32>", [f"%i{k}" for k in range(depth)]
    here, there = ", ".join(counters), ", ".join(reversed(counters))
    body = [
        *[f"affine.for {counter} = 0 to 6 {{" for counter in counters],
        f"%x = affine.load %from[{there}] : {type_}",
        f"%y = affine.load %to[{here}] : {type_}",
        "%sum = arith.addi %x, %y : i32",
        f"affine.store %sum, %to[{here}] : {type_}",
        "}" * depth,
    ]
    return _function("f", f"%from: {type_}, %to: {type_}, %a: i32", [*body, "return %a : i32"])


SHAPES: dict[str, Callable[[int], str]] = {
    each.__name__: each for each in (expression, blocks, accesses, loops, functions, loop_body)
}
