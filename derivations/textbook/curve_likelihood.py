"""PRML 1.60 to 1.64."""

import sympy as sp

from derivations.estimation.derivation import Derivation
from derivations.estimation.notation import BAR, Partial, function, normal, symbol
from derivations.estimation.rules import matrices
from derivations.estimation.rules.algebra import expand_logs, log_of_product, substitute
from derivations.estimation.rules.calculus import differentiate
from derivations.estimation.rules.equations import clear_fractions, solve_for
from derivations.estimation.rules.sums import split_sums
from derivations.textbook.curves import (
    beta,
    inputs,
    introduce_curve,
    linear,
    stacked,
    t,
    targets,
    w,
    weights,
    x,
    y,
)  # fmt: skip
from derivations.textbook.gaussian import N, n, write_out

p, L = function("p"), function("L")(w, beta)
w_ml, beta_ml = weights(r"\mathbf{w}_{\mathrm{ML}}"), symbol(r"\beta_{\mathrm{ML}}", positive=True)
target = symbol("t")
likelihood = p(t, BAR, symbol(r"\mathbf{x}"), w, beta)


def write(page: Derivation) -> None:
    introduce_curve(page)
    page.say("so a target has the density")
    noise = page.define(p(target, BAR, x, w, beta), normal(target, y(x, w), 1 / beta), number="1.60")

    page.section("From the likelihood to a sum of squares")
    each = noise.xreplace({target: targets[n], x: inputs[n]})
    product = page.define(likelihood, sp.Product(each, (n, 1, N)), number="1.61")
    opened = substitute({likelihood: product}).then(log_of_product).because("the log of a product")
    value = page.define(L, sp.log(likelihood), opened, write_out, expand_logs(), split_sums, number="1.62")
    page.say("Only the sum of squares depends on $$, so maximising the likelihood is least squares:", w)
    written = substitute({L: value}, "from (1.62)")
    gradient = page.work(Partial(L, w), written, linear.then(stacked).because(stacked.reason), differentiate)
    best = page.solve(
        Partial(L, w),
        substitute({Partial(L, w): gradient}),
        matrices.divide(-beta),
        matrices.collect_unknown(w),
        matrices.invert(w_ml),
    )

    page.section("The precision")
    by_precision = page.work(Partial(L, beta), written, differentiate)
    page.say(
        "The best weights do not depend on $$. At them, the noise variance is the mean squared error:", beta
    )
    precision = page.solve(
        Partial(L, beta),
        substitute({Partial(L, beta): by_precision}),
        clear_fractions,
        solve_for(beta, beta_ml).then(substitute({w: w_ml})).because("solve, at the best weights"),
        number="1.63",
    )

    page.section("Prediction")
    page.say("Putting both estimates into (1.60) gives a distribution for the target at a new input:")
    estimates = {w: w_ml, beta: beta_ml}
    predictive = page.define(p(target, BAR, x, w_ml, beta_ml), noise.xreplace(estimates), number="1.64")
    _, _, mean, variance = predictive.args
    solved = linear.then(stacked).then(substitute({w_ml: best}))
    page.results.update(log_likelihood=stacked(linear(value)), w_ML=best, beta_ML=solved(precision))
    page.results.update(
        predictive_mean=solved(mean), predictive_variance=solved(variance.subs(beta_ml, precision))
    )
