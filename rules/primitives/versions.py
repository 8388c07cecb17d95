"""The run-time overlap test, and where a statement stands."""

from __future__ import annotations

from typing import NamedTuple

from eqopt.egraph.terms import If, Seq, Term, overlap, statements
from eqopt.egraph.terms.describe import describe
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1
from eqopt.rules.primitives.ops import alone
from eqopt.rules.primitives.registry import Context, No, NoAnswer, Result, Truth, Values, primitive, shown


class _Place(NamedTuple):
    function: Op
    enclosing: Values
    siblings: Values
    position: int


def _place(context: Context, code: Term) -> _Place:
    places: dict[Term, _Place] = context.memo.setdefault("places", {})
    pending = [] if places else [(body, function, Values()) for function, body in context.program.bodies.items()]
    while pending:
        owner, function, around = pending.pop()
        around = (owner, *around)
        for siblings in (tuple(statements(kid)) for kid in owner.kids if isinstance(kid, Seq)):
            for position, each in enumerate(siblings):
                places[each] = _Place(function, around, siblings, position)
                pending.append((each, function, around))
    if (found := places.get(alone(code))) is None:
        raise NoAnswer(f"{describe(alone(code))} has no place until the next round")
    return found


@primitive("code -> list")
def enclosing(context: Context, statement: Term) -> Values:
    """The statements that held this one as the round began, innermost first."""
    return _place(context, statement).enclosing


@primitive("code count -> list")
def preceding(context: Context, statement: Term, most: int) -> Values:
    """Up to so many of the statements that stood before this one as the round began, nearest first."""
    place = _place(context, statement)
    return place.siblings[max(place.position - most, 0) : place.position][::-1]


@primitive("code -> truth")
def on_host(context: Context, statement: Term) -> Truth:
    """Nothing suggests that the statement's function runs on a GPU or another device."""
    return _place(context, statement).function not in context.program.on_device or No(lambda: "it may be device code")


@primitive("list -> list")
def testable(context: Context, accesses: tuple[Result, ...]) -> Values:
    """The arguments and globals that the accesses stay within and that `disjoint` can compare, each once."""
    memrefs = (getattr(each, "memref", None) for each in accesses)
    return tuple(filter(None, dict.fromkeys(context.program.testable(each) for each in memrefs if each)))


@primitive("any -> value")
def disjoint(context: Context, pairs: Result) -> Term:
    """A test at run time that no pair of `testable` memrefs shares a byte. `commute` knows this under an `if` on it."""

    def is_pair(pair: Result) -> bool:
        is_two = isinstance(pair, tuple) and len(pair) == 2
        return is_two and all(isinstance(each, Term) and context.program.testable(each) is each for each in pair)

    if not isinstance(pairs, tuple) or not all(map(is_pair, pairs)):
        raise NoAnswer(f"{shown(pairs)} is no list of pairs of memrefs that can be tested")
    if not pairs:
        raise NoAnswer("there is nothing to test")
    return overlap.all_of(context.terms, [context.terms.op(overlap.DISJOINT, I1, *pair) for pair in pairs])


@primitive("list -> truth")
def has_overlap_test(context: Context, statements_: Values) -> bool:
    """One of the statements is an `if` on `disjoint`."""
    return any(isinstance(each, If) and overlap.tests_in(each.condition) for each in statements_)
