"""Kernels beside idiomatic NumPy, scipy.stats and plain lambdify.

Run `python tests/benchmarks/kernels.py [WORD...]` for the cases with one of the words in their names.
Each time is the least of several runs, taken in turn so that a busy spell falls on all alike.
"""

import inspect
import sys
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy import special, stats

from derivations import kernel

SIZES = (10, 10**3, 10**5, 10**7)
LAMBDIFY_SIZE = 10**3

x, y, t, p, q, c, w = sp.symbols("x y t p q c w", cls=sp.IndexedBase)
n, j, N = sp.symbols("n j N", integer=True)
mu, sigma, a, b = sp.symbols("mu sigma a b")


def over_data(term):
    return sp.Sum(term, (n, 0, N - 1))


class Case(NamedTuple):
    name: str
    formula: str
    numpy: Callable
    sympy: sp.Expr | None = None
    scipy: Callable | None = None


CASES = [
    Case(
        "sum of squares",
        r"\sum_{n=1}^N (x_n - \mu)^2",
        lambda x, mu: np.sum((x - mu) ** 2),
        over_data((x[n] - mu) ** 2),
    ),
    Case(
        "variance",
        r"\frac1N \sum_{n=1}^N (x_n - \frac1N \sum_{m=1}^N x_m)^2",
        lambda x: np.var(x),
        over_data((x[n] - sp.Sum(x[j], (j, 0, N - 1)) / N) ** 2) / N,
        lambda x: stats.moment(x, 2),
    ),
    Case(
        "Gaussian log-likelihood",
        r"\ln \prod_{n=1}^N \mathcal{N}(x_n \mid \mu, \sigma^2)",
        lambda x, mu, sigma: (
            -len(x) / 2 * np.log(2 * np.pi * sigma**2) - np.sum((x - mu) ** 2) / (2 * sigma**2)
        ),
        over_data(-sp.log(2 * sp.pi * sigma**2) / 2 - (x[n] - mu) ** 2 / (2 * sigma**2)),
        lambda x, mu, sigma: stats.norm.logpdf(x, mu, sigma).sum(),
    ),
    Case(
        "Laplace log-likelihood",
        r"\sum_{n=1}^N \ln(\frac{1}{2b} e^{-|x_n - \mu| / b})",
        lambda x, mu, b: -len(x) * np.log(2 * b) - np.sum(np.abs(x - mu)) / b,
        over_data(-sp.log(2 * b) - abs(x[n] - mu) / b),
        lambda x, mu, b: stats.laplace.logpdf(x, mu, b).sum(),
    ),
    Case(
        "gamma log-likelihood",
        r"\sum_{n=1}^N \ln \frac{b^a p_n^{a-1} e^{-b p_n}}{\Gamma(a)}",
        lambda p, a, b: len(p) * (a * np.log(b) - special.gammaln(a)) + np.sum((a - 1) * np.log(p) - b * p),
        over_data(a * sp.log(b) - sp.loggamma(a) + (a - 1) * sp.log(p[n]) - b * p[n]),
        lambda p, a, b: stats.gamma.logpdf(p, a, scale=1 / b).sum(),
    ),
    Case(
        "Poisson log-likelihood",
        r"\sum_{n=1}^N \ln \frac{b^{c_n} e^{-b}}{c_n!}",
        lambda c, b: np.sum(c * np.log(b) - b - special.gammaln(c + 1)),
        over_data(c[n] * sp.log(b) - b - sp.loggamma(c[n] + 1)),
        lambda c, b: stats.poisson.logpmf(c, b).sum(),
    ),
    Case(
        "cross-entropy",
        r"\sum_{n=1}^N (t_n \ln p_n + (1 - t_n) \ln(1 - p_n))",
        lambda t, p: np.sum(t * np.log(p) + (1 - t) * np.log(1 - p)),
        over_data(t[n] * sp.log(p[n]) + (1 - t[n]) * sp.log(1 - p[n])),
        lambda t, p: stats.bernoulli.logpmf(t, p).sum(),
    ),
    Case(
        "weighted line fit",
        r"\sum_{n=1}^N p_n \cdot (y_n - a - b x_n)^2",
        lambda p, y, a, b, x: np.sum(p * (y - a - b * x) ** 2),
        over_data(p[n] * (y[n] - a - b * x[n]) ** 2),
    ),
    Case(
        "cubic fit",
        r"\frac12 \sum_{n=1}^N (\sum_{j=0}^M w_j x_n^j - y_n)^2",
        lambda w, x, y: np.sum((np.polyval(w[::-1], x) - y) ** 2) / 2,
        over_data((sp.Sum(w[j] * x[n] ** j, (j, 0, 3)) - y[n]) ** 2) / 2,
    ),
    Case(
        "logistic loss",
        r"\sum_{n=1}^N \ln(1 + e^{-x_n y_n})",
        lambda x, y: np.sum(np.logaddexp(0, -x * y)),
        over_data(sp.log(1 + sp.exp(-x[n] * y[n]))),
    ),
    Case(
        "log-sum-exp",
        r"\ln \sum_{n=1}^N e^{x_n}",
        lambda x: (top := np.max(x)) + np.log(np.sum(np.exp(x - top))),
        sp.log(over_data(sp.exp(x[n]))),
        lambda x: special.logsumexp(x),
    ),
    Case(
        "KL divergence",
        r"\sum_{n=1}^N p_n \ln \frac{p_n}{q_n}",
        lambda p, q: np.sum(p * np.log(p / q)),
        over_data(p[n] * sp.log(p[n] / q[n])),
        lambda p, q: special.rel_entr(p, q).sum(),
    ),
]

DATA = r"\sum_{n=1}^N"
UNTUNED = [
    Case(
        "relative error",
        rf"\frac1N {DATA} |\frac{{p_n - x_n}}{{p_n}}|",
        lambda p, x: np.mean(np.abs((p - x) / p)),
    ),
    Case("Brier score", rf"\frac1N {DATA} (q_n - t_n)^2", lambda q, t: np.mean((q - t) ** 2)),
    Case(
        "Canberra distance",
        rf"{DATA} \frac{{|x_n - y_n|}}{{|x_n| + |y_n|}}",
        lambda x, y: np.sum(np.abs(x - y) / (np.abs(x) + np.abs(y))),
    ),
    Case(
        "pinball loss",
        rf"{DATA} \max(\mu \cdot (y_n - x_n), (\mu - 1)(y_n - x_n))",
        lambda mu, x, y: np.sum(np.maximum(mu * (d := y - x), (mu - 1) * d)),
    ),
    Case(
        "kurtosis",
        rf"\frac{{N {DATA} (x_n - \bar x)^4}}{{({DATA} (x_n - \bar x)^2)^2}}",
        lambda x: np.mean((d := x - np.mean(x)) ** 4) / np.mean(d**2) ** 2,
    ),
    Case(
        "Rosenbrock",
        r"\sum_{n=1}^{N-1} (100 (x_{n+1} - x_n^2)^2 + (1 - x_n)^2)",
        lambda x: np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2),
    ),
    Case(
        "Wald exponent",
        rf"{DATA} \frac{{b \cdot (p_n - \mu)^2}}{{2 \mu^2 p_n}}",
        lambda b, p, mu: np.sum(b * (p - mu) ** 2 / (2 * mu**2 * p)),
    ),
    Case(
        "beta log-kernel",
        rf"{DATA} ((a - 1) \ln p_n + (b - 1) \ln(1 - p_n))",
        lambda a, b, p: np.sum((a - 1) * np.log(p) + (b - 1) * np.log(1 - p)),
    ),
    Case(
        "Poisson regression",
        rf"{DATA} (c_n \cdot (a + b x_n) - e^{{a + b x_n}})",
        lambda c, a, b, x: np.sum(c * (z := a + b * x) - np.exp(z)),
    ),
    Case("von Mises exponent", rf"{DATA} b \cos(x_n - \mu)", lambda b, x, mu: b * np.sum(np.cos(x - mu))),
]
"""Written after the tuning was done, to show how far it carries."""


def data(size):
    rng = np.random.default_rng(0)
    return {
        "x": rng.normal(size=size),
        "y": rng.normal(size=size),
        "p": rng.uniform(0.01, 0.99, size),
        "q": rng.uniform(0.01, 0.99, size),
        "t": rng.integers(0, 2, size),
        "c": rng.poisson(4, size),
        "w": rng.normal(size=4),
        "mu": 0.3,
        "sigma": 1.5,
        "a": 2.5,
        "b": 1.2,
    }


def calls_of(case, values, size):
    """Each rival as a function of nothing."""
    arguments = {name: values[name] for name in inspect.signature(case.numpy).parameters}
    rivals = {"kernel": kernel(case.formula), "numpy": case.numpy, "scipy": case.scipy}
    if case.sympy is not None and size == LAMBDIFY_SIZE:
        rivals["lambdify"] = partial(sp.lambdify([*map(sp.Symbol, arguments), N], case.sympy), N=size)
    return {name: partial(rival, **arguments) for name, rival in rivals.items() if rival}


def least_times(calls):
    first = {name: timeit.timeit(call, number=1) for name, call in calls.items()}
    repeats = {name: max(1, int(1e-3 / seconds)) for name, seconds in first.items()}
    rounds = min(40, max(5, int(0.3 / sum(first.values()))))
    times = [
        {name: timeit.timeit(call, number=repeats[name]) / repeats[name] for name, call in calls.items()}
        for _ in range(rounds)
    ]
    return {name: min(each[name] for each in times) for name in calls}


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def duration(seconds):
    return f"{seconds * 1e6:.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.1f} ms"


def row(case, values, size):
    calls = calls_of(case, values, size)
    for name, call in calls.items():
        np.testing.assert_allclose(call(), calls["kernel"](), rtol=1e-8, err_msg=f"{case.name}: {name}")
    times = least_times(calls)
    ratios = [
        f"{times[name] / times['kernel']:.2f}" if name in times else ""
        for name in ("numpy", "scipy", "lambdify")
    ]
    memory = f"{peak_bytes(calls['kernel']) / 1e6:.2f}"
    return [case.name, duration(times["kernel"]), duration(times["numpy"]), *ratios, memory]


def main(words):
    cases = [case for case in CASES + UNTUNED if not words or any(word in case.name for word in words)]
    for size in SIZES:
        values = data(size)
        print(f"\n| N = {size:,} | kernel | NumPy | × NumPy | × SciPy | × lambdify | MB |\n|{' --- |' * 7}")
        for case in cases:
            print(f"| {' | '.join(row(case, values, size))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
