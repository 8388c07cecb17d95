"""Seeded inputs for native runs. A buffer repeats a short table, so that a saved counterexample stays small."""

from __future__ import annotations

import math
from random import Random
from typing import NamedTuple

import numpy as np

from eqopt.audit.kernels.form import Array, Kernel, walk
from eqopt.audit.kernels.native.emit import MOST_ELEMENTS
from eqopt.audit.kernels.native.program import Cells, Numbers
from eqopt.audit.kernels.polyhedral.samples import Sample, Sampler
from eqopt.audit.kernels.terms import Parameter, made
from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.interpreter import Inputs, Storage, Table, Window
from eqopt.audit.semantics.interpreter.values import draw, from_number
from eqopt.audit.semantics.layout import bytes_of
from eqopt.audit.semantics.memrefs import row_major
from eqopt.audit.verify.replay import PERIOD
from eqopt.frontend.ir.types import INDEX, FloatType, Type, VectorType
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.frontend.semantics.meaning.scalars import width_of

# In turn. `tame` floats are near 1, and a square matrix of them has a heavy diagonal, which keeps solvers finite.
FILLS = ("tame", "small", "wide", "tiny", "tame", "small", "edge", "tiny")
EXACT_FILLS = ("tiny", "small", "bits", "tame")  # for floats that are free to vary: sums of these seldom round
ITERATIONS, ELEMENTS, LARGEST = 3e7, 2e6, 1100  # which open sizes aim at


class Placed(NamedTuple):
    element: Type
    sizes: tuple[int, ...]
    storage: int
    base: int = 0


class LargeInput(NamedTuple):
    values: dict[Parameter, int]  # bit patterns
    arrays: dict[str, Placed]
    storages: list[Numbers]  # bit patterns

    @property
    def is_aliased(self) -> bool:
        return len({each.storage for each in self.arrays.values()}) < len(self.arrays)

    def parameters(self) -> dict[Parameter, int]:
        """With made-up addresses, which are the same in each run."""
        return self.values | {
            made(Parameter, name, INDEX, "address"): ((storage + 1) << 36) + base * bytes_of(element)
            for name, (element, _, storage, base) in self.arrays.items()
        }

    def memory(self) -> dict[str, Cells]:
        """New for each run."""
        elements = {each.storage: each.element for each in self.arrays.values()}
        cells = {k: Cells.of(self.storages[k], element) for k, element in elements.items()}
        return {
            name: Cells(*(part[base : base + math.prod(sizes)] for part in cells[storage]))
            for name, (_, sizes, storage, base) in self.arrays.items()
        }

    def as_inputs(self, kernel: Kernel, types: tuple[Type, ...]) -> Inputs:
        numbers: dict[int, int] = {}
        storages: list[Storage] = []

        def datum(argument: Parameter | Array, type_: Type) -> Datum:
            if isinstance(argument, Parameter):
                return self.values[argument]
            element, sizes, storage, base = self.arrays[argument.name or ""]
            if argument.kind == "value":
                contents = tuple(self.storages[storage].tolist())
                return contents if isinstance(type_, VectorType) else Table(sizes, contents)
            if storage not in numbers:
                numbers[storage] = len(storages)
                storages.append(Storage(element, tuple(self.storages[storage].tolist())))
            return Window(numbers[storage], base, math.prod(sizes), 0, sizes, row_major(sizes))

        arguments = tuple(map(datum, kernel.arguments, types))
        return Inputs(arguments, tuple(storages))


class LargeInputs:
    def __init__(self, kernel: Kernel, shareable: list[str], seed: str, rounds_freely: bool) -> None:
        self._kernel, self._shareable, self._random = kernel, shareable, Random(seed)
        self._fills = EXACT_FILLS if rounds_freely else FILLS
        self._arrays = {each.name or "": each for each in kernel.arguments if isinstance(each, Array)} | kernel.shared
        sizes = [size for array in self._arrays.values() for size in array.sizes if isinstance(size, Parameter)]
        scalars = [each for each in kernel.arguments if isinstance(each, Parameter)]
        self._floats = [each for each in scalars if isinstance(each.type, FloatType)]
        self._open = sizes + [each for each in scalars if not isinstance(each.type, FloatType)]
        self._sampler = Sampler(kernel) if self._open else None
        depth = max((depth for _, depth in walk(kernel.body)), default=0)
        rank = max(
            (sum(isinstance(size, Parameter) for size in array.sizes) for array in self._arrays.values()), default=0
        )
        self.size = int(min(LARGEST, ITERATIONS ** (1 / max(depth, 1)), ELEMENTS ** (1 / max(rank, 1))))

    @property
    def can_alias(self) -> bool:
        elements = [self._arrays[name].element for name in self._shareable]
        return len(set(elements)) < len(elements)

    def make(self, turn: int, aliased: bool, suspect: Sample | None = None) -> LargeInput:
        fill, numbers = self._fills[turn % len(self._fills)], self._numbers(turn, suspect)
        values = {each: from_number(number, each.type) for each, number in numbers.items()}
        values |= {each: self._table(each.type, fill, 1)[0] for each in self._floats}
        arrays, storages = dict[str, Placed](), list[Numbers]()
        for name, array in self._arrays.items():
            sizes = tuple(numbers[size] if isinstance(size, Parameter) else size for size in array.sizes)
            arrays[name] = Placed(array.element, sizes, len(storages))
            storages.append(self._contents(array, sizes, fill))
        if aliased:
            self._alias(arrays, storages)
        return LargeInput(values, arrays, storages)

    def _numbers(self, turn: int, suspect: Sample | None) -> Sample:
        """Every other turn they are all alike, which is what sizes that are not affine most often need."""
        random, top = self._random, max(self.size, 2)
        common = random.randint(top // 2 + 1, top)
        wishes = {each: random.randint(top // 2 + 1, top) if turn % 2 else common for each in self._open}
        for each in self._open:
            width = width_of(each.type)
            if width < 16 or (turn % 4 == 3 and each.role == "argument"):
                wishes[each] = random.randint(0, 1 if width == 1 else min(7, (1 << (width - 1)) - 1))
        wishes |= {each: number for each, number in (suspect or {}).items() if each in wishes}
        return self._sampler.near(wishes) if self._sampler else {}

    def _table(self, element: Type, fill: str, count: int) -> list[int]:
        random = self._random
        if fill == "bits":
            return [from_number(random.random() < 0.3, element) for _ in range(count)]
        if fill != "tame":
            return draw(random, element, fill, count)
        is_float = isinstance(element, FloatType)
        return [
            from_number(random.uniform(0.5, 1.5) if is_float else random.randint(1, 12), element) for _ in range(count)
        ]

    def _contents(self, array: Array, sizes: tuple[int, ...], fill: str) -> Numbers:
        count = math.prod(sizes)
        if count > MOST_ELEMENTS or min(sizes, default=0) < 0:
            raise NoMeaning(f"an argument has over {MOST_ELEMENTS} elements")
        if array.kind == "global":
            if array.contents is None:
                raise NoMeaning(f"the initial value of {array.name} is not written out")
            return np.array(array.contents, np.uint64)
        bits = np.resize(np.array(self._table(array.element, fill, min(count, PERIOD)), np.uint64), count)
        if fill == "tame" and isinstance(array.element, FloatType) and len(sizes) == 2 and sizes[0] == sizes[1]:
            bits[:: sizes[0] + 1] = from_number(2 * sizes[0], array.element)
        return bits

    def _alias(self, arrays: dict[str, Placed], storages: list[Numbers]) -> None:
        """Moves some arguments into the storage of another, at its start or just after."""
        random, names = self._random, self._shareable
        pairs = [(a, b) for a in names for b in names if a != b and arrays[a].element == arrays[b].element]
        for guest, host in random.sample(pairs, random.randint(1, min(len(pairs), len(names)))):
            storage, base = arrays[host].storage, random.choice((0, 0, 1))
            arrays[guest] = arrays[guest]._replace(storage=storage, base=base)
            if len(storages[storage]) < (end := base + math.prod(arrays[guest].sizes)):
                storages[storage] = np.resize(storages[storage][:PERIOD], end)
