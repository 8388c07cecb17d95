"""Makes a failing module small. It works on the IR, so it serves any program that eqopt can read."""

from __future__ import annotations

import itertools
import math
import re
import time
from collections.abc import Callable

from eqopt.audit.fuzz.shrink import blocks, details, structure, tensors
from eqopt.audit.fuzz.shrink.draft import Draft, Edit, blocks_of
from eqopt.audit.semantics.scope import has_body, is_private
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.semantics.verifier import verify
from eqopt.frontend.text.printer import print_module

# Those that remove most come first, since every attempt costs a run of the test.
EDITS: tuple[Edit, ...] = (
    structure.sweep,
    structure.delete_runs,
    structure.drop_results,
    blocks.take_one_edge,
    structure.delete_statement,
    structure.unwrap,
    structure.drop_carried,
    structure.delete_value,
    tensors.drop_operand,
    blocks.absorb_successor,
    blocks.drop_block_argument,
    details.constant_bounds,
    details.plainer_properties,
    details.smaller_buffers,
    tensors.smaller_tensors,
)


def shrink(module: Op, still_fails: Callable[[Op], bool], deadline: float = math.inf) -> Op:
    """A module on which `still_fails` holds and no single edit helps, or the best so far at the deadline.

    `module` must fail, and is not changed. `still_fails` sees only valid modules, which keep a public function
    if `module` has one, and must not change them. `deadline` is a reading of `time.monotonic()`.
    """
    search = _Search(module, still_fails, deadline)
    while True:
        before = search.best
        for edit in EDITS:
            search.apply_everywhere(edit)
        if search.best is before:
            return search.best


def anonymous_text(module: Op) -> str:
    """The module's text without its names and locations, so that equal programs give equal texts."""
    copy = module.clone()
    for op in copy.walk():
        op.location = None
        values = list(op.results)
        for block in blocks_of(op):
            block.name = None
            values += block.arguments
        for value in values:
            value.name = value.location = None
    return print_module(copy)


class _Search:
    def __init__(self, module: Op, still_fails: Callable[[Op], bool], deadline: float) -> None:
        self.best = module
        self._draft = Draft(module)
        self._weight = _weight(module, anonymous_text(module))
        self._still_fails = still_fails
        self._deadline = deadline
        self._tried: set[int] = set()

    def apply_everywhere(self, edit: Edit) -> None:
        """From the last op to the first: uses go before definitions, and the positions still to come hardly move."""
        for position in reversed(range(len(self._draft.ops))):
            if self._apply(edit, position):
                self._apply(structure.sweep, 0)

    def _apply(self, edit: Edit, position: int) -> bool:
        """Takes the edit's variants at one op for as long as they help."""
        start, variant = self.best, 0
        while position < len(self._draft.ops) and time.monotonic() < self._deadline:
            if _variant(edit, self._draft, position, variant) is None:
                break
            draft = Draft(self.best.clone())
            change = _variant(edit, draft, position, variant)
            assert change is not None
            change()
            if not self._accept(draft.module):
                variant += 1
        return self.best is not start

    def _accept(self, candidate: Op) -> bool:
        if _has_entry(self.best) and not _has_entry(candidate):
            return False
        try:
            verify(candidate)
        except InputError:
            return False
        text = anonymous_text(candidate)
        weight = _weight(candidate, text)
        if weight >= self._weight or hash(text) in self._tried:
            return False
        self._tried.add(hash(text))
        if not self._still_fails(candidate):
            return False
        self.best, self._draft, self._weight = candidate, Draft(candidate), weight
        return True


def _has_entry(module: Op) -> bool:
    return any(has_body(op) and not is_private(op) for op in module.walk())


def _variant(edit: Edit, draft: Draft, position: int, number: int) -> Callable[[], None] | None:
    return next(itertools.islice(edit(draft, draft.ops[position]), number, None), None)


def _weight(module: Op, text: str) -> tuple[int, ...]:
    """Falls with every step that is taken, so the search ends."""
    ops = [op for op in module.walk() if op.name != "arith.constant"]
    links = sum(len(op.operands) + len(op.successors) for op in ops)
    numbers = sum(map(int, re.findall(r"\d{1,20}", re.sub(r"[%#^]\w+", "", text))))
    return len(ops), links, numbers, len(text)
