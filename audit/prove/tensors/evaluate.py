"""The expressions of a rule, on the values of a proof."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Any

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.build import Builder
from eqopt.audit.prove.tensors.primitives import STRUCTURAL, Primitives
from eqopt.audit.prove.tensors.values import (
    SCALAR,
    TENSOR,
    VECTOR,
    Count,
    Flags,
    Maybe,
    OpenMap,
    TypeOf,
    Value,
)
from eqopt.audit.prove.tensors.world import NotHarmless, type_variable
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.egraph.terms.linear import EXTREMES
from eqopt.frontend.ir.types import I1, Type
from eqopt.rules.eval.evaluate import ON_NUMBERS, OPERATOR_OPS, Evaluator, Mismatch
from eqopt.rules.language.declared import CONTAINERS, DeclaredForm
from eqopt.rules.language.inference import ARITHMETIC, COMPARISONS, LOGIC
from eqopt.rules.language.syntax import Kind, Node
from eqopt.rules.language.vocabulary import Vocabulary, type_word
from eqopt.rules.primitives import PRIMITIVES, Context, No, NoAnswer, Result
from eqopt.rules.primitives.registry import PastLimit
from eqopt.rules.shaped.form import FIELD_KINDS, Form
from eqopt.rules.signatures import ANY, FIXED_INTEGER, FLOAT, named_type

_INHERITED = (Kind.VARIABLE, Kind.LITERAL, Kind.TEXT, Kind.LIST, Kind.CONDITIONAL, Kind.COMPREHENSION)
_AFFINE = {"*": "affine.mul", "/": "affine.floordiv", "%": "affine.mod"}
_INDEX = frozenset(["index"])
_FAMILIES = (FIXED_INTEGER, FLOAT, _INDEX, ANY - FIXED_INTEGER - FLOAT - _INDEX)


class Meaningless(Exception):
    """The rule makes a declared op at which its `means` has no value."""


class SymbolicEvaluator(Evaluator):
    """Names, lists and calls of definitions are the optimizer's own. A `Maybe` forks the path wherever they test it."""

    def __init__(self, context: Context, vocabulary: Vocabulary, builder: Builder) -> None:
        super().__init__(context, vocabulary, {}, affine=True)
        self.builder, self.world, self.primitives = builder, builder.world, Primitives(builder)

    def value(self, node: Node) -> Result:
        if node.kind in _INHERITED:
            return super().value(node)
        if node.kind is Kind.FIELD:
            return self.primitives.field(self.value(node.inner), node.text[1:])
        if node.kind is Kind.TYPED:
            return self.annotated(node)
        if node.kind is Kind.OP:
            return self.operation(node)
        if node.kind is not Kind.CALL:
            raise Unmodelled("it builds statements")
        if node.text in LOGIC:
            return self.logic(node)
        if node.text in (*ARITHMETIC, *COMPARISONS):
            operands = [self.value(part) for part in node.parts]
            return self.compute(node, operands) if node.text in ARITHMETIC else self.compare(node, *operands)
        return self.call(node)

    # Conditions

    def _tentatively(self, evaluate: Callable[[], Result]) -> Result:
        """What the optimizer may skip is evaluated all the same if that does no harm, which saves a fork. Else None."""
        outer, self.world.is_tentative = self.world.is_tentative, True
        try:
            return evaluate()
        except (NotHarmless, NoAnswer, Mismatch, Unmodelled):
            return None
        finally:
            self.world.is_tentative = outer

    def _joined(self, is_all: bool, truths: Sequence[Result]) -> Result:
        conditions = [each.condition if isinstance(each, Maybe) else bool(each) for each in truths]
        return self.primitives.truth((logic.both if is_all else logic.either)(*conditions))

    def logic(self, node: Node) -> Result:
        first = self.truth(node.parts[0])
        if node.text == "not":
            return Maybe(logic.negate(first.condition), first.path) if isinstance(first, Maybe) else not first
        if isinstance(first, Maybe) and (second := self._tentatively(lambda: self.truth(node.parts[1]))) is not None:
            return self._joined(node.text == "and", [first, second])
        return self.truth(node.parts[1]) if bool(first) == (node.text == "and") else node.text == "or"

    def as_truth(self, node: Node, result: Result) -> Any:
        if isinstance(result, Value):
            raise Unmodelled("it takes a constant for a condition")
        return result if isinstance(result, Maybe) else super().as_truth(node, result)

    def compare(self, node: Node, left: Result, right: Result) -> Result:
        name, primitives = node.text, self.primitives
        if name in ("==", "!="):
            if owner := next((each for each in (left, right) if isinstance(each, Value)), None):
                left, right = (self.as_term(node, each, TypeOf(owner.element, owner)) for each in (left, right))
            holds = primitives.knowledge.equal(left, right)
            return primitives.truth(holds if name == "==" else logic.negate(holds))
        # Only constants have an order, so it is that of their numbers.
        if any(isinstance(each, Value) and (each.is_bound or not each.is_index) for each in (left, right)):
            raise Unmodelled("it orders constants that are no indices")
        a, b = (x if isinstance(x, int) else self.builder.meaning.number(primitives.index(x)) for x in (left, right))
        return primitives.truth(ON_NUMBERS[name](a, b))

    # Calls

    def call(self, node: Node) -> Result:
        function, name = node.function, node.text
        if function is None:
            raise Unmodelled(f"`{name}` has no model for tensors")
        if node.definition is not None and not node.calls("contains"):
            return super().call(node)
        if name in ("any", "all"):
            items = node.parts[0]
            truths = self._tentatively(lambda: [self.as_truth(items, each) for each in self.listed(items)])
            return self._joined(name == "all", self.conditions(items, name == "any") if truths is None else truths)
        run = (
            None if name in STRUCTURAL else self.primitives.contains if node.definition else self.primitives.find(name)
        )
        kinds = ["list", "any"] if name == "[]" else map(function.kind, range(len(node.parts)))
        arguments = list(map(self.argument, node.parts, kinds))
        return run(*arguments) if run else PRIMITIVES[name].run(self.context, *arguments)

    def listed(self, node: Node) -> tuple[Result, ...]:
        found: tuple[Result, ...] = self._as_list(self.value(node))
        return found

    def _as_list(self, result: Result) -> Any:
        result = self.world.subscripts(result) if isinstance(result, OpenMap) else result
        if not isinstance(result, tuple):
            raise Unmodelled("it gives something else where a list is needed")
        return result

    def argument(self, node: Node, kind: str) -> Result:
        if kind in ("condition", "code", "range"):
            raise Unmodelled(f"it uses a {kind}")
        result = self.value(node)
        if kind == "list":
            return self._as_list(result)
        if kind in ("count", "truth"):
            return self.primitives.count(result) if kind == "count" else self.as_truth(node, result)
        return result if kind in ("any", "text") else self.term(node, result)

    # Values

    def term(self, node: Node, result: Result) -> Any:
        if not isinstance(result, Value):
            raise Unmodelled("it gives something else where a value is needed")
        return result

    def as_term(self, node: Node, result: Result, type_: Any) -> Any:
        if isinstance(result, bool | No | Maybe) or result in ("true", "false"):
            result = str(result != "false" and bool(result)).lower()
            type_ = type_ or TypeOf(type_variable(I1))
        if type_ is not None and isinstance(result, Count):
            if type_.element.find().family != _INDEX or (type_.owner and not type_.owner.is_scalar):
                raise Unmodelled("it turns a size into a constant of another type")
            return result.value
        if type_ is None or not isinstance(result, int | str):
            return self.term(node, result)
        return self.builder.literal(str(result), type_)

    def annotated(self, node: Node) -> Result:
        inner, element = node.inner, named_type(node.text)
        if element is None:
            return self.value(inner)
        if inner.kind is Kind.OP and inner.text not in self.vocabulary.forms:
            return self.op(inner, *self.vocabulary.head(inner), self.items(inner.parts), element)
        return self.as_term(node, self.value(inner), TypeOf(type_variable(element)))

    def compute(self, node: Node, operands: list[Result]) -> Result:
        name, world = node.text, self.world
        if all(isinstance(each, int) for each in operands):
            return super().compute(node, operands)
        owner = next((each for each in operands if isinstance(each, Value)), None)
        values = [
            self.as_term(node, x, TypeOf(owner.element, owner) if owner else TypeOf(world.index_type)) for x in operands
        ]
        family = world.family(values[0].element, _FAMILIES)
        if name == "negate" and family == FLOAT:
            return self.op(node, "arith.negf", 0, values)
        if len(values) == 1:
            other = self.as_term(node, 0 if name == "negate" else -1, TypeOf(values[0].element, values[0]))
            name, values = ("-", [other, *values]) if name == "negate" else ("^", [*values, other])
        if owner is None:  # on counts, which round down
            if name not in "+-*" and not (name in "/%" and world.is_positive(values[1])):
                raise Unmodelled(f"it uses `{name}` on the number in a size")
            return Count(self._affine(name, values))
        if self.affine and name in "+-*/%" and family == _INDEX and world.container(values[0]) == SCALAR:
            if any(each.head == "body.element" for each in values):
                world.path.left_out.add("arithmetic on elements of type index")
                raise Mismatch
            return self._affine(name, list(map(self.primitives.index, values)))
        if not OPERATOR_OPS[name][family == FLOAT]:
            raise Mismatch
        return self.op(node, f"arith.{OPERATOR_OPS[name][family == FLOAT]}", 0, values)

    def _affine(self, name: str, values: Sequence[Value]) -> Value:
        if name in "+-":
            return self.world.sum([(values[0], 1), (values[1], 1 if name == "+" else -1)])
        return self.world.affine(_AFFINE[name], values)

    def op(self, node: Node, head: str, flags: int, given: Sequence[Result], element: Type | None = None) -> Any:
        world, signature = self.world, self.vocabulary.signature(head)
        if head.startswith("affine.") and given and (head in EXTREMES or (signature and len(given) == 2)):
            return world.affine(head, list(map(self.primitives.index, given)))
        if signature is None:
            raise Unmodelled(f"{head} has no model")
        usual = next((TypeOf(each.element, each) for each in reversed(given) if isinstance(each, Value)), None)
        operands = [self.as_term(node, each, usual) for each in given]
        result = self.builder.typed(signature, operands)
        if element is not None:
            world.narrow(result, element)
        if (declaration := self.vocabulary.declarations.get(head)) is None:
            return self.builder.elementwise(head, Flags(flags), operands, result)
        inner = self._within({name: x for (name, _), x in zip(declaration.parameters, operands, strict=True)}, False)
        meaning = inner.as_term(node, inner.value(self._means(head)), TypeOf(result, operands[-1]))
        world.unify(meaning.element, result)
        world.alike(meaning, operands[-1])
        return self.builder.pointwise(head, operands, meaning)

    def _means(self, name: str) -> Node:
        if (meaning := self.vocabulary.declarations[name].meaning) is None:
            raise Unmodelled(f"{name} has no `means`")
        return meaning

    def _within(self, names: dict[str, Result], is_affine: bool) -> SymbolicEvaluator:
        inner = copy(self)
        inner.names = inner.given = names
        inner.affine, inner.context = is_affine, Context(self.context.program, self.context.effects)
        return inner

    def shaped(self, node: Node, form: Form) -> Any:
        world, given = self.world, self.items(node.positional)
        if (words := form.words(len(given))) is None:
            raise NoAnswer(f"{form.name} cannot take {len(given)} operands")
        fields = {each.text: self.keyword(each.inner, "type", None) for each in node.keywords if each.text == "element"}
        known = [
            TypeOf(x.element) for x, word in zip(given, words, strict=True) if isinstance(x, Value) and word != "index"
        ]
        element = fields.get("element") or next(reversed(known), None)
        index = TypeOf(world.index_type)
        operands = [
            self.as_term(node, x, index if word == "index" else element) for x, word in zip(given, words, strict=True)
        ]
        fields |= {
            x.text: self.keyword(x.inner, form.fields[x.text], element) for x in node.keywords if x.text != "element"
        }
        if not isinstance(form, DeclaredForm):
            return self.builder.shaped(form.name, operands, fields)
        for name, word in form.stored.items():
            axes = fields[name] if word in ("axes", "permutation") else (fields[name],) if word == "axis" else ()
            if len(set(axes)) < len(axes) or min(axes, default=0) < 0:
                raise NoAnswer("those are no axes")
        return self.declared_op(form, operands, fields)

    def keyword(self, node: Node, kind: str, element: Any) -> Result:
        found, primitives = self.argument(node, "any" if kind == "element" else FIELD_KINDS[kind]), self.primitives
        if kind == "maps":
            return tuple(x if isinstance(x, OpenMap) else tuple(map(primitives.index, self._as_list(x))) for x in found)
        if kind in ("size", "sizes"):
            return primitives.index(found) if kind == "size" else tuple(map(primitives.index, found))
        if kind == "groups":
            return tuple(tuple(map(primitives.count, self._as_list(each))) for each in found)
        if kind in ("axes", "permutation", "numbers"):
            return tuple(map(primitives.count, found))
        if kind == "type":
            found = TypeOf(type_variable(type_)) if isinstance(found, str) and (type_ := named_type(found)) else found
            if not isinstance(found, TypeOf) or (found.owner and self.world.container(found.owner) != SCALAR):
                raise Unmodelled("it gives something else where an element type is needed")
            return TypeOf(found.element)
        return self.as_term(node, found, element) if FIELD_KINDS[kind] == "value" else found

    def declared_op(
        self, form: DeclaredForm, operands: Sequence[Value], fields: Mapping[str, Result], is_matched: bool = False
    ) -> Value:
        """The optimizer evaluates the meaning of a new op only if it needs it for the type."""
        world, types = self.world, dict[str, Value]()
        for operand, word in zip(operands, form.words(len(operands)) or (), strict=True):
            self._fit(operand, word, types)
        if is_matched or "shape" not in fields:
            meaning, demands = self._meaning(form, operands, fields, types), []
        else:
            world.commit()
            outer, world.demands = world.demands, []
            try:
                meaning, demands = self._meaning(form, operands, fields, types), world.demands
            except (NoAnswer, Mismatch) as error:
                raise error if isinstance(error, PastLimit) else Meaningless(form.name) from None
            finally:
                world.demands = outer
        op = world.value(form.name, operands, meaning.layout, meaning.element)
        op.fields, op.meaning, op.is_matched, op.is_bound = dict(fields), meaning, is_matched, meaning.is_bound
        self.builder.meaning.unchecked[op] = logic.both(*demands)
        return op

    def _meaning(
        self, form: DeclaredForm, operands: Sequence[Any], fields: Mapping[str, Result], types: dict[str, Value]
    ) -> Value:
        node = self._means(form.name)
        meaning: Value = self.term(node, self._within(form.names(operands, fields), True).value(node))
        self._fit(meaning, form.declaration.result, types)
        if "element" in fields:
            self.world.unify(meaning.element, fields["element"].element)
        if "shape" not in fields or form.declaration.result not in CONTAINERS:
            return meaning
        if form.declaration.result == TENSOR:
            return self.builder.shaped("tensor.cast", [meaning], {"shape": fields["shape"]})
        sizes = list(map(self.builder.meaning.number, fields["shape"]))
        self.world.demand(logic.all_equal(sizes, self.builder.meaning.tensor(meaning).sizes))
        return meaning

    def _fit(self, value: Value, word: str, types: dict[str, Value]) -> None:
        """Words other than `tensor` and `vector` are those of element-wise ops: equal ones are equal types."""
        if word in (TENSOR, VECTOR):
            return self.world.restrict(value, [word])
        self.world.narrow(value.element, type_word(word) or ANY)
        self.world.unify(value.element, types.setdefault(word, value).element)
        return self.world.alike(value, types[word])
