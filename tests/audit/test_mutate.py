"""The mutants from which the audit draws its near misses."""

from contextlib import suppress
from random import Random

import pytest

from eqopt.audit.fuzz import generate
from eqopt.audit.fuzz.mutate import dependences, mutate
from eqopt.audit.fuzz.mutate.mutant import Mutant, NoPlace
from eqopt.audit.fuzz.shrink import anonymous_text
from eqopt.frontend.errors import Source
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module

FILL = """
func.func @test(%from: memref<4xi32>, %to: memref<4xi32>, %x: i32) {
  affine.for %i = 0 to 3 {
    %loaded = affine.load %from[%i] : memref<4xi32>
    affine.store %x, %to[%i] : memref<4xi32>
  }
  return
}
"""


def test_mutants_differ_and_read_back():
    random, changed = Random(0), 0
    for family in generate.FAMILIES:
        module = parse(Source(family, generate.program(family)))
        text = anonymous_text(module)
        for _ in range(3):
            changed += anonymous_text(parse(Source("mutant", print_module(mutate(module, random))))) != text
        assert anonymous_text(module) == text
    assert changed > 2 * len(generate.FAMILIES)


@pytest.mark.parametrize(
    ("change", "gained"),
    [
        (dependences.neighbour, "arith.addi %i,"),
        (dependences.chained, "affine.store %loaded, %to[%i]"),
        (dependences.indirect, "arith.index_cast %loaded"),
        (dependences.carried, "iter_args"),
        (dependences.distinct, "%to: memref<4xi32> {llvm.noalias}, %x: i32)"),
        (dependences.localized, "memref.alloca"),
        (dependences.exposed, "call @observe0(%to)"),
    ],
)
def test_a_change_of_dependences_gives_valid_ir(change, gained):
    texts = []
    for seed in range(10):
        mutant = Mutant(parse(Source("fill", FILL)), Random(seed))
        with suppress(NoPlace):
            change(mutant)
            texts.append(print_module(parse(Source("mutant", print_module(mutant.module)))))
    assert any(gained in text for text in texts)
