"""Turns a counterexample into a module with a @main, for mlir-runner."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.interpreter import Inputs, Table, Window
from eqopt.audit.semantics.interpreter.behaviour import Event
from eqopt.audit.semantics.layout import bytes_of, is_tensor, lanes, scalar_of
from eqopt.audit.semantics.memrefs import row_major, subscripts_at
from eqopt.audit.semantics.scope import Scope, has_body, referent, type_of_function, type_of_global
from eqopt.audit.verify.verdict import Cell, Counterexample
from eqopt.audit.verify.wording import nested
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.interfaces import FUNCTION, SYMBOL_USER
from eqopt.frontend.ir.attributes import StridedAttr, StringAttr, SymbolRefAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import (
    I1,
    I8,
    INDEX,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    MemRefType,
    TensorType,
    Type,
    VectorType,
)
from eqopt.frontend.semantics.meaning import POISON
from eqopt.frontend.semantics.meaning.scalars import signed, width_of
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module

PERIOD = 1009  # a prime. Long contents that mostly repeat after this many elements are written as a loop
_CALLS = "@eqopt_calls"  # counts the calls to functions with no body


def runnable(module: Op, counterexample: Counterexample) -> str:
    """The function and what it uses, with a @main that calls it and prints the results and buffers.

    After a native run it prints only the cell that differs.
    A function with no body gets one that prints its arguments and does what the interpreter had it do.
    """
    found = [
        (scope, name)
        for scope in Scope(module.clone()).walk()
        for name in scope.symbols
        if scope.prefix + name == counterexample.function and has_body(scope.symbols[name])
    ]
    if not found:
        raise InputError(f"no @main can call @{counterexample.function}, which is or stands in another dialect's op")
    scope, name = found[0]
    reached = scope.reached(scope.find(name))
    watched = [seen.label[1:] for seen in counterexample.before.memory if seen.label.startswith("@")]
    used = {*reached, *(scope.symbols[symbol] for symbol in watched)}
    used |= {scope.symbols[storage.symbol] for storage in counterexample.inputs.storages if storage.symbol}
    writer, kept = Writer(scope), []
    for symbol, op in scope.symbols.items():
        if op in used and op.name in FUNCTION and not has_body(op):
            writer.stub(symbol, op, [counterexample.before.trace, counterexample.after.trace])
        elif op in used:
            kept.append(op)
    writer.main(name, counterexample.inputs, watched, counterexample.cell)
    if scope.symbols.get("main") in used:
        scope.symbols["main"].properties["sym_name"] = StringAttr("main_under_test")
        for op in reached:
            if referent(op) == "main":
                op.properties[SYMBOL_USER[op.name].symbol] = SymbolRefAttr(("main_under_test",))
    scope.module.regions[0].blocks[0].ops = kept + Scope(parse(Source("<main>", writer.text()), verify=False)).ops
    return print_module(scope.module)


def _literal(bits: int, type_: Type) -> str:
    if isinstance(type_, FloatType):
        return f"0x{bits:X}"
    return ("true" if bits else "false") if type_ == I1 else str(signed(bits, width_of(type_)))


def _dense(items: Sequence[int], shape: Sequence[int], element: Type) -> str:
    return nested([_literal(item, element) for item in items], shape)


def _reference(symbol: str) -> str:
    return str(SymbolRefAttr((symbol,)))


class Writer:
    """The text of a @main, and of what it needs."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.globals: list[str] = []
        self.lines: list[str] = []

    def text(self) -> str:
        return "\n".join(self.globals + self.lines)

    def value(self, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def store(self, value: str, memref: str, subscripts: Sequence[str], type_: object) -> None:
        self.lines.append(f"memref.store {value}, {memref}[{', '.join(subscripts)}] : {type_}")

    def constant(self, datum: Datum, type_: Type = INDEX) -> str:
        if is_tensor(type_):
            return self._tensor(datum, type_)
        element = scalar_of(type_)
        if not (element == INDEX or isinstance(element, FloatType) or str(element).startswith("i")):
            raise InputError(f"a @main cannot make a value of type {type_}")
        if datum is POISON or (isinstance(datum, tuple) and POISON in datum):
            return self.value(f"ub.poison : {type_}")
        if isinstance(type_, ComplexType):
            return self.value(f"complex.create {', '.join(self.constant(part, element) for part in datum)} : {type_}")
        if isinstance(type_, VectorType):
            return self.value(f"arith.constant dense<{_dense(datum, type_.shape, element)}> : {type_}")
        return self.value(f"arith.constant {_literal(datum, type_)}" + f" : {type_}" * (type_ != I1))

    def _tensor(self, datum: Datum, type_: TensorType) -> str:
        sizes = datum.sizes if isinstance(datum, Table) else tuple(size or 0 for size in type_.shape or ())
        items, exact = datum.contents if isinstance(datum, Table) else (), replace(type_, shape=sizes)
        if all(item is POISON for item in items):
            value = self.value(f"tensor.empty() : {exact}")
        elif POISON in items or not isinstance(type_.element, IntegerType | IndexType | FloatType):
            value = self.value(
                f"tensor.from_elements {', '.join(self.constant(x, type_.element) for x in items)} : {exact}"
            )
        elif len(items) > 2 * PERIOD:
            flat, whole = MemRefType((len(items),), type_.element), MemRefType(sizes, type_.element)
            self._fill(memref := self.value(f"memref.alloc() : {flat}"), flat, items)
            geometry = f"offset: [0], sizes: {list(sizes)}, strides: {list(row_major(sizes))}"
            memref = self.value(f"memref.reinterpret_cast {memref} to {geometry} : {flat} to {whole}")
            value = self.value(f"bufferization.to_tensor {memref} restrict writable : {whole} to {exact}")
        else:
            value = self.value(f"arith.constant dense<{_dense(items, sizes, type_.element)}> : {exact}")
        return value if exact == type_ else self.value(f"tensor.cast {value} : {exact} to {type_}")

    def print(self, value: str, type_: Type) -> None:
        """A float is printed twice: as a number, which shows six digits, and then as its bits."""
        if isinstance(type_, MemRefType) or is_tensor(type_):
            self._print_elements(value, type_)
        elif isinstance(type_, ComplexType):
            for part in ("re", "im"):
                self.print(self.value(f"complex.{part} {value} : {type_}"), type_.element)
        elif type_ == INDEX:  # which vector.print shows as unsigned
            self.print(self.value(f"arith.index_cast {value} : index to i64"), IntegerType(64))
        elif isinstance(type_, IntegerType | FloatType | VectorType):
            self.lines.append(f"vector.print {value} : {type_}")
            if isinstance(type_, FloatType):
                bits = IntegerType(type_.width)
                self.print(self.value(f"arith.bitcast {value} : {type_} to {bits}"), bits)

    def _print_elements(self, value: str, type_: MemRefType | TensorType) -> None:
        if type_.shape is None:
            return
        dim, load = ("memref.dim", "memref.load") if isinstance(type_, MemRefType) else ("tensor.dim", "tensor.extract")
        zero, one, ivs = self.constant(0), self.constant(1), []
        for axis in range(len(type_.shape)):
            size = self.value(f"{dim} {value}, {self.constant(axis)} : {type_}")
            ivs.append(f"%i{len(self.lines)}")
            self.lines.append(f"scf.for {ivs[-1]} = {zero} to {size} step {one} {{")
        self.print(self.value(f"{load} {value}[{', '.join(ivs)}] : {type_}"), type_.element)
        self.lines += ["}"] * len(ivs)

    def main(self, name: str, inputs: Inputs, watched: Sequence[str], cell: Cell | None = None) -> None:
        type_ = type_of_function(self.scope.find(name))
        self.lines.append("func.func @main() {")
        blocks: dict[int, str] = {}
        arguments = [
            self._buffer(inputs, datum, parameter, blocks)
            if isinstance(parameter, MemRefType)
            else self.constant(datum, parameter)
            for datum, parameter in zip(inputs.arguments, type_.inputs, strict=True)
        ]
        results = [f"%result{k}" for k in range(len(type_.results))]
        callee = _reference("main_under_test" if name == "main" else name)
        self.lines.append(
            f"{', '.join(results)}{' = ' * bool(results)}func.call {callee}({', '.join(arguments)}) : {type_}"
        )
        shown = {f"result {k}": pair for k, pair in enumerate(zip(results, type_.results, strict=True))}
        given = enumerate(zip(arguments, type_.inputs, strict=True))
        shown |= {f"argument {k}": pair for k, pair in given if isinstance(pair[1], MemRefType)}
        shown |= {f"@{symbol}": self._global(symbol) for symbol in watched}
        for value, value_type in shown.values() if cell is None else [self._element(*shown[cell.label], cell.point)]:
            self.print(value, value_type)
        self.lines += ["func.return", "}"]

    def _element(self, value: str, type_: Type, point: Sequence[int]) -> tuple[str, Type]:
        if not isinstance(type_, MemRefType | TensorType):
            return value, type_
        load = "memref.load" if isinstance(type_, MemRefType) else "tensor.extract"
        return self.value(f"{load} {value}[{', '.join(map(self.constant, point))}] : {type_}"), type_.element

    def _global(self, symbol: str) -> tuple[str, MemRefType]:
        type_ = type_of_global(self.scope.find(symbol))
        return self.value(f"memref.get_global {_reference(symbol)} : {type_}"), type_

    def _buffer(self, inputs: Inputs, window: Window, type_: MemRefType, blocks: dict[int, str]) -> str:
        element, contents, symbol = inputs.storages[window.storage]
        flat = MemRefType((window.extent,), element, None, type_.space)
        if symbol:
            value, flat = self._global(symbol)
        else:
            # Shifted aliases need pointers into one block, which only memref.view gives.
            size = bytes_of(element)
            block = MemRefType((max(1, len(contents) * size),), I8, None, type_.space)
            if window.storage not in blocks:
                blocks[window.storage] = self.value(f"memref.alloc() {{alignment = 64}} : {block}")
            shift = self.constant(window.base * size)
            value = self.value(f"memref.view {blocks[window.storage]}[{shift}][] : {block} to {flat}")
            self._fill(value, flat, contents[window.base : window.base + window.extent])
        layout = None if type_.layout is None else StridedAttr(window.strides, window.offset)
        exact = replace(type_, shape=window.sizes, layout=layout)
        if exact != flat:
            geometry = f"offset: [{window.offset}], sizes: {list(window.sizes)}, strides: {list(window.strides)}"
            value = self.value(f"memref.reinterpret_cast {value} to {geometry} : {flat} to {exact}")
        return value if exact == type_ else self.value(f"memref.cast {value} : {exact} to {type_}")

    def _fill(self, value: str, flat: MemRefType, contents: Sequence[Datum]) -> None:
        if lanes(flat.element) or not contents:
            for k, item in enumerate(contents):
                self.store(self.constant(item, flat.element), value, [self.constant(k)], flat)
            return
        rest = [k for k, item in enumerate(contents) if item != contents[k % PERIOD]]
        if len(contents) <= 2 * PERIOD or 4 * len(rest) > len(contents):
            table, source = self._table(contents, flat.element)
            self.lines.append(f"memref.copy {table}, {value} : {source} to {flat}")
            return
        table, source = self._table(contents[:PERIOD], flat.element)
        turn = self._loop(len(contents))
        place = self.value(f"arith.remui {turn}, {self.constant(PERIOD)} : index")
        self.store(self.value(f"memref.load {table}[{place}] : {source}"), value, [turn], flat)
        self.lines.append("}")
        if rest:
            tables = self._table([contents[k] for k in rest], flat.element), self._table(rest, INDEX)
            turn = self._loop(len(rest))
            item, place = (self.value(f"memref.load {table}[{turn}] : {source}") for table, source in tables)
            self.store(item, value, [place], flat)
            self.lines.append("}")

    def _table(self, items: Sequence[Datum], element: Type) -> tuple[str, MemRefType]:
        name, type_ = f"@eqopt_input{len(self.globals)}", MemRefType((len(items),), element)
        self.globals.append(
            f'memref.global "private" constant {name} : {type_} = dense<{_dense(items, [len(items)], element)}>'
        )
        return self.value(f"memref.get_global {name} : {type_}"), type_

    def _loop(self, count: int) -> str:
        bounds, counter = (
            f"{self.constant(0)} to {self.constant(count)} step {self.constant(1)}",
            f"%i{len(self.lines)}",
        )
        self.lines.append(f"scf.for {counter} = {bounds} {{")
        return counter

    def stub(self, symbol: str, function: Op, traces: Sequence[Sequence[Event]]) -> None:
        type_, count_type = type_of_function(function), "memref<index>"
        if not any(_CALLS in line for line in self.globals):
            self.globals.append(f'memref.global "private" {_CALLS} : {count_type} = dense<0>')
        parameters = ", ".join(f"%p{k}: {parameter}" for k, parameter in enumerate(type_.inputs))
        results = ", ".join(map(str, type_.results))
        self.lines.append(f"func.func private {_reference(symbol)}({parameters}) -> ({results}) {{")
        self.lines.append(f"vector.print str {StringAttr(f'@{symbol}' + chr(10))}")
        for k, parameter in enumerate(type_.inputs):
            self.print(f"%p{k}", parameter)
        memref = self.value(f"memref.get_global {_CALLS} : {count_type}")
        count = self.value(f"memref.load {memref}[] : {count_type}")
        self.store(self.value(f"arith.addi {count}, {self.constant(1)} : index"), memref, [], count_type)
        calls = ([event for event in trace if event.label.startswith("@")] for trace in reversed(traces))
        events = {k: event for trace in calls for k, event in enumerate(trace) if event.label == f"@{symbol}"}
        for k, event in sorted(events.items()):
            test = self.value(f"arith.cmpi eq, {count}, {self.constant(k)} : index")
            self.lines += [f"cf.cond_br {test}, ^call{k}, ^not{k}", f"^call{k}:"]
            self._replay(event, type_.inputs, type_.results)
            self.lines.append(f"^not{k}:")
        self._return([POISON] * len(type_.results), type_.results)
        self.lines.append("}")

    def _replay(self, event: Event, parameters: Sequence[Type], results: Sequence[Type]) -> None:
        for k, position, datum in event.writes:
            type_, sizes = parameters[k], event.seen[k].sizes or ()
            if isinstance(type_, MemRefType) and type_.shape is not None:
                point = [self.constant(n) for n in subscripts_at(position, sizes)]
                self.store(self.constant(datum, type_.element), f"%p{k}", point, type_)
        self._return(event.results, results)

    def _return(self, data: Sequence[Datum], types: Sequence[Type]) -> None:
        values = ", ".join(map(self.constant, data, types))
        self.lines.append(f"func.return {values} : {', '.join(map(str, types))}" if types else "func.return")
