"""A function's arguments, ops and results. Calls are inlined."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from eqopt.audit.kernels import terms
from eqopt.audit.kernels.form import Array, Failure, Kernel
from eqopt.audit.kernels.lower import control, vectors
from eqopt.audit.kernels.lower.builder import require_scalar
from eqopt.audit.kernels.lower.memory import Memory
from eqopt.audit.kernels.lower.tables import Table, Tables
from eqopt.audit.kernels.terms import Parameter, Scalar, made
from eqopt.audit.semantics.derived import DEFINITIONS, constant_of
from eqopt.audit.semantics.engine import Datum, Number, View
from eqopt.audit.semantics.layout import (
    AFFINE_VALUES,
    LOADS_AND_STORES,
    SYNCHRONIZING,
    Applied,
    alignment_of,
    is_lanewise,
    is_select,
    is_tensor,
    lanes,
    map_of,
    position_of,
    signature_of,
    subscripts,
)
from eqopt.audit.semantics.scope import Scope, has_final_body, referent, type_of_function
from eqopt.audit.semantics.tensors.linalg import INDEX_OP
from eqopt.audit.semantics.tensors.ops import body_of, definition_of
from eqopt.audit.semantics.vectors import inputs_of
from eqopt.frontend.dialects import OPS
from eqopt.frontend.interfaces import AFFINE, DIRECT_CALL, VECTOR_ACCESS, VIEW
from eqopt.frontend.ir.affine import Binary, Expr
from eqopt.frontend.ir.ops import Block, Op, Value
from eqopt.frontend.ir.types import INDEX, MemRefType, TensorType, Type, VectorType
from eqopt.frontend.semantics.meaning import NoMeaning

_SIGNS = {"addi": 1, "add": 1, "subi": -1, "sub": -1, "muli": 0, "mul": 0}
_NOT_COVERED = {*SYNCHRONIZING, "vector.type_cast"}


def lowered(scope: Scope, name: str, watched: Sequence[str] = (), fast_math: bool = False) -> Kernel:
    """`watched` names the mutable globals that the caller sees. Raises NoMeaning for what no kernel can say."""
    copying = frozenset[int]()
    while True:
        frame = _Frame(scope, fast_math, copying)
        try:
            kernel = frame.function(scope.find(name), watched)
        except RecursionError:
            raise NoMeaning("regions or calls nest too deeply") from None
        if not frame.tables.conflicts:
            return kernel
        copying |= frame.tables.conflicts


class _Frame:
    def __init__(self, scope: Scope, fast_math: bool, copying: frozenset[int]) -> None:
        self.engine = Memory(scope, fast_math)
        self.tables = self.engine.tensors = Tables(self.engine, copying)
        self.values: dict[Value, Datum] = {}
        self._calls: list[Op] = []

    def function(self, function: Op, watched: Sequence[str]) -> Kernel:
        kernel, type_ = self.engine.kernel, type_of_function(function)
        for name in watched:
            self.engine.global_view(name)
        results = self._call(function, [self._argument(f"argument {k}", each) for k, each in enumerate(type_.inputs)])
        for k, (datum, each) in enumerate(zip(results, type_.results, strict=True)):
            kernel.results[f"result {k}"] = self._result(datum, each)
        return kernel

    def _argument(self, name: str, type_: Type) -> Datum:
        kernel = self.engine.kernel
        if not (isinstance(type_, MemRefType | VectorType) or is_tensor(type_)):
            require_scalar(type_)
            kernel.arguments.append(made(Parameter, name, type_, "argument"))
            return kernel.arguments[-1]
        if type_.shape is None:
            raise NoMeaning("an argument is unranked")
        lanes(type_)  # refuses scalable vectors
        require_scalar(type_.element)
        sizes = [
            made(Parameter, f"size {axis} of {name}", INDEX, "size") if size is None else size
            for axis, size in enumerate(type_.shape)
        ]
        kernel.arguments.append(array := Array(type_.element, tuple(sizes), "value", name))
        if not isinstance(type_, MemRefType):
            return self.tables.held(array)
        array.kind, kernel.shared[name] = "argument", array
        return self.engine.dense_view(array, type_)

    def _result(self, datum: Datum, type_: Type) -> Array:
        if not isinstance(datum, View):
            return self.tables.copied(datum if isinstance(datum, Table) else self.tables.listed(type_, (), [datum]))
        array: Array = datum.buffer.array
        is_new = array.kind == "heap" and array not in (*self.engine.dead, *self.engine.kernel.results.values())
        if not (is_new and datum.buffer.is_whole):
            raise NoMeaning("a returned memref is not the whole of a new buffer")
        return array

    def _call(self, function: Op, arguments: Sequence[Datum]) -> Sequence[Datum]:
        if function in self._calls:
            raise NoMeaning("a function calls itself")
        self._calls.append(function)
        height = len(self.engine.stack)
        results = control.region(self, function.regions[0], arguments, type_of_function(function).results)
        self.engine.unwind(height)
        self._calls.pop()
        return results

    # Blocks and ops

    def read(self, values: Sequence[Value]) -> list[Datum]:
        if not all(value in self.values for value in values):
            raise NoMeaning("a value is used ahead of its definition")
        return [self.values[value] for value in values]

    def block(self, block: Block, arguments: Sequence[Datum], names: Sequence[Value] | None = None) -> list[Datum]:
        self.values.update(zip(block.arguments if names is None else names, arguments, strict=True))
        for op in block.ops[:-1]:
            if op.name != INDEX_OP:  # the body is given its result
                self.values.update(zip(op.results, self._op(op), strict=True))
        return self.read(block.ops[-1].operands)

    def _op(self, op: Op) -> Sequence[Datum]:
        engine = self.engine
        for result in op.results:
            if lanes(result.type) and not isinstance(result.type, VectorType):
                raise NoMeaning(f"values of type {result.type} are not covered")
        if op.name in control.LOWERINGS:
            return control.LOWERINGS[op.name](self, op)
        if op.name in AFFINE_VALUES:
            choose = partial(terms.arithmetic, "max" if op.name == "affine.max" else "min")
            return [engine.index(reduce(choose, self.apply(Applied(map_of(op), op.operands))))]
        if op.name in LOADS_AND_STORES:
            return self._access(op)
        if op.name in DIRECT_CALL and has_final_body(callee := engine.scope.find(referent(op))):
            return self._call(callee, self.read(op.operands))
        if op.name == "cf.assert":
            engine.check(engine.number(self.values[op.operands[0]]) == 1, "an assertion fails", Failure.ABORTS)
            return ()
        if define := definition_of(op):
            body = body_of(op)
            bodies = [lambda arguments: self.block(body[0], arguments, body[1])] if body else []
            return define(engine, op, [*self.read(op.operands), *bodies])
        if op.name in DEFINITIONS and op.name not in _NOT_COVERED:
            return self._derived(op)
        return self._pure(op)

    def _pure(self, op: Op) -> Sequence[Datum]:
        if op.name not in OPS or not op.results or not is_lanewise(op):
            raise NoMeaning(f"{op.name} is not covered")
        data, type_ = self.read(op.operands), op.results[0].type
        if not isinstance(type_, VectorType):
            results = self.engine.bind(signature_of(op))(*data)
            return results if len(op.results) > 1 else [results]
        if (items := constant_of(op)) is not None:
            return [self.tables.listed(type_.element, type_.shape, items[:1] if len(set(items)) == 1 else items)]
        if is_select(op):
            return [self.tables.select(data[0], data[1], data[2], type_.element)]
        return self.tables.mapped(op, type_.shape, data)

    def _derived(self, op: Op) -> Sequence[Datum]:
        inputs = inputs_of(op)
        data = self.read(inputs)
        if op.name in vectors.LOWERINGS and (results := vectors.LOWERINGS[op.name](self.tables, op, data)) is not None:
            return results
        for k, value in enumerate(inputs):
            data[k] = self.tables.lanes(data[k]) if isinstance(value.type, VectorType) else data[k]
        describes = op.name in VIEW or op.name == "memref.distinct_objects"
        if op.name == "memref.distinct_objects" and not all(view.buffer.is_whole for view in data):
            raise NoMeaning(f"{op.name} of parts of buffers is not covered")
        with self.engine.failing(Failure.MISFIT if describes else Failure.UNDEFINED):
            return [
                self._held(op, data, datum, result.type)
                for datum, result in zip(DEFINITIONS[op.name](self.engine, op, data), op.results, strict=True)
            ]

    def _held(self, op: Op, data: Sequence[Datum], datum: Datum, type_: Type) -> Datum:
        if isinstance(type_, VectorType):
            return self.tables.listed(type_.element, type_.shape, datum)
        if isinstance(type_, TensorType) or not (isinstance(datum, View) and data):
            return datum
        return self.engine.placed(op, data, datum)

    # Subscripts

    def apply(self, applied: Applied) -> list[Number]:
        # MLIR leaves open what poison does to a map that is only computed.
        with self.engine.failing(Failure.UNCOVERED):
            operands = list(map(self.engine.number, self.read(applied.operands)))

        def value(expr: Expr) -> Number:
            if isinstance(expr, Binary):
                return self.tables.exact(expr.kind, value(expr.left), value(expr.right))
            return expr if isinstance(expr, int) else operands[position_of(expr, applied.map.dims)]

        return list(map(value, applied.map.results))

    def _subscript(self, datum: Datum) -> Number:
        """Its sums and products do not overflow."""
        sign = _SIGNS.get(datum.op.name.partition(".")[2]) if isinstance(datum, Scalar) else None
        if sign is None or datum.op.flags:
            return self.engine.number(datum)
        a, b = map(self._subscript, datum.operands)
        return a + b * sign if sign else a * b

    def _access(self, op: Op) -> Sequence[Datum]:
        memref, place = subscripts(op)
        (view,), engine = self.read([memref]), self.engine
        indices = self.apply(place) if op.name in AFFINE else list(map(self._subscript, self.read(place.operands)))
        stored = None if op.results else self.values[op.operands[0]]
        if op.name in VECTOR_ACCESS:
            return vectors.access(self.tables, op, view, indices, stored)
        engine.assume_aligned(view, indices, alignment_of(op))
        if op.results:
            return [engine.load(view, indices)]
        engine.store(view, indices, stored)
        return ()
