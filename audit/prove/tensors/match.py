"""The most general program that a pattern matches, with the structure that a path chooses for it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.build import ANONYMOUS, containers, is_structured
from eqopt.audit.prove.tensors.evaluate import SymbolicEvaluator
from eqopt.audit.prove.tensors.named import arity
from eqopt.audit.prove.tensors.ops import MODELS
from eqopt.audit.prove.tensors.values import (
    ANY_CONTAINER,
    BODY,
    LEAF,
    SCALAR,
    TENSOR,
    Flags,
    Opaque,
    OpenMap,
    TypeOf,
    Unknown,
    Value,
    Word,
)
from eqopt.audit.prove.tensors.world import type_variable
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.rules.eval.evaluate import Mismatch
from eqopt.rules.language.declared import DeclaredForm
from eqopt.rules.language.syntax import Kind, Node
from eqopt.rules.language.vocabulary import type_word
from eqopt.rules.primitives import Result
from eqopt.rules.shaped.form import Form
from eqopt.rules.signatures import ANY, NUMBER

_ITERATORS = ("parallel", "reduction")


class Matcher:
    """A name that occurs twice stands for one value, since the two terms are in one class."""

    def __init__(self, evaluator: SymbolicEvaluator) -> None:
        self.evaluator, self.builder, self.world = evaluator, evaluator.builder, evaluator.world
        self.names, self.vocabulary = evaluator.names, evaluator.vocabulary
        self.literals: list[tuple[Value, str]] = []  # leaves, whose types their places have yet to fix
        self.constants: list[Value] = []

    def root(self, pattern: Node) -> Value:
        world, found = self.world, self.value(pattern, False)
        for leaf, text in self.literals:
            world.fact(self._equal(leaf, self.builder.literal(text, TypeOf(leaf.element, leaf))))
        for leaf in list(self.constants):
            scalar = leaf if world.container(leaf) == SCALAR else world.leaf([SCALAR], leaf.element)
            world.uniform |= {} if scalar is leaf else {leaf: scalar}
            world.fact(logic.both(world.is_static(leaf), world.is_static(scalar)))
            self.constants += [scalar] * (scalar is not leaf)
        return found

    def _equal(self, first: Result, second: Result) -> logic.Condition:
        return self.evaluator.primitives.knowledge.equal(first, second)

    def _bind(self, name: str, found: Result) -> None:
        if name != "_":
            self.world.fact(self._equal(self.names.setdefault(name, found), found))

    def value(self, node: Node, is_named: bool) -> Value:
        """A name for an op stands for the program's own, which may only be refined to the pattern."""
        world = self.world
        if node.kind is Kind.NAMED:
            self._bind(node.text, found := self.value(node.inner, True))
            return found
        if node.kind is Kind.TYPED:
            world.narrow((found := self.value(node.inner, is_named)).element, type_word(node.text) or ANY)
            return found
        if node.kind is Kind.OP:
            form = self.vocabulary.forms.get(node.text)
            found = self._shaped(node, form, is_named) if form else self._elementwise(node, is_named)
            found.is_matched = True
            return found
        if node.kind not in (Kind.VARIABLE, Kind.LITERAL):
            raise Unmodelled(f"the pattern `{node.text}` has no model for tensors")
        if node.kind is Kind.VARIABLE and node.text in self.names:
            return cast(Value, self.evaluator.term(node, self.names[node.text]))
        leaf = world.leaf(ANY_CONTAINER)
        if node.kind is Kind.LITERAL or node.is_constant_name:
            world.narrow(leaf.element, NUMBER)
            if is_named:
                raise Unmodelled("it names an op that has a constant in its pattern")
        if node.kind is Kind.LITERAL:
            self.literals.append((leaf, node.text))
        else:
            self.constants += [leaf] * node.is_constant_name
            self._bind(node.text, leaf)
        return leaf

    def _elementwise(self, node: Node, is_named: bool) -> Value:
        if node.text.startswith("affine.") or any(part.kind is Kind.SPREAD for part in node.parts):
            raise Unmodelled(f"the pattern {node.text} has no model for tensors")
        operands = [self.value(part, is_named) for part in node.parts]
        op: Value = self.evaluator.op(node, *self.vocabulary.head(node), operands)
        if op.is_scalar and op.meaning is None:  # it is not the one that the rule would make
            op = self.world.value(op.head, op.kids, op.layout, op.element, op.data)
        if is_named:
            if not isinstance((inner := op.meaning or op).data, Flags):
                raise Unmodelled(f"it names {node.text}, whose meaning is no element-wise op")
            self.builder.meaning.loose.add(inner)
        return op

    def _operands(self, node: Node, form: Form, is_named: bool) -> list[Value]:
        world, found = self.world, list[Value]()
        spreads = [part for part in node.positional if part.kind is Kind.SPREAD]
        left = len(node.positional) - len(spreads)  # single operands that are still to come
        least = arity(form.name) or sum(not word.endswith("*") for word in form.operands)
        is_open = not arity(form.name) and any(word.endswith("*") for word in form.operands)
        for part in node.positional:
            if part.kind is not Kind.SPREAD:
                found.append(self.value(part, is_named))
                left -= 1
                continue
            if (name := part.inner.text) in self.names:
                found += self.evaluator.listed(part.inner)
                continue
            missing = max(least - len(found) - left, 0)
            length = missing if part is spreads[-1] else world.choose(range(missing + 1))
            if is_open and length == missing:
                length += world.any_rank() if "index*" in form.operands else world.any_length()
            self._bind(name, items := tuple(world.leaf(ANY_CONTAINER) for _ in range(length)))
            found += items
        return found

    def _shaped(self, node: Node, form: Form, is_named: bool) -> Value:
        world, name, operands = self.world, form.name, self._operands(node, form, is_named)
        if (words := form.words(len(operands))) is None:
            raise Mismatch
        for operand, word in zip(operands, words, strict=True):
            world.restrict(operand, containers(name, word))
        world.indices += [each for each, word in zip(operands, words, strict=True) if word == "index"]
        if isinstance(form, DeclaredForm):
            fields = self._any_attributes(form)
        elif is_structured(name):
            fields = self._any_space(name, operands)
        elif name in MODELS:
            fields = MODELS[name].keywords(world, *operands)
        else:
            raise Unmodelled(f"{name} has no model")
        for keyword in node.keywords:
            if keyword.text in fields and (keyword.inner.kind is not Kind.VARIABLE or keyword.inner.text in self.names):
                fields[keyword.text] = self._merged(
                    fields[keyword.text], self._wanted(keyword, form, fields[keyword.text])
                )
        if isinstance(form, DeclaredForm):
            op = self.evaluator.declared_op(form, operands, fields, is_matched=True)
        else:
            op = self.builder.shaped(name, operands, fields, is_matched=True)
        for keyword in node.keywords:
            found = self._keyword(op, keyword.text)
            if keyword.inner.kind is Kind.VARIABLE:
                self._bind(keyword.inner.text, found)
            else:
                world.fact(self._equal(self._wanted(keyword, form, found), found))
        return op

    def _wanted(self, keyword: Node, form: Form, found: Result) -> Result:
        if keyword.inner.kind is Kind.VARIABLE:
            return self.names[keyword.inner.text]
        type_ = TypeOf(found.element) if isinstance(found, Value) else None
        return self.evaluator.keyword(keyword.inner, form.fields[keyword.text], type_)

    def _merged(self, fresh: Result, wanted: Result) -> Result:
        """An unknown that must equal something is that thing. Whatever else differs is compared later."""
        if isinstance(fresh, tuple) and isinstance(wanted, tuple):
            if len(fresh) != len(wanted):
                raise Mismatch
            return tuple(map(self._merged, fresh, wanted))
        if isinstance(fresh, int) and isinstance(wanted, int) and fresh != wanted:
            raise Mismatch
        if not (isinstance(fresh, Value) and fresh.head == LEAF and isinstance(wanted, Value) and not wanted.is_bound):
            return fresh
        self.world.unify(fresh.element, wanted.element)
        self.world.restrict(wanted, [SCALAR])
        if self.world.memo.get(("static", fresh)) is True:
            self.world.fact(self.world.is_static(wanted))
        return wanted

    def _keyword(self, op: Value, name: str) -> Result:
        if name in op.fields:
            return op.fields[name]
        if name == "shape":
            return self.world.shape(op, by_keyword=op.meaning is None)
        if name in ("element", "like"):
            return TypeOf(op.element) if name == "element" else op
        raise Unmodelled(f"the keyword `{name}` of {op.head} has no model")

    def _any_attributes(self, form: DeclaredForm) -> dict[str, Any]:
        world = self.world
        makers: dict[str, Callable[[], Any]] = {
            "size": lambda: world.any_indices(1, static=True)[0],
            "sizes": lambda: world.any_indices(world.any_rank(), static=True),
            "axis": world.any_axis,
            "axes": world.any_axes,
            "permutation": lambda: world.permutation(world.any_rank()),
            "attribute": lambda: Opaque(logic.unknown(world.name("attribute"))),
            "element": lambda: TypeOf(type_variable()),
        }
        words = form.stored | {name: "sizes" if name == "shape" else name for name in form.from_type}
        return {name: makers[word]() for name, word in words.items()}

    def _any_space(self, name: str, operands: Sequence[Value]) -> dict[str, Any]:
        world, out = self.world, operands[-1]
        if name == "linalg.transpose":
            return {"permutation": world.permutation(world.rank(out))}
        if name == "linalg.broadcast":
            axes = world.subset(world.rank(out), world.rank(out) - world.rank(operands[0]))
            return {"dimensions": world.choose(world.permutations(axes))}
        if name not in ANONYMOUS:
            return {}
        fields: dict[str, Any]
        if name in ("linalg.map", "linalg.reduce"):
            if name == "linalg.reduce" and len(operands) != 2:
                raise Mismatch
            loops = world.loops(world.rank(operands[0]))
            gone = world.subset(len(loops)) if name == "linalg.reduce" else ()
            maps = (*[loops] * (len(operands) - 1), tuple(each for each in loops if each.data not in gone))
            for operand, map_ in zip(operands, maps, strict=True):
                world.restrict(operand, [SCALAR, TENSOR], len(map_))
            fields = {"maps": maps, "iterators": tuple(_ITERATORS[each.data in gone] for each in loops)}
        else:
            loops = world.loops(world.any_loops())
            kinds = tuple(Word(partial(_is_iterator, logic.whether(world.name("parallel"))), _ITERATORS) for _ in loops)
            fields = {"maps": tuple(OpenMap(world.name("map"), x, len(loops)) for x in operands), "iterators": kinds}
        variables = world.elements(operands) + loops
        return fields | {"body": world.shared(BODY, variables, out.element, Unknown(world.name("body"), variables))}


def _is_iterator(is_parallel: logic.Condition, text: str) -> logic.Condition:
    return text in _ITERATORS and (is_parallel if text == "parallel" else logic.negate(is_parallel))
