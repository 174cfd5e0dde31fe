"""From a user's model to its estimators, by the same rules as the textbook's pages."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import sympy as sp

from derivations.estimation.compiling import python_name
from derivations.estimation.derivation import Derivation
from derivations.estimation.inference.accuracy import Assessor
from derivations.estimation.inference.information import fisher_information
from derivations.estimation.inference.likelihood import log_likelihood, log_posterior
from derivations.estimation.inference.maximum import Maximum, maximise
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
        self.model, self._trials = model, Trials(model)
        likelihood = log_likelihood(self, model, self._trials)
        names = {parameter: accented(parameter, "hat") for parameter in model.parameters}
        self._maximum = maximise(
            self, model, self._trials, likelihood, names, ("The score", "Maximum likelihood")
        )
        self.results["log_likelihood"] = likelihood.value
        self._keep("score_{}", self._maximum.scores.items())
        self._keep_estimates("{}_hat")
        self._assess(self._maximum)
        if model.priors:
            posterior = log_posterior(self, model, self._trials, likelihood)
            names = {parameter: labelled(parameter, "MAP") for parameter in model.parameters}
            self._maximum = maximise(
                self, model, self._trials, posterior, names, ("Its slope", "The MAP estimate")
            )
            self.results["log_posterior"] = posterior.value
            self._keep_estimates("{}_MAP")

    def fit(self, **data: ArrayLike) -> dict[str, float]:
        """The estimates by name: with a prior, the MAP ones. Pass the data, and the value of each known symbol."""
        from derivations.estimation.fitting import Fit

        return Fit(self, self.model, self._maximum, data).estimates()

    def _assess(self, maximum: Maximum) -> None:
        known = Moments(self.model, self._trials)
        information = fisher_information(self, self.model, maximum, known)
        if information is not None:
            self.results["fisher_information"] = information
        self.section("Bias and variance")
        if not maximum.interior:
            self.stop("They are derived only for estimators in closed form that always make the score zero.")
            return
        assessor = Assessor(self.model, maximum.solution, known, information)
        found = {p: accuracy for p in self.model.parameters if (accuracy := assessor.assess(self, p))}
        self._keep("bias_{}", ((p, accuracy.bias) for p, accuracy in found.items()))
        self._keep("variance_{}", ((p, accuracy.variance) for p, accuracy in found.items()))

    def _keep_estimates(self, pattern: str) -> None:
        solution = self._maximum.solution
        values = ((p, solution.resolved(p, stably=True)) for p in self.model.parameters)
        self._keep(pattern, ((p, value) for p, value in values if not value.has(*solution.unsolved)))

    def _keep(self, pattern: str, values: Iterable[tuple[sp.Symbol, sp.Expr]]) -> None:
        self.results |= {pattern.format(python_name(p).rstrip("_")): value for p, value in values}
