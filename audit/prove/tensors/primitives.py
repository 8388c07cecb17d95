"""The primitives and fields that a rule on tensors may use, on the values of a proof. Any other is not modelled."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.build import Builder
from eqopt.audit.prove.tensors.elements import flags_of, has_flag
from eqopt.audit.prove.tensors.knowledge import Knowledge, variables_in
from eqopt.audit.prove.tensors.logic import Condition, both, either, implies
from eqopt.audit.prove.tensors.structured import code, is_pristine
from eqopt.audit.prove.tensors.values import (
    BODY,
    CLASS,
    ELEMENT,
    LEAF,
    LITERAL,
    LOOP,
    POISON,
    SCALAR,
    Count,
    Flags,
    Maybe,
    OpenMap,
    TypeOf,
    Value,
    Word,
)
from eqopt.audit.prove.tensors.world import type_variable
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.egraph.terms import heads
from eqopt.egraph.terms.shaped import STRUCTURED
from eqopt.frontend.interfaces import ELEMENTWISE
from eqopt.frontend.ir.types import INDEX, bit_width
from eqopt.rules.primitives import NoAnswer, Result
from eqopt.rules.shaped import FORMS

# These only rearrange lists and counts, so the optimizer's own are run.
STRUCTURAL = ("length", "sublist", "counts", "no", "undefined")
MOST_NUMBER = 16  # up to which an unknown constant may become a count


class Primitives:
    """A method `name_` stands for the primitive `name`."""

    def __init__(self, builder: Builder) -> None:
        self.builder, self.world, self.meaning = builder, builder.world, builder.meaning
        self.knowledge = Knowledge(builder)

    def find(self, name: str) -> Callable[..., Result]:
        found: Callable[..., Result] | None = getattr(self, "item" if name == "[]" else f"{name}_", None)
        if found is None:
            raise Unmodelled(f"`{name}` has no model for tensors")
        return found

    def truth(self, condition: Condition) -> bool | Maybe:
        return condition if isinstance(condition, bool) else Maybe(condition, self.world.path)

    def _any_answer(self, *key: object) -> bool | Maybe:
        return self.truth(self.world.once(key, self.world.only_if))

    def index(self, given: Result) -> Value:
        if isinstance(given, int | Count):
            return self.world.index(given) if isinstance(given, int) else given.value
        if not isinstance(given, Value):
            raise Unmodelled("it gives something else where an index is needed")
        self.world.restrict(given, [SCALAR])
        self.world.narrow(given.element, INDEX)
        return given

    def count(self, given: Result, most: int | None = None) -> int:
        """The path forks on an unknown constant. With `most`, any number out of range will do for the others."""
        if isinstance(given, int):
            return given
        if (index := given.value if isinstance(given, Count) else given).constant is not None:
            return int(index.constant)
        if not index.is_index or index.is_bound:
            raise Unmodelled("it takes the number in a constant that is no index")
        tests = [logic.equal(self.meaning.number(index), k) for k in range((MOST_NUMBER if most is None else most) + 1)]
        found = self.world.path.branch([logic.term(each) for each in (*tests, logic.negate(either(*tests)))])
        if found == len(tests) and most is None:
            raise Unmodelled("it turns a size or an offset into a count")
        return found

    # Lists

    def item(self, items: tuple[Result, ...], position: Result) -> Result:
        if not 0 <= (position := self.count(position, len(items) - 1)) < len(items):
            raise NoAnswer("the list has no such item")
        return items[position]

    def _is(self, a: Result, b: Result) -> Condition:
        return self.knowledge.equal(a, b, by_class=False)

    def contains(self, items: tuple[Result, ...], wanted: Result) -> bool | Maybe:
        """The built-in definition, without a fork for each item."""
        return self.truth(either(*[self._is(each, wanted) for each in items]))

    def index_of_(self, items: tuple[Result, ...], wanted: Result) -> int:
        for position, each in enumerate(items):
            if self.truth(self._is(each, wanted)):
                return position
        raise NoAnswer("the list does not hold it")

    def without_(self, whole: Result, part: Result) -> tuple[Result, ...]:
        whole, part = (self.world.subscripts(each) if isinstance(each, OpenMap) else each for each in (whole, part))
        return tuple(each for each in whole if not self.contains(part if isinstance(part, tuple) else (part,), each))

    def sum_(self, counts: tuple[Result, ...]) -> int:
        return sum(map(self.count, counts))

    def identical_(self, first: Result, second: Result) -> bool | Maybe:
        return self.truth(self.knowledge.equal(first, second))

    # Settings

    def forced_(self) -> bool | Maybe:
        return self._any_answer("forced")

    def in_input_(self, value: Value) -> bool | Maybe:
        return self._any_answer("in input", value)

    def is_older_(self, first: Value, second: Value) -> bool | Maybe:
        return self._any_answer("older", first, second)

    def option_(self, name: str) -> int:
        if name != "fast-math":
            raise Unmodelled(f"it reads the option {name}")
        if self.world.fast_math is None:
            self.world.fast_math = self.world.choose([False, True])
        return int(self.world.fast_math)

    # Sizes

    def shape_(self, value: Value) -> tuple[Value, ...]:
        return self.world.shape(value)

    def at_most_(self, first: Result, second: Result) -> bool | Maybe:
        self.world.path.axioms.add("at_most")
        return self.truth(self.knowledge.at_most(self.index(first), self.index(second)))

    def cast_(self, value: Result, type_: Result) -> Value:
        if type_ != "index" or not (isinstance(value, int | Count) or value.is_index):
            raise Unmodelled("it casts to or from an index")
        return self.index(value)

    def signed_(self, value: Value) -> int | Count:
        if not value.is_index or value.is_bound:
            raise Unmodelled("it takes the number in a constant that is no index")
        return Count(value) if value.constant is None else value.constant

    def width_(self, value: Value) -> int:
        known = self.meaning.elements.type_of(value.element) if self.world.types else value.element.element
        if known is None or (bits := bit_width(known)) is None:
            raise Unmodelled("it asks for a width")
        return bits

    def uniform_(self, value: Value) -> tuple[Value, ...]:
        world, plain = self.world, value.plain
        world.path.axioms.add("uniform")
        if world.container(value) == SCALAR:
            return (value,)
        if value.is_bound:
            raise Unmodelled("it asks whether a vector inside a body is uniform")
        if plain not in world.uniform:
            world.uniform[plain] = world.leaf([SCALAR], value.element) if world.choose([True, False]) else None
            if (scalar := world.uniform[plain]) and (source := self._spread(plain)):
                world.equations.append((True, scalar, source))
        return tuple(filter(None, [world.uniform[plain]]))

    def poison_like_(self, value: Value) -> Value:
        if self.world.container(value) == "tensor":
            raise NoAnswer("a tensor is no ub.poison")
        return self.world.value(LITERAL, self.world.shape(value), value.layout, value.element, POISON)

    def _spread(self, op: Value) -> Value | None:
        if op.head == LITERAL and op.data != POISON:
            return self.builder.literal(op.data, TypeOf(op.element))
        is_spread = op.head in ("tensor.splat", "linalg.fill", "vector.broadcast") and op.kids[0].is_scalar
        return op.kids[0] if is_spread else None

    # Bodies

    def elements_(self, operands: tuple[Value, ...]) -> tuple[Value, ...]:
        if any("vector" in each.layout.containers and self.world.container(each) == "vector" for each in operands):
            raise Unmodelled("it gives a vector to a structured op")
        return self.world.elements(operands)

    def indices_(self, loops: int) -> tuple[Value, ...]:
        return self.world.loops(loops)

    def given_to_(self, body: Result, elements: tuple[Value, ...], indices: tuple[Result, ...]) -> Result:
        body = self.world.subscripts(body) if isinstance(body, OpenMap) else body
        if isinstance(body, tuple):
            return tuple(self.given_to_(each, elements, indices) for each in body)
        given = [self.index(each) if isinstance(each, int | Count) else each for each in indices]
        return self.builder.given_to(body, elements, given)

    def depends_on_(self, body: Value, variable: Value) -> bool | Maybe:
        self.world.path.axioms.add("depends_on")
        if variable.head not in (ELEMENT, LOOP):  # an unknown subscript, say, which may be a loop
            loops = [each for each in dict.fromkeys(variables_in(body)) if each.head == LOOP and variable.is_index]
            known = [(logic.equal(code(self.world, variable), each.data), self._uses(body, each)) for each in loops]
            answer = self.world.once(("depends", body, variable), self.world.only_if)
            self.world.fact(both(*[implies(is_loop, logic.equal(answer, uses)) for is_loop, uses in known]))
            return self.truth(answer)
        return self.truth(self._uses(body, variable))

    def _uses(self, body: Value, variable: Value) -> Condition:
        found = [each for each in variables_in(body) if (each.head, each.data) == (variable.head, variable.data)]
        if not found or not self.knowledge.same_element_type(found[0].element, variable.element):
            return False
        if is_pristine(body):
            return self.builder.uses(body, body.kids.index(found[0]))
        return body is found[0] or self.world.once(("depends", body, variable), self.world.only_if)

    def invariant_(self, value: Result, *varying: Result) -> bool | Maybe:
        if varying or not isinstance(value, Value):
            raise Unmodelled("it asks `invariant` of more than one value")
        self.world.path.axioms.add("invariant")
        answer = self.world.once(("invariant", value), self.world.only_if)
        if value.head == BODY and is_pristine(value):
            value.data.is_safe = answer
        return self.truth(answer)

    def _written(self, body: Value) -> Value | None:
        """The body op for op, if that is known."""
        if body.head == BODY and is_pristine(body) and body.data.is_written:
            body = body.data.definition

        def is_known(part: Value) -> bool:
            is_op = isinstance(part.data, Flags) and part.meaning is None and all(map(is_known, part.kids))
            return not part.is_bound or part.head in (ELEMENT, LOOP) or is_op

        return body if is_known(body) else None

    def ops_in_(self, body: Value) -> tuple[Value, ...]:
        """Only of a chain: in a tree, the order and the sharing of ops would be open."""
        found, inner = list[Value](), [self._written(body)]
        while inner := [each for each in inner if each is None or (each.is_bound and each.kids)]:
            if inner[0] is None or inner[1:]:
                raise Unmodelled("it asks for the ops of a body that is not known")
            found.append(inner[0])
            inner = list(dict.fromkeys(inner[0].kids))
        return tuple(found)

    def is_like_(self, body: Value, model: Value) -> bool | Maybe:
        self.world.path.axioms.add("is_like")
        ours, theirs = self._written(body), self._written(model)
        if ours is not None and theirs is not None:
            return self.truth(self._alike(ours, theirs))
        answer = self._any_answer("like", body, model)
        if model.head == BODY and model.data.is_named:  # such ops are only ever like themselves
            return self.truth(self.knowledge.equal(body, model, by_class=False))
        if theirs is None or not self.knowledge.may_define(body, theirs):
            return answer
        return bool(answer) and self.knowledge.define(body, self._with_any_flags(theirs), is_written=True)

    def _with_any_flags(self, model: Value) -> Value:
        if not (model.is_bound and model.kids):
            return model
        kids = list(map(self._with_any_flags, model.kids))
        return self.world.shared(model.head, kids, model.element, Flags(0, self.world.name("flags")))

    def _alike(self, ours: Value, theirs: Value) -> Condition:
        if not (ours.is_bound and theirs.is_bound and ours.kids and theirs.kids):
            is_mixed = ours.is_bound != theirs.is_bound or (ours.is_bound and bool(ours.kids or theirs.kids))
            return not is_mixed and self.knowledge.equal(ours, theirs)
        if ours.head != theirs.head or not self.knowledge.same_element_type(ours.element, theirs.element):
            return False
        orders = [theirs.kids, theirs.kids[::-1]][: 1 + ELEMENTWISE[heads.name_of(ours.head)].commutative]
        return either(*[both(*map(self._alike, ours.kids, kids)) for kids in orders])

    # Single ops

    def _is_itself(self, value: Value) -> bool:
        """Whether the term is this op, and no other of its class or a constant that it came to."""
        is_scalar_op = isinstance(value.data, Flags) and value.is_bound and self._written(value) is not None
        return is_scalar_op or (value.head in FORMS and value.head != STRUCTURED) or value.head in (ELEMENT, LOOP)

    def name_of_(self, value: Value) -> str | Word:
        world, known = self.world, self._written(value) or value
        if self._is_itself(known):
            return heads.name_of(known.head)

        def is_(text: str) -> Condition:
            if text == "constant":
                return known.data != POISON if known.head == LITERAL else world.is_static(known)
            if text == LOOP and known.is_index and known.head != BODY:
                return logic.at_most(0, code(world, known))
            if isinstance(known.data, Flags) and not known.is_matched and "." in text:  # it can only have been folded
                return text == heads.name_of(known.head) and logic.negate(world.is_static(known))
            return world.once(("name", known, text), world.only_if)

        return Word(is_)

    def has_attribute_(self, op: Value, name: str) -> bool | Maybe:
        known = self._written(op) or op
        if name in heads.FLAGS and isinstance(known.data, Flags) and self._is_itself(known):
            return self.truth((name == "fast" or name in flags_of(known.head)) and has_flag(known, name))
        return self._any_answer("attribute", op, name)

    def field(self, owner: Result, name: str) -> Any:
        world = self.world
        if isinstance(owner, TypeOf) and name == "element":
            is_scalar = owner.owner is None or world.container(owner.owner) == SCALAR
            if is_scalar and "other" not in owner.element.find().family:
                raise NoAnswer("a scalar has no element type")
            return TypeOf(type_variable() if is_scalar else owner.element)  # a complex number has one
        if isinstance(owner, Value) and name == "type":
            return TypeOf(owner.element, owner)
        if isinstance(owner, Value) and owner.head in FORMS:
            if name in ("maps", "iterators", "formula") and "maps" in owner.fields:
                return owner.fields["body" if name == "formula" else name]
            if name == "operands" and not FORMS[owner.head].has_more_operands:
                return tuple(map(self._class_of, owner.kids))
        raise Unmodelled(f"it reads `.{name}` of something that the pattern does not spell out")

    def _class_of(self, value: Value) -> Value:
        if value.head in (LEAF, CLASS) or not value.is_matched:
            return value
        world = self.world
        return world.once((CLASS, value), lambda: world.value(CLASS, [value], value.layout, value.element))
