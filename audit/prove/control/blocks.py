"""Jumps and labels in an unknown control-flow graph, and models of what rules ask of them."""

from __future__ import annotations

from dataclasses import dataclass

import z3

from eqopt.audit.prove.control.evaluate import ControlBuilder, Shared, control_model, opaque_list
from eqopt.audit.prove.control.lists import binding, substituted_items
from eqopt.audit.prove.logic.symbols import Expr, Many, Symbol, Unmodelled, Value
from eqopt.audit.prove.logic.theory import BOOL, INT, Theory
from eqopt.audit.prove.models.axioms import List, model
from eqopt.audit.prove.models.code import Code, Items, mentions
from eqopt.audit.prove.models.evaluate import Evaluator
from eqopt.audit.prove.models.match import unknown_code

# Of a label's term.
ARITY, PARAMETER_TYPE = z3.Function("parameters", INT, INT), z3.Function("type of the parameter", INT, INT, INT)
LIVE_OUT = z3.Function("values used elsewhere", INT, INT)


@dataclass(eq=False, kw_only=True)
class Jump(Value):
    """A `goto`. Two with equal terms do the same."""

    label: Value
    arguments: Items


def jump(theory: Theory, label: Value, arguments: Items) -> Jump:
    indices = theory.indices_in((label, arguments))
    used = mentions((label, *arguments))
    term = theory.fresh("goto", INT, [*theory.ordered(indices), *(name.variable for name in used)])
    return Jump(term, label.type, mentions=used, indices=indices, label=label, arguments=arguments)


@control_model("goto")
def _goto(builder: ControlBuilder, *operands: Symbol) -> Jump:
    if not operands or not isinstance(operands[0], Value):
        raise Unmodelled("the prover cannot tell where the jump leads")
    return jump(builder.theory, operands[0], builder.as_items(operands[1:]))


for _field in ("label", "arguments"):
    control_model(f".{_field}")(
        lambda _, owner, field=_field: getattr(owner, field) if isinstance(owner, Jump) else NotImplemented
    )


@control_model("substituted", axiom=True)
def _substituted(builder: ControlBuilder, value: Symbol, names: List, values: List) -> Symbol:
    if not isinstance(value, Jump) or isinstance(value.label, Shared) or not (run := binding(builder, names, values)):
        return NotImplemented
    if run.name in value.label.mentions or any(each is run for each in value.arguments):
        return NotImplemented
    return jump(builder.theory, value.label, substituted_items(builder, value.arguments, run, values))


@control_model(".live_out", axiom=True)
def _live_out(builder: ControlBuilder, label: Symbol) -> Symbol:
    if not isinstance(label, Value):
        return NotImplemented
    theory = builder.theory
    theory.know(LIVE_OUT(label.term) >= 0)
    return theory.once(("live out", label), lambda: (opaque_list(theory, "`.live_out`", LIVE_OUT(label.term)),))


def recorded(theory: Theory, kind: str, subject: Symbol) -> tuple[Symbol, ...] | None:
    """What the match has noted about this subject."""
    return next((record[1:] for record in theory.records.get(kind, []) if record[0] is subject), None)


def inputs(theory: Theory, label: Value) -> Many:
    return theory.once(("inputs", label), lambda: opaque_list(theory, "`.inputs`", theory.length("the inputs")))


@control_model(".inputs", axiom=True)
def _inputs(builder: ControlBuilder, label: Symbol) -> Symbol:
    return (inputs(builder.theory, label),) if recorded(builder.theory, "block", label) else NotImplemented


@control_model(".incoming", axiom=True)
def _incoming(builder: ControlBuilder, parameter: Symbol) -> Symbol:
    return recorded(builder.theory, "passed", parameter) or NotImplemented


def shared_parts(theory: Theory, block: Shared) -> tuple[Items, Code]:
    """Its parameters and its body."""

    def make() -> tuple[Items, Code]:
        parameters, scope = theory.names_list("the parameters of the shared block"), tuple(theory.names)
        return (parameters,), Code((unknown_code(theory, "the body of the shared block", scope),))

    if block.indices:
        raise Unmodelled("the prover has no model of a shared block for each item of a list")
    return theory.once(("shared", block), make)


@control_model(".parameters")
def _parameters(builder: ControlBuilder, owner: Symbol) -> Symbol:
    return shared_parts(builder.theory, owner)[0] if isinstance(owner, Shared) else NotImplemented


@control_model(".body")
def _shared_body(builder: ControlBuilder, owner: Symbol) -> Symbol:
    return shared_parts(builder.theory, owner)[1] if isinstance(owner, Shared) else NotImplemented


@control_model(".body", axiom=True)
def _body(builder: ControlBuilder, label: Symbol) -> Symbol:
    return found[0].body if (found := recorded(builder.theory, "block", label)) else NotImplemented


def is_copy(theory: Theory, code: Code, copy: Code, names: List, values: List) -> Expr:
    """The answer of `same_code`, which is open unless the rule has asked for it."""
    return theory.static("same_code", BOOL, code, copy, names, values)


@model(axiom=True)
def same_code(evaluator: Evaluator, code: Code, copy: Code, names: List, values: List) -> Expr:
    """With the values for the names, the copy does in the code's place what the code does."""
    return is_copy(evaluator.theory, code, copy, names, values)
