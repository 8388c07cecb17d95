"""Ops with regions of unknown code, and models of the primitives that look into them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

from eqopt.audit.prove.control.evaluate import ControlBuilder, control_model, dense, new_length, opaque_list
from eqopt.audit.prove.control.lists import within
from eqopt.audit.prove.logic.symbols import (
    I1,
    INDEX,
    TRUE,
    Expr,
    Many,
    Range,
    Symbol,
    Unmodelled,
    Value,
    both,
    equal,
    implies,
    lifted,
    negate,
    pick,
)
from eqopt.audit.prove.logic.theory import BOOL, INT, Theory
from eqopt.audit.prove.models.axioms import extends
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import Block, Code, Effect, Items, Statement, Unknown, binders
from eqopt.audit.prove.models.evaluate import Evaluator
from eqopt.audit.prove.models.items import nth
from eqopt.audit.prove.models.match import Scope, unknown_code

WHILE, SCOPE, INDEX_SWITCH, SWITCH = "scf.while", "scf.execute_region", "scf.index_switch", "cf.switch"
PARALLEL = {"scf.parallel": "scf.reduce", "affine.parallel": "affine.yield"}  # with their terminators
WITH_REGIONS = (WHILE, SCOPE, INDEX_SWITCH, *PARALLEL)
# The attribute of each op that bears on what it does.
NUMBERS = {SWITCH: "case_values", INDEX_SWITCH: "cases", "affine.parallel": "steps"}


@dataclass(eq=False)
class Exit(Effect):
    """The terminator of a region's first block. Unless `is_usual`, it is no op that ends a region."""

    is_usual: Expr = TRUE


@dataclass(eq=False)
class Region(Statement):
    """Its first block, and how many others it has."""

    entry: Code
    others: Expr

    @property
    def block(self) -> Block:
        (found,) = self.entry.statements
        assert isinstance(found, Block)
        return found

    @property
    def body(self) -> Code:
        return Code(self.block.body.statements[:-1])

    @property
    def exit(self) -> Exit:
        found = self.block.body.statements[-1]
        assert isinstance(found, Exit)
        return found


@dataclass(eq=False)
class RegionOp(Effect):
    """An scf.index_switch has any number of regions. Those that a rule looks into are `opened`, with their numbers."""

    scope: Scope = ()
    regions: Code = field(default_factory=Code)
    opened: list[tuple[Expr, Region]] = field(default_factory=list)

    def region(self, number: int) -> Region:
        found = self.regions.statements[number]
        assert isinstance(found, Region)
        return found


def numbers(theory: Theory, op: Effect, attribute: str) -> Many:
    def make() -> Many:
        index = theory.index(f"{attribute} at")
        return dense(index, theory.fresh(attribute, INT, [index]), theory.length(attribute))

    return theory.once(("attribute", op, attribute), make)


def _region(theory: Theory, op: RegionOp, label: str, takes: Expr, terminator: str, gives: Expr) -> Region:
    """With so many parameters, if any, and so many values for its terminator to pass on."""
    parameters: Items = () if takes is None else (theory.names_list(f"the parameters of {label}", takes),)
    body = unknown_code(theory, label, (*op.scope, *binders(parameters)))
    scope = (*body.mentions, body.defines)
    others, is_usual = lifted(0), TRUE
    results: Items = ()
    if op.op == SCOPE:
        others, is_usual = theory.length("the other blocks"), theory.fresh("ends in a yield", BOOL)
        gives, results = pick(is_usual, gives, theory.length("the operands")), (theory.names_list("results"),)
    operands: Items = (theory.unknown_list(f"what {label} yields", scope, gives),)
    if terminator == "scf.condition":
        operands = (theory.unknown("the condition", I1, scope, frozenset()), *operands)
    for name in binders(parameters):
        theory.know(*(implies(equal(takes, 0), negate(each.mentions[name])) for each in (body, *operands)))
    code = Code((body, Exit(terminator, operands, results, is_usual)))
    return Region(Code((Block(theory.unknown("label", None, (), frozenset()), parameters, code),)), others)


def with_regions(theory: Theory, op: Effect, scope: Scope) -> tuple[RegionOp, Expr]:
    """The op with all that it may hold, and what the verifier asks of it."""
    found = RegionOp(op.op, op.operands, op.results, scope)
    given, results, valid = lifted(length(op.operands)), lifted(length(op.results)), TRUE
    make, regions = partial(_region, theory, found), []
    if op.op == WHILE:
        regions = [make("the test", given, "scf.condition", results), make("the body", results, "scf.yield", given)]
    elif op.op == SCOPE:
        regions = [make("the region", None, "scf.yield", results)]
    elif op.op in PARALLEL:
        rank = theory.length("the axes")
        regions = [make("the body", rank, PARALLEL[op.op], results)]
        valid = given == 3 * rank + results
        if op.op in NUMBERS:
            valid = both(given == 2 * rank, numbers(theory, found, NUMBERS[op.op]).length == rank)
    found.regions = Code(tuple(regions))
    return found, valid


def axis(theory: Theory, op: RegionOp, position: Expr) -> tuple[Range, Expr]:
    """The range of one induction variable of a parallel loop, and what holds of it if there is that axis."""
    rank = length(op.region(0).block.parameters)
    lower, upper, step = (nth(theory, op.operands, k * rank + position) for k in range(3))
    if op.op in NUMBERS:
        step = Value(numbers(theory, op, NUMBERS[op.op]).item.decl()(position), INDEX)
    typed = [each.type == INDEX for each in (lower, upper, step)]
    return Range(lower, upper, step), implies(within(position, rank), *typed)


def _only(code: Symbol) -> Statement | None:
    return code.statements[0] if isinstance(code, Code) and len(code.statements) == 1 else None


@dataclass(frozen=True, eq=False)
class _Blocks(Code):
    """All those of a region."""

    others: Expr = None


@dataclass(eq=False)
class _Cases(Statement):
    """All the regions of an scf.index_switch."""

    op: RegionOp


@control_model(".regions", axiom=True)
def _regions(builder: ControlBuilder, code: Symbol) -> Symbol:
    if not isinstance(op := _only(code), RegionOp):
        return NotImplemented
    return Code((_Cases(op),)) if op.op == INDEX_SWITCH else op.regions


@control_model(".blocks")
def _blocks(builder: ControlBuilder, code: Symbol) -> Symbol:
    if not isinstance(region := _only(code), Region):
        return NotImplemented
    return builder.theory.once(("blocks", region), lambda: _Blocks(region.entry.statements, others=region.others))


def _of_block(name: str) -> None:
    @control_model(f".{name}")
    def read(builder: ControlBuilder, code: Symbol) -> Symbol:
        if not isinstance(block := _only(code), Block):
            return NotImplemented
        builder.cases.need(equal(code.others, 0) if isinstance(code, _Blocks) else TRUE)
        return getattr(block, name)


_of_block("parameters")
_of_block("body")


def _opened(theory: Theory, op: RegionOp, number: Expr) -> Code:
    def make() -> Code:
        op.opened.append((number, _region(theory, op, "the region", None, "scf.yield", lifted(length(op.results)))))
        return Code((op.opened[-1][1],))

    if theory.indices_in(number):
        raise Unmodelled("the prover cannot go through all the regions of a switch")
    return theory.once(("region", op, number), make)


@control_model("statements")
def _statements(builder: ControlBuilder, code: Code, *names: str) -> Symbol:
    theory = builder.theory

    def of(each: Statement) -> Symbol:
        if isinstance(each, _Cases):
            count = numbers(theory, each.op, NUMBERS[INDEX_SWITCH]).length + 1
            return opaque_list(theory, "the regions", count, "regions", partial(_opened, theory, each.op))
        if not isinstance(each, Unknown):
            return Code((each,), code.is_built)
        count = new_length(theory, each.label, each)
        return theory.once(
            ("run", code, each), lambda: opaque_list(theory, each.label, count, "statements", Code((each,)))
        )

    if names or not all(isinstance(each, _Cases | Unknown | Region | Block | Effect) for each in code.statements):
        return NotImplemented
    others = [opaque_list(theory, "the other blocks", code.others)] if isinstance(code, _Blocks) else []
    return (*map(of, code.statements), *others)


@control_model("without")
def _without_exit(builder: ControlBuilder, whole: Symbol, part: Symbol) -> Symbol:
    """No other statement is the terminator."""
    if not isinstance(exit_ := _only(part), Exit) or not isinstance(whole, tuple) or not whole:
        return NotImplemented
    *body, last = whole
    is_plain = all(isinstance(each, Many) and each.call[:1] == ("statements",) for each in body)
    return tuple(body) if is_plain and _only(last) is exit_ else NotImplemented


@dataclass(frozen=True, eq=False)
class _Unusual:
    """The name of a terminator that does not end a region."""

    exit: Exit


@control_model("name_of")
def _name_of(builder: ControlBuilder, code: Symbol) -> Symbol:
    if not isinstance(op := _only(code), Effect):
        return NotImplemented
    return _Unusual(op) if isinstance(op, Exit) and not builder.cases.decide(op.is_usual) else op.op


@extends("==")
def _same_name(evaluator: Evaluator, left: Symbol, right: Symbol) -> Symbol:
    name, word = (left, right) if isinstance(left, _Unusual) else (right, left)
    ends_a_region = isinstance(word, str) and word in ("scf.yield", "scf.condition", *PARALLEL.values())
    return False if isinstance(name, _Unusual) and ends_a_region else NotImplemented


@control_model("attribute", axiom=True)
def _attribute(builder: ControlBuilder, code: Symbol, name: Symbol) -> Symbol:
    op = _only(code)
    return (numbers(builder.theory, op, name),) if isinstance(op, Effect) and isinstance(name, str) else NotImplemented
