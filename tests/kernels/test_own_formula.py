"""A kernel passes the test that we set for other people's code."""

import pytest

from derivations import kernel
from derivations.testing import assert_matches


@pytest.mark.parametrize(
    ("formula", "given"),
    [
        (r"\ln \prod_{n=1}^N \mathcal{N}(x_n \mid \mu, \sigma^2)", [r"\sigma > 0"]),
        (r"\frac{e^{x_k / T}}{\sum_{n=1}^N e^{x_n / T}}", ["T > 0"]),
        (r"\frac{1 - (1 - p)^a}{a}", ["0 < p < 1", "a > 0"]),
        (r"\frac{\sqrt{b^2 + 4 a c} - b}{2 a}", ["a > 0", "b > 0", "c > 0"]),
        (r"(\sum_{n=1}^N |x_n - y_n|^q)^{1/q}", [r"q \ge 1"]),
        (r"\ln \frac{\Gamma(a + b)}{\Gamma(a) \Gamma(b)}", ["a > 0", "b > 0"]),
        (r"(\mathbf{A}^T \mathbf{A} + c \mathbf{I})^{-1} \mathbf{A}^T \mathbf{y}", ["c > 0"]),
    ],
)
def test_a_kernel_matches_its_own_formula(formula, given):
    assert_matches(kernel(formula, given), formula, given=given)
