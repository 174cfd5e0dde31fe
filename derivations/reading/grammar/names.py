"""Names: symbols with their scripts, number sets, and calls against products."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from derivations.formula.tree import Apply, Call, Expr, Index, Pow, Space, Span, Sym
from derivations.reading.grammar import calculus, moments
from derivations.reading.grammar.calls import arguments
from derivations.reading.grammar.parser import Parser, fail
from derivations.reading.grammar.scope import mentions
from derivations.reading.grammar.scripts import raised, scripted, sliced, subscript, superscript
from derivations.reading.grammar.usage import is_list, is_lone, key
from derivations.reading.latex.items import SPACED, TIGHT, Item, Items, has, plain, split

_USUAL_FUNCTIONS = frozenset({"f", "g", "h", "p", "q", "F", "G", "P", "Gamma", "Phi", "psi", "ell", "O"})
_ALWAYS_FUNCTIONS = frozenset({"f", "g", "Gamma"})
_INDICES = frozenset("ijklmnt0123456789")
_SQUARE_BRACKETED = frozenset({"f", "g", "p", "P", "H", "Gamma", "Phi"})
_SIGNS: dict[str, Literal["", "positive", "nonnegative"]] = {
    "": "",
    **dict.fromkeys(("+", "++", ">0", "+star", "star+"), "positive"),
    **dict.fromkeys(("0", ">=0", "0+", "+0"), "nonnegative"),
}


def name(parser: Parser, item: Item) -> Expr:
    special = _SPECIAL.get(item.text)
    if special is not None and (tree := special(parser, item)) is not None:
        return tree
    base, rest = (_symbol(item), ()) if item.bare else _decorated(parser, item)
    group = parser.peek()
    if group is not None and group.kind == "group" and _is_call(parser, item, rest, group):
        parser.position += 1
        return _call(parser, base, item, rest, group)
    return raised(parser, base, item, rest, item.span) if rest else base


def _symbol(item: Item) -> Sym:
    return Sym(item.text, item.font, item.accents, span=Span(item.start, item.end))


def _decorated(parser: Parser, item: Item) -> tuple[Expr, Items]:
    """The symbol with its labels and indices, and the part of its superscript that acts on it."""
    above = superscript(parser, item)
    rest, upper_label = above.rest, above.label
    if item.text == "chi" and plain(rest) == "2":
        rest, upper_label = (), "2"
    owns_superscript = item.sup is not None and not rest
    end = max(item.end, item.sub_end, item.sup_end if owns_superscript or above.upper else 0)
    symbol = _symbol(item).but(accents=item.accents + above.accents) if above.accents else _symbol(item)
    if item.sub and len(item.sub) > 2 and (row := sliced(parser, symbol, item)) is not None:
        return row, rest
    label, indices = subscript(parser, item) if item.sub else ("", ())
    if label or upper_label:
        symbol = symbol.but(label=",".join(filter(None, (label, upper_label))))
    span = Span(item.start, end)
    if indices or above.upper:
        symbol = symbol.but(span=span) if symbol.label else symbol
        return Index(symbol, indices, above.upper, span=span), rest
    return symbol if end == item.end else symbol.but(span=span), rest


def _call(parser: Parser, function: Expr, item: Item, script: Items, group: Item) -> Expr:
    """`f^{-1}(x)` calls the inverse, where `f^2(x)` squares the value."""
    span = Span(item.start, group.end)
    inverts = plain(script) == "-1"
    if inverts:
        function = Pow(function, parser.expression(script, item), span=item.span)
    tree: Expr = Call(function, *arguments(parser, group), span=span)
    if script and not inverts:
        tree = raised(parser, tree, item, script, span)
    return scripted(parser, tree, group, item.start)


def _is_call(parser: Parser, item: Item, script: Items, group: Item) -> bool:
    content = group.parts[0]
    if not content or group.text not in ("()", "[]", "{}") or has(content, "table"):
        return False
    if item.text == "chi" or (item.follows == "sim" and not script and group.bare):
        return True
    is_word = item.upright or item.font in ("cal", "bb")
    known = key(item) in parser.usage.called
    if group.text != "()" and not (is_word or has(content, "bar", "relation")):
        is_only_called = known and key(item) not in parser.usage.factors
        if not (is_only_called or (item.text in _SQUARE_BRACKETED and not script)):
            return False
    if script and not (known or is_word or item.text in _USUAL_FUNCTIONS):
        return False
    if is_list(content):
        is_column = plain(group.sup or ()) in ("T", "prime") and item.text not in _USUAL_FUNCTIONS
        return is_word or known or not is_column
    calls, doubt = _likelier(parser, item, group, has_power=bool(script) and plain(script) != "-1")
    if doubt == "none":
        return calls
    other = f"{item.text}(...) is a {'product' if calls else 'function call'}"
    return calls != parser.turns(item, other, strained=doubt == "slight")


def _likelier(
    parser: Parser, item: Item, group: Item, has_power: bool
) -> tuple[bool, Literal["none", "slight", "real"]]:
    """Whether a name before a single bracketed expression is called, and how much doubt there is."""
    content = group.parts[0]
    called, factor = key(item) in parser.usage.called, key(item) in parser.usage.factors
    is_sum = has(content[1:], "plus")
    if item.upright and not item.is_name("e") and not (factor and is_sum and len(item.text) == 1):
        return True, "real" if factor and is_sum else "none"
    if is_lone(content) and group.sup is None and group.space != SPACED and not has_power:
        return True, "slight" if factor else "none"
    if any(key(other) == key(item) for other in _bare_names(content)):
        return False, "none"
    if item.text in _ALWAYS_FUNCTIONS and not item.font:
        return called or not factor or item.text == "Gamma", "real" if factor else "none"
    if called and factor:
        return group.space == TIGHT and not has_power and not _is_complement(content), "real"
    if called:
        return True, "none"
    if factor:
        return False, "slight" if group.space == TIGHT and not is_sum else "none"
    if item.is_name("sigma") and item.bare and group.space == TIGHT:
        return True, "real"
    if _is_weight(item, content):
        return False, "real"
    if (item.text in _USUAL_FUNCTIONS or item.font in ("cal", "bb")) and not _is_complement(content):
        return (True, "slight") if not is_sum else (group.space == TIGHT or item.text.islower(), "real")
    return False, "real" if group.space == TIGHT and not has_power else "none"


def _is_weight(item: Item, content: Items) -> bool:
    r"""As in `p_k (y_k - a)` and `p_k(\ln q_k)`, but not in `P_k(\cos x)`."""
    script = [part.text for part in item.sub or ()]
    is_indexed = bool(script) and _INDICES.issuperset(script)
    if has(content, "function") and (mentions(content, script) or (is_indexed and item.text in ("p", "q"))):
        return True
    return is_indexed and has(content[1:], "plus")


def _bare_names(content: Items) -> list[Item]:
    """The names in brackets that are not themselves called: `p(1-p)` is a product, `f(f(x))` is not."""
    called = {n - 1 for n, item in enumerate(content) if item.is_group("()")}
    return [item for n, item in enumerate(content) if item.kind == "name" and n not in called]


def _is_complement(content: Items) -> bool:
    return plain(content[:2]) == "1-"


def _space(parser: Parser, item: Item) -> Expr | None:
    if item.font != "bb" and not (item.follows == "in" and item.text == "R" and item.sub is None):
        return None
    marks = plain(item.sub or ())
    sizes: tuple[Expr, ...] = ()
    if item.sup and (item.sup[0].kind in ("plus", "relation") or item.sup[0].text == "star"):
        marks += plain(item.sup)
    elif item.sup:
        factors = split([_comma_for_cross(part) for part in item.sup], ("comma",))
        sizes = tuple(parser.expression(factor, item) for factor in factors)
    if marks not in _SIGNS:
        fail("this part of a set of numbers is not one that we know", item)
    sign = "nonnegative" if (item.text, marks) == ("S", "+") else _SIGNS[marks]
    return Space(item.text, sizes, sign, span=item.span)


def _comma_for_cross(item: Item) -> Item:
    return Item("comma", ",", item.start, item.end) if item.text in ("cross", "star") else item


def _increment(parser: Parser, item: Item) -> Expr | None:
    r"""`\Delta x` is one quantity."""
    letter = parser.peek()
    if "Delta" in parser.usage.standing or letter is None or letter.kind != "name" or not item.bare:
        return None
    parser.position += 1
    return name(parser, replace(letter, text=f"Delta_{letter.text}", start=item.start))


def _combinations(parser: Parser, item: Item) -> Expr | None:
    """In much of the world `C_n^k` is a binomial coefficient."""
    if item.font == "bb":
        return _space(parser, item)
    if item.font or not item.sub or not item.sup or not has(item.sup[:1], "name", "number"):
        return None
    is_count = plain(item.sub[:1]) in ("n", "m", "N") or (
        plain(item.sub).isdigit() and plain(item.sub) not in "0123"
    )
    if not is_count or plain(item.sup) == "T" or parser.turns(item, "C with two scripts is a power"):
        return None
    return Apply(
        "binomial", (parser.expression(item.sub, item), parser.expression(item.sup, item)), span=item.span
    )


_SPECIAL: dict[str, Callable[[Parser, Item], Expr | None]] = {
    **dict.fromkeys("RNZQS", _space),
    **dict.fromkeys(("E", "V", "Var", "var", "VAR", "Cov", "cov", "COV"), moments.moment),
    **dict.fromkeys(("I", "chi"), moments.indicator),
    "C": _combinations,
    "D": calculus.euler,
    "d": calculus.differential,
    "Delta": _increment,
}
"""The names that may be more than symbols. Each rule gives None where the name is ordinary."""
