"""The ops without regions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random

from eqopt.audit.semantics import unknown
from eqopt.audit.semantics.checks import Mismatch
from eqopt.audit.semantics.derived import DEFINITIONS, accessor, constant_of
from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.interpreter import control
from eqopt.audit.semantics.interpreter.affine import Frame
from eqopt.audit.semantics.interpreter.behaviour import Ending, Stop
from eqopt.audit.semantics.interpreter.code import Code, Step
from eqopt.audit.semantics.interpreter.memory import address, writable
from eqopt.audit.semantics.interpreter.shaped import compile_shaped
from eqopt.audit.semantics.layout import (
    AFFINE_VALUES,
    LOADS_AND_STORES,
    SYNCHRONIZING,
    Applied,
    alignment_of,
    atomic_memref,
    is_lanewise,
    is_select,
    lanes,
    map_of,
    poison_of,
    position_of,
    signature_of,
    subscripts,
)
from eqopt.audit.semantics.memrefs import POINTER
from eqopt.audit.semantics.scope import has_final_body, referent
from eqopt.audit.semantics.tensors.linalg import INDEX_OP
from eqopt.audit.semantics.tensors.ops import PARALLEL_INSERT, definition_of
from eqopt.audit.semantics.vectors import inputs_of
from eqopt.audit.semantics.vectors.casts import is_cast
from eqopt.audit.semantics.vectors.printing import pieces, prints_a_vector
from eqopt.frontend.interfaces import CALL, FUNCTION, GLOBAL, SHAPE_QUERY, VECTOR_ACCESS, VIEW, playing, where
from eqopt.frontend.ir.affine import Dim, Symbol
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I8, MemRefType
from eqopt.frontend.semantics.meaning import POISON, NoMeaning, Undefined
from eqopt.frontend.syntax.opinfo import Role

_MAY_NOT_FIT = {
    f"memref.{name}" for name in ("cast", "subview", "view", "expand_shape", "collapse_shape", "reinterpret_cast")
}
# These use no element of their memref.
_DESCRIBING = {*VIEW, *SHAPE_QUERY, *playing(Role.PREFETCH), "memref.distinct_objects", POINTER} - {"memref.reshape"}
_STRUCTURE = {
    *FUNCTION,
    *GLOBAL,
    *where(lambda info: info.terminator),
    "func.constant",
    "ub.poison",
    "complex.constant",
    INDEX_OP,
    PARALLEL_INSERT,
}


def is_modelled(op: Op) -> bool:
    """False for an op that runs as an unknown one, or not at all."""
    if op.name == "memref.view":
        return getattr(op.results[0].type, "element", None) == I8
    is_listed = op.name in _TRANSLATIONS or op.name in DEFINITIONS or op.name in _STRUCTURE
    return is_listed or is_select(op) or is_lanewise(op) or definition_of(op) is not None


def translate(code: Code, op: Op) -> Step | None:
    if op.name in _TRANSLATIONS:
        return _TRANSLATIONS[op.name](code, op)
    if op.name == INDEX_OP:  # the body is given its result
        return None
    if define := definition_of(op):
        return compile_shaped(code, op, define)
    constant = referent(op) if op.name == "func.constant" else constant_of(op)
    if constant is not None:
        code.constants[code.slot(op.results[0])] = constant
        return None
    if op.name in DEFINITIONS:
        return _derived(code, op)
    return (_select if is_select(op) else _pure if is_lanewise(op) else _unknown)(code, op)


def _pure(code: Code, op: Op) -> Step | None:
    function, read, out = code.machine.bind(signature_of(op)), code.reader(op.operands), code.slot(op.results[0])
    if not op.operands:
        code.constants[out] = function()
        return None
    if lanes(op.results[0].type):
        if len(op.results) == 1:
            return code.assign(op, lambda frame: [tuple(map(function, *read(frame)))])
        return code.assign(op, lambda frame: list(zip(*map(function, *read(frame)), strict=True)))
    if len(op.results) > 1:
        return code.assign(op, lambda frame: function(*read(frame)))
    left, right = code.slot(op.operands[0]), code.slot(op.operands[-1])

    def binary(frame: Frame) -> None:
        frame[out] = function(frame[left], frame[right])

    def other(frame: Frame) -> None:
        frame[out] = function(*read(frame))

    return binary if len(op.operands) == 2 else other


def _select(code: Code, op: Op) -> Step:
    condition, yes, no, out = code.slots([*op.operands, *op.results])
    poison = poison_of(op.results[0].type)

    def step(frame: Frame) -> None:
        frame[out] = poison if frame[condition] is POISON else frame[yes if frame[condition] else no]

    return step


def _derived(code: Code, op: Op) -> Step:
    define, read = DEFINITIONS[op.name], code.reader(inputs_of(op))
    views = code.reader(value for value in inputs_of(op) if isinstance(value.type, MemRefType))
    for value in (*op.operands, *op.results):
        lanes(value.type)  # refuses scalable vectors

    def misfit(why: str) -> Sequence[Datum]:
        """MLIR lets views be speculated, so only using one that does not fit can be held against a program."""
        code.machine.behaviour.misfit = code.machine.behaviour.misfit or why
        return [POISON] * len(op.results)

    def run(frame: Frame) -> Sequence[Datum]:
        if POISON in views(frame):
            if op.name not in _DESCRIBING:
                raise Undefined(f"{op.name} of a poison memref")
            return misfit(f"{op.name} of a poison memref")
        try:
            return define(code.machine, op, list(read(frame)))
        except Undefined as error:
            if op.name not in _MAY_NOT_FIT:
                raise
            if isinstance(error, Mismatch):
                code.machine.behaviour.mismatch = code.machine.behaviour.mismatch or error.numbers
            return misfit(str(error))

    return code.assign(op, run)


def _update(code: Code, op: Op) -> Step:
    machine, read, body = code.machine, code.reader(op.operands), code.block(op.regions[0].blocks[0])

    def run(frame: Frame) -> Sequence[Datum]:
        view, *indices = read(frame)
        old = machine.load(view, indices)
        machine.store(view, indices, body(frame, [old])[0])
        return [old]

    return code.assign(op, run)


def _atomic(code: Code, op: Op) -> Step:
    machine, update = code.machine, (_update if op.regions else _derived)(code, op)
    memref = code.slot(atomic_memref(op))

    def step(frame: Frame) -> None:
        machine.synchronize(frame[memref])
        machine.races.atomic = True
        update(frame)
        machine.races.atomic = False

    return step


def _affine(code: Code, op: Op) -> Step:
    values, out = code.map(Applied(map_of(op), op.operands)), code.slot(op.results[0])
    choose = max if op.name == "affine.max" else min

    def step(frame: Frame) -> None:
        results = values(frame)
        frame[out] = POISON if results[0] is POISON else choose(results) % (1 << 64)

    return step


def _access(code: Code, op: Op) -> Step:
    memref, place = subscripts(op)
    leaves = [expr for expr in place.map.results if isinstance(expr, Dim | Symbol)]
    plain = [place.operands[position_of(expr, place.map.dims)] for expr in leaves]
    indices: Callable[[Frame], Sequence[Datum]]
    indices = code.reader(plain) if len(plain) == len(place.map.results) else code.map(place)
    source, moved, machine = code.slot(memref), code.slot((op.results or op.operands)[0]), code.machine

    def load(frame: Frame) -> None:
        view = frame[source]
        where = address(view, indices(frame))
        frame[moved] = view.buffer.contents[where]

    def store(frame: Frame) -> None:
        view = frame[source]
        where = address(view, indices(frame))
        writable(view)[where] = frame[moved]

    def general(frame: Frame) -> None:
        view, start = frame[source], indices(frame)
        address(view, start)
        write(frame, access(view, start, frame[moved]))

    lanes((op.results or op.operands)[0].type)  # refuses scalable vectors
    access, write = accessor(machine, op), code.writer(op.results)
    is_plain = not (op.name in VECTOR_ACCESS or alignment_of(op) > 1 or machine.may_race or is_cast(memref))
    return (load if op.results else store) if is_plain else general


def _call(code: Code, op: Op) -> Step:
    read, machine, direct = code.reader(op.operands), code.machine, referent(op)

    def run(frame: Frame) -> Sequence[Datum]:
        name, *arguments = (direct, *read(frame)) if direct else read(frame)
        if not isinstance(name, str):
            raise NoMeaning("a call to a function that is not known by name")
        callee = machine.scope.find(name)
        return code.call(callee, arguments) if has_final_body(callee) else machine.unknown(f"@{name}", op, arguments)

    return code.assign(op, run)


def _assert(code: Code, op: Op) -> Step:
    condition = code.slot(op.operands[0])

    def step(frame: Frame) -> None:
        if frame[condition] is POISON:
            raise Undefined("cf.assert of poison")
        if not frame[condition]:
            raise Stop(Ending.ABORTS)

    return step


def _print(code: Code, op: Op) -> Step:
    read, label, machine = code.reader(op.operands), unknown.label_of(op), code.machine

    def in_pieces(frame: Frame) -> None:
        for piece in pieces(machine, op, *read(frame)):
            machine.show(*piece)

    if prints_a_vector(op):
        return in_pieces
    return code.assign(op, lambda frame: machine.show(label, op, read(frame)).results)


def _unknown(code: Code, op: Op) -> Step:
    read, label, machine = code.reader(op.operands), unknown.label_of(op), code.machine
    guessed, pure = unknown.is_defined_elsewhere(op), unknown.is_pure(op)

    def run(frame: Frame) -> Sequence[Datum]:
        if guessed:
            machine.behaviour.guessed.add(op.name)
        if not pure:
            return machine.unknown(label, op, read(frame))
        machine.steps -= 20
        random = Random(f"{machine.seed} {label} {tuple(read(frame))}")
        return [machine.invent(random, result.type) for result in op.results]

    return code.assign(op, run)


_TRANSLATIONS: dict[str, Callable[[Code, Op], Step]] = {
    **control.TRANSLATIONS,
    **dict.fromkeys(AFFINE_VALUES, _affine),
    **dict.fromkeys(LOADS_AND_STORES, _access),
    **dict.fromkeys(SYNCHRONIZING, _atomic),
    **dict.fromkeys(CALL, _call),
    "cf.assert": _assert,
    "vector.print": _print,
}
