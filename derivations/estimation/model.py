"""From a user's model to its estimators, by the same rules as the textbook's pages."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from derivations.estimation.derivation import Derivation
from derivations.estimation.inference.accuracy import Assessor
from derivations.estimation.inference.information import fisher_information
from derivations.estimation.inference.likelihood import Objective, log_likelihood, log_posterior
from derivations.estimation.inference.maximum import Maximum, maximise, scores
from derivations.estimation.inference.moments import Moments
from derivations.estimation.models.reading import model_of
from derivations.estimation.models.record import Model
from derivations.estimation.models.statements import read_written
from derivations.estimation.models.trials import Trials
from derivations.estimation.notation import accented, labelled
from derivations.estimation.vectors.categories import CategoryEstimation
from derivations.estimation.vectors.counts import counts_categories, read_counts
from derivations.estimation.vectors.estimation import VectorEstimation
from derivations.estimation.vectors.gaussian import is_of_a_vector, read_gaussian
from derivations.estimation.vectors.regression import has_predictor, read_regression

if TYPE_CHECKING:
    import sympy as sp
    from numpy.typing import ArrayLike

AnyEstimation: TypeAlias = "Estimation | VectorEstimation | CategoryEstimation"


def derive_model(
    model: str,
    given: Iterable[str] = (),
    estimate: Iterable[str] = (),
    prior: str | Sequence[str] | None = None,
) -> AnyEstimation:
    """Derive the estimators of the parameters named in `estimate`, or of them all."""
    priors = [prior] if isinstance(prior, str) else list(prior or ())
    written = read_written(model, list(given), priors)
    wanted = [name.strip() for text in estimate for name in text.split(",")]
    if counts_categories(written):
        return CategoryEstimation(read_counts(written, wanted))
    if is_of_a_vector(written.model):
        return VectorEstimation(read_gaussian(written, wanted))
    if has_predictor(written):
        return VectorEstimation(read_regression(written, wanted))
    return Estimation(model_of(written, wanted))


class Estimation(Derivation):
    """The derivation of a model's estimators. What it could not derive is in `stops`, not in `results`."""

    def __init__(self, model: Model) -> None:
        subject = f"the {model.law.name} law" if model.law.name else "a given density"
        super().__init__(f"Estimation for {subject}")
        self.model = model
        likelihood = self._maximise_likelihood(model.without_priors())
        if model.priors:
            self._maximise_posterior(likelihood)
        self._maxima = {model.parameters: self._maximum}

    def fit(self, **data: ArrayLike) -> dict[str, float]:
        """The estimates by name, the MAP ones if there is a prior. Pass the data and each known symbol."""
        from derivations.estimation.fitting import Fit

        return Fit(self, self.model, self._maximum_over, data).estimates()

    def _maximum_over(self, free: tuple[sp.Symbol, ...]) -> Maximum:
        """With the other parameters taken as known. The working is no part of this page."""
        if free not in self._maxima:
            model, whole = replace(self.model, parameters=free), self._maximum
            slopes = {p: whole.scores[p] for p in free if p in whole.scores}
            names = {p: whole.solution.names[p] for p in free}
            self._maxima[free] = maximise(
                Derivation(""), model, Trials(model), whole.objective, slopes, names
            )
        return self._maxima[free]

    def _maximise_likelihood(self, model: Model) -> Objective:
        trials = Trials(model)
        likelihood = log_likelihood(self, model, trials)
        self.section("The score")
        slopes = scores(self, model, likelihood)
        self.section("Maximum likelihood")
        names = {parameter: accented(parameter, "hat") for parameter in model.parameters}
        self._maximum = maximise(self, model, trials, likelihood, slopes, names)
        self.results["log_likelihood"] = likelihood.value
        self.keep("score_{}", slopes.items())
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
        self.keep("bias_{}", ((p, accuracy.bias) for p, accuracy in found.items()))
        self.keep("variance_{}", ((p, accuracy.variance) for p, accuracy in found.items()))

    def _keep_estimates(self, pattern: str) -> None:
        solution = self._maximum.solution
        values = ((p, solution.resolved(p, stably=True)) for p in self.model.parameters)
        self.keep(pattern, ((p, value) for p, value in values if not value.has(*solution.unsolved)))
