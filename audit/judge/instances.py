"""Programs written after a value rule's pattern, for rules that Z3 cannot model."""

from __future__ import annotations

from collections.abc import Mapping
from random import Random

from eqopt.audit.fuzz.constants import constant_op, some_bits
from eqopt.audit.prove.values.coverage import Coverage
from eqopt.audit.prove.values.programs import module_of, plain_op
from eqopt.audit.prove.values.symbolic import node_types
from eqopt.egraph.terms.constants import literal_bits
from eqopt.frontend.ir.affine import AffineMap, Binary, Symbol
from eqopt.frontend.ir.attributes import AffineMapAttr
from eqopt.frontend.ir.ops import Block, Op, Value
from eqopt.frontend.ir.types import INDEX, Type
from eqopt.rules.language.inference import infer
from eqopt.rules.language.syntax import Kind, Node, Rule
from eqopt.rules.language.vocabulary import Vocabulary

_LEAVES = (Kind.VARIABLE, Kind.LITERAL, Kind.NAMED, Kind.TYPED)


class Instances:
    def __init__(self, rule: Rule, vocabulary: Vocabulary) -> None:
        self.pattern, self.vocabulary = rule.patterns[0], vocabulary
        self.types: list[dict[Node, Type]] = []
        if self.pattern.bare.kind is Kind.OP and all(map(self._is_plain, self.pattern.walk())):
            typing = infer(rule, vocabulary)
            for guarded in (True, False):  # the search for a guard's witness needs types that it rules out
                choices = Coverage(rule, typing, vocabulary, guarded=guarded).choices
                self.types += [node_types(typing, choice) for choice in choices]
        self.types = [types for types in self.types if self.pattern in types]

    def _is_plain(self, node: Node) -> bool:
        if node.kind is Kind.OP:
            return self.vocabulary.signature(self.vocabulary.head(node)[0]) is not None
        return node.kind in _LEAVES

    def make(self, random: Random, constants: Mapping[str, int] | None = None) -> Op:
        types, block, names = random.choice(self.types), Block(), dict[str, Value]()

        def write(node: Node) -> Value:
            if node.kind is Kind.VARIABLE and node.text in names:
                return names[node.text]
            parts, type_ = [write(part) for part in node.parts], types[node]
            if node.kind is Kind.OP:
                op, value = _op(*self.vocabulary.head(node), parts, type_)
                block.ops.append(op)
            elif node.kind is Kind.LITERAL or node.is_constant_name:
                bits = some_bits(type_, random) if node.is_constant_name else literal_bits(node.text, type_)
                block.ops.append(constant_op((constants or {}).get(node.text, bits or 0), type_))
                value = block.ops[-1].results[0]
            elif node.kind is Kind.VARIABLE:
                block.arguments.append(value := Value(type_, None, block))
            else:
                value = parts[0]
            if node.kind in (Kind.VARIABLE, Kind.NAMED) and node.text != "_":
                names[node.text] = value
            return value

        return module_of(block, write(self.pattern))


def _op(head: str, flags: int, operands: list[Value], type_: Type) -> tuple[Op, Value]:
    if not head.startswith("affine."):
        return plain_op(head, flags, operands, type_)
    expression = Binary(head.removeprefix("affine.").replace("mul", "*"), Symbol(0), Symbol(1))
    op = Op("affine.apply", operands, [INDEX], {"map": AffineMapAttr(AffineMap(0, 2, (expression,)))})
    return op, op.results[0]
