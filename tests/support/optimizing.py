"""Running the optimizer as `eqopt opt` would, and judging what comes out."""

import argparse
import re
import shlex
from collections import Counter
from functools import cache

from eqopt.audit.verify import Outcome, VerifyOptions, verify
from eqopt.commands.optimizer_flags import add_flags, options_from
from eqopt.frontend.errors import Source
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module
from eqopt.pipeline import Optimizer
from support.stand_ins import with_stand_ins


def module(text):
    return parse(Source("input.mlir", text))


def header(text, key):
    return re.findall(rf"^// {key}: *(.*)$", text, re.M)


@cache
def optimizer(flags):
    parser = argparse.ArgumentParser()
    add_flags(parser)
    return Optimizer(options_from(parser.parse_args(shlex.split(flags))))


def optimized(text, flags=""):
    return print_module(optimizer(flags).run(module(text)).module)


def counterexamples(before, after, flags="", tests=30):
    """Found by testing, under the assumptions that the flags make. Fails if the verdict is undecided."""
    options = optimizer(flags).options
    how = VerifyOptions(assume_noalias=options.assume_noalias, fast_math=options.fast_math, solver=False, tests=tests)
    verdicts = verify(with_stand_ins(module(before)), with_stand_ins(module(after)), how)
    found = [str(verdict) for verdict in verdicts if verdict.outcome is Outcome.COUNTEREXAMPLE]
    undecided = [str(verdict) for verdict in verdicts if verdict.outcome is Outcome.UNDECIDED]
    assert verdicts, "there is no function to compare"
    assert found or not undecided, undecided
    return found


def checked(text, flags=""):
    """The optimized text, once tests have found no difference."""
    result = optimized(text, flags)
    assert not counterexamples(text, result, flags)
    return result


def census(text, function=None):
    """Ops by name, and a few sums of them."""
    top = module(text)
    if function:
        top = next(op for op in top.walk() if op.name == "func.func" and op.properties["sym_name"].value == function)
    ops = list(top.walk())
    counts = Counter(op.name for op in ops)
    loops = [op for op in ops if op.name in ("affine.for", "scf.for")]
    bounds = [
        op.properties[key].map for op in loops if op.name == "affine.for" for key in ("lowerBoundMap", "upperBoundMap")
    ]
    extremes = ("affine.min", "affine.max", "arith.minsi", "arith.maxsi", "arith.select")
    counts.update(
        ops=len(ops) - counts["arith.constant"],
        loops=len(loops),
        loads=counts["affine.load"] + counts["memref.load"],
        stores=counts["affine.store"] + counts["memref.store"],
        minmax=sum(counts[name] for name in extremes) + sum(len(bound.results) > 1 for bound in bounds),
        carried=max((len(op.results) for op in loops), default=0),
    )
    return counts
