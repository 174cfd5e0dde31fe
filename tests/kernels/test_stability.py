"""Inputs on which a formula, computed as it is written, overflows or cancels."""

import math
import tracemalloc

import numpy as np
import pytest
from scipy import stats

from derivations import kernel
from derivations.kernels import runtime
from tests.cases.curve_fitting import COEFFICIENTS, TARGETS

LOG_2 = math.log(2)
FAR = np.linspace(40, 50, 500)

HARD = [
    (r"\ln(1 + x)", {"x": 1e-20}, 1e-20),
    (r"e^x - 1", {"x": 1e-20}, 1e-20),
    (r"\ln(1 - e^{-x})", {"x": 1e-20}, math.log(1e-20)),
    (r"\ln(1 - e^{-x})", {"x": 50}, -math.exp(-50)),
    (r"1 - \cos x", {"x": 1e-10}, 5e-21),
    (r"\sqrt{1 + x} - 1", {"x": 1e-20}, 5e-21),
    (r"\sqrt{x + 1} - \sqrt{x}", {"x": 1e20}, 5e-11),
    (r"1 - \sqrt{1 - x^2}", {"x": 1e-10}, 5e-21),
    (r"\frac{e^x - e^{-x}}{e^x + e^{-x}}", {"x": [-3000, 0, 1e-20]}, [-1, 0, 1e-20]),
    (r"e^x - e^{-x}", {"x": 1e-20}, 2e-20),
    (r"1 - \tanh^2 x", {"x": 30}, 4 * math.exp(-60)),
    (r"\ln(1 + e^a)", {"a": 1000}, 1000),
    (r"\ln(1 + e^a)", {"a": -50}, math.exp(-50)),
    (r"\frac{e^a}{1 + e^a}", {"a": 1000}, 1),
    (r"\ln(1 - \frac{1}{1 + e^{-a}})", {"a": 1000}, -1000),
    (r"\frac{e^{-a}}{(1 + e^{-a})^2}", {"a": -500}, math.exp(-500)),
    (r"\ln(e^a + e^b)", {"a": 1000, "b": 1000}, 1000 + LOG_2),
    (r"\ln \cosh x", {"x": 1000}, 1000 - LOG_2),
    (r"\ln \cosh x", {"x": 1e-10}, 5e-21),
    (r"\ln \sum_{n=1}^N e^{x_n}", {"x": [-1000, -1000]}, LOG_2 - 1000),
    (r"\ln \sum_{n=1}^N e^{x_n}", {"x": [-np.inf, 3]}, 3),
    (r"\frac{e^{a_k}}{\sum_{j=1}^K e^{a_j}}", {"a": [1000, 1000]}, [0.5, 0.5]),
    (r"\frac{\exp(\mathbf{a})}{\sum_{j=1}^K e^{a_j}}", {"a": [1000, 1000]}, [0.5, 0.5]),
    (r"\sum_{i=1}^N \ln \sum_{j=i}^N e^{x_j}", {"x": [2000, 0, -1000]}, 1000),
    (r"\mathrm{Beta}(x \mid a, b)", {"x": [0, 0.5, 1], "a": 1, "b": 2}, [2, 1, 0]),
    (r"\ln \frac{e^{a_k}}{\sum_{j=1}^K e^{a_j}}", {"a": [0, 1000]}, [-1000, 0]),
    (r"\ln \prod_{n=1}^N \mathcal{N}(x_n \mid 0, 1)", {"x": FAR}, stats.norm.logpdf(FAR).sum()),
    (r"\ln \prod_{n=1}^N x_n", {"x": [-1e200, -1e200]}, 400 * math.log(10)),
    (r"(\prod_{n=1}^N x_n)^{1/N}", {"x": [1e200] * 3}, 1e200),
    (r"1 - \Phi(x)", {"x": 20}, stats.norm.sf(20)),
    (r"\ln \Phi(x)", {"x": -100}, stats.norm.logcdf(-100)),
    (r"\ln \Gamma(x)", {"x": 1000}, math.lgamma(1000)),
    (r"\frac{\Gamma(x + 1)}{\Gamma(x)}", {"x": 300}, 300),
    (r"\frac{\Gamma(x + 1)}{\Gamma(x)}", {"x": -300.5}, -300.5),
    (r"\frac{n!}{k! (n - k)!}", {"n": 300, "k": 2}, 44850),
    (r"\frac{\lambda^k e^{-\lambda}}{k!}", {"lambda_": 500, "k": 500}, stats.poisson.pmf(500, 500)),
    (r"\binom{n}{k} p^k (1-p)^{n-k}", {"n": 2000, "k": 1000, "p": 0.5}, stats.binom.pmf(1000, 2000, 0.5)),
    (r"-\sum_{n=1}^N p_n \ln p_n", {"p": [0, 0.5, 0.5]}, LOG_2),
    (r"p \ln(p e^x)", {"p": 0, "x": 1}, 0),
    (r"\frac{(x e^y)^k}{k!}", {"x": 0, "y": 1, "k": 0}, 1),
    (r"\ln(\sqrt{x}^k)", {"x": 0, "k": 0}, 0),
    (r"\frac{(\prod_n x_n)^k}{k!}", {"x": [0, 1], "k": 0}, 1),
    (r"\sum_{j=0}^k a^j \sum_{l=0}^j \frac{(-1)^{j-l} l^k}{l! (j-l)!}", {"k": 0, "a": 2.5}, 1),
    (r"\ln(p^t (1-p)^{1-t})", {"p": 1, "t": 1}, 0),
    (r"\ln \det \mathbf{A}", {"A": 1e-5 * np.eye(100)}, 100 * math.log(1e-5)),
    (r"\sum_{n=1}^N (x_n - y_n)", {"x": [1e17, 1], "y": [1e17, 0]}, 1),
    (r"\frac1N \sum_{n=1}^N x_n^2 - (\frac1N \sum_{n=1}^N x_n)^2", {"x": [1e9 - 1, 1e9 + 1]}, 1),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("formula", "arguments", "expected"), HARD, ids=[case[0] for case in HARD])
def test_a_hard_input_keeps_its_digits(formula, arguments, expected):
    np.testing.assert_allclose(kernel(formula)(**arguments), expected, rtol=1e-11)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("formula", "arguments"),
    [
        (r"\ln \prod_{n=1}^N x_n", {"x": [-1, 2]}),
        (r"\sum_{n=1}^N \ln x_n", {"x": -np.ones(4096)}),
        (r"\ln \det \mathbf{A}", {"A": [[0, 1], [1, 0]]}),
        (r"\sum_{n=1}^N \ln \frac{a^{k_n}}{k_n!}", {"a": -1, "k": [1, 1]}),
        (r"\ln \prod_{n=1}^N \frac{a^{k_n}}{k_n!}", {"a": -1, "k": [1, 2]}),
        (r"\ln(x^a e^{-x})", {"x": -1, "a": 0.5}),
    ],
)
def test_a_rewrite_does_not_give_a_value_where_there_is_none(formula, arguments):
    assert np.isnan(kernel(formula)(**arguments))


@pytest.mark.parametrize("printed", COEFFICIENTS, ids=lambda printed: f"order {len(printed) - 1}")
def test_the_normal_equations_give_the_printed_polynomials(printed):
    design = np.vander(np.linspace(0, 1, 10), len(printed), increasing=True)
    fit = kernel(r"(\mathbf{\Phi}^T \mathbf{\Phi})^{-1} \mathbf{\Phi}^T \mathbf{t}")
    np.testing.assert_allclose(fit(Phi=design, t=TARGETS), printed, rtol=1e-6, atol=0.005)


@pytest.mark.parametrize("scale", [1e-15, 1e-3, 0.9])
@pytest.mark.parametrize("labels", [True, False])
def test_the_quick_logarithms_are_as_accurate_as_the_plain_ones(scale, labels):
    rng = np.random.default_rng(0)
    x = -scale * rng.random(5003)
    weight = rng.integers(0, 2, len(x)).astype(float) if labels else rng.random(len(x))
    np.testing.assert_allclose(runtime.log1p(x), np.log1p(x), rtol=5e-16)
    assert runtime.sum_xlog1py(weight, x) == pytest.approx(math.fsum(weight * np.log1p(x)), rel=1e-14, abs=0)
    assert runtime.sum_xlogy(weight, -x) == pytest.approx(math.fsum(weight * np.log(-x)), rel=1e-14, abs=0)


def test_a_long_sum_is_accurate_and_needs_little_memory():
    x = np.full(2_000_003, 0.1)
    function = kernel(r"\sum_{n=1}^N |x_n - \mu|")
    tracemalloc.start()
    total = function(x=x, mu=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == pytest.approx(len(x) * 0.1, rel=1e-14)
    assert peak < 2e6


@pytest.mark.parametrize("zeros", [1, 3000])
def test_a_divergence_passes_over_what_both_laws_exclude(zeros):
    p, q = np.pad([1, 0], (0, zeros)), np.pad([0.5, 0.5], (0, zeros))
    with np.errstate(invalid="ignore"):
        assert kernel(r"\sum_i p_i \ln \frac{p_i}{q_i}")(p=p, q=q) == LOG_2
        assert kernel(r"p_i \ln \frac{p_i}{q_i}")(p=p, q=q).sum() == LOG_2
