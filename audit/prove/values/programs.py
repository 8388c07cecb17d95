"""Symbolic values as IR, given the constants."""

from __future__ import annotations

from collections.abc import Callable

import z3

from eqopt.audit.fuzz.constants import constant_op
from eqopt.audit.fuzz.shrink.draft import Draft, blocks_of, is_scalar
from eqopt.audit.prove.elementwise import on_each_element
from eqopt.audit.prove.meanings import spelled_out
from eqopt.audit.prove.values.narrow_floats import read, sort_of
from eqopt.audit.prove.values.symbolic import Evaluator
from eqopt.audit.prove.values.symbols import Facts, Symbolic, Unmodelled
from eqopt.audit.semantics.layout import is_tensor
from eqopt.audit.semantics.smt.terms import Expr, Term
from eqopt.egraph.terms import heads
from eqopt.frontend.ir.attributes import StringAttr, TypeAttr
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import FunctionType, Type
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.rules.language.syntax import Rule, reached
from eqopt.rules.language.vocabulary import Vocabulary

NO_MEANING = "a declared op has no meaning at the types that it is used with"


def plain_op(head: str, flags: int, operands: list[Value], type_: Type) -> tuple[Op, Value]:
    name, properties, number = heads.split(head, flags)
    types = heads.result_types(name, operands[0].type) if name in heads.TWO_RESULTS else (type_,)
    op = Op(name, operands, types, dict(properties))
    return op, op.results[number]


def module_of(block: Block, result: Value) -> Op:
    """A module whose function @test runs the block and returns the value."""
    block.ops.append(Op("func.return", [result]))
    type_ = FunctionType(tuple(argument.type for argument in block.arguments), (result.type,))
    function = Op("func.func", (), (), {"sym_name": StringAttr("test"), "function_type": TypeAttr(type_)})
    function.regions.append(Region([block]))
    body = Block()
    body.ops.append(function)
    return Op("builtin.module", regions=[Region([body])])


def program(root: Symbolic, leaves: list[Symbolic], model: Expr) -> Op:
    """A function of the leaves that are not constants."""
    unknowns = [leaf for leaf in leaves if not leaf.is_constant]
    block = Block(leaf.type for leaf in unknowns)
    for argument, leaf in zip(block.arguments, unknowns, strict=True):
        argument.name = leaf.name
    return module_of(block, _writer(block.ops, dict(zip(unknowns, block.arguments, strict=True)), model)(root))


def _writer(ops: list[Op], values: dict[Symbolic, Value], model: Expr) -> Callable[[Symbolic], Value]:
    def write(value: Symbolic) -> Value:
        if value.arms:
            condition, then, otherwise = value.arms
            return write(then if z3.is_true(model.eval(condition, True)) else otherwise)
        if value not in values:
            if value.is_constant:
                bits = read(model, value.term, value.type)
                op = constant_op(bits if isinstance(bits, int) else 0, value.type)
                result = op.results[0]
            else:
                op, result = plain_op(value.head, value.flags, [write(each) for each in value.operands], value.type)
            ops.append(op)
            values[value], result.name = result, value.name or None
        return values[value]

    return write


def meaningless_ops(rule: Rule, vocabulary: Vocabulary) -> list[str]:
    """The declared ops without `means` that the rule matches or makes."""
    trees = [*rule.patterns, *(new for _, new in rule.changes)]
    declared = (vocabulary.declarations.get(node.text) for node in reached(trees))
    return [op.name for op in declared if op is not None and op.meaning is None]


def with_meanings(module: Op, vocabulary: Vocabulary) -> Op | None:
    """The module with each declared op spelled out. None if one has no meaning, so that nothing can be compared."""
    if not any(op.name in vocabulary.declarations for op in module.walk()):
        return module
    draft, solver = Draft(module.clone()), z3.Solver()
    solver.check()
    for op in [op for op in draft.ops if op.name in vocabulary.declarations]:
        if op.name in vocabulary.forms:
            if (found := spelled_out(op, vocabulary)) is None:
                return None
            draft.splice(op, found[0])
            draft.replace({op.results[0]: found[1]})
            continue
        declaration, types = vocabulary.declarations[op.name], [value.type for value in (*op.operands, *op.results)]
        fits = len(op.results) == 1 and len(op.operands) == len(declaration.parameters) and not blocks_of(op)
        elements = [type_.element if is_tensor(type_) else type_ for type_ in types]
        if declaration.meaning is None or not fits or not all(map(is_scalar, elements)):
            return None
        try:
            operands = [Symbolic(Term(z3.Const(str(k), sort_of(each))), each) for k, each in enumerate(elements[:-1])]
            meaning = Evaluator(vocabulary, {}, Facts()).meaning(declaration, operands, elements[-1])
        except (Unmodelled, NoMeaning):
            return None
        body = Block(elements[:-1])
        scalars = op.operands if elements == types else body.arguments
        result = _writer(body.ops, dict(zip(operands, scalars, strict=True)), solver.model())(meaning)
        ops = body.ops if elements == types else on_each_element(op.operands, types[-1], body, result)
        if ops is None:
            return None
        draft.splice(op, ops)
        draft.replace({op.results[0]: result if elements == types else ops[-1].results[0]})
    return draft.module
