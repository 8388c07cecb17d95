"""A plain term back to IR. This gives common-subexpression elimination, code motion and dead-code removal."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from eqopt.egraph import linear, loops
from eqopt.egraph.encode import BRANCHES, SUBSCRIPTED, captures
from eqopt.egraph.terms import Term, Terms, signed, source_of, statements
from eqopt.extract.dead_code import pass_values, remove_dead_code
from eqopt.extract.emit_values import NotAffine, ValueEmitter
from eqopt.extract.placement import place
from eqopt.frontend.affine import IntegerSet
from eqopt.frontend.attributes import AffineMapAttr, Attribute, IntegerAttr, IntegerSetAttr, UnitAttr
from eqopt.frontend.cfg import immediate_dominators
from eqopt.frontend.dialects.shared import constant
from eqopt.frontend.ir import Block, Op, Region, Value
from eqopt.frontend.properties import SEGMENTS, dense_of, i32_array
from eqopt.frontend.types import I32, INDEX, TensorType


def elaborate(terms: Terms, body: Term, made_by: dict[Op, frozenset[str]], lenient: bool = False) -> Region:
    """The body of a function. `made_by` learns which rules made each loop."""
    elaborator = _Elaborator(terms, lenient, made_by)
    region = elaborator.region(body)
    floating = remove_dead_code(region, elaborator.floating, elaborator.may_not_end)
    place(region, floating, elaborator.needs_top_level & elaborator.affine.top_level)
    return region


class _Elaborator(ValueEmitter):
    def __init__(self, terms: Terms, lenient: bool, made_by: dict[Op, frozenset[str]]) -> None:
        super().__init__(terms, lenient)
        self.made_by = made_by
        self.may_not_end: set[Op] = set()
        self.targets: dict[Term, Block] = {}

    def region(self, region: Term, owner: str = "") -> Region:
        """Leaves out the blocks that nothing reaches, and joins a block to the only one that jumps to it."""
        parts = {block.kids[0]: block.kids[1:] for block in statements(region.kids[0])}
        if not parts:
            return Region()
        entry = next(iter(parts))
        bodies: dict[Term, list[Term]] = {}
        pending, entries = [entry], Counter([entry])
        while pending:
            label = pending.pop()
            bodies[label] = list(statements(parts.setdefault(label, label.kids)[1]))  # a Shape is its own label
            for target in _targets(bodies[label], parts):
                entries[target] += 1
                pending += [target] * (entries[target] == 1)
        for label in [label for label in parts if label in bodies]:
            body = bodies.get(label, [])
            while body and body[-1].head == "cf.br" and entries[(jump := body[-1].kids[1].kids[0]).kids[0]] == 1:
                passed = self.terms.make("Let", (parts[jump.kids[0]][0], self.terms.list(jump.kids[1:])))
                body[-1:] = [passed, *bodies.pop(jump.kids[0])]
        labels = {}
        for label in (label for label in parts if label in bodies):
            name = label.origin.label if label.kind == "Name" else None
            self.targets[label] = Block([parameter.type for parameter in parts[label][0].kids], name)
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
                self.define(parts[labels[block]][0].kids, block.arguments)
                self.affine.enter(Op(owner, regions=[result]))
                for statement in bodies[labels[block]]:
                    self.statement(statement)
                for child in children[block]:
                    fill(child)

        fill(result.blocks[0])
        return result

    def statement(self, statement: Term) -> None:
        kind, kids = statement.kind, statement.kids
        if kind == "Let":
            self.bind(kids[0].kids, self.values(kids[1].kids))
        elif kind == "Pin":
            self.value(kids[0])
        elif kind == "For" and kids[0].origin.made_by and loops.constant_trips(kids[1]) == 0:
            self.bind(kids[6].kids, self.values(kids[3].kids))
        else:
            op = (
                self.loop(statement)
                if kind == "For"
                else self.branch(statement)
                if kind == "If"
                else self.op(statement)
            )
            if source := source_of(statement):
                op.attributes, op.location, op.position = dict(source.attributes), source.location, source.position
                for new, old in zip(op.regions, source.regions, strict=False) if kind != "Do" else ():
                    for block in old.blocks:  # terms keep no more of a yield than its operands
                        made, model = new.blocks[0].ops[-1], block.ops[-1]
                        made.attributes, made.location = dict(model.attributes), model.location
            self.block.ops.append(op)
            self.define(kids[-1].kids, op.results)

    def op(self, statement: Term) -> Op:
        source = source_of(statement) or Op(statement.head)
        name, properties, operands = source.name, dict(source.properties), statement.kids[1].kids
        types = [result.type for result in statement.kids[3].kids]
        if name in BRANCHES:
            return self.jump(name, properties, operands)
        if name in SUBSCRIPTED:
            leading = SUBSCRIPTED[name]
            values, mapping = self.values(operands[:leading]), self.mapping(operands[leading:])
            if mapping.is_valid:
                self.rely_on(mapping.operands)
                return Op(name, values + mapping.operands, types, {**properties, "map": AffineMapAttr(mapping.map)})
            properties.pop("map", None)
            name = name.replace("affine.vector_", "vector.").replace("affine.", "memref.")
        count = len(operands) - len(source.successors)
        values = self.bound_maps(operands, properties) if name == "affine.parallel" else self.values(operands[:count])
        if name == "scf.parallel":
            self.mend_steps(values, len(source.regions[0].blocks[0].arguments))
        if name.startswith("affine.") and not name.endswith("yield"):
            self.require_affine(values)
        if source.regions and statement.kids[2].kind == "Nil":  # its regions were not encoded
            outside = dict(zip(captures(source), values[len(source.operands) :], strict=True))
            inner = [value for op in source.walk() if op.name.startswith("affine.") for value in op.operands]
            self.rely_on([outside[value] for value in inner if value in outside])
            counters = [v for v in inner if not isinstance(v.owner, Op) or v.owner.name == "affine.apply"]
            self.require_affine([outside[value] for value in counters if value in outside])
            regions, values = source.clone(outside).regions, values[: len(source.operands)]
        else:
            self.depth += 1
            regions = [self.region(region, name) for region in statements(statement.kids[2])]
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
            groups = [bound.kids if bound.head == head else (bound,) for bound in terms]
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
        tested = self.values(operands[: name != "cf.br"])
        edges = operands[len(tested) :]
        op = Op(name, tested, (), properties, (), [self.targets[edge.kids[0]] for edge in edges])
        pass_values(op, [self.values(edge.kids[1:]) for edge in edges])
        return op

    def body(self, op: Op, names: Sequence[Term], sequence: Term, yields: Term) -> None:
        self.depth += 1
        with self.scope():
            self.block = Block([name.type for name in names])
            op.regions.append(Region([self.block]))
            self.define(names, self.block.arguments)
            self.affine.enter(op)
            for statement in statements(sequence):
                self.statement(statement)
            values = self.values(yields.kids)
            self.block.ops.append(Op(f"{op.name.partition('.')[0]}.yield", values))
        self.depth -= 1

    def loop(self, loop: Term) -> Op:
        counter, range_, carried, inits, body, yields, _ = loop.kids
        starts = self.values(inits.kids)
        source, op = source_of(loop), None
        if source is not None and source.name == "affine.for":
            op = self.affine_loop(range_, starts)
        if op is None:
            unsigned: dict[str, Attribute] = {"unsignedCmp": UnitAttr()} if range_.flags == loops.UNSIGNED else {}
            op = Op("scf.for", self.values(range_.kids) + starts, [start.type for start in starts], unsigned)
        self.body(op, (counter, *carried.kids), body, yields)
        if counter.origin.made_by:
            self.made_by[op] = counter.origin.made_by
        if not loops.is_steady(range_):
            self.may_not_end.add(op)
        return op

    def affine_loop(self, range_: Term, starts: list[Value]) -> Op | None:
        step = signed(range_.kids[2]) or 0
        if step <= 0 or range_.flags or range_.kids[0].type != INDEX:
            return None
        lower, upper = (
            self.mapping(bound.kids if bound.head == head else (bound,))
            for bound, head in zip(range_.kids, linear.EXTREMES[::-1], strict=False)
        )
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

    def branch(self, branch: Term) -> Op:
        _, condition, then, then_yields, otherwise, else_yields, results = branch.kids
        types = [result.type for result in results.kids]
        mapping = self.mapping(condition.kids) if condition.head == "affine.holds" else None
        if mapping is not None and mapping.is_valid:
            self.rely_on(mapping.operands)
            constraints = tuple(zip(mapping.map.results, map(bool, condition.bits), strict=True))
            set_ = IntegerSetAttr(IntegerSet(mapping.map.dims, mapping.map.symbols, constraints))
            op = Op("affine.if", mapping.operands, types, {"condition": set_})
        else:
            op = Op("scf.if", [self.value(condition)], types)
        self.body(op, (), then, then_yields)
        self.body(op, (), otherwise, else_yields)
        return op


def _targets(body: Sequence[Term], labels: dict[Term, tuple[Term, ...]]) -> list[Term]:
    operands = body[-1].kids[1].kids if body and body[-1].kind == "Do" else ()
    return [each.kids[0] if each.head == "goto" else each for each in operands if each.head == "goto" or each in labels]
