"""Type inference for value rules. Each value gets a type variable; those that must agree share one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from eqopt.frontend.errors import InputError
from eqopt.frontend.ir.types import I1, INDEX, Type
from eqopt.rules.language.syntax import Declaration, Kind, Node, Rule
from eqopt.rules.language.vocabulary import VIEWS, Vocabulary, type_word, unknown_type
from eqopt.rules.signatures import ANY, FLOAT, INTEGER, NUMBER, Family, family_of

ARITHMETIC = ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "~", "negate")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
LOGIC = ("and", "or", "not")


@dataclass(eq=False)
class TypeVariable:
    family: Family = ANY
    element: Type | None = None  # where only one will do
    link: TypeVariable | None = None

    def find(self) -> TypeVariable:
        return self if self.link is None else self.link.find()

    def __str__(self) -> str:
        names = {INTEGER: "an integer", FLOAT: "a float", NUMBER: "a number"}
        return str(self.element or names.get(self.family) or " or ".join(sorted(self.family)))


# What an expression is: a value of some type, or "count" (a whole number that has no width), "truth" or "other".
Sort = TypeVariable | str


@dataclass
class Typing:
    """`types` has each node that stands for a value, with the counts and literals that become constants."""

    types: dict[Node, TypeVariable] = field(default_factory=dict)
    relations: list[tuple[str, TypeVariable, TypeVariable]] = field(default_factory=list)  # as in signatures.related
    follows_from_match: bool = True  # whether ops that match and are well typed always make a well-typed result

    def of(self, node: Node) -> TypeVariable | None:
        variable = self.types.get(node)
        return variable and variable.find()


def infer(rule: Rule, vocabulary: Vocabulary) -> Typing:
    if rule.on_statements or rule.in_place or vocabulary.is_shaped(rule):
        return Typing()
    solver = _Inference(vocabulary)
    root = solver.value(rule.patterns[0], TypeVariable())
    matched = [node for node in rule.patterns[0].walk() if node in solver.typing.types]
    before = solver.state(matched)
    for clause in rule.clauses:
        sort = solver.sort(clause.value)
        if clause.is_guard:
            solver.truth(clause.value, sort)
        else:
            solver.names[clause.name] = sort if clause.keyword == "let" else solver.item(clause.value)
    solver.value(rule.result, root)
    solver.typing.follows_from_match &= solver.state(matched) == before
    solver.require_known(matched)
    return solver.typing


def infer_meaning(declaration: Declaration, vocabulary: Vocabulary) -> tuple[Typing, list[TypeVariable]]:
    """Also gives the types of the operands, then of the result."""
    solver = _Inference(vocabulary)
    assert declaration.meaning is not None
    words = [*(word for _, word in declaration.parameters), declaration.result]
    variables = {word: _variable(type_word(word) or ANY) for word in words}
    solver.names = {name: variables[word] for name, word in declaration.parameters}
    solver.value(declaration.meaning, variables[declaration.result])
    return solver.typing, [variables[word].find() for word in words]


def _variable(family: Family | Type) -> TypeVariable:
    return TypeVariable(frozenset([family_of(family)]), family) if isinstance(family, Type) else TypeVariable(family)


class _Inference:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.typing = Typing()
        self.names: dict[str, Sort] = {}

    def state(self, nodes: Iterable[Node]) -> object:
        variables = [self.typing.types[node].find() for node in nodes]
        return [(variables.index(each), each.family, each.element) for each in variables], len(self.typing.relations)

    def require_known(self, matched: Iterable[Node]) -> None:
        known = {self.typing.of(node) for node in matched}
        for node in self.typing.types:
            variable = self.typing.types[node].find()
            if variable not in known and variable.element is None and node.kind in (Kind.OP, Kind.LITERAL):
                message = "the type here follows from nothing in the match; give one, as in `(... : i32)`"
                raise InputError(message, node.position)

    def unify(self, node: Node, found: TypeVariable, wanted: TypeVariable) -> TypeVariable:
        found, wanted = found.find(), wanted.find()
        if found is not wanted:
            family = found.family & wanted.family
            if not family or (found.element and wanted.element and found.element != wanted.element):
                subject = f"`{node.text}`" if node.kind in (Kind.VARIABLE, Kind.LITERAL, Kind.OP) else "this"
                raise InputError(f"type clash: {subject} is {found}, where {wanted} is needed", node.position)
            only = {frozenset(["bool"]): I1, frozenset(["index"]): INDEX}.get(family)
            wanted.family, wanted.element, found.link = family, found.element or wanted.element or only, wanted
        return wanted

    def value(self, node: Node, wanted: TypeVariable, sort: Sort | None = None) -> TypeVariable:
        """The node where a value is needed."""
        sort = self.sort(node) if sort is None else sort
        if sort == "other":
            self.typing.follows_from_match = False
            return wanted
        if isinstance(sort, str):
            sort = _variable(I1 if sort == "truth" else NUMBER)
        self.typing.types[node] = sort
        return self.unify(node, sort, wanted)

    def item(self, items: Node) -> Sort:
        """What `each` or `first` takes from a list."""
        whole = items.kind is Kind.LIST and all(self.sort(part) == "count" for part in items.parts)
        return "count" if whole or any(map(items.calls, ("factors", "positions", "counts"))) else "other"

    def truth(self, node: Node, sort: Sort) -> None:
        if sort == "count":
            raise InputError("this is a number, where a condition is needed", node.position)
        if isinstance(sort, TypeVariable):
            self.unify(node, sort, _variable(I1))

    def sort(self, node: Node) -> Sort:
        sort = self._sort(node)
        if isinstance(sort, TypeVariable):
            self.typing.types[node] = sort
        return sort

    def _sort(self, node: Node) -> Sort:
        if node.kind is Kind.LITERAL:
            if node.text in ("true", "false"):
                return _variable(I1)
            return "count" if node.text.lstrip("-").isdigit() else TypeVariable(FLOAT)
        if node.kind is Kind.VARIABLE:
            fresh = TypeVariable(NUMBER if node.is_constant_name else ANY)
            return fresh if node.text == "_" else self.names.setdefault(node.text, fresh)
        if node.kind is Kind.NAMED:
            self.names[node.text] = self.value(node.inner, TypeVariable())
            return self.names[node.text]
        if node.kind is Kind.TYPED:
            family = type_word(node.text)
            if family is None:
                raise unknown_type(node.text, node.position)
            self.typing.follows_from_match &= isinstance(family, Type) and node.bare.kind is Kind.VARIABLE
            return self.value(node.inner, _variable(family))
        if node.kind is Kind.OP:
            return self.op(node)
        if node.kind is Kind.CALL:
            return self.call(node)
        if node.kind is Kind.COMPREHENSION:  # its items are typed as they are computed
            return "other"
        if node.kind is Kind.CONDITIONAL:
            return self.conditional(*node.parts)
        for inner in node.parts:
            if node.kind is Kind.SPREAD and inner.kind is Kind.VARIABLE:
                self.names.setdefault(inner.text, "other")
            self.sort(inner)
        return "other"

    def conditional(self, condition: Node, *arms: Node) -> Sort:
        self.truth(condition, self.sort(condition))
        sorts = [self.sort(arm) for arm in arms]
        if "other" in sorts or all(isinstance(sort, str) for sort in sorts):
            return sorts[0] if sorts[0] == sorts[1] else "other"
        shared = TypeVariable()
        for arm, sort in zip(arms, sorts, strict=True):
            self.value(arm, shared, sort)
        return shared

    def op(self, node: Node) -> Sort:
        signature = self.vocabulary.signature(self.vocabulary.head(node)[0])
        if signature is None:
            for part in node.parts:
                self.value(part, TypeVariable())
            self.typing.follows_from_match = False
            return _variable(INDEX if node.text.startswith("affine.") else ANY)
        if len(node.parts) != len(signature.operands):
            raise InputError(f"`{node.text}` takes {len(signature.operands)} operands", node.position)
        letters = {letter: _variable(family) for letter, family in signature.families.items()}
        for part, letter in zip(node.parts, signature.operands, strict=True):
            self.value(part, letters[letter])
        if signature.relation:
            self.typing.relations.append(
                (signature.relation, letters[signature.operands[0]], letters[signature.result])
            )
        return letters[signature.result]

    def call(self, node: Node) -> Sort:
        name, sorts = node.text, [self.sort(part) for part in node.parts]
        pairs = list(zip(node.parts, sorts, strict=True))
        values = [sort for sort in sorts if isinstance(sort, TypeVariable)]
        if name in LOGIC:
            for part, sort in pairs:
                self.truth(part, sort)
            return "truth"
        if name in ARITHMETIC or name in COMPARISONS:
            result: Sort = "other" if "other" in sorts else "count"
            if values and result != "other":
                result = TypeVariable(NUMBER if name in ("+", "-", "*", "/", "negate", *COMPARISONS) else INTEGER)
                result.family = ANY if name in ("==", "!=") else result.family
                for part, sort in pairs:
                    # A count keeps its size when it is ordered against an integer.
                    if sort != "count" or name not in COMPARISONS[2:] or values[0].find().family == FLOAT:
                        self.value(part, result, sort)
            return "truth" if name in COMPARISONS else result
        if name in VIEWS:
            return TypeVariable()
        function = node.function
        if function is None:
            return "other"
        shared = TypeVariable(INTEGER)
        for (part, sort), kind in zip(pairs, function.parameters, strict=False):
            if kind in ("integer", "constant"):
                self.value(part, shared, sort)
            elif kind == "float":
                shared = self.value(part, TypeVariable(FLOAT), sort)
        if function.result in ("same", "integer", "float"):
            return shared
        return function.result if function.result in ("count", "truth") else "other"
