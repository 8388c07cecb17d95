"""The directives of the affine dialect's formats."""

from __future__ import annotations

from eqopt.frontend.errors import Invalid, require
from eqopt.frontend.ir.affine import AffineMap, Dim, IntegerSet, Symbol, leaves, spell
from eqopt.frontend.ir.attributes import AffineMapAttr, ArrayAttr, Attribute, DenseAttr, IntegerAttr, IntegerSetAttr
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import I32, I64, INDEX, TensorType
from eqopt.frontend.syntax.formats import Draft, Element, View, claim_types
from eqopt.frontend.syntax.properties import REDUCTION, dense_of, elements, get, narrow
from eqopt.frontend.syntax.reader import Reader

_ONE_SYMBOL = AffineMapAttr(AffineMap(0, 1, (Symbol(0),)))
DMA_MAPS = {"affine.dma_start": ("src_map", "dst_map", "tag_map"), "affine.dma_wait": ("tag_map",)}


def map_of(op: Op, name: str = "map") -> AffineMap:
    return get(op, name, AffineMapAttr).map


def inputs_of(attribute: Attribute | None) -> AffineMap | IntegerSet:
    if not isinstance(attribute, AffineMapAttr | IntegerSetAttr):
        raise Invalid("expects an affine map or set")
    return attribute.map if isinstance(attribute, AffineMapAttr) else attribute.set


def require_inputs(form: AffineMap | IntegerSet, values: list[Value]) -> None:
    if form.dims + form.symbols != len(values):
        raise Invalid(f"has {len(values)} operands for {form.dims} dimensions and {form.symbols} symbols")


def _read_applied(reader: Reader) -> tuple[Attribute, list[Value]]:
    start, attribute = reader.at, reader.attribute()
    form = inputs_of(attribute)
    dims = reader.bracketed("(", reader.value)
    symbols = reader.bracketed("[", reader.value) if reader.peek() == "[" else []
    if (len(dims), len(symbols)) != (form.dims, form.symbols):
        raise reader.error(f"this takes {form.dims} dimensions in (...) and {form.symbols} symbols in [...]", start)
    return attribute, dims + symbols


def _write_applied(view: View, name: str, values: list[Value]) -> str:
    attribute = view.op.properties.get(name)
    form = inputs_of(attribute)
    require_inputs(form, values)
    text = f"{attribute}({view.printer.values(values[: form.dims])})"
    return f"{text}[{view.printer.values(values[form.dims :])}]" if form.symbols else text


class _Applied(Element, word="applied"):
    """`applied($map,$operands)`: `affine_map<...>(%dims)[%symbols]`, or the same with a set."""

    def read(self, reader: Reader, draft: Draft) -> None:
        draft.properties[self.name], draft.operands[self.arguments[1]] = _read_applied(reader)

    def write(self, view: View) -> str:
        return _write_applied(view, self.name, view.groups[self.arguments[1]])


class _Bound(Element, word="bound"):
    """`bound($map,$operands,max)`: a constant, a symbol, or an applied map, after `max` if it has several results."""

    def read(self, reader: Reader, draft: Draft) -> None:
        name, slot, extreme = self.arguments
        start, marked = reader.at, reader.accept(extreme)
        if reader.peek()[:1] == "%":
            draft.properties[name], draft.operands[slot] = _ONE_SYMBOL, [reader.value()]
        elif reader.peek()[:1] in "-0123456789":
            draft.properties[name] = AffineMapAttr(AffineMap(0, 0, (reader.integer(),)))
        else:
            draft.properties[name], draft.operands[slot] = _read_applied(reader)
            if len(narrow(draft.properties[name], AffineMapAttr, name).map.results) > 1 and not marked:
                raise reader.error(f"a bound with several results needs '{extreme}' before it", start)

    def write(self, view: View) -> str:
        name, slot, extreme = self.arguments
        map_, values = map_of(view.op, name), view.groups[slot]
        if len(map_.results) == 1 and not values and isinstance(map_.results[0], int):
            return str(map_.results[0])
        if map_ == _ONE_SYMBOL.map:
            return view.names(slot)
        return f"{extreme} " * (len(map_.results) > 1) + _write_applied(view, name, values)


class _Step(Element, word="affine-step"):
    """`step 2`, or nothing for 1."""

    def read(self, reader: Reader, draft: Draft) -> None:
        draft.properties[self.name] = IntegerAttr(reader.integer() if reader.accept("step") else 1, INDEX)

    def write(self, view: View) -> str:
        step = get(view.op, self.name, IntegerAttr).value
        return "" if step == 1 else f"step {step}"


def _read_subscripts(reader: Reader) -> tuple[Attribute, list[Value]]:
    found, values = reader.subscripts("[")
    require(not found.extremes, "cannot have min or max in a subscript")
    return AffineMapAttr(found.map), values


def _spell_results(view: View, map_: AffineMap, values: list[Value]) -> list[str]:
    """Each result over the names of the values, unless reading that back would give another op."""
    require_inputs(map_, values)
    require(set(values[: map_.dims]).isdisjoint(values[map_.dims :]), "has a value as both dimension and symbol")
    mentioned = [leaf for result in map_.results for leaf in leaves(result)]
    order = [leaf.position for leaf in mentioned if isinstance(leaf, Dim)]
    order += [leaf.position + map_.dims for leaf in mentioned if isinstance(leaf, Symbol)]
    if view.printer.exact:
        in_order = list(dict.fromkeys(order)) == list(range(len(values)))
        require(in_order and len(set(values)) == len(values), "would be renumbered")
    names = [view.printer.names.use(value) for value in values]
    packs = [names[position].partition("#")[0] for position in order if "#" in names[position]]
    require(len(set(packs)) == len(packs), "names one pack twice, as in [%r#0, %r#1], which MLIR 22 cannot read")
    symbols = [f"symbol({name})" for name in names[map_.dims :]]
    return [spell(result, names, symbols) for result in map_.results]


class _Subscripts(Element, word="subscripts"):
    """`subscripts($map,$indices)`: `[%i + 1, symbol(%n)]`"""

    def read(self, reader: Reader, draft: Draft) -> None:
        draft.properties[self.name], draft.operands[self.arguments[1]] = _read_subscripts(reader)

    def write(self, view: View) -> str:
        return f"[{', '.join(_spell_results(view, map_of(view.op, self.name), view.groups[self.arguments[1]]))}]"


def parallel_bounds(op: Op) -> list[tuple[AffineMap, tuple[int, ...], list[Value]]]:
    """For the lower and the upper bounds: the map, how many of its results each axis has, and its operands."""
    bounds = []
    lower = map_of(op, "lowerBoundsMap")
    split = lower.dims + lower.symbols
    for side, values in (("lower", op.operands[:split]), ("upper", op.operands[split:])):
        map_ = map_of(op, f"{side}BoundsMap")
        groups = elements(get(op, f"{side}BoundsGroups", DenseAttr), len(map_.results))
        require(all(groups) and sum(groups) == len(map_.results), f"has {side}BoundsGroups that do not match the map")
        bounds.append((map_, groups, values))
    return bounds


class _ParallelHead(Element, word="parallel-head"):
    """`(0, max(%a, %b)) to (8, %n) step (1, 2) reduce ("addf")`"""

    def read(self, reader: Reader, draft: Draft) -> None:
        operands = draft.operands["operands"] = []
        for side, extreme in (("lower", "max"), ("upper", "min")):
            if side == "upper":
                reader.expect("to")
            found, values = reader.subscripts("(", roles_apart=True)
            require(found.extremes <= {extreme}, f"takes the {extreme} of several {side} bounds")
            operands += values
            groups = list(found.groups)
            draft.properties[f"{side}BoundsMap"] = AffineMapAttr(found.map)
            draft.properties[f"{side}BoundsGroups"] = dense_of(groups, TensorType((len(groups),), I32))
        steps = reader.bracketed("(", reader.integer) if reader.accept("step") else [1] * len(draft.arguments)
        kinds = reader.bracketed("(", lambda: REDUCTION.read(reader)) if reader.accept("reduce") else []
        draft.properties["steps"] = ArrayAttr(tuple(IntegerAttr(step, I64) for step in steps))
        draft.properties["reductions"] = ArrayAttr(tuple(kinds))

    def write(self, view: View) -> str:
        sides = []
        for extreme, (map_, groups, values) in zip(("max", "min"), parallel_bounds(view.op), strict=True):
            results = iter(_spell_results(view, map_, values))
            texts = [(size, ", ".join(next(results) for _ in range(size))) for size in groups]
            sides.append(", ".join(text if size == 1 else f"{extreme}({text})" for size, text in texts))
        text = f"({sides[0]}) to ({sides[1]})"
        steps = [step.brief() for step in get(view.op, "steps", ArrayAttr).items]
        if set(steps) - {"1"}:
            text += f" step ({', '.join(steps)})"
        if kinds := [f'"{REDUCTION.write(kind)}"' for kind in get(view.op, "reductions", ArrayAttr).items]:
            text += f" reduce ({', '.join(kinds)})"
        return text


def dma_parts(op: Op) -> tuple[list[tuple[Value, AffineMap, list[Value]]], list[Value]]:
    """Each memref with its map and indices, and the operands after them."""
    accesses, rest = [], op.operands
    for name in DMA_MAPS[op.name]:
        map_ = map_of(op, name)
        end = 1 + map_.dims + map_.symbols
        require(len(rest) > end, "has too few operands")
        accesses.append((rest[0], map_, rest[1:end]))
        rest = rest[end:]
    return accesses, rest


class _Dma(Element, word="affine-dma"):
    """`%a[%i], %b[%j], %tag[0], %count : three types`, for as many memrefs as it has arguments."""

    def read(self, reader: Reader, draft: Draft) -> None:
        start, memrefs = reader.at, []
        operands = draft.operands["operands"] = []
        for name in self.arguments:
            memrefs.append(reader.value())
            draft.properties[name], indices = _read_subscripts(reader)
            operands += [memrefs[-1], *indices]
            reader.expect(",")
        operands += reader.values()
        reader.expect(":")
        claim_types(reader, memrefs, reader.separated(reader.type), start)

    def write(self, view: View) -> str:
        accesses, rest = dma_parts(view.op)
        use = view.printer.names.use
        texts = [f"{use(memref)}[{', '.join(_spell_results(view, map_, values))}]" for memref, map_, values in accesses]
        types = ", ".join(str(memref.type) for memref, _, _ in accesses)
        return f"{', '.join(texts)}, {view.printer.values(rest)} : {types}"
