"""What the optimizer may know of two things being equal. A no tells nothing, unless both are constants."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.build import Builder
from eqopt.audit.prove.tensors.logic import Condition, both, either, implies
from eqopt.audit.prove.tensors.structured import code, is_pristine, resolved
from eqopt.audit.prove.tensors.values import (
    BODY,
    ELEMENT,
    LEAF,
    LITERAL,
    LOOP,
    SCALAR,
    SUBSCRIPT,
    Count,
    Maybe,
    Opaque,
    OpenMap,
    TypeOf,
    Value,
    Word,
)
from eqopt.audit.prove.tensors.world import type_variable
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.frontend.ir.types import I1, INDEX
from eqopt.rules.language.inference import TypeVariable
from eqopt.rules.primitives import No
from eqopt.rules.signatures import ANY, family_of, named_type


def variables_in(value: Value) -> Iterator[Value]:
    if value.head in (ELEMENT, LOOP):
        yield value
    for part in value.parts() if value.is_bound else ():
        yield from variables_in(part)


class Knowledge:
    def __init__(self, builder: Builder) -> None:
        self.builder, self.world, self.meaning = builder, builder.world, builder.meaning

    def _unknown(self, *key: object) -> Condition:
        return self.world.once(key, self.world.only_if)

    def equal(self, a: Any, b: Any, by_class: bool = True) -> Condition:
        """Without `by_class`, the two must be one term."""
        if a is b:
            return True
        a, b = (self.world.subscripts(each) if isinstance(each, OpenMap) else each for each in (a, b))
        if isinstance(a, tuple) or isinstance(b, tuple):
            if not (isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b)):
                return False
            return both(*[self.equal(x, y, by_class) for x, y in zip(a, b, strict=True)])
        if all(isinstance(each, int | str | No) for each in (a, b)):
            return bool((not isinstance(a, No) and a) == (not isinstance(b, No) and b))
        for x, y in ((a, b), (b, a)):
            if (found := self._mixed(x, y, by_class)) is not None:
                return found
        raise Unmodelled("it compares things of different kinds")

    def _mixed(self, a: Any, b: Any, by_class: bool) -> Condition | None:
        world = self.world
        if isinstance(a, Value) and isinstance(b, Value):
            return self._values(a, b, by_class)
        if isinstance(a, Count) and isinstance(b, Count | int):
            return logic.equal(self.meaning.number(a.value), b if isinstance(b, int) else self.meaning.number(b.value))
        if isinstance(a, Value) and isinstance(b, int):  # in a list, a number stays one
            return False
        if isinstance(a, Word) and isinstance(b, str):
            return a.is_(b)
        if isinstance(a, Word) and isinstance(b, Word):
            if a.choices and b.choices:
                return either(*[both(a.is_(each), b.is_(each)) for each in a.choices])
            return self._unknown(a, b)
        if isinstance(a, Maybe) and isinstance(b, Maybe | bool):
            return logic.equal(a.condition, b.condition if isinstance(b, Maybe) else b)
        if isinstance(a, Opaque) and isinstance(b, Opaque):
            return logic.equal(a.identity, b.identity)
        if isinstance(a, TypeOf) and isinstance(b, str) and by_class and (type_ := named_type(b)):
            return str(type_) == b and self._types(a, TypeOf(world.once(type_, lambda: type_variable(type_))))
        return self._types(a, b) if isinstance(a, TypeOf) and isinstance(b, TypeOf) else None

    def same_element_type(self, a: TypeVariable, b: TypeVariable) -> bool:
        a, b = a.find(), b.find()
        if a is b or (a.element and b.element) or not a.family & b.family:
            return a is b or (a.element is not None and a.element == b.element)
        if is_same := self.world.path.decide(self._unknown("type", frozenset([a, b]))):
            self.world.unify(a, b)
        elif (known := a.element or b.element) in (I1, INDEX):  # each is a family of its own
            self.world.narrow(b if a.element else a, ANY - {family_of(known)})
        return is_same

    def _alike(self, a: Value | None, b: Value | None) -> bool:
        """Whether the two are of one container and rank. None is a scalar."""
        world = self.world
        if a and b and a.layout is b.layout:
            return True
        first, second = (world.container(each) if each else SCALAR for each in (a, b))
        return first == second and (a is None or b is None or world.rank(a) == world.rank(b))

    def _types(self, a: TypeOf, b: TypeOf) -> Condition:
        world = self.world
        if not self._alike(a.owner, b.owner) or not self.same_element_type(a.element, b.element):
            return False
        if a.owner is None or b.owner is None or a.owner.plain is b.owner.plain:
            return True
        found = []
        for x, y in zip(world.shape(a.owner), world.shape(b.owner), strict=True):
            is_equal = logic.equal(self.meaning.number(x), self.meaning.number(y))
            found += [logic.equal(world.is_static(x), world.is_static(y)), implies(world.is_static(x), is_equal)]
        return both(*found)

    def _values(self, a: Value, b: Value, by_class: bool) -> Condition:
        world = self.world
        a, b = (resolved(each.plain) if by_class else each for each in (a, b))
        if a is b or world.aliases.get(a) is b or world.aliases.get(b) is a:
            return by_class or a is b or self._unknown(by_class, frozenset([a, b]))
        if BODY in (a.head, b.head):
            return self._bodies(a, b, by_class)
        if a.head in (ELEMENT, LOOP) and b.head in (ELEMENT, LOOP):
            return (a.head, a.data) == (b.head, b.data) and self.same_element_type(a.element, b.element)
        if a.is_index and b.is_index:
            return self._subscripts(a, b) if a.is_bound or b.is_bound else self._indices(a, b, by_class)
        answer = self._unknown(by_class, frozenset([a, b]))
        if a.is_bound or b.is_bound:
            return answer
        if not (a.is_scalar and b.is_scalar) and not world.path.decide(answer):
            return False
        early, late = sorted((a, b), key=lambda each: each.number)
        is_fresh = late not in self.meaning.top.tensors and late not in world.aliases and late not in world.uniform
        if a.head == b.head == LEAF and is_fresh and not late.is_scalar and not self._reaches(early, late):
            world.alike(late, early)  # which leaves their rank open
            world.unify(late.element, early.element)
            world.commit()
            world.aliases[late] = early
            return True
        if not self._alike(a, b) or not self.same_element_type(a.element, b.element):
            return False
        if world.container(a) == SCALAR:
            world.equations.append((answer, a, b))
            return answer
        world.fact(logic.all_equal(self.meaning.tensor(a).sizes, self.meaning.tensor(b).sizes))
        for leaf, other in sorted([(a, b), (b, a)], key=lambda pair: -pair[0].number):
            if leaf.head == LEAF and leaf not in world.aliases and not self._reaches(other, leaf):
                world.aliases[leaf] = other
                break
        return True

    def _reaches(self, value: Value, goal: Value) -> bool:
        parts = () if value.head == LITERAL else value.parts()  # its elements do not depend on its sizes
        inner = [*parts, self.world.aliases.get(value), value.fields.get("body")]
        return value is goal or any(self._reaches(each, goal) for each in inner if each is not None)

    def gap(self, low: Value, high: Value) -> Value:
        return self.world.sum([(high, 1), (low, -1)])

    def _indices(self, a: Value, b: Value, by_class: bool) -> Condition:
        world = self.world
        a, b = sorted((a, b), key=lambda each: each.number)
        if (gap := self.gap(a, b)).constant is not None:
            return gap.constant == 0

        def make() -> Condition:
            (x, _), (y, _) = (self.meaning.scalar(each, self.meaning.top) for each in (a, b))
            is_equal, fixed = logic.equal(x.value, y.value), (world.is_static(a), world.is_static(b))
            if fixed[0] is True and fixed[1] is True:
                return is_equal
            answer = world.only_if(both(is_equal, logic.equal(x.poison, y.poison)))
            world.fact(implies(both(*fixed, is_equal), answer))
            return answer

        return world.once(("equal", a, b, by_class), make)

    def at_most(self, low: Value, high: Value) -> Condition:
        world, gap = self.world, self.gap(low, high)
        if gap.constant is not None:
            return gap.constant >= 0
        if gap.is_bound:
            return self._unknown("at most", gap)
        return both(world.is_static(gap), logic.at_most(0, self.meaning.number(gap)))

    def _subscripts(self, a: Value, b: Value) -> Condition:
        if (gap := self.gap(a, b)).constant is not None:
            return gap.constant == 0
        answer = logic.equal(code(self.world, a), code(self.world, b))
        for unknown, other in ((a, b), (b, a)):
            if unknown.head == SUBSCRIPT and is_pristine(unknown) and _is_spelled_out(other, len(unknown.kids)):
                unknown.data.equations.append((answer, other))
        return answer

    def _bodies(self, a: Value, b: Value, by_class: bool) -> Condition:
        answer = self._unknown(by_class, frozenset([a, b]))
        for body, other in ((a, b), (b, a)):
            if self.may_define(body, other):
                return self.world.path.decide(answer) and self.define(body, other)
        return answer

    def may_define(self, body: Value, other: Value) -> bool:
        if body.head != BODY or not is_pristine(body) or body.data.definition is not None:
            return False
        own = {(each.head, each.data) for each in body.kids}
        return {(x.head, x.data) for x in variables_in(other)} <= own and not _applies(other, body)

    def define(self, body: Value, other: Value, is_written: bool = False) -> bool:
        """The path is one on which they are equal."""
        self.world.commit()
        self.world.restrict(other, [SCALAR])
        self.world.unify(body.element, other.element)
        given = [[each for each in body.kids if each.head == head] for head in (ELEMENT, LOOP)]
        body.data.definition, body.data.is_written = self.builder.given_to(other, given[0], given[1]), is_written
        return True


def _is_spelled_out(value: Value, loops: int) -> bool:
    """Whether it is a compound subscript over those loops, with no unknown one inside."""

    def is_plain(part: Value) -> bool:
        is_affine = part.head.startswith("affine.") and all(map(is_plain, part.kids))
        return not part.is_bound or is_affine or (part.head == LOOP and part.data < loops)

    return value.head != LOOP and is_plain(value)


def _applies(value: Value, body: Value) -> bool:
    inner = [*value.parts(), value.data.definition if value.head == BODY else None]
    return value.data is body.data or any(each is not None and _applies(each, body) for each in inner)
