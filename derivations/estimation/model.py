"""From a user's model to its estimators, by the same rules as the textbook's pages."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import sympy as sp

from derivations.estimation.compiling import python_name
from derivations.estimation.derivation import Derivation
from derivations.estimation.inference.accuracy import Assessor
from derivations.estimation.inference.information import fisher_information
from derivations.estimation.inference.likelihood import Objective, log_likelihood, log_posterior
from derivations.estimation.inference.maximum import maximise, scores
from derivations.estimation.inference.moments import Moments
from derivations.estimation.models.reading import read_model
from derivations.estimation.models.record import Model
from derivations.estimation.models.trials import Trials
from derivations.estimation.notation import accented, labelled

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def derive_model(
    model: str,
    given: Iterable[str] = (),
    estimate: Iterable[str] = (),
    prior: str | Sequence[str] | None = None,
) -> Estimation:
    """Derive the estimators of the parameters named in `estimate`, or of them all."""
    priors = [prior] if isinstance(prior, str) else list(prior or ())
    return Estimation(read_model(model, list(given), list(estimate), priors))


class Estimation(Derivation):
    """The derivation of a model's estimators. What it could not derive is in `stops`, not in `results`."""

    def __init__(self, model: Model) -> None:
        subject = f"the {model.law.name} law" if model.law.name else "a given density"
        super().__init__(f"Estimation for {subject}")
        self.model = model
        likelihood = self._maximise_likelihood(model.without_priors())
        if model.priors:
            self._maximise_posterior(likelihood)

    def fit(self, **data: ArrayLike) -> dict[str, float]:
        """The estimates by name, the MAP ones if there is a prior. Pass the data and each known symbol."""
        from derivations.estimation.fitting import Fit

        return Fit(self, self.model, self._maximum, data).estimates()

    def _maximise_likelihood(self, model: Model) -> Objective:
        trials = Trials(model)
        likelihood = log_likelihood(self, model, trials)
        self.section("The score")
        slopes = scores(self, model, likelihood)
        self.section("Maximum likelihood")
        names = {parameter: accented(parameter, "hat") for parameter in model.parameters}
        self._maximum = maximise(self, model, trials, likelihood, slopes, names)
        self.results["log_likelihood"] = likelihood.value
        self._keep("score_{}", slopes.items())
        self._keep_estimates("{}_hat")
        self._assess(model, Moments(model, trials))
        return likelihood

    def _maximise_posterior(self, likelihood: Objective) -> None:
        trials = Trials(self.model)
        posterior = log_posterior(self, self.model, trials, likelihood)
        self.section("The MAP estimate")
        slopes = scores(self, self.model, posterior)
        names = {parameter: labelled(parameter, "MAP") for parameter in self.model.parameters}
        self._maximum = maximise(self, self.model, trials, posterior, slopes, names)
        self.results["log_posterior"] = posterior.value
        self._keep_estimates("{}_MAP")

    def _assess(self, model: Model, known: Moments) -> None:
        maximum = self._maximum
        information = fisher_information(self, model, maximum, known)
        if information is not None:
            self.results["fisher_information"] = information
        self.section("Bias and variance")
        if not maximum.interior:
            self.stop("They are derived only for estimators in closed form that always make the score zero.")
            return
        assessor = Assessor(model, maximum.solution, known, information)
        found = {p: accuracy for p in self.model.parameters if (accuracy := assessor.assess(self, p))}
        self._keep("bias_{}", ((p, accuracy.bias) for p, accuracy in found.items()))
        self._keep("variance_{}", ((p, accuracy.variance) for p, accuracy in found.items()))

    def _keep_estimates(self, pattern: str) -> None:
        solution = self._maximum.solution
        values = ((p, solution.resolved(p, stably=True)) for p in self.model.parameters)
        self._keep(pattern, ((p, value) for p, value in values if not value.has(*solution.unsolved)))

    def _keep(self, pattern: str, values: Iterable[tuple[sp.Symbol, sp.Expr]]) -> None:
        self.results |= {pattern.format(python_name(p).rstrip("_")): value for p, value in values}
