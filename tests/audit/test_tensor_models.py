"""The prover's meaning of an op is the interpreter's, and it refuses no op that the verifier accepts.

Each case is a path of the prover for a pattern, at random numbers, written as a program by the optimizer's own forms.
"""

from collections import Counter
from itertools import islice
from math import prod
from random import Random

import pytest
import z3

from eqopt.audit.prove.tensors import elements, logic
from eqopt.audit.prove.tensors.build import Builder
from eqopt.audit.prove.tensors.evaluate import SymbolicEvaluator
from eqopt.audit.prove.tensors.match import Matcher
from eqopt.audit.prove.tensors.named import empty_context
from eqopt.audit.prove.tensors.ops import MODELS
from eqopt.audit.prove.tensors.ops.model import Call
from eqopt.audit.prove.tensors.programs import Writer
from eqopt.audit.prove.tensors.prove import Gap
from eqopt.audit.prove.tensors.world import Bounds, World
from eqopt.audit.prove.values.shapes.paths import Path
from eqopt.audit.prove.values.solve import Answer, check
from eqopt.audit.prove.values.symbols import Inapplicable
from eqopt.audit.semantics.interpreter import Ending, Inputs, Interpreter
from eqopt.egraph.terms import shaped
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.ir.types import INDEX, IntegerType, VectorType
from eqopt.frontend.semantics.meaning import POISON
from eqopt.frontend.semantics.meaning.lanes import points
from eqopt.rules.catalogue import Catalogue
from eqopt.rules.eval.evaluate import Mismatch
from eqopt.rules.primitives import NoAnswer
from eqopt.rules.shaped import FORMS

I8 = IntegerType(8)
# tests/audit/test_lane_models.py has the other vector ops. A matched body and a list of sizes are unknown to a model.
OPS = [
    name
    for name, model in MODELS.items()
    if not model.meaning.__module__.endswith(".lanes") and name not in ("tensor.generate", "tensor.reshape")
]
STRUCTURED = [f"linalg.{name}" for name in ("fill", "transpose", "broadcast", "sub", "matvec", "conv_1d")]
NESTED = [
    "tensor.collapse_shape(tensor.expand_shape(_))",
    "tensor.expand_shape(tensor.collapse_shape(_))",
    "vector.shape_cast(vector.from_elements(_...))",
]


class RandomPath(Path):
    def __init__(self, random):
        super().__init__([])
        self.random = random

    def choose(self, options):
        if not options:
            raise Inapplicable
        return self.random.choice(options)


class ConstantWriter(Writer):
    def argument(self, leaf, type_):
        sizes = getattr(type_, "shape", ())
        if getattr(type_, "element", type_) != I8:  # a named op has a body of its own on i1
            raise Inapplicable
        if not prod(sizes):
            return shaped.op(self.terms, "tensor.empty", type_, ())
        bits, tensor = [self.random.randrange(256) for _ in range(prod(sizes))], self.meaning.tensor(leaf)
        for point, each in zip(points(sizes), bits, strict=True):
            self.world.fact(elements.same(tensor.at(point), elements.Element(z3.BitVecVal(each, 8))))
        return self.terms.constant(bits, type_)


def wished(solver, wishes):
    """A model with as many of the wishes as fit, in their order."""
    for wish in wishes:
        solver.push()
        solver.add(logic.term(wish))
        if solver.check() != z3.sat:
            solver.pop()
    return solver.model() if solver.check() == z3.sat else None


def instance(catalogue, random, valid):
    """A writer for a random match, and what the prover says of its definedness."""
    builder = Builder(world := World(RandomPath(random), Bounds(random.choice([2, 2, 3]), 4), [I8]))
    evaluator = SymbolicEvaluator(empty_context(), catalogue.vocabulary, builder)
    op = Matcher(evaluator).root(catalogue.user_rules[0].patterns[0])
    meaning, is_static = builder.meaning, random.random() < 0.5
    tensors = [meaning.tensor(each) for each in (*op.kids, op)]
    needs, numbers = logic.both(*[each.needs() for each in tensors]), list(map(meaning.number, world.indices))
    for value in [each for each in meaning.top.tensors if each.head == "leaf"]:
        for index in world.shape(value) if not value.is_index else [value]:
            is_fixed = is_static or random.random() < 0.3
            world.fact(world.is_static(index) is True or logic.equal(world.is_static(index), is_fixed))
    for index in world.indices:
        world.fact(logic.negate(meaning.scalar(index, meaning.top)[0].poison))
    solver = z3.SimpleSolver()
    solver.set(rlimit=200_000)
    solver.add(*world.path.conditions, *[logic.inside([each + 2], [7]) for each in world.sizes + numbers])
    wishes = [logic.equal(each, random.choice([0, 1, 2, 2, 3])) for each in world.sizes]
    wishes += [logic.equal(each, random.choice([-1, 0, 1, 1, 2, 2])) for each in numbers]
    random.shuffle(wishes)
    wishes.insert(random.choice([0, 0, len(wishes) // 2, len(wishes)]), logic.both(needs, *valid))
    if (model := wished(solver, wishes)) is None:
        raise Inapplicable
    world.fact(logic.both(*[each == model.eval(each, True) for each in world.sizes + numbers]))
    world.fact(logic.both(*[x == model.eval(x, True) for key, x in world.memo.items() if is_open_static(key, x)]))
    return ConstantWriter(Gap("", builder, op, []), catalogue.vocabulary, model, random), needs, is_static


def is_open_static(key, condition):
    return isinstance(key, tuple) and key[0] == "static" and not isinstance(condition, bool)


def is_true(world, condition):
    return check(z3.And(*world.path.conditions, logic.term(logic.negate(condition))), 2) == Answer()


def computed(writer, tensor, point):
    """A fold is run step by step."""
    found, folds = tensor.at(point), writer.meaning.folds
    if writer.gap.match in writer.meaning.nests and folds and folds[-1].result.value.eq(found.value):
        fold, found = folds[-1], folds[-1].start
        for iteration in points(list(map(writer.number, fold.extents))):
            found = fold.step(iteration, found)
    return found


@pytest.mark.parametrize("pattern", [f"{name}(_...)" for name in OPS + STRUCTURED] + NESTED)
def test_the_meaning_of_an_op_is_that_of_the_interpreter(pattern, monkeypatch):
    catalogue, random = Catalogue([Source("test.rules", f"rule r {{ match op @ {pattern} refine op }}")]), Random(0)
    valid, seen = [], Counter()
    monkeypatch.setattr(Call, "valid", lambda call, condition: valid.append(condition) if call.is_new else None)

    def cases():
        for _ in range(300):
            valid.clear()
            try:
                writer, needs, is_static = instance(catalogue, random, valid)
                yield writer, needs, is_static, writer.module()
            except (Inapplicable, NoAnswer, Mismatch, InputError):
                continue

    for writer, needs, is_static, module in islice(cases(), 16):
        world, tensor = writer.world, writer.meaning.tensor(writer.gap.match)
        if not all(map(writer.holds, valid)):
            assert not is_static, module  # else `shape` may hold what the type leaves out
            continue
        boxes = [(each, points(list(map(writer.number, each.extents)))) for each in tensor.everywhere()]
        is_defined = writer.holds(needs) and all(writer.holds(each.at(point)) for each, box in boxes for point in box)
        behaviour = Interpreter(module).run("test", Inputs())
        assert (behaviour.ending is not Ending.UNDEFINED) == is_defined, module
        seen[is_defined] += 1
        if not is_defined:
            continue
        type_, contents = writer.term(writer.gap.match).type, behaviour.results[0].contents
        places = points(list(map(writer.number, tensor.sizes)))
        for point, bits in zip(places, contents[0] if isinstance(type_, VectorType) else contents, strict=True):
            found = computed(writer, tensor, point)
            value = found.value if bits is POISON else bits if type_ == INDEX else z3.BitVecVal(bits, 8)
            assert is_true(world, elements.same(found, elements.Element(value, bits is POISON))), (module, point)
    assert seen[True] >= 5


def test_each_op_with_keywords_has_a_model():
    assert {name for name in FORMS if "maps" not in FORMS[name].fields} == set(MODELS)
