"""Special functions, by the formula's conventions where SciPy's differ."""

from __future__ import annotations

import math
from functools import cache
from importlib import import_module
from types import ModuleType

import numpy as np

from derivations.kernels.runtime.blockwise import Values


@cache
def scipy_special() -> ModuleType:
    """It takes a fifth of a second to import, and most kernels have no need of it."""
    return import_module("scipy.special")


def _reflected(n: Values, k: Values) -> tuple[Values, Values]:
    """Where n is a negative integer, and the upper argument that gives the same size of coefficient."""
    negative = (n < 0) & (n == np.floor(n))
    return negative, np.where(negative, k - n - 1, n)


def binomial(n: Values, k: Values) -> Values:
    negative, upper = _reflected(n, k)
    value = scipy_special().binom(upper, k) * np.where(negative & (np.mod(k, 2) == 1), -1.0, 1.0)
    return np.where((n == np.floor(n)) & (k == np.floor(k)), np.where(k < 0, 0.0, np.rint(value)), value)


def log_binomial(n: Values, k: Values) -> Values:
    """The log of the coefficient's size."""
    _, upper = _reflected(n, k)
    return -np.log(np.abs(upper + 1)) - scipy_special().betaln(upper - k + 1, k + 1)


def double_factorial(n: Values) -> Values:
    half = np.divide(n, 2)
    value = np.exp2(half) * scipy_special().gamma(half + 1)
    return np.rint(value * np.where(np.mod(n, 2) == 1, math.sqrt(2 / math.pi), 1.0))


def log_erfc(x: Values) -> Values:
    return math.log(2) + scipy_special().log_ndtr(-math.sqrt(2) * x)


def lower_gamma(s: Values, x: Values) -> Values:
    return scipy_special().gammainc(s, x) * scipy_special().gamma(s)


def polygamma(order: Values, x: Values) -> Values:
    return scipy_special().polygamma(order, x)
