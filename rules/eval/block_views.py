"""The rows that patterns on blocks match, made only for the rules that have such a pattern."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from eqopt.egraph.terms import Term, Values
from eqopt.rules.built_in import library
from eqopt.rules.compile.plan import Compiled
from eqopt.rules.eval.templates import Builder
from eqopt.rules.primitives import Context, NoAnswer

# Patterns whose rows a definition in older-names.rules makes, each from a row of another pattern.
DERIVED = {"Twin": ("Similar", "_twin"), "Bare": ("Forwards", "_bare")}


def add_block_rows(context: Context, rules: Sequence[Compiled]) -> None:
    for view in ("Similar", "Forwards", "Passed", *DERIVED) if context.program.flow.regions else ():
        if users := [rule for rule in rules if view in rule.views]:
            rows = _derived(context, view, users[0]) if view in DERIVED else _rows(context, view, users)
            context.program.seeds += [(view, row) for row in rows]


def _rows(context: Context, view: str, users: Sequence[Compiled] = ()) -> Iterator[Values]:
    flow, terms = context.program.flow, context.terms
    if view == "Similar":
        for group in flow.similar(with_near_misses=any(rule.settings.skipped_guards for rule in users)):
            labels = terms.list(group)
            yield from ((label, labels) for label in group)
    elif view == "Forwards":
        for label in (label for labels in flow.regions for label in labels):
            block = flow.blocks[label]
            if [op.head for op in block.ops] == ["goto", "cf.br"]:
                yield label, terms.list(block.parameters), block.ops[0]
    else:
        for parameter, values in flow.incoming.items():
            if first := next((value for value in values if value and value is not parameter), None):
                yield parameter, first


def _derived(context: Context, view: str, user: Compiled) -> Iterator[Values]:
    source, name = DERIVED[view]
    definition = next(each for each in library().definitions if each.name == name)
    builder = Builder(context, user.vocabulary, {}, affine=True)
    for row in _rows(context, source):
        with suppress(NoAnswer):
            columns = builder.applied_to(definition, [each.kids if each.sort == "Vals" else each for each in row])
            yield row[0], *[each if isinstance(each, Term) else context.terms.list(each) for each in columns]
