"""Reading a file of MLIR, as it is or through the user's own `mlir-opt`-like tool."""

from __future__ import annotations

import codecs
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from eqopt.audit.hunt.tool import FILE_MARK, MOST_DETAIL_CHARACTERS, Command
from eqopt.frontend import files
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.limits import MOST_CHARACTERS
from eqopt.frontend.text.parser import SPLIT_MARKER, split_input

GENERIC_FLAG = "--mlir-print-op-generic"


@dataclass(frozen=True)
class Via:
    """The words of a command. No shell is used."""

    words: tuple[str, ...]

    @staticmethod
    def parse(text: str) -> Via:
        try:
            return Via(Command.parse(text, 0).words)
        except InputError as error:
            raise InputError(f"--via: {error.message}") from None

    def read(self, path: str | Path) -> Source:
        whole = files.read_bytes(path)
        data = whole.removeprefix(codecs.BOM_UTF8)
        # Given the file itself, the tool puts its name into the locations that it makes.
        is_as_stored = str(path) != "-" and len(data) == len(whole) and not files.is_stream(path)
        return self._source(files.name_of(path), self._convert(data, files.name_of(path), is_as_stored))

    def read_parts(self, path: str | Path) -> tuple[Source, list[Source | InputError]]:
        """Each part goes through the tool alone. Gives all that it printed, and the parts of that."""
        name, data = files.name_of(path), files.read_bytes(path).removeprefix(codecs.BOM_UTF8)
        parts: list[Source | InputError] = []
        texts, lines = [], 0
        for part in split_input(Source(name, data.decode("latin-1"))):  # which gives back any bytes
            try:
                text = self._convert(part.text.encode("latin-1"), name, False)
                parts.append(self._source(name, "\n" * lines + text))
            except InputError as error:
                text = ""
                parts.append(error)
            texts.append(text)
            lines += text.count("\n") + 1
        return self._source(name, f"{SPLIT_MARKER}\n".join(texts)), parts

    def _source(self, name: str, text: str) -> Source:
        """Lines and columns are those of the tool's output, so the name says so."""
        return Source(f"{name} (via {Path(self.words[0]).name})", text)

    def _convert(self, data: bytes, name: str, by_name: bool) -> str:
        operand = "-" if not by_name else f"./{name}" if name.startswith(("-", "@")) else name
        words = [operand if word == FILE_MARK else word for word in self.words]
        words += [GENERIC_FLAG] * all(word.lstrip("-") != GENERIC_FLAG.lstrip("-") for word in words)
        words += [operand] * (FILE_MARK not in self.words)
        status, output, said = _run(words, b"" if by_name else data)
        said, tool = said.replace("<stdin>:", f"{name}:").rstrip(), f"--via: '{self.words[0]}'"
        if len(output) > MOST_CHARACTERS:
            raise InputError(f"{tool} prints more for {name} than the limit of {MOST_CHARACTERS >> 20} MiB")
        if status:
            how = f"exit status {status}" if status > 0 else f"signal {-status}"
            raise InputError(f"{tool} failed on {name}, with {how}" + f":\n{said}" * bool(said))
        if said:
            print(said, file=sys.stderr)
        if not output.strip():  # which would pass for an empty module
            raise InputError(f"{tool} printed nothing for {name}; it must print the module to standard output")
        try:
            return output.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{tool} did not print UTF-8 text for {name}") from None


def _run(words: Sequence[str], data: bytes) -> tuple[int, bytes, str]:
    """The exit status, the output up to just past the limit, and the start of the messages."""
    try:
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as messages:
            given.write(data)
            given.seek(0)
            with subprocess.Popen(words, stdin=given, stdout=subprocess.PIPE, stderr=messages) as process:
                assert process.stdout is not None
                try:
                    if len(output := process.stdout.read(MOST_CHARACTERS + 1)) <= MOST_CHARACTERS:
                        process.wait()
                finally:
                    process.kill()
            messages.seek(0)
            return process.returncode, output, messages.read(MOST_DETAIL_CHARACTERS).decode(errors="replace")
    except OSError as error:
        raise InputError(f"--via: cannot run '{words[0]}': {error.strerror}") from None


def read_mlir(path: str | Path, via: Via | None) -> Source:
    return via.read(path) if via else files.read(path, "read MLIR bytecode with `--via mlir-opt`")


def read_parts(path: str | Path, via: Via | None, split: bool) -> tuple[Source, Sequence[Source | InputError]]:
    """The whole text and its parts. An error stands for a part that the tool refused."""
    if via and split:
        return via.read_parts(path)
    source = read_mlir(path, via)
    return source, split_input(source) if split else [source]


def patterns(via: Via | None) -> tuple[str, ...]:
    """The files to read in a folder."""
    return ("**/*.mlir", "**/*.mlirbc") if via else ("**/*.mlir",)
