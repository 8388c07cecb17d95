"""Print-then-parse on generated IR, and mangled text giving only located errors."""

import re
from pathlib import Path
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from eqopt.frontend.errors import Source
from eqopt.frontend.ir import attributes as a
from eqopt.frontend.ir import types as t
from eqopt.frontend.ir.affine import AffineMap, Binary, Dim, Symbol
from eqopt.frontend.ir.floats import FLOAT_TYPES
from eqopt.frontend.ir.literals import integer_of_bits
from eqopt.frontend.ir.ops import Block, Op, Region
from eqopt.frontend.syntax.attribute_parser import parse_attribute, parse_type
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module
from support.parsing import check_any_text


def tuples(item, **sizes):
    return st.lists(item, **({"max_size": 3} | sizes)).map(tuple)


integer_types = st.builds(t.IntegerType, st.integers(0, 130), st.sampled_from(["i", "si", "ui"])) | st.just(t.INDEX)
float_types = st.sampled_from(list(FLOAT_TYPES.values()))
scalars = integer_types | float_types
shapes = st.none() | tuples(st.none() | st.integers(0, 99))
types = st.recursive(
    scalars
    | st.builds(t.ComplexType, float_types)
    | st.builds(t.VectorType, tuples(st.integers(1, 9)), scalars, st.just(()))
    | st.builds(t.TensorType, shapes, scalars, st.none())
    | st.builds(t.MemRefType, shapes, scalars, st.none(), st.none()),
    lambda inner: st.builds(t.FunctionType, tuples(inner), tuples(inner)),
    max_leaves=5,
)


@st.composite
def numbers(draw):
    type_ = draw(scalars)
    bits = draw(st.integers(0, (1 << type_.width) - 1))
    if isinstance(type_, t.FloatType):
        return a.FloatAttr(bits, type_)
    return a.IntegerAttr(integer_of_bits(bits, type_), type_)


@st.composite
def tables(draw):
    type_, rows, columns = draw(scalars), draw(st.integers(1, 3)), draw(st.integers(1, 3))
    bits = draw(tuples(st.integers(0, (1 << type_.width) - 1), min_size=rows * columns, max_size=rows * columns))
    return a.DenseAttr(bits[:1] if len(set(bits)) == 1 else bits, t.TensorType((rows, columns), type_))


names = st.text(min_size=1, max_size=5)
attributes = st.recursive(
    numbers()
    | tables()
    | st.builds(a.StringAttr, st.text())
    | st.builds(a.SymbolRefAttr, tuples(names, min_size=1))
    | st.builds(a.TypeAttr, types)
    | st.just(a.UnitAttr()),
    lambda inner: (
        st.builds(a.ArrayAttr, tuples(inner))
        | st.dictionaries(names, inner, max_size=3).map(lambda entries: a.DictAttr(tuple(sorted(entries.items()))))
    ),
    max_leaves=5,
)
factors = st.integers(-9, 9) | st.just(Symbol(0))
expressions = st.recursive(
    factors | st.builds(Dim, st.integers(0, 1)),
    lambda inner: (
        st.builds(Binary, st.just("+"), inner, inner)
        | st.builds(Binary, st.just("*"), inner, factors)
        | st.builds(Binary, st.sampled_from(["floordiv", "ceildiv", "mod"]), inner, st.integers(1, 9))
    ),
)


@given(types)
def test_types_come_back(type_):
    assert parse_type(str(type_)) == type_


@given(attributes)
def test_attributes_come_back(attribute):
    assert parse_attribute(str(attribute)) == attribute


def evaluate(expression, point):
    if not isinstance(expression, Binary):
        return point.get(expression, expression)
    x, y = evaluate(expression.left, point), evaluate(expression.right, point)
    if expression.kind in "+*":
        return x + y if expression.kind == "+" else x * y
    return {"floordiv": x // y, "ceildiv": -(-x // y), "mod": x % y}[expression.kind]


@given(expressions, tuples(st.integers(-50, 50), min_size=3))
@settings(max_examples=300)
def test_affine_expressions_keep_their_value(expression, values):
    point = dict(zip((Dim(0), Dim(1), Symbol(0)), values, strict=True))
    (again,) = parse_attribute(str(a.AffineMapAttr(AffineMap(2, 1, (expression,))))).map.results
    assert evaluate(again, point) == evaluate(expression, point)


wishes = st.sampled_from([None, "x", "x_1", "0", "1", "x#0", "x#1", "a b"])


@st.composite
def regions(draw, outer=(), depth=0):
    """Unknown ops in one block, which may use any value around them, defined before or after."""
    block = Block(draw(tuples(scalars)) if depth else ())
    block.ops = [Op("a.b", (), draw(tuples(scalars))) for _ in range(draw(st.integers(0, 3)))]
    own = [*block.arguments, *(value for op in block.ops for value in op.results)]
    for value in own:
        value.name = draw(wishes)
    visible = [*outer, *own]
    for op in block.ops:
        op.operands = list(draw(tuples(st.sampled_from(visible)))) if visible else []
        op.attributes = draw(st.dictionaries(names, numbers(), max_size=1))
        op.regions = list(draw(tuples(regions(visible, depth + 1), max_size=2))) if depth < 2 else []
    return Region([block])


def outline(module):
    ops = list(module.walk())
    values = [value for op in ops for value in op.results]
    values += [value for op in ops for region in op.regions for value in region.blocks[0].arguments]
    uses = [([values.index(value) for value in op.operands], op.attributes, len(op.regions)) for op in ops]
    return [value.type for value in values], uses


@given(regions())
@settings(max_examples=50)
def test_modules_come_back_whatever_their_values_are_called(region):
    module = Op("builtin.module", regions=[region])
    assert outline(parse(Source("test.mlir", print_module(module)))) == outline(module)


TEXTS = [path.read_text(encoding="utf-8") for path in sorted(Path(__file__).with_name("programs").glob("*.mlir"))]
TEXTS += [print_module(parse(Source("test.mlir", text)), generic=True) for text in TEXTS]
PIECES = [re.findall(r"[%^#@!]?[\w.]+\s*|\S\s*", text) for text in TEXTS]


def mangled(random):
    pieces = list(random.choice(PIECES))
    for _ in range(random.randint(1, 2)):
        at = random.randrange(len(pieces))
        alike = [piece for piece in pieces if piece[0] == pieces[at][0]]
        pieces[at : at + random.randint(0, 2)] = random.choice([[], [random.choice(alike)], [random.choice(pieces)]])
    return "".join(pieces)


# Plain seeds here and below: what Hypothesis draws also depends on which modules other tests have loaded.
def test_mangled_programs_give_located_errors():
    for seed in range(300):
        check_any_text(mangled(Random(seed)))


def damage(op, other, random):
    """Takes a part away from `op`, or gives it one of `other`'s."""
    if random.random() < 0.1:
        op.name = other.name
    elif random.random() < 0.3 and op.properties:
        name = random.choice(sorted(op.properties))
        del op.properties[name]
        if other.properties:
            op.properties[name] = other.properties.get(name) or random.choice(list(other.properties.values()))
    elif random.random() < 0.3 and op.results and other.results:
        random.choice(op.results).type = other.results[0].type
    else:
        blocks = [block for region in op.regions for block in region.blocks]
        lists = [op.operands, op.results, op.successors, op.regions, *(region.blocks for region in op.regions)]
        lists += [part for block in blocks for part in (block.ops, block.arguments)]
        part = random.choice([part for part in lists if part] or [op.operands])
        at = random.randrange(len(part) + 1)
        part[at : at + random.randint(0, 2)] = other.operands[:1] if part is op.operands else []


MODULES = [parse(Source("test.mlir", text)) for text in TEXTS[: len(TEXTS) // 2]]


def test_damaged_ops_give_located_errors():
    for random in map(Random, range(300)):
        module = random.choice(MODULES).clone()
        ops = list(module.walk())[1:]
        damage(random.choice(ops), random.choice(ops), random)
        check_any_text(print_module(module, generic=random.random() < 0.7))


@given(st.text() | st.text('%^#@!"\\(){}[]<>:=,-x0 \n'))
def test_noise_gives_located_errors(text):
    check_any_text(text)
