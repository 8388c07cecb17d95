"""Substitution of values for names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from eqopt.egraph import linear
from eqopt.egraph.terms import Term, Terms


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
            kids = [self.apply(kid) for kid in self._unshadowed(term)]
            if tuple(kids) == term.kids:
                result = term
            elif term.kind == "In":
                result = self.terms.within(self.terms.list([*kids[0].kids, *self.facts]), kids[1])
            else:
                result = linear.rebuild(self.terms, term, kids)
                if result.kind == "Op" and term in self.terms.sources:  # a copy keeps its name and location
                    self.terms.sources.setdefault(result, self.terms.sources[term])
            self.done[term] = result
        return result

    def _unshadowed(self, term: Term) -> Sequence[Term]:
        """A term's children. Sibling loops may share a counter, so an inner loop can bind a name that is replaced."""
        if term.kind != "For" or term.kids[0] not in self.values:
            return term.kids
        counter = term.kids[0]
        return with_counter(self.terms, term, self.terms.name(counter.type, counter.origin, counter.weight)).kids


def with_counter(terms: Terms, loop: Term, counter: Term) -> Term:
    """The loop with another name for its counter."""
    renaming = Substitution(terms, {loop.kids[0]: counter})
    return terms.like(loop, tuple([renaming.apply(kid) for kid in loop.kids]))
