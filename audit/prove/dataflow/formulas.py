"""Lists of unknown things, as formulas with quantifiers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import z3

from eqopt.audit.prove.logic.symbols import TRUE, Expr, Symbol, both, either, implies, negate
from eqopt.audit.prove.logic.theory import INT, Theory

New = Callable[[Expr], Expr]  # makes an unknown of a sort
Run = Callable[[New], tuple[Expr, Symbol]]  # any one item over new unknowns, after the condition that it is one


@dataclass(frozen=True, eq=False)
class Items:
    """A list. The fields after `length` are what else is known of it."""

    runs: tuple[Run, ...]
    length: Callable[[], Expr]
    is_ordered: bool = False  # it is one run over one number, and the items stand in the order of that
    nth: Callable[[Expr], Symbol] | None = None
    plain: tuple[Symbol, ...] | None = None  # the items, if they can be written out
    term: Expr = None  # of a list of values that the program holds
    rest: Items | None = None  # all but the first item
    mapped: tuple[Items, Callable[[Symbol], Symbol]] | None = None  # it has one item for each of another list
    facts_of: Expr = None  # the access of which it has some facts


def dense(length: Expr, nth: Callable[[Expr], Symbol], term: Expr = None) -> Items:
    def run(new: New) -> tuple[Expr, Symbol]:
        return both((k := new(INT)) >= 0, k < length), nth(k)

    return Items((run,), lambda: length, True, nth, term=term)


def written(*items: Symbol) -> Items:
    def run_of(item: Symbol) -> Run:
        return lambda _: (TRUE, item)

    return Items(tuple(map(run_of, items)), lambda: z3.IntVal(len(items)), plain=items)


@dataclass
class Logic:
    """An unknown that is made under a quantifier is a function of its variables, and a fact holds for all of them."""

    theory: Theory
    facts: list[Expr] = field(default_factory=list)
    _bound: list[Expr] = field(default_factory=list)
    _made: list[Expr] = field(default_factory=list)  # the unknowns under the quantifiers that are open

    def fresh(self, sort: Expr) -> Expr:
        found = self.theory.fresh("some", sort, self._bound)
        self._made += [found] * bool(self._bound)
        return found

    def know(self, *facts: Expr) -> None:
        self.facts += [z3.ForAll(self._bound, fact) if self._bound else fact for fact in facts]

    def _quantified(self, quantifier: Callable[..., Expr], formula: Callable[[New], Expr]) -> Expr:
        outer, made = len(self._bound), len(self._made)

        def new(sort: Expr) -> Expr:
            self._bound.append(self.theory.fresh("any", sort))
            return self._bound[-1]

        try:
            body = formula(new)
            # Z3 would wait in vain for another term with one of these unknowns before it made an instance.
            variables, unknowns = self._bound[outer:], self._made[made:]
            return quantifier(variables, body, no_patterns=unknowns) if variables else body
        finally:
            del self._bound[outer:], self._made[made:]

    def exists(self, formula: Callable[[New], Expr]) -> Expr:
        return self._quantified(z3.Exists, formula)

    def for_all(self, formula: Callable[..., Expr], *sorts: Expr) -> Expr:
        return self._quantified(z3.ForAll, lambda new: formula(*map(new, sorts)))

    def some(self, items: Items, test: Callable[[Symbol], Expr] = lambda _: TRUE) -> Expr:
        def passes(run: Run) -> Expr:
            return self.exists(lambda new: both((found := run(new))[0], test(found[1])))

        return either(*map(passes, items.runs))

    def every(self, items: Items, test: Callable[[Symbol], Expr]) -> Expr:
        return negate(self.some(items, lambda item: negate(test(item))))

    def of_runs(self, *runs: Run, is_ordered: bool = False) -> Items:
        length = self.fresh(INT)
        return Items(runs, lambda: length, is_ordered)

    def filtered(self, items: Items, keeps: Callable[[Symbol], Expr]) -> Items:
        def thinned(run: Run) -> Run:
            return lambda new: (both((found := run(new))[0], keeps(found[1])), found[1])

        return self.of_runs(*map(thinned, items.runs), is_ordered=items.is_ordered)

    def one_of(self, items: Items, is_last: bool = False) -> Symbol:
        """An item of a list that is one run. It means nothing if there is none."""
        (run,), chosen = items.runs, list[Expr]()

        def new(sort: Expr) -> Expr:
            chosen.append(self.fresh(sort))
            return chosen[-1]

        member, item = run(new)
        self.know(implies(self.some(items), member))
        if is_last and items.is_ordered:
            self.know(self.for_all(lambda k: implies(run(lambda _: k)[0], k <= chosen[0]), INT))
        return item
