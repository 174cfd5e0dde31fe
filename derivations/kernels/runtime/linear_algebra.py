"""Routines on matrices. As in `np.linalg`, axes before the last two are broadcast."""

from __future__ import annotations

from functools import reduce
from itertools import islice

import numpy as np

from derivations.kernels.errors import ArgumentError
from derivations.kernels.runtime.blockwise import Values

_WELL_CONDITIONED = 1e-3  # the normal equations then lose at most three digits


def least_squares(design: Values, target: Values, penalty: Values) -> Values:
    """(A^T A + penalty I)^{-1} A^T b."""
    if design.ndim == target.ndim == 2 and isinstance(penalty, float):
        return _least_squares(design, target, penalty)
    return np.vectorize(_least_squares, signature="(n,d),(n,k),()->(d,k)")(design, target, penalty)


def _least_squares(design: Values, target: Values, penalty: float) -> Values:
    """By Cholesky where that is accurate, as it is several times quicker, and otherwise by QR."""
    from scipy.linalg import lapack

    gram, moments = design.T @ design, design.T @ target
    size = len(gram)
    if penalty:
        gram.flat[:: size + 1] += penalty
    if penalty < 0:
        return np.linalg.solve(gram, moments)
    factor, solution, failed = lapack.dposv(gram, moments)
    norm = lapack.dlange("1", gram)  # type: ignore[call-arg]
    if not failed and lapack.dpocon(factor, norm)[0] > _WELL_CONDITIONED:
        return solution
    augmented = np.hstack([design, target])
    if penalty:
        augmented = np.vstack([augmented, np.sqrt(penalty) * np.eye(size, augmented.shape[1])])
    triangle: Values = np.linalg.qr(augmented, mode="r")
    if len(triangle) < size or _has_dependent_columns(triangle[:size, :size], gram):
        raise np.linalg.LinAlgError
    return np.linalg.solve(triangle[:size, :size], triangle[:size, size:])


def _has_dependent_columns(triangle: Values, gram: Values) -> bool:
    """Whether all that some column adds to those before it is rounding error."""
    return bool(np.any(np.abs(triangle.diagonal()) <= 4 * np.finfo(float).eps * np.sqrt(gram.diagonal())))


def is_definite(matrix: Values) -> Values:
    """Whether it is positive definite, going by its lower triangle."""
    if matrix.ndim > 2:
        return np.linalg.eigvalsh(matrix)[..., 0] > 0
    from scipy.linalg import lapack

    return np.bool_(lapack.dpotrf(matrix, lower=True)[1] == 0)


def matrix_power(matrix: Values, exponent: Values) -> Values:
    if matrix.ndim > 2 or np.ndim(exponent):
        return np.vectorize(matrix_power, signature="(n,n),()->(n,n)")(matrix, exponent)
    if float(exponent).is_integer():
        return np.linalg.matrix_power(matrix, int(exponent)).copy()
    if not np.allclose(matrix, matrix.T, rtol=1e-12, atol=1e-12 * np.abs(matrix).max()):
        raise ArgumentError("a matrix must be symmetric to have a fractional power")
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * values**exponent) @ vectors.T


def matrix_exp(matrix: Values) -> Values:
    from scipy.linalg import expm

    return expm(matrix)


def induced_norm(matrix: Values, order: Values) -> Values:
    if np.ndim(order) or order not in (1, 2, np.inf):
        raise ArgumentError(f"the p-norm of a matrix needs p = 1, 2 or infinity, not {order}")
    return np.linalg.matrix_norm(matrix, ord=order)


def kron(*matrices: Values) -> Values:
    return reduce(_kron, matrices)


def _kron(left: Values, right: Values) -> Values:
    entries = left[..., :, None, :, None] * right[..., None, :, None, :]
    return entries.reshape(*entries.shape[:-4], left.shape[-2] * right.shape[-2], -1)


def joined(counts: tuple[int, ...], *blocks: Values) -> Values:
    """A matrix of blocks, so many to each row."""
    batch = np.broadcast_shapes(*(block.shape[:-2] for block in blocks))
    supply = (np.broadcast_to(block, batch + block.shape[-2:]) for block in blocks)
    return np.block([list(islice(supply, count)) for count in counts])
