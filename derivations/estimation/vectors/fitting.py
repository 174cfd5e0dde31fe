"""A vector model's estimates for given data: by the derived formulas, or else by Newton's method."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from derivations.estimation.compiling import python_name
from derivations.estimation.data import Data, Point
from derivations.estimation.derivation import Derivation
from derivations.estimation.search import Search
from derivations.estimation.soundness import check_sound
from derivations.estimation.vectors.newton import Newton, is_definite
from derivations.estimation.vectors.record import Peak, VectorModel
from derivations.kernels.errors import SingularError

_NO_MAXIMUM = (
    "these data have no single maximum at finite values: they may be too few, "
    "their features may be collinear, or the features may separate their classes"
)


class VectorFit:
    def __init__(
        self, page: Derivation, model: VectorModel, peak: Peak, data: Mapping[str, ArrayLike]
    ) -> None:
        self._model, self._peak = model, peak
        ranges = {model.law.point: model.law.support, **model.ranges}
        self._data = Data(page, ranges, model.parameters, model.limits, data)

    def estimates(self) -> dict[str, Any]:
        model, peak = self._model, self._peak
        spans = {p: model.ranges[p] for p in model.others if p not in peak.formulas}
        try:
            with np.errstate(all="ignore"):
                point = Search(
                    self._data, peak.objective.value, peak.scores, spans, self._completed
                ).maximum()
                is_regular = all(is_definite(point[p]) for p in model.others if p.is_Matrix)
        except SingularError:
            raise ValueError(_NO_MAXIMUM) from None
        if not (is_regular and all(self._data.is_within(point[p], model.ranges[p], point) for p in point)):
            raise ValueError(_NO_MAXIMUM)
        with np.errstate(all="ignore"):
            check_sound(self._data, model.law, point)
        return {python_name(p): point[p] if p.is_Matrix else float(point[p]) for p in model.parameters}

    def _completed(self, point: Point) -> Point:
        """Newton's method serves a vector with a formula too: it wins back what the normal equations lose."""
        vector, point = self._model.vector, dict(point)
        if vector is not None:
            size = self._data.value(vector.rows, {}).astype(int)
            # A parameter with a formula comes after the vector, whose best value it therefore leaves alone.
            units = {p: np.eye(size) if p.is_Matrix else 1.0 for p in self._model.others}
            point[vector] = self._function_of(vector, units | point).maximum(np.zeros(size))
        for parameter, formula in self._peak.formulas.items():
            if parameter != vector:
                point[parameter] = self._data.value(formula, point)
        return point

    def _function_of(self, vector: sp.Expr, others: Point) -> Newton:
        def at(expression: sp.Expr) -> Callable[[Any], Any]:
            return lambda place: self._data.value(expression, others | {vector: place})

        peak = self._peak
        return Newton(at(peak.objective.value), at(peak.scores[vector]), at(peak.hessian))
