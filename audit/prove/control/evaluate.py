"""The rule language on blocks and regions, where lists of any length are taken apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import z3

from eqopt.audit.prove.logic.solve import at
from eqopt.audit.prove.logic.symbols import Expr, Many, Opaque, Range, Symbol, Value, both, either, lifted, negate
from eqopt.audit.prove.logic.theory import INT, Theory
from eqopt.audit.prove.models.axioms import AXIOMS
from eqopt.audit.prove.models.build import Builder
from eqopt.audit.prove.models.code import Code, Statement
from eqopt.rules.language.syntax import Definition, Kind, Node

_Model = TypeVar("_Model", bound=Callable[..., Symbol])
_MODELS: dict[str, list[tuple[Callable[..., Symbol], bool]]] = defaultdict(list)


def control_model(name: str, axiom: bool = False) -> Callable[[_Model], _Model]:
    """Registers a model that is asked before the usual one. It returns NotImplemented for what it does not know."""

    def register(body: _Model) -> _Model:
        _MODELS[name].append((body, axiom))
        AXIOMS.update([name] * axiom)
        return body

    return register


@dataclass(eq=False)
class Shared(Value):
    """What `shared` gives: a new block, which may hold any code."""


def remainder(dividend: Expr, divisor: Expr) -> Expr:
    """Some function of the two, which keeps the questions linear."""
    return z3.Function("remainder", INT, INT, INT)(z3.simplify(lifted(dividend)), z3.simplify(divisor))


def dense(index: Expr, item: Symbol, length: Expr, *call: Symbol) -> Many:
    return Many(index, both(index >= 0, index < length), item, length, call=call)


def opaque_list(theory: Theory, label: str, length: Expr, *call: Symbol) -> Many:
    index = theory.index(label)
    item = Opaque(f"the prover does not look into {label}", theory.indices_in(length) | {index})
    return dense(index, item, length, *call)


def new_length(theory: Theory, label: str, *about: Symbol) -> Expr:
    length = theory.static(f"length of {label}", INT, *about)
    theory.know(length >= 0)
    return length


def statements_in(symbol: Symbol) -> tuple[Statement, ...] | None:
    """Of code, or of the list that `statements` makes of unknown code."""
    if isinstance(symbol, Many) and symbol.call[:1] == ("statements",):
        symbol = symbol.call[1]
    return symbol.statements if isinstance(symbol, Code) else None


class ControlBuilder(Builder):
    def modelled(self, name: str, arguments: Sequence[Symbol]) -> Symbol:
        found = self._own(name, arguments)
        return super().modelled(name, arguments) if found is NotImplemented else found

    def applied(self, definition: Definition, arguments: list[Symbol]) -> Symbol:
        found = self._own(definition.name, arguments) if definition.is_built_in else NotImplemented
        return super().applied(definition, arguments) if found is NotImplemented else found

    def _own(self, name: str, arguments: Sequence[Symbol]) -> Symbol:
        for body, axiom in _MODELS[name]:
            if (found := body(self, *arguments)) is not NotImplemented:
                self.theory.axioms.update([name] * axiom)
                return found
        return NotImplemented

    def count(self, name: str, *operands: Expr) -> Expr:
        if name != "%" or isinstance(operands[1], int):
            return super().count(name, *operands)
        self.cases.need(operands[1] != 0)
        return remainder(*operands)

    def value(self, node: Node) -> Symbol:
        if node.kind is Kind.CALL and node.text == "shared":
            indices = self.active | self.theory.indices_in(tuple(self.names.values()))
            return Shared(**vars(self.theory.unknown("the shared block", None, (), indices)))
        return super().value(node)

    def fitted(self, symbol: Symbol, kind: str) -> Symbol:
        theory = self.theory
        if kind == "list" and isinstance(symbol, Opaque):
            size = new_length(theory, "a list", symbol)
            return theory.once(("list", symbol), lambda: (opaque_list(theory, f"a list ({symbol.reason})", size),))
        if kind == "code" and isinstance(symbol, tuple) and None not in (parts := [*map(statements_in, symbol)]):
            return Code(tuple(each for part in parts for each in part or ()), True)
        return super().fitted(symbol, kind)

    def item_at(self, items: Many, position: Expr) -> Symbol:
        if not isinstance(range_ := items.item, Range):
            return super().item_at(items, position)
        runs = self.theory.once(
            ("bounds", items), lambda: [Many(items.index, items.member, each, items.length) for each in range_.bounds]
        )
        lower, upper, step = (self.item_at(run, position) for run in runs)
        return Range(lower, upper, step, at(((items.index, position),), range_.unsigned))

    def mapped(self, node: Node, items: Many) -> list[Many]:
        """The list is as long as its source, unless some item is left out."""
        found = super().mapped(node, items)
        for run in found:
            if run.length is not items.length:
                dropped = self.theory.fresh("dropped", INT, self.theory.ordered(self.active))
                self.theory.indices[run.index].append(dropped)
                is_dropped = at(((run.index, dropped),), both(items.member, negate(run.member)))
                self.theory.know(either(is_dropped, run.length == items.length))
        return found
