"""What a declared op claims by `commutative`, as rules to prove."""

from __future__ import annotations

from eqopt.rules.language.syntax import Kind, Node, Rule
from eqopt.rules.language.vocabulary import Vocabulary


def commutations(vocabulary: Vocabulary) -> list[Rule]:
    """Patterns match a `commutative` op either way round, so its meaning must bear that out."""
    rules = []
    for op in vocabulary.declarations.values():
        if op.commutative and op.meaning is not None:
            left, right = (
                Node(Kind.OP, op.name, tuple(Node(Kind.VARIABLE, x, (), op.position) for x in order), op.position)
                for order in ("xy", "yx")
            )
            rule = Rule(
                f"{op.name} is commutative", groups=(), undoes=None, patterns=(left,), clauses=(), verb="refine",
                changes=((None, right),), examples=(), position=op.position, comment="", text="",
            )  # fmt: skip
            rules.append(rule)
    return rules
