"""Arguments, and the built-in functions, which may take theirs without brackets."""

from __future__ import annotations

from derivations.formula.tree import Apply, Call, Div, Expr, Span, Sym, number
from derivations.reading.grammar.parser import Parser, fail
from derivations.reading.grammar.scope import is_differential
from derivations.reading.grammar.scripts import raised, scripted
from derivations.reading.latex.items import PREFIXES, SPACED, VALUES, Item, Items, has, plain

BRACKETS = ("()", "[]", "{}", "")
_INVERSES = {
    "sin": "arcsin", "cos": "arccos", "tan": "arctan", "sinh": "arsinh", "cosh": "arcosh", "tanh": "artanh",
    "erf": "erfinv",
}  # fmt: skip


def arguments(parser: Parser, group: Item) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    """What a call's brackets hold before a bar or a semicolon, and after it."""
    content = group.parts[0]
    if len(content) == 1 and content[0].is_group("") and content[0].bare:
        content = content[0].parts[0]
    pieces: list[Items] = []
    given_from = None
    start = 0
    for position, item in enumerate(content):
        if item.kind in ("semicolon", "colon") or (item.kind == "bar" and item.bare):
            pieces.append(content[start:position])
            start = position + 1
            if given_from is None and item.text != "‖":
                given_from = len(pieces)
    members = [_members(parser, piece, group) for piece in (*pieces, content[start:])]
    cut = len(members) if given_from is None else given_from
    return sum(members[:cut], ()), sum(members[cut:], ())


def _members(parser: Parser, piece: Items, group: Item) -> tuple[Expr, ...]:
    if len(piece) == 1 and piece[0].text == "dot":
        return (Sym("bullet", span=piece[0].span),)
    return parser.members(piece, group)


def function(parser: Parser, item: Item) -> Expr:
    first = parser.position - 1
    group = parser.peek()
    if group is None:
        fail(f"{item.text} has no argument", item)
    if not group.is_group(*BRACKETS) or _is_first_factor(parser, item, group):
        argument = loose_argument(parser, item)
        return _applied(parser, item, (argument,), parser.since(first))
    parser.position += 1
    args = (parser.value(group.parts[0], group),)
    return scripted(parser, _applied(parser, item, args, Span(item.start, group.end)), group, item.start)


def _is_first_factor(parser: Parser, item: Item, group: Item) -> bool:
    r"""Whether a bracket only begins the argument: `\ln(2\pi)^{n/2}` is the log of a power."""
    if item.text != "log":
        return False
    if group.sup is not None:
        inside = plain(group.sup) not in ("2", "T") or group.space > 0
        other = "a power after a log's bracket applies to the " + ("log" if inside else "argument")
        return inside != parser.turns(group, other)
    following = parser.items[parser.position + 1 : parser.position + 2]
    continues = bool(following) and following[0].is_group("()") and following[0].space != SPACED
    return continues and parser.turns(group, "a log takes all the brackets after it")


def _applied(parser: Parser, item: Item, args: tuple[Expr, ...], span: Span) -> Expr:
    inverts = item.sup is not None and plain(item.sup) == "-1" and item.text in _INVERSES
    if inverts:
        return Apply(_INVERSES[item.text], args, span=span)
    tree: Expr = Apply("log" if item.text == "lg" else item.text, args, span=span)
    if item.text == "lg" or (item.text == "log" and item.sub):
        base = parser.expression(item.sub, item) if item.sub else number(10).but(span=item.span)
        tree = Div(tree, Apply("log", (base,), span=item.span), span=span)
    elif item.sub:
        tree = Call(Sym(item.text, label=plain(item.sub), span=item.span), args, span=span)
    return raised(parser, tree, item, item.sup or (), span)


def loose_argument(parser: Parser, item: Item) -> Expr:
    r"""The argument of `\ln 2\pi`: the factors up to a function, a bracket, a dot or a typeset space."""
    items, first = parser.items, parser.position
    if first < len(items) and items[first].kind in PREFIXES - {"function"}:
        return parser.factor()
    end = parser.term_end()
    usual = next((n for n in range(first + 1, end) if _ends_argument(items, n, item)), end)
    shortest = next((n for n in range(first + 1, usual) if _begins_factor(items, n)), usual)
    longest = next((n for n in range(usual, end) if _is_like(items, n, item)), end)
    if shortest < usual and parser.turns(
        item, f"{item.text} takes the next factor only", _is_tight(items, shortest)
    ):
        return parser.take_until(shortest, item)
    if usual < longest and parser.turns(item, f"{item.text} takes the whole product after it"):
        return parser.take_until(longest, item)
    return parser.take_until(usual, item)


def _begins_factor(items: Items, position: int) -> bool:
    before, item = items[position - 1], items[position]
    if (
        before.kind in PREFIXES
        or before.kind == "plus"
        or (before.kind == "name" and item.kind == "group" and item.text in BRACKETS)
    ):
        return False
    return item.kind in VALUES or item.kind in PREFIXES


def _is_tight(items: Items, position: int) -> bool:
    r"""No expert splits `2\pi`."""
    return items[position - 1].kind == "number"


def _ends_argument(items: Items, position: int, function: Item) -> bool:
    item = items[position]
    if item.kind == "times":
        return True
    if not _begins_factor(items, position):
        return (
            item.space == SPACED
            and item.kind == "group"
            and items[position - 1].kind == "name"
            and has(item.parts[0], "plus")
        )
    if item.kind in PREFIXES:
        return not (function.text == "log" and item.text == "exp" and item.space != SPACED)
    is_moment = item.text == function.text or (item.upright and item.text in ("E", "Var", "Cov"))
    return (
        item.space == SPACED
        or item.is_group(*BRACKETS)
        or is_moment
        or (item.upright and is_differential(item))
    )


def _is_like(items: Items, position: int, function: Item) -> bool:
    r"""Whether another such function begins here, or after the dot here: no reading nests `\ln x \ln y`."""
    ahead = (
        items[position + 1 : position + 2]
        if items[position].kind == "times"
        else items[position : position + 1]
    )
    return any(
        item.text == function.text or (item.kind == "function" and item.text != "exp") for item in ahead
    )
