"""`show`, `derive` and `test` reach their engines, and keep to the same exit statuses as `check`."""

import pytest

MEAN = r"\frac1N \sum_{n=1}^N x_n"


def test_show_lists_the_names(cli):
    assert "gaussian-bias" in [line.split()[0] for line in cli("show").stdout.splitlines()]


@pytest.mark.parametrize(
    ("format", "mark"), [("text", "λ"), ("latex", r"\end{document}"), ("markdown", "$$"), ("html", "<math")]
)
def test_a_derivation_prints_in_each_format(cli, format, mark):
    result = cli("derive", r"x_n \sim \mathrm{Poisson}(\lambda)", "--format", format)
    assert result.exit_code == 0
    assert mark in result.stdout


def test_code_is_held_against_its_formula(cli, project):
    project({"means.py": "def right(data): return data.mean()\ndef wrong(x): return x.sum()\n"})
    assert cli("test", "means.py:right", MEAN, "--name", "x=data").exit_code == 0
    wrong = cli("test", "means.py:wrong", MEAN)
    assert wrong.exit_code == 1
    assert wrong.stdout.startswith("WrongFormula")


def test_a_formula_may_begin_with_a_minus(cli):
    assert cli("test", "operator:neg", "-a").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "gaussian-bais"], "gaussian-bias"),
        (["derive", r"x_n \sim \frac{"], "error: "),
        (["test", "gone.py:mean", MEAN], "gone.py"),
        (["test", "statistics:fmean", MEAN, "--name", "x"], "SYMBOL=ARGUMENT"),
    ],
)
def test_a_wrong_call_gets_one_line(cli, arguments, cause):
    result = cli(*arguments)
    [line] = result.stderr.splitlines()
    assert result.exit_code == 2
    assert cause in line


def test_version(cli):
    assert cli("--version").stdout.startswith("derivations 0.")
