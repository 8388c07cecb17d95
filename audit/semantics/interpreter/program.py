"""Runs the functions of one module."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.audit.semantics.engine import Datum, View
from eqopt.audit.semantics.interpreter.affine import Frame
from eqopt.audit.semantics.interpreter.behaviour import Behaviour, Ending, Inputs, Stop
from eqopt.audit.semantics.interpreter.code import Body, Code
from eqopt.audit.semantics.interpreter.control import compile_region
from eqopt.audit.semantics.interpreter.machine import Machine
from eqopt.audit.semantics.interpreter.relaxation import Relaxation
from eqopt.audit.semantics.interpreter.statements import translate
from eqopt.audit.semantics.layout import OutOfModel
from eqopt.audit.semantics.scope import Scope, type_of_function
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.semantics.meaning import NoMeaning, Undefined

DEFAULT_STEPS = 1_000_000
DEEPEST_CALL = 40
TOO_DEEP = f"calls nest over {DEEPEST_CALL} deep"


class Interpreter:
    """Compiles each function once, on first use. Only a `lenient` interpreter heeds a Relaxation."""

    def __init__(self, module: Op, fast_math: bool = False, lenient: bool = False) -> None:
        self._machine = Machine(Scope(module), fast_math, lenient)
        self._compiled: dict[Op, tuple[Body, Frame]] = {}

    def run(
        self,
        name: str,
        inputs: Inputs,
        steps: int = DEFAULT_STEPS,
        watched: Sequence[str] = (),
        relaxation: Relaxation | None = None,
        backwards: bool = False,
    ) -> Behaviour:
        """A step is about one op. `watched` names the globals to report; `backwards` reverses parallel loops."""
        machine = self._machine
        machine.reset(steps, inputs.seed, relaxation or Relaxation(), backwards)
        behaviour = machine.behaviour
        results: Sequence[Datum] = ()
        try:
            function, arguments = machine.scope.find(name), machine.enter(inputs, watched)
            results = self._call(function, arguments)
            behaviour.results = machine.see_results(results, type_of_function(function).results)
            views = [(f"argument {k}", datum) for k, datum in enumerate(arguments) if isinstance(datum, View)]
            views += [(f"@{symbol}", machine.global_view(symbol)) for symbol in watched]
            behaviour.memory = machine.see_views([*views, *machine.held.items()])
        except Stop as stop:
            behaviour.ending, behaviour.reason = stop.ending, str(stop)
            if stop.ending is Ending.TOO_LONG and machine.may_not_end:
                behaviour.ending = Ending.MAY_NOT_END
        except Undefined as error:
            behaviour.ending, behaviour.reason = Ending.UNDEFINED, str(error)
        except OutOfModel as error:
            behaviour.ending, behaviour.reason = Ending.OUT_OF_MODEL, str(error)
        except NoMeaning as error:
            behaviour.ending, behaviour.reason = Ending.UNKNOWN, str(error)
        except RecursionError:
            behaviour.ending, behaviour.reason = Ending.UNKNOWN, "regions or calls nest too deeply"
        behaviour.written = {label for label, view in machine.borrowed.items() if view.buffer.written}
        behaviour.sharing_may_show = machine.tensors.sharing_may_show([*results, *machine.held.values()])
        behaviour.steps = steps - machine.steps
        return behaviour

    def _call(self, function: Op, arguments: Sequence[Datum]) -> Sequence[Datum]:
        machine = self._machine
        if function not in self._compiled:
            code = Code(machine, self._call, translate)
            self._compiled[function] = compile_region(code, function.regions[0]), code.new_frame()
        if machine.depth >= DEEPEST_CALL:
            raise Stop(Ending.TOO_LONG, TOO_DEEP)
        (body, frame), height = self._compiled[function], len(machine.stack)
        machine.depth += 1
        results = body(list(frame), arguments)
        machine.depth -= 1
        machine.unwind(height)
        return results
