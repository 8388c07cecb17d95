"""Models of the functions that pick statements out of unknown code.

Where a rule goes on with each of them, the proof starts again from a match in which that code is cut in three: what
stands before the chosen statement, the statement, and what follows it.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate

import z3

from eqopt.audit.prove.logic.symbols import (
    TRUE,
    Expr,
    Inapplicable,
    Many,
    Name,
    NameOf,
    Opaque,
    Symbol,
    Unmodelled,
    Value,
    both,
    lifted,
)
from eqopt.audit.prove.logic.theory import INT, Theory
from eqopt.audit.prove.models import memrefs  # noqa: F401 (its models come first)
from eqopt.audit.prove.models.axioms import List, extends, model
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import Code, Cut, Effect, Loop, NoAccess, Part, Statement, Unknown, defined
from eqopt.audit.prove.models.evaluate import MODELS, Evaluator
from eqopt.audit.prove.models.frames import ACCESSES, access_in
from eqopt.audit.prove.models.match import unknown_code
from eqopt.rules.language.syntax import Definition


def _run(evaluator: Evaluator, code: Unknown, names: tuple[str, ...]) -> Many:
    def make() -> Many:
        index, size = evaluator.theory.index("statement"), evaluator.theory.length(code.label)
        reason = f"the prover does not look into `{code.label}`"
        item = Part(reason, frozenset([index]), code=code, kinds=names or (*ACCESSES, ""))
        return Many(
            index, both(index >= 0, index < size), item, size, call=() if names else ("statements", Code((code,)))
        )

    return evaluator.theory.once(("statements", code, names), make)


@extends("statements")
def _statements(evaluator: Evaluator, code: Code, *names: str) -> Symbol:
    unknown = [each for each in code.statements if isinstance(each, Unknown)]
    if not unknown or not set(names) <= set(ACCESSES) or any(type(each) not in (Unknown, NoAccess) for each in unknown):
        return NotImplemented
    if not all(isinstance(each, Unknown | Effect) for each in code.statements):
        return NotImplemented
    found: list[Symbol] = []
    for each in code.statements:
        if isinstance(each, Unknown) and not isinstance(each, NoAccess):
            found.append(_run(evaluator, each, names))
        elif not names or getattr(each, "op", "") in names:
            found.append(Code((each,)))
    return tuple(found)


@extends("==")
def _is_named(evaluator: Evaluator, left: Symbol, right: Symbol) -> Symbol:
    code = left.subject if isinstance(left, NameOf) else None
    is_other = isinstance(code, Code) and [type(each) for each in code.statements] == [NoAccess]
    return False if is_other and isinstance(right, str) and right in ACCESSES else NotImplemented


def _are_statements(items: Symbol) -> bool:
    return isinstance(items, tuple) and any(isinstance(getattr(each, "item", None), Part) for each in items)


def _starts(items: List) -> list[Expr]:
    """The position of each item or run, and then the length."""
    return [lifted(each) for each in accumulate((length([each]) for each in items), initial=0)]


def _some_of(evaluator: Evaluator, run: Many, *about: Symbol) -> Many:
    theory = evaluator.theory

    def make() -> Many:
        size = theory.static("length", INT, run, about)
        theory.know(size >= 0, size <= run.length)
        return Many(run.index, both(run.member, theory.fresh("is kept", z3.BoolSort(), [run.index])), run.item, size)

    return theory.once(("some of", run, about), make)


@extends("index_of")
def _index_of(evaluator: Evaluator, items: List, wanted: Symbol) -> Symbol:
    """Code is cut at the first place where the chosen statement stands."""
    if not _are_statements(items) or len(items) < 2 or not isinstance(items[0], Many) or not isinstance(wanted, Code):
        return NotImplemented
    cuts = [pieces for (pieces,) in evaluator.theory.records.get("cut", []) if pieces[1:2] == wanted.statements]
    is_first = cuts and getattr(items[0].item, "code", None) is cuts[0][0] and items[1] == wanted
    return items[0].length if is_first else NotImplemented


@extends("sublist")
def _sublist(evaluator: Evaluator, items: List, start: Symbol, stop: Symbol) -> Symbol:
    if not _are_statements(items):
        return NotImplemented
    starts = _starts(items)
    ends = [[k for k, at in enumerate(starts) if z3.is_true(z3.simplify(at - end == 0))] for end in (start, stop)]
    if all(ends):
        return items[ends[0][0] : ends[1][0]]
    return tuple(
        _some_of(evaluator, each, start, stop, at) if isinstance(each, Many) else each
        for each, at in zip(items, starts, strict=False)
        if isinstance(each, Many) or evaluator.cases.decide(both(start <= at, at < stop))
    )


@extends("without")
def _without(evaluator: Evaluator, whole: Symbol, part: Symbol) -> Symbol:
    unwanted = part[0] if isinstance(part, tuple) and len(part) == 1 else part
    if not isinstance(unwanted, Code) or (access := access_in(unwanted)) is None or unwanted.is_built:
        return NotImplemented
    if _are_statements(whole) and all(isinstance(each, Many) or each == unwanted for each in whole):
        return tuple(_some_of(evaluator, each, unwanted) for each in whole if isinstance(each, Many))
    if not isinstance(whole, Code) or access not in whole.statements:
        return NotImplemented
    if access.op != "load" or not isinstance(access.results[0], Value):  # the name makes it the only one of its kind
        raise Unmodelled("the prover cannot tell whether that statement stands there twice")
    return Code(tuple(each for each in whole.statements if each is not access), whole.is_built)


@extends("[]")
def _some_statement(evaluator: Evaluator, items: List, position: Symbol) -> Symbol:
    """It may be any."""
    theory = evaluator.theory
    if not _are_statements(items) or not isinstance(items[0], Many) or evaluator.active:
        return NotImplemented
    return theory.once(
        ("item", items, position), lambda: Code((unknown_code(theory, "some statement", tuple(theory.names)),))
    )


@extends(".names")
def _names(evaluator: Evaluator, code: Symbol) -> Symbol:
    def run(name: Name) -> Many:
        index, size = evaluator.theory.index("name"), evaluator.theory.length("the names")
        item = Opaque("the prover does not follow the items of `.names`", frozenset([index]))
        return Many(index, both(index >= 0, index < size), item, size, {name: TRUE}, name)

    if not isinstance(code, Code) or not any(isinstance(each, Loop) for each in code.statements):
        return NotImplemented
    return evaluator.theory.once(("names", code), lambda: tuple(map(run, defined(code))))


@dataclass(eq=False)
class Loads(Unknown):
    """Some of the loads of a body that is cut at any one of them. What is shown of that one holds of each.

    With `loads`, it is the body without those.
    """

    pieces: tuple[Statement, ...] = ()
    loads: Loads | None = None


def _loads(theory: Theory, label: str, loads: Loads | None = None) -> Code:
    ((pieces,),) = theory.records["cut"]
    return Code((Loads(**vars(unknown_code(theory, label, tuple(theory.names))), pieces=pieces, loads=loads),))


@model("as code")
def _as_code(evaluator: Evaluator, items: List, definition: Definition, arguments: List) -> Symbol:
    """What a definition yields, where its result is code."""
    theory = evaluator.theory
    parts = [each.item for each in items if isinstance(each, Many) and isinstance(each.item, Part)]
    if not parts or any(part.kinds != ("load",) for part in parts):
        return items
    if evaluator.cut is None and len(items) == 1:
        raise Cut(parts[0], definition.name)
    call = theory.once(("call", definition, arguments), object)
    if evaluator.cut != definition.name or theory.once("the call that was cut for", lambda: call) is not call:
        return items
    if "cut" not in theory.records:
        return ()
    ((pieces,),) = theory.records["cut"]
    if not any(isinstance(each, Code) and each.statements == pieces[1:2] for each in items):
        raise Inapplicable  # another case shows a load that is among them
    if len(items) != 3 or [part.code for part in parts] != [pieces[0], pieces[2]] or not isinstance(items[1], Code):
        return items
    return theory.once(("loads", call), lambda: _loads(theory, "the loads"))


def loads_in(code: Symbol) -> Loads | None:
    only = code.statements[0] if isinstance(code, Code) and len(code.statements) == 1 else None
    return only if isinstance(only, Loads) and only.loads is None else None


@extends("without")
def _without_loads(evaluator: Evaluator, whole: Symbol, part: Symbol) -> Symbol:
    if isinstance(whole, Code) and isinstance(part, Code) and not part.statements:
        return whole
    if (loads := loads_in(part)) is None or getattr(whole, "statements", ()) != loads.pieces:
        return NotImplemented
    return evaluator.theory.once(("without", loads), lambda: _loads(evaluator.theory, "the other statements", loads))


@extends("commute", axiom=True)
def _commute(evaluator: Evaluator, first: Code, second: Code, *when: Value) -> Symbol:
    """What commutes with the loads does with each."""
    theory, shown = (
        evaluator.theory,
        [Code(loads.pieces[1:2]) if (loads := loads_in(each)) else each for each in (first, second)],
    )
    if shown == [first, second] or when:
        return NotImplemented
    return theory.answer("commute with all", (first, second), lambda: MODELS["commute"](evaluator, *shown))
