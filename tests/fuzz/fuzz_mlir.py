"""Coverage-guided fuzzing of the MLIR parser, verifier and printer. Needs `pip install atheris`.

PYTHONPATH=tests python tests/fuzz/fuzz_mlir.py -max_total_time=300 "$(mktemp -d)" tests/frontend/programs
"""

import random
import re
import sys

import atheris

with atheris.instrument_imports(include=["eqopt"], enable_loader_override=False):
    from support.parsing import check_any_text

PIECE = re.compile(rb"[%^#@!]?[\w.]+\s*|\S\s*")


def mutate(data, most, seed):
    """Most changes of a byte die in the lexer, so also move and drop whole words and lines."""
    chance = random.Random(seed)
    parts = data.splitlines(keepends=True) if chance.random() < 0.2 else PIECE.findall(data)
    if not parts or chance.random() < 0.25:
        return atheris.Mutate(data, most)
    at = chance.randrange(len(parts))
    alike = [part for part in parts if part[:1] == parts[at][:1]]
    parts[at : at + chance.randint(0, 2)] = chance.choice([[], [chance.choice(alike)], [chance.choice(parts)]])
    return b"".join(parts)[:most]


if __name__ == "__main__":
    atheris.Setup(sys.argv, lambda data: check_any_text(data.decode(errors="replace")), custom_mutator=mutate)
    atheris.Fuzz()
