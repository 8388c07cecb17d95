"""Some statements as code to read: a function of their own, and its outline."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from eqopt.egraph.terms import (
    Term,
    Terms,
)
from eqopt.extract.elaborate.outline import as_function, results_of
from eqopt.frontend.dialects.shared import constant
from eqopt.frontend.errors import shorten
from eqopt.frontend.text.printer import Printer

MOST_LINES = 8  # of an outline
WIDTH = 100


def listing(terms: Terms, code: Sequence[Term]) -> str:
    """The function takes the names that the statements use, and returns those that they leave to later code."""
    function = as_function(terms, code, results_of(code))
    for op in function.walk():
        op.location = None
        for value in (*op.results, *[x for each in op.regions for part in each.blocks for x in part.arguments]):
            value.location = None
        if len(op.results) == 1 and (number := constant(op.results[0])) is not None:
            op.results[0].name = f"c{number}"  # an outline has the bounds of a loop, but not their definitions
    return Printer().op(function) + "\n"


def outline(code: str) -> list[str]:
    """The lines of a listing that open a region. The ops between them are counted."""
    lines = [line[2:] for line in code.split("\n")[1:-3] if " = arith.constant " not in line]
    found = list(_outlined([line for line in lines if not re.match(r" *(\w+\.yield|\^)", line)]))
    if len(found) > MOST_LINES:
        found[MOST_LINES - 1 :] = [f"... and {len(found) - MOST_LINES + 1} more lines"]
    return found


def _outlined(lines: Sequence[str]) -> Iterator[str]:
    for (indent, is_brace), group in groupby(lines, _kind):
        run = [line.strip() for line in group]
        if is_brace:
            yield from (indent + shorten(line.strip("{} "), WIDTH) for line in run if line.endswith("{"))
        else:
            counts = Counter(match[1] if (match := re.search(r"\.\w*(load|store) ", line)) else "op" for line in run)
            words = {"load": "load", "store": "store", "op": "other op" if len(counts) > 1 else "op"}
            parts = [f"{counts[kind]} {word}{'s' * (counts[kind] > 1)}" for kind, word in words.items() if counts[kind]]
            yield f"{indent}// {', '.join(parts)}"


def _kind(line: str) -> tuple[str, bool]:
    text = line.lstrip()
    return line.removesuffix(text), text.endswith("{") or text.startswith("}")
