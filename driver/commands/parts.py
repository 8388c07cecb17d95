"""`--via` and `--split-input-file`. The parts of a file are treated apart, and a bad one does not stop the others."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Sequence

from eqopt.frontend import files
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.text.parser import SPLIT_MARKER, parse
from eqopt.status import Status
from eqopt.via import Via, read_parts


def add_split_flag(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--split-input-file", action="store_true", help=f"treat the parts between `{SPLIT_MARKER}` apart"
    )


def add_via_flag(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--via", type=Via.parse, metavar="COMMAND", help="read bytecode or any dialect through this mlir-opt-like tool"
    )


def read_modules(arguments: argparse.Namespace) -> tuple[Source, Iterator[Op | None]]:
    """None stands for a part whose error has been printed. The error of a file that is not split is raised."""
    source, parts = read_parts(arguments.file, arguments.via, arguments.split_input_file)
    return source, map(parse_part, parts) if arguments.split_input_file else iter([parse(source)])


def parse_part(part: Source | InputError) -> Op | None:
    try:
        if isinstance(part, InputError):
            raise part
        return parse(part)
    except InputError as error:
        print(error, file=sys.stderr)
        return None


def write_parts(path: str | None, texts: Sequence[str | None]) -> Status:
    """As with mlir-opt, a bad part is left empty."""
    *earlier, last = texts
    text = "".join([f"{each}\n{SPLIT_MARKER}\n" if each else f"{SPLIT_MARKER}\n" for each in earlier]) + (last or "")
    whole = None not in texts
    write_result(path, text, whole)
    return Status.DONE if whole else Status.BAD_INPUT


def write_result(path: str | None, text: str, whole: bool) -> None:
    """A result that lacks a part replaces no file, which may be the input itself."""
    if whole or files.is_stream(path):
        files.write(path, text)
    else:
        print(f"error: {path} was not written, since not every part could be read", file=sys.stderr)
