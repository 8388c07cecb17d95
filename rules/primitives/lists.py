"""Lists, and the words of a refusal."""

from __future__ import annotations

from typing import NoReturn

from eqopt.egraph.terms import statements
from eqopt.rules.allowance import MOST_STEPS
from eqopt.rules.primitives.registry import Context, No, NoAnswer, PastLimit, Result, Truth, primitive, shown

Items = tuple[Result, ...]
LONG = 64  # items


def check_length(count: int) -> None:
    if count > MOST_STEPS:
        raise PastLimit(f"a list would have more than the limit of {MOST_STEPS:,} items")


@primitive("list -> count")
def length(context: Context, items: Items) -> int:
    """How many items the list has."""
    return len(items)


@primitive("list count -> any", name="[]")
def item(context: Context, items: Items, position: int) -> Result:
    """One item, counted from 0. Written `items[position]`."""
    if not 0 <= position < len(items):
        raise NoAnswer(f"the list has no item {position}")
    return items[position]


@primitive("list count count -> list")
def sublist(context: Context, items: Items, start: int, stop: int) -> Items:
    """Those items whose position is at least `start` and below `stop`."""
    return items[max(start, 0) : max(stop, 0)]


@primitive("count -> list")
def counts(context: Context, stop: int) -> Items:
    """0, 1, and so on, below `stop`."""
    check_length(stop)
    return tuple(range(max(stop, 0)))


@primitive("list any -> count")
def index_of(context: Context, items: Items, item: Result) -> int:
    """Where the item first stands in the list."""
    if item not in items:
        raise NoAnswer(f"the list does not hold {shown(item)}")
    return items.index(item)


@primitive("any any -> any")
def without(context: Context, whole: Result, part: Result) -> Result:
    """A list less one item or several, or a sequence less one statement or several."""
    is_list = isinstance(whole, tuple)
    if not isinstance(part, tuple):
        part = statements(part) if not is_list and part.sort == "Seq" else (part,)
    dropped = context.once(set, part) if isinstance(part, tuple) and len(part) > LONG else set(part)
    kept = [each for each in (whole if is_list else statements(whole)) if each not in dropped]
    return tuple(kept) if is_list else context.terms.sequence(kept)


@primitive("list -> count")
def sum_(context: Context, counts: tuple[int, ...]) -> int:
    """The sum of the counts."""
    return sum(counts)


@primitive("list -> truth")
def any_(context: Context, conditions: Items) -> bool:
    """One of the conditions holds. A `[... for ...]` is evaluated only that far."""
    return any(conditions)


@primitive("list -> truth")
def all_(context: Context, conditions: Items) -> Truth:
    """Each of the conditions holds. A `[... for ...]` is evaluated only up to one that does not."""
    return next((each for each in conditions if not each), True)


def _worded(text: str, values: Items) -> str:
    first, *others = text.split("{}")
    return first + "".join(shown(value) + rest for value, rest in zip(values, others, strict=False))


@primitive("text any* -> truth")
def no(context: Context, why: str, *values: Result) -> No:
    """False, with a reason for `eqopt explain`. The values take the places of `{}`."""
    return No(lambda: _worded(why, values))


@primitive("text any* -> any")
def undefined(context: Context, why: str, *values: Result) -> NoReturn:
    """No value, so the rule does not apply. The reason is as that of `no`."""
    raise NoAnswer(_worded(why, values))
