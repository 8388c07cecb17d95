"""The schema as egglog holds it. A node's row has its plain columns first, and then its children."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from eqopt.egraph.terms.schema import KINDS, SORTS, Const, In, List, Name, Pure, Shaped, Term, Values
from eqopt.egraph.terms.table import VARIADIC, Terms

PLAIN_SORTS = {"head": "String", "flags": "i64", "type": "i64", "id": "i64"}  # a type is known by its number
MOST_OPERANDS = 3  # that have columns of their own


class Constructor(NamedTuple):
    name: str
    kind: type[Term]
    children: dict[str, str]  # the sort of each, by field

    @property
    def columns(self) -> dict[str, str]:
        """The sort of each, by name and in order."""
        return {name: PLAIN_SORTS[name] for name in self.kind.columns} | self.children

    def __str__(self) -> str:
        return f"(constructor {self.name} ({' '.join(self.columns.values())}) {self.kind.sort})"


def _constructors(kind: type[Term]) -> dict[str, dict[str, str]]:
    if kind is Pure:
        counts = range(1, MOST_OPERANDS + 1)
        return {f"Op{n}": {f"operand{k}": "Val" for k in range(n)} for n in counts} | {"OpN": {"operands": "Vals"}}
    if kind is List:
        return {"None": {}, "Item": {"first": "Val", "rest": "Vals"}}
    return {kind.kind: {name: field.sort for name, field in kind.fields.items()}}


CONSTRUCTORS = {
    name: Constructor(name, kind, children) for kind in KINDS.values() for name, children in _constructors(kind).items()
}


def declarations() -> str:
    """Python knows terms by number, and `(ValAt n)` is the class of the value with that number."""
    sorts = [f"(sort {sort})\n(constructor {sort}At (i64) {sort})" for sort in SORTS]
    return "\n".join([*sorts, *map(str, CONSTRUCTORS.values()), ""])


def to_node(terms: Terms, term: Term) -> tuple[str, Values]:
    """The name of a term's constructor, and its children. Not for the empty list."""
    name, kids = term.kind, term.kids
    if name == Pure.kind:
        name = f"Op{len(kids)}"
        if term.head in VARIADIC or isinstance(term, Shaped) or name not in CONSTRUCTORS:
            name, kids = "OpN", (terms.list(kids),)
    elif name == List.kind:
        name, kids = "Item", (kids[0], terms.list(kids[1:]))
    return name, kids


def from_node(terms: Terms, constructor: Constructor, plain: Mapping[str, Any], kids: Values) -> Term:
    kind = constructor.kind
    if kind is Name:
        return terms.names[int(plain["flags"])]
    if kind is Const:
        return terms.all[int(plain["id"])]
    if kind is In:
        return terms.within(*kids)
    if constructor.name in ("OpN", "Item"):
        kids = (*kids[:-1], *kids[-1].kids)
    return terms.make(kind.kind, kids, plain.get("head", ""), plain.get("flags", 0), terms.types[plain.get("type", 0)])
