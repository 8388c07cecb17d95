"""The verdicts of an audit, as text and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from textwrap import indent

from eqopt.audit.judge.selftest import MODES, Tally
from eqopt.audit.prove.values.coverage import USUAL_FLOATS, USUAL_WIDTHS, spans
from eqopt.audit.results import FAILED_PROOF, GuardVerdict, Need, Outcome, RuleVerdict, Witness
from eqopt.audit.verify.wording import counted
from eqopt.frontend.ir.floats import FLOAT_TYPES

FORMAT_VERSION = 1
MOST_LISTED = 9  # choices of types
_ORDER = ["index", *FLOAT_TYPES, "memref", "any"]
_USUAL = [*(f"i{width}" for width in USUAL_WIDTHS), "index", *USUAL_FLOATS]


def _types(choices: Sequence[tuple[str, ...]]) -> str:
    ordered = sorted(choices, key=lambda choice: [(word[0] != "i", len(word), word) for word in choice])
    if all(len(choice) == 1 for choice in ordered):
        widths = {word: int(word[1:]) for (word,) in ordered if word[0] == "i" and word != "index"}
        others = sorted((word for (word,) in ordered if word not in widths), key=_ORDER.index)
        return ", ".join([*spans(widths.values()), *others])
    if len(ordered) > MOST_LISTED:
        return f"{len(ordered)} combinations of {_types(list({(word,) for choice in ordered for word in choice}))}"
    return ", ".join("/".join(choice) for choice in ordered)


def _headline(witness: Witness) -> str:
    joint = " " if witness.origin == "Z3" else ": "
    return f"counterexample{' (needs aliased arguments)' * witness.needs_aliasing}{joint}{witness.summary}"


def _details(witness: Witness, with_result: bool = True) -> list[str]:
    lines = witness.evidence.splitlines()
    lines += [f"on this program, from {witness.origin}:", indent(witness.before.rstrip(), "  ")]
    if witness.after is not None and with_result:
        maker = f"`{f'eqopt opt {witness.options}'.rstrip()}`" if witness.origin != "Z3" else "the rule"
        lines += [f"which {maker} turns into:", indent(witness.after.rstrip(), "  ")]
    return lines


def _entry(head: str, lines: Sequence[str]) -> str:
    return "\n".join([head, *(indent(line, "  ") for line in lines)]) + "\n"


def rule_text(verdict: RuleVerdict) -> str:
    if verdict.witness:
        unproved = [f"the proof fails to show that {each}" for each in verdict.open_obligations] * (
            verdict.witness.origin == FAILED_PROOF
        )
        return _entry(f"{verdict.rule}: {_headline(verdict.witness)}", [*unproved, *_details(verdict.witness)])
    parts = [f"undecided: {doubt}" for doubt in verdict.doubts]
    if verdict.proved_for and verdict.outcome is Outcome.PROVED:
        parts.append(f"proved for {', '.join(verdict.proved_for)}")
    elif verdict.proved and not parts:
        parts.append("proved")
    if verdict.timed_out:
        parts.append(f"timed out at {_types(verdict.timed_out)}")
    if verdict.reaches_floor:
        parts.append(f"tested on {verdict.matched} programs that matched, of {verdict.tried} tried")
        parts.append(f"{verdict.inputs} inputs compared")
    if verdict.outcome is Outcome.VACUOUS:
        parts.append(Outcome.VACUOUS)
    if verdict.examples:
        parts.append(f"{counted(verdict.examples, 'example')} passed")
    name = verdict.rule + f" ({verdict.cases} cases)" * (verdict.cases > 1)
    unusual = [words for words in verdict.not_covered if not _goes_without_saying(words)]
    gaps = [f"not covered: {', '.join(unusual)}"] * bool(unusual)
    axioms = [f"axioms: {', '.join(verdict.axioms)}"] * (verdict.outcome is Outcome.PROVED and bool(verdict.axioms))
    return _entry(f"{name}: {'; '.join(parts)}", [*gaps, *axioms, *verdict.warnings, *verdict.notes])


def _goes_without_saying(gap: str) -> bool:
    """Whether the summary's list of types tells it."""
    first, _, rest = gap.partition(" ")
    if first in FLOAT_TYPES or first[1:].isdigit():
        last = rest.rpartition(" i")[2] if rest.startswith("to") else "" if rest else first[1:]
        span = range(int(first[1:]), int(last or max(USUAL_WIDTHS)) + 1) if first[0] == "i" else ()
        return first not in _USUAL and not any(width in span for width in USUAL_WIDTHS)
    return gap == "types that are not numbers"


def rules_summary(verdicts: Sequence[RuleVerdict]) -> str:
    counts = Counter(verdict.outcome for verdict in verdicts)
    words = {Outcome.COUNTEREXAMPLE: "refuted", Outcome.VACUOUS: "that cannot apply"}
    parts = [f"{counts[outcome]} {words.get(outcome, outcome)}" for outcome in Outcome if counts[outcome]]
    if partly := sum(verdict.outcome is Outcome.PROVED and bool(verdict.timed_out) for verdict in verdicts):
        parts[0] += f" ({partly} of them timed out at some types)"
    typed = any(word in _USUAL and word != "index" for each in verdicts for choice in each.proved for word in choice)
    widths = f"proofs of value rules cover {_types([(word,) for word in _USUAL])}, and vectors and tensors of these\n"
    is_shown = typed and counts[Outcome.PROVED] > 0
    return widths * is_shown + f"{counted(len(verdicts), 'rule')}: {', '.join(parts) or 'nothing to audit'}\n"


def guard_text(verdict: GuardVerdict) -> str:
    head, witness = f"{verdict.rule}.{verdict.guard}: {verdict.need}", verdict.witness
    if witness is None:
        return f"{head}: {verdict.reason}\n"
    symptom = f"wrong {witness.summary}" if witness.origin == "Z3" else witness.summary
    marks = " (needs aliased arguments)" * witness.needs_aliasing
    if verdict.need is Need.MISDECLARED:
        lines = [_headline(witness), *_details(witness)]
        return _entry(f"{head}, so make this `limit` a `where`; without it:", lines)
    return _entry(f"{head}; without it: {symptom}{marks}", _details(witness, with_result=False))


def guards_summary(verdicts: Sequence[GuardVerdict]) -> str:
    counts = Counter(verdict.need for verdict in verdicts)
    parts = [f"{counts[need]} {need}" for need in Need if counts[need]]
    return f"{counted(len(verdicts), 'guard')}: {', '.join(parts) or 'nothing to audit'}\n"


def faults_text(tally: Tally) -> str:
    return "".join(_entry(_headline(fault), _details(fault)) for fault in tally.faults)


def self_text(tally: Tally, names: Sequence[str]) -> str:
    total, heading = tally.programs.total(), "share rewritten by"
    sizes, width = [*(tally.programs[mode] for mode in MODES), total], max(map(len, [heading, *names]))
    rows: list[tuple[str, Sequence[object]]] = [(heading, [*MODES, "all"]), ("(programs)", sizes)]
    for name in names:
        counts = [tally.rewrote[name, mode] for mode in MODES]
        shares = zip([*counts, sum(counts)], sizes, strict=True)
        rows.append((name, [f"{count / max(size, 1):.1%}" for count, size in shares]))
    lines = [f"{name:{width}}" + "".join(f"{cell:>9}" for cell in cells) for name, cells in rows]
    undecided = f"; {tally.undecided} could not be compared" * bool(tally.undecided)
    return "\n".join([*lines, f"{counted(total, 'program')}: {len(tally.faults)} went wrong{undecided}\n"])


def rule_data(verdict: RuleVerdict) -> dict[str, object]:
    return {"outcome": verdict.outcome, **asdict(verdict), "seconds": round(verdict.seconds, 2)}


def guard_data(verdict: GuardVerdict) -> dict[str, object]:
    return {**asdict(verdict), "seconds": round(verdict.seconds, 2)}


def self_data(tally: Tally, names: Sequence[str]) -> dict[str, object]:
    return {
        "programs": {mode: tally.programs[mode] for mode in MODES},
        "undecided": tally.undecided,
        "rewrote": {name: {mode: tally.rewrote[name, mode] for mode in MODES} for name in names},
        "faults": [asdict(fault) for fault in tally.faults],
    }
