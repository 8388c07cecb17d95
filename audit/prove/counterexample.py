"""Programs that may show a gap: the loops of the match with the bounds of a model, around bodies that tell on a fault.

Nothing here is trusted. A program counts only once the rule has been run on it and has got it wrong.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from itertools import product, zip_longest
from typing import NamedTuple

import z3

from eqopt.audit.prove.claim import Claim
from eqopt.audit.prove.logic.solve import at
from eqopt.audit.prove.logic.symbols import Expr, Many, Mentions, Name, Symbol, Value, negate
from eqopt.audit.prove.models.code import Code, Effect, Items, Loop, Unknown, exported, mentions, nested
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.audit.prove.small_models import base, loops_of, slopes

MOST_CELLS = 1 << 20


class Body(Enum):
    MARK = auto()  # only the gap's instances touch memory, so they alone conflict
    COUNT = auto()  # each instance adds to a cell of its own, so none conflict
    DISTANCE = auto()  # those conflict that lie as far apart as the gap's do. It needs no affine loop
    TRACE = auto()  # all conflict
    CALL = auto()  # its effects are unknown
    WRITE = auto()  # the cell that the loads and stores of the match use
    READ = auto()  # that cell
    EMPTY = auto()


class Carry(Enum):
    """What each loop carries: its type, the op that adds to it, and that op's identity."""

    HASH = "i64", "subi", "1"
    NONE = "", "", ""
    SUM = "i64", "addi", "0"
    FLOAT = "f32", "addf", "-0.0"


class Cell(Enum):
    """The element of one buffer to which the loads and stores of the match go."""

    FIRST = auto()
    MOVING = auto()  # with the names that their subscripts may use
    OUTSIDE = auto()  # out of bounds, which is defined only as long as they never run


class Style(NamedTuple):
    body: Body
    carry: Carry
    hides_bounds: bool  # so that the optimizer knows no trip count, nor the subscript that a body uses
    uses_names: bool  # each that the guards may allow; else only induction variables
    cell: Cell


class Program(NamedTuple):
    text: str
    instances: int  # about how many it runs


def can_write(match: Code) -> bool:
    loops = loops_of(match)
    lists = [items for loop in loops for items in (loop.carried, loop.inits, loop.yields, loop.results)]
    is_plain = all(len(items) <= 1 and all(isinstance(each, Many) for each in items) for items in lists)
    return is_plain and all(isinstance(each, Loop | Unknown) or _is_access(each) for each in nested(match))


def _is_access(statement: object) -> bool:
    return isinstance(statement, Effect) and statement.op in ("load", "store")


def programs(claim: Claim, gap: Gap, model: Expr) -> Iterator[Program]:
    """The likeliest first."""
    facts = _Facts(claim, gap, model)
    is_known = all(facts.truth(each.known, True) for each in nested(claim.match) if isinstance(each, Unknown))
    bodies = [*[Body.CALL] * (not is_known), *[Body.MARK] * bool(facts.marked), Body.COUNT]
    bodies += [*[Body.DISTANCE] * (len(facts.marked) == 2), Body.TRACE, *[Body.CALL] * is_known, Body.EMPTY]
    cells = [Cell.FIRST]
    if any(map(_is_access, nested(claim.match))):
        bodies, cells = [Body.WRITE, Body.READ, Body.EMPTY, Body.CALL], list(Cell) if facts.loops else cells
    carries = list(Carry) if any(loop.carried for loop in loops_of(claim.match)) else [Carry.NONE]
    if facts.marked and len(carries) > 1:
        carries[:2] = Carry.NONE, Carry.HASH
    ranked = product(*(enumerate(each) for each in (bodies, carries, (False, True), (True, False), cells)))
    for choice in sorted(ranked, key=lambda choice: sum(rank for rank, _ in choice)):
        writer = _Writer(facts, Style(*(each for _, each in choice)))  # type: ignore[arg-type]
        if writer.is_possible:
            yield writer.program()


class _Facts:
    """What the model says."""

    def __init__(self, claim: Claim, gap: Gap, model: Expr) -> None:
        self.claim, self.model, self.loops = claim, model, loops_of(claim.match)
        self.scopes = dict(_scopes(claim.match, ()))
        steps = [each for each in gap.instances if self.whole(each.site.subject) in self.scopes]
        phases = sorted({self.number(each.phase) for each in steps})
        # Each instance of the gap: its code, the values of the induction variables around it, and its phase.
        self.marked = [
            (
                code := self.whole(each.site.subject),
                [self.number(each.value(loop.induction.name)) for loop in self.scopes[code]],
                phases.index(self.number(each.phase)),
            )
            for each in steps
        ]
        self.extents: dict[Name, tuple[int, int]] = {}  # the least and greatest value of each induction variable
        for loop in self.loops:
            (least, _), (_, most) = map(self.extent, loop.range.bounds[:2])
            self.extents[loop.induction.name] = least, max(least, most - 1)
        # The most trips of a loop at each depth.
        self.shape = [max(map(self.trips, filter(None, level))) for level in zip_longest(*self.scopes.values())]
        self._may: dict[int, bool] = {}

    def whole(self, subject: Symbol) -> Symbol:
        return next((code for code in self.scopes if subject in code.parts), subject)

    def number(self, term: Expr) -> int:
        return int(self.model.eval(term, True).as_long())

    def truth(self, term: Expr, usual: bool = False) -> bool:
        return not z3.is_false(self.model.eval(term)) if usual else bool(z3.is_true(self.model.eval(term, True)))

    def may(self, condition: Expr) -> bool:
        """Whether the guards allow it, as far as the prover can tell."""
        if condition.get_id() not in self._may:
            self._may[condition.get_id()] = not self.claim.solver.entails(negate(condition))
        return self._may[condition.get_id()]

    def slopes(self, bound: Value) -> dict[Name, int]:
        found = {name: self.number(slope) for name, slope in slopes(bound).items() if name in self.extents}
        return {name: slope for name, slope in found.items() if abs(slope) == 1}

    def extent(self, bound: Value) -> tuple[int, int]:
        ends = [sorted(slope * end for end in self.extents[name]) for name, slope in self.slopes(bound).items()]
        start = self.number(base(bound))
        return start + sum(least for least, _ in ends), start + sum(most for _, most in ends)

    def fault(self, bound: Value) -> str:
        zeros = tuple((name.variable, z3.IntVal(0)) for name in bound.mentions)
        return "traps" if self.truth(at(zeros, bound.traps)) else "poison" * self.truth(at(zeros, bound.poison))

    def type(self, loop: Loop) -> str:
        width = self.number(loop.range.lower.type)
        return f"i{width}" if width else "index"

    def trips(self, loop: Loop) -> int:
        least, most = self.extents[loop.induction.name]
        return (most - least) // max(self.number(base(loop.range.step)), 1) + 1

    def is_affine(self, loop: Loop) -> bool:
        step = loop.range.step
        is_plain = self.number(base(step)) > 0 and not self.slopes(step) and not any(map(self.fault, loop.range.bounds))
        return is_plain and self.type(loop) == "index" and not self.truth(loop.range.unsigned)

    def stands_for(self, items: Many) -> Name | None:
        """The names that a guard has found the list to be."""
        for answer, *pair in self.claim.solver.theory.records.get("==", []):
            if items in pair and not self.may(negate(answer)):
                return next((each.name for each in pair if each.name), None)
        return items.name


def _scopes(code: Code, around: tuple[Loop, ...]) -> Iterator[tuple[Unknown, tuple[Loop, ...]]]:
    for each in code.statements:
        if isinstance(each, Loop):
            yield from _scopes(each.body, (*around, each))
        elif isinstance(each, Unknown):
            yield each, around


class _Writer:
    def __init__(self, facts: _Facts, style: Style) -> None:
        self.facts, self.style = facts, style
        self.dialect = "affine" if all(map(facts.is_affine, facts.loops)) else "scf"
        self.head: list[str] = []  # constants, and what stands for them
        self.lines: list[str] = []
        self.made = 0
        self.parameters: dict[str, str] = {}
        self.values: dict[Name, tuple[str, str]] = {}  # with their types
        self.constants: dict[tuple[object, ...], str] = {}
        self.stored: dict[Value, int] = {}  # a number for each value that the match stores
        self.calls = False
        cells = math.prod(facts.shape) if style.body in (Body.COUNT, Body.DISTANCE) else 1
        self.is_possible = cells <= MOST_CELLS and (style.body is not Body.MARK or self.dialect == "affine")

    def program(self) -> Program:
        self.block(self.facts.claim.match)
        results = [self.values[name] for name in exported(self.facts.claim.match) if name in self.values]
        names, types = (", ".join(each[side] for each in results) for side in (0, 1))
        parameters = ", ".join(f"{name}: {type_}" for name, type_ in self.parameters.items())
        lines = ["func.func private @observe(i64)"] * self.calls + [f"func.func @test({parameters}) -> ({types}) {{"]
        lines += [*self.head, *self.lines, f"return {names} : {types}" if results else "return", "}"]
        nests = [*self.facts.scopes.values()] or [tuple(self.facts.loops)]
        return Program("\n".join(lines), sum(math.prod(map(self.facts.trips, around)) for around in nests))

    def fresh(self, label: str) -> str:
        self.made += 1
        return f"%{label}_{self.made}"

    def op(self, text: str, label: str = "v") -> str:
        self.lines.append(f"{(name := self.fresh(label))} = {text}")
        return name

    @contextmanager
    def region(self, opening: str) -> Iterator[None]:
        self.lines.append(opening + " {")
        yield
        self.lines.append("}")

    def constant(self, number: object, type_: str = "i64", is_hidden: bool = False) -> str:
        if (key := (number, type_, is_hidden)) not in self.constants:
            if is_hidden:
                plain, cell, name = self.constant(number, type_), self.fresh("slot"), self.fresh("n")
                self.constants[number, type_] = cell
                self.head += [
                    f"{cell} = memref.alloca() : memref<{type_}>",
                    f"memref.store {plain}, {cell}[] : memref<{type_}>",
                    f"{name} = memref.load {cell}[] : memref<{type_}>",
                ]
            else:
                name = self.fresh("c")
                self.head.append(f"{name} = arith.constant {number} : {type_}")
            self.constants[key] = name
        return self.constants[key]

    def block(self, code: Code) -> None:
        for each in code.statements:
            if isinstance(each, Loop):
                self.loop(each)
            elif isinstance(each, Unknown):
                self.unknown(each)
            elif isinstance(each, Effect):
                self.access(each)

    def access(self, access: Effect) -> None:
        cell = self.cell(2, is_hidden=True) if self.style.cell is Cell.OUTSIDE else self.cell(0)
        if self.style.cell is Cell.MOVING:
            digest = self.digest(mentions(access.operands[1 + (access.op == "store") :]), 0)
            bit = self.op(f"arith.andi {digest}, {self.constant(1)} : i64")
            cell = f"%cells[{self.op(f'arith.index_cast {bit} : i64 to index')}] : memref<2xi64>"
        if access.op == "load":
            self.values[_name(access.results)] = self.op(f"memref.load {cell}"), "i64"
        elif (value := access.operands[0]).name in self.values:
            self.lines.append(f"memref.store {self.cast(value.name, 'i64')}, {cell}")
        else:
            number = self.stored.setdefault(value, 10 + len(self.stored))
            self.lines.append(f"memref.store {self.digest(value.mentions, number)}, {cell}")

    def cell(self, number: int, is_hidden: bool = False) -> str:
        self.parameters["%cells"] = "memref<2xi64>"
        return f"%cells[{self.constant(number, 'index', is_hidden)}] : memref<2xi64>"

    def loop(self, loop: Loop) -> None:
        type_, induction = self.facts.type(loop), self.fresh(loop.induction.name.label)
        lower, upper, step = loop.range.bounds
        if self.dialect == "affine":
            bounds = f"{self.affine_bound(lower)} to {self.affine_bound(upper, self.style.hides_bounds)}"
            head, tail = f"affine.for {induction} = {bounds} step {self.facts.number(base(step))}", ""
        else:
            hidden = False, self.style.hides_bounds, self.facts.number(base(step)) <= 0
            low, high, stride = (self.bound(*each, type_) for each in zip(loop.range.bounds, hidden, strict=True))
            head = f"scf.for {'unsigned ' * self.facts.truth(loop.range.unsigned)}{induction} = {low} to {high}"
            head, tail = f"{head} step {stride}", f" : {type_}" * (type_ != "index")
        kind = self.style.carry.value[0] * bool(loop.carried)
        if kind:
            carried, result = self.fresh("carried"), self.fresh("result")
            head = f"{result} = {head} iter_args({carried} = {self.items(loop.inits, None)}) -> ({kind})"
        outside = dict(self.values)
        self.values[loop.induction.name] = induction, type_
        with self.region(head + tail):
            if kind:
                self.values[_name(loop.carried)] = carried, kind
            self.block(loop.body)
            if kind:
                self.lines.append(f"{self.dialect}.yield {self.items(loop.yields, _name(loop.carried))} : {kind}")
        self.values = outside | ({_name(loop.results): (result, kind)} if kind else {})

    def affine_bound(self, bound: Value, is_hidden: bool = False) -> str:
        start, terms = self.facts.number(base(bound)), self.facts.slopes(bound)
        dimensions = ", ".join(f"d{k}" for k in range(len(terms)))
        rest = "".join(f" + d{k} * {slope}" for k, slope in enumerate(terms.values()))
        operands = ", ".join(self.values[name][0] for name in terms)
        if is_hidden:
            return f"affine_map<({dimensions})[s0] -> (s0{rest})>({operands})[{self.constant(start, 'index', True)}]"
        return f"affine_map<({dimensions}) -> ({start}{rest})>({operands})"

    def bound(self, bound: Value, is_hidden: bool, type_: str) -> str:
        if fault := self.facts.fault(bound):
            op, number = ("divui", 0) if fault == "traps" else ("shli", -1)
            return self.op(f"arith.{op} {self.constant(1, type_)}, {self.constant(number, type_, True)} : {type_}")
        found = self.constant(self.facts.number(base(bound)), type_, is_hidden)
        for name, slope in self.facts.slopes(bound).items():
            found = self.op(f"arith.{'addi' if slope > 0 else 'subi'} {found}, {self.cast(name, type_)} : {type_}")
        return found

    def cast(self, name: Name, to: str) -> str:
        value, type_ = self.values[name]
        if type_ == "f32":
            value, type_ = self.op(f"arith.bitcast {value} : f32 to i32"), "i32"
        for step in ("index", to):
            if type_ not in (step, to):
                value, type_ = self.op(f"arith.index_cast {value} : {type_} to {step}"), step
        return value

    def digest(self, mentions: Mentions, start: int, without: Name | None = None) -> str:
        """A number that tells the values of the names."""
        found = self.constant(start)
        for name, occurs in mentions.items():
            is_wanted = name is not without and (self.style.uses_names or name.domain is not None)
            if name in self.values and is_wanted and self.facts.may(occurs):
                found = self.mixed(found, self.cast(name, "i64"), 1009)
        return found

    def mixed(self, old: str, new: str, factor: int) -> str:
        scaled = self.op(f"arith.muli {old}, {self.constant(factor)} : i64")
        return self.op(f"arith.addi {scaled}, {new} : i64")

    def items(self, items: Items, carried: Name | None) -> str:
        """The init of a loop, or what it yields."""
        (only,), (type_, op, identity) = items, self.style.carry.value
        assert isinstance(only, Many)
        if (name := self.facts.stands_for(only)) in self.values:
            return self.values[name][0]
        if carried is None and not self.style.uses_names:
            return self.constant(identity, type_)
        term = self.digest(only.mentions, 5, carried)
        if type_ == "f32" and self.style.uses_names:  # 2^24 + 1 + 1 is not 2^24 + 2
            term = self.constant("1.0" if carried else "16777216.0", type_)
        elif type_ == "f32":  # numbers with many digits, so that a sum is rounded
            wide = self.op(f"arith.muli {term}, {self.constant(0x9E3779B97F4A7C15 >> 1)} : i64")
            term = self.op(f"arith.sitofp {wide} : i64 to f32")
        if carried is None or not self.facts.may(only.mentions[carried]):
            return term
        old = self.values[carried][0]
        return (
            self.mixed(old, term, 3)
            if self.style.carry is Carry.HASH
            else self.op(f"arith.{op} {old}, {term} : {type_}")
        )

    def unknown(self, code: Unknown) -> None:
        facts, body, around = self.facts, self.style.body, self.facts.scopes[code]
        number, hides = list(facts.scopes).index(code) + 1, self.style.hides_bounds
        if self.style.uses_names and any(map(facts.may, code.defines.flags)) and self.is_followed(code):
            self.constant(7, is_hidden=True)
            self.values[code.defines] = self.op(f"memref.load {self.constants[7, 'i64']}[] : memref<i64>"), "i64"
        has_phases = facts.number(code.loops) > 0 and body is not Body.EMPTY
        has_phases |= body is Body.WRITE  # a store outside a loop would itself pair with the one before it
        if body is not Body.EMPTY:
            phase = self.fresh("phase")
            self.lines += [f"affine.for {phase} = 0 to 2 {{"] * has_phases
            if body is Body.MARK:
                self.mark(code, [self.values[loop.induction.name][0] for loop in around] + [phase] * has_phases)
            elif body is Body.CALL:
                self.calls = True
                self.lines.append(f"func.call @observe({self.digest(code.mentions, number)}) : (i64) -> ()")
            elif body is Body.WRITE:
                self.lines.append(f"memref.store {self.digest(code.mentions, number)}, {self.cell(0, hides)}")
            elif body is Body.READ:
                self.lines.append(f"memref.store {self.op(f'memref.load {self.cell(0, hides)}')}, {self.cell(1)}")
            elif body is Body.TRACE:
                self.update([], [], self.digest(code.mentions, number))
            elif body is Body.COUNT:
                subscripts = [self.constant(number - 1, "index"), *(self.position(loop, 0) for loop in around)]
                self.update(subscripts, [len(facts.scopes), *facts.shape], self.digest(code.mentions, number))
            else:
                self.at_distance(code, around)
            self.lines += ["}"] * has_phases

    def is_followed(self, code: Unknown) -> bool:
        """Whether other unknown code could use what it defines."""
        return any(code.defines in other.mentions for other in self.facts.scopes)

    def mark(self, code: Unknown, inductions: list[str]) -> None:
        for k, (marked, values, phase) in enumerate(self.facts.marked):
            if marked is code:
                dimensions = ", ".join(f"d{d}" for d in range(len(inductions)))
                tests = ", ".join(f"d{d} == {value}" for d, value in enumerate([*values, phase][: len(inductions)]))
                with self.region(f"affine.if affine_set<({dimensions}) : ({tests})>({', '.join(inductions)})"):
                    self.update([], [], self.constant(k + 1))

    def at_distance(self, code: Unknown, around: tuple[Loop, ...]) -> None:
        """Each of the two instances stores to the middle cell."""
        shape = self.facts.shape
        for k, (marked, values, _) in enumerate(self.facts.marked):
            if marked is code:
                subscripts = [self.position(*each) for each in zip(around, shape, values, strict=False)]
                self.update(subscripts, [2 * size for size in shape], self.constant(k + 1))

    def position(self, loop: Loop, offset: int, origin: int | None = None) -> str:
        """The offset, plus the iterations since the one with that value."""
        name, step = loop.induction.name, max(self.facts.number(base(loop.range.step)), 1)
        origin = self.facts.extents[name][0] if origin is None else origin
        map_ = f"affine_map<(d0) -> ((d0 + {-origin}) floordiv {step} + {offset})>"
        return self.op(f"affine.apply {map_}({self.cast(name, 'index')})")

    def update(self, subscripts: list[str], sizes: list[int], value: str) -> None:
        """Changes a cell in such a way that both the number of changes and their order show."""
        type_ = f"memref<{''.join(f'{size}x' for size in sizes)}i64>"
        subscripts += [self.constant(size // 2, "index") for size in sizes[len(subscripts) :]]
        self.parameters["%cells"], place = type_, f"%cells[{', '.join(subscripts)}] : {type_}"
        self.lines.append(f"memref.store {self.mixed(self.op(f'memref.load {place}'), value, 3)}, {place}")


def _name(items: Items) -> Name:
    assert items[0].name is not None
    return items[0].name
