from xml.etree.ElementTree import fromstring

import pytest

from derivations.reporting.mathml import typeset


def test_mathematics_is_typeset():
    math = fromstring(typeset(r"\frac{\alpha}{2} < 1", display=True))
    assert math.get("display") == "block"
    assert [part.text for part in math.find(".//mfrac").iter() if part.text] == ["α", "2"]
    assert "<" in "".join(math.itertext())


@pytest.mark.parametrize(
    ("latex", "markup"),
    [
        (r"\boldsymbol{\Phi}", "𝚽"),
        (r"\boldsymbol\phi", "𝝓"),
        (r"x \sim y", "<mo>∼</mo>"),
        (r"\ln p", 'rspace="0.17em">ln'),
        (r"\ln(p)", 'rspace="0">ln'),
        (r"\left( \sum_{n=1}^N x \right)", "<munderover>"),
    ],
)
def test_nothing_is_left_that_browsers_ignore(latex, markup):
    assert markup in typeset(latex, display=True)


@pytest.mark.parametrize(
    "latex",
    [
        r"\text{<script>alert(1)</script>}",
        r"\text{&#x3C;script&#x3E;}",
        r"\href{javascript:alert(1)}{x}",
        r"\style{background:url(x)}{x} \class{a}{y}",
        r'\color{red" onclick="alert(1)}{x} \hspace{1em" onclick="a}',
        r"\operatorname{<script>} \unicode{x3C}script",
        r"\frac{<script>",
        "\\text{\x1b[2J}",
    ],
)
def test_text_stays_text(latex):
    for element in fromstring(typeset(latex)).iter():
        assert element.tag == "code" or element.tag.startswith("m")
        assert not {"href", "style", "class", "onclick"} & set(element.keys())


def test_a_macro_is_not_expanded():
    assert typeset(r"\def\a{\a\a} \a") == r"<code>\def\a{\a\a} \a</code>"
