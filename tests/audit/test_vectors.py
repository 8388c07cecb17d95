"""Each vector op means the same to the interpreter, the solver and mlir-runner."""

import math
import time

import pytest
import z3

from eqopt.audit.semantics.interpreter import Ending, Inputs, Interpreter
from eqopt.audit.semantics.scope import Scope, type_of_function
from eqopt.audit.semantics.smt.data import Domain
from eqopt.audit.semantics.smt.executor import Executor
from eqopt.audit.semantics.smt.terms import Term, either, read
from eqopt.frontend.dialects.vector_shared import sizes_of
from eqopt.frontend.ir.types import element_of
from eqopt.frontend.semantics.meaning import POISON
from support import pairs
from support.vectors import CASES, function

ARGUMENTS = (0, 1, 2, 3)
TEXT = "".join(function(name, *case) for name, case in CASES.items())
MODULE = pairs.read(TEXT)
LOWERING = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %module : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.vector.lower_scan
      transform.apply_patterns.vector.lower_contraction lowering_strategy = outerproduct
    } : !transform.any_op
    transform.yield
  }
}"""


def result_type(module, name):
    return type_of_function(Scope(module).find(name)).results[0]


def interpreted(module, name, argument):
    """The lanes of the result, or how the run ends if there is none."""
    behaviour = Interpreter(module).run(name, Inputs((argument % (1 << 64),)))
    if behaviour.ending is not Ending.RETURNS:
        return behaviour.ending
    (result,) = behaviour.results[0].contents
    return list(result) if isinstance(result, tuple) else [result]


def solved(module, name, arguments):
    """The same, from one symbolic run."""
    scope, n, type_ = Scope(module), z3.BitVec("n", 64), result_type(module, name)
    state = Executor(scope, Domain(), False, 4, time.monotonic() + 600)
    (result,) = state.call(scope.find(name), [Term(n)])
    for argument in arguments:
        solver = z3.Solver()
        assert solver.check(n == argument) == z3.sat
        if z3.is_true(solver.model().eval(either(*state.undefined), model_completion=True)):
            yield Ending.UNDEFINED
        else:
            yield [read(solver.model(), term, element_of(type_)) for term in state.domain.terms(result, type_)]


def printer(name):
    """A function that prints the bits of each lane of the result."""
    type_ = result_type(MODULE, name)
    element, count = element_of(type_), math.prod(sizes_of(type_))
    flat, bits = f"vector<{count}x{element}>", f"vector<{count}xi{element.width}>"
    return f"""func.func @print_{name}(%n: index) {{
      %r = call @{name}(%n) : (index) -> {type_}
      %flat = vector.{"shape_cast" if sizes_of(type_) else "broadcast"} %r : {type_} to {flat}
      %bits = arith.bitcast %flat : {flat} to {bits}
      %wide = arith.{"bitcast" if element.width == 64 else "extui"} %bits : {bits} to vector<{count}xi64>
      vector.print %wide : vector<{count}xi64>
      return
    }}"""


@pytest.fixture(scope="module")
def compiled(llvm, tmp_path_factory):
    library = tmp_path_factory.mktemp("vectors") / "lowering.mlir"
    library.write_text(LOWERING)
    runs = [(name, n) for name in CASES for n in ARGUMENTS]
    main = [f"%n{n} = arith.constant {n} : index" for n in ARGUMENTS]
    main += [f"call @print_{name}(%n{n}) : (index) -> ()" for name, n in runs]
    text = "\n".join([TEXT, *map(printer, CASES), "func.func @main() {", *main, "return }"])
    passes = [f"--transform-preload-library=transform-library-paths={library}", "--transform-interpreter"]
    lowered = llvm.opt(
        text,
        "--lower-vector-mask",
        "--one-shot-bufferize",
        "--lower-vector-multi-reduction",
        *passes,
        "--convert-vector-to-scf",
    )
    lines = llvm.run_main(lowered).splitlines()
    return dict(zip(runs, ([int(n) % (1 << 64) for n in line.strip("( )").split(",")] for line in lines), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_the_interpreter_agrees_with_compiled_code(compiled, name):
    assert [interpreted(MODULE, name, n) for n in ARGUMENTS] == [compiled[name, n] for n in ARGUMENTS]


@pytest.mark.parametrize("name", CASES)
def test_the_solver_agrees_with_the_interpreter(name):
    arguments = (*ARGUMENTS, 4, -1, (1 << 63) - 1, -(1 << 63))
    assert list(solved(MODULE, name, arguments)) == [interpreted(MODULE, name, n) for n in arguments]


HOLE = "%hole = vector.shuffle %u, %u [0, -1, 0, 1] : @V, @V;"
READ = "%r = vector.transfer_read %m[{}], %pad {} : @M, @P"


# What compiled code cannot show, or MLIR cannot lower: the body, its type, the argument, and the outcome.
@pytest.mark.parametrize(
    ("body", "type_", "argument", "expected"),
    [
        (HOLE + "%r = arith.addi %hole, %bits : @V", "@V", 0, [6, POISON, 8, 61]),
        ("%r = vector.extract %u[%n] : i32 from @V", "i32", 4, [POISON]),
        ("%r = vector.extract %w[-1, 0] : i32 from @W", "i32", 0, [POISON]),
        ("%r = vector.extract %q[%n] : @P from @Q", "@P", 1, [3000, 4000]),
        ("%r = vector.insert %x, %p[%n] : i32 into @P", "@P", -1, [POISON] * 2),
        (HOLE + "%r = vector.bitcast %hole : @V to vector<2xi64>", "vector<2xi64>", 0, [POISON, 60 << 32 | 5]),
        (HOLE + "%r = vector.mask %odd { vector.reduction <add>, %hole : @V into i32 } : @K -> i32", "i32", 1, [65]),
        (HOLE + "%r = vector.mask %k { vector.reduction <add>, %hole : @V into i32 } : @K -> i32", "i32", 2, [POISON]),
        ("%z = ub.poison : index; %r = vector.create_mask %z : @K", "@K", 0, [POISON] * 4),
        (
            "%z = ub.poison : @K; %r = vector.maskedload %m[%c0, %c0], %z, %u : @M, @K, @V into @V",
            "@V", 0, Ending.UNDEFINED,
        ),
        ("%r = vector.maskedload %m[%c0, %c2], %k, %u : @M, @K, @V into @V", "@V", 3, Ending.UNDEFINED),
        (HOLE + "%r = vector.gather %m[%c0, %c0][%hole], %k, %bits : @M, @V, @K, @V into @V", "@V", 1, [6, 2, 3, 1]),
        (HOLE + "%r = vector.gather %m[%c0, %c0][%hole], %k, %u : @M, @V, @K, @V into @V", "@V", 2, Ending.UNDEFINED),
        ("%r = vector.gather %m[%c0, %c0][%u], %k, %u : @M, @V, @K, @V into @V", "@V", 2, Ending.UNDEFINED),
        ("vector.scatter %m[%c0, %c0][%bits], %k, %v : @M, @V, @K, @V", "@A", 4, Ending.UNDEFINED),
        (READ.format("%c0, %n", "{in_bounds = [true]}"), "@P", 3, Ending.UNDEFINED),
        (READ.format("%n, %c0", ""), "@P", 3, Ending.UNDEFINED),
        (READ.format("%c0, %n", ""), "@P", -1, Ending.UNDEFINED),
        (
            "%r = vector.mask %k, %bits { vector.transfer_read %m[%c1, %n], %x : @M, @V } : @K -> @V",
            "@V", 3, [8, 3, 3, 1],
        ),
        (
            "%a = memref.alloca() : memref<1x@V>; memref.store %bits, %a[%c0] : memref<1x@V>;"
            "%r = vector.transfer_read %a[%c0], %xs : memref<1x@V>, @W",
            "@W", 9, [1, 2, 3, 1, 9, 9, 9, 9],
        ),
        (
            "%s = arith.trunci %at : @V to vector<4xi8>; %b = arith.constant dense<100> : vector<4xi8>;"
            "%r = vector.contract {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, "
            'affine_map<(i) -> ()>], iterator_types = ["reduction"]} %s, %b, %x : vector<4xi8>, vector<4xi8> into i32',
            "i32", 1, [201],
        ),
    ],
)  # fmt: skip
def test_corners(body, type_, argument, expected):
    module = pairs.read(function("f", body, type_))
    assert interpreted(module, "f", argument) == expected
    assert list(solved(module, "f", [argument])) == [expected]


@pytest.mark.parametrize(
    "body",
    [
        "%s = vector.broadcast %x : i32 to vector<[4]xi32>",
        "%s = vector.multi_reduction <xor>, %g, %h [1] : @G to @H",
        "%s = vector.transfer_read %m[%c0, %c0], %x : @M, vector<4xi8>",
        "%s = vector.type_cast %m : @M to memref<3x@V>; memref.copy %s, %s : memref<3x@V> to memref<3x@V>",
    ],
)
def test_what_is_not_modelled_is_not_guessed(body):
    assert interpreted(pairs.read(function("f", body, "@A")), "f", 0) is Ending.UNKNOWN
