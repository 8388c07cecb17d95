"""The built-in rules. Parsing them would take longer than optimizing a small file, so their trees are cached."""

from __future__ import annotations

import pickle
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import cast

from eqopt.egraph.terms import schema
from eqopt.frontend import errors
from eqopt.frontend.cache import cache_file
from eqopt.frontend.errors import Source
from eqopt.rules.language import link, syntax
from eqopt.rules.language.syntax import RuleFile
from eqopt.rules.primitives import registry

LIBRARY = Path(__file__).parent / "library"


@cache
def library() -> RuleFile:
    """Each file's name is a group. The cached file starts with a digest of its contents and of all that made them."""
    files = sorted(LIBRARY.rglob("*.rules"), key=lambda path: path.name)
    code = [Path(__file__), *(Path(str(module.__file__)) for module in (link, syntax, registry, schema, errors))]
    code += [Path(syntax.__file__).with_name(name) for name in ("grammar.lark", "parser.py")]
    key = sha256(b"".join(bytes(path) + path.read_bytes() for path in (*files, *code))).digest()
    with cache_file("library", key.hex()) as path:
        with suppress(OSError):
            saved = path.read_bytes() if path else b""
            digest, trees = saved[: len(key)], saved[len(key) :]
            if digest == sha256(key + trees).digest():
                return cast(RuleFile, pickle.loads(trees))
        whole = _parse(files)
        if path:
            trees = pickle.dumps(whole)
            with suppress(OSError):
                path.write_bytes(sha256(key + trees).digest() + trees)
        return whole


def _parse(files: list[Path]) -> RuleFile:
    from eqopt.rules.language.parser import parse_rules

    parsed = [parse_rules(Source(path.name, path.read_text(encoding="utf-8")), path.stem) for path in files]
    whole = RuleFile(tuple(rule for file in parsed for rule in file.rules), (), tuple(link.link(parsed, {}).values()))
    for rule in whole.rules:  # these are cached with it
        _ = rule.calls, rule.inherited, rule.builds_loops, rule.ops
    return whole
