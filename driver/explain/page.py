"""An explanation as one HTML page that needs nothing else."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from string import Template

from eqopt.explain.report import Explanation, Status
from eqopt.explain.summary import Nest, figure
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.text.parser import SPLIT_MARKER, parse
from eqopt.frontend.text.printer import print_module


def page(explanation: Explanation, source: Source, generic: bool = False) -> str:
    by_line: dict[int, list[str]] = defaultdict(list)
    for remark in explanation.remarks:
        by_line[remark.position.line if remark.position else 0].append(
            _note(remark.status, remark.rule, remark.message)
        )
    for each in explanation.opaque:
        by_line[each.position.line if each.position else 0].append(_note("opaque", "opaque", each.message))
    lines = source.text.removesuffix("\n").split("\n")
    before = [_line(number, text, number, by_line[number]) for number, text in enumerate(lines, 1)]
    after = [_line(number, *line, ()) for number, line in enumerate(_result_lines(explanation.results, generic), 1)]
    present = {str(s): s.words for s in Status if any(remark.status is s for remark in explanation.remarks)}
    present |= {"opaque": "left opaque"} if explanation.opaque else {}
    notices = [f'<p class="warning">warning: {escape(warning)}</p>' for warning in explanation.warnings]
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=_asset("page.js"),
        file=escape(explanation.file),
        summary=escape(explanation.summary),
        notices="".join([*notices, *by_line[0]]),
        nests="\n".join(["<h2>Loop nests</h2>", *map(_nest, explanation.nests)] if explanation.nests else []),
        filters="".join(
            f'<label class="{status}"><input type="checkbox" value="{status}" checked> {words}</label>'
            for status, words in present.items()
        ),
        before="\n".join(before),
        after="\n".join(after),
        rounds="\n".join(_rounds(explanation)),
        pictures="\n".join(_pictures(explanation)) or "<p>No rule fired, so the e-graph is the program itself.</p>",
    )


def _asset(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


def _note(kind: str, title: str, text: str) -> str:
    message = re.sub("`([^`]*)`", r"<code>\1</code>", escape(text))
    return f'<div class="remark {kind}"><b>{escape(title)}</b> {message}</div>'


def _nest(nest: Nest) -> str:
    rules = "".join(f"<br><b>{title}</b> {escape(names)}" for title, names in nest.rules)
    forms = [("chosen", "chosen", nest.code)] if nest.code else []
    forms += [("not-chosen", f"runner-up: {each.message}", each.code) for each in nest.runners_up]
    figures = "".join(
        f'<figure class="{kind}"><figcaption>{escape(title)}</figcaption><pre>{escape(code)}</pre></figure>'
        for kind, title, code in forms
    )
    title = f"<summary><b>Line {nest.places[0].line}</b> {escape(nest.message)}{rules}</summary>"
    return f'<details class="nest">{title}<div>{figures}</div></details>'


def _line(number: int, text: str, origin: int | None, notes: Sequence[str]) -> str:
    link = f' data-origin="{origin}"' if origin else ""
    code = f'<div class="line"{link}><span>{number}</span><code>{escape(text)}</code></div>'
    return code + "".join(notes)


def _result_lines(modules: Sequence[Op], generic: bool) -> Iterator[tuple[str, int | None]]:
    """Each with the line of the input that its op came from."""
    for number, module in enumerate(modules):
        yield from [(SPLIT_MARKER, None)] * bool(number)
        text = print_module(module, generic=generic)
        try:  # the printer does not count lines, so read its text back
            pairs = list(zip(parse(Source("", text), verify=False).walk(), module.walk(), strict=False))
        except InputError:  # a guard was switched off
            pairs = []
        origins = {new.position.line: old.position.line for new, old in pairs[::-1] if new.position and old.position}
        yield from ((line, origins.get(k)) for k, line in enumerate(text.removesuffix("\n").split("\n"), 1))


def _rounds(explanation: Explanation) -> Iterator[str]:
    rows: list[tuple[tuple[object, ...], float]] = [(("input", "", "", "", "", ""), explanation.initial_cost)]
    rows += [((r.number, r.stage, r.iterations, r.nodes, r.stop, r.chosen), r.cost) for r in explanation.rounds]
    most = max(cost for _, cost in rows) or 1
    for cells, cost in rows:
        bar = f'<td><div class="bar" style="width:{100 * cost / most:.1f}%"></div></td>'
        yield f"<tr>{''.join(f'<td>{escape(str(cell))}</td>' for cell in (*cells, figure(cost)))}{bar}</tr>"


def _pictures(explanation: Explanation) -> Iterator[str]:
    """The round that took the most is open."""
    rounds = [explanation.rounds[number - 1] for number in explanation.pictures]
    for round_ in rounds:
        is_open = round_ is max(rounds, key=lambda each: each.chosen)
        title = f"<summary>Round {round_.number}: {escape(round_.stage)}</summary>"
        yield f"<details{' open' * is_open}>{title}<div>{explanation.pictures[round_.number]}</div></details>"
