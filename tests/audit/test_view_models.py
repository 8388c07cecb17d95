"""The proofs' model of each view op, held against the definition that the interpreter runs."""

from random import Random

import pytest
import z3

from eqopt.audit.prove.values.shapes import views
from eqopt.audit.prove.values.shapes.lists import Size
from eqopt.audit.semantics import memrefs
from eqopt.audit.semantics.engine import View
from eqopt.frontend.errors import Source
from eqopt.frontend.ir.attributes import mixed
from eqopt.frontend.text.parser import parse

OPEN = "memref<?x?xi8, strided<[?, ?], offset: ?>>"
LINE = "memref<?xi8, strided<[?], offset: ?>>"
OPS = [
    (f"memref.cast %m : {OPEN} to memref<2x?xi8>", None),
    (f"memref.cast %m : {OPEN} to memref<?x?xi8, strided<[?, 1], offset: ?>>", None),
    (f"memref.cast %m : {OPEN} to memref<*xi8>", None),
    (f"memref.subview %m[%a, 0] [%b, %c] [1, %d] : {OPEN} to {OPEN}", (0, 1)),
    (f"memref.subview %m[%a, %b] [1, %c] [1, %d] : {OPEN} to {LINE}", (1,)),
    (f"memref.reinterpret_cast %m to offset: [%a], sizes: [%b], strides: [%c] : {OPEN} to {LINE}", None),
    (f"memref.collapse_shape %m [[0, 1]] : {OPEN} into {LINE}", ((0, 1),)),
    (
        f"memref.expand_shape %m [[0], [1, 2]] output_shape [%a, %b, %c] : {OPEN} "
        "into memref<?x?x?xi8, strided<[?, ?, ?], offset: ?>>",
        ((0,), (1, 2)),
    ),
    (f"memref.transpose %m (i, j) -> (j, i) : {OPEN} to {OPEN}", (1, 0)),
]


class Engine:
    fits = True

    def number(self, index):
        return index

    def require(self, why, *alternatives):
        self.fits &= any(alternatives)


def type_facts(model, type_):
    facts = [model.is_plain == (type_.layout is None)]
    stated = (type_.layout.offset, *type_.layout.strides) if type_.layout else ()
    for size, number in [*zip(model.shape, type_.shape or (), strict=True), *zip(model.declared, stated, strict=False)]:
        facts.append(views.same_size(size, Size(number is None, number or 0)))
    return facts


def modelled(view, poison=False):
    sizes, strides = ([*map(z3.IntVal, numbers)] for numbers in (view.sizes, view.strides))
    return views.View(z3.IntVal(view.base), z3.IntVal(view.offset), sizes, strides, z3.BoolVal(poison))


@pytest.mark.parametrize(("text", "detail"), OPS)
def test_the_model_agrees(text, detail):
    text = f"func.func @f(%m: {OPEN}, %a: index, %b: index, %c: index, %d: index) {{ %v = {text}\nreturn }}"
    module = parse(Source("test.mlir", text))
    op, random, fitting = next(op for op in module.walk() if op.name.startswith("memref.")), Random(0), 0
    type_ = op.results[0].type
    result = views.unknown_type("v", views.Form(2, False) if type_.shape is None else views.Form(len(type_.shape)))
    model = views.unknown_op("v", op.name, detail, views.Form(2), result)
    for _ in range(120):
        sizes = random.choices((0, 1, 2, 2), k=2)
        strides = random.choice([(sizes[1], 1), random.choices(range(4), k=2)])
        source, engine = View(None, 0, 99, random.choice((0, 0, 3)), tuple(sizes), tuple(strides)), Engine()
        given = random.choices((0, 1, 1, 2, 2) + (-1,) * ("expand" not in text), k=len(op.operands) - 1)
        (expected,) = memrefs.DEFINITIONS[op.name](engine, op, [source, *given])
        solver, operands = z3.Solver(), iter(given)
        solver.add(type_facts(result, type_))
        for name, entries in model.numbers.items():
            for entry, number in zip(entries, mixed(op.properties[name], operands), strict=True):
                solver.add(entry.number == number, z3.Not(views.is_poison(entry)))
        found, wanted = views.applied(model, modelled(source)), modelled(expected, not engine.fits)
        assert solver.check() == z3.sat
        assert solver.check(z3.Not(z3.And(views.refines(found, wanted), views.refines(wanted, found)))) == z3.unsat
        fitting += engine.fits
    assert fitting >= 3
