"""Makes ops of values, as the forms in rules/shaped/ do of terms. It makes at least every op that they would."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.meaning import Meaning
from eqopt.audit.prove.tensors.named import named_space
from eqopt.audit.prove.tensors.ops import MODELS
from eqopt.audit.prove.tensors.structured import code, is_pristine
from eqopt.audit.prove.tensors.values import (
    ANY_CONTAINER,
    BODY,
    ELEMENT,
    LITERAL,
    LOOP,
    SCALAR,
    SIZE,
    SUBSCRIPT,
    SUM,
    TENSOR,
    VECTOR,
    Flags,
    Layout,
    OpenMap,
    TypeOf,
    Value,
    Word,
)
from eqopt.audit.prove.tensors.world import World, type_variable
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.egraph.terms.shaped import STRUCTURED
from eqopt.frontend.interfaces import ELEMENTWISE, LINALG
from eqopt.frontend.ir.types import I1, INDEX
from eqopt.rules.eval.evaluate import Mismatch
from eqopt.rules.language.inference import TypeVariable
from eqopt.rules.primitives import NoAnswer
from eqopt.rules.shaped import FORMS
from eqopt.rules.signatures import FLOAT, NUMBER, Signature

ANONYMOUS = (STRUCTURED, "linalg.generic", "linalg.map", "linalg.reduce")  # a rule gives their maps and body
_CONTAINERS = {"tensor": [TENSOR], "vector": [VECTOR], "element": [SCALAR], "index": [SCALAR]}


def containers(name: str, word: str) -> Sequence[str]:
    """What an operand with this word may be."""
    other = [SCALAR, VECTOR] if name.startswith("vector.") else [SCALAR, TENSOR]
    return _CONTAINERS.get(word, other if name in FORMS else sorted(ANY_CONTAINER))


def is_structured(name: str) -> bool:
    return name == STRUCTURED or name in LINALG


class Builder:
    def __init__(self, world: World) -> None:
        self.world, self.meaning = world, Meaning(world)

    def literal(self, text: str, type_: TypeOf) -> Value:
        world, owner, is_whole = self.world, type_.owner, text.lstrip("-").isdigit()
        world.narrow(type_.element, I1 if text in ("true", "false") else NUMBER if is_whole else FLOAT)
        if owner is not None and world.container(owner) != SCALAR:
            return world.value(LITERAL, world.shape(owner), owner.layout, type_.element, text)
        if type_.element.find().element == INDEX:
            if abs(int(text)) >> 62:
                raise Unmodelled(f"{text} may wrap as an index")
            return world.index(int(text))
        return world.shared(LITERAL, (), type_.element, text)

    def typed(self, signature: Signature, operands: Sequence[Value]) -> TypeVariable:
        """Fits the operands to an element-wise op, and gives the element type of its result."""
        world, letters = self.world, dict[str, TypeVariable]()
        if len(operands) != len(signature.operands):
            raise Mismatch
        for letter, operand in zip(signature.operands, operands, strict=True):
            world.narrow(operand.element, signature.families[letter])
            world.unify(letters.setdefault(letter, operand.element), operand.element)
            if letter != "c" or world.container(operand) != SCALAR:
                world.alike(operand, operands[-1])
        return letters.get(signature.result) or type_variable(signature.families[signature.result])

    def elementwise(self, head: str, flags: Flags, operands: Sequence[Value], element: TypeVariable) -> Value:
        """On operands that are `typed`."""
        world, last = self.world, operands[-1]
        if head.partition("<")[0] not in ELEMENTWISE:
            raise Unmodelled(f"{head} has no model")
        if world.container(last) == SCALAR:
            return world.shared(head, operands, element, flags)
        world.rank(last)
        for operand in operands:
            self.same_static_sizes(operand, last)
        return world.value(head, operands, last.layout, element, flags)

    def pointwise(self, name: str, operands: Sequence[Value], meaning: Value) -> Value:
        """A declared op with a scalar meaning. On tensors its operands have one shape, even those that it ignores."""
        op = self.world.value(name, operands, meaning.layout, meaning.element)
        op.meaning = meaning
        if self.world.container(op) != SCALAR:
            sizes = [self.meaning.tensor(each).sizes for each in operands]
            self.meaning.unchecked[op] = logic.both(*[logic.all_equal(each, sizes[-1]) for each in sizes])
            for operand in operands:
                self.same_static_sizes(operand, operands[-1])
        return op

    def same_static_sizes(self, first: Value, second: Value) -> None:
        if first.layout.containers == {VECTOR}:
            self.world.demand(logic.all_equal(*[self.meaning.tensor(each).sizes for each in (first, second)]))

    def shaped(
        self, name: str, operands: Sequence[Value], fields: Mapping[str, Any], is_matched: bool = False
    ) -> Value:
        world, words = self.world, FORMS[name].words(len(operands))
        if words is None:
            raise NoAnswer(f"{name} cannot take {len(operands)} operands")
        for operand, word in zip(operands, words, strict=True):
            world.restrict(operand, containers(name, word))
            if word == "index":
                world.narrow(operand.element, INDEX)
        made = (self._structured if is_structured(name) else self._modelled)(name, operands, dict(fields), is_matched)
        made.is_bound = any(part.is_bound for part in made.parts())
        return made

    def _modelled(self, name: str, operands: Sequence[Value], fields: dict[str, Any], is_matched: bool) -> Value:
        if name not in MODELS:
            raise Unmodelled(f"{name} has no model")
        world, model, form = self.world, MODELS[name], FORMS[name]
        words = form.words(len(operands)) or ()
        given = [x for k, x in enumerate(operands) if words[k] != "index" and k not in model.apart]
        given += [fields[key] for key in fields if form.fields[key] in ("element", "body")]
        wanted: TypeOf | None = fields.pop("element", None)
        element = type_variable(model.element) if model.element else wanted.element if wanted else None
        element = element or (given[0].element if given else type_variable())
        for each in given:
            world.unify(each.element, element)
        for key, value in fields.items():
            if form.fields[key] in ("element", "body"):
                world.restrict(value, [SCALAR])
            if form.fields[key] == "body":
                fields[key] = self.given_to(value, (), world.loops(len(fields["shape"])))
            elif form.fields[key] == "element" and (value.is_bound or self.meaning.may_trap(value)):
                raise Unmodelled(f"the `{key}` of a new {name} may trap, or differ between elements")
        op = world.value(name, operands, Layout(ANY_CONTAINER), element)
        op.fields, op.is_matched = fields, is_matched
        tensor = self.meaning.modelled(op, self.meaning.top, is_new=True)
        container = model.result if model.result != "part" else VECTOR if tensor.rank else SCALAR
        op.own_layout = Layout(frozenset([container]), tensor.rank)
        return op

    def _structured(self, name: str, operands: Sequence[Value], fields: dict[str, Any], is_matched: bool) -> Value:
        world, like = self.world, fields.pop("like", None)
        if name not in ANONYMOUS:
            fields |= named_space(world, name, operands, fields)
        elif like is not None:
            if "maps" not in like.fields or like.meaning is not None:
                raise Unmodelled("`like` is not given a structured op that the pattern names")
            if len(like.kids) != len(operands):
                raise NoAnswer("`like` needs as many operands")
            for ours, theirs in zip(operands, like.kids, strict=True):
                world.unify(ours.element, theirs.element)
            name, fields = like.head, dict(like.fields)
        elif not is_matched:
            name = "linalg.generic"
        if not {"maps", "iterators", "body"} <= fields.keys() or len(fields["maps"]) != len(operands):
            raise NoAnswer(f"{name} lacks a keyword or a map")
        if not is_matched:
            fields |= self._space(operands, fields["maps"], fields["iterators"], fields["body"])
        op = world.value(name, operands, operands[-1].layout, operands[-1].element)
        op.fields, op.is_matched = fields, is_matched
        return op

    def _space(self, operands: Sequence[Value], maps: Any, iterators: Any, body: Value) -> dict[str, Any]:
        world, found = self.world, []
        loops = world.loops(len(iterators))
        if not all(isinstance(each, Word) or each in ("parallel", "reduction") for each in iterators):
            raise NoAnswer("there is no such iterator")
        for operand, map_ in zip(operands, maps, strict=True):
            if not (isinstance(map_, OpenMap) and (map_.operand.layout, map_.loops) == (operand.layout, len(loops))):
                map_ = world.subscripts(map_) if isinstance(map_, OpenMap) else map_
            elif map_.operand.plain is not operand.plain:
                map_ = world.subscripts(map_)
            if isinstance(map_, tuple):
                world.restrict(operand, rank=len(map_))
                map_ = tuple(self.given_to(each, (), loops) for each in map_)
            found.append(map_)
        if all(isinstance(each, tuple) for each in found):
            codes = [code(world, subscript) for each in found for subscript in each]
            covered = logic.both(*[logic.either(*[logic.equal(each, k) for each in codes]) for k in range(len(loops))])
            if world.demands is not None and not isinstance(covered, bool):
                raise Unmodelled("a meaning has a loop that may be the subscript of no axis")
            world.demand(covered)
        world.restrict(body, [SCALAR])
        world.unify(body.element, operands[-1].element)
        return {"maps": tuple(found), "body": self.given_to(body, world.elements(operands), loops)}

    def given_to(
        self, value: Value, elements: Sequence[Value], indices: Sequence[Value], is_sure: bool = True
    ) -> Value:
        """A variable that is missing or of another type ends the attempt, but only if the term is sure to hold it."""
        world, head = self.world, value.head
        if not value.is_bound:
            return value
        if head in (ELEMENT, LOOP):
            given = elements if head == ELEMENT else indices
            if value.data >= len(given):
                if is_sure:
                    raise NoAnswer("it uses what it is not given")
                return world.leaf([SCALAR], value.element)
            found: Value = given[value.data]
            if is_sure:
                world.unify(found.element, value.element)
                world.restrict(found, [SCALAR])
            elif world.container(found) != SCALAR:
                return world.leaf([SCALAR], value.element)
            return found
        if value.meaning is not None:
            return self.given_to(value.meaning, elements, indices, is_sure)
        if is_sure and is_pristine(value):
            for k, kid in enumerate(value.kids):
                if kid.data >= len(elements if kid.head == ELEMENT else indices):
                    world.demand(logic.negate(self.uses(value, k)))
        is_plain_sum = head == SUM and all(kid.head in (ELEMENT, LOOP) or not kid.is_bound for kid in value.kids)
        is_sure &= is_plain_sum or not (head in (BODY, SUBSCRIPT, SIZE) or head.startswith("affine."))

        def inner(given: Any) -> Any:
            if isinstance(given, tuple):
                return tuple(map(inner, given))
            return self.given_to(given, elements, indices, is_sure) if isinstance(given, Value) else given

        kids = inner(value.kids)
        if head == SUM:
            return world.sum(zip(kids, value.data, strict=False), value.data[-1])
        if head.startswith("affine."):
            return world.affine(head, kids)
        if head in FORMS:
            fields = {key: each if key in ("body", "maps") else inner(each) for key, each in value.fields.items()}
            if is_structured(head):
                return self.shaped(STRUCTURED, kids, {"like": value})
            return self.shaped(head, kids, fields | {"element": TypeOf(value.element)})
        if value.is_scalar:
            return world.shared(head, kids, value.element, value.data)
        return world.value(head, kids, value.layout, value.element, value.data)

    def uses(self, unknown: Value, position: int) -> logic.Condition:
        """Whether an unknown body or subscript has the variable at this position in it."""
        if unknown.head == SUBSCRIPT:
            self.world.asks_subscripts = True
            return self.meaning.loops_used(unknown)[position]
        return unknown.data.uses.setdefault(position, logic.whether(f"{unknown.data.name} uses {position}"))
