"""Mean trip counts.

A loop and the pieces into which a rule cuts it must add up to the same count, or the rule would seem to save work.
So divisions are taken over the reals, and an unknown bound stands for one guess wherever it appears.
"""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.egraph.terms import Name, Pure, Range, Term, linear, loops, signed
from eqopt.egraph.terms.affine_form import AffineForm
from eqopt.frontend.interfaces import meaning

Scaled = Sequence[tuple[Term, float]]

GUESSED_TRIPS = 100.0  # stands for an unknown bound, where no cost file gives another guess
_CASTS = meaning("resize")
_PRODUCTS = {"affine.mul", *linear.PRODUCTS}
_MAXIMA = {"affine.max", *meaning("pick", max)}
_EXTREMES = {"affine.min", *meaning("pick", min), *_MAXIMA}
_ROUNDINGS = {"affine.floordiv": "downward", "affine.ceildiv": "upward", "affine.mod": "remainder"} | {
    name: info.meaning[2] for name, info in meaning("divide").items()
}
_MOST_STEPS = 400  # of one estimate; after them, what is left counts as unknown
_MOST_TRIPS = 1e18


def mean_trips(range_: Range, guess: float = GUESSED_TRIPS) -> float:
    exact = loops.constant_trips(range_)
    if exact is not None:
        return min(float(exact), _MOST_TRIPS)
    lower, upper, step = range_.operands
    span = _Estimate(guess, step.plain).mean([(upper, 1.0), (lower, -1.0)], 0.0)
    return min(max(span / max(signed(step) or 1, 1), 0.5), _MOST_TRIPS)


class _Estimate:
    """A step that is not known counts as 1."""

    def __init__(self, guess: float, step: Term) -> None:
        self.guess = guess
        self.step = step
        self.steps_left = _MOST_STEPS

    def mean(self, scaled: Scaled, constant: float) -> float:
        atoms, constant = self.expand(scaled, constant)
        extreme = max((atom for atom in atoms if atom.head in _EXTREMES), key=lambda a: a.id, default=None)
        if isinstance(extreme, Pure) and self.steps_left > 0:
            factor = atoms.pop(extreme)
            pick = max if (extreme.head in _MAXIMA) == (factor > 0) else min
            return pick([self.mean([*atoms.items(), (each, factor)], constant) for each in extreme.operands])
        low = high = constant
        unknown = []
        for atom, factor in atoms.items():
            if isinstance(atom, Name) and atom.origin.interval:
                ends = [end * factor for end in atom.origin.interval]
                low, high = low + min(ends), high + max(ends)
            else:
                unknown.append(factor)
        if unknown:
            size = self.guess * (max(unknown) if max(unknown) > 0 else -min(unknown))
            return size + constant if abs(constant) < size / 2 else size
        return (max(low, 0) + high) / 2 if high > 0 else high

    def expand(self, scaled: Scaled, constant: float) -> AffineForm[Term, float]:
        atoms: dict[Term, float] = {}
        pending = list(scaled)
        while pending:
            term, outer = pending.pop()
            parts, offset = linear.subscript_parts(term)
            constant += outer * max(min(offset, _MOST_TRIPS), -_MOST_TRIPS)
            for atom, inner in parts.items():
                self.steps_left -= 1
                factor, head = outer * max(min(inner, _MOST_TRIPS), -_MOST_TRIPS), atom.head
                operands, rounding = atom.operands if isinstance(atom, Pure) else (), _ROUNDINGS.get(head)
                if self.steps_left <= 0 or abs(factor) > _MOST_TRIPS:
                    atoms[atom] = 1.0
                elif atom is self.step:
                    constant += factor
                elif head in _CASTS:
                    pending.extend((source, factor) for source in operands)
                elif rounding == "remainder" and (divisor := signed(operands[-1]) or 0) > 0:
                    constant += factor * (min(divisor, _MOST_TRIPS) - 1) / 2
                elif rounding not in (None, "remainder"):
                    dividend, by = operands
                    divisor = max(signed(by) or 1, 1)
                    pending.append((dividend, factor / divisor))
                    constant += factor * (1 if rounding == "upward" else -1) * (divisor - 1) / (2 * divisor)
                elif head in _PRODUCTS:
                    left, right = sorted(operands, key=lambda operand: operand.plain is self.step)
                    pending.append((left, factor * self.mean([(right, 1.0)], 0.0)))
                else:
                    atoms[atom] = atoms.get(atom, 0.0) + factor
        return AffineForm({atom: factor for atom, factor in atoms.items() if abs(factor) > 1e-9}, constant)
