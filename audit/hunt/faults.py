"""Groups like findings, and keeps a reproducer for each group on disk."""

from __future__ import annotations

import contextlib
import hashlib
from dataclasses import dataclass
from pathlib import Path

from eqopt.audit.hunt.examine import Finding
from eqopt.audit.hunt.tool import Kind
from eqopt.audit.hunt.traits import telling
from eqopt.frontend import files
from eqopt.frontend.errors import InputError

# Shrinking costs as much as a hundred new programs. Once one origin has led to a fault this often, its further
# findings that contain that fault's traits are counted to it unshrunk.
SHRUNK_PER_ORIGIN = 2

FILES = ("input.mlir", "output.mlir", "input.main.mlir", "output.main.mlir", "fault.txt")


@dataclass(eq=False)
class Fault:
    """Findings that seem to have one cause. `finding` is the smallest."""

    finding: Finding
    seconds: float  # into the hunt, when the first was found
    origins: list[str]  # of the findings that were shrunk
    count: int = 1
    folder: Path | None = None


class Faults:
    """Every change is on disk at once, so that nothing is lost however the hunt ends."""

    def __init__(self, folder: Path | None, command: str) -> None:
        self.all: list[Fault] = []
        self._folder = folder
        self._command = command

    def add(self, finding: Finding, seconds: float) -> Fault | None:
        """Counts a finding to a known fault, or returns a new fault that should be shrunk."""
        if known := next((fault for fault in self.all if _explains(fault, finding)), None):
            known.count += 1
            return None
        fault = Fault(finding, seconds, [finding.case.origin])
        if self._folder:
            digest = hashlib.sha256(f"{self._command}\n{finding.input}".encode()).hexdigest()
            fault.folder = self._folder / f"{finding.kind}-{digest[:8]}"
        self.all.append(fault)
        self._save(fault)
        return fault

    def settle(self, fault: Fault, shrunk: Finding) -> None:
        """Takes a fault's shrunk form, which may show that it is one already known."""
        known = next((f for f in self.all if f.finding.shrunk and _key(f.finding) == _key(shrunk)), None)
        if known is None:
            fault.finding = shrunk
            self._save(fault)
            return
        known.count += fault.count
        known.origins += fault.origins
        known.seconds = min(known.seconds, fault.seconds)
        known.finding = min(known.finding, shrunk, key=lambda finding: len(finding.input))
        self._save(known)
        self.all.remove(fault)
        if fault.folder and fault.folder != known.folder:
            with contextlib.suppress(OSError):  # a folder in which the user has put something stays
                for name in FILES:
                    (fault.folder / name).unlink(missing_ok=True)
                fault.folder.rmdir()

    def _save(self, fault: Fault) -> None:
        if fault.folder is None:
            return
        finding = fault.finding
        header = f"{title(finding)}\ncommand: {self._command}\nfrom: {finding.case.name}"
        texts = (
            finding.input,
            finding.output,
            *(finding.runnable or (None, None)),
            f"{header}\n\n{finding.evidence}\n",
        )
        try:
            fault.folder.mkdir(parents=True, exist_ok=True)
            for name, text in zip(FILES, texts, strict=True):
                if text is None:
                    (fault.folder / name).unlink(missing_ok=True)
                else:
                    files.write(fault.folder / name, text)
        except OSError as error:
            raise InputError(f"cannot write {fault.folder}: {error.strerror}") from None


def title(finding: Finding) -> str:
    text = f"{finding.kind}: {finding.summary}"
    if finding.needs_aliasing:
        text += ", if arguments alias"
    if finding.kind is Kind.MISCOMPILE and finding.shrunk and finding.traits:
        text += f" [{', '.join(sorted(telling(finding.traits)))}]"
    return text


def _key(finding: Finding) -> tuple[object, ...]:
    """A failing tool says where it failed. A miscompile is known only by what its reproducer is made of."""
    if finding.kind is not Kind.MISCOMPILE:
        return finding.kind, finding.summary
    return finding.kind, finding.summary, finding.needs_aliasing, telling(finding.traits)


def _explains(fault: Fault, finding: Finding) -> bool:
    known = fault.finding
    if _key(known)[:3] != _key(finding)[:3]:
        return False
    if finding.kind is not Kind.MISCOMPILE:
        return True
    seen = fault.origins.count(finding.case.origin) >= SHRUNK_PER_ORIGIN
    return seen and telling(known.traits) <= finding.traits
