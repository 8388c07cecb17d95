"""An encoded program: its terms, and what the encoder saw of it."""

from __future__ import annotations

from collections.abc import Callable, Set
from dataclasses import dataclass, field
from typing import Any

from eqopt.egraph.encode.blocks import Flow
from eqopt.egraph.encode.heat import Heat
from eqopt.egraph.encode.storage import Buffer, Callees
from eqopt.egraph.terms import Term, Terms, overlap
from eqopt.frontend.dialects.memref_views import has_implied_strides
from eqopt.frontend.ir.ops import Op, Value

TERMS_PER_QUESTION = 10  # which take about as long


@dataclass(frozen=True)
class Assumptions:
    """What the user has promised or asked for."""

    noalias: bool = False
    fast_math: bool = False
    compute_tolerance: float = 0.3
    vector_bytes: int = 0  # of the target; 0 if rules may make no vectors
    registers: int = 0


@dataclass
class Program:
    callees: Callees
    assumptions: Assumptions
    terms: Terms = field(default_factory=Terms)
    bodies: dict[Op, Term] = field(default_factory=dict)  # each function's Region
    seeds: list[tuple[str, tuple[Term, ...]]] = field(default_factory=list)  # rows for the relations of views.egg
    buffers: dict[Value, Buffer] = field(default_factory=dict)
    arguments: dict[Term, bool] = field(default_factory=dict)  # of functions: whether marked noalias
    flow: Flow = field(default_factory=Flow)
    allocated_with: dict[Term, tuple[Term, ...]] = field(default_factory=dict)  # the dynamic sizes of each buffer
    declared_costs: dict[str, float] = field(default_factory=dict)  # of the user's own pure ops
    declared_shaped: dict[str, Callable[[Program, Term], float | None]] = field(default_factory=dict)  # with prices
    spaces: dict[object, Any] = field(default_factory=dict)  # what analysis/structured.py remembers
    on_device: Set[Op] = frozenset()  # the functions that may not run on the host
    inlines: bool = False  # a rule may, and a private function then goes with its last call
    is_thorough: bool = False  # results are matched again even where they seldom run
    size: int = 0  # ops
    heat: Heat = field(default_factory=Heat)
    questions: int = 0  # that have been put to solvers, whether or not the answer was known
    encoded: int = 0  # terms; those with higher numbers come from rules

    def __post_init__(self) -> None:
        self.terms.index_width = self.callees.index_width

    @property
    def effort(self) -> int:
        """The work on it so far, in a measure that is the same on every run."""
        return len(self.terms.all) + TERMS_PER_QUESTION * self.questions

    def testable(self, memref: Term) -> Term | None:
        """The argument or global on which an overlap test speaks for this view of it."""
        found = overlap.whole(self.terms, memref)
        return None if found and has_implied_strides(found.type) and self.callees.overrides_strides else found
