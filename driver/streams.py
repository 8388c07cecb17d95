"""Standard output and error for the installed command: one that is full or closed is the user's error."""

from __future__ import annotations

import io
import os
import sys
from typing import Any, TextIO

from eqopt.frontend.errors import InputError


class _Outlet(io.RawIOBase):
    """Fails once, and then drops what it is given, so that neither the report nor Python's last flush fails again."""

    def __init__(self, descriptor: int, name: str) -> None:
        self.descriptor = descriptor
        self.name = name
        self.failed = False

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.descriptor

    def isatty(self) -> bool:
        return os.isatty(self.descriptor)

    def write(self, data: Any) -> int:
        if self.failed:
            return len(data)
        try:
            return os.write(self.descriptor, data)
        except OSError as error:
            self.failed = True
            if isinstance(error, BrokenPipeError) and self.descriptor == 1:  # its reader has seen enough
                raise
            raise InputError(f"cannot write {self.name}: {error.strerror}") from None


def guard() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if stream is None:  # or the next file to be opened would take its number, and its text
            os.open(os.sep, os.O_RDONLY)
    sys.stdout = _guarded(sys.stdout, _Outlet(1, "<stdout>"))
    sys.stderr = _guarded(sys.stderr, _Outlet(2, "<stderr>"))


def _guarded(stream: TextIO | None, outlet: _Outlet) -> TextIO:
    by_line = stream is None or bool(stream.line_buffering or getattr(stream, "write_through", False))
    encoding = stream and stream.encoding
    return io.TextIOWrapper(io.BufferedWriter(outlet), encoding or None, "backslashreplace", line_buffering=by_line)
