"""From a model with a vector of parameters to its estimators."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import sympy as sp

from derivations.estimation.compiling import space_of
from derivations.estimation.derivation import Derivation
from derivations.estimation.inference.likelihood import Objective, described, listed
from derivations.estimation.notation import (
    BAR,
    Inner,
    Partial,
    Symmetric,
    accented,
    function,
    labelled,
)
from derivations.estimation.printing import tex
from derivations.estimation.rule import Rule, each
from derivations.estimation.rules import vectors
from derivations.estimation.rules.algebra import (
    expand_logs,
    log_of_product,
    substitute,
    unfold,
)
from derivations.estimation.rules.calculus import differentiate
from derivations.estimation.rules.equations import clear_fractions, on_each_side, roots, solve_for
from derivations.estimation.rules.matrices import factors_of, terms_of
from derivations.estimation.rules.sums import open_sums, pull_constants, split_sums
from derivations.estimation.vectors.accuracy import assess
from derivations.estimation.vectors.record import Peak, VectorModel, unused_letter

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class VectorEstimation(Derivation):
    def __init__(self, model: VectorModel) -> None:
        super().__init__(
            f"Estimation for the {model.law.name} law" if model.law.name else "Estimation for a given density"
        )
        self.model = model
        likelihood = self._log_likelihood()
        self.section("The score")
        self._peak = self._differentiate(likelihood, lambda parameter: accented(parameter, "hat"))
        self.section("Maximum likelihood")
        self._maximise()
        self.results["log_likelihood"] = likelihood.value
        self.keep("score_{}", self._peak.scores.items())
        self.keep("{}_hat", self._peak.resolved())
        assess(self, model, self._peak)
        if model.prior:
            posterior = self._log_posterior(likelihood)
            self.section("The MAP estimate")
            self._peak = self._differentiate(posterior, lambda parameter: labelled(parameter, "MAP"))
            self._maximise()
            self.results["log_posterior"] = posterior.value
            self.keep("{}_MAP", self._peak.resolved())

    def fit(self, **data: ArrayLike) -> dict[str, Any]:
        """The estimates by name, the MAP ones if there is a prior. Each observation is a row."""
        from derivations.estimation.vectors.fitting import VectorFit

        return VectorFit(self, self.model, self._peak, data).estimates()

    def _function(self, *letters: str) -> type[sp.Function]:
        return function(tex(unused_letter(self.model.letters, *letters)))

    def _state_ranges(self, names: Iterable[sp.Expr]) -> str:
        facts = [fact for name in names for fact in _facts(name, self.model)]
        self.assume(*facts)
        return f"Here {listed(facts)}. " if facts else ""

    def _log_likelihood(self) -> Objective:
        model, law = self.model, self.model.law
        own = [name for name in model.ranges if law.density.has(name)]
        call = self._function("p", "f")(
            law.point, BAR, *(n for n in own if n.has(model.limits[0])), *model.parameters
        )
        ranges = self._state_ranges([law.point, *own])
        self.assume(*([rf"{tex(law.point)} \sim {law.latex}"] if law.name else []))
        self.section("The model")
        self.say(f"Each of $$ independent observations {described(law)}", model.limits[2])
        self.define(call, law.density)
        known = [name for name in own if name not in model.parameters]
        taken = f", and take {listed(known)} as known." if known else "."
        self.say(f"{ranges}We estimate {listed(model.parameters)}{taken} {model.remark}".rstrip())
        self.section("The log-likelihood")
        self.say("The observations are independent, so their densities multiply:")
        name = self._function(r"\ell", "L")(*model.parameters)
        value = self.define(
            name,
            sp.log(sp.Product(call, model.limits)),
            log_of_product,
            substitute({call: law.density}, "the density"),
            expand_logs(model.positive),
            Rule("split_sums", split_sums.reason, each(sp.Sum, _split_off_constants)),
        )
        return Objective(name, value)

    def _log_posterior(self, likelihood: Objective) -> Objective:
        model, prior = self.model, self.model.prior
        assert prior is not None
        self.section("The posterior")
        ranges = self._state_ranges(name for name in model.ranges if not model.law.density.has(name))
        self.say(f"A priori, $$ {described(prior)}", prior.point)
        call = self._function("p", "f")(prior.point)
        self.define(call, prior.density)
        flat = f"The prior on {listed(model.others)} is flat. " if model.others else ""
        self.say(f"{ranges}{flat}By Bayes' theorem, the log of the posterior is a constant plus")
        name = self._function("J", "Q")(*model.parameters)
        value = self.define(
            name,
            likelihood.name + sp.log(call),
            substitute({call: prior.density}, "the prior"),
            expand_logs(lambda _: True),
            unfold(*likelihood, "the log-likelihood"),
        )
        return Objective(name, value)

    def _differentiate(self, objective: Objective, rename: Callable[[sp.Expr], sp.Expr]) -> Peak:
        peak = Peak(objective, {parameter: rename(parameter) for parameter in self.model.parameters})
        for parameter in self.model.parameters:
            rule = vectors.by_covariance if isinstance(parameter, Symmetric) else differentiate
            written = unfold(*objective).then(rule).then(vectors.pull_constants).because("differentiate")
            peak.scores[parameter] = self.work(Partial(objective.name, parameter), written)
        return peak

    def _maximise(self) -> None:
        peak, vector = self._peak, self.model.vector
        if vector is not None:
            peak.hessian = vectors.jacobian(peak.scores[vector], vector)
            self._solve_vector(vector, peak.hessian)
        for parameter in self.model.others if vector is None or peak.formulas else ():
            (self._solve_covariance if parameter.is_Matrix else self._solve_scalar)(parameter)
        if unsolved := [parameter for parameter in peak.names if parameter not in peak.formulas]:
            self.stop(
                f"We find no closed form for {listed(unsolved)}. Fitting solves for a zero score numerically."
            )
        if vector is not None:
            self.say("The matrix of second derivatives by $$ is", vector)
            self.define(Partial(peak.objective.name, vector, vector), peak.hessian)
        if vector in peak.formulas:
            self.say(
                "Where that can be inverted it is negative definite, so $$ is the maximum.",
                peak.names[vector],
            )

    def _solve_vector(self, vector: sp.MatrixSymbol, hessian: sp.MatrixExpr) -> None:
        """A constant curvature makes the equation linear."""
        if hessian.has(vector):
            return
        peak, draft = self._peak, Derivation("")
        derivative = Partial(peak.objective.name, vector)
        opened = vectors.open_sums(vector)
        value = draft.solve(
            derivative,
            substitute({derivative: peak.scores[vector]}),
            vectors.cancel_factors,
            on_each_side(opened),
            vectors.solve_linear(vector, peak.names[vector]),
        )
        if coupled := [parameter for parameter in self.model.others if value.has(parameter)]:
            self.say(
                f"The equation for $$ is linear: it has a closed form if we know {listed(coupled)}.",
                vector,
            )
            return
        self.say("Set the gradient by $$ to zero:", vector)
        self.blocks += draft.blocks
        peak.formulas[vector] = value

    def _solve_covariance(self, matrix: sp.MatrixSymbol) -> None:
        peak = self._peak
        _, (_, bracket, _) = factors_of(peak.scores[matrix])
        (own,) = (term for term in terms_of(bracket) if term.has(matrix))
        peak.formulas[matrix] = (own - bracket) / factors_of(own)[0]
        self.say("The gradient by $$ is zero where its middle factor is, at", matrix)
        self.define(peak.names[matrix], peak.formulas[matrix].xreplace(peak.names))

    def _solve_scalar(self, parameter: sp.Symbol) -> None:
        peak = self._peak
        derivative = Partial(peak.objective.name, parameter)
        found = roots(open_sums(parameter)(peak.scores[parameter]), parameter)
        if len(found) != 1 or found[0].has(*(p for p in self.model.others if p not in peak.formulas)):
            return
        self.say("Set the derivative by $$ to zero:", parameter)
        self.solve(
            derivative,
            substitute({derivative: peak.scores[parameter]}),
            clear_fractions,
            on_each_side(open_sums(parameter)),
            solve_for(parameter).then(substitute(peak.names)),
        )
        peak.formulas[parameter] = found[0]


def _split_off_constants(total: sp.Sum) -> sp.Expr:
    """The terms that hold a product of vectors stay in one sum, which then has one gradient."""
    rest, varying = total.function.as_independent(Inner, as_Add=True)
    return pull_constants(sp.Sum(varying, *total.limits)) + split_sums(sp.Sum(rest, *total.limits))


def _facts(name: sp.Expr, model: VectorModel) -> list[str]:
    if isinstance(name, Symmetric):
        return [rf"{tex(name)} \succ 0"]
    if name.is_Matrix:
        return [space_of(name)]
    return model.ranges.get(name, model.law.support).facts(name)
