"""A model's estimates for given data: by the derived formulas, and numerically where there are none."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import islice, product
from typing import Any, TypeAlias

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from derivations.estimation.compiling import python_name
from derivations.estimation.derivation import Derivation
from derivations.estimation.inference.maximum import Maximum
from derivations.estimation.models.record import Model, Range
from derivations.estimation.printing import tex

_Point: TypeAlias = dict[sp.Symbol, float]
_Vector: TypeAlias = NDArray[np.float64]


class Fit:
    def __init__(
        self, page: Derivation, model: Model, maximum: Maximum, data: Mapping[str, ArrayLike]
    ) -> None:
        self._page, self._model, self._maximum = page, model, maximum
        self._unsolved, self._formulas = maximum.solution.unsolved, maximum.solution.in_order()
        self._known = {
            python_name(name): name
            for name in (model.law.point, *model.ranges)
            if name not in model.parameters
        }
        if set(data) != set(self._known):
            raise ValueError(f"fit takes {', '.join(self._known)}, but got {', '.join(data) or 'nothing'}")
        self._data: dict[str, Any] = {
            key: _array(key, data[key], self._known[key].is_Indexed) for key in self._known
        }
        self._sample = self._data[python_name(model.law.point)]
        self._check_data()
        self._data[python_name(model.size)] = len(self._sample)

    def estimates(self) -> dict[str, float]:
        model = self._model
        if stuck := [p for p in self._unsolved if p not in self._maximum.searchable]:
            raise ValueError(f"there is no estimator of {tex(stuck[0])} to fit: the derivation says why")
        with np.errstate(all="ignore"):
            point = self._completed(self._search() if self._unsolved else {})
        for parameter in model.parameters:
            if not math.isfinite(point[parameter]):
                raise ValueError(
                    f"the likelihood of these data has no maximum at a finite {python_name(parameter)}"
                )
            if not all(self._within(point[parameter], span, point) for span in model.spans(parameter)):
                raise ValueError(
                    "for these data the maximum lies on the boundary of the "
                    f"range of {python_name(parameter)}"
                )
        return {python_name(parameter): point[parameter] for parameter in model.parameters}

    def _check_data(self) -> None:
        for key, name in self._known.items():
            if name.is_Indexed and len(self._data[key]) != len(self._sample):
                raise ValueError(
                    f"{key} has {len(self._data[key])} values, for {len(self._sample)} observations"
                )
        for key, name in self._known.items():
            span = self._model.law.support if name == self._model.law.point else self._model.ranges[name]
            if not self._within(self._data[key], span, {}):
                raise ValueError(f"{key} must have {' and '.join(span.facts(name))}")

    def _within(self, values: ArrayLike, span: Range, point: _Point) -> bool:
        """An end that waits on an estimate is no obstacle."""
        waiting = [p for p in self._model.parameters if p not in point]
        low, high = (
            default if end.has(*waiting) else float(end) if end.is_number else self._value(end, point)
            for end, default in ((span.low, -math.inf), (span.high, math.inf))
        )
        values = np.asarray(values)
        return bool(np.all((low <= values) & (values <= high) & ((values % 1 == 0) | (not span.integer))))

    def _value(self, expression: sp.Expr, point: _Point) -> Any:
        kernel = self._page.kernel(expression)
        values = self._data | {python_name(parameter): value for parameter, value in point.items()}
        return kernel(**{name: values[name] for name in kernel.parameters})

    def _completed(self, point: _Point) -> _Point:
        """Add the estimates that have formulas, each once those that it needs are there."""
        point = dict(point)
        for parameter, formula in self._formulas:
            try:
                point[parameter] = float(self._value(formula, point))
            except ZeroDivisionError:
                point[parameter] = math.nan
        return point

    def _at(self, place: _Vector) -> _Point:
        """The search runs over the whole line, which is mapped onto each range."""
        spans = [self._model.spans(p)[-1] for p in self._unsolved]
        return self._completed(
            {p: _onto(span, u) for p, span, u in zip(self._unsolved, spans, place, strict=True)}
        )

    def _cost(self, place: _Vector) -> float:
        cost = -float(self._value(self._maximum.objective.value, self._at(place)))
        return cost if math.isfinite(cost) else math.inf

    def _slopes(self, place: _Vector) -> list[float]:
        point = self._at(place)
        return [float(self._value(self._maximum.scores[p], point)) for p in self._unsolved]

    def _search(self) -> _Point:
        """Climb from the best of a few guesses. Then solve for a zero score, which gives twice the digits."""
        from scipy import optimize

        guesses = (0.0, float(np.median(self._sample)), 1.0, -1.0, math.log(np.std(self._sample) or 1))
        start = min(map(np.array, islice(product(guesses, repeat=len(self._unsolved)), 625)), key=self._cost)
        simplex = start + np.vstack([0 * start, np.eye(len(start)) / 2])
        climbed = optimize.minimize(
            self._cost,
            start,
            method="Nelder-Mead",
            options={
                "xatol": 1e-9,
                "fatol": math.inf,
                "maxiter": 2000 * len(start),
                "initial_simplex": simplex,
            },
        )
        if any(self._maximum.scores[p].has(sp.sign) for p in self._unsolved):
            return self._at(
                start if math.isclose(self._cost(start), climbed.fun, rel_tol=1e-13) else climbed.x
            )
        polished = optimize.root(self._slopes, climbed.x, tol=1e-13).x
        if not (np.allclose(polished, climbed.x, rtol=1e-3, atol=1e-3) and self._is_peak(polished)):
            names = ", ".join(map(python_name, self._unsolved))
            raise ValueError(
                f"the search found no maximum in {names}: for these data it may lie on a boundary"
            )
        return self._at(polished)

    def _is_peak(self, place: _Vector) -> bool:
        """A search that runs off towards a supremum ends on a plateau."""
        cost = self._cost(place)
        steps = [sign * step for step in np.diag(0.05 * (1 + np.abs(place))) for sign in (1, -1)]
        rises = [self._cost(place + step) - cost for step in (*steps, 0.05 * place + 0.01)]
        return all(rise > 1e-11 * (1 + abs(cost)) for rise in rises)


def _onto(span: Range, place: float) -> float:
    low, high = (
        float(end) if end.is_number else sign * math.inf for end, sign in ((span.low, -1), (span.high, 1))
    )
    if math.isfinite(high - low):
        return low + (high - low) * float(1 / (1 + np.exp(-place)))
    if math.isfinite(low):
        return low + float(np.exp(place))
    return high - float(np.exp(place)) if math.isfinite(high) else float(place)


def _array(name: str, values: ArrayLike, is_sample: bool) -> Any:
    wanted = "a list of finite numbers, at least one" if is_sample else "one finite number"
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be {wanted}") from None
    if array.ndim != is_sample or not array.size or not np.isfinite(array).all():
        raise ValueError(f"{name} must be {wanted}")
    return array if is_sample else float(array)
