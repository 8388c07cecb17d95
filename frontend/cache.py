"""Files in the user's cache folder. They only save time, so no failure to keep one is reported."""

from __future__ import annotations

import os
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def cache_file(name: str, key: str) -> Iterator[Path | None]:
    """The file to read if it exists, and else to write. `key` is all that its contents depend on.

    A new file moves into place whole, since another process may be starting too. None if there is no cache folder.
    """
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "eqopt")
    with suppress(OSError):
        if folder.is_absolute():
            folder.mkdir(0o700, parents=True, exist_ok=True)
    path = folder / f"{name}.{sys.implementation.cache_tag}.{zlib.crc32(key.encode()):08x}"
    if not (folder.is_absolute() and os.access(folder, os.W_OK | os.X_OK) and folder.is_dir()):
        yield None
    elif path.exists():
        yield path
    else:
        draft = Path(f"{path}.{os.getpid()}.{threading.get_ident()}")
        yield draft
        with suppress(OSError):
            draft.replace(path)
