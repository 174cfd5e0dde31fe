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
    entries = {derivative: -value for derivative, value in maximum.curvatures.items()}
    random = [derivative for derivative, value in entries.items() if value.has(model.sample)]
    if random:
        draft.say("It is the expected curvature of the log-likelihood, with the sign changed:")
        rules = (
            substitute(maximum.curvatures, "as above"),
            linearity(model.sample),
            moments(known.expected),
            pull_constants.then(split_sums).because("add up"),
            simplify,
        )
        entries |= {derivative: draft.work(-Expectation(derivative), *rules) for derivative in random}
    matrix = symmetric(entries)
    if matrix.has(Expectation):
        page.stop("It is the expected curvature of the log-likelihood, for which we find no closed form.")
        return None
    page.blocks += draft.blocks
    if not random:
        page.say("The curvature of the log-likelihood is not random, so the information is its negative:")
    elif len(entries) > 1:
        page.say(
            "As a matrix, with the entries that are not random,"
            if len(random) < len(entries)
            else "As a matrix,"
        )
    if len(entries) > 1:
        return page.define(sp.Symbol(r"\mathbf{F}"), matrix)
    return matrix[0] if random else page.define(model.unused("F", "G"), matrix[0])
