"""The proof of one rule on statements."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from eqopt.audit.prove import loops, trusted  # noqa: F401
from eqopt.audit.prove.build import Builder
from eqopt.audit.prove.code import Code
from eqopt.audit.prove.match import Match
from eqopt.audit.prove.solve import Solver
from eqopt.audit.prove.symbols import Symbol, Unmodelled, both
from eqopt.audit.prove.theory import Theory
from eqopt.rules.language.syntax import Kind, Rule
from eqopt.rules.language.vocabulary import Vocabulary


@dataclass
class Claim:
    """One case of a rule: wherever the solver's `given` holds, the changes may be made to the match."""

    solver: Solver
    match: Code
    names: dict[str, Symbol]
    changes: list[tuple[Symbol, Symbol]]  # what is replaced, or None for the whole match; and what replaces it


def claims(rule: Rule, vocabulary: Vocabulary, skipped: str | None = None) -> Iterator[Claim]:
    """Raises Unmodelled. There is none if the rule can never apply."""
    if not rule.on_statements or len(rule.patterns) > 1:
        raise Unmodelled("the prover has no model of its pattern")
    theory = Theory()
    builder = Builder(theory, vocabulary, skipped)
    match = Match(builder)
    code = match.program(rule.patterns[0])
    statements = [part.bare for part in rule.patterns[0].parts if part.bare.kind in (Kind.FOR, Kind.IF, Kind.DO)]
    builder.exported = frozenset(node.text for each in statements for node in each.results.walk()) - {"", "_"}

    def apply() -> tuple[dict[str, Symbol], list[tuple[Symbol, Symbol]]]:
        inner = builder.fork()
        inner.given = inner.names
        inner.clauses(rule.clauses)
        targets = [old and inner.value(old) for old, _ in rule.changes]
        results = inner.whole(lambda: tuple(inner.value(new) for _, new in rule.changes))
        return inner.names, list(zip(targets, results, strict=True))

    for case in builder.cases.of(apply):
        solver = Solver(theory, both(*match.conditions, case.path, case.needs))
        if solver.is_possible():
            yield Claim(solver, code, *case.result)
