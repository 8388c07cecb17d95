"""Cache misses of a loop nest, from the memory that each of its loops touches.

If what one iteration touches fits in a cache, the loop misses each line that it touches once. If not, nothing
survives from one iteration to the next, and each misses as often as it would alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from eqopt.egraph.terms import For, Term, linear, signed
from eqopt.extract.costs.locations import Family, Location, clamp
from eqopt.extract.costs.machine import Machine

USABLE = 0.75  # the share of a cache that a loop can count on

Varies = Callable[[Term], bool]  # whether a value changes from one iteration to the next
Sweep = tuple[int, float]  # a stride in bytes, and how many times it is taken


class Footprint(NamedTuple):
    """The part of a buffer that some code touches: a few locations, swept along by its loops."""

    family: Family
    slopes: frozenset[tuple[Term, int]]  # how it moves with the loops further out
    sweeps: tuple[Sweep, ...]
    lines: float
    room: float  # the bytes of cache that it needs
    scattered: bool  # the innermost loop leaves each line at once


class Traffic(NamedTuple):
    footprints: tuple[Footprint, ...]
    misses: tuple[float, ...]  # by cache


class Caches:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def cycles(self, traffic: Traffic) -> float:
        return sum([count * cache.miss for count, cache in zip(traffic.misses, self.machine.caches, strict=True)])

    def loop(
        self, loop: For, trips: float, locations: Iterable[Location], inner: Sequence[Traffic], varies: Varies
    ) -> Traffic:
        """`locations` are those of the body's own statements, and `inner` the traffic of its loops."""
        families: dict[Family, list[tuple[int, ...]]] = {}
        for family, offsets in locations:
            families.setdefault(family, []).append(offsets)
        own = [self._around(family, offsets) for family, offsets in families.items()]
        once = _distinct([*own, *[footprint for each in inner for footprint in each.footprints]])
        innermost = {id(footprint) for footprint in own}
        whole = _distinct([self._swept(each, loop, trips, varies, id(each) in innermost) for each in once])
        room = sum([footprint.room for footprint in once])
        wandering = [each for each in once if any(varies(x) for x, _ in each.slopes if x is not loop.induction)]
        misses = []
        for level, cache in enumerate(self.machine.caches):
            fits = cache.bytes * USABLE
            count = self._cold(whole, fits)
            # Nothing is known of when such accesses come back to a line, as after a division of the counter.
            count = max(count, trips * self._cold([each for each in wandering if each.family.total > fits], fits))
            if room > fits:
                again = trips * (self._cold(own, fits) + sum([each.misses[level] for each in inner]))
                # Some lines survive in a cache that is only a little too small.
                count += max(again - count, 0.0) * min(room / fits - 1, 1.0)
            misses.append(count)
        return Traffic(whole, tuple(misses))

    def _cold(self, footprints: Iterable[Footprint], fits: float) -> float:
        """A buffer much smaller than the cache is taken to be there already."""
        dearer = self.machine.scattered
        return sum([p.lines * (dearer if p.scattered else 1) for p in footprints if 2 * p.family.total > fits])

    def _around(self, family: Family, offsets: list[tuple[int, ...]]) -> Footprint:
        """Several offsets along an axis count as an evenly spaced run."""
        sweeps = []
        for pitch, column in zip(family.pitches, zip(*offsets, strict=True), strict=False):
            if (count := len(set(column))) > 1:
                sweeps.append((abs(pitch) * (max(column) - min(column)) // (count - 1), float(count)))
        return self._footprint(family, frozenset(family.slopes.items()), tuple(sweeps), False)

    def _swept(self, footprint: Footprint, loop: For, trips: float, varies: Varies, innermost: bool) -> Footprint:
        slopes = dict(footprint.slopes)
        slope = slopes.pop(loop.induction, 0)
        stride = abs(slope) * abs(signed(loop.range.step) or 1)
        wandering = [atom for atom in slopes if varies(atom)]
        if wandering or varies(footprint.family.memref):
            stride = max(stride, 3 * int(self.machine.line), *[abs(slopes.pop(atom)) for atom in wandering])
        if not stride:
            return footprint
        # A tile starts where the loop around it says.
        for atom, factor in linear.subscript_parts(loop.range.lower).coefficients.items() if slope else ():
            slopes[atom] = clamp(slopes.get(atom, 0) + slope * factor)
        scattered = stride > max(self.machine.line, footprint.family.size) if innermost else footprint.scattered
        sweeps = (*footprint.sweeps, (clamp(stride), trips))
        return self._footprint(footprint.family, frozenset(slopes.items()), sweeps, scattered)

    def _footprint(
        self, family: Family, slopes: frozenset[tuple[Term, int]], sweeps: tuple[Sweep, ...], scattered: bool
    ) -> Footprint:
        line = self.machine.line
        run = extent = float(family.size)  # bytes in one piece, and from the first byte to the last
        runs, crowding = 1.0, 1.0
        for stride, count in sorted(sweeps):
            count = max(count, 1.0)
            if runs == 1 and stride <= max(run, line):
                run = extent = min(run + stride * (count - 1), family.total)
            elif stride < extent:
                runs *= 1 + stride * (count - 1) / extent
                extent += stride * (count - 1)
            else:
                if runs == 1:
                    crowding = max(math.gcd(stride, int(self.machine.way)) / max(run, line), 1.0)
                runs, extent = runs * count, stride * count
            runs = min(runs, family.total)
        lines = min(runs * (1 + (run - family.size) / line), 1 + family.total / line)
        return Footprint(family, slopes, sweeps, lines, lines * line * crowding, scattered)


def _distinct(footprints: Iterable[Footprint]) -> tuple[Footprint, ...]:
    """Footprints of one buffer that move together are taken to overlap, and the largest stands for all."""
    found: dict[tuple[object, ...], Footprint] = {}
    for footprint in footprints:
        key = footprint.family.storage, footprint.slopes
        if key not in found or footprint.lines > found[key].lines:
            found[key] = footprint
    return tuple(found.values())
