"""The machine, the cost model and the extractor that the options name."""

from __future__ import annotations

import importlib
from functools import partial
from pathlib import Path

from eqopt.extract import plugins
from eqopt.extract.costs.machine import Machine, read_machine
from eqopt.extract.costs.prices import CostModel
from eqopt.extract.costs.targets import find_target
from eqopt.extract.problem import Extractor
from eqopt.frontend import files
from eqopt.frontend.errors import InputError
from eqopt.options import EXTRACTORS, Options


def machine_for(options: Options) -> Machine:
    cost, target = options.cost, find_target(options.target)
    if isinstance(cost, plugins.CostModel) or cost in ("speed", "size"):
        return read_machine(None, target)
    if cost != "-" and not Path(cost).exists():
        raise InputError(f"cannot read {cost}: --cost takes `speed`, `size` or a cost file")
    return read_machine(files.read(cost), target)


def cost_model_for(cost: str | Path | plugins.CostModel, machine: Machine) -> CostModel:
    if isinstance(cost, plugins.CostModel):
        from eqopt.extract.extractors.plugged import PluggedPrices

        return partial(PluggedPrices, cost)
    if cost == "size":
        from eqopt.extract.costs.size import SizePrices

        return SizePrices
    from eqopt.extract.costs.speed import SpeedPrices

    return partial(SpeedPrices, machine=machine)


def extractor_for(extractor: str | plugins.Extractor) -> Extractor:
    if not isinstance(extractor, str):
        from eqopt.extract.extractors.plugged import extract_with

        return partial(extract_with, extractor)
    if extractor not in EXTRACTORS:
        raise InputError(f"no extractor is called `{extractor}`; there are {', '.join(EXTRACTORS)}")
    found: Extractor = importlib.import_module(f"eqopt.extract.extractors.{extractor}").extract
    return found
