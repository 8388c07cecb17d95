"""A value rule as Z3 terms, at one choice of types, as `eqopt.rules.eval.evaluate` reads it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache

import z3

from eqopt.audit.prove.values import counts, ops
from eqopt.audit.prove.values.fast_math import with_other_forms
from eqopt.audit.prove.values.narrow_floats import DIGITS, constant, from_count, rounded, sort_of
from eqopt.audit.prove.values.primitives import MODELS
from eqopt.audit.prove.values.symbols import Facts, Inapplicable, Result, Symbolic, Unmodelled
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, Term, both, either, negate, pick, truth
from eqopt.egraph.terms.constants import literal_bits
from eqopt.egraph.terms.heads import FLAGS
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir.types import I1, INDEX, FloatType, Type, bit_width
from eqopt.rules.eval.evaluate import ON_NUMBERS, OPERATOR_OPS, PREDICATE_OF
from eqopt.rules.language.inference import ARITHMETIC, COMPARISONS, LOGIC, TypeVariable, Typing, infer_meaning
from eqopt.rules.language.syntax import Declaration, Definition, Kind, Node
from eqopt.rules.language.vocabulary import Vocabulary
from eqopt.rules.signatures import admits

MOST_CALLS = 64  # of definitions, in one rule
_meaning_types = cache(infer_meaning)


def node_types(typing: Typing, chosen: Mapping[TypeVariable, Type]) -> dict[Node, Type]:
    found = {node: chosen.get(each.find()) or each.find().element for node, each in typing.types.items()}
    return {node: type_ for node, type_ in found.items() if type_ is not None}


class Evaluator:
    """With `reals`, floats are real numbers."""

    def __init__(self, vocabulary: Vocabulary, types: Mapping[Node, Type], facts: Facts, reals: bool = False) -> None:
        self.vocabulary = vocabulary
        self.types = types
        self.facts = facts
        self.reals = reals
        self.names: dict[str, Result] = {}
        self.affine = False  # whether operators on an index are
        self.folds = True  # whether an op on constants is evaluated
        self.in_formula = False  # whether a comparison is an op, as inside `always`
        self.rounds_literals = True  # only over the reals can they stay as written

    def value(self, node: Node) -> Result:
        result = self._value(node)
        return self.as_value(node, result, self.types[node]) if node in self.types else result

    def _value(self, node: Node) -> Result:
        kind, name = node.kind, node.text
        if kind is Kind.VARIABLE and name in self.names:
            return self.names[name]
        if kind is Kind.LITERAL:
            return int(name) if name.lstrip("-").isdigit() else name
        if kind is Kind.TYPED:
            return self.value(node.parts[0])
        if kind is Kind.OP:
            return self.op(node, *self.vocabulary.head(node), [self.value(part) for part in node.parts])
        if kind is Kind.CONDITIONAL:
            return self.conditional(node)
        if kind is not Kind.CALL:
            raise Unmodelled("Z3 has no model of lists, fields and statements")
        if name in LOGIC and not self.in_formula:
            return self.logic(node)
        if name in (*ARITHMETIC, *COMPARISONS, *LOGIC):
            operands = [self.value(part) for part in node.parts]
            return self.compare(node, *operands) if name in COMPARISONS else self.compute(node, operands)
        return self.call(node)

    def logic(self, node: Node) -> Expr:
        first = self.truth(node.parts[0])
        if node.text == "not":
            return negate(first)
        second = self.only_where(first if node.text == "and" else negate(first), lambda: self.truth(node.parts[1]))
        return first if second is None else (both if node.text == "and" else either)(first, second)

    def only_where(self, reached: Expr, evaluate: Callable[[], Result]) -> Result:
        """None if it is never evaluated, or never has a value."""
        facts = self.facts
        outer, facts.path = facts.path, both(facts.path, reached)
        try:
            return None if reached is FALSE else evaluate()
        except Inapplicable:
            facts.need(FALSE)
            return None
        finally:
            facts.path = outer

    def conditional(self, node: Node) -> Result:
        outer, self.in_formula = self.in_formula, False
        condition, self.in_formula = self.truth(node.condition), outer
        then = self.only_where(condition, lambda: self.value(node.then))
        otherwise = self.only_where(negate(condition), lambda: self.value(node.otherwise))
        if then is None and otherwise is None:
            raise Inapplicable
        if then is None or otherwise is None:
            return otherwise if then is None else then
        if z3.is_bool(then) and z3.is_bool(otherwise):
            return pick(condition, then, otherwise)
        if all(isinstance(each, int) or z3.is_bv(each) for each in (then, otherwise)):
            width = max(counts.bits_of(then), counts.bits_of(otherwise))
            return pick(condition, counts.resized(then, width), counts.resized(otherwise, width))
        if not (isinstance(then, Symbolic) and isinstance(otherwise, Symbolic) and then.type == otherwise.type):
            raise Unmodelled("Z3 has no model of a choice between things of two kinds")
        term = Term(*(pick(condition, *pair) for pair in zip(then.term, otherwise.term, strict=True)))
        undefined, is_constant = (
            pick(condition, then.undefined, otherwise.undefined),
            then.is_constant and otherwise.is_constant,
        )
        choices, arms = then.choices + otherwise.choices, (condition, then, otherwise)
        return Symbolic(term, then.type, is_constant, undefined, choices=choices, arms=arms)

    def truth(self, node: Node) -> Expr:
        result = self.value(node)
        if isinstance(result, Symbolic) and result.is_constant and result.type == I1:
            return result.term.value == 1
        if not z3.is_bool(result):
            raise InputError("this is no condition on constants; to ask of other values, use `always`", node.position)
        return result

    def as_value(self, node: Node, result: Result, type_: Type | None) -> Symbolic:
        """A count, a literal or a truth as a constant of the type."""
        if isinstance(result, Symbolic):
            return result
        if z3.is_bool(result):
            if type_ not in (None, I1):
                raise Inapplicable
            return Symbolic(Term(pick(result, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))), I1, is_constant=True)
        if type_ is None:
            raise InputError("a value is needed here", node.position)
        if isinstance(result, int | str):
            bits = literal_bits(str(result), type_)
            if bits is None:
                raise Inapplicable
            term = constant(bits, type_, self.reals)
            if not self.rounds_literals and isinstance(type_, FloatType):
                term = Term(z3.RealVal(str(Fraction(result))))
        elif not isinstance(type_, FloatType):
            term = Term(counts.resized(result, bit_width(type_) or 0))
        elif self.reals:
            term = Term(z3.ToReal(z3.BV2Int(result, is_signed=True)))
        else:
            term = Term(from_count(result, type_))
        return Symbolic(term, type_, is_constant=True)

    def op(self, node: Node, head: str, flags: int, given: Sequence[Result]) -> Symbolic:
        signature = self.vocabulary.signature(head)
        if signature is None:
            raise Unmodelled(f"Z3 has no model of {head}")
        usual = next((each.type for each in reversed(given) if isinstance(each, Symbolic)), None)
        operands = [self.as_value(node, each, usual) for each in given]
        position, family = signature.operands.find(signature.result), signature.families[signature.result]
        implied = operands[position].type if position >= 0 else family if isinstance(family, Type) else None
        type_ = self.types.get(node) or implied
        if type_ is None:
            raise InputError(f"the type of this `{node.text}` cannot be inferred", node.position)
        if not signature.accepts([each.type for each in operands], type_):
            raise Inapplicable
        if head in self.vocabulary.declarations:
            return self.declared(self.vocabulary.declarations[head], operands, type_)
        result = ops.built_in(self.facts, head, flags, operands, type_, self.reals)
        is_closed = self.folds and operands and all(each.is_constant for each in operands)
        return ops.folded(self.facts, result) if is_closed else result

    def declared(self, declaration: Declaration, operands: Sequence[Symbolic], type_: Type) -> Symbolic:
        if declaration.meaning is None:
            term = ops.unknown(self.facts, declaration.name, operands, type_, declaration.commutative, self.reals)
            parts = [Symbolic(term, type_), *operands]
        else:
            parts = [self.meaning(declaration, operands, type_), *operands]
        undefined, choices = either(*(p.undefined for p in parts)), tuple(c for p in parts for c in p.choices)
        return Symbolic(parts[0].term, type_, False, undefined, "", declaration.name, 0, tuple(operands), choices)

    def meaning(self, declaration: Declaration, operands: Sequence[Symbolic], type_: Type) -> Symbolic:
        """What a declared op computes, in built-in ops."""
        assert declaration.meaning is not None
        typing, variables = _meaning_types(declaration, self.vocabulary)
        chosen = dict(zip(variables, [*(each.type for each in operands), type_], strict=True))
        inner = Evaluator(self.vocabulary, node_types(typing, chosen), Facts(made=self.facts.made), self.reals)
        inner.names = {name: each for (name, _), each in zip(declaration.parameters, operands, strict=True)}
        inner.folds, inner.in_formula = False, True
        try:
            if not all(admits(each.element or each.family, found) for each, found in chosen.items()):
                raise Inapplicable
            result = inner.as_value(declaration.meaning, inner.value(declaration.meaning), type_)
        except Inapplicable:
            inner.facts.needs.append(FALSE)
        if inner.facts.taken() is not TRUE or inner.facts.contracts:
            raise Unmodelled(f"the meaning of {declaration.name} does not hold for every {type_}")
        self.facts.made, self.facts.opaque = inner.facts.made, self.facts.opaque | inner.facts.opaque
        return result

    def compute(self, node: Node, operands: list[Result]) -> Result:
        name = node.text
        if all(isinstance(each, int) or z3.is_bv(each) for each in operands) and name in ON_NUMBERS:
            self.facts.need(counts.is_defined(name, operands))
            if name == "<<" and not isinstance(operands[1], int):
                self.facts.need(counts.compare("<=", operands[1], counts.LONGEST_SHIFT))
                self.facts.bounds.add(f"counts are shifted left by at most {counts.LONGEST_SHIFT}")
            return counts.compute(name, operands)
        type_ = next((each.type for each in operands if isinstance(each, Symbolic)), None)
        values = [self.as_value(node, each, type_) for each in operands]
        is_float = isinstance(values[0].type, FloatType)
        if self.affine and values[0].type == INDEX:
            raise Unmodelled("Z3 has no model of affine arithmetic")
        if name == "negate" and is_float:
            return self.op(node, "arith.negf", 0, values)
        if len(values) == 1:
            other = self.as_value(node, 0 if name == "negate" else -1, values[0].type)
            name, values = ("-", [other, *values]) if name == "negate" else ("^", [*values, other])
        if not OPERATOR_OPS[name][is_float]:
            raise Inapplicable
        return self.op(node, f"arith.{OPERATOR_OPS[name][is_float]}", 0, values)

    def compare(self, node: Node, left: Result, right: Result) -> Result:
        name = node.text
        type_ = next((each.type for each in (left, right) if isinstance(each, Symbolic)), None)
        if type_ is not None and (self.in_formula or name in ("==", "!=")):
            operands = [self.as_value(node, each, type_) for each in (left, right)]
            if self.in_formula:
                return self.op(node, f"arith.cmpi<{PREDICATE_OF[name]}>", 0, operands)
            same = self.identical(*operands)
            return same if name == "==" else negate(same)
        left, right = self.number(node, left), self.number(node, right)
        if isinstance(type_, FloatType) or z3.is_bool(left):
            return ON_NUMBERS[name](left, right)
        return counts.compare(name, left, right)

    def identical(self, left: Symbolic, right: Symbolic) -> Expr:
        """Whether the two are one e-class. Equal values may well be two, and so may two NaNs."""
        if left is right or left.type != right.type:
            return truth(left is right)
        a, b = left.term, right.term
        same = both(a.poison == b.poison, either(a.poison, a.value == b.value))
        if not (left.is_constant and right.is_constant):
            return self.facts.only_if(same)
        return both(same, either(z3.Not(z3.fpIsNaN(a.value)), self.facts.only_if(TRUE))) if z3.is_fp(a.value) else same

    def number(self, node: Node, result: Result) -> Result:
        if isinstance(result, Symbolic) and result.is_constant:
            return result.term.value
        if isinstance(result, Symbolic | str):
            raise InputError("only constants have an order; to ask of other values, use `always`", node.position)
        return result

    def call(self, node: Node) -> Result:
        if node.function is None or (node.definition is None and node.text not in MODELS):
            raise Unmodelled(f"Z3 has no model of `{node.text}`")
        arguments = [self.argument(part, node.function.kind(position)) for position, part in enumerate(node.parts)]
        if node.definition is not None:
            return self.applied(node.definition, arguments)
        self.facts.axioms.add(node.text)
        result = MODELS[node.text](self.facts, *arguments)
        return truth(result) if isinstance(result, bool) else result

    def applied(self, definition: Definition, arguments: list[Result]) -> Result:
        self.facts.calls += 1
        if self.facts.calls > MOST_CALLS or definition.parameters != definition.kinds:
            raise Unmodelled(f"Z3 has no model of `{definition.name}`")
        inner = Evaluator(self.vocabulary, {}, self.facts, self.reals)
        inner.names, inner.affine = dict(zip(definition.names, arguments, strict=True)), not definition.is_scalar
        for clause in definition.clauses:
            if clause.keyword == "let":
                inner.names[clause.name] = inner.value(clause.value)
            elif clause.name != self.facts.skipped:
                self.facts.need(inner.truth(clause.value))
        return inner.argument(definition.value, definition.result)

    def argument(self, node: Node, kind: str) -> Result:
        outer, self.in_formula = self.in_formula, self.in_formula or kind == "condition"
        try:
            result = self.truth(node) if kind == "truth" else self.value(node)
        finally:
            self.in_formula = outer
        if kind in ("truth", "any"):
            return result
        if kind == "count":
            return self.number(node, result)
        value = self.as_value(node, result, I1 if kind == "condition" else None)
        if kind in ("constant", "same") and not value.is_constant:
            raise InputError("a constant is needed here", node.position)
        return value


class Matcher(Evaluator):
    """Evaluates a pattern, whose names stand for unknowns."""

    relaxed = False  # whether ops take the other forms that their flags allow

    def __init__(self, vocabulary: Vocabulary, types: Mapping[Node, Type], facts: Facts, reals: bool, fast: bool):
        super().__init__(vocabulary, types, facts, reals)
        self.folds = False
        self.granted = FLAGS["fast"] if fast else 0
        self.leaves: list[Symbolic] = []
        self.repeats: list[Expr] = []  # a name that stands twice is one value
        self.unseen_flags: list[Expr] = []

    def match(self, node: Node) -> Symbolic:
        if node.kind is Kind.TYPED:
            return self.match(node.parts[0])
        if node.kind is Kind.NAMED:
            value = self.match(node.parts[0])
            if value.operands:
                # A pattern passes over flags, and the name stands for the op with them, which may be poison.
                self.unseen_flags.append(self.facts.fresh(z3.BoolSort()))
                poison = either(value.term.poison, self.unseen_flags[-1])
                value = replace(value, term=Term(value.term.value, poison), name=node.text)
            if self.names.setdefault(node.text, value) is not value:
                self.repeats += [a == b for a, b in zip(self.names[node.text].term, value.term, strict=True)]
            return value
        if node.kind is Kind.OP:
            head, flags = self.vocabulary.head(node)
            operands = [self.match(part) for part in node.parts]
            takes_flags = any(isinstance(each.type, FloatType) for each in operands) and "fpto" not in head
            value = self.op(node, head, flags | self.granted * takes_flags, operands)
            return with_other_forms(self.facts, value) if self.relaxed else value
        if node.kind is Kind.VARIABLE and node.text not in self.names:
            return self.leaf(node)
        return self.as_value(node, self.value(node), None)

    def find(self, pattern: Node, is_exact: bool) -> None:
        """A pattern after a comma, which names another value that is made of matched ones."""
        inner = [*pattern.inner.walk()] if pattern.kind is Kind.NAMED and pattern.text not in self.names else []
        if not inner or any(
            n.kind is Kind.NAMED or (n.kind is Kind.VARIABLE and n.text not in self.names) for n in inner
        ):
            raise Unmodelled("Z3 has a model of a second pattern only if it gives a new name to ops on matched values")
        try:
            value = self.as_value(pattern, self.value(pattern.inner), None)
        except InputError:
            raise Unmodelled("Z3 has no model of the types in its second pattern") from None
        if not is_exact:
            self.unseen_flags.append(self.facts.fresh(z3.BoolSort()))
            value = replace(value, term=Term(value.term.value, either(value.term.poison, self.unseen_flags[-1])))
        self.names[pattern.text] = replace(value, name=pattern.text)

    def leaf(self, node: Node) -> Symbolic:
        type_, is_constant = self.types[node], node.is_constant_name
        name = f"any{len(self.leaves)}" if node.text == "_" else node.text
        poison = FALSE if is_constant else z3.Bool(f"{name} is poison")
        value = Symbolic(Term(z3.Const(name, sort_of(type_, self.reals)), poison), type_, is_constant, name=name)
        if type_ in DIGITS:
            self.facts.contracts.append(rounded(value.term.value, type_) == value.term.value)
        self.leaves.append(value)
        if node.text != "_":
            self.names[name] = value
        return value
