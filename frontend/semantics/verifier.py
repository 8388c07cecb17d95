"""Checks that a module is valid: signatures, terminators, dominance, symbols and affine operands."""

from __future__ import annotations

from eqopt.frontend.dialects import OPS
from eqopt.frontend.errors import InputError, Invalid, Position, require, shorten
from eqopt.frontend.interfaces import SYMBOL_TABLE
from eqopt.frontend.ir.attributes import StringAttr
from eqopt.frontend.ir.constraints import CLASSES, require_types, types_of
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import IndexType
from eqopt.frontend.limits import room_to_nest
from eqopt.frontend.semantics.affine_scope import AffineScope
from eqopt.frontend.semantics.cfg import immediate_dominators, successor_operands
from eqopt.frontend.syntax.formats import regions_of
from eqopt.frontend.syntax.opinfo import OpInfo
from eqopt.frontend.syntax.properties import SEGMENTS


def verify(module: Op) -> None:
    """Raises InputError at the first fault. An op with no position takes that of the nearest op around it."""
    with room_to_nest():
        Context().check_op(module)


def verify_alone(op: Op) -> None:
    """A known op that stands nowhere yet, without the ops inside it. Raises Invalid."""
    Context().check_known(op, OPS[op.name])


class Context:
    """One walk over a module. An op's own `verify` may ask it about the op's surroundings."""

    def __init__(self) -> None:
        self._parents: list[Op] = []
        self._visible: set[Value] = set()
        self._affine = AffineScope()
        self._at_top_level = True
        self._in_unknown_op = False
        self._tables: dict[Op, dict[str, Op]] = {}
        self._good_signatures: set[tuple[object, ...]] = set()

    @property
    def parent(self) -> Op:
        return self._parents[-1]

    def lookup(self, name: str, kind: str) -> Op:
        """The op that defines a symbol. Any unknown op around the use may be the symbol table."""
        for parent in reversed(self._parents):
            if parent.name in SYMBOL_TABLE or parent.name not in OPS:
                found = self._symbols(parent).get(name)
                if found is not None:
                    require(found.name == kind, f"refers to @{shorten(name)}, which is not a {kind}")
                    return found
                if parent.name in OPS:
                    break
        raise Invalid(f"refers to @{shorten(name)}, which is not defined")

    def require_symbol_table(self) -> None:
        if self._parents and self.parent.name not in SYMBOL_TABLE and self.parent.name in OPS:
            raise Invalid("defines a symbol, so it must stand directly in a module")

    def require_affine(self, operands: list[Value], dims: int) -> None:
        if self._in_unknown_op:  # which may open an affine scope of its own
            return
        for position, value in enumerate(operands):
            if position < dims and not self._affine.is_dim(value):
                raise Invalid(f"cannot use {_name(value)} as an affine dimension")
            if position >= dims and not self._affine.is_symbol(value):
                raise Invalid(f"cannot use {_name(value)} as an affine symbol")

    def require_no_dims(self, symbols: list[Value]) -> None:
        """affine.apply takes any index as a symbol, except one that is a dim and no symbol."""
        self.require_affine(list(filter(self._affine.is_dim, symbols)), 0)

    def _symbols(self, table: Op) -> dict[str, Op]:
        if table not in self._tables:
            symbols = self._tables[table] = {}
            for op in (op for region in table.regions for block in region.blocks for op in block.ops):
                name = op.properties.get("sym_name") or op.attributes.get("sym_name")
                if isinstance(name, StringAttr) and symbols.setdefault(name.value, op) is not op and table.name in OPS:
                    raise InputError(f"the symbol @{shorten(name.value)} is defined twice", self._position(op))
        return self._tables[table]

    def _position(self, op: Op) -> Position | None:
        return next((each.position for each in (op, *reversed(self._parents)) if each.position), None)

    def _error(self, op: Op, message: object) -> InputError:
        return InputError(f"{shorten(op.name)} {message}", self._position(op))

    def check_op(self, op: Op) -> None:
        info = OPS.get(op.name)
        try:
            if not self._visible.issuperset(op.operands):
                hidden = next(value for value in op.operands if value not in self._visible)
                raise Invalid(
                    f"uses {_name(hidden)}, whose definition does not dominate it or lies outside its function"
                )
            if info is not None:
                self.check_known(op, info)
            if op.regions:
                self._check_regions(op, info)
            if not self._at_top_level and any(isinstance(result.type, IndexType) for result in op.results):
                self._affine.learn(op)
        except Invalid as error:
            raise self._error(op, error) from None

    def check_known(self, op: Op, info: OpInfo) -> None:
        if op.properties or info.kinds:
            _check_properties(op, info)
        # Large programs repeat a few signatures, and their types are mostly the same objects.
        types = [id(value.type) for value in op.operands + op.results]
        signature = (info, len(op.operands), op.properties[SEGMENTS] if info.segmented else None, *types)
        if signature not in self._good_signatures:
            _check_signature(op, info)
            self._good_signatures.add(signature)
        if op.regions or info.regions:
            regions_of(info, op)
            if info.single_block or info.implicit_terminator:
                require(all(len(region.blocks) <= 1 for region in op.regions), "expects regions of one block")
        if info.successors is not None and len(op.successors) != info.successors:
            raise Invalid(f"expects {info.successors} successors, but has {len(op.successors)}")
        if info.parents and (not self._parents or self.parent.name not in info.parents):
            parents = info.parents if len(info.parents) < 10 else (info.parents[0], "another op of its kind")
            raise Invalid(f"must stand directly in {' or '.join(parents)}")
        if info.verify is not None:
            info.verify(op, self)
        if op.successors:
            for block, values in zip(op.successors, successor_operands(op) or (), strict=True):
                require_types(values, types_of(block.arguments), f"for ^{block.name or 'its successor'} operands")

    def _check_regions(self, op: Op, info: OpInfo | None) -> None:
        saved = self._visible, self._at_top_level, self._in_unknown_op
        self._at_top_level = info is None or info.isolated
        if self._at_top_level:
            self._in_unknown_op = info is None
        if info is not None and info.isolated:
            self._visible = set()
        self._affine.enter(op)
        self._parents.append(op)
        if op.name in SYMBOL_TABLE:
            self._symbols(op)
        for region in op.regions:
            if region.blocks:
                self._check_region(region, info)
        self._parents.pop()
        self._visible, self._at_top_level, self._in_unknown_op = saved

    def _check_region(self, region: Region, info: OpInfo | None) -> None:
        blocks = region.blocks
        loose = len(blocks) == 1 and (info is None or info.no_terminator)  # no terminator, and ops in any order
        targets = set(blocks[1:])
        defined: dict[Block, list[Value]] = {}
        for block in blocks:
            self._check_ending(block, targets, loose)
            defined[block] = block.arguments + [result for op in block.ops for result in op.results]
            if self._at_top_level:
                self._affine.top_level.update(defined[block])
        dominators = {} if loose else immediate_dominators(region)
        children: dict[Block | None, list[Block]] = {}
        for block, dominator in dominators.items():
            children.setdefault(dominator, []).append(block)
        stack = [(block, True) for block in children.get(None, ())]
        while stack:
            block, entering = stack.pop()
            if entering:
                self._check_block(block)
                stack.append((block, False))
                stack += [(child, True) for child in reversed(children.get(block, ()))]
            else:
                self._visible.difference_update(defined[block])
        if len(dominators) < len(blocks):  # dominance says nothing of a block that is never reached
            everything = [value for values in defined.values() for value in values]
            self._visible.update(everything)
            for block in blocks:
                if block not in dominators:
                    self._check_block(block)
            self._visible.difference_update(everything)

    def _check_block(self, block: Block) -> None:
        visible = self._visible
        visible.update(block.arguments)
        for op in block.ops:
            self.check_op(op)
            visible.update(op.results)

    def _check_ending(self, block: Block, targets: set[Block], loose: bool) -> None:
        if not block.ops:
            if not loose:
                raise self._error(self.parent, "has an empty block, but a block ends in a terminator")
            return
        for op in block.ops[:-1]:
            if op.successors or (op.name in OPS and OPS[op.name].terminator):
                raise self._error(op, "must be the last op of its block")
        last = block.ops[-1]
        if not loose and last.name in OPS and not OPS[last.name].terminator:
            raise self._error(last, "ends its block, but is not a terminator")
        if not targets.issuperset(last.successors):
            raise self._error(last, "branches to an entry block, or to a block of another region")


def _name(value: Value) -> str:
    return f"%{shorten(value.name)}" if value.name else f"a value of type {shorten(value.type)}"


def _check_properties(op: Op, info: OpInfo) -> None:
    found = 0
    for name, kind in info.kinds.items():
        value = op.properties.get(name)
        if value is not None:
            found += 1
            if not kind.admits(value):
                raise Invalid(f"expects {name} to be {kind.description}, but it is {shorten(value)}")
        elif kind.required:
            raise Invalid(f"needs the property {name}")
    if found < len(op.properties):
        raise Invalid(f"has no property named {shorten(min(op.properties.keys() - info.kinds.keys()))}")


def _check_signature(op: Op, info: OpInfo) -> None:
    types = {name: types_of(values) for name, values in info.groups(op).items()}
    for slot in sorted(info.operand_slots + info.result_slots, key=lambda slot: bool(slot.source)):
        implied = slot.implied_type(types)
        for type_ in types[slot.name]:
            if type_ != implied if implied else not CLASSES[slot.constraint][1](type_):
                wanted = shorten(implied or CLASSES[slot.constraint][0], 200)
                raise Invalid(f"expects '{slot.name}' to be {wanted}, but it is {shorten(type_, 200)}")
