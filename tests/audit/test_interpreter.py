"""Memory and control flow mean the same to the interpreter, the solver and mlir-runner."""

import time
from pathlib import Path

import pytest
import z3

from eqopt.audit.semantics.interpreter import Ending, Inputs, Interpreter
from eqopt.audit.semantics.scope import Scope
from eqopt.audit.semantics.smt.data import Domain
from eqopt.audit.semantics.smt.executor import Executor
from eqopt.audit.semantics.smt.terms import FALSE, Term, either, read
from eqopt.frontend.errors import Source
from eqopt.frontend.ir.types import I64
from eqopt.frontend.semantics.meaning.scalars import signed
from eqopt.frontend.text.parser import parse

HERE = Path(__file__).parent
TEXT = (HERE / "constructs.mlir").read_text()
MODULE = parse(Source("constructs.mlir", TEXT))
NAMES = [name for name, op in Scope(MODULE).symbols.items() if name.startswith("test_")]
ARGUMENTS = (0, 1, 2, 3)


def interpret(name, argument):
    behaviour = Interpreter(MODULE).run(name, Inputs((argument,)))
    assert behaviour.ending is Ending.RETURNS, behaviour.reason
    return behaviour.results[0].contents[0]


def test_the_interpreter_agrees_with_compiled_code(llvm):
    lines = [f"%n{n} = arith.constant {n} : index" for n in ARGUMENTS]
    cases = [(name, n) for name in NAMES for n in ARGUMENTS]
    for k, (name, n) in enumerate(cases):
        lines += [f"%r{k} = call @{name}(%n{n}) : (index) -> i64", f"vector.print %r{k} : i64"]
    text = "\n".join([TEXT, "func.func @main() {", *lines, "return }"])
    printed = dict(zip(cases, map(int, llvm.run_main(text).split()), strict=True))
    assert {case: signed(interpret(*case), 64) for case in cases} == printed


@pytest.mark.parametrize("name", NAMES)
def test_the_solver_agrees_with_the_interpreter(name):
    scope, n = Scope(MODULE), z3.BitVec("n", 64)
    state = Executor(scope, Domain(), False, 4, time.monotonic() + 600)
    (result,) = state.call(scope.find(name), [Term(n)])
    for argument in ARGUMENTS:
        solver = z3.Solver()
        assert solver.check(n == argument) == z3.sat
        model = solver.model()
        assert model.eval(either(state.excluded, *state.undefined), model_completion=True).eq(FALSE)
        assert read(model, state.domain.term(result, I64), I64) == interpret(name, argument)


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        (
            "%m = memref.alloc() : memref<i8>\nmemref.dealloc %m : memref<i8>\nmemref.load %m[] : memref<i8>",
            Ending.UNDEFINED,
        ),
        ("%m = memref.alloca() : memref<i8>\nmemref.dealloc %m : memref<i8>", Ending.UNDEFINED),
        ("%p = ub.poison : i1\nscf.if %p { }", Ending.UNDEFINED),
        ("%k = index.constant 9223372036854775807\naffine.apply affine_map<(d0) -> (d0 + 1)>(%k)", Ending.OUT_OF_MODEL),
        ("%m = memref.alloc() : memref<1000000000000xi8>", Ending.TOO_LONG),
        ("call @f() : () -> ()", Ending.TOO_LONG),
        ("cf.br ^a\n^a: cf.br ^a\n^b:", Ending.DIVERGES),
    ],
)
def test_endings(body, ending):
    module = parse(Source("f.mlir", f"func.func @f() {{\n{body}\nreturn }}"))
    assert Interpreter(module).run("f", Inputs()).ending is ending


def test_wide_vectors_are_paid_for_by_the_lane():
    body = (
        "%v = arith.constant dense<1> : vector<512xi8>\naffine.for %i = 0 to 100 { arith.addi %v, %v : vector<512xi8> }"
    )
    module = parse(Source("f.mlir", f"func.func @f() {{\n{body}\nreturn }}"))
    assert Interpreter(module).run("f", Inputs(), steps=10_000).ending is Ending.TOO_LONG
