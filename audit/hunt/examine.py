"""Tries a tool on one program, and shrinks what goes wrong. This is what the worker processes run."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from random import Random
from typing import Any, TypeGuard

from eqopt.audit.fuzz.mutate import mutate
from eqopt.audit.fuzz.shrink import anonymous_text, shrink
from eqopt.audit.hunt.tool import Kind, ToolFailure, generalized
from eqopt.audit.hunt.traits import traits
from eqopt.audit.verify import Counterexample, Outcome, VerifyOptions, runnable, verify
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.interfaces import LINALG
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.semantics.structured import has_default_region
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module

# Maps MLIR text to MLIR text, or raises ToolFailure. It is sent to other processes, so it must pickle.
Tool = Callable[[str], str]

# These two need not show in a native run, so they are kept apart from wrong results.
SYMPTOMS = {"poison": "poison in place of a value", "undefined": "new undefined behaviour"}

GENERIC_FLAG = "--mlir-print-op-generic"
QUICK_TESTS = 30
PLAIN_PROGRAM = "func.func @test() {\n  return\n}\n"


@dataclass(frozen=True)
class Case:
    """A program to try. Cases with one `origin`, such as a family, tend to meet the same faults."""

    name: str
    origin: str
    text: str
    file: str | None = None  # of which it is one part
    mutations: tuple[int, ...] = ()  # the seeds of those that are made to the text first


@dataclass(frozen=True)
class Finding:
    case: Case
    kind: Kind
    summary: str
    evidence: str  # the counterexample, or what the tool said
    input: str
    traits: frozenset[str]
    output: str | None = None
    runnable: tuple[str, str] | None = field(default=None, repr=False)  # the input and the output, each with a @main
    needs_aliasing: bool = False
    shrunk: bool = False


class Ending(StrEnum):
    """How a case ends when the tool is not at fault."""

    UNCHANGED = "unchanged"
    AGREED = "agreed"
    UNDECIDED = "undecided"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Cleared:
    ending: Ending
    reason: str = ""


def as_data(result: Finding | Cleared) -> dict[str, Any]:
    """For a journal."""
    data = asdict(result)
    return data if isinstance(result, Cleared) else data | {"case": None, "traits": sorted(result.traits)}


def from_data(case: Case, data: dict[str, Any]) -> Finding | Cleared:
    if "ending" in data:
        return Cleared(Ending(data["ending"]), data["reason"])
    found = Finding(**data)
    runnable = found.runnable and (found.runnable[0], found.runnable[1])
    return replace(found, case=case, kind=Kind(found.kind), traits=frozenset(found.traits), runnable=runnable)


@dataclass(frozen=True)
class Examiner:
    tool: Tool
    options: VerifyOptions
    prepare: Tool | None = None  # brings each program into the form that the tool takes

    def check_tool(self) -> None:
        """A command that cannot pass on the plainest program is mistyped, which is no fault of the tool."""
        try:
            output = self.tool(PLAIN_PROGRAM)
        except ToolFailure as failure:
            said = f"\n{failure.detail.rstrip()}" if failure.detail else ""
            raise InputError(f"the command fails even on an empty function: {failure.summary}{said}") from None
        if not output.strip():
            raise InputError("the command prints nothing; it must print the new module to standard output")

    def examine(self, case: Case) -> Finding | Cleared:
        try:
            module = parse(Source(case.file or case.name, case.text))
        except InputError as error:
            return Cleared(Ending.UNREADABLE, str(error))
        for seed in case.mutations:
            mutant = mutate(module, Random(seed))
            module = mutant if all(map(_is_as_named, mutant.walk())) else module
        text = print_module(module) if case.mutations else case.text
        if self.prepare is not None:
            try:
                module = parse(Source(case.name, text := self.prepare(text)))
            except (ToolFailure, InputError) as error:
                why = error.summary if isinstance(error, ToolFailure) else generalized(error.message)
                return Cleared(Ending.UNDECIDED, f"it could not be prepared: {why}")
        return self._judge(case, module, text)

    def reduce(self, finding: Finding, seconds: float) -> Finding:
        """The same fault on as small a program as can be found in that time."""
        deadline = time.monotonic() + seconds
        best, original = finding, parse(Source(finding.case.name, finding.input))

        def alike(result: Finding | Cleared) -> TypeGuard[Finding]:
            return isinstance(result, Finding) and _identity(result) == _identity(finding)

        # Most candidates pass, at the price of a full search each. A short one will do if it finds the original fault.
        quick = replace(self, options=replace(self.options, tests=QUICK_TESTS, solver=False))
        suffices = finding.kind is not Kind.MISCOMPILE or alike(quick._judge(finding.case, original, finding.input))
        examiner = quick if suffices else self

        def still_fails(module: Op) -> bool:
            nonlocal best
            result = examiner._judge(finding.case, module, print_module(module))
            if alike(result):
                best = result
            return best is result

        shrink(original, still_fails, deadline)
        return replace(best, shrunk=True)

    def _judge(self, case: Case, before: Op, text: str) -> Finding | Cleared:
        try:
            output = self.tool(text)
        except ToolFailure as failure:
            return Finding(case, failure.kind, failure.summary, failure.detail, text, traits(before))
        try:
            after = parse(Source("output.mlir", output))
        except InputError as error:
            if GENERIC_FLAG in error.message:  # the limit is eqopt's, and the output may well be valid
                return Cleared(
                    Ending.UNDECIDED, f"the output has unknown custom syntax; add {GENERIC_FLAG} to the command"
                )
            summary = f"eqopt does not accept the output: {generalized(error.message)}"
            return Finding(case, Kind.INVALID, summary, str(error), text, traits(before), output)
        if anonymous_text(before) == anonymous_text(after):
            return Cleared(Ending.UNCHANGED)
        try:
            verdicts = verify(before, after, self.options)
        except InputError as error:
            return Cleared(Ending.UNDECIDED, error.message)
        except Exception as error:  # one odd program must not end a long hunt
            return Cleared(Ending.UNDECIDED, f"a fault in eqopt, on {case.name}: {type(error).__name__}: {error}")
        for verdict in verdicts:
            if found := verdict.counterexample:
                summary = SYMPTOMS.get(found.difference.kind, "wrong result")
                finding = Finding(case, Kind.MISCOMPILE, summary, str(verdict), text, traits(before), output)
                return replace(finding, runnable=_runnable(before, after, found), needs_aliasing=found.needs_aliasing)
        undecided = [verdict.reason for verdict in verdicts if verdict.outcome is Outcome.UNDECIDED]
        if undecided or not verdicts:
            return Cleared(Ending.UNDECIDED, generalized(undecided[0]) if undecided else "no function has a body")
        return Cleared(Ending.AGREED)


def _is_as_named(op: Op) -> bool:
    """A named structured op with another body is valid in generic form, but no tool is written for one."""
    is_named = op.name in LINALG and op.name not in ("linalg.generic", "linalg.map", "linalg.reduce")
    return not is_named or has_default_region(op)


def _runnable(before: Op, after: Op, counterexample: Counterexample) -> tuple[str, str] | None:
    try:
        return runnable(before, counterexample), runnable(after, counterexample)
    except InputError:  # an argument, such as a tensor, that @main cannot make
        return None


def _identity(finding: Finding) -> tuple[object, ...]:
    """What shrinking keeps, lest it slide from one fault to another."""
    return finding.kind, finding.summary, finding.needs_aliasing
