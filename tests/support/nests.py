"""Functions of loop nests, for the tests of what is optimized apart."""

import re

GRID = "memref<72x64xi32>"
ROWS = "memref<8x128xi32>"


def by_columns(source, target, op="addi"):
    """A nest that gains from an interchange."""
    return f"""affine.for %j = 0 to 64 {{ affine.for %i = 0 to 72 {{
      %x = affine.load {source}[%i, %j] : {GRID}
      %y = arith.{op} %x, %n : i32
      affine.store %y, {target}[%i, %j] : {GRID}
    }} }}"""


def function(name, *body, grids="abcd", marks=""):
    parameters = ", ".join([*(f"%{grid}: {GRID}{marks}" for grid in grids), "%n: i32"])
    return "\n".join([f"func.func @{name}({parameters}) {{", *body, "return", "}\n"])


def stages(name, first, count=3):
    """Short loops, each of which reads the row that the one before wrote."""
    loops = [
        f"""affine.for %i = 0 to 128 {{
          %x = affine.load %m[{row % 8}, %i] : {ROWS}
          %y = arith.muli %x, %c : i32
          affine.store %y, %m[{(row + 1) % 8}, %i] : {ROWS}
        }}"""
        for row in range(first, first + count)
    ]
    head = [f"func.func @{name}(%m: {ROWS}) {{", f"%c = arith.constant {first + 1} : i32"]
    return "\n".join([*head, *loops, "return", "}\n"])


def texts(module):
    """Of each function in a printed module, by name."""
    return {
        found[1]: found[0] for found in re.finditer(r"^  func\.func (?:private )?@(\w+).*?^  }", module, re.M | re.S)
    }
