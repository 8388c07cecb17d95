"""IR to terms. Pure ops float as values; all others stand in order as statements."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from eqopt.egraph.encode import skips, storage
from eqopt.egraph.encode.heat import Heat
from eqopt.egraph.encode.program import Program
from eqopt.egraph.terms import (
    UNIT,
    BasicBlock,
    BlockList,
    Branched,
    Do,
    For,
    If,
    InRange,
    List,
    Name,
    OpShape,
    Origin,
    Pin,
    Range,
    Term,
    Values,
    constants,
    linear,
    loops,
    may_trap,
    overlap,
    shaped,
    trips,
)
from eqopt.egraph.terms.heads import head_of
from eqopt.frontend import interfaces
from eqopt.frontend.dialects import OPS
from eqopt.frontend.dialects.affine_syntax import map_of
from eqopt.frontend.dialects.memref_views import has_implied_strides
from eqopt.frontend.ir.affine import AffineMap
from eqopt.frontend.ir.attributes import DenseAttr, FloatAttr, IntegerAttr, IntegerSetAttr, integers_in, mixed
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import I1, INDEX, MemRefType, TensorType, Type, VectorType, bit_width, element_of
from eqopt.frontend.semantics.bodies import LOOP_INDEX, has_plain_body
from eqopt.frontend.semantics.cfg import immediate_dominators, successor_operands
from eqopt.frontend.semantics.structured import has_default_region
from eqopt.frontend.syntax.opinfo import Effect
from eqopt.frontend.syntax.properties import get

ACCESSES = dict.fromkeys(interfaces.LOAD, "load") | dict.fromkeys(interfaces.STORE, "store")
# Ops whose map is encoded as subscripts, and how many operands come before the map's.
SUBSCRIPTED = {name: info.fixed_operands for name, info in interfaces.ACCESS.items() if name in interfaces.AFFINE}
# The ops that become a `Do` with its regions encoded.
STRUCTURED = tuple(interfaces.WHILE | interfaces.PARALLEL | interfaces.SWITCH | interfaces.SCOPE)
ANY_CONDITION = "*"
_JUDGED_BY_OPERANDS = interfaces.meaning("divide") | interfaces.SHAPE_QUERY
_MOST_WEIGHT = 1e15


@dataclass(frozen=True)
class Needs:
    """What the active rules need from the encoder."""

    in_context: frozenset[str] = frozenset()  # heads whose values carry the facts that hold where they stand
    skips: bool = False
    made_by: Mapping[Op, frozenset[str]] = field(default_factory=dict)
    closed: frozenset[Op] = frozenset()  # loops that no pattern is to match


def captures(op: Op) -> list[Value]:
    """The values from outside that an op's regions use."""
    ops = list(op.walk())
    inside = {value for each in ops for value in each.results}
    inside.update(value for each in ops for r in each.regions for block in r.blocks for value in block.arguments)
    return list(dict.fromkeys(value for each in ops[1:] for value in each.operands if value not in inside))


def _pinned(function: Op) -> set[Op]:
    """The ops that MLIR calls pure, but whose lowering must stay where it is."""
    ops, unconditional = list(function.walk()), set(function.regions[0].blocks[0].ops)
    pinned = {op for op in ops if op.name in OPS and OPS[op.name].assumes and op not in unconditional}
    # A stack scope frees the descriptors of unranked memrefs.
    if any(op.name in interfaces.SCOPE and interfaces.SCOPE[op.name].stack for op in ops):
        pinned.update(op for op in ops for result in op.results if _is_unranked(result))
    return pinned


def _is_unranked(value: Value) -> bool:
    return isinstance(value.type, MemRefType) and value.type.shape is None


def _is_dense(type_: Type) -> bool:
    if isinstance(type_, TensorType):
        return type_.shape is not None and type_.encoding is None and not isinstance(type_.element, VectorType)
    return not (isinstance(type_, MemRefType) or (isinstance(type_, VectorType) and type_.scalable))


def encode(program: Program, function: Op, needs: Needs) -> None:
    encoder = Encoder(program, needs, _pinned(function))
    encoder.heat = program.heat
    program.buffers.update(storage.buffers(function))
    program.bodies[function] = encoder.region(function.regions[0])
    distinct = storage.distinct_arguments(function)
    for argument in function.regions[0].blocks[0].arguments:
        program.arguments[encoder.values[argument]] = argument in distinct
    program.encoded = len(program.terms.all)


class Encoder:
    def __init__(self, program: Program, needs: Needs, pinned: Set[Op]) -> None:
        self.program = program
        self.pinned = pinned
        self.terms = program.terms
        self.needs = needs
        self.values: dict[Value, Term] = {}
        self.labels: dict[Block, Term] = {}
        self.facts: Values = ()
        self.weight = 1.0
        self.heat = Heat()
        self.nest: Op | None = None  # the outermost loop around the code
        self.passed: list[Term] = []  # the overlap tests that have, where the code stands
        self.is_fallback = False  # it runs only if such a test fails, so its loops stay as they are

    def bind(self, values: Sequence[Value], op: Op | None) -> List:
        for value in values:
            self.values[value] = self.terms.name(value.type, Origin(op, value), self.weight)
        return self.uses(values)

    def uses(self, values: Sequence[Value]) -> List:
        return self.terms.list(self.terms_of(values))

    def terms_of(self, values: Sequence[Value]) -> list[Term]:
        return [self.values[value] for value in values]

    def tag(self, op: Op) -> Term:
        return self.terms.name(UNIT, Origin(op))

    def region(self, region: Region, owner: Op | None = None) -> Term:
        blocks = list(immediate_dominators(region)) if len(region.blocks) > 1 else region.blocks
        for block in blocks:
            self.labels[block] = self.terms.name(UNIT, Origin(label=block.name))
            self.bind(block.arguments, None)
        outer = self.facts, self.weight
        if owner is None:
            for argument in blocks[0].arguments:
                self.values[argument].origin.is_argument = True
        elif blocks:
            self.enter(owner, blocks[0])
        encoded = {}
        for block in blocks:  # definitions come before uses in this order
            label, parameters = self.labels[block], self.uses(block.arguments)
            encoded[block] = self.terms.new(
                BasicBlock, label=label, parameters=parameters, body=self.sequence(block.ops)
            )
        if len(blocks) > 1:
            self.program.flow.add(encoded, self.values)
        self.facts, self.weight = outer
        return self.terms.new(
            BlockList, blocks=self.terms.sequence([encoded[b] for b in region.blocks if b in encoded])
        )

    def sequence(self, ops: Sequence[Op]) -> Term:
        found: list[Term] = []
        self.program.size += len(ops)
        if self.nest:
            self.heat.runs[self.nest] += round(self.weight * len(ops))
        for op in ops:
            self.op(op, found)
        sequence = self.terms.sequence(found)
        if self.needs.skips and len(found) > 2:
            self.program.seeds.extend(("Skip", link) for link in skips.links(sequence))
        return sequence

    def op(self, op: Op, out: list[Term]) -> None:
        info = OPS.get(op.name)
        floats = op.name in interfaces.VALUE or op.name in self.program.declared_costs
        if self.is_shaped(op):
            self.shaped(op, out)
        elif floats and op.results and not (op.regions or op.successors):
            # An op that a rule file declares is pure on that file's word.
            traps = info is not None and info.effect is Effect.MAY_TRAP and op.name not in self.program.declared_costs
            self.value(op, out, op in self.pinned or traps)
        elif op.name in interfaces.FOR:
            out.append(self.loop(op))
        elif op.name in interfaces.IF:
            branch = self.branch(op)
            if op.name in interfaces.AFFINE:  # a set may divide by a symbol
                out += [self.terms.new(Pin, value=each) for each in branch.condition.plain.kids if each.traps]
            out.append(branch)
        else:
            out.append(self.statement(op))

    def value(self, op: Op, out: list[Term], is_partial: bool) -> None:
        operands = self.terms_of(op.operands)
        opaque = self.is_beyond_rules(op)
        for number, result in enumerate(op.results):
            is_constant = op.name in interfaces.CONSTANT
            term = None if op.attributes else self.constant(op) if is_constant else self.affine(op, operands)
            if term is None:
                head, flags = head_of(self.terms, op, number, is_partial and op.name not in _JUDGED_BY_OPERANDS, opaque)
                term = overlap.recognized(self.terms, self.terms.op(head, result.type, *operands, flags=flags))
            if not isinstance(term, Name):
                self.terms.sources.setdefault(term, op)
            self.values[result] = self.in_context(term)
            if self.values[result] is not term:
                self.terms.sites.setdefault(self.values[result], op)
            if op.name in interfaces.INDEXING:
                self.program.seeds.append(("Indexing", (term,)))
            elif op.name in interfaces.GET_GLOBAL:
                self.program.seeds.append(("Global", (term,)))
            elif op.name in OPS and OPS[op.name].view_of == 0 and len(op.results) == 1 and not opaque:
                self.program.seeds.append(("View", (term, operands[0])))
            if number == 0 and term.traps and (is_partial or (isinstance(result.type, TensorType) and may_trap(term))):
                out.append(self.terms.new(Pin, value=self.values[result]))

    def is_shaped(self, op: Op) -> bool:
        """Rules on such ops are proved for an index of 64 bits, and for dense tensors and vectors of a known rank."""
        program = self.program
        if op.name not in (program.declared_shaped if op.name in program.declared_costs else interfaces.SHAPED):
            return False
        if op.successors or (op.regions and not (op.name in OPS and has_plain_body(op, program.declared_costs))):
            return False
        types = [value.type for value in (*op.operands, *op.results)]
        return bool(op.results) and self.terms.index_width == INDEX.width and all(map(_is_dense, types))

    def shaped(self, op: Op, out: list[Term]) -> None:
        for number, result in enumerate(op.results):
            term = self.terms.op(op.name, result.type, self.attributes(op, number), *self.terms_of(op.operands))
            self.terms.sources.setdefault(term, op)
            self.values[result] = self.in_context(term)
            if number == 0 and may_trap(term):
                out.append(self.terms.new(Pin, value=self.values[result]))

    def attributes(self, op: Op, result: int) -> Term:
        types = tuple(value.type for value in op.results) if len(op.results) > 1 else ()
        record = OpShape(op.name, tuple(sorted(op.properties.items())), tuple(op.attributes.items()), types, result)
        has_body = op.regions and not (op.name in interfaces.LINALG and has_default_region(op))
        return shaped.attributes(self.terms, record, self.yielded(op.name, op.regions[0].blocks[0]) if has_body else ())

    def yielded(self, owner: str, body: Block) -> Values:
        """Of a plain body. Nothing is pinned there and no fact holds, so equal bodies are one term."""
        terms, needs, self.needs = self.terms, self.needs, Needs()
        for k, argument in enumerate(body.arguments):
            is_element = owner in interfaces.LINALG
            self.values[argument] = shaped.element(terms, k, argument.type) if is_element else shaped.index(terms, k)
        for op in body.ops[:-1]:
            if op.name == LOOP_INDEX:
                self.values[op.results[0]] = shaped.index(terms, get(op, "dim", IntegerAttr).value)
            else:
                self.op(op, [])
        self.needs = needs
        return tuple(self.terms_of(body.ops[-1].operands))

    def is_beyond_rules(self, op: Op) -> bool:
        """Rules are proved for an index of 64 bits, and for memrefs that are laid out as their types say."""
        if op.name in interfaces.VIEW:
            return self.program.callees.overrides_strides and has_implied_strides(op.operands[0].type)
        if self.terms.index_width == INDEX.width or op.name.startswith(("affine.", "memref.")):
            return False
        return any(element_of(value.type) == INDEX for value in (*op.operands, *op.results))

    def in_context(self, term: Term) -> Term:
        if term.head in self.needs.in_context and (self.facts or term.type != I1):
            return self.terms.within(self.terms.list(self.facts), term)
        return term

    def constant(self, op: Op) -> Term | None:
        value, type_ = op.properties.get("value"), op.results[0].type
        if isinstance(value, IntegerAttr):
            return constants.written(self.terms, (value.value % (1 << (bit_width(type_) or 0)),), type_)
        if isinstance(value, FloatAttr):
            return self.terms.constant((value.bits,), type_)
        if isinstance(value, DenseAttr) and value.bits and bit_width(type_):
            return constants.written(self.terms, value.bits, type_)
        return None

    def affine(self, op: Op, operands: list[Term]) -> Term | None:
        if op.name not in ("affine.apply", *linear.EXTREMES):
            return None
        results = self.mapped(map_of(op), operands)
        return results[0] if op.name == "affine.apply" else linear.extreme(self.terms, op.name, results)

    def mapped(self, map_: AffineMap, operands: Sequence[Term]) -> list[Term]:
        dims, symbols = operands[: map_.dims], operands[map_.dims :]
        return [linear.from_expression(self.terms, result, dims, symbols) for result in map_.results]

    def statement(self, op: Op) -> Term:
        operands = self.terms_of(op.operands)
        regions: list[Term] = []
        if self.passed and (info := OPS.get(op.name)) and info.effect is Effect.MEMORY and not info.frees:
            for position in {*info.reads, *info.writes}:
                operands[position] = self.tested(operands[position])
        if op.name in SUBSCRIPTED:
            leading = SUBSCRIPTED[op.name]
            operands[leading:] = self.mapped(map_of(op), operands[leading:])
        elif op.name in interfaces.BRANCH:
            passed = zip(op.successors, successor_operands(op) or (), strict=True)
            operands[interfaces.BRANCH[op.name].fixed_operands :] = [
                self.terms.op("goto", UNIT, self.labels[block], *self.terms_of(values)) for block, values in passed
            ]
        elif op.name in STRUCTURED:
            if op.name in interfaces.AFFINE:  # its operands become the lower bounds, then the upper
                ranges = self.parallel_ranges(op)
                operands = [each.lower for each in ranges] + [each.upper for each in ranges]
            regions = [self.region(region, op) for region in op.regions]
        elif op.name in interfaces.LINALG and has_plain_body(op, self.program.declared_costs):  # on memrefs
            operands.append(self.attributes(op, 0))
        else:
            operands += self.terms_of(captures(op)) if op.regions else []
            operands += [self.labels[block] for block in op.successors]
        tag, results = self.tag(op), self.bind(op.results, op)
        if op.name in interfaces.ALLOCATION:
            self.program.allocated_with[self.values[op.results[0]]] = tuple(operands)
        head = ACCESSES.get(op.name, op.name if op.name in OPS else "unknown")
        return self.terms.new(
            Do, head, tag=tag, operands=operands, regions=self.terms.sequence(regions), results=results
        )

    def tested(self, memref: Term) -> Term:
        """A memref that is accessed here, with what the tests that have passed say of it."""
        whole = self.program.testable(memref)
        tests = [each for each in self.passed if whole in each.kids]
        return overlap.tested(self.terms, memref, overlap.all_of(self.terms, tests)) if tests else memref

    def loop(self, op: Op) -> Term:
        operands = self.terms_of(op.operands)
        inits = operands[len(operands) - len(op.results) :]
        if op.name not in interfaces.AFFINE:
            flags = loops.UNSIGNED if "unsignedCmp" in op.properties else 0
            range_ = loops.make_range(self.terms, operands[0], operands[1], operands[2], flags)
        else:
            lower, upper, step = map_of(op, "lowerBoundMap"), map_of(op, "upperBoundMap"), get(op, "step", IntegerAttr)
            starts, ends = self.mapped(lower, operands), self.mapped(upper, operands[lower.dims + lower.symbols :])
            range_ = self.affine_range(starts, ends, step.value)
        block = op.regions[0].blocks[0]
        outer = self.facts, self.weight
        (induction,) = self.bind(block.arguments[:1], op).items
        induction.origin.made_by = self.needs.made_by.get(op, frozenset())
        if not self.is_fallback and op not in self.needs.closed:
            self.terms.open_inductions.add(induction)
        self.count(induction, range_)
        carried = self.bind(block.arguments[1:], op)
        around, size = self.nest, self.program.size
        self.heat.nests[op] = self.nest = around or op
        body, yields = self.body(block)
        self.heat.sizes[op], self.nest = self.program.size - size, around
        self.facts, self.weight = outer
        results = self.bind(op.results, op)
        return self.terms.new(
            For,
            induction=induction,
            range=range_,
            carried=carried,
            inits=inits,
            body=body,
            yields=yields,
            results=results,
        )

    def affine_range(self, starts: Sequence[Term], ends: Sequence[Term], step: int) -> Range:
        lower = self.in_context(linear.extreme(self.terms, "affine.max", starts))
        upper = self.in_context(linear.extreme(self.terms, "affine.min", ends))
        return loops.make_range(self.terms, lower, upper, self.terms.index(step))

    def count(self, induction: Term, range_: Range) -> None:
        """Enters a loop."""
        self.weight = min(self.weight * max(trips.mean_trips(range_), 1.0), _MOST_WEIGHT)
        induction.weight, induction.origin.interval = self.weight, loops.induction_interval(range_)
        self.assume(self.terms.new(InRange, "fact.in", induction=induction, range=range_))

    def assume(self, fact: Term) -> None:
        if self.needs.in_context:
            self.facts += (fact,)

    def enter(self, op: Op, block: Block) -> None:
        """Enters the body of a parallel loop, one dimension at a time."""
        for argument, range_ in zip(block.arguments, self.parallel_ranges(op), strict=False):
            self.count(self.values[argument], range_)

    def parallel_ranges(self, op: Op) -> list[Range]:
        operands = self.terms_of(op.operands)
        ranges: list[Range] = []
        if op.name == "scf.parallel":
            rank = len(op.regions[0].blocks[0].arguments)
            ranges = loops.axes(self.terms, operands, rank)
        elif op.name == "scf.forall":
            dynamic = iter(operands)
            columns = [
                self.terms.indices(mixed(op.properties[key], dynamic))
                for key in ("staticLowerBound", "staticUpperBound", "staticStep")
            ]
            ranges = [
                loops.make_range(self.terms, lower, upper, step) for lower, upper, step in zip(*columns, strict=True)
            ]
        elif op.name == "affine.parallel":
            lower, upper = map_of(op, "lowerBoundsMap"), map_of(op, "upperBoundsMap")
            starts = iter(self.mapped(lower, operands))
            ends = iter(self.mapped(upper, operands[lower.dims + lower.symbols :]))
            groups = (integers_in(op.properties[key]) for key in ("lowerBoundsGroups", "upperBoundsGroups", "steps"))
            for lows, highs, step in zip(*groups, strict=True):
                bounds = [next(starts) for _ in range(lows)], [next(ends) for _ in range(highs)]
                ranges.append(self.affine_range(*bounds, step))
        return ranges

    def body(self, block: Block) -> tuple[Term, Term]:
        sequence = self.sequence(block.ops[:-1])
        return sequence, self.uses(block.ops[-1].operands)

    def branch(self, op: Op) -> If:
        operands = self.terms_of(op.operands)
        if op.name not in interfaces.AFFINE:
            condition = operands[0]
        else:
            set_ = get(op, "condition", IntegerSetAttr).set
            tested = AffineMap(set_.dims, set_.symbols, tuple(expr for expr, _ in set_.constraints))
            equalities = tuple(int(equal) for _, equal in set_.constraints)
            condition = self.terms.weighted("affine.holds", I1, self.mapped(tested, operands), equalities)
        arms = []
        outer, passed, is_fallback = self.facts, self.passed, self.is_fallback
        for region, fact in zip(op.regions, ("fact.true", "fact.false"), strict=True):
            self.assume(self.terms.new(Branched, fact, condition=condition.plain))
            if op.name not in interfaces.AFFINE and ANY_CONDITION in self.needs.in_context:
                self.values[op.operands[0]] = self.terms.within(self.terms.list(self.facts), condition.plain)
            if fact == "fact.true":
                self.passed = passed + overlap.tests_in(condition)
            else:
                self.is_fallback |= overlap.is_test(condition)
            arms.append(self.body(region.blocks[0]) if region.blocks else (self.terms.nil, self.terms.empty))
            self.facts, self.passed, self.is_fallback = outer, passed, is_fallback
        if op.name not in interfaces.AFFINE:
            self.values[op.operands[0]] = condition
        elif ANY_CONDITION in self.needs.in_context:
            condition = self.terms.within(self.terms.list(outer), condition)
        (then, then_yields), (otherwise, else_yields) = arms
        return self.terms.new(
            If,
            tag=self.tag(op),
            condition=condition,
            then=then,
            then_yields=then_yields,
            otherwise=otherwise,
            else_yields=else_yields,
            results=self.bind(op.results, op),
        )
