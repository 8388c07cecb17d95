"""Other dialects' functions and modules, such as gpu.func in a gpu.module. They are compared as built-in ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from eqopt.audit.semantics.scope import Scope
from eqopt.audit.semantics.unknown import fingerprint
from eqopt.audit.verify.pair import Pair
from eqopt.audit.verify.verdict import Outcome, Verdict
from eqopt.frontend.dialects import OPS
from eqopt.frontend.interfaces import FUNCTION
from eqopt.frontend.ir.attributes import ArrayAttr, Attribute, StringAttr, TypeAttr, UnitAttr
from eqopt.frontend.ir.literals import spell_name
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.symbols import inherent, mentioned_symbols, symbol_of
from eqopt.frontend.ir.types import FunctionType, Type
from eqopt.frontend.semantics import functions

ONE_THREAD = "as one thread runs it"


class Lifted(NamedTuple):
    before: Op
    after: Op
    on_gpu: set[Op]  # functions of `before`
    with_attributions: set[Op]  # those with more block arguments than parameters


def lifted(before: Op, after: Op, everything: bool) -> Lifted:
    """With func.func and builtin.module in place of the like ops that differ, or with `everything` of all such ops."""
    if not any(
        op.name not in OPS and op.regions for table in functions.tables(before) for op in functions.members(table.op)
    ):
        return Lifted(before, after, set(), set())
    found = Lifted(before.clone(), after.clone(), set(), set())
    for table in functions.tables(found.before):
        for function in filter(functions.is_function, functions.members(table.op)):
            found.on_gpu.update([function] * functions.runs_on_gpu(function, table))
            found.with_attributions.update([function] * _has_attributions(function))
    _lift_members(found.before, found.after, everything)
    return found


def _has_attributions(function: Op) -> bool:
    declared, blocks = inherent(function, "function_type"), function.regions[0].blocks
    is_plain = isinstance(declared, TypeAttr) and isinstance(declared.type, FunctionType)
    return is_plain and bool(blocks) and len(blocks[0].arguments) > len(declared.type.inputs)  # type: ignore[union-attr]


def _by_name(table: Op) -> dict[str, Op]:
    """One with no name goes by its number among its kind."""
    found, numbers = {}, Counter[str]()
    for op in functions.members(table):
        if functions.is_function(op) or functions.is_table(op):
            numbers[op.name] += 1
            found[symbol_of(op) or f"{op.name}#{numbers[op.name]}"] = op
    return found


def _lift_members(before: Op, after: Op, everything: bool) -> None:
    partners = _by_name(after)
    for name, old in _by_name(before).items():
        new = partners.get(name)
        if new is None or new.name != old.name or old.name in FUNCTION:
            continue
        if any(op.operands or op.results or op.successors for op in (old, new)):
            continue
        if not everything and fingerprint([old]) == fingerprint([new]):
            continue
        if all(functions.is_table(op) and not op.regions[0].blocks[0].arguments for op in (old, new)):
            _lift_members(old, new, everything)
            for table in (old, new) if old.name not in OPS else ():
                _rename(table, "builtin.module", {"sym_name": StringAttr(name)})
        elif (olds := _returned(old)) is not None and (news := _returned(new)) is not None:
            _lift_function(old, name, olds)
            _lift_function(new, name, news)


def _exits(function: Op) -> list[Op]:
    lasts = (block.ops[-1] for block in function.regions[0].blocks)
    return [op for op in lasts if op.name.endswith(".return") and not (op.successors or op.regions)]


def _returned(function: Op) -> tuple[Type, ...] | None:
    """The types of its results, or None if it cannot be taken for a func.func."""
    if not functions.is_function(function) or not function.regions[0].blocks or functions.obstacle(function):
        return None
    types = {tuple(value.type for value in op.operands) for op in _exits(function)}
    return types.pop() if len(types) == 1 else None


def _lift_function(function: Op, name: str, results: tuple[Type, ...]) -> None:
    for op in _exits(function):
        _rename(op, "func.return", {})
    inputs = tuple(value.type for value in function.regions[0].blocks[0].arguments)
    properties: dict[str, Attribute] = {"sym_name": StringAttr(name)}
    properties["function_type"] = TypeAttr(FunctionType(inputs, results))
    if isinstance(marks := inherent(function, "arg_attrs"), ArrayAttr):
        properties["arg_attrs"] = marks
    _rename(function, "func.func", properties)


def _rename(op: Op, name: str, properties: dict[str, Attribute]) -> None:
    """What the op was and had becomes attributes that are not modelled, and so may not differ."""
    had = {**op.properties, **op.attributes}
    op.attributes = {op.name: UnitAttr(), **{f"{op.name}.{key}": value for key, value in had.items()}}
    op.name, op.properties = name, properties


def qualified(verdict: Verdict, pair: Pair, lifted: Lifted) -> Verdict:
    """The verdict, less what a run of one thread, with attributions for arguments, does not show."""
    if verdict.counterexample and pair.function in lifted.with_attributions:
        reason = "the two differ if its attributions are taken for arguments, which the caller sees"
        return Verdict(verdict.function, Outcome.UNDECIDED, reason=reason)
    is_private = any(
        k.endswith(".sym_visibility") and v != StringAttr("public") for k, v in pair.function.attributes.items()
    )
    if verdict.counterexample and is_private and pair.options.function is None:
        reason = (
            f"it is private, and differs on inputs that its callers may never pass; see --function {verdict.function}"
        )
        return Verdict(verdict.function, Outcome.UNDECIDED, reason=reason)
    if pair.function not in lifted.on_gpu or verdict.outcome in (Outcome.COUNTEREXAMPLE, Outcome.UNDECIDED):
        return verdict
    if pair.is_unchanged:
        return verdict
    if collective := next(filter(functions.may_be_collective, pair.before_ops + pair.after_ops), None):
        reason = f"threads may meet at {collective.name}, and only one thread is modelled"
        return Verdict(verdict.function, Outcome.UNDECIDED, reason=reason, tested=verdict.tested)
    if verdict.outcome is Outcome.TESTED:
        return replace(verdict, notes=(*verdict.notes, ONE_THREAD))
    return replace(verdict, outcome=Outcome.BOUNDED, bounds=(*verdict.bounds, ONE_THREAD))


def changed_referents(ops: Sequence[Op], before: Scope, after: Scope) -> Iterator[tuple[str, Op]]:
    """The symbols that these ops, or those inside them, may come to use, and that are not the same in AFTER."""
    unseen, pending = {spell_name(name): name for name in before.symbols}, list(ops)
    while pending:
        for spelling in (each for op in pending.pop().walk() for each in mentioned_symbols(op)):
            if (name := unseen.pop(spelling, None)) is not None:
                old, new = before.symbols[name], after.symbols.get(name)
                pending.append(old)
                if new is None or fingerprint([old]) != fingerprint([new]):
                    yield name, old
