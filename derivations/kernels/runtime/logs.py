"""Logarithms, which are most of the cost of a likelihood."""

from __future__ import annotations

import math

import numpy as np

from derivations.kernels.runtime.blockwise import MANY, SOME, Values, dot, total
from derivations.kernels.runtime.special import scipy_special

_GROUP = 16
_TAME = 2.0 ** (1000 // _GROUP)  # a group's product neither overflows nor underflows


def _is_many(x: Values) -> bool:
    return isinstance(x, np.ndarray) and x.size >= MANY


def _lies_between(low: float, x: Values, high: float) -> bool:
    return bool(x.flat[x.argmin()] > low and x.flat[x.argmax()] < high)


def log1p(x: Values) -> Values:
    """In bulk it is quicker, and as accurate, to use `log` and correct for the rounding of 1 + x."""
    if not (_is_many(x) and _lies_between(-1, x, np.inf)):
        return np.log1p(x)
    rounded = x + 1
    excess = rounded - 1
    excess -= x
    excess /= rounded
    np.log(rounded, out=rounded)
    rounded -= excess
    return rounded


def xlogy(weight: Values, x: Values) -> Values:
    """weight * log(x), but 0 where the weight is."""
    if (isinstance(x, float) and 0 < x < np.inf) or (_is_many(x) and _lies_between(0, x, np.inf)):
        return weight * np.log(x)
    return _zero_at_zero(weight, scipy_special().xlogy(weight, x))


def _zero_at_zero(weight: Values, value: Values) -> Values:
    """SciPy lets a NaN through, such as that of 0 ln(0/0) in a divergence."""
    return np.where(weight == 0, 0.0, value)[()] if np.isnan(value).any() else value


def xlog1py(weight: Values, x: Values) -> Values:
    if _is_many(x) and _lies_between(-1, x, np.inf):
        return weight * log1p(x)
    return _zero_at_zero(weight, scipy_special().xlog1py(weight, x))


def log_gamma(x: Values) -> Values:
    """Counts take few values, so theirs are looked up."""
    if _is_many(x) and x.flat[0].is_integer() and _lies_between(0, x, x.size // 4):
        counts = x.astype(np.intp)
        if (counts == x).all():
            return scipy_special().gammaln(np.arange(counts.max() + 1)).take(counts)
    return scipy_special().gammaln(x)


def sum_log(x: Values) -> Values:
    """One logarithm serves a group's product. The error is that of moving each x by half a rounding."""
    if len(x) < MANY or not _lies_between(1 / _TAME, x, _TAME):
        return total(np.log(x))
    grouped = len(x) - len(x) % _GROUP
    logs = total(np.log(np.multiply.reduce(x[:grouped].reshape(_GROUP, -1))))
    return logs if grouped == len(x) else logs + sum_log(x[grouped:])


def sum_log1p(x: Values) -> Values:
    """Rounding 1 + x does no harm if the total is large beside those roundings."""
    if len(x) >= MANY and abs(logs := sum_log(x + 1)) * _GROUP > len(x):
        return logs
    return total(log1p(x))


def _is_selection(weight: Values) -> bool:
    """Whether each weight is 0 or 1, as labels are."""
    return len(weight) >= MANY and weight[0] in (0, 1) and bool(((weight == 0) | (weight == 1)).all())


def _weighted_total(weight: Values, terms: Values) -> Values:
    """One look at the total is quicker than one at each term."""
    whole = total(terms)
    return total(_zero_at_zero(weight, terms)) if math.isnan(whole) else whole


def sum_xlogy(weight: Values, x: Values) -> Values:
    if len(x) < SOME or not _lies_between(0, x, np.inf):
        return _weighted_total(weight, scipy_special().xlogy(weight, x))
    if _is_selection(weight):
        chosen = weight * x
        chosen += 1 - weight
        return sum_log(chosen)
    return dot(weight, np.log(x))


def sum_xlog1py(weight: Values, x: Values) -> Values:
    if len(x) < SOME or not _lies_between(-1, x, np.inf):
        return _weighted_total(weight, scipy_special().xlog1py(weight, x))
    return sum_log1p(weight * x) if _is_selection(weight) else dot(weight, log1p(x))
