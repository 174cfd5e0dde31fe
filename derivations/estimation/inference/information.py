"""The Fisher information of the whole sample."""

from __future__ import annotations

import sympy as sp

from derivations.estimation.derivation import Derivation
from derivations.estimation.inference.maximum import Maximum, symmetric
from derivations.estimation.inference.moments import Moments
from derivations.estimation.models.record import Model
from derivations.estimation.notation import Expectation
from derivations.estimation.rules.algebra import simplify, substitute
from derivations.estimation.rules.expectation import linearity, moments
from derivations.estimation.rules.sums import pull_constants, split_sums


def fisher_information(page: Derivation, model: Model, maximum: Maximum, known: Moments) -> sp.Expr | None:
    """A matrix, in the order of the parameters, or a scalar if there is only one."""
    page.section("The Fisher information")
    if not maximum.curvatures:
        page.stop(
            "The log-likelihood is not smooth in every parameter over a fixed "
            "support, so the usual theory does not apply."
        )
        return None
    draft = Derivation("")
    draft.say("It is the expected curvature of the log-likelihood:")
    written = substitute(maximum.curvatures, "as above")
    random = [
        written,
        linearity(model.sample),
        moments(known.expected),
        pull_constants.then(split_sums).because("add up"),
        simplify,
    ]
    fixed = [written.then(linearity(model.sample)).because("it is not random")]
    entries = {
        derivative: draft.work(-Expectation(derivative), *(random if value.has(model.sample) else fixed))
        for derivative, value in maximum.curvatures.items()
    }
    matrix = symmetric(entries)
    if matrix.has(Expectation):
        page.stop(
            "It is the expected curvature of the log-likelihood, and we find "
            "no closed form for that expectation."
        )
        return None
    page.blocks += draft.blocks
    if matrix.rows == 1:
        return matrix[0]
    page.say("As a matrix,")
    return page.define(sp.Symbol(r"\mathbf{F}"), matrix)
