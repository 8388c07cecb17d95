"""The built-in rules. Parsing them would take longer than optimizing a small file, so their trees are cached."""

from __future__ import annotations

import os
import pickle
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import cast

from eqopt.frontend.errors import Source
from eqopt.rules.link import link
from eqopt.rules.syntax import RuleFile

_HERE = Path(__file__).parent
LIBRARY = _HERE / "library"
# Beside the package's bytecode, and trusted just as far.
_CACHE = _HERE / "__pycache__" / f"library.{sys.implementation.cache_tag}.trees"


@cache
def library() -> RuleFile:
    """Each file's name is a group."""
    files = sorted(LIBRARY.rglob("*.rules"), key=lambda path: path.name)
    inputs = [*files, *(_HERE / name for name in ("grammar.lark", "parser.py", "syntax.py", "link.py"))]
    stamp = zlib.crc32(b"".join(path.name.encode() + path.read_bytes() for path in inputs)).to_bytes(4)
    with suppress(OSError):
        if (saved := _CACHE.read_bytes()).startswith(stamp):
            return cast(RuleFile, pickle.loads(saved[len(stamp) :]))
    from eqopt.rules.parser import parse_rules

    parsed = [parse_rules(Source(path.name, path.read_text(encoding="utf-8")), path.stem) for path in files]
    whole = RuleFile(tuple(rule for file in parsed for rule in file.rules), (), tuple(link(parsed, {}).values()))
    for rule in whole.rules:  # these are cached with it
        _ = rule.calls, rule.inherited, rule.builds_loops
    with suppress(OSError):  # a read-only installation parses them on each run
        draft = _CACHE.with_suffix(f".{os.getpid()}")
        draft.parent.mkdir(exist_ok=True)
        draft.write_bytes(stamp + pickle.dumps(whole))
        draft.replace(_CACHE)
    return whole
