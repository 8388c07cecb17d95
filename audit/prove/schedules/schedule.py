"""One side of a rule as a schedule: the sites at which unknown code runs, in the loops around them."""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import replace

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.solve import at
from eqopt.audit.prove.logic.symbols import Expr, Many, Name, Range, Unmodelled, Value, both, lifted, negate
from eqopt.audit.prove.logic.theory import Theory
from eqopt.audit.prove.models.code import (
    Branch,
    Code,
    Define,
    Items,
    Loop,
    Statement,
    Substitute,
    Unknown,
    binders,
    mentions,
)
from eqopt.audit.prove.schedules.carried import Chains, Flow, Token
from eqopt.audit.prove.schedules.sites import Binding, Event, Level, Place, Site
from eqopt.rules.language.syntax import Kind


class Schedule:
    """That of the match has no `source`. Nothing is known of how the `irregular` ranges count."""

    def __init__(
        self, theory: Theory, code: Code, chains: Chains, irregular: Set[Range], source: Schedule | None = None
    ) -> None:
        self.theory, self.source, self.irregular = theory, source, irregular
        self.sites: list[Site] = []
        # For each unknown piece, the induction variables around it in the match. They tell its instances apart.
        self.scopes: dict[object, tuple[Name, ...]] = source.scopes if source else {}
        self.flow = Flow(chains, lambda items, place: self.add(Event.COMPUTE, items, place), source is None)
        self.end = self.block(code, Place())[0]

    def add(self, event: Event, subject: Unknown | Many | Range | Value, place: Place) -> Site:
        self.sites.append(site := Site(event, subject, place, len(self.sites)))
        self.scoped(subject, place)
        return site

    def scoped(self, subject: object, place: Place) -> tuple[Name, ...]:
        if self.source is None:
            self.scopes[subject] = tuple(level.loop.induction.name for level in place.levels)
        return self.scopes.get(subject, ())

    def version(self, name: Name, iteration: Iterable[Expr]) -> Expr:
        """What tells apart the bindings that a name gets in different iterations."""
        if not (arguments := list(iteration)):
            return name.variable
        function = self.theory.once(
            ("version", name), lambda: self.theory.fresh(name.label, arguments=arguments).decl()
        )
        return function(*arguments)

    def block(self, code: Code, place: Place, yields: Items = ()) -> tuple[Place, list[Token]]:
        """The place at the end of the code, and what it yields."""
        for position, statement in enumerate(code.statements, 1):
            if not isinstance(statement, Substitute):
                place = self.statement(statement, place)
            elif position == len(code.statements):
                return place, self.block(statement.body, self.under(statement, place), yields)[1]
            else:
                self.block(statement.body, self.under(statement, place))
        return place, self.flow.resolve(yields, place)

    def under(self, substitute: Substitute, place: Place) -> Place:
        bindings = {}
        for name, value in substitute.values.items():
            if isinstance(value, Value):
                self.flow.avoided_by(value.mentions)
                usable = both(place.has(value.mentions), negate(at(place.point, value.bad)))
                key = place.bindings[value.name].key if value.name and value.name in place.bindings else None
                bindings[name] = Binding(at(place.point, value.term), usable, key)
            else:
                bindings[name] = Binding(name.variable, carried=tuple(self.flow.resolve(value, place)))
        return replace(place.bind(bindings), substitutions=place.substitutions + 1)

    def statement(self, statement: Statement, place: Place) -> Place:
        if isinstance(statement, Unknown):
            return self.run(statement, place)
        _check_unbound(statement, place)
        if isinstance(statement, Loop):
            return self.flow.define(statement.results, self.loop(statement, place), place)
        if isinstance(statement, Define):
            return self.flow.define(statement.results, self.flow.resolve(statement.values, place), place)
        if not isinstance(statement, Branch) or statement.results or self.source is None:
            raise Unmodelled("it is more than loops over unknown statements")
        self.add(Event.TEST, statement.condition, place)
        self.flow.avoided_by(statement.condition.mentions)
        holds = at(place.point, arithmetic.holds(statement.condition))
        for arm, truth in ((statement.then, holds), (statement.otherwise, negate(holds))):
            self.block(arm, replace(place, domain=both(place.domain, truth), depth=place.depth + 1))
        return place

    def run(self, code: Unknown, place: Place) -> Place:
        for part in code.parts:
            place = self.run(part, place)
        if not code.parts:
            self.flow.read_by(self.add(Event.RUN, code, place))
        around = [place.bindings.get(name, Binding(name.variable)) for name in self.scoped(code, place)]
        iteration = [each.term if each.key is None else each.key for each in around]
        wholes = [name for name in self.theory.names if any(part is code.defines for part, _ in name.parts)]
        return place.bind({name: Binding(self.version(name, iteration)) for name in (code.defines, *wholes)})

    def loop(self, loop: Loop, place: Place) -> list[Token]:
        number = self.theory.fresh("iteration")
        if loop.kind is Kind.FOR:
            self.add(Event.ENTER, loop.range, place)
            self.flow.avoided_by(mentions(loop.range))
            lower, upper, step = (at(place.point, bound.term) for bound in loop.range.bounds)
            binding = Binding(lower + number * step)
            if loop.range in self.irregular:
                binding = Binding(at(place.point, arithmetic.irregular_value(loop.range, number)), key=number)
                lower, upper, step = 0, at(place.point, arithmetic.irregular_trips(self.theory, loop.range)), 1
            inside, last = place.bind({loop.induction.name: binding}), (upper - lower + step - 1) / lifted(step) - 1
        else:
            lower, upper, step = 0, at(place.point, loop.range), 1
            inside, last = replace(place, copies=(*place.copies, (loop.induction, number))), upper - 1
        levels = (*place.levels, Level(loop, number, last, (lower, upper, step)))
        domain = both(place.domain, number >= 0, step > 0, lower + number * step < upper)
        inside = replace(inside, levels=levels, domain=domain, depth=place.depth + 1)
        inside, entered = self.flow.enter(loop, place, inside)
        return self.flow.leave(loop, entered, self.block(loop.body, inside, loop.yields)[1], inside)


def _check_unbound(statement: Statement, place: Place) -> None:
    """The optimizer shares and renames values by their names, so it cannot hide one name behind its like."""
    bound = getattr(statement, "results", ())
    if isinstance(statement, Loop) and statement.kind is Kind.FOR:
        bound = (statement.induction, *statement.carried, *bound)
    for name in (name for name in binders(bound) if name in place.bindings):
        raise Unmodelled(f"`{name.label}` is bound again where it is in scope")
