"""Seeded inputs for a function: mostly ones on which it is defined, and then edge values and aliasing."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.interpreter import Inputs, Storage, Table, Window
from eqopt.audit.semantics.interpreter.values import draw, from_number, pool
from eqopt.audit.semantics.layout import is_tensor, lanes, poison_of
from eqopt.audit.semantics.memrefs import whole_view
from eqopt.audit.semantics.scope import aliasable_arguments, type_of_function, type_of_global
from eqopt.audit.verify.pair import Pair
from eqopt.audit.verify.sizes import guess, require_room, resized, slots
from eqopt.frontend.ir.affine import Expr, leaves
from eqopt.frontend.ir.attributes import AffineMapAttr, FloatAttr, IntegerAttr, IntegerSetAttr, StridedAttr, integers_in
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import FloatType, IndexType, IntegerType, MemRefType, Shape, TensorType, Type

MOST_GUESSES = 24  # at sizes that fit each other, for one input
FITTING_TURNS = 4  # the first inputs have small sizes, and numbers within them
UNRANKED = (None,)  # an unranked memref is tried at rank 1
SIZES = (3, 4, 2, 5, 7, 1, 8, 6, 9, 4, 0, 5, 13, 3, 17, 35)  # in turn; the last few reach past common unroll factors
STYLES = ("fitting", "fitting", "small", "small", "edge", "mixed")  # of scalar arguments
# What fills buffers, in turn. Tiny values are valid subscripts.
FILLS = ("small", "wide", "small", "tiny", "small", "wide", "edge")


def _literals(expr: Expr) -> list[int]:
    return [leaf for leaf in leaves(expr) if isinstance(leaf, int)]


def _mentioned(ops: Sequence[Op]) -> tuple[list[int], list[FloatAttr]]:
    """The numbers in a program. Its behaviour tends to change at them."""
    numbers, floats = {0}, []
    for op in ops:
        numbers.update(integers_in(op.properties.get("case_values") or op.properties.get("cases")))
        for attribute in op.properties.values():
            match attribute:
                case IntegerAttr(value):
                    numbers.add(value)
                case FloatAttr():
                    floats.append(attribute)
                case AffineMapAttr(map_):
                    numbers.update(n for expr in map_.results for n in _literals(expr))
                case IntegerSetAttr(set_):
                    numbers.update(abs(n) for expr, _ in set_.constraints for n in _literals(expr))
    return sorted(numbers), floats


class Generator:
    def __init__(self, pair: Pair) -> None:
        self.pair, self.options = pair, pair.options
        self.types = type_of_function(pair.function).inputs
        self.random = Random(f"{self.options.seed} {pair.name}")
        self.numbers, self.floats = _mentioned(pair.before_ops + pair.after_ops)
        self.shareable = [] if self.options.assume_noalias else aliasable_arguments(pair.function)
        types = [*self.types, *(result.type for op in pair.before_ops for result in op.results)]
        fixed = [size for type_ in types for size in getattr(type_, "shape", None) or () if size]
        self._largest = max(16, *fixed, 0) + 4  # that is guessed for a size
        self._is_rarely_defined = False
        casts = (op.results[0].type for op in pair.before_ops if op.name == "tensor.cast")
        self._ranks = sorted(
            {1, *(len(type_.shape) for type_ in casts if is_tensor(type_) and type_.shape is not None)}
        )

    def attempts(self, turn: int, aliased: bool) -> Iterator[Inputs]:
        """One input, and then guesses at other sizes, while BEFORE finds two that do not fit in the last one."""
        fill = FILLS[turn % len(FILLS)]

        def fresh(element: Type, count: int) -> list[Datum]:
            self.pair.spent += count * (lanes(element) or 1) // 4
            return draw(self.random, element, fill, count)

        inputs = self._make(turn, fill)
        for _ in range(MOST_GUESSES):
            yield self._alias(inputs, fill) if aliased and self.shareable else inputs
            if not (self.pair.mismatch and (self.pair.is_structured or self._is_rarely_defined)):
                return
            if not (changes := guess(self.random, slots(inputs, self.types), self._largest, *self.pair.mismatch)):
                return
            inputs = resized(inputs, self.types, changes, fresh)

    def _make(self, turn: int, fill: str) -> Inputs:
        random, size = self.random, SIZES[turn % len(SIZES)]
        style = "fitting" if turn < FITTING_TURNS else random.choice(STYLES)
        self._is_rarely_defined |= not self.pair.usual_steps and turn >= 30
        if self._is_rarely_defined and turn % 4 == 2:
            style = "least"
        if not self.pair.usual_steps and turn >= 30 and turn % 2:  # nothing was defined yet: give it more room
            style, size = "fitting", min(max(self.numbers) + 1, random.choice((16, 64, 256, 1024)))
        arguments, storages = list[Datum](), list[Storage]()
        # Structured ops say which sizes must be equal, so theirs may start apart.
        apart = random.sample(range(1, 10), 9) if self.pair.is_structured and turn % 2 else []
        for type_ in self.types:
            if is_tensor(type_):
                shape = (None,) * random.choice(self._ranks) if type_.shape is None else type_.shape
                arguments.append(self._tensor(type_, self._sizes(shape, size, False, apart), fill))
            elif isinstance(type_, MemRefType):
                shape, ragged = (
                    UNRANKED if type_.shape is None else type_.shape,
                    style == "small" and random.random() < 0.5,
                )
                window = self._window(type_, len(storages), self._sizes(shape, size, ragged, apart))
                self.pair.spent += window.extent * (lanes(type_.element) or 1) // 4
                storages.append(Storage(type_.element, tuple(draw(random, type_.element, fill, window.extent))))
                arguments.append(window)
            else:
                self.pair.spent += (lanes(type_) or 1) // 4
                arguments.append(self._scalar(type_, style, size, fill))
        return Inputs(tuple(arguments), tuple(storages), turn, used_globals=bool(self.pair.watched) and turn % 4 == 3)

    def _scalar(self, type_: Type, style: str, size: int, fill: str) -> Datum:
        random = self.random
        if self.options.poison_arguments and random.random() < 0.1:
            return poison_of(type_)
        if style == "mixed":
            style = random.choice(("fitting", "small", "edge", "wide", "mentioned", "mentioned"))
        elif style == "edge" and random.random() < 0.3:
            style = "mentioned"
        if isinstance(type_, FloatType) and style == "mentioned":
            return random.choice([known.bits for known in self.floats if known.type == type_] or pool(type_, "edge"))
        if not isinstance(type_, IntegerType | IndexType) or style in ("edge", "wide"):
            return draw(random, type_, style if style in ("edge", "wide") else fill, 1)[0]
        if style == "mentioned":
            return from_number(random.choice(self.numbers) + random.choice((-1, 0, 0, 1)), type_)
        if type_.width == 1:
            return random.getrandbits(1)
        if style == "least":  # many offsets and subscripts are seldom in bounds all at once otherwise
            return from_number(random.choice((0, 0, 0, 0, 1, 1, 2)), type_)
        if style == "small":
            return from_number(random.randint(-4, 10) if random.random() < 0.9 else random.randint(-40, 140), type_)
        return from_number(random.choice((size, random.randint(0, size), random.randint(0, size // 2 + 1))), type_)

    def _sizes(self, shape: Shape, size: int, ragged: bool, apart: list[int]) -> list[int]:
        """Dynamic ones are taken from `apart` while it lasts."""
        size = min(size, 5 if shape.count(None) > 4 else 9) if shape.count(None) > 2 else size
        sizes = []
        for fixed in shape:
            if fixed is None:
                fixed = apart.pop() if apart else size + ragged * self.random.randint(0, 3)
            sizes.append(fixed)
        return sizes

    def _tensor(self, type_: TensorType, sizes: Sequence[int], fill: str) -> Table:
        random, count = self.random, math.prod(sizes)
        require_room(scalars := count * (lanes(type_.element) or 1))
        self.pair.spent += scalars // 4
        contents = draw(random, type_.element, fill, count)
        if self.options.poison_arguments and random.random() < 0.3:
            contents = [poison_of(type_.element) if random.random() < 0.3 else item for item in contents]
        return Table(tuple(sizes), tuple(contents))

    def _window(self, type_: MemRefType, storage: int, sizes: Sequence[int]) -> Window:
        random = self.random
        if isinstance(layout := type_.layout, StridedAttr):
            offset = random.choice((0, 1, 3)) if layout.offset is None else layout.offset
            padded = whole_view(None, type_, [n + random.randint(0, 1) for n in sizes]).strides
            scale = random.choice((1, 2)) if all(stride is None for stride in layout.strides) else 1
            type_ = replace(type_, layout=StridedAttr(tuple(scale * stride for stride in padded), offset))
        window = Window(storage, *whole_view(None, type_, sizes)[1:])
        require_room(window.extent * (lanes(type_.element) or 1))
        return window

    def _alias(self, inputs: Inputs, fill: str) -> Inputs:
        random, arguments, storages = self.random, list(inputs.arguments), list(inputs.storages)
        for k in random.sample(self.shareable, random.randint(1, min(3, len(self.shareable)))):
            window = arguments[k]
            element = storages[window.storage].element
            hosts = [arguments[j].storage for j in self.shareable if j != k]
            hosts = [host for host in hosts if storages[host].element == element and not storages[host].symbol]
            symbols = [name for name in self.pair.watched if self._fits(name, element, window)]
            if symbols and (not hosts or random.random() < 0.3):
                storages.append(Storage(element, (), random.choice(symbols)))
                arguments[k] = window._replace(storage=len(storages) - 1, base=0)
            elif hosts:
                host, base = random.choice(hosts), random.choice((0, 0, 0, 1, 1, 2, window.extent // 2))
                more = draw(random, element, fill, max(0, base + window.extent - len(storages[host].contents)))
                storages[host] = Storage(element, storages[host].contents + tuple(more))
                arguments[k] = window._replace(storage=host, base=base)
        exposed = frozenset(k for k in self.shareable if self.pair.uses_seed and random.random() < 0.3)
        return inputs._replace(arguments=tuple(arguments), storages=tuple(storages), exposed=exposed)

    def _fits(self, symbol: str, element: Type, window: Window) -> bool:
        type_ = type_of_global(self.pair.before.scope.find(symbol))
        return type_.element == element and whole_view(None, type_, type_.shape or ()).extent >= window.extent
