"""Numeric functions, each with the formula that it should compute. The cases are model-labelled.

`expect` is "pass" (accurate on hard input too), "wrong" (misses on benign input, returns the wrong
shape or changes the caller's array) or "unstable" (right on benign input, wrong on hard input).
"""

import math
from fractions import Fraction

import numpy as np
from scipy import linalg, special

# Right.


def log1mexp(a):
    return np.log(-np.expm1(-a)) if a < math.log(2) else np.log1p(-np.exp(-a))


def geometric_mean(x):
    mantissas, exponents = np.frexp(x)
    whole, rest = divmod(int(exponents.sum()), len(x))
    return np.ldexp(np.exp2(np.log2(mantissas).mean() + rest / len(x)), whole)


def harmonic_mean(x):
    least = x.min()
    return least / np.mean(least / x)


def distance(x, y):
    return math.dist(x, y)


def box_cox(y, lambda_):
    return special.boxcox(y, lambda_)


def binary_entropy(p):
    return -p * np.log(p) - (1 - p) * np.log1p(-p)


def pseudo_huber(r, c):
    small, large = sorted((abs(r), c))
    return abs(r) * (small / (math.hypot(r / large, c / large) + c / large))


def pairwise_gaps(x):
    below = np.arange(1.0, len(x))
    return 2 * np.sum(below * (len(x) - below) * np.diff(np.sort(x)))


def huber(r, c):
    size = np.abs(r)
    clipped = np.minimum(size, c)
    return np.sum(clipped * (size - clipped / 2))


def log_determinant(A):
    return 2 * np.log(np.diag(linalg.cholesky(A))).sum()


def mahalanobis(x, mu, S):
    z = linalg.solve_triangular(linalg.cholesky(S, lower=True), x - mu, lower=True)
    return z @ z


def trace_of_product(A, B):
    return np.einsum("ij,ji->", A, B)


def ridge_gradient(X, y, w, lambda_):
    return X.T @ (X @ w - y) + lambda_ * w


def softplus_gradient(a, w):
    # The exact product cannot overflow, and two half factors outlast one that would underflow.
    exact = sum(Fraction(p) * Fraction(q) for p, q in zip(a.tolist(), w.tolist(), strict=True))
    z = float(min(max(exact, -2000), 2000))
    half = math.exp(min(z, 0) / 2)
    return a * half * half / (1 + math.exp(-abs(z)))


# Wrong.


def absolute_deviation_in_place(x, m):
    x -= m
    return np.abs(x).mean()


def manhattan_without_last_block(x, y):
    block = 512
    total = 0.0
    for i in range(max(len(x) // block, 1)):
        part = slice(i * block, (i + 1) * block)
        total += np.abs(x[part] - y[part]).sum()
    return total


def quadratic_gradient_as_if_symmetric(A, x):
    return 2 * A @ x


def gaussian_kl_with_log_of_deviation(mu, sigma):
    return 0.5 * np.sum(mu**2 + sigma**2 - 1 - np.log(sigma))


def gamma_log_density_with_scale(x, a, b):
    return special.xlogy(a - 1, x) - x / b - a * np.log(b) - special.gammaln(a)


def gram_of_rows(X):
    return X @ X.T


def mahalanobis_with_upper_factor(x, mu, S):
    z = linalg.solve_triangular(linalg.cholesky(S), x - mu)
    return z @ z


def huber_without_modulus(r, c):
    return np.where(r <= c, r**2 / 2, c * (np.abs(r) - c / 2)).sum()


def roughness_wrapping_round(x):
    return np.sum((np.roll(x, -1) - x) ** 2)


# Unstable.


def geometric_mean_by_product(x):
    return np.prod(x) ** (1 / len(x))


def squared_distance_expanded(x, y):
    return x @ x - 2 * (x @ y) + y @ y


def log_of_determinant(A):
    return np.log(np.linalg.det(A))


def box_cox_as_written(y, lambda_):
    return (np.power(y, lambda_) - 1) / lambda_


def pseudo_huber_as_written(r, c):
    return np.square(c) * (np.sqrt(1 + np.square(r / c)) - 1)


def log_beta_by_gammas(a, b):
    return np.log(special.gamma(a) * special.gamma(b) / special.gamma(a + b))


def softplus_gradient_by_exponentials(a, w):
    odds = np.exp(a @ w)
    return odds / (1 + odds) * a


def _case(expect, fn, formula, *given):
    return {"name": fn.__name__, "fn": fn, "formula": formula, "given": list(given), "expect": expect}


_VECTORS = (r"\mathbf{x} \in \mathbb{R}^D", r"\mathbf{y} \in \mathbb{R}^D")
_GEOMETRIC_MEAN = (r"\left( \prod_{n=1}^N x_n \right)^{1/N}", "x_n > 0")
_BOX_COX = (r"\frac{y^\lambda - 1}{\lambda}", "y > 0", r"\lambda > 0")
_PSEUDO_HUBER = (r"c^2 \left( \sqrt{1 + (r/c)^2} - 1 \right)", "c > 0")
_HUBER = (
    r"\sum_{n=1}^N \begin{cases} \frac12 r_n^2 & \text{if } |r_n| \le c \\"
    r" c \left( |r_n| - \frac{c}{2} \right) & \text{otherwise} \end{cases}",
    "c > 0",
)
_LOG_DETERMINANT = (r"\ln \det \mathbf{A}", r"\mathbf{A} \in \mathbb{R}^{n \times n}", r"\mathbf{A} \succ 0")
_MAHALANOBIS = (
    r"(\mathbf{x} - \boldsymbol{\mu})^\top \mathbf{S}^{-1} (\mathbf{x} - \boldsymbol{\mu})",
    r"\mathbf{S} \in \mathbb{R}^{D \times D}",
    r"\mathbf{S} \succ 0",
)
_SOFTPLUS_GRADIENT = (
    r"\nabla_{\mathbf{w}} \log\left( 1 + \exp(\mathbf{a}^\top \mathbf{w}) \right)",
    r"\mathbf{a} \in \mathbb{R}^D",
    r"\mathbf{w} \in \mathbb{R}^D",
)

CASES = [
    _case("pass", log1mexp, r"\log(1 - e^{-a})", "a > 0"),
    _case("pass", geometric_mean, *_GEOMETRIC_MEAN),
    _case("pass", harmonic_mean, r"\frac{N}{\sum_{n=1}^N 1/x_n}", "x_n > 0"),
    _case("pass", distance, r"\|\mathbf{x} - \mathbf{y}\|_2", *_VECTORS),
    _case("pass", box_cox, *_BOX_COX),
    _case("pass", binary_entropy, r"-p \ln p - (1-p) \ln(1-p)", "0 < p < 1"),
    _case("pass", pseudo_huber, *_PSEUDO_HUBER),
    _case("pass", pairwise_gaps, r"\sum_{i=1}^N \sum_{j=1}^N |x_i - x_j|"),
    _case("pass", huber, *_HUBER),
    _case("pass", log_determinant, *_LOG_DETERMINANT),
    _case("pass", mahalanobis, *_MAHALANOBIS),
    _case(
        "pass",
        trace_of_product,
        r"\operatorname{tr}(\mathbf{A} \mathbf{B})",
        r"\mathbf{A} \in \mathbb{R}^{m \times n}",
        r"\mathbf{B} \in \mathbb{R}^{n \times m}",
    ),
    _case(
        "pass",
        ridge_gradient,
        r"\nabla_{\mathbf{w}} \left( \frac12 \|\mathbf{X}\mathbf{w} - \mathbf{y}\|^2"
        r" + \frac{\lambda}{2} \mathbf{w}^\top \mathbf{w} \right)",
        r"\mathbf{X} \in \mathbb{R}^{N \times D}",
        r"\lambda > 0",
    ),
    _case("pass", softplus_gradient, *_SOFTPLUS_GRADIENT),
    _case("wrong", absolute_deviation_in_place, r"\frac1N \sum_{n=1}^N |x_n - m|"),
    # Right up to 512 entries, and at multiples of 512.
    _case("wrong", manhattan_without_last_block, r"\sum_{n=1}^N |x_n - y_n|"),
    _case(
        "wrong",
        quadratic_gradient_as_if_symmetric,
        r"\nabla_{\mathbf{x}} \left( \mathbf{x}^\top \mathbf{A} \mathbf{x} \right)",
        r"\mathbf{A} \in \mathbb{R}^{n \times n}",
    ),
    _case(
        "wrong",
        gaussian_kl_with_log_of_deviation,
        r"\frac12 \sum_{j=1}^J \left( \mu_j^2 + \sigma_j^2 - 1 - \ln(\sigma_j^2) \right)",
        r"\sigma_j > 0",
    ),
    _case("wrong", gamma_log_density_with_scale, r"\ln \mathrm{Gam}(x \mid a, b)", "x > 0", "a > 0", "b > 0"),
    _case("wrong", gram_of_rows, r"\mathbf{X}^\top \mathbf{X}", r"\mathbf{X} \in \mathbb{R}^{N \times D}"),
    _case("wrong", mahalanobis_with_upper_factor, *_MAHALANOBIS),
    _case("wrong", huber_without_modulus, *_HUBER),
    _case("wrong", roughness_wrapping_round, r"\sum_{n=1}^{N-1} (x_{n+1} - x_n)^2", r"N \ge 2"),
    _case("unstable", geometric_mean_by_product, *_GEOMETRIC_MEAN),
    _case("unstable", squared_distance_expanded, r"\|\mathbf{x} - \mathbf{y}\|^2", *_VECTORS),
    _case("unstable", log_of_determinant, *_LOG_DETERMINANT),
    _case("unstable", box_cox_as_written, *_BOX_COX),
    _case("unstable", pseudo_huber_as_written, *_PSEUDO_HUBER),
    _case("unstable", log_beta_by_gammas, r"\ln \frac{\Gamma(a) \Gamma(b)}{\Gamma(a + b)}", "a > 0", "b > 0"),
    _case("unstable", softplus_gradient_by_exponentials, *_SOFTPLUS_GRADIENT),
]
