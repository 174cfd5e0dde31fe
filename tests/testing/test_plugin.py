import pytest

pytest_plugins = ["pytester"]


@pytest.fixture
def notes(pytester):
    pytester.makefile(
        ".md",
        right="$1 + 1 = 2$",
        wrong="$$a(a+b) = (a+b)a = a^2+b^2$$",
        draft="$$a(a-b) = (a-b)a = a^2-b^2$$",
        prose="Words.",
        odd=r"$$x = \frac{1$$",
    )
    pytester.makefile(".jsonl", claims='{"claim": "2 < 1"}')
    pytester.makepyprojecttoml("[tool.derivations]\nexclude = ['draft.md']")
    return pytester


def test_nothing_is_collected_unasked(notes):
    assert notes.runpytest().ret == pytest.ExitCode.NO_TESTS_COLLECTED


def test_each_document_is_a_test(notes):
    result = notes.runpytest("--derivations")
    result.assert_outcomes(passed=2, failed=1, skipped=1)
    result.stdout.fnmatch_lines(["wrong.md:1:19: refuted: *"])


def test_strictness_comes_from_the_settings_and_claims_must_be_named(notes):
    notes.makepyprojecttoml("[tool.derivations]\nstrict = true")
    notes.runpytest("--derivations", "odd.md", "right.md", "claims.jsonl").assert_outcomes(passed=1, failed=2)
