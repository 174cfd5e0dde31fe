"""A model's estimates for given data: by the derived formulas, and numerically where there are none."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from derivations.estimation.compiling import python_name
from derivations.estimation.data import Data, Point
from derivations.estimation.derivation import Derivation
from derivations.estimation.inference.maximum import Maximum
from derivations.estimation.models.record import Model
from derivations.estimation.printing import tex
from derivations.estimation.search import Search


class Fit:
    def __init__(
        self, page: Derivation, model: Model, maximum: Maximum, data: Mapping[str, ArrayLike]
    ) -> None:
        self._model, self._maximum = model, maximum
        self._unsolved, self._formulas = maximum.solution.unsolved, maximum.solution.in_order()
        ranges = {model.law.point: model.law.support, **model.ranges}
        self._data = Data(page, ranges, model.parameters, model.limits, data)

    def estimates(self) -> dict[str, float]:
        model = self._model
        if stuck := [p for p in self._unsolved if p not in self._maximum.searchable]:
            raise ValueError(f"there is no estimator of {tex(stuck[0])} to fit: the derivation says why")
        spans = {p: model.spans(p)[-1] for p in self._unsolved}
        objective, scores = self._maximum.objective.value, self._maximum.scores
        with np.errstate(all="ignore"):
            point = Search(self._data, objective, scores, spans, self._completed).maximum()
        for parameter in model.parameters:
            if not math.isfinite(point[parameter]):
                raise ValueError(
                    f"the likelihood of these data has no maximum at a finite {python_name(parameter)}"
                )
            if not all(
                self._data.is_within(point[parameter], span, point) for span in model.spans(parameter)
            ):
                raise ValueError(
                    "for these data the maximum lies on the boundary of the "
                    f"range of {python_name(parameter)}"
                )
        self._check_identified(point)
        return {python_name(parameter): point[parameter] for parameter in model.parameters}

    def _check_identified(self, point: Point) -> None:
        """Each parameter must move the observations' laws in its own way, or rounding picks its value."""
        model = self._model
        if model.law.family is None or model.priors or not model.covariates:
            return
        arguments = sp.Tuple(*(model.law.family.values[name] for name in model.law.family.parameters))

        def slope(argument: sp.Expr, parameter: sp.Symbol) -> ArrayLike:
            return np.broadcast_to(self._data.value(argument.diff(parameter), point), self._data.sample.shape)

        slopes = np.array(
            [np.hstack([slope(a, p) for a in arguments]) for p in model.parameters if arguments.has(p)]
        )
        if np.isfinite(slopes).all() and slopes.size:
            sizes = np.abs(slopes).max(axis=1, keepdims=True)
            if not sizes.all() or np.linalg.matrix_rank(slopes / sizes) < len(slopes):
                raise ValueError("these data have no single maximum: they may be too few, or collinear")

    def _completed(self, point: Point) -> Point:
        """Add the estimates that have formulas, each once those that it needs are there."""
        point = dict(point)
        for parameter, formula in self._formulas:
            try:
                point[parameter] = float(self._data.value(formula, point))
            except ZeroDivisionError:
                point[parameter] = math.nan
        return point
