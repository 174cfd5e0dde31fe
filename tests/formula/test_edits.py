from itertools import chain

import pytest

from derivations.formula import tree as t
from derivations.formula.edits import small_edits
from derivations.formula.latex import to_latex
from derivations.formula.symbols import rewrite
from derivations.formula.tree import ONE, TWO, Sym, apply, minus, product, total
from derivations.reading.formulas import read_expression

x, y, n, N = map(Sym, "xynN")
A, B = Sym("A", "bold"), Sym("B", "bold")
SUM = t.Reduction("sum", n, t.Index(x, (n,)), ONE, N)


@pytest.mark.parametrize(
    ("wrong", "right", "kind", "description"),
    [
        (total(x, y), minus(x, y), "sign", "x-y in place of x+y"),
        (t.Div(x, N), t.Div(x, minus(N, ONE)), "offset", "N-1 in place of N"),
        (product(x, y), product(TWO, x, y), "factor", "2 x y in place of x y"),
        (t.Pow(x, t.number(3)), t.Pow(x, TWO), "number", "x^2 in place of x^3"),
        (SUM.but(body=x), SUM, "index", "x_n in place of x"),
        (product(A, B), product(B, A), "order", r"\mathbf{B} \mathbf{A} in place of \mathbf{A} \mathbf{B}"),
        (A, apply("transpose", A), "transpose", r"\mathbf{A}^\top in place of \mathbf{A}"),
        (apply("sin", x), apply("cos", x), "function", r"\cos x in place of \sin x"),
    ],
)
def test_a_slip_is_one_edit_away(wrong, right, kind, description):
    (edit,) = [edit for edit in small_edits(wrong) if edit.tree == right]
    assert (edit.kind, edit.description) == (kind, description)


@pytest.mark.parametrize(
    ("source", "description", "blamed"),
    [
        (r"\frac{N+1}{N} y", "N-1 in place of N+1", "N+1"),
        (r"\frac{x}{2} \ln(2 \pi y) + y^2", "- in place of + before y^2", "y^2"),
    ],
)
def test_the_blame_falls_on_what_is_described(source, description, blamed):
    (edit,) = [edit for edit in small_edits(read_expression(source)) if edit.description == description]
    assert source[slice(*edit.blame)] == blamed


def test_only_the_symbols_offered_are_brought_in():
    assert product(y, x) in [edit.tree for edit in small_edits(x, [y])]
    assert product(y, x) not in [edit.tree for edit in small_edits(x)]


@pytest.mark.parametrize(
    "source",
    [
        r"\frac1N \sum_{n=1}^N (x_n - \mu)^2",
        r"\sqrt{2\pi\sigma^2} - a/b + \cos^2(x + y)",
        r"\mathbf A^T \mathbf B - e^{-x}",
    ],
)
def test_a_replacement_gives_the_edited_tree(source):
    for edit in small_edits(read_expression(source)):
        start, end = edit.old.span
        mended = read_expression(source[:start] + edit.replacement + source[end:])
        assert unbracketed(mended) == unbracketed(edit.tree), edit.description


def unbracketed(tree):
    """The tree, regardless of how its sums and products are grouped."""

    def flattened(node):
        if not isinstance(node, t.Add | t.Mul):
            return node
        nested = (part.children if type(part) is type(node) else (part,) for part in node.children)
        return type(node)(tuple(chain.from_iterable(nested)))

    return rewrite(read_expression(to_latex(rewrite(tree, flattened))), flattened)
