"""What the options make of the rules, the cost model and the extractor."""

from __future__ import annotations

from dataclasses import replace

from eqopt.egraph.encode.program import Assumptions, Program
from eqopt.egraph.encode.storage import Callees
from eqopt.egraph.runtime.engine import Engine
from eqopt.extraction import cost_model_for, extractor_for, machine_for
from eqopt.frontend import files
from eqopt.options import Options
from eqopt.rules.catalogue import Catalogue
from eqopt.rules.eval import declared
from eqopt.schedule import compile_rules, proved_only, stages


class Configured:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.catalogue = Catalogue(files.sources(options.rule_files))
        self.rules = compile_rules(self.catalogue, options)
        self.left_out: list[str] = []  # warnings
        if options.proved_only:
            self.rules, self.left_out = proved_only(self.catalogue, self.rules, options)
        self.stages = stages(self.catalogue, self.rules, options)
        self.machine = machine_for(options)
        self.cost_model = cost_model_for(options.cost, self.machine)
        self.extractor = extractor_for(options.extractor)
        self.engines: dict[frozenset[str], Engine] = {}

    def close(self) -> None:
        """Frees what ties this to the thread that has used it."""
        while self.engines:
            self.engines.popitem()[1].close()

    def empty_program(self, callees: Callees, on_device: bool = False) -> Program:
        options, vocabulary = self.options, self.catalogue.vocabulary
        assumptions = Assumptions(options.assume_noalias, options.fast_math, options.compute_tolerance)
        if options.target is not None and not on_device:
            machine = self.machine
            assumptions = replace(assumptions, vector_bytes=int(machine.vector_bytes), registers=int(machine.registers))
        return declared.program_for(vocabulary, callees, assumptions)
