"""The values of a rule's expressions, for one match."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import partial
from typing import Self

from eqopt.egraph.terms import UNIT, Const, Name, Range, Seq, Shape, Stmt, Term, Val, constants, heads, linear, signed
from eqopt.egraph.terms.describe import describe
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir.floats import to_float
from eqopt.frontend.ir.types import I1, INDEX, FloatType, Type, element_of, with_element
from eqopt.rules.allowance import Allowance
from eqopt.rules.language.declared import DeclaredForm
from eqopt.rules.language.inference import ARITHMETIC, COMPARISONS, LOGIC
from eqopt.rules.language.syntax import Definition, Kind, Node
from eqopt.rules.language.vocabulary import PSEUDO_OPS, Vocabulary
from eqopt.rules.primitives import PRIMITIVES, Context, No, NoAnswer, Result, fields
from eqopt.rules.primitives.code import top_level
from eqopt.rules.primitives.lists import check_length
from eqopt.rules.primitives.registry import PastLimit, Primitive, Truth, Unmet, shown
from eqopt.rules.shaped.form import FIELD_KINDS, Form
from eqopt.rules.signatures import INTEGER, family_of, named_type

# On values, an operator is the op of arith for integers, or that for floats.
OPERATOR_OPS = {
    "+": ("addi", "addf"), "-": ("subi", "subf"), "*": ("muli", "mulf"), "/": ("divsi", "divf"), "%": ("remsi", "remf"),
    "&": ("andi", ""), "|": ("ori", ""), "^": ("xori", ""), "<<": ("shli", ""), ">>": ("shrsi", ""),
    "and": ("andi", ""), "or": ("ori", ""),
}  # fmt: skip
PREDICATE_OF = dict(zip(COMPARISONS, ("eq", "ne", "slt", "sle", "sgt", "sge"), strict=True))
ON_NUMBERS: dict[str, Callable[..., Result]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv, "%": operator.mod,
    "&": operator.and_, "|": operator.or_, "^": operator.xor, "<<": operator.lshift, ">>": operator.rshift,
    "~": operator.invert, "negate": operator.neg, "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
MOST_CALLS = 1_000  # of definitions, one inside another
MOST_SHIFT = 1 << 16
MOST_BITS = 14_000  # of a count; Python does not spell out much longer numbers
_VARIABLE, _CALL = Kind.VARIABLE, Kind.CALL  # reading a member of an enumeration is slow


class Mismatch(Exception):
    """The types of this match do not fit the rule."""


class Evaluator:
    """`seen` keeps each node's last value, from which the result's computed terms are taken."""

    def __init__(self, context: Context, vocabulary: Vocabulary, types: Mapping[Node, Type], affine: bool) -> None:
        self.context = context
        self.terms = context.terms
        self.vocabulary = vocabulary
        self.types = types
        self.affine = affine  # whether arithmetic on indices is affine, and so never overflows
        self.names: dict[str, Result] = {}
        self.given = self.names  # those that were bound outside the statements being built
        self.seen: dict[Node, Result] = {}
        self.symbolic = False  # whether comparisons are formulas for a solver
        self.allowance: Allowance | None = None
        self.depth = 0  # of calls of definitions

    def value(self, node: Node) -> Result:
        kind = node.kind
        if kind is _VARIABLE and node.text in self.names:
            result = self.names[node.text]
        else:
            result = (_CALLS.get(node.text, Evaluator.call) if kind is _CALL else _KINDS[kind])(self, node)
        if self.types and not isinstance(result, Term) and node in self.types:
            result = self.as_term(node, result, self.types[node])
        if self.allowance:
            self.allowance.spend(1 + len(result) if isinstance(result, tuple) else 1)
        self.seen[node] = result
        return result

    def primed(self, node: Node) -> Term:
        induction = self.term(node, self.names[node.text[:-1]])
        return self.terms.op("primed", induction.type, induction)

    def operation(self, node: Node) -> Term:
        if form := self.vocabulary.forms.get(node.text):
            return self.shaped(node, form)
        return self.op(node, *self.vocabulary.head(node), self.items(node.parts))

    def annotated(self, node: Node) -> Result:
        """Where no types are inferred beforehand, a type is that of a number, or the element type of a cast."""
        inner, element = node.inner, named_type(node.text)
        if self.types or element is None:
            return self.value(inner)
        if inner.kind is Kind.OP and inner.text not in self.vocabulary.forms:
            return self.op(inner, *self.vocabulary.head(inner), self.items(inner.parts), element)
        return self.as_term(node, self.value(inner), element)

    def shaped(self, node: Node, form: Form) -> Term:
        given = self.items(node.positional)
        words = form.words(len(given))
        if words is None:
            raise NoAnswer(f"{form.name} cannot take {len(given)} operands")
        fields = {each.text: self.keyword(each.inner, "type", None) for each in node.keywords if each.text == "element"}
        known = [
            element_of(each.type)
            for each, word in zip(given, words, strict=True)
            if isinstance(each, Term) and word != "index"
        ]
        element = fields.get("element") or next(reversed(known), None)
        operands = tuple(
            self.as_term(node, x, INDEX if word == "index" else element) for x, word in zip(given, words, strict=True)
        )
        fields |= {
            x.text: self.keyword(x.inner, form.fields[x.text], element) for x in node.keywords if x.text != "element"
        }
        if not isinstance(form, DeclaredForm):
            return form.make(self.context, operands, fields)
        meaning = None if "shape" in fields else self.meaning(form, operands, fields)
        return form.make(self.context, operands, {"type": meaning.type, **fields} if meaning else fields)

    def meaning(self, form: DeclaredForm, operands: Sequence[Term], fields: Mapping[str, Result]) -> Term | None:
        """What a declared op computes, in built-in ops."""
        node = form.declaration.meaning
        return self.term(node, self.declared(form, operands, fields, node)) if node else None

    def declared(
        self, form: DeclaredForm, operands: Sequence[Term], fields: Mapping[str, Result], node: Node
    ) -> Result:
        """An expression of an op's declaration."""
        inner = copy(self)
        inner.types, inner.seen, inner.symbolic, inner.affine = {}, {}, False, True
        inner.names = inner.given = form.names(operands, fields)
        return inner.value(node)

    def keyword(self, node: Node, kind: str, element: Type | None) -> Result:
        """The node as a keyword of this kind holds it. Numbers become constants where values are needed."""
        found = self.argument(node, "any" if FIELD_KINDS[kind] == "value" else FIELD_KINDS[kind])

        def converted(item: Result, depth: int, leaf: Callable[[Result], Result]) -> Result:
            if depth and not isinstance(item, tuple):
                raise InputError("a list of lists is needed here", node.position)
            return tuple(converted(each, depth - 1, leaf) for each in item) if depth else leaf(item)

        if kind in ("size", "sizes", "maps"):
            return converted(found, ("size", "sizes", "maps").index(kind), partial(self.index, node))
        if kind in ("axes", "permutation", "numbers", "groups"):
            return converted(found, 1 + (kind == "groups"), partial(self.count, node))
        if kind == "type":
            found = named_type(found) if isinstance(found, str) else found
            if not isinstance(found, Type):
                raise InputError('a type is needed here, such as "f32" or `x.type.element`', node.position)
        return self.as_term(node, found, element) if FIELD_KINDS[kind] == "value" else found

    def index(self, node: Node, result: Result) -> Term:
        term = self.as_term(node, result, INDEX)
        if term.type != INDEX:
            raise Mismatch
        return term

    def count(self, node: Node, result: Result) -> int:
        number = signed(result) if isinstance(result, Term) else result
        if not isinstance(number, int) or abs(number) >> 63:
            raise NoAnswer(f"{shown(result)} is no number of 64 bits")
        return number

    def shared(self, node: Node) -> Term:
        sharers, parameters, body = map(self.argument, node.parts, ("count", "list", "code"))
        if sharers < 1 or not all(isinstance(each, Name) for each in parameters):
            raise InputError("a shared block has a count above 0, and names as its parameters", node.position)
        return self.terms.new(Shape, flags=sharers, parameters=parameters, body=self.terms.sequence(top_level(body)))

    def logic(self, node: Node) -> Result:
        if self.symbolic:
            return self.arithmetic(node)
        left, *right = node.parts
        first = self.truth(left)
        if node.text == "not":
            return not first
        return self.truth(*right) if bool(first) == (node.text == "and") else first

    def arithmetic(self, node: Node) -> Result:
        return self.compute(node, [self.value(part) for part in node.parts])

    def test(self, node: Node) -> Truth:
        """A condition that is decided now, even inside a formula."""
        outer, self.symbolic = self.symbolic, False
        try:
            return self.truth(node)
        finally:
            self.symbolic = outer

    def conditional(self, node: Node) -> Result:
        return self.value(node.then if self.test(node.condition) else node.otherwise)

    def comprehension(self, node: Node, until: bool | None = None) -> tuple[Result, ...]:
        """With `until` the items are conditions, and the first with that truth is the last."""
        condition, item = node.condition, node.item
        found: list[Result] = []
        choices, outer = self.listed(node.source), (self.names, self.given)
        self.context.visited += len(choices)
        self.names, self.given = names, given = dict(self.names), dict(self.given)
        try:
            for names[node.text] in choices:
                given[node.text] = names[node.text]
                if condition.text != "true" and not self.test(condition):
                    continue
                if item.kind is not Kind.SPREAD:
                    found.append(self.value(item) if until is None else self.truth(item))
                else:
                    found += self.listed(item.inner) if until is None else self.conditions(item.inner, until)
                    check_length(len(found))
                if until is not None and found and bool(found[-1]) == until:
                    break
        finally:
            self.names, self.given = outer
        return tuple(found)

    def conditions(self, node: Node, until: bool) -> tuple[Result, ...]:
        if node.kind is Kind.COMPREHENSION:
            return self.comprehension(node, until)
        return tuple([self.as_truth(node, each) for each in self.listed(node)])

    def code(self, node: Node) -> Term:
        raise InputError("statements cannot stand here", node.position)

    def items(self, parts: Sequence[Node]) -> tuple[Result, ...]:
        found: list[Result] = []
        for part in parts:
            found += self.listed(part.inner) if part.kind is Kind.SPREAD else [self.value(part)]
        check_length(len(found))
        return tuple(found)

    def listed(self, node: Node) -> tuple[Result, ...]:
        result = self.value(node)
        if not isinstance(result, tuple):
            raise InputError("a list is needed here", node.position)
        return result

    def truth(self, node: Node) -> Truth:
        result = self.value(node)
        return result if result is True or result is False else self.as_truth(node, result)

    def as_truth(self, node: Node, result: Result) -> Truth:
        if isinstance(result, (bool, No)):
            return result
        if isinstance(result, Const) and element_of(result.type) == I1:
            return result.bits == (1,)
        if result not in ("true", "false"):
            raise InputError("this is no condition on constants; to ask of other values, use `always`", node.position)
        return bool(result == "true")

    def term(self, node: Node, result: Result) -> Term:
        if not isinstance(result, Val):
            raise InputError("a value is needed here", node.position)
        return result

    def as_term(self, node: Node, result: Result, type_: Type | None) -> Term:
        """A number or a truth as a constant of the type."""
        if isinstance(result, bool | No) or result in ("true", "false"):
            result, type_ = str(result is True or result == "true").lower(), type_ or I1
        if type_ is None or not isinstance(result, int | str):
            return self.term(node, result)
        constant = constants.literal(self.terms, str(result), type_)
        if constant is None:
            raise Mismatch
        return constant

    def op(self, node: Node, head: str, flags: int, given: Sequence[Result], element: Type | None = None) -> Term:
        """An op on constants alone is evaluated."""
        terms, signature = self.terms, self.vocabulary.signature(head)
        usual = next((each.type for each in reversed(given) if isinstance(each, Term)), None)
        if head.startswith("affine.") or (head == "range" and usual is None):
            usual = INDEX
        operands = [self.as_term(node, each, usual) for each in given]
        if head == "range" and any(operand.type != usual for operand in operands):
            raise Mismatch
        if head in PSEUDO_OPS:
            return terms.op(head, UNIT, *operands)
        if head in linear.EXTREMES and not operands:
            raise NoAnswer(f"{head} needs an operand")
        if head.startswith("affine.") and operands and all(operand.type == INDEX for operand in operands):
            return linear.rebuild(terms, terms.op(head, INDEX, *operands), operands)
        type_ = with_element(operands[0].type, element) if element and operands else self.types.get(node)
        if type_ is None and signature is not None and len(operands) == len(signature.operands):
            position, family = signature.operands.find(signature.result), signature.families[signature.result]
            if position >= 0:
                type_ = operands[position].type
            elif isinstance(family, Type):
                type_ = with_element(operands[0].type, family)
        if type_ is None:
            raise InputError(f"the type of this `{node.text}` cannot be inferred", node.position)
        if signature is not None and not signature.accepts([operand.type for operand in operands], type_):
            raise Mismatch
        term = terms.op(head, type_, *operands, flags=flags)
        if operands and all(isinstance(each, Const) for each in operands) and head not in self.vocabulary.declarations:
            folded = constants.fold(terms, heads.shape_of(terms, term), operands)
            if folded is None:
                raise NoAnswer(f"{describe(term)} is poison or undefined")
            return folded
        return term

    def compute(self, node: Node, operands: list[Result]) -> Result:
        name = node.text
        if all(isinstance(each, int) for each in operands) and name in ON_NUMBERS:
            if (name in "/%" and not operands[1]) or (name in ("<<", ">>") and not 0 <= operands[1] <= MOST_SHIFT):
                raise NoAnswer(f"{operands[0]} {name} {operands[1]} is undefined")
            number = ON_NUMBERS[name](*operands)
            if number.bit_length() > MOST_BITS:
                raise PastLimit(f"a number has more than {MOST_BITS} bits")
            return number
        type_ = next((each.type for each in operands if isinstance(each, Term)), None)
        values = [self.as_term(node, each, type_) for each in operands]
        is_float = family_of(values[0].type) == "float"
        if name == "negate" and is_float:
            return self.op(node, "arith.negf", 0, values)
        if len(values) == 1:
            other = self.as_term(node, 0 if name == "negate" else -1, values[0].type)
            name, values = ("-", [other, *values]) if name == "negate" else ("^", [*values, other])
        if self.affine and name in "+-*/%" and values[0].type == values[1].type == INDEX:
            if name in "+-":
                return linear.add(self.terms, values[0], values[1], 1 if name == "+" else -1)
            return self.op(node, {"*": "affine.mul", "/": "affine.floordiv", "%": "affine.mod"}[name], 0, values)
        if not OPERATOR_OPS[name][is_float]:
            raise Mismatch
        return self.op(node, f"arith.{OPERATOR_OPS[name][is_float]}", 0, values)

    def compare(self, node: Node, left: Result, right: Result) -> Result:
        name = node.text
        type_ = left.type if isinstance(left, Val) else right.type if isinstance(right, Val) else None
        if type_ is not None and (self.symbolic or name in ("==", "!=")):
            left, right = self.as_term(node, left, type_), self.as_term(node, right, type_)
            if self.symbolic:
                if family_of(type_) not in INTEGER or left.type != right.type:
                    raise Mismatch
                return self.terms.op(f"arith.cmpi<{PREDICATE_OF[name]}>", with_element(type_, I1), left, right)
        if name in ("==", "!="):
            holds = (self.classes(left) == self.classes(right)) == (name == "==")
        else:
            holds = ON_NUMBERS[name](self.number(node, left), self.number(node, right))
        if holds or self.depth:  # inside a definition the two sides would tell its caller nothing
            return holds
        return No(lambda: f"the left side is {shown(left)}, and the right side {shown(right)}")

    def classes(self, result: Result) -> Result:
        if isinstance(result, tuple):
            return [self.classes(each) for each in result]
        if isinstance(result, Term):
            return self.context.graph.find(result.plain)
        return str(result) if isinstance(result, Type) else bool(result) if isinstance(result, No) else result

    def number(self, node: Node, result: Result) -> float:
        if isinstance(result, Const):
            element = element_of(result.type)
            return to_float(result.bits[0], element) if isinstance(element, FloatType) else signed(result) or 0
        if not isinstance(result, int):
            raise InputError("only constants have an order; to ask of other values, use `always`", node.position)
        return result

    def call(self, node: Node) -> Result:
        function = node.definition or PRIMITIVES[node.text]
        if node.text in ("any", "all") and node.definition is None:
            return PRIMITIVES[node.text].run(self.context, self.conditions(node.parts[0], node.text == "any"))
        kinds = function.kinds
        if len(node.parts) > len(kinds):  # the last repeats
            kinds += kinds[-1:] * (len(node.parts) - len(kinds))
        arguments = [self.argument(part, kind) for part, kind in zip(node.parts, kinds, strict=False)]
        if isinstance(function, Primitive):
            return function.run(self.context, *arguments)
        assert isinstance(function, Definition)
        calls, key = self.context.calls if function.is_pure else {}, (function, self.context.skipped, *arguments)
        try:
            if (result := calls.get(key)) is None:
                result = calls[key] = self.applied_to(function, arguments)
        except InputError as error:
            if self.allowance and function.is_built_in:  # the fault is in what a user's rule gave it
                raise TypeError(f"in `{function.name}`, {error.message}") from None
            raise
        return result

    def inside(self, definition: Definition) -> Self:
        """An evaluator for the body of a definition."""
        inner = object.__new__(type(self))
        inner.__dict__.update(self.__dict__)
        inner.types, inner.seen, inner.symbolic, inner.affine = {}, {}, False, not definition.is_scalar
        inner.depth += 1
        if definition.is_built_in:  # these bound their own work
            inner.allowance = None
        if inner.depth > MOST_CALLS:
            raise PastLimit(f"calls of `{definition.name}` nest deeper than the limit of {MOST_CALLS:,}")
        return inner

    def applied_to(self, definition: Definition, arguments: list[Result]) -> Result:
        inner, last = self.inside(definition), len(definition.names) - 1
        if last >= 0 and definition.parameters[last].endswith("*"):
            arguments = [*arguments[:last], tuple(arguments[last:])]
        inner.names = inner.given = dict(zip(definition.names, [*arguments, ()], strict=False))
        for clause in definition.clauses:
            if clause.keyword == "let":
                inner.names[clause.name] = inner.value(clause.value)
            elif clause.name not in self.context.skipped and not (verdict := inner.truth(clause.value)):
                raise Unmet(clause.name, inner.refusal(clause.value, verdict))
        return inner.argument(definition.value, definition.result)

    def refusal(self, guard: Node, verdict: Truth) -> No:
        """The evidence of a guard that gives none is the values that it was asked about."""
        names = self.names

        def inputs() -> str:
            used = {node.text: names.get(node.text) for node in guard.walk() if node.kind is Kind.VARIABLE}
            return ", ".join(f"{name} is {describe(term)}" for name, term in used.items() if isinstance(term, Val))

        return verdict if isinstance(verdict, No) else No(inputs)

    def argument(self, node: Node, kind: str) -> Result:
        """The node where something of this kind is needed."""
        if kind == "condition":
            outer, self.symbolic = self.symbolic, True
            try:
                return self.as_term(node, self.value(node), I1)
            finally:
                self.symbolic = outer
        result = self.value(node)
        if isinstance(result, _CLASSES.get(kind, Val)):
            return result
        if kind == "truth":
            return self.as_truth(node, result)
        if kind == "count" and isinstance(result, Term) and (number := signed(result)) is not None:
            return number
        if kind == "code" and isinstance(result, tuple) and all(isinstance(each, Stmt | Seq) for each in result):
            self.seen[node] = code = self.terms.sequence([each for item in result for each in top_level(item)])
            return code
        raise InputError(f"{'an' if kind[0] in 'ai' else 'a'} {kind} is needed here", node.position)


_CLASSES: dict[str, type | tuple[type, ...]] = {
    "count": int, "list": tuple, "range": Range, "code": (Stmt, Seq), "constant": Const, "same": Const, "text": str,
    "truth": (bool, No), "any": object,
}  # fmt: skip
_CALLS: dict[str, Callable[[Evaluator, Node], Result]] = {
    **dict.fromkeys(LOGIC, Evaluator.logic),
    **dict.fromkeys(ARITHMETIC, Evaluator.arithmetic),
    **dict.fromkeys(COMPARISONS, lambda self, node: self.compare(node, *[self.value(part) for part in node.parts])),
    **dict.fromkeys(PSEUDO_OPS, Evaluator.operation),
    "shared": Evaluator.shared,
}
_KINDS: dict[Kind, Callable[[Evaluator, Node], Result]] = {
    **dict.fromkeys(Kind, lambda self, node: self.code(node)),
    Kind.VARIABLE: Evaluator.primed,
    Kind.LITERAL: lambda self, node: int(node.text) if node.text.lstrip("-").isdigit() else node.text,
    Kind.TEXT: lambda self, node: node.text.strip('"'),
    Kind.LIST: lambda self, node: self.items(node.parts),
    Kind.TYPED: Evaluator.annotated,
    Kind.FIELD: lambda self, node: fields.read(self.context, self.value(node.inner), node.text[1:]),
    Kind.OP: Evaluator.operation,
    Kind.CONDITIONAL: Evaluator.conditional,
    Kind.COMPREHENSION: Evaluator.comprehension,
}
