"""Compiled modules, if allowed without the Python packages around them, whose import would double a small run."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import sys
from types import ModuleType

# Only the command sets this. In a user's process the package would later lack the module as an attribute.
skip_packages = False


def extension(name: str) -> ModuleType:
    if skip_packages and name not in sys.modules:
        package = importlib.util.find_spec(name.partition(".")[0])
        spec = package and importlib.machinery.PathFinder.find_spec(name, package.submodule_search_locations)
        if spec is not None and spec.loader is not None:
            sys.modules[name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
    return importlib.import_module(name)  # which waits if another thread is still importing it
