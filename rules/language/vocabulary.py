"""The ops and functions that a rule may name: the built-in ones, and those of the user."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from operator import eq
from string import ascii_uppercase

from eqopt.egraph.terms.heads import FLAGS, FLOAT_FLAGS, OVERFLOW_FLAGS, PREDICATES, TWO_RESULTS
from eqopt.egraph.terms.linear import EXTREMES
from eqopt.egraph.terms.shaped import STRUCTURED
from eqopt.frontend.dialects import OPS
from eqopt.frontend.errors import InputError, Position
from eqopt.frontend.interfaces import VALUE
from eqopt.frontend.ir.types import Type
from eqopt.rules.language import declared
from eqopt.rules.language.syntax import Declaration, Kind, Node, Rule
from eqopt.rules.primitives import PRIMITIVES
from eqopt.rules.primitives.registry import Function
from eqopt.rules.shaped import FORMS
from eqopt.rules.signatures import COMMUTATIVE_PREDICATES, FAMILIES, SIGNATURES, Family, Signature, named_type

# Forms that are written like calls but are ops of the encoding.
PSEUDO_OPS = ("goto", "range", "shared")
# Patterns that match a row of views.egg: the relation, and the sorts of its columns after the matched value.
VIEWS = {
    "closed": ("Closed", ("Val",)),
    "passed": ("Passed", ("Val",)),
    "similar": ("Similar", ("Vals",)),
    "forwards": ("Forwards", ("Vals", "Val")),
    "bare": ("Bare", ("Vals", "Val")),
    "view": ("View", ("Val",)),
    "indexing": ("Indexing", ()),
    "global": ("Global", ()),
    "twin": ("Twin", ("Val", "Val", "Vals")),
}
_FLAGS_BY_PROPERTY = {"fastmath": (*FLOAT_FLAGS, "fast"), "overflowFlags": OVERFLOW_FLAGS, "isExact": ("exact",)}


def suggestion(word: str, known: Iterable[str]) -> str:
    return "".join(f"; did you mean `{each}`?" for each in _close(word, known))


def _close(word: str, known: Iterable[str]) -> list[str]:
    """One word or none. Of equally close ones, that with the most letters in place."""
    word, words = word[:100], sorted(known)
    close = [each for each in words if each.lower() == word.lower()] or difflib.get_close_matches(word, words)
    close.sort(key=lambda each: (difflib.SequenceMatcher(None, word, each).ratio(), sum(map(eq, word, each))))
    return close[-1:]


def unknown_type(word: str, at: Position, more: Iterable[str] = ()) -> InputError:
    hint = suggestion(word, [*FAMILIES, *more, "index", "bool", "i32", "f32"])
    return InputError(f"unknown type `{word}`{hint or '; use int, float, number, any, or one such as i32'}", at)


def type_word(word: str) -> Family | Type | None:
    return FAMILIES.get(word) or named_type(word)


class Vocabulary:
    def __init__(self, declarations: Iterable[Declaration] = (), functions: Iterable[Function] = ()) -> None:
        self.functions = {each.name: each for each in (*PRIMITIVES.values(), *functions) if each.is_public}
        self.declarations: dict[str, Declaration] = {}
        self.signatures = dict(SIGNATURES)
        self.forms = dict(FORMS)
        for declaration in declarations:
            self._declare(declaration)

    def _declare(self, declaration: Declaration) -> None:
        name, at = declaration.name, declaration.position
        # An op that eqopt has come to know may be declared in an older rule file.
        is_core = name in OPS and not name.startswith(("tensor.", "linalg.", "vector.", "bufferization."))
        if is_core or name in self.declarations or name == STRUCTURED or (name in SIGNATURES and name not in OPS):
            raise InputError(f"`{name}` is already defined", at)
        words = [word for _, word in declaration.parameters]
        self.declarations[name] = declaration
        self.forms.pop(name, None)
        if declared.is_shaped(declaration):
            self.forms[name] = form = declared.DeclaredForm(declaration)
            for word in (each.rstrip("*") for each in (*form.operands, declaration.result)):
                if word not in declared.CONTAINERS and type_word(word) is None:
                    raise unknown_type(word, at, (*declared.CONTAINERS, *declared.ATTRIBUTE_WORDS))
            return
        if declaration.commutative and (len(words) != 2 or words[0] != words[1]):
            raise InputError("a declared op takes two operands of one type if it is commutative", at)
        letters = dict(zip(dict.fromkeys([*words, declaration.result]), ascii_uppercase, strict=False))
        families = {}
        for word, letter in letters.items():
            family = type_word(word)
            if family is None:
                raise unknown_type(word, at)
            families[letter] = family
        operands = "".join(letters[word] for word in words)
        self.signatures[name] = Signature(
            operands, letters[declaration.result], families, None, declaration.commutative
        )

    def is_shaped(self, rule: Rule) -> bool:
        """Whether it names an op that is written with keywords. The types of such a rule show only at a match."""
        return not rule.ops.isdisjoint(self.forms)

    @property
    def commutative(self) -> list[str]:
        return [head for head, signature in self.signatures.items() if signature.commutative] + COMMUTATIVE_PREDICATES

    def signature(self, head: str) -> Signature | None:
        return self.signatures.get(head) or self.signatures.get(head.partition("<")[0])

    def head(self, node: Node) -> tuple[str, int]:
        """The head and flags of an op, checked."""
        name = node.text
        if node.kind is Kind.CALL:
            return name, 0
        if name not in self.signatures and name not in self.forms and name not in EXTREMES and name not in VALUE:
            if name in OPS:
                raise InputError(f"`{name}` is a statement, so it stands between braces", node.position)
            raise InputError(f"unknown op `{name}`{self.nearest(name)}", node.position)
        details = PREDICATES.get(name, ("0", "1") if name in TWO_RESULTS else ())
        allowed = [*details, *self.flags(name)]
        for word in node.modifiers:
            if word not in allowed:
                takes = f"it takes {', '.join(allowed)}" if allowed else "it takes none"
                raise InputError(f"`{name}` has no predicate or flag `{word}`; {takes}", node.position)
        chosen = [word for word in node.modifiers if word in details]
        if details and len(chosen) != 1:
            raise InputError(f"`{name}` needs one of {', '.join(details)} in angle brackets", node.position)
        flags = 0
        for word in node.modifiers:
            flags |= FLAGS.get(word, 0)
        return (f"{name}<{chosen[0]}>" if details else name), flags

    def nearest(self, name: str) -> str:
        """A hint for a name that is no op: its dialect may be missing, or its declaration."""
        ops = {head.partition("<")[0] for head in (*OPS, *self.signatures, *self.forms)}
        dialect, dot, _ = name.partition(".")
        if not dot:
            short = {op.partition(".")[2]: op for op in sorted(ops, reverse=True)}
            return next((f"; did you mean `{short[each]}`?" for each in _close(name, short)), "")
        declare = f"; declare it first, as in `op {name}(x: int): int {{ cost 1 }}`"
        known = any(op.startswith(dialect + ".") for op in ops)
        return suggestion(name, [op for op in ops if known or op.endswith(name[len(dialect) :])]) or declare

    def flags(self, name: str) -> tuple[str, ...]:
        properties = OPS[name].properties if name in OPS and name in SIGNATURES else ()
        return tuple(flag for key in properties for flag in _FLAGS_BY_PROPERTY.get(key, ()))
