"""PRML 1.46 to 1.51."""

import sympy as sp

from derivations.estimation.derivation import Derivation
from derivations.estimation.notation import Expectation, Variance, normal, symbol
from derivations.estimation.rules import calculus
from derivations.estimation.rules.algebra import collect, substitute
from derivations.estimation.rules.expectation import variance_by_moments
from derivations.estimation.rules.sums import expand_summands, pull_constants, split_sums
from derivations.textbook.gaussian import DENSITY, mu, sigma2, write_out, x

y, z, r, theta, area = symbol("y"), symbol("z"), symbol("r"), symbol(r"\theta"), symbol("J")
gaussian = normal(x, mu, sigma2)
centred = calculus.shift(x, y, mu)


def write(page: Derivation) -> None:
    page.assume(r"\sigma^2 > 0", r"x \sim \mathcal{N}(\mu, \sigma^2)")
    page.say("The Gaussian density has two parameters, $$ and a positive $$:", mu, sigma2)
    page.results["density"] = page.work(gaussian, write_out, number="1.46")

    page.section("Normalisation")
    page.say("It is positive everywhere (1.47). Its integral rests on that of the bell curve,")
    bell = page.define(area, pull_constants(centred(_over_line(DENSITY))).atoms(sp.Integral).pop())
    page.say("This has no elementary antiderivative, but its square yields to polar coordinates:")
    square = page.work(
        area**2,
        substitute({area: bell}, "by definition"),
        calculus.double_integral(z),
        calculus.polar(r, theta),
        calculus.integrate_constant,
        calculus.antiderivative,
        calculus.take_limits,
    )
    known = calculus.known_integrals({bell: sp.sqrt(square)}, "the area under the bell")
    page.say("So $$ is $$, and with $$ for $$,", area, sp.sqrt(square), y, x - mu)
    spelt = write_out.then(pull_constants)
    page.results["total"] = page.work(_over_line(gaussian), spelt, centred, known, number="1.48")

    page.section("The mean")
    opening = (
        spelt,
        centred,
        expand_summands.then(split_sums).because("multiply out"),
        calculus.odd_vanishes,
    )
    mean = page.define(Expectation(x), _over_line(x * gaussian), *opening, known, number="1.49")

    page.section("The variance")
    page.say("The second moment needs one more integral:")
    weighted = sp.Integral(y**2 * bell.function, *bell.limits)
    spread = page.work(weighted, calculus.by_parts(y), calculus.take_limits, known)
    both = calculus.known_integrals({weighted: spread}, "the two integrals above").then(known)
    page.say("The same change of variable then gives")
    second = page.define(
        Expectation(x**2), _over_line(x**2 * gaussian), *opening, both, collect, number="1.50"
    )
    found = substitute({Expectation(x): mean, Expectation(x**2): second}, "the two moments")
    page.say("The parameters are therefore the mean and the variance:")
    variance = page.work(Variance(x), variance_by_moments(x), found, number="1.51")
    page.results.update(mean=mean, second_moment=second, variance=variance)


def _over_line(integrand: sp.Expr) -> sp.Integral:
    return sp.Integral(integrand, (x, -sp.oo, sp.oo))
