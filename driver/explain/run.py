"""Runs the optimizer, and merges what its rounds have to tell."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from eqopt.egraph.encode.storage import Callees
from eqopt.egraph.terms import Cons, Pure
from eqopt.explain.matcher import STATEMENT_WORDS, Matcher
from eqopt.explain.nests import Nests
from eqopt.explain.opaque import left_opaque
from eqopt.explain.outcomes import Outcomes
from eqopt.explain.picture import draw
from eqopt.explain.report import Explanation, Remark, RoundSummary, Status
from eqopt.explain.survey import Survey
from eqopt.explain.versions import settled
from eqopt.frontend.errors import Position
from eqopt.frontend.ir.ops import Op
from eqopt.observer import Draft, Observer, Round
from eqopt.pipeline import Optimizer
from eqopt.pricing import function_cost, function_costs, module_cost
from eqopt.rules.compile.plan import Compiled
from eqopt.rules.language.syntax import Kind
from eqopt.trials import Trial

MOST_MISSES = 3  # places, for each rule
MOST_EVIDENCE = 2
MOST_PICTURES = 8
Site = tuple[str, Position | None]  # a rule's name and a place


def explain(
    optimizer: Optimizer,
    modules: Sequence[Op],
    file: str,
    *,
    rules: Sequence[str] = (),
    everything: bool = False,
    pictures: bool = False,
) -> Explanation:
    """With `rules`, all that is known of those rules and groups, and nothing of others."""
    explanation = Explanation(file, everything=everything)
    asked = {rule.name for rule in optimizer.catalogue.named(rules)} if rules else None
    collector = _Collector(optimizer, explanation, asked, pictures)
    costs = [module_cost(module, optimizer) for module in modules]
    explanation.initial_cost = sum(costs)
    for number, module in enumerate(modules):
        collector.total = sum(costs)
        observer = Observer(
            on_round=collector.round,
            on_start=collector.start,
            on_trials=collector.trials,
            on_replace=collector.replace,
            refusals=True,
        )
        outcome = optimizer.run(module, observer)
        if explanation.rounds:  # a function's price can also change with its callees
            costs[number] = module_cost(outcome.module, optimizer)
            explanation.rounds[-1] = replace(explanation.rounds[-1], cost=sum(costs))
        explanation.nests += collector.nests.summaries() if collector.nests else ()
        explanation.results.append(outcome.module)
        explanation.opaque += left_opaque(module, outcome.module, optimizer)
        explanation.warnings += [each for each in outcome.warnings if each not in explanation.warnings]
    remarks = _merged(collector.remarks) + collector.near_misses()
    remarks = [replace(remark, routine=False) for remark in remarks] if rules else remarks
    shown = [remark for remark in remarks if everything or rules or not remark.minor]
    explanation.remarks, explanation.omitted = sorted(shown, key=_order), len(remarks) - len(shown)
    return explanation


class _Collector:
    """Keeps no term of any round."""

    def __init__(self, optimizer: Optimizer, explanation: Explanation, asked: set[str] | None, pictures: bool) -> None:
        self.optimizer = optimizer
        self.explanation = explanation
        self.asked = asked
        self.pictures = pictures
        self.own = set(optimizer.catalogue.user_rules)
        self.remarks: list[Remark] = []
        self.misses: dict[Site, tuple[float, Remark]] = {}
        self.costs: dict[Op, float] = {}  # of each function of the module in hand
        self.total = 0.0  # of all modules
        # The last round that both drafts of a function share, and the first of the trial.
        self.fork = self.first_on_trial = 0
        self.nests: Nests | None = None

    def start(self, module: Op) -> None:
        self.costs = function_costs(module, self.optimizer)
        self.nests = None if self.asked else Nests(module, self.optimizer)

    def round(self, round_: Round) -> None:
        explanation, saturation, survey = self.explanation, round_.saturation, Survey(round_)
        number = len(explanation.rounds) + 1
        found = list(Outcomes(survey, number, self.own).remarks())
        self.remarks += [remark for remark in found if self.asked is None or remark.rule in self.asked]
        self.first_on_trial = number if round_.stage.on_trial else self.first_on_trial
        self.fork = number if round_.draft is Draft.SHARED else self.fork
        for rule in round_.stage.rules if self.asked else ():
            if rule.name in (self.asked or ()):
                self.retrace(survey, rule, number, found)
        if self.nests:
            self.nests.round(survey, number)
        if self.pictures and len(explanation.pictures) < MOST_PICTURES and (picture := draw(survey)):
            explanation.pictures[number] = picture
        for function in () if round_.draft is Draft.VERSIONED else round_.program.bodies:
            cost = function_cost(function, round_.program.callees, self.optimizer)
            self.total += cost - self.costs[function]
            self.costs[function] = cost
        self.total -= sum(self.costs.pop(function) for function in round_.removed)
        nodes = saturation.iterations[-1].nodes if saturation.iterations else round_.program.encoded
        figures = (len(saturation.iterations), nodes, str(saturation.stop), len(round_.decisions))
        explanation.rounds.append(RoundSummary(number, round_.stage.name, *figures, max(self.total, 0.0)))

    def replace(self, old: Sequence[Op], new: Sequence[Op], callees: Callees) -> None:
        self.total -= sum(self.costs.pop(function) for function in old)
        self.costs |= {function: function_cost(function, callees, self.optimizer) for function in new}
        self.total += sum(self.costs[function] for function in new)
        if self.nests:
            self.nests.replace(old, new)

    def trials(self, trials: Sequence[Trial]) -> None:
        for trial in trials:
            self.remarks = settled(self.remarks, trial, self.fork, self.first_on_trial)
            if trial.is_kept and trial.cost is not None:
                self.total += trial.cost - self.costs[trial.function]
                self.costs[trial.function] = trial.cost
        self.explanation.rounds[-1] = replace(self.explanation.rounds[-1], cost=max(self.total, 0.0))

    def retrace(self, survey: Survey, rule: Compiled, number: int, told: list[Remark]) -> None:
        matcher, kind = Matcher(survey), Cons if rule.rule.on_statements else Pure
        askers: dict[object, set[Position | None]] = defaultdict(set)
        for form in (form for form in survey.original if isinstance(form, kind)):
            state = next(matcher.matches(rule, form), None)
            remark = Remark(rule.name, Status.NO_MATCH, survey.place(form), number)
            if state is not None:
                askers[frozenset((name, matcher.key(term)) for name, term in state.names.items())].add(remark.position)
                if rule.rule.in_place:  # its remarks stand at the parts that it replaces
                    continue
                progress, remark = state.progress, replace(remark, evidence=_despite_the_shape(rule, survey.round))
            elif (miss := matcher.miss) is not None and miss.progress:
                progress, remark = miss.progress, replace(remark, evidence=miss.reason(), pattern=miss.node.position)
            else:
                continue
            if progress > self.misses.get((rule.name, remark.position), (0, None))[0]:
                self.misses[rule.name, remark.position] = progress, remark
        # Matches that bind the same terms are answered once, so their refusal stands at one of their places only.
        failures = (Status.STOPPED, Status.UNDECIDED)
        refused = {each.position: each for each in told if each.rule == rule.name and each.status in failures}
        for places in askers.values():
            if len(asked := places & refused.keys()) == 1:
                self.remarks += [replace(refused[one], position=place) for one in asked for place in places - asked]

    def near_misses(self) -> list[Remark]:
        told = {(remark.rule, remark.position) for remark in self.remarks}
        staged = {rule.name: rule for stage in self.optimizer.stages for rule in stage.rules}
        found = []
        for name in sorted(self.asked or ()):
            misses = [miss for site, miss in self.misses.items() if site[0] == name and site not in told]
            misses.sort(key=lambda miss: (-miss[0], _order(miss[1])))
            found += [remark for _, remark in misses[:MOST_MISSES]]
            if not misses and all(site[0] != name for site in told):
                why = _nothing_like(staged[name]) if name in staged else "the options leave this rule out"
                found.append(Remark(name, Status.NO_MATCH, None, 0, evidence=why))
        return found


def _despite_the_shape(rule: Compiled, round_: Round) -> str:
    causes = ["the types do not fit the rule", "the result is the code itself"]
    causes += ["nothing matches its further pattern"] * (len(rule.rule.patterns) > 1)
    causes += [f"the {round_.saturation.stop} ran out"] * (round_.saturation.stop != "saturated")
    return f"the shape is right, so {', '.join(causes[:-1])} or {causes[-1]}"


def _nothing_like(rule: Compiled) -> str:
    root = rule.rule.patterns[0].bare
    root = root.parts[0].bare if root.kind is Kind.BLOCK else root
    start = STATEMENT_WORDS.get(root.kind, f"`{root.text}`")
    return f"nothing that the program uses starts as its pattern does{'' if rule.rule.case else f', with {start}'}"


def _merged(remarks: Iterable[Remark]) -> list[Remark]:
    """One remark for each rule, place, status and guard. A failure is minor if the rule got further there later."""
    remarks = list(remarks)
    fired: dict[Site, int] = {}
    chosen: set[Site] = set()
    for remark in remarks:
        site = remark.rule, remark.position
        if remark.status is Status.CHOSEN or (remark.status is Status.NOT_CHOSEN and not remark.minor):
            fired[site] = max(fired.get(site, 0), remark.round)
        if remark.status is Status.CHOSEN:
            chosen.add(site)
    alike: dict[tuple[object, ...], list[Remark]] = defaultdict(list)
    for remark in sorted(remarks, key=lambda each: (each.cost is None, each.round, each.cost or 0, each.evidence)):
        site = remark.rule, remark.position
        if remark.status is Status.NOT_CHOSEN:
            remark = replace(remark, minor=remark.minor or site in chosen)
        elif remark.status is not Status.CHOSEN:
            remark = replace(remark, minor=remark.minor or remark.round <= fired.get(site, 0))
        alike[*site, remark.status, remark.guard].append(remark)
    return [_best(group) for group in alike.values()]


def _best(alike: list[Remark]) -> Remark:
    """The first that is not minor. A guard that stopped several attempts in its round keeps the evidence of a few."""
    best = min(alike, key=lambda remark: remark.minor)
    if best.guard is None:
        return best
    evidence = dict.fromkeys(each.evidence for each in alike if (each.round, each.minor) == (best.round, best.minor))
    return replace(best, evidence="; ".join([*filter(None, evidence)][:MOST_EVIDENCE]))


def _order(remark: Remark) -> tuple[object, ...]:
    place = remark.position[1:] if remark.position else (0, 0)
    return (*place, list(Status).index(remark.status), remark.round, remark.rule, remark.guard or "")
