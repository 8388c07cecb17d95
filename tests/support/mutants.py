"""Mutants of the built-in rules. None that the interpreter refutes may be proved.

`python tests/support/mutants.py [RULE ...]` tries them all.
"""

import os
import re
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

from eqopt.audit.judge.search import Search, factors
from eqopt.audit.judge.supply import MUTANTS, Program, stored
from eqopt.audit.judge.trials import Request
from eqopt.audit.judge.unproved import is_proved, table
from eqopt.audit.judge.verdicts import by_name
from eqopt.audit.pools import in_order
from eqopt.audit.results import AuditOptions, RuleVerdict
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.text.parser import parse
from eqopt.judging import bench_for
from eqopt.rules.catalogue import Catalogue
from eqopt.rules.language.syntax import walk

WITNESSES = Path(__file__).parents[1] / "rules" / "witnesses"
OPTIONS = AuditOptions(matches=20, search_seconds=10, solver_seconds=0.2)
_CLAUSE = r"^ *(?:where|limit|let|each|first|refine|rewrite|yield)\b"
_FLIPS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "and": "or", "min": "max", "max": "min"}
# Each is a pattern, and what takes the place of one match of it.
CHANGES = {
    "drop a guard": (rf"^ *where\b(?s:.*?)(?={_CLAUSE})", lambda found: ""),
    "shift a number": (r"(?<![\w.<-])\d+(?![\w.])", lambda found: str(int(found[0]) + 1)),
    "shift a bound": (r"\b\w+\.(?:lower|upper)\b|(?<=let [ij] = )[^;]+", lambda found: f"({found[0]} + 1)"),
    "swap statements": (r"(\w+\.\.\.)(;\s*)(\w+\.\.\.)", lambda found: found[3] + found[2] + found[1]),
    "drop statements": (r"(?<=[;{])\s*\w+\.\.\.;", lambda found: ""),
    "swap operands": (r"\((\w+), (\w+)\)", lambda found: f"({found[2]}, {found[1]})"),
    "flip a relation": (r"(?<= )(?:[<>]=?|[=!]=|and)(?= )|(?<=\.)(?:min|max)", lambda found: _FLIPS[found[0]]),
    "reverse a relation": (r"(?<= )[<>](?==? )", lambda found: "<" if found[0] == ">" else ">"),
}


class Mutant(NamedTuple):
    rule: str
    change: str
    text: str  # of a rule file, whose rule takes the place of the built-in one


def _bare(text):
    """Without comments, examples and limits."""
    text = re.sub(r'\b(?:fires|skips) +(?:"""(?s:.*?)"""|".*")|//.*', "", text)
    return re.sub(rf"^ *limit\b(?s:.*?)(?={_CLAUSE})", "", text, flags=re.M)


def mutants(names=("all",)):
    """Of the rules that are proved: each has one change, in the rule or in a definition that it calls."""
    for rule, *_ in by_name(Catalogue().named(names)):
        if rule.name in table():
            continue
        needed = [clause.value for clause in rule.clauses if clause.keyword != "limit"] + [
            new for _, new in rule.changes
        ]
        called = dict.fromkeys(node.definition for node in walk(needed) if node.definition)
        # What keeps a rule from matching its own results must stay.
        once = "".join(
            f"  limit {c.name}: {c.text}\n" for c in rule.clauses if c.keyword == "limit" and c.name == "once"
        )
        own = _bare(rule.text)
        for text in (own, *(_bare(each.text) for each in called if not re.search(r"\b_\w+\(", each.text))):
            for kind, (pattern, changed) in CHANGES.items():
                for found in re.finditer(pattern, text, re.M):
                    new = text[: found.start()] + changed(found) + text[found.end() :]
                    whole = new if text is own else f"{new}\n{own}"
                    whole = re.sub(r"^(?= *(?:refine|rewrite)\b)", once, whole, count=1, flags=re.M)
                    place = f"`{' '.join(found[0].split())[:40]}` at {found.start()} of {text.split()[1].split('(')[0]}"
                    if new != text:
                        yield Mutant(rule.name, f"{kind}: {place}", whole)


def judge(mutant):
    """Whether it is invalid, not proved, proved, or WRONGLY PROVED."""
    sources = [Source("mutant.rules", mutant.text)]
    try:
        catalogue = Catalogue(sources)
        cases = catalogue.user_rules
        if not all(is_proved(rule, catalogue.vocabulary, OPTIONS) for rule in cases):
            return "not proved"
        bench, verdict = bench_for(sources, catalogue.vocabulary, OPTIONS), RuleVerdict(mutant.rule, "")
        search, near = Search(cases, bench), _near_misses(mutant.rule)
        once = [Request((mutant.rule,), force=(mutant.rule + factor,), max_rounds=1) for factor in factors(cases)]
        if any(bench.run(program.module, request).fault for program in near for request in once):
            return "WRONGLY PROVED"
        search.supply.parents |= dict.fromkeys(near, 1.0)
        search.test(verdict)
    except InputError:
        return "invalid"
    return "WRONGLY PROVED" if verdict.witness else "proved"


def _near_misses(name):
    """The programs that only a guard of the rule keeps right."""
    parts = [part for path in sorted(WITNESSES.glob("*.mlir")) for part in path.read_text().split("// -----\n")]
    found = [Program(parse(Source(name, part)), "a witness", MUTANTS) for part in parts if f"GUARD: {name}." in part]
    return found + stored(Catalogue().named([name])[0])


def _judged(mutant):
    return mutant, judge(mutant)


def main(names):
    counts = Counter()

    def receive(result):
        mutant, outcome = result
        counts[outcome] += 1
        print(f"{mutant.rule}: {mutant.change}: {outcome}", flush=True)

    in_order([partial(_judged, each) for each in mutants(names or ["all"])], os.cpu_count() or 1, receive)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    return int("WRONGLY PROVED" in counts)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
