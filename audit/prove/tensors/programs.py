"""Small programs from a failed proof. The optimizer and `verify` must show that the rule gets one wrong."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from random import Random
from typing import Any, NamedTuple

import z3

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.elements import flags_of, has_flag
from eqopt.audit.prove.tensors.named import empty_context
from eqopt.audit.prove.tensors.prove import Gap
from eqopt.audit.prove.tensors.structured import own_code
from eqopt.audit.prove.tensors.values import (
    BODY,
    CLASS,
    ELEMENT,
    LEAF,
    LITERAL,
    LOOP,
    POISON,
    SCALAR,
    SIZE,
    SUBSCRIPT,
    SUM,
    TENSOR,
    Flags,
    Opaque,
    OpenMap,
    TypeOf,
    Value,
    Word,
)
from eqopt.audit.prove.values.programs import module_of
from eqopt.audit.prove.values.shapes.paths import assert_all
from eqopt.audit.prove.values.solve import limited
from eqopt.audit.semantics.smt import terms as smt
from eqopt.audit.semantics.smt.terms import Expr
from eqopt.egraph.encode.program import Assumptions
from eqopt.egraph.terms import BasicBlock, BlockList, Do, Origin, Term, constants, heads, linear, shaped
from eqopt.extract.elaborate.elaborator import elaborate
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir.attributes import IntegerAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import (
    F32,
    I1,
    I64,
    INDEX,
    FloatType,
    IntegerType,
    TensorType,
    Type,
    VectorType,
    with_element,
)
from eqopt.frontend.semantics.verifier import verify
from eqopt.rules.eval.declared import program_for
from eqopt.rules.eval.evaluate import Evaluator, Mismatch
from eqopt.rules.language.declared import DeclaredForm
from eqopt.rules.language.inference import TypeVariable
from eqopt.rules.language.vocabulary import Vocabulary
from eqopt.rules.primitives import NoAnswer
from eqopt.rules.signatures import admits

MOST_SIZE = 24
_SECONDS = 0.1  # for each wish


class Style(NamedTuple):
    poison: float = 0  # the share of the tensors that hold it
    is_static: bool = True  # of the sizes and indices of which the path leaves that open
    numbers: tuple[int, ...] = ()  # indices that are constants in any case


_PLAIN = Style()


def programs(gap: Gap, vocabulary: Vocabulary, random: Random) -> Iterator[Op]:
    """First with static sizes where the gap allows, and then with dynamic ones. Later ones hold poison."""
    for is_static in (True, False):
        if (model := small_model(gap, is_static)) is not None:
            # A guard such as `stride == 1` holds only of a constant.
            for poison, numbers in product((0, 0.4), [()] if is_static else [(0, 1), ()]):
                with suppress(NoAnswer, Mismatch, InputError, LookupError):
                    yield Writer(gap, vocabulary, model, random, Style(poison, is_static, numbers)).module()


def small_model(gap: Gap, is_static: bool) -> Expr | None:
    world, meaning, solver = gap.builder.world, gap.builder.meaning, z3.SimpleSolver()
    numbers = [*world.sizes, *map(meaning.number, world.indices)]
    fixed = [each for key, each in world.memo.items() if isinstance(key, tuple) and key[0] == "static"]
    codes = [each for key, each in world.memo.items() if isinstance(key, tuple) and key[0] == "code"]

    def within(most: int) -> logic.Condition:
        return logic.both(*[logic.inside([logic.total(each, most)], [2 * most + 1]) for each in numbers])

    wishes = [
        within(4),
        within(8),
        *[each if is_static else logic.negate(each) for each in fixed],
        *[logic.at_most(0, each) for each in (*codes, *numbers)],
        *[logic.at_most(least, each) for least in (1, 2) for each in numbers],
    ]
    assert_all(solver, [*gap.formulas, *world.path.conditions, logic.term(within(MOST_SIZE))])
    model = limited(solver, 10 * _SECONDS).model
    for wish in wishes if model is not None else ():
        solver.push()
        assert_all(solver, [logic.term(wish)])
        if z3.is_true(model.eval(logic.term(wish), True)):
            continue
        if (better := limited(solver, _SECONDS).model) is None:
            solver.pop()
        model = model if better is None else better
    return model


class Writer:
    """Writes a match as terms, with the forms that the optimizer uses."""

    def __init__(self, gap: Gap, vocabulary: Vocabulary, model: Expr, random: Random, style: Style = _PLAIN) -> None:
        self.gap, self.vocabulary, self.model, self.random, self.style = gap, vocabulary, model, random, style
        self.world, self.meaning = gap.builder.world, gap.builder.meaning
        self.context = empty_context(program_for(vocabulary, empty_context().program.callees, Assumptions()))
        self.terms = self.context.terms
        self.parameters: dict[Value, Term] = {}
        self._terms: dict[Value, Term] = {}
        self._compounds: dict[int, Term] = {}
        self._extents: list[int] = []  # of the structured op that is being written

    def module(self) -> Op:
        terms, root = self.terms, self.term(self.gap.match)
        exit_ = terms.new(Do, "func.return", tag=terms.untagged, operands=[root], regions=terms.nil, results=())
        given = self.parameters.values()
        code = terms.new(BasicBlock, label=terms.untagged, parameters=given, body=terms.sequence([exit_]))
        (block,) = elaborate(terms, terms.new(BlockList, blocks=terms.sequence([code])), {}, affine_scope=True).blocks
        verify(module := module_of(block, block.ops.pop().operands[0]))
        return module

    def holds(self, condition: logic.Condition) -> bool:
        return bool(z3.is_true(self.model.eval(logic.term(condition), True)))

    def number(self, number: logic.Number) -> int:
        return int(self.model.eval(logic.term(number), True).as_long())

    def type(self, variable: TypeVariable) -> Type:
        variable = variable.find()
        usual = [*self.world.types, IntegerType(32), F32, I1]
        return variable.element or next((each for each in usual if admits(variable.family, each)), F32)

    def term(self, value: Value) -> Term:
        if value not in self._terms:
            self._terms[value] = self._term(value)
        return self._terms[value]

    def _term(self, value: Value) -> Term:
        terms, head, type_ = self.terms, value.head, self.type(value.element)
        if head == LEAF:
            return self._leaf(value)
        if head in (ELEMENT, LOOP):
            return terms.op(head, type_, flags=value.data)
        if head in (BODY, SUBSCRIPT):
            return self._body(value) if head == BODY else self._subscript(value)
        if head == LITERAL:
            return self._constant(value.data, self._type_of(value, is_static=True))
        kids = tuple(map(self.term, value.kids))
        if head in (CLASS, SIZE):
            return kids[0] if head == CLASS else shaped.sizes(terms, kids[0])[value.data[0]]
        if head == SUM:
            return linear.total(terms, zip(kids, value.data, strict=False), value.data[-1])
        if head.startswith("affine."):
            return linear.rebuild(terms, terms.op(head, INDEX, *kids), kids)
        if head in self.vocabulary.forms:
            return self._shaped(value, kids)
        flags = flags_of(head) if isinstance(value.data, Flags) else []
        bits = sum(heads.FLAGS[flag] for flag in flags if self.holds(has_flag(value, flag)))
        return terms.op(head, with_element(kids[-1].type, type_), *kids, flags=bits)

    def _constant(self, text: str, type_: Type) -> Term:
        if text == POISON:
            return self.terms.op("ub.poison", type_)
        if (found := constants.literal(self.terms, text, type_)) is None:
            raise Mismatch
        return found

    def _type_of(self, value: Value, is_static: bool) -> Type:
        containers, element = value.layout.containers, self.type(value.element)
        if SCALAR in containers:
            return element
        sizes = tuple(map(self.number, self.meaning.tensor(value).sizes))
        if TENSOR not in containers:
            return VectorType(sizes, element)
        fixed = [is_static or self._is_static(each) for each in self.world.shape(value)]
        return TensorType(tuple(size if keep else None for size, keep in zip(sizes, fixed, strict=True)), element)

    def _is_static(self, index: Value) -> bool:
        return self.holds(self.world.memo.get(("static", index), self.style.is_static))

    def _leaf(self, leaf: Value) -> Term:
        terms, world = self.terms, self.world
        pairs = [pair for is_equal, *pair in world.equations if self.holds(is_equal) and leaf in pair]
        others = [x for pair in pairs for x in pair if x.head == LITERAL or (x.head == LEAF and x.number < leaf.number)]
        if other := world.aliases.get(leaf) or next(iter(others), None):
            return self.term(other)
        whole, wanted = self._type_of(leaf, True), self._type_of(leaf, False)
        if whole == INDEX:  # a sum is no constant to a rule on tensors
            constant = terms.index(number := self.number(self.meaning.number(leaf)))
            is_constant = self._is_static(leaf) or number in self.style.numbers
            return constant if is_constant else terms.op("arith.addi", INDEX, constant, terms.index(0))
        if SCALAR in leaf.layout.containers and leaf in self.gap.constants:
            element = self.meaning.scalar(leaf, self.meaning.top)[0]
            bits = smt.read(self.model, smt.Term(element.value), whole) if world.types else self.random.randrange(1, 4)
            return terms.constant((bits if isinstance(bits, int) else 0,), whole)
        if (scalar := world.uniform.get(leaf)) is not None:
            if leaf in self.gap.constants or self.term(scalar).kind == "Const":
                found = terms.constant(self.term(scalar).bits, whole)
            else:
                name = "tensor.splat" if isinstance(whole, TensorType) else "vector.broadcast"
                found = shaped.op(terms, name, whole, [self.term(scalar)])
        elif isinstance(whole, TensorType) and self.random.random() < self.style.poison:
            found = shaped.op(terms, "tensor.empty", whole, ())
        else:
            found = self.argument(leaf, whole)
        return found if whole == wanted else shaped.op(terms, "tensor.cast", wanted, [found])

    def argument(self, leaf: Value, type_: Type) -> Term:
        self.parameters[leaf] = self.terms.name(type_, Origin(is_argument=True))
        return self.parameters[leaf]

    def _body(self, body: Value) -> Term:
        """It mixes all that it may use, and divides by 0 if it may trap."""
        terms, unknown, type_ = self.terms, body.data, self.type(body.element)
        if unknown.definition is not None:
            return self.term(unknown.definition)
        letter, found = "f" if isinstance(type_, FloatType) else "i", self._constant("1", type_)
        for k, part in enumerate(map(self.term, body.kids)):
            if part.type == INDEX and isinstance(type_, IntegerType):
                part = terms.op("arith.index_cast", type_, part)
            if part.type == type_ and self.holds(unknown.uses.get(k, True)):
                scaled = terms.op(f"arith.mul{letter}", type_, found, self._constant("3", type_))
                found = terms.op(f"arith.add{letter}", type_, scaled, part)
        if unknown.is_safe is not False and not self.holds(unknown.is_safe) and letter == "i":
            return terms.op("arith.divui", type_, found, self._constant("0", type_))
        return found

    def _subscript(self, subscript: Value) -> Term:
        terms, code = self.terms, self.number(own_code(self.world, subscript))
        if code >= 0:
            return shaped.index(terms, code)
        if known := [other for is_equal, other in subscript.data.equations if self.holds(is_equal)]:
            return self.term(known[0])
        loops = [(shaped.index(terms, k), extent) for k, extent in enumerate(self._extents)]
        options = [terms.index(0), *[linear.total(terms, [(loop, -1)], extent - 1) for loop, extent in loops]]
        return self._compounds.setdefault(code, self.random.choice(options))

    def _shaped(self, op: Value, operands: tuple[Term, ...]) -> Term:
        form = self.vocabulary.forms[op.head]
        if op in self.meaning.nests:
            self._extents = list(map(self.number, self.meaning.nests[op].extents))
        fields = {name: self._field(each) for name, each in op.fields.items()}
        if not isinstance(form, DeclaredForm):
            return form.make(self.context, operands, {"element": self.type(op.element), **fields})
        evaluator = Evaluator(self.context, self.vocabulary, {}, affine=True)
        meaning = None if "shape" in fields else evaluator.meaning(form, operands, fields)
        return form.make(self.context, operands, {"type": meaning.type, **fields} if meaning else fields)

    def _field(self, given: Any) -> Any:
        given = self.world.subscripts(given) if isinstance(given, OpenMap) else given
        if isinstance(given, tuple):
            return tuple(map(self._field, given))
        if isinstance(given, Word):
            return next(word for word in given.choices if self.holds(given.is_(word)))
        if isinstance(given, Opaque):
            return IntegerAttr(self.number(given.identity), I64)
        if isinstance(given, TypeOf):
            return self.type(given.element)
        return self.term(given) if isinstance(given, Value) else given
