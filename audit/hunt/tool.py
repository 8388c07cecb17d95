"""Runs the tool under test."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from eqopt.frontend.errors import InputError

FILE_MARK = "{}"
MOST_OUTPUT_BYTES = 64 << 20
MOST_DETAIL_CHARACTERS = 8000
POLL_SECONDS = 0.1


class Kind(StrEnum):
    """What went wrong. Only the first says that the tool changed a program's meaning."""

    MISCOMPILE = "miscompile"
    CRASH = "crash"
    HANG = "hang"
    INVALID = "invalid-output"
    ERROR = "error"


class ToolFailure(Exception):
    """The tool gave no module. Failures with one cause have one `summary`, as far as the tool's words show."""

    def __init__(self, kind: Kind, summary: str, detail: str = "") -> None:
        super().__init__(summary)
        self.kind = kind
        self.summary = summary
        self.detail = detail[:MOST_DETAIL_CHARACTERS]


@dataclass(frozen=True)
class Command:
    """A program that reads MLIR from standard input, or from the file at `{}`, and prints MLIR. No shell is used."""

    words: tuple[str, ...]
    timeout: float

    @staticmethod
    def parse(text: str, timeout: float) -> Command:
        try:
            words = shlex.split(text)
        except ValueError as error:
            raise InputError(f"cannot split the command into words: {str(error).lower()}") from None
        if not words:
            raise InputError("the command is empty")
        if shutil.which(words[0]) is None:
            raise InputError(f"cannot run '{words[0]}': there is no such program, or it is not executable")
        for word in words:
            if word in ("|", "<", ">", "&&", ";"):
                raise InputError(f"the command runs with no shell, so '{word}' means nothing; put it in a script")
        return Command(tuple(words), timeout)

    def __str__(self) -> str:
        return shlex.join(self.words)

    def __call__(self, text: str) -> str:
        with _signals_held() as signals, tempfile.TemporaryDirectory(prefix="eqopt-") as folder:
            path = Path(folder, "input.mlir")
            path.write_bytes(text.encode())
            status, output, errors = self._run(path, signals)
            messages = errors.decode(errors="replace").replace(str(path), path.name)
        if status < 0:
            cause = signal.strsignal(-status) or f"signal {-status}"
            raise ToolFailure(Kind.CRASH, ": ".join(filter(None, [cause, _crash_site(messages)])), messages)
        if status > 0:
            raise ToolFailure(Kind.ERROR, f"exit status {status}: {_complaint(messages)}", messages)
        try:
            return output.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise ToolFailure(Kind.INVALID, "the output is not UTF-8 text") from None

    def _run(self, path: Path, signals: list[int]) -> tuple[int, bytes, bytes]:
        words = [str(path) if word == FILE_MARK else word for word in self.words]
        pipe = subprocess.PIPE
        try:
            # In a session of its own, Ctrl-C does not look like a crash, and its children can be ended with it.
            with path.open("rb") as source:
                process = subprocess.Popen(words, stdin=source, stdout=pipe, stderr=pipe, start_new_session=True)
        except OSError as error:
            raise InputError(f"cannot run '{words[0]}': {error.strerror}") from None
        with process:
            try:
                output, errors = self._collect(process, signals)
            finally:
                if process.returncode is None:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        return process.returncode, output, errors

    def _collect(self, process: subprocess.Popen[bytes], signals: list[int]) -> tuple[bytes, bytes]:
        deadline = time.monotonic() + self.timeout
        while time.monotonic() < deadline and not signals:
            try:
                return process.communicate(timeout=POLL_SECONDS)
            except subprocess.TimeoutExpired as so_far:
                if len(so_far.output or b"") + len(so_far.stderr or b"") > MOST_OUTPUT_BYTES:
                    raise ToolFailure(Kind.HANG, f"still printing after {MOST_OUTPUT_BYTES >> 20} MiB") from None
        raise ToolFailure(Kind.HANG, f"no answer within {self.timeout:g} s")


@contextlib.contextmanager
def _signals_held() -> Iterator[list[int]]:
    """Puts off Ctrl-C and SIGTERM until the block is left. The block should hurry once the list that it gets has any.

    A handler that raises can do so between the start of a process and the `try` that would end it.
    """
    held: list[int] = []
    in_main = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda number, _: held.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        if in_main and signal.getsignal(number) is not signal.SIG_IGN
    }
    try:
        yield held
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


def generalized(message: str) -> str:
    """A message without the places, names, numbers and shapes that differ from one program to the next."""
    message = re.sub(r", at [^,()]*:\d+:\d+", "", message)
    return re.sub(r"(?<![\w])-?\d+(x\d+)*", "N", re.sub(r"([%^])\w+", r"\1_", message)).strip()[:200]


def _complaint(messages: str) -> str:
    found = re.search(r"error: (.*)", messages)
    return generalized(found[1] if found else messages.strip().rpartition("\n")[2]) or "no message"


def _crash_site(messages: str) -> str:
    """The failed assertion, or else the innermost function of an LLVM stack dump that is not the signal handler's."""
    if found := re.search(r"(Assertion|UNREACHABLE|LLVM ERROR|panicked at).*", messages):
        return generalized(found[0])
    frames = re.findall(r"^ *#?\d+ .*?0x[0-9a-f]+ +((?:\w+::)+\w+)", messages, re.MULTILINE)
    return next((f"in {frame}" for frame in frames if not frame.startswith("llvm::sys::")), "")
