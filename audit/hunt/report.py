"""A hunt's report, as text and as JSON."""

from __future__ import annotations

from textwrap import indent

from eqopt.audit.hunt.examine import SYMPTOMS, Ending
from eqopt.audit.hunt.faults import Fault, title
from eqopt.audit.hunt.search import Report
from eqopt.audit.hunt.tool import Kind
from eqopt.audit.verify.wording import counted

FORMAT_VERSION = 1
MOST_LINES = 40
MOST_REASONS = 5


def as_text(report: Report) -> str:
    lines = [_fault_text(fault) for fault in _ordered(report)]
    counts = [f"{report.cleared[ending]} {ending}" for ending in Ending if report.cleared[ending]]
    for kind in Kind:
        if count := sum(fault.count for fault in report.faults if fault.finding.kind is kind):
            counts.append(f"{count} {kind}")
    lines.append(
        f"{counted(report.tried, 'program')} in {report.seconds:.0f} s: {', '.join(counts) or 'none finished'}"
    )
    lines += [f"  {count} undecided: {reason}" for reason, count in report.undecided.most_common(MOST_REASONS)]
    wrong, other = len(report.miscompiles), len(report.faults) - len(report.miscompiles)
    lines.append(f"found {counted(wrong, 'kind')} of miscompile and {counted(other, 'other fault')}")
    if report.mostly_undecided:
        share = f"{report.cleared[Ending.UNDECIDED]} of {report.changed}"
        lines.append(f"undecided: most changed programs ({share}) could not be compared, so faults may be missed")
    return "\n".join(lines) + "\n"


def as_data(report: Report) -> dict[str, object]:
    return {
        "version": FORMAT_VERSION,
        "programs": report.tried,
        **{ending.value: report.cleared[ending] for ending in Ending},
        "undecided_reasons": dict(report.undecided),
        "mostly_undecided": report.mostly_undecided,
        "seconds": round(report.seconds, 1),
        "interrupted": report.interrupted,
        "faults": [_fault_data(fault) for fault in _ordered(report)],
    }


def _ordered(report: Report) -> list[Fault]:
    """The plainest evidence first: wrong results, with distinct buffers."""

    def rank(fault: Fault) -> tuple[int, bool, bool, float]:
        finding = fault.finding
        subtle = finding.summary in SYMPTOMS.values()
        return list(Kind).index(finding.kind), subtle, finding.needs_aliasing, fault.seconds

    return sorted(report.faults, key=rank)


def _fault_text(fault: Fault) -> str:
    finding = fault.finding
    lines = [title(finding), f"  {counted(fault.count, 'program')}, the first after {fault.seconds:.1f} s"]
    lines.append(f"  {'shrunk from' if finding.shrunk else 'not shrunk:'} {finding.case.name}")
    if fault.folder:
        lines.append(f"  reproducer: {fault.folder}")
    lines.append(_excerpt(finding.input))
    if finding.kind in (Kind.MISCOMPILE, Kind.INVALID) and finding.evidence:
        lines.append(_excerpt(finding.evidence))
    return "\n".join(lines) + "\n"


def _excerpt(text: str) -> str:
    lines = text.strip().splitlines()
    rest = [f"... and {len(lines) - MOST_LINES} more lines"] if len(lines) > MOST_LINES else []
    return "\n" + indent("\n".join(lines[:MOST_LINES] + rest), "    ")


def _fault_data(fault: Fault) -> dict[str, object]:
    finding = fault.finding
    return {
        "kind": finding.kind.value,
        "summary": finding.summary,
        "needs_aliasing": finding.needs_aliasing,
        "traits": sorted(finding.traits),
        "programs": fault.count,
        "first_seconds": round(fault.seconds, 1),
        "from": finding.case.name,
        "shrunk": finding.shrunk,
        "input": finding.input,
        "output": finding.output,
        "evidence": finding.evidence,
        "folder": fault.folder and str(fault.folder),
    }
