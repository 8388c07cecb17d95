"""Whether one behaviour refines another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.interpreter import Behaviour, Ending
from eqopt.audit.semantics.interpreter.behaviour import Seen
from eqopt.audit.semantics.layout import poison_of, scalar_of
from eqopt.audit.semantics.memrefs import subscripts_at
from eqopt.audit.verify.wording import counted, name_of, show, show_event, show_seen, show_shape
from eqopt.frontend.ir.types import FloatType, Type
from eqopt.frontend.semantics.meaning import POISON
from eqopt.frontend.semantics.meaning.floating import decoder


class Difference(NamedTuple):
    kind: str  # "value", "poison", "undefined", "ending", "trace", "memref", "shape", "race" or "write"
    where: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.where}:\n  before: {self.before}\n  after:  {self.after}"


@dataclass(frozen=True)
class Comparison:
    signless: bool = False  # 0.0 and -0.0 are alike
    trusts_poison: bool = True  # False if AFTER's poison may stand for a result that is free to vary

    def first(self, before: Behaviour, after: Behaviour) -> Difference | None:
        """BEFORE must be defined."""
        return next(self._differences(before, after), None)

    def _differences(self, before: Behaviour, after: Behaviour) -> Iterator[Difference]:
        if after.ending is Ending.UNDEFINED:
            if self.trusts_poison:
                yield Difference("undefined", "the run", before.ending.value, f"{after.ending.value}: {after.reason}")
            return
        for k, (old, new) in enumerate(zip_longest(before.trace, after.trace)):
            if old is None or new is None or old.label != new.label:
                texts = [show_event(event) if event else "nothing more" for event in (old, new)]
                other = " with other types or attributes" * (texts[0] == texts[1])
                yield Difference("trace", f"event {k} of the trace", texts[0], texts[1] + other)
            else:
                yield from self._all(old.seen, new.seen, f", at event {k} of the trace ({name_of(old)})")
        if before.ending is not after.ending:
            yield Difference("ending", "the run", before.ending.value, after.ending.value)
        yield from self._all(before.results + before.memory, after.results + after.memory, "")
        # Buffers that the programs allocate cannot be matched up, so there any race of BEFORE excuses one of AFTER.
        for name in sorted(after.races - before.races - ({None} if before.races else set()), key=str):
            where = name if name and name.startswith("@") else "a buffer"
            yield Difference("race", "a parallel loop", "has no such race", f"has iterations that race on {where}")
        for label in sorted(after.written - before.written):
            yield Difference("write", label, "does not write to it, so it may be read-only", "writes to it")

    def _all(self, olds: list[Seen], news: list[Seen], when: str) -> Iterator[Difference]:
        by_label = {seen.label: seen for seen in news}
        for old in olds:
            new = by_label.get(old.label)
            if new is None or old.contents is None or old == new:  # what BEFORE freed, AFTER may leak
                continue
            # A new buffer may stand in for a constant one, which the caller can only read.
            moved = old.place != new.place and not (old.place is None and isinstance(new.place, int))
            if new.contents is None or old.sizes != new.sizes or moved:
                other = ", in other memory" if new.contents is not None and moved else ""
                if old.is_tensor:
                    yield Difference("shape", old.label + when, show_shape(old), show_shape(new))
                else:
                    yield Difference("memref", old.label + when, show_seen(old), show_seen(new) + other)
                continue
            if new.alignment % old.alignment:
                texts = (f"aligned to {counted(seen.alignment, 'byte')}" for seen in (old, new))
                yield Difference("memref", old.label + when, *texts)
            for k, (a, b) in enumerate(zip(old.contents, new.contents, strict=True)):
                if a != b and not self._refines(a, b, old.type):
                    point = subscripts_at(k, old.sizes or ())
                    where = f"{old.label}{f', element {point}' if point else ''}{when}"
                    yield Difference("poison" if b is POISON else "value", where, show(a, old.type), show(b, old.type))
            for k, a in old.around.items():
                if a != (b := new.around.get(k, poison_of(old.type))) and not self._refines(a, b, old.type):
                    where = f"{old.label}, the element of its allocation at {k:+} from its start{when}"
                    yield Difference("poison" if b is POISON else "value", where, show(a, old.type), show(b, old.type))

    def _refines(self, a: Datum, b: Datum, type_: Type) -> bool:
        if isinstance(a, tuple):
            return all(self._refines(x, y, scalar_of(type_)) for x, y in zip(a, b, strict=True))
        if a is POISON or b is POISON:
            return a is POISON or not self.trusts_poison
        if a == b or not isinstance(type_, FloatType):
            return bool(a == b)
        x, y = decoder(type_)(a), decoder(type_)(b)
        return bool((x != x and y != y) or (self.signless and x == y))
