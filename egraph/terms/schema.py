"""The kinds of term. The egglog constructors and the accessors of their children both come from these classes.

A pure op is a value and floats; every other op is a statement in a sequence. Terms are interned, so equal terms are
one object, and a class of the e-graph is known by its oldest term. Code outside this module reads children by name,
and goes through `kids` only where it treats them all alike.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, cast

from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import OpaqueType, Type

UNIT = OpaqueType("none")  # the type of tags, labels and all that is no value
SORTS = ("Val", "Vals", "Stmt", "Seq")
Values = tuple["Term", ...]


@dataclass(slots=True)
class Origin:
    """What is known of a name, and passes to its copies."""

    op: Op | None = None  # the statement that the name tags, counts for or comes from
    value: Value | None = None
    label: str | None = None
    interval: tuple[int, int] | None = None  # of an induction variable, both ends included
    made_by: frozenset[str] = frozenset()  # rules and groups that made this loop
    is_argument: bool = False  # of the function


class Field(NamedTuple):
    """One child. That of sort Vals is read and given as a tuple."""

    sort: str
    binds: bool


def child(sort: str = "Val") -> Any:
    return Field(sort, False)


def binder(sort: str = "Val") -> Any:
    """A name, or a list of names, that the term defines."""
    return Field(sort, True)


KINDS: dict[str, type[Term]] = {}
FORMS: dict[tuple[str, str], type[Term]] = {}  # the classes for single heads, by kind and head


def _reader(position: int, field: Field) -> Callable[[Term], object]:
    return (lambda term: term.kids[position].kids) if field.sort == "Vals" else (lambda term: term.kids[position])


class _Schema(type):
    """Turns fields into properties. `kind` declares a constructor, and `heads` a closer view of some of its terms."""

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any], kind: str = "", heads: str = "") -> Any:
        if fields := {key: value for key, value in body.items() if isinstance(value, Field)}:
            body |= {key: property(_reader(k, field)) for k, (key, field) in enumerate(fields.items())}
            body |= {"fields": fields, "binders": frozenset(k for k, each in enumerate(fields.values()) if each.binds)}
        made: Any = super().__new__(cls, name, bases, {"__slots__": (), **body})
        if kind:
            made.kind, KINDS[kind] = kind, made
        FORMS.update({(made.kind, head): made for head in heads.split()})
        return made


class Term(metaclass=_Schema):
    """`head`, `flags` and `type` are the node's plain columns, of which `columns` names those that egglog holds."""

    __slots__ = ("bits", "flags", "head", "id", "is_bound", "kids", "newest", "origin", "traps", "type", "weight")

    kind: ClassVar[str]
    sort: ClassVar[str]
    columns: ClassVar[tuple[str, ...]] = ()
    fields: ClassVar[dict[str, Field]] = {}
    binders: ClassVar[frozenset[int]] = frozenset()  # positions among `kids`

    bits: tuple[int, ...]  # a Const's unsigned patterns, one per element or one for all; or see `Terms.weighted`
    origin: Origin  # of a Name

    def __init__(self, id_: int, head: str, flags: int, type_: Type, kids: Values) -> None:
        self.id = id_
        self.head = head
        self.flags = flags
        self.type = type_
        self.kids = kids
        newest, weight, traps, is_bound = -1, 1.0, False, False
        for kid in kids:
            if kid.newest > newest:
                newest = kid.newest
            if kid.weight > weight:
                weight = kid.weight
            traps = traps or kid.traps
            is_bound = is_bound or kid.is_bound
        self.newest: int = newest  # the highest number of a name inside
        self.weight: float = weight  # about how often it is computed
        self.traps: bool = traps  # whether computing it may be undefined behaviour
        self.is_bound: bool = is_bound  # whether it has a value only inside the body of an op

    @property
    def plain(self) -> Term:
        """The value without the facts that hold where it stands."""
        return self

    @property
    def uses(self) -> Values:
        """The children that are no binders."""
        binders = self.binders
        return tuple([kid for k, kid in enumerate(self.kids) if k not in binders]) if binders else self.kids

    def __repr__(self) -> str:
        return f"<{self.kind} {self.head or self.flags} #{self.id}>"


class Val(Term):
    sort = "Val"


class Name(Val, kind="Name"):
    """A value that a statement, block or function binds, or a statement's tag, or a label. `flags` is its number."""

    columns = ("flags", "type")


class Const(Val, kind="Const"):
    """egglog knows a constant by its number, since it takes 0.0 and -0.0 for one float."""

    columns = ("id", "type")


class Pure(Val, kind="Op"):
    """A pure op. egglog has a constructor for one, two and three operands, and one for a list of them."""

    columns = ("head", "flags", "type")

    @property
    def operands(self) -> Values:
        return self.kids

    @property
    def source(self) -> Term:
        """The first operand, as of a cast or a view."""
        return self.kids[0]


class Range(Pure, heads="range"):
    """The iterations of a loop. The upper bound is not reached."""

    lower: Term = child()
    upper: Term = child()
    step: Term = child()


class InRange(Pure, heads="fact.in"):
    """The fact that holds inside a loop."""

    induction: Term = child()
    range: Range = child()


class Branched(Pure, heads="fact.true fact.false"):
    """The fact that holds in an arm of an `if`."""

    condition: Term = child()

    @property
    def holds(self) -> bool:
        return self.head == "fact.true"


class AffineSum(Pure, heads="affine.sum"):
    @property
    def addends(self) -> list[tuple[Term, int]]:
        """Each operand with its coefficient."""
        return list(zip(self.kids, self.bits, strict=False))

    @property
    def constant(self) -> int:
        return self.bits[-1]


class AffineCondition(Pure, heads="affine.holds"):
    @property
    def constraints(self) -> list[tuple[Term, int]]:
        """Each operand, with 1 if it must be zero and 0 if it may be greater."""
        return list(zip(self.kids, self.bits, strict=True))


class Goto(Pure, heads="goto"):
    """A successor of a branch. The label may be a whole `Shape`."""

    label: Term = child()

    @property
    def arguments(self) -> Values:
        return self.kids[1:]


class Bound(Pure, heads="body.element body.index"):
    """What a body is given: an operand's element, or a loop's index. `flags` says which.

    All bodies share these, and no body holds another. So equal bodies are one term, and value rules apply inside them.
    """

    def __init__(self, id_: int, head: str, flags: int, type_: Type, kids: Values) -> None:
        super().__init__(id_, head, flags, type_, kids)
        self.is_bound = True


class Attributes(Pure, heads="attributes linalg.structured"):
    """What an op has beside its operands: the record with the number in `flags`, and what its body yields."""

    def __init__(self, id_: int, head: str, flags: int, type_: Type, kids: Values) -> None:
        super().__init__(id_, head, flags, type_, kids)
        self.is_bound = False

    @property
    def yields(self) -> Values:
        """Nothing if the op has no body, or the one that its name implies."""
        return self.kids


class Shaped(Pure):
    """An op on tensors or vectors that is not element-wise. Its first child is what rules read by keyword."""

    @property
    def attributes(self) -> Attributes:
        return cast(Attributes, self.kids[0])

    @property
    def operands(self) -> Values:
        return self.kids[1:]

    @property
    def source(self) -> Term:
        return self.kids[1]


class In(Val, kind="In"):
    """A value at a place where some facts hold. What follows from them refines this node, never the value itself."""

    facts: Values = child("Vals")
    value: Term = child()

    def __init__(self, id_: int, head: str, flags: int, type_: Type, kids: Values) -> None:
        super().__init__(id_, head, flags, type_, kids)
        self.weight, self.traps = self.value.weight, self.value.traps

    @property
    def plain(self) -> Term:
        return self.value.plain


class Shape(Val, kind="Shape"):
    """A block that several others could jump to in place of their own bodies. `flags` says how many."""

    columns = ("flags",)
    parameters: Values = binder("Vals")
    body: Term = child("Seq")


class List(Term, kind="List"):
    """In egglog, a chain of `Item` that ends in `None`."""

    sort = "Vals"

    @property
    def items(self) -> Values:
        return self.kids


class Stmt(Term):
    sort = "Stmt"


class Do(Stmt, kind="Do"):
    """Any other op. The tag leads back to its attributes and location."""

    columns = ("head",)
    tag: Term = binder()
    operands: Values = child("Vals")
    regions: Term = child("Seq")
    results: Values = binder("Vals")


class MemoryAccess(Do):
    """The affine and the memref op alike, with the map applied."""

    @property
    def location(self) -> Values:
        """The memref, then the subscripts."""
        return self.operands[self.head == "store" :]

    @property
    def memref(self) -> Term:
        return self.operands[self.head == "store"]

    @property
    def subscripts(self) -> Values:
        return self.location[1:]

    @property
    def value(self) -> Term:
        """What is stored or loaded."""
        return (self.operands if self.head == "store" else self.results)[0]


class Load(MemoryAccess, heads="load"):
    pass


class Store(MemoryAccess, heads="store"):
    pass


class For(Stmt, kind="For"):
    """An scf.for or affine.for. The induction variable is its tag too."""

    induction: Term = binder()
    range: Range = child()
    carried: Values = binder("Vals")
    inits: Values = child("Vals")
    body: Term = child("Seq")
    yields: Values = child("Vals")
    results: Values = binder("Vals")


class If(Stmt, kind="If"):
    tag: Term = binder()
    condition: Term = child()
    then: Term = child("Seq")
    then_yields: Values = child("Vals")
    otherwise: Term = child("Seq")
    else_yields: Values = child("Vals")
    results: Values = binder("Vals")


class Let(Stmt, kind="Let"):
    """Defines names that a statement which a rule removed had defined."""

    results: Values = binder("Vals")
    values: Values = child("Vals")


class Pin(Stmt, kind="Pin"):
    """A value that may trap was computed here, so it may be computed here or later, but no earlier."""

    value: Term = child()


class BasicBlock(Stmt, kind="Block"):
    """The body ends in its terminator."""

    label: Term = binder()
    parameters: Values = binder("Vals")
    body: Term = child("Seq")


class BlockList(Stmt, kind="Region"):
    blocks: Term = child("Seq")


class Seq(Term):
    sort = "Seq"


class Nil(Seq, kind="Nil"):
    pass


class Cons(Seq, kind="Cons"):
    first: Term = child("Stmt")
    rest: Term = child("Seq")


class Then(Seq, kind="Then"):
    """One sequence after another. Only egglog's rules make it."""

    first: Term = child("Seq")
    rest: Term = child("Seq")
