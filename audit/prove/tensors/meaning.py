"""Values as formulas."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial, reduce

from eqopt.audit.prove.tensors import elements, logic, sums
from eqopt.audit.prove.tensors.elements import Element, Elements
from eqopt.audit.prove.tensors.logic import Condition, Number, Point, both, either, equal, implies, negate, whether
from eqopt.audit.prove.tensors.ops import MODELS
from eqopt.audit.prove.tensors.ops.model import Call
from eqopt.audit.prove.tensors.structured import Nest, own_code
from eqopt.audit.prove.tensors.tensor import Evaluated, Everywhere, Fold, Scope, Tensor
from eqopt.audit.prove.tensors.values import (
    BODY,
    CLASS,
    ELEMENT,
    LEAF,
    LITERAL,
    LOOP,
    SIZE,
    SUBSCRIPT,
    SUM,
    VECTOR,
    Flags,
    Unknown,
    Value,
)
from eqopt.audit.prove.tensors.world import World
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.egraph.terms import AFFINE_DIVISIONS
from eqopt.rules.shaped import FORMS

INEXACT = whether("the match passes over a flag or an edge")


class Meaning:
    """The `needs` of a value hold those of the scalars that it is made from. Tensors answer for themselves."""

    def __init__(self, world: World) -> None:
        self.world, self.elements = world, Elements(world)
        self.top = Scope()
        self.is_final = False  # the rule has asked all that it will
        self.folds: list[Fold] = []
        self.nests: dict[Value, Nest] = {}
        self.loose: set[Value] = set()  # matched ops that may be more poisonous than their pattern
        self.unchecked: dict[Value, Condition] = {}  # what the verifier would ask of a declared op's meaning

    def size(self, name: str, least: int = 0) -> Number:
        def make() -> Number:
            self.world.sizes.append(size := logic.unknown(name))
            self.world.fact(logic.at_most(least, size))
            return size

        return self.world.once(("size", name), make)

    def number(self, index: Value) -> Number:
        return self.scalar(index, self.top)[0].value

    def scalar(self, value: Value, scope: Scope) -> Evaluated:
        scope = scope if value.is_bound else self.top
        if (found := scope.scalars.get(value)) is None:
            found = scope.scalars[value] = self._scalar(value, scope)
        return found

    def _scalar(self, value: Value, scope: Scope) -> Evaluated:
        head = value.head
        if head in (ELEMENT, LOOP):
            if scope is self.top:
                return self.elements.unknown(self.world.name(head), (), value.element), True
            return (scope.elements if head == ELEMENT else scope.indices)[value.data], True
        if head == SIZE:
            return Element(self.tensor(value.kids[0], scope).sizes[value.data[0]]), True
        if head not in (BODY, SUBSCRIPT) and not head.startswith("affine."):
            tensor = self.tensor(value, scope)
            return tensor.item, tensor.needs()
        given = [self.scalar(kid, scope) for kid in value.kids]
        return (self._body if head == BODY else self._subscript if head == SUBSCRIPT else _affine)(value, given)

    def _body(self, value: Value, given: list[Evaluated]) -> Evaluated:
        body: Unknown = value.data
        arguments, needs = [], []
        for k, (element, is_defined) in enumerate(given):
            if is_defined is not True:
                needs.append(implies(whether(f"{body.name} uses {k}"), is_defined))
            if k in body.uses and body.definition is None:
                element = elements.pick(body.uses[k], element, self.elements.blank(value.kids[k].element))
            arguments.append(element)
        if body.definition is not None:
            result, is_defined = self.scalar(body.definition, _scope_of(body, arguments))
        else:
            parts = [part for each in arguments for part in each[:2]]
            result = self.elements.unknown(body.name, parts, value.element)
            is_defined = whether(f"{body.name} defined", *parts)
        return result, both(either(body.is_safe, is_defined), *needs)

    def _subscript(self, value: Value, given: list[Evaluated]) -> Evaluated:
        own, point = own_code(self.world, value), [element.value for element, _ in given]
        is_plain = all(element.poison is False and is_defined is True for element, is_defined in given)
        uses = [True] * len(given) if is_plain and not self.world.asks_subscripts else self.loops_used(value)
        seen = list(map(logic.pick, uses, point, [0] * len(point))) if self.world.asks_subscripts else point
        compound = logic.unknown("subscript", own, *seen)
        for is_equal, other in value.data.equations:
            compound = logic.pick(is_equal, self.scalar(other, Scope.of((), tuple(point)))[0].value, compound)
        poison = either(*[both(each, element.poison) for each, (element, _) in zip(uses, given, strict=True)])
        needs = both(*[implies(each, is_defined) for each, (_, is_defined) in zip(uses, given, strict=True)])
        return Element(logic.chosen(own, point, compound), poison), needs

    def loops_used(self, subscript: Value) -> list[Condition]:
        own = own_code(self.world, subscript)
        compound = [both(logic.less(own, 0), whether(f"uses loop {k}", own)) for k in range(len(subscript.kids))]
        return [either(equal(own, k), each) for k, each in enumerate(compound)]

    def may_trap(self, value: Value) -> bool:
        if value.head == BODY:
            body: Unknown = value.data
            return body.definition is None or any(map(self.may_trap, (body.definition, *value.kids)))
        if value.head in (LEAF, LITERAL, SIZE, ELEMENT, LOOP):
            return False
        is_safe = value.head in (SUM, SUBSCRIPT, "affine.mul") or not elements.may_trap(value.head)
        return not is_safe or any(map(self.may_trap, value.parts()))

    def tensor(self, value: Value, scope: Scope | None = None) -> Tensor:
        scope = scope if scope and value.is_bound else self.top
        if (found := scope.tensors.get(value)) is None:
            found = scope.tensors[value] = self._tensor(value, scope)
            own = found.at

            def at(point: Point) -> Element:
                scalar = self.world.uniform.get(value)
                return own(point) if scalar is None else self.scalar(scalar, self.top)[0]

            found.at = at
        return found

    def _tensor(self, value: Value, scope: Scope) -> Tensor:
        head = value.head
        if head == LEAF:
            return self._leaf(value)
        if head == CLASS or value.meaning is not None:
            inner, valid = self.tensor(value.meaning or value.kids[0], scope), self.unchecked.get(value, True)
            parts = list(value.parts())
            return Tensor(inner.sizes, inner.at, lambda: both(valid, self._inline(parts, scope)), flat=inner.flat)
        if head == LITERAL:
            sizes = tuple(self.scalar(kid, scope)[0].value for kid in value.kids)
            return Tensor(sizes, lambda _: self.elements.literal(value.data, value.element))
        if isinstance(value.data, Flags):
            return self._elementwise(value, scope)
        if "maps" in value.fields:
            if value.is_bound:
                raise Unmodelled("it makes a structured op inside a body")
            nest = self.nests[value] = Nest(self, value)

            def needs() -> Condition:
                return both(nest.needs(), self._inline(value.kids, scope))

            return Tensor(self.tensor(value.kids[-1]).sizes, nest.at, needs, lambda: [nest.everywhere, nest.in_bounds])
        if head in MODELS:
            return self.modelled(value, scope)
        return Tensor((), lambda _: self.scalar(value, scope)[0], lambda: self.scalar(value, scope)[1])

    def _leaf(self, leaf: Value) -> Tensor:
        world, layout = self.world, leaf.layout
        if self.is_final and layout.rank is None:
            layout.rank, layout.is_flat = 1, True
        if world.rank(leaf) and VECTOR in layout.containers:
            world.container(leaf)
        least = int(layout.containers == {VECTOR})
        sizes = tuple(self.size(f"{leaf.data} size {k}", least) for k in range(world.rank(leaf)))
        if (other := world.aliases.get(leaf)) and other.head == LEAF:
            world.fact(logic.all_equal(sizes, self.tensor(other).sizes))
        known: dict[Hashable, tuple[Point, Element]] = {}

        def at(point: Point) -> Element:
            if leaf in world.aliases:
                return self.tensor(world.aliases[leaf]).at(point)
            if (key := logic.key(*point)) not in known:
                value, poison, _ = self.elements.unknown(leaf.data, point, leaf.element)
                is_constant = world.is_static(leaf) if leaf.is_scalar else world.memo.get(("static", leaf), False)
                known[key] = point, Element(value, both(negate(is_constant), poison))
            return known[key][1]

        return Tensor(sizes, at)

    def _inline(self, operands: Sequence[Value], scope: Scope) -> Condition:
        inner = [self.tensor(each, scope) for each in operands if each.is_scalar or each.is_bound]
        if any(each.everywhere() for each in inner):
            raise Unmodelled("an op on vectors inside a body may trap")
        return both(*[each.needs() for each in inner])

    def _elementwise(self, op: Value, scope: Scope) -> Tensor:
        operands = [self.tensor(kid, scope) for kid in op.kids]
        sizes = operands[-1].sizes

        def computed(point: Point) -> Evaluated:
            given = [each.at(point if each.rank else ()) for each in operands]
            result, is_defined = self.elements.apply(op, given)
            if op in self.loose:
                more = both(INEXACT, whether(f"op {op.number} poison", *point))
                return Element(result.value, either(result.poison, more)), is_defined
            expand = partial(sums.combined, self.world, op, given) if op.head in sums.OPERATIONS else None
            return result._replace(expand=expand), is_defined

        everywhere = Everywhere(sizes, lambda point: computed(point)[1], lambda point: point)
        traps = elements.may_trap(op.head)

        def at(point: Point) -> Element:
            everywhere.visit(point)
            return computed(point)[0]

        def needs() -> Condition:
            fits = [logic.all_equal(each.sizes, sizes) for each in operands if each.rank]
            return both(*fits, self._inline(op.kids, scope), bool(sizes) or not traps or computed(())[1])

        return Tensor(sizes, at, needs, lambda: [everywhere] * bool(traps and sizes))

    def modelled(self, op: Value, scope: Scope, is_new: bool = False) -> Tensor:
        """An op of the table. With `is_new`, the world learns what the verifier asks of it."""
        form, call = FORMS[op.head], Call(self.world, self.elements, op, is_new)

        def number(index: Value) -> Number:
            element = self.scalar(index, scope)[0]
            call.poisoned = either(call.poisoned, element.poison)
            return element.value

        def field(kind: str, given: object) -> object:
            if isinstance(given, Value) and kind == "body":
                return lambda point: self.scalar(given, Scope.of((), point))
            if isinstance(given, Value):
                return number(given) if kind == "size" else self.tensor(given, scope)
            return tuple(map(number, given)) if kind == "sizes" and isinstance(given, tuple) else given

        words, model = form.words(len(op.kids)) or (), MODELS[op.head]
        operands = [
            number(x) if word == "index" else self.tensor(x, scope) for x, word in zip(op.kids, words, strict=True)
        ]
        made = model.meaning(call, *operands, **{key: field(form.fields[key], x) for key, x in op.fields.items()})
        call.needs(model.takes_poison or negate(call.poisoned))
        made.needs = lambda: both(*call.conditions, self._inline(list(op.parts()), scope))
        return made


def _scope_of(body: Unknown, arguments: Sequence[Element]) -> Scope:
    count = sum(each.head == ELEMENT for each in body.variables)
    return Scope(arguments[:count], arguments[count:])


def _affine(op: Value, given: list[Evaluated]) -> Evaluated:
    values, needs = [each.value for each, _ in given], [is_defined for _, is_defined in given]
    if op.head == SUM:
        value = logic.total(*map(logic.product, op.data, values), op.data[-1])
    elif op.head in AFFINE_DIVISIONS:
        a, b = values
        needs += [logic.less(0, b), negate(given[1][0].poison)]
        value = logic.quotient(logic.total(a, b, -1) if op.head == "affine.ceildiv" else a, b)
        value = logic.minus(a, logic.product(b, value)) if op.head == "affine.mod" else value
    elif op.head == "affine.mul":
        value = logic.product(*values)
    else:
        order = 1 if op.head == "affine.min" else -1
        value = reduce(lambda a, b: logic.pick(logic.at_most(a, b), *(a, b)[::order]), values)
    return Element(value, either(*[each.poison for each, _ in given])), both(*needs)
