"""`eqopt verify BEFORE AFTER`: decides whether one module may replace another."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from eqopt.audit.semantics.scope import Scope, has_body
from eqopt.audit.verify import Counterexample, Outcome, Verdict, VerifyOptions, runnable, verify
from eqopt.audit.verify.summary import weakest
from eqopt.audit.verify.wording import counted
from eqopt.commands.numbers import positive, seconds
from eqopt.commands.parts import add_split_flag, add_via_flag, parse_part
from eqopt.frontend import files
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module
from eqopt.status import Status
from eqopt.via import read_mlir, read_parts

JSON_FORMAT = 1
NO_FUNCTION = "undecided: BEFORE has no function with a body"


def configure(parser: argparse.ArgumentParser) -> None:
    add, usual = parser.add_argument, VerifyOptions()
    add("before", metavar="BEFORE", help="the original module; - for standard input")
    # With nargs="?", argparse would take it for absent once an option follows BEFORE.
    add("after", metavar="AFTER", help="the module that would replace it; - for standard input").required = False
    add("--pass", dest="tool", metavar="COMMAND", help="in place of AFTER: check each pass of this mlir-opt command")
    add("--require-proof", action="store_true", help="exit with 3 unless every function is proved")
    add("--function", metavar="NAME", help="only this function")
    add("--assume-noalias", action="store_true", help="different memref arguments are different buffers")
    add("--fast-math", action="store_true", help="every float op of BEFORE counts as fastmath<fast>")
    add("--poison-arguments", action="store_true", help="scalar arguments and tensor elements may be poison")
    add(
        "--rule-file", action="append", default=[], dest="rule_files", metavar="F", help="its declared ops have meaning"
    )
    add_via_flag(parser)
    add_split_flag(parser)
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
    add(
        "--native-time",
        type=seconds,
        default=usual.native_seconds,
        metavar="S",
        help="for tests at full size (default %(default)s)",
    )
    add("--no-solver", action="store_true", help="only test")


def run(arguments: argparse.Namespace) -> int:
    if (arguments.after is None) == (arguments.tool is None):
        raise InputError("verify takes BEFORE and AFTER, or BEFORE and --pass COMMAND")
    if arguments.before == arguments.after == "-":
        raise InputError("only one of BEFORE and AFTER can come from standard input")
    targets = _targets(arguments)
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
        native_seconds=arguments.native_time,
    )
    pairs = (_compare_files if arguments.tool is None else _compare_passes)(arguments, options)
    compared = [pair for pair in pairs if pair is not None]
    for pair in compared:
        if found := next((verdict.counterexample for verdict in pair.verdicts if verdict.counterexample), None):
            if targets:
                _save(found, dict(zip(targets, pair.modules, strict=True)))
            return Status.REFUTED
    if None in pairs:
        return Status.BAD_INPUT
    outcomes = {weakest(pair.verdicts) for pair in compared}
    if Outcome.UNDECIDED in outcomes or not (compared or arguments.tool):
        return Status.UNDECIDED
    return Status.UNDECIDED if arguments.require_proof and outcomes - {Outcome.PROVED} else Status.DONE


@dataclass(frozen=True)
class _Pair:
    modules: list[Op]  # before and after
    verdicts: list[Verdict]
    part: int | None


def _compare_files(arguments: argparse.Namespace, options: VerifyOptions) -> list[_Pair | None]:
    (before, olds), (after, news) = (
        read_parts(path, arguments.via, arguments.split_input_file) for path in (arguments.before, arguments.after)
    )
    if len(olds) != len(news):
        raise InputError(f"{before.name} has {counted(len(olds), 'part')}, but {after.name} has {len(news)}")
    if arguments.split_input_file:
        pairs = _compare_parts(zip(olds, news, strict=True), options, arguments.rule_files)
        if options.function is not None and not pairs:
            raise InputError(f"no part of {before.name} has a function @{options.function} with a body")
    else:
        pairs = [_compare(parse(before), parse(after), options, arguments.rule_files)]
    compared = [pair for pair in pairs if pair is not None]
    files.write(None, _as_json(compared) if arguments.json else _as_text(compared))
    return pairs


def _compare_passes(arguments: argparse.Namespace, options: VerifyOptions) -> list[_Pair | None]:
    from eqopt.commands.verify_passes import conclusion, steps

    def compare(before: Op, after: Op) -> tuple[list[Op], list[Verdict]]:
        pair = _compare(before, after, options, arguments.rule_files)
        return pair.modules, pair.verdicts

    if arguments.split_input_file:
        raise InputError("--pass takes a file with one module, so it does not go with --split-input-file")
    found = []
    for step in steps(read_mlir(arguments.before, arguments.via), arguments.tool, compare):
        found.append(step)
        if not arguments.json:
            files.write(None, f"{step}\n")
            sys.stdout.flush()
    record = {
        "version": JSON_FORMAT,
        "format": JSON_FORMAT,
        "functions": [each.to_json() | {"pass": step.number} for step in found for each in step.verdicts or ()],
        "passes": [{"pass": step.number, "name": step.name, "changed": step.verdicts is not None} for step in found],
        "first_wrong_pass": next((step.number for step in found if step.is_wrong), None),
    }
    files.write(None, (json.dumps(record, indent=2) if arguments.json else conclusion(found)) + "\n")
    return [_Pair(step.modules, step.verdicts, None) for step in found if step.verdicts is not None]


def _compare(before: Op, after: Op, options: VerifyOptions, rule_files: list[str], part: int | None = None) -> _Pair:
    if rule_files:
        before, after = _with_meanings(rule_files, before, after)
    return _Pair([before, after], verify(before, after, options), part)


def _compare_parts(
    sources: Iterable[Iterable[Source | InputError]], options: VerifyOptions, rule_files: list[str]
) -> list[_Pair | None]:
    """Each part against the one in its place. None stands for a pair whose error has been printed."""
    pairs: list[_Pair | None] = []
    for number, parts in enumerate(sources, 1):
        old, new = map(parse_part, parts)
        if old is None or new is None:
            pairs.append(None)
        elif options.function is None or _defines(old, options.function):
            try:
                pair = _compare(old, new, options, rule_files, number)
            except InputError as error:
                print(InputError(f"part {number}: {error.message}", error.position), file=sys.stderr)
                pairs.append(None)
                continue
            if pair.verdicts or print_module(old) != print_module(new):  # a file's heading is often a part of its own
                pairs.append(pair)
    return pairs


def _defines(module: Op, name: str) -> bool:
    return any(
        scope.prefix + each == name and has_body(op)
        for scope in Scope(module).walk()
        for each, op in scope.symbols.items()
    )


def _as_text(pairs: list[_Pair]) -> str:
    texts = [
        (f"part {pair.part}:\n" if pair.part else "") + ("\n".join(map(str, pair.verdicts)) or NO_FUNCTION)
        for pair in pairs
    ]
    return ("\n".join(texts) or NO_FUNCTION) + "\n"


def _as_json(pairs: list[_Pair]) -> str:
    functions = [
        verdict.to_json() | ({"part": pair.part} if pair.part else {}) for pair in pairs for verdict in pair.verdicts
    ]
    return json.dumps({"version": JSON_FORMAT, "format": JSON_FORMAT, "functions": functions}, indent=2) + "\n"


def _with_meanings(rule_files: list[str], *modules: Op) -> list[Op]:
    from eqopt.audit.prove.values.programs import NO_MEANING, with_meanings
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
    files.keep_apart(targets, [arguments.before, arguments.after or "-", *arguments.rule_files])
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
