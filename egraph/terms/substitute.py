"""Substitution of values for names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from eqopt.egraph.terms import For, In, Pure, Term, Terms, linear


class Substitution:
    """Replaces names all at once. `renamed` are binders, which get fresh names.

    `facts` hold wherever the result will stand, and join those of each value that changes.
    """

    def __init__(
        self, terms: Terms, values: Mapping[Term, Term], renamed: Iterable[Term] = (), facts: Sequence[Term] = ()
    ) -> None:
        self.terms = terms
        self.facts = facts
        self.values = values
        self.done = dict(values)
        for name in sorted(renamed, key=lambda name: name.id):
            self.done.setdefault(name, terms.name(name.type, name.origin, name.weight))
        self.oldest = min([name.newest for name in self.done], default=len(terms.names))

    def apply(self, term: Term) -> Term:
        if term.newest < self.oldest:
            return term
        result = self.done.get(term)
        if result is None:
            kids = [self.apply(kid) for kid in self._unshadowed(term).kids]
            if tuple(kids) == term.kids:
                result = term
            elif isinstance(term, In):
                facts = self.terms.list(dict.fromkeys([*map(self.apply, term.facts), *self.facts]))
                result = self.terms.within(facts, self.apply(term.value))
            else:
                result = linear.rebuild(self.terms, term, kids)
                if isinstance(result, Pure) and term in self.terms.sources:  # a copy keeps its name and location
                    self.terms.sources.setdefault(result, self.terms.sources[term])
            self.done[term] = result
        return result

    def _unshadowed(self, term: Term) -> Term:
        """Sibling loops may share an induction variable, so an inner loop can bind a name that is replaced."""
        if not isinstance(term, For) or (old := term.induction) not in self.values:
            return term
        return with_induction(self.terms, term, self.terms.name(old.type, old.origin, old.weight))


class Renaming(Substitution):
    """Replaces names where they are bound too."""

    def _unshadowed(self, term: Term) -> Term:
        return term


def with_induction(terms: Terms, loop: For, induction: Term) -> Term:
    """The loop with another name for its induction variable."""
    renaming = Substitution(terms, {loop.induction: induction})
    return terms.like(loop, tuple([renaming.apply(kid) for kid in loop.kids]))
