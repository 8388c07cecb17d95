"""Carried values that only accumulate."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

from eqopt.egraph.constants import literal
from eqopt.egraph.describe import describe
from eqopt.egraph.heads import FLAGS
from eqopt.egraph.terms import Term, mentioned
from eqopt.frontend.types import BF16, F16, F32, F64, bit_width, element_of
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, Values, function

IDENTITIES = {
    "arith.addi": "0", "arith.muli": "1", "arith.andi": "-1", "arith.ori": "0", "arith.xori": "0",
    "arith.minui": "-1", "arith.maxui": "0", "arith.minsi": "greatest", "arith.maxsi": "least",
    "arith.addf": "-0.0", "arith.mulf": "1.0", "arith.minimumf": "inf", "arith.maximumf": "-inf",
    "arith.minnumf": "nan", "arith.maxnumf": "nan",
}  # fmt: skip
ROUNDING = ("arith.addf", "arith.mulf")


class Chain(NamedTuple):
    """`ops` lead from the yielded value down to the accumulator, each through the operand in `via`."""

    head: str
    ops: list[Term]
    via: list[int]


def _chain(accumulator: Term, yielded: Term) -> Chain | None:
    term = yielded.plain
    chain = Chain(term.head, [], [])
    if chain.head not in IDENTITIES or (chain.head[-1] == "f" and element_of(term.type) not in (F16, BF16, F32, F64)):
        return None
    while term is not accumulator:
        side = next((side for side, kid in enumerate(term.kids) if mentioned(kid, [accumulator])), None)
        if term.head != chain.head or side is None:
            return None
        chain.ops.append(term)
        chain.via.append(side)
        term = term.kids[side].plain
    return chain


def _chains(carried: Values, yields: Values) -> list[Chain | None]:
    if len(carried) != len(yields):
        raise NoAnswer("the lists differ in length")
    return [_chain(accumulator, yielded) for accumulator, yielded in zip(carried, yields, strict=True)]


@function("list list -> list")
def accumulators(context: Context, carried: Values, yields: Values) -> Values:
    """The carried values whose next value is made from them by one associative, commutative op."""
    return tuple(name for name, chain in zip(carried, _chains(carried, yields), strict=True) if chain)


@function("list list code -> truth")
def only_accumulate(context: Context, carried: Values, yields: Values, body: Term) -> Truth:
    """No accumulator has any other use in the loop."""
    chains = _chains(carried, yields)
    users = [body]
    for chain, yielded in zip(chains, yields, strict=True):
        users += [op.kids[1 - side] for op, side in zip(chain.ops, chain.via, strict=True)] if chain else [yielded]
    used = mentioned(context.terms.list(users), accumulators(context, carried, yields))
    return used is None or No(lambda: f"{describe(used)} has another use in the loop")


@function("list list -> truth")
def may_regroup(context: Context, carried: Values, yields: Values) -> Truth:
    """Each float sum or product among the accumulators has `reassoc`."""
    ops = [op for chain in _chains(carried, yields) if chain and chain.head in ROUNDING for op in chain.ops]
    strict = next((op for op in ops if not op.flags & FLAGS["reassoc"]), None)
    return strict is None or context.program.assumptions.fast_math or No(lambda: f"{describe(strict)} lacks reassoc")


@function("list list list -> list")
def identities(context: Context, carried: Values, yields: Values, inits: Values) -> Values:
    """The inits, with each accumulator's replaced by the identity of its op."""
    result = []
    for chain, init in zip(_chains(carried, yields), inits, strict=True):
        identity: Term | None = init
        if chain:
            half, text = 1 << ((bit_width(init.type) or 1) - 1), IDENTITIES[chain.head]
            identity = literal(context.terms, str({"greatest": half - 1, "least": half}.get(text, text)), init.type)
        if identity is None:
            raise NoAnswer(f"{init.type} has no constants")
        result.append(identity)
    return tuple(result)


@function("list list -> list")
def unflagged(context: Context, carried: Values, yields: Values) -> Values:
    """The yields with no flag but `reassoc` on the way to an accumulator: a partial result may overflow, or be inf."""
    result = []
    for chain, accumulator, yielded in zip(_chains(carried, yields), carried, yields, strict=True):
        value = accumulator if chain else yielded
        for op, side in reversed(list(zip(chain.ops, chain.via, strict=True))) if chain else ():
            operands = (op.kids[0], value) if side else (value, op.kids[1])
            value = context.terms.op(op.head, op.type, *operands, flags=op.flags & FLAGS["reassoc"])
        result.append(value)
    return tuple(result)


@function("list list list -> list")
def merged(context: Context, carried: Values, yields: Values, partials: Values) -> Values:
    """Several values for each carried one, combined by its op. Where it is no accumulator, the last is taken."""
    result = []
    for number, chain in enumerate(_chains(carried, yields)):
        values = partials[number :: len(carried)]
        if chain is None:
            result.append(values[-1])
            continue
        head, flags = chain.head, chain.ops[0].flags & FLAGS["reassoc"]
        result.append(reduce(lambda a, b: context.terms.op(head, a.type, a, b, flags=flags), values))
    return tuple(result)
