"""An experiment's TOML file: which inputs, under which settings."""

from __future__ import annotations

import glob
import re
import shlex
import tomllib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from random import Random
from typing import Any

from eqopt.experiment import plugins
from eqopt.frontend import files
from eqopt.frontend.errors import InputError, Position, Source, shorten
from eqopt.options import Options
from eqopt.pipeline import Optimizer
from eqopt.rules.language.vocabulary import suggestion
from eqopt.via import Via, patterns

FORMAT_VERSION = 1
BUILT_IN_COSTS = ("speed", "size")

# Each kind of value: its name in messages, and its test.
Kind = tuple[str, Callable[[Any], bool]]
_TEXT: Kind = "a string", lambda value: isinstance(value, str)
_TEXTS: Kind = "a list of strings", lambda value: isinstance(value, list) and all(map(_TEXT[1], value))
_STAGES: Kind = "a list of lists of strings", lambda value: isinstance(value, list) and all(map(_TEXTS[1], value))
_WHOLE: Kind = "a whole number", lambda value: type(value) is int
_COUNT: Kind = "a whole number above zero", lambda value: type(value) is int and value > 0
_NUMBER: Kind = "a number", lambda value: type(value) in (int, float)
_SECONDS: Kind = "a number above zero", lambda value: type(value) in (int, float) and value > 0
_SWITCH: Kind = "true or false", lambda value: isinstance(value, bool)
_TABLE: Kind = "a table", lambda value: isinstance(value, dict)

_TOP = {
    "version": _WHOLE, "inputs": _TEXTS, "sample": _COUNT, "seed": _WHOLE, "timeout": _SECONDS, "measure": _TEXT,
    "via": _TEXT, "defaults": _TABLE, "settings": _TABLE,
}  # fmt: skip

# A setting's keys are the flags of `eqopt opt`.
_FLAGS = {"rule_files": "rule-file", "without_guards": "without-guard"}
_FIELDS = {_FLAGS.get(each.name, each.name.replace("_", "-")): each for each in fields(Options)}
_BY_TYPE = {
    "bool": _SWITCH,
    "int": _WHOLE,
    "float": _NUMBER,
    "str": _TEXT,
    "tuple[str": _TEXTS,
    "tuple[tuple[str": _STAGES,
}
_SETTING = {flag: _BY_TYPE[re.split("[ ,]", str(each.type))[0]] for flag, each in _FIELDS.items()}


@dataclass(frozen=True)
class Plan:
    inputs: dict[str, Path]  # by the name that the tables show
    settings: dict[str, Options]  # the first is the baseline
    measure: str  # the cost model that judges every result
    timeout: float
    via: Via | None = None


def read_plan(path: str, inputs: Sequence[str] = (), via: Via | None = None) -> Plan:
    """Paths in the file start at its folder. `inputs` and `via`, if given, take the place of the file's."""
    source, folder = files.read(path), Path(path).parent
    top = _checked(source, _load(source), _TOP)
    if top.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"this eqopt reads version {FORMAT_VERSION} of the format", _place(source, "version"))
    if not top.get("settings"):
        raise InputError(f"{source.name} has no setting; add a table such as [settings.default]")
    defaults = _checked(source, top.get("defaults", {}), _SETTING, "defaults")
    settings = {}
    for name, table in _checked(source, top["settings"], dict.fromkeys(top["settings"], _TABLE)).items():
        given = defaults | _checked(source, table, _SETTING, name)
        settings[name] = _options(given, folder, f"in setting `{name}`", _place(source, name))
    measure = str(_options({"cost": top.get("measure", "speed")}, folder, "in measure", _place(source, "measure")).cost)
    via = via or (_via(top["via"], folder, _place(source, "via")) if "via" in top else None)
    found = _find(inputs, Path(), via) if inputs else _find(top.get("inputs", ()), folder, via)
    if not found:
        raise InputError(f"{source.name} lists no `inputs`; add them, or name them on the command line")
    names = sorted(Random(top.get("seed", 0)).sample(sorted(found), min(top.get("sample", len(found)), len(found))))
    return Plan({name: found[name] for name in names}, settings, measure, top.get("timeout", 300), via)


def _load(source: Source) -> dict[str, Any]:
    try:
        return tomllib.loads(source.text)
    except tomllib.TOMLDecodeError as error:
        if at := re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", str(error)):
            raise InputError(at[1], Position(source, int(at[2]), int(at[3]))) from None
        raise InputError(f"{source.name}: {error}") from None
    except RecursionError:
        raise InputError(f"{source.name} nests too deeply") from None


def _place(source: Source, key: str, table: str = "") -> Position:
    """tomllib keeps no positions, so this looks for the key after its table's name."""
    start = 0
    for word in filter(None, (table, key)):
        found = re.compile(rf"^[^#=\n]*?(?<![\w-])({re.escape(word)})[\"']?\s*[=.\]]", re.M).search(source.text, start)
        start = found.start(1) if found else start
    return Position(source, source.text.count("\n", 0, start) + 1, start - source.text.rfind("\n", 0, start))


def _checked(source: Source, table: dict[str, Any], kinds: dict[str, Kind], name: str = "") -> dict[str, Any]:
    for key, value in table.items():
        if key not in kinds:
            hint = suggestion(key, kinds) or f"; there are {', '.join(kinds)}"
            raise InputError(f"unknown key `{shorten(key)}`{hint}", _place(source, key, name))
        if not kinds[key][1](value):
            raise InputError(f"`{key}` must be {kinds[key][0]}", _place(source, key, name))
    return table


def _options(given: dict[str, Any], folder: Path, where: str, position: Position) -> Options:
    values = {_FIELDS[flag].name: _frozen(value) for flag, value in given.items()}
    if str(values.get("extractor")).endswith(".py") or str(values.get("cost")).endswith(".py"):
        raise InputError(
            f"{where}: a Python file is not enough; name what to take from it, as in `mine.py:NAME`", position
        )
    values["rule_files"] = tuple(str((folder / file).resolve()) for file in values.get("rule_files", ()))
    if plugins.is_reference(values.get("extractor")):
        values["extractor"] = plugins.anchored(values["extractor"], folder)
    if plugins.is_reference(values.get("cost"), folder):
        values["cost"] = plugins.anchored(values["cost"], folder)
    elif values.get("cost", "speed") not in BUILT_IN_COSTS:
        values["cost"] = str((folder / values["cost"]).resolve())
    try:
        options = Options(**values)
        Optimizer(plugins.loaded(options))  # finds a misspelt rule now, not after hours
    except InputError as error:
        raise error if error.position else InputError(f"{where}: {error.message}", position) from None
    return options


def _via(command: str, folder: Path, position: Position) -> Via:
    try:
        return Via.parse(re.sub(r"^(?=\.\.?/)", lambda _: shlex.quote(f"{folder}/"), command))
    except InputError as error:
        raise InputError(error.message, position) from None


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _find(given: Iterable[str], folder: Path, via: Via | None) -> dict[str, Path]:
    """Each is a file, a folder to search for MLIR files, or a glob."""
    found = {}
    for pattern in given:
        matches = [pattern] if (folder / pattern).exists() else glob.glob(pattern, root_dir=folder, recursive=True)
        names = [match for match in matches if not (folder / match).is_dir()]
        for match in set(matches) - set(names):
            for each in patterns(via):
                names += [f"{match}/{name}" for name in glob.glob(each, root_dir=folder / match, recursive=True)]
        if not names:
            raise InputError(f"no input matches {folder / pattern}")
        found.update({Path(name).as_posix(): (folder / name).resolve() for name in names})
    return found
