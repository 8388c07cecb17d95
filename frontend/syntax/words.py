"""Splits a file into words by structure.lark, and reads them one at a time."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from lark import Lark, UnexpectedInput

from eqopt.frontend.errors import InputError, Position, Source, shorten
from eqopt.frontend.limits import MOST_BRACKETS, MOST_CHARACTERS
from eqopt.frontend.syntax import grammars

T = TypeVar("T")

END = ""  # the word after the last
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


@cache
def _grammar() -> tuple[Lark, re.Pattern[str]]:
    parser = grammars.load("structure", ["file", "word"])
    comment, word = (parser.get_terminal(name).pattern.to_regexp() for name in ("COMMENT", "WORD"))
    return parser, re.compile(f"{comment}|({word})")


class Words:
    """A cursor. Each bracket is a word, except that `<...>` is one word with all that it holds."""

    def __init__(self, source: Source) -> None:
        if len(source.text) > MOST_CHARACTERS:
            raise InputError(f"{source.name} is larger than the limit of {MOST_CHARACTERS >> 20} MiB")
        self.source = source
        self.words: list[str] = []
        self.at = 0
        self._offsets: list[int] = []
        self._partners: dict[int, int] = {}  # from an opening bracket to its closing one
        self._lines = [0, *(match.end() for match in re.finditer("\n", source.text))]
        self._split(source.text)
        self.words += [END, END]
        self._offsets += [len(source.text.rstrip())] * 2

    def _split(self, text: str) -> None:
        parser, word = _grammar()
        words, offsets = self.words, self._offsets
        opened: list[tuple[int, int]] = []  # word and offset of each open bracket
        angled = 0  # how many of them are, or lie within, angle brackets
        try:
            steps = parser.parse_interactive(text, "file")
            for token in steps.lexer_thread.lex(steps.parser_state):  # type: ignore[no-untyped-call]
                steps.feed_token(token)
                kind, offset = token.type, token.start_pos or 0
                if kind == "WORDS":
                    for match in word.finditer(text, offset, offset + len(token)):
                        if match.lastindex:
                            words.append(match[1])
                            offsets.append(match.start())
                elif kind.startswith("OPEN"):
                    opened.append((len(words), offset))
                    if len(opened) > MOST_BRACKETS:
                        raise InputError(f"brackets nest deeper than the limit of {MOST_BRACKETS}", self._place(offset))
                    if angled or kind == "OPEN_ANGLE":
                        angled += 1
                    else:
                        words.append(text[offset])
                        offsets.append(offset)
                elif kind.startswith("CLOSE"):
                    first, start = opened.pop()
                    if not angled:
                        self._partners[first] = len(words)
                        words.append(text[offset])
                        offsets.append(offset)
                    elif not (angled := angled - 1):
                        words.append(text[start : offset + 1])
                        offsets.append(start)
        except UnexpectedInput as error:
            raise self._stray(error.pos_in_stream or 0, opened[-1][1] if opened else None) from None
        if opened:
            raise InputError(f"this '{text[opened[-1][1]]}' is never closed", self._place(opened[-1][1]))

    def _stray(self, offset: int, opener: int | None) -> InputError:
        text = self.source.text
        message = f"unexpected character {text[offset]!r}"
        if text[offset] == '"':
            message = "this string is not closed on its line"
        elif text[offset] in _CLOSERS.values() and opener is not None:
            line = self._place(opener).line
            message = f"expected '{_CLOSERS[text[opener]]}' to close the '{text[opener]}' of line {line}"
        return InputError(message, self._place(offset))

    def _place(self, offset: int) -> Position:
        line = bisect_right(self._lines, offset)
        return Position(self.source, line, offset - self._lines[line - 1] + 1)

    def position(self, at: int) -> Position:
        return self._place(self._offsets[at])

    def error(self, message: str, at: int | None = None) -> InputError:
        return InputError(message, self.position(self.at if at is None else at))

    def expected(self, what: str) -> InputError:
        found = f"'{shorten(self.peek())}'" if self.peek() else "the end of the file"
        return self.error(f"expected {what}, but found {found}")

    def peek(self) -> str:
        return self.words[self.at]

    def accept(self, word: str) -> bool:
        if self.words[self.at] != word:
            return False
        self.at += 1
        return True

    def expect(self, word: str) -> None:
        if self.words[self.at] != word:
            raise self.expected(f"'{word}'")
        self.at += 1

    def take(self, first: str, what: str) -> str:
        """The next word, which must start with the character `first`."""
        word = self.words[self.at]
        if word[:1] != first:
            raise self.expected(what)
        self.at += 1
        return word

    def choose(self, *options: str) -> str:
        word = self.words[self.at]
        if word not in options:
            raise self.expected("one of " + ", ".join(options))
        self.at += 1
        return word

    def separated(self, read: Callable[[], T]) -> list[T]:
        """One or more, with commas between."""
        items = [read()]
        while self.accept(","):
            items.append(read())
        return items

    def bracketed(self, opener: str, read: Callable[[], T]) -> list[T]:
        """None or more, with commas between and brackets around."""
        self.expect(opener)
        items = [] if self.peek() == _CLOSERS[opener] else self.separated(read)
        self.expect(_CLOSERS[opener])
        return items

    def skip(self) -> None:
        """Passes a word, or a whole group in brackets."""
        if self.words[self.at] != END:
            self.at = self._partners.get(self.at, self.at) + 1

    def text_since(self, start: int) -> str:
        last = self.at - 1
        return self.source.text[self._offsets[start] : self._offsets[last] + len(self.words[last])]
