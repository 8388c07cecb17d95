"""The part of an e-graph in which rules offer a choice, drawn as SVG in layers."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from html import escape

from eqopt.egraph.terms import (
    BasicBlock,
    Cons,
    Const,
    For,
    In,
    List,
    Name,
    Nil,
    Pure,
    Range,
    Shape,
    Stmt,
    Term,
    Then,
    Val,
    source_of,
)
from eqopt.egraph.terms.describe import describe
from eqopt.explain.survey import Survey, operands
from eqopt.frontend.errors import shorten

MOST_CLASSES = 28
MOST_FORMS = 4  # of one class, and as many edges
CONTEXT_DEPTH = 2  # levels drawn under a class that has a choice
LETTER, NODE_HEIGHT, PADDING, GAP, ROW = 7.3, 24, 6, 22, 92  # pixels


@dataclass
class _Box:
    """A class."""

    forms: list[Term]
    labels: list[str]
    links: list[tuple[int, Term, str, bool]] = field(default_factory=list)  # form, target, rule if any, and if chosen
    x: float = 0
    y: float = 0

    def left(self, form: int) -> float:
        return self.x + PADDING + sum(_width(label) + PADDING for label in self.labels[:form])

    @property
    def width(self) -> float:
        return self.left(len(self.labels)) - self.x


def _width(label: str) -> float:
    return len(label) * LETTER + 14


def draw(survey: Survey) -> str | None:
    """None if no rule fired."""
    open_ = [class_ for class_ in survey.places if survey.edges(class_) or len(survey.forms(class_)) > 1]
    if not open_:
        return None
    open_.sort(key=lambda class_: (survey.chosen_edge(class_) is None, class_ not in survey.users))
    boxes = _boxes(survey, open_)
    width, height = _lay_out(boxes)
    left_out = sum(class_ not in boxes for class_ in open_)
    parts = [_link(box, k, boxes[to], rule, chosen) for box in boxes.values() for k, to, rule, chosen in box.links]
    parts += [_box(survey, class_, box) for class_, box in boxes.items()]
    if left_out:
        parts.append(f'<text class="note" x="8" y="{height - 6}">{left_out} more classes have a choice</text>')
    size = f'width="{width:.0f}" height="{height}" viewBox="0 0 {width:.0f} {height}"'
    return f'<svg class="egraph" role="img" aria-label="e-graph" {size}>{"".join(parts)}</svg>'


def _is_leaf(survey: Survey, class_: Term) -> bool:
    return isinstance(class_, Name | Const | Nil) and len(survey.forms(class_)) == 1 and not survey.edges(class_)


def _children(survey: Survey, form: Term) -> list[Term]:
    """A sequence is drawn as its first statement. Lists and ranges are passed through, and leaves go into the label."""
    found = []
    for kid in map(survey.find, operands(form)):
        if isinstance(kid, Stmt | List | Range):
            found += _children(survey, kid)
        elif not _is_leaf(survey, kid):
            found.append(kid)
    return list(dict.fromkeys(found))


def _label(survey: Survey, form: Term) -> str:
    match form:
        case Cons(first=For() as loop):
            return f"for {describe(loop.induction)} = {describe(loop.range, 1).removesuffix(' step 1')}"
        case Cons(first=BasicBlock(label=label)):
            return describe(label)
        case Cons(first=first):
            return op.name if (op := source_of(first)) else first.head or first.kind.lower()
        case Pure():
            kids = (describe(kid) if _is_leaf(survey, kid) else "·" for kid in map(survey.find, form.operands))
            return f"{form.head.partition('#')[0]}({', '.join(kids)})"
    return {In: "in context", Nil: "nothing", Then: "then", Shape: "shared block"}.get(type(form)) or describe(form)


def _boxes(survey: Survey, open_: list[Term]) -> dict[Term, _Box]:
    boxes: dict[Term, _Box] = {}
    for start in open_:
        pending = [(start, 0)]
        for class_, depth in pending:
            if class_ in boxes or len(boxes) >= MOST_CLASSES or depth > CONTEXT_DEPTH:
                continue
            chosen, taken = survey.chosen_form(class_), survey.chosen_edge(class_)
            forms = sorted(survey.forms(class_), key=lambda form: form is not chosen)[:MOST_FORMS]
            box = boxes[class_] = _Box(forms, [shorten(_label(survey, form), 34) for form in forms])
            used = class_ in survey.users
            for edge in sorted(survey.edges(class_), key=lambda edge: edge != taken)[:MOST_FORMS]:
                box.links.append((0, edge[0], survey.rules[edge[1]].name, used and edge == taken))
            # The insides of loops that lost would crowd out all else.
            for number, form in enumerate(forms if used or isinstance(class_, Val) else ()):
                is_chosen = used and not taken and form is chosen
                box.links += [(number, kid, "", is_chosen) for kid in _children(survey, form)]
            pending += [(link[1], depth + 1) for link in box.links]
    # Loop rules undo each other, so a statement gets one named arrow: the chosen one, or else the first.
    reached = {link[1] for box in boxes.values() for link in box.links if link[2] and link[3]}
    for class_, box in boxes.items():
        reached.add(class_)
        links = [link for link in box.links if link[1] in boxes]
        box.links = [
            link for link in links if not link[2] or link[3] or isinstance(class_, Val) or link[1] not in reached
        ]
        reached.update(link[1] for link in box.links if link[2])
    return boxes


def _lay_out(boxes: dict[Term, _Box]) -> tuple[float, int]:
    """The library gives the layers and their order. It knows no widths, so rows are packed and centred here."""
    from fast_sugiyama import from_edges

    numbered = list(boxes.values())
    numbers = {class_: number for number, class_ in enumerate(boxes)}
    edges = {
        (numbers[class_], numbers[to]) for class_, box in boxes.items() for _, to, _, _ in box.links if to != class_
    }
    # Its default ranking, by network simplex, never ends on some graphs with cycles.
    parts = from_edges(sorted(edges), vertex_spacing=1, dummy_vertices=False, ranking_type="up", transpose=False)
    places = parts.dot_layout(1).to_dict() if edges else {}
    top = max((y for _, y in places.values()), default=0)
    rows = defaultdict(list)
    for number in sorted(numbers.values(), key=lambda number: places.get(number, (0, top))):
        rows[round(top - places.get(number, (0, top))[1])].append(numbered[number])
    widths = {layer: sum(box.width + GAP for box in row) for layer, row in rows.items()}
    for layer, row in rows.items():
        x = GAP + (max(widths.values()) - widths[layer]) / 2
        for box in row:
            box.x, box.y = x, GAP + layer * ROW
            x += box.width + GAP
    return max(widths.values()) + 6 * GAP, (max(rows) + 1) * ROW


def _box(survey: Survey, class_: Term, box: _Box) -> str:
    frame = f'x="{box.x:.0f}" y="{box.y}" width="{box.width:.0f}" height="{NODE_HEIGHT + 2 * PADDING}"'
    parts = [f'<rect class="class" {frame} rx="8"/>']
    for number, (form, label) in enumerate(zip(box.forms, box.labels, strict=True)):
        x, y, place = box.left(number), box.y + PADDING, survey.place(form)
        chosen = class_ in survey.users and not survey.chosen_edge(class_) and form is survey.chosen_form(class_)
        parts.append(
            f'<g class="node{" chosen" * chosen}"><title>line {place.line if place else "unknown"}</title>'
            f'<rect x="{x:.0f}" y="{y}" width="{_width(label):.0f}" height="{NODE_HEIGHT}" rx="4"/>'
            f'<text x="{x + 7:.0f}" y="{y + 16}">{escape(label)}</text></g>'
        )
    return "".join(parts)


def _link(box: _Box, form: int, target: _Box, rule: str, chosen: bool) -> str:
    x1 = box.x + box.width / 2 if rule else box.left(form) + _width(box.labels[form]) / 2
    y1, x2, y2 = box.y + NODE_HEIGHT + PADDING * (2 if rule else 1), target.x + target.width / 2, target.y
    path = f"M{x1:.0f} {y1}C{x1:.0f} {y1 + 30} {x2:.0f} {y2 - 30} {x2:.0f} {y2}m-4 -6l4 6l4 -6"
    if target is box:
        side = box.x + box.width
        path = f"M{x1:.0f} {y1}C{x1:.0f} {y1 + 26} {side + 36:.0f} {y1 + 20} {side:.0f} {y1 - 12}m1 7l-1 -7l7 1"
    label = f'<text x="{x2 + 7:.0f}" y="{y2 - 8}">{escape(rule)}</text>' if rule else ""
    return f'<g class="link{" rule" * bool(rule)}{" chosen" * chosen}"><path d="{path}"/>{label}</g>'
