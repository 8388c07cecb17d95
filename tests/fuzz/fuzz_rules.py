"""Coverage-guided fuzzing of the rule parser, its checks, and the rules that pass them. Needs `pip install atheris`.

PYTHONPATH=tests python tests/fuzz/fuzz_rules.py -max_total_time=300 "$(mktemp -d)"
"""

import random
import re
import sys

import atheris

with atheris.instrument_imports(include=["eqopt.rules"], enable_loader_override=False):
    from eqopt.rules.built_in import library
    from support.rule_text import check_any_rules

PIECE = re.compile(rb"\w+(?:\.\w+)?\s*|\.\.\.\s*|\S\s*")
SEEDS = sorted({rule.text.encode() for rule in library().rules})


def mutate(data, most, seed):
    """Most changes of a byte die in the lexer, so also swap whole words, and start afresh from a built-in rule."""
    chance = random.Random(seed)
    parts = PIECE.findall(data)
    if not parts or chance.random() < 0.05:
        return chance.choice(SEEDS)[:most]
    if chance.random() < 0.15:
        return atheris.Mutate(data, most)
    at, pool = chance.randrange(len(parts)), chance.choice([parts, PIECE.findall(chance.choice(SEEDS))])
    alike = [part for part in pool if part[:1].isalnum() == parts[at][:1].isalnum()] or parts
    parts[at : at + chance.choice([0, 1, 1, 1, 2])] = chance.choice(
        [[], [chance.choice(alike)], [chance.choice(alike)]]
    )
    return b"".join(parts)[:most]


if __name__ == "__main__":
    arguments = [sys.argv[0], "-len_control=0", *sys.argv[1:]]
    atheris.Setup(arguments, lambda data: check_any_rules(data.decode(errors="replace")), custom_mutator=mutate)
    atheris.Fuzz()
