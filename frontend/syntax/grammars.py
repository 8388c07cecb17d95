"""Loads the .lark files."""

from pathlib import Path

import lark

from eqopt.frontend.cache import cache_file


def load(name: str, starts: list[str], transformer: object = None) -> lark.Lark:
    """An LALR parser, with its tables from the cache."""
    grammar = Path(__file__).with_name(f"{name}.lark").read_text(encoding="utf-8")
    with cache_file(name, f"{grammar}{starts}{lark.__version__}") as path:
        return lark.Lark(grammar, parser="lalr", start=starts, transformer=transformer, cache=str(path or "") or False)
