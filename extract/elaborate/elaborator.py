"""A plain term back to IR. This gives common-subexpression elimination, code motion and dead-code removal."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from eqopt.egraph.encode.encoder import captures
from eqopt.egraph.terms import (
    Attributes,
    BasicBlock,
    BlockList,
    Do,
    For,
    Goto,
    If,
    Let,
    Name,
    Nil,
    Pin,
    Range,
    Shape,
    Term,
    Terms,
    loops,
    signed,
    source_of,
    statements,
)
from eqopt.extract.elaborate.dead_code import pass_values, remove_dead_code
from eqopt.extract.elaborate.emit_shaped import ShapedEmitter
from eqopt.extract.elaborate.emit_values import NotAffine
from eqopt.extract.elaborate.placement import place
from eqopt.frontend.dialects.shared import constant
from eqopt.frontend.errors import InternalError
from eqopt.frontend.interfaces import ACCESS, AFFINE, BRANCH, PARALLEL, YIELD
from eqopt.frontend.ir.affine import IntegerSet
from eqopt.frontend.ir.attributes import AffineMapAttr, Attribute, IntegerAttr, IntegerSetAttr, UnitAttr
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import I32, INDEX, TensorType
from eqopt.frontend.semantics.cfg import immediate_dominators
from eqopt.frontend.syntax.properties import SEGMENTS, dense_of, i32_array

_Blocks = dict[Term, BasicBlock | Shape]  # by label


def elaborate(
    terms: Terms,
    body: Term,
    made_by: dict[Op, frozenset[str]],
    lenient: bool = False,
    affine_scope: bool = True,
    shares_fills: bool = True,
) -> Region:
    """The body of a function. `made_by` learns which rules made each loop."""
    elaborator = _Elaborator(terms, lenient, shares_fills, made_by)
    elaborator.depth = int(not affine_scope)  # then only what comes from constants is a symbol
    region = elaborator.region(body)
    floating = remove_dead_code(region, elaborator.floating, elaborator.may_not_end, elaborator.homes.keys())
    place(region, floating, elaborator.needs_top_level & elaborator.affine.top_level)
    return region


class _Elaborator(ShapedEmitter):
    def __init__(self, terms: Terms, lenient: bool, shares_fills: bool, made_by: dict[Op, frozenset[str]]) -> None:
        super().__init__(terms, lenient, shares_fills)
        self.made_by = made_by
        self.may_not_end: set[Op] = set()
        self.targets: dict[Term, Block] = {}

    def region(self, region: Term, owner: str = "") -> Region:
        """Leaves out the blocks that nothing reaches, and joins a block to the only one that jumps to it."""
        assert isinstance(region, BlockList)
        parts: _Blocks = {block.label: block for block in statements(region.blocks) if isinstance(block, BasicBlock)}
        if not parts:
            return Region()
        entry = next(iter(parts))
        bodies: dict[Term, list[Term]] = {}
        pending, entries = [entry], Counter([entry])
        while pending:
            label = pending.pop()
            if isinstance(label, Shape):  # it is its own label
                parts[label] = label
            bodies[label] = list(statements(parts[label].body))
            for target in _targets(bodies[label], parts):
                entries[target] += 1
                pending += [target] * (entries[target] == 1)
        for label in [label for label in parts if label in bodies]:
            body = bodies.get(label, [])
            while (jump := _only_jump(body)) and entries[jump.label] == 1:
                passed = self.terms.new(Let, results=parts[jump.label].parameters, values=jump.arguments)
                body[-1:] = [passed, *bodies.pop(jump.label)]
        labels = {}
        for label in (label for label in parts if label in bodies):
            name = label.origin.label if isinstance(label, Name) else None
            self.targets[label] = Block([parameter.type for parameter in parts[label].parameters], name)
            labels[self.targets[label]] = label
        result = Region(labels)
        for block, label in labels.items():  # enough of a terminator to find the dominators
            block.ops = [Op("", successors=[self.targets[target] for target in _targets(bodies[label], parts)])]
        children = defaultdict(list)
        for block, parent in immediate_dominators(result).items():
            children[parent].append(block)

        def fill(block: Block) -> None:
            with self.scope():
                self.block, block.ops = block, []
                self.define(parts[labels[block]].parameters, block.arguments)
                self.affine.enter(Op(owner, regions=[result]))
                for statement in bodies[labels[block]]:
                    self.statement(statement)
                for child in children[block]:
                    fill(child)

        fill(result.blocks[0])
        return result

    def statement(self, statement: Term) -> None:
        match statement:
            case Do():
                self.append(self.op(statement), statement)
            case Let():
                self.bind(statement.results, self.values(statement.values))
            case Pin():
                self.value(statement.value)
            case For() if statement.induction.origin.made_by and loops.constant_trips(statement.range) == 0:
                self.bind(statement.results, self.values(statement.inits))
            case For():
                self.append(self.loop(statement), statement)
            case If():
                self.append(self.branch(statement), statement)
            case _:
                raise InternalError(f"{statement} stands where a statement must")

    def append(self, op: Op, statement: Do | For | If) -> None:
        if source := source_of(statement):
            op.attributes, op.location, op.position = dict(source.attributes), source.location, source.position
            for new, old in () if isinstance(statement, Do) else zip(op.regions, source.regions, strict=False):
                for block in old.blocks:  # terms keep no more of a yield than its operands
                    made, model = new.blocks[0].ops[-1], block.ops[-1]
                    made.attributes, made.location = dict(model.attributes), model.location
        self.block.ops.append(op)
        self.define(statement.results, op.results)

    def op(self, statement: Do) -> Op:
        source = source_of(statement) or Op(statement.head)
        name, properties, operands = source.name, dict(source.properties), statement.operands
        types = [result.type for result in statement.results]
        if name in BRANCH:
            return self.jump(name, properties, operands)
        if operands and isinstance(attributes := operands[-1], Attributes):
            op = Op(name, self.values(operands[:-1]), types, properties)
            op.regions = self.regions(op, attributes, source)
            return op
        if name in ACCESS and name in AFFINE:
            leading = ACCESS[name].fixed_operands
            values, mapping = self.values(operands[:leading]), self.mapping(operands[leading:])
            if mapping.is_valid:
                self.rely_on(mapping.operands)
                return Op(name, values + mapping.operands, types, {**properties, "map": AffineMapAttr(mapping.map)})
            properties.pop("map", None)
            name = AFFINE[name].non_affine
        count = len(operands) - len(source.successors)
        has_maps = name in PARALLEL and name in AFFINE
        values = self.bound_maps(operands, properties) if has_maps else self.values(operands[:count])
        if name == "scf.parallel":
            self.mend_steps(values, len(source.regions[0].blocks[0].arguments))
        if name.startswith("affine.") and name not in YIELD:
            self.require_affine(values)
        if source.regions and isinstance(statement.regions, Nil):  # its regions were not encoded
            outside = dict(zip(captures(source), values[len(source.operands) :], strict=True))
            inner = [value for op in source.walk() if op.name.startswith("affine.") for value in op.operands]
            self.rely_on([outside[value] for value in inner if value in outside])
            dims = [v for v in inner if not isinstance(v.owner, Op) or v.owner.name == "affine.apply"]
            self.require_affine([outside[value] for value in dims if value in outside])
            regions, values = source.clone(outside).regions, values[: len(source.operands)]
        else:
            self.depth += 1
            regions = [self.region(region, name) for region in statements(statement.regions)]
            self.depth -= 1
        return Op(name, values, types, properties, regions, [self.targets[label] for label in operands[count:]])

    def mend_steps(self, operands: list[Value], rank: int) -> None:
        """A step that is not positive is undefined if the loop is reached, but invalid once it is a constant."""
        for position in range(2 * rank, 3 * rank):
            if (step := constant(operands[position])) is not None and step <= 0:
                operands[position] = self.value(self.terms.index(1))

    def bound_maps(self, bounds: Sequence[Term], properties: dict[str, Attribute]) -> list[Value]:
        """Sets the maps of an affine.parallel from its lower and then its upper bounds, and gives their operands."""
        rank, operands = len(bounds) // 2, []
        for side, head, terms in (("lower", "affine.max", bounds[:rank]), ("upper", "affine.min", bounds[rank:])):
            groups = [_results(bound, head) for bound in terms]
            mapping = self.mapping([result for group in groups for result in group])
            if not (mapping.is_valid or self.lenient):
                raise NotAffine
            properties[f"{side}BoundsMap"] = AffineMapAttr(mapping.map)
            properties[f"{side}BoundsGroups"] = dense_of([len(group) for group in groups], TensorType((rank,), I32))
            operands += mapping.operands
        return operands

    def require_affine(self, operands: Sequence[Value]) -> None:
        indices = [operand for operand in operands if operand.type == INDEX]
        if not self.lenient and not all(map(self.affine.is_dim, indices)):
            raise NotAffine
        self.rely_on(indices)

    def jump(self, name: str, properties: dict[str, Attribute], operands: Sequence[Term]) -> Op:
        edges = [each for each in operands if isinstance(each, Goto)]
        tested = self.values(operands[: -len(edges)])
        op = Op(name, tested, (), properties, (), [self.targets[edge.label] for edge in edges])
        pass_values(op, [self.values(edge.arguments) for edge in edges])
        return op

    def body(self, op: Op, names: Sequence[Term], sequence: Term, yields: Sequence[Term]) -> None:
        self.depth += 1
        with self.scope():
            self.block = Block([name.type for name in names])
            op.regions.append(Region([self.block]))
            self.define(names, self.block.arguments)
            self.affine.enter(op)
            for statement in statements(sequence):
                self.statement(statement)
            values = self.values(yields)
            self.block.ops.append(Op(f"{op.name.partition('.')[0]}.yield", values))
        self.depth -= 1

    def loop(self, loop: For) -> Op:
        induction, range_, starts = loop.induction, loop.range, self.values(loop.inits)
        source, op = source_of(loop), None
        if source is not None and source.name in AFFINE:
            op = self.affine_loop(range_, starts)
        if op is None:
            unsigned: dict[str, Attribute] = {"unsignedCmp": UnitAttr()} if range_.flags == loops.UNSIGNED else {}
            op = Op("scf.for", self.values(range_.operands) + starts, [start.type for start in starts], unsigned)
        self.body(op, (induction, *loop.carried), loop.body, loop.yields)
        if induction.origin.made_by:
            self.made_by[op] = induction.origin.made_by
        if not loops.is_steady(range_):
            self.may_not_end.add(op)
        return op

    def affine_loop(self, range_: Range, starts: list[Value]) -> Op | None:
        step = signed(range_.step) or 0
        if step <= 0 or range_.flags or range_.lower.type != INDEX:
            return None
        lower = self.mapping(_results(range_.lower, "affine.max"))
        upper = self.mapping(_results(range_.upper, "affine.min"))
        if not (lower.is_valid and upper.is_valid):
            return None
        self.rely_on(lower.operands + upper.operands)
        properties: dict[str, Attribute] = {
            "lowerBoundMap": AffineMapAttr(lower.map),
            "upperBoundMap": AffineMapAttr(upper.map),
            "step": IntegerAttr(step, INDEX),
            SEGMENTS: i32_array([len(lower.operands), len(upper.operands), len(starts)]),
        }
        return Op("affine.for", lower.operands + upper.operands + starts, [start.type for start in starts], properties)

    def branch(self, branch: If) -> Op:
        condition, types = branch.condition, [result.type for result in branch.results]
        mapping = self.mapping(condition.kids) if condition.head == "affine.holds" else None
        if mapping is not None and mapping.is_valid:
            self.rely_on(mapping.operands)
            constraints = tuple(zip(mapping.map.results, map(bool, condition.bits), strict=True))
            set_ = IntegerSetAttr(IntegerSet(mapping.map.dims, mapping.map.symbols, constraints))
            op = Op("affine.if", mapping.operands, types, {"condition": set_})
        else:
            op = Op("scf.if", [self.value(condition)], types)
        self.body(op, (), branch.then, branch.then_yields)
        self.body(op, (), branch.otherwise, branch.else_yields)
        return op


def _results(bound: Term, extreme: str) -> Sequence[Term]:
    """Those of a bound's map."""
    return bound.kids if bound.head == extreme else (bound,)


def _exit_operands(body: Sequence[Term]) -> Sequence[Term]:
    return body[-1].operands if body and isinstance(body[-1], Do) else ()


def _only_jump(body: Sequence[Term]) -> Goto | None:
    """The successor of an unconditional branch."""
    match _exit_operands(body):
        case [Goto() as jump]:
            return jump
    return None


def _targets(body: Sequence[Term], blocks: _Blocks) -> list[Term]:
    operands = _exit_operands(body)
    return [
        each.label if isinstance(each, Goto) else each for each in operands if isinstance(each, Goto) or each in blocks
    ]
