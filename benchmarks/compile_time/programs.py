"""Generated programs of a given number of ops."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

ROWS = 64
BUFFER = f"memref<{ROWS}x128xi32>"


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
    return "".join(_pipeline(f"f{number}", range(number, number + 4)) for number in range(ops // 26))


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


SHAPES: dict[str, Callable[[int], str]] = {each.__name__: each for each in (expression, loops, functions, blocks)}
