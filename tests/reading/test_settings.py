import pytest

from derivations.reading.settings import SettingsError, find_settings


@pytest.fixture
def settings(tmp_path):
    def find(table):
        (tmp_path / "pyproject.toml").write_text(f"[tool.derivations]\n{table}", "utf-8-sig")
        inner = tmp_path / "package"
        inner.mkdir()
        (inner / "pyproject.toml").write_text("[project]\ndependencies = ['derivations']")
        return find_settings(inner)

    return find


def test_the_nearest_table_is_found_and_its_paths_are_relative_to_it(settings, tmp_path):
    (tmp_path / "macros.tex").write_text(r"\def\E{\mathbb{E}}")
    found = settings("given = ['\\beta > 0']\nmacros = 'macros.tex'\nstrict = true\ntimeout = 5\njobs = 3")
    assert (found.given, found.strict, found.timeout, found.jobs) == ((r"\beta > 0",), True, 5.0, 3)
    assert found.read_macros() == r"\def\E{\mathbb{E}}"


def test_exclusions_follow_gitignore(settings, tmp_path):
    found = settings("exclude = ['./drafts/', '*.tex', '!main.tex']")
    paths = ["drafts/a.md", "book/drafts/a.md", "book/old.tex", "book/main.tex"]
    assert [found.excludes(tmp_path / path) for path in paths] == [True, False, True, False]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("givens = []", "no key 'givens', only given"),
        ('given = ["\\beta > 0"]', "single quotes"),
        ('given = ["\\sigma > 0"]', "single quotes"),
        ("given = [1]", "a list of strings"),
        ("strict = 'no'", "true or false"),
        ("timeout = nan", "seconds"),
        ("jobs = true", "whole number"),
        ("encoding = 'hex'", "an encoding"),
        ("macros = ['missing.tex']", "missing.tex: No such file"),
    ],
)
def test_a_bad_setting_names_its_cause(settings, table, cause):
    with pytest.raises(SettingsError, match=cause):
        settings(table).read_macros()
