"""The numbers in an argument: everyday ones, special ones, and ones that strain floating point."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from derivations.context.problem import Domain

Array = NDArray[Any]
Regime = Literal["typical", "edge", "hard"]

_THEMES = ("scaled", "offset", "close", "mixed")
_SMALLEST, _LARGEST = -8, 9
_WORST_CONDITIONING = 7
_LARGEST_COUNT = 300


@dataclass(frozen=True)
class Scene:
    """What the arguments of one call share, since trouble often needs them to conspire."""

    regime: Regime
    decimals: int
    seed: tuple[int, ...]
    reach: float = 1.0
    """The share of the extreme exponents that is used: single precision has less room."""

    def shared(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def magnitude(self, rng: np.random.Generator, shape: tuple[int, ...] | None = None) -> Any:
        """Powers of ten. Those from 10 to 1000 are favoured, as that is where exp gives out."""
        exponents = rng.integers(_SMALLEST, _LARGEST + 1, shape) * self.reach
        return 10.0 ** np.round(np.where(rng.random(shape) < 0.25, rng.integers(1, 4, shape), exponents))


def draw(domain: Domain, shape: tuple[int, ...], scene: Scene, rng: np.random.Generator) -> Array:
    """An array within the domain. `rng` is the argument's own."""
    if domain.values:
        whole = all(value.denominator == 1 for value in domain.values)
        return np.asarray(rng.choice(np.array(domain.values, int if whole else float), shape))
    if domain.integer:
        return _integers(domain, shape, scene, rng)
    if domain.structure and len(shape) >= 2:
        members = [_structured(domain, shape[-1], scene, rng) for _ in range(math.prod(shape[:-2]))]
        return np.reshape(members, shape)
    values = _reals(domain, shape, scene, rng)
    return _with_ties(values, domain, scene, rng) if scene.regime == "edge" else values


def within(values: Array, domain: Domain) -> bool:
    low, high = domain.low, domain.high
    above = low is None or np.all(values > float(low) if domain.low_open else values >= float(low))
    below = high is None or np.all(values < float(high) if domain.high_open else values <= float(high))
    return bool(above and below and np.all(np.isfinite(values)))


def _integers(domain: Domain, shape: tuple[int, ...], scene: Scene, rng: np.random.Generator) -> Array:
    low, high = whole_bounds(domain)
    width = {"typical": 10, "edge": 2, "hard": round(_LARGEST_COUNT ** rng.uniform(0.5, 1))}[scene.regime]
    if low is None:
        low = -width // 2 if high is None else high - width
    return np.asarray(
        rng.integers(low, low + width if high is None else min(high, low + width), shape, endpoint=True)
    )


def whole_bounds(domain: Domain) -> tuple[int | None, int | None]:
    """The least and the greatest integer of a domain."""
    low, high = domain.low, domain.high
    return (
        None if low is None else math.floor(low) + 1 if domain.low_open else math.ceil(low),
        None if high is None else math.ceil(high) - 1 if domain.high_open else math.floor(high),
    )


def _reals(domain: Domain, shape: tuple[int, ...], scene: Scene, rng: np.random.Generator) -> Array:
    low, high = domain.low, domain.high
    if low is not None and high is not None:
        return np.asarray(float(low) + float(high - low) * _fractions(shape, scene, rng))
    if low is None and high is None:
        values = _signed(shape, scene, rng)
        return _strained(values, scene, rng, follows=0.85) if scene.regime == "hard" else values
    gaps = np.maximum(np.round(np.exp(rng.uniform(-1.1, 1.1, shape)), scene.decimals), 0.1**scene.decimals)
    if scene.regime == "hard":
        gaps = np.abs(_strained(gaps, scene, rng, follows=0.85 if shape else 0.4))
    return np.asarray(float(low) + gaps if low is not None else float(high or 0) - gaps)


def _signed(shape: tuple[int, ...], scene: Scene, rng: np.random.Generator) -> Array:
    return np.asarray(np.round(rng.normal(0, 1.3, shape), scene.decimals) + 0.0)


def _fractions(shape: tuple[int, ...], scene: Scene, rng: np.random.Generator) -> Array:
    """Numbers between 0 and 1. Hard ones hug an end."""
    values = np.round(rng.uniform(0.06, 0.94, shape), scene.decimals + 1)
    if scene.regime != "hard" or rng.random() < 0.25:
        return np.asarray(values)
    extent = shape if rng.random() < 0.5 else None
    magnitude = scene.magnitude(rng, extent)
    values = values * np.minimum(magnitude, 1 / magnitude)
    return np.where(rng.random(extent) < 0.6, values, 1 - values)


def _strained(values: Array, scene: Scene, rng: np.random.Generator, follows: float) -> Array:
    """Follow the scene's theme with the given chance, or else stay plain or take a scale of one's own."""
    if rng.random() > follows:
        return values if rng.random() < 0.5 else np.asarray(values * scene.magnitude(rng))
    shared = scene.shared()
    theme, magnitude = _THEMES[shared.integers(len(_THEMES))], scene.magnitude(shared)
    large = max(magnitude, 1 / magnitude)
    if values.ndim == 2 and rng.random() < 0.4:
        return np.asarray(values[:, :1] + values / min(large, 10 ** (_WORST_CONDITIONING * scene.reach / 2)))
    if theme == "offset":
        return np.asarray(values + shared.choice([-1, 1]) * large)
    if theme == "close":
        return np.asarray(_signed(values.shape, scene, shared) + values / large)
    return np.asarray(values * (scene.magnitude(rng, values.shape) if theme == "mixed" else magnitude))


def _with_ties(values: Array, domain: Domain, scene: Scene, rng: np.random.Generator) -> Array:
    """Put in zeros, the ends of the range, and values that recur within and between the arguments."""
    common = np.round(scene.shared().uniform(0.06, 0.94), scene.decimals + 1)
    ends = [float(end) for end in (domain.low, domain.high) if end is not None]
    special = [
        x for x in (0.0, common, common, -common, values.flat[0], *ends) if within(np.array(x), domain)
    ]
    pool = rng.choice(special or [values.flat[0]], rng.integers(1, 3))
    return np.where(
        rng.random(values.shape) < rng.choice([0.4, 0.7, 1]), rng.choice(pool, values.shape), values
    )


def _structured(domain: Domain, size: int, scene: Scene, rng: np.random.Generator) -> Array:
    entrywise = replace(domain, structure="")
    if domain.structure == "diagonal":
        return np.diag(draw(entrywise, (size,), scene, rng))
    if domain.structure == "symmetric":
        matrix = draw(entrywise, (size, size), scene, rng)
    elif scene.regime == "hard":
        rotation = np.linalg.qr(rng.normal(size=(size, size))).Q
        spectrum = np.logspace(0, -rng.uniform(0, _WORST_CONDITIONING * scene.reach) * rng.integers(2), size)
        matrix = (rotation * spectrum) @ rotation.T * scene.magnitude(rng)
    else:
        singular = domain.structure == "positive-semidefinite" and scene.regime == "edge"
        root = _signed((size, max(1, size - singular)), scene, rng)
        if singular:
            return np.asarray(np.round(root) @ np.round(root).T)
        matrix = np.round(root @ root.T / size + np.eye(size), scene.decimals + 1)
    return np.asarray(np.triu(matrix) + np.triu(matrix, 1).T)
