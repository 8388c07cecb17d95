"""What `audit --infer` says of a value rule besides the guards that it adds."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from eqopt.audit.prove.values.infer import is_proved, weaker
from eqopt.audit.prove.values.prove import prove
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.audit.results import AuditOptions
from eqopt.rules.language.syntax import Kind, Node, Rule
from eqopt.rules.language.vocabulary import Vocabulary

# From the flags that allow most, which are the first to be given up. `afn` allows nothing in a proof.
_FLAGS = ("reassoc", "arcp", "contract", "ninf", "nnan", "nsz", "exact", "nuw", "nsw")


def holds(cases: Sequence[Rule], vocabulary: Vocabulary, options: AuditOptions, skipped: str | None = None) -> bool:
    """Whether Z3 proves each case."""
    try:
        return all(is_proved(prove(rule, vocabulary, options, skipped)) for rule in cases)
    except Unmodelled:
        return False


def other_repairs(cases: Sequence[Rule], vocabulary: Vocabulary, options: AuditOptions) -> Iterator[str]:
    """For an unsound rule: changes, other than guards, with which it is proved."""
    verb = ""
    if cases[0].verb == "rewrite":
        cases, verb = [replace(rule, verb="refine") for rule in cases], ", as a `refine`,"
        if holds(cases, vocabulary, options):
            yield "it is proved with no further guard as a `refine`"
            return
    ops = [[node for node in rule.patterns[0].walk() if node.kind is Kind.OP] for rule in cases]
    wanted = [
        (k, flag)
        for flag in _FLAGS
        for k, nodes in enumerate(zip(*ops, strict=True))
        if all(flag in vocabulary.flags(node.text) and flag not in node.modifiers for node in nodes)
    ]

    def suffice(flags: Collection[tuple[int, str]], options: AuditOptions) -> bool:
        added = {node: [flag for at, flag in flags if at == k] for nodes in ops for k, node in enumerate(nodes)}
        return holds(
            [replace(r, patterns=(_flagged(r.patterns[0], added), *r.patterns[1:])) for r in cases], vocabulary, options
        )

    hasty = replace(options, solver_seconds=options.solver_seconds / 20)
    if not wanted or not suffice(wanted, hasty):
        return
    for flag in _FLAGS:  # first from all ops at once
        for dropped in [[each for each in wanted if each[1] == flag], *([each] for each in wanted if each[1] == flag)]:
            fewer = [each for each in wanted if each not in dropped]
            if fewer != wanted and fewer and suffice(fewer, hasty):
                wanted = fewer
    if suffice(wanted, options):
        needs = [
            f"`{flag}` on the {ops[0][k].text} at column {ops[0][k].position.column}" for k, flag in sorted(wanted)
        ]
        yield f"it is proved{verb} with no further guard if its pattern asks for {' and '.join(needs)}"


def _flagged(node: Node, added: dict[Node, list[str]]) -> Node:
    parts = tuple(_flagged(part, added) for part in node.parts)
    return replace(node, parts=parts, modifiers=(*node.modifiers, *added.get(node, ())))


def needless_strength(cases: Sequence[Rule], vocabulary: Vocabulary, options: AuditOptions) -> Iterator[str]:
    """For a sound rule: where its guards ask for more than the proof needs."""
    names = [clause.name for clause in cases[0].clauses if clause.keyword == "where"]
    needless = [name for name in dict.fromkeys(names) if holds(cases, vocabulary, options, name)]
    yield from (f"it is proved without the guard `{name}`" for name in needless)
    if names and not needless and (guards := weaker(cases, vocabulary, options)):
        yield f"its guards are stronger than they need be; it is proved with these in their place: {'; '.join(guards)}"
