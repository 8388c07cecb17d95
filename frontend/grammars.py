"""Loads the .lark files."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path

from lark import Lark


def load(name: str, starts: list[str], transformer: object = None) -> Lark:
    """An LALR parser. Its tables are cached beside the package's bytecode, which is trusted just as far."""
    folder = Path(__file__).parent
    cache = folder / "__pycache__" / f"{name}.{sys.implementation.cache_tag}.tables"
    with suppress(OSError):  # a read-only installation builds the tables on each run
        cache.parent.mkdir(exist_ok=True)
    grammar = (folder / f"{name}.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start=starts, transformer=transformer, cache=str(cache))
