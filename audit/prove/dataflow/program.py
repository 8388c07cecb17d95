"""A function in first-order logic: its statements, the accesses that the analysis lists, and those that happen.

The match is a loop, the producer, and then any statements. A field means nothing for a term of another kind.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import z3

from eqopt.audit.prove.dataflow.formulas import Items, Logic, dense, written
from eqopt.audit.prove.logic.symbols import Expr, both, either, implies, negate
from eqopt.audit.prove.logic.theory import BOOL, INT

# A place is where a statement stands: one term may stand in several. An event is one read or write at run time.
# An environment gives each name a value.
TERMS, LISTS, PLACES, ACCESSES, EVENTS, ENVIRONMENTS = map(
    z3.DeclareSort, ("Term", "List", "Place", "Access", "Event", "Environment")
)


def _functions(names: str, *sorts: Expr) -> list[Expr]:
    return [z3.Function(name, *sorts) for name in names.split()]


CLASS, MEMREF, VALUE, INDUCTION, LOWER, UPPER, STEP = _functions(
    "class memref value induction lower upper step", TERMS, TERMS
)
BOUNDS = LOWER, UPPER, STEP
KIND, RANK = _functions("kind rank", TERMS, INT)
SUBSCRIPTS, CARRIED = _functions("subscripts carried", TERMS, LISTS)
IS_NAME, IS_INDEX, IS_STEADY, ALLOCATES = _functions("is_name is_index is_steady allocates", TERMS, BOOL)
IS_FIXED = z3.Function("is_fixed", TERMS, BOOL)  # the producer defines no name in it
LENGTH, NTH = z3.Function("length", LISTS, INT), z3.Function("nth", LISTS, INT, TERMS)
POSITION = z3.Function("position", LISTS, TERMS, INT)  # the first at which it stands

NUMBER = z3.Function("number", TERMS, ENVIRONMENTS, INT)
IS_BAD = z3.Function("is_bad", TERMS, ENVIRONMENTS, BOOL)  # poison, or undefined
REMAINDER = z3.Function("remainder", INT, INT, INT)  # by a positive number
UPDATED = z3.Function("updated", ENVIRONMENTS, LISTS, LISTS, ENVIRONMENTS)  # the names have the values, if they `BIND`
BIND = z3.Function("bind", LISTS, LISTS, BOOL)  # they are distinct names, and as many values of their types

TERM = z3.Function("term", PLACES, TERMS)
INSIDE, CHILD = _functions("inside child", PLACES, PLACES, BOOL)  # at any depth or the same; in its body
IS_KNOWN = z3.Function("is_known", PLACES, BOOL)  # the statement's own effects, as `known_effects` means it
# The statements of the match are numbered from the producer. `TOP` gives that which holds a place.
PRODUCER, LATER = -1, z3.Int("later statements")
STATEMENT, TOP = z3.Function("statement", INT, PLACES), z3.Function("top", PLACES, INT)
# The producer, and loops that are each all the body of the one before.
LOOP, DEPTH = z3.Function("loop", INT, PLACES), z3.Int("depth")

MADE_BY, WRITES = z3.Function("made_by", ACCESSES, PLACES), z3.Function("writes", ACCESSES, BOOL)
PLACE, ACCESS = z3.Function("place", EVENTS, PLACES), z3.Function("access", EVENTS, ACCESSES)
ENVIRONMENT = z3.Function("environment", EVENTS, ENVIRONMENTS)
IS_WRITE, IS_FREE, IS_LISTED = _functions("is_write is_free is_listed", EVENTS, BOOL)  # a free is a write
IS_NOW = z3.Function("is_now", EVENTS, BOOL)  # it belongs to the run of the match that is looked at
IS_PRIVATE = z3.Function("is_private", EVENTS, BOOL)  # no observer sees its location
OVERLAP = z3.Function("overlap", EVENTS, EVENTS, BOOL)


def is_called(term: Expr, *names: str) -> Expr:
    return either(*(KIND(term) == int.from_bytes(name.encode(), "big") for name in names))


def is_access(place: Expr) -> Expr:
    return is_called(TERM(place), "load", "store")


def is_within(place: Expr, last: Expr) -> Expr:
    """It lies in the match, no later than the statement with this number."""
    return both(TOP(place) >= PRODUCER, TOP(place) <= last)


@dataclass(frozen=True, eq=False)
class Value:
    """`at` gives it in an environment, and a condition under which that says nothing. A condition is a truth."""

    at: Callable[[Expr], tuple[Expr, Expr]]
    is_index: Expr
    term: Expr = None


def value(term: Expr) -> Value:
    return Value(lambda names: (NUMBER(term, names), IS_BAD(term, names)), IS_INDEX(term), term)


def values(term: Expr) -> Items:
    return dense(LENGTH(term), lambda k: value(NTH(term, k)), term)


@dataclass(frozen=True, eq=False)
class Range:
    lower: Value
    upper: Value
    step: Value
    loop: Expr = None  # the term whose range it is


@dataclass(frozen=True, eq=False)
class Code:
    """`holds` says whether a place lies in it, at any depth."""

    holds: Callable[[Expr], Expr]
    statements: Items | None = None
    place: Expr = None  # if it is one statement
    side: str = ""  # "producer" or "later", if it runs once in a run of the match, as a part of that
    body_of: Expr = None  # the place of a loop, if it is some statements of that one's body, in their order


NO_CODE = Code(lambda _: z3.BoolVal(False), written())


def statement(place: Expr) -> Code:
    return Code(lambda other: INSIDE(other, place), place=place)


def top_statement(number: Expr, side: str) -> Code:
    return Code(lambda place: TOP(place) == TOP(STATEMENT(number)), place=STATEMENT(number), side=side)


def body(logic: Logic, loop: Expr) -> Code:
    children = logic.of_runs(lambda new: (CHILD(place := new(PLACES), loop), statement(place)))
    return Code(lambda place: both(INSIDE(place, loop), place != loop), children, body_of=loop)


def laws() -> list[Expr]:
    """What is true of every function."""
    (p, q, r), (e, f) = z3.Consts("p q r", PLACES), z3.Consts("e f", EVENTS)
    a, t, k = z3.Const("a", ACCESSES), z3.Const("t", TERMS), z3.Int("k")
    items = z3.Const("items", LISTS)
    loads, stores = (is_called(TERM(PLACE(e)), name) for name in ("load", "store"))
    siblings = CHILD(p, r), CHILD(q, r)

    def law(variables: list[Expr], trigger: Expr, condition: Expr, *consequences: Expr) -> Expr:
        return z3.ForAll(variables, implies(condition, *consequences), patterns=[trigger])

    return [
        both(LATER >= 0, DEPTH > 0, LOOP(0) == STATEMENT(PRODUCER)),
        law([k], STATEMENT(k), both(k >= PRODUCER, k < LATER), TOP(STATEMENT(k)) == k),
        law([p], TOP(p), is_within(p, LATER - 1), TOP(STATEMENT(TOP(p))) == TOP(p)),
        law([k], LOOP(k), both(k >= 0, k < DEPTH), TOP(LOOP(k)) == PRODUCER),
        law([p], TERM(p), True, INSIDE(p, p)),
        law([p, q], CHILD(p, q), CHILD(p, q), INSIDE(p, q), p != q),
        law([p, q], INSIDE(p, q), both(INSIDE(p, q), is_within(q, LATER - 1)), TOP(p) == TOP(q)),
        law([p, q], INSIDE(p, q), both(INSIDE(p, q), is_access(q)), p == q),
        law([p, q, r], z3.MultiPattern(*siblings), both(*siblings, INSIDE(p, q)), p == q),
        law([t], SUBSCRIPTS(t), is_called(t, "load", "store"), LENGTH(SUBSCRIPTS(t)) == RANK(MEMREF(t))),
        law([t, k], NTH(SUBSCRIPTS(t), k), True, IS_INDEX(NTH(SUBSCRIPTS(t), k))),
        law([items, k], NTH(items, k), both(k >= 0, k < LENGTH(items)), POSITION(items, NTH(items, k)) <= k),
        law([a], MADE_BY(a), is_access(MADE_BY(a)), WRITES(a) == is_called(TERM(MADE_BY(a)), "store")),
        law([e], PLACE(e), either(loads, stores), IS_WRITE(e) == stores, negate(IS_FREE(e))),
        law([e], PLACE(e), IS_FREE(e), IS_WRITE(e)),
        law([e], PLACE(e), either(loads, stores, IS_KNOWN(PLACE(e))), IS_LISTED(e)),
        law([e], PLACE(e), IS_LISTED(e), MADE_BY(ACCESS(e)) == PLACE(e), WRITES(ACCESS(e)) == IS_WRITE(e)),
        law([e, f], OVERLAP(e, f), OVERLAP(e, f), OVERLAP(f, e)),
    ]
