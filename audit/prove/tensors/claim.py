"""That one value may replace another, as formulas with no quantifier.

What must hold everywhere is asked at one unknown point. What is given everywhere is used at the points that come up.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from itertools import combinations, product

from eqopt.audit.prove.tensors import elements, logic, sums
from eqopt.audit.prove.tensors.elements import Element
from eqopt.audit.prove.tensors.logic import Condition, both, implies
from eqopt.audit.prove.tensors.meaning import Meaning
from eqopt.audit.prove.tensors.tensor import Everywhere, Fold
from eqopt.audit.prove.tensors.values import BODY, LEAF, LITERAL, SIZE, SUBSCRIPT, Value

MOST_INSTANCES = 200  # of hypotheses, and of pairs of folds


def _computed(root: Value, surely: bool) -> list[Value]:
    """The root and the tensors that it is made from. With `surely`, only those that are computed in every program."""
    found = [root]
    for value in found:  # grows
        if not (surely and value.head in (SIZE, LITERAL, BODY, SUBSCRIPT)):
            inner = [*value.parts(), value.fields.get("body"), value.data.definition if value.head == BODY else None]
            found += [each for each in dict.fromkeys(inner) if each is not None and each not in found]
    return [each for each in found if each is root or not (each.is_scalar or each.is_bound)]


class Claim:
    def __init__(self, meaning: Meaning, before: Value, after: Value, is_forward: bool = True) -> None:
        self.meaning, self.world, self.before, self._is_forward = meaning, meaning.world, before, is_forward
        words = ("match", "result") if is_forward else ("result", "match")
        known = _computed(before, surely=True)
        needed = [each for each in _computed(after, surely=False) if each not in known]
        old, new = meaning.tensor(before), meaning.tensor(after)
        point = self.world.point(old.rank)
        self.is_inside, self.elements = logic.inside(point, old.sizes), (old.at(point), new.at(point))
        self.given = [meaning.tensor(each).needs() for each in known]
        self._everywhere = [each for value in known for each in meaning.tensor(value).everywhere()]
        self._used: set[Hashable] = set()
        defined = [meaning.tensor(each).needs() for each in needed]
        goals = [each for value in needed for each in meaning.tensor(value).everywhere() if not each.is_implied]
        defined += map(self._anywhere, goals)
        marked = [
            both(*[meaning.nests[x].is_well_marked() for x in side if x in meaning.nests]) for side in (known, needed)
        ]
        self.refines = f"each element of the {words[1]} may replace that of the {words[0]}"
        self.goals = {
            f"the {words[1]} is defined where the {words[0]} is": both(*defined),
            f"the {words[1]} has the sizes of the {words[0]}": logic.all_equal(old.sizes, new.sizes),
            self.refines: implies(self.is_inside, elements.refines(*self.elements)),
            f"no parallel loop of the {words[1]} is a reduction": implies(*marked),
        }
        self._saturate()

    def _anywhere(self, goal: Everywhere) -> Condition:
        point, root = self.world.point(len(goal.extents)), self.meaning.tensor(self.before)
        for each in self._everywhere:
            if len(each.extents) == len(point):
                each.visit(point)
        for place in combinations(goal.place(point), root.rank) if goal.place else ():  # a slice may drop axes
            root.at(place)  # which visits what that element is computed from
        return goal.at(point)

    def regroup(self) -> str:
        """Lets sums and products be regrouped, and tells in which algebra, if any."""
        if not any(each.expand for each in self.elements):
            return ""
        zero = self.meaning.elements.literal("0", self.before.element).value
        count = len(self.meaning.folds)
        holds, algebra = sums.regrouped(self.world, *self.elements, zero)
        del self.meaning.folds[count:]  # those are sums now
        self.goals[self.refines] = logic.either(self.goals[self.refines], holds)
        self._saturate()
        return algebra

    def _saturate(self) -> None:
        for _ in range(MOST_INSTANCES):
            if (instance := next(self._instances(), None)) is None:
                return
            self.given.append(instance)

    def _instances(self) -> Iterator[Condition]:
        """Each may bring up more."""
        for equation in self.world.equations:
            if self._is_new(id(equation)):
                a, b = (self.meaning.scalar(each, self.meaning.top)[0] for each in equation[1:])
                is_free = all(each.head in (LEAF, LITERAL) for each in equation[1:])  # so is what their poison holds
                yield implies(equation[0], logic.all_equal(a[:2], b[:2]) if is_free else elements.same(a, b))
        for each in self._everywhere:
            for key, point in list(each.visited.items()):
                if self._is_new((each, key)):
                    yield each.at(point)
        sides = (self._is_forward, not self._is_forward)
        folds = [[each for each in self.meaning.folds if each.is_matched == side] for side in sides]
        for ours, theirs in product(*folds):
            is_alike = (len(ours.extents), ours.until is None) == (len(theirs.extents), theirs.until is None)
            if is_alike and ours.origin == theirs.origin and self._is_new((ours, theirs)):
                relations = [elements.same, *[elements.refines] * (ours.is_known and theirs.is_known)]
                yield both(*[self._congruence(ours, theirs, relation) for relation in relations])

    def _is_new(self, key: Hashable) -> bool:
        is_new = key not in self._used
        self._used.add(key)
        return is_new

    def _congruence(self, a: Fold, b: Fold, relation: Callable[[Element, Element], Condition]) -> Condition:
        """The unknown iteration is one in which their steps are not so related, if there is any."""
        point, before, count = self.world.point(len(a.extents)), a.fresh(), len(self.meaning.folds)
        if not logic.term(before.value).sort().eq(logic.term(b.result.value).sort()):
            return True
        steps = implies(logic.inside(point, a.extents), relation(a.step(point, before), b.step(point, before)))
        for inner in self.meaning.folds[count:]:
            inner.origin = a, b, relation
        space = logic.all_equal(a.extents + (a.until or ()), b.extents + (b.until or ()))
        is_same = logic.all_equal(a.result[:2], b.result[:2])  # what poison holds is ours to choose
        results = is_same if relation is elements.same else relation(a.result, b.result)
        return implies(both(space, relation(a.start, b.start), steps), results)
