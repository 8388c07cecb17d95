"""`eqopt verify BEFORE AFTER`: decides whether one module may replace another."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from eqopt.audit.verify import Counterexample, Outcome, VerifyOptions, runnable, verify
from eqopt.commands.numbers import positive, seconds
from eqopt.frontend import files
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir import Op
from eqopt.frontend.parser import parse
from eqopt.status import Status

JSON_FORMAT = 1


def configure(parser: argparse.ArgumentParser) -> None:
    add, usual = parser.add_argument, VerifyOptions()
    add("before", metavar="BEFORE", help="the original module; - for standard input")
    add("after", metavar="AFTER", help="the module that would replace it; - for standard input")
    add("--function", metavar="NAME", help="only this function")
    add("--assume-noalias", action="store_true", help="different memref arguments are different buffers")
    add("--fast-math", action="store_true", help="every float op of BEFORE counts as fastmath<fast>")
    add("--poison-arguments", action="store_true", help="scalar arguments may be poison")
    add(
        "--rule-file", action="append", default=[], dest="rule_files", metavar="F", help="its declared ops have meaning"
    )
    add("--json", action="store_true", help="print the verdicts as JSON")
    add("--save", type=Path, metavar="X.mlir", help="on a difference, write X.mlir and X.after.mlir, each with a @main")
    add = parser.add_argument_group("effort, for each function").add_argument
    add("--seed", type=int, default=usual.seed, metavar="N", help="of the test inputs (default %(default)s)")
    add("--tests", type=positive, default=usual.tests, metavar="N", help="inputs to test (default %(default)s)")
    add("--steps", type=positive, default=usual.steps, metavar="N", help="ops in one run (default %(default)s)")
    add(
        "--unroll",
        type=positive,
        default=usual.unroll,
        metavar="N",
        help="the solver's loop bound (default %(default)s)",
    )
    add(
        "--timeout",
        type=seconds,
        default=usual.solver_seconds,
        metavar="S",
        help="for the solver (default %(default)s)",
    )
    add("--no-solver", action="store_true", help="only test")


def run(arguments: argparse.Namespace) -> int:
    if arguments.before == arguments.after == "-":
        raise InputError("only one of BEFORE and AFTER can come from standard input")
    targets = _targets(arguments)
    before, after = parse(files.read(arguments.before)), parse(files.read(arguments.after))
    if arguments.rule_files:
        before, after = _with_meanings(arguments.rule_files, before, after)
    options = VerifyOptions(
        function=arguments.function and arguments.function.removeprefix("@"),
        assume_noalias=arguments.assume_noalias,
        fast_math=arguments.fast_math,
        poison_arguments=arguments.poison_arguments,
        seed=arguments.seed,
        tests=arguments.tests,
        steps=arguments.steps,
        solver=not arguments.no_solver,
        solver_seconds=arguments.timeout,
        unroll=arguments.unroll,
    )
    verdicts = verify(before, after, options)
    if arguments.json:
        functions = [verdict.to_json() for verdict in verdicts]
        report = json.dumps({"version": JSON_FORMAT, "format": JSON_FORMAT, "functions": functions}, indent=2)
    else:
        report = "\n".join(map(str, verdicts)) or "undecided: BEFORE has no function with a body"
    files.write(None, report + "\n")

    found = next((verdict.counterexample for verdict in verdicts if verdict.counterexample), None)
    if found is not None:
        if targets:
            _save(found, dict(zip(targets, (before, after), strict=True)))
        return Status.REFUTED
    is_decided = verdicts and all(verdict.outcome is not Outcome.UNDECIDED for verdict in verdicts)
    return Status.DONE if is_decided else Status.UNDECIDED


def _with_meanings(rule_files: list[str], *modules: Op) -> list[Op]:
    from eqopt.audit.proofs.programs import NO_MEANING, with_meanings
    from eqopt.rules.catalogue import Catalogue

    vocabulary = Catalogue(files.sources(rule_files)).vocabulary
    found = [meant for module in modules if (meant := with_meanings(module, vocabulary))]
    if len(found) < len(modules):
        raise InputError(NO_MEANING)
    return found


def _targets(arguments: argparse.Namespace) -> list[Path]:
    if arguments.save is None:
        return []
    if arguments.save.is_dir() or str(arguments.save) == "-":
        raise InputError(f"--save needs the name of a file, not {arguments.save}")
    targets = [arguments.save, arguments.save.with_suffix(f".after{arguments.save.suffix}")]
    files.keep_apart(targets, [arguments.before, arguments.after, *arguments.rule_files])
    return targets


def _save(found: Counterexample, modules: dict[Path, Op]) -> None:
    try:
        texts = {path: runnable(module, found) for path, module in modules.items()}
    except InputError as error:  # the verdict stands without them
        print(f"warning: nothing was saved: {error.message}", file=sys.stderr)
        return
    for path, text in texts.items():
        files.write(path, text)
        print(f"wrote {path}", file=sys.stderr)
