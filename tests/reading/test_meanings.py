"""Notation that is easily misread, judged by the values that come of it."""

import numpy as np
import pytest

from derivations import check, kernel
from derivations.reading.formulas import read_expression

X, Y = np.array([1.0, 2.0, 4.0]), np.array([2.0, 1.0, 7.0])
POISSON = r"X \sim \mathrm{Poisson}(\lambda)"


def verdicts(claim, *given):
    return {step.verdict.value for step in check(claim, given).steps}


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        (r"\sum x_i - \sum y_i", -3),
        (r"\prod x_i - \prod y_i", -6),
        (r"\sum x_i y_i - \frac{(\sum x_i)^2}{7}", 25),
        (r"\sum x_i \ln x_i - \sum x_i \ln y_i", X @ np.log(X / Y)),
        (r"\frac{n\sum x_iy_i-\sum x_i\sum y_i}{n\sum x_i^2-(\sum x_i)^2}", np.polyfit(X, Y, 1)[0]),
    ],
)
def test_a_bare_sum_stops_at_the_next(formula, value):
    assert kernel(formula)(x=X, y=Y) == pytest.approx(value)


@pytest.mark.parametrize(
    ("source", "explicit"),
    [
        (r"\sum x_i + y_i", r"\sum_i (x_i + y_i)"),
        (r"\sum\sum a_{ij}", r"\sum_i \sum_j a_{ij}"),
        (r"\sum_i \sum a_{ij}", r"\sum_i \sum_j a_{ij}"),
        (r"\sum_k a_k \sum x_i^k", r"\sum_k (a_k \sum_i x_i^k)"),
        (r"\sum \frac{\sum a_j}{x_i}", r"\sum_i \frac{\sum_j a_j}{x_i}"),
        (r"(y - X\beta)'(y - X\beta) + \partial_y z", r"(y - X\beta)^T (y - X\beta) + \partial_y z"),
        (r"(x - \mu)'(x - \mu)", r"(x - \mu)^T (x - \mu)"),
        ("(1, x, x^2)'", "(1, x, x^2)^T"),
        ("EX + E^T E", r"E \cdot X + E^T \cdot E"),
        ("Y = EX + E", r"Y = E \cdot X + E"),
        ("E_1 A", r"E_1 \cdot A"),
        (r"E\Psi", r"E \cdot \Psi"),
        ("EX + Eg(X)", "E[X] + E[g(X)]"),
        (r"[\mathbf x]_+", r"\max(0, \mathbf x)"),
        (r"P_k(\cos x)", r"P_k((\cos x))"),
        ("D_t e^{-rt}", r"D_t \cdot e^{-rt}"),
        (r"D_x \partial_x c", r"D_x \cdot \partial_x c"),
    ],
)
def test_it_reads_as(source, explicit):
    assert read_expression(source) == read_expression(explicit)


@pytest.mark.parametrize(
    ("left", "right", "wrong", "given"),
    [
        (r"(\sin x)'", r"\cos x", r"\sin x", ()),
        (r"(\sin x)''", r"-\sin x", r"\sin x", ()),
        ("(x^2)'", "2x", "x^2", ()),
        ("(x^n)'", "n x^{n-1}", "x^n", ()),
        ("(3x)'", "3", "3x", ()),
        (r"(\ln x)'", "1/x", r"\ln x", ()),
        (r"\ln(x)'", "1/x", "0", ()),
        ("(x e^x)'", "(x+1)e^x", "x e^x", ()),
        ("(Ae^{kt})'", "Ake^{kt}", "Ae^{kt}", ()),
        (r"(\frac{1}{1+e^{-x}})'", r"\frac{e^{-x}}{(1+e^{-x})^2}", r"\frac{1}{1+e^{-x}}", ()),
        ("(f(x)g(x))'", "f'(x)g(x) + f(x)g'(x)", "f'(x)g'(x)", ()),
        ("(AB)'", "B'A'", "A'B'", ()),
        ("(X'X)'", "X'X", "XX'", ()),
        ("EX", r"\lambda", r"2\lambda", (POISSON,)),
        ("EX^2", r"\lambda + \lambda^2", r"\lambda^2", (POISSON,)),
        ("E|X|", r"\sqrt{2/\pi}", "0", (r"X \sim N(0, 1)",)),
        (r"\mathrm{Var}\,X", "EX^2 - (EX)^2", "EX^2 + (EX)^2", ()),
        (r"\mathrm{Cov}(X, Y)", "EXY - EXEY", "EXY", ()),
        ("E(X + Y)", "EX + EY", "EX - EY", ()),
        ("E/c^2", "m", "mc", ("E = mc^2",)),
        (r"[\mathbf A^\top]_{ij}", r"[\mathbf A]_{ji}", r"[\mathbf A]_{ij}", ()),
        (r"\operatorname{tr}\mathbf A", r"\sum_i (\mathbf A)_{ii}", r"\sum_i (\mathbf A)_{i1}", ()),
        (r"\mathbf x^T \mathbf x", r"\sum_i [\mathbf x]_i^2", r"\sum_i [\mathbf x]_i", ()),
        (r"-\sum_k p_k(\ln q_k)", r"-\sum_k p_k \ln q_k", r"\sum_k p_k \ln q_k", ()),
        ("D_x x^3", "3x^2", "2x^2", ()),
        ("D_x^2 x^3", "6x", "3x", ()),
        (r"\frac{TP}{TP+FP}", "0.8", "0.2", ("TP = 8", "FP = 2")),
        (r"\frac{TP}{TP+FP}", r"1 - \frac{FP}{TP+FP}", r"\frac{T}{T+F}", ()),
    ],
)
def test_the_right_value_is_proved_and_a_wrong_one_refuted(left, right, wrong, given):
    assert verdicts(f"{left} = {right}", *given) == {"proved"}
    assert verdicts(f"{left} = {wrong}", *given) == {"refuted"}


@pytest.mark.parametrize("claim", ["(ax + b)' = ax + b", "(f(x))' = f(x)", "EX^2 = X EX"])
def test_an_unlikely_reading_confirms_nothing(claim):
    assert verdicts(claim) == {"undecided"}


@pytest.mark.parametrize(
    "claim",
    [
        "(uv)' = u'v + uv'",
        r"(\ln u)' = u'/u",
        "(e^{tx})' = e^{tx}",
        r"(x \sin y)' = x \sin y",
        "(c)' = 0",
        "(u^2)' = 6(3x + 4)",
        r"x \vee y + x \wedge y = x + y",
        r"\max(x, y) = x \vee y",
        r"E[X \wedge t] \le t",
    ],
)
def test_what_is_unclear_is_unread(claim):
    assert verdicts(claim) == {"unread"}


def test_a_vee_joins_statements():
    assert verdicts(r"x^2 = 1 \iff x = 1 \vee x = -1") == {"proved"}
