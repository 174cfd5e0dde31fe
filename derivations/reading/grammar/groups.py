"""Numbers, fractions, roots, and all that stands in brackets: tuples, sets, norms, matrices and cases."""

from __future__ import annotations

from fractions import Fraction

from derivations.formula.tree import (
    Apply, Cases, Const, Div, Expectation, Expr, Interval, Logic, Matrix, Num, Reduction, Relation, SetOf,
    Span, Sym,
)  # fmt: skip
from derivations.reading.grammar import calculus
from derivations.reading.grammar.calls import arguments
from derivations.reading.grammar.dots import fold_table
from derivations.reading.grammar.moments import conjunction, indicator, measure
from derivations.reading.grammar.parser import Parser, fail
from derivations.reading.grammar.scripts import raised, scripted
from derivations.reading.latex.items import LAYOUT, Item, Items, has, plain, span_of, split
from derivations.reading.latex.vocabulary import joint_of

_MOST_DIGITS = 1000
_ROUNDINGS = {"⌊⌋": "floor", "⌈⌉": "ceil"}


def numeral(parser: Parser, item: Item) -> Expr:
    if item.text == "1" and (tree := indicator(parser, item)) is not None:
        return tree
    if len(item.text) > _MOST_DIGITS:
        fail(f"a number has more than {_MOST_DIGITS} digits", item)
    span = Span(item.start, item.end)
    if item.font and item.text in ("0", "1"):
        tree = Sym(item.text, "bold", span=span)
    elif "." in item.text:
        tree = Num(Fraction(item.text), len(item.text.partition(".")[2]), span=span)
    else:
        tree = Num(Fraction(int(item.text)), span=span)
    return tree if item.bare else scripted(parser, tree, item, item.start)


def constant(parser: Parser, item: Item) -> Expr:
    if item.kind == "dots":
        return Const("dots", span=item.span)
    return Const("const" if item.text == "const" else "infinity", span=item.span)


def phrase(parser: Parser, item: Item) -> Expr:
    """Words that stand for a quantity."""
    return scripted(parser, Sym(item.text, span=Span(item.start, item.end)), item, item.start)


def negation(parser: Parser, item: Item) -> Expr:
    first = parser.position - 1
    return Logic("not", (parser.factor(),), span=parser.since(first))


def fraction(parser: Parser, item: Item) -> Expr:
    if not item.parts:
        fail(r"\over and \choose need braces round them", item)
    span = Span(item.start, item.end)
    if calculus.is_derivative(item):
        tree = calculus.leibniz(parser, item)
    elif item.kind == "fraction":
        above, below = item.parts
        tree = Div(parser.expression(above, item), parser.expression(below, item), span=span)
    else:
        total, chosen = parser.expression(item.parts[0], item), parser.members(item.parts[1], item)
        tree = Apply(
            "multinomial" if has(item.parts[1], "comma", "dots") else "binomial", (total, *chosen), span=span
        )
    return scripted(parser, tree, item, item.start)


def root(parser: Parser, item: Item) -> Expr:
    args = tuple(parser.expression(part, item) for n, part in enumerate(item.parts) if part or not n)
    tree = Apply("sqrt" if len(args) == 1 else "root", args, span=Span(item.start, item.end))
    return scripted(parser, tree, item, item.start)


def group(parser: Parser, item: Item) -> Expr:
    content, span = item.parts[0], Span(item.start, item.end)
    if item.text == ".|" or (item.text in ("[]", "()", "{}") and item.sub and _has_limits(item)):
        return parser.evaluated(parser.expression(content, item), item, item.span)
    if item.text in ("‖‖", "<>") or (item.text == "||" and item.sub):
        tree = _angled(parser, item, span) if item.text == "<>" else _norm(parser, item)
        return raised(parser, tree, item, item.sup or (), item.span)
    if item.text == "{}" and item.sub and has(item.sub, "relation"):
        return _family(parser, item)
    return scripted(parser, _enclosed(parser, item, span), item, item.start)


def _has_limits(item: Item) -> bool:
    """Whether the scripts of `[F]_a^b` are limits, where those of `[A]_{ij}^2` are indices and a power."""
    sub, sup = item.sub or [], item.sup or []
    if has(sub, "relation"):
        return item.text != "{}" and not (sup and len(item.parts[0]) == 1 and item.parts[0][0].sub)
    is_entry = all(part.kind in ("name", "comma") for part in sub) and plain(sup) in ("2", "T", "-1")
    return bool(sup) and item.text == "[]" and not is_entry


def _enclosed(parser: Parser, item: Item, span: Span) -> Expr:
    content = item.parts[0]
    if item.text == "{}" and _is_set(parser, item):
        return _set(parser, item, span)
    if item.text in ("(]", "[)") and not has(content, "comma"):
        fail("these brackets do not match", item)
    if has(content, "comma") and _is_interval(parser, item):
        low, high = (parser.expression(end, item) for end in split(content, ("comma",)))
        return Interval(low, high, item.text[0] == "(", item.text[1] == ")", span=span)
    if item.text in ("[]", "⟦⟧") and has(content, "relation"):
        return Apply("indicator", (conjunction(parser, content, item),), span=span)
    if has(content, "semicolon") and not has(content, "relation"):
        return Matrix(tuple(parser.members(row, item) for row in split(content, ("semicolon",))), span=span)
    tree = parser.value(content, item)
    if item.text == "||" or item.text in _ROUNDINGS:
        return Apply(_ROUNDINGS.get(item.text, "abs"), (tree,), span=span)
    return tree.but(span=span) if isinstance(tree, Matrix) else tree


def _is_region(parser: Parser, item: Item) -> bool:
    """Whether a set is expected here: after ∈, or beside a sign for sets."""
    before = parser.items[max(parser.position - 2, 0) : parser.position + 1]
    return item.is_set or any(other.text in ("union", "intersection", "difference") for other in before)


def _is_interval(parser: Parser, item: Item) -> bool:
    content = item.parts[0]
    if (
        len(split(content, ("comma",))) != 2
        or has(content, "dots")
        or item.text not in ("()", "[]", "(]", "[)")
    ):
        return False
    return (
        item.text in ("(]", "[)")
        or _is_region(parser, item)
        or any(part.text == "infinity" for part in content)
    )


def _is_set(parser: Parser, item: Item) -> bool:
    content = item.parts[0]
    is_lone = (
        len(content) == 1
        and content[0].kind in ("name", "number")
        and len(parser.items) == 1
        and not item.sup
    )
    return (
        not content
        or is_lone
        or has(content, "comma", "colon", "bar", "semicolon")
        or _is_region(parser, item)
    )


def _set(parser: Parser, item: Item, span: Span) -> Expr:
    if not item.parts[0]:
        return SetOf((), span=span)
    members, conditions = arguments(parser, item)
    if not conditions:
        return SetOf(members, span=span)
    condition = Logic("and", conditions, span=span) if len(conditions) > 1 else conditions[0]
    return SetOf((Apply("such_that", (members[0], condition), span=span),), span=span)


def _family(parser: Parser, item: Item) -> Expr:
    r"""`\{x_i\}_{i=1}^n`."""
    body, index = parser.value(item.parts[0], item), parser.condition(item.sub or (), item)
    if not isinstance(index, Relation):
        fail("the range of this family is not understood", item)
    high = parser.expression(item.sup, item) if item.sup else None
    limits = (index.right, high, None) if index.comparison == "=" else (None, None, index.right)
    return SetOf((Reduction("row", index.left, body, *limits, span=item.span),), span=item.span)


def _norm(parser: Parser, item: Item) -> Expr:
    args = [parser.expression(item.parts[0], item)]
    if item.sub and plain(item.sub) not in ("2", "F"):
        args.append(parser.expression(item.sub, item))
    return Apply("norm", tuple(args), span=Span(item.start, max(item.end, item.sub_end)))


def _angled(parser: Parser, item: Item, span: Span) -> Expr:
    args, given = arguments(parser, item)
    if len(args) == 1:
        return Expectation(
            args[0], given, measure(parser, item), span=Span(span.start, max(span.end, item.sub_end))
        )
    if len(args) != 2 or given:
        fail("angle brackets hold one expression, or two", item)
    return Apply("inner", args, span=span)


def _rows(table: Item) -> list[list[Item]]:
    return [row for row in split(table.parts[0], ("row",)) if any(item.kind not in LAYOUT for item in row)]


def _trimmed(items: Items) -> list[Item]:
    kept = [item for item in items if item.kind not in LAYOUT]
    while kept and kept[-1].kind in ("comma", "stop", "semicolon", "colon"):
        kept.pop()
    return kept


def table(parser: Parser, item: Item) -> Expr:
    rows = [[_cell(parser, _trimmed(cell), item) for cell in split(row, ("cell",))] for row in _rows(item)]
    if not rows:
        fail("this matrix is empty", item)
    return scripted(parser, fold_table(rows, Span(item.start, item.end)), item, item.start)


def _cell(parser: Parser, cell: Items, table: Item) -> Expr:
    """An empty cell, as beside the dots of a large matrix, is not written out."""
    return parser.value(cell, table) if cell else Const("dots", span=table.span)


def cases(parser: Parser, item: Item) -> Expr:
    values: list[Expr] = []
    conditions: list[Expr] = []
    otherwise = None
    for row in _rows(item):
        value, condition = _case(row)
        if (
            not has(condition, "relation")
            and all(part.kind in ("text", "name") for part in condition)
            and _is_rest(condition)
        ):
            otherwise = parser.expression(value, item)
        else:
            values.append(parser.expression(value, item))
            conditions.append(_case_condition(parser, condition, item))
    return Cases(tuple(values), tuple(conditions), otherwise, span=item.span)


def _case(row: list[Item]) -> tuple[list[Item], list[Item]]:
    """A row's value and its condition, which an `&`, a comma, a space or a word divides."""
    start = next(n for n, item in enumerate(row) if item.kind not in LAYOUT)
    dividers = (n for n in range(start + 1, len(row)) if row[n].kind in ("cell", "comma", "gap", "text"))
    cut = next(dividers, len(row))
    condition = _trimmed(row[cut:])
    while condition and (
        condition[0].kind in ("comma", "quantifier")
        or (condition[0].kind == "text" and joint_of(condition[0].text) in ("if", "for", "where"))
    ):
        if len(condition) == 1:
            break
        del condition[0]
    if len(condition) == 1 and condition[0].is_group("()"):
        condition = condition[0].parts[0]
    return _trimmed(row[:cut]), condition


def _is_rest(condition: Items) -> bool:
    return not condition or joint_of(condition[0].text) == ""


def _case_condition(parser: Parser, items: Items, owner: Item) -> Expr:
    if not has(items, "relation"):
        return Sym(plain(items), span=span_of(items))
    signs = [n for n, item in enumerate(items) if item.sign]
    if len(signs) == 1 and items[signs[0]].text == "=" and has(items[signs[0] :], "comma"):
        left, members = parser.value(items[: signs[0]], owner), parser.members(items[signs[0] + 1 :], owner)
        return Relation("in", left, SetOf(members, span=span_of(items[signs[0] + 1 :])), span=span_of(items))
    return conjunction(parser, items, owner)
