"""One op of a rule on symbolic operands."""

from __future__ import annotations

from collections.abc import Sequence

import z3

from eqopt.audit.prove.values.narrow_floats import encode, has_one_zero, rounded, sort_of
from eqopt.audit.prove.values.symbols import Facts, Symbolic, Unmodelled
from eqopt.audit.semantics.smt.scalars import SWAPS_ZEROS
from eqopt.audit.semantics.smt.terms import Expr, Term, either, negate
from eqopt.egraph.terms import heads
from eqopt.frontend.ir.types import Type
from eqopt.frontend.semantics import meaning

# Where the sign of a zero operand shows in more than the sign of a zero result.
_SIGN_SHOWS = {"arith.divf": 1, "math.copysign": 1}


def built_in(facts: Facts, head: str, flags: int, operands: Sequence[Symbolic], type_: Type, reals: bool) -> Symbolic:
    name, properties, number = heads.split(head, flags)
    if not meaning.has_meaning(name):
        raise Unmodelled(f"Z3 has no model of {name}")
    terms, choices = [each.term for each in operands], [choice for each in operands for choice in each.choices]

    def either_zero(term: Term) -> Term:
        if not (flags & heads.FLAGS["nsz"] and z3.is_fp(term.value)) or has_one_zero(type_):
            return term
        choices.append(facts.fresh(z3.BoolSort()))
        flips = z3.And(choices[-1], z3.fpIsZero(term.value))
        return Term(z3.If(flips, z3.fpNeg(term.value), term.value), term.poison)

    if name in SWAPS_ZEROS:
        choices.append(SWAPS_ZEROS[name])
    if name in _SIGN_SHOWS:
        terms[_SIGN_SHOWS[name]] = either_zero(terms[_SIGN_SHOWS[name]])
    result_types = heads.result_types(name, operands[0].type) if name in heads.TWO_RESULTS else (type_,)
    encoded = encode(name, dict(properties), terms, [each.type for each in operands], result_types, reals)
    if not encoded.interpreted:
        facts.opaque.add(name)
    term = either_zero(encoded.results[number])
    undefined = either(encoded.undefined, *(each.undefined for each in operands))
    return Symbolic(term, type_, False, undefined, "", head, flags, tuple(operands), tuple(choices))


def folded(facts: Facts, op: Symbolic) -> Symbolic:
    """An op on constants. The rule does not apply where that is poison or undefined."""
    facts.need(negate(either(op.term.poison, op.undefined)))
    return Symbolic(Term(_strictly(op.term.value, op.choices)), op.type, is_constant=True)


def _strictly(value: Expr, choices: Sequence[Expr]) -> Expr:
    return z3.substitute(value, *[(choice, z3.BoolVal(False)) for choice in choices]) if choices else value


def unknown(facts: Facts, head: str, operands: Sequence[Symbolic], type_: Type, commutes: bool, reals: bool) -> Term:
    """A declared op with no meaning: some function of its operands, which may see and make poison."""
    facts.opaque.add(head)

    def applied(order: Sequence[Symbolic]) -> Term:
        blanks = [z3.Const("blank", each.term.value.sort()) for each in order]
        values = [z3.If(each.term.poison, blank, each.term.value) for each, blank in zip(order, blanks, strict=True)]
        inputs = [*values, *(each.term.poison for each in order)]
        sorts = [each.sort() for each in inputs]
        name = " ".join(map(str, (head, *(each.type for each in order), type_)))  # two types may share a sort
        outputs = ((name, sort_of(type_, reals)), (f"{name} is poison", z3.BoolSort()))
        value, poison = (z3.Function(label, *sorts, sort)(*inputs) for label, sort in outputs)
        return Term(rounded(value, type_), poison)

    term = applied(operands)
    if commutes:
        facts.contracts += [a == b for a, b in zip(term, applied(operands[::-1]), strict=True)]
    return term
