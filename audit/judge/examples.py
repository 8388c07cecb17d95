"""The `fires` and `skips` examples of a rule, as modules."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

from eqopt.audit.fuzz.shrink.draft import blocks_of, retype
from eqopt.frontend.errors import InputError, Position, Source
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.semantics.verifier import verify
from eqopt.frontend.text.parser import parse
from eqopt.rules.language.syntax import Example


def module_of(example: Example) -> Op:
    """The text is a module, or parameters in parentheses and then a function's body. Errors name the rule file."""
    text, at = example.text, example.position
    if re.search(r"\bfunc\.func\b", text):
        with _located(example, 0):
            return parse(Source(at.source.name, text))
    blank = text[: len(text) - len(text.lstrip())]
    parameters = _parameters(text.lstrip())
    if parameters is None:
        raise InputError("the parameters of this example have no closing parenthesis", at)
    body = text[len(blank) + len(parameters) :]
    head = f"{blank}func.func @test{parameters or '()'} {{"
    with _located(example, len(head) - len(blank + parameters)):
        module = parse(Source(at.source.name, f"{head}{body}\n}}"), verify=False)
        _give_results(blocks_of(module)[0].ops[0], example)
        verify(module)
    return module


@contextmanager
def _located(example: Example, added: int) -> Iterator[None]:
    """Moves an error to the rule file, from a text that has `added` more characters ahead of the body."""
    try:
        yield
    except InputError as error:
        file = example.position.source
        if error.position is not None and error.position.source is not file:
            start = file.text.find(example.text, _offset(example.position))
            ahead = file.text[: start + min(max(_offset(error.position) - added, 0), len(example.text))]
            error.position = Position(file, ahead.count("\n") + 1, len(ahead) - ahead.rfind("\n"))
        raise


def _offset(at: Position) -> int:
    return sum(len(line) + 1 for line in at.source.text.split("\n")[: at.line - 1]) + at.column - 1


def _parameters(text: str) -> str | None:
    if not text.startswith("("):
        return ""
    depths = accumulate((character == "(") - (character == ")") for character in text)
    return next((text[: end + 1] for end, depth in enumerate(depths) if not depth), None)


def _give_results(function: Op, example: Example) -> None:
    """With no `return`, the body returns the values that nothing uses."""
    blocks = blocks_of(function)
    if not blocks:
        raise InputError("this example is empty", example.position)
    returns = [op for block in blocks for op in block.ops if op.name == "func.return"]
    if not returns and len(blocks) == 1:
        used = {value for op in function.walk() for value in op.operands}
        returns = [Op("func.return", [value for op in blocks[0].ops for value in op.results if value not in used])]
        blocks[0].ops += returns
    retype(function, [value.type for op in returns[:1] for value in op.operands])
