"""Whether the law at the estimates is one that the data could have come from."""

from __future__ import annotations

import numpy as np
import sympy as sp

from derivations.estimation.compiling import python_name
from derivations.estimation.data import Data, Point
from derivations.estimation.models.record import Distribution

_NUDGE = 2.0**-46
"""A few dozen roundings."""
_TINY = 1e-290


def check_sound(data: Data, law: Distribution, point: Point) -> None:
    """A count's law may collapse onto one value, as a Poisson law of rate 0 does. A density may not."""
    name, log_density = python_name(law.point), sp.log(law.density, evaluate=False)
    heights = data.value(log_density, point)
    if np.any(heights == -np.inf) or not data.is_within(data.sample, law.support, point):
        raise ValueError(f"these data are impossible under the model: no estimate allows for every {name}")
    if not law.support.integer:
        nudged = data.with_sample(data.sample * (1 - _NUDGE) + _TINY)
        is_spike = not np.abs(nudged.value(log_density, point) - heights).mean() < 1
    else:
        is_spike = not np.isfinite(heights).all()
    if is_spike:
        raise ValueError(
            f"the likelihood of these data has no finite maximum: the model fits {name} exactly, "
            "to within rounding, or its density is infinite there. To fit the rest, give the spread a value"
        )
