"""Notation against the tree that it means, or against a spelling that leaves no doubt."""

from fractions import Fraction

import pytest

from derivations.formula import tree as t
from derivations.formula.tree import INFINITY, ONE, TWO, ZERO, Sym, apply, minus, product, total
from derivations.reading.formulas import read_expression
from derivations.reading.page import ReadError

a, b, f, i, j, n, p, x, y, X, Y = map(Sym, "abfijnpxyXY")
x_i = t.Index(x, (i,))


def row(*members):
    return t.Matrix((members,))


def unequal(left, right):
    return t.Relation("!=", left, right)


TREES = {
    "2.50": t.Num(Fraction(5, 2)),
    "a - 2b": minus(a, product(TWO, b)),
    r"\frac12": t.Div(ONE, TWO),
    "-x^2": t.Neg(t.Pow(x, TWO)),
    "e^x": t.Pow(Sym("e"), x),
    "n!": apply("factorial", n),
    r"\sqrt[n]{x}": apply("root", x, n),
    r"\binom{n}{i}": apply("binomial", n, i),
    r"\log_2 x": t.Div(apply("log", x), apply("log", TWO)),
    "|x|": apply("abs", x),
    r"\|x\|_1": apply("norm", x, ONE),
    r"X^\top": apply("transpose", X),
    r"X \otimes Y": apply("kron", X, Y),
    r"\langle x, y \rangle": apply("inner", x, y),
    r"\hat{\boldsymbol\mu}_{\rm ML}": Sym("mu", "bold", ("hat",), "ML"),
    r"\mathbf{1}": Sym("1", "bold"),
    r"\chi^2": Sym("chi", label="2"),
    "x^*": Sym("x", accents=("star",)),
    "x_{ij}": t.Index(x, (i, j)),
    "x_{i+1}": t.Index(x, (total(i, ONE),)),
    "x_{2n}": t.Index(x, (product(TWO, n),)),
    "x_{1j} + x_{2j}": total(t.Index(x, (ONE, j)), t.Index(x, (TWO, j))),
    r"\|X\|_2": apply("norm", X, TWO),
    r"\sigma(a + b)": t.Call(Sym("sigma"), (total(a, b),)),
    r"\begin{matrix} 1 & \dots & 0 \\ \vdots & \ddots & \vdots \\ 0 & \dots & 1 \end{matrix}": Sym("I"),
    "x_{12}": t.Index(x, (t.number(12),)),
    r"\mathbf{X}_{12}": t.Index(Sym("X", "bold"), (ONE, TWO)),
    r"x_{i \bullet}": t.Index(x, (i, Sym("bullet"))),
    "x_j^{(i)}": t.Index(x, (j,), (i,)),
    r"0_{n \times p}": t.Index(ZERO, (n, p)),
    "p(x | y)": t.Call(p, (x,), (y,)),
    r"\mathrm{KL}[X \| Y]": t.Call(Sym("KL"), (X, Y)),
    "f^{-1}(x)": t.Call(t.Pow(f, t.Neg(ONE)), (x,)),
    r"\Pr(X < a)": t.Call(Sym("Pr"), (t.Relation("<", X, a),)),
    r"\mathbb{E}_p[X \mid Y]": t.Expectation(X, (Y,), p),
    r"\mathrm{Var}(X)": t.Covariance(X, X),
    r"\mathrm{Cov}(X, Y)": t.Covariance(X, Y),
    r"\mathbb{1}[i \neq j]": apply("indicator", unequal(i, j)),
    r"\sum_{i=1}^n x_i": t.Reduction("sum", i, x_i, ONE, n),
    r"\sum_{i \in X} x_i": t.Reduction("sum", i, x_i, region=X),
    r"\prod_{i \neq j} x_i": t.Reduction("product", i, x_i, where=unequal(i, j)),
    r"\arg\max_x f(x)": t.Reduction("argmax", x, t.Call(f, (x,))),
    r"\max(a, b)": apply("max", a, b),
    r"\int_0^\infty y \, dx": t.Integral(x, y, ZERO, INFINITY),
    r"\iint a \, dx \, dy": t.Integral(y, t.Integral(x, a)),
    r"\frac{\partial^2 f}{\partial x \partial y}": t.Derivative(t.Derivative(f, x), y),
    r"\frac{df}{dx^2}": t.Derivative(f, t.Pow(x, TWO)),
    r"\nabla f": t.Derivative(f, None),
    r"\lim_{x \to 0^+} y": t.Limit(x, y, ZERO, 1),
    r"\left. y \right|_{x=a}": t.At(x, y, a),
    "[y]_a^b": t.Between(y, a, b),
    r"\begin{pmatrix} a & b \\ x & y \end{pmatrix}": t.Matrix(((a, b), (x, y))),
    r"\begin{cases} a & i \neq j \\ b & \text{else} \end{cases}": t.Cases((a,), (unequal(i, j),), b),
    r"x \in [0, 1]": t.Relation("in", x, t.Interval(ZERO, ONE, False, False)),
    r"x \in \{0, 1\}": t.Relation("in", x, t.SetOf((ZERO, ONE))),
    r"\mathbb{R}_+^{n \times p}": t.Space("R", (n, p), "positive"),
    r"x_1, \ldots, x_n": row(t.Reduction("row", i, x_i, ONE, n)),
    r"\begin{bmatrix} x_1 \\ \vdots \\ x_n \end{bmatrix}": row(t.Reduction("stack", i, x_i, ONE, n)),
    r"a + b + \dots": total(a, b, t.Const("dots")),
    r"x + \text{const.}": total(x, t.Const("const")),
}


@pytest.mark.parametrize("source", TREES)
def test_trees(source):
    assert read_expression(source) == TREES[source]


SPELLINGS = [
    (r"\left( a + b \right)^2 \,", "(a+b)^2"),
    (r"{\sigma }_{ML}^2", r"\sigma^2_{\text{ML}}"),
    ("(a + b{)}^2", "(a+b)^2"),
    (r"{\sum }_{i} x_i", r"\sum_i x_i"),
    (r"\hat{\sigma^2} + \bar{x_i}", r"\hat\sigma^2 + \bar x_i"),
    (r"\mathbb{E[x^2]}", "E[x^2]"),
    (r"{\rm var}(X) + Var[X] + \mathbb{V}[X]", r"\mathrm{Var}(X) + \mathrm{Var}(X) + \mathrm{Var}(X)"),
    ("xexp(y) + ln x", r"x \exp(y) + \log x"),
    (r"{\bf x}^{\rm T} + \vec{x}^\intercal", r"\mathbf{x}^T + \bm{x}^\top"),
    (r"{n \choose k} {a \over b}", r"\binom{n}{k} \frac{a}{b}"),
    (r"{}_nC_k + \begin{pmatrix} n \\ k \end{pmatrix}", r"\binom{n}{k} + \binom{n}{k}"),
    (r"\underbrace{a b}_{c = 1} + \textcolor{red}{x} \hphantom{y}", "ab + x"),
    (r"\Sigma_{i=1}^n x_i", r"\sum\limits_{i=1}^{n} x_i"),
    (r"\underset{x}{\operatorname{arg\,min}} f(x)", r"\arg\min_x f(x)"),
    ("||x||_F^2 + |a||b|", r"\lVert x \rVert^2 + \left|a\right| \left|b\right|"),
    (r"p(x \lvert y) + p\left(\left. x \right| y\right) + p(x; y)", "p(x|y) + p(x|y) + p(x|y)"),
    ("10,000 + 1{,}500 + 1.5e-3", "10000 + 1500 + 0.0015"),
    ("<x, y> + tr A + C_n^k", r"\langle x, y \rangle + \mathrm{tr}(A) + \binom{n}{k}"),
    (r"f^{'}(x) + f^\prime(x)", "f'(x) + f'(x)"),
    (r"\pdv{f}{x} + \dv[2]{f}{x}", r"\partial_x f + \frac{d^2 f}{dx^2}"),
    (r"dy/dx + \frac{\partial f}{\partial x}(x)", r"\frac{dy}{dx} + \frac{d}{dx} f(x)"),
    (r"\abs{x} + \norm*{y}", r"|x| + \|y\|"),
    (r"\int_0^1 \frac{dx}{x}", r"\int_0^1 \frac1x \mathrm{d}x"),
    (r"\int dx \, f(x)", r"\int{f(x) dx}"),
    (
        r"\left\{ \begin{array}{ll} a, & \text{if $x>0$} \end{array} \right.",
        r"\begin{cases} a & x>0 \end{cases}",
    ),
    ("σ̂² × （xᵢ − x̄） ≤ ∞", r"\hat\sigma^2 \times (x_i - \bar x) \le \infty"),
    ("𝐱 ∈ ℝⁿ", r"\mathbf{x} \in \mathbb{R}^n"),
    (r"x\_i &lt; \\{a, b\\}", r"x_i < \{a, b\}"),
    (r"\\frac{\\alpha}{2}", r"\frac\alpha2"),
]

LIKELIEST = [
    (r"\ln 2\pi", r"\ln(2\pi)"),
    (r"\ln x \ln y", r"\ln(x) \ln(y)"),
    (r"\ln x \cdot y", r"(\ln x) y"),
    (r"\ln(2\pi)^{n/2}", r"\ln((2\pi)^{n/2})"),
    (r"\ln(x)^2 + \sin^2 x", r"(\ln x)^2 + (\sin x)^2"),
    (r"1/2\sigma^2", r"\frac{1}{2\sigma^2}"),
    (r"n/2 \log x", r"\frac{n}{2} \log x"),
    (r"\sum_i x_i + c", r"(\sum_i x_i) + c"),
    (r"\sum_i x_i + y_i + c", r"(\sum_i (x_i + y_i)) + c"),
    (r"\sum_i x_i + \sum_i y_i", r"(\sum_i x_i) + (\sum_i y_i)"),
    (r"\sum_{i,j=1}^n x_{ij}", r"\sum_{i=1}^n \sum_{j=1}^n x_{ij}"),
    (r"\sum_{1 \le i \le n} x_i", r"\sum_{i=1}^n x_i"),
    (r"\prod_i a^{x_i} e^{-a}", r"\prod_i (a^{x_i} e^{-a})"),
    (r"\prod_i p(x_i|a) p(a)", r"(\prod_i p(x_i|a)) p(a)"),
    (r"\prod_i x_i \cdot \prod_i y_i", r"(\prod_i x_i)(\prod_i y_i)"),
    (r"\int x \, dx \int y \, dy", r"(\int x dx)(\int y dy)"),
    (r"\frac{d}{dx} x y + a", r"\frac{d (x y)}{dx} + a"),
    (r"\nabla f(x)^T y", r"(\nabla f(x))^T y"),
    (r"F(x) |_a^b - G(x) |_a^b", "[F(x)]_a^b - [G(x)]_a^b"),
    ("E(X)^2", "(E[X])^2"),
    ("E(X - a)^2", "E[(X-a)^2]"),
    ("p_n (y_n - a)^2", r"p_n \cdot (y_n - a)^2"),
    ("w^{t+1} = w^t - g", "w^{(t+1)} = w^{(t)} - g"),
    ("p(x|y)^2 + a(x, y)^T", r"(p(x|y))^2 + a \cdot (x, y)^T"),
    ("p(1-p)", r"p \cdot (1-p)"),
    (r"n(\bar x)^2 + n", r"n \bar x^2 + n"),
    ("(X'X)^{-1}X'y", "(X^T X)^{-1} X^T y"),
    (r"\beta^{(\alpha-1)}", r"\beta^{\alpha-1}"),
]

DOTS = [
    (r"1 + 2 + \cdots + n", r"\sum_{i=1}^n i"),
    (r"w_0 + w_1 x + w_2 x^2 + \dots + w_M x^M", r"\sum_{i=0}^M w_i x^i"),
    (r"1 + x + ... + x^n", r"\sum_{i=0}^n x^i"),
    (r"1 + 3 + \dots + (2n-1)", r"\sum_{i=0}^{n-1} (2i+1)"),
    (r"1 + x + \frac{x^2}{2!} + \frac{x^3}{3!} + \cdots", r"\sum_{i=0}^\infty \frac{x^i}{i!}"),
    (r"n (n-1) \cdots (n-k+1)", r"\prod_{i=0}^{k-1} (n-i)"),
    (r"a_1 b_1 \cdots a_n b_n", r"\prod_{i=1}^n (a_i b_i)"),
    (r"y - x_1 - \dots - x_n", r"y + \sum_{i=1}^n (-x_i)"),
    (r"[a_1 + b_1, \dots, a_n + b_n]", r"(a_1 + b_1, a_2 + b_2, \ldots, a_n + b_n)"),
    (r"(x_{1:n}, y)", r"(x_1, \dots, x_n, y)"),
    (
        r"\begin{pmatrix} a_1 & \dots & 0 \\ \vdots & \ddots & \vdots \\ 0 & \dots & a_n \end{pmatrix}",
        r"\mathrm{diag}\begin{pmatrix} a_1 \\ \vdots \\ a_n \end{pmatrix}",
    ),
]


@pytest.mark.parametrize(("source", "explicit"), SPELLINGS + LIKELIEST + DOTS)
def test_it_reads_as(source, explicit):
    assert read_expression(source) == read_expression(explicit)


@pytest.mark.parametrize(
    "source",
    [
        r"1 + 3 + \dots + n",
        r"x + \frac{x^2}{2} + \frac{x^3}{6} + \cdots",
        r"1 + 2 + 4 + \cdots",
        r"x_1 - x_2 + \dots + x_n",
        r"a + \dots + z",
        r"\begin{matrix} 0 & \dots & a_n \end{matrix}",
    ],
)
def test_dots_with_no_sure_pattern_are_left_alone(source):
    assert t.Const("dots") in read_expression(source).walk()


def test_a_matrix_with_dots_is_a_stack_of_rows():
    source = (
        r"\begin{matrix} a_{11} & \dots & a_{1p} \\ \vdots & & \vdots \\ a_{n1} & \dots & a_{np} \end{matrix}"
    )
    line = t.Reduction("row", i, t.Index(a, (j, i)), ONE, p)
    assert read_expression(source) == row(t.Reduction("stack", j, line, ONE, n))


@pytest.mark.parametrize(
    ("source", "cause", "culprit"),
    [
        (r"x + \alpah", "unknown command", r"\alpah"),
        ("2 (x + y", "never closed", "("),
        ("x + y)", "never opened", ")"),
        (r"\frac{x}{}", "missing", r"\frac{x}{}"),
        ("x +", "missing", "+"),
        (r"\int_0^1 x y", "no differential", r"\int_0^1"),
    ],
)
def test_an_error_has_its_cause_and_place(source, cause, culprit):
    with pytest.raises(ReadError, match=cause) as raised:
        read_expression(source)
    assert source[slice(*raised.value.span)] == culprit


@pytest.mark.parametrize(
    ("macros", "source", "explicit"),
    [
        (r"\newcommand{\sq}[1]{(#1)^2}", r"\sq{a+b}", "(a+b)^2"),
        (r"\newcommand\pow[2][2]{#2^{#1}}", r"\pow{x} + \pow[3]{y}", "x^2 + y^3"),
        (r"\def\given(#1|#2){p(#1 \mid #2)}", r"\given(x|y)", "p(x|y)"),
        (r"\DeclareMathOperator*{\amax}{arg\,max}", r"\amax_x f(x)", r"\arg\max_x f(x)"),
        (r"\DeclarePairedDelimiter\floor{\lfloor}{\rfloor}", r"\floor*{x}", r"\lfloor x \rfloor"),
        (r"\let\v\mathbf \providecommand{\v}{y}", r"\v x", r"\mathbf{x}"),
        (r"\renewcommand{\R}{r}", r"\R", "r"),
    ],
)
def test_macros(macros, source, explicit):
    assert read_expression(source, macros) == read_expression(explicit)
