"""The prover's models of vector ops accept each op that a rule can make, and mean what the interpreter does."""

from collections import Counter
from math import prod
from random import Random

import pytest
import z3

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.elements import Element, Elements
from eqopt.audit.prove.tensors.named import empty_context
from eqopt.audit.prove.tensors.ops import MODELS
from eqopt.audit.prove.tensors.ops.model import Call
from eqopt.audit.prove.tensors.tensor import Tensor
from eqopt.audit.prove.tensors.values import ANY_CONTAINER
from eqopt.audit.prove.tensors.world import Bounds, World, type_variable
from eqopt.audit.prove.values.programs import module_of
from eqopt.audit.prove.values.shapes.paths import paths
from eqopt.audit.semantics.interpreter import Ending, Inputs, Interpreter
from eqopt.audit.semantics.smt import terms as smt
from eqopt.egraph.terms import BasicBlock, BlockList, Do, OpShape, shaped
from eqopt.extract.elaborate.elaborator import elaborate
from eqopt.frontend.ir.types import F32, INDEX, IntegerType, TensorType, VectorType, element_of
from eqopt.frontend.semantics.meaning import POISON
from eqopt.frontend.semantics.meaning.lanes import lane_at, points
from eqopt.rules.primitives import NoAnswer
from eqopt.rules.shaped import FORMS

I8 = IntegerType(8)
FLOATS = (0, 0x80000000, 0x3F800000, 0xC0400000)  # 0.0, -0.0, 1.0 and -3.0
COMBINERS = {
    I8: ("addi", "muli", "andi", "ori", "xori", "minsi", "minui", "maxsi", "maxui"),
    F32: ("addf", "addf", "mulf", "minimumf", "maximumf"),
}


def numbers(random, count, low, high):
    return tuple(random.randint(low, high) for _ in range(count))


def draw(name, random):
    """The types of the operands, and the keywords. Many are not valid."""
    rank = random.randint(0, 2)
    sizes, others, offsets = numbers(random, rank, 1, 3), numbers(random, rank, 1, 2), numbers(random, rank, -1, 2)
    vector, element = VectorType(sizes, I8), random.choice([I8, F32])
    mask = {"shape": sizes, "bounds": numbers(random, max(rank, 1), -1, 3)}
    moved = numbers(random, random.randint(0, 2), 1, 2)
    along, in_bounds = numbers(random, len(moved), -1, 1), numbers(random, len(moved), 0, 1)
    transfer = {"offsets": offsets, "along": along, "in_bounds": in_bounds}
    return {
        "bitcast": ([vector], {"shape": sizes}),
        "constant_mask": ([], mask),
        "create_mask": ([], mask),
        "extract_strided_slice": ([vector], {"offsets": offsets, "shape": others}),
        "insert_strided_slice": ([VectorType(others[random.randint(0, 1) :], I8), vector], {"offsets": offsets}),
        "interleave": ([vector, vector], {}),
        "reduction": (
            [VectorType((1,) * random.randint(0, 1), element), *[element] * random.randint(0, 1)],
            {"combiner": f"arith.{random.choice(COMBINERS[element])}"},
        ),
        "shuffle": ([vector, VectorType(others[:1] + sizes[1:], I8)], {"mask": numbers(random, 3, -1, 3)}),
        "step": ([], {"shape": sizes}),
        "to_elements": ([vector], {"lane": random.randrange(prod(sizes))}),
        "transfer_read": ([TensorType(sizes, I8), I8], {**transfer, "shape": moved}),
        "transfer_write": ([VectorType(moved, I8), TensorType(sizes, I8)], transfer),
    }[name.removeprefix("vector.")]


def constant(terms, type_, random):
    count = prod(getattr(type_, "shape", ()))
    return terms.constant(
        [random.choice(FLOATS if element_of(type_) == F32 else range(256)) for _ in range(count)], type_
    )


def made(context, name, operands, fields):
    terms, form = context.terms, FORMS[name]
    if name == "vector.to_elements":
        record = OpShape(name, (), (), (I8,) * prod(operands[0].type.shape), fields["lane"])
        return terms.op(name, I8, shaped.attributes(terms, record), *operands)
    given = {key: terms.indices(each) if form.fields[key] == "sizes" else each for key, each in fields.items()}
    return form.make(context, tuple(operands), given)


def interpreted(terms, op):
    """Its elements, or None if it is undefined."""
    exit_ = terms.new(Do, "func.return", tag=terms.untagged, operands=[op], regions=terms.nil, results=())
    code = terms.new(BasicBlock, label=terms.untagged, parameters=(), body=terms.sequence([exit_]))
    (block,) = elaborate(terms, terms.new(BlockList, blocks=terms.sequence([code])), {}, affine_scope=True).blocks
    module = module_of(block, block.ops.pop().operands[0])
    behaviour = Interpreter(module).run(module.regions[0].blocks[0].ops[0].properties["sym_name"].value, Inputs())
    if behaviour.ending is Ending.UNDEFINED:
        return None
    found = behaviour.results[0].contents
    return list(found[0] if isinstance(op.type, VectorType) else found)


def formula(bits, type_):
    return bits if type_ == INDEX else smt.constant(bits, type_).value


def tensor(operand):
    sizes, type_ = shaped.dimensions(operand), element_of(operand.type)
    lanes = [formula(operand.bits[k % len(operand.bits)], type_) for k in range(prod(sizes))]
    return Tensor(sizes, lambda point: Element(logic.chosen(lane_at(point, sizes), lanes, lanes[0])))


def modelled(world, op, operands, fields):
    element = type_variable(element_of(op.type))
    value = world.value(op.head, [world.leaf(ANY_CONTAINER, element)], world.scalar, element)
    value.is_matched = True
    call = Call(world, Elements(world), value, is_new=True)
    result = MODELS[op.head].meaning(call, *map(tensor, operands), **fields)
    assert result.sizes == shaped.dimensions(op)
    return [result.at(point) for point in points(result.sizes)] if logic.both(*call.conditions) else None


def holds(world, condition):
    """Given the model's lemmas."""
    if not world.path.conditions:
        return z3.is_true(z3.simplify(logic.term(condition)))
    return z3.SimpleSolver().check(*world.path.conditions, logic.term(logic.negate(condition))) == z3.unsat


@pytest.mark.parametrize(
    "name", [name for name, model in MODELS.items() if model.meaning.__module__.endswith(".lanes")]
)
def test_a_model_agrees_with_the_interpreter(name):
    random, context, seen = Random(0), empty_context(), Counter()
    for _ in range(400 if "transfer" in name else 120):
        types, fields = draw(name, random)
        operands = [constant(context.terms, type_, random) for type_ in types]
        try:
            op = made(context, name, operands, fields)
        except NoAnswer:
            continue
        world = World(next(paths()), Bounds(2, 2), [I8, F32])
        expected, found = interpreted(context.terms, op), modelled(world, op, operands, fields)
        assert (expected is None) == (found is None), (types, fields)
        for bits, element in zip(expected or (), found or (), strict=True):
            assert holds(world, element.poison) == (bits is POISON), (types, fields)
            assert bits is POISON or holds(world, logic.equal(element.value, formula(bits, element_of(op.type)))), (
                types,
                fields,
            )
        seen[expected is None] += 1
    assert seen[False] >= 10
    assert seen[True] or "transfer" not in name
