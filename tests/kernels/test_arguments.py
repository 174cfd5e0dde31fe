"""What a kernel takes, what it gives back, and how it says no."""

import inspect
import pickle
from fractions import Fraction

import numpy as np
import pytest

from derivations import kernel
from derivations.formula.tree import Sym
from derivations.kernels.errors import ArgumentError, KernelError
from derivations.kernels.writing.source import source_names

SQUARES = r"\sum_{n=1}^N (x_n - \mu)^2"
RESIDUAL = r"\|\mathbf{X} \mathbf{w} - \mathbf{t}\|^2"


@pytest.mark.parametrize(
    "x",
    [[1, 2, 4], (1.0, 2.0, 4.0), np.array([1, 2, 4], np.uint8), np.float32([1, 2, 4]), [Fraction(1), 2, 4]],
)
def test_any_real_sequence_is_an_array(x):
    assert kernel(SQUARES)(x=x, mu=3) == 6


def test_small_integers_do_not_wrap_around():
    assert kernel(r"\sum_{n=1}^N x_n^2")(x=np.full(100_000, 100, np.int8)) == 1e9


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        (SQUARES, {"x": [1]}, "missing argument mu: the formula takes x, mu"),
        (SQUARES, {"x": [1], "m": 0}, "missing argument mu and unknown argument m"),
        (SQUARES, {"x": [1], "mu": 0, "sigma": 1}, "unknown argument sigma"),
        (SQUARES, {"x": [], "mu": 0}, "x is empty"),
        (SQUARES, {"x": 1.0, "mu": 0}, "x must be a 1-D array, but it is a single number"),
        (SQUARES, {"x": [[1, 2]], "mu": 0}, r"x must be a 1-D array, but it has shape \(1, 2\)"),
        (SQUARES, {"x": [[1, 2], [3]], "mu": 0}, "x must be a real number or a rectangular array"),
        (SQUARES, {"x": [1, None], "mu": 0}, "x must be a real number"),
        (SQUARES, {"x": [1], "mu": 10**400}, "mu must be a real number"),
        (SQUARES, {"x": [1j], "mu": 0}, "x must hold real numbers, not complex"),
        (SQUARES, {"x": [1], "mu": "0"}, "mu must hold real numbers, not str"),
        (SQUARES, {"x": np.ma.array([1, 2], mask=[0, 1]), "mu": 0}, "x has masked entries"),
        (SQUARES, {"x": [1, 2], "mu": 0, "N": 3}, "N is 3, but x makes it 2"),
        (r"\sum_{n=1}^N x_n y_n", {"x": [1, 2], "y": [1]}, r"y must have shape \(2,\) to fit x"),
        (
            RESIDUAL,
            {"X": np.ones((3, 2)), "w": [1, 2, 3], "t": [1, 2, 3]},
            r"w must have shape \(2,\) to fit X",
        ),
        (r"\sum_{k=1}^K k", {"K": 2.5}, "K must be a whole number, not 2.5"),
        (r"\sum_{n=1}^N m_{z_n}", {"m": [1, 2], "z": [0, 1]}, "reads m at 0, but it runs from 1 to 2"),
        (r"\sum_{n=1}^N m_{z_n}", {"m": [1, 2], "z": [1.5]}, "z, n is not a whole number"),
        (r"\sum_{n=a}^b x_n", {"x": [1, 2], "a": 1, "b": 3}, "reads x at 3"),
        (
            r"a + b",
            {"a": [1, 2], "b": [1, 2, 3]},
            r"a of shape \(2,\) and b of shape \(3,\) do not broadcast",
        ),
        (r"\mathbf{A}^{-1} \mathbf{b}", {"A": np.ones((2, 2)), "b": [1, 2]}, "singular, for this A"),
        (
            r"(\mathbf{X}^T \mathbf{X})^{-1} \mathbf{X}^T \mathbf{t}",
            {"X": np.ones((3, 2)), "t": [1, 2, 3]},
            "singular",
        ),
        (r"\arg\max_{2 \le n \le N} (x_n - x_{n-1})", {"x": [1.0]}, "nothing to choose from"),
    ],
)
def test_a_bad_argument_is_named(formula, arguments, message):
    with pytest.raises(ArgumentError, match=message):
        kernel(formula)(**arguments)


def test_arguments_go_by_name():
    with pytest.raises(TypeError, match="by name: x, mu"):
        kernel(SQUARES)([1, 2], 0)


@pytest.mark.parametrize("sigma", [0, -1.0, [1, -1]])
def test_a_scalar_is_held_to_its_givens(sigma):
    with pytest.raises(ArgumentError, match="sigma must be above 0"):
        kernel(r"\ln \sigma", given=[r"\sigma > 0"])(sigma=sigma)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (r"\int_0^1 e^{-a x^2} \, dx", "an integral"),
        (r"\sum_{k=0}^\infty a^k", "the sum over k has no finite range"),
        (r"\mathbb{E}[X^2]", "an expectation"),
        (r"\lim_{x \to 0} \frac{\sin x}{x}", "a limit"),
        (r"\sum_{n=1}^N f(x_n)", "a function that no given defines"),
        (r"\max_x (a x - x^2)", "the max over x has no finite range"),
    ],
)
def test_what_is_not_arithmetic_is_refused(formula, message):
    with pytest.raises(KernelError, match=message):
        kernel(formula)


def test_a_size_may_be_passed_if_it_agrees():
    assert kernel(SQUARES)(x=[1, 2], mu=0, N=2) == 5


def test_a_window_does_not_measure_the_data():
    assert kernel(r"\sum_{n=a}^b x_n")(x=[1, 2, 4, 8], a=2, b=3) == 6


def test_a_size_of_zero_may_be_an_exponent_of_zero():
    assert kernel(r"\sum_{j=0}^k \frac{j^k}{j!}")(k=0) == 1


def test_a_sum_of_no_terms_is_zero():
    assert kernel(r"\sum_{n=2}^N (x_n - x_{n-1})^2")(x=[5]) == 0


def test_scalars_broadcast_against_each_other():
    got = kernel(r"\frac{1}{\sigma} \sum_{n=1}^N (x_n - \mu)")(x=[1, 3], mu=[[0], [1], [2]], sigma=[1, 2])
    np.testing.assert_array_equal(got, [[4, 2], [2, 1], [0, 0]])


def test_a_quotient_of_integers_is_exact():
    assert kernel(r"\sum_{k=1}^K \lfloor \frac{3 k}{3 K} \rfloor")(K=49) == 1


def test_a_long_formula_compiles():
    assert kernel(" + ".join(f"{k} x" for k in range(400)))(x=1) == 399 * 200


def test_a_limit_may_be_an_array():
    np.testing.assert_array_equal(kernel(r"\sum_{k=1}^K k^2")(K=[3, 0, 2]), [14, 0, 5])


@pytest.mark.parametrize("formula", ["x_n", r"\mathbf{x}^T"])
def test_the_result_is_no_view_of_an_argument(formula):
    x = np.arange(3.0)
    assert not np.shares_memory(kernel(formula)(x=x), x)


def test_the_source_stands_alone():
    namespace = {}
    exec(kernel(SQUARES).source, namespace)
    assert namespace["kernel"](np.array([1.0, 2.0]), 0.0, 2) == 5


def test_a_kernel_converts_to_sympy():
    assert str(kernel(r"\frac{a}{2} + b^2").sympy()) == "a/2 + b**2"


def test_only_plain_names_reach_the_source():
    names = ["mu_hat", "np", "v1", "x_数", "start"]
    found = source_names({Sym(name): name for name in names})
    assert list(found.values()) == ["mu_hat", "argument1", "argument2", "argument3", "argument4"]


def test_a_kernel_shows_its_parameters_and_survives_pickling():
    function = pickle.loads(pickle.dumps(kernel(SQUARES)))
    assert list(inspect.signature(function).parameters) == ["x", "mu"]
    assert function(x=[1, 2], mu=0) == 5


@pytest.mark.parametrize("mean", [r"\frac1N \sum_n x_n", r"\sum_i x_i / n", r"\frac1K \sum_k x_k"])
def test_a_sum_with_no_limit_runs_to_its_usual_count(mean):
    assert kernel(mean)(x=[1, 2, 6]) == 3


def test_other_letters_are_no_counts():
    assert kernel(r"\sum_t x_t / T").parameters == ("x", "T")
    assert kernel(r"\sum_i n x_i").parameters == ("n", "x")
