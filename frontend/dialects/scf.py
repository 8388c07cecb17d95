"""The scf dialect."""

from __future__ import annotations

from eqopt.frontend.dialects import shared
from eqopt.frontend.dialects.shared import YIELD, body
from eqopt.frontend.errors import require
from eqopt.frontend.ir.attributes import ArrayAttr
from eqopt.frontend.ir.constraints import require_types, types_of
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import INDEX, FunctionType
from eqopt.frontend.syntax.formats import Draft, Element, View, read_region
from eqopt.frontend.syntax.opinfo import Context, OpInfo, Role
from eqopt.frontend.syntax.properties import I64_ARRAY, SEGMENTS, UNIT, i64_array, instance, integers, optional
from eqopt.frontend.syntax.reader import Argument, Reader

_FORALL_BOUNDS = (("lower", "staticLowerBound"), ("upper", "staticUpperBound"), ("step", "staticStep"))


class _InductionType(Element, word="induction-type"):
    """`: i32`, or nothing for index."""

    def read(self, reader: Reader, draft: Draft) -> None:
        type_ = reader.type() if reader.accept(":") else INDEX
        draft.types[self.name] = [type_]
        draft.arguments[0] = draft.arguments[0]._replace(type=type_)

    def write(self, view: View) -> str:
        type_ = view.groups[self.name][0].type
        return "" if type_ == INDEX else f": {type_}"


class _WhileHead(Element, word="while-head"):
    """`(%a = %x) : (i32) -> i32`"""

    def read(self, reader: Reader, draft: Draft) -> None:
        names, draft.operands["inits"] = shared.read_assignments(reader) if reader.peek() == "(" else ([], [])
        reader.expect(":")
        type_ = reader.function_type()
        require(len(names) == len(type_.inputs), "expects one input type for each carried value")
        draft.types.update(inits=list(type_.inputs), results=list(type_.results))
        draft.arguments += map(Argument, names, type_.inputs)

    def write(self, view: View) -> str:
        op = view.op
        type_ = FunctionType(tuple(types_of(op.operands)), tuple(types_of(op.results)))
        return f"{shared.write_assignments(view, 'inits')} : {type_}" if op.operands else f": {type_}"


class _ForallBounds(Element, word="forall-bounds"):
    """`in (4, %n)`, or `= (0, 0) to (4, %n) step (1, 2)`."""

    def read(self, reader: Reader, draft: Draft) -> None:
        if reader.accept("in"):
            shared.read_mixed(reader, draft, *_FORALL_BOUNDS[1], "(")
            rank = len(draft.arguments)
            draft.properties.update(staticLowerBound=i64_array([0] * rank), staticStep=i64_array([1] * rank))
            return
        for word, names in zip(("=", "to", "step"), _FORALL_BOUNDS, strict=True):
            reader.expect(word)
            shared.read_mixed(reader, draft, *names, "(")

    def write(self, view: View) -> str:
        lower, upper, step = (shared.write_mixed(view, *names) for names in _FORALL_BOUNDS)
        if set(integers(view.op, "staticLowerBound")) <= {0} and set(integers(view.op, "staticStep")) <= {1}:
            return f"in ({upper})"
        return f"= ({lower}) to ({upper}) step ({step})"


class _Cases(Element, word="case-regions"):
    """`case 1 {...} case 2 {...} default {...}`. The op holds the default region first.

    MLIR supplies a missing terminator only in the default region, so all are written out.
    """

    def read(self, reader: Reader, draft: Draft) -> None:
        values, regions = [], []
        while reader.accept("case"):
            values.append(reader.integer())
            regions.append(read_region(self.info, reader, draft))
        reader.expect("default")
        draft.properties[self.name] = i64_array(values)
        draft.regions.update(caseRegions=regions, defaultRegion=[read_region(self.info, reader, draft)])

    def write(self, view: View) -> str:
        heads, regions = [*(f"case {value}" for value in integers(view.op, self.name)), "default"], view.op.regions
        require(len(heads) == len(regions), "expects one region for each case")
        pairs = zip(heads, regions[1:] + regions[:1], strict=True)
        return "".join(f"\n{view.printer.indent}{head} {view.printer.region(region)}" for head, region in pairs)


def _verify_for(op: Op, context: Context) -> None:
    carried = types_of(op.operands[3:])
    require_types(op.results, carried, "results")
    body(op.regions[0], [op.operands[0].type, *carried], "scf.yield")


def _verify_while(op: Op, context: Context) -> None:
    body(op.regions[0], types_of(op.operands), "scf.condition")
    body(op.regions[1], types_of(op.results), "scf.yield")


def _verify_yield(op: Op, context: Context) -> None:
    parent = context.parent
    require_types(op.operands, types_of(parent.operands if parent.name == "scf.while" else parent.results), "operands")


def _verify_switch(op: Op, context: Context) -> None:
    cases = integers(op, "cases")
    require(len(cases) == len(op.regions) - 1, "expects one region for each case")
    require(len(set(cases)) == len(cases), "has a case twice")
    for region in op.regions:
        body(region, (), "scf.yield")


def _verify_parallel(op: Op, context: Context) -> None:
    lower, upper, steps, _ = integers(op, SEGMENTS)
    require(lower == upper == steps > 0, "expects as many lower bounds, upper bounds and steps, and at least one")
    constants = [shared.constant(step) for step in op.operands[2 * steps : 3 * steps]]
    require(all(step is None or step > 0 for step in constants), "expects positive steps")
    require_types(op.results, types_of(op.operands[3 * steps :]), "results")
    body(op.regions[0], [INDEX] * steps, "scf.reduce")


def _verify_reduce(op: Op, context: Context) -> None:
    shared.verify_yield(op, context)
    require(len(op.regions) == len(op.operands), "expects one region for each operand")
    for region, value in zip(op.regions, op.operands, strict=True):
        require_types(
            body(region, [value.type] * 2, "scf.reduce.return").ops[-1].operands, [value.type], "a reduced value"
        )


def _verify_forall(op: Op, context: Context) -> None:
    groups, rank = _FORALL.groups(op), len(integers(op, "staticUpperBound"))
    for dynamic, static in _FORALL_BOUNDS:
        shared.require_mixed(op, groups[dynamic], static, rank)
    outputs = types_of(groups["outputs"])
    require_types(op.results, outputs, "results")
    body(op.regions[0], [INDEX] * rank + outputs, "scf.forall.in_parallel")


def _verify_in_parallel(op: Op, context: Context) -> None:
    forall = context.parent
    outputs = forall.regions[0].blocks[0].arguments[len(integers(forall, "staticUpperBound")) :]
    for inner in body(op.regions[0], ()).ops:
        require(inner.name == "tensor.parallel_insert_slice", "may hold only tensor.parallel_insert_slice")
        require(all(dest in outputs for dest in inner.operands[1:2]), "may insert only into its shared outputs")


def _verify_entry(op: Op, context: Context) -> None:
    body(op.regions[0], ())


_FORALL = OpInfo(
    "scf.forall",
    "lower*:index upper*:index step*:index outputs*:Tensor",
    "results*",
    "inductions($outputs) forall-bounds($staticLowerBound,$staticUpperBound,$staticStep) "
    "carried($outputs,shared_outs) $body attr-dict",
    {**{static: I64_ARRAY for _, static in _FORALL_BOUNDS}, "mapping": optional(instance(ArrayAttr, "an array"))},
    regions="body",
    verify=_verify_forall,
    implicit_terminator="scf.forall.in_parallel",
    role=Role.PARALLEL,
)

RECORDS = [
    OpInfo(
        "scf.for",
        "lowerBound:Int upperBound:lowerBound step:lowerBound inits*",
        "results*",
        "[[ unsigned $unsignedCmp ]] induction() = $lowerBound to $upperBound step $step "
        "carried($inits,iter_args) induction-type($lowerBound) $body attr-dict",
        {"unsignedCmp": UNIT},
        regions="body",
        verify=_verify_for,
        implicit_terminator="scf.yield",
        role=Role.FOR,
    ),
    OpInfo(
        "scf.if",
        "condition:i1",
        "results*",
        "$condition arrow($results) $then [[ else $else ]] attr-dict",
        regions="then else",
        verify=lambda op, _: shared.verify_branches(op, "scf.yield"),
        implicit_terminator="scf.yield",
        role=Role.IF,
    ),
    OpInfo(
        "scf.while",
        "inits*",
        "results*",
        "while-head() $before do $after attr-dict-with-keyword",
        regions="before after",
        verify=_verify_while,
        single_block=True,
        role=Role.WHILE,
    ),
    OpInfo(
        "scf.condition",
        "condition:i1 operands*",
        format=f"~( $condition ) {YIELD}",
        verify=lambda op, context: require_types(op.operands[1:], types_of(context.parent.results), "operands"),
        terminator=True,
        parents=("scf.while",),
    ),
    shared.yield_op(
        "scf.yield", "scf.for", "scf.if", "scf.while", "scf.execute_region", "scf.index_switch", verify=_verify_yield
    ),
    OpInfo(
        "scf.execute_region",
        "",
        "results*",
        "arrow($results) [[ no_inline $no_inline ]] $body attr-dict",
        {"no_inline": UNIT},
        regions="body",
        verify=_verify_entry,
        role=Role.SCOPE,
    ),
    OpInfo(
        "scf.index_switch",
        "arg:index",
        "results*",
        "$arg attr-dict [[ -> type($results) ]] ~case-regions($cases)",
        {"cases": I64_ARRAY},
        regions="defaultRegion caseRegions*",
        verify=_verify_switch,
        implicit_terminator="scf.yield",
        role=Role.SWITCH,
    ),
    OpInfo(
        "scf.parallel",
        "lower*:index upper*:index step*:index inits*",
        "results*",
        "inductions() = ( $lower ) to ( $upper ) step ( $step ) [[ init ( $inits ) ]] arrow($results) $body attr-dict",
        regions="body",
        verify=_verify_parallel,
        implicit_terminator="scf.reduce",
        role=Role.PARALLEL,
    ),
    OpInfo(
        "scf.reduce",
        "operands*",
        format="[[ ~( $operands : type($operands) ) ]] $reductions attr-dict",
        regions="reductions*",
        verify=_verify_reduce,
        terminator=True,
        parents=("scf.parallel",),
        single_block=True,
        has_custom_form=lambda op: bool(op.regions or not op.attributes),  # a lone dictionary reads as a region
    ),
    OpInfo(
        "scf.reduce.return", "value", format="$value attr-dict : type($value)", terminator=True, parents=("scf.reduce",)
    ),
    _FORALL,
    OpInfo(
        "scf.forall.in_parallel",
        format="$body attr-dict",
        regions="body",
        verify=_verify_in_parallel,
        terminator=True,
        parents=("scf.forall",),
        single_block=True,
        no_terminator=True,
    ),
]
