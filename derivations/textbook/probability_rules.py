"""PRML 1.5 to 1.13: the rules of probability, from counting."""

import sympy as sp

from derivations.estimation.derivation import Derivation
from derivations.estimation.notation import BAR, Equation, function, symbol
from derivations.estimation.rules.algebra import substitute
from derivations.estimation.rules.equations import solve_for
from derivations.estimation.rules.sums import push_constants

p = function("p")
X, Y = symbol("X"), symbol("Y")
N, L, i, j = (symbol(name, integer=True) for name in "NLij")
x, y, n, c = map(sp.IndexedBase, "xync")


def write(page: Derivation) -> None:
    _from_counts(page)
    _bayes(page)


def _from_counts(page: Derivation) -> None:
    column, row = Equation(X, x[i]), Equation(Y, y[j])
    joint, marginal, conditional = p(column, row), p(column), p(row, BAR, column)
    page.section("Counting")
    page.say(
        "Of $$ trials, $$ end with $$ taking its value $$ and $$ its value $$, one of $$. "
        "A probability is a share of the trials:",
        *(N, n[i, j], X, x[i], Y, y[j], L),
    )
    share = page.define(joint, n[i, j] / N, number="1.5")
    page.say("The trials in which $$ is $$, whatever $$ is, number", X, x[i], Y)
    count = page.define(c[i], sp.Sum(n[i, j], (j, 1, L)))

    page.section("The sum rule")
    as_joint = substitute({share: joint}, "the joint probability")
    page.results["marginal"] = page.define(
        marginal,
        c[i] / N,
        substitute({c[i]: count}, "count by cases"),
        push_constants,
        as_joint,
        number="1.7",
    )

    page.section("The product rule")
    page.say("A conditional probability is a share of those trials alone:")
    part = page.define(conditional, n[i, j] / c[i], number="1.8")
    page.work(
        conditional * marginal,
        substitute({conditional: part, marginal: c[i] / N}, "put in the counts"),
        as_joint,
        number="1.9",
    )


def _bayes(page: Derivation) -> None:
    page.section("Bayes' theorem")
    page.say("The names of the values can be left out. The two rules then read")
    summed = page.define(p(X), sp.Sum(p(X, Y), (Y, -sp.oo, sp.oo)), number="1.10")
    forwards = page.define(p(X, Y), p(Y, BAR, X) * p(X), number="1.11")
    exchange = substitute({p(X, Y): forwards.xreplace({X: Y, Y: X})}, "the product rule, the other way round")
    page.say("The joint probability is the same whichever variable is named first, so")
    posterior = page.work(Equation(forwards, p(X, Y)), exchange, solve_for(p(Y, BAR, X)), number="1.12")
    page.results["posterior"] = posterior.right
    page.say("The denominator is the numerator summed over $$, so the posterior sums to one:", Y)
    page.results["evidence"] = page.define(p(X), summed, exchange, number="1.13")
