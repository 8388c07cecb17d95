"""Structured ops on memrefs, among loads and stores that they may or may not touch."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.tensors import chains, control, structured
from eqopt.audit.fuzz.generate.tensors.pool import Pool, Size, Tensor
from eqopt.audit.fuzz.generate.terms import Value, names


class Buffers(Pool):
    kind = "memref"

    def fresh(self, sizes: Sequence[Size]) -> Tensor:
        if self.can_take(sizes) and not self.b.chance(20):
            return self.argument(sizes, self.shape(sizes))
        return self.filled(sizes, self.scalar())

    def blank(self, sizes: Sequence[Size]) -> Tensor:
        shape = self.shape(sizes)
        text = f"memref.{self.b.pick('alloc', 'alloca')}({self.open_sizes(sizes, shape)}) :"
        return self.define(text, sizes, shape)

    def filled(self, sizes: Sequence[Size], value: Value) -> Tensor:
        return structured.emit(self, "fill", [value], [self.blank(sizes)])


def program(pool: Buffers) -> None:
    b = pool.b
    for _ in range(b.between(1, 3)):
        how = b.pick("plain", "plain", "loop", "branch", "blocks", "product")
        if how == "loop":
            with b.loop(parts.span(b, 3)):
                _between_accesses(pool)
        elif how == "branch":
            with b.region(f"scf.if {parts.condition(b)}"):
                control.two_arms(pool, lambda: _between_accesses(pool), "} else {")
        elif how == "blocks":
            _blocks(pool)
        elif how == "product":
            products, (rows, inner, columns) = chains.Products(pool, []), pool.sizes(3)
            products.times(pool.some([rows, inner]), pool.some([inner, columns]))
        else:
            _between_accesses(pool)
    last = pool.recent()
    if last.value not in b.arguments:  # or else nothing would show of it
        out = pool.argument(last.sizes, last.shape) if pool.can_take(last.sizes) else pool.some(last.sizes)
        structured.emit(pool, "copy", [last], [out])


def _blocks(pool: Buffers) -> None:
    b = pool.b
    left, right, join = (f"^{b.name('block')[1:]}" for _ in range(3))

    def arm() -> None:
        _between_accesses(pool)
        b.line(f"cf.br {join}")

    b.line(f"cf.cond_br {parts.condition(b)}, {left}, {right}")
    b.line(f"{left}:", outdent=1)
    control.two_arms(pool, arm, f"{right}:")
    b.line(f"{join}:", outdent=1)


def _between_accesses(pool: Buffers) -> None:
    """One cell is touched before and after the op, so a rule on memory must know what the op reads and writes."""
    b, watched = pool.b, pool.recent()
    position = None if b.chance(25) else pool.position(watched)

    def access() -> None:
        if position is None:
            return
        if b.chance(50):
            b.line(f"memref.store {parts.varying(b)}, {watched}[{names(position)}] : {watched.type}")
        else:
            b.returned += [pool.element(watched, position)] * b.at_top

    access()
    if b.chance(50):
        b.pick(structured.generic, structured.elementwise)(pool, pool.some(watched.sizes), watched)
    else:
        structured.step(pool)
    access()
