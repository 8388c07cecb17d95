"""Which rules run, and in what stages."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import filterfalse

from eqopt.egraph.terms import For
from eqopt.extract.select import Policy
from eqopt.frontend.errors import InputError
from eqopt.frontend.interfaces import DIRECT_CALL, ELEMENTWISE, FOR
from eqopt.frontend.ir.ops import Op
from eqopt.options import Options
from eqopt.rules.catalogue import Catalogue
from eqopt.rules.compile.plan import Compiled, Settings
from eqopt.rules.language.syntax import Rule, reached

MOST_FACTOR = 1024
_compiled = lru_cache(2048)(Compiled)  # the audit makes an optimizer for each rule that it forces


@dataclass(frozen=True)
class Stage:
    """Rules that share an e-graph."""

    name: str
    rules: Sequence[Compiled]
    on_calls: bool = False  # it is only for functions that have some
    tiles: bool = False  # it has one round, and takes a rule's result only on the way to vectors
    contracts: bool = False  # it is only for functions with a temporary of many rows
    on_trial: bool = False  # its results are kept only if they pay after the later stages

    def _numbers(self, test: Callable[[Compiled], bool]) -> frozenset[int]:
        return frozenset(rule.number for rule in self.rules if test(rule))

    @cached_property
    def policy(self) -> Policy:
        return Policy(
            forced=self._numbers(lambda rule: rule.settings.forced),
            once=self._numbers(lambda rule: rule.only_once),
            steps=self._numbers(lambda rule: self.tiles and not rule.rule.makes_lanes),
            rebuilding=self._numbers(lambda rule: self.contracts or (rule.rule.on_statements and rule.rebuilds_loops)),
            copying=self._numbers(lambda rule: "copying" in rule.rule.groups and not self.tiles),
        )

    @cached_property
    def eager(self) -> frozenset[int]:
        """The rules whose results are taken whatever they cost."""
        return self._numbers(lambda rule: rule.settings.forced or rule.rule.in_place or self.on_trial)

    @cached_property
    def in_context(self) -> frozenset[str]:
        return frozenset(rule.context_head for rule in self.rules if rule.in_context)

    @cached_property
    def skips(self) -> bool:
        return any("Skip" in rule.views for rule in self.rules)

    @cached_property
    def inlines(self) -> bool:
        return any(map(inlines, self.rules))

    @cached_property
    def has_users_rules(self) -> bool:
        return any("user" in rule.rule.groups for rule in self.rules)

    @cached_property
    def without_inlining(self) -> Stage:
        return replace(self, rules=list(filterfalse(inlines, self.rules))) if self.inlines else self

    @cached_property
    def in_step(self) -> Stage:
        """Without the rules that copy or merge code, and so change which of a GPU's threads reach an op together."""
        return replace(self, rules=[r for r in self.rules if keeps_loops(r) and "same_code" not in r.rule.calls])

    def may_match(self, function: Op) -> bool:
        """A quick way to spare a round."""
        names = {op.name for op in function.walk()}
        if self.on_calls:
            return not names.isdisjoint(DIRECT_CALL)
        if self.contracts and not any(map(_makes_rows, function.walk())):
            return False
        if not names.isdisjoint(FOR):
            return True
        others = [rule for rule in self.rules if For.kind not in rule.needs]
        is_possible = any(names.issuperset(rule.needs & ELEMENTWISE.keys()) for rule in others)
        return is_possible and not all(rule.in_context for rule in others)


def _makes_rows(op: Op) -> bool:
    return op.name == "memref.alloc" and len(getattr(op.results[0].type, "shape", None) or ()) > 1


def first_trial(stages: Sequence[Stage]) -> int:
    """How many stages come before one whose results are on trial."""
    return next((k for k, stage in enumerate(stages) if stage.on_trial), len(stages))


def keeps_loops(compiled: Compiled) -> bool:
    if versions(compiled):
        return False
    return not compiled.rationed or ("hoisting" in compiled.rule.groups and "user" not in compiled.rule.groups)


def compile_rules(catalogue: Catalogue, options: Options) -> list[Compiled]:
    factors: dict[Rule, int | None] = {}
    for text in options.force:
        name, given, factor = text.partition("=")
        if given and not (
            factor.isascii() and factor.isdigit() and len(factor) < 9 and 2 <= int(factor) <= MOST_FACTOR
        ):
            raise InputError(f"the factor in `--force {text}` must be a whole number from 2 to {MOST_FACTOR}")
        factors.update(dict.fromkeys(catalogue.named([name]), int(factor) if given else None))
    skipped: dict[Rule, set[str]] = defaultdict(set)
    for text in options.without_guards:
        rules, guard = catalogue.guarded(text)
        for rule in rules:
            skipped[rule].add(guard)
    wanted = {*catalogue.named(["all"] if options.rules is None else options.rules), *factors}
    wanted -= set(catalogue.named(options.disable))
    # A forced rule would go round in circles with one that undoes it.
    wanted -= {rule for rule in wanted - factors.keys() if any(_opposed(rule, forced) for forced in factors)}
    # A built-in rule knows nothing of an op that the user has declared under a built-in name.
    wanted -= {r for r in wanted if "user" not in r.groups and not r.ops.isdisjoint(catalogue.vocabulary.declarations)}
    if options.target is None:
        wanted -= {rule for rule in wanted if rule.is_tiling}
    chosen = [rule for rule in catalogue.rules if rule in wanted]
    settings = [Settings(options.fast_math, r in factors, factors.get(r), frozenset(skipped[r])) for r in chosen]
    return [_compiled(k, rule, catalogue.vocabulary, settings[k]) for k, rule in enumerate(chosen)]


def proved_only(catalogue: Catalogue, rules: Sequence[Compiled], options: Options) -> tuple[list[Compiled], list[str]]:
    """The rules that are proved as they are set up, and a warning for each other that the user asked for."""
    from eqopt.audit.judge.unproved import is_proved
    from eqopt.audit.results import AuditOptions

    given, unproved = AuditOptions(options.assume_noalias, options.fast_math), {}
    for each in rules:
        rule, settings = each.rule, each.settings
        calls = [node for node in reached(rule.expressions()) if node.calls("factors")]
        if needed := [
            guard.name for guard in rule.guards if guard.keyword == "where" and guard.name in settings.skipped_guards
        ]:
            raise InputError(f"--proved-only: rule `{rule.name}` is not proved without its guard `{needed[0]}`")
        if settings.factor and any(str(settings.factor) not in [part.text for part in call.parts] for call in calls):
            raise InputError(f"--proved-only: rule `{rule.name}` is not proved for the factor {settings.factor}")
        if not is_proved(rule, catalogue.vocabulary, given):
            if settings.forced:
                raise InputError(f"--proved-only: rule `{rule.name}` is forced, but is not proved")
            unproved[rule.name] = "user" in rule.groups or rule.name in (options.rules or ())
    kept = [each for each in rules if each.rule.name not in unproved]
    warnings = [f"rule `{name}` is not proved, so it is left out" for name, is_asked in unproved.items() if is_asked]
    return [Compiled(k, each.rule, catalogue.vocabulary, each.settings) for k, each in enumerate(kept)], warnings


def idle_options(catalogue: Catalogue, options: Options) -> list[str]:
    """Warnings of options that are valid but can have no effect."""
    found = []
    if options.rules == ("user",) and not catalogue.user_rules:
        found.append("the group `user` is empty; --rule-file fills it")
    for name in [*(options.rules or ()), *(text.partition("=")[0] for text in options.force)]:
        if options.target is None and (rules := catalogue.named([name])) and all(rule.is_tiling for rule in rules):
            found.append(f"`{name}` has no effect without --target")
    for text in options.force:
        name, given, _ = text.partition("=")
        if given and not any("factors" in rule.calls for rule in catalogue.named([name])):
            found.append(f"`{name}` takes no factor, so that of `--force {text}` has no effect")
    return found


def _opposed(first: Rule, second: Rule) -> bool:
    return second.answers_to(first.undoes or "") or first.answers_to(second.undoes or "")


def stages(catalogue: Catalogue, rules: Sequence[Compiled], options: Options) -> list[Stage]:
    """The first stage also cleans up after each round of a later one."""
    wanted = _usual(rules) if options.schedule is None else _requested(catalogue, rules, options.schedule)
    first, *later = wanted or [Stage("none", ())]
    opening = _kept_apart(first) + _versioning(first)
    rest = [part for stage in later for part in _versioning(stage) + _kept_apart(stage) if part.rules]
    if rest and options.schedule is None:
        # What was split from the first stage takes no part in the clean-ups, so it gets a turn at the end.
        for stage in opening[1:]:
            if unforced := [each for each in stage.rules if not each.settings.forced]:
                rest.append(Stage(stage.name, unforced))
    return opening + rest


def inlines(compiled: Compiled) -> bool:
    return "callee" in compiled.rule.calls


def versions(compiled: Compiled) -> bool:
    return "versioning" in compiled.rule.groups and "disjoint" in compiled.rule.calls


def _versioning(stage: Stage) -> list[Stage]:
    forced = [each for each in stage.rules if versions(each) and each.settings.forced]
    others = [each for each in stage.rules if versions(each) and not each.settings.forced]
    return [each for each in (Stage("versioning", forced), Stage("versioning", others, on_trial=True)) if each.rules]


def _usual(rules: Sequence[Compiled]) -> list[Stage]:
    versioning, rules = [*filter(versions, rules)], [each for each in rules if not versions(each)]
    hoisting = [each for each in rules if "hoisting" in each.rule.groups]
    loops = [each for each in rules if each.rationed and each not in hoisting and not each.rule.is_tiling]
    tiling = [each for each in rules if each.rule.is_tiling]
    if tiling:  # a product may share its outer loop
        tiling += [each for each in loops if each.name == "distribute" and not each.settings.forced]
    if fusion := [each for each in loops if "contraction" in each.rule.groups]:  # a jam would part the loops' ranges
        loops = [each for each in loops if each not in fusion]
        fusion += [each for each in loops if "fuse" in each.rule.groups]
    inlining = [each for each in rules if inlines(each) and "user" not in each.rule.groups]
    simplify = [each for each in rules if not each.rationed and each not in hoisting and each not in inlining]
    if inlining:  # a body may fold away on constant arguments
        inlining += [each for each in simplify if "constants" in each.rule.groups and "user" not in each.rule.groups]
    if loops:  # peeling pays only through what min-max then finds
        loops += [each for each in rules if "min-max" in each.rule.groups]
    return [
        Stage("simplify", simplify),
        Stage("inlining", inlining, on_calls=True),
        Stage("versioning", versioning),
        Stage("register-tiling", tiling, tiles=True),
        Stage("fusion", fusion, contracts=True),
        Stage("loops", loops),
        Stage("hoisting", hoisting),
    ]


def _requested(catalogue: Catalogue, rules: Sequence[Compiled], schedule: Sequence[Sequence[str]]) -> list[Stage]:
    found = []
    for names in schedule:
        members = set(catalogue.named(names))
        found.append(Stage(",".join(names), [each for each in rules if each.rule in members]))
    for each in rules:
        if each.settings.forced and not any(each in stage.rules for stage in found):
            raise InputError(f"rule `{each.name}` is forced, but no stage of --schedule has it")
    return found


def _kept_apart(stage: Stage) -> list[Stage]:
    """Splits a stage where rules that are right alone could be wrong together.

    A change in place is right only while the code around it stays. The built-in ones respect each other, but not a
    rule that rebuilds loops. Of a user's rules nothing is known but that each is right alone.
    """
    alone: dict[str, list[Compiled]] = defaultdict(list)
    on_statements, shared, moving = [], [], []
    for each in filterfalse(versions, stage.rules):
        is_users = "user" in each.rule.groups
        if is_users and each.rule.in_place:
            alone[each.name].append(each)
        elif is_users and each.rule.on_statements and not each.rationed:
            on_statements.append(each)
        else:
            shared.append(each)
            if each.rule.builds_loops or (is_users and each.rationed):
                moving.append(each)
    parts = [shared]
    if moving and any(each.rule.in_place for each in shared):
        parts = [[each for each in shared if each not in moving], [each for each in shared if not each.rule.in_place]]
    apart = [Stage("user", on_statements), *(Stage(name, cases) for name, cases in alone.items())]
    return [replace(stage, rules=rules) for rules in parts] + [each for each in apart if each.rules]
