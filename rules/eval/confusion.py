"""Matches at which a rule that is right alone would go wrong, because of what other rules do in the same round."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from eqopt.egraph.analysis.effects import Effects
from eqopt.egraph.runtime.snapshot import Graph
from eqopt.egraph.terms import Branched, Do, For, If, In, InRange, Let, Seq, Stmt, Term, nested, statements
from eqopt.rules.language.syntax import Kind, Node, Rule
from eqopt.rules.primitives import Result
from eqopt.rules.primitives.registry import flat

_Place = tuple[str, Term]  # the head of a fact, and its induction variable or condition


def confusion(rule: Rule, names: Mapping[str, Result], graph: Graph) -> str | None:
    """Why the rule must leave this match alone, if it must."""
    nodes = list(rule.patterns[0].walk())
    loops = [node for node in nodes if node.kind is Kind.FOR]
    if not loops or rule.in_place:  # such a rule sees only the input
        return None

    def inside(node: Node) -> list[Term]:
        pieces = [names.get(each.inner.text) for each in node.walk() if each.kind is Kind.SPREAD]
        return [found for piece in pieces if isinstance(piece, Seq) for found in nested(piece)]

    # Loops that `distribute` has made share their names, which a substitution could not tell apart.
    bound = Counter(flat(names[text] for text in {each.text for loop in loops for each in loop.binders} & names.keys()))
    bound.update(each.induction for each in inside(nodes[0]) if isinstance(each, For) and each.induction in bound)
    if any(count > 1 for count in bound.values()):
        return "two of its loops share a name in this round"
    # A pattern sees an inner loop in any of its forms, while `name @` stands for the outer one as it is written.
    for node in nodes:
        whole = names.get(node.text)
        if (
            node.kind is Kind.NAMED
            and isinstance(whole, Stmt)
            and any(each in loops for each in node.bare.walk() if each is not node.bare or rule.is_tiling)
        ):
            own = {graph.find(each) for each in nested(whole)}
            counters = {names.get(each.induction.text) for each in node.bare.walk() if each in loops} - {None}
            counters -= {each.induction for each in nested(whole) if isinstance(each, For)}
            if counters or any(isinstance(each, Do) and graph.find(each) not in own for each in inside(node)):
                return f"a rule has rewritten the body of `{node.text}` in this round"
    return None


def first_read(effects: Effects, result: Term) -> str | None:
    """Why the result must not be used, if it reads a buffer whose stores other rules may drop in this round."""
    buffers = (effects.buffer(access.storage) for access in effects.of(result).accesses if not access.writes)
    if any(buffer and not buffer.read and not buffer.escapes for buffer in buffers):
        return "the result would read a buffer that counts as never read"
    return None


def stray_value(root: Term, result: Term) -> str | None:
    """Why the result must not be used, if it takes a value out of a loop or branch with whose help it is simplified.

    Patterns and `==` look past the facts of a value, so a rule takes it to be the same everywhere.
    """
    needed = set(_unmet(result, frozenset()))
    if needed and any(place in needed for statement in nested(root) for place, _, _ in _scopes(statement)):
        return "a value would leave the loop or branch with whose help it is simplified"
    return None


def _scopes(statement: Term) -> list[tuple[_Place, Term, Iterable[Term]]]:
    """The body of a loop or the arms of an `if`, with what they yield."""
    if isinstance(statement, For):
        return [(("fact.in", statement.induction), statement.body, statement.yields)]
    if not isinstance(statement, If):
        return []
    return [
        (("fact.true", statement.condition.plain), statement.then, statement.then_yields),
        (("fact.false", statement.condition.plain), statement.otherwise, statement.else_yields),
    ]


def _unmet(code: Term, around: frozenset[_Place], yields: Iterable[Term] = ()) -> Iterator[_Place]:
    """The places from which the values of this code have facts, but in which they do not stand."""
    pending, seen = list(yields), set()
    for statement in statements(code):
        for place, body, yielded in _scopes(statement):
            yield from _unmet(body, around | {place}, yielded)
        if isinstance(statement, For):
            pending += statement.inits
        elif isinstance(statement, If):
            pending.append(statement.condition)
        elif isinstance(statement, Do | Let):
            pending += statement.operands if isinstance(statement, Do) else statement.values
    while pending:
        if (value := pending.pop()) in seen:
            continue
        seen.add(value)
        pending += [value.value] if isinstance(value, In) else value.kids
        for fact in value.facts if isinstance(value, In) else ():
            if isinstance(fact, InRange | Branched):
                yield from {(fact.head, fact.induction if isinstance(fact, InRange) else fact.condition.plain)} - around
