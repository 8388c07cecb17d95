"""What some verdicts come to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from eqopt.audit.verify.verdict import Outcome, Verdict
from eqopt.audit.verify.wording import counted

_WORDS = {  # from the weakest to the strongest
    Outcome.COUNTEREXAMPLE: "wrong",
    Outcome.UNDECIDED: "undecided",
    Outcome.TESTED: "tested",
    Outcome.BOUNDED: "proved up to a bound",
    Outcome.PROVED: "proved",
}


def weakest(verdicts: Sequence[Verdict]) -> Outcome:
    return min((verdict.outcome for verdict in verdicts), key=list(_WORDS).index, default=Outcome.UNDECIDED)


def tally(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(verdict.outcome for verdict in verdicts)
    found = [(counts[outcome], word) for outcome, word in reversed(_WORDS.items()) if counts[outcome]]
    parts = [f"{number if k else counted(number, 'function')} {word}" for k, (number, word) in enumerate(found)]
    return ", ".join(parts) or "no function has a body"
