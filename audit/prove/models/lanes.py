"""Loops whose iterations run at once. Only the method of schedules knows that they have no order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from eqopt.audit.prove.logic.symbols import Symbol, Unmodelled
from eqopt.audit.prove.models.axioms import model
from eqopt.audit.prove.models.code import Code, Loop
from eqopt.audit.prove.models.evaluate import Evaluator
from eqopt.rules.language.syntax import Kind, Node, Rule, reached

AT_ONCE = ("in_lanes", "side_by_side")


@model(*AT_ONCE, axiom=True)
def at_once(evaluator: Evaluator, code: Code, *_: Symbol) -> Code:
    match code.statements:
        case [Loop(kind=Kind.FOR, carried=()) as loop]:
            return Code((replace(loop, is_unordered=True),), True)
    raise Unmodelled("only one loop that carries nothing can run at once")


def check_places(rule: Rule) -> None:
    """They are no loops to a function or a field, so they must stand as statements of the result."""
    calls = {node for node in reached(rule.expressions()) if _is_at_once(node)}
    if calls - set(_statements(rule.result)):
        raise Unmodelled("iterations that run at once are handed to a function, or named")


def _is_at_once(node: Node) -> bool:
    return any(map(node.calls, AT_ONCE))


def _statements(node: Node) -> Iterator[Node]:
    yield node
    if node.kind in (Kind.BLOCK, Kind.SPREAD):
        parts = list(node.parts)
    elif node.kind is Kind.FOR:
        parts = [node.body]
    elif node.kind is Kind.CONDITIONAL:
        parts = list(node.parts[1:])
    else:
        parts = list(node.parts[:1]) * _is_at_once(node)
    for part in parts:
        yield from _statements(part)
