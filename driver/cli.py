"""The `eqopt` command: picks a subcommand and turns errors into exit statuses."""

from __future__ import annotations

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from eqopt import streams
from eqopt.egraph import extensions
from eqopt.frontend.errors import InputError
from eqopt.frontend.limits import COLLECT_AFTER
from eqopt.status import Status

# Each is a module of eqopt.commands with `configure(parser)` and `run(arguments)`. Only the chosen one is imported.
COMMANDS = {
    "opt": "optimize a module",
    "fmt": "parse, verify and print a module, changing nothing",
    "rules": "list the rules with their groups and guards, or show one",
    "explain": "tell which rules fired, which did not, and why",
    "verify": "decide whether one module may replace another",
    "audit": "prove rules, show guards necessary, or hunt miscompiles in another tool",
    "export": "write the egglog program or the saturated e-graph",
    "experiment": "run a grid of inputs and settings into CSV and plots",
}


def launch() -> int:
    """The installed command. Nearly all that `opt` and `fmt` allocate lives until they end, so collecting is waste."""
    if sys.argv[1:2] in (["opt"], ["fmt"]):
        gc.disable()
    gc.set_threshold(COLLECT_AFTER)
    extensions.skip_packages = True
    streams.guard()
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    # What is known if the reader of the output leaves early.
    status: int = Status.UNDECIDED if words[:1] in (["verify"], ["audit"]) else Status.DONE
    try:
        try:
            arguments, unknown = _parser(words).parse_known_args(words)
            if unknown:
                arguments.usage_error(f"unrecognized arguments: {' '.join(unknown)}")
            status = int(arguments.run(arguments))
        except SystemExit:  # as after --help
            sys.stdout.flush()
            raise
        sys.stdout.flush()
        return status
    except InputError as error:
        _last_words(str(error))
        return Status.BAD_INPUT
    except KeyboardInterrupt:
        _last_words("interrupted")
        return Status.INTERRUPTED
    except BrokenPipeError:  # as in `eqopt rules | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return status
    except Exception as error:
        if os.environ.get("EQOPT_TRACEBACK"):
            raise
        _last_words(f"internal error: {type(error).__name__}: {error}")
        _last_words("This is a fault in eqopt. EQOPT_TRACEBACK=1 shows where.")
        return Status.FAULT


def _last_words(text: str) -> None:
    """If standard error cannot take them, the exit status still tells."""
    with suppress(InputError):
        print(text, file=sys.stderr)


def _parser(words: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="eqopt", description="An MLIR optimizer built on equality saturation.")
    if "--version" in words:
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=f"eqopt {version('eqopt')}")
    parser.set_defaults(usage_error=parser.error)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if words[:1] == [name]:
            module = importlib.import_module(f"eqopt.commands.{name}")
            module.configure(command)
            command.set_defaults(run=module.run, usage_error=command.error)
    return parser
