"""Reading and writing the user's files."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.limits import MOST_CHARACTERS


def name_of(path: str | Path) -> str:
    return "<stdin>" if str(path) == "-" else str(path)


def read(path: str | Path, advice: str = "") -> Source:
    """The text of a file, or of standard input for `-`. The advice is for a file that is no text."""
    try:
        return Source(name_of(path), _contents(path, "r", "utf-8-sig"))
    except UnicodeDecodeError as error:
        remedy = "save it as UTF-8" + f", or {advice}" * bool(advice)
        raise InputError(f"{name_of(path)} is not UTF-8 text ({error.reason}); {remedy}") from None


def read_bytes(path: str | Path) -> bytes:
    return bytes(_contents(path, "rb", None))


def _contents(path: str | Path, mode: str, encoding: str | None) -> Any:
    piped, name = str(path) == "-", name_of(path)
    if piped and sys.stdin is None:
        raise InputError(f"cannot read {name}: it is closed")
    try:
        with open(sys.stdin.fileno() if piped else path, mode, encoding=encoding, closefd=not piped) as file:
            contents = file.read(MOST_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    if len(contents) > MOST_CHARACTERS:
        raise InputError(f"{name} is larger than the limit of {MOST_CHARACTERS >> 20} MiB")
    return contents


def sources(given: Iterable[str | Path | Source]) -> list[Source]:
    return [each if isinstance(each, Source) else read(each) for each in given]


def write(path: str | Path | None, text: str) -> None:
    """Replaces a file in one step, so that a failure leaves the old one whole. None or `-` is standard output."""
    data = text.encode(errors="backslashreplace")  # a file's name may not be UTF-8
    if path is None or str(path) == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        return
    target = Path(path)
    try:
        if _is_stream(target):
            with target.open("ab") as stream:
                stream.write(data)
            return
        target = target.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def is_stream(path: str | Path | None) -> bool:
    """Whether an output is standard output, a device or a pipe."""
    return path is None or str(path) == "-" or _is_stream(Path(path))


def _is_stream(path: Path) -> bool:
    """A device or a pipe cannot be replaced, and /dev/stdout may lead to a log that must not be."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or (path.exists() and not path.is_file())


def keep_apart(outputs: Iterable[str | Path | None], inputs: Iterable[str | Path | Source]) -> None:
    """Refuses to write over an input, or twice to one file."""
    read = {Path(each).resolve() for each in inputs if not isinstance(each, Source) and str(each) != "-"}
    written = set()
    for path in (Path(each) for each in outputs if each is not None and not _is_stream(Path(each))):
        if path.resolve() in read:
            raise InputError(f"a result would overwrite the input {path}")
        if path.resolve() in written:
            raise InputError(f"two results would go to {path}; give each its own file")
        written.add(path.resolve())
