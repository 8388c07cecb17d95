"""The rules at hand, built-in and the user's, and how names select them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from eqopt.frontend.errors import InputError, Source
from eqopt.rules.built_in import library
from eqopt.rules.language.check import check_declaration, check_definition, check_user_rule
from eqopt.rules.language.link import link
from eqopt.rules.language.parser import parse_rules
from eqopt.rules.language.syntax import Rule, RuleFile
from eqopt.rules.language.vocabulary import Vocabulary, suggestion

_vocabulary = lru_cache(1)(Vocabulary)  # so that optimizers with no rule files share what they compile


class Catalogue:
    """A user's rules are in the group `user`, and in one named after their file. They are checked on arrival."""

    def __init__(self, sources: Sequence[Source] = ()) -> None:
        files = [_user_file(source) for source in sources]
        built_in = {each.name: each for each in library().definitions}
        own = link(files, built_in)
        self.definitions = built_in | own
        declarations = [declaration for file in files for declaration in file.declarations]
        self.vocabulary = _vocabulary(tuple(declarations), tuple(self.definitions.values()))
        for definition in own.values():
            check_definition(definition, self.vocabulary)
        self.user_rules = [rule for file in files for rule in file.rules]
        for declaration in self.vocabulary.declarations.values():
            check_declaration(declaration, self.vocabulary)
        first: dict[str, Rule] = {}
        for rule in self.user_rules:
            if first.setdefault(rule.name, rule).position != rule.position:
                raise InputError(f"rule `{rule.name}` is already defined at {first[rule.name].position}", rule.position)
            check_user_rule(rule, self.vocabulary)
            if rule.undoes and not any(other.answers_to(rule.undoes) for other in self.rules):
                hint = suggestion(rule.undoes, {name for other in self.rules for name in (other.name, *other.groups)})
                raise InputError(f"no rule or group is called `{rule.undoes}`{hint}", rule.position)

    @property
    def rules(self) -> list[Rule]:
        """A user's rule takes the place of a built-in one of its name, so that new releases break no rule file."""
        taken = {rule.name for rule in self.user_rules}
        return [rule for rule in library().rules if rule.name not in taken] + self.user_rules

    def named(self, names: Iterable[str]) -> list[Rule]:
        """The rules that have one of these names or groups."""
        rules, wanted = self.rules, set(names)
        known = {name for rule in rules for name in (rule.name, *rule.groups)} | {"all", "none", "user"}
        for name in sorted(wanted - known):
            raise InputError(f"no rule or group is called `{name}`{suggestion(name, known) or '; see `eqopt rules`'}")
        return [rule for rule in rules if "all" in wanted or rule.name in wanted or wanted.intersection(rule.groups)]

    def guarded(self, text: str) -> tuple[list[Rule], str]:
        """The rules and the guard that `RULE.GUARD` names."""
        name, _, guard = text.partition(".")
        rules = self.named([name])
        guards = sorted({each.name for rule in rules for each in rule.guards})
        if guard not in guards:
            raise InputError(f"`{name}` has no guard `{guard}`; it has {', '.join(guards) or 'none'}")
        return [rule for rule in rules if any(each.name == guard for each in rule.guards)], guard


def _user_file(source: Source) -> RuleFile:
    return parse_rules(source, "user", Path(source.name).stem)
