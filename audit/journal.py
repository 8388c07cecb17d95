"""Results so far, one JSON line each, so that a run can go on where it was interrupted."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from eqopt.frontend.errors import InputError

FORMAT_VERSION = 1


def entries(path: Path, fresh: bool = False) -> list[dict[str, Any]]:
    """Makes the file if there is none. A line that was cut short is left out, and so its task runs again."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w+b" if fresh else "a+b") as file:
            file.seek(0)
            lines = file.readlines()
            if lines and not lines[-1].endswith(b"\n"):
                file.write(b"\n")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    found = []
    for line in lines:
        with suppress(ValueError):
            found.append(json.loads(line))
    return [entry for entry in found if isinstance(entry, dict) and "version" in entry]


def append(path: Path, entry: dict[str, Any]) -> None:
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(entry) + "\n")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


class Journal:
    """Of a campaign. A result is filed under its task and the `setting` that all tasks share. With no path, none is."""

    def __init__(self, path: Path | None, setting: object) -> None:
        self._path, self._setting = path, setting
        if path is not None and path.is_file():
            with path.open("rb") as file:
                if file.read(1) not in (b"", b"{"):
                    raise InputError(f"{path} is not a journal, so it is left as it is")
        found = entries(path) if path else []
        if any(entry["version"] != FORMAT_VERSION for entry in found):
            raise InputError(f"{path} is from a later version of eqopt")
        self._results = {entry.get("key"): entry.get("result") for entry in found}

    def _key(self, task: object) -> str:
        return hashlib.sha256(json.dumps([self._setting, task]).encode()).hexdigest()

    def get(self, task: object) -> Any:
        return self._results.get(self._key(task)) if self._results else None

    def add(self, task: object, result: object) -> None:
        if self._path is not None:
            append(self._path, {"version": FORMAT_VERSION, "key": self._key(task), "result": result})
