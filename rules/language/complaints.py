"""Words for rule text that does not parse."""

from __future__ import annotations

import re

from lark import Lark, Token, UnexpectedInput, UnexpectedToken

from eqopt.frontend.errors import InputError, Position, Source, shorten
from eqopt.rules.language.vocabulary import suggestion

_ORDER = "a rule has `with`, `match`, its guards and `let`s, `rewrite` or `refine`, and examples, in that order"
_CLAUSES = ("with", "match", "where", "limit", "let", "each", "first", "rewrite", "refine", "fires", "skips")
_TERMINALS = {
    "LABEL": "a name in lower case, such as `my-rule`",
    "NAME": "a name",
    "NUMBER": "a number",
    "OP": "an op with its dialect, such as `my.op`",
    "TEXT": "MLIR in quotes",
}
# Habits from other languages: the text before the error, the text from there on, and the remedy.
_HABITS = (
    ("&$", "&", "write `and` for `&&`"),
    (r"\|$", r"\|", "write `or` for `||`"),
    ("", "!(?!=)", "write `not` for `!`"),
    ("", r"%\w", "names in a rule take no `%`"),
    ("", r"#|/\*", "a comment starts with `//`"),
    ("", '"', 'this text has no closing quote; use `"""` for several lines'),
    ("", "=>", "the new form follows `rewrite` or `refine`"),
    (r"\b(where|limit)\b.*", "=", "write `==` to compare"),
    (r"[<>]=? *\w+ *$", "[<>]", "comparisons do not chain; join them with `and`"),
    (r"\w\.\w+ *$", r"[\w%]", "operands stand in parentheses, as in `arith.addi(x, y)`"),
    (r"\bop\b.*\) *$", "->", "the result's type follows a colon"),
    (r"^\s*$", r"func\.func|module\b", "this looks like a program, not a rule file"),
)


def complaint(error: UnexpectedInput, source: Source, parser: Lark) -> InputError:
    at = Position(source, max(error.line, 1), max(error.column, 1))
    if not isinstance(error, UnexpectedToken):
        return InputError(f"unexpected character {source.text[error.pos_in_stream or 0]!r}{_habit(at)}", at)
    if any(isinstance(item, Token) and item.type in ("WHERE", "LIMIT") for item in error.state.value_stack[-2:]):
        return InputError("a guard needs a name in lower case, as in `where power-of-two: is_pow2(C)`", at)
    if error.token.type == "$END":
        return InputError("the file ends here, inside a rule or declaration; is a `}` missing?", at)
    found, allowed = str(error.token), error.accepts or error.expected
    spelled = {each.name: each.pattern.value for each in parser.terminals if each.pattern.type == "str"}
    words = [spelled[name] for name in allowed if name in spelled and spelled[name].isalpha()]
    # Operators may follow almost anything, so to list them would hide what is missing.
    expected = sorted(f"`{spelled[name]}`" for name in allowed if name in spelled and name not in _operators(allowed))
    expected += [text for name, text in _TERMINALS.items() if name in allowed]
    hint = _habit(at) or suggestion(found, words)
    if found in _CLAUSES and "RPAR" not in allowed:
        hint = f"; {_ORDER}"
    elif not hint and {"NAME", "LPAR"} <= allowed:
        hint = "; expected a value"
    elif not hint and 0 < len(expected) <= 8:
        hint = f"; expected {'one of ' * (len(expected) > 1)}{', '.join(expected)}"
    return InputError(f"unexpected `{shorten(found, 40)}`{hint}", at)


def _operators(allowed: set[str]) -> set[str]:
    names = {"OR", "AND", "BAR", "CARET", "AMPERSAND", "PLUS", "MINUS", "LSQB", "AT"}
    return names | {"LPAR"} if "OR" in allowed else set()


def _habit(at: Position) -> str:
    line = at.source.line(at.line)
    before, after = line[: at.column - 1][-200:], line[at.column - 1 :]
    return next(
        (f"; {cure}" for left, right, cure in _HABITS if re.search(left, before) and re.match(right, after)), ""
    )
