"""What the user has asked for, and what the search has done so far."""

from __future__ import annotations

from eqopt.egraph.terms import Name, Term
from eqopt.egraph.terms.describe import describe
from eqopt.rules.primitives.registry import Context, No, NoAnswer, Truth, primitive


@primitive("count* -> list")
def factors(context: Context, *usual: int) -> tuple[int, ...]:
    """The factor given to `--force`, or else these."""
    return usual if context.factor is None else (context.factor,)


@primitive("-> truth")
def forced(context: Context) -> bool:
    """Whether the user forces this rule."""
    return context.forced


@primitive("text -> count")
def option(context: Context, name: str) -> int:
    """0 or 1 for "fast-math" and "assume-noalias"; "compute-tolerance" in millionths; "vector-bytes", "registers"."""
    given = context.program.assumptions
    known = {"fast-math": int(given.fast_math), "compute-tolerance": round(min(given.compute_tolerance, 1e30) * 1e6)}
    known |= {"assume-noalias": int(given.noalias), "vector-bytes": given.vector_bytes, "registers": given.registers}
    if name not in known:
        raise NoAnswer(f"rules cannot read the option {name}")
    return known[name]


@primitive("value -> truth")
def in_input(context: Context, value: Term) -> Truth:
    """The value was there when the round began. As a limit, it keeps a rule from feeding on its own results."""
    return context.graph.find(value).id < context.program.encoded or No(lambda: f"a rule made {describe(value)}")


@primitive("value value -> truth")
def is_older(context: Context, first: Term, second: Term) -> bool:
    """The first value came to be before the second: earlier in the input, or before a rule made the other."""
    return first.plain.id < second.plain.id


@primitive("value -> truth")
def is_original(context: Context, induction: Term) -> Truth:
    """No rule of the group `copying` made the loop with this induction variable."""
    made = isinstance(induction, Name) and "copying" in induction.origin.made_by
    return not made or No(lambda: "the loop was already unrolled or peeled")
