"""The directives for the structured ops of linalg, whose syntax MLIR does not give as a format."""

from __future__ import annotations

from eqopt.frontend.dialects.linalg_bodies import same_body, scalar_type
from eqopt.frontend.dialects.linalg_maps import default_maps, maps_attribute
from eqopt.frontend.dialects.linalg_named import ITERATOR, standard_body, word_of
from eqopt.frontend.dialects.shared import spell_types
from eqopt.frontend.errors import require
from eqopt.frontend.ir.attributes import ArrayAttr, Attribute, DictAttr, StringAttr, spell_dictionary
from eqopt.frontend.ir.constraints import types_of
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import TensorType, Type
from eqopt.frontend.syntax.formats import Draft, Element, View, read_region
from eqopt.frontend.syntax.properties import SEGMENTS, get
from eqopt.frontend.syntax.reader import Reader


def _operand_types(draft: Draft) -> list[Type]:
    return draft.types.get("inputs", []) + draft.types.get("outputs", [])


class _Unwritten(Element):
    def write(self, view: View) -> str:
        return ""


class _Inherent(_Unwritten, word="inherent"):
    """`<{...}>`, as in generic form."""

    def read(self, reader: Reader, draft: Draft) -> None:
        if reader.peek()[:1] == "<":
            draft.add_attributes(_entries(reader, reader.attribute_in_angles()))


class _MoreAttributes(_Unwritten, word="more-attributes"):
    """A second place where the dictionary may stand."""

    def read(self, reader: Reader, draft: Draft) -> None:
        draft.add_attributes(reader.dictionary())


def _entries(reader: Reader, attribute: Attribute) -> dict[str, Attribute]:
    if not isinstance(attribute, DictAttr):
        raise reader.error("expected a dictionary", reader.at - 1)
    return dict(attribute.entries)


class _Traits(Element, word="traits"):
    """The properties of linalg.generic, with its iterator types as strings."""

    def read(self, reader: Reader, draft: Draft) -> None:
        entries = _entries(reader, reader.attribute())
        if isinstance(iterators := entries.get("iterator_types"), ArrayAttr):
            words = [(item.value if isinstance(item, StringAttr) else "", item) for item in iterators.items]
            entries["iterator_types"] = ArrayAttr(tuple(ITERATOR.words.get(*pair) for pair in words))
        draft.add_attributes(entries)

    def write(self, view: View) -> str:
        entries = {name: value for name, value in view.op.properties.items() if name != SEGMENTS}
        iterators = get(view.op, "iterator_types", ArrayAttr).items
        entries["iterator_types"] = ArrayAttr(tuple(StringAttr(word_of(ITERATOR, item)) for item in iterators))
        return spell_dictionary(sorted(entries.items()))


class _Attrs(Element, word="attrs"):
    """`attrs = {...}`, or nothing."""

    def read(self, reader: Reader, draft: Draft) -> None:
        if reader.accept("attrs"):
            reader.expect("=")
            draft.add_attributes(reader.dictionary())

    def write(self, view: View) -> str:
        return f"attrs = {spell_dictionary(sorted(view.op.attributes.items()))}" if view.op.attributes else ""


class _Returns(Element, word="returns"):
    """`-> type`, `-> (types)`, or nothing."""

    def read(self, reader: Reader, draft: Draft) -> None:
        draft.types["results"] = reader.result_types() if reader.accept("->") else []

    def write(self, view: View) -> str:
        text = spell_types(types_of(view.op.results))
        return text and (f"-> {text}" if len(view.op.results) == 1 else f"-> ({text})")


class _TiedResults(_Unwritten, word="tied-results"):
    """No text: there is a result for each output that is a tensor."""

    def read(self, reader: Reader, draft: Draft) -> None:
        inputs, outputs = (draft.types.get(name, []) for name in ("inputs", "outputs"))
        require(outputs, "expects an output")
        require(len(inputs) == len(outputs) or not self.info.equal_runs, "expects as many inputs as outputs")
        require(inputs or self.info.operand_slots[0].arity, "expects an input")
        draft.types["results"] = [type_ for type_ in outputs if isinstance(type_, TensorType)]


class _Maps(Element, word="maps"):
    """`indexing_maps = [...]`, or nothing for the usual ones, which `usual-maps()` supplies."""

    def read(self, reader: Reader, draft: Draft) -> None:
        if reader.accept(self.name):
            reader.expect("=")
            draft.properties[self.name] = reader.attribute()

    def write(self, view: View) -> str:
        maps = view.op.properties.get(self.name)
        require(maps or not view.printer.exact, "would gain its maps")
        usual = maps_attribute(default_maps(view.op.name, types_of(view.op.operands)))
        return "" if maps in (None, usual) else f"{self.name} = {maps}"


class _UsualMaps(_Unwritten, word="usual-maps"):
    def read(self, reader: Reader, draft: Draft) -> None:
        if "indexing_maps" not in draft.properties:
            draft.properties["indexing_maps"] = maps_attribute(default_maps(self.info.name, _operand_types(draft)))


class _ImpliedBody(Element, word="implied-body"):
    """No text: the op's name and types say what its region is."""

    def read(self, reader: Reader, draft: Draft) -> None:
        block = standard_body(self.info.name, _operand_types(draft), draft.attributes | draft.properties)
        draft.regions["body"] = [Region([block])]

    def write(self, view: View) -> str:
        op = view.op
        standard = standard_body(op.name, types_of(op.operands), op.properties)
        require(
            op.regions and op.regions[0].blocks and same_body(op.regions[0].blocks[0], standard), "has its own body"
        )
        return ""


def _payload_operands(name: str, arguments: list[Value]) -> list[Value]:
    return arguments[-1:] * (name == "linalg.reduce") + arguments[:-1]


def _payload(op: Op) -> Op | None:
    """The one op of the body, if naming it says everything."""
    block = op.regions[0].blocks[0] if op.regions and op.regions[0].blocks else Block()
    if len(block.ops) != 2 or len(block.arguments) < 2 or any(value.location for value in block.arguments):
        return None
    payload, end = block.ops
    # Only a known op gets its properties back from a dictionary.
    is_plain = payload.name.startswith(("arith.", "math.", "complex.")) and not payload.regions
    is_wired = payload.operands == _payload_operands(op.name, block.arguments) and end.operands == payload.results
    is_bare = not (payload.location or end.location or end.attributes)
    return payload if is_plain and is_wired and is_bare and len(payload.results) == 1 else None


class _Payload(Element, word="payload"):
    """`{ arith.addf }`, for a body of one op. `payload-body()` completes it once the types are known."""

    def read(self, reader: Reader, draft: Draft) -> None:
        if reader.accept("{"):
            name = reader.peek()
            if name[:1] == '"':
                name = reader.string()
            elif name[:1].isalpha() or name[:1] == "_":
                reader.skip()
            if "." not in name:
                raise reader.expected("the name of an op, as in { arith.addf }")
            block = Block()
            block.ops.append(Op(name, attributes=reader.dictionary()))
            draft.regions["body"] = [Region([block])]
            reader.expect("}")

    def write(self, view: View) -> str:
        payload = _payload(view.op)
        if payload is None:
            return ""
        entries = sorted((payload.properties | payload.attributes).items())
        return f"{{ {payload.name} {spell_dictionary(entries)} }}" if entries else f"{{ {payload.name} }}"


class _PayloadBody(Element, word="payload-body"):
    """`(%a: f32, %b: f32) {...}`, unless there was a payload."""

    def read(self, reader: Reader, draft: Draft) -> None:
        if "body" not in draft.regions:
            draft.arguments = reader.bracketed("(", reader.argument) if reader.peek() == "(" else []
            draft.regions["body"] = [read_region(self.info, reader, draft)]
            return
        (sketch,) = draft.regions["body"][0].blocks[0].ops
        block = Block(map(scalar_type, _operand_types(draft)))
        operands = _payload_operands(self.info.name, block.arguments)
        payload = Op(sketch.name, operands, [block.arguments[-1].type], attributes=sketch.attributes)
        block.ops = [payload, Op("linalg.yield", payload.results)]
        draft.regions["body"] = [Region([block])]

    def write(self, view: View) -> str:
        if _payload(view.op):
            return ""
        arguments = [f"{view.declare(each)}: {each.type} {each.location or ''}" for each in view.entry_arguments()]
        return f"({', '.join(map(str.rstrip, arguments))}) {view.printer.region(view.op.regions[0], self.info, True)}"
