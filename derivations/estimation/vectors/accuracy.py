"""The information, the bias and the variance of a vector model's estimators."""

from __future__ import annotations

import sympy as sp

from derivations.estimation.derivation import Derivation
from derivations.estimation.inference.likelihood import listed
from derivations.estimation.notation import (
    Covariance,
    Expectation,
    Variance,
)
from derivations.estimation.printing import tex
from derivations.estimation.rules.algebra import (
    substitute,
)
from derivations.estimation.vectors.record import Peak, Spread, VectorModel


def assess(page: Derivation, model: VectorModel, peak: Peak) -> None:
    vector, information = model.vector, None
    if vector is not None and peak.hessian is not None:
        page.section("The Fisher information")
        information = _information(page, model, vector, peak.hessian)
    page.section("Bias and variance")
    done = []
    if vector in peak.formulas and information is not None:
        _assess_vector(page, peak, vector, information)
        done.append(vector)
    if model.spread and peak.is_solved:
        _assess_spread(page, peak, model.spread, model.limits[2])
        done.append(model.spread.parameter)
    if rest := [peak.names[parameter] for parameter in model.parameters if parameter not in done]:
        page.stop(f"We find no closed form for the bias or the variance of {listed(rest)}.")


def _information(
    page: Derivation, model: VectorModel, vector: sp.MatrixSymbol, hessian: sp.MatrixExpr
) -> sp.MatrixExpr | None:
    if hessian.has(model.law.point):
        page.stop("It is the expected curvature of the log-likelihood, for which we find no closed form.")
        return None
    page.say("The curvature in $$ is not random, so the information about it is its negative:", vector)
    information = page.define(_information_matrix(vector), -hessian)
    page.keep("fisher_information_{}", [(vector, information)])
    return information


def _assess_vector(page: Derivation, peak: Peak, vector: sp.MatrixSymbol, information: sp.MatrixExpr) -> None:
    name, inverse = peak.names[vector], _information_matrix(vector).I
    page.say("The score is linear in $$, so the estimator's error is a multiple of it:", vector)
    page.define(name, vector + sp.MatMul(inverse, peak.scores[vector]))
    page.say("The score has mean zero, and its covariance is the information. So the estimator is unbiased:")
    page.define(Expectation(name), vector)
    covariance = page.define(Covariance(name), inverse, substitute({inverse: information.I}, "as above"))
    page.keep("bias_{}", [(vector, sp.ZeroMatrix(*vector.shape))])
    page.keep("variance_{}", [(vector, covariance)])


def _assess_spread(page: Derivation, peak: Peak, spread: Spread, size: sp.Expr) -> None:
    parameter, width, spent = spread
    name, share, terms = peak.names[parameter], (size - spent) / size, size * width
    lost = (
        f"By Cochran's theorem, fitting the mean takes ${tex(spent * width)}$ of them away. " if spent else ""
    )
    page.say(f"The estimator $$ averages $$ squares of Gaussian errors. {lost}So", name, terms)
    page.define(Expectation(name), share * parameter)
    page.keep("bias_{}", [(parameter, -spent / size * parameter)])
    if not parameter.is_Matrix:
        page.keep("variance_{}", [(parameter, page.define(Variance(name), 2 * share * parameter**2 / terms))])


def _information_matrix(vector: sp.MatrixSymbol) -> sp.MatrixSymbol:
    return sp.MatrixSymbol(r"\mathbf{F}", vector.rows, vector.rows)
