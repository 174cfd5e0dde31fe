"""PRML 1.53 to 1.56."""

import sympy as sp

from derivations.estimation.derivation import Derivation
from derivations.estimation.notation import BAR, Partial, function, normal, symbol
from derivations.estimation.rules.algebra import expand_logs, log_of_product, simplify, substitute
from derivations.estimation.rules.calculus import differentiate
from derivations.estimation.rules.equations import clear_fractions, on_each_side, solve_for, where_zero
from derivations.estimation.rules.sums import open_sums, split_sums
from derivations.textbook.gaussian import N, mu, n, sigma2, write_out

x = sp.IndexedBase("x", real=True)
mu_ml, sigma2_ml = symbol(r"\mu_{\mathrm{ML}}"), symbol(r"\sigma_{\mathrm{ML}}^2", positive=True)
L = function("L")(mu, sigma2)


def write(page: Derivation) -> None:
    page.assume(r"\sigma^2 > 0", "N > 1")
    page.section("The likelihood")
    page.say(
        r"The observations $\mathbf{x} = (x_1, \ldots, x_N)^{\mathsf{T}}$ are drawn independently "
        r"from one Gaussian, so their densities multiply:"
    )
    likelihood = function("p")(symbol(r"\mathbf{x}"), BAR, mu, sigma2)
    product = page.define(likelihood, sp.Product(normal(x[n], mu, sigma2), (n, 1, N)), number="1.53")
    page.say("Its logarithm has the same maximum, and is easier to differentiate:")
    opened = substitute({likelihood: product}).then(log_of_product).because("the log of a product")
    value = page.define(L, sp.log(likelihood), opened, write_out, expand_logs(), split_sums, number="1.54")
    written = substitute({L: value}, "from (1.54)")

    page.section("The mean")
    by_mean = page.work(Partial(L, mu), written, differentiate)
    page.say("At a maximum this is zero, which makes the estimate the sample mean:")
    mean = page.solve(
        Partial(L, mu),
        substitute({Partial(L, mu): by_mean}),
        clear_fractions,
        on_each_side(open_sums(mu)),
        solve_for(mu, mu_ml),
        number="1.55",
    )

    page.section("The variance")
    page.say("Here $$ is the variable, not $\\sigma$:", sigma2)
    by_variance = page.work(Partial(L, sigma2), written, differentiate)
    page.say("The best mean does not depend on the variance, so it can be put in at once:")
    variance = page.solve(
        Partial(L, sigma2),
        substitute({Partial(L, sigma2): by_variance}),
        clear_fractions,
        solve_for(sigma2, sigma2_ml).then(substitute({mu: mu_ml})).because("solve, at the best mean"),
        number="1.56",
    )
    page.results.update(log_likelihood=value, gradient_mu=by_mean, gradient_sigma2=by_variance)
    page.results.update(mu_ML=mean, sigma2_ML=variance.xreplace({mu_ml: mean}))
    _maximum(page, by_mean, by_variance)


def _maximum(page: Derivation, by_mean: sp.Expr, by_variance: sp.Expr) -> None:
    page.section("Why this is the maximum")
    page.say("The second derivatives are")
    pairs = [(by_mean, mu, mu), (by_mean, mu, sigma2), (by_variance, sigma2, sigma2)]
    second = [
        page.define(Partial(L, first, then), differentiate(Partial(score, then)))
        for score, first, then in pairs
    ]
    page.say("Where both first derivatives vanish, they fix the two sums, and the Hessian is")
    at_estimates = substitute({mu: mu_ml, sigma2: sigma2_ml})
    hessian = at_estimates(sp.ImmutableMatrix([second[:2], second[1:]]))
    stationary = where_zero(at_estimates(by_mean), at_estimates(by_variance)).because("by (1.55) and (1.56)")
    page.results["hessian"] = page.define(symbol(r"\mathbf{H}"), hessian, stationary, simplify)
    page.say(
        "It is diagonal with negative entries, so the estimates are a local maximum. There is no other "
        "stationary point, and the likelihood falls to zero at every edge of the parameters' range unless "
        "all the observations are equal. So it is the global maximum."
    )
