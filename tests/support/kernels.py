"""Holds kernels, their native runs and their proofs against the interpreter. As a script, it takes FIRST LAST."""

import math
import sys
from collections import Counter
from random import Random

import numpy as np

from eqopt.audit.fuzz import generate
from eqopt.audit.fuzz.mutate import mutate
from eqopt.audit.kernels.form import Failure
from eqopt.audit.kernels.lower import lowered
from eqopt.audit.kernels.native.program import Program, as_bits
from eqopt.audit.kernels.native.scalars import IS_POISON
from eqopt.audit.kernels.terms import Parameter
from eqopt.audit.semantics.interpreter import Ending, Table, Window
from eqopt.audit.semantics.scope import Scope
from eqopt.audit.verify import VerifyOptions, verify
from eqopt.audit.verify.compare import Comparison
from eqopt.audit.verify.full_size import FullSize
from eqopt.audit.verify.inputs import Generator
from eqopt.audit.verify.large_inputs import LargeInput, Placed
from eqopt.audit.verify.pair import Pair, Side
from eqopt.frontend.errors import Source
from eqopt.frontend.ir.types import element_of
from eqopt.frontend.semantics.meaning import POISON, NoMeaning
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module

OPTIONS = VerifyOptions(function="test", assume_noalias=True, solver=False, tests=40, exact_library=True)


def pair_of(before, after, options=OPTIONS):
    return Pair(Side(Scope(before), options.fast_math), Side(Scope(after), False), options.function, options)


def _as_large(kernel, inputs):
    values, arrays, storages = {}, {}, []

    def add(array, sizes, contents):
        values.update({size: n for size, n in zip(array.sizes, sizes, strict=True) if isinstance(size, Parameter)})
        arrays[array.name] = Placed(array.element, tuple(sizes), len(storages))
        storages.append(np.array(contents, np.uint64))

    for argument, datum in zip(kernel.arguments, inputs.arguments, strict=True):
        if isinstance(argument, Parameter):
            values[argument] = datum
        elif isinstance(datum, Window):
            add(argument, datum.sizes, inputs.storages[datum.storage].contents)
        else:
            add(argument, *((datum.sizes, datum.contents) if isinstance(datum, Table) else (argument.sizes, datum)))
    for array in kernel.shared.values():
        if array.kind == "global":
            add(array, array.sizes, array.contents)
    return LargeInput(values, arrays, storages)


def runs_compared(text, turns=12):
    """How many inputs ran both ways. Fails if one gave different results."""
    module = parse(Source("test.mlir", text))
    pair = pair_of(module, module)
    try:
        program = Program(kernel := lowered(pair.before.scope, "test", pair.watched))
    except NoMeaning:
        return 0
    if kernel.assumes_dense or any(a.kind == "global" and a.contents is None for a in kernel.shared.values()):
        return 0
    generator, count = Generator(pair), 0
    for turn in range(turns):
        for inputs in generator.attempts(turn, aliased=False):
            inputs = inputs._replace(used_globals=False)
            expected = pair.before.strict.run("test", inputs, 20_000, pair.watched)
            pair.mismatch = expected.mismatch
        if expected.ending not in (Ending.RETURNS, Ending.UNDEFINED) or expected.misfit:
            continue
        given = _as_large(kernel, inputs)
        run = program.run(given.parameters(), memory := given.memory(), 20)
        if run.failed and run.failed.failure is not Failure.UNDEFINED:
            continue
        assert bool(run.failed) == (expected.ending is Ending.UNDEFINED), f"{run.failed}, {expected.reason}\n{text}"
        for seen in expected.results + expected.memory:
            cells = run.results[seen.label][1] if seen.label in run.results else memory[seen.label]
            wanted = [lane for item in seen.contents for lane in (item if isinstance(item, tuple) else [item])]
            element = element_of(seen.type)
            found = [POISON if mark & IS_POISON else as_bits(x, element) for x, mark in zip(*cells, strict=True)]
            assert len(found) == len(wanted) and (not seen.sizes or math.prod(seen.sizes) == len(seen.contents))
            for a, b in zip(wanted, found, strict=True):
                is_same = Comparison()._refines(a, b, element) and Comparison()._refines(b, a, element)
                assert is_same, f"{seen.label}: {wanted} but natively {found}, on {inputs}\n{text}"
        count += 1
    return count


def proof_of(before, after, options=OPTIONS):
    """The bounds of isl's proof, or its obstacle."""
    full = FullSize(pair_of(before, after, options))
    bounds = full.proof if full.kernels else None
    return full.obstacle if bounds is None else bounds


def mutants_judged(text, random, count=4):
    """Fails if a mutant that the interpreter refutes is proved, in either direction."""
    module, tally = parse(Source("test.mlir", text)), Counter()
    if FullSize(pair_of(module, module)).kernels is None:
        return tally
    for _ in range(count):
        mutant = mutate(module, random)
        for before, after in ((module, mutant), (mutant, module)):
            if Scope(before).find("test").properties != Scope(after).find("test").properties:
                continue
            proof = proof_of(before, after)
            if isinstance(proof, str):
                tally["not proved"] += 1
                continue
            tally["proved"] += 1
            for verdict in verify(before, after, OPTIONS):
                is_excused = proof and verdict.counterexample and _is_huge(verdict.counterexample)
                assert is_excused or not verdict.counterexample, (
                    f"{verdict}\n{print_module(before)}\n{print_module(after)}"
                )
    return tally


def _is_huge(found):
    return any(abs(int(each["value"])) >= 1 << 15 for each in found.arguments() if each["value"].lstrip("-").isdigit())


if __name__ == "__main__":
    totals = Counter()
    for number in range(*map(int, sys.argv[1:3])):
        for family in generate.FAMILIES:
            try:
                totals["native runs"] += runs_compared(generate.program(family, 0, number))
                totals += mutants_judged(generate.program(family, 0, number), Random(f"{family} {number}"))
            except Exception as error:
                totals["faults"] += 1
                print(f"{family} #{number}: {error!r}"[:4000].replace("\\n", "\n"))
    print(dict(totals))
    sys.exit(totals["faults"] > 0)
