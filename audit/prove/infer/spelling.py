"""The parts of a match, as a guard after the rule's clauses would write them."""

from __future__ import annotations

from collections.abc import Mapping

import z3

from eqopt.audit.prove.logic.symbols import INDEX, Range, Symbol, Unmodelled, Value
from eqopt.audit.prove.models.code import Code, Items, Loop, Statement, Unknown, nested


class Spelling:
    """Each method raises Unmodelled if the rule has no words for the thing."""

    def __init__(self, names: Mapping[str, Symbol], match: Code) -> None:
        self.match = match
        self.known = list(names.items())
        for text, symbol in self.known:  # grows by the fields of what is named
            only = symbol.statements[0] if isinstance(symbol, Code) and len(symbol.statements) == 1 else symbol
            if isinstance(only, Loop | Range):
                fields = ("lower", "upper", "step") if isinstance(only, Range) else ("range", "inits", "yields", "body")
                self.known += [(f"{text}.{field}", getattr(only, field)) for field in fields]

    def name(self, symbol: Symbol) -> str | None:
        """The shortest way to it. Tuples and code are compared by their items."""
        is_whole = isinstance(symbol, tuple | Code)
        found = (
            t
            for t, each in self.known
            if each is symbol or (is_whole and type(each) is type(symbol) and each == symbol)
        )
        return next(found, None)

    def term(self, symbol: Value | Range | Items) -> str:
        if isinstance(symbol, Value) and (number := literal(symbol)) is not None:
            return str(number)
        if (name := self.name(symbol)) is not None:
            return name
        if isinstance(symbol, Range):
            return f"range({', '.join(map(self.term, symbol.bounds))})"
        raise Unmodelled("a part of the match has no name")

    def around(self, subject: Unknown, is_narrow: bool) -> str:
        """Code that runs the subject as the match does. If it `is_narrow`, it runs nothing else."""
        (top,) = (each for each in self.match.statements if _holds(each, subject))
        return self.piece(top, subject if is_narrow else None)

    def piece(self, statement: Statement, only: Unknown | None = None) -> str:
        text = self.statement(statement, only)
        return text.removesuffix("...") if text.endswith("...") else f"{{ {text} }}"

    def statement(self, statement: Statement, only: Unknown | None) -> str:
        if only in getattr(statement, "parts", ()) and (name := self.name(Code((only,)))):  # type: ignore[arg-type]
            return f"{name}..."
        pieces = [each for each in nested(Code((statement,))) if isinstance(each, Unknown)]
        if (only is None or len(pieces) == 1) and (name := self.name(Code((statement,)))):
            return f"{name}..."
        if not isinstance(statement, Loop):
            raise Unmodelled("a statement of the match has no name")
        inner = [self.statement(each, only) for each in statement.body.statements if not only or _holds(each, only)]
        head = f"for {self.term(statement.induction)} in {self.term(statement.range)}"
        if statement.carried:
            results = self.name(statement.results)
            head = f"{results or '_'} = {head} carry {self.term(statement.carried)} = {self.term(statement.inits)}"
            inner.append(f"yield {self.term(statement.yields)}")
        return f"{head} {{ {'; '.join(inner)} }}"


def literal(value: Value) -> int | None:
    """The number that a pattern has for this value, at whatever type."""
    as_index = z3.simplify(
        z3.substitute(value.term, (value.type, INDEX)) if not z3.is_int_value(value.type) else value.term
    )
    return as_index.as_long() if z3.is_int_value(as_index) else None


def _holds(statement: Statement, subject: Unknown) -> bool:
    return any(each is subject or subject in getattr(each, "parts", ()) for each in nested(Code((statement,))))
