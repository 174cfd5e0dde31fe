"""How a formula divides into statements, and what else a side might mean."""

import pytest

from derivations.formula.tree import Call, Expectation, Mul
from derivations.reading.formulas import read_expression, read_formulas
from derivations.reading.page import ReadError


def statements(source):
    return read_formulas([source])[0]


def outline(source):
    """Each statement as its joint, and then the source of its sides."""
    return [
        (statement.joint, *(source[slice(*side.span)] for side in statement.sides))
        for statement in statements(source)
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"a = b \le c \; .", [("", "a", "b", "c")]),
        (r"a &= b \\ &= c \\ d &= e", [("", "a", "b", "c"), ("row", "d", "e")]),
        (r"a & = & b \\ & & + c", [("", "a", r"b \\ & & + c")]),
        (r"a &= (b \\ &+ c) \cdot \\ & d", [("", "a", r"(b \\ &+ c) \cdot \\ & d")]),
        (r"a = 2 & b", [("", "a", "2 & b")]),
        (r"a &= b \\ -c &= d", [("", "a", "b"), ("row", "-c", "d")]),
        (r"a &= b & c &= d", [("", "a", "b"), ("and", "c", "d")]),
        (r"a &= b && \text{as } x > 0 \\ &= c", [("", "a", "b", "c"), ("where", "x", "0")]),
        (r"a &= b && \text{rearrange} \\ &= c & \text{Bayes}", [("", "a", "b", "c")]),
        (r"a &= b && \text{solve (1.5)} \\ &= c && x", [("", "a", "b", "c"), ("and", "x")]),
        (r"a = b \quad \text{RSS} = c", [("", "a", "b"), ("and", r"\text{RSS}", "c")]),
        (r"a = b \cdots (1) \\ c = d \ \ \ (2.1)", [("", "a", "b"), ("row", "c", "d")]),
        (r"a = 1, \quad x, y \in S", [("", "a", "1"), ("and", "x, y", "S")]),
        (r"x_i > 0, \; i = 1, \dots, n", [("", "x_i", "0"), ("for", "i", r"1, \dots, n")]),
        (r"1 \le i, j \le n", [("", "1", "i, j", "n")]),
        (r"a = b \quad \forall i", [("", "a", "b"), ("for", "i")]),
        (r"a = b \quad (x > 0)", [("", "a", "b"), ("for", "x", "0")]),
        (r"a = b \quad \text{其中} \quad c = d", [("", "a", "b"), ("where", "c", "d")]),
        (r"a = 0 \iff x = 1 \lor x = 2", [("", "a", "0"), ("iff", "x", "1"), ("or", "x", "2")]),
        (r"a = b \rightarrow c = d", [("", "a", "b"), ("implies", "c", "d")]),
        (r"n \rightarrow 0", [("", "n", "0")]),
        (r"p(X = 1) = \sum_{i=1}^n a", [("", "p(X = 1)", r"\sum_{i=1}^n a")]),
        (r"\begin{cases} a = b \\ c = d \end{cases}", [("", "a", "b"), ("row", "c", "d")]),
        (r"\begin{cases} a & x > 0 \end{cases}", [("", r"\begin{cases} a & x > 0 \end{cases}")]),
    ],
)
def test_layout(source, expected):
    assert outline(source) == expected


def test_signs_point_at_their_own_character():
    source = r"a &:= b \overset{\eqref{two}}{=} c \stackrel{!}{=} 0 \overset{\text{iid}}{\sim} d \label{one}"
    (statement,) = statements(source)
    defined, cited, imposed, noted = statement.signs
    assert [source[sign.offset] for sign in statement.signs] == ["=", "=", "=", "\\"]
    assert (defined.defines, cited.cites, imposed.imposes, noted.note) == (True, ("two",), True, "iid")
    assert statement.labels == ("one",)


def test_a_case_lasts_to_the_end_of_its_row():
    found = statements(r"H_0: \; a = 0, \; b = 1 \\ c = 2")
    assert [statement.case for statement in found] == ["H_0", "H_0", ""]


def test_words_in_a_formula_join_the_prose():
    (statement,) = statements(r"X, Y \; \text{independent}")
    assert "independent" in statement.after


@pytest.mark.parametrize("source", [r"a = \oops = c = d", r"a &= (b \\ &= c = d", r"a = \frac{b}{2 = c = d"])
def test_an_unreadable_side_costs_no_other(source):
    (statement,) = statements(source)
    assert [isinstance(side.tree, ReadError) for side in statement.sides] == [False, True, False, False]


@pytest.mark.parametrize(
    ("page", "source", "kind"),
    [
        ([], "f(x+y)", Call),
        ([], "a(x+y)", Mul),
        (["a(x) = x^2"], "a(x+y)", Call),
        (["0 < q + p"], "q(x+y)", Mul),
        ([], "E(w)", Expectation),
        (["E(w) = (w - t)^2"], "E(w)", Call),
    ],
)
def test_the_page_settles_what_a_letter_is(page, source, kind):
    assert type(read_formulas([*page, source])[-1][0].sides[0].tree) is kind


@pytest.mark.parametrize(
    ("source", "other", "strained"),
    [
        (r"\ln a b", r"(\ln a) b", False),
        (r"\ln 2\pi", r"(\ln 2) \pi", True),
        (r"1/2\sigma", r"\frac12 \sigma", False),
        (r"\sum_i x_i + c", r"\sum_i (x_i + c)", True),
        (r"\prod_i x_i \cdot c", r"\prod_i (x_i c)", False),
        ("E(X-a)^2", "(E[X-a])^2", False),
        ("x^{(n-1)}", "x^{n-1}", False),
    ],
)
def test_other_readings(source, other, strained):
    readings = statements(source)[0].sides[0].alternatives()
    assert [(reading.tree, reading.strained) for reading in readings] == [(read_expression(other), strained)]


def test_a_kind_of_fork_turns_everywhere_and_then_singly():
    readings = statements("a/bc + a/bd")[0].sides[0].alternatives()
    expected = ["(a/b)c + (a/b)d", "(a/b)c + a/(bd)", "a/(bc) + (a/b)d"]
    assert [reading.tree for reading in readings] == [read_expression(source) for source in expected]


def test_plain_notation_has_one_reading():
    assert not [*statements(r"\frac{1}{n} \sum_{i=1}^n (x_i - \mu)^2")[0].sides[0].alternatives()]
