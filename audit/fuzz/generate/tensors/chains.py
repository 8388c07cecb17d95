"""Products of matrices and vectors: chains in any order, and sums with a common factor."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.audit.fuzz.generate.tensors import bodies
from eqopt.audit.fuzz.generate.tensors.pool import Pool, Size, Tensor
from eqopt.audit.fuzz.generate.tensors.structured import emit, generic_head
from eqopt.audit.fuzz.generate.terms import Value, indexing_map, listed


def expression(pool: Pool) -> Tensor:
    b = pool.b
    products = Products(pool, [Size(b.pick(2, 1))] * b.chance(15))
    sides = [pool.size() for _ in range(b.pick(4, 4, 3, 5))]
    how = b.pick("chain", "chain", "chain", "sum", "sum", "vector")
    if how == "sum":
        return products.sum(*sides[:3])
    if how == "chain" or products.batch:
        return products.chain(sides)
    matrix = products.chain(sides[:3])
    if b.chance(30):
        vector = emit(pool, "vecmat", [pool.some(sides[:1]), pool.use(matrix)], [products.start(sides[2:3])])
    else:
        vector = emit(pool, "matvec", [pool.use(matrix), pool.some(sides[2:3])], [products.start(sides[:1])])
    if b.chance(25):
        return emit(pool, "dot", [pool.use(vector), pool.some(vector.sizes)], [products.start([])])
    return vector


class Products:
    """Those of one program are mostly spelled alike, as a front end would."""

    def __init__(self, pool: Pool, batch: list[Size]) -> None:
        self.pool, self.batch = pool, batch
        self.is_generic = pool.b.chance(30) or bool(pool.flags)  # a name carries no flags

    def start(self, sizes: Sequence[Size]) -> Tensor:
        pool = self.pool
        return pool.some(sizes) if pool.b.perturb() else pool.filled(sizes, pool.b.constant(0, pool.b.element))

    def matrix(self, rows: Size, columns: Size) -> Tensor:
        pool = self.pool
        if self.batch or not pool.b.chance(12):
            return pool.some([*self.batch, rows, columns])
        source = pool.some([columns, rows])
        out = pool.cast(pool.blank([rows, columns]), source.shape[::-1])
        return pool.use(emit(pool, "transpose", [source], [pool.use(out)], " permutation = [1, 0]"))

    def chain(self, sides: Sequence[Size]) -> Tensor:
        if len(sides) == 2:
            return self.matrix(*sides)
        middle = self.pool.b.between(1, len(sides) - 2)
        return self.times(self.chain(sides[: middle + 1]), self.chain(sides[middle:]))

    def sum(self, rows: Size, inner: Size, columns: Size) -> Tensor:
        """A B + A C or A C + B C, as an op of its own or as the start of the second product."""
        pool, b = self.pool, self.pool.b
        left, right = self.matrix(rows, inner), self.matrix(inner, columns)
        first = self.times(left, right)
        if b.chance(20):
            other = pool.some(first.sizes)
        else:
            factors = (left, self.matrix(inner, columns)) if b.chance(50) else (self.matrix(rows, inner), right)
            if b.chance(50):
                return self.times(*factors, first)
            other = self.times(*factors)
        terms = b.shuffled([pool.use(first), pool.use(other)])
        return emit(pool, "sub" if b.perturb() else "add", terms, [pool.output(first.sizes, False)])

    def times(self, left: Tensor, right: Tensor, init: Tensor | None = None) -> Tensor:
        pool, b, batch = self.pool, self.pool.b, list(range(len(self.batch)))
        ins = [pool.use(left), pool.use(right)]
        out = pool.use(init or self.start([*left.sizes[:-1], right.sizes[-1]]))
        i, j, k = range(len(batch), len(batch) + 3)
        maps = [[*batch, i, k], [*batch, k, j], [*batch, i, j]]
        if right.sizes[-1] == right.sizes[-2] and b.perturb():
            maps[1] = [*batch, j, k]

        def body(given: list[Value]) -> list[Value]:
            term = bodies.binary(pool, "mul", *b.shuffled(given[:2]))
            return [
                bodies.accumulated(pool, given[2], term) if b.perturb() else bodies.binary(pool, "add", given[2], term)
            ]

        if self.is_generic != b.perturb():
            return emit(pool, generic_head(k + 1, maps, [k]), ins, [out], body=body)
        name = "contract" if b.chance(5) else "batch_matmul" if batch else "matmul"
        if name == "contract" or maps[1][-1] == k:
            name += f" indexing_maps = [{listed(indexing_map(k + 1, each) for each in maps)}]"
        return emit(pool, name, ins, [out])
