"""`eqopt verify FILE --pass COMMAND`: checks what each pass of a pipeline makes of the last one's output."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from eqopt.audit.fuzz.shrink import anonymous_text
from eqopt.audit.hunt.examine import GENERIC_FLAG
from eqopt.audit.hunt.pipelines import stages
from eqopt.audit.hunt.tool import Command, ToolFailure
from eqopt.audit.verify import Outcome, Verdict
from eqopt.audit.verify.summary import tally, weakest
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.text.parser import parse

TOOL_SECONDS = 600


class Step(NamedTuple):
    number: int
    name: str
    modules: list[Op]  # before and after the pass
    verdicts: list[Verdict] | None  # None if it changed nothing

    def __str__(self) -> str:
        head = f"pass {self.number}, {self.name}: "
        if self.verdicts is None:
            return head + "changed nothing"
        shown = [str(each) for each in self.verdicts if each.outcome is not Outcome.PROVED]
        return "\n  ".join([head + tally(self.verdicts), *"\n".join(shown).splitlines()])

    @property
    def is_wrong(self) -> bool:
        return self.verdicts is not None and weakest(self.verdicts) is Outcome.COUNTEREXAMPLE


def steps(source: Source, text: str, compare: Callable[[Op, Op], tuple[list[Op], list[Verdict]]]) -> Iterator[Step]:
    """Ends at the first pass that is wrong. Each stage starts from the file, so no pass sees what eqopt has printed."""
    before, command = parse(source), Command.parse(text, TOOL_SECONDS)
    if GENERIC_FLAG.lstrip("-") not in (word.lstrip("-") for word in command.words):
        command = replace(command, words=(*command.words, GENERIC_FLAG))
    for number, (name, tool) in enumerate(stages(command), 1):
        try:
            after = parse(Source(f"<the output of pass {number}>", tool(source.text)))
        except ToolFailure as failure:
            said = f"\n{failure.detail.rstrip()}" if failure.detail else ""
            raise InputError(f"the command fails at pass {number}, {name}: {failure.summary}{said}") from None
        is_same = anonymous_text(before) == anonymous_text(after)
        yield (step := Step(number, name, *(([before, after], None) if is_same else compare(before, after))))
        if step.is_wrong:
            return
        before = after


def conclusion(found: list[Step]) -> str:
    if found and found[-1].is_wrong:
        return f"the program is first wrong after pass {found[-1].number}, {found[-1].name}"
    unknown = [step for step in found if step.verdicts is not None and weakest(step.verdicts) is Outcome.UNDECIDED]
    if unknown:
        return f"undecided: not all could be compared after {', '.join(f'pass {step.number}' for step in unknown)}"
    return "no pass was found wrong"
