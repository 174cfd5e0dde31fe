"""The symbols and the density that the pages on the Gaussian share."""

import sympy as sp

from derivations.estimation.notation import normal, symbol
from derivations.estimation.rules.algebra import unfold

x, mu, sigma2 = symbol("x"), symbol(r"\mu"), symbol(r"\sigma^2", positive=True)
N, n = symbol("N", integer=True, positive=True), symbol("n", integer=True)

DENSITY = sp.exp(-((x - mu) ** 2) / (2 * sigma2)) / sp.sqrt(2 * sp.pi * sigma2)
write_out = unfold(normal(x, mu, sigma2), DENSITY, "the Gaussian density")
