"""The results of an experiment so far."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from eqopt.audit.journal import append, entries
from eqopt.experiment import plugins
from eqopt.experiment.plan import BUILT_IN_COSTS
from eqopt.experiment.trial import Ending, Result, Trial
from eqopt.extract.costs.targets import find_target
from eqopt.frontend.errors import InputError

FORMAT_VERSION = 1


class Journal:
    """A result is filed under all that it depends on, so a changed input, rule file or setting runs again."""

    def __init__(self, path: Path, timeout: float, fresh: bool) -> None:
        self._path = path
        self._timeout = timeout
        self._digest = cache(_digest)  # of the files as they are when the run starts
        self._results: dict[str, Result] = {}
        for entry in entries(path, fresh):
            with suppress(KeyError, TypeError):
                if entry["version"] != FORMAT_VERSION:
                    raise InputError(f"{path} is from another version of eqopt; --fresh starts anew")
                result = Result(**entry["result"])
                may_pass_now = result.status == Ending.TIMEOUT and entry["timeout"] < timeout
                if result.status != Ending.FAULT and not may_pass_now:
                    self._results[entry["key"]] = result

    def get(self, trial: Trial) -> Result | None:
        return self._results.get(self._key(trial))

    def add(self, trial: Trial, result: Result) -> None:
        key = self._key(trial)
        self._results[key] = result
        entry = {"version": FORMAT_VERSION, "key": key, "timeout": self._timeout, "result": asdict(result)}
        if target := find_target(trial.options.target):
            entry["target"] = target._asdict()
        append(self._path, entry)

    def _key(self, trial: Trial) -> str:
        named = [str(cost) for cost in (trial.options.cost, trial.measure) if cost not in BUILT_IN_COSTS]
        named += [str(trial.options.extractor)] * plugins.is_reference(trial.options.extractor)
        named = [plugins.file_of(name) if plugins.is_reference(name) else name for name in named]
        contents = [self._digest(str(file)) for file in (trial.path, *trial.options.rule_files, *named)]
        parts: tuple[object, ...] = (_release(), trial.input, trial.setting, trial.options, trial.measure, contents)
        parts += (trial.via.words,) if trial.via else ()
        parts += (find_target(trial.options.target),) if trial.options.target else ()  # `native` differs by host
        # An option that is newer than the format leaves the key as it was, unless it is set.
        text = repr(parts).replace(", target=None)", ")").replace(", proved_only=False)", ")")
        return hashlib.sha256(text.encode()).hexdigest()


def _digest(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:  # the trial will say why
        return ""


@cache
def _release() -> str:
    try:
        return version("eqopt")
    except PackageNotFoundError:  # run from a checkout
        return ""
