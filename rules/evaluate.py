"""The values of a rule's expressions, for one match."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence

from eqopt.egraph import constants, heads, linear
from eqopt.egraph.describe import describe
from eqopt.egraph.terms import UNIT, Term, signed
from eqopt.frontend.errors import InputError
from eqopt.frontend.floats import to_float
from eqopt.frontend.types import I1, INDEX, FloatType, Type, element_of, with_element
from eqopt.rules.allowance import Allowance
from eqopt.rules.functions import FUNCTIONS, Context, No, NoAnswer, Result
from eqopt.rules.functions.registry import PastLimit
from eqopt.rules.inference import ARITHMETIC, COMPARISONS, LOGIC
from eqopt.rules.signatures import INTEGER, family_of
from eqopt.rules.syntax import Kind, Node
from eqopt.rules.vocabulary import PSEUDO_OPS, Vocabulary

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
MOST_SHIFT = 1 << 16
MOST_BITS = 14_000  # of a count; Python does not spell out much longer numbers


class Mismatch(Exception):
    """The types of this match do not fit the rule."""


class Evaluator:
    """`seen` keeps each node's last value, from which the holes are filled."""

    def __init__(self, context: Context, vocabulary: Vocabulary, types: Mapping[Node, Type], affine: bool) -> None:
        self.context = context
        self.terms = context.terms
        self.vocabulary = vocabulary
        self.types = types
        self.affine = affine  # whether arithmetic on indices is affine, and so never overflows
        self.names: dict[str, Result] = {}
        self.seen: dict[Node, Result] = {}
        self.symbolic = False  # whether comparisons are formulas for a solver
        self.allowance: Allowance | None = None

    def value(self, node: Node) -> Result:
        result = self._value(node)
        if not isinstance(result, Term) and node in self.types:
            result = self.as_term(node, result, self.types[node])
        if self.allowance:
            self.allowance.spend(1 + len(result) if isinstance(result, tuple) else 1)
        self.seen[node] = result
        return result

    def _value(self, node: Node) -> Result:
        kind, name = node.kind, node.text
        if kind is Kind.VARIABLE:
            if name[-1] == "'":
                counter = self.term(node, self.names[name[:-1]])
                return self.terms.op("primed", counter.type, counter)
            return self.names[name]
        if kind is Kind.LITERAL:
            return int(name) if name.lstrip("-").isdigit() else name
        if kind is Kind.LIST:
            return self.items(node.parts)
        if kind is Kind.TYPED:
            return self.value(node.parts[0])
        if kind is Kind.OP or name in PSEUDO_OPS:
            return self.op(node, *self.vocabulary.head(node), self.items(node.parts))
        if kind is not Kind.CALL:
            return self.code(node)
        if name in LOGIC and not self.symbolic:
            first = self.truth(node.parts[0])
            if name == "not":
                return not first
            return self.truth(node.parts[1]) if bool(first) == (name == "and") else first
        if name in (*ARITHMETIC, *COMPARISONS, *LOGIC):
            operands = [self.value(part) for part in node.parts]
            return self.compare(node, *operands) if name in COMPARISONS else self.compute(node, operands)
        return self.call(node)

    def code(self, node: Node) -> Term:
        raise InputError("statements cannot stand here", node.position)

    def items(self, parts: Sequence[Node]) -> tuple[Result, ...]:
        found: list[Result] = []
        for part in parts:
            found += self.listed(part.parts[0]) if part.kind is Kind.SPREAD else [self.value(part)]
        return tuple(found)

    def listed(self, node: Node) -> tuple[Result, ...]:
        result = self.value(node)
        if not isinstance(result, tuple):
            raise InputError("a list is needed here", node.position)
        return result

    def truth(self, node: Node) -> bool | No:
        result = self.value(node)
        if isinstance(result, Term) and result.kind == "Const" and element_of(result.type) == I1:
            return result.bits == (1,)
        if result in ("true", "false"):
            return bool(result == "true")
        if not isinstance(result, bool | No):
            raise InputError("this is no condition on constants; to ask of other values, use `always`", node.position)
        return result

    def term(self, node: Node, result: Result) -> Term:
        if not isinstance(result, Term) or result.sort != "Val":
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

    def op(self, node: Node, head: str, flags: int, given: Sequence[Result]) -> Term:
        """An op on constants alone is evaluated."""
        terms, signature = self.terms, self.vocabulary.signature(head)
        usual = next((each.type for each in reversed(given) if isinstance(each, Term)), None)
        if head.startswith("affine.") or (head == "range" and usual is None):
            usual = INDEX
        operands = [self.as_term(node, each, usual) for each in given]
        if head in PSEUDO_OPS:
            return terms.op(head, UNIT, *operands)
        if head.startswith("affine.") and operands and all(operand.type == INDEX for operand in operands):
            return linear.rebuild(terms, terms.op(head, INDEX, *operands), operands)
        type_ = self.types.get(node)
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
        if operands and all(each.kind == "Const" for each in operands) and head not in self.vocabulary.declarations:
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
        type_ = next((each.type for each in (left, right) if isinstance(each, Term) and each.sort == "Val"), None)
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
        return holds or No(lambda: f"the left side is {_shown(left)}, and the right side {_shown(right)}")

    def classes(self, result: Result) -> Result:
        if isinstance(result, tuple):
            return [self.classes(each) for each in result]
        return self.context.graph.find(result.plain) if isinstance(result, Term) else result

    def number(self, node: Node, result: Result) -> float:
        if isinstance(result, Term) and result.kind == "Const":
            element = element_of(result.type)
            return to_float(result.bits[0], element) if isinstance(element, FloatType) else signed(result) or 0
        if not isinstance(result, int):
            raise InputError("only constants have an order; to ask of other values, use `always`", node.position)
        return result

    def call(self, node: Node) -> Result:
        function = FUNCTIONS[node.text]
        arguments = []
        for position, part in enumerate(node.parts):
            kind, outer = function.kind(position), self.symbolic
            self.symbolic = outer or kind == "condition"
            try:
                arguments.append(self.argument(part, kind))
            finally:
                self.symbolic = outer
        return function.run(self.context, *arguments)

    def argument(self, node: Node, kind: str) -> Result:
        result = self.value(node)
        term = result if isinstance(result, Term) else None
        if kind == "count" and term is not None:
            result = signed(term)
        if kind == "condition":
            return self.as_term(node, result, I1)
        fits = {
            "count": isinstance(result, int),
            "list": isinstance(result, tuple),
            "range": term is not None and term.head == "range",
            "code": term is not None and term.sort in ("Stmt", "Seq"),
            "constant": term is not None and term.kind == "Const",
            "any": True,
        }.get(kind, term is not None and term.sort == "Val")
        if not fits:
            raise InputError(f"{'an' if kind[0] in 'ai' else 'a'} {kind} is needed here", node.position)
        return result


def _shown(result: Result) -> str:
    if isinstance(result, tuple):
        return f"[{', '.join(map(_shown, result))}]"
    return describe(result) if isinstance(result, Term) else str(result)
