"""Chooses the names under which values and blocks are printed."""

from __future__ import annotations

import re

from eqopt.frontend.ir.ops import Block, Op, Region, Value

_LEGAL = re.compile(r"[0-9]+|[A-Za-z_$.-][A-Za-z0-9_$.-]*")


def _legal(wish: str | None) -> str:
    """Empty if only a number will do."""
    if not wish or _LEGAL.fullmatch(wish):
        return wish or ""
    return "" if wish[0].isdigit() else re.sub(r"[^A-Za-z0-9_$.-]", "_", wish)


class Names:
    """A value gets its wish unless a value in scope has that name. A made-up name is one that no value wished for."""

    def __init__(self) -> None:
        self.of: dict[Value, str] = {}
        self.scope: list[str] = []  # the names in scope, innermost last
        self._taken: set[str] = set()
        self._ahead: dict[Value, str] = {}  # values used before their definition, and the names held for them
        self._root: Op | None = None
        self._wishes: set[str] | None = None
        self._counters: dict[str, int] = {}
        self._blocks: dict[Block, str] = {}

    def restart(self, root: Op) -> None:
        """Numbers start again in each function, so that a change to one leaves the text of the others alone."""
        self._root, self._wishes, self._counters = root, None, {}

    def use(self, value: Value) -> str:
        if value not in self.of:
            owner = value.owner
            values = owner.results if isinstance(owner, Op) and _is_pack(owner.results) else [value]
            values = values if value in values else [value]
            self._ahead[values[0]] = self._assign(values)
        return self.of[value]

    def define(self, value: Value) -> str:
        return self._define([value])

    def define_results(self, results: list[Value]) -> str:
        if len(results) == 1:
            return self._define(results)
        if _is_pack(results):
            return f"{self._define(results)}:{len(results)}"
        return ", ".join(map(self.define, results))

    def _define(self, values: list[Value]) -> str:
        name = self._ahead.pop(values[0], None) or self._assign(values)
        self.scope.append(name)
        return f"%{name}"

    def release(self, size: int) -> None:
        """Ends the scope of all but the first `size` names."""
        self._taken.difference_update(self.scope[size:])
        del self.scope[size:]

    def _assign(self, values: list[Value]) -> str:
        wish = values[0].name
        name = _legal(wish.removesuffix("#0") if wish and len(values) > 1 else wish)
        if not name or name in self._taken:
            name = self._fresh("" if not name or name.isdigit() else f"{name}_")
        self._taken.add(name)
        if len(values) == 1:
            self.of[values[0]] = f"%{name}"
        else:
            self.of.update((value, f"%{name}#{number}") for number, value in enumerate(values))
        return name

    def _fresh(self, prefix: str) -> str:
        if self._wishes is None:
            self._wishes = _wishes(self._root) if self._root else set()
        number = self._counters.get(prefix, 1 if prefix else 0)
        while (name := f"{prefix}{number}") in self._taken or name in self._wishes:
            number += 1
        self._counters[prefix] = number + 1
        return name

    def name_blocks(self, region: Region) -> None:
        first: dict[str, Block] = {}
        for block in region.blocks:
            first.setdefault(_legal(block.name), block)
        number = 0
        for block in region.blocks:
            name = _legal(block.name)
            if not name or first[name] is not block:
                while (name := f"bb{number}") in first:
                    number += 1
                number += 1
            self._blocks[block] = f"^{name}"

    def block(self, block: Block) -> str:
        return self._blocks.get(block) or f"^{_legal(block.name) or 'bb'}"


def _is_pack(results: list[Value]) -> bool:
    """Whether these results are written as `%name:2`."""
    if len(results) < 2 or not results[0].name:
        return len(results) > 1 and not any(result.name for result in results)
    base = results[0].name.removesuffix("#0")
    return all(result.name == f"{base}#{number}" for number, result in enumerate(results))


def _wishes(root: Op) -> set[str]:
    values: list[Value] = []
    for op in root.walk():
        values += op.results
        for region in op.regions:
            for block in region.blocks:
                values += block.arguments
    return {value.name.partition("#")[0] for value in values if value.name}
