"""What all formats share: one pass that finds formulas by their delimiters, and notes what it passes."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple, TypeAlias

from derivations.formula.tree import Span
from derivations.reading.document import Caution
from derivations.reading.latex.macros import DEFINERS

Kind: TypeAlias = Literal[
    "display", "inline", "given", "skip", "definition", "hidden", "heading", "theorem", "proof", "end",
]  # fmt: skip


class Mark(NamedTuple):
    """A stretch of text that is no prose, or, if it is empty, a turn in the argument."""

    kind: Kind
    span: Span
    content: Span
    """What is between its delimiters."""


Rule: TypeAlias = Callable[["Scanner", re.Match[str]], int]
"""Takes note of what begins at the match, and returns the offset from which to go on."""

ENVIRONMENTS = (
    "equation|align|alignat|flalign|eqnarray|gather|multline|displaymath|math|dmath|aligned|split|gathered"
)
_DIRECTIVE = re.compile(r"\s*(?:(?P<given>given\s*[:：])|derivations\s*[:：]\s*skip\b)", re.IGNORECASE)
_COMMENT_IN_FORMULA = re.compile(r"(?<!\\)%+([^\n]*)")
_PARAGRAPH_END = r"\n[ \t>]*\n"
_INLINE_END = re.compile(
    rf"\\(?:text[a-z]*|mbox)\s*\{{[^{{}}\n]*\}}|\\.|(?P<closer>\$)|(?P<stop>{_PARAGRAPH_END})"
)
_NAME = re.compile(r"[A-Za-z]{3}|.*\s[a-z]{3}")
_MATHEMATICAL = re.compile(r"\\[a-zA-Z]|[=^_<>]")
_WORDS = re.compile(r"(?<![\\\w{])[A-Za-z]{2,}[ ,]+[a-z]{2,} [a-z]{2,}|[\u3040-\u9fff]{4}")
_TEXT_OR_COMMENT = re.compile(r"\\(?:[a-z]*text[a-z]*|mbox|mathrm|label|tag)\s*\{[^{}]*\}|%[^\n]*")
_DEFINITION_HEAD = re.compile(r"\*?\s*(?:\{\s*\\[^{}]{1,80}\}|\\[a-zA-Z@]+|\\.)[^{]{0,200}(?=\{)")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)


class Dialect:
    """The rules of a format, by the pattern that sets each off. Earlier ones win."""

    def __init__(self, rules: Mapping[str, Rule]) -> None:
        self.rules = {f"rule{number}": rule for number, rule in enumerate(rules.values())}
        branches = (f"(?:{pattern})(?P<{name}>)" for name, pattern in zip(self.rules, rules, strict=True))
        self.pattern = re.compile("|".join(branches), re.MULTILINE)


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.end = len(text)
        self.marks: list[Mark] = []
        self.warnings: list[Caution] = []
        self.boxes: list[str] = []
        """The fences of the open boxes of prose, such as MyST's notes."""
        self._absent: set[str] = set()

    def scan(self, dialect: Dialect, start: int, end: int) -> None:
        self.end = end
        self._absent.clear()
        while match := dialect.pattern.search(self.text, start, end):
            start = dialect.rules[match.lastgroup or ""](self, match)

    def find(self, pattern: str, start: int) -> re.Match[str] | None:
        """The next match. A failure is remembered, so that many openers with no closer cost one search."""
        if pattern in self._absent:
            return None
        match = re.compile(pattern, re.MULTILINE).search(self.text, start, self.end)
        if match is None:
            self._absent.add(pattern)
        return match

    def mark(self, kind: Kind, start: int, end: int, content: tuple[int, int] | None = None) -> int:
        self.marks.append(Mark(kind, Span(start, end), Span(*content or (start, end))))
        return end

    def formula(self, kind: Kind, start: int, end: int, content: tuple[int, int]) -> int:
        for match in _COMMENT_IN_FORMULA.finditer(self.text, *content):
            if _DIRECTIVE.match(match[1]):
                self.comment(start, start, match.span(1))
        return self.mark(kind, start, end, content)

    def comment(self, start: int, end: int, content: tuple[int, int]) -> int:
        directive = _DIRECTIVE.match(self.text, *content)
        if directive is None:
            return self.mark("hidden", start, end)
        return self.mark("given" if directive["given"] else "skip", start, end, (directive.end(), content[1]))

    def unclosed(self, opener: re.Match[str]) -> int:
        message = f"this {opener[0].strip()} is never closed, so what follows it is not checked"
        self.warnings.append(Caution(Span(*opener.span()), message))
        return opener.end()

    def braced(self, start: int) -> int:
        """The end of the braces that open at `start`, or just `start` if they never close."""
        depth = 0
        if "}" not in self._absent:
            for match in _BRACE.finditer(self.text, start, self.end):
                depth += (match[0] == "{") - (match[0] == "}")
                if not depth:
                    return match.end()
            self._absent.add("}")
        return start


def ignore(scanner: Scanner, match: re.Match[str]) -> int:
    return match.end()


def hide(scanner: Scanner, match: re.Match[str]) -> int:
    return scanner.mark("hidden", *match.span())


def hidden_until(closer: str) -> Rule:
    def rule(scanner: Scanner, opener: re.Match[str]) -> int:
        end = scanner.find(closer, opener.end())
        return scanner.mark("hidden", opener.start(), end.end()) if end else opener.end()

    return rule


def turn(kind: Kind) -> Rule:
    def rule(scanner: Scanner, match: re.Match[str]) -> int:
        scanner.mark(kind, match.start(), match.start())
        return match.end()

    return rule


def line_comment(scanner: Scanner, match: re.Match[str]) -> int:
    body = match[0].lstrip(" \t%")
    return scanner.comment(*match.span(), (match.end() - len(body), match.end()))


def delimited(kind: Kind, closer: str) -> Rule:
    """A formula up to `closer`. It is unclosed if the same opener, or a paragraph of prose, comes first."""

    def rule(scanner: Scanner, opener: re.Match[str]) -> int:
        again = re.escape(opener[0]) + r"\b" * opener[0][-1].isalpha()
        end = scanner.find(rf"(?P<closer>{closer})|(?<!\\){again}", opener.end())
        if end is None or not end["closer"] or _holds_prose(scanner.text[opener.end() : end.start()]):
            return scanner.unclosed(opener)
        return scanner.formula(kind, opener.start(), end.end(), (opener.end(), end.start()))

    return rule


def _holds_prose(content: str) -> bool:
    paragraphs = re.split(_PARAGRAPH_END, content)
    return any(_WORDS.search(_TEXT_OR_COMMENT.sub("", paragraph)) for paragraph in paragraphs[1:])


def _environment(scanner: Scanner, opener: re.Match[str]) -> int:
    end = scanner.find(re.escape(opener[0]).replace("begin", r"(?:begin|(?P<closer>end))"), opener.end())
    if end is None or not end["closer"]:
        return scanner.unclosed(opener)
    start = opener.start()
    return scanner.formula("display", start, end.end(), (start, end.end()))


def _dollar(scanner: Scanner, opener: re.Match[str]) -> int:
    """An inline formula, unless the dollar is a price or part of some code."""
    text, start = scanner.text, opener.end()
    end = _closing_dollar(scanner, start)
    if (
        end
        and end > start
        and _is_formula(text[max(start - 2, 0) : start - 1], text[start:end], text[end + 1 : end + 2])
    ):
        return scanner.formula("inline", opener.start(), end + 1, (start, end))
    ahead = text[start : min(start + 40, scanner.end if end is None else end)]
    is_meant = not ahead[:1].isdigit() and re.match(r"\S*\s?(?:\\[a-zA-Z]|[=^])", ahead) is not None
    return scanner.unclosed(opener) if is_meant else start


def _closing_dollar(scanner: Scanner, start: int) -> int | None:
    for match in _INLINE_END.finditer(scanner.text, start, scanner.end):
        if match.lastgroup:
            return match.start() if match["closer"] else None
    return None


def _is_formula(before: str, content: str, after: str) -> bool:
    """Judge what stands between two dollars by itself, and by the characters just outside them."""
    starts_word = after.isascii() and after.isalnum()
    is_mathematical = _MATHEMATICAL.search(content) is not None
    is_price = content[0].isdigit() and after.isdigit()
    is_variable = (
        starts_word
        and not is_mathematical
        and (_NAME.match(content) or (before.isascii() and before.isalnum()))
    )
    if is_price or is_variable:
        return False
    if content == content.strip():
        return True
    if _WORDS.search(_TEXT_OR_COMMENT.sub("", content)):
        return False
    is_padded = content[0].isspace() and content[-1].isspace()
    return is_padded or (is_mathematical and not starts_word) or len(content.strip()) == 1


def _definition(scanner: Scanner, definer: re.Match[str]) -> int:
    if definer[0] in (r"\let", r"\DeclarePairedDelimiter"):
        line_end = scanner.find(r"$|\$", definer.end())
        return scanner.mark("definition", definer.start(), line_end.start() if line_end else scanner.end)
    head = _DEFINITION_HEAD.match(scanner.text, definer.end(), scanner.end)
    return scanner.mark("definition", definer.start(), scanner.braced(head.end())) if head else definer.end()


FORMULAS: dict[str, Rule] = {
    r"\$\$": delimited("display", r"(?<!\\)\$\$|(?<=\\\\)\$\$"),
    r"\$": _dollar,
    r"\\\[": delimited("display", r"\\\]"),
    r"\\\(": delimited("inline", r"\\\)"),
    rf"\\begin\{{(?:{ENVIRONMENTS})\*?\}}": _environment,
    rf"\\(?:{'|'.join(sorted(name[1:] for name in DEFINERS))})(?![a-zA-Z])": _definition,
    r"\\[\\$%`]": ignore,
}
