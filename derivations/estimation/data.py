"""The data and the known values that a model is fitted to."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from copy import copy
from typing import Any, TypeAlias

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from derivations.estimation.compiling import python_name
from derivations.estimation.derivation import Derivation
from derivations.estimation.models.record import Range
from derivations.estimation.notation import Member, Symmetric
from derivations.kernels.binding import real_array

Point: TypeAlias = dict[sp.Expr, Any]
"""Values of parameters."""

_ROUNDING = 2.0**-49
_KINDS = ("one finite number", "a list of finite numbers, at least one", "a 2-D array of finite numbers")


class Data:
    """`ranges` starts with the observation's. Each of its names but the parameters must have a value."""

    def __init__(
        self,
        page: Derivation,
        ranges: Mapping[sp.Expr, Range],
        parameters: Collection[sp.Expr],
        limits: tuple[sp.Expr, ...],
        values: Mapping[str, ArrayLike],
    ) -> None:
        self._page, self.parameters, self._index = page, parameters, limits[0]
        self._names = {python_name(name): name for name in ranges if name not in parameters}
        if set(values) != set(self._names):
            raise ValueError(f"fit takes {', '.join(self._names)}, but got {', '.join(values) or 'nothing'}")
        self._values = {key: _array(key, values[key], name) for key, name in self._names.items()}
        self.sample = next(iter(self._values.values()))
        self._check_lengths(limits[0])
        self._values[python_name(limits[2])] = len(self.sample)
        for key, name in self._names.items():
            if not self.is_within(self._values[key], ranges[name], {}):
                raise ValueError(f"{key} must have {' and '.join(ranges[name].facts(name))}")

    def value(self, expression: sp.Expr, point: Point) -> Any:
        kernel = self._page.kernel(expression)
        values = self._values | {python_name(parameter): value for parameter, value in point.items()}
        return kernel(**{name: values[name] for name in kernel.parameters})

    def named(self, name: sp.Expr, point: Point) -> Any:
        """The value of a symbol, or those of a family."""
        if name == self._index:
            return np.arange(1.0, len(self.sample) + 1)
        return point[name] if name in point else self._values[python_name(name)]

    def with_sample(self, sample: NDArray[np.float64]) -> Data:
        other = copy(self)
        other.sample, other._values = sample, self._values | {next(iter(self._names)): sample}
        return other

    def is_within(self, values: ArrayLike, span: Range, point: Point) -> bool:
        """An end that waits on an estimate is no obstacle, and one that is computed may be a little off."""
        waiting = [p for p in self.parameters if p not in point]
        low, high = (
            outwards * math.inf if end.has(*waiting) else self._end(end, outwards, point)
            for end, outwards in ((span.low, -1), (span.high, 1))
        )
        values = np.asarray(values)
        return bool(np.all((low <= values) & (values <= high) & ((values % 1 == 0) | (not span.integer))))

    def _end(self, end: sp.Expr, outwards: int, point: Point) -> Any:
        if end.is_number:
            return float(end)
        value = self.value(end, point)
        return value if end.is_Symbol else value + outwards * _ROUNDING * np.abs(value)

    def _check_lengths(self, index: sp.Symbol) -> None:
        """Settle the vectors' length too, which may stand in a formula that holds no vector."""
        for key, name in self._names.items():
            value = self._values[key]
            if name.has(index) and len(value) != len(self.sample):
                raise ValueError(f"{key} has {len(value)} values, for {len(self.sample)} observations")
            if name.is_Matrix:
                length = self._values.setdefault(python_name(name.rows), value.shape[-1])
                if value.shape[-1] != length:
                    raise ValueError(f"{key} has shape {value.shape}, but the vectors have {length} entries")


def _array(key: str, values: ArrayLike, name: sp.Expr) -> Any:
    if name.is_Matrix:
        rank = 2 if isinstance(name, Member | Symmetric) else 1
    else:
        rank = len(name.indices) if name.is_Indexed else 0
    array = real_array(key, values).astype(np.float64)
    if array.ndim != rank or not array.size or not np.isfinite(array).all():
        rows = ", with a row for each observation" * (rank == 2 and not isinstance(name, Symmetric))
        raise ValueError(f"{key} must be {_KINDS[rank]}{rows}")
    if isinstance(name, Symmetric) and not _is_covariance(array):
        raise ValueError(f"{key} must be symmetric and positive definite")
    return array if rank else float(array)


def _is_covariance(matrix: NDArray[np.float64]) -> bool:
    is_symmetric = matrix.shape == matrix.T.shape and np.allclose(
        matrix, matrix.T, 0, 1e-9 * np.abs(matrix).max()
    )
    return is_symmetric and bool(np.linalg.eigvalsh(matrix)[0] > 0)
