"""Values that cross the edge of a loop or a branch, which do so in arrays."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.audit.kernels.form import Array
from eqopt.audit.kernels.lower.tables import Table, Tables
from eqopt.audit.kernels.terms import is_same
from eqopt.audit.semantics.engine import Datum, View
from eqopt.frontend.ir.types import MemRefType, TensorType, Type, VectorType
from eqopt.frontend.semantics.meaning import NoMeaning


def is_same_view(a: View, b: View) -> bool:
    numbers = ([view.base, view.offset, *view.sizes, *view.strides] for view in (a, b))
    return a.buffer is b.buffer and all(map(is_same, *numbers))


class Carried:
    """A memref stays outside any array, so it must be the same on every path."""

    def __init__(self, tables: Tables, types: Sequence[Type], homes: Sequence[Array | View]) -> None:
        self._tables, self._types, self._homes = tables, types, homes

    @staticmethod
    def starting(tables: Tables, types: Sequence[Type], data: Sequence[Datum]) -> Carried:
        def home(type_: Type, datum: Datum) -> Array | View:
            if isinstance(datum, View):
                return datum
            return tables.writable(datum if isinstance(datum, Table) else tables.listed(type_, (), [datum]))

        return Carried(tables, types, list(map(home, types, data)))

    @staticmethod
    def unwritten(tables: Tables, types: Sequence[Type], arms: Sequence[Sequence[Datum]] = ()) -> Carried:
        """What a type leaves open must be the same in what the `arms` give."""

        def home(k: int, type_: Type) -> Array | View:
            given = [arm[k] for arm in arms]
            if isinstance(type_, MemRefType):
                if not given:
                    raise NoMeaning("a memref passes from block to block")
                view: View = given[0]
                return view
            if not isinstance(type_, TensorType | VectorType):
                return tables.fresh(type_, ())
            if type_.shape is not None and None not in type_.shape:
                return tables.fresh(type_.element, type_.shape)
            if not given or not all(all(map(is_same, each.sizes, given[0].sizes)) for each in given):
                raise NoMeaning("the shape of a tensor depends on the path taken")
            return tables.fresh(type_.element, given[0].sizes)

        return Carried(tables, types, [home(k, type_) for k, type_ in enumerate(types)])

    def read(self, may_overwrite: bool = True) -> list[Datum]:
        def datum(type_: Type, home: Array | View) -> Datum:
            if isinstance(home, View):
                return home
            if not isinstance(type_, TensorType | VectorType):
                return self._tables.engine.get(home, ())
            if not may_overwrite:
                return self._tables.held(self._tables.copied(self._tables.held(home)))
            self._tables.claim(home)
            return self._tables.held(home)

        return list(map(datum, self._types, self._homes))

    def write(self, data: Sequence[Datum]) -> None:
        tables, pending = self._tables, []
        arrays = [home for home in self._homes if isinstance(home, Array)]
        for datum, home in zip(data, self._homes, strict=True):
            if isinstance(home, View):
                if not is_same_view(datum, home):
                    raise NoMeaning("which buffer a memref names depends on the path taken")
            elif not isinstance(datum, Table):
                tables.engine.put(home, (), datum)
            elif not tables.is_in(datum, home):
                tables.require_same_sizes(datum.sizes, home.sizes)
                is_safe = datum.is_formula or (datum.array is not None and datum.array not in arrays)
                pending.append((home, datum if is_safe else tables.held(tables.copied(datum))))
        for home, table in pending:  # only now, since one may be read to make another
            tables.fill(home, table)
