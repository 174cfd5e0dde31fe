"""Small made-up samples, on which a step's side conditions are tried. They are the same on every run."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import Any

import sympy as sp

from derivations.estimation.models.floats import Values, value_of
from derivations.estimation.models.record import Model, ModelError, Range

_WANTED, _ATTEMPTS = 32, 2000


class Trials:
    """The data are spread over the support at several scales, and not drawn from the model."""

    def __init__(self, model: Model) -> None:
        self._model, self._random = model, Random(0)
        self._margins = _margins(model)
        attempts = (self._attempt() for _ in range(_ATTEMPTS))
        self._trials = list(islice(filter(self.admits, attempts), _WANTED))
        if not self._trials:
            raise ModelError("no values of the parameters meet both the law's conditions and the givens")

    def __iter__(self) -> Iterator[Values]:
        return iter(self._trials)

    def sign(self, expression: sp.Expr) -> int:
        """1 or -1 if the expression has that sign wherever it is defined and not zero, or else 0."""
        values = [value_of(expression, trial) for trial in self]
        signs = {math.copysign(1, value) for value in values if value and not math.isnan(value)}
        return int(signs.pop()) if len(signs) == 1 else 0

    def positive(self, expression: sp.Expr) -> bool:
        return bool(expression.is_positive) or self.sign(expression) == 1

    def admits(self, values: Values) -> bool:
        """Whether the parameters lie strictly inside their ranges."""
        model = self._model
        members = [model.law.point, *model.covariates]
        return all(
            value_of(margin, {**values, **{member: values[member.base][place] for member in members}}) > 0
            for margin in self._margins
            for place in range(values[model.size] if margin.has(sp.Indexed) else 1)
        )

    def _attempt(self) -> Values:
        model, random = self._model, self._random
        size = len(model.parameters) + random.randint(1, 3)
        values: dict[sp.Basic, Any] = {model.size: size, model.index: 1}
        for name, span in model.ranges.items():
            if not name.is_Indexed:
                values[name] = self._draw(span, values, 1.5)
        for member in model.covariates:
            values[member.base] = tuple(self._draw(model.ranges[member], values, 1.5) for _ in range(size))
        scale = random.choice((0.1, 1, 1, 10))
        values[model.sample] = tuple(
            self._draw(
                model.law.support, values | {c: values[c.base][place] for c in model.covariates}, scale
            )
            for place in range(size)
        )
        return values | {member: values[member.base][0] for member in (model.law.point, *model.covariates)}

    def _draw(self, span: Range, values: Values, scale: float) -> float:
        low, high = value_of(span.low, values), value_of(span.high, values)
        step = scale * self._random.lognormvariate(0, 1)
        if math.isfinite(high - low):
            value = self._random.uniform(low, high + span.integer)
        elif math.isfinite(low) or math.isfinite(high):
            value = low + step if math.isfinite(low) else high - step
        else:
            value = step * self._random.choice((-1, 1))
        return math.floor(value) if span.integer and math.isfinite(value) else value


def _margins(model: Model) -> list[sp.Expr]:
    """All that has to be positive."""
    spans = [(p, span) for p in model.parameters for span in model.spans(p) if not span.integer]
    margins = [margin for p, span in spans for margin in (p - span.low, span.high - p)]
    margins += [condition for law in (model.law, *model.priors) for condition in law.conditions]
    return [margin for margin in margins if not margin.has(sp.oo)]
