import pytest

from derivations.formula import tree as t
from derivations.formula.edits import small_edits
from derivations.formula.tree import ONE, TWO, Sym, apply, minus, product, total

x, y, n, N = map(Sym, "xynN")
A, B = Sym("A", "bold"), Sym("B", "bold")
SUM = t.Reduction("sum", n, t.Index(x, (n,)), ONE, N)


@pytest.mark.parametrize(
    ("wrong", "right", "kind", "description"),
    [
        (total(x, y), minus(x, y), "sign", "- in place of + before y"),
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


def test_only_the_symbols_offered_are_brought_in():
    assert product(y, x) in [edit.tree for edit in small_edits(x, [y])]
    assert product(y, x) not in [edit.tree for edit in small_edits(x)]
