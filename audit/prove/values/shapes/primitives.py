"""Models of the primitives and fields. None promises more than its primitive does."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import z3

from eqopt.audit.prove.values.shapes import indices, views
from eqopt.audit.prove.values.shapes.indices import CONSTANT, JOIN, OTHER, SPLIT, Index, Operands, Value
from eqopt.audit.prove.values.shapes.lists import Items, Size
from eqopt.audit.prove.values.shapes.memrefs import ALLOCATIONS, DETAILS, Memref, Rebuilt
from eqopt.audit.prove.values.shapes.paths import Path
from eqopt.audit.prove.values.shapes.views import VIEWS, MemrefType
from eqopt.audit.prove.values.symbols import Inapplicable, Result, Unmodelled
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, both, either, negate, pick, truth
from eqopt.frontend.dialects import OPS

MOST_COUNTS = 64


class Condition(NamedTuple):
    holds: Expr
    is_void: Expr  # it is poison or undefined, and `always` may say anything


class OpName(NamedTuple):
    of: Value | Memref


class Numbered(NamedTuple):
    """A layout or an element type, which can only be compared."""

    what: str
    number: Expr


class Buffer(NamedTuple):
    memref: Memref


def _expect(result: Result, kind: Any) -> Any:
    if not isinstance(result, kind):
        raise Unmodelled("Z3 has no model of a function on this kind of argument")
    return result


def _is_count(result: Result) -> bool:
    return isinstance(result, int | z3.ArithRef)


def as_count(path: Path, result: Result) -> Expr:
    if isinstance(result, Size) and not path.decide(result.is_dynamic):
        return result.number
    if isinstance(result, Index) and result.is_constant:
        return result.number
    return _expect(result, int | z3.ArithRef)


def as_index(path: Path, result: Result) -> Index:
    return result if isinstance(result, Index) else indices.constant(path, as_count(path, result))


def _is_made_by(path: Path, value: Value | Memref, name: str) -> bool:
    modelled = (*VIEWS, *ALLOCATIONS) if isinstance(value, Memref) else (CONSTANT, JOIN, SPLIT)
    if name == OTHER or not value.makers or (name not in modelled and OTHER in value.makers):
        raise Unmodelled(f"Z3 has no model of a value that `{name}` may make")
    if name in value.makers and len(value.makers) > 1:
        value.makers = path.choose([[name], [each for each in value.makers if each != name]])
        if isinstance(value, Value) and value.is_constant:
            path.facts.append(negate(value.poison))
    return value.makers == [name]


def _maker(path: Path, value: Value | Memref) -> str:
    known = [each for each in value.makers if each != OTHER] if value.makers else [OTHER]
    return next((each for each in known if _is_made_by(path, value, each)), OTHER)


def equal(path: Path, a: Result, b: Result) -> Expr:
    """Values that are equal may well be two terms, and two classes."""
    for x, y in ((a, b), (b, a)):
        if isinstance(x, OpName) and isinstance(y, str | OpName):
            return truth(_is_made_by(path, x.of, y if isinstance(y, str) else _maker(path, y.of)))
        if isinstance(x, Size) and isinstance(y, str):
            return x.is_dynamic if y == "?" else FALSE
        if isinstance(x, Size) and _is_count(y):
            return both(negate(x.is_dynamic), truth(x.number == y))
        if isinstance(x, Numbered) and x.what == "layout" and isinstance(y, str) and not y:
            return x.number == 0
        if isinstance(x, Items) and isinstance(y, Items) and not y.entries:
            return negate(either(*(present for present, _ in x.entries)))
        if (isinstance(x, str) and _is_count(y)) or (isinstance(x, MemrefType) and isinstance(y, str) and y == "index"):
            return FALSE
    if (_is_count(a) and _is_count(b)) or all(
        isinstance(each, str | z3.BoolRef) and type(each) is type(a) for each in (a, b)
    ):
        return truth(a == b)
    if type(a) is type(b):
        if isinstance(a, Items):
            ours, theirs = a.listed(path), b.listed(path)
            return (
                both(*(equal(path, *pair) for pair in zip(ours, theirs, strict=True)))
                if len(ours) == len(theirs)
                else FALSE
            )
        if isinstance(a, Size):
            return views.same_size(a, b)
        if isinstance(a, MemrefType):
            return views.same_type(a, b)
        if isinstance(a, Numbered) and a.what == b.what:
            return a.number == b.number
        if isinstance(a, Index) and a is not b:
            same = either(a.undefined, b.undefined, indices.same(a, b))
            return a.number == b.number if a.is_constant and b.is_constant else path.only_if(same)
        if a is b and isinstance(a, Value | Memref):
            return TRUE
    raise Unmodelled("Z3 has no model of this comparison")


def _same_term(path: Path, a: Result, b: Result) -> Expr:
    if isinstance(a, Index) and isinstance(b, Index) and a.op is not None and a.op is b.op:
        return truth(a is b)
    return equal(path, a, b)


def field(path: Path, owner: Result, name: str) -> Result:
    if isinstance(owner, MemrefType):
        if name == "shape":
            path.need(owner.form.is_ranked)
            return Items.of(owner.shape)
        if name in ("layout", "element"):
            return Numbered(name, getattr(owner, name))
        if name in ("strides", "is_ranked"):
            return owner.strides if name == "strides" else truth(owner.form.is_ranked)
    elif isinstance(owner, Memref):
        if name in ("type", "operands"):
            return getattr(owner, name)
        if name == "is_op" and owner.makers and set(owner.makers) <= set(VIEWS):
            return TRUE
        if name == "allocation" and owner.kind in ALLOCATIONS:
            path.axioms.add(name)
            return Items(((z3.Bool(f"{owner.name} is allocated here"), Buffer(owner)),))
    elif isinstance(owner, Buffer) and name == "sizes":
        return owner.memref.allocated_with
    elif isinstance(owner, Index):
        if name == "type":
            return "index"
        if name in ("operands", "results"):
            op = _indexing(path, owner)
            return op.operands if name == "operands" else Items.of(op.results)
    raise Unmodelled(f"Z3 has no model of the field `{name}` here")


def _indexing(path: Path, value: Index) -> indices.Indexing:
    _maker(path, value)
    return indices.indexing(path, value)


def _nested(detail: Any) -> Result:
    return Items.of(map(_nested, detail)) if isinstance(detail, tuple) else detail


def _concrete(path: Path, result: Result) -> Any:
    if isinstance(result, Items):
        return tuple(_concrete(path, each) for each in result.listed(path))
    return _expect(result, int)


def _attribute(path: Path, owner: Result, name: str) -> Result:
    path.axioms.add("attribute")
    if isinstance(owner, Index) and name == "static_basis" and _maker(path, owner) in (JOIN, SPLIT):
        return Items.of(indices.indexing(path, owner).basis)
    if isinstance(owner, Memref) and owner.kind in VIEWS and name in OPS[owner.kind].properties:
        if name == DETAILS.get(owner.kind):
            return _nested(owner.op.detail)
        if name in owner.op.numbers:
            return Items.of(owner.op.numbers[name])
    return None  # any op may have any discardable attribute, so no proof may use this


def _has_attribute(path: Path, owner: Result, name: str) -> Expr:
    if name != "disjoint" or _maker(path, _expect(owner, Index)) != JOIN:
        raise Unmodelled(f"Z3 has no model of the attribute `{name}` here")
    path.axioms.add("has_attribute")
    return indices.indexing(path, owner).is_disjoint


def _rebuilt(path: Path, old: Result, operands: Result, *change: Result) -> Rebuilt:
    path.axioms.add("rebuilt")
    had, given = _expect(old, Memref).operands.entries, _expect(operands, Items).entries
    is_alike = len(had) == len(given) and all(
        a[0] is b[0] and (k == 0 or a[1] is b[1]) for k, (a, b) in enumerate(zip(had, given, strict=True))
    )
    if not is_alike or (change and (len(change) != 2 or _expect(change[0], str) != DETAILS.get(old.kind))):
        raise Unmodelled("Z3 has no model of a view with other sizes, offsets or strides")
    key = "rebuilt", old, _expect(given[0][1], Memref), _concrete(path, change[1]) if change else old.op.detail
    if key not in path.memo:
        path.memo[key] = Rebuilt(*key[1:])
    made: Rebuilt = path.memo[key]
    return made


def _is_valid(path: Path, op: Result) -> Expr:
    path.axioms.add("is_valid")
    return _expect(op, Rebuilt).is_accepted


def _item(path: Path, items: Result, position: Expr) -> Result:
    pairs = zip(_expect(items, Items).standing_at(position), items.entries, strict=True)
    found = [(here, item) for here, (_, item) in pairs if here is not FALSE]
    if found and found[0][0] is TRUE:
        return found[0][1]
    if not found or not all(isinstance(item, Index) and not item.makers for _, item in found):
        return found[path.branch([here for here, _ in found])][1]
    path.need(either(*(here for here, _ in found)))  # nothing can be asked of such values, so one path serves all
    parts = [(item.number, item.poison, item.undefined) for _, item in found]
    chosen = parts[0]
    for (here, _), other in zip(found[1:], parts[1:], strict=True):
        chosen = tuple(map(pick, [here] * 3, other, chosen))
    return Index("", *chosen)


def _without(path: Path, whole: Result, part: Result) -> Result:
    dropped = part.listed(path) if isinstance(part, Items) else [part]
    if isinstance(whole, Operands):
        terms = [indices.term_of(path, _expect(each, Index)) for each in dropped]
        return Operands(lambda term: both(whole.has(term), *(term != each for each in terms)))
    return Items.where(
        (both(present, *(negate(_same_term(path, item, each)) for each in dropped)), item)
        for present, item in _expect(whole, Items).entries
    )


def _index_of(path: Path, items: Result, wanted: Result) -> int:
    for position, item in enumerate(_expect(items, Items).listed(path)):
        if path.decide(_same_term(path, item, wanted)):
            return position
    raise Inapplicable


def _counts(path: Path, stop: Expr) -> Items:
    for count in [stop] if isinstance(stop, int) else range(MOST_COUNTS):
        if count < MOST_COUNTS and path.decide(stop <= count):
            return Items.of(range(count))
    raise Unmodelled("Z3 has no model of so long a list")


def _conditions(path: Path, items: Result) -> list[Expr]:
    return [_expect(each, z3.BoolRef) for each in _expect(items, Items).listed(path)]


def _undefined(path: Path) -> NoReturn:
    raise Inapplicable


def _cast(path: Path, value: Result, type_: Result) -> Index:
    if _expect(type_, str) != "index":
        raise Unmodelled("Z3 has no model of `cast` to this type")
    return as_index(path, value)


def _signed(path: Path, constant: Index) -> Expr:
    return as_count(path, constant)


def _always(path: Path, condition: Condition) -> Expr:
    path.axioms.add("always")
    return path.only_if(either(condition.is_void, condition.holds))


def _nonneg(path: Path, value: Index) -> Expr:
    path.axioms.add("nonneg")
    return path.only_if(either(value.poison, value.undefined, value.number >= 0))


def _some_constant(name: str, holds: Callable[[Expr, Expr], Expr]) -> Callable[[Path, Result], Value]:
    def model(path: Path, value: Result) -> Value:
        path.axioms.add(name)
        if (key := (name, _expect(value, Value))) not in path.memo:
            number = path.fresh(z3.IntSort())
            path.facts.append(either(value.poison, value.undefined, holds(number, value.number)))
            path.facts += [indices.fits(number)] * isinstance(value, Index)
            path.memo[key] = type(value)("", number, makers=[CONSTANT])
        found: Value = path.memo[key]
        return found

    return model


MODELS: dict[str, Callable[..., Result]] = {
    "length": lambda path, items: _expect(items, Items).length,
    "[]": _item,
    "sublist": lambda path, items, start, stop: _expect(items, Items).sublist(start, stop),
    "counts": _counts,
    "index_of": _index_of,
    "without": _without,
    "any": lambda path, items: either(*_conditions(path, items)),
    "all": lambda path, items: both(*_conditions(path, items)),
    "no": lambda path: FALSE,
    "undefined": _undefined,
    "signed": _signed,
    "cast": _cast,
    "name_of": lambda path, value: OpName(_expect(value, Index | Memref)),
    "attribute": _attribute,
    "has_attribute": _has_attribute,
    "rebuilt": _rebuilt,
    "is_valid": _is_valid,
    "forced": lambda path: z3.Bool("forced"),
    "always": _always,
    "nonneg": _nonneg,
    "least": _some_constant("least", lambda bound, number: bound <= number),
    "greatest": _some_constant("greatest", lambda bound, number: bound >= number),
    "evaluate": _some_constant("evaluate", lambda constant, number: constant == number),
}
