"""An estimator's bias and variance, where it is linear in the sums or a power of a gamma variable."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp

from derivations.estimation.derivation import Derivation
from derivations.estimation.inference.likelihood import listed
from derivations.estimation.inference.moments import GammaStatistic, Moments
from derivations.estimation.inference.stationary import Solution
from derivations.estimation.models.record import Model
from derivations.estimation.notation import Expectation, Variance
from derivations.estimation.printing import tex
from derivations.estimation.rule import Rule
from derivations.estimation.rules.algebra import reduced, simplify, substitute
from derivations.estimation.rules.equations import roots
from derivations.estimation.rules.expectation import (
    gamma_moments,
    independence,
    linearity,
    moments,
    variance_by_moments,
)
from derivations.estimation.rules.sums import centre, gather_sums, normal_form, pull_constants


class Accuracy(NamedTuple):
    bias: sp.Expr
    variance: sp.Expr


class Assessor:
    """Tries each way to an estimator's moments on a draft, and keeps the draft that arrives."""

    def __init__(self, model: Model, solution: Solution, known: Moments, information: sp.Expr | None) -> None:
        self.model, self.solution, self.known, self.information = model, solution, known, information

    def assess(self, page: Derivation, parameter: sp.Symbol) -> Accuracy | None:
        ways: list[Callable[[Derivation, sp.Symbol], Accuracy | None]] = [
            self._joint,
            self._linear,
            self._gamma,
        ]
        for way in ways:
            draft = Derivation("")
            if (found := way(draft, parameter)) and not sp.Tuple(*found).has(Expectation, Variance):
                page.blocks += draft.blocks
                return found
        page.stop(
            "The estimator $$ is neither linear in the sums nor a power of a gamma variable, "
            "and we find no closed form for its bias or its variance.",
            self.solution.names[parameter],
        )
        return None

    def _linear(self, page: Derivation, parameter: sp.Symbol) -> Accuracy | None:
        model, name = self.model, self.solution.names[parameter]
        value = self.solution.resolved(parameter)
        if not _is_linear(value, model.sample):
            return None
        written = substitute(
            {name: reduced(value) if len(value.atoms(sp.Sum)) > 2 else value}, "the estimator"
        )
        tidy = Rule("normal_form", "add up, and simplify", normal_form)
        page.say(
            "The estimator $$ is linear in sums over the observations, so its mean follows term by term:",
            name,
        )
        bias = _bias(
            page,
            name,
            parameter,
            page.work(
                Expectation(name), written, linearity(model.sample), moments(self.known.expected), tidy
            ),
        )
        gathered = written.then(lambda variance: Variance(gather_sums(model.sample)(variance.args[0])))
        page.say("Its variance is")
        variance = page.work(
            Variance(name),
            gathered,
            independence(model.sample),
            moments(self.known.expected),
            tidy,
            centre(self.solution.means),
        )
        return Accuracy(bias, variance.xreplace(self.solution.averages(model)))

    def _joint(self, page: Derivation, parameter: sp.Symbol) -> Accuracy | None:
        """Where the score is the information times the estimators' error, its moments give theirs."""
        block = self.solution.jointly
        if parameter not in block or self.information is None or not self._is_gaussian_mean(block):
            return None
        places = [self.model.parameters.index(p) for p in block]
        others = [place for place in places if place != self.model.parameters.index(parameter)]
        minor, whole = (sp.Determinant(self.information.extract(rows, rows)) for rows in (others, places))
        if parameter == block[0]:
            names = listed(self.solution.names[p] for p in block)
            page.say(
                f"The derivatives by {listed(block)} are their block of the "
                f"information, times the errors of {names}. "
                "The score has mean zero, and its covariance is the information. "
                "So these estimators are unbiased, "
                "and their covariance is the inverse of that block."
            )
        return Accuracy(sp.S.Zero, minor / whole)

    def _is_gaussian_mean(self, parameters: tuple[sp.Symbol, ...]) -> bool:
        """Whether the log-density is quadratic in these parameters, with a curvature that is not random."""
        second = [self.known.log_density.diff(p, q) for p in parameters for q in parameters]
        return not any(reduced(value).has(self.model.sample, *parameters) for value in second)

    def _gamma(self, page: Derivation, parameter: sp.Symbol) -> Accuracy | None:
        model, names = self.model, self.solution.names
        statistic = self.known.gamma_statistic(parameter)
        if statistic is None or (shape := self._total_shape(statistic, parameter)) is None:
            return None
        total, name = model.unused("S", "T", "U", positive=True), names[parameter]
        definition = pull_constants(sp.Sum(statistic.term, model.limits))
        found = roots(statistic.rate * total - model.size * statistic.shape, parameter)
        value = sp.expand_power_base(found[0]).expand(deep=False) if len(found) == 1 else sp.S.Zero
        _, order = value.as_independent(total, as_Add=True)[1].as_coeff_exponent(total)
        if order == 0:
            return None
        page.say("The estimator $$ depends on the data through one sum:", name)
        page.define(total, definition.xreplace(names))
        page.define(name, value)
        _state_law(page, model, statistic, total, shape)
        written, by_law = (
            substitute({name: value}, "the estimator"),
            gamma_moments(total, shape, statistic.rate),
        )
        _require(page, model, shape, order, "mean")
        bias = _bias(
            page, name, parameter, page.work(Expectation(name), written, linearity(total), by_law, simplify)
        )
        _require(page, model, shape, 2 * order, "variance")
        return Accuracy(
            bias, page.work(Variance(name), written, variance_by_moments(total), by_law, simplify)
        )

    def _total_shape(self, statistic: GammaStatistic, parameter: sp.Symbol) -> sp.Expr | None:
        """By Cochran's theorem, each fitted parameter of a Gaussian's mean costs one degree of freedom."""
        fitted = tuple(p for p in self.model.parameters if statistic.term.has(p))
        if statistic.rate.has(*(p for p in self.model.parameters if p != parameter)):
            return None
        if fitted and not (statistic.shape == sp.S.Half and self._is_gaussian_mean(fitted)):
            return None
        return (self.model.size - len(fitted)) * statistic.shape


def _is_linear(value: sp.Expr, sample: sp.IndexedBase) -> bool:
    masks = {total: sp.Dummy() for total in value.atoms(sp.Sum) if total.has(sample)}
    if value.has(sp.Determinant) or any(
        inner.has(sample) for total in masks for inner in total.function.atoms(sp.Sum)
    ):
        return False
    masked = value.xreplace(masks)
    return not masked.has(sample) and not any(
        masked.diff(mask).has(*masks.values()) for mask in masks.values()
    )


def _bias(page: Derivation, name: sp.Symbol, parameter: sp.Symbol, mean: sp.Expr) -> sp.Expr:
    if reduced(mean - parameter) == 0:
        page.say("So it is unbiased.")
        return sp.S.Zero
    page.say("So its bias is")
    return page.work(
        Expectation(name) - parameter,
        substitute({Expectation(name): mean}).then(simplify).because("as above"),
    )


def _state_law(
    page: Derivation, model: Model, statistic: GammaStatistic, total: sp.Symbol, shape: sp.Expr
) -> None:
    page.say(
        "The parameter enters the density as the rate of a gamma law does, which makes $$ a gamma variable "
        "with shape $$ and rate $$. The shapes of independent terms add.",
        *statistic,
    )
    law = rf"${tex(total)} \sim \mathrm{{Gam}}({tex(shape)}, {tex(statistic.rate)})$"
    if fitted := sp.expand(model.size - shape / statistic.shape):
        enough = f"{tex(model.size)} > {fitted}"
        page.assume(enough)
        page.say(
            "By Cochran's theorem, each fitted parameter of the mean takes one "
            f"term away. So for ${enough}$, {law}."
        )
    else:
        page.say(f"So {law}.")


def _require(page: Derivation, model: Model, shape: sp.Expr, order: sp.Expr, what: str) -> None:
    """A negative moment of a gamma law is finite only if the shape makes up for it."""
    if order.is_positive:
        page.say(f"The estimator's {what} is")
        return
    slope = shape.diff(model.size)
    left, right = (
        (model.size, sp.floor(sp.expand(model.size - (shape + order) / slope)))
        if slope.is_number and order.is_number
        else (shape, -order)
    )
    page.assume(f"{tex(left)} > {tex(right)}")
    page.say(f"The estimator's {what} is finite if ${tex(left)} > {tex(right)}$, and is then")
