"""Divide a formula into clauses, one for each statement, before any side is parsed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import cast

from derivations.reading.latex.items import ENDINGS, PREFIXES, Item, Items, has, plain
from derivations.reading.latex.vocabulary import joint_of
from derivations.reading.page import Joint

_SEPARATORS = frozenset(
    {"comma", "semicolon", "colon", "stop", "row", "cell", "gap", "arrow", "quantifier", "label", "logic"}
)
_INFIXES = ("relation", "plus", "times")
_PUNCTUATION = ("comma", "semicolon", "stop", "colon")


@dataclass(slots=True)
class Clause:
    items: list[Item]
    separators: list[Item] = field(default_factory=list)
    """What stands between the clause before and this one."""
    joint: Joint = ""
    case: str = ""
    labels: tuple[str, ...] = ()
    before: str = ""
    """The words in the formula just before it."""
    after: str = ""
    precedes_sign: bool = False
    """An `&` and a sign follow, so it is a left side."""

    @property
    def has_sign(self) -> bool:
        return has(self.items, "relation")


def clauses(items: Items) -> list[Clause]:
    if len(items) == 1 and items[0].kind not in _SEPARATORS:
        return [Clause([*items])]
    pieces, closing = _pieces(items)
    result: list[Clause] = []
    for position, piece in enumerate(pieces):
        if result and _continues(result[-1], piece):
            _absorb(result[-1], piece, [])
        elif result and _is_listed(result[-1], piece, pieces[position + 1 :]):
            _absorb(result[-1], piece, piece.separators[:1])
        else:
            result.append(piece)
    return _described(result, closing)


def _pieces(items: Items) -> tuple[list[Clause], list[Item]]:
    """The runs between everything that might separate statements, and the separators after the last."""
    pieces: list[Clause] = []
    separators: list[Item] = []
    is_open = False
    for position, item in enumerate(items):
        if item.text == "to" and item.sign and _is_arrow(items, position):
            item = Item("arrow", "implies", item.start, item.end)
        if item.kind in _SEPARATORS or (item.kind == "text" and _is_prose(items, position)):
            separators.append(item)
            is_open = False
        elif is_open:
            pieces[-1].items.append(item)
        elif _is_remark(item, separators, items[position + 1 : position + 2]) and pieces:
            remarks, after = _pieces(item.parts[0])
            if remarks:
                remarks[0].separators[:0] = [*separators, Item("quantifier", "for", item.start, item.end)]
                pieces, separators = pieces + remarks, []
            separators += [*after, Item("stop", ".", item.start, item.end)]
        else:
            if pieces and item.sign and has(separators, "cell") and not has(separators, "row"):
                pieces[-1].precedes_sign = True
            pieces.append(Clause([item], separators))
            separators, is_open = [], True
    return pieces, separators


def _is_arrow(items: Items, position: int) -> bool:
    """A single arrow between two equations means "so"."""
    signs = [
        (n, item.text) for n, item in enumerate(items) if item.kind in ("relation", "row", "comma", "text")
    ]
    before = [text for n, text in signs if n < position][-1:]
    after = [text for n, text in signs if n > position][:1]
    opens = not position or items[position - 1].kind in ("row", "cell", "gap")
    return after == ["="] and (before == ["="] or opens)


def _is_prose(items: Items, position: int) -> bool:
    """Words are prose, unless they stand where an operand must."""
    if joint_of(items[position].text) is not None:
        return True
    before = [item for item in items[max(position - 2, 0) : position] if item.kind != "cell"][-1:]
    after = [item for item in items[position + 1 : position + 3] if item.kind != "cell"][:1]
    if has(before, *ENDINGS):
        return True
    return not (
        has(before, *_INFIXES) or has(after, *_INFIXES) or (has(after, "group") and not after[0].space)
    )


def _is_remark(item: Item, separators: Items, following: Items) -> bool:
    r"""A bracket set apart at the end, as `\quad (x > 0)` or `\quad (3)`."""
    if not item.is_group("()", "[]") or not item.bare or not has(separators, "gap", "comma", "cell"):
        return False
    if following and following[0].kind not in _SEPARATORS:
        return False
    content = item.parts[0]
    is_number = len(content) == 1 and content[0].kind == "number" and has(separators, "gap")
    return is_number or has(content, "relation", "text", "quantifier")


def _continues(clause: Clause, piece: Clause) -> bool:
    """Whether a piece goes on with the expression or chain before it."""
    separators = piece.separators
    last, first = clause.items[-1], piece.items[0]
    if has(separators, "arrow", "quantifier", "logic"):
        return False
    if first.kind == "relation":
        return True
    if has(separators, "text", *_PUNCTUATION):
        return False
    if last.kind in _INFIXES or last.kind in PREFIXES or first.kind == "times":
        return True
    is_indented = has(separators[-1:], "cell", "gap")
    if not has(separators, "row"):
        return (
            first.kind == "plus"
            and not (piece.has_sign and clause.has_sign)
            or not (clause.has_sign or has(separators, "gap"))
        )
    if first.kind == "plus":
        return first.text == "+" or is_indented or not (piece.has_sign or piece.precedes_sign)
    return (
        is_indented
        and clause.has_sign
        and not (piece.has_sign or piece.precedes_sign)
        and first.kind != "dots"
    )


def _is_listed(clause: Clause, piece: Clause, later: list[Clause]) -> bool:
    """Whether a comma divides the members of a list, as in `x, y > 0` or `i = 1, 2`, and not two statements."""
    kinds = [item.kind for item in piece.separators]
    if kinds not in (["comma"], ["comma", "gap"]):
        return False
    has_sign = piece.has_sign or piece.precedes_sign
    if not clause.has_sign:
        return kinds == ["comma"] or not has_sign
    if has_sign:
        return _shares_bounds(clause.items, piece.items)
    if "dots" in (piece.items[0].kind, clause.items[-1].kind) or piece.items[0].kind == "number":
        return True
    for following in later:
        if [item.kind for item in following.separators] != ["comma"] or following.items[0].kind == "dots":
            break
        if following.has_sign:
            return False
    return kinds == ["comma"] and not (piece.items[0].upright and len(piece.items) == 1)


def _shares_bounds(left: Items, right: Items) -> bool:
    r"""`1 \le i, j \le n` bounds both letters on both sides."""
    if len(left) != 3 or len(right) < 3 or left[0].kind != "number":
        return False
    return left[2].kind == right[0].kind == "name" and {left[1].text, right[1].text} <= {"<", "<="}


def _absorb(clause: Clause, piece: Clause, link: list[Item]) -> None:
    last, first = clause.items[-1], piece.items[0]
    if (
        last.kind in _INFIXES
        and (last.kind, last.text) == (first.kind, first.text)
        and has(piece.separators, "row")
    ):
        clause.items.pop()  # some authors repeat a sign on both sides of a line break
    clause.items += [*link, *piece.items]
    clause.labels += _labels(piece.separators)


def _labels(separators: Items) -> tuple[str, ...]:
    return tuple(item.text for item in separators if item.kind == "label")


def _described(found: list[Clause], closing: list[Item]) -> list[Clause]:
    """Give each clause its joint, case, labels and words, from the separators around it."""
    result: list[Clause] = []
    case = ""
    for position, clause in enumerate(found):
        following = found[position + 1].separators if position + 1 < len(found) else closing
        if has(clause.separators, "row"):
            case = ""
        if has(following, "colon") and len(clause.items) == 1 and position + 1 < len(found):
            case = _case_name(clause.items[0])
            found[position + 1].separators = [item for item in following if item.kind != "row"]
            found[position + 1].joint = _joint(clause, result)
            continue
        clause.joint, clause.case = clause.joint or _joint(clause, result), case
        clause.labels += _labels(following)
        clause.before, clause.after = _words(clause.separators), _words(following)
        result.append(clause)
    shared = _labels(found[0].separators) if found else ()
    for clause in result:
        clause.labels = shared + clause.labels
    return result


def _case_name(name: Item) -> str:
    return f"{name.text}_{plain(name.sub)}" if name.sub else plain([name])


def _words(separators: Items) -> str:
    return " ".join(item.text for item in separators if item.kind == "text")


def _joint(clause: Clause, earlier: list[Clause]) -> Joint:
    separators = clause.separators
    joints = [item.text for item in separators if item.kind == "arrow"]
    joints += [joint for item in separators if item.kind == "text" and (joint := joint_of(item.text))][-1:]
    joints += [item.text for item in separators if item.kind == "quantifier"][-1:]
    if joints:
        return cast(Joint, joints[0])
    if not earlier:
        return ""
    if has(separators, "row"):
        return "row"
    return "for" if _is_range(clause.items) else "and"


def _is_range(items: Items) -> bool:
    return (
        len(items) > 2
        and items[0].kind == "name"
        and items[1].text == "="
        and has(items, "dots")
        and has(items, "comma")
    )
