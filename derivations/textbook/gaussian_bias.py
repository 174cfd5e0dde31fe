"""PRML 1.57 to 1.59."""

from derivations.estimation.derivation import Derivation, Panel, Series
from derivations.estimation.notation import Expectation, symbol
from derivations.estimation.rules.algebra import collect, simplify, substitute
from derivations.estimation.rules.equations import where_zero
from derivations.estimation.rules.expectation import independent_draws, linearity
from derivations.estimation.rules.sums import double_sums, expand_summands, sift, split_sums
from derivations.textbook.catalogue import build
from derivations.textbook.gaussian import N, mu, sigma2
from derivations.textbook.gaussian_likelihood import mu_ml, sigma2_ml, x

unbiased = symbol(r"\tilde{\sigma}^2")


def write(page: Derivation) -> None:
    found = build("gaussian-likelihood").results
    page.assume(r"x_n \sim \mathcal{N}(\mu, \sigma^2)", "N > 1")
    page.say(
        "From $$ independent draws of a Gaussian, maximum likelihood estimates $$ and $$ by", N, mu, sigma2
    )
    mean = page.define(mu_ml, found["mu_ML"], number="1.55")
    variance = page.define(sigma2_ml, where_zero(mean - mu_ml)(found["sigma2_ML"]), number="1.56")
    page.say("Both depend on the sample, so they are random. Are they right on average?")
    defined = substitute({mu_ml: mean, sigma2_ml: variance}, "by definition")
    draws = independent_draws(x, mu, sigma2)

    page.section("The mean is unbiased")
    expected_mean = page.work(Expectation(mu_ml), defined, linearity(x), draws, split_sums, number="1.57")

    page.section("The variance is not")
    page.say("First write the estimate in terms of the draws alone:")
    expanded = page.work(
        sigma2_ml,
        defined,
        expand_summands,
        split_sums.then(collect),
        substitute({mu_ml: mean}, "by (1.55)"),
        double_sums,
    )
    page.say(
        r"Two different draws are independent, so their product has mean "
        r"$\mu^2$. A draw times itself has mean "
        r"$\mu^2 + \sigma^2$, by (1.50). Kronecker's delta covers both cases:"
    )
    expected = page.work(
        Expectation(sigma2_ml),
        substitute({sigma2_ml: expanded}, "as above"),
        linearity(x),
        draws,
        split_sums.then(collect),
        sift(),
        simplify,
        number="1.58",
    )
    page.say(
        "The estimate is too small, because the spread is measured about a mean fitted to the same data."
    )
    page.figure(
        "The mean of the estimates from 2,000 simulated samples of unit variance, beside (1.58).",
        lambda: _simulation(page),
    )

    page.section("An unbiased estimator")
    page.say("The shortfall is a known factor, so it can be divided out:")
    scaled = sigma2_ml * sigma2 / expected
    corrected = page.define(unbiased, scaled, defined, number="1.59")
    page.work(
        Expectation(unbiased),
        substitute({unbiased: scaled}, "by definition"),
        linearity(sigma2_ml),
        substitute({Expectation(sigma2_ml): expected}, "by (1.58)"),
    )
    page.results.update(sigma2_ML=found["sigma2_ML"], sigma2_unbiased=corrected.xreplace({mu_ml: mean}))
    page.results.update(expected_mu_ML=expected_mean, expected_sigma2_ML=expected)


def _simulation(page: Derivation) -> list[Panel]:
    import numpy as np

    sizes, random = range(2, 21), np.random.default_rng(0)
    samples = [random.standard_normal((2000, size)) for size in sizes]

    def average(name: str) -> list[float]:
        estimate = page.kernel(name)
        return [float(np.mean([estimate(x=sample) for sample in batch])) for batch in samples]

    formula = [page.kernel("expected_sigma2_ML")(N=size, sigma2=1.0) for size in sizes]
    series = [
        Series("true variance", "reference", sizes, [1.0] * len(sizes)),
        Series("(N − 1)/N", "line", sizes, formula),
        Series("maximum likelihood", "points", sizes, average("sigma2_ML")),
        Series("unbiased", "points", sizes, average("sigma2_unbiased")),
    ]
    return [Panel("", "N", "mean estimate", (0.4, 1.1), series)]
