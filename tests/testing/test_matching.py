import math
import sys

import hypothesis
import numpy as np
import pytest
import sympy
from hypothesis.database import InMemoryExampleDatabase
from scipy import special, stats

from derivations.testing import CannotTest, TailWarning, Unstable, WrongFormula, assert_matches

QUICK = hypothesis.settings(max_examples=20, database=None)
POWER = r"\frac1N \sum_{n=1}^N x_n^2"
SPREAD = r"\sqrt{\frac{1}{N-1} \sum_{n=1}^N (x_n - \bar x)^2}"


def matches(function, formula, *given, **options):
    return assert_matches(
        function, formula, given, **{"settings": QUICK, "seed": 0, "longest": 300} | options
    )


def failure(kind, *arguments, **options):
    with pytest.raises(kind) as raised:
        matches(*arguments, **options)
    return raised.value


def one_pass_spread(x):
    return np.sqrt((x @ x - len(x) * x.mean() ** 2) / (len(x) - 1))


@pytest.mark.parametrize(
    ("function", "formula", "given"),
    [
        (lambda x: np.float32(x).std(ddof=1), SPREAD, []),
        (lambda x, N: [x @ x / N], POWER, []),
        (special.expit, r"\frac{1}{1 + e^{-t}}", []),
        (lambda a: a - special.logsumexp(a), r"a_k - \ln \sum_j e^{a_j}", []),
        (lambda A, b: np.linalg.inv(A) @ b, r"\mathbf A^{-1} \mathbf b", []),
        (lambda x: x @ x / len(x), r"\|\mathbf x\|^2 / D", []),
        (lambda x: stats.gmean(x), r"\exp(\frac1N \sum_{n=1}^N \ln x_n)", []),
        (lambda w: 1.0 * (w > 0), r"\frac{\partial}{\partial w_k} \sum_j \max(0, w_j)", []),
        (
            lambda n, k, p: stats.binom.pmf(k, n, p),
            r"\binom nk p^k (1-p)^{n-k}",
            ["0 < p < 1", r"0 \le k \le n"],
        ),
        (lambda p: -p * np.log(p) - (1 - p) * np.log(1 - p), r"-p \ln p - (1-p) \ln(1-p)", ["0 < p < 1"]),
        (lambda x, sigma2: x / sigma2**0.5, r"x / \sigma", []),
        (lambda a: a, sympy.Abs(sympy.Symbol("a")), [sympy.Symbol("a") > 0]),
        (lambda mu, sigma: mu**2 + sigma**2, r"\mathbb E[X^2]", [r"X \sim \mathcal N(\mu, \sigma^2)"]),
    ],
)
def test_right_code_passes(function, formula, given):
    assert matches(function, formula, *given) > 20


@pytest.mark.parametrize(
    ("function", "formula", "words"),
    [
        (lambda x: x @ x / (len(x) + 1), POWER, "the formula with N+1 in place of N"),
        (lambda x: 3 * np.mean(x * x) / 7, POWER, "always 0.4285714286 times"),
        (lambda x: np.mean(x * x) + 1e-10, POWER, "always too large by"),
        (lambda x: float(np.float32(x @ x / len(x))), POWER, "pass dtype=numpy.float32"),
        (lambda x: np.square(x, out=x).mean(), POWER, "changes its caller's x"),
        (lambda x: x * x, POWER, "returns shape (2,), but the formula has ()"),
        (lambda x: sys.exit(0), POWER, "raised    SystemExit"),
        (lambda x: None, POWER, "the result is None"),
        (lambda x: (x[0] ** 2 + x[1] ** 2 + x[2:] @ x[2:]) / len(x), POWER, "raised    IndexError"),
        (lambda x: np.mean(x[:100] ** 2), POWER, "(101,))"),
        (lambda x, t: np.mean(x < t), r"\frac1N \sum_{n=1}^N \mathbb{1}[x_n \le t]", "does not compute"),
        (lambda x: np.median(x * x), POWER, "the formula was read as"),
        (lambda A: np.linalg.inv(A), r"\nabla_{\mathbf A} \ln \det \mathbf A", "the transpose"),
    ],
)
def test_wrong_code_is_explained(function, formula, words):
    assert words in str(failure(WrongFormula, function, formula))


@pytest.mark.parametrize(
    ("function", "formula", "words"),
    [
        (one_pass_spread, SPREAD, "digits are lost"),
        (lambda x: math.log(1 + x * x) / x, r"\ln(1 + x^2) / x", "digits are lost"),
        (lambda x: 1 - math.cos(x), r"1 - \cos x", "digits are lost"),
        (lambda x: np.expm1(x) - x if abs(x) > 1 else math.exp(x) - 1 - x, "e^x - 1 - x", "digits are lost"),
        (lambda x: math.log(1 + x), r"\ln(1 + x)", "loses accuracy"),
        (lambda x: np.log(2 * np.cosh(x)), r"\ln(2 \cosh x)", "after an overflow"),
        (lambda x: math.log(2 * math.cosh(x)), r"\ln(2 \cosh x)", "raised    OverflowError"),
        (lambda x: np.mean(x * x) - x.mean() ** 2, rf"{POWER} - \bar x^2", "loses accuracy"),
    ],
)
def test_unstable_code_is_told_from_wrong_code(function, formula, words):
    assert words in str(failure(Unstable, function, formula))


def test_the_code_in_a_message_gives_the_result_shown():
    error = failure(Unstable, one_pass_spread, SPREAD)
    *assignments, call = [line.strip() for line in str(error).splitlines() if line.startswith("    ")]
    names = {"np": np, "one_pass_spread": one_pass_spread}
    exec("\n".join(assignments), names)
    assert np.array_equal(names["x"], error.arguments["x"])
    with np.errstate(all="ignore"):
        assert f"got       {eval(call, names)}" in str(error)


def test_a_tail_needs_leading_digits_only_on_request():
    tail = (lambda x: 1 - special.ndtr(x), r"1 - \Phi(x)")
    with pytest.warns(TailWarning, match="all 16 digits are lost"):
        assert matches(*tail)
    assert matches(*tail, relative=False)
    assert matches(lambda x: 1 - math.cos(x), r"1 - \cos x", relative=False)
    failure(Unstable, *tail, relative=True)


@pytest.mark.parametrize("inner", [r"\sum_{j=i}^N", r"\sum_{j=1}^i"])
def test_a_double_sum_gets_shorter_arrays(inner):
    lengths = []
    matches(lambda x: lengths.append(len(x)) or 0, rf"\sum_{{i=1}}^N {inner} (x_j - x_j)", longest=1000)
    assert 20 < max(lengths) < 50


def test_givens_narrow_the_range():
    assert matches(lambda x: np.log(np.cosh(x)), r"\ln \cosh x", "1 < x < 100")


def test_a_stated_dtype_sets_the_allowance():
    assert matches(lambda x: float(np.mean(np.float32(x) ** 2)), POWER, dtype=np.float32)


def test_a_sympy_formula_keeps_its_assumptions():
    rate = sympy.Symbol("r", positive=True)
    assert matches(lambda r: r, sympy.sqrt(rate**2 + 2 * rate + 1) - 1)


def test_arguments_are_matched_by_name():
    def decay(rate, t):
        return math.exp(-rate * t)

    formula = (decay, r"e^{-\lambda t}", r"\lambda > 0", "t > 0")
    assert "(lambda_, t)" in (message := str(failure(CannotTest, *formula)))
    assert "names={'lambda_': 'rate'}" in message
    assert matches(*formula, names={"lambda_": "rate"})


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((lambda x: x, r"\ln x", "x < 0"), {}, "found no input"),
        ((lambda x: x, "g(x)"), {}, "has no value"),
        ((lambda x: x, "x"), {"names": {"y": "x"}}, "names maps y"),
        ((lambda x: x, "x"), {"dtype": int}, "not a floating-point type"),
        ((lambda x: x, "x"), {"dtype": "single-ish"}, "not a floating-point type"),
        ((lambda x: x, "x"), {"names": ["x"]}, "not a mapping"),
        ((math.hypot, "x + y"), {}, "wrap it in a function of (x, y)"),
        ((3, "x"), {}, "expected a function"),
    ],
)
def test_nothing_passes_untested(arguments, options, words):
    assert words in str(failure(CannotTest, *arguments, **options))


def test_a_seed_fixes_the_inputs():
    def inputs_with(seed):
        seen = []
        matches(lambda x: seen.append(x) or x, "x", seed=seed)
        return seen

    assert inputs_with(1) == inputs_with(1) != inputs_with(2)


def test_a_failure_is_replayed_from_the_database():
    def halved(x):
        return x / 2

    stored = hypothesis.settings(QUICK, database=InMemoryExampleDatabase(), derandomize=False)
    first = failure(WrongFormula, halved, "x", settings=stored, seed=None)
    replay = hypothesis.settings(stored, phases=[hypothesis.Phase.reuse])
    assert failure(WrongFormula, halved, "x", settings=replay, seed=None).arguments == first.arguments
