"""Resolves the names of values and blocks while a file is read."""

from __future__ import annotations

from eqopt.frontend.errors import shorten
from eqopt.frontend.ir.ops import Block, Value
from eqopt.frontend.ir.types import OpaqueType, Type
from eqopt.frontend.limits import MOST_NESTING
from eqopt.frontend.syntax.words import Words

_NOT_YET_KNOWN = OpaqueType("<<unknown>>")


class _Scope:
    def __init__(self) -> None:
        self.names: list[str] = []
        self.blocks: dict[str, Block] = {}
        self.undefined_blocks: dict[str, int] = {}  # with the word of the first use


class Scopes:
    """Places are indices into the words. A use ahead of its definition makes the Value, which the definition adopts."""

    def __init__(self, words: Words) -> None:
        self._words = words
        self._stack = [_Scope()]
        self._values: dict[str, list[Value]] = {}
        self._ahead: dict[str, dict[int, tuple[Value, int]]] = {}  # by name and result number
        self._claims: list[tuple[Value, Type, int]] = []

    def enter(self) -> None:
        if len(self._stack) > MOST_NESTING:
            raise self._words.error(f"regions nest deeper than the limit of {MOST_NESTING}", self._words.at - 1)
        self._stack.append(_Scope())

    def leave(self, isolated_since: int | None = None) -> None:
        scope = self._stack.pop()
        for name in scope.names:
            del self._values[name]
        for name, at in scope.undefined_blocks.items():
            raise self._words.error(f"the block {shorten(name)} is not defined in this region", at)
        if isolated_since is not None:
            for name, uses in self._ahead.items():
                for _, at in uses.values():
                    if at >= isolated_since:
                        raise self._words.error(f"the value {shorten(name)} is not defined here", at)

    def finish(self) -> None:
        self.leave(isolated_since=0)
        for value, type_, at in self._claims:
            self.claim(value, type_, at)

    def use(self, word: str, at: int) -> Value:
        values = self._values.get(word)
        if values:
            return values[0]
        name, _, digits = word.partition("#")
        number = int(digits[:12] or 0)
        if name not in self._values:
            return self._ahead.setdefault(name, {}).setdefault(number, (Value(_NOT_YET_KNOWN), at))[0]
        if number >= len(self._values[name]):
            raise self._words.error(f"{shorten(name)} has no result #{number}", at)
        return self._values[name][number]

    def claim(self, value: Value, type_: Type, at: int) -> None:
        """Checks a type that was written for an operand."""
        if value.type is _NOT_YET_KNOWN:
            self._claims.append((value, type_, at))
        elif value.type is not type_ and value.type != type_:
            actual, written = shorten(value.type, 200), shorten(type_, 200)
            raise self._words.error(f"%{value.name} has type {actual}, but is used here as {written}", at)

    def define(self, at: int, values: list[Value]) -> list[Value]:
        """Names `values`, and returns those to use in their place."""
        name = self._words.words[at]
        if name in self._values:
            raise self._words.error(f"the value {shorten(name)} is defined twice", at)
        if name in self._ahead:
            for number, (early, used) in self._ahead.pop(name).items():
                if number >= len(values):
                    raise self._words.error(f"{shorten(name)} has no result #{number}", used)
                early.type, early.owner = values[number].type, values[number].owner
                values[number] = early
        if len(values) == 1:
            values[0].name = name[1:]
        else:
            for number, value in enumerate(values):
                value.name = f"{name[1:]}#{number}"
        self._values[name] = values
        self._stack[-1].names.append(name)
        return values

    def block(self, name: str, at: int) -> Block:
        scope = self._stack[-1]
        if name not in scope.blocks:
            scope.blocks[name] = Block((), name[1:])
            scope.undefined_blocks[name] = at
        return scope.blocks[name]

    def define_block(self, name: str, at: int) -> Block:
        block = self.block(name, at)
        if self._stack[-1].undefined_blocks.pop(name, None) is None:
            raise self._words.error(f"the block {shorten(name)} is defined twice", at)
        return block
