"""The remarks of one round."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from itertools import islice

from eqopt.egraph.terms import UNIT, Pure, Shaped, Term, Val
from eqopt.explain.matcher import Matcher
from eqopt.explain.report import Remark, Status
from eqopt.explain.survey import Survey
from eqopt.extract.problem import CONTEXT, Option
from eqopt.rules.compile.plan import Compiled
from eqopt.rules.eval.answer import Refusal
from eqopt.rules.language.syntax import Kind, Rule
from eqopt.schedule import versions

LOOK_BACK = 6  # levels of operands that count towards the cost of a value
MOST_FORMS = 32  # of one class, among which a chain of rewrites is traced
_WHY_NOT_VERSIONED = ("on-host", "bounded-size", "may-pay")  # the limits that stop nests whose memrefs may overlap
_WHY_NOT_FUSED = ("written-once", "affordable")  # the guards that leave a tensor between two ops
Step = tuple[int, Term, Term]  # a rule, the form that it matched, and the form that it made


class Outcomes:
    """`own` are the user's rules, of which more is worth telling."""

    def __init__(self, survey: Survey, number: int, own: Set[Rule]) -> None:
        self.survey = survey
        self.number = number
        self.own = own
        self.matcher = Matcher(survey)
        self.problem = survey.selection.problem
        self.decided = {(decision.rule, survey.find(decision.at)) for decision in survey.round.decisions}

    def remarks(self) -> Iterator[Remark]:
        survey = self.survey
        for class_ in survey.graph.edges:
            for target, rule in survey.edges(class_):
                yield self.edge(class_, target, survey.rules[rule])
        equated = defaultdict(set)
        for class_, rule in survey.graph.equated:
            equated[class_].add(rule)
        for class_, rules in equated.items():
            yield from self.equalities(class_, sorted(rules))
        compiled = {rule.rule: rule for rule in survey.rules.values()}
        for refusal in survey.round.refusals:
            yield self.refusal(refusal, compiled[refusal.rule])

    def fired(self, rule: Compiled, form: Term, chosen: bool, costs: tuple[float, float] | None, new: Term) -> Remark:
        survey = self.survey
        used = survey.find(form) in survey.users
        remark = Remark(rule.name, Status.CHOSEN if chosen else Status.NOT_CHOSEN, survey.place(form), self.number)
        if not chosen and not used:
            return replace(remark, evidence="the result does not use the code that it matched", minor=True)
        evidence = f"gives {survey.words(new)}" if isinstance(new, Val) and new.type is not UNIT else ""
        if chosen and rule.settings.forced:
            evidence = ", ".join(filter(None, ["forced", evidence]))
        notable = rule.rule.on_statements or rule.rule in self.own
        minor = not chosen and not (notable and survey.canonical(form) in survey.original)
        cost, other = costs or (None, None)
        return replace(remark, cost=cost, other_cost=other, evidence=evidence, minor=minor)

    def edge(self, class_: Term, target: Term, rule: Compiled) -> Remark:
        survey, selection = self.survey, self.survey.selection
        chosen = (rule.number, class_) in self.decided and survey.chosen_edge(class_) == (target, rule.number)
        form, costs = class_, None
        if isinstance(class_, Val):
            forms = survey.forms(class_)[:MOST_FORMS]
            if len(forms) > 1 and not rule.rule.on_statements:
                form = next((each for each in forms if any(self.matcher.matches(rule, each))), class_)
            if class_ in survey.users and not rule.rule.in_place:
                costs = self.value_costs(class_, Option(target, (target,), 0.0), form, chosen)
        elif chosen:
            compared = selection.compared.get((class_, (target, rule.number)))
            costs = compared and (compared[1], compared[0])
        elif class_ in survey.users:
            ours, kept = selection.code(target), selection.code(class_)
            costs = ours and kept and selection.prices(ours.term, kept.term)
            if ours and kept and ours.term is kept.term:
                remark = self.fired(rule, form, chosen, None, target)
                return replace(remark, evidence="other rules led to the same code", minor=True)
        return self.fired(rule, form, chosen, costs, target)

    def equalities(self, class_: Term, rules: list[int]) -> Iterator[Remark]:
        """A union does not record its two sides, so find the steps between forms, and those that led to the choice."""
        survey = self.survey
        goal = survey.chosen_form(class_)
        forms = list(dict.fromkeys([goal, *sorted(survey.forms(class_), key=lambda f: f not in survey.original)]))
        steps = [step for rule in rules for step in self.steps(rule, forms[:MOST_FORMS])]
        taken = _paths(steps, [form for form in forms if form in survey.original], goal)
        for step in steps:
            rule, old, new = step
            chosen = step in taken and class_ in survey.users
            if chosen or new not in survey.original:
                costs = (
                    self.value_costs(class_, self.option(class_, new), old, chosen) if class_ in survey.users else None
                )
                yield self.fired(survey.rules[rule], old, chosen, costs, new)
        for rule in set(rules) - {step[0] for step in steps}:
            yield self.fired(survey.rules[rule], class_, (rule, class_) in self.decided and not taken, None, goal)

    def steps(self, number: int, forms: list[Term]) -> Iterator[Step]:
        rule = self.survey.rules[number]
        for old in forms:
            states = list(islice(self.matcher.matches(rule, old), 8))
            made = [
                new
                for new in forms
                if new is not old and any(self.matcher.builds(rule.rule.result, new, s) for s in states)
            ]
            # A result that is no op, such as `x`, stands for the whole class.
            yield from ((number, old, new) for new in (made if rule.rule.result.bare.kind is Kind.OP else made[:1]))

    def option(self, class_: Term, form: Term) -> Option:
        options = self.problem.options(class_)
        found = (each for each in options if each.rule in (None, CONTEXT) and self.survey.canonical(each.form) is form)
        # A form that uses its own class, such as x * 1, is no option.
        cost = self.problem.prices.op(form) * self.problem.prices.weight(form) if isinstance(form, Pure) else 0.0
        return next(found, Option(form, tuple(map(self.survey.find, form.kids)), cost))

    def current(self, class_: Term) -> Option:
        return self.survey.selection.choice.get(class_) or self.problem.options(class_)[0]

    def value_costs(self, class_: Term, new: Option, old: Term, chosen: bool) -> tuple[float, float]:
        """Of the rule's result and of its rival, leaving out the work that both need or other code needs anyway."""
        rival = self.option(class_, self.survey.canonical(old.plain)) if chosen else self.current(class_)
        users, drops, freed = self.survey.users, Counter[Term](), set()
        level = [class_]
        for _ in range(LOOK_BACK):
            needs = [need for each in level for need in self.survey.needs(each)]
            drops.update(needs)
            level = [need for need in dict.fromkeys(needs) if drops[need] == users.get(need)]
            freed.update(level)

        def work(option: Option) -> set[Term]:
            found: set[Term] = set()
            level = list(option.needs)
            for _ in range(LOOK_BACK):
                level = [need for need in level if need not in found and (need in freed or need not in users)]
                found.update(level)
                level = [need for each in level for need in self.current(each).needs]
            return found

        def total(option: Option, classes: Iterable[Term]) -> float:
            # What the rule matched counts as it was written, whatever became of it later.
            priced = (
                self.problem.options(each)[0] if option is rival and chosen else self.current(each) for each in classes
            )
            return option.cost + sum(sorted(each.cost for each in priced))

        ours, theirs = work(new), work(rival)
        return total(new, ours - theirs), total(rival, theirs - ours)

    def refusal(self, refusal: Refusal, rule: Compiled) -> Remark:
        survey, root = self.survey, refusal.root
        guard = next((each for each in rule.rule.guards if each.name == refusal.guard), None)
        if isinstance(root, Val) and not rule.rule.on_statements and len(forms := survey.forms(root)[:MOST_FORMS]) > 1:
            root = next((each for each in forms if any(self.matcher.matches(rule, each))), root)
        routine = False
        if rule.settings.forced or rule.rule in self.own:
            notable = True
        elif isinstance(root, Shaped):
            notable = refusal.undecided or _nearly_joins(rule, refusal.guard)
            routine = not notable
        elif guard is None or guard.keyword == "limit":
            notable = refusal.undecided or (versions(rule) and refusal.guard in _WHY_NOT_VERSIONED)
        else:
            notable = _is_a_near_miss(rule.rule, guard is next(g for g in rule.rule.guards if g.keyword == "where"))
        return Remark(
            rule.name,
            Status.UNDECIDED if refusal.undecided else Status.STOPPED,
            survey.place(root),
            self.number,
            guard=refusal.guard,
            condition=guard.text if guard else None,
            evidence=refusal.evidence,
            minor=not (notable and survey.canonical(root) in survey.original),
            routine=routine,
        )


def _nearly_joins(rule: Compiled, guard: str | None) -> bool:
    """A pattern on tensors matches most ops, and its guards pick. Only the last finds fault with the pick."""
    if rule.name == "fuse-elementwise":
        return guard in _WHY_NOT_FUSED
    conditions = [each.name for each in rule.rule.guards if each.keyword == "where"]
    return (
        len(conditions) > 1
        and guard == conditions[-1]
        and sum(node.kind is Kind.OP for node in rule.rule.patterns[0].walk()) > 1
    )


def _is_a_near_miss(rule: Rule, first_guard: bool) -> bool:
    """A pattern of one statement matches every such statement, and leaves it to its first guard to pick."""
    if not rule.on_statements:
        return "min-max" in rule.groups
    kinds = (Kind.DO, Kind.FOR, Kind.IF)
    return not first_guard or len(rule.patterns) > 1 or sum(node.kind in kinds for node in rule.patterns[0].walk()) > 1


def _paths(steps: list[Step], starts: list[Term], goal: Term) -> set[Step]:
    """The steps on a shortest way from each start to the goal."""
    onward: dict[Term, Step] = {}
    reached = [goal]
    for form in reached:
        for step in steps:
            if step[2] is form and step[1] not in reached:
                onward[step[1]] = step
                reached.append(step[1])
    taken = set()
    for form in starts:
        while form in onward:
            taken.add(onward[form])
            form = onward[form][2]
    return taken
