import hypothesis
import pytest

from derivations.testing import Unstable, WrongFormula, assert_matches
from tests.cases.implementations import CASES

SETTINGS = hypothesis.settings(max_examples=40, database=None)


def verdict(case):
    try:
        assert_matches(case["fn"], case["formula"], case["given"], longest=1200, settings=SETTINGS, seed=0)
    except WrongFormula:
        return "wrong"
    except Unstable:
        return "unstable"
    return "pass"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_an_implementation_gets_its_label(case):
    assert verdict(case) == case["expect"]
