"""Loads the .lark files."""

from __future__ import annotations

import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path

import lark


def load(name: str, starts: list[str], transformer: object = None) -> lark.Lark:
    """An LALR parser. Its tables are cached beside the package's bytecode, which is trusted just as far."""
    folder = Path(__file__).parent
    grammar = (folder / f"{name}.lark").read_text(encoding="utf-8")
    key = zlib.crc32(f"{grammar}{starts}{lark.__version__}".encode())
    tables = folder / "__pycache__" / f"{name}.{sys.implementation.cache_tag}.{key:08x}.tables"
    # New tables are moved into place whole, since another process may be starting too.
    path = tables if tables.exists() else tables.with_suffix(f".{os.getpid()}")
    with suppress(OSError):  # a read-only installation builds them on each run
        tables.parent.mkdir(exist_ok=True)
    parser = lark.Lark(grammar, parser="lalr", start=starts, transformer=transformer, cache=str(path))
    if path != tables:
        with suppress(OSError):
            path.replace(tables)
    return parser
