"""A sample from one Gaussian (PRML 1.54 to 1.59)."""

import math

import numpy as np

from numeric import Array


def scatter(x: Array, centre: float) -> float:
    """Centred before squaring, so that a large offset costs no digits."""
    return math.fsum(np.square(x - centre))


def log_likelihood(x: Array, mean: float, variance: float) -> float:
    return -(scatter(x, mean) / variance + len(x) * math.log(math.tau * variance)) / 2


def gradient_by_mean(x: Array, mean: float, variance: float) -> float:
    return math.fsum(x - mean) / variance


def gradient_by_variance(x: Array, mean: float, variance: float) -> float:
    return (scatter(x, mean) / variance - len(x)) / (2 * variance)


def mean_estimate(x: Array) -> float:
    return math.fsum(x) / len(x)


def variance_estimate(x: Array) -> float:
    return scatter(x, mean_estimate(x)) / len(x)


def unbiased_variance_estimate(x: Array) -> float:
    return scatter(x, mean_estimate(x)) / (len(x) - 1)


def expected_variance_estimate(size: int, variance: float) -> float:
    """The true variance, less that of the sample mean."""
    return variance - variance / size
