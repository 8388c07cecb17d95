"""How long `eqopt audit` takes to decide a loop rule, beside testing alone. Both are in seconds of processor time.

python benchmarks/proofs/run.py [FILE.rules ...]
"""

from __future__ import annotations

import sys
import time
from pathlib import Path

from eqopt.audit.judge import verdicts as judge
from eqopt.audit.judge.search import Search
from eqopt.audit.results import AuditOptions, RuleVerdict
from eqopt.frontend import files
from eqopt.judging import bench_for
from eqopt.rules.catalogue import Catalogue


def main(paths: list[str]) -> None:
    sources = files.sources(paths or [Path(__file__).with_name("loops.rules")])
    catalogue = Catalogue(sources)
    bench = bench_for(sources, catalogue.vocabulary, AuditOptions())
    print("| rule | audit | seconds | testing alone | seconds |\n|---|---|--:|---|--:|")
    for cases in judge.by_name(catalogue.user_rules):
        audited = judge.audit_rule(cases, bench)
        start, tested = time.process_time(), RuleVerdict(audited.rule, audited.position)
        Search(cases, bench).test(tested)
        seconds = time.process_time() - start
        found = tested.outcome if tested.witness or tested.reaches_floor else "undecided"
        print(f"| `{audited.rule}` | {audited.outcome} | {audited.seconds:.1f} | {found} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
