"""What every cost model shares: a program's price as the sum of its ops', with each value counted once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence, Set
from typing import NamedTuple

from eqopt.egraph.encode.program import Program
from eqopt.egraph.terms import (
    UNIT,
    BasicBlock,
    BlockList,
    Bound,
    Const,
    Do,
    For,
    If,
    In,
    Let,
    Name,
    Shape,
    Term,
    Val,
    bound_by,
    linear,
    source_of,
    statements,
)
from eqopt.extract.costs.calls import CallPrices
from eqopt.frontend.interfaces import ACCESS, AFFINE, DIRECT_CALL

Use = tuple[Term, bool]  # a value, and whether it stands in an affine map, where affine arithmetic needs no op


# An op pays for its whole body. The ops in there count this little more, so that the cheapest form of each is chosen.
IN_BODY = 1e-4


class Priced(NamedTuple):
    cost: float
    needs: tuple[Use, ...]  # values that are computed further out


class Prices(ABC):
    """`code` sees plain terms, in which every choice is made."""

    margin = 0.0  # the least gain worth new loops, as a share of their price

    def __init__(self, program: Program) -> None:
        self.program = program
        self.terms = program.terms
        self._priced: dict[Term, Priced] = {}
        self.calls = CallPrices(program, self.code)

    @abstractmethod
    def op(self, term: Term) -> float:
        """One run of a value's op or of a statement, without its operands and regions."""

    @abstractmethod
    def weight(self, value: Term) -> float:
        """How many times a value's op counts."""

    @abstractmethod
    def repeats(self, statement: Term) -> float:
        """How many times the regions of a statement count. Also asked of a Shape."""

    def value(self, op: Term) -> float:
        """What an op that gives a value adds to the price of a program."""
        if op.is_bound:
            return 0.0 if isinstance(op, Bound) else IN_BODY * self.op(op)
        return self.op(op)

    def called(self, call: Do) -> float:
        """What a call costs beyond its own op."""
        return self.calls.run(call)

    def arms(self, branch: If) -> list[tuple[Term, Sequence[Term]]]:
        """Those that count, each with what it yields."""
        return [(branch.then, branch.then_yields), (branch.otherwise, branch.else_yields)]

    def code(self, code: Sequence[Term], paid: Set[Term] = frozenset()) -> float:
        """The price of some statements, less that of the `paid` values that they take from outside."""
        cost, needs = self.scope(code, (), ())
        return cost + self.values(needs, lambda value: value not in paid)[0]

    def statement(self, statement: Term) -> Priced:
        priced = self._priced.get(statement)
        if priced is None:
            priced = self._priced[statement] = (
                self.loop(statement) if isinstance(statement, For) else self.other(statement)
            )
        return priced

    def loop(self, loop: For) -> Priced:
        cost, needs = self.scope(list(statements(loop.body)), loop.yields, (loop.induction, *loop.carried))
        source = source_of(loop)
        in_map = source is not None and source.name in AFFINE
        bounds = loop.range.operands
        ends = [end for bound in bounds for end in (bound.kids if bound.head in linear.EXTREMES else (bound,))]
        outside = [(end, in_map) for end in (ends if in_map else bounds)] + [(init, False) for init in loop.inits]
        return Priced(self.op(loop) + self.repeats(loop) * cost, (*needs, *outside))

    def other(self, statement: Term) -> Priced:
        match statement:
            case Do() if statement.head in DIRECT_CALL:
                return Priced(
                    self.op(statement) + self.called(statement), tuple([(x, False) for x in statement.operands])
                )
            case Do():
                scopes = [self.statement(region) for region in statements(statement.regions)]
                source = source_of(statement)
                in_map = source is not None and source.name in ACCESS and source.name in AFFINE
                uses = [(value, in_map) for value in statement.operands]
            case If():
                scopes = [self.scope(list(statements(arm)), yields, ()) for arm, yields in self.arms(statement)]
                uses = [(statement.condition, True)]
            case Let():
                return Priced(0.0, tuple([(value, False) for value in statement.values]))
            case BasicBlock():
                return self.scope(list(statements(statement.body)), (), statement.parameters)
            case BlockList():
                return self.scope(list(statements(statement.blocks)), (), ())
            case _:  # a Pin
                return Priced(0.0, ())
        inside = self.repeats(statement) * sum(scope.cost for scope in scopes) if scopes else 0.0
        return Priced(self.op(statement) + inside, (*uses, *[use for scope in scopes for use in scope.needs]))

    def shape(self, shape: Shape) -> float:
        """One block's share. The values of its own body counted as paid, so those that it sheds are a gain."""
        body = list(statements(shape.body))
        whole, statements_alone = self.scope(body, (), shape.parameters).cost, self.scope(body, (), ()).cost
        return self.repeats(shape) * whole - (whole - statements_alone)

    def scope(self, code: Sequence[Term], yields: Iterable[Term], names: Iterable[Term]) -> Priced:
        """Counts the values that depend on these names or on the statements' results, and passes the others out."""
        local = {*names, *[name for statement in code for name in bound_by(statement)]}
        priced = [self.statement(statement) for statement in code]
        uses = [use for each in priced for use in each.needs] + [(value, False) for value in yields]
        cost, needs = self.values(uses, varies_with(local))
        return Priced(cost + sum(each.cost for each in priced), needs)

    def values(self, uses: Iterable[Use], counts: Callable[[Term], bool]) -> Priced:
        cost, outside = 0.0, []
        seen: set[Use] = set()
        pending = list(uses)
        while pending:
            use = pending.pop()
            value, in_map = use
            if isinstance(value, (Name, Const)) or use in seen:
                continue
            seen.add(use)
            if isinstance(value, In):
                pending.append((value.plain, in_map))
            elif isinstance(value, Shape):
                cost += self.shape(value)
            elif value.type is not UNIT and not counts(value):
                outside.append(use)
            else:
                affine = value.head in linear.AFFINE or value.head == "affine.holds"
                if in_map and not affine:
                    pending.append((value, False))
                    continue
                cost += 0.0 if in_map or value.type is UNIT else self.value(value)
                pending.extend([(kid, affine or value.head in linear.EXTREMES) for kid in value.kids])
        return Priced(cost, tuple(outside))


def varies_with(names: Set[Term]) -> Callable[[Term], bool]:
    """A test of whether a value depends on one of the names, which remembers its answers."""
    oldest = min([name.newest for name in names], default=1 << 62)
    known = dict.fromkeys(names, True)

    def varies(value: Term) -> bool:
        if value.newest < oldest:
            return False
        if value not in known:
            known[value] = any([varies(kid) for kid in value.kids if isinstance(kid, Val)])  # noqa: C419
        return known[value]

    return varies


CostModel = Callable[[Program], Prices]
