"""A parameter that ends the support: the likelihood is often largest where that end meets the data."""

from __future__ import annotations

import sympy as sp

from derivations.estimation.derivation import Derivation
from derivations.estimation.models.record import Model
from derivations.estimation.models.trials import Trials
from derivations.estimation.notation import Largest, Smallest
from derivations.estimation.rules.algebra import reduced
from derivations.estimation.rules.equations import roots


def at_edge(
    page: Derivation, model: Model, trials: Trials, name: sp.Symbol, parameter: sp.Symbol, slope: sp.Expr
) -> sp.Expr | None:
    """The estimator, if the objective is monotone in the parameter and only the data hold it back."""
    # A prior can outweigh the data where the trials do not look, so then the sign has to be plain.
    sign = trials.sign(slope) if not model.priors or sp.sign(reduced(slope)).is_number else 0
    is_free = parameter not in model.restricted and len(model.spans(parameter)) == 1
    limit = _limit(model, trials, parameter, sign) if sign and is_free else None
    if limit is None:
        page.stop(
            "The support depends on $$, so the maximum may lie on a boundary, where no derivative is zero. "
            "These rules do not find it.",
            parameter,
        )
        return None
    page.say(
        f"The derivative by $$ is never zero: it is always {'positive' if sign > 0 else 'negative'}. "
        "But every observation must stay in the support, so the maximum lies on the boundary:",
        parameter,
    )
    return page.define(name, (Smallest if sign > 0 else Largest)(limit, model.limits))


def _limit(model: Model, trials: Trials, parameter: sp.Symbol, sign: int) -> sp.Expr | None:
    """How far the parameter can move in the direction of `sign` before one observation is left out."""
    law = model.law
    margins = [law.point - law.support.low, law.support.high - law.point]
    closing = [roots(m, parameter) for m in margins if trials.sign(m.diff(parameter)) == -sign]
    if any(len(found) != 1 or found[0].has(*model.parameters) for found in closing):
        return None
    match closing:
        case [[limit]]:
            return limit
        case [[one], [other]] if one == -other and sign < 0:
            return sp.Abs(one)
    return None
