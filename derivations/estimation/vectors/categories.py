"""The categorical and multinomial laws, whose probabilities a Lagrange multiplier holds to a sum of one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import sympy as sp

from derivations.estimation.compiling import python_name
from derivations.estimation.derivation import Derivation
from derivations.estimation.models.record import ModelError, Range
from derivations.estimation.models.statements import Statement, Written
from derivations.estimation.notation import (
    Equation,
    Expectation,
    Partial,
    Variance,
    accented,
    function,
    symbol,
)
from derivations.estimation.printing import tex
from derivations.estimation.rule import Rule
from derivations.estimation.rules.algebra import expand_logs, log_of_product, simplify, substitute, unfold
from derivations.estimation.rules.calculus import differentiate
from derivations.estimation.rules.equations import clear_fractions, solve_for
from derivations.estimation.rules.expectation import independence, linearity, moments
from derivations.estimation.rules.sums import pull_constants, sift, split_sums
from derivations.estimation.vectors import names
from derivations.estimation.vectors.record import unused_letter
from derivations.formula import tree as t
from derivations.formula.latex import to_latex

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_COUNTING = Range(sp.S.One, integer=True)


def law_name(statement: Statement) -> str:
    return statement.law.law(scalar=False).name if statement.law else ""


def counts_categories(written: Written) -> bool:
    return law_name(written.model) in ("categorical", "multinomial")


class CategoryEstimation(Derivation):
    """It works entry by entry: `x[n, k]` counts the category k in the observation n."""

    def __init__(self, written: Written, wanted: Sequence[str]) -> None:
        super().__init__(f"Estimation for the {law_name(written.model)} law")
        self._read(written, wanted)
        likelihood = self._log_likelihood()
        self.section("Maximum likelihood")
        hat = self._renamed(accented(self._p.label, "hat"))
        self._estimate = self._maximise(*likelihood, hat, "L", r"\lambda")
        self.results["log_likelihood"] = likelihood[1]
        self.keep("{}_hat", [(self._p[self._k], self._estimate)])
        self._assess(hat)
        if self._prior is not None:
            posterior = self._log_posterior(*likelihood)
            self._estimate = self._maximise(
                *posterior, self._renamed(accented(self._p.label, "tilde")), "Q", r"\nu"
            )
            self.results["log_posterior"] = posterior[1]
            self.keep("{}_MAP", [(self._p[self._k], self._estimate)])

    def fit(self, **data: ArrayLike) -> dict[str, Any]:
        """The probabilities, the MAP ones if there is a prior. Each observation is a row of counts."""
        from derivations.estimation.data import Data

        ranges = {self._x[self._limits[0], self._k]: Range(sp.S.Zero, integer=True)}
        ranges |= dict.fromkeys(self._trials.free_symbols, _COUNTING)
        ranges |= {} if self._prior is None else {self._prior[self._k]: Range(sp.S.Zero)}
        known = Data(self, ranges, (), self._limits, data)
        if (known.sample.sum(axis=1) != known.value(self._trials, {})).any():
            raise ValueError(f"each row of {python_name(self._x.label)} must add up to {tex(self._trials)}")
        estimate = known.value(self._estimate, {})
        if not (estimate >= 0).all():
            raise ValueError("for these data the posterior has no maximum: it grows without bound at an edge")
        return {python_name(self._p.label): estimate}

    def _read(self, written: Written, wanted: Sequence[str]) -> None:
        *trials, chances = written.model.listed
        self._letters, self._limits = names.letters_in(written), names.sample_limits(written)
        self._x, self._p = _family(written.model.point), _family(chances, positive=True)
        self._vector = sp.Symbol(names.bold(names.letter_of(chances)))
        self._k = unused_letter(self._letters, "k", "c", "l", integer=True)
        j = unused_letter(self._letters | {self._k.name}, "j", "l", "r", integer=True)
        self._categories = (j, sp.S.One, names.dimension(written, "K", "C", "D"))
        self._trials, self._prior = sp.S.One, None
        match trials:
            case [t.Num(value)] if value >= 1 and value.denominator == 1:
                self._trials = sp.Integer(int(value))
            case [t.Sym() as letter] if letter != written.counter:
                self._trials = symbol(to_latex(letter), integer=True, positive=True)
            case [other]:
                raise ModelError(
                    f"{to_latex(other)} is no number of trials: write a count, or an unused letter"
                )
        match written.priors:
            case [prior] if law_name(prior) == "Dirichlet" and names.bold(prior.point) == tex(self._vector):
                self._prior = _family(prior.listed[0], positive=True)
            case [_, *_]:
                raise ModelError("this model can have one prior: a Dirichlet law on its probabilities")
        if names.scalar_facts(written, [written.model.point, chances]):
            raise ModelError("this model takes no givens: its law says all that is needed")
        names.chosen([self._vector], wanted)

    def _renamed(self, label: sp.Symbol) -> sp.Indexed:
        return sp.IndexedBase(label.name, real=True)[self._k]

    def _log_likelihood(self) -> tuple[sp.Expr, sp.Expr]:
        x, p, k, trials = self._x, self._p, self._k, self._trials
        (n, _, size), (j, _, width) = self._limits, self._categories
        column = rf"{tex(self._vector)} = ({tex(p[1])}, \ldots, {tex(p[width])})^{{\mathsf{{T}}}}"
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
        name = function(tex(unused_letter(self._letters, r"\ell", "G")))(self._vector)
        product = sp.Product(p[j] ** x[n, j], self._categories, self._limits)
        by_category = Rule(
            "swap",
            "swap the sums",
            lambda total: sp.Sum(pull_constants(sp.Sum(total.function, self._limits)), self._categories),
        )
        return name, self.define(
            name, sp.log(product), log_of_product, expand_logs(lambda _: True), by_category
        )

    def _log_posterior(self, likelihood: sp.Expr, value: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        assert self._prior is not None
        j = self._categories[0]
        self.section("The MAP estimate")
        self.say(
            "The Dirichlet prior is proportional to the product below. By Bayes' theorem, "
            "the log of the posterior is a constant plus"
        )
        name = function(tex(unused_letter(self._letters, "J", "R")))(self._vector)
        prior = sp.Product(self._p[j] ** (self._prior[j] - 1), self._categories)
        return name, self.define(
            name, likelihood + sp.log(prior), log_of_product.then(expand_logs(lambda _: True)),
            unfold(likelihood, value, "the log-likelihood"),
        )  # fmt: skip

    def _maximise(self, name: sp.Expr, value: sp.Expr, best: sp.Indexed, letter: str, greek: str) -> sp.Expr:
        p, k, categories = self._p, self._k, self._categories
        j, multiplier = categories[0], unused_letter(self._letters, greek, r"\eta", positive=True)
        self.assume(f"{tex(multiplier)} > 0")
        self.say("The probabilities must add up to one, which a Lagrange multiplier $$ enforces:", multiplier)
        lagrangian = function(tex(unused_letter(self._letters, letter, "F")))(self._vector, multiplier)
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
        self.say("The objective is concave, so its maximum is where this is zero:")
        found = self.solve(derivative, substitute({derivative: slope}), clear_fractions, solve_for(p[k]))
        count = (found * multiplier).xreplace({k: j})
        row = sp.Sum(self._x[self._limits[0], j], categories)
        self.say("The probabilities add up to one, and $$. So the multiplier is", Equation(row, self._trials))
        by_rows = substitute(
            {sp.Sum(row.function, self._limits, categories): sp.Sum(self._trials, self._limits)}
        )
        level = self.define(
            multiplier,
            sp.Sum(count, categories),
            split_sums,
            by_rows.then(split_sums).because("add up each row"),
        )
        return self.define(best, found.xreplace({multiplier: level}))

    def _assess(self, hat: sp.Indexed) -> None:
        x, p, trials = self._x[self._limits[0], self._k], self._p[self._k], self._trials
        known = {x: trials * p, x**2: trials * p * (1 - p) + (trials * p) ** 2}
        law = rf"\mathrm{{Bern}}({tex(p)})" if trials == 1 else rf"\mathrm{{Bin}}({tex(trials)}, {tex(p)})"
        written, binomial = substitute({hat: self._estimate}, "the estimator"), moments(known.get)
        added = pull_constants.then(split_sums).then(simplify).because("add up")
        self.section("Bias and variance")
        self.say(rf"On its own, ${tex(x)} \sim {law}$. So the estimator is unbiased:")
        mean = self.work(Expectation(hat), written, linearity(self._x), binomial, added)
        variance = self.work(Variance(hat), written, independence(self._x), binomial, added)
        self.keep("bias_{}", [(p, mean - p)])
        self.keep("variance_{}", [(p, variance)])


def _family(name: t.Expr, **assumptions: bool) -> sp.IndexedBase:
    return sp.IndexedBase(symbol(to_latex(names.letter_of(name).but(font=""))).name, real=True, **assumptions)
