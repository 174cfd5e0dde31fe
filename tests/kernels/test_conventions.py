"""What notation leaves unsaid: a density's support, a capital's shape, a count, and 0 ln 0."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from derivations import kernel
from derivations.kernels.errors import ArgumentError

POINTS = np.array([-5, 0.5, 1, 2, 3, 900])


@pytest.mark.parametrize(
    ("law", "parameters", "log_density"),
    [
        ("Exp", "2", stats.expon(scale=0.5).logpdf),
        ("Uniform", "0, 2", stats.uniform(0, 2).logpdf),
        ("Bern", "0.3", stats.bernoulli(0.3).logpmf),
        ("Weibull", "2, 3", stats.weibull_min(2, scale=3).logpdf),
        ("Pareto", "2, 3", stats.pareto(3, scale=2).logpdf),
        ("vM", "0, 2", stats.vonmises(2).logpdf),
    ],
)
def test_a_density_is_zero_outside_its_support(law, parameters, log_density):
    term = rf"\ln \mathrm{{{law}}}(x_n \mid {parameters})"
    assert_allclose(kernel(term)(x=POINTS), log_density(POINTS))
    total = kernel(rf"\sum_n {term}")
    for x in POINTS, POINTS[2:3]:
        assert_allclose(total(x=x), log_density(x).sum())


def test_a_density_of_a_vector_checks_its_point_and_its_parameters():
    dirichlet = kernel(r"\mathrm{Dir}(\mathbf x \mid \mathbf a)")
    found = [dirichlet(x=x, a=[2, 2]) for x in ([0.5, 0.5], [0.5, 0.7], [-1, 2], [np.nan, 1])]
    assert_allclose(found, [1.5, 0, 0, np.nan])
    gaussian = kernel(r"\mathcal{N}(\mathbf x \mid \boldsymbol\mu, \boldsymbol\Sigma)")
    assert np.isnan(gaussian(x=[1, 2], mu=[0, 0], Sigma=-np.eye(2)))


@pytest.mark.parametrize("formula", ["Ab", "A^{-1} b", r"\sigma(Ab + 1)"])
def test_a_matrix_is_not_taken_entry_by_entry_unasked(formula):
    arguments = {"A": [[1, 1], [2, 3]], "b": [1, 2]}
    with pytest.raises(ArgumentError, match=r"A \\in \\mathbb\{R\}\^"):
        kernel(formula)(**arguments)
    assert kernel(formula, r"A \in \mathbb{R}")(**arguments).shape == (2, 2)


@pytest.mark.parametrize("log", [r"\ln", r"\log_2"])
def test_a_zero_weight_cancels_a_difference_of_logs(log):
    assert kernel(rf"\sum_k p_k \cdot ({log} p_k - {log} q_k)")(p=[0, 1], q=[0, 1]) == 0


def test_an_average_counts_its_terms():
    assert kernel(r"\frac1T \sum_t x_t")(x=[1, 3]) == kernel(r"\frac1m \sum_i x_i")(x=[1, 3]) == 2
    assert "T" in kernel(r"\sum_t e^{x_t / T}").parameters


def test_a_norm_reaches_sympy_as_a_sum():
    found = kernel(r"\|\mathbf w\|_1", r"\mathbf w \in \mathbb{R}^2").sympy()
    assert str(found.doit()) == "Abs(w[0, 0]) + Abs(w[1, 0])"
