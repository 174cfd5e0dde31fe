"""The categorical and multinomial laws, whose probabilities a Lagrange multiplier holds to a sum of one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import sympy as sp

from derivations.estimation.compiling import python_name
from derivations.estimation.derivation import Derivation
from derivations.estimation.models.record import Range
from derivations.estimation.notation import (
    Equation,
    Expectation,
    Partial,
    Variance,
    accented,
    function,
)
from derivations.estimation.printing import tex
from derivations.estimation.rule import Rule
from derivations.estimation.rules.algebra import expand_logs, log_of_product, simplify, substitute, unfold
from derivations.estimation.rules.calculus import differentiate
from derivations.estimation.rules.equations import clear_fractions, solve_for
from derivations.estimation.rules.expectation import independence, linearity, moments
from derivations.estimation.rules.sums import pull_constants, sift, split_sums
from derivations.estimation.vectors.counts import Counts
from derivations.estimation.vectors.record import unused_letter

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_COUNTING = Range(sp.S.One, integer=True)


class CategoryEstimation(Derivation):
    def __init__(self, model: Counts) -> None:
        super().__init__(f"Estimation for the {model.name} law")
        self.model = model
        likelihood = self._log_likelihood()
        self.section("Maximum likelihood")
        hat = self._estimator("hat")
        self._estimate = self._maximise(*likelihood, hat, "L", r"\lambda")
        self.results["log_likelihood"] = likelihood[1]
        self.keep("{}_hat", [(model.chances[model.category], self._estimate)])
        self._assess(hat)
        if model.prior is not None:
            posterior = self._log_posterior(*likelihood)
            self._estimate = self._maximise(*posterior, self._estimator("tilde"), "Q", r"\nu")
            self.results["log_posterior"] = posterior[1]
            self.keep("{}_MAP", [(model.chances[model.category], self._estimate)])

    def fit(self, **data: ArrayLike) -> dict[str, Any]:
        """The probabilities, the MAP ones if there is a prior. Each observation is a row of counts."""
        from derivations.estimation.data import Data

        model = self.model
        ranges = {model.counts[model.limits[0], model.category]: Range(sp.S.Zero, integer=True)}
        ranges |= dict.fromkeys(model.trials.free_symbols, _COUNTING)
        ranges |= {} if model.prior is None else {model.prior[model.category]: Range(sp.S.Zero)}
        known = Data(self, ranges, (), model.limits, data)
        if (known.sample.sum(axis=1) != known.value(model.trials, {})).any():
            raise ValueError(
                f"each row of {python_name(model.counts.label)} must add up to {tex(model.trials)}"
            )
        estimate = known.value(self._estimate, {})
        if not (estimate >= 0).all():
            raise ValueError("for these data the posterior has no maximum: it grows without bound at an edge")
        return {python_name(model.chances.label): estimate}

    def _estimator(self, accent: str) -> sp.Indexed:
        return sp.IndexedBase(accented(self.model.chances.label, accent).name, real=True)[self.model.category]

    def _log_likelihood(self) -> tuple[sp.Expr, sp.Expr]:
        model = self.model
        x, p, k, trials = model.counts, model.chances, model.category, model.trials
        (n, _, size), (j, _, width) = model.limits, model.categories
        column = rf"{tex(model.vector)} = ({tex(p[1])}, \ldots, {tex(p[width])})^{{\mathsf{{T}}}}"
        self.assume(f"{tex(p[k])} > 0", rf"1 \le {tex(k)} \le {tex(width)}", column)
        self.assume(*(fact for count in trials.free_symbols for fact in _COUNTING.facts(count)))
        self.section("The model")
        self.say(
            "Each of $$ independent observations is a row of $$ counts: $$ of its trials fall in the "
            "category $$, each with probability $$.",
            size, width, x[n, k], k, p[k],
        )  # fmt: skip
        self.section("The log-likelihood")
        factor = "" if trials == 1 else ", but for a multinomial coefficient that is free of the parameters"
        self.say(f"The probabilities of all the trials multiply{factor}:")
        name = function(tex(unused_letter(model.letters, r"\ell", "G")))(model.vector)
        product = sp.Product(p[j] ** x[n, j], model.categories, model.limits)
        by_category = Rule(
            "swap",
            "swap the sums",
            lambda total: sp.Sum(pull_constants(sp.Sum(total.function, model.limits)), model.categories),
        )
        return name, self.define(
            name, sp.log(product), log_of_product, expand_logs(lambda _: True), by_category
        )

    def _log_posterior(self, likelihood: sp.Expr, value: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        model = self.model
        assert model.prior is not None
        j = model.categories[0]
        self.section("The MAP estimate")
        self.say(
            "The Dirichlet prior is proportional to the product below. By Bayes' theorem, "
            "the log of the posterior is a constant plus"
        )
        name = function(tex(unused_letter(model.letters, "J", "R")))(model.vector)
        prior = sp.Product(model.chances[j] ** (model.prior[j] - 1), model.categories)
        return name, self.define(
            name, likelihood + sp.log(prior), log_of_product.then(expand_logs(lambda _: True)),
            unfold(likelihood, value, "the log-likelihood"),
        )  # fmt: skip

    def _maximise(self, name: sp.Expr, value: sp.Expr, best: sp.Indexed, letter: str, greek: str) -> sp.Expr:
        model = self.model
        p, k, categories = model.chances, model.category, model.categories
        j, multiplier = categories[0], unused_letter(model.letters, greek, r"\eta", positive=True)
        self.assume(f"{tex(multiplier)} > 0")
        self.say("The probabilities must add up to one, which a Lagrange multiplier $$ enforces:", multiplier)
        lagrangian = function(tex(unused_letter(model.letters, letter, "F")))(model.vector, multiplier)
        penalty = multiplier * (sp.Sum(p[j], categories) - 1)
        written = self.define(lagrangian, name - penalty, unfold(name, value, "as above"))
        derivative = Partial(lagrangian, p[k])
        slope = self.work(
            derivative,
            unfold(lagrangian, written)
            .then(differentiate)
            .then(sift((k, *categories[1:])))
            .because("differentiate"),
        )
        self.say("While no logarithm has a negative weight, the objective is concave. So set this to zero:")
        found = self.solve(derivative, substitute({derivative: slope}), clear_fractions, solve_for(p[k]))
        count = (found * multiplier).xreplace({k: j})
        row = sp.Sum(model.counts[model.limits[0], j], categories)
        self.say("The probabilities add up to one, and $$. So the multiplier is", Equation(row, model.trials))
        by_rows = substitute(
            {sp.Sum(row.function, model.limits, categories): sp.Sum(model.trials, model.limits)}
        )
        level = self.define(
            multiplier,
            sp.Sum(count, categories),
            split_sums,
            by_rows.then(split_sums).because("add up each row"),
        )
        return self.define(best, found.xreplace({multiplier: level}))

    def _assess(self, hat: sp.Indexed) -> None:
        model = self.model
        x, p, trials = (
            model.counts[model.limits[0], model.category],
            model.chances[model.category],
            model.trials,
        )
        known = {x: trials * p, x**2: trials * p * (1 - p) + (trials * p) ** 2}
        law = rf"\mathrm{{Bern}}({tex(p)})" if trials == 1 else rf"\mathrm{{Bin}}({tex(trials)}, {tex(p)})"
        written, binomial = substitute({hat: self._estimate}, "the estimator"), moments(known.get)
        added = pull_constants.then(split_sums).then(simplify).because("add up")
        self.section("Bias and variance")
        self.say(rf"On its own, ${tex(x)} \sim {law}$. So the estimator is unbiased:")
        mean = self.work(Expectation(hat), written, linearity(model.counts), binomial, added)
        variance = self.work(Variance(hat), written, independence(model.counts), binomial, added)
        self.keep("bias_{}", [(p, mean - p)])
        self.keep("variance_{}", [(p, variance)])
