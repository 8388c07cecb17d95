"""`eqopt audit --pass COMMAND`: hunts miscompiles in another tool."""

from __future__ import annotations

import argparse
import json
import math
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from eqopt.commands.numbers import positive, seconds
from eqopt.commands.parts import add_split_flag, add_via_flag
from eqopt.frontend import files
from eqopt.frontend.errors import InputError
from eqopt.status import Status
from eqopt.via import Via, patterns, read_parts

if TYPE_CHECKING:
    from eqopt.audit.hunt.examine import Case, Examiner
    from eqopt.audit.hunt.search import Report

DEFAULT_SECONDS = 120


def configure(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add(
        "--time",
        type=seconds,
        metavar="S",
        help=f"start no program after S seconds (default {DEFAULT_SECONDS}; none with files or --programs)",
    )
    add("--programs", type=positive, metavar="N", help="try at most N programs")
    add("--stop-after", type=positive, metavar="N", help="stop once N kinds of miscompile are found")
    add("--families", metavar="A,B", help="generate only these families of programs; for --self too")
    add_via_flag(group)
    add_split_flag(group)
    add("--prepare", metavar="COMMAND", help="give each program to this command first, and test on its output")
    add("--mutants", action="store_true", help="go on from your files to mutants of those that the command changes")
    add("--tests", type=positive, default=200, metavar="N", help="inputs for each result (default %(default)s)")
    add("--solver", action="store_true", help="ask Z3 as well as testing, which is slower and finds rare inputs")
    add(
        "--timeout",
        type=seconds,
        default=10,
        metavar="S",
        help="one run of the command hangs after S seconds (default 10)",
    )
    add(
        "--shrink-time",
        type=seconds,
        default=30,
        metavar="S",
        help="shrink each fault for at most S seconds (default 30)",
    )
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("eqopt-faults"),
        metavar="FOLDER",
        help="for reproducers (default eqopt-faults)",
    )


def run(arguments: argparse.Namespace) -> int:
    from eqopt.audit.hunt import report as reports
    from eqopt.audit.hunt.examine import Examiner
    from eqopt.audit.hunt.tool import Command
    from eqopt.audit.verify import VerifyOptions
    from eqopt.audit.verify.decide import BRIEF_SECONDS

    if arguments.output.exists() and not arguments.output.is_dir():
        raise InputError(f"{arguments.output} is not a folder")
    command = Command.parse(arguments.tool, arguments.timeout)
    options = VerifyOptions(
        function=None if arguments.files else "test",
        assume_noalias=arguments.assume_noalias,
        fast_math=arguments.fast_math,
        seed=arguments.seed,
        tests=arguments.tests,
        solver=arguments.solver,
        native_seconds=BRIEF_SECONDS,
    )
    examiner = Examiner(command, options, arguments.prepare and Command.parse(arguments.prepare, arguments.timeout))
    refused: list[str] = []
    cases, total = _cases(arguments, refused)
    if not arguments.files:  # a user's own files may need a tool that accepts nothing else
        examiner.check_tool()
    report = _hunt(examiner, cases, total, arguments)
    report.unreadable += refused
    for error in report.unreadable:
        print(error, file=sys.stderr)
    if arguments.json:
        data = reports.as_data(report) | {"command": list(command.words), "seed": arguments.seed}
        files.write(None, json.dumps(data, indent=2) + "\n")
    else:
        files.write(None, reports.as_text(report))
    return _status(report)


def _cases(arguments: argparse.Namespace, refused: list[str]) -> tuple[Iterable[Case], int | None]:
    """The programs to try, and their number if they have one. `refused` gets the errors of the `--via` tool."""
    from eqopt.audit.hunt.examine import Case
    from eqopt.audit.hunt.supply import generated

    if not arguments.files:
        if arguments.split_input_file:
            raise InputError("--split-input-file needs files; generated programs have no parts")
        families = arguments.families.split(",") if arguments.families else None
        return generated(families, arguments.seed), arguments.programs
    if arguments.families:
        raise InputError("--families chooses among generated programs, so it cannot go with files")
    found = (path for name in arguments.files for path in _paths(Path(name), arguments.via))
    cases = []
    for path in list(dict.fromkeys(found))[: arguments.programs]:
        try:
            source, parts = read_parts(path, arguments.via, arguments.split_input_file)
        except InputError as error:
            if not arguments.via:
                raise
            refused.append(str(error))
            continue
        for number, part in enumerate(parts, 1):
            if isinstance(part, InputError):
                refused.append(str(part))
                continue
            name = f"{source.name}, part {number}" if len(parts) > 1 else source.name
            cases.append(Case(name, name, part.text, source.name))
    cases = cases[: arguments.programs]
    return cases, arguments.programs if arguments.mutants else len(cases)


def _paths(path: Path, via: Via | None) -> list[Path]:
    found = sorted(each for pattern in patterns(via) for each in path.glob(pattern)) if path.is_dir() else [path]
    if not found:
        raise InputError(f"there is no .mlir file in {path}")
    return found


def _hunt(examiner: Examiner, cases: Iterable[Case], total: int | None, arguments: argparse.Namespace) -> Report:
    from tqdm import tqdm

    from eqopt.audit.hunt.search import HuntOptions, hunt

    budget = arguments.time or (math.inf if total else DEFAULT_SECONDS)
    options = HuntOptions(
        jobs=arguments.jobs,
        seconds=budget,
        programs=total or math.inf,
        shrink_seconds=arguments.shrink_time,
        stop_after=arguments.stop_after,
        folder=arguments.output,
        mutates=arguments.mutants or not arguments.files,
        cluster=arguments.cluster,
        journal=arguments.journal,
    )
    with tqdm(total=total, unit=" programs", disable=None, leave=False, miniters=0) as bar:

        def show(report: Report) -> None:
            wrong = len(report.miscompiles)
            bar.set_postfix_str(f"miscompiles: {wrong}, other faults: {len(report.faults) - wrong}", refresh=False)
            bar.update(report.tried - bar.n)

        return hunt(examiner, cases, options, show)


def _status(report: Report) -> Status:
    from eqopt.audit.hunt.examine import Ending

    if report.interrupted:
        print("interrupted", file=sys.stderr)
        return Status.INTERRUPTED
    if report.miscompiles:
        return Status.REFUTED
    if report.unreadable:
        return Status.BAD_INPUT
    if report.faults or report.mostly_undecided:
        return Status.UNDECIDED
    if not report.cleared[Ending.AGREED]:
        print("warning: the command changed no program, so there was nothing to compare", file=sys.stderr)
    return Status.DONE
