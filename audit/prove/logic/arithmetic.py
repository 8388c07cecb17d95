"""Ops on unknown values, over the integers. What has no model here is some function of its operands."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import replace

import z3

from eqopt.audit.prove.logic.symbols import (
    FALSE,
    I1,
    INDEX,
    TRUE,
    Expr,
    Many,
    Name,
    Range,
    Unmodelled,
    Value,
    both,
    either,
    equal,
    implies,
    lifted,
    negate,
    pick,
    united,
)
from eqopt.audit.prove.logic.theory import BOOL, INT, Theory

STEEP = z3.Function("steep", INT, INT)  # a coefficient of which nothing is known, nor of products with it
MOST_INDEX = 1 << 62
ORDERS = {"eq": equal, "ne": operator.ne, "lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}


def _is_choice(term: Expr) -> bool:
    return bool(z3.is_app_of(term, z3.Z3_OP_ITE) and (z3.is_int_value(term.arg(1)) or _is_choice(term.arg(1))))


def times(left: Expr, right: Expr) -> Expr:
    """A choice among numbers is multiplied out, which keeps the product linear."""
    for choice, other in ((left, right), (right, left)):
        if _is_choice(choice) and not z3.is_int_value(other):
            return pick(choice.arg(0), times(choice.arg(1), other), times(choice.arg(2), other))
        if z3.is_app(choice) and choice.decl().eq(STEEP):
            return z3.Function("steeply", INT, INT, INT)(choice, other)
    return left * right


def floor_division(left: Expr, right: Expr) -> Expr:
    """Z3 rounds so that the remainder is not negative."""
    return pick(z3.simplify(lifted(right) > 0), lifted(left) / right, -lifted(left) / -right)


def _of_type(theory: Theory, unknown: Expr, type_: Expr) -> Expr:
    """Any number that fits. A fact that said so would burden the questions that have no use for the number."""
    return pick(either(type_ < 0, theory.fits(unknown, type_)), unknown, 0)


def wrapped(theory: Theory, term: Expr, type_: Expr, exact: Expr = FALSE) -> Expr:
    """The number where it fits the type or is `exact`, and else any of that type."""
    kept = z3.simplify(either(exact, theory.fits(term, type_)))
    if z3.is_true(kept):
        return term
    other = _of_type(theory, z3.Function("wrapped", INT, INT, INT)(term, type_), type_)
    return pick(z3.simplify(both(kept, type_ >= 0)), term, other)


def constant(theory: Theory, count: Expr, type_: Expr) -> Value:
    if isinstance(count, int) and abs(count) >= MOST_INDEX:
        raise Unmodelled("a constant is so large that an index would overflow")

    def make() -> Value:
        term = wrapped(theory, lifted(count), type_, equal(type_, INDEX))
        return Value(term, type_, indices=theory.indices_in((count, type_)))

    return theory.once(("constant", count, type_), make)


def retyped(theory: Theory, value: Value, type_: Expr) -> Value:
    """The value if it has this type, and else as a count would be at that type."""
    exact = either(equal(type_, INDEX), equal(type_, value.type))
    return theory.once(
        ("retyped", value, type_), lambda: replace(value, term=wrapped(theory, value.term, type_, exact), type=type_)
    )


def bit(theory: Theory, truth: Expr) -> Value:
    return theory.once(("bit", truth), lambda: Value(pick(lifted(truth), -1, 0), I1, indices=theory.indices_in(truth)))


def holds(value: Value) -> Expr:
    arms = value.term.children()[1:] if z3.is_app_of(value.term, z3.Z3_OP_ITE) else []
    if [arm.as_long() for arm in arms if z3.is_int_value(arm)] == [-1, 0]:
        return value.term.arg(0)
    return value.term != 0


def derived(
    theory: Theory, term: Expr, type_: Expr, parts: Sequence[Value], poison: Expr = FALSE, traps: Expr = FALSE
) -> Value:
    """The result of an op that passes poison on."""
    poison, traps = either(poison, *(part.poison for part in parts)), either(traps, *(part.traps for part in parts))
    return Value(term, type_, poison, traps, united(part.mentions for part in parts), theory.indices_in(parts))


def _normalized(theory: Theory, value: Value) -> Value:
    """The normal form of an affine expression may cancel operands, and with them their names, poison and traps."""
    fixed = theory.ordered(value.indices)

    def kept(condition: Expr, arguments: list[Expr]) -> Expr:
        return condition if z3.is_false(condition) else both(condition, theory.fresh("kept", BOOL, arguments))

    varying = fixed + [pick(occurs, name.variable, 0) for name, occurs in value.mentions.items()]
    value.poison, value.traps = kept(value.poison, varying), kept(value.traps, varying)
    value.mentions = {name: kept(occurs, fixed) for name, occurs in value.mentions.items()}
    return value


def operator_(theory: Theory, name: str, left: Value, right: Value, affine: bool) -> Value:
    """`+`, `-`, `*`, `/` or `%` on two values of one type."""

    def make() -> Value:
        a, b, type_ = (
            left.term,
            right.term,
            min(left.type, right.type, key=lambda each: each.num_args() - z3.is_int_value(each)),
        )
        exact = equal(type_, INDEX) if affine else FALSE
        if name in "/%":
            other = _of_type(theory, theory.fresh(name, INT, [a, b, type_]), type_)
            term = pick(either(exact, both(type_ > 0, a >= 0, b > 0)), a / b if name == "/" else a % b, other)
            # Only a division by -1 traps among those of `arith` by a negative number.
            traps = either(right.poison, b <= 0 if z3.is_true(exact) else both(b <= 0, either(exact, b >= -1)))
            return _normalized(theory, derived(theory, term, type_, (left, right), traps=z3.simplify(traps)))
        term = a + b if name == "+" else a - b if name == "-" else times(a, b)
        of_floats = z3.Function(f"float {name}", INT, INT, INT, INT)(a, b, type_)
        term = pick(z3.simplify(type_ >= 0), wrapped(theory, term, type_, exact), of_floats)
        result = _normalized(theory, derived(theory, term, type_, (left, right)))
        if name != "*":  # what is not in the result has cancelled, so it is in both operands
            theory.know(implies(negate(result.bad), equal(left.bad, right.bad)))
        return result

    return theory.once((name, left, right, affine), make)


def ceiling(theory: Theory, left: Value, right: Value) -> Value:
    """`affine.ceildiv`."""
    term, traps = (left.term + right.term - 1) / right.term, z3.simplify(either(right.poison, right.term <= 0))
    return _normalized(theory, derived(theory, term, INDEX, (left, right), traps=traps))


def extreme(theory: Theory, head: str, operands: Sequence[Value | Many]) -> Value:
    """A signed minimum or maximum."""
    if len(operands) == 1 and isinstance(operands[0], Value):
        return operands[0]

    def make() -> Value:
        order = operator.le if "min" in head else operator.ge
        plain = [each for each in operands if isinstance(each, Value)]
        if len(plain) < len(operands):
            scope = united(each.mentions if isinstance(each, Value) else each.item.mentions for each in operands)
            result = theory.unknown(head, INDEX, scope, theory.indices_in(operands))
            is_empty = both(*(each.length <= 0 if isinstance(each, Many) else FALSE for each in operands))
            theory.know(*(either(is_empty, fact) for fact in is_extreme(theory, result, head, operands)))
            return result
        term = plain[0].term
        for other in plain[1:]:
            term = pick(order(term, other.term), term, other.term)
        return derived(theory, term, plain[0].type, plain)

    return theory.once((head, operands), make)


def is_extreme(theory: Theory, result: Value, head: str, operands: Sequence[Value | Many]) -> list[Expr]:
    """The result bounds each operand and equals one. It is poison, traps or has a name just if one of them does.

    As one fact, this would be stated for each choice of an item from every list.
    """
    order = operator.le if "min" in head else operator.ge
    runs = [each if isinstance(each, Many) else Many(None, TRUE, each, 1) for each in operands]
    variables = [name.variable for name in result.mentions]

    for run in runs:
        theory.indices.get(run.index, []).append(lifted(0))

    def some(test: Expr, is_static: bool = False) -> Expr:
        found = []
        for run in runs:
            tested = both(run.member, test(run.item))
            if run.index is not None:
                witness = theory.fresh("witness", INT, theory.ordered(result.indices) + variables * (not is_static))
                (theory.witnesses if is_static else theory.varying).append((run.index, witness))
                tested = z3.substitute(tested, (run.index, witness))
            found.append(tested)
        return either(*found)

    facts = [some(lambda item: item.term == result.term), implies(result.bad, some(lambda item: item.bad))]
    for name, occurs in result.mentions.items():
        facts.append(implies(occurs, some(lambda item: item.mentions.get(name, FALSE), True)))  # noqa: B023
    for run in runs:
        passed = [implies(occurs, result.mentions.get(name, FALSE)) for name, occurs in run.item.mentions.items()]
        passed += [implies(run.item.poison, result.poison), implies(run.item.traps, result.traps)]
        facts.append(implies(run.member, order(result.term, run.item.term), *passed))
    return facts


def cast(theory: Theory, value: Value, type_: Expr) -> Value:
    """Between `index` and an integer type. An index fits 64 bits, since index arithmetic does not overflow."""
    if value.type.eq(type_):
        return value

    def make() -> Value:
        exact = either(equal(value.type, type_), both(theory.width(value.type) <= theory.width(type_), type_ >= 0))
        return derived(theory, wrapped(theory, value.term, type_, exact), type_, (value,))

    return theory.once(("cast", value, type_), make)


def op(theory: Theory, head: str, flags: int, operands: Sequence[Value], type_: Expr) -> Value:
    def make() -> Value:
        terms, name = [each.term for each in operands], head.partition(".")[2]
        arguments = [*terms, *(each.type for each in operands)]
        other = z3.Function(f"{head} {flags}", *[INT] * len(arguments), INT)(*arguments)
        if head.startswith("arith.cmpi<"):
            predicate = head[len("arith.cmpi<") : -1]
            test = ORDERS[predicate[-2:]](*terms)
            if predicate[0] == "u":  # a negative number is the greater
                test = pick((terms[0] < 0) == (terms[1] < 0), test, ORDERS[predicate[-2:]](*terms[::-1]))
            return derived(theory, pick(operands[0].type >= 0, pick(test, -1, 0), other), type_, operands)
        if head == "arith.select":
            chosen, (condition, then, otherwise) = holds(operands[0]), operands
            result = derived(
                theory, pick(equal(condition.type, I1), pick(chosen, then.term, otherwise.term), other), type_, operands
            )
            arm = pick(equal(condition.type, I1), pick(chosen, then.poison, otherwise.poison), result.poison)
            result.poison = either(condition.poison, arm)
            return result
        if name in ("andi", "ori", "xori") and not flags and type_.eq(I1):
            combined = {"andi": both, "ori": either, "xori": z3.Xor}[name](*map(holds, operands))
            return derived(theory, pick(combined, -1, 0), I1, operands)
        poison, traps = (
            z3.Function(f"{head} {flags} {word}", *[INT] * len(arguments), BOOL) for word in ("is poison", "traps")
        )
        theory.ignored[f"the prover has no model of {head} in a rule on statements"] = None
        by_poison = both(either(*(each.poison for each in operands)), theory.static("may trap", BOOL, head))
        return derived(theory, other, type_, operands, poison(*arguments), either(traps(*arguments), by_poison))

    return theory.once((head, flags, operands, type_), make)


def merge(theory: Theory, condition: Expr, then: Value, otherwise: Value) -> Value:
    """One of two terms, as the optimizer decides."""

    def make() -> Value:
        names = {**then.mentions, **otherwise.mentions}
        mentions = {n: pick(condition, then.mentions.get(n, FALSE), otherwise.mentions.get(n, FALSE)) for n in names}
        pairs = zip(*[(each.term, each.type, each.poison, each.traps) for each in (then, otherwise)], strict=True)
        term, type_, poison, traps = (pick(condition, *pair) for pair in pairs)
        return Value(term, type_, poison, traps, mentions, theory.indices_in((condition, then, otherwise)))

    return then if then is otherwise else theory.once(("merge", condition, then, otherwise), make)


def substituted(theory: Theory, value: Value, values: dict[Name, Value]) -> Value:
    """With values in place of induction variables."""
    if any(name.domain is None for name in values):
        raise Unmodelled("only induction variables can be substituted in a value")
    values = {name: new for name, new in values.items() if name in value.mentions}
    if not values:
        return value

    def make() -> Value:
        pairs = [(name.variable, new.term) for name, new in values.items()]
        term, poison, traps = (z3.substitute(each, *pairs) for each in (value.term, value.poison, value.traps))
        used = [(value.mentions[name], new) for name, new in values.items()]
        # What the term makes of a poison operand is not known.
        spoilt = either(*(both(occurs, new.bad) for occurs, new in used))
        kept = {name: occurs for name, occurs in value.mentions.items() if name not in values}
        brought = [{name: both(occurs, inner) for name, inner in new.mentions.items()} for occurs, new in used]
        indices = theory.indices_in((value, *values.values()))
        made = Value(term, value.type, either(poison, spoilt), either(traps, spoilt), united([kept, *brought]), indices)
        return _normalized(theory, made)

    return theory.once(("substituted", value, tuple(values.items())), make)


def trips(range_: Range) -> Expr:
    """Of a loop that counts as `is_regular` says; not above zero if it is empty."""
    lower, upper, step = (bound.term for bound in range_.bounds)
    return (upper - lower + step - 1) / step


def is_defined(range_: Range) -> Expr:
    """Entering the loop is no undefined behaviour."""
    step = range_.step.term
    return both(
        negate(either(*(bound.bad for bound in range_.bounds))), either(step > 0, both(range_.unsigned, step != 0))
    )


def is_regular(theory: Theory, range_: Range) -> Expr:
    """The loop counts as one over the integers does."""
    lower, upper, step = (bound.term for bound in range_.bounds)
    type_ = range_.lower.type
    as_signed = either(
        negate(range_.unsigned), lower == upper, both(lower >= 0, upper >= 0, either(step >= 0, lower >= upper))
    )
    half = theory.half(type_)
    ends = either(lower >= upper, step <= 1, upper - 1 + step < half, lower + trips(range_) * step < half)
    return both(as_signed, either(equal(type_, INDEX), ends))


def _parameters(range_: Range) -> list[Expr]:
    return [*(bound.term for bound in range_.bounds), range_.lower.type, pick(range_.unsigned, 1, 0)]


def irregular_value(range_: Range, number: Expr) -> Expr:
    """The induction variable of a loop that may wrap, in the iteration with this number."""
    return z3.Function("induction", *[INT] * 7)(*_parameters(range_), number)


def irregular_trips(theory: Theory, range_: Range) -> Expr:
    """Of a loop that may wrap. If it never ends, this is any number of iterations that one cares to look at."""
    count, (lower, upper, _) = z3.Function("trips", *[INT] * 6)(*_parameters(range_)), range_.bounds
    below = pick(
        both(range_.unsigned, (lower.term < 0) != (upper.term < 0)), lower.term > upper.term, lower.term < upper.term
    )
    theory.once(("trips", range_), lambda: theory.know((count > 0) == below))
    return count
