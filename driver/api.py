"""The public functions. Each imports what it needs when called, which keeps `import eqopt` quick."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from eqopt.frontend.errors import Source
from eqopt.options import Options

if TYPE_CHECKING:
    from eqopt.frontend.ir import Op


class Module:
    """A verified MLIR module, from `parse` or `optimize`. `str` gives its text."""

    def __init__(self, op: Op) -> None:
        self._op = op

    def text(self, *, generic: bool = False) -> str:
        from eqopt.frontend.printer import print_module

        return print_module(self._op, generic=generic)

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True, kw_only=True)
class Result:
    module: Module
    applied: Mapping[str, int]  # how often each rule's result was taken
    warnings: tuple[str, ...]  # a budget that ended the search, or a guard that was off


def parse(text: str, name: str = "<string>") -> Module:
    """Raises InputError, whose message refers to the text by `name`."""
    from eqopt.frontend import parser

    return Module(parser.parse(Source(name, text.removeprefix("\ufeff"))))


def optimize(module: Module | str, options: Options | None = None) -> Result:
    """A cheaper, equivalent module. The given one stays as it is."""
    from eqopt.pipeline import Optimizer

    outcome = Optimizer(options or Options()).run(_op_of(module))
    return Result(module=Module(outcome.module), applied=dict(outcome.chosen), warnings=tuple(outcome.warnings))


def _op_of(module: Module | str) -> Op:
    return (parse(module) if isinstance(module, str) else module)._op
