"""Polynomial curve fitting (PRML 1.1 to 1.4 and 1.62 to 1.72). Weights come lowest power first.

Fits go through a QR factorisation: the normal equations would square the condition number.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval, polyvander

from numeric import Array


class Prediction(NamedTuple):
    mean: float
    variance: float


def residuals(x: Array, t: Array, w: Array) -> Array:
    return np.asarray(polyval(x, w) - t, dtype=np.float64)


def squared_error(x: Array, t: Array, w: Array) -> float:
    return math.fsum(np.square(residuals(x, t, w))) / 2


def squared_error_gradient(x: Array, t: Array, w: Array) -> Array:
    misses = residuals(x, t, w)
    return np.array([math.fsum(misses * x**power) for power in range(len(w))])


def log_likelihood(x: Array, t: Array, w: Array, beta: float) -> float:
    return len(x) * math.log(beta / math.tau) / 2 - beta * squared_error(x, t, w)


def fit(x: Array, t: Array, order: int, penalty: float = 0.0) -> Array:
    """The weights that minimise the squared error plus `penalty` times half their squared length."""
    q, r = _factorise(x, order, penalty)
    return np.asarray(np.linalg.solve(r, q[: len(x)].T @ t), dtype=np.float64)


def precision_estimate(x: Array, t: Array, w: Array) -> float:
    return len(x) / (2 * squared_error(x, t, w))


def map_objective(x: Array, t: Array, w: Array, alpha: float, beta: float) -> float:
    return beta * squared_error(x, t, w) + alpha * math.fsum(np.square(w)) / 2


def map_gradient(x: Array, t: Array, w: Array, alpha: float, beta: float) -> Array:
    return beta * squared_error_gradient(x, t, w) + alpha * w


def map_fit(x: Array, t: Array, order: int, alpha: float, beta: float) -> Array:
    return fit(x, t, order, alpha / beta)


def plug_in_prediction(x: Array, t: Array, order: int, at: float) -> Prediction:
    """The Gaussian about the least-squares curve, as wide as its residuals."""
    w = fit(x, t, order)
    return Prediction(float(polyval(at, w)), 1 / precision_estimate(x, t, w))


def bayesian_prediction(x: Array, t: Array, order: int, alpha: float, beta: float, at: float) -> Prediction:
    """The Gaussian about the MAP curve, widened by the doubt about the weights."""
    _, r = _factorise(x, order, alpha / beta)
    whitened = np.linalg.solve(r.T, at ** np.arange(order + 1))
    mean = polyval(at, map_fit(x, t, order, alpha, beta))
    return Prediction(float(mean), float(1 + whitened @ whitened) / beta)


def _factorise(x: Array, order: int, penalty: float) -> tuple[Array, Array]:
    """A penalty acts like one more observation of zero for each weight."""
    return np.linalg.qr(np.vstack([polyvander(x, order), math.sqrt(penalty) * np.eye(order + 1)]))
