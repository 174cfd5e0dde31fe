"""Run the examples in the README and the manual. In their output, `...` stands for anything."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)


class Checker(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        # Once white space is normalised, `...` can no longer stand for blank lines alone.
        return super().check_output(want, got, optionflags) or super().check_output(
            want, got, doctest.ELLIPSIS
        )


def blocks(page, language):
    """Each fenced block of a language, with the number of the line on which it opens."""
    text = page.read_text("utf-8")
    for block in re.finditer(rf"^(```+){language}\n(.*?)^\1$", text, re.MULTILINE | re.DOTALL):
        yield text.count("\n", 0, block.start()) + 1, block[2]


def commands():
    for page in PAGES:
        for line, block in blocks(page, "console"):
            _, *parts = COMMAND.split(block)
            for command, output in zip(parts[::2], parts[1::2], strict=True):
                yield pytest.param(command, output, id=f"{page.name}:{line}")


@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks(page, "pycon"))], ids=lambda p: p.name)
def test_python_examples(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    runner, names = doctest.DocTestRunner(Checker(), optionflags=LOOSELY), {"__name__": "__main__"}
    for line, block in blocks(page, "pycon"):
        examples = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), line)
        assert runner.run(examples, clear_globs=False).failed == 0
        names = examples.globs


@pytest.mark.skipif(sys.platform == "win32", reason="the commands are for a POSIX shell")
@pytest.mark.parametrize(("command", "expected"), list(commands()))
def test_commands(command, expected):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run = subprocess.run(
        command,
        shell=True,
        cwd=ROOT,
        env={**os.environ, "PATH": path, "NO_COLOR": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=120,
    )
    assert "Traceback (most recent call last)" not in run.stdout
    assert Checker().check_output(expected, run.stdout, LOOSELY), run.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
