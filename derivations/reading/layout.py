"""Divide a formula into clauses, one for each statement, before any side is parsed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import cast

from derivations.reading.latex.items import ENDINGS, LAYOUT, PREFIXES, SPACED, Item, Items, Kind, has, plain
from derivations.reading.latex.vocabulary import joint_of
from derivations.reading.page import Joint

_INFIXES: tuple[Kind, ...] = ("relation", "plus", "times")
_PUNCTUATION: tuple[Kind, ...] = ("comma", "semicolon", "stop", "colon")
_CONNECTIVES: tuple[Kind, ...] = ("arrow", "quantifier", "logic")
_SEPARATORS: frozenset[Kind] = frozenset({*LAYOUT, *_PUNCTUATION, *_CONNECTIVES, "prose"})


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
    is_aligned: bool = False
    """An `&` and a sign follow its first run, which is thus a left side."""

    @property
    def has_sign(self) -> bool:
        return has(self.items, "relation")


def clauses(items: Items) -> list[Clause]:
    if len(items) == 1 and items[0].kind == "name":
        return [Clause([*items])]
    pieces, closing = _pieces(items)
    result: list[Clause] = []
    for position, piece in enumerate(pieces):
        if result and _resumes(piece):
            _absorb(_last_chain(result), piece, [])
        elif result and _continues(result[-1], piece):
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
    for item in _with_separators(items):
        if item.kind in _SEPARATORS:
            separators.append(item)
        elif pieces and not separators:
            pieces[-1].items.append(item)
        else:
            if pieces and item.sign and has(separators, "cell") and not has(separators, "row"):
                pieces[-1].is_aligned = True
            pieces.append(Clause([item], separators))
            separators = []
    return pieces, separators


def _with_separators(items: Items) -> Iterator[Item]:
    """The items, with those that separate only in some places marked as separators where they do."""
    for position, item in enumerate(items):
        if item.sign and item.text == "to" and _is_arrow(items, position):
            yield Item("arrow", "implies", item.start, item.end)
        elif (item.kind == "text" or item.upright) and _is_prose(items, position):
            yield Item("prose", item.text, item.start, item.end)
        elif item.kind == "group" and position and _is_remark(items, position):
            yield Item("quantifier", "for", item.start, item.end)
            yield from _with_separators(item.parts[0])
            yield Item("stop", ".", item.start, item.end)
        else:
            yield item


def _is_arrow(items: Items, position: int) -> bool:
    """A single arrow between two equations means "so"."""
    before, after = _next_sign(reversed(items[:position])), _next_sign(items[position + 1 :])
    opens = not position or items[position - 1].kind in LAYOUT
    return after == "=" and (before == "=" or opens)


def _next_sign(items: Iterable[Item]) -> str:
    return next((item.text for item in items if item.kind in ("relation", "row", "comma", "text")), "")


def _is_prose(items: Items, position: int) -> bool:
    """Text is prose unless it stands where an operand must, and so is a long word set apart at the end."""
    item = items[position]
    if item.kind == "name" and not (len(item.text) > 3 and item.text[1:].islower() and item.bare):
        return False
    before = [other for other in items[max(position - 2, 0) : position] if other.kind != "cell"][-1:]
    after = [other for other in items[position + 1 : position + 3] if other.kind != "cell"][:1]
    if item.kind == "name":
        is_apart = has(before, "gap") or (
            item.space == SPACED and has(before, *ENDINGS) and not before[0].upright
        )
        return is_apart and (not after or has(after, *_SEPARATORS))
    if joint_of(item.text) is not None or has(before, *ENDINGS):
        return True
    return not (
        has(before, *_INFIXES) or has(after, *_INFIXES) or (has(after, "group") and not after[0].space)
    )


def _is_remark(items: Items, position: int) -> bool:
    r"""A bracket set apart at the end, as `\quad (x > 0)` or `\quad (3)`."""
    item, before, after = items[position], items[position - 1], items[position + 1 : position + 2]
    if not item.is_group("()", "[]") or not item.bare or (after and not has(after, *_SEPARATORS)):
        return False
    content = item.parts[0]
    if has(content, "relation", "text", "quantifier"):
        is_spaced = item.text == "()" and item.space == SPACED and before.kind in ENDINGS - {"name"}
        return is_spaced or before.kind in ("gap", "comma", "cell")
    return before.kind in ("gap", "cell") and len(content) == 1 and content[0].kind == "number"


def _continues(clause: Clause, piece: Clause) -> bool:
    """Whether a piece goes on with the expression or chain before it."""
    separators = piece.separators
    last, first = clause.items[-1], piece.items[0]
    if has(separators, *_CONNECTIVES):
        return False
    if first.kind == "relation":
        return True
    if has(separators, "prose", *_PUNCTUATION) or first.kind == "dots":
        return False
    if last.kind in _INFIXES or last.kind in PREFIXES or first.kind == "times" or first.text == "+":
        return True
    is_new_row = has(separators, "row")
    if first.kind == "plus" and is_new_row and has(separators[-1:], "cell", "gap"):
        return True
    if piece.has_sign or piece.is_aligned:
        return not (clause.has_sign or has(separators, "row", "gap"))
    is_lone = len(piece.items) == 1 and first.kind in ("name", "number")
    return first.kind == "plus" or not has(separators, "row", "gap") or (clause.has_sign and not is_lone)


def _resumes(piece: Clause) -> bool:
    """Whether it is a row that starts with a sign."""
    is_joined = has(piece.separators, *_CONNECTIVES)
    return piece.items[0].kind == "relation" and has(piece.separators, "row") and not is_joined


def _last_chain(found: list[Clause]) -> Clause:
    r"""The clause that a new row continues: in `a &= b \quad \text{as } x > 0`, not the aside."""
    for clause in reversed(found):
        opens = has(clause.separators, "row", "arrow")
        if opens or (clause.is_aligned and not has(clause.separators, "prose", "quantifier")):
            return clause
    return found[0] if found[0].is_aligned or has(found[-1].separators, "prose", "quantifier") else found[-1]


def _is_listed(clause: Clause, piece: Clause, later: list[Clause]) -> bool:
    """Whether a comma divides a list, as in `x, y > 0` or `i = 1, 2`, and not two statements."""
    kinds = [item.kind for item in piece.separators]
    if kinds not in (["comma"], ["comma", "gap"]):
        return False
    has_sign = piece.has_sign or piece.is_aligned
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
    return " ".join(item.text for item in separators if item.kind == "prose")


def _joint(clause: Clause, earlier: list[Clause]) -> Joint:
    separators = clause.separators
    joints = [item.text for item in separators if item.kind in ("arrow", "logic")]
    joints += [joint for item in separators if item.kind == "prose" and (joint := joint_of(item.text))][-1:]
    joints += [item.text for item in separators if item.kind == "quantifier"][-1:]
    if joints:
        return cast(Joint, joints[0])
    if not earlier:
        return ""
    if has(separators, "row"):
        return "row"
    return "for" if _is_range(clause.items) else "and"


def _is_range(items: Items) -> bool:
    return plain(items[1:2]) == "=" and has(items, "dots") and has(items, "comma")
