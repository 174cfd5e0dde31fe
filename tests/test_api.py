import pytest
import sympy

import derivations
from derivations import Verdict, check, check_file, derive, kernel, show


def test_a_report_is_true_only_if_all_of_it_holds(tmp_path):
    assert check("1 + 1 = 2")
    assert check("1 + 1 = 2 = 3").verdict is Verdict.REFUTED
    assert not check(r"\frac{ = 1")
    (tmp_path / "prose.md").write_text("No formula here.")
    assert not check_file(tmp_path / "prose.md")


def test_one_given_needs_no_list():
    assert check(r"\sqrt{x^2} = x", given="x > 0")


def test_sympy_goes_in_and_comes_out():
    x = sympy.Symbol("x")
    assert check(sympy.Eq(sympy.sqrt(x**2), x), given=[x > 0])
    positive = sympy.Symbol("y", positive=True)
    assert check(sympy.Eq(sympy.Abs(positive, evaluate=False), positive, evaluate=False))
    claim = check("(x + 1)^2 = x^2 + 1").sympy()
    assert str(sympy.expand(claim.lhs - claim.rhs)) == "2*x"
    assert kernel(x**2 + 1)(x=3.0) == 10


@pytest.mark.parametrize(
    ("claim", "given", "cause"),
    [
        ("\frac12 = 0.5", (), r"\\frac for an escape"),
        ("x = x", ["\theta > 0"], r"\\theta for an escape"),
        ("x = x", [r"x > \frac{"], "never closed"),
        (sympy.Eq(1, 1), (), "evaluate=False"),
        (None, (), "a string of LaTeX"),
    ],
)
def test_a_wrong_call_names_its_cause(claim, given, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        check(claim, given)


@pytest.mark.parametrize("name", ["gone.md", "gone.jsonl"])
def test_a_missing_file_is_an_error(name):
    with pytest.raises(ValueError, match=name):
        check_file(name)


def test_a_claims_file_gives_a_step_for_each_record(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": "a", "claim": "1 < 2"}\n{"id": "b", "claim": "2 < 1"}\n')
    steps = [(step.id, step.line, step.verdict) for step in check_file(tmp_path / "a.jsonl")]
    assert steps == [("a", 1, "proved"), ("b", 2, "refuted")]


def test_results_render_in_jupyter():
    assert "<mfrac>" in check(r"\frac12 = 0.5")._repr_html_()
    assert r"\sigma^2" in show("gaussian-bias")._repr_markdown_()


def test_a_derived_estimator_fits_data():
    assert derive(r"x_n \sim \mathrm{Poisson}(\lambda)").fit(x=[1, 2, 6]) == {"lambda_": 3}


def test_the_package_offers_what_it_lists():
    assert set(derivations.__all__) <= set(dir(derivations))
    assert all(getattr(derivations, name) for name in derivations.__all__)
    assert not hasattr(derivations, "cheque")
