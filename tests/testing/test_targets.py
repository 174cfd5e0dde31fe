import math
import sys

import pytest

from derivations.testing import CannotTest
from derivations.testing.targets import load_function


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "its_neighbour.py").write_text("FACTOR = 3\n")
    (tmp_path / "code" / "own.py").write_text(
        "from its_neighbour import FACTOR\n"
        "def triple(x): return FACTOR * x\n"
        "if __name__ == '__main__': raise SystemExit\n"
    )
    (tmp_path / "broken.py").write_text("1 / 0\n")


def test_a_function_comes_from_a_module_or_a_file():
    assert load_function("math:erf") is math.erf
    assert load_function("code/own.py:triple")(2) == 6


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("math.erf", "expected module:function"),
        ("math:pi", "no function called pi"),
        ("absent.py:f", "there is no file"),
        ("broken:f", "cannot import broken: ZeroDivisionError"),
    ],
)
def test_a_bad_target_is_named(target, words):
    with pytest.raises(CannotTest, match=words):
        load_function(target)
