"""The built-in rules. Parsing them would take longer than optimizing a small file, so their trees are cached."""

from __future__ import annotations

import os
import pickle
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from eqopt.frontend.errors import Source
from eqopt.rules.syntax import Rule

_HERE = Path(__file__).parent
LIBRARY = _HERE / "library"
# Beside the package's bytecode, and trusted just as far.
_CACHE = _HERE / "__pycache__" / f"library.{sys.implementation.cache_tag}.trees"


@cache
def built_in() -> tuple[Rule, ...]:
    """Each file's name is a group."""
    files = sorted(LIBRARY.glob("*.rules"))
    inputs = [*files, _HERE / "grammar.lark", _HERE / "parser.py", _HERE / "syntax.py"]
    stamp = zlib.crc32(b"".join(path.name.encode() + path.read_bytes() for path in inputs)).to_bytes(4)
    with suppress(OSError):
        if (saved := _CACHE.read_bytes()).startswith(stamp):
            return tuple(pickle.loads(saved[len(stamp) :]))
    from eqopt.rules.parser import parse_rules

    sources = [(Source(path.name, path.read_text(encoding="utf-8")), path.stem) for path in files]
    rules = tuple(rule for source, group in sources for rule in parse_rules(source, group).rules)
    with suppress(OSError):  # a read-only installation parses them on each run
        draft = _CACHE.with_suffix(f".{os.getpid()}")
        draft.parent.mkdir(exist_ok=True)
        draft.write_bytes(stamp + pickle.dumps(rules))
        draft.replace(_CACHE)
    return rules
