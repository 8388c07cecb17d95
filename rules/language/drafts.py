"""Rules with further clauses, for the tools that suggest guards."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from eqopt.frontend.errors import Source
from eqopt.rules.language.link import link
from eqopt.rules.language.parser import parse_rules
from eqopt.rules.language.syntax import Clause, Definition, Rule
from eqopt.rules.language.vocabulary import Vocabulary


def parsed_clauses(texts: Sequence[str], vocabulary: Vocabulary) -> tuple[Clause, ...]:
    files = [parse_rules(Source("<inferred>", f"rule r {{ match x {text} refine x }}")) for text in texts]
    link(files, {name: each for name, each in vocabulary.functions.items() if isinstance(each, Definition)})
    return tuple(file.rules[0].clauses[0] for file in files)


def with_clauses(cases: Sequence[Rule], texts: Sequence[str], vocabulary: Vocabulary) -> list[Rule]:
    return [replace(rule, clauses=rule.clauses + parsed_clauses(texts, vocabulary)) for rule in cases]


def new_guards(cases: Sequence[Rule], conditions: Iterable[tuple[str, str]]) -> list[str]:
    """A `where` clause for each name and condition. A name that is taken gets a number."""
    taken, clauses = {guard.name for rule in cases for guard in rule.guards}, []
    for label, condition in conditions:
        taken.add(name := next(each for k in count(1) if (each := label + f"-{k}" * (k > 1)) not in taken))
        clauses.append(f"where {name}: {condition}")
    return clauses
