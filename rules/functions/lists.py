"""Lists, and the user's settings."""

from __future__ import annotations

from eqopt.egraph.terms import Origin, Term, statements
from eqopt.frontend.errors import shorten
from eqopt.rules.allowance import MOST_STEPS
from eqopt.rules.functions.registry import Context, NoAnswer, PastLimit, Result, Values, function

MOST_COPIES = 1024


def check_copies(count: int) -> None:
    if count > MOST_COPIES:
        raise PastLimit(f"{shorten(count)} copies are too many; the limit is {MOST_COPIES:,}")


@function("list -> count")
def length(context: Context, items: Values) -> int:
    """How many items the list has."""
    return len(items)


@function("list count -> any")
def item(context: Context, items: Values, position: int) -> Result:
    """One item, counted from 0. Written `items[position]`."""
    if not 0 <= position < len(items):
        raise NoAnswer(f"the list has no item {position}")
    return items[position]


@function("list -> list")
def positions(context: Context, items: Values) -> tuple[int, ...]:
    """0, 1, and so on: one for each item."""
    return tuple(range(len(items)))


@function("list value -> count")
def index_of(context: Context, items: Values, value: Term) -> int:
    """Where the value first stands in the list."""
    if value not in items:
        raise NoAnswer("the list does not hold the value")
    return items.index(value)


@function("any any -> any")
def without(context: Context, whole: Result, part: Result) -> Result:
    """A list less one item, or a sequence less some statements."""
    if isinstance(whole, tuple):
        return tuple(each for each in whole if each is not part)
    dropped = set(statements(part)) if part.sort == "Seq" else {part}
    return context.terms.sequence([each for each in statements(whole) if each not in dropped])


@function("list count -> list")
def copies(context: Context, items: Values, count: int) -> Values:
    """The list that many times over."""
    check_copies(count)
    if len(items) * count > MOST_STEPS:
        raise PastLimit(f"a list would have more than the limit of {MOST_STEPS:,} items")
    return items * count


@function("list count count -> list")
def share(context: Context, items: Values, number: int, count: int) -> Values:
    """Part `number` of a list that is cut into `count` equal parts."""
    size = len(items) // max(count, 1)
    return items[number * size : (number + 1) * size]


@function("value -> value")
def new_name(context: Context, like: Term) -> Term:
    """A name that nothing binds yet, with the type of the given value."""
    return context.terms.name(like.type, Origin(), like.weight)


@function("count* -> list")
def factors(context: Context, *usual: int) -> tuple[int, ...]:
    """The factor given to `--force`, or else these."""
    return usual if context.factor is None else (context.factor,)


@function("-> truth")
def forced(context: Context) -> bool:
    """Whether the user forces this rule."""
    return context.forced
