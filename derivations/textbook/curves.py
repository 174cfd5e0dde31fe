"""The symbols, the model and the example data that the pages on curve fitting share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from derivations.estimation.derivation import Derivation, Panel, Series
from derivations.estimation.notation import Column, Inner, function, symbol
from derivations.estimation.rules.algebra import unfold
from derivations.estimation.rules.matrices import stack
from derivations.textbook.gaussian import N, n

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

M = symbol("M", integer=True, nonnegative=True)
x, alpha, beta = symbol("x"), symbol(r"\alpha", positive=True), symbol(r"\beta", positive=True)
inputs, targets = sp.IndexedBase("x", real=True), sp.IndexedBase("t", real=True)
t, Phi = sp.MatrixSymbol(r"\mathbf{t}", N, 1), sp.MatrixSymbol(r"\boldsymbol{\Phi}", N, M + 1)
y = function("y")


def weights(latex: str) -> sp.MatrixSymbol:
    return sp.MatrixSymbol(latex, M + 1, 1)


def phi(point: sp.Expr) -> Column:
    return Column(symbol(r"\boldsymbol{\phi}"), point, M + 1)


w = weights(r"\mathbf{w}")
squares = sp.Sum((y(inputs[n], w) - targets[n]) ** 2, (n, 1, N))
linear = unfold(y(x, w), Inner(w, phi(x)), "the curve is linear in its weights")
stacked = stack({phi(inputs[n]): Phi, targets[n]: t})


def introduce_design(page: Derivation) -> None:
    powers = r"\boldsymbol{\phi}(x) = (x^0, \ldots, x^M)^{\mathsf{T}}"
    design = r"\boldsymbol{\Phi} = (\boldsymbol{\phi}(x_1), \ldots, \boldsymbol{\phi}(x_N))^{\mathsf{T}}"
    column = r"\mathbf{t} = (t_1, \ldots, t_N)^{\mathsf{T}}"
    page.assume(r"\mathbf{w} \in \mathbb{R}^{M+1}")
    page.say(
        f"Collect the powers of the input in ${powers}$, so that the polynomial is $$. The design matrix "
        f"${design}$ has a row for each observation, as does ${column}$.",
        Inner(w, phi(x)),
    )


def introduce_curve(page: Derivation) -> None:
    page.assume(r"\beta > 0")
    introduce_design(page)
    page.say(
        "Each target is the curve's value plus independent Gaussian noise of precision $$. The curve is", beta
    )
    page.define(y(x, w), linear(y(x, w)), number="1.1")


class Example:
    """Ten noisy readings of sin 2πx, and a fine grid on which to draw curves."""

    def __init__(self, size: int = 10) -> None:
        import numpy as np

        self.x, self.grid = np.linspace(0, 1, size), np.linspace(0, 1, 201)
        self.t = np.sin(2 * np.pi * self.x) + np.random.default_rng(4).normal(0, 0.3, size)
        self.truth = np.sin(2 * np.pi * self.grid)

    def design(self, order: int, *, on_grid: bool = False) -> NDArray[np.float64]:
        return (self.grid if on_grid else self.x)[:, None] ** range(order + 1)

    def panel(self, title: str, *series: Series) -> Panel:
        truth, data = (
            Series("sin 2πx", "reference", self.grid, self.truth),
            Series("data", "points", self.x, self.t),
        )
        return Panel(title, "x", "t", (-1.8, 1.8), [truth, *series, data])

    def fitted(self, title: str, coefficients: NDArray[np.float64]) -> Panel:
        curve = self.design(len(coefficients) - 1, on_grid=True) @ coefficients
        return self.panel(title, Series("fit", "line", self.grid, curve))
