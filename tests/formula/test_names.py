import pytest

from derivations.formula.names import plain_name, python_name
from derivations.formula.tree import Sym


@pytest.mark.parametrize(
    ("symbol", "python", "plain"),
    [
        (Sym("x", "bold"), "x", "x"),
        (Sym("sigma"), "sigma", "σ"),
        (Sym("lambda"), "lambda_", "λ"),
        (Sym("lambda", label="0"), "lambda_0", "λ_0"),
        (Sym("mu", label="1"), "mu_1", "μ_1"),
        (Sym("mu", accents=("hat",)), "mu_hat", "μ̂"),
        (Sym("x", accents=("bar",)), "x_bar", "x\N{COMBINING MACRON}"),
        (Sym("mu", "bold", ("hat",), "ML"), "mu_hat_ML", "μ̂_ML"),
        (Sym("s", accents=("prime",), label="x,y"), "s_prime_x_y", "s′_x,y"),
        (Sym("z", label="alpha"), "z_alpha", "z_α"),
    ],
)
def test_a_symbol_has_predictable_names(symbol, python, plain):
    assert (python_name(symbol), plain_name(symbol)) == (python, plain)
