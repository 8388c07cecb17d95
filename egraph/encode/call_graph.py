"""Who calls whom among one module's functions, and what each would bring into a caller."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Set
from functools import cached_property
from typing import NamedTuple

from eqopt.frontend import interfaces
from eqopt.frontend.ir.attributes import StringAttr, SymbolRefAttr
from eqopt.frontend.ir.linkage import is_internal, may_be_replaced
from eqopt.frontend.ir.literals import spell_name
from eqopt.frontend.ir.ops import Op, Region
from eqopt.frontend.ir.symbols import mentioned_symbols, symbol_of
from eqopt.frontend.ir.types import INDEX, MemRefType
from eqopt.frontend.semantics.cfg import successors
from eqopt.frontend.semantics.functions import is_affine_scope, is_function, members

_RUNS_ONCE = interfaces.IF | interfaces.SWITCH | interfaces.SCOPE
_RESPELLED = (interfaces.FOR | interfaces.IF | interfaces.ACCESS | interfaces.YIELD | interfaces.INDEXING).keys()
_MOST_OPS = 1 << 62


class Site(NamedTuple):
    """Where an op stands in its function. The defaults are the worst case."""

    may_repeat: bool = True
    at_top_level: bool = False  # of an affine scope
    is_hidden: bool = True  # in the region of an op that is no structured control flow


class Outline:
    """One member of the module, while it has these regions."""

    def __init__(self, op: Op) -> None:
        self.regions = list(op.regions)
        top = Site(False, is_affine_scope(op), False) if is_function(op) else Site()
        sites = {op: Site(), **dict(_sites(op, top))}
        self.calls = {each: site for each, site in sites.items() if each.name in interfaces.DIRECT_CALL}
        del sites[op]
        self.size = sum(each.name not in interfaces.CONSTANT and each.name not in interfaces.RETURN for each in sites)
        self.opcodes = frozenset(each.name for each in sites)
        self.uses_stack = any(map(_uses_stack, sites))
        self.needs_affine_scope = any(_must_stay_affine(each, site) for each, site in sites.items())


def _sites(parent: Op, outer: Site) -> Iterator[tuple[Op, Site]]:
    for region in parent.regions:
        has_cycle = _has_back_edge(region)
        for block in region.blocks:
            site = outer._replace(may_repeat=True) if has_cycle and block is not region.blocks[0] else outer
            for op in block.ops:
                yield op, site
                if op.regions:
                    is_hidden = site.is_hidden or op.name not in interfaces.STRUCTURED
                    yield from _sites(op, Site(site.may_repeat or op.name not in _RUNS_ONCE, False, is_hidden))


def _has_back_edge(region: Region) -> bool:
    order = {block: position for position, block in enumerate(region.blocks)}
    return any(order[target] <= order[block] for block in order for target in successors(block))


def makes_descriptor(op: Op) -> bool:
    """That of an unranked memref is put on the stack."""
    return any(isinstance(each.type, MemRefType) and each.type.shape is None for each in op.results)


def _uses_stack(op: Op) -> bool:
    info = interfaces.ALLOCATION.get(op.name)
    return bool(info and info.stack) or op.name.endswith(".alloca") or makes_descriptor(op)


def _must_stay_affine(op: Op, site: Site) -> bool:
    """Elaboration gives the other affine ops another spelling where their operands are no dims or symbols."""
    if not op.name.startswith("affine.") or not any(operand.type == INDEX for operand in op.operands):
        return False
    return site.is_hidden or (bool(op.attributes) if op.name in interfaces.VALUE else op.name not in _RESPELLED)


def callee_name(call: Op) -> str:
    reference = call.properties.get(interfaces.DIRECT_CALL[call.name].symbol)
    return "::".join(reference.path) if isinstance(reference, SymbolRefAttr) else ""


class CallGraph:
    """What it has worked out holds until `refresh`. `file` is the outermost module."""

    def __init__(self, module: Op, file: Op | CallGraph) -> None:
        self.module, self.file = module, file
        self.functions = {symbol_of(op) or "": op for op in members(module) if op.name in interfaces.FUNCTION}
        self._outlines: dict[Op, Outline] = {}
        self._expanded: dict[Op, int] = {}
        self._mentioned: Set[str] | None = None

    def refresh(self) -> None:
        """After functions have changed."""
        self._expanded.clear()
        for name in ("sites", "uses", "_pinned_down", "_recursive"):
            vars(self).pop(name, None)

    def outline(self, op: Op) -> Outline:
        if op not in self._outlines or self._outlines[op].regions != op.regions:
            self._outlines[op] = Outline(op)
        return self._outlines[op]

    def callee(self, call: Op) -> Op | None:
        return self.functions.get(callee_name(call))

    def final_callee(self, call: Op) -> Op | None:
        """The function, if the call is sure to run the body that it has here."""
        function = self.callee(call)
        return function if function and function.regions[0].blocks and not may_be_replaced(function) else None

    def callees(self, caller: Op) -> list[Op]:
        return [function for call in self.outline(caller).calls if (function := self.callee(call))]

    @cached_property
    def sites(self) -> dict[Op, Site]:
        callers = (op for op in members(self.module) if op.name not in interfaces.SYMBOL_TABLE)
        return {call: site for op in callers for call, site in self.outline(op).calls.items()}

    @cached_property
    def uses(self) -> Counter[Op]:
        """How many calls each function has."""
        return Counter(filter(None, map(self.callee, self.sites)))

    @property
    def mentioned(self) -> Set[str]:
        """The symbols that the file refers to other than as the callees of direct calls."""
        if isinstance(self.file, CallGraph):
            return self.file.mentioned
        return self.note_mentions() if self._mentioned is None else self._mentioned

    def note_mentions(self) -> Set[str]:
        """Rules add none, so these stay a safe answer until this is called again."""
        if isinstance(self.file, CallGraph):
            return self.file.note_mentions()
        counts = Counter(name for op in self.file.walk() for name in mentioned_symbols(op))
        calls = Counter(spell_name(callee_name(op)) for op in self.file.walk() if op.name in interfaces.DIRECT_CALL)
        self._mentioned = (counts - calls).keys()
        return self._mentioned

    def is_only_called(self, function: Op) -> bool:
        """Whether nothing but the module's direct calls can reach it."""
        is_private = function.properties.get("sym_visibility") == StringAttr("private") and is_internal(function)
        has_body = bool(function.regions[0].blocks)
        return is_private and has_body and spell_name(symbol_of(function) or "") not in self.mentioned

    @cached_property
    def _pinned_down(self) -> set[Op | None]:
        """The functions that have a call which stays."""
        stay = (c for c, site in self.sites.items() if site.is_hidden or c.attributes or "no_inline" in c.properties)
        return set(map(self.callee, stay))

    def goes_with_its_calls(self, function: Op) -> bool:
        return self.is_only_called(function) and function not in self._pinned_down

    @cached_property
    def _recursive(self) -> set[Op]:
        import networkx

        graph = networkx.DiGraph([(each, other) for each in self.functions.values() for other in self.callees(each)])
        cycles = (group for group in networkx.strongly_connected_components(graph) if len(group) > 1)
        return set(networkx.nodes_with_selfloops(graph)).union(*cycles)

    def is_recursive(self, function: Op) -> bool:
        """Whether direct calls lead from it back to it."""
        return any(self.outline(each).calls for each in self.callees(function)) and function in self._recursive

    def expanded_size(self, function: Op) -> int:
        """Its ops, and for each call those of the callee. One that is recursive or `no_inline` adds none."""
        if function not in self._expanded:
            unmarked = (each for each in self.callees(function) if "no_inline" not in each.properties)
            inner = [self.expanded_size(each) for each in unmarked if not self.is_recursive(each)]
            self._expanded[function] = min(self.outline(function).size + sum(inner), _MOST_OPS)
        return self._expanded[function]

    def remove_unused(self, candidates: Set[Op]) -> list[Op]:
        """Removes those that nothing can reach any more, and gives them."""
        uses, removed = self.uses.copy(), dict[Op, None]()
        pending = [each for each in self.functions.values() if each in candidates]
        while pending:
            function = pending.pop()
            if not uses[function] and function not in removed and self.is_only_called(function):
                removed[function] = None
                uses.subtract(self.callees(function))
                pending += [each for each in self.callees(function) if each in candidates]
        for function in removed:
            del self.functions[symbol_of(function) or ""]
        for block in self.module.regions[0].blocks:
            block.ops = [op for op in block.ops if op not in removed]
        self.refresh()
        return list(removed)
