"""Ops on tensors mean the same to the interpreter, the solver and mlir-runner."""

import math
import re
import time
from itertools import count
from pathlib import Path
from random import Random

import pytest
import z3

from eqopt.audit.semantics.interpreter import Ending, Inputs, Interpreter, Storage, Table, Window, shaped
from eqopt.audit.semantics.interpreter.tables import points
from eqopt.audit.semantics.interpreter.values import draw
from eqopt.audit.semantics.layout import is_tensor, scalar_of
from eqopt.audit.semantics.scope import Scope, type_of_function
from eqopt.audit.semantics.smt.data import Domain, word
from eqopt.audit.semantics.smt.executor import Executor
from eqopt.audit.semantics.smt.terms import Term, either, read
from eqopt.audit.verify.compare import Comparison
from eqopt.audit.verify.replay import Writer
from eqopt.frontend.ir.attributes import integers_in
from eqopt.frontend.ir.types import I1, I32, INDEX, FloatType, element_of
from eqopt.frontend.semantics.meaning import POISON
from eqopt.frontend.semantics.meaning.scalars import signed
from support import pairs
from support.transforms import BUFFERIZE, transformed

TEXT = (Path(__file__).parent / "tensors.mlir").read_text()
SCOPE = Scope(pairs.read(TEXT))


def inputs_of(function, fill="small"):
    given, random, arguments = iter(integers_in(function.attributes.get("given"))), Random(1), []
    for type_ in type_of_function(function).inputs:
        if is_tensor(type_):
            sizes = tuple(next(given) if size is None else size for size in type_.shape)
            arguments.append(Table(sizes, tuple(draw(random, type_.element, fill, math.prod(sizes)))))
        else:
            arguments.append(next(given) if type_ == INDEX else draw(random, type_, fill, 1)[0])
    return Inputs(tuple(arguments))


def interpret(name, scope=SCOPE):
    behaviour = Interpreter(scope.module).run(name, inputs_of(scope.find(name)))
    assert behaviour.ending is Ending.RETURNS, behaviour.reason
    return behaviour.results


def scalars(seen):
    return [scalar for item in seen.contents for scalar in (item if isinstance(item, tuple) else [item])]


def test_the_interpreter_agrees_with_compiled_code(llvm):
    writer, numbers = Writer(SCOPE), count()
    for name, function in SCOPE.symbols.items():
        writer.main(name, inputs_of(function), [])
    mains = re.sub("@main", lambda _: f"@main{next(numbers)}", writer.text())
    calls = [f'func.call @main{k}() : () -> ()\nvector.print str "end\\n"' for k in range(len(SCOPE.symbols))]
    pad, expand, transpose, empty, collapse, part = (
        f'!transform.op<"{name}">'
        for name in [
            "tensor.pad",
            "tensor.expand_shape",
            "linalg.transpose",
            "tensor.empty",
            "tensor.collapse_shape",
            "tensor.extract_slice",
        ]
    )
    lower = '%r:{1} = transform.structured.lower_{0} %op : (!transform.op<"linalg.{0}">) -> ({2})'
    text = transformed(
        llvm,
        "\n".join([TEXT, mains, "func.func @main() {", *calls, "return }"]),
        ("linalg.pack", lower.format("pack", 3, f"{pad}, {expand}, {transpose}")),
        ("linalg.unpack", lower.format("unpack", 4, f"{empty}, {transpose}, {collapse}, {part}")),
        ("linalg.softmax", "transform.structured.decompose_interface %op : (ANY) -> ANY"),
        then=BUFFERIZE,
    )
    for name, printed in zip(SCOPE.symbols, llvm.run_main(text).split("end")[:-1], strict=True):
        words = iter(printed.split())
        for seen in interpret(name):
            type_ = scalar_of(seen.type)
            for bits in scalars(seen):
                if isinstance(type_, FloatType):
                    next(words)  # the number, before its bits
                assert int(next(words)) == (bits if type_ == I1 else signed(bits, type_.width)), (name, seen.label)
        assert next(words, None) is None, name


def solved(scope, name):
    """Runs the function on symbols. Gives its state, its results, and a model in which the symbols are its inputs."""
    function, state = scope.find(name), Executor(scope, Domain(), False, 6, time.monotonic() + 600)
    types, solver, terms = type_of_function(function).inputs, z3.Solver(), state.domain.terms
    symbols = [state.unknown(f"argument {k}", (), type_, False) for k, type_ in enumerate(types)]
    for symbol, datum, type_ in zip(symbols, inputs_of(function).arguments, types, strict=True):
        alike = [(symbol.at(at), datum.at(at)) for at in points(datum.sizes)] if is_tensor(type_) else [(symbol, datum)]
        solver.add([terms(a, element_of(type_))[0].value == terms(b, element_of(type_))[0].value for a, b in alike])
        solver.add([word(a) == b for a, b in zip(symbol.sizes, datum.sizes, strict=True)] if is_tensor(type_) else [])
    results = state.call(function, symbols)
    return state, results, solver


def assert_solver_agrees(scope, name):
    state, results, solver = solved(scope, name)
    assert solver.check(either(state.excluded, *state.undefined)) == z3.unsat
    assert solver.check() == z3.sat
    model = solver.model()
    for result, seen in zip(results, interpret(name, scope), strict=True):
        type_, terms = scalar_of(seen.type), state.domain.terms
        if not seen.is_tensor:
            assert read(model, state.domain.term(result, type_), type_) == seen.contents[0]
            continue
        assert tuple(model.eval(word(size), True).as_long() for size in result.sizes) == seen.sizes
        anywhere = [z3.BitVec(f"k{axis}", 64) for axis in range(len(seen.sizes))]
        at_known, at_any = [], []
        for point in points(seen.sizes):
            at_known += terms(result.at(point), seen.type)
            places = list(zip(anywhere, map(word, point), strict=True))
            at_any += [
                Term(*(z3.substitute(x, *places) for x in term)) for term in terms(result.at(anywhere), seen.type)
            ]
        for found in (at_known, at_any):
            assert [read(model, term, type_) for term in found] == scalars(seen)


@pytest.mark.parametrize("name", [name for name in SCOPE.symbols if name != "softmax"])  # exp is uninterpreted
def test_the_solver_agrees_with_the_interpreter(name):
    assert_solver_agrees(SCOPE, name)


def function(body, result="", parameters="", given=()):
    constants = "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(6)) + "%less = arith.constant -1 : index"
    head = f"func.func @f({parameters}) -> ({result}) attributes {{given = {list(given)}}}"
    tail = f"return {f'%r : {result}' if result else ''}"
    return Scope(pairs.read(f"{head} {{\n{constants}\n{body.replace(';', chr(10))}\n{tail}\n}}"))


TABLE = "%t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>;"
PLACES = "%i = arith.constant dense<[[2], [0]]> : tensor<2x1xi8>;"


@pytest.mark.parametrize(
    ("body", "result", "expected"),
    [
        (
            "%r = tensor.gather %t[%i] gather_dims([1]) unique : "
            "(tensor<2x3xi32>, tensor<2x1xi8>) -> tensor<2x2x1xi32>",
            "tensor<2x2x1xi32>",
            [3, 6, 1, 4],
        ),
        (
            "%s = arith.constant dense<[[7, 8], [9, 10]]> : tensor<2x2xi32>; %r = tensor.scatter %s into %t[%i] "
            "scatter_dims([1]) unique : (tensor<2x2xi32>, tensor<2x3xi32>, tensor<2x1xi8>) -> tensor<2x3xi32>",
            "tensor<2x3xi32>",
            [9, 2, 7, 10, 5, 8],
        ),
        ("%r = tensor.bitcast %t : tensor<2x3xi32> to tensor<2x3xui32>", "tensor<2x3xui32>", [1, 2, 3, 4, 5, 6]),
        (
            "%r = tensor.extract_slice %t[1, %c2] [1, 3] [1, %less] : tensor<2x3xi32> to tensor<3xi32>",
            "tensor<3xi32>",
            [6, 5, 4],
        ),
        (
            "%e = tensor.empty(%c2, %c2) : tensor<2x?x?xi32>; %z = arith.constant 0 : i32; %r = linalg.pack %t "
            "padding_value(%z : i32) inner_dims_pos = [1] inner_tiles = [%c2] into %e : tensor<2x3xi32> -> "
            "tensor<2x?x?xi32>",
            "tensor<2x?x?xi32>",
            [1, 2, 3, 0, 4, 5, 6, 0],
        ),
        (
            "%e = tensor.empty() : tensor<2xi32>; %x = tensor.extract %t[%c1, %c0] : tensor<2x3xi32>;"
            "%r = tensor.insert %x into %e[%c1] : tensor<2xi32>",
            "tensor<2xi32>",
            [POISON, 4],
        ),
        ("%p = ub.poison : i1; %r = arith.select %p, %t, %t : tensor<2x3xi32>", "tensor<2x3xi32>", [POISON] * 6),
        (
            "%r = tensor.extract_slice %t[%c5, 0] [%c0, 3] [1, 1] : tensor<2x3xi32> to tensor<?x3xi32>",
            "tensor<?x3xi32>",
            [],
        ),
    ],
)
def test_what_compiled_code_cannot_show(body, result, expected):
    scope = function(TABLE + PLACES + body, result)
    assert interpret("f", scope)[0].contents == expected
    assert_solver_agrees(scope, "f")


V = "tensor<?xi32>"
PAD = "{ ^bb0(%k: index): tensor.yield %x : i32 }"
PACK = f"inner_dims_pos = [0] inner_tiles = [2] into %e : {V} -> tensor<?x2xi32>"


@pytest.mark.parametrize(
    "body",
    [
        f"tensor.empty(%less) : {V}",
        f"tensor.extract %a[%c3] : {V}",
        f"tensor.insert %x into %a[%less] : {V}",
        f"%p = ub.poison : index; tensor.extract %a[%p] : {V}",
        f"tensor.dim %a, %c1 : {V}",
        f"tensor.cast %a : {V} to tensor<4xi32>",
        f"%u = tensor.cast %a : {V} to tensor<*xi32>; tensor.cast %u : tensor<*xi32> to tensor<?x?xi32>",
        f"tensor.extract_slice %a[2] [2] [1] : {V} to tensor<2xi32>",
        f"tensor.extract_slice %a[1] [2] [2] : {V} to tensor<2xi32>",
        f"tensor.extract_slice %a[9223372036854775807] [2] [1] : {V} to tensor<2xi32>",
        f"tensor.insert_slice %a into %b[0] [%c2] [1] : {V} into {V}",
        f"tensor.insert_slice %a into %b[0] [%c3] [%c0] : {V} into {V}",
        f"tensor.expand_shape %a [[0, 1]] output_shape [%c1, 2] : {V} into tensor<?x2xi32>",
        f"%s = tensor.from_elements %c2, %c2 : tensor<2xindex>; tensor.reshape %a(%s) : ({V}, tensor<2xindex>) -> "
        "tensor<?x?xi32>",
        f"tensor.concat dim(0) %a, %b : ({V}, {V}) -> tensor<8xi32>",
        f"tensor.pad %a low[%less] high[1] {PAD} : {V} to {V}",
        f"arith.addi %a, %b : {V}",
        f"%z = arith.subi %a, %a : {V}; arith.divui %a, %z : {V}",
        f"%p = ub.poison : i1; arith.select %p, %a, %b : {V}",
        f"linalg.copy ins(%a : {V}) outs(%b : {V}) -> {V}",
        f"linalg.conv_1d ins(%b, %a : {V}, {V}) outs(%a : {V}) -> {V}",
        f"%e = tensor.empty(%c2) : tensor<?x2xi32>; linalg.pack %a {PACK}",
        "%e = tensor.empty(%c3) : tensor<?x2xi32>;"
        f"linalg.unpack %e inner_dims_pos = [0] inner_tiles = [2] into %a : tensor<?x2xi32> -> {V}",
        "%m = memref.alloc() : memref<i8>;" + 2 * "bufferization.to_tensor %m restrict : memref<i8> to tensor<i8>;",
        f"%e = tensor.empty(%c3) : tensor<?x2xi32>; linalg.pack %a padding_value(%x : i32) {PACK}",
        f"%i = arith.constant dense<1> : tensor<2x1xindex>; tensor.gather %a[%i] gather_dims([0]) unique : "
        f"({V}, tensor<2x1xindex>) -> tensor<2xi32>",
        f"%m = bufferization.to_buffer %a read_only : {V} to memref<?xi32>; memref.store %x, %m[%c0] : memref<?xi32>",
    ],
)
def test_undefined_behaviour(body):
    scope = function(body, parameters=f"%a: {V}, %b: {V}, %x: i32", given=(3, 4))
    assert Interpreter(scope.module).run("f", inputs_of(scope.find("f"))).ending is Ending.UNDEFINED
    state, _, solver = solved(scope, "f")
    assert solver.check(z3.Not(either(*state.undefined))) == z3.unsat


def test_a_huge_tensor_is_refused_at_once():
    scope = function("tensor.empty() : tensor<1000000x1000000xi8>")
    assert Interpreter(scope.module).run("f", Inputs()).ending is Ending.TOO_LONG


def both_ways(monkeypatch, module, name, inputs):
    """A run by single iterations, and one on arrays wherever they apply."""
    runs = []
    for fewest in (math.inf, 1):
        monkeypatch.setattr(shaped, "FEWEST_ITERATIONS", fewest)
        monkeypatch.setattr(shaped, "FEWEST_AT_ONCE", fewest)
        runs.append(Interpreter(module).run(name, inputs))
    assert Comparison().first(*runs) is None
    assert Comparison().first(*reversed(runs)) is None
    return runs


@pytest.mark.parametrize("fill", ["small", "wide", "edge"])
def test_arrays_give_what_single_iterations_do(monkeypatch, fill):
    for name, op in SCOPE.symbols.items():
        assert both_ways(monkeypatch, SCOPE.module, name, inputs_of(op, fill))[0].ending is Ending.RETURNS


@pytest.mark.parametrize(
    ("name", "source", "target"),
    [(f"{name}f", each, each) for name in ("add", "sub", "mul", "div", "maximum", "minimum") for each in ("f32", "f64")]
    + [(f"{name}i", each, each) for name in ("add", "sub", "mul", "and", "or", "xor") for each in ("i1", "i13", "i64")]
    + [("extsi", "i8", "i33"), ("extsi", "i1", "i64"), ("extui", "i8", "i33"), ("trunci", "i64", "i7")],
)
def test_each_op_on_arrays_agrees_on_edge_values(monkeypatch, name, source, target):
    a, r = f"tensor<2000x{source}>", f"tensor<2000x{target}>"
    compute = f"%x, %y : {source}" if source == target else f"%x : {source} to {target}"
    body = f"""%e = tensor.empty() : {r}; %r = linalg.map ins(%a, %b : {a}, {a}) outs(%e : {r})
        (%x: {source}, %y: {source}, %o: {target}) {{ %z = arith.{name} {compute}; linalg.yield %z : {target} }}"""
    scope = function(body, r, f"%a: {a}, %b: {a}")
    single, arrays = both_ways(monkeypatch, scope.module, "f", inputs_of(scope.find("f"), "edge"))
    assert arrays.steps < single.steps / 4


@pytest.mark.parametrize("shift", [0, 1, 100])
def test_arrays_are_not_used_on_memrefs_that_overlap(monkeypatch, shift):
    m = "memref<40xi32>"
    scope = function(f"linalg.add ins(%a, %b : {m}, {m}) outs(%b : {m})", parameters=f"%a: {m}, %b: {m}")
    windows = tuple(Window(0, base, 40, 0, (40,), (1,)) for base in (0, shift))
    single, _ = both_ways(monkeypatch, scope.module, "f", Inputs(windows, (Storage(I32, tuple(range(140))),)))
    assert single.memory[1].contents[2] == {0: 4, 1: 6, 100: 104}[shift]
