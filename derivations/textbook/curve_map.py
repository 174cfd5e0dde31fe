"""PRML 1.65 to 1.67, and 1.4."""

import math

import sympy as sp

from derivations.estimation.derivation import Derivation, Panel
from derivations.estimation.notation import BAR, Inner, Partial, function, normal, symbol
from derivations.estimation.rules import matrices
from derivations.estimation.rules.algebra import collect, expand_logs, log_of_product, substitute
from derivations.estimation.rules.calculus import differentiate
from derivations.estimation.rules.sums import split_sums
from derivations.textbook.curves import (
    Example,
    M,
    alpha,
    beta,
    inputs,
    introduce_curve,
    linear,
    stacked,
    t,
    targets,
    w,
    weights,
    y,
)  # fmt: skip
from derivations.textbook.gaussian import N, n, write_out

p, F, J = function("p"), function("F")(w), function("J")(w)
w_map, penalty = weights(r"\mathbf{w}_{\mathrm{MAP}}"), symbol(r"\lambda", positive=True)
likelihood, prior = p(t, BAR, symbol(r"\mathbf{x}"), w, beta), p(w, BAR, alpha)


def write(page: Derivation) -> None:
    page.assume(r"\alpha > 0")
    introduce_curve(page)
    objective = _objective(page)

    page.section("The most probable weights")
    written = substitute({J: objective}, "from (1.67)")
    gradient = page.work(Partial(J, w), written, linear.then(stacked).because(stacked.reason), differentiate)
    page.say("The prior makes the matrix to be inverted positive definite, however few the data:")
    solving = (matrices.expand_products, matrices.collect_unknown(w), matrices.invert(w_map))
    best = page.solve(Partial(J, w), substitute({Partial(J, w): gradient}), *solving)

    page.section("It is ridge regression")
    page.say(
        "A positive factor does not move a minimum. Divide by $$, and name the ratio of precisions:", beta
    )
    ratio = page.define(penalty, alpha / beta)
    named = substitute({alpha: penalty * alpha / ratio}, "name the ratio")
    ridge = page.define(function(r"\widetilde{E}")(w), J / beta, written, collect, named, number="1.4")
    page.say("This is least squares with a penalty on the weights' length: a tight prior is a heavy penalty.")
    in_matrices = linear.then(stacked)
    page.results.update(objective=in_matrices(objective), gradient=gradient, w_MAP=best)
    page.results.update(ridge_objective=in_matrices(ridge), penalty=ratio)
    page.figure(
        "Fits of order 9. A little of the prior tames the curve, and too much flattens it.",
        lambda: _fits(page),
    )


def _objective(page: Derivation) -> sp.Expr:
    page.section("The posterior")
    page.say("The likelihood of the weights is")
    product = sp.Product(normal(targets[n], y(inputs[n], w), 1 / beta), (n, 1, N))
    page.define(likelihood, product, number="1.61")
    page.say(
        "Under the prior, the $$ weights are independent Gaussians with mean zero and precision $$:",
        M + 1,
        alpha,
    )
    density = (alpha / (2 * sp.pi)) ** ((M + 1) / 2) * sp.exp(-alpha * Inner(w, w) / 2)
    page.define(prior, density, number="1.65")
    page.say("By Bayes' theorem the posterior is proportional to their product (1.66). Its negative log is")
    logs = expand_logs(lambda _: True)
    value = page.define(
        F,
        -sp.log(likelihood * prior),
        logs.because("the log of a product"),
        substitute({likelihood: product, prior: density})
        .then(log_of_product)
        .because("by (1.61) and (1.65)"),
        write_out.then(logs).then(split_sums).because("as for (1.62)"),
    )
    page.say("Without the terms that are free of $$, what is left to minimise is", w)
    return page.define(J, value.as_independent(w, as_Add=True)[1], number="1.67")


def _fits(page: Derivation) -> list[Panel]:
    data, fit = Example(), page.kernel("w_MAP")
    return [
        data.fitted(
            f"ln λ = {level}".replace("-", "−"),
            fit(Phi=data.design(9), t=data.t, alpha=math.exp(level), beta=1.0),
        )
        for level in (-36, -18, -7, 0)
    ]
