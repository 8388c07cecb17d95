"""The extractors and cost models in Python that a plan names, as `module:attribute` or `file.py:attribute`.

Options keep the name and not the object, so they can go to a worker and into the journal's key.
"""

from __future__ import annotations

import importlib.util
import os
import pkgutil
import re
import sys
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from eqopt.extract.plugins import CostModel
from eqopt.frontend import files
from eqopt.frontend.errors import InputError, shorten
from eqopt.options import Options

_REFERENCE = re.compile(r"(.+\.py|[\w.]+):([\w.]+)")


def is_reference(value: object, folder: Path = Path()) -> bool:
    """A cost file may have such a name too, and then it is meant."""
    return isinstance(value, str) and bool(_REFERENCE.fullmatch(value)) and not os.path.exists(folder / value)


def anchored(reference: str, folder: Path) -> str:
    """With the whole path of its file. A module that lies in the folder counts as a file."""
    home, _, attribute = reference.rpartition(":")
    file = folder / (home if home.endswith(".py") else f"{home}.py")
    return f"{file.resolve()}:{attribute}" if home.endswith(".py") or os.path.isfile(file) else reference


def file_of(reference: str) -> str:
    """The file that holds its code, if there is one."""
    home = reference.rpartition(":")[0]
    if home.endswith(".py"):
        return home
    spec = importlib.util.find_spec(home)
    return (spec and spec.origin) or ""


def loaded(options: Options) -> Options:
    """With objects in the place of their names."""
    if is_reference(options.extractor):
        if not callable(extractor := _load(str(options.extractor))):
            raise InputError(f"the extractor {options.extractor} is no function")
        options = replace(options, extractor=extractor)
    if is_reference(options.cost):
        if not isinstance(model := _load(str(options.cost)), CostModel):
            raise InputError(f"the cost model {options.cost} is no subclass of eqopt.CostModel, nor an instance of one")
        options = replace(options, cost=model)
    return options


def _load(reference: str) -> Any:
    home, _, attribute = reference.rpartition(":")
    try:
        found = attrgetter(attribute)(_run(home)) if home.endswith(".py") else pkgutil.resolve_name(reference)
        return found() if isinstance(found, type) and issubclass(found, CostModel) else found
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {reference}: {type(error).__name__}: {shorten(error, 200)}") from None


def _run(path: str) -> ModuleType:
    """From its text, since cached bytecode can miss an edit. Dataclasses look for their module in `sys.modules`."""
    module = sys.modules[path] = ModuleType(path)
    module.__file__ = path
    exec(compile(files.read(path).text, path, "exec", dont_inherit=True), vars(module))
    return module
