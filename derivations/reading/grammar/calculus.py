"""Derivatives and integrals."""

from __future__ import annotations

from derivations.formula.symbols import replace
from derivations.formula.tree import Apply, Derivative, Expr, Integral, Num, Pow, Relation, Span, number
from derivations.reading.grammar.dots import fold_dots
from derivations.reading.grammar.parser import FACTORS, Parser, fail
from derivations.reading.grammar.scope import is_differential, mentions
from derivations.reading.latex.items import Item, Items, has, plain

_HIGHEST_ORDER = 9


def is_derivative(fraction: Item) -> bool:
    if fraction.kind != "fraction" or not fraction.parts:
        return False
    above, below = fraction.parts
    return bool(above) and len(below) > 1 and is_differential(above[0]) and _is_step(below, 0)


def _is_step(items: Items, position: int) -> bool:
    """Whether a dx begins here."""
    if position + 1 >= len(items) or not is_differential(items[position]):
        return False
    variable = items[position + 1]
    certain = items[position].kind == "partial" or items[position].upright
    return variable.kind == "name" or (
        variable.kind in ("group", "function") and (certain or variable.text != "||")
    )


def leibniz(parser: Parser, fraction: Item) -> Expr:
    """`df/dx`, and the operator `d/dx`, which acts on what follows."""
    first = parser.position - 1
    above, below = fraction.parts
    if len(above) > 1:
        body, span = parser.expression(above[1:], fraction), Span(fraction.start, fraction.end)
    else:
        body, span = _operand(parser, fraction), parser.since(first)
    return _differentiated(parser, body, above[0], below, span)


def _differentiated(parser: Parser, body: Expr, sign: Item, below: Items, span: Span) -> Expr:
    starts = [n for n, item in enumerate(below) if is_differential(item) and (not n or _is_step(below, n))]
    steps = [below[a:b] for a, b in zip(starts, [*starts[1:], len(below)], strict=True)]
    variables = [parser.expression(_without_dot(step[1:]), step[0]) for step in steps]
    order = parser.expression(sign.sup, sign) if sign.sup else None
    if order is not None and not isinstance(order, Num):
        return _of_symbolic_order(body, variables[0], order, span)
    count = int(order.value) if order is not None else len(variables)
    if not len(variables) <= count <= _HIGHEST_ORDER:
        fail("the order of this derivative does not fit its variables", sign)
    if count > len(variables):
        variables = [
            repeat for step, tree in zip(steps, variables, strict=True) for repeat in _repeated(step, tree)
        ]
        variables *= count if len(variables) == 1 else 1
    if len(variables) != count:
        fail("the order of this derivative does not fit its variables", sign)
    for variable in variables:
        body = Derivative(body, variable, span=span)
    return body


def _without_dot(items: Items) -> Items:
    return items[:-1] if has(items[-1:], "times") else items


def _repeated(step: Items, variable: Expr) -> list[Expr]:
    """In a higher derivative `dx^2` and `d^2x` are x twice."""
    if step[0].sup and plain(step[0].sup) in tuple("23456789"):
        return [variable] * int(plain(step[0].sup))
    if isinstance(variable, Pow) and isinstance(variable.exponent, Num):
        return [variable.base] * min(int(variable.exponent.value), _HIGHEST_ORDER + 1)
    return [variable]


def _of_symbolic_order(body: Expr, variable: Expr, order: Expr, span: Span) -> Expr:
    variable = variable.base if isinstance(variable, Pow) else variable
    return Apply("nth_derivative", (body, variable, order), span=span)


def _operand(parser: Parser, operator: Item) -> Expr:
    """What a differential operator acts on: the rest of the term, unless brackets or another one end it."""
    items, first = parser.items, parser.position
    if first < len(items) and items[first].kind == "bar" and items[first].sub:
        fail("write the point of evaluation after what is differentiated", items[first])
    if first < len(items) and items[first].kind in ("operator", "integral"):
        return parser.factor()
    end = usual = parser.term_end()
    for position in range(first + 1, end):
        item, before = items[position], items[position - 1]
        is_another = (is_derivative(item) or item.kind == "nabla") and before.kind != "nabla"
        if (is_another and not is_derivative(before)) or (
            item.kind == "times" and before.kind == "group" and position == first + 1
        ):
            usual = position - (before.kind == "times")
            break
    shortest = _first_factor_end(items, first, usual)
    if shortest < usual and parser.turns(operator, "a derivative takes the next factor only"):
        return parser.take_until(shortest, operator)
    if usual < end and parser.turns(operator, "a derivative takes the whole product after it"):
        return parser.take_until(end, operator)
    if first == 1 and end < len(items) and items[end].kind == "plus" and items[first].kind != "group":
        if parser.turns(operator, "a derivative takes all the terms after it", strained=True):
            return parser.take_until(len(items), operator)
    return parser.take_until(usual, operator)


def _first_factor_end(items: Items, first: int, end: int) -> int:
    """The end of the first bracket or call, which is where an author may take an operator to stop."""
    for position in range(first, min(first + 3, end)):
        if items[position].is_group("()", "[]", "{}"):
            return position + 1
        if items[position].kind not in ("name", "function"):
            break
    return end


def nabla(parser: Parser, item: Item) -> Expr:
    first = parser.position - 1
    variable = parser.value(item.sub, item) if item.sub else None
    body = _operand(parser, item)
    span = parser.since(first)
    tree = Derivative(body, variable, span=span)
    if item.sup is None:
        return tree
    if plain(item.sup) == "T":
        return Apply("transpose", (tree,), span=span)
    if plain(item.sup) != "2":
        fail("only a first or second gradient is understood", item)
    if item.kind == "partial" or variable is None:
        return Derivative(tree, variable, span=span)
    return Derivative(tree, Apply("transpose", (variable,), span=variable.span), span=span)


def partial(parser: Parser, item: Item) -> Expr:
    r"""`\partial_x f` and `\partial f / \partial x`."""
    if item.sub:
        return nabla(parser, item)
    return _slashed(parser, item) or fail(r"this \partial is part of no derivative", item)


def _slashed(parser: Parser, sign: Item) -> Expr | None:
    items, first = parser.items, parser.position
    slash = next((n for n in range(first, parser.term_end()) if items[n].kind == "times"), None)
    if slash is None or items[slash].text != "/" or not _is_step(items, slash + 1):
        return None
    end = slash + 3
    while _is_step(items, end):
        end += 2
    body = parser.expression(items[first:slash], sign) if slash > first else None
    parser.position = end
    body = body or _operand(parser, sign)
    return _differentiated(parser, body, sign, items[slash + 1 : end], parser.since(first - 1))


def differential(parser: Parser, item: Item) -> Expr | None:
    """The `dy/dx` or the loose `dx` that this d begins, unless it is a quantity."""
    first = parser.position - 1
    if not is_differential(item):
        return None
    if (tree := _slashed(parser, item)) is not None:
        return tree
    if item.upright or (
        parser.usage.has_calculus and not parser.usage.d_is_quantity and _is_step(parser.items, first)
    ):
        if has(parser.items[first + 1 : first + 2], *FACTORS):
            return Apply("differential", (parser.factor(),), span=parser.since(first))
    return None


def integral(parser: Parser, item: Item) -> Expr:
    first = parser.position - 1
    while has(parser.items[parser.position : parser.position + 1], "dots"):
        parser.position += 1 + has(parser.items[parser.position + 1 : parser.position + 2], "integral")
    body, variables = _integrand(parser, item)
    span = parser.since(first)
    low = parser.value(item.sub, item) if item.sub else None
    high = parser.expression(item.sup, item) if item.sup else None
    if isinstance(low, Relation) and low.comparison in ("=", "in"):
        low = low.right
    region = low if high is None and low not in variables else None
    parser.deeper(len(variables), item)
    for variable in variables:
        limits = (low, high, None) if high is not None else (None, None, region)
        body = Integral(variable, body, *limits, span=span)
    return body


def _integrand(parser: Parser, sign: Item) -> tuple[Expr, list[Expr]]:
    """What is integrated, and by which variables, innermost first."""
    items, first = parser.items, parser.position
    position = _own_differential(items, first)
    if position is None:
        return _without_differential(parser, sign)
    parser.position = position
    variables = _variables(parser)
    if position > first:
        return parser.expression(_without_dot(items[first:position]), sign), variables
    if has(items[parser.position : parser.position + 1], *FACTORS):
        return parser.term(), variables[::-1]
    return number(1).but(span=sign.span), variables


def _own_differential(items: Items, first: int) -> int | None:
    """The position of the dx that closes an integral, past those of the integrals within it."""
    steps = {n for n in range(first, len(items)) if items[n].kind == "name" and _is_step(items, n)}
    upright = {n for n in steps if items[n].upright}
    steps = upright or {n for n in steps if _ends_integrand(items, n) or n == first}
    inner = 0
    for position in range(first, len(items)):
        if items[position].kind == "integral":
            inner += int(items[position].text)
        elif position in steps:
            if not inner:
                return position
            inner -= 1
    return None


def _ends_integrand(items: Items, position: int) -> bool:
    """An italic d before a bracket is taken for a function, unless nothing else could close the integral."""
    return items[position + 1].kind == "name" or not any(
        _is_step(items, n) for n in range(position + 2, len(items))
    )


def _variables(parser: Parser) -> list[Expr]:
    items = parser.items
    variables: list[Expr] = []
    while True:
        item = parser.peek()
        if item is not None and item.kind == "dots" and _is_step(items, parser.position + 1):
            variables.append(parser.factor())
        elif item is not None and item.kind == "name" and _is_step(items, parser.position):
            end = parser.position + 2
            is_measure = (
                end < len(items)
                and items[end].is_group("()")
                and items[end - 1].text in ("F", "G", "P", "Q", "mu", "nu")
            )
            parser.position += 1
            variables.append(parser.take_until(end + is_measure, item))
        else:
            return fold_dots(variables, "row")


def _without_differential(parser: Parser, sign: Item) -> tuple[Expr, list[Expr]]:
    r"""`\int \frac{dx}{x}` holds its dx in the numerator, and `\int_x p(x)` names its variable below."""
    first = parser.position
    body = parser.term()
    for node in body.walk():
        if isinstance(node, Apply) and node.function == "differential":
            return replace(body, {node: number(1).but(span=node.span)}), [node.args[0]]
    if (
        sign.sub
        and not sign.sup
        and len(sign.sub) == 1
        and mentions(parser.items[first : parser.position], [sign.sub[0].text])
    ):
        return body, [parser.expression(sign.sub, sign)]
    fail("this integral has no differential to name its variable", sign)
