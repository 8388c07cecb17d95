"""Small pairs of programs for `verify`."""

from eqopt.audit.verify import VerifyOptions, verify
from eqopt.frontend.errors import Source
from eqopt.frontend.text.parser import parse

DECLARATIONS = "func.func private @touch(memref<2xi32>)\nfunc.func private @tick()\n"
PARAMETERS = "%x: i32, %y: i32, %n: index, %f: f32, %g: f32, %a: memref<2xi32>, %b: memref<2xi32>"


def read(text):
    return parse(Source("test.mlir", text))


def program(body, result=None, declarations=""):
    """A function whose `%r`, if it has a result type, is returned."""
    head = f"func.func @test({PARAMETERS}) -> ({result or ''})"
    constants = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%one = arith.constant 1 : i32"
    body = body.replace(";", "\n").replace("@M", ": memref<2xi32>")
    tail = f"return {f'%r : {result}' if result else ''}"
    return read(f"{DECLARATIONS}{declarations}\n{head} {{\n{constants}\n{body}\n{tail}\n}}")


def verdict(before, after, result=None, declarations="", **options):
    options = {"tests": 60, "solver_seconds": 60, "function": "test", **options}
    (only,) = verify(*(program(body, result, declarations) for body in (before, after)), VerifyOptions(**options))
    return only


def outcomes(before, after, **options):
    return {each.function: each.outcome for each in verify(read(before), read(after), VerifyOptions(**options))}
