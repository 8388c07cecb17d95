"""Random MLIR programs, in themed families.

A program is small, has one public function `@test`, and is defined on most inputs. Most are a textbook shape for some
rewrite, or one perturbation away from it, since that is where a missing guard shows.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import TYPE_CHECKING

from eqopt.audit.fuzz.generate import (
    arithmetic,
    blends,
    cfg,
    control,
    fusion,
    loops,
    matmuls,
    memory,
    ranges,
    reductions,
    solvers,
    tensors,
    tiles,
    vectors,
    views,
)
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.frontend.errors import InputError

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

FAMILIES: dict[str, Callable[[Builder], None]] = {
    "siblings": fusion.siblings,
    "pipelines": fusion.pipelines,
    "nests": loops.nests,
    "carried": loops.carried,
    "loops": loops.single,
    "reductions": reductions.reductions,
    "solvers": solvers.solvers,
    "tiles": tiles.tiles,
    "memory": memory.straight_line,
    "cells": memory.fixed_locations,
    "tables": memory.tables,
    "views": views.chains,
    "calls": memory.calls,
    "branches": control.branches,
    "regions": control.regions,
    "cfg": cfg.graphs,
    "arithmetic": arithmetic.expressions,
    "mixed": control.mixed,
    "blends": blends.blends,
    "generics": tensors.generics,
    "products": tensors.products,
    "slices": tensors.slices,
    "flows": tensors.flows,
    "buffers": tensors.buffers,
    "lanes": vectors.lanes,
    "transfers": vectors.transfers,
    "ranges": ranges.bounded,
    "parallels": fusion.parallels,
    "matmuls": matmuls.matmuls,
}


def program(family: str, seed: int = 0, number: int = 0) -> str:
    """One program of a family. It depends on these three arguments alone."""
    return _build(family, Random(f"{family} {seed} {number}"))


def labelled(families: Iterable[str] | None = None, seed: int = 0) -> Iterator[tuple[str, int, str]]:
    """Programs without end, from each family in turn, as (family, number, text)."""
    names = known(families)
    return ((name, number, program(name, seed, number)) for number in itertools.count() for name in names)


def programs(families: Iterable[str] | None = None, seed: int = 0) -> Iterator[str]:
    """Programs without end, from each family in turn. All families by default."""
    return (text for _, _, text in labelled(families, seed))


def strategy(families: Iterable[str] | None = None) -> SearchStrategy[str]:
    """The same programs for `@given`. Hypothesis makes every choice, so it can replay and shrink them."""
    from hypothesis import strategies

    return strategies.builds(
        _build, strategies.sampled_from(known(families)), strategies.randoms(use_true_random=False)
    )


def _build(family: str, random: Random) -> str:
    builder = Builder(random)
    FAMILIES[family](builder)
    return builder.text()


def known(families: Iterable[str] | None) -> list[str]:
    """These names, or else all. Raises InputError if one is no family's."""
    names = list(families or FAMILIES)
    for name in names:
        if name not in FAMILIES:
            raise InputError(f"no family of programs is called '{name}'; there are {', '.join(FAMILIES)}")
    return names
