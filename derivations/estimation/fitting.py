"""A model's estimates for given data: by the derived formulas, and numerically where there are none."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from derivations.estimation.compiling import python_name
from derivations.estimation.data import Data, Point
from derivations.estimation.derivation import Derivation
from derivations.estimation.formulas import Formulas
from derivations.estimation.inference.maximum import Maximum
from derivations.estimation.models.record import Model
from derivations.estimation.printing import tex
from derivations.estimation.search import NoPeakError, Search
from derivations.estimation.soundness import check_sound


class Fit:
    """`maximum_over` gives the maximum over some of the parameters, with the rest taken as known."""

    def __init__(
        self,
        page: Derivation,
        model: Model,
        maximum_over: Callable[[tuple[sp.Symbol, ...]], Maximum],
        data: Mapping[str, ArrayLike],
    ) -> None:
        self._model, self._maximum_over = model, maximum_over
        self._whole = maximum_over(model.parameters)
        ranges = {model.law.point: model.law.support, **model.ranges}
        self._data = Data(page, ranges, model.parameters, model.limits, data)

    def estimates(self) -> dict[str, float]:
        with np.errstate(all="ignore"):
            point = self._best({})
            self._check_identified(point)
            check_sound(self._data, self._model.law, point)
        return {python_name(parameter): point[parameter] for parameter in self._model.parameters}

    def _best(self, held: Point) -> Point:
        """The maximum over the parameters not held: inside their ranges, or else at a closed end."""
        try:
            return self._in_range(self._peak(held))
        except NoPeakError:
            if best := max(self._at_ends(held), key=self._height, default=None):
                return best
            raise

    def _peak(self, held: Point) -> Point:
        free = tuple(p for p in self._model.parameters if p not in held)
        if not free:
            return held
        maximum = self._maximum_over(free)
        unsolved, formulas = maximum.solution.unsolved, Formulas(self._data, maximum.solution.in_order())
        if stuck := [p for p in unsolved if p not in maximum.searchable]:
            raise ValueError(f"there is no estimator of {tex(stuck[0])} to fit: the derivation says why")
        spans = {p: self._model.spans(p)[-1] for p in unsolved}
        return Search(
            self._data,
            maximum.objective.value,
            maximum.scores,
            spans,
            lambda point: formulas.completed(held | point),
        ).maximum()

    def _at_ends(self, held: Point) -> Iterator[Point]:
        """The maxima with one more parameter held at an end, beyond which the objective would still rise."""
        for parameter, end, outwards in self._model.closed_ends():
            if parameter not in held and not end.has(*self._model.parameters):
                with suppress(NoPeakError):
                    point = self._best(held | {parameter: float(self._data.value(end, {}))})
                    slope = self._data.value(self._whole.scores[parameter], point)
                    if outwards * slope > 0 and math.isfinite(self._height(point)):
                        yield point

    def _height(self, point: Point) -> float:
        return float(self._data.value(self._whole.objective.value, point))

    def _in_range(self, point: Point) -> Point:
        model, data = self._model, self._data
        for parameter in model.parameters:
            name = python_name(parameter)
            if not math.isfinite(point[parameter]):
                raise NoPeakError(f"the likelihood of these data has no single maximum at a finite {name}")
            if not all(data.is_within(point[parameter], span, point) for span in model.spans(parameter)):
                raise NoPeakError(f"for these data the maximum lies on the boundary of the range of {name}")
        for condition in model.law.conditions:
            if np.any(data.value(condition, point) < 0):
                raise NoPeakError(f"for these data the maximum lies on the boundary of {tex(condition)} > 0")
        return point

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
